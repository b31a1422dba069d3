"""Witnesses through floats, sampling and narrow formats; what must never be one; and what an `unknown` names."""

import json
import math
import re
import struct
from typing import Any

from harness import CliTest

FRAGMENT = """#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform texture2D picture;
layout(binding = 1) uniform texture2DArray layers;
layout(binding = 2) uniform textureCube cube;
layout(binding = 3) uniform sampler2DShadow depths;
layout(binding = 4) uniform sampler first;
layout(binding = 5) uniform sampler second;
#define PICTURE sampler2D(picture, first)
void main() { %s }
"""
FUNCTION = """#include <metal_stdlib>
using namespace metal;
struct Out { float4 colour [[color(0)]]; };
struct In { float4 v [[user(locn0)]]; };
fragment Out main0(In in [[stage_in]], float4 pixel [[position]], texture2d<float> picture [[texture(0)]],
                   texture2d_array<float> layers [[texture(1)]], texturecube<float> cube [[texture(2)]],
                   depth2d<float> depths [[texture(3)]], sampler depthsSmplr [[sampler(0)]],
                   sampler first [[sampler(1)]], sampler second [[sampler(2)]]) {
    float4 v = in.v;
    Out out = {};
    out.colour = float4(%s);
    return out;
}
"""
COMPUTE = """#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer Cells { uint count; float x; uint words[]; } cells;
layout(binding = 1, rgba8) uniform writeonly image2D bytes;
void main() { uint id = gl_LocalInvocationIndex; %s }
"""
KERNEL = """#include <metal_stdlib>
using namespace metal;
struct Cells { uint count; float x; uint words[1]; };
kernel void main0(device Cells& cells [[buffer(0)]], texture2d<float, access::write> bytes [[texture(0)]],
                  uint id [[thread_index_in_threadgroup]]) {
    %s
}
"""
POINTERS = """OpCapability Shader
OpCapability VariablePointers
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %a %b
OpExecutionMode %main LocalSize 1 1 1
OpName %a "a"
OpName %b "b"
OpName %Word "Word"
OpMemberDecorate %Word 0 Offset 0
OpDecorate %Word Block
OpDecorate %a DescriptorSet 0
OpDecorate %a Binding 0
OpDecorate %b DescriptorSet 0
OpDecorate %b Binding 1
%void = OpTypeVoid
%function = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%Word = OpTypeStruct %uint
%block = OpTypePointer StorageBuffer %Word
%cell = OpTypePointer StorageBuffer %uint
%a = OpVariable %block StorageBuffer
%b = OpVariable %block StorageBuffer
%main = OpFunction %void None %function
%start = OpLabel
%p = OpAccessChain %cell %a %zero
%q = OpAccessChain %cell %b %zero
%same = OpPtrEqual %bool %p %q
%word = OpSelect %uint %same %one %zero
OpStore %p %word
OpReturn
OpFunctionEnd
"""

Result = dict[str, Any]


class WitnessTest(CliTest):
    def judge(self, name: str, source: str, msls: list[str], command: str) -> list[Result]:
        """One module against several translations, in one call."""
        module = self.folder / "module.spv"
        compiler = ["spirv-as", "--target-env", "spv1.4"] if name.endswith(".spvasm") else ["glslangValidator", "-V"]
        self.program(*compiler, self.write(name, source), "-o", module)
        for number, msl in enumerate(msls):
            self.write(f"pairs/{number:02}.spv", module.read_bytes())
            self.write(f"pairs/{number:02}.metal", msl)
        results = self.json_lines(command, *(f"pairs/{number:02}.spv" for number in range(len(msls))), "--metal",
                                  "pairs", "--msl-version", "3.1", "--solver-time", "0.2", status=None)
        self.assertEqual(len(results), len(msls))
        return results

    def fragment(self, glsl: str, *msls: str, command: str = "check") -> list[Result]:
        return self.judge("in.frag", FRAGMENT % f"colour = vec4({glsl});", [FUNCTION % msl for msl in msls], command)

    def compute(self, glsl: str, *msls: str, command: str = "check") -> list[Result]:
        return self.judge("in.comp", COMPUTE % glsl, [KERNEL % msl for msl in msls], command)

    def assert_verdicts(self, results: list[Result], *verdicts: str) -> None:
        self.assertEqual([result["verdict"] for result in results], list(verdicts), json.dumps(results, indent=1))

    def assert_refuted(self, results: list[Result]) -> None:
        """The first translation is right, and the others are wrong."""
        self.assert_verdicts(results, "equivalent", *["divergent"] * (len(results) - 1))

    def assert_no_finding(self, results: list[Result]) -> None:
        for result in results:
            self.assertIn(result["verdict"], ("equivalent", "unknown"), json.dumps(result, indent=1))


class Floats(WitnessTest):
    def test_disjoint_results_are_a_witness(self) -> None:
        self.assert_refuted(self.fragment(
            "sin(v.x) * exp(v.y) + sqrt(v.z)", "sin(v.x) * exp(v.y) + sqrt(v.z)", "cos(v.x) * exp(v.y) + sqrt(v.z)",
            "sin(v.x) * exp2(v.y) + sqrt(v.z)", "sin(v.x) * exp(v.y) + rsqrt(v.z)", "sin(v.x) * exp(v.y) * sqrt(v.z)"))

    def test_other_rounding_is_no_witness(self) -> None:
        self.assert_no_finding(self.fragment("(v.x * v.y + v.z + v.w) / 3.0", "(fma(v.x, v.y, v.z) + v.w) / 3.0",
                                             "(v.x * v.y + (v.z + v.w)) * (1.0 / 3.0)"))

    def test_the_error_of_a_sine_is_vulkans(self) -> None:
        self.assert_verdicts(self.fragment("sin(v.x)", "sin(v.x) + 0.0004", "sin(v.x) + 0.004"), "unknown", "divergent")

    def test_relaxed_precision_allows_halves(self) -> None:
        results = self.judge("in.frag", FRAGMENT % "mediump vec4 x = v; colour = x * x;",
                             [FUNCTION % "half4(v) * half4(v)", FUNCTION % "half4(v) + half4(v)"], "check")
        self.assert_verdicts(results, "unknown", "divergent")

    def test_packing(self) -> None:
        self.assert_refuted(self.compute("cells.count = packUnorm4x8(vec4(cells.x));",
                                         "cells.count = pack_float_to_unorm4x8(float4(cells.x));",
                                         "cells.count = pack_float_to_snorm4x8(float4(cells.x));"))

    def test_a_narrow_format_hides_small_differences(self) -> None:
        store = "bytes.write(float4(cells.x%s), uint2(0));"
        results = self.compute("imageStore(bytes, ivec2(0), vec4(cells.x));", store % "", store % " + 0.001",
                               store % " * 0.5")
        self.assert_verdicts(results, "equivalent", "unknown", "divergent")


class Sampling(WitnessTest):
    def test_coordinates_levels_offsets_and_samplers(self) -> None:
        results = self.fragment(
            "textureLodOffset(PICTURE, v.xy, 1.0, ivec2(1, 0)) + textureLod(sampler2D(picture, second), v.zw, 0.0)",
            *(f"picture.sample({arguments}) + picture.sample(second, v.zw, level(0.0))" for arguments in [
                "first, v.xy, level(1.0), int2(1, 0)", "first, v.yx, level(1.0), int2(1, 0)",
                "first, v.xy, level(2.0), int2(1, 0)", "first, v.xy, level(1.0), int2(0, 1)",
                "second, v.xy, level(1.0), int2(1, 0)"]), command="confirm")
        self.assert_refuted(results)
        if "package" in results[0]["execution_message"]:
            self.skipTest(results[0]["execution_message"])
        self.assertEqual({result["execution"] for result in results}, {"confirmed"}, json.dumps(results, indent=1))

    def test_an_implicit_level(self) -> None:
        self.assert_refuted(self.fragment("texture(PICTURE, v.xy)", "picture.sample(first, v.xy)", "0.0",
                                          "picture.sample(first, v.xy, level(0.0))",
                                          "picture.sample(first, v.xy, bias(2.0))"))

    def test_layers_and_faces(self) -> None:
        both = "layers.sample(first, v.xy, %s, level(0.0)) + cube.sample(first, %s, level(0.0))"
        self.assert_refuted(self.fragment(
            "textureLod(sampler2DArray(layers, first), vec3(v.xy, 1), 0.0) + "
            "textureLod(samplerCube(cube, first), v.xyz, 0.0)",
            both % ("uint(rint(1.0))", "v.xyz"), both % ("2u", "v.xyz"), both % ("1u", "-v.xyz")))

    def test_gathers(self) -> None:
        gather = "picture.gather(first, v.xy, int2(0), component::%s"
        self.assert_refuted(self.fragment("textureGather(PICTURE, v.xy, 1)", gather % "y)", gather % "x)",
                                          gather % "y).wzyx"))

    def test_depth_comparisons(self) -> None:
        compare = "depths.sample_compare(depthsSmplr, v.xy, %s, level(0.0))"
        self.assert_refuted(self.fragment("textureLod(depths, v.xyz, 0.0)", compare % "v.z", compare % "v.w"))

    def test_a_move_within_the_precision_of_a_position_is_no_witness(self) -> None:
        self.assert_verdicts(self.fragment("textureLod(PICTURE, v.xy, v.z)",
                                           "picture.sample(first, v.xy + 1e-6, level(v.z + 0.01))"), "unknown")


class Inputs(WitnessTest):
    def test_a_fault_behind_tests_of_the_inputs_is_reached(self) -> None:
        test = "if (id > 200u && cells.count - 5u == 768u && cells.x > 700.0) cells.x = "
        self.assert_refuted(self.compute(test + "log(cells.x);", test + "log(cells.x);", test + "log2(cells.x);"))

    def test_a_witness_lies_at_the_centre_of_a_pixel(self) -> None:
        self.assert_no_finding(self.fragment("gl_FragCoord",
                                             "floor(abs(pixel.xy)) + 0.5, saturate(pixel.z), abs(pixel.w)"))
        (result,) = self.fragment("gl_FragCoord.x > 300.0 ? sqrt(gl_FragCoord.y) : 0.0", "0.0")
        self.assertRegex("\n".join(result["witness"]), r"FragCoord.x = \d{3,4}\.5")

    def test_a_witness_keeps_clear_of_the_null_pointer(self) -> None:
        glsl = """#version 450
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Cell { uint word; };
        layout(push_constant) uniform Given { uvec2 address; } given;
        void main() { Cell(given.address).word = 1u; }"""
        kernel = """struct Given { uint2 address; };
        kernel void main0(constant Given& given [[buffer(0)]]) { *(device uint*)as_type<ulong>(given.address) = 2u; }"""
        (result,) = self.judge("in.comp", glsl, [kernel], "check")
        self.assertRegex(result["expected"], r"address 0x[1-9a-f][0-9a-f]{8,} becomes 1")

    def test_pointers_into_two_buffers_differ(self) -> None:
        kernel = ("struct Word { uint _m0; };\n"
                  "kernel void main0(device Word& a [[buffer(0)]], device Word& b [[buffer(1)]]) { a._m0 = %s; }")
        results = self.judge("in.spvasm", POINTERS, [kernel % it for it in ("&a._m0 == &b._m0", "0", "1")], "check")
        self.assert_verdicts(results, "equivalent", "equivalent", "divergent")


class Scripts(WitnessTest):
    def script(self) -> str:
        """Of the latest pair that was judged."""
        self.mslfuzz("confirm", "pairs/00.spv", "--metal", "pairs/00.metal", "--amber", "out.amber", status=1)
        return (self.folder / "out.amber").read_text()

    def test_an_inexact_float_is_expected_within_a_bound(self) -> None:
        self.fragment("exp(textureLod(PICTURE, v.xy, 0.0).x * 0.0 + 1.0)", "2.0")
        script = self.script()
        for part in ("PIPELINE graphics", "ATTACH vertex_shader", "BIND SAMPLER sampler", "AS sampled_image"):
            self.assertIn(part, script)
        bounds = re.findall(r"EXPECT resource\d+ IDX \d+ GE (\d+)\n", script)
        self.assertEqual(len(bounds), 4, script)
        (least,) = struct.unpack("f", struct.pack("I", int(bounds[0])))
        self.assertTrue(math.e - 1e-5 < least < math.e, least)

    def test_a_vertex_shader_draws_one_point(self) -> None:
        self.judge("in.vert", "#version 450\nvoid main() { gl_Position = vec4(1); }",
                   ["struct Out { float4 p [[position]]; };\nvertex Out main0() { return {float4(1, 1, 2, 1)}; }"],
                   "check")
        script = self.script()
        self.assertIn("DRAW_ARRAY AS POINT_LIST START_IDX 0 COUNT 1\n", script)
        self.assertRegex(script, r"# component 2 of Position.*\nEXPECT resource\d+ IDX \d+ EQ 1065353216\n$")


class Unknowns(WitnessTest):
    def test_both_expressions_and_their_places_are_named(self) -> None:
        (result,) = self.fragment("v.x / v.y", "v.x * (1.0 / v.y)")
        pair = re.search(r"the SPIR-V has `(.*)` and the MSL, on line 11, has `(.*)`", result["message"])
        self.assertEqual(pair and pair.groups(), ("input 0.x / input 0.y", "1 / input 0.y"), result)
        self.assertIn("OpFDiv", result["instruction"])
        self.assertIn("1.0 / v.y", result["msl"])

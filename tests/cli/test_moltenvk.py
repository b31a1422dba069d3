"""The preset, and folders as MoltenVK dumps them."""

import unittest

from harness import BUILD, SOURCE, CliTest, library
from refuting import refutes

VERTEX = "#version 450\nlayout(location = 0) in vec4 corner;\nvoid main() { gl_Position = corner; }\n"
KERNEL = """#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 2) buffer Cells { int a, b; uvec4 texel; } cells;
layout(set = 0, binding = 4) uniform usampler2D pictures[];
void main() { %s }
"""
FETCHES = KERNEL % "cells.texel = texelFetch(pictures[cells.a], ivec2(0), 0);"
# The layout has a texture at binding 0 and a sampler at binding 1, and makes binding 2 dynamic.
LAID_OUT = """#include <metal_stdlib>
using namespace metal;
struct Cells { int a; int b; uint4 texel; };
struct spvDescriptorSetBuffer0 {
    constant void* _m0_pad [[id(0)]];
    texture2d<float> _m1_pad [[id(1)]];
    sampler _m2_pad [[id(2)]];
    device Cells* cells [[id(3)]];
    array<texture2d<uint>, 500> pictures [[id(4)]];
    array<sampler, 500> picturesSmplr [[id(504)]];
};
kernel void main0(constant spvDescriptorSetBuffer0& spvDescriptorSet0 [[buffer(0)]],
                  constant uint* spvDynamicOffsets [[buffer(30)]]) {
    device auto& cells = *(device Cells*)((device char*)spvDescriptorSet0.cells + spvDynamicOffsets[4]);
    cells.texel = spvDescriptorSet0.pictures[cells.a].read(uint2(0), 0);
}
"""
PADDED = BUILD / "tests" / "cli" / "padded"
PRESET = ("--preset", "moltenvk")


class Preset(CliTest):
    def test_it_flips_y(self) -> None:
        self.write("a.vert", VERTEX)
        flipped = self.mslfuzz("translate", "a.vert", *PRESET).stdout
        self.assertIn("gl_Position.y = -(", flipped)
        for translator in "spirv-cross", f"cmd:{library('system').with_name('spirv-cross')} {{in}} {{args}}":
            self.mslfuzz("check", "a.vert", *PRESET, "--translator", translator)
        self.mslfuzz("check", SOURCE / "corpus" / "seeds" / "", *PRESET, "--translator", "reference")
        # MoltenVK can be told not to.
        self.write("plain.metal", self.mslfuzz("translate", "a.vert").stdout)
        self.mslfuzz("check", "a.vert", *PRESET, "--metal", "plain.metal")
        self.mslfuzz("check", "a.vert", *PRESET, "--flip-vert-y", "--metal", "plain.metal", status=1)
        self.write("wrong.metal", flipped.replace("gl_Position.y", "gl_Position.x"))
        self.mslfuzz("check", "a.vert", *PRESET, "--metal", "wrong.metal", status=1)

    def test_it_binds_explicitly_and_sizes_runtime_arrays(self) -> None:
        self.write("a.comp", FETCHES)
        msl = self.mslfuzz("translate", "a.comp", *PRESET).stdout
        self.assertIn("cells [[id(1)]]", msl)
        self.assertIn("256> picturesSmplr [[id(258)]]", msl)
        self.mslfuzz("check", "a.comp", *PRESET)

    def test_it_fixes_the_subgroup_size(self) -> None:
        glsl = KERNEL.replace("layout", "#extension GL_KHR_shader_subgroup_basic : require\nlayout", 1)
        self.write("a.comp", glsl % "cells.a = int(gl_SubgroupSize);")
        self.assertIn("gl_SubgroupSize = 32;", self.mslfuzz("translate", "a.comp", *PRESET).stdout)
        self.mslfuzz("check", "a.comp", *PRESET)
        varying = self.mslfuzz("translate", "a.comp", *PRESET, "--msl-fixed-subgroup-size", "0").stdout
        self.assertNotIn("= 32;", varying)
        self.mslfuzz("check", "a.comp", *PRESET, "--metal", self.write("a.metal", varying))

    @refutes("--vulkan-maintenance8")
    def test_remainders_of_negative_numbers_are_defined(self) -> None:
        self.write("a.comp", KERNEL % "cells.b = cells.a % 8;")
        self.write("a.metal", self.mslfuzz("translate", "a.comp", "--translator", "reference").stdout)
        self.mslfuzz("check", "a.comp", "--metal", "a.metal")
        for words in PRESET, ("--vulkan-maintenance8",):
            self.assertEqual(self.json("check", "a.comp", "--metal", "a.metal", *words, status=1)["verdict"],
                             "divergent")
        self.mslfuzz("check", "a.comp", "--translator", "reference", *PRESET)

    def test_an_older_revision_is_asked_for_what_it_has(self) -> None:
        self.write("a.comp", """#version 450
            #extension GL_EXT_buffer_reference : require
            layout(buffer_reference) buffer Node;
            layout(buffer_reference) buffer Node { Node next; uint value; };
            layout(binding = 0) buffer List { Node head; uint sum; };
            void main() { sum = head.value; }""")
        self.mslfuzz("translate", "a.comp", *PRESET, "--translator", f"lib:{library('system')}")


class Dumps(CliTest):
    def dump(self, stage: str, number: int, glsl: str, msl: str | None) -> str:
        name = f"dump/shader-{stage}-{number:016x}"
        source = self.write("source." + {"vs": "vert", "fs": "frag", "cs": "comp"}[stage], glsl)
        self.write("dump/pipeline-00000000000000ff.txt", f" VS: {number:016x}\n")
        compiler = BUILD / "translators" / "spirv-tools" / "glslangValidator"
        self.program(compiler if compiler.exists() else compiler.name, "-V", source, "-o", name + ".spv")
        if msl is not None:
            self.write(name + ".metal", msl)
        return name

    def assert_verdicts(self, expected: dict[str, str]) -> None:
        results = self.json_lines("check", "dump", "--metal", "dump", status=1)
        self.assertEqual({result["metal"].removesuffix(".metal"): result["verdict"] for result in results}, expected,
                         [result["message"] for result in results])

    def test_each_module_is_judged_with_the_msl_beside_it(self) -> None:
        self.write("a.vert", VERTEX)
        flipped = self.mslfuzz("translate", "a.vert", "--flip-vert-y").stdout
        expected = {
            self.dump("vs", 1, VERTEX, flipped): "equivalent",
            self.dump("vs", 2, VERTEX, flipped.replace("in.corner", "in.corner.yxzw")): "divergent",
            self.dump("cs", 3, FETCHES, LAID_OUT): "bounded",
            self.dump("cs", 4, FETCHES, LAID_OUT.replace("cells.a]", "cells.b]")): "divergent",
            self.dump("cs", 5, FETCHES, "Failed to convert:\nSPIR-V to MSL conversion error: No.\n"): "declined",
            self.dump("cs", 6, FETCHES, None): "unknown",
        }
        self.assert_verdicts(expected)

    def test_what_the_pipeline_decides_is_no_finding(self) -> None:
        colours = """#version 450
            layout(location = 0) in vec2 uv;
            layout(location = 0) out vec2 first;
            layout(location = 1) out vec4 second;
            layout(binding = 0) uniform sampler2D picture;
            void main() { first = gl_FragCoord.xy; second = texture(picture, uv); gl_FragDepth = uv.x; }"""
        buffers = KERNEL.replace("void", "layout(set = 1, binding = 0) buffer List { uint item; } lists[];\nvoid")
        pipelines = [
            ("vs", VERTEX, "--flip-vert-y --fixup-clipspace --msl-default-point-size 1 --msl-multiview", "in.corner;"),
            ("vs", VERTEX, "--msl-emulate-reversed-depth-viewport --msl-shader-input 0 other 4", "in.corner;"),
            ("fs", colours, "--msl-enable-frag-output-mask 0x2 --msl-disable-frag-depth-builtin --msl-argument-buffers "
             "--msl-additional-fixed-sample-mask 0x5", "in.uv)"),
            ("fs", colours, "--msl-force-sample-rate-shading --msl-swizzle-texture-samples --msl-multiview "
             "--msl-shader-input 0 other 4 --msl-pad-fragment-output", "in.uv.xy)"),
            ("cs", buffers % "cells.a = int(lists[gl_WorkGroupID.x].item);",
             "--msl-dispatch-base --msl-resource-binding 0 2 1 3 0 0 --msl-resource-binding 1 0 4 5 0 0", "item)"),
        ]
        expected = {}
        for number, (stage, glsl, options, value) in enumerate(pipelines):
            msl = self.mslfuzz("translate", self.dump(stage, 2 * number, glsl, None) + ".spv", "--msl-version", "3.2",
                               *options.split(), "--translator", f"lib:{library('latest')}").stdout
            self.assertIn(value, msl)
            expected[self.dump(stage, 2 * number, glsl, msl)] = "equivalent"
            expected[self.dump(stage, 2 * number + 1, glsl,
                               msl.replace(value, f"{value[:-1]} + 1{value[-1]}"))] = "divergent"
        self.assert_verdicts(expected)

    @unittest.skipUnless(PADDED.exists(), "SPIRV-Cross's static libraries are missing")
    def test_padded_argument_buffers(self) -> None:
        glsl = """#version 450
            layout(set = 0, binding = 2) buffer Cells { uint size; uvec4 texel; uint items[]; } cells;
            layout(set = 0, binding = 4) uniform usampler2D pictures[2];
            layout(set = 1, binding = 1, r32ui) uniform uimage2D counts;
            void main() {
                cells.texel = texelFetch(pictures[cells.size], ivec2(0), 0);
                cells.size = cells.items.length() + imageAtomicAdd(counts, ivec2(0, 1), 1);
            }"""
        layout = "0 0 texture 3  0 1 sampler 1  0 2 %s 1  0 3 combined 2  0 4 combined 2  1 0 storage 2  1 1 image 1"
        expected = {}
        for number, (kind, verdict) in enumerate([("storage", "equivalent"), ("dynamic", "bounded")]):
            module = self.dump("cs", 2 * number, glsl, None) + ".spv"
            msl = self.program(PADDED, module, 30000, *(layout % kind).split()).stdout
            self.assertIn("_pad [[id(", msl)
            expected[self.dump("cs", 2 * number, glsl, msl)] = verdict
            expected[self.dump("cs", 2 * number + 1, glsl, msl.replace("Constants[5]", "Constants[4]"))] = "divergent"
        self.assert_verdicts(expected)

    def test_the_msl_may_lie_in_another_folder(self) -> None:
        self.write("in/deep/a.vert", VERTEX)
        self.write("out/deep/a.metal", self.mslfuzz("translate", "in/deep/a.vert").stdout)
        self.write("out/stray.metal", "")
        self.assertIn("1 of the .metal files in out go with no module",
                      self.mslfuzz("check", "in", "--metal", "out").stderr)

    def test_msl_that_is_not_judged_is_named(self) -> None:
        name = self.dump("vs", 1, VERTEX, "anything")
        self.assertIn(f"{name}.metal is not being judged", self.mslfuzz("check", "dump").stderr)

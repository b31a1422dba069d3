"""The preset, and folders as MoltenVK dumps them."""

from harness import BUILD, SOURCE, CliTest, library

VERTEX = "#version 450\nlayout(location = 0) in vec4 corner;\nvoid main() { gl_Position = corner; }\n"
KERNEL = """#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 2) buffer Cells { int a, b; uvec4 texel; } cells;
layout(set = 0, binding = 4) uniform usampler2D pictures[];
void main() { %s }
"""
FETCHES = KERNEL % "cells.texel = texelFetch(pictures[cells.a], ivec2(0), 0);"
# The layout has a texture at binding 0 and a sampler at binding 1, and makes binding 2 dynamic.
PADDED = """#include <metal_stdlib>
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

    def test_remainders_of_negative_numbers_are_defined(self) -> None:
        self.write("a.comp", KERNEL % "cells.b = cells.a % 8;")
        self.write("a.metal", self.mslfuzz("translate", "a.comp", "--translator", "reference").stdout)
        self.mslfuzz("check", "a.comp", "--metal", "a.metal")
        self.assertEqual(self.json("check", "a.comp", "--metal", "a.metal", *PRESET, status=1)["verdict"], "divergent")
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
        source = self.write("source.vert" if stage == "vs" else "source.comp", glsl)
        self.write("dump/pipeline-00000000000000ff.txt", f" VS: {number:016x}\n")
        compiler = BUILD / "translators" / "spirv-tools" / "glslangValidator"
        self.program(compiler if compiler.exists() else compiler.name, "-V", source, "-o", name + ".spv")
        if msl is not None:
            self.write(name + ".metal", msl)
        return name

    def test_each_module_is_judged_with_the_msl_beside_it(self) -> None:
        self.write("a.vert", VERTEX)
        flipped = self.mslfuzz("translate", "a.vert", "--flip-vert-y").stdout
        expected = {
            self.dump("vs", 1, VERTEX, flipped): "equivalent",
            self.dump("vs", 2, VERTEX, flipped.replace("in.corner", "in.corner.yxzw")): "divergent",
            self.dump("cs", 3, FETCHES, PADDED): "bounded",
            self.dump("cs", 4, FETCHES, PADDED.replace("cells.a]", "cells.b]")): "divergent",
            self.dump("cs", 5, FETCHES, "Failed to convert:\nSPIR-V to MSL conversion error: No.\n"): "declined",
            self.dump("cs", 6, FETCHES, None): "unknown",
        }
        results = self.json_lines("check", "dump", "--metal", "dump", status=1)
        self.assertEqual({result["metal"].removesuffix(".metal"): result["verdict"] for result in results}, expected)

    def test_the_msl_may_lie_in_another_folder(self) -> None:
        self.write("in/deep/a.vert", VERTEX)
        self.write("out/deep/a.metal", self.mslfuzz("translate", "in/deep/a.vert").stdout)
        self.write("out/stray.metal", "")
        self.assertIn("1 of the .metal files in out go with no module", self.mslfuzz("check", "in", "--metal", "out").stderr)

    def test_msl_that_is_not_judged_is_named(self) -> None:
        name = self.dump("vs", 1, VERTEX, "anything")
        self.assertIn(f"{name}.metal is not being judged", self.mslfuzz("check", "dump").stderr)

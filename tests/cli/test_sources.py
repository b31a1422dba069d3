"""GLSL and HLSL as input: macros, included files, stages and entry points."""

from harness import CliTest

SCALED = """#version 450
#include "factor.glsl"
layout(local_size_x = 1) in;
layout(binding = 0) buffer Cells { uint cell; };
void main() { cell = cell * FACTOR + TERM; }
"""
TWO_STAGES = """
cbuffer Scene : register(b0) { float4 tint; };
Texture2D<float4> picture : register(t0);
SamplerState nearest : register(s0);
RWStructuredBuffer<uint> counts : register(u0);
float4 place(float4 corner : POSITION) : SV_Position { return corner * 3; }
float4 shade(float2 uv : TEXCOORD0) : SV_Target { counts[0] = SEEN; return picture.Sample(nearest, uv) * tint; }
"""
KERNEL = """RWStructuredBuffer<uint> cells;
[numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { cells[id.x] = 77; }
"""


class Sources(CliTest):
    def msl(self, *words: str) -> str:
        return self.mslfuzz("translate", *words).stdout

    def test_macros_and_folders(self) -> None:
        self.write("source/a.comp", SCALED)
        self.write("first/factor.glsl", "#define FACTOR 3u\n")
        self.write("second/factor.glsl", "#define FACTOR 5u\n")
        self.assertIn("* 3u) + 7u", self.msl("source/a.comp", "-DTERM=7u", "-Ifirst", "-I", "second"))
        self.assertIn("* 5u) + 9u", self.msl("source/a.comp", "-D", "TERM=9u", "-Isecond", "-Ifirst"))
        self.assert_refused("factor.glsl", "check", "source/a.comp", "-DTERM=7u")
        self.write("source/a.comp.args", "-DTERM=11u -I ../second --msl-version 20000")
        self.assertIn("* 5u) + 11u", self.msl("source/a.comp"))
        self.assertIn("* 3u) + 2u", self.msl("source/a.comp", "-DTERM=2u", "-Ifirst"))
        self.write("source/factor.glsl", "#define FACTOR 13u\n")
        self.assertIn("* 13u) + 11u", self.msl("source/a.comp", "-Ifirst"))

    def test_locations_are_chosen_only_where_the_text_has_none(self) -> None:
        for inputs, location in (("in Block { layout(location = 3) float x; };", 3), ("in float x;", 0)):
            self.write("a.frag", f"#version 450\n{inputs} layout(location = 0) out float y; void main() {{ y = x; }}")
            self.assertIn(f"[[user(locn{location})]]", self.msl("a.frag"))

    def test_the_stage_of_glslc(self) -> None:
        self.write("a.glsl", "#version 450\n#pragma shader_stage(fragment)\nlayout(location = 0) out vec4 colour;\n"
                             "void main() { colour = vec4(1); }\n")
        self.assertIn("fragment main0_out", self.msl("a.glsl"))

    def test_hlsl_by_name_or_content(self) -> None:
        for name in ("folder/a.hlsl", "folder/b.comp", "folder/c.comp.hlsl"):
            self.write(name, KERNEL)
        self.assertEqual([line["verdict"] for line in self.json_lines("check", "folder")], ["equivalent"] * 3)
        self.write("wrong.metal", self.msl("folder/a.hlsl").replace("77u", "78u"))
        result = self.json("check", "folder/a.hlsl", "--metal", "wrong.metal", status=1)
        self.assertEqual(result["verdict"], "divergent")

    def test_hlsl_entry_points(self) -> None:
        self.write("a.hlsl", TWO_STAGES)
        self.assertIn("vertex place_out place(", self.msl("a.hlsl", "-DSEEN=1", "--entry", "place", "--stage", "vert"))
        shade = ("a.hlsl", "-DSEEN=1", "--entry", "shade")
        self.assertEqual(self.json("check", *shade, "--stage", "frag")["verdict"], "equivalent")
        self.assert_refused("--stage", "check", *shade)
        self.assert_refused("no function `main`", "check", "a.hlsl", "-DSEEN=1")

"""Small GLSL shaders, written from the bodies of their main functions."""

from harness import CliTest

HEAD = """#version 450
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Cells { uint a, b, c[4]; uvec2 at; };
layout(binding = 1, r32ui) uniform uimage2D image;
layout(binding = 2, std140) buffer Padded { uint wide[4]; };
"""


class ShaderTest(CliTest):
    def pile(self, folder: str, bodies: list[str]) -> str:
        for index, body in enumerate(bodies):
            self.write(f"{folder}/{index}.comp", f"{HEAD}void main() {{ {body} }}\n")
        return folder

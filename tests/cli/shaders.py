"""Small GLSL shaders, written from the bodies of their main functions."""

from harness import MSLFUZZ, CliTest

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

    def edited(self, *edits: str) -> str:
        """The reference translator, with its output passed through sed."""
        script = self.write(f"edit{abs(hash(edits))}.sh", '"$1" translate "$2" --translator reference | sed ' +
                            " ".join(f"-e '{edit}'" for edit in edits))
        return f"cmd:sh {script} {MSLFUZZ} {{in}}"

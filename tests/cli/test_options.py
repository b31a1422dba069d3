"""Every option of SPIRV-Cross has a test that shows wrong output refuted."""

import importlib
import re
from pathlib import Path
from typing import NamedTuple

from harness import SOURCE, CliTest, library
from refuting import CLAIMED

HEAD = """#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) buffer Cells { uint a, b; } cells;
"""


class Form(NamedTuple):
    """A fragment shader, a text that the option puts in its MSL, and a wrong one in its place."""

    declarations: str
    body: str
    right: str
    wrong: str
    more: str = ""  # its values, and the options that it needs


# These choose between forms that no application can tell apart, so MSL that ignores one is no finding.
FORMS = {
    "--msl-argument-buffer-tier": Form("layout(binding = 1) buffer List { uint item; } lists[];",
                                       "cells.a = lists[cells.b].item;", "ptr[i]", "ptr[0]", "1"),
    "--msl-replace-recursive-inputs": Form(
        "layout(buffer_reference) buffer Node; layout(buffer_reference) buffer Node { Node next; uint value; };"
        "layout(binding = 1) buffer List { Node head; } list;", "cells.a = list.head.value;",
        "*(device List*)list_vp", "*((device List*)list_vp + 1)"),
    "--msl-no-manual-helper-invocation-updates": Form(
        "layout(location = 0) out float c;", "if (cells.a == 1) demote; c = float(helperInvocationEXT());",
        "= simd_is_helper_thread()", "= true"),
    "--msl-force-frag-with-side-effects-execution": Form("", "cells.a = 1; discard;", "!gl_HelperInvocation ?",
                                                         "gl_HelperInvocation ?"),
    "--msl-force-native-arrays": Form("", "uint p[2] = {cells.a, 1}, q[2] = p; cells.a = q[cells.b & 1];",
                                      "dst[i] = src[i]", "dst[i] = src[0]"),
    "--flatten-multidimensional-arrays": Form("", "uint p[2][3]; p[1][0] = 1; p[0][1] = 2; cells.a = p[1][0];",
                                              "[1 * 3 + 0] = ", "[1 * 2 + 0] = ", "--msl-force-native-arrays"),
    "--disable-storage-image-qualifier-deduction": Form("layout(binding = 1, r32ui) uniform uimage2D picture;",
                                                        "cells.a = imageLoad(picture, ivec2(0)).x;",
                                                        "access::read_write", "access::write"),
    "--force-temporary": Form("", "cells.a = cells.b * 3;", " * 3u;", " * 4u;"),
    "--emit-line-directives": Form("", "cells.a = 1;", "\"\n    cells.a", "\"\n    cells.b"),
    "--remove-unused-variables": Form("layout(location = 0) out float c; layout(location = 0) in float unused;",
                                      "c = 1;", " [[color(0)]]", " [[color(1)]]"),
}


class Options(CliTest):
    def test_each_flag_has_a_test(self) -> None:
        for path in Path(__file__).parent.glob("test_*.py"):
            if "@refutes(" in path.read_text():
                importlib.import_module(path.stem)
        table = (SOURCE / "translator" / "spirv_cross" / "flags.h").read_text()
        flags = set(re.findall(r'"(--[a-z0-9-]+)"', table))
        self.assertEqual(len(flags), len(re.findall(r"^ +X\(", table, re.MULTILINE)))
        self.assertLessEqual(FORMS.keys(), flags)
        self.assertFalse(flags - CLAIMED - FORMS.keys(), "give a test @refutes(FLAG), or add a row to FORMS")

    def test_a_fault_in_each_form_is_refuted(self) -> None:
        for flag, form in FORMS.items():
            with self.subTest(flag):
                source = self.write("a.frag", f"{HEAD}{form.declarations}\nvoid main() {{ {form.body} }}\n")
                self.program("glslangValidator", "-V", "-g", source, "-o", "a.spv")
                words = ["a.spv", "--msl-version", "3.1", flag, *form.more.split()]
                msl = self.mslfuzz("translate", *words, "--translator", f"lib:{library('current')}").stdout
                self.assertIn(form.right, msl)
                self.mslfuzz("check", *words, "--metal", self.write("a.metal", msl))
                self.mslfuzz("check", *words, "--metal", self.write("a.metal", msl.replace(form.right, form.wrong)),
                             status=1)

"""Files as people have them give the clean file's result; bad files and flags get a message that names the cause."""

import array
import os
import struct
import unittest

from harness import SIGNED_MAX, CliTest, Word

FAULTY: tuple[Word, ...] = ("--translator", "reference:texture-sign", "--msl-version", "3.1")
COUNTER = """#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Counter { uint count; };
void bump() { atomicAdd(count, 1u); }
void main() { bump(); }
"""


def saved_forms(text: str, comment: str) -> dict[str, bytes]:
    return {
        "crlf": text.replace("\n", "\r\n").encode(),
        "cr": text.replace("\n", "\r").encode(),
        "mark": text.encode("utf-8-sig"),
        "utf-16": text.encode("utf-16"),
        "utf-16-be": f"\ufeff{text}".encode("utf-16-be"),
        "tabs": text.replace("    ", "\t").encode(),
        "no-break-spaces": text.replace(" ", "\u00a0").encode(),
        "coloured": text.replace("uint", "\x1b[1;33muint\x1b[0m").encode(),
        "no-last-newline": text.rstrip().encode(),
        "non-ascii": f"{text}{comment} größer 最大\n".encode(),
        "latin-1": f"{text}{comment} größer\n".encode("latin-1"),
    }


class Inputs(CliTest):
    def binary(self) -> bytes:
        self.program("spirv-as", "--target-env", "vulkan1.0", SIGNED_MAX, "-o", "clean.spv")
        return (self.folder / "clean.spv").read_bytes()

    def key(self, *words: Word, stdin: bytes = b"") -> str:
        return str(self.json("check", *words, status=1, stdin=stdin)["key"])

    def test_modules(self) -> None:
        expected = self.key(SIGNED_MAX, *FAULTY)
        swapped = array.array("I", self.binary())
        swapped.byteswap()
        forms = saved_forms(SIGNED_MAX.read_text(), ";") | {"swapped": swapped.tobytes(), "binary": self.binary()}
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(self.key(self.write(f"mein Schätzchen/{name}.SPV", content), *FAULTY), expected)
                self.assertEqual(self.key("-", *FAULTY, stdin=content), expected)

    def test_metal(self) -> None:
        expected = self.key(SIGNED_MAX, *FAULTY)
        msl = self.mslfuzz("translate", SIGNED_MAX, *FAULTY).stdout
        for name, content in saved_forms(msl, "//").items():
            with self.subTest(name):
                self.assertEqual(self.key(SIGNED_MAX, "--metal", self.write(name, content)), expected)
        self.assertEqual(self.key(SIGNED_MAX, "--metal", "-", stdin=msl.encode()), expected)

    def test_glsl(self) -> None:
        for name in ("counter.comp", "COUNTER.COMP", "counter.comp.glsl", "counter"):
            self.assertEqual(self.json("check", self.write(name, COUNTER))["verdict"], "equivalent")
        self.assertIn("bump", self.mslfuzz("translate", "counter").stdout)
        self.assertNotIn("bump", self.mslfuzz("translate", "counter", "--optimize").stdout)
        self.write("plain", "#version 450\nvoid main() {}\n")
        self.assert_refused("--stage", "check", "plain")
        self.assertIn("fragment ", self.mslfuzz("translate", "plain", "--stage", "frag").stdout)
        self.assert_refused("'missing'", "check", self.write("bad.comp", COUNTER.replace("(count,", "(missing,")))

    def test_saved_forms_of_glsl(self) -> None:
        expected = self.mslfuzz("translate", self.write("clean.comp", COUNTER)).stdout
        for name, content in saved_forms(COUNTER, "//").items():
            with self.subTest(name):
                self.assertEqual(self.mslfuzz("translate", self.write(name, content)).stdout, expected)

    def test_debug_information(self) -> None:
        source = self.write("counter.comp", COUNTER)
        for flag in ("-g", "-gV", "-gVS"):
            with self.subTest(flag):
                self.program("glslangValidator", "-V", flag, source, "-o", "debug.spv")
                self.assertEqual(self.json("check", "debug.spv")["verdict"], "equivalent")

    def test_a_source_language_newer_than_the_validator(self) -> None:
        text = SIGNED_MAX.read_text().replace("OpName", "OpSource Slang 1\nOpName")
        expected = self.key(SIGNED_MAX, *FAULTY)
        self.assertEqual(self.key(self.write("slang.spvasm", text), *FAULTY), expected)
        self.write("glsl.spvasm", text.replace("Slang", "GLSL"))
        self.program("spirv-as", "--target-env", "vulkan1.0", "glsl.spvasm", "-o", "glsl.spv")
        glsl, slang = (struct.pack("<3I", 3 << 16 | 3, language, 1) for language in (2, 11))
        binary = (self.folder / "glsl.spv").read_bytes()
        self.assertIn(glsl, binary)
        self.assertEqual(self.key(self.write("slang.spv", binary.replace(glsl, slang)), *FAULTY), expected)

    def test_several_entry_points(self) -> None:
        self.write("image.spv", self.binary())
        self.program("glslangValidator", "-V", self.write("a.frag", "#version 450\nvoid main() {}\n"), "-o", "a.spv")
        self.program("spirv-link", "a.spv", "image.spv", "-o", "both.spv")
        self.assertEqual(self.key("both.spv", "--stage", "comp", *FAULTY), self.key("image.spv", *FAULTY))
        self.assertEqual(self.json("check", "both.spv", *FAULTY, status=1)["entry"], "main")
        self.assertIn("fragment ", self.mslfuzz("translate", "both.spv", "--stage", "frag").stdout)
        self.assert_refused("main (Fragment), main (GLCompute)", "translate", "both.spv")
        self.assert_refused("no entry point is named 'other'", "check", "both.spv", "--entry", "other")

    def test_bad_modules(self) -> None:
        binary, text = self.binary(), SIGNED_MAX.read_text()
        cases: dict[str, str | bytes] = {
            "is empty": b"",
            "do not hold its header": binary[:12],
            "is truncated": binary[:-8] + struct.pack("<I", 9 << 16 | 253),
            "whole number of words": binary[:-1],
            "over the limit of 4194303": binary[:12] + struct.pack("<I", 1 << 30) + binary[16:],
            "over the limit of 16777216": binary + bytes(16 << 20),
            "magic number: it is not text": b"\x89PNG\0\0\0",
            "byte 9 is zero": text[:9] + "\0" + text[9:],
            "byte 1 is zero (save text as UTF-8, or as UTF-16 with a byte-order mark)": text.encode("utf-16-le"),
            "not valid UTF-16": text.encode("utf-16")[:-1],
            "not a module": "hello\n",
            "give MSL with --metal": "#include <metal_stdlib>\n",
            "line 25, column": text.replace("OpAtomicSMax", "OpAtomicMost"),
            "not valid SPIR-V for vulkan1.0": text.replace("OpAtomicSMax %uint", "OpAtomicSMax %uint2"),
        }
        for cause, content in cases.items():
            with self.subTest(cause):
                path = self.write("bad.spv", content)
                self.assert_refused(cause, "check", path)
                self.assert_refused(cause, "translate", path)
                self.assertEqual(self.json("check", path, status=2)["verdict"], "invalid")
        self.assert_refused("line 2: 'x'", "check", self.write("bad.comp", "#version 450\nvoid main() { x; }\n"))
        self.assert_refused("No such file", "check", "missing.spv")
        (self.folder / "nothing").mkdir()
        self.assert_refused("there is no SPIR-V", "check", "nothing")

    def test_bad_metal(self) -> None:
        self.assert_refused("No such file", "check", SIGNED_MAX, "--metal", "missing.metal")
        self.assert_refused("is empty", "check", SIGNED_MAX, "--metal", self.write("empty.metal", "\n"))
        unmarked = self.write("unmarked.metal", "kernel void main0() {}".encode("utf-16-be"))
        self.assert_refused("UTF-16 with a byte-order mark", "check", SIGNED_MAX, "--metal", unmarked)
        self.assert_refused("is SPIR-V", "check", SIGNED_MAX, "--metal", self.write("mixed.metal", self.binary()))
        self.assert_refused("limit", "check", SIGNED_MAX, "--metal", self.write("huge.metal", " " * (17 << 20)))

    def test_known_findings(self) -> None:
        triage = ("triage", SIGNED_MAX, *FAULTY, "--no-confirm", "--out", "out", "--known")
        self.mslfuzz(*triage[:-1], status=1)
        text = self.mslfuzz("report", "out", "--format", "known").stdout
        for name in ("crlf", "mark", "utf-16", "no-last-newline"):
            with self.subTest(name):
                self.mslfuzz(*triage, self.write(name, saved_forms(text, "")[name]))
        for cause, content in {"is empty": "\n", "not JSON: line 1": f"// mine\n{text}", 'no "format"': "{}",
                               "not a version number": '{"format": "1"}'}.items():
            with self.subTest(cause):
                self.assert_refused(cause, *triage, self.write("bad.json", content))

    def test_bad_flags(self) -> None:
        for cause, words in {
            "did you mean --strict?": "--strickt",
            "did you mean --msl-version?": "--msl-verison 3.1",
            "needs a value": "--metal",
            "3.1 or 30100, not '31'": "--msl-version 31",
            "there is no MSL 9.9": "--msl-version 9.9",
            "there is no MSL 2.5": "--msl-version 20500",
            "'3.3' is not a version of MSL": "--msl-versions 3.2,3.3",
            "cannot be honoured": "--flatten-ubo",
            "unknown preset": "--preset dxvk",
            "NAME=SET.BINDING": "--bind image=0",
            "takes a time": "--timeout soon",
            "takes no value": "--json=yes",
            "not both": "--metal a.metal --translator reference",
            "unknown stage": "--stage pixel",
        }.items():
            with self.subTest(words):
                self.assert_refused(cause, "check", SIGNED_MAX, *words.split())
        self.assert_refused("did you mean check?", "chekc")
        self.assert_refused("needs an input", "check")

    def test_versions_newer_than_the_oracle_are_judged_by_its_newest_rules(self) -> None:
        for version in ("4.1", "5.0", "30201"):
            self.assertEqual(self.key(SIGNED_MAX, *FAULTY, "--msl-version", version), self.key(SIGNED_MAX, *FAULTY))

    def test_names_stay_text(self) -> None:
        name = os.fsdecode(b"\x1b]0;title\x07\xff.spv")
        self.write(name, self.binary())
        self.assertIn("\\x1b]0;title\\x07\\xff.spv: ", self.mslfuzz("check", name, *FAULTY, status=1).stdout)
        self.assertEqual(self.json("check", name, *FAULTY, status=1)["file"], "\x1b]0;title\x07\\xff.spv")


if __name__ == "__main__":
    unittest.main()

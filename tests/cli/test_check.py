"""What `check` shows and returns, and the small commands."""

import os
import pty
import re
import subprocess
import unittest

from harness import MSLFUZZ, SIGNED_MAX, SOURCE, CliTest, library

FAULT = ("--translator", "reference:texture-sign")


class Check(CliTest):
    def right_msl(self) -> str:
        return self.mslfuzz("translate", SIGNED_MAX, "--translator", "reference", "--msl-version", "3.1").stdout

    def test_a_divergence_is_explained(self) -> None:
        shown = self.mslfuzz("check", SIGNED_MAX, *FAULT, "--msl-version", "3.1", status=1).stdout
        self.assertIn("divergent (wrong-value)", shown)
        for field in (r"SPIR-V +%\w+ = OpAtomicSMax", r"MSL +\d+ \| .*atomic_fetch_max", r"witness +\S",
                      r"expected +\S", r"actual +\S", r"why +(.|\n)*unsigned"):
            self.assertRegex(shown, f"\n  {field}")

    def test_json_holds_the_same(self) -> None:
        result = self.json("check", SIGNED_MAX, *FAULT, "--msl", "--msl-version", "30100", status=1)
        self.assertEqual((result["file"], result["verdict"], result["kind"], result["options"]),
                         (str(SIGNED_MAX), "divergent", "wrong-value", "--msl --msl-version 30100"))
        self.assertIn("OpAtomicSMax", result["instruction"])
        self.assertIn("atomic_fetch_max", result["msl"])
        for field in ("key", "message", "witness", "expected", "actual", "why", "line"):
            self.assertTrue(result[field], field)

    def test_the_caret_is_under_the_fault(self) -> None:
        broken = re.sub(r"\}\s*$", "\tuint x = /* größer */ undeclared;\n}\n", self.right_msl())
        shown = self.mslfuzz("check", SIGNED_MAX, "--metal", self.write("a.metal", broken), status=1).stdout
        self.assertIn("ill-formed", shown)
        lines = shown.splitlines()
        (caret,) = (index for index, line in enumerate(lines) if line.strip() == "^")
        self.assertTrue(lines[caret - 1][lines[caret].index("^"):].startswith("undeclared;"), shown)

    def test_notes_are_findings_only_when_strict(self) -> None:
        words = ("check", SIGNED_MAX, "--translator", "reference", "--msl-version", "3.1")
        self.assertIn("texture-cast", [note["name"] for note in self.json(*words)["notes"]])
        self.assertRegex(self.mslfuzz(*words).stdout, r"note +texture-cast")
        self.assertEqual(self.json(*words, "--strict", status=1)["kind"], "strict")

    def test_metal_of_no_stated_version_is_not_held_to_the_default(self) -> None:
        metal = self.write("a.metal", self.right_msl())
        self.assertEqual(self.json("check", SIGNED_MAX, "--metal", metal)["verdict"], "equivalent")
        self.assertEqual(self.json("check", SIGNED_MAX, "--metal", metal, "--msl-version", "3.0", status=1)["verdict"],
                         "ill-formed")

    def test_flags_override_the_options_that_a_module_carries(self) -> None:
        module = self.write("carrier.spvasm", SIGNED_MAX.read_text().replace(
            "OpName", 'OpSourceExtension "mslfuzz: --msl-version 30100 --force-temporary"\nOpName'))
        self.mslfuzz("check", module, *FAULT, status=1)
        self.assertEqual(self.json("check", module, *FAULT, "--msl-version=3.0")["options"],
                         "--msl --msl-version 30000 --force-temporary")

    def test_versions_and_translators_in_one_table(self) -> None:
        shown = self.mslfuzz("check", SIGNED_MAX, *FAULT, "--translator", "reference", "--msl-versions", "3.0,3.1,3.2",
                             status=1).stdout
        self.assertEqual(re.findall(r"(?m)^\[(\d)\] MSL (\S+) +(\S+)", shown), [
            ("1", "3.0", "equivalent"), ("1", "3.1", "divergent"), ("1", "3.2", "divergent"),
            ("2", "3.0", "equivalent"), ("2", "3.1", "equivalent"), ("2", "3.2", "equivalent")])
        self.assertEqual(shown.count("OpAtomicSMax %"), 1)

    def test_folders(self) -> None:
        self.write("in/deep/wrong", SIGNED_MAX.read_text())
        self.write("in/right.spvasm", SIGNED_MAX.read_text().replace("SMax", "UMax"))
        self.write("in/cut.spv", b"\x03\x02\x23\x07")
        self.write("in/README.md", "Not a module.\n")
        (self.folder / "in" / "deep" / "loop").symlink_to("..")
        words = ("check", "in", *FAULT, "--msl-version", "3.1")
        self.assertEqual([(result["file"], result["verdict"]) for result in self.json_lines(*words, status=1)],
                         [("in/cut.spv", "invalid"), ("in/deep/wrong", "divergent"), ("in/right.spvasm", "equivalent")])
        self.assertRegex(self.mslfuzz(*words, status=1).stdout, "3 modules in .*: 1 equivalent, 1 divergent, 1 invalid")
        self.assertIn("witness", self.mslfuzz(*words, "--verbose", status=1).stdout)
        table = self.mslfuzz("check", "in", *FAULT, "--msl-versions", "3.0,3.1", status=1).stdout
        self.assertRegex(table, r"MSL 3.0 +MSL 3.1 +module\n(.*\n)*equivalent +divergent +in/deep/wrong\n")
        # Without a finding, 2 wins over 125.
        self.mslfuzz("check", "in", "--translator", "cmd:false", status=2)
        self.mslfuzz("check", "in/deep/wrong", "in/right.spvasm", "--translator", "cmd:false", status=125)

    def test_progress_shows_only_on_a_terminal(self) -> None:
        command = [str(MSLFUZZ), "check", str(SIGNED_MAX), str(SIGNED_MAX), "--translator", "reference"]
        self.assertEqual(self.program(*command).stderr, "")
        ours, theirs = pty.openpty()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"},
                       check=True)
        self.assertIn(b"[1/2]", os.read(ours, 4096))
        os.close(ours)
        os.close(theirs)

    def test_a_pasted_output_flag_writes_nothing(self) -> None:
        self.mslfuzz("check", "--msl", SIGNED_MAX, "--output", "mine.metal", "--translator", "reference")
        self.assertFalse((self.folder / "mine.metal").exists())

    def test_the_real_translator(self) -> None:
        spec = f"lib:{library('current')}"
        for options in ("--msl-version 3.0", "--msl-version 3.1", "--preset moltenvk"):
            self.assertEqual(self.json("check", SIGNED_MAX, "--translator", spec, *options.split())["verdict"],
                             "equivalent")


class Readme(CliTest):
    def test_the_finding_on_its_first_screen_is_what_check_prints(self) -> None:
        readme = (SOURCE / "README.md").read_text()
        command, shown = re.findall(r"(?s)\$ build/mslfuzz (check .*?)\n(.*?)  from  ", readme)[0]
        (self.folder / "examples").symlink_to(SOURCE / "examples")
        if not (library("current").parent / "version").read_text().startswith("1.4.304"):
            self.skipTest("another release may not have the fault")
        self.assertIn(shown, self.mslfuzz(*command.split(), status=1).stdout)


class Resources(CliTest):
    def test_a_table_of_images_is_not_taken_for_the_texture_with_its_index(self) -> None:
        shader = self.write("table.comp", """#version 450
            #extension GL_EXT_nonuniform_qualifier : require
            layout(binding = 0, r32ui) uniform uimage2D table[];
            layout(binding = 1, r32ui) uniform uimage2D single;
            void main() {
                imageAtomicAdd(table[gl_WorkGroupID.x], ivec2(0), 1u);
                imageAtomicOr(single, ivec2(0), 2u);
            }""")
        for translator in ("reference", f"lib:{library('current')}"):
            result = self.json("check", shader, "--translator", translator, "--msl-version", "3.1",
                               "--msl-argument-buffer-tier", 1)
            self.assertEqual(result["verdict"], "equivalent")

    def test_a_table_is_not_taken_for_an_image_that_has_no_argument(self) -> None:
        shader = self.write("table.comp", """#version 450
            #extension GL_EXT_nonuniform_qualifier : require
            layout(binding = 0, r32ui) uniform uimage1D table[];
            layout(binding = 1, r32ui) uniform uimage1D single;
            void main() { imageAtomicAdd(table[gl_WorkGroupID.x], 0, 1u); imageAtomicOr(single, 0, 2u); }""")
        self.program("glslangValidator", "-V", shader, "-o", "table.spv")
        lines = self.program("spirv-dis", "table.spv").stdout.splitlines()
        module = self.write("table.spvasm", "\n".join(line for line in lines if "OpAtomicOr" not in line))
        result = self.json("check", module, "--translator", "reference", "--msl-version", "2.0", status=None)
        self.assertIn(result["verdict"], ("equivalent", "unknown", "unsupported"))


class SmallCommands(CliTest):
    def test_every_command_has_help_with_examples(self) -> None:
        commands = re.findall(r"(?m)^  ([a-z]+)  +[a-z]", self.mslfuzz("--help").stdout)
        self.assertLessEqual({"check", "translate", "cflags"}, set(commands))
        for command in commands:
            self.assertRegex(self.mslfuzz(command, "--help").stdout, f"(?s)^Usage: mslfuzz {command} .*Examples:")

    def test_version(self) -> None:
        self.assertRegex(self.mslfuzz("--version").stdout, r"^mslfuzz \d+\.\d+\.\d+\n$")

    def test_faults_are_listed(self) -> None:
        self.assertRegex(self.mslfuzz("--list-faults").stdout, r"(?m)^texture-sign +wrong-value +\S")

    def test_translate_writes_a_file(self) -> None:
        self.mslfuzz("translate", SIGNED_MAX, "--translator", "reference", "-o", "out.metal")
        self.assertIn("kernel ", (self.folder / "out.metal").read_text())
        self.assert_refused("No such file", "translate", SIGNED_MAX, "--translator", "reference", "-o", "no/out.metal")

    def test_cflags_instrument(self) -> None:
        source = self.write("a.c", "int load(int *p) { return *p; }\n")
        for words, symbol in (((), "__sanitizer_cov_8bit_counters_init"), (("--sanitize",), "__asan_init")):
            self.program("clang", *self.mslfuzz("cflags", *words).stdout.split(), "-c", source)
            self.assertIn(symbol, self.program("nm", "a.o").stdout)
        self.assertNotIn("sanitize", self.mslfuzz("cflags", "--engine", "afl").stdout)


if __name__ == "__main__":
    unittest.main()

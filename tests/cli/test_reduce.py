"""mslfuzz reduce: with a translator's fault, and with the user's own test."""

import signal
import subprocess
import time
from pathlib import Path

from harness import MSLFUZZ, SIGNED_MAX, SOURCE, CliTest, library

TANGLE = SOURCE / "tests" / "reduce" / "tangle.comp"
FAULTY = ("--translator", "reference:texture-sign", "--msl-version", "3.1")


def write_hidden_fault(test: CliTest) -> Path:
    """The tangled shader with debug information, its image maximum made a signed one."""
    test.program("glslangValidator", "-V", "-g", TANGLE, "-o", "tangle.spv")
    assembly = test.program("spirv-dis", "tangle.spv").stdout
    return test.write("hidden.spvasm", assembly.replace("= OpAtomicUMax", "= OpAtomicSMax"))


class ReduceTest(CliTest):
    def script(self, body: str) -> Path:
        path = self.write("a test.sh", f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def test_a_hidden_fault_and_a_plain_one_come_to_the_same_module(self) -> None:
        result = self.json("reduce", write_hidden_fault(self), *FAULTY, "-o", "large.spvasm")
        self.mslfuzz("reduce", SIGNED_MAX, *FAULTY, "--msl-force-native-arrays", "-o", "small.spvasm")
        reduced = (self.folder / "large.spvasm").read_text()
        self.assertEqual(reduced, (self.folder / "small.spvasm").read_text())
        self.assertGreater(result["original_instructions"], 300)
        self.assertLessEqual(result["instructions"], 23)
        self.assertNotIn("secret", reduced.lower())
        self.assertNotIn("OpUndef", reduced)
        # It carries its options.
        again = self.json("check", "large.spvasm", "--translator", "reference:texture-sign", status=1)
        self.assertEqual(again["key"], result["key"])

    def test_ill_formed_output_and_crashes_reduce_to_defined_modules(self) -> None:
        for fault, verdict in [("signed-coordinate", "ill-formed"), ("nested-texel-pointer", "crash")]:
            result = self.json("reduce", TANGLE, "--translator", f"reference:{fault}", "--msl-version", "3.1",
                               "-o", "small.spv")
            self.assertEqual(result["verdict"], verdict)
            self.assertLessEqual(result["instructions"], 28)
            self.assertEqual(self.json("check", "small.spv", "--translator", "reference")["verdict"], "equivalent")

    def test_a_real_fault(self) -> None:
        result = self.json("reduce", TANGLE, "--translator", f"lib:{library('system')}", "-o", "small.spvasm")
        self.assertLess(result["instructions"], 35)

    def test_a_timeout(self) -> None:
        translator = self.script('spirv-dis "$1" | grep -q OpAtomicSMax && exec sleep 60\necho unsupported >&2; exit 1')
        result = self.json("reduce", SIGNED_MAX, "--translator", f"cmd:'{translator}' {{in}}", "--timeout", "1",
                           "-o", "small.spvasm")
        self.assertEqual((result["kind"], result["instructions"]), ("timeout", 22))

    def test_the_users_test_gets_its_arguments_as_words_and_the_candidate_last(self) -> None:
        test = self.script('spirv-dis "$2" | grep -qF "$1"')
        self.mslfuzz("reduce", TANGLE, "-o", "small.spvasm", "--", test, "= OpUDiv %")
        reduced = (self.folder / "small.spvasm").read_text()
        self.assertIn("OpUDiv", reduced)
        self.assertNotIn("OpAtomic", reduced)
        self.assertNotRegex(reduced, r"OpConstant %\d+ 0\n", "the divisor must not become zero")

    def test_a_name_is_shortened_by_whole_characters(self) -> None:
        named = SIGNED_MAX.read_text().replace('OpName %image "image"', 'OpName %image "größe"')
        test = self.script("spirv-dis \"$1\" | LC_ALL=C grep -aq 'OpName.*[^ -~]'")
        self.mslfuzz("reduce", self.write("named.spvasm", named), "-o", "small.spvasm", "--", test)
        self.assertRegex((self.folder / "small.spvasm").read_bytes().decode(), 'OpName %[0-9]+ "[öß]"')

    def test_a_vertex_shader_becomes_a_kernel_if_the_fault_allows(self) -> None:
        shader = self.write("count.vert", "#version 450\nlayout(binding = 0) buffer B { uint cell; };\n"
                            "void main() { atomicXor(cell, 5u); }")
        self.mslfuzz("reduce", shader, "--translator", "reference:dropped-atomic", "-o", "small.spvasm")
        self.assertIn("GLCompute", (self.folder / "small.spvasm").read_text())

    def test_an_interrupt_leaves_the_best_so_far(self) -> None:
        test = self.script('echo >> calls\n[ "$(wc -l < calls)" -eq 4 ] && { touch ready; sleep 1; }\n'
                           'spirv-dis "$1" | grep -q OpAtomicUMax')
        with subprocess.Popen([MSLFUZZ, "reduce", TANGLE, "-o", "best.spvasm", "--", test], cwd=self.folder,
                              stdout=subprocess.PIPE, text=True) as process:
            while not (self.folder / "ready").exists() and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            self.assertIn("interrupted", process.communicate()[0])
        self.assertEqual(process.returncode, 130)
        best = (self.folder / "best.spvasm").read_text()
        self.assertIn("OpAtomicUMax", best)
        self.assertNotIn("OpName", best)

    def test_an_interrupt_does_not_wait_for_a_test_or_a_translator(self) -> None:
        # The first call fails at once, and the second would take a minute.
        slow = self.script('[ -e first ] && { touch ready; exec sleep 60; }\ntouch first\n'
                           '[ "$1" = crash ] && kill -SEGV $$\nexit 0')
        for words in (["--", str(slow)], ["--translator", f"cmd:'{slow}' crash", "--timeout", "100"]):
            with subprocess.Popen([MSLFUZZ, "reduce", SIGNED_MAX, "-o", "best.spv", *words], cwd=self.folder,
                                  stdout=subprocess.DEVNULL) as process:
                while not (self.folder / "ready").exists() and process.poll() is None:
                    time.sleep(0.01)
                process.terminate()
                self.assertEqual(process.wait(30), 130)
            for name in ("first", "ready", "best.spv"):
                (self.folder / name).unlink()

    def test_a_buffer_gives_way_to_initialised_workgroup_memory_unless_the_fault_is_a_divergence(self) -> None:
        shader = self.write("and.comp", "#version 450\nlayout(binding = 0) buffer B { uint cell; };\n"
                            "void main() { atomicAnd(cell, 5u); atomicXor(cell, 5u); }")
        self.mslfuzz("reduce", shader, "--translator", "reference:glsl-function", "-o", "small.spvasm")
        self.assertRegex((self.folder / "small.spvasm").read_text(), r"(?s)Workgroup.*OpStore.*OpAtomicAnd")
        finding = self.json_lines("triage", shader, "--translator", "reference:glsl-function", "--out", "out",
                                  "--no-confirm", status=1)[0]
        self.assertNotIn("workgroup", finding["signature"] + finding["message"])
        self.mslfuzz("reduce", shader, "--translator", "reference:dropped-atomic", "-o", "small.spvasm")
        self.assertNotIn("Workgroup", (self.folder / "small.spvasm").read_text())

    def test_refusals(self) -> None:
        self.assert_refused("-o FILE", "reduce", SIGNED_MAX)
        self.assert_refused("-o FILE", "reduce", SIGNED_MAX, *FAULTY, "-o", "-")
        self.assert_refused("no fault to keep", "reduce", SIGNED_MAX, "--translator", "reference", "-o", "out.spv")
        self.assert_refused("exited with 1", "reduce", SIGNED_MAX, "-o", "out.spv", "--", "false")
        self.assert_refused("no-such-test", "reduce", SIGNED_MAX, "-o", "out.spv", "--", "no-such-test")
        self.assertFalse((self.folder / "out.spv").exists())
        own = self.write("own.spvasm", SIGNED_MAX.read_text())
        self.assert_refused("would be lost", "reduce", own, *FAULTY, "-o", own)
        self.assertEqual(own.read_text(), SIGNED_MAX.read_text())

"""The back ends and their workers: what they print, and what becomes of a translator that fails."""

import shlex
import unittest
from typing import Any

from harness import BUILD, FORBIDDEN, SIGNED_MAX, CliTest, Word, library

MOCKS = BUILD / "tests" / "cli"
FRAGMENT = """#version 450
layout(set = 0, binding = 0, r32ui) uniform uimage1D heads;
layout(set = 1, binding = 3) buffer Counts { uint counts[]; };
layout(set = 1, binding = 4) buffer Unused { uint unused; };
layout(location = 0) out vec2 colour;
void main() {
    if (gl_FragCoord.x > 4.0) discard;
    colour = vec2(imageAtomicAdd(heads, 1, atomicAdd(counts[2], 1u)));
}
"""


class Library(CliTest):
    def test_prints_what_the_program_of_the_same_revision_prints(self) -> None:
        source = self.write("shader.frag", FRAGMENT)
        self.program("glslangValidator", "-V", source, "-o", "module.spv")
        option_sets = [
            "", "--msl-ios --msl-version 20300", "--msl-version 30100 --msl-texture-1d-as-2d",
            "--msl-version 20300 --msl-check-discarded-frag-stores --msl-pad-fragment-output --force-temporary",
            "--msl-version 20100 --msl-argument-buffers --msl-discrete-descriptor-set 0",
            "--msl-version 20100 --msl-argument-buffers --msl-device-argument-buffer 0 --msl-device-argument-buffer 1",
            "--msl-version 20100 --msl-argument-buffers --msl-force-active-argument-buffer-resources",
            "--msl-decoration-binding --remove-unused-variables --msl-r32ui-linear-texture-align 16",
        ]
        for build in ("system", "current"):
            outputs = set()
            for options in option_sets:
                with self.subTest(build=build, options=options):
                    words = ["module.spv", "--msl", *options.split()]
                    expected = self.program(library(build).with_name("spirv-cross"), *words).stdout
                    actual = self.mslfuzz("translate", *words, "--translator", f"lib:{library(build)}").stdout
                    self.assertEqual(actual, expected)
                    outputs.add(actual)
            self.assertGreaterEqual(len(outputs), len(option_sets) - 1)

    def test_instrumented_builds_load(self) -> None:
        expected = self.mslfuzz("translate", SIGNED_MAX, "--translator", f"lib:{library('system')}").stdout
        for build in ("instrumented", "instrumented-afl", "instrumented-sanitize"):
            with self.subTest(build):
                self.assertEqual(self.mslfuzz("translate", SIGNED_MAX, "--translator", f"lib:{library(build)}").stdout,
                                 expected)

    def test_each_kind_of_instrumentation_gets_its_runtime(self) -> None:
        for mock in ("mock", "mock-libfuzzer", "mock-sanitize"):
            done = self.mslfuzz("translate", SIGNED_MAX, "--translator", f"lib:{MOCKS / mock}.so")
            self.assertEqual(done.stdout, "// mock\n")

    def test_one_that_will_not_load_is_named(self) -> None:
        self.assert_refused("missing.so", "check", SIGNED_MAX, "--translator", "lib:missing.so")
        self.write("text.so", "not a library\n" * 20)
        self.assert_refused("invalid ELF header", "check", SIGNED_MAX, "--translator", "lib:text.so")
        self.assert_refused("unknown translator 'tint'", "check", SIGNED_MAX, "--translator", "tint")
        self.assert_refused("no-such-fault", "check", SIGNED_MAX, "--translator", "reference:no-such-fault")

    def test_an_option_that_the_revision_lacks_is_declined(self) -> None:
        result = self.json("check", SIGNED_MAX, "--translator", f"lib:{MOCKS}/mock.so", "--msl-ios", status=125)
        self.assertEqual(result["verdict"], "declined")
        self.assertIn("no option --msl-ios", result["message"])


class Deaths(CliTest):
    def fail_with(self, fault: str, *words: Word, mock: str = "mock", status: int = 1) -> dict[str, Any]:
        return self.json("check", SIGNED_MAX, "--msl-version", "3.1", "--translator", f"lib:{MOCKS / mock}.so", *words,
                         status=status, environment={"MOCK_FAULT": fault})

    def test_a_signal_is_keyed_by_the_top_frames(self) -> None:
        result = self.fail_with("null")
        self.assertEqual((result["verdict"], result["kind"]), ("crash", "signal"))
        self.assertEqual(result["key"], "crash/signal/SIGSEGV/store<misbehave<spvc_compiler_compile")
        self.assertEqual(self.fail_with("null", mock="mock-sanitize")["key"], result["key"])

    def test_keys_are_stable_and_distinct_in_a_stripped_library(self) -> None:
        keys = [self.fail_with(fault, mock="mock-stripped")["key"] for fault in ("null", "null", "other-null")]
        self.assertEqual(keys[0], keys[1])
        self.assertNotEqual(keys[0], keys[2])

    def test_a_sanitizer_report(self) -> None:
        self.assertEqual(self.fail_with("overrun", mock="mock-sanitize")["key"],
                         "crash/sanitizer/heap-buffer-overflow/store<misbehave<spvc_compiler_compile")

    def test_runaway_recursion_is_keyed_by_its_cycle(self) -> None:
        self.assertEqual(self.fail_with("recursion")["key"], "crash/signal/stack-overflow/descend<descend_further")

    def test_an_assertion_is_keyed_by_its_function_and_condition(self) -> None:
        self.assertEqual(self.fail_with("assert")["key"], 'crash/signal/SIGABRT/misbehave asserts !is_fault("assert")')

    def test_the_last_words_are_kept_and_stay_text(self) -> None:
        done = self.mslfuzz("check", SIGNED_MAX, "--msl-version", "3.1", "--translator", f"lib:{MOCKS}/mock.so",
                            status=1, environment={"MOCK_FAULT": "abort"})
        self.assertIn("SIGABRT", done.stdout)
        self.assertIn("mock: assertion failed \\x1b[31m", done.stdout)

    def test_time_and_memory(self) -> None:
        self.assertEqual(self.fail_with("spin", "--timeout", "0.1")["kind"], "timeout")
        self.assertEqual(self.fail_with("sleep", "--timeout", "0.1")["kind"], "timeout")
        self.assertEqual(self.fail_with("memory", "--timeout", "60")["kind"], "out-of-memory")

    def test_a_crash_on_what_vulkan_forbids_and_the_validator_accepts_is_no_finding(self) -> None:
        module = self.write("1d.spvasm", FORBIDDEN)
        for fault in ("null", "internal"):
            result = self.json("check", module, "--msl-version", "3.1", "--translator", f"lib:{MOCKS}/mock.so",
                               status=2, environment={"MOCK_FAULT": fault})
            self.assertRegex(result["message"], "^Vulkan forbids .*Image1D")
            self.assertNotIn("key", result)

    def test_leaving_the_process(self) -> None:
        self.assertEqual(self.fail_with("exit")["key"], "crash/signal/exit")

    def test_a_refusal_is_not_an_internal_error(self) -> None:
        self.assertEqual(self.fail_with("internal")["key"], "crash/internal-error/Bad cast")
        refusal = self.fail_with("refusal", status=125)
        self.assertEqual((refusal["verdict"], refusal["message"]), ("declined", "Feature 7 is not supported."))

    def test_the_next_module_gets_a_new_worker(self) -> None:
        results = self.json_lines("check", SIGNED_MAX, "--msl-versions", "3.1,3.0,3.1", "--translator",
                                  f"lib:{MOCKS}/mock.so", status=1, environment={"MOCK_FAULT": "null"})
        self.assertEqual([result["verdict"] == "crash" for result in results], [True, False, True])


class Command(CliTest):
    def script(self, body: str, arguments: str = "") -> str:
        return f"cmd:sh {shlex.quote(str(self.write('my translator.sh', body)))} {arguments}"

    def test_placeholders(self) -> None:
        options = ("--msl-version", "2.1")
        expected = self.mslfuzz("translate", SIGNED_MAX, *options, "--translator", f"lib:{library('system')}").stdout
        for words in ("{in} {args}", "{args} {in} --output {out}", "- {args}"):
            done = self.mslfuzz("translate", SIGNED_MAX, *options, "--translator", f"cmd:spirv-cross {words}")
            self.assertEqual(done.stdout, expected)

    def test_options_written_in_the_command_are_in_force(self) -> None:
        result = self.json("check", SIGNED_MAX, "--translator", "cmd:spirv-cross {in} --msl --msl-version 20100",
                           status=None)
        self.assertEqual(result["options"], "--msl --msl-version 20100")

    def test_no_shell_reads_the_words(self) -> None:
        done = self.mslfuzz("translate", SIGNED_MAX, "--translator", "cmd:echo $HOME; 'a  b' > file")
        self.assertEqual(done.stdout, "$HOME; a  b > file\n")

    def test_failures(self) -> None:
        for body, verdict, cause in (
            ("kill -SEGV $$", "crash", "SIGSEGV"),
            ("exit 134", "crash", "SIGABRT"),
            ("sleep 600", "crash", "did not finish"),
            ("echo 'SPIRV-Cross threw an exception: nullptr' >&2; exit 1", "crash", "nullptr"),
            ("echo 'working' >&2; echo 'error: no cube atomics' >&2; exit 1", "declined", "no cube atomics"),
            ("exit 3", "declined", "status 3"),
            ("true", "declined", "no MSL"),
        ):
            with self.subTest(body):
                timeout = 0.2 if "sleep" in body else 60
                result = self.json("check", SIGNED_MAX, f"--timeout={timeout}", "--translator", self.script(body),
                                   status=1 if verdict == "crash" else 125)
                self.assertEqual(result["verdict"], verdict)
                self.assertIn(cause, result["message"])

    def test_bad_commands(self) -> None:
        self.assert_refused("no program 'no-such-program'", "check", SIGNED_MAX, "--translator", "cmd:no-such-program")
        self.assert_refused("needs a program", "check", SIGNED_MAX, "--translator", "cmd:")
        self.assert_refused("not closed", "check", SIGNED_MAX, "--translator", "cmd:echo 'open")


if __name__ == "__main__":
    unittest.main()

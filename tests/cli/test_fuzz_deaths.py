"""Campaigns against a translator that dies of one opcode, in each way that a translator can."""

import sys
from typing import Any

from harness import BUILD, SIGNED_MAX, CliTest, Word


class DeathTest(CliTest):
    def fuzz(self, how: str, *words: Word, library: str = "mortal", **variables: str) -> dict[str, Any]:
        summary = self.json("fuzz", "--translator", f"lib:{BUILD}/tests/fuzzers/lib{library}.so", "--out", how,
                            "--jobs", 1, "--seed", 1, "--focus", "atomics", *words, status=1,
                            environment={"MORTAL": how} | variables)
        self.assertEqual(summary["own_deaths"], 0)
        if "MSLFUZZ_MEMORY_MB" not in variables:  # under a small limit, a worker that has used Z3 seems to leak
            self.assertEqual(summary["restarts"], 0)
        return summary

    def assert_one_crash(self, summary: dict[str, Any], kind: str) -> None:
        self.assertEqual([(each["verdict"], each["kind"]) for each in summary["finding_list"]], [("crash", kind)])

    def test_the_run_goes_on_through_many_crashes_without_starting_the_engine_again(self) -> None:
        for how, engine in (("segfault", "libfuzzer"), ("abort", "afl")):
            with self.subTest(engine):
                summary = self.fuzz(how, "--time", 2, "--engine", engine)
                self.assert_one_crash(summary, "signal")
                self.assertGreater(summary["verdicts"]["crash"], 1)
                self.assertEqual(summary["keys"], 1)

    def test_a_sanitizer_report_is_a_finding(self) -> None:
        self.assert_one_crash(self.fuzz("overflow", "--stop-on-first", library="mortal-sanitize"), "sanitizer")

    def test_a_sanitizer_report_is_a_finding_under_afl(self) -> None:
        summary = self.json("fuzz", "--translator", f"lib:{BUILD}/tests/cli/mock-sanitize.so", "--engine", "afl",
                            "--msl-version", "3.1", "--out", "out", "--jobs", 1, "--seed", 1, "--stop-on-first",
                            environment={"MOCK_FAULT": "overrun"}, status=1)
        self.assert_one_crash(summary, "sanitizer")
        self.assertIn("heap-buffer-overflow/store", summary["finding_list"][0]["key"])

    def test_running_out_of_memory_is_a_finding(self) -> None:
        seed = self.write("xor.spvasm", SIGNED_MAX.read_text().replace("OpAtomicSMax", "OpAtomicXor"))
        summary = self.fuzz("memory", "--stop-on-first", "--corpus", seed, MSLFUZZ_MEMORY_MB="128")
        self.assert_one_crash(summary, "out-of-memory")
        self.assert_refused("MSLFUZZ_MEMORY_MB takes a number", "fuzz", "--out", "out",
                            environment={"MSLFUZZ_MEMORY_MB": "1G"})

    def test_a_command_may_not_take_all_memory_either(self) -> None:
        greedy = self.write("greedy.py", "import time\nblock = b'x' * (500 << 20)\ntime.sleep(100)\n")
        result = self.json("check", SIGNED_MAX, "--translator", f"cmd:{sys.executable} {greedy}", "--timeout", 100,
                           environment={"MSLFUZZ_MEMORY_MB": "128"}, status=1)
        self.assertEqual(result["kind"], "out-of-memory")

    def test_a_leak_starts_the_worker_again_and_is_no_finding(self) -> None:
        settings: dict[str, Any] = {"environment": {"MOCK_FAULT": "leak"}, "status": None}
        leaking = ("--translator", f"lib:{BUILD}/tests/cli/mock.so", "--msl-version", "3.1")
        for engine in ("libfuzzer", "afl"):
            with self.subTest(engine):
                for seconds in (1.5, 6, 30):
                    summary = self.json("fuzz", *leaking, "--engine", engine, "--out", engine, "--jobs", 1,
                                        "--time", seconds, **settings)
                    if summary["restarts"]:
                        break
                self.assertGreater(summary["restarts"], 0)
                self.assertNotIn("crash", [each["verdict"] for each in summary["finding_list"]])
        results = self.json_lines("check", *[SIGNED_MAX] * 20, *leaking, **settings)
        self.assertEqual([each["verdict"] for each in results], [results[0]["verdict"]] * 20)

    def test_a_hang_is_a_finding(self) -> None:
        self.assert_one_crash(self.fuzz("hang", "--stop-on-first", "--timeout", 0.1), "timeout")

"""Campaigns against a translator that dies of one opcode, in each way that a translator can."""

from typing import Any

from harness import BUILD, CliTest, Word


class DeathTest(CliTest):
    def fuzz(self, how: str, *words: Word, library: str = "mortal") -> dict[str, Any]:
        summary = self.json("fuzz", "--translator", f"lib:{BUILD}/tests/fuzzers/lib{library}.so", "--out", how,
                            "--jobs", 1, "--seed", 1, *words, environment={"MORTAL": how}, status=1)
        self.assertEqual(summary["own_deaths"], 0)
        self.assertEqual(summary["restarts"], 0)
        return summary

    def assert_one_crash(self, summary: dict[str, Any], kind: str) -> None:
        self.assertEqual([(each["verdict"], each["kind"]) for each in summary["finding_list"]], [("crash", kind)])

    def test_the_run_goes_on_through_many_crashes_without_starting_the_engine_again(self) -> None:
        for how, engine in (("segfault", "libfuzzer"), ("abort", "afl")):
            with self.subTest(engine):
                summary = self.fuzz(how, "--time", 3, "--engine", engine)
                self.assert_one_crash(summary, "signal")
                self.assertGreater(summary["verdicts"]["crash"], 1)
                self.assertEqual(summary["keys"], 1)

    def test_a_sanitizer_report_is_a_finding(self) -> None:
        self.assert_one_crash(self.fuzz("overflow", "--stop-on-first", library="mortal-sanitize"), "sanitizer")

    def test_a_hang_is_a_finding(self) -> None:
        self.assert_one_crash(self.fuzz("hang", "--stop-on-first", "--timeout", 0.1), "timeout")

"""No command replaces an input, passes with nothing judged, or leaves a process or a temporary file behind."""

import json
import os
import signal
import subprocess
from pathlib import Path

from harness import MSLFUZZ, SIGNED_MAX, CliTest, Word

FAULTY = ("--translator", "reference:texture-sign", "--msl-version", "3.1")
# It starts one process in its own group and one in another session, notes their ids, and never ends.
WRAPPER = 'sleep 1000 & echo $! >>"$1"; setsid sleep 1000 & echo $! >>"$1"; mktemp; wait\n'


def is_running(process: str) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class NoLossTest(CliTest):
    def test_no_output_may_name_an_input(self) -> None:
        module = self.write("in/s.spvasm", SIGNED_MAX.read_text())
        self.write("in/s.args", "--msl")
        self.write("s.metal", self.mslfuzz("translate", module, *FAULTY).stdout)
        self.write("test.sh", "exit 0")
        self.write("glsl/a.comp", '#version 450\n#include "outer.h"\n')
        self.write("glsl/outer.h", '#include "inner.h"\n')
        self.write("glsl/inner.h", "void main() {}\n")
        (self.folder / "link").symlink_to(module)
        self.mslfuzz("triage", module, *FAULTY, "--out", "out", "--no-confirm", status=1)
        self.mslfuzz("report", "out", "--format", "known", "-o", "known.json")
        (record,) = self.folder.glob("out/findings/*/finding.json")
        before = {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
        for words in (("translate", module, "-o", "./in/../in/s.spvasm"), ("translate", module, "-o", "link"),
                      ("translate", module, "-o", "in/s.args"), ("confirm", module, *FAULTY, "--amber", module),
                      ("confirm", "in", *FAULTY, "--amber", module),
                      ("confirm", module, "--metal", "s.metal", "--amber", "s.metal"),
                      ("translate", module, "--translator", "cmd:cat s.metal", "-o", "s.metal"),
                      ("translate", module, "--translator", "lib:s.metal", "-o", "s.metal"),
                      ("reduce", module, "-o", "test.sh", "--", "sh", "test.sh"), ("reduce", module, "-o", module),
                      ("check", "in", "--junit", module),
                      ("check", "in", "--known", "known.json", "--sarif", "known.json"),
                      ("translate", "glsl/a.comp", "-o", "glsl/inner.h"), ("check", "--junit", "glsl/a.comp", module),
                      ("report", "out", "--format", "known", "-o", record)):
            with self.subTest(words):
                self.assert_refused("which would be lost", *words)
        self.program("sh", "-c", '"$0" translate - -o "$1" <"$1"', MSLFUZZ, module, status=2)
        self.assert_refused("name one file", "check", "in", "--junit", "r", "--sarif", "./r")
        self.assert_refused("would write into", "fuzz", "--corpus", "in", "--sample", "in/kept", "--out", "campaign")
        self.assertEqual({path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}, before)
        for _ in range(2):
            self.mslfuzz("report", "out", "-o", "out/report.html")

    def test_a_signal_leaves_nothing_behind_and_is_reported(self) -> None:
        script, ids = self.write("wrapper.sh", WRAPPER), self.folder / "ids"
        hanging = ("--translator", f"cmd:sh {script} {ids} {{in}}", "--timeout", 1000)
        for name in ("a", "b"):
            self.write(f"in/{name}.spvasm", SIGNED_MAX.read_text())
        (self.folder / "tmp").mkdir()
        runs: list[tuple[signal.Signals, tuple[Word, ...]]] = [
            (signal.SIGINT, ("check", SIGNED_MAX, *hanging)), (signal.SIGTERM, ("check", "in", *hanging, "-j", 2)),
            (signal.SIGKILL, ("check", "in", *hanging, "-j", 2)), (signal.SIGTERM, ("translate", SIGNED_MAX, *hanging)),
            (signal.SIGTERM, ("confirm", SIGNED_MAX, *hanging)),
            (signal.SIGTERM, ("triage", "in", *hanging, "--out", "out")),
            (signal.SIGTERM, ("reduce", SIGNED_MAX, "-o", "small.spv", "--", "sh", script, ids)),
            (signal.SIGTERM, ("fuzz", *hanging, "--time", 1000, "--jobs", 1, "--out", "out")),
            (signal.SIGKILL, ("fuzz", *hanging, "--jobs", 1, "--out", "out"))]
        for number, words in runs:
            self.write("ids", "")
            with self.subTest((number, words[0])), subprocess.Popen(
                    [MSLFUZZ, *map(str, words)], cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                    env=os.environ | {"TMPDIR": str(self.folder / "tmp")}) as process:
                try:
                    self.wait_until(lambda: len(ids.read_text().split()) >= 2)
                    process.send_signal(number)
                    errors = process.communicate(timeout=60)[1]
                finally:
                    process.kill()
                self.assertEqual([each for each in ids.read_text().split() if is_running(each)], [])
                self.assertEqual(list((self.folder / "tmp").iterdir()), [])
                if number != signal.SIGKILL:
                    self.assertEqual((process.returncode, b"interrupted" in errors), (130, True))

    def test_a_campaign_that_judged_nothing_does_not_pass(self) -> None:
        done = self.mslfuzz("fuzz", "--translator", "cmd:sleep 1000", "--time", 0.5, "--jobs", 1, "--out", "out",
                            status=125)
        self.assertIn("nothing was tested", done.stderr)

    def test_a_campaign_with_a_new_key_left_waiting_does_not_pass(self) -> None:
        waiting = self.write("out/pending/00000000000000ff.spv", "")
        named = SIGNED_MAX.read_text().replace("OpDecorate", 'OpName %image "StallsHere"\nOpDecorate', 1)
        self.program("spirv-as", "--target-env", "vulkan1.1", self.write("named.spvasm", named), "-o", waiting)
        script = self.write("slow.sh", 'grep -q StallsHere "$2" && exec sleep 1000\n'
                                       'exec "$1" translate "$2" --translator reference\n')
        self.write("known.json", '{"format": 1, "faults": []}')
        statistics = self.folder / "out" / "statistics.json"
        with subprocess.Popen([MSLFUZZ, "fuzz", "--translator", f"cmd:sh {script} {MSLFUZZ} {{in}}", "--timeout",
                               "1000", "--known", "known.json", "--jobs", "1", "--out", "out", "--json"],
                              cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                self.wait_until(lambda: statistics.exists() and
                                json.loads(statistics.read_text())["totals"]["verdicts"]["equivalent"] > 0)
            finally:
                process.send_signal(signal.SIGINT)
            summary = json.loads(process.communicate()[0])
        self.assertEqual((process.returncode, summary["interrupted"], summary["findings"]), (125, True, 0))
        self.assertGreater(summary["unreduced"], 0)
        self.assertTrue(waiting.exists())

    def test_a_waiting_module_is_never_dropped(self) -> None:
        waiting = self.write("out/pending/00000000000000ff.spv", "")
        self.program("spirv-as", "--target-env", "vulkan1.1", SIGNED_MAX, "-o", waiting)
        module = waiting.read_bytes()
        run = ("fuzz", "--time", 0.3, "--jobs", 1, "--out", "out", "--translator")
        self.assertEqual(self.json(*run, "cmd:/bin/false", status=None)["unjudged"], 1)
        self.assertEqual(waiting.read_bytes(), module)
        self.assertEqual(self.json(*run, "reference", status=None)["unreproduced"], 1)
        self.assertEqual([path.read_bytes() for path in (self.folder / "out" / "unreproduced").iterdir()], [module])

"""A findings folder from run to run: what is kept and counted, and what is said of a finding that stops failing."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import test_reduce
from harness import MSLFUZZ, SIGNED_MAX, CliTest, Word

FAULTY = test_reduce.FAULTY

# Fails on every module, with the internal error that the file `message` names. Once it has been called as often as
# the file `hold` says, it makes the file `held` and stalls for as long as `hold` is there.
STALLING = """cd "$(dirname "$0")"
if [ -e hold ]; then
    echo >>calls
    while [ -e hold ] && [ "$(wc -l <calls)" -gt "$(cat hold)" ]; do touch held; sleep 0.1; done
fi
cat message >&2
exit 1
"""


def load(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "finding.json").read_text()))


def amend(folder: Path, **members: str) -> None:
    (folder / "finding.json").write_text(json.dumps(load(folder) | members))


class RerunTest(CliTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "empty").mkdir()

    def triage(self, *words: Word, status: int = 1, out: str = "out") -> dict[str, Any]:
        return self.json_lines("triage", *words, "--out", out, "--no-confirm", "--no-glsl", status=status)[-1]

    def stored(self) -> list[Path]:
        return sorted((self.folder / "out" / "findings").iterdir())

    def first_finding(self, *words: Word) -> Path:
        self.triage(SIGNED_MAX, *(words or FAULTY))
        (folder,) = self.stored()
        return folder

    def stalling_translator(self) -> tuple[Word, ...]:
        self.write("message", "Bad cast")
        return "--translator", f"cmd:sh {self.write('stall.sh', STALLING)} {{in}}", "--timeout", 1000

    def interrupt(self, number: signal.Signals, after_calls: int, *words: Word,
                  release: bool = False) -> tuple[int, dict[str, Any]]:
        """Runs a command until the translator stalls. Returns the exit status and the closing object."""
        for name in ("calls", "held"):
            (self.folder / name).unlink(missing_ok=True)
        self.write("hold", str(after_calls))
        with subprocess.Popen([MSLFUZZ, *map(str, words), "--out", "out", "--json"], cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                self.wait_until((self.folder / "held").exists)
                process.send_signal(number)
                if release:
                    (self.folder / "hold").unlink()
                output = process.communicate(timeout=60)[0]
            finally:
                process.kill()
        return process.returncode, json.loads(output.splitlines()[-1])

    def test_the_users_files_follow_a_finding_that_is_rewritten_renamed_or_merged(self) -> None:
        folder = self.first_finding()
        mine = {"notes.txt": "first", ".hidden": "second", "logs/mac/run.log": "third", "symptoms/mine.txt": "fourth"}
        for name, text in mine.items():
            self.write(f"out/findings/{folder.name}/{name}", text)
        (folder / "link").symlink_to("nowhere")
        names = {path.relative_to(folder) for path in folder.rglob("*")}
        for signature in (folder.name, "an-older-signature"):
            folder.rename(folder.with_name(signature))
            self.triage("empty", *FAULTY)
            self.assertEqual({path.relative_to(folder) for path in folder.rglob("*")}, names)
        twin = shutil.copytree(folder, folder.with_name("zzz"), symlinks=True)
        (twin / "notes.txt").write_text("other")
        self.triage("empty", *FAULTY)
        self.assertEqual(self.stored(), [folder])
        self.assertEqual({path.relative_to(folder) for path in folder.rglob("*")}, names | {Path("notes.txt.2")})
        mine["notes.txt.2"] = "other"
        self.assertEqual({name: (folder / name).read_text() for name in mine}, mine)
        self.assertEqual(os.readlink(folder / "link"), "nowhere")

    def test_a_result_of_execution_lasts_as_long_as_the_repro_and_its_msl(self) -> None:
        folder = self.first_finding()
        amend(folder, execution="confirmed", execution_message="seen before")
        for signature in (folder.name, "an-older-signature"):
            folder.rename(folder.with_name(signature))
            self.triage("empty", *FAULTY)
            self.assertIn("Real execution: confirmed: seen before", (folder / "report.md").read_text())
        self.mslfuzz("triage", "empty", *FAULTY, "--out", "out", status=1,
                     environment={"VK_ICD_FILENAMES": str(self.folder / "none.json")})
        self.assertEqual(load(folder)["execution"], "confirmed")
        amend(folder, msl="// what an older translator printed")
        self.triage("empty", *FAULTY)
        self.assertEqual(load(folder)["execution"], "not-run")

    def test_a_finding_does_without_its_original(self) -> None:
        self.triage(test_reduce.write_hidden_fault(self), *FAULTY)
        (folder,) = self.stored()
        before = load(folder)
        (folder / "original.spv").unlink()
        self.assertEqual(self.triage("empty", *FAULTY)["findings"], 1)
        self.assertEqual(load(folder), before)
        self.assertFalse((folder / "original.spv").exists())

    def test_a_folder_with_no_record_is_no_finding(self) -> None:
        self.first_finding()
        notes = self.write("out/findings/notes/todo.txt", "mine")
        (self.folder / "out/findings/nothing").mkdir()
        self.assertEqual(self.triage("empty", *FAULTY)["findings"], 1)
        self.assertIn("# mslfuzz: 1 finding\n", self.mslfuzz("report", "out").stdout)
        self.assertEqual(notes.read_text(), "mine")

    def test_a_campaign_that_is_interrupted_in_its_replay_counts_what_is_stored(self) -> None:
        def samples() -> Any:
            return json.loads((self.folder / "out/statistics.json").read_text())["samples"]

        self.json("fuzz", *FAULTY, "--stop-on-first", "--jobs", 1, "--seed", 1, "--out", "out", status=1)
        before, (*_, features, _, findings) = self.stored(), samples()[-1]
        self.assertGreater(features, 0)
        first_run = len(samples())
        for number in (signal.SIGINT, signal.SIGTERM):
            status, summary = self.interrupt(number, 0, "fuzz", *self.stalling_translator(), "--jobs", 1)
            self.assertEqual((status, summary["findings"], self.stored()), (1, findings, before))
            self.assertEqual([each["signature"] for each in summary["finding_list"]], [each.name for each in before])
            self.assertEqual({(sample[-3], sample[-1]) for sample in samples()[first_run:]}, {(features, findings)})

    def test_a_triage_that_is_interrupted_in_its_replay_counts_what_is_stored(self) -> None:
        translator = self.stalling_translator()
        for message in ("nullptr", "Bad cast"):
            self.write("message", message)
            self.triage(SIGNED_MAX, *translator, out=message)
            shutil.copytree(self.folder / message, self.folder / "out", dirs_exist_ok=True)
        before = {folder: load(folder) for folder in self.stored()}
        status, summary = self.interrupt(signal.SIGINT, 3, "triage", "empty", *translator, release=True)
        self.assertEqual((status, summary["findings"], summary["new"]), (130, 2, 2))
        self.assertEqual({folder: load(folder) for folder in self.stored()}, before)

    def test_a_finding_that_is_only_declined_is_not_shown_as_fixed(self) -> None:
        folder = self.first_finding()
        self.mslfuzz("report", "out", "--format", "known", "-o", "known.json")
        refusing = ("--translator", "cmd:sh -c 'echo No atomics here. >&2; exit 1'")
        for words in (("--out", "out"), ("--out", "other", "--known", "known.json"),
                      ("--out", "out", "--translator", "reference")):
            done = self.mslfuzz("triage", "empty", *refusing, *words, status=125)
            self.assertIn(f"now declined: {folder.name}: No atomics here.\n", done.stdout)
            self.assertNotIn("fixed", done.stdout)
        declined = [{"signature": folder.name, "message": "No atomics here."}]
        summary = self.triage("empty", *refusing, status=125)
        self.assertEqual((summary["fixed"], summary["now_declined"]), ([folder.name], declined))
        summary = self.json("fuzz", *refusing, "--out", "out", "--jobs", 1, "--time", 0.1, status=None)
        self.assertEqual(summary["now_declined"], declined)
        report = self.mslfuzz("report", "out").stdout
        self.assertRegex(report, r"(?s)\| declined \| divergent \|.*Now declined.*No atomics here")
        self.assertEqual(self.triage("empty", "--translator", "reference", status=0)["now_declined"], [])
        self.assertIn("| fixed |", self.mslfuzz("report", "out").stdout)

    def test_without_strict_a_stored_or_known_note_is_named_and_not_fixed(self) -> None:
        right = ("--translator", "reference", "--msl-version", "3.1")
        folder = self.first_finding(*right, "--strict")
        self.mslfuzz("report", "out", "--format", "known", "-o", "known.json")
        summary = self.triage("empty", *right, "--known", "known.json", status=0)
        self.assertEqual((summary["fixed"], summary["findings"], summary["strict_only"]), ([], 0, [folder.name]))
        for words in (("triage", SIGNED_MAX), ("fuzz", "--time", 0.001, "--jobs", 1)):
            done = self.mslfuzz(*words, *right, "--out", "out", status=None)
            self.assertIn(f"only under --strict: {folder.name}\n", done.stdout)
            self.assertNotEqual(done.returncode, 1)
        self.assertIn("A finding only under `--strict`", self.mslfuzz("report", "out").stdout)
        summary = self.triage("empty", *right, "--strict")
        self.assertEqual((summary["findings"], summary["strict_only"]), (1, []))

    def test_a_campaign_confirms_its_findings_though_a_reduction_is_left_over(self) -> None:
        script = self.write("slow.sh", 'grep -q StallsHere "$1" && exec sleep 1000\necho Bad cast >&2\nexit 1\n')
        translator = ("--translator", f"cmd:sh {script} {{in}}", "--timeout", 1000)
        folder = self.first_finding(*translator)
        self.assertNotIn("execution_message", load(folder))
        named = SIGNED_MAX.read_text().replace("OpDecorate", 'OpName %image "StallsHere"\nOpDecorate', 1)
        waiting = self.write("out/pending/00000000000000ff.spv", "")
        self.program("spirv-as", "--target-env", "vulkan1.1", self.write("named.spvasm", named), "-o", waiting)
        self.write("out/pending/repeat.spv", waiting.read_bytes())
        done = self.mslfuzz("fuzz", *translator, "--out", "out", "--jobs", 1, "--time", 0.001, status=1)
        self.assertTrue(waiting.exists())
        self.assertIn(f": {len(os.listdir(waiting.parent))} in all, 1 with a new fault key", done.stderr)
        self.assertEqual(load(folder)["execution_message"], "there is no translation to run")

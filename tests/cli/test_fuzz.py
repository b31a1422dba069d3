"""Campaigns on both engines, their folders, and the targets run on their own."""

import json
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

from harness import BUILD, MSLFUZZ, SIGNED_MAX, CliTest, Word, library

FAULTY = "reference:texture-sign"
SCOPE = ("--focus", "atomics", "--without", "workgroup,float")  # the fault comes sooner, and the modules are cheap


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class FuzzTest(CliTest):
    def fuzz(self, *words: Word, **settings: Any) -> dict[str, Any]:
        return self.json("fuzz", "--out", self.folder / "out", "--jobs", 1, "--seed", 1, *SCOPE, *words, **settings)

    def start(self, *words: str, errors: int | None = None) -> subprocess.Popen[bytes]:
        """An endless campaign, once it is under way."""
        process = subprocess.Popen([MSLFUZZ, "fuzz", "--out", self.folder / "out", "--jobs", "1", "--json", *SCOPE,
                                    *words], stdout=subprocess.PIPE, stderr=errors)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        self.wait_until(lambda: bool(self.stored().get("totals", {}).get("executions")))
        return process

    def stored(self) -> Any:
        path = self.folder / "out" / "statistics.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def processes(self) -> list[str]:
        """Those that name this test's folder on their command line, and AFL++ targets that work in it."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                command = (entry / "cmdline").read_bytes()
                if bytes(self.folder) in command or (command and (entry / "cwd").resolve() == self.folder):
                    found.append(command.decode(errors="replace"))
            except OSError:
                continue
        return found

    def assert_finds_the_sign_fault(self, *words: Word) -> None:
        summary = self.fuzz("--translator", FAULTY, "--stop-on-first", "--time", 30, *words, status=1)
        self.assertEqual(summary["findings"], 1)
        self.assertEqual(summary["own_deaths"], 0)
        repro = self.folder / "out" / "findings" / summary["finding_list"][0]["signature"] / "repro.spv"
        self.assertEqual(self.json("check", repro, "--translator", FAULTY, status=1)["verdict"], "divergent")
        self.mslfuzz("check", repro, "--translator", "reference")
        self.assertEqual(self.processes(), [])

    def test_libfuzzer_finds_the_sign_fault(self) -> None:
        self.assert_finds_the_sign_fault()

    def test_afl_finds_the_sign_fault(self) -> None:
        self.assert_finds_the_sign_fault("--engine", "afl")

    def test_a_run_resumes_on_the_other_engine_and_keeps_counting(self) -> None:
        process = self.start("--translator", "reference")
        self.wait_until(lambda: self.stored()["totals"]["validated"] > 0)
        process.send_signal(signal.SIGINT)
        first = json.loads(process.communicate()[0])
        self.assertEqual(sum(first["verdicts"].values()), first["executions"])
        self.assertGreater(first["verdicts"]["equivalent"], 0)
        self.assertGreater(first["validated"], 0)
        self.assertEqual(first["corpus"], len(list((self.folder / "out" / "corpus").iterdir())))
        second = self.fuzz("--translator", "reference", "--time", 1, "--engine", "afl")
        self.assertEqual(second["runs"], 2)
        self.assertGreaterEqual(second["corpus"] + second["pruned"], first["corpus"])
        self.assertEqual(self.stored()["totals"]["executions"], first["executions"] + second["executions"])

    def test_old_findings_are_replayed_against_the_present_translator(self) -> None:
        self.fuzz("--translator", FAULTY, "--stop-on-first", status=1)
        again = self.fuzz("--translator", FAULTY, "--time", 0.2, status=1)
        self.assertTrue(again["finding_list"][0]["old"])
        self.fuzz("--translator", FAULTY, "--time", 1, "--baseline", FAULTY)
        shutil.rmtree(self.folder / "out" / "pending")
        mended = self.fuzz("--translator", "reference", "--time", 1)
        self.assertEqual(mended["findings"], 0)
        self.assertGreater(mended["fixed"], 0)

    def test_against_a_baseline_only_msl_that_differs_needs_the_oracle(self) -> None:
        same = self.fuzz("--translator", FAULTY, "--baseline", FAULTY, "--time", 2)
        self.assertEqual(same["findings"], 0)
        self.assertEqual(same["unchanged"] + sum(same["verdicts"].values()), same["executions"])
        self.assertGreater(same["unchanged"], same["executions"] / 2)
        self.assert_finds_the_sign_fault("--baseline", "reference")

    def test_a_refusal_of_what_the_baseline_proves_does_not_pass(self) -> None:
        script = self.write("picky.sh", '"$1" translate "$2" --translator reference >"$3" && ! grep -q fetch_add "$3"')
        process = self.start("--translator", f"cmd:sh {script} {MSLFUZZ} {{in}} {{out}}", "--baseline", "reference",
                             "--time", "3", errors=subprocess.PIPE)
        output, errors = process.communicate()
        self.assertEqual((process.returncode, json.loads(output)["unproved"]), (125, 1))
        self.assertIn(b"are proved with the baseline", errors)

    def test_a_module_left_waiting_is_reduced_by_the_next_run(self) -> None:
        waiting = self.write("out/pending/00000000000000ff.spv", "")
        source = SIGNED_MAX.read_text().replace("OpName", 'OpSourceExtension "mslfuzz: --msl-version 3.1"\nOpName', 1)
        self.program("spirv-as", "--target-env", "vulkan1.1", self.write("native.spvasm", source), "-o", waiting)
        # The run's own modules have no texture atomics at this version, and so pass.
        summary = self.fuzz("--translator", FAULTY, "--msl-version", "3.0", "--time", 0.001, status=1)
        self.assertFalse(waiting.exists())
        self.assertEqual((summary["findings"], summary["unreproduced"]), (1, 0))

    def test_the_users_corpus_is_only_read_and_its_bad_files_are_named(self) -> None:
        self.write("mine/a.comp", "#version 450\nlayout(binding = 0) buffer B { uint n; };\n"
                                  "void main() { atomicAdd(n, 1u); }\n")
        self.write("mine/broken.spv", b"\x03\x02\x23\x07")
        before = contents(self.folder / "mine")
        done = self.mslfuzz("fuzz", "--translator", "reference", "--corpus", "mine", "--out", "out", "--time", 1,
                            "--jobs", 1, *SCOPE)
        self.assertIn("broken.spv", done.stderr)
        self.assertIn("Findings: none", done.stdout)
        self.assertEqual(contents(self.folder / "mine"), before)
        self.assert_refused("would write into", "fuzz", "--corpus", "mine", "--out", "mine/out")
        self.assert_refused("would write into", "fuzz", "--corpus", "out/corpus", "--out", "out")

    def test_byte_mutations_are_counted_as_mostly_invalid(self) -> None:
        summary = self.fuzz("--translator", "reference", "--mutator", "bytes", "--time", 1.5, status=None)
        self.assertGreater(summary["verdicts"]["invalid"], summary["executions"] / 2)

    def test_an_instrumented_translator_gives_edges(self) -> None:
        for engine, build in (("libfuzzer", "instrumented"), ("afl", "instrumented-afl")):
            with self.subTest(engine):
                process = self.start("--translator", f"lib:{library(build)}", "--engine", engine, "--no-feedback")
                process.send_signal(signal.SIGINT)
                summary = json.loads(process.communicate()[0])
                self.assertGreater(summary["edges"], 1000)
                self.assertLessEqual(summary["features"], 1)
                shutil.rmtree(self.folder / "out")

    def test_a_second_run_is_refused_and_ctrl_c_ends_the_first_cleanly(self) -> None:
        process = self.start("--translator", "reference")
        self.assert_refused("another mslfuzz is using", "fuzz", "--translator", "reference", "--out", "out")
        process.send_signal(signal.SIGINT)
        summary = json.loads(process.communicate()[0])
        self.assertEqual(process.returncode, 0)
        self.assertEqual(summary["executions"], self.stored()["totals"]["executions"])
        self.assertEqual(self.processes(), [])

    def test_a_translator_that_declines_everything_is_an_error(self) -> None:
        process = self.start("--translator", "cmd:sh -c 'echo Not today. >&2; exit 1'", errors=subprocess.PIPE)
        self.wait_until(lambda: self.stored()["totals"]["verdicts"]["declined"] > 1)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
        self.assertEqual((process.returncode, json.loads(output)["findings"]), (2, 0))
        self.assertRegex(errors.decode(), r"nothing was tested: .* were declined: Not today\.\n")

    def test_kill_9_leaves_no_process_and_a_folder_that_resumes(self) -> None:
        process = self.start("--translator", "reference")
        process.kill()
        self.wait_until(lambda: not self.processes())
        self.assertEqual(self.fuzz("--translator", "reference", "--time", 1)["runs"], 2)

    def test_a_full_disk_ends_the_run_clearly_and_loses_nothing(self) -> None:
        (self.folder / "disk").mkdir()
        private = ("unshare", "--map-root-user", "--mount", "sh", "-ec")
        if not shutil.which("unshare") or self.program(*private, "mount -t tmpfs none disk", status=None).returncode:
            self.skipTest("a private file system cannot be mounted here")
        self.fuzz("--translator", FAULTY, "--stop-on-first", status=1)
        before = {path.parent.name for path in (self.folder / "out").glob("findings/*/repro.spv")}
        script = """mount -t tmpfs -o size=$(($(du -sk out | cut -f1) + 200))k none disk; cp -a out disk; rm -r out
                    "$@" || status=$?; cp -a disk/out out; exit $status"""
        done = self.program(*private, script, "sh", MSLFUZZ, "fuzz", "--translator", FAULTY, "--out", "disk/out",
                            "--time", 60, "--jobs", 1, status=2)
        self.assertIn("No space left on device", done.stderr)
        after = self.fuzz("--translator", FAULTY, "--time", 0.2, status=1)
        self.assertLessEqual(before, {finding["signature"] for finding in after["finding_list"]})

    def test_afl_instances_share_a_folder(self) -> None:
        self.write("sync/other/is_main_node", "")
        shared = self.write("sync/other/queue/id:000000,orig:theirs", "")
        self.program("spirv-as", "--target-env", "vulkan1.1", SIGNED_MAX, "-o", shared)
        self.start("--translator", "reference", "--engine", "afl", "--sync", str(self.folder / "sync"))
        self.wait_until(lambda: any((self.folder / "sync").glob("mslfuzz-*/.synced/other")))
        self.wait_until(lambda: any((self.folder / "sync").glob("mslfuzz-*/queue/id:*src:*")))

    def test_a_long_title_is_cut_to_fit_and_kept_whole_in_the_report(self) -> None:
        words = "Bad cast: " + "very long " * 30
        done = self.mslfuzz("fuzz", "--out", "out", "--jobs", 1, "--stop-on-first", "--time", 30, "--translator",
                            f"cmd:sh -c 'echo {words} >&2; exit 1'", status=1)
        self.assertRegex(done.stdout, r"\A.{100,157}\.\.\.\n")
        self.assertIn("very long " * 15, next(self.folder.glob("out/findings/*/report.md")).read_text())

    def test_mistakes_are_named(self) -> None:
        self.assert_refused("more than 0", "fuzz", "--out", "out", "--time", 0)
        self.assert_refused("--out", "fuzz")
        self.assert_refused("--engine afl", "fuzz", "--out", "out", "--sync", "sync")
        self.assert_refused("absent", "fuzz", "--out", "out", "--translator", "lib:absent")
        self.assert_refused("absent", "fuzz", "--out", "out", "--translator", "reference", "--corpus", "absent")
        self.assert_refused("absent", "fuzz", "--out", "out", "--translator", "reference", "--known", "absent")
        self.assert_refused("absent", "fuzz", "--out", "out", "--translator", "reference", "--baseline", "lib:absent")
        self.write("mine/broken.spv", b"\x03\x02\x23\x07")
        self.assert_refused("mine holds no valid module; mine/broken.spv: the module is truncated", "fuzz", "--out",
                            "out", "--translator", "reference", "--corpus", "mine")
        self.assertFalse((self.folder / "out").exists())
        self.write("out/statistics.json", '{"format": 99}')
        self.assert_refused("format 99", "fuzz", "--out", "out", "--translator", "reference")

    def test_a_target_on_its_own_aborts_with_a_token_unless_told_to_ignore_it(self) -> None:
        self.program("spirv-as", "--target-env", "vulkan1.1", SIGNED_MAX, "-o", "module.spv")
        key = self.json("check", "module.spv", "--translator", FAULTY, "--msl-version", "3.1", status=1)["key"]
        settings = {"MSLFUZZ_TRANSLATOR": FAULTY, "MSLFUZZ_OPTIONS": "--msl-version 3.1"}
        for target in ("mslfuzz-libfuzzer", "mslfuzz-afl"):
            done = self.program(BUILD / target, "module.spv", environment=settings, status=None)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(f"DEDUP_TOKEN: {key}\n", done.stderr)
            ignore = {"MSLFUZZ_IGNORE": str(self.write("ignore", f"{key}\n"))}
            self.program(BUILD / target, "module.spv", environment=settings | ignore)
            self.program(BUILD / target, "module.spv", environment=settings | {"MSLFUZZ_TRANSLATOR": "reference"})

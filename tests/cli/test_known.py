"""A finding is known only on evidence that it is the listed fault."""

import json
import shutil
from pathlib import Path

from harness import MSLFUZZ, SIGNED_MAX, SOURCE, CliTest, Word, library
from shaders import ShaderTest

CATALOGUE = SOURCE / "corpus" / "known-findings.json"
STORED = Path(__file__).parent / "stored"


class KnownTest(ShaderTest):
    def sed(self, *edits: str) -> tuple[Word, ...]:
        return "--translator", self.edited(*edits)

    def new(self, *words: Word) -> bool:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        done = self.mslfuzz("triage", *words, "--out", "out", "--no-confirm", "--no-glsl", "--json", status=None)
        summary = json.loads(done.stdout.splitlines()[-1])
        self.assertGreater(summary["findings"], 0)
        self.assertEqual(done.returncode, int(summary["new"] > 0))
        return bool(summary["new"])

    def listed(self, *words: Word) -> tuple[Word, ...]:
        self.assertTrue(self.new(*words))
        self.mslfuzz("report", "out", "--format", "known", "-o", "known.json")
        return "--known", "known.json"

    def test_a_regression_cannot_list_itself(self) -> None:
        planted = self.write("planted.so", library("current").read_bytes().replace(b"atomic_fetch_add",
                                                                                   b"atomic_fetch_sub"))
        add = self.pile("add", ["atomicAdd(a, 1u);"])
        for translator in (f"lib:{planted}", "reference:split-atomic"):
            for known in (CATALOGUE, SOURCE / "corpus" / "regressions", STORED / "e8e8e07-known-spirv-cross.json"):
                with self.subTest(translator=translator, known=known.name):
                    self.assertTrue(self.new(add, "--translator", translator, "--known", known))

    def test_a_fault_that_only_shares_a_listed_signature_is_new(self) -> None:
        barrier = self.pile("barrier", ["uint i = gl_LocalInvocationIndex; t[i] = a; barrier(); c[i] = t[1 - i];"])
        source = self.folder / barrier / "0.comp"
        source.write_text(source.read_text().replace("void", "layout(local_size_x = 2) in; shared uint t[2]; void"))
        self.assertTrue(self.new(barrier, "--translator", "reference:dropped-barrier", "--known", CATALOGUE))
        (signature,) = [folder.name for folder in (self.folder / "out" / "findings").iterdir()]
        self.assertIn(signature, [fault["signature"] for fault in json.loads(CATALOGUE.read_text())["faults"]])

    def test_a_listed_module_that_is_wrong_in_another_way_is_new(self) -> None:
        add = self.pile("add", ["atomicAdd(a, 3u);"])
        subtracts = "s/fetch_add/fetch_sub/"
        known = self.listed(add, *self.sed(subtracts))
        self.assertFalse(self.new(add, *self.sed(subtracts, "1i // another build", "s/, /,  /g"), *known))
        findings = shutil.copytree(self.folder / "out" / "findings", self.folder / "listed")
        self.assertFalse(self.new(add, *self.sed(subtracts), "--known", findings))
        self.assertTrue(self.new(add, "--translator", "reference:split-atomic", "--known", findings))
        self.assertTrue(self.new(add, *self.sed("s/fetch_add/fetch_xor/"), *known))

    def test_a_wrong_store_late_in_a_long_module_is_matched_by_its_repro(self) -> None:
        translator = self.sed("s/ ^ / | /")
        known = self.listed(self.pile("short", ["a = a ^ b;"]), *translator)
        self.assertFalse(self.new(self.pile("long", ["c[1] = c[2] + 1u; " * 20 + "a = a ^ b;"]), *translator, *known))

    def test_a_listed_fault_that_spreads_to_another_opcode_is_new(self) -> None:
        first, second = self.pile("and", ["atomicAnd(a, b);"]), self.pile("xor", ["atomicXor(a, b);"])
        known = self.listed(first, *self.sed("s/fetch_and/fetch_or/"))
        both = self.sed("s/fetch_and/fetch_or/", "s/fetch_xor/fetch_or/")
        self.assertFalse(self.new(first, *self.sed("s/fetch_and/fetch_or/"), *known))
        self.assertTrue(self.new(second, *both, *known))

    def test_a_listed_fault_is_known_in_other_modules_and_under_other_signatures(self) -> None:
        faulty = ("--translator", "reference:texture-sign", "--msl-version", "3.1")
        source = (SOURCE / "examples" / "signed-max.spvasm").read_text()
        known = self.listed(self.write("max.spvasm", source), *faulty)
        file = json.loads((self.folder / "known.json").read_text())
        file["faults"][0]["signature"] = "another"
        self.write("known.json", json.dumps(file))
        self.assertFalse(self.new(self.write("min.spvasm", source.replace("SMax", "SMin")), *faulty, *known))

    def test_a_new_fault_behind_a_known_one_fails_check(self) -> None:
        subtracts = "s/fetch_add/fetch_sub/"
        known = self.listed(self.pile("add", ["atomicAdd(a, 3u);"]), *self.sed(subtracts))
        two = self.pile("two", ["atomicAdd(a, 3u); atomicXor(b, 5u);"])
        self.assertTrue(self.json("check", two, *self.sed(subtracts), *known)["known"])
        result = self.json("check", two, *self.sed(subtracts, "s/fetch_xor/fetch_and/"), *known, status=1)
        self.assertIn("not known", result["remark"])
        self.mslfuzz("check", two, *self.sed(subtracts, "/fetch_xor/d"), *known, status=1)

    def test_a_file_takes_in_the_findings_of_another_run(self) -> None:
        add, xor = self.pile("add", ["atomicAdd(a, 3u);"]), self.pile("xor", ["atomicXor(a, b);"])
        translator = self.sed("s/fetch_add/fetch_sub/", "s/atomic_fetch_xor_explicit/atomicXor/")
        known = self.listed(add, *translator)
        self.assertTrue(self.new(xor, *translator, *known))
        for _ in range(2):
            self.mslfuzz("report", "out", "--format", "known", *known, "-o", "known.json")
        self.assertEqual(sum(len(each["examples"]) for each in json.loads(
            (self.folder / "known.json").read_text())["faults"]), 2)
        self.assertFalse(self.new(add, xor, *translator, *known))

    def test_a_campaign_takes_a_listed_cause_for_known_only_in_the_listed_library(self) -> None:
        stock, source = library("system"), (SOURCE / "examples" / "signed-max.spvasm").read_text()
        sources = [self.write(f"{name}.spvasm", source.replace("OpDecorate", f'OpName %image "{name}"\nOpDecorate', 1))
                   for name in ("new", "memory_order_relaxed")]
        known = self.listed(sources[0], "--translator", f"lib:{stock}")
        self.assertTrue(self.new(sources[1], "--translator", f"lib:{stock}", *known))
        (signature,) = [folder.name for folder in (self.folder / "out" / "findings").iterdir()]
        for path, expected in ((stock, True), (self.write("changed.so", stock.read_bytes() + b"\0"), False)):
            summary = self.json("fuzz", "--translator", f"lib:{path}", *known, "--out", "out", "--time", 0.1,
                                "--jobs", 1, "--msl-version", "1.2", "--mutator", "bytes", status=None)
            self.assertEqual([each["known"] for each in summary["finding_list"] if each["signature"] == signature],
                             [expected])

    def test_a_command_is_asked_once_for_each_listed_fault(self) -> None:
        script = self.write("counted.sh", 'echo >>calls; echo Bad cast >&2; exit 1')
        self.write("empty/.keep", "")
        self.mslfuzz("triage", "empty", "--translator", f"cmd:sh {script} {{in}}", "--known", CATALOGUE, "--out", "out",
                     status=2)
        self.assertEqual(len((self.folder / "calls").read_text()), len(json.loads(CATALOGUE.read_text())["faults"]))

    def test_what_release_e8e8e07_stored_opens_whole(self) -> None:
        old = shutil.copytree(STORED / "e8e8e07", self.folder / "old")
        (finding,) = (old / "findings").iterdir()
        before, original = json.loads((old / "statistics.json").read_text()), (finding / "original.spv").read_bytes()
        corpus = len(list((old / "corpus").iterdir()))
        for form in ("html", "markdown", "sarif", "known"):
            self.assertIn(finding.name, self.mslfuzz("report", "old", "--format", form).stdout)
        summary = self.json("fuzz", "--translator", "reference:texture-sign", "--out", "old", "--time", 2, "--jobs", 1,
                            "--no-feedback", "--known", STORED / "e8e8e07-known.json", status=None)
        self.assertIn((finding.name, True, True),
                      [(each["signature"], each["known"], each["old"]) for each in summary["finding_list"]])
        self.assertEqual((summary["runs"], summary["total_executions"] - summary["executions"]),
                         (before["runs"] + 1, before["totals"]["executions"]))
        self.assertEqual((summary["unjudged"], summary["unreproduced"], summary["pruned"]), (0, 0, 0))
        self.assertGreaterEqual(summary["corpus"], corpus)
        self.assertIn(original, [path.read_bytes() for path in (finding / "original.spv", *old.glob("originals/*"))])
        repros = [SOURCE / "corpus" / "regressions" / f"{name}.spvasm"
                  for name in ("copied-pointer-hoisted-as-value", "copied-pointer-misread", "load-moved-into-loop",
                               "image-argument-access-differs", "image-argument-lacks-backing-buffer")]
        self.assertFalse(self.new(*repros, "--translator", f"lib:{library('current')}", "--known",
                                  STORED / "e8e8e07-known-spirv-cross.json"))


class ErraticBaseline(CliTest):
    def test_a_fault_that_the_baseline_has_only_in_a_new_process_is_known(self):
        """Each command's parent is a worker, so the script can tell whether that has translated before."""
        script = self.write("erratic", '#!/bin/sh\nfault=:texture-sign; test -e "seen-$PPID" && fault=\n'
                                       'touch "seen-$PPID"; exec "$1" translate "$2" --translator reference$fault\n')
        script.chmod(0o755)
        for baseline, status in ((f"cmd:{script} {MSLFUZZ} {{in}}", 0), ("reference", 1)):
            self.mslfuzz("triage", SIGNED_MAX, "--translator", "reference:texture-sign", "--msl-version", "3.1",
                         "--baseline", baseline, "--no-confirm", "--no-glsl", "-o", f"out-{status}", status=status)

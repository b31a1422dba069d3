"""report.md and mslfuzz report: commands that work, a page that works, and text that stays text."""

import json
import os
import re
import shutil
from pathlib import Path

import test_triage
from harness import SIGNED_MAX, CliTest, library

FAULTY = ("--translator", "reference:texture-sign", "--msl-version", "3.1")
HOSTILE = "</script><img src=x onerror=alert(1)> [link](http://x) ``` {0} | @someone \x1b[31m"


def block(markdown: str, language: str) -> str:
    return str(re.findall(rf"^```{language}\n(.*?)^```$", markdown, re.M | re.S)[0])


class ReportTest(CliTest):
    def folders(self) -> list[Path]:
        return sorted((self.folder / "out" / "findings").iterdir())

    def add_hostile_finding(self) -> None:
        """A copy of the first finding, with markup in every string that a module or a translator can reach."""
        copy = shutil.copytree(self.folders()[0], self.folder / "out" / "findings" / "zz-hostile")
        record = json.loads((copy / "finding.json").read_text())
        record |= dict.fromkeys(["title", "why", "message", "expected", "actual", "translator", "msl"], HOSTILE)
        record |= dict.fromkeys(["witness", "listing", "assumes"], ["```", HOSTILE])
        (copy / "finding.json").write_text(json.dumps(record))

    def test_the_commands_print_the_msl_that_the_report_shows(self) -> None:
        for build in ("system", "current"):
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            self.mslfuzz("triage", self.write("two.comp", test_triage.TWO_FAULTS), SIGNED_MAX, "--msl-version", "3.0",
                         "--translator", f"lib:{library(build)}", "--out", "out", "--no-confirm", status=1)
            self.assertGreater(len(self.folders()), 1)
            for folder in self.folders():
                report = (folder / "report.md").read_text()
                self.write("repro.spvasm", block(report, "spirv"))
                done = self.program("sh", "-ec", block(report, "sh"),
                                    environment={"PATH": f"{library(build).parent}:{os.environ['PATH']}"})
                self.assertIn(" // <-- here\n", block(report, "metal"))
                self.assertEqual(done.stdout, block(report, "metal").replace(" // <-- here\n", "\n"))
                self.assertEqual(done.stdout, (folder / "output.metal").read_text())

    def test_report_md_tells_the_whole_story(self) -> None:
        self.mslfuzz("triage", SIGNED_MAX, *FAULTY, "--out", "out", status=1)
        report = (self.folders()[0] / "report.md").read_text()
        self.assertRegex(report, r"\A# Wrong MSL: an atomic max .*OpAtomicSMax on a 1D image\\?\)\n\n")
        self.assertRegex(report, r"OpAtomicSMax .* ; <-- here\n")
        self.assertRegex(report, r"atomic_fetch_max.* // <-- here\n")
        self.assertIn("| Opcode | OpAtomicSMax, OpAtomicSMin | OpAtomicIAdd, ", report)
        self.assertRegex(report, r"\| Image \| 1d, 2d, .*3d")
        self.assertRegex(report, r"\| MSL version \| 3\.1, 3\.2, 4\.0 \| .* \| 3\.0 \|")
        for part in ("With this input", "**Expected:**", "**Actual:**", "proved equivalent", "Real execution: "):
            self.assertIn(part, report)

    def test_an_opcode_is_not_called_right_because_the_repros_constants_suit_it(self) -> None:
        shader = self.write("moved.comp", "#version 450\nshared uint s;\n"
                                          "void main() { s = 0u; uint v = s; atomicAdd(s, 1u); atomicAdd(s, v); }")
        self.mslfuzz("triage", shader, "--optimize", "--translator", f"lib:{library('system')}", "--out", "out",
                     "--no-confirm", status=1)
        (folder,) = self.folders()
        opcodes = json.loads((folder / "finding.json").read_text())["variants"][0]["results"]
        # A load is the only one that cannot change the cell.
        self.assertEqual([each["name"] for each in opcodes if each["outcome"] != "fails"], ["OpAtomicLoad"])
        self.assertIn("A proof is of that variant alone", (folder / "report.md").read_text())

    def test_markdown_keeps_text_as_text(self) -> None:
        self.mslfuzz("triage", SIGNED_MAX, *FAULTY, "--out", "out", "--no-confirm", status=1)
        self.add_hostile_finding()
        markdown = self.mslfuzz("report", "out").stdout
        self.assertNotIn("\x1b", markdown)
        prose = re.sub(r"^(`{3,})\w+\n.*?^\1$", "", markdown, flags=re.M | re.S)
        self.assertIn(r"\</script\>", prose)
        self.assertNotRegex(prose, r"(?<!\\)(<|\[|@|``|://)")

    def test_sarif(self) -> None:
        self.mslfuzz("triage", SIGNED_MAX, *FAULTY, "--out", "out", "--no-confirm", status=1)
        self.add_hostile_finding()
        (self.folder / "out").rename(self.folder / "an out")
        log = json.loads(self.mslfuzz("report", "an out/", "--format", "sarif").stdout)
        self.assertEqual(log["version"], "2.1.0")
        (run,) = log["runs"]
        plain, hostile = run["results"]
        rule = run["tool"]["driver"]["rules"][plain["ruleIndex"]]
        self.assertEqual(rule["id"], plain["ruleId"])
        self.assertTrue(all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help")))
        place = plain["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], f"an%20out/findings/{rule['id']}/output.metal")
        lines = (self.folder / "an out" / "findings" / rule["id"] / "output.metal").read_text().splitlines()
        self.assertIn("atomic_fetch_max", lines[place["region"]["startLine"] - 1])
        self.assertNotEqual(plain["partialFingerprints"], hostile["partialFingerprints"])
        self.assertIn(r"\[link\](http://x) ``` {{0}}", hostile["message"]["text"])

    def test_a_dash_is_standard_output(self) -> None:
        (self.folder / "out" / "findings").mkdir(parents=True)
        self.assertEqual(self.mslfuzz("report", "out", "-o", "-").stdout, "# mslfuzz: 0 findings\n")

    def test_the_name_of_the_output_gives_the_format_or_is_refused(self) -> None:
        (self.folder / "out" / "findings").mkdir(parents=True)
        for name, start in (("r.HTML", "<!doctype"), ("./page", "<!doctype"), ("r.md", "# mslfuzz"), ("r.sarif", "{")):
            self.mslfuzz("report", "out", "-o", name)
            self.assertTrue((self.folder / name).read_text().startswith(start), name)
        self.assert_refused("--format", "report", "out", "-o", "r.json")
        self.assertFalse((self.folder / "r.json").exists())

    def test_a_link_is_written_through_though_it_leads_to_no_file_yet(self) -> None:
        (self.folder / "out" / "findings").mkdir(parents=True)
        (self.folder / "link.md").symlink_to("out/next")
        (self.folder / "out/next").symlink_to("last")
        self.mslfuzz("report", "out", "-o", "link.md")
        self.assertTrue((self.folder / "link.md").is_symlink())
        self.assertEqual((self.folder / "out/last").read_text(), "# mslfuzz: 0 findings\n")
        (self.folder / "loop.md").symlink_to("loop.md")
        self.assert_refused("loop.md", "report", "out", "-o", "loop.md")

    def test_refusals(self) -> None:
        self.assert_refused("no findings folder", "report", ".")
        self.write("out/findings/new/finding.json", '{"format": 2}')
        self.assert_refused("format 2", "report", "out")

"""What helps to fix a finding: GLSL, its rank, the catalogue, where to look, and a Metal compiler's answer."""

import json
import shutil

from harness import SIGNED_MAX, SOURCE, CliTest, library

REGRESSIONS = SOURCE / "corpus" / "regressions"
MOVED_LOAD = REGRESSIONS / "workgroup-load-moved.spvasm"
NOT_COMPILING = REGRESSIONS / "cube-atomic-face-not-split.spvasm"
COPIED_POINTER = REGRESSIONS / "copied-pointer-misread.spvasm"


class Findings(CliTest):
    def triage(self, *words, build="current"):
        *findings, _ = self.json_lines("triage", *words, "--translator", f"lib:{library(build)}", "--no-confirm", "-o",
                                       "out", status=1)
        return findings

    def folder_of(self, finding):
        return self.folder / "out/findings" / finding["signature"]

    def record(self, finding):
        return json.loads((self.folder_of(finding) / "finding.json").read_text())


class Glsl(Findings):
    def test_it_shows_the_fault_to_a_plain_check_wherever_it_is_copied(self):
        findings = self.triage(MOVED_LOAD, NOT_COMPILING)
        for finding, needs_optimizer in zip(findings, (True, False), strict=True):
            text = (self.folder_of(finding) / "repro.comp").read_text()
            self.assertEqual("--optimize" in text, needs_optimizer)
            for saved in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16")):
                result = self.json("check", self.write("copy.comp", saved), "--translator", "spirv-cross:current",
                                   status=1)
                self.assertEqual(result["key"], finding["key"])
            self.assertIn(text, (self.folder_of(finding) / "report.md").read_text())

    def test_a_fault_that_no_front_end_causes_has_none(self):
        (finding,) = self.triage(COPIED_POINTER)
        self.assertEqual(list(self.folder_of(finding).glob("repro.comp")), [])
        self.assertIn("No GLSL was found", (self.folder_of(finding) / "report.md").read_text())

    def test_the_users_own_file_of_that_name_is_kept(self):
        (finding,) = self.triage(NOT_COMPILING, "--no-glsl")
        own = self.folder_of(finding) / "repro.comp"
        self.assertFalse(own.exists())
        own.write_text("mine")
        for _ in range(3):
            self.triage(NOT_COMPILING)
        self.assertEqual(sorted(path.read_text() for path in own.parent.glob("repro.comp*")),
                         [self.record(finding)["glsl"], "mine"])

    def test_only_an_opening_comment_gives_options(self):
        shader = "#version 450\nvoid main() {}\n"
        for text, version in ((f"// mslfuzz: --msl-version 2.3\n{shader}", 20300),
                              (f"// mslfuzz: a remark\n{shader}// mslfuzz: --msl-version 2.3\n", None)):
            result = self.json("check", self.write("a.comp", text), "--translator", "reference")
            self.assertEqual(f"--msl-version {version}" in result["options"], bool(version))
        self.assert_refused("the comment `// mslfuzz:`", "check", self.write("a.comp", f"// mslfuzz: --no\n{shader}"))


class Rank(Findings):
    def test_regressions_then_wrong_results_then_glsl(self):
        findings = self.triage(COPIED_POINTER, NOT_COMPILING, MOVED_LOAD)
        self.assertEqual([finding["catalogue"][0][:9] for finding in findings], ["workgroup", "cube-atom", "copied-po"])
        self.assertFalse(any(finding["known"] or finding["regression"] for finding in findings))
        last = self.record(findings[-1]) | {"brought_by": {"commit": "abc", "before": "equivalent"}}
        (self.folder_of(findings[-1]) / "finding.json").write_text(json.dumps(last))
        lines = self.mslfuzz("report", "out", "--format", "list").stdout.splitlines()
        self.assertEqual([line.split()[1] for line in lines], [findings[i]["signature"] for i in (2, 0, 1)])
        self.assertIn("(regression)", lines[0])
        self.assertIn("(GLSL) (catalogue: workgroup-load-moved", lines[1])

    def test_a_fault_that_naga_shares_gets_only_its_own_translators_row(self):
        (finding,) = self.triage(REGRESSIONS / "atomic-order-dropped.spvasm", "--no-glsl")
        self.assertEqual(finding["catalogue"], ["atomic-order-dropped"])

    def test_a_row_whose_repro_shows_another_fault_with_this_build_marks_nothing(self):
        (finding,) = self.triage(REGRESSIONS / "image-argument-access-differs.spvasm", "--no-glsl", build="system")
        self.assertEqual(finding["catalogue"], ["image-argument-lacks-backing-buffer"])

    def test_what_the_baseline_proves_is_a_regression(self):
        (finding,) = self.triage(MOVED_LOAD, "--baseline", "reference", "--no-glsl")
        self.assertTrue(finding["regression"])

    def test_another_translators_fault_is_not_in_the_catalogue(self):
        *findings, _ = self.json_lines("triage", SIGNED_MAX, "--translator", "reference:texture-sign", "--msl-version",
                                       "3.1", "--no-confirm", "--no-glsl", "-o", "out", status=1)
        self.assertEqual([finding["catalogue"] for finding in findings], [[]])

    def test_the_summary_fits_a_screen(self):
        modules = sorted(REGRESSIONS.glob("*.spvasm"))[:24]
        text = self.mslfuzz("triage", *modules, "--translator", f"lib:{library('current')}", "--no-confirm",
                            "--no-glsl", "-o", "out", status=1).stdout
        self.assertLessEqual(len(text.splitlines()), 24)
        self.assertRegex(text, r"and \d+ more")

    def test_a_librarys_revision_can_be_given(self):
        shutil.copy(library("current"), self.folder / "own.so")
        shutil.copy(library("current"), self.folder / "a@b.so")
        for spec, name in (("own.so@fix/1234abcd", "SPIRV-Cross fix/1234abcd (C"), ("a@b.so@v2", "SPIRV-Cross v2 (C"),
                           ("a@b.so", "SPIRV-Cross (C")):
            result = self.json("check", SIGNED_MAX, "--translator", f"lib:{spec}", status=None)
            self.assertIn(name, result["translator"])


class WhereToLook(Findings):
    def test_an_instrumented_build_gets_a_hint(self):
        (finding,) = self.triage(NOT_COMPILING, "--no-glsl", build="instrumented")
        places = {place["function"]: place["file"] for place in self.record(finding)["where_to_look"]}
        self.assertEqual(places.get("emit_atomic_func_op"), "spirv_msl.cpp")
        self.assertIn("Where to look", (self.folder_of(finding) / "report.md").read_text())
        (finding,) = self.triage(NOT_COMPILING, "--no-glsl")
        self.assertNotIn("where_to_look", self.record(finding))


class MetalCompiler(Findings):
    """The stand-in rejects a text that has `undeclared`, or a word of the test's choice."""

    def confirm(self, module, rejected, *words, status):
        script = self.write("metal", f"""#!/bin/sh
            echo "$1 $2" >>arguments
            ! grep -Eq 'undeclared|{rejected}' "${{3:--}}" || {{ echo "shader.metal:1:1: error: no"; exit 1; }}""")
        script.chmod(0o755)
        return self.json("confirm", module, "--translator", f"lib:{library('current')}", "--compiler", "/bin/false",
                         "--metal-compiler", " ".join([str(script), "-std={std}", "{sdk}", *words]), status=status)

    def test_its_answer_settles_whether_the_msl_compiles_and_is_recorded(self):
        (finding,) = self.triage(NOT_COMPILING, "--no-glsl")
        repro = self.folder_of(finding) / "repro.spv"
        result = self.confirm(repro, "atomic", "{in}", status=1)
        self.assertEqual((result["execution"], result["metal_compiler"]["answer"]), ("confirmed", "rejected"))
        self.assertIn("-std=metal3.1 macosx", (self.folder / "arguments").read_text())
        self.triage(NOT_COMPILING, "--no-glsl")
        self.assertEqual(self.record(finding)["metal_compiler"], {"answer": "rejected", "message": "error: no"})
        self.assertEqual(self.confirm(repro, "absent", status=125)["execution"], "contradicted")
        self.assertEqual(self.record(finding)["execution"], "contradicted")
        self.mslfuzz("triage", "--out", self.folder_of(finding).parents[1], "--no-glsl", "--translator",
                     f"lib:{library('current')}", status=1)
        self.assertEqual(self.record(finding)["execution"], "contradicted")
        self.assertEqual(self.confirm(SOURCE / "examples/signed-max.spvasm", "atomic", status=125)["execution"],
                         "contradicted")

    def test_an_error_with_no_place_in_the_source_is_no_rejection(self):
        script = self.write("metal", "#!/bin/sh\n! grep -q atomic || { echo 'xcrun: error: lost'; exit 1; }")
        script.chmod(0o755)
        result = self.json("confirm", NOT_COMPILING, "--translator", f"lib:{library('current')}", "--compiler",
                           "/bin/false", "--metal-compiler", script, status=1)
        self.assertEqual(result["metal_compiler"], {"answer": "no-answer", "message": "xcrun: error: lost"})

    def test_a_command_that_cannot_tell_gives_no_answer(self):
        result = self.confirm(NOT_COMPILING, "kernel", status=1)
        self.assertEqual((result["execution"], result["metal_compiler"]["answer"]), ("not-run", "no-answer"))
        for command in ("true", "false", "./absent"):
            result = self.json("confirm", self.write("a.comp", "#version 450\nvoid main() {}\n"), "--compiler",
                               "/bin/false", "--metal-compiler", command, status=125)
            self.assertEqual(result["metal_compiler"]["answer"], "no-answer")
        self.assert_refused("--metal-compiler", "confirm", SIGNED_MAX, "--metal-compiler", "")

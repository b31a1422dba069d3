"""mslfuzz retest: what a changed translator mends, only hides, and breaks."""

from harness import MSLFUZZ, SIGNED_MAX, CliTest
from test_reduce import FAULTY

# The reference translator, with the fault `texture-sign` wherever the module has a word, and otherwise with none.
PARTIAL = """#!/bin/sh
fault=; spirv-dis "$2" | grep -q {word} && fault=:texture-sign
exec "$1" translate "$2" --translator reference$fault
"""


class Retest(CliTest):
    def setUp(self):
        super().setUp()
        self.mslfuzz("triage", SIGNED_MAX, *FAULTY, "--no-confirm", "--no-glsl", "-o", "out", status=1)
        (self.finding,) = (self.folder / "out/findings").iterdir()
        decrement = SIGNED_MAX.read_text().replace("OpAtomicSMax", "OpAtomicIDecrement").replace(" %minus_one\n", "\n")
        self.write("out/corpus/add.spvasm", decrement)

    def retest(self, spec, *words, status):
        before = {path: path.read_bytes() for path in self.folder.glob("out/**/*") if path.is_file()}
        *results, counts = self.json_lines("retest", "out", "--translator", spec, *words, status=status)
        self.assertEqual({path: path.read_bytes() for path in before}, before)
        self.assertEqual(counts["passing"], 1)
        return {result["outcome"]: result for result in results}

    def script(self, text):
        path = self.write("translate", text)
        path.chmod(0o755)
        return f"cmd:{path} {MSLFUZZ} {{in}}"

    def test_mended_and_as_before(self):
        self.assertEqual(self.retest("reference", status=0)["mended"]["signature"], self.finding.name)
        self.assertEqual(self.retest("reference:texture-sign", status=0).keys(), {"remains"})
        self.assertEqual(self.retest("reference", "--baseline", "reference", status=0).keys(), {"absent"})
        text = self.mslfuzz("retest", "out", "--translator", "reference").stdout
        self.assertIn(f"mended    {self.finding.name}\nFindings: 1 mended\n", text)

    def test_a_fix_that_breaks_what_passed(self):
        for baseline in ((), ("--baseline", "reference:texture-sign")):
            results = self.retest("reference:decrement-adds", *baseline, status=1)
            self.assertEqual(results.keys(), {"mended", "broken"})
            self.assertEqual(results["broken"]["file"], "out/corpus/add.spvasm")
        results = self.retest("reference:decrement-adds", "--baseline", "reference:decrement-adds", status=0)
        self.assertNotIn("broken", results)

    def test_a_fix_of_the_repro_alone_is_partial(self):
        results = self.retest(self.script(PARTIAL.format(word="3D")), status=0)
        self.assertRegex(results["partly"]["message"], "the variant with 3d still fails")

    def test_a_variant_that_is_only_hidden_or_made_worse_is_not_mended(self):
        for ending, word, status in (("kill -SEGV $$", "crash", 1), ("exit 1", "declined", 0)):
            hides = self.script(f'#!/bin/sh\nspirv-dis "$2" | grep -q OpAtomicSMin && {ending}\n'
                                'exec "$1" translate "$2" --translator reference\n')
            self.assertEqual(self.retest(hides, status=status)["partly"]["message"],
                             f"the variant with OpAtomicSMin now gives `{word}`")

    def test_two_translators_that_cannot_run_judge_nothing(self):
        for ending in ("exec ./absent", "kill -SEGV $$"):
            broken = self.script(f"#!/bin/sh\n{ending}\n")
            self.assertNotIn("absent", self.retest(broken, "--baseline", broken, status=125))

    def test_triage_with_no_input_marks_what_is_mended(self):
        *_, counts = self.json_lines("triage", "--out", "out", "--translator", "reference")
        self.assertEqual(counts["fixed"], [self.finding.name])
        self.assert_refused("needs an input", "triage", "--out", "elsewhere")

    def test_a_refusal_or_another_fault_is_no_mend(self):
        results = self.retest(self.script("#!/bin/sh\necho 'not supported' >&2; exit 1\n"), status=125)
        self.assertEqual(results.keys(), {"declined", "unproved"})
        misspells = self.script('#!/bin/sh\n"$1" translate "$2" --translator reference | sed s/_max/_maxx/\n')
        results = self.retest(misspells, status=1)
        self.assertEqual(results.keys(), {"changed"})

    def test_a_new_refusal_counts_though_the_baseline_has_no_proof(self):
        unmodelled = self.write("before", '#!/bin/sh\n"$1" translate "$2" --translator reference\n'
                                          "echo 'union U { int a; };'\n")
        unmodelled.chmod(0o755)
        results = self.retest(self.script("#!/bin/sh\necho 'not supported' >&2; exit 1\n"),
                              "--baseline", f"cmd:{unmodelled} {MSLFUZZ} {{in}}", status=125)
        self.assertEqual(results.keys(), {"declined", "unproved"})

    def test_bad_input(self):
        self.assert_refused("has no findings folder", "retest", ".")
        self.assert_refused("no translation options", "retest", "out", "--msl-version", "3.1")
        (self.finding / "repro.spv").write_bytes(b"")
        self.assert_refused("repro.spv", "retest", "out")

"""`check` as a gate over a corpus: jobs, shards, a baseline, one key, NAME.args, and reports for CI."""

import json
import re
from xml.etree import ElementTree

from harness import SIGNED_MAX, Word
from shaders import ShaderTest

REFERENCE = ("--translator", "reference")
BASELINE = ("--baseline", "reference")
BODIES = ["atomicAdd(a, 1u);", "atomicXor(a, b);", "a = b;", "b = atomicAdd(c[1], a);", "atomicOr(b, 4u);"]


class CheckGateTest(ShaderTest):
    def setUp(self) -> None:
        super().setUp()
        for source in sorted((self.folder / self.pile("sources", BODIES)).iterdir()):
            (self.folder / "all").mkdir(exist_ok=True)
            self.program("glslangValidator", "-V", source, "-o", f"all/{source.stem}.spv")

    def changes(self, *words: Word, status: int) -> list[str]:
        return [result["change"] for result in self.json_lines("check", "all", *words, status=status)]

    def test_output_is_the_same_for_any_number_of_jobs(self) -> None:
        self.write("all/broken.spv", b"\x03\x02\x23\x07")
        run = ("check", "all", "--translator", "reference:split-atomic", "-v", "--jobs")
        (output,) = {re.sub(r"in [\d.]+ s", "", self.mslfuzz(*run, jobs, status=1).stdout) for jobs in (1, 2, 9)}
        self.assertIn("6 modules : 3 equivalent, 2 divergent, 1 invalid", output)

    def test_shards_cover_the_corpus_once(self) -> None:
        files = [result["file"] for index in (1, 2, 3)
                 for result in self.json_lines("check", "all", *REFERENCE, "--shard", f"{index}/3")]
        self.assertEqual(sorted(files), [f"all/{index}.spv" for index in range(len(BODIES))])
        self.assertIn("this shard has none", self.mslfuzz("check", "all", "--shard", "9/9", status=125).stderr)
        for shard in ("0/2", "3/2", "1", "1/0", "a/b", "-1/2", "1/2/3"):
            self.assert_refused("--shard takes I/N", "check", "all", f"--shard={shard}")

    def test_identical_msl_is_skipped_and_a_worse_verdict_fails_with_the_difference(self) -> None:
        faulty = ("--translator", "reference:split-atomic")
        self.assertEqual(self.changes(*faulty, "--baseline", faulty[1], status=0), ["unchanged"] * 5)
        self.assertEqual(self.changes(*faulty, *BASELINE, status=1),
                         ["worse", "unchanged", "unchanged", "worse", "unchanged"])
        self.assertEqual(self.changes(*REFERENCE, "--baseline", faulty[1], status=0).count("better"), 2)
        output = self.mslfuzz("check", "all", *faulty, *BASELINE, status=1).stdout
        self.assertRegex(output, r"(?m)^  -.*atomic_fetch_add_explicit.*\n(  .*\n)*  \+.*atomic_store_explicit")
        self.assertIn("Against the baseline: 3 unchanged, 2 worse", output)
        self.assertNotIn("all/1.spv", output)

    def test_a_proof_that_is_lost_fails(self) -> None:
        undecided = self.edited("s/atomic_fetch_xor_explicit/simd_shuffle_and_fill_down/")
        for translator in (undecided, "cmd:false"):
            self.assertEqual(self.changes("--translator", translator, *BASELINE, status=1)[1], "worse")

    def test_a_harmless_change_passes_and_one_that_cannot_be_judged_does_not(self) -> None:
        self.assertEqual(self.changes("--translator", self.edited("1i // new"), *BASELINE, status=0), ["no-worse"] * 5)
        rounded = self.write("sine.comp", "#version 450\nlayout(binding = 0) buffer B { float x; };\n"
                                          "void main() { x = x * 0.1 * 3.0; }\n")
        translators = [f"cmd:echo 'kernel void main0(device float &x [[buffer(0)]]) {{ x = {value}; }}'"
                       for value in ("x * (0.1 * 3.0)", "x * 3.0 * 0.1")]
        result = self.json("check", rounded, "--translator", translators[0], "--baseline", translators[1], status=125)
        self.assertEqual(result["change"], "unclear")

    def test_a_shared_fault_passes_and_another_in_its_place_fails(self) -> None:
        baseline = ("--baseline", self.edited("s/fetch_add/fetch_sub/"))
        self.changes("--translator", self.edited("s/fetch_add/fetch_sub/;1i // new"), *baseline, status=0)
        self.changes("--translator", "reference:split-atomic", *baseline, status=1)
        two = self.pile("two", ["atomicAdd(a, 3u); atomicXor(b, 5u);"])
        behind = self.edited("s/fetch_add/fetch_sub/;s/fetch_xor/fetch_or/")
        self.assertEqual(self.json("check", two, "--translator", behind, *baseline, status=1)["change"], "worse")

    def test_a_comparison_of_nothing_does_not_pass(self) -> None:
        for broken in ("cmd:false", "cmd:echo done", "cmd:sh -c 'kill -SEGV $$'"):
            done = self.mslfuzz("check", "all", "--translator", broken, "--baseline", broken, "--junit", "r.xml",
                                status=125)
            self.assertIn("no module was judged", done.stderr)
            self.assertEqual(ElementTree.parse(self.folder / "r.xml").getroot().get("errors"), "1")
        self.mslfuzz("fuzz", "--translator", "cmd:echo done", "--baseline", "cmd:echo done", "--time", 1,
                     "--out", "out", status=2)
        self.mslfuzz("check", "all", *REFERENCE, "--junit", "r.xml")
        self.mslfuzz("check", "all", "--translator", "lib:absent", "--junit", "r.xml", status=2)
        self.assertIn("the run did not finish", (self.folder / "r.xml").read_text())
        self.write("all/broken.spv", b"\x03\x02\x23\x07")
        self.mslfuzz("check", "all", *REFERENCE, *BASELINE, status=2)

    def test_only_the_given_key_counts(self) -> None:
        key = self.json("check", "all/0.spv", "--translator", "reference:split-atomic", status=1)["key"]
        for translator, wanted, status in (("reference:split-atomic", key, 1), ("reference", key, 0),
                                           (self.edited("s/fetch_add/fetch_sub/"), key, 125),
                                           (self.edited("s/;/ ) ;/"), key, 125),
                                           ("reference:split-atomic", "ill-formed/undeclared/helper", 0)):
            self.mslfuzz("check", "all/0.spv", "--translator", translator, "--key", wanted, status=status)
        self.assert_refused("--key takes a fault key", "check", "all/0.spv", "--key", "atomic-sign")

    def test_a_module_takes_the_options_that_lie_beside_it(self) -> None:
        faulty = ("--translator", "reference:texture-sign")
        for name in ("own/new.spvasm", "own/old.spvasm"):
            self.write(name, SIGNED_MAX.read_text())
        for line in ("--msl-version 3.1", "spirv-cross new.spv --msl --msl-version=30100 --output new.metal\n",
                     "\ufeff# Metal 3.1\r\n--msl \\\r\n  --msl-version 30100 --entry main\r\n",
                     "--msl \\ \n--msl-version 3.1 > new.metal  # for macOS 14"):
            self.write("own/new.args", line)
            self.assertEqual([result["verdict"] for result in self.json_lines("check", "own", *faulty, status=1)],
                             ["divergent", "equivalent"])
        self.mslfuzz("check", "own", *faulty, "--msl-version", "3.0")
        self.assertIn("30100", self.json("translate", "own/new.spvasm")["options"])
        self.mslfuzz("triage", "own", *faulty, "--out", "out", "--no-confirm", status=1)
        self.mslfuzz("reduce", "own/new.spvasm", *faulty, "-o", "small.spv")
        for line, cause in (("--msl-verison 3.1", "'--msl-verison' is not a translation option"),
                            ("\u2013msl-version 3.1", "is not a translation option"), ("--entry", "needs a value")):
            self.write("own/new.args", line)
            self.assert_refused(cause, "check", "own/new.spvasm")
            self.assert_refused("new.args", "translate", "own/new.spvasm")
        self.assertIn("new.args", self.mslfuzz("triage", "own", *REFERENCE, "--out", "other", status=2).stderr)
        (self.folder / "own/old.args").symlink_to("nowhere")
        self.assert_refused("old.args", "check", "own/old.spvasm")

    def test_sarif_and_junit_hold_each_result_and_keep_names_as_text(self) -> None:
        name = 'all/<b>&"\x01\uffff [x].spv'
        (self.folder / "all/0.spv").rename(self.folder / name)
        self.write("all/broken.spv", b"\x03\x02\x23\x07")
        self.mslfuzz("check", "all", "--translator", "reference:split-atomic", *BASELINE, "--sarif", "r.sarif",
                     "--junit", "r.xml", "--jobs", 2, status=1)
        (suite,) = ElementTree.parse(self.folder / "r.xml").getroot()
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], ["6", "2", "1"])
        self.assertTrue(any(case.attrib["name"].startswith('all/<b>&"') for case in suite))
        self.assertIn("atomic_store_explicit", suite.findtext("testcase/failure", ""))
        (run,) = json.loads((self.folder / "r.sarif").read_text())["runs"]
        self.assertEqual(sorted(result["level"] for result in run["results"]), ["error", "error", "warning"])
        for result in run["results"]:
            self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], result["ruleId"])
            self.assertRegex(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], r"^all/[\w%.]+$")

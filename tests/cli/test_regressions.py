"""The catalogue: each module in corpus/regressions is valid, is listed, and fails as its comments say."""

import re
import sys
from pathlib import Path

from harness import BUILD, SOURCE, CliTest, library

FOLDER = SOURCE / "corpus" / "regressions"
REGRESSIONS = sorted(FOLDER.glob("*.spvasm"))
KNOWN = SOURCE / "corpus" / "known-findings.json"
SEEDS = SOURCE / "corpus" / "seeds"
# The versions for which the comments were written.
VERSIONS = {"system": "1.3.239.0", "current": "1.4.304.1"}
VULKAN_FOR_SPIRV = {"1.0": "vulkan1.0", "1.3": "vulkan1.1", "1.4": "vulkan1.1spv1.4", "1.5": "vulkan1.2",
                    "1.6": "vulkan1.3"}
PROVED = ("equivalent", "bounded")


def comment(module: Path, label: str) -> str:
    (value,) = re.findall(rf"^; {label}: (.+)$", module.read_text(), re.MULTILINE)
    return value


class Regressions(CliTest):
    def outcomes(self, folder: Path, translator: str) -> dict[str, str]:
        """The fault key or verdict of each module. A signal's key is cut before its frames, which differ by machine."""
        results = self.json_lines("check", folder, "--translator", translator, status=None)
        found = {Path(result["file"]).name: result.get("key", result["verdict"]) for result in results}
        self.assertTrue(found)
        return {name: re.sub(r"^(crash/signal/\w+)/.*", r"\1", outcome) for name, outcome in found.items()}

    def recorded(self, build: str) -> str:
        version = (library(build).parent / "version").read_text().strip()
        if version != VERSIONS[build]:
            self.skipTest(f"the {build} build is {version}, and the comments are for {VERSIONS[build]}")
        return f"spirv-cross:{build}"

    def test_each_build_does_what_the_comments_say(self) -> None:
        self.maxDiff = None
        for build in VERSIONS:
            with self.subTest(build):
                self.assertEqual(self.outcomes(FOLDER, self.recorded(build)),
                                 {module.name: comment(module, build) for module in REGRESSIONS})

    def test_the_known_findings_file_lists_each(self) -> None:
        for build in VERSIONS:
            with self.subTest(build):
                *findings, summary = self.json_lines("triage", FOLDER, "--translator", self.recorded(build), "--known",
                                                     KNOWN, "--no-confirm", "--no-glsl", "--out", build, status=None)
                self.assertEqual([finding["signature"] for finding in findings if not finding["known"]], [])
                self.assertGreater(summary["findings"], len(REGRESSIONS) / 2)

    def test_what_a_fault_does_not_need_leaves_its_signature_alone(self) -> None:
        variants = {
            "array-member-pointer-type": {
                "%1 = OpFunction %7 None %8": "%1 = OpFunction %7 None %8\n%a = OpLabel\n%b = OpFunctionCall %7 %f\n"
                                              "OpReturn\nOpFunctionEnd\n%f = OpFunction %7 None %8"},
            "buffer-array-element-loaded-as-pointer": {
                "OpTypeArray %2 %8": "OpTypeRuntimeArray %2",
                "OpMemoryModel": 'OpCapability RuntimeDescriptorArray\nOpExtension "SPV_EXT_descriptor_indexing"\n'
                                 "OpMemoryModel",
                "OpDecorate %2": 'OpSourceExtension "mslfuzz: --msl --msl-argument-buffer-tier 1"\nOpDecorate %2'},
            "computed-pointer-load-moved": {
                "%bool =": "%one = OpConstant %uint 1\n%bool =",
                "OpStore %cell %zero": "%old = OpAtomicIAdd %uint %cell %one %zero %one",
                "OpStore %cell %before": "OpStore %chosen %before"},
            "copied-variable-not-passed": {
                "OpMemoryModel": "OpCapability Image1D\nOpMemoryModel",
                "%2 = OpTypeVoid": "OpDecorate %7 DescriptorSet 0\nOpDecorate %7 Binding 0\n%2 = OpTypeVoid",
                "%5 = OpTypePointer Workgroup %4": "%image = OpTypeImage %4 1D 0 0 0 2 R32ui\n%one = OpConstant %4 1\n"
                                                   "%5 = OpTypePointer UniformConstant %image\n"
                                                   "%texel = OpTypePointer Image %4",
                "%5 Workgroup": "%5 UniformConstant",
                "LocalSize 1 1 1": 'LocalSize 1 1 1\nOpSourceExtension "mslfuzz: --msl --msl-version 30100"',
                "OpStore %12 %6": "%13 = OpImageTexelPointer %texel %12 %6 %6\n%14 = OpAtomicIAdd %4 %13 %one %6 %one"},
            "device-address-array-loses-size": {"OpStore %5 %17": "OpStore %17 %14 Aligned 4"},
            "device-address-atomic-unguarded-after-discard": {
                "%old = OpAtomicIAdd %uint %cell %one %zero %one": "OpStore %cell %one Aligned 4"},
            "device-address-load-moved": {
                "%push =": "%one = OpConstant %uint 1\n%push =",
                "OpDecorate %Push": "OpDecorate %address ArrayStride 4\nOpDecorate %Push",
                "OpStore %cell %zero Aligned 4": "%same = OpPtrAccessChain %address %cell %zero\n"
                                                 "%old = OpAtomicIAdd %uint %same %one %zero %one"},
            "image-pointer-hoisted": {
                "OpLoopMerge %15 %16 None\nOpBranch %15": "%17 = OpLoad %6 %14\nOpLoopMerge %15 %16 None\n"
                                                          "OpBranch %body\n%body = OpLabel\n"
                                                          "OpImageWrite %17 %11 %11\nOpReturn",
                "%17 = OpLoad %6 %14\nOpReturn": "OpUnreachable"},
            "fence-outside-kernel-dropped": {"OpEntryPoint Fragment": "OpEntryPoint Vertex",
                                             "OpExecutionMode %main OriginUpperLeft": ""},
            "image-array-parameter-space": {"descriptor-set 0": "descriptor-set 1 --msl-device-argument-buffer 0"},
            "image-argument-access-differs": {
                "OpImageTexelPointer %9 %15 %10 %10": "OpLoad %6 %15",
                "%18 = OpAtomicIAdd %5 %17 %11 %10 %10": "OpImageWrite %17 %10 %10"},
        }
        for name, edits in variants.items():
            with self.subTest(name):
                text = re.sub(r"(?m)^ +", "", (FOLDER / f"{name}.spvasm").read_text())
                self.write(f"{name}/plain.spvasm", text)
                for old, new in edits.items():
                    self.assertIn(old, text)
                    text = text.replace(old, new, 1)
                self.write(f"{name}/variant.spvasm", text)
                *_, summary = self.json_lines("triage", name, "--translator", self.recorded("current"), "--no-confirm",
                                              "--no-glsl",
                                              "--out", f"{name}-out", status=1)
                self.assertEqual((summary["failing"], summary["findings"]), (2, 1))

    def test_no_seed_fails(self) -> None:
        for build in VERSIONS:
            with self.subTest(build):
                outcomes = self.outcomes(SEEDS, self.recorded(build))
                self.assertEqual({name: found for name, found in outcomes.items() if found not in PROVED}, {})

    def test_the_reference_translator_has_no_finding(self) -> None:
        outcomes = self.outcomes(FOLDER, "reference")
        self.assertEqual(len(outcomes), len(REGRESSIONS))
        self.assertEqual({name: found for name, found in outcomes.items() if found not in (*PROVED, "declined")}, {})

    def test_each_is_valid_for_vulkan(self) -> None:
        for module in REGRESSIONS:
            with self.subTest(module.name):
                environment = VULKAN_FOR_SPIRV[comment(module, "Version")]
                self.program("spirv-as", "--target-env", environment, module, "-o", "module.spv")
                self.program("spirv-val", "--target-env", environment, "--scalar-block-layout", "--allow-localsizeid",
                             "module.spv")

    def catalogue(self, *words: str | Path, status: int = 0) -> str:
        done = self.program(sys.executable, "-B", SOURCE / "bench" / "catalogue.py", "--build", BUILD, *words,
                            status=status)
        return done.stdout + done.stderr

    def small_catalogue(self, opening: str) -> tuple[Path, Path]:
        """A page, and one repro with those comments."""
        text = (FOLDER / "workgroup-load-moved.spvasm").read_text()
        return (self.write("docs/findings.md", (SOURCE / "docs" / "findings.md").read_text()),
                self.write("corpus/regressions/new.spvasm", opening + text[text.index("; Version:"):]))

    def test_the_tables_are_what_the_comments_give(self) -> None:
        self.catalogue("--check")

    def test_a_repro_has_a_row_before_it_is_measured(self) -> None:
        page, repro = self.small_catalogue("; A load | store\n; is moved.\n; in: one, two\n")
        self.assertIn("+| [new]", self.catalogue("--source", ".", "--check", status=1))
        self.catalogue("--source", ".")
        self.assertIn("new.spvasm) | A load \\| store is moved. In `one`, `two`. | ? | ? | ? | ? |", page.read_text())
        self.assertEqual(repro.read_text().splitlines()[0], "; A load | store is moved.")
        self.catalogue("--source", ".", "--check")

    def test_a_misspelt_comment_is_refused(self) -> None:
        self.small_catalogue("; A load is moved.\n; in: one\n; brought-by: 8bd3f78f\n")
        self.assertIn("'brought-by: 8bd3f78f' is repeated, or is none of", self.catalogue("--source", ".", status=1))

"""mslfuzz triage: grouping, piles, known faults, and the findings folder."""

import json
import shlex
import shutil
from pathlib import Path
from typing import Any

import test_reduce
from harness import FORBIDDEN, MSLFUZZ, SIGNED_MAX, CliTest, Word, library

FAULTY = test_reduce.FAULTY
FILES = {"repro.spv", "repro.spvasm", "output.metal", "finding.json", "report.md", "original.spv"}

# With the system's SPIRV-Cross the first atomic's output does not compile, and the second loses its layer.
TWO_FAULTS = """#version 450
layout(r32ui, binding = 0) uniform uimage3D volume;
layout(r32ui, binding = 1) uniform uimage2DArray layers;
void main() {
    imageAtomicAdd(layers, ivec3(gl_GlobalInvocationID), 1u);
    imageAtomicAdd(volume, ivec3(gl_GlobalInvocationID), 1u);
    imageAtomicAdd(layers, ivec3(0), 2u);
}
"""


class TriageTest(CliTest):
    def triage(self, *words: Word, status: int = 1, out: str = "out") -> tuple[list[dict[str, Any]], dict[str, Any]]:
        *findings, summary = self.json_lines("triage", *words, "--out", out, "--no-confirm", "--no-glsl", status=status)
        return findings, summary

    def stored(self) -> list[Path]:
        return sorted((self.folder / "out" / "findings").iterdir())

    def record(self) -> dict[str, Any]:
        (folder,) = self.stored()
        return dict(json.loads((folder / "finding.json").read_text()))

    def test_one_root_cause_is_one_finding(self) -> None:
        plain = SIGNED_MAX.read_text()
        self.write("pile/plain.spvasm", plain)
        self.write("pile/minimum.spvasm", plain.replace("OpAtomicSMax", "OpAtomicSMin"))
        self.write("pile/layers.spvasm", plain.replace("%uint 2D 0 0", "%uint 1D 0 1").replace(
            "OpCapability Shader", "OpCapability Shader\nOpCapability Image1D"))
        self.write("pile/signed.spvasm", plain.replace("OpTypeInt 32 0", "OpTypeInt 32 1").replace(
            "R32ui", "R32i").replace("OpAtomicSMax", "OpAtomicUMin"))
        self.write("pile/right.spvasm", plain.replace("OpAtomicSMax", "OpAtomicUMax"))
        shutil.move(test_reduce.write_hidden_fault(self), self.folder / "pile")
        (finding,), summary = self.triage("pile", *FAULTY)
        self.assertEqual((summary["failing"], summary["passing"], finding["repeats"]), (5, 1, 4))
        (folder,) = self.stored()
        self.assertLessEqual(FILES, {path.name for path in folder.iterdir()})
        record = self.record()
        self.assertEqual((record["format"], record["verdict"], record["signature"]), (1, "divergent", folder.name))
        self.assertIn(b"secretDepths", (folder / "original.spv").read_bytes())
        for name in FILES - {"original.spv"}:
            self.assertNotIn(b"secret", (folder / name).read_bytes().lower())

    def test_a_module_with_two_faults_yields_both(self) -> None:
        findings, _ = self.triage(self.write("two.comp", TWO_FAULTS), "--translator", f"lib:{library('system')}")
        self.assertEqual(sorted(finding["verdict"] for finding in findings), ["divergent", "ill-formed"])

    def test_names_that_should_be_reserved_are_one_finding(self) -> None:
        for name in ("new", "memory_order_relaxed"):
            self.write(f"pile/{name}.spvasm", SIGNED_MAX.read_text().replace(
                "OpDecorate", f'OpName %image "{name}"\nOpDecorate', 1))
        system = ("--translator", f"lib:{library('system')}")
        self.assertEqual(len({result["key"] for result in self.json_lines("check", "pile", *system, status=1)}), 2)
        (finding,), _ = self.triage("pile", *system)
        self.assertEqual(finding["signature"], "ill-formed.reserved-name")

    def test_what_vulkan_forbids_and_the_validator_accepts_is_set_aside(self) -> None:
        _, summary = self.triage(self.write("1d.spvasm", FORBIDDEN), *FAULTY, status=2)
        self.assertEqual((summary["invalid"], summary["passing"]), (1, 0))
        self.assertTrue(any("Vulkan forbids" in path.read_text() for path in (self.folder / "out/invalid").iterdir()))

    def test_a_pile_with_nothing_to_judge_does_not_pass(self) -> None:
        self.write("pile/crash-1", b"\x00junk")
        self.write("empty/notes.txt", "not a module")
        for pile, cause in (("pile", "every input is invalid"), ("empty", "the inputs hold none")):
            for flags in ((), ("--json",)):
                done = self.mslfuzz("triage", pile, *FAULTY, "--out", "out", *flags, status=2)
                self.assertIn(f"no module was judged, because {cause}", done.stderr)
        mixed = self.mslfuzz("triage", "pile", SIGNED_MAX, "--translator", "reference", "--out", "out")
        self.assertEqual(mixed.stderr, "")

    def test_modules_that_are_declined_or_undecided_are_counted(self) -> None:
        odd = "cmd:echo 'kernel void main0() { metal::sinpi(1.0); }'"
        for translator, declined, undecided in (("cmd:false", 1, 0), (odd, 0, 1)):
            _, summary = self.triage(SIGNED_MAX, "--translator", translator, status=125)
            self.assertEqual([summary[key] for key in ("passing", "declined", "undecided")], [1, declined, undecided])
            done = self.mslfuzz("triage", SIGNED_MAX, "--translator", translator, "--out", "out", status=125)
            self.assertIn(f"1 with no finding ({declined} declined, {undecided} undecided)", done.stdout)
            self.assertIn("no module was judged", done.stderr)

    def test_how_workgroup_memory_is_used_does_not_split_a_fault(self) -> None:
        head = "#version 450\n#extension GL_KHR_memory_scope_semantics : require\nshared uint cell;\n"
        add = "cell = 0u; atomicAdd(cell, 1u);"
        for fault, other in [("workgroup-as-device", "atomicStore(cell, 1u, gl_ScopeWorkgroup, 0, 0);"),
                             ("variable-not-passed", "cell = 1u;")]:
            for index, body in enumerate((add, other)):
                self.write(f"{fault}/{index}.comp", f"{head}void f() {{ {body} }}\nvoid main() {{ f(); }}\n")
            findings, summary = self.triage(fault, "--translator", f"reference:{fault}", out=f"out-{fault}")
            self.assertEqual((summary["failing"], len(findings)), (2, 1), findings)

    def test_the_folders_of_fuzzing_engines(self) -> None:
        self.program("spirv-as", "--target-env", "vulkan1.0", SIGNED_MAX, "-o", "module.spv")
        module = (self.folder / "module.spv").read_bytes()
        self.write("pile/crash-0a1b", module)
        self.write("pile/timeout-2c3d", b"\xff not a module")
        self.write("pile/notes.txt", "left alone")
        self.write("pile/afl/default/crashes/id:000000,sig:06", module)
        self.write("pile/afl/default/crashes/README.txt", "left alone")
        self.write("pile/afl/default/hangs/id:000000,src:000001", module[:-4])
        self.write("pile/afl/default/queue/id:000000,orig:seed", module)
        _, summary = self.triage("pile", *FAULTY)
        self.assertEqual([summary[key] for key in ("modules", "failing", "invalid", "findings")], [4, 2, 2, 1])
        aside = [path.read_bytes() for path in (self.folder / "out" / "invalid").iterdir()]
        self.assertIn(module[:-4], aside)
        self.assertTrue(any(b"timeout-2c3d: " in note for note in aside))

    def test_its_own_output_is_read_only_on_request(self) -> None:
        self.write("module.spvasm", SIGNED_MAX.read_text())
        for out in ("out", "out", "./out/"):
            *_, summary = self.json_lines("triage", ".", *FAULTY, "-o", out, "--no-confirm", "--no-glsl", status=1)
            self.assertEqual(summary["modules"], 1)
        self.assertEqual(self.triage("out/findings", *FAULTY)[1]["modules"], 3)

    def test_known_faults_pass_and_fixed_ones_are_reported(self) -> None:
        (finding,), _ = self.triage(SIGNED_MAX, *FAULTY)
        self.mslfuzz("report", "out", "--format", "known", "-o", "known.json")
        # The signature in the file is only a label.
        known = self.write("known.json", (self.folder / "known.json").read_text().replace(finding["signature"], "old"))
        (again,), summary = self.triage(test_reduce.write_hidden_fault(self), *FAULTY, "--known", known, status=0,
                                        out="second")
        self.assertEqual((again["known"], summary["fixed"]), (True, []))
        _, summary = self.triage(SIGNED_MAX, "--translator", "reference", "--known", known, status=0, out="third")
        self.assertEqual(summary["fixed"], ["old"])
        self.triage(test_reduce.TANGLE, "--translator", "reference:dropped-barrier", "--msl-version", "3.1",
                    "--known", known, out="fourth")

    def test_only_faults_that_the_baseline_lacks_fail_a_run(self) -> None:
        self.triage(SIGNED_MAX, *FAULTY, "--baseline", "reference:texture-sign", status=0)
        self.assertEqual(self.record()["status"], "known")
        self.triage(SIGNED_MAX, *FAULTY, "--baseline", "reference")
        self.assertEqual(self.record()["status"], "new")

    def test_a_table_of_builds(self) -> None:
        (finding,), _ = self.triage(SIGNED_MAX, "--translator", "reference", *FAULTY)
        self.assertEqual([build["outcome"] for build in finding["builds"]], ["equivalent", "fails"])

    def test_stored_findings_are_replayed_and_keep_their_originals(self) -> None:
        self.triage(test_reduce.write_hidden_fault(self), *FAULTY)
        (folder,) = self.stored()
        original = (folder / "original.spv").read_bytes()
        (self.folder / "empty").mkdir()
        folder.rename(folder.with_name("an-older-signature"))
        self.triage("empty", *FAULTY)
        self.assertEqual(self.stored(), [folder])
        _, summary = self.triage("empty", "--translator", "reference", status=0)
        self.assertEqual((summary["fixed"], self.record()["status"]), ([folder.name], "fixed"))
        self.triage(SIGNED_MAX, *FAULTY)
        self.assertEqual(self.record()["status"], "new")
        self.assertEqual((folder / "original.spv").read_bytes(), original)

    def test_two_stored_findings_that_merge_lose_no_original(self) -> None:
        self.triage(SIGNED_MAX, *FAULTY)
        self.triage(test_reduce.write_hidden_fault(self), *FAULTY, out="other")
        (other,) = (self.folder / "other" / "findings").iterdir()
        other.rename(self.folder / "out" / "findings" / "zzz")
        before = {path.read_bytes() for path in self.folder.glob("out/findings/*/original.spv")}
        self.triage(SIGNED_MAX, *FAULTY)
        kept = [*self.folder.glob("out/findings/*/original.spv"), *self.folder.glob("out/originals/*")]
        self.assertEqual((len(self.stored()), {path.read_bytes() for path in kept}), (1, before))

    def test_a_full_disk_leaves_no_part_of_a_finding(self) -> None:
        command = shlex.join(map(str, [MSLFUZZ, "triage", SIGNED_MAX, *FAULTY, "--out", "out"]))
        done = self.program("sh", "-c", f"trap '' XFSZ; ulimit -f 3; exec {command}", status=2)
        self.assertIn("too large", done.stderr)
        self.assertEqual(self.stored(), [])

    def test_refusals(self) -> None:
        self.assert_refused("--out", "triage", SIGNED_MAX)
        self.assert_refused("missing.spv", "triage", "missing.spv", "--out", "out")
        run = ("triage", SIGNED_MAX, *FAULTY, "--out", "out", "--known")
        self.assert_refused("not JSON", *run, self.write("known.json", "{"))
        self.assert_refused("format 99", *run, self.write("known.json", '{"format": 99}'))

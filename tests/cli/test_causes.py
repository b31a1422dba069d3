"""One cause is one finding, however it shows, and no symptom of it is lost."""

import json
from pathlib import Path
from typing import Any

from harness import CliTest, library

HEAD = """#version 450
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Cells { uint a, b, c[4]; uvec2 at; };
layout(binding = 1, r32ui) uniform uimage2D image;
layout(binding = 2, std140) buffer Padded { uint wide[4]; };
"""
# Places where a wrong value can land.
USES = ["b = V;", "atomicAdd(b, V);", "c[V & 3u] = 1u;", "if (V == 2u) atomicOr(b, 1u);",
        "imageStore(image, ivec2(V & 1u, 0), uvec4(1u));"]


class CauseTest(CliTest):
    def pile(self, folder: str, bodies: list[str]) -> str:
        for index, body in enumerate(bodies):
            self.write(f"{folder}/{index}.comp", f"{HEAD}void main() {{ {body} }}\n")
        return folder

    def triage(self, pile: str, translator: str, status: int = 1) -> list[dict[str, Any]]:
        return self.json_lines("triage", pile, "--translator", translator, "--out", "out", "--no-confirm",
                               status=status)

    def assert_one_cause(self, fault: str, bodies: list[str], signature: str) -> Path:
        pile, translator = self.pile("pile", bodies), f"reference:{fault}"
        keys = {result["key"] for result in self.json_lines("check", pile, "--translator", translator, status=1)}
        self.assertGreater(len(keys), 1)
        *findings, summary = self.triage(pile, translator)
        self.assertEqual([finding["signature"] for finding in findings], [signature])
        self.assertEqual(summary["failing"], len(bodies))
        folder = self.folder / "out" / "findings" / signature
        kept = self.json_lines("check", folder / "repro.spv", folder / "symptoms", "--translator", translator, status=1)
        self.assertLessEqual(keys, {result["key"] for result in kept})
        return folder

    def test_a_wrong_result_is_signed_where_it_arises(self) -> None:
        uses = [use.replace("V", "atomicCompSwap(a, 7u, 1u)") for use in reversed(USES)]
        folder = self.assert_one_cause("exchange-result", uses, "wrong-value.result.atomic+compare-exchange")
        self.assertEqual(json.loads((folder / "finding.json").read_text())["key"], "wrong-value/store/buffer")
        self.assertIn("symptoms/", (folder / "report.md").read_text())

    def test_a_wrong_stride_is_one_fault_for_loads_stores_and_atomics(self) -> None:
        bodies = ["wide[1] = 1u;", "atomicAdd(wide[2], 1u);", *(use.replace("V", "wide[1]") for use in USES)]
        self.assert_one_cause("array-stride", bodies, "divergent.padded-array")

    def test_a_stale_coordinate_is_one_fault_whatever_overwrites_it(self) -> None:
        bodies = [f"imageAtomicAdd(image, ivec2(at), {write});" for write in ("at.x = 1u", "atomicAdd(at.y, 1u)")]
        pile = self.pile("pile", [body.replace("imageAtomicAdd(", "imageAtomicMax(") for body in bodies] + bodies)
        *findings, summary = self.triage(pile, "reference:stale-coordinate")
        self.assertEqual(([finding["signature"] for finding in findings], summary["failing"]),
                         (["moved-load.texel-coordinate"], 4))

    def test_symptoms_are_replayed_when_the_first_repro_is_mended(self) -> None:
        bodies = ["uint old = atomicCompSwap(a, 7u, 1u); b = old;",
                  "atomicAdd(b, atomicCompSwap(a, 7u, 1u));"]
        folder = self.assert_one_cause("exchange-result", bodies, "wrong-value.result.atomic+compare-exchange")
        (self.folder / "empty").mkdir()
        self.triage("empty", "reference:exchange-result")
        self.assertEqual(len(list((folder / "symptoms").iterdir())), 1)
        # Only the symptom has an atomic addition.
        (finding, summary) = self.triage("empty", "reference:split-atomic")
        self.assertEqual((finding["kind"], summary["fixed"]), ("lost-atomicity", [folder.name]))

    def test_a_campaign_gives_a_repro_of_the_cause_itself(self) -> None:
        summary = self.json("fuzz", "--translator", "reference:exchange-result", "--stop-on-first", "--seed", 2,
                            "--jobs", 1, "--time", 60, "--out", "out", status=1)
        self.assertEqual([finding["key"] for finding in summary["finding_list"]], ["wrong-value/store/buffer"])

    def test_a_cube_that_loses_its_layer_is_told_from_one_with_the_wrong_face(self) -> None:
        shader = self.write("cube.comp", f"{HEAD}layout(binding = 3, r32ui) uniform uimageCubeArray cubes;\n"
                            "void main() { imageAtomicAdd(cubes, ivec3(0, 0, 8), 1u); }")
        keys = [self.json("check", shader, "--msl-version", "4.0", "--translator", f"reference:{fault}", status=1)
                for fault in ("dropped-layer", "cube-face")]
        self.assertEqual([result["key"] for result in keys],
                         ["wrong-address/atomic-drops-layer/texture", "wrong-address/atomic-layer/texture"])

    def test_a_repro_keeps_an_atomic_that_leaves_a_trace(self) -> None:
        shader = self.write("layers.comp", f"{HEAD}layout(binding = 3, r32ui) uniform uimage2DArray layers;\n"
                            "void main() { imageAtomicAdd(layers, ivec3(0, 0, 1), 9u); }")
        self.mslfuzz("reduce", shader, "--translator", "reference:dropped-layer", "-o", "small.spv")
        self.assertIn("becomes", self.json("check", "small.spv", "--translator", "reference:dropped-layer",
                                           status=1)["expected"])

    def test_any_layout_that_keeps_texels_apart_will_do_for_an_array(self) -> None:
        """An atomic that changes nothing must not be paired with another one that happens to have its word."""
        shader = self.write("square.comp", f"{HEAD}layout(binding = 3, r32ui) uniform uimage2DArray layers;\n"
                            "void main() { if (imageSize(layers) != ivec3(2, 2, 1)) return;\n"
                            "imageAtomicAnd(layers, ivec3(0, 1, 0), 1u); imageAtomicExchange(layers, ivec3(1, 0, 0), 1u); }")
        result = self.json("check", shader, "--translator", "reference:transposed-address", status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_a_later_store_may_pass_a_release_but_not_an_acquire(self) -> None:
        for order, verdict in (("Release", "unknown"), ("AcquireRelease", "divergent")):
            atomic = f"atomicAdd(a, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_Semantics{order});"
            early = self.write("early.comp", f"{HEAD}void main() {{ b = 5u; {atomic} }}")
            late = self.write("late.comp", f"{HEAD}void main() {{ {atomic} b = 5u; }}")
            self.mslfuzz("translate", early, "--translator", "reference", "-o", "early.metal")
            result = self.json("check", late, "--metal", "early.metal", status=None)
            self.assertEqual(result["verdict"], verdict)
        self.assertIn("comes before", result["message"])

    def test_a_load_past_a_barrier_is_one_fault_in_any_memory_and_for_any_use(self) -> None:
        self.write("pile/shared.comp", f"{HEAD}shared uint s;\n"
                   "void main() { s = 0u; uint v = s; barrier(); b = v; }")
        self.pile("pile", [f"uint v = a; memoryBarrierBuffer(); {use}"
                           for use in ("atomicAdd(b, v);", "imageAtomicAdd(image, ivec2(v, 0), 1u);")])
        *findings, summary = self.json_lines("triage", "pile", "--translator", "reference:load-past-barrier",
                                             "--msl-version", "3.2", "--optimize", "--out", "out", "--no-confirm",
                                             status=1)
        self.assertEqual(([finding["signature"] for finding in findings], summary["failing"]),
                         (["moved-load.past-barrier.buffer"], 3))

    def test_a_barrier_at_the_top_of_a_loop_is_needless_in_the_first_round(self) -> None:
        def shader(name: str, body: str) -> Path:
            return self.write(name, f"{HEAD}void main() {{ for (int i = 0; i < 2; i++) {{ {body} }} }}")

        wait = "controlBarrier(2, 2, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);"
        module = shader("top.comp", f"{wait} atomicAdd(a, 1u);")
        for body, verdict in ((f"atomicAdd(a, 1u); {wait}", "unknown"), ("atomicAdd(a, 1u);", "divergent")):
            self.mslfuzz("translate", shader("other.comp", body), "--translator", "reference", "-o", "other.metal")
            self.assertEqual(self.json("check", module, "--metal", "other.metal", status=None)["verdict"], verdict)

    def test_a_dropped_call_is_one_fault_whatever_the_callee_does(self) -> None:
        for index, effect in enumerate(("b = 1u;", "atomicAdd(a, 1u);", "if (gl_FragCoord.x < 4.0) discard;")):
            self.write(f"pile/{index}.frag", f"{HEAD}uint f() {{ {effect} return 0u; }}\nvoid main() {{ f(); }}")
        *findings, summary = self.triage("pile", "reference:dropped-call")
        self.assertEqual(([finding["signature"] for finding in findings], summary["failing"]),
                         (["lost-write.store.buffer+call"], 3))

    def test_a_lost_barrier_does_not_pass_for_uninitialised_memory(self) -> None:
        use = "barrier(); b = s;"
        pile = self.pile("pile", [use, f"if (gl_LocalInvocationIndex == 1u) s = 1u; {use}"])
        for shader in (self.folder / pile).iterdir():
            shader.write_text(shader.read_text().replace("void main", "layout(local_size_x = 2) in; shared uint s; void main"))
        results = self.json_lines("check", pile, "--translator", "reference:dropped-barrier", status=1)
        self.assertEqual([result.get("kind", result["verdict"]) for result in results], ["unknown", "synchronization"])

    def test_a_finding_that_cannot_be_decided_is_not_fixed(self) -> None:
        (finding, _) = self.triage(self.pile("pile", ["atomicXor(a, 1u);"]), "reference:dropped-atomic")
        script = self.write("odd.sh", "#!/bin/sh\necho 'kernel void main0() { some_new_library_call(); }'\n")
        script.chmod(0o755)
        (self.folder / "empty").mkdir()
        (summary,) = self.triage("empty", f"cmd:{script} {{in}}", status=0)
        record = json.loads((self.folder / "out/findings" / finding["signature"] / "finding.json").read_text())
        self.assertEqual((summary["fixed"], record["status"]), ([], "undecided"))

    def test_a_padded_operand_is_one_fault_whichever_rule_it_breaks(self) -> None:
        bodies = ["atomicAdd(a, wide[1]);", "atomicCompSwap(a, wide[1], 1u);"]
        pile, system = self.pile("pile", bodies), f"lib:{library('system')}"
        keys = {result["key"] for result in self.json_lines("check", pile, "--translator", system, status=1)}
        *findings, _ = self.triage(pile, system)
        self.assertEqual((len(keys), [finding["signature"] for finding in findings]), (2, ["ill-formed.padded-array"]))

    def test_a_weakened_barrier_with_nothing_before_it_is_no_finding(self) -> None:
        """The later fence must not be taken for it, which would put all between them on its wrong side."""
        fences = ("groupMemoryBarrier();", "memoryBarrierShared();")
        wait = "controlBarrier(2, 2, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);"
        accesses = ("b = 5u;", "atomicAdd(a, 1u);")
        pile = self.pile("pile", [f"{wait} {access} {fence}" for access in accesses for fence in fences])
        for fault in ("dropped-barrier", "narrowed-barrier"):
            results = self.json_lines("check", pile, "--translator", f"reference:{fault}", status=None)
            self.assertEqual([result["verdict"] for result in results], ["unknown"] * 4)

"""One cause is one finding, however it shows, and no symptom of it is lost."""

import json
from pathlib import Path
from typing import Any

from harness import SIGNED_MAX, library
from shaders import HEAD, ShaderTest

# Places where a wrong value can land.
USES = ["b = V;", "atomicAdd(b, V);", "c[V & 3u] = 1u;", "if (V == 2u) atomicOr(b, 1u);",
        "imageStore(image, ivec2(V & 1u, 0), uvec4(1u));"]


class CauseTest(ShaderTest):
    def triage(self, pile: str, translator: str, status: int = 1) -> list[dict[str, Any]]:
        return self.json_lines("triage", pile, "--translator", translator, "--out", "out", "--no-confirm", "--no-glsl",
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
        self.assertRegex((folder / "report.md").read_text(), r"not show that one fix mends them all:\s+- symptoms/")

    def test_a_wrong_index_of_an_unused_load_is_signed_where_it_arises(self) -> None:
        table = "layout(push_constant, std140) uniform Table { uint only[1]; };"
        self.write("pile/0.comp", f"{HEAD}{table}\nvoid main() {{ uint unused = only[atomicCompSwap(a, 0u, 1u)]; }}")
        finding, _ = self.triage("pile", "reference:exchange-result")
        self.assertEqual((finding["kind"], finding["signature"]),
                         ("out-of-range", "wrong-value.result.atomic+compare-exchange"))

    def test_a_wrong_stride_is_one_fault_for_loads_stores_and_atomics(self) -> None:
        bodies = ["wide[1] = 1u;", "atomicAdd(wide[2], 1u);", *(use.replace("V", "wide[1]") for use in USES)]
        self.assert_one_cause("array-stride", bodies, "divergent.padded-array")

    def test_a_stale_coordinate_is_one_fault_whatever_overwrites_it(self) -> None:
        bodies = [f"imageAtomicAdd(image, ivec2(at), {write});" for write in ("at.x = 1u", "atomicAdd(at.y, 1u)")]
        pile = self.pile("pile", [body.replace("imageAtomicAdd(", "imageAtomicMax(") for body in bodies] + bodies)
        *findings, summary = self.triage(pile, "reference:stale-coordinate")
        self.assertEqual(([finding["signature"] for finding in findings], summary["failing"]),
                         (["moved-load.texel-coordinate"], 4))

    def test_a_varying_is_signed_by_its_shape_whatever_its_stage_and_use(self) -> None:
        library("current")
        head = ("struct Outer { mat2 first; vec3 second; float third; };\n"
                "struct All { Outer outer; };\nlayout(location = 0) in All all[];\n"
                "layout(binding = 0) buffer B { vec3 wide; float narrow; };\n")
        self.write("pile/0.tese", f"#version 450\nlayout(quads) in;\n{head}"
                   "void main() { wide = all[0].outer.second; }")
        self.write("pile/1.tesc", f"#version 450\nlayout(vertices = 1) out;\n{head}"
                   "void main() { narrow = all[0].outer.third; }")
        finding, summary = self.triage("pile", "spirv-cross:current")
        self.assertEqual((finding["signature"], summary["failing"]),
                         ("ill-formed.varying-nested-struct+tessellation", 2))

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

    def test_a_repro_keeps_an_atomic_that_leaves_a_trace(self) -> None:
        shader = self.write("layers.comp", f"{HEAD}layout(binding = 3, r32ui) uniform uimage2DArray layers;\n"
                            "void main() { imageAtomicAdd(layers, ivec3(0, 0, 1), 9u); }")
        self.mslfuzz("reduce", shader, "--translator", "reference:dropped-layer", "-o", "small.spv")
        self.assertIn("becomes", self.json("check", "small.spv", "--translator", "reference:dropped-layer",
                                           status=1)["expected"])

    def test_a_load_past_a_barrier_is_one_fault_in_any_memory_and_for_any_use(self) -> None:
        self.write("pile/shared.comp", f"{HEAD}shared uint s;\n"
                   "void main() { s = 0u; uint v = s; barrier(); b = v; }")
        self.pile("pile", [f"uint v = a; memoryBarrierBuffer(); {use}"
                           for use in ("atomicAdd(b, v);", "imageAtomicAdd(image, ivec2(v, 0), 1u);")])
        *findings, summary = self.json_lines("triage", "pile", "--translator", "reference:load-past-barrier",
                                             "--msl-version", "3.2", "--optimize", "--out", "out", "--no-confirm",
                                             "--no-glsl",
                                             status=1)
        self.assertEqual(([finding["signature"] for finding in findings], summary["failing"]),
                         (["moved-load.past-barrier.buffer"], 3))

    def test_a_loop_around_a_moved_load_does_not_sign_it(self) -> None:
        body = "for (uint i = 0u; i < 1u;) { uint v = a; atomicAdd(a, 1u); i = v; }"
        (finding, _) = self.json_lines("triage", self.pile("pile", [body]), "--optimize", "--translator",
                                       "reference:load-past-atomic", "--out", "out", "--no-confirm",
                                       "--no-glsl", status=1)
        self.assertEqual(finding["signature"], "moved-load.past-atomic.buffer")

    def test_triage_and_reduce_find_a_fault_that_only_a_long_search_shows(self) -> None:
        pile = self.pile("pile", ["for (uint i = 0u; i < b; i++) if (i == 200u) atomicXor(a, 1u);"])
        (finding, _) = self.triage(pile, "reference:dropped-atomic")
        self.assertEqual(finding["signature"], "lost-write.atomic-missing.pointer+bitwise")
        self.mslfuzz("reduce", f"{pile}/0.comp", "--translator", "reference:dropped-atomic", "-o", "small.spv")

    def test_a_dropped_call_is_one_fault_whatever_the_callee_does(self) -> None:
        for index, effect in enumerate(("b = 1u;", "atomicAdd(a, 1u);", "if (gl_FragCoord.x < 4.0) discard;",
                                        "imageStore(image, ivec2(0), uvec4(1u));")):
            self.write(f"pile/{index}.frag", f"{HEAD}uint f() {{ {effect} return 0u; }}\nvoid main() {{ f(); }}")
        *findings, summary = self.triage("pile", "reference:dropped-call")
        self.assertEqual(([finding["signature"] for finding in findings], summary["failing"]),
                         (["lost-write.store.buffer+call"], 4))

    def test_a_result_out_of_scope_is_one_fault_whatever_uses_it(self) -> None:
        loop = "uint v; do { v = atomicAdd(a, 1u); } while (v < 3u);"
        pile = self.pile("pile", [f"{loop} {use}" for use in ("a = v;", "imageAtomicOr(image, ivec2(0), v);")])
        *findings, summary = self.json_lines("triage", pile, "--translator", "reference:not-hoisted", "--optimize",
                                             "--out", "out", "--no-confirm", "--no-glsl", status=1)
        self.assertEqual(([finding["signature"] for finding in findings], summary["failing"]),
                         (["ill-formed.undeclared.out-of-scope-variable"], 2))

    def test_a_replay_keeps_a_symptom_that_no_longer_fails(self) -> None:
        """It is in the record from the first write, so a kill cannot lose it either."""
        (finding, _) = self.triage(self.pile("pile", ["atomicXor(a, 1u);"]), "reference:dropped-atomic")
        path = self.folder / "out/findings" / finding["signature"] / "finding.json"
        record = json.loads(path.read_text())
        symptom = {"key": "wrong-value/other", "title": "Another", "repro": SIGNED_MAX.read_text().splitlines()}
        path.write_text(json.dumps(record | {"symptoms": [symptom]}))
        (self.folder / "empty").mkdir()
        self.triage("empty", "reference:dropped-atomic")
        self.assertEqual(json.loads(path.read_text())["symptoms"], [symptom])

    def test_a_finding_that_cannot_be_decided_is_not_fixed(self) -> None:
        (finding, _) = self.triage(self.pile("pile", ["atomicXor(a, 1u);"]), "reference:dropped-atomic")
        script = self.write("odd.sh", "#!/bin/sh\necho 'kernel void main0() { metal::sinpi(1.0); }'\n")
        script.chmod(0o755)
        (self.folder / "empty").mkdir()
        (summary,) = self.triage("empty", f"cmd:{script} {{in}}", status=125)
        record = json.loads((self.folder / "out/findings" / finding["signature"] / "finding.json").read_text())
        self.assertEqual((summary["fixed"], record["status"]), ([], "undecided"))

    def test_a_guard_that_keeps_unset_memory_unread_is_no_need(self) -> None:
        load = "atomicLoad(s, gl_ScopeWorkgroup, 0, 0);"
        for index, body in enumerate(("s = 0u; atomicAdd(s, 1u);", f"if (a == 1u) {{ {load} return; }}")):
            self.write(f"pile/{index}.comp", f"{HEAD}shared uint s;\nvoid main() {{ {body} }}")
        *findings, summary = self.triage("pile", "reference:workgroup-as-device")
        self.assertEqual((len(findings), summary["failing"]), (1, 2))

    def test_a_padded_operand_is_one_fault_for_all_atomics_but_compare_exchange(self) -> None:
        bodies = ["atomicAdd(a, wide[1]);", "atomicMax(a, wide[1]);", "atomicCompSwap(a, wide[1], 1u);"]
        *findings, summary = self.triage(self.pile("pile", bodies), f"lib:{library('system')}")
        self.assertEqual((summary["failing"], {finding["signature"] for finding in findings}),
                         (3, {"ill-formed.padded-array.atomic-operand", "ill-formed.padded-array+compare-exchange"}))

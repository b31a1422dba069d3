"""Faults that only several invocations show: group operations, helper invocations, interleavings and weak memory."""

import json
from typing import Any

from harness import CliTest

EXTENSIONS = "".join(f"#extension {name} : require\n" for name in [
    "GL_KHR_shader_subgroup_arithmetic", "GL_KHR_shader_subgroup_ballot", "GL_KHR_shader_subgroup_vote",
    "GL_KHR_shader_subgroup_shuffle", "GL_KHR_shader_subgroup_shuffle_relative", "GL_KHR_shader_subgroup_quad",
    "GL_KHR_memory_scope_semantics"])
COMPUTE = "#version 450\n" + EXTENSIONS + """layout(local_size_x = 16) in;
layout(binding = 0) %s buffer Cells { uint total, flag, given[16], got[16]; } cells;
shared uint tile[16];
void main() { uint id = gl_LocalInvocationIndex, x = cells.given[id]; %s }
"""
KERNEL = """#include <metal_stdlib>
using namespace metal;
struct Cells { uint total; uint flag; uint given[16]; uint got[16]; };
kernel void main0(%s device Cells& cells [[buffer(0)]], uint id [[thread_index_in_threadgroup]],
                  uint lane [[thread_index_in_simdgroup]]) {
    threadgroup uint tile[16];
    uint x = cells.given[id];
%s
}
"""
FRAGMENT = "#version 450\n" + EXTENSIONS + """#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) in vec2 uv;
layout(location = 0) out float colour;
layout(binding = 0) uniform sampler2D picture;
void main() { %s }
"""
FUNCTION = """#include <metal_stdlib>
using namespace metal;
struct Out { float colour [[color(0)]]; };
struct In { float2 uv [[user(locn0)]]; };
fragment Out main0(In in [[stage_in]], texture2d<float> picture [[texture(0)]], sampler pictureSmplr [[sampler(0)]]) {
    float2 uv = in.uv;
    Out out = {};
%s
    return out;
}
"""
BARRIER = "threadgroup_barrier(mem_flags::mem_threadgroup);"
REVERSAL = "tile[id] = x; barrier(); cells.got[id] = tile[15u - id];"
TOTAL, FLAG = "(device atomic_uint*)&cells.total", "(coherent device atomic_uint*)&cells.flag"
COUNT = f"atomic_fetch_add_explicit({TOTAL}, 1u, memory_order_relaxed);"

Result = dict[str, Any]


class GroupTest(CliTest):
    def judge(self, name: str, glsl: str, msl: str, version: str) -> Result:
        return self.json("check", self.write(name, glsl), "--metal", self.write("out.metal", msl), "--msl-version",
                         version, status=None)

    def compute(self, glsl: str, msl: str, version: str = "3.1", qualifier: str = "") -> Result:
        return self.judge("in.comp", COMPUTE % (qualifier, glsl), KERNEL % (qualifier, msl.replace("; ", ";\n")),
                          version)

    def fragment(self, glsl: str, msl: str) -> Result:
        return self.judge("in.frag", FRAGMENT % glsl, FUNCTION % msl.replace("; ", ";\n"), "3.1")

    def assert_verdict(self, result: Result, verdict: str) -> None:
        self.assertEqual(result["verdict"], verdict, json.dumps(result, indent=1))

    def assert_key(self, result: Result, key: str) -> None:
        self.assertEqual(result.get("key"), key, json.dumps(result, indent=1))

    def steps(self, result: Result) -> list[tuple[int, str]]:
        """The table's rows, as who acts and what it does."""
        return [next((column, cell) for column, cell in enumerate(row) if cell)
                for row in result["interleaving"]["rows"]]


class SubgroupTest(GroupTest):
    def test_each_operation_is_proved_and_its_neighbour_refuted(self) -> None:
        for glsl, right, wrong in [
                ("subgroupAdd(x)", "simd_sum(x)", "simd_max(x)"),
                ("subgroupAdd(x)", "simd_sum(x)", "quad_sum(x)"),
                ("subgroupExclusiveAdd(x)", "simd_prefix_exclusive_sum(x)", "simd_prefix_inclusive_sum(x)"),
                ("uint(subgroupMin(int(x)))", "uint(simd_min(int(x)))", "simd_min(x)"),
                ("subgroupShuffleXor(x, 1u)", "simd_shuffle_xor(x, 1)", "simd_shuffle(x, 1)"),
                ("subgroupBroadcastFirst(x)", "simd_broadcast_first(x)", "quad_broadcast_first(x)"),
                ("subgroupQuadSwapVertical(x)", "quad_shuffle_xor(x, 2)", "quad_broadcast(x, 2)"),
                ("uint(subgroupAny(x > 9u))", "uint(simd_any(x > 9u))", "uint(simd_all(x > 9u))"),
                ("uint(subgroupElect())", "uint(simd_is_first())", "uint(quad_is_first())"),
                ("uint(subgroupAdd(float(x)))", "uint(simd_sum(float(x)))", "uint(simd_max(float(x)))")]:
            with self.subTest(wrong):
                source = f"cells.got[id] = {glsl};"
                self.assert_verdict(self.compute(source, f"cells.got[id] = {right};"), "equivalent")
                key = self.compute(source, f"cells.got[id] = {wrong};").get("key", "")
                self.assertRegex(key, "wrong-value/group-operation/(subgroup|quad)")

    def test_the_values_are_those_of_the_specification(self) -> None:
        """With subgroups of 8, invocation 0 stores a number that follows from the ids alone."""
        for glsl, value in [("subgroupAdd(id)", 28), ("subgroupBallot(id % 2u == 1u).x", 170),
                            ("subgroupShuffleDown(id, 3u)", 3), ("subgroupExclusiveMul(id + 2u)", 1),
                            ("subgroupMax(subgroupInclusiveAdd(1u))", 8), ("subgroupQuadSwapDiagonal(id)", 3)]:
            with self.subTest(glsl):
                result = self.compute(f"uint y = {glsl}; if (id == 0u) cells.total = y;",
                                      "if (id == 0u) cells.total = 999u;")
                self.assertEqual(result["expected"], f"cells.total becomes {value}")
                self.assertIn("subgroups have 8 lanes", result["witness"][1])

    def test_a_sum_moved_into_a_branch_has_fewer_terms(self) -> None:
        result = self.compute("uint n = subgroupAdd(1u); if (id == 0u) cells.total = n;",
                              "if (id == 0u) cells.total = simd_sum(1u);")
        self.assert_key(result, "wrong-value/convergence/subgroup")
        self.assertEqual((result["expected"], result["actual"]), ("cells.total becomes 8", "cells.total becomes 1"))
        self.assertEqual(result["interleaving"]["rows"][-1][:3], ["MSL gets", "1", "takes no part"])

    def test_an_operand_that_is_wrong_only_in_other_lanes_is_not_proved(self) -> None:
        source = "uint n = subgroupAdd(id == 0u ? x : 1u); if (id == 0u) cells.total = n;"
        self.assert_key(self.compute(source, "uint n = simd_sum(id == 0u ? x : 2u); if (id == 0u) cells.total = n;"),
                        "wrong-value/group-operand/subgroup")
        self.assert_verdict(self.compute(source, "uint n = simd_sum(1u + (x - 1u) * uint(id == 0u)); "
                                         "if (id == 0u) cells.total = n;"), "equivalent")

    def test_a_lane_with_no_value_of_its_own_still_gets_another_s(self) -> None:
        source = "uint y; if (subgroupElect()) y = x; cells.got[id] = subgroupBroadcastFirst(y);"
        start = "uint y; bool first = simd_is_first(); if (first) y = x; uint z = simd_broadcast_first(y); "
        self.assert_verdict(self.compute(source, start + "cells.got[id] = z;"), "equivalent")
        self.assert_verdict(self.compute(source, start + "cells.got[id] = first ? z : 0u;"), "divergent")

    def test_lawful_translations_that_are_not_proved_get_no_witness(self) -> None:
        for glsl, msl in [
                ("cells.got[id] = subgroupInclusiveAdd(x);", "cells.got[id] = simd_prefix_exclusive_sum(x) + x;"),
                ("cells.got[id] = uint(subgroupAll(x > 9u));", "cells.got[id] = uint(!simd_any(x <= 9u));"),
                # Those that a continue has parted need not be together again.
                ("for (uint i = 0u; i < 2u; i++) { if (i == 0u && id % 2u == 0u) continue; "
                 "if (i == 1u) cells.got[id] = subgroupAdd(1u); }",
                 "if (id % 2u == 0u) cells.got[id] = simd_sum(1u); else cells.got[id] = simd_sum(2u) / 2u;"),
                # And those that break in different rounds may be.
                ("for (uint i = 0u;; i++) if (i == id % 2u) { cells.got[id] = subgroupAdd(1u); break; }",
                 "cells.got[id] = simd_sum(1u);"),
                # The atomics may come in any order.
                ("cells.got[id] = atomicAdd(cells.total, subgroupMax(1u));",
                 f"for (uint i = 16u; i-- > 0u;) {{ {BARRIER} if (i == id) "
                 f"cells.got[id] = atomic_fetch_add_explicit({TOTAL}, simd_min(1u), memory_order_relaxed); }}")]:
            with self.subTest(msl):
                self.assert_verdict(self.compute(glsl, msl), "unknown")

    def test_all_are_together_again_at_a_merge_block(self) -> None:
        result = self.compute("if (id % 2u == 0u) cells.got[id] = 1u; uint n = subgroupAdd(1u); "
                              "if (id == 0u) cells.total = n;",
                              "if (id % 2u == 0u) { cells.got[id] = 1u; uint n = simd_sum(1u); "
                              "if (id == 0u) cells.total = n; }")
        self.assertEqual((result["expected"], result["actual"]), ("cells.total becomes 8", "cells.total becomes 4"))

    def test_subgroups_combine_through_workgroup_memory(self) -> None:
        result = self.compute("tile[id] = subgroupAdd(id); barrier(); if (id == 0u) cells.total = tile[0] + tile[8];",
                              f"tile[id] = simd_max(id); {BARRIER} if (id == 0u) cells.total = tile[0] + tile[8];")
        self.assertEqual((result["expected"], result["actual"]), ("cells.total becomes 120", "cells.total becomes 22"))


class QuadTest(GroupTest):
    def test_derivatives(self) -> None:
        self.assert_verdict(self.fragment("colour = dFdx(uv.x);", "out.colour = dfdx(uv.x);"), "equivalent")
        for glsl, msl, key in [
                ("dFdx(uv.x)", "dfdy(uv.x)", "group-operation"),
                ("dFdxFine(uv.x * uv.y)", "dfdx(uv.x)", "group-operand"),
                ("dFdy(uv.x)", "dfdy(uv.y)", "group-operand")]:
            with self.subTest(msl):
                self.assert_key(self.fragment(f"colour = {glsl};", f"out.colour = {msl};"),
                                f"wrong-value/{key}/derivative")
        self.assert_verdict(self.fragment("colour = fwidth(uv.x);", "out.colour = abs(dfdx(uv.x));"), "divergent")

    def test_a_coarse_derivative_may_take_either_row_and_a_fine_one_may_not(self) -> None:
        upper_row = "float p = uv.x * uv.y; out.colour = quad_broadcast(p, 1) - quad_broadcast(p, 0);"
        self.assert_verdict(self.fragment("colour = dFdxCoarse(uv.x * uv.y);", upper_row), "unknown")
        self.assert_verdict(self.fragment("colour = dFdx(uv.x * uv.y);", upper_row), "unknown")
        self.assert_verdict(self.fragment("colour = dFdxFine(uv.x * uv.y);", upper_row), "divergent")

    def test_what_needs_the_quad_is_undefined_in_a_branch(self) -> None:
        for glsl, msl, construct in [("dFdx(uv.x)", "dfdx(uv.x)", "derivative"),
                                     ("texture(picture, uv).x", "picture.sample(pictureSmplr, uv).x", "sampling")]:
            with self.subTest(construct):
                self.assert_key(self.fragment(f"float d = {glsl}; colour = 0.0; if (uv.y > 2.0) colour = d;",
                                              f"if (uv.y > 2.0) out.colour = {msl};"),
                                f"wrong-value/convergence/{construct}")

    def test_the_quad_gives_sampling_its_level(self) -> None:
        source, msl = "colour = texture(picture, uv).x;", "out.colour = picture.sample(pictureSmplr, uv%s).x;"
        self.assert_verdict(self.fragment(source, msl % ""), "equivalent")
        self.assert_verdict(self.fragment(source, msl % ", bias(-2.0)"), "divergent")

    def test_a_demoted_invocation_still_computes_for_its_neighbours(self) -> None:
        source = "float v = uv.x; if (uv.y > 2.0) { demote; v += 1.0; } colour = dFdxFine(v);"
        msl = "float v = uv.x; if (uv.y > 2.0) { discard_fragment(); %s } out.colour = dfdx(v);"
        self.assert_verdict(self.fragment(source, msl % "v += 1.0;"), "equivalent")
        self.assert_key(self.fragment(source, msl % "v += 9.0;"), "wrong-value/helper-operand/derivative")
        self.assert_key(self.fragment(source, msl % "return out;"), "lost-guarantee/demotion/discard")

    def test_a_kill_beside_a_demotion_hides_nothing(self) -> None:
        source = "float v = uv.x; %s if (uv.y > 2.0) { demote; v += 1.0; } float d = dFdxFine(v); %s colour = d%s;"
        msl = "float v = uv.x; %s if (uv.y > 2.0) { discard_fragment(); v += N; } float d = dfdx(v); %s " \
              "out.colour = d%s;"
        kill, call = "if (uv.x < 0.0) discard;", "if (uv.x < 0.0) discard_fragment();"
        for ours, theirs, verdict in [
                ((kill, "", ""), (call, "", ""), "equivalent"), (("", kill, ""), ("", call, ""), "equivalent"),
                ((kill, "", ""), ("if (uv.x < 0.0) { discard_fragment(); return out; }", "", ""), "equivalent"),
                (("", kill, " + dFdy(v)"), ("", call, " + dfdy(v)"), "bounded")]:
            with self.subTest(theirs):
                self.assert_verdict(self.fragment(source % ours, (msl % theirs).replace("N", "1.0")), verdict)
                self.assert_verdict(self.fragment(source % ours, (msl % theirs).replace("N", "9.0")), "divergent")

    def test_a_later_branch_on_an_atomic_excuses_no_helper(self) -> None:
        cells = "layout(binding = 1) buffer Cells { uint total, flag; } cells;\n"
        source = FRAGMENT.replace("void main", cells + "void main") % (
            "float v = uv.x; if (uv.y > 2.0) { demote; v += 1.0; } colour = dFdxFine(v);"
            "if (atomicAdd(cells.total, 1u) == 0u) cells.flag = 1u;")
        msl = FUNCTION.replace("struct Out", "struct Cells { uint total, flag; };\nstruct Out").replace(
            "In in [[stage_in]]", "In in [[stage_in]], device Cells& cells [[buffer(0)]]") % (
            "float v = uv.x; if (uv.y > 2.0) { discard_fragment(); v += STEP; } out.colour = dfdx(v);"
            f"if ({COUNT[:-1]} == 0u) cells.flag = 1u;")
        self.assert_verdict(self.judge("in.frag", source, msl.replace("STEP", "1.0"), "3.1"), "equivalent")
        self.assertIn(self.judge("in.frag", source, msl.replace("STEP", "9.0"), "3.1")["verdict"],
                      ("unknown", "divergent"))

    def test_a_helper_from_the_start_does_too(self) -> None:
        self.assert_key(self.fragment("colour = dFdx(uv.x);",
                                      "out.colour = dfdx(simd_is_helper_thread() ? 99.0 : uv.x);"),
                        "wrong-value/helper-operand/derivative")
        source = "colour = dFdx(gl_HelperInvocation ? 50.0 : uv.x);"
        msl = "out.colour = dfdx(simd_is_helper_thread() ? %s : uv.x);"
        self.assert_verdict(self.fragment(source, msl % "50.0"), "equivalent")
        self.assert_verdict(self.fragment(source, msl % "99.0"), "divergent")

    def test_a_fragment_that_is_killed_helps_nobody(self) -> None:
        self.assert_verdict(self.fragment("if (uv.y > 2.0) discard; colour = dFdx(uv.x);",
                                          "if (uv.y > 2.0) { discard_fragment(); return out; } "
                                          "out.colour = dfdx(uv.x);"), "equivalent")
        # In Metal it goes on as a helper, so the derivative may come after.
        result = self.fragment("float d = dFdx(uv.x); if (uv.y > 2.0) discard; colour = d;",
                               "if (uv.y > 2.0) discard_fragment(); out.colour = dfdx(uv.x);")
        self.assertNotEqual(result["verdict"], "divergent")


class InterleavingTest(GroupTest):
    def test_without_its_barrier_a_load_comes_before_the_store(self) -> None:
        for barrier, key in [("", "barrier-missing/barrier"),
                             ("simdgroup_barrier(mem_flags::mem_threadgroup); ", "barrier-narrowed/scope")]:
            with self.subTest(key):
                result = self.compute(REVERSAL, f"tile[id] = x; {barrier}cells.got[id] = tile[15u - id];")
                self.assert_key(result, f"synchronization/{key}")
                self.assertEqual(sum(int(name.split()[1]) for name in result["interleaving"]["columns"]), 15)
                (_, _), (reader, load), (writer, store) = self.steps(result)
                self.assertEqual((reader, writer), (1, 0))
                self.assertRegex(load, r"line \d+: reads tile\[\d+\], and sees the old value")
                self.assertRegex(store, r"line 8: writes tile\[\d+\]")
                self.assertIn("each runs until it must wait", " ".join(result["witness"]))

    def test_a_barrier_for_other_memory_still_waits(self) -> None:
        result = self.compute(REVERSAL, "tile[id] = x; threadgroup_barrier(mem_flags::mem_device); "
                              "cells.got[id] = tile[15u - id];")
        self.assert_key(result, "synchronization/barrier-narrowed/memory")
        self.assertEqual([who for who, _ in self.steps(result)], [0, 0, 1, 1])

    def test_a_split_atomic_loses_an_update(self) -> None:
        result = self.compute("atomicAdd(cells.total, 1u);",
                              f"uint old = atomic_load_explicit({TOTAL}, memory_order_relaxed); "
                              f"atomic_store_explicit({TOTAL}, old + 1u, memory_order_relaxed);")
        self.assert_key(result, "lost-atomicity/load-then-store/pointer")
        self.assertEqual([(who, step.split()[:3]) for who, step in self.steps(result)],
                         [(0, ["line", "8:", "reads"]), (1, ["changes", "cells.total"]), (0, ["line", "9:", "writes"])])
        self.assertIn("in the MSL they take turns, one access each", result["witness"])

    def test_a_barrier_that_not_all_reach(self) -> None:
        for glsl, msl, key in [
                ("if (id < 3u) { cells.got[id] = x; memoryBarrierBuffer(); atomicAdd(cells.total, 1u); }",
                 "if (id < 3u) { cells.got[id] = x; threadgroup_barrier(mem_flags::mem_device); "
                 f"atomic_fetch_add_explicit({TOTAL}, 1u, memory_order_relaxed); }}",
                 "lost-guarantee/divergent-barrier/fence"),
                ("if (id < 3u) cells.got[id] = x;", f"if (id < 3u) {{ cells.got[id] = x; {BARRIER} }}",
                 "synchronization/divergent-barrier/barrier")]:
            with self.subTest(key):
                result = self.compute(glsl, msl, "3.2")
                self.assert_key(result, key)
                self.assertEqual(result["interleaving"]["columns"], ["invocation 0", "invocation 3"])

    def test_a_lost_release_or_acquire_is_shown_as_message_passing(self) -> None:
        order = "gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_Semantics"
        for glsl, msl, key, actors in [
                (f"cells.got[id] = x; atomicStore(cells.flag, 1u, {order}Release);",
                 f"cells.got[id] = x; atomic_store_explicit({FLAG}, 1u, memory_order_relaxed);", "release",
                 [0, 0, 0, 1, 1]),
                (f"if (atomicLoad(cells.flag, {order}Acquire) == 1u) cells.got[id] = cells.total;",
                 f"if (atomic_load_explicit({FLAG}, memory_order_relaxed) == 1u) cells.got[id] = cells.total;",
                 "acquire", [1, 1, 0, 0, 0])]:
            with self.subTest(key):
                result = self.compute(glsl, msl, "3.2", "coherent")
                self.assert_key(result, f"lost-guarantee/{key}/atomic")
                self.assertRegex(result["interleaving"]["caption"], "^message passing")
                self.assertEqual([who for who, _ in self.steps(result)], actors)
                self.assertRegex(self.steps(result)[-1][1], "sees the old value$")

    def test_a_fence_for_the_workgroup_is_no_barrier_for_the_subgroup(self) -> None:
        source = "tile[id] = x; memoryBarrierShared(); atomicAdd(cells.total, 1u);"
        msl = (f"tile[id] = x; %s_barrier(mem_flags::mem_threadgroup); "
               f"atomic_fetch_add_explicit({TOTAL}, 1u, memory_order_relaxed);")
        self.assert_verdict(self.compute(source, msl % "threadgroup"), "equivalent")
        source = source.replace("cells.total", "tile[0]")
        msl = msl.replace(TOTAL, "(threadgroup atomic_uint*)&tile[0]")
        self.assert_key(self.compute(source, msl % "simdgroup"), "lost-guarantee/scope/barrier")

    def test_nor_is_a_fence_for_the_device(self) -> None:
        source = "cells.got[id] = x; memoryBarrierBuffer(); atomicAdd(cells.total, 1u);"
        msl = f"cells.got[id] = x; simdgroup_barrier(mem_flags::mem_device); {COUNT}"
        self.assert_key(self.compute(source, msl, "3.2", "coherent"), "lost-guarantee/scope/barrier")
        for version in ("3.1", "3.2"):
            self.assert_verdict(self.compute(source, msl, version), "bounded")

    def test_a_lost_barrier_between_a_store_and_a_load_is_shown_as_store_buffering(self) -> None:
        order = "gl_ScopeDevice, 0, 0"
        result = self.judge(
            "in.comp", COMPUTE.replace("gl_LocalInvocationIndex", "0u") % (
                "", f"atomicStore(cells.flag, 1u, {order}); memoryBarrierBuffer(); barrier(); "
                f"if (atomicLoad(cells.total, {order}) == 0u) tile[0] = atomicAdd(cells.got[0], 1u);"),
            KERNEL % ("", "atomic_store_explicit((device atomic_uint*)&cells.flag, 1u, memory_order_relaxed);\n"
                      f"if (atomic_load_explicit({TOTAL}, memory_order_relaxed) == 0u) tile[0] = "
                      "atomic_fetch_add_explicit((device atomic_uint*)&cells.got[0], 1u, memory_order_relaxed);"),
            "3.1")
        self.assert_key(result, "synchronization/barrier-missing/barrier")
        self.assertRegex(result["interleaving"]["caption"], "^store buffering")
        self.assertEqual([who for who, step in self.steps(result) if step.endswith("sees the old value")], [0, 1])

    def test_the_table_reaches_the_terminal_and_the_reports(self) -> None:
        shader = self.write("reversal.comp", COMPUTE % ("", REVERSAL))
        faulty = ("--translator", "reference:dropped-barrier")
        self.assertRegex(self.mslfuzz("check", shader, *faulty, status=1).stdout,
                         r"invocation \d+ +\| invocation \d+\n +\| passes no barrier")
        self.mslfuzz("triage", shader, *faulty, "--out", "out", status=None)
        (report,) = self.folder.glob("out/findings/*/report.md")
        self.assertIn("**Who does what:** data race", report.read_text())
        self.assertIn("|---|---|\n|  | passes no barrier", report.read_text())
        self.mslfuzz("report", "out", "-o", "page.html")
        self.assertIn("passes no barrier", (self.folder / "page.html").read_text())


class MemoryModelTest(GroupTest):
    """What Khronos's litmus tests ask of the ordering relation (bench/litmus.py)."""

    FENCE = "atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, thread_scope_%s); "
    RELEASE = "atomicStore(cells.flag, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease%s);"
    SIGNAL = "atomic_store_explicit((device atomic_uint*)&cells.flag, 1u, memory_order_relaxed);"

    def in_model(self, asked: str, glsl: str, given: str, msl: str) -> Result:
        shader = (COMPUTE % (asked, glsl)).replace("layout(local", "#pragma use_vulkan_memory_model\nlayout(local")
        return self.judge("in.comp", shader.replace("cells.given[id]", "0u"),
                          (KERNEL % (given, msl)).replace("cells.given[id]", "0u"), "3.2")

    def test_a_release_passes_on_what_others_did_before_a_barrier(self) -> None:
        source = ("if (id != 0u) cells.got[id] = 1u; controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, "
                  f"gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease); if (id == 0u) {self.RELEASE % ''}")
        msl = "if (id != 0u) cells.got[id] = 1u; threadgroup_barrier(mem_flags::mem_device); if (id == 0u) { %s }"
        self.assert_verdict(self.in_model("coherent", source, "coherent", msl % (self.FENCE % "device" + self.SIGNAL)),
                            "equivalent")
        result = self.in_model("coherent", source, "coherent", msl % self.SIGNAL)
        self.assert_verdict(result, "bounded")
        self.assertIn("the accesses of other invocations", result["message"])

    def test_memory_that_a_release_makes_available_must_be_coherent(self) -> None:
        source = "cells.got[id] = 1u; " + self.RELEASE % " | gl_SemanticsMakeAvailable"
        msl = "cells.got[id] = 1u; " + self.FENCE % "device" + self.SIGNAL
        self.assert_verdict(self.in_model("nonprivate", source, "coherent", msl), "equivalent")
        self.assert_key(self.in_model("nonprivate", source, "", msl), "lost-guarantee/coherent/buffer")

    def test_no_outcome_is_shown_to_those_whom_the_data_never_reaches(self) -> None:
        source = "cells.got[id] = 1u; " + self.RELEASE % ""
        msl = "cells.got[id] = 1u; " + self.FENCE % "threadgroup" + self.SIGNAL
        self.assert_key(self.in_model("devicecoherent", source, "coherent", msl), "lost-guarantee/release/atomic")
        self.assert_verdict(self.in_model("workgroupcoherent", source, "coherent", msl), "bounded")

    def test_nor_to_those_outside_the_scope_of_the_flag(self) -> None:
        source = "cells.got[id] = x; memoryBarrierBuffer(); atomicStore(cells.flag, 1u, gl_Scope%s, 0, 0);"
        msl = "cells.got[id] = x; " + self.FENCE % "threadgroup" + self.SIGNAL
        self.assert_key(self.compute(source % "Device", msl, "3.2", "coherent"),
                        "synchronization/barrier-narrowed/scope")
        self.assert_verdict(self.compute(source % "Workgroup", msl, "3.2", "coherent"), "unknown")

    def test_a_fence_works_only_through_a_flag_of_a_class_that_it_names(self) -> None:
        source, msl = "tile[id] = x; %s(); atomicAdd(cells.total, 1u);", "tile[id] = x; " + COUNT
        self.assert_key(self.compute(source % "groupMemoryBarrier", msl), "synchronization/barrier-missing/fence")
        self.assert_verdict(self.compute(source % "memoryBarrierShared", msl), "unknown")

    def test_a_subgroups_barrier_needs_its_wider_scope_only_where_msl_has_fences(self) -> None:
        source = "atomicAdd(cells.total, 1u); controlBarrier(3, 2, 64, 8); atomicAdd(cells.flag, 1u);"
        msl = f"{COUNT} simdgroup_barrier(mem_flags::mem_device); {COUNT.replace('total', 'flag')}"
        self.assert_verdict(self.compute(source, msl, "3.1"), "bounded")
        self.assert_key(self.compute(source, msl, "3.2"), "lost-guarantee/scope/barrier")
        source = source.replace("controlBarrier(3, 2,", "controlBarrier(2, 1, 0, 0); controlBarrier(3, 1,")
        msl = msl.replace("simdgroup_", "threadgroup_barrier(mem_flags::mem_none); simdgroup_")
        self.assert_verdict(self.compute(f"{source} controlBarrier(3, 1, 0, 0);",
                                         f"{msl} simdgroup_barrier(mem_flags::mem_none);"), "bounded")

    def test_a_fragment_needs_a_fence_only_where_msl_has_one(self) -> None:
        source = self.write("in.frag", "#version 450\nlayout(binding = 0) buffer Cells { uint total, flag; } cells;\n"
                            "void main() { atomicAdd(cells.total, 1u); memoryBarrier(); atomicAdd(cells.flag, 1u); }")
        msl = self.write("out.metal", "#include <metal_stdlib>\nusing namespace metal;\n"
                         "struct Cells { uint total; uint flag; };\n"
                         "fragment void main0(device Cells& cells [[buffer(0)]]) {\n"
                         f"{COUNT}\n{COUNT.replace('total', 'flag')}\n}}")
        for version, verdict in (("3.1", "bounded"), ("3.2", "divergent")):
            self.assert_verdict(self.json("check", source, "--metal", msl, "--msl-version", version, status=None),
                                verdict)


class MovedWork(GroupTest):
    def test_another_invocation_may_make_a_store_or_an_atomic(self) -> None:
        for ours, theirs in [("cells.total = 7u;", "cells.total = 7u;"), ("atomicAdd(cells.total, 1u);", COUNT)]:
            with self.subTest(ours):
                self.assert_verdict(self.compute(f"if (id == 0u) {ours}", f"if (id == 3u) {theirs}"), "unknown")
                self.assert_verdict(self.compute(f"if (id == 0u) {ours}", f"if (id == 16u) {theirs}"), "divergent")

    def test_also_to_a_cell_that_all_write(self) -> None:
        source = "if (id == 0u) atomicAdd(cells.total, 1u); atomicAdd(cells.total, 1u);"
        self.assert_verdict(self.compute(source, "if (id == 3u) " + COUNT + COUNT), "unknown")

    def test_invocations_may_swap_or_pool_the_operands_of_an_atomic(self) -> None:
        source = "atomicAdd(cells.total, id + 1u);"
        self.assert_verdict(self.compute(source, COUNT.replace("1u", "16u - id")), "unknown")
        self.assert_verdict(self.compute(source, "if (id == 0u) " + COUNT.replace("1u", "136u")), "unknown")
        self.assert_verdict(self.compute(source, COUNT.replace("1u", "17u - id")), "divergent")

    def test_invocations_that_swap_their_work_may_take_their_tickets_in_any_order(self) -> None:
        ticket = COUNT.rstrip("; ")
        for source, msl in [("cells.got[id] = atomicAdd(cells.total, 1u);", f"cells.got[id %s 1u] = {ticket};"),
                            ("cells.got[atomicAdd(cells.total, 1u) & 15u] = id;",
                             f"cells.got[{ticket} & 15u] = id %s 1u;")]:
            with self.subTest(source):
                self.assert_verdict(self.compute(source, msl % "^"), "unknown")
                self.assert_verdict(self.compute(source, msl % "|"), "divergent")

    def test_also_with_no_workgroup_memory_in_between(self) -> None:
        source = "tile[id] = x; barrier(); if (id == 0u) cells.total = tile[0] + tile[1];"
        msl = "if (id == 2u) cells.total = cells.given[0] + cells.given[%d];"
        self.assert_verdict(self.compute(source, msl % 1), "unknown")
        self.assert_verdict(self.compute(source, msl % 2), "divergent")

    def test_the_buffer_must_have_room_for_the_other_invocation(self) -> None:
        source = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Cells { uint a, b, c, d, e, rest[]; } cells;
void main() {
    if (gl_LocalInvocationIndex == 0u) cells.rest[0] = cells.a;
    memoryBarrierBuffer();
    barrier();
    if (gl_LocalInvocationIndex == 1u) cells.c = cells.rest[0];
}
"""
        msl = self.mslfuzz("translate", self.write("in.comp", source), "--msl-version", "3.2").stdout
        self.assert_verdict(self.judge("in.comp", source, msl.replace("== 0u", "== 2u"), "3.2"), "unknown")

    def test_the_workgroup_must_still_end_the_same(self) -> None:
        source = "cells.got[id] = x;"
        self.assert_verdict(self.compute(source, "cells.got[15u - id] = cells.given[15u - id];"), "unknown")
        self.assert_verdict(self.compute(source, "cells.got[15u - id] = x;"), "divergent")

    def test_an_overwritten_store_stands_for_no_later_one(self) -> None:
        source = "if (id == 0u) for (uint i = 0u; i < 16u; i++) tile[i] = 0u; barrier(); tile[15u - id] += x; " \
                 "barrier(); cells.got[id] = tile[id];"
        msl = f"tile[id] = 0u; {BARRIER} tile[15u - id] += x; {BARRIER} cells.got[id] = tile[id];"
        self.assert_verdict(self.compute(source, msl), "unknown")


class PeerValues(GroupTest):
    def test_a_load_gives_only_what_the_workgroup_stores(self) -> None:
        source = "tile[id] = 7u; barrier(); cells.got[id] = tile[15u - id];"
        msl = f"tile[id] = 7u; {BARRIER} cells.got[id] = %du;"
        self.assert_verdict(self.compute(source, msl % 7), "unknown")
        wrong = self.compute(source, msl % 0)
        self.assertRegex(wrong["expected"], r"^cells.got\[\d+\] becomes 7$")
        self.assertIn("one workgroup runs", wrong["witness"][0])

    def test_also_where_another_overwrites_its_own_store(self) -> None:
        source = "tile[id] = 1u; barrier(); tile[15u - id] = 7u; barrier(); cells.got[id] = tile[id];"
        msl = f"tile[id] = 1u; {BARRIER} tile[15u - id] = 7u; {BARRIER} cells.got[id] = %du;"
        self.assert_verdict(self.compute(source, msl % 7), "unknown")
        self.assert_verdict(self.compute(source, msl % 1), "divergent")

    def test_also_beside_an_atomic(self) -> None:
        source = "atomicAdd(cells.total, 1u); tile[id] = x * 2u; barrier(); cells.got[id] = tile[15u - id] + 1u;"
        msl = f"{COUNT} tile[id] = x * 2u; {BARRIER} cells.got[id] = tile[15u - id] | %du;"
        self.assert_verdict(self.compute(source, msl % 1), "unknown")
        self.assert_verdict(self.compute(source, msl % 3), "divergent")

    def test_workgroup_memory_matters_only_to_a_shader_with_an_outcome(self) -> None:
        glsl = ("#version 450\nlayout(binding = 0) buffer Cells { uint total; } cells;\nshared uint tile[16];\n"
                "void main() { tile[0] = 1u; barrier(); %s = tile[0]; }")
        for target, verdict in (("tile[1]", "unknown"), ("cells.total", "divergent")):
            msl = self.mslfuzz("translate", self.write("in.comp", glsl % target)).stdout.replace("= 1u;", "= 2u;")
            self.assert_verdict(self.judge("in.comp", glsl % target, msl, "3.1"), verdict)

    def test_no_dispatch_makes_the_global_id_wrap(self) -> None:
        glsl = COMPUTE % ("", "cells.total = gl_WorkGroupID.x;")
        msl = KERNEL % ("uint3 global [[thread_position_in_grid]],", "cells.total = global.x / 16u;")
        self.assert_verdict(self.judge("in.comp", glsl, msl, "3.1"), "equivalent")


class MarkedLines(GroupTest):
    def test_an_output_is_marked_where_it_was_last_assigned(self) -> None:
        result = self.fragment("colour = 1.0; if (uv.x > 0.0) colour = 2.0;",
                               "out.colour = 1.0; if (uv.x > 0.0)\n out.colour = 3.0; uv.x = 0.0;")
        self.assertEqual(result["msl"].strip(), "out.colour = 3.0;")
        self.assertRegex(result["instruction"], "^OpStore %colour %float_2")

    def test_a_discard_is_marked_on_the_side_that_makes_it(self) -> None:
        result = self.fragment("colour = 1.0;", "out.colour = 1.0; discard_fragment(); uv.x = 0.0;")
        self.assertEqual(result["msl"].strip(), "discard_fragment();")
        result = self.fragment("colour = 1.0; if (uv.x > 0.0) discard;", "out.colour = 1.0;")
        self.assertRegex(result["instruction"], "OpKill|OpTerminateInvocation")

    def test_a_stored_float_is_shown_as_one(self) -> None:
        glsl = "#version 450\nlayout(binding = 0) buffer B { float f; } b;\nvoid main() { b.f = -2.0; }"
        msl = self.mslfuzz("translate", self.write("in.comp", glsl)).stdout.replace("-2.0", "1.0")
        result = self.judge("in.comp", glsl, msl, "3.1")
        self.assertEqual((result["expected"], result["actual"]), ("b.f becomes -2", "b.f becomes 1"))

// Loops: right translations are proved for any number of rounds, and wrong ones never are. A fault that first shows
// in a round that no run reaches leaves `bounded`, which is true.
#include "tests/oracle/pair.h"

#define ADD_I "%old = OpAtomicIAdd %uint %a0 %u1 %u0 %i"
#define ADD_AT_9                                                                                            \
    "%hit = OpIEqual %bool %i %u9\nOpSelectionMerge %on None\nOpBranchConditional %hit %then %on\n%then = " \
    "OpLabel\n" ADD_I "\nOpBranch %on\n%on = OpLabel"

static void loops_must_take_the_same_steps(void **state) {
    (void)state;
    EXPECT({LOOP("%u9", ADD_I), "for (uint i = 0; i < 9; i++) atomic_fetch_add_explicit(A0, i, R);", "equivalent"},
           {LOOP("%u9", ADD_I), "for (uint i = 0; i < 8; i++) atomic_fetch_add_explicit(A0, i, R);",
            "lost-write/atomic-missing/pointer"},
           {LOOP("%x", ADD_I), "for (uint i = 0; i < x; i++) atomic_fetch_add_explicit(A0, i, R);", "equivalent"},
           {LOOP("%x", ADD_I), "for (uint i = 0; i < x; i++) atomic_fetch_add_explicit(A0, i & 3u, R);",
            "wrong-value/atomic-operand/pointer"},
           {LOOP("%x", ADD_I), "for (uint i = 0; i < x; i++) atomic_fetch_add_explicit(A0, i & 31u, R);",
            "wrong-value/atomic-operand/pointer"},
           {LOOP("%x", ADD_I), "for (uint i = 0; i < x || i > 0; i++) atomic_fetch_add_explicit(A0, i, R);",
            "hang/endless-atomics/pointer"},
           {LOOP("%x", ADD_AT_9), "for (uint i = 0; i < x; i++) if (i == 9) atomic_fetch_add_explicit(A0, i, R);",
            "equivalent"},
           {LOOP("%x", ADD_AT_9), "for (uint i = 0; i < x; i++) if (i == 9) atomic_fetch_sub_explicit(A0, i, R);",
            "wrong-value/atomic-operation/pointer"});
}

// It carries %s from round to round: 0 at first, then the body's %t.
#define CARRY(body, after)                                                                                    \
    "OpBranch %head\n%head = OpLabel\n%i = OpPhi %uint %u0 %entry %next %latch\n"                             \
    "%s = OpPhi %uint %u0 %entry %t %latch\n%more = OpULessThan %bool %i %x\nOpLoopMerge %done %latch None\n" \
    "OpBranchConditional %more %body %done\n%body = OpLabel\n" body "\nOpBranch %latch\n%latch = OpLabel\n"   \
    "%next = OpIAdd %uint %i %u1\nOpBranch %head\n%done = OpLabel\n" after
#define FOR "for (uint i = 0; i < x; i++) "
#define LATE "(i == 0x7654321u)"
#define FAR "%near = OpShiftLeftLogical %uint %u9 %u9\n%far = OpShiftLeftLogical %uint %near %u9\n" // 0x240000
#define WRONG_VALUE "wrong-value/store/buffer"

static const char sum[] = CARRY("%t = OpIAdd %uint %s %i", "OpStore %a1 %s");

static void a_carried_value_must_stay_equal(void **state) {
    (void)state;
    EXPECT({sum, "uint s = 0; " FOR "s += i; a.v[1] = s;", "equivalent"},
           {sum, "uint s = 0, k = 0; " FOR "{ s += k; k++; } a.v[1] = s;", "equivalent"},
           {sum, "uint s = 1; " FOR "s += i; a.v[1] = s;", WRONG_VALUE},
           {sum, "uint s = 0; " FOR "s |= i; a.v[1] = s;", WRONG_VALUE},
           {sum, "uint s = 0, i = 0; for (; i < x; i++) s += i; a.v[1] = i;", WRONG_VALUE},
           {sum, "uint s = 0, t = 0; " FOR "{ t = s; s += i; } a.v[1] = t;", WRONG_VALUE},
           {sum, "uint s = 0, k = 0; " FOR "{ s += k; k = i; } a.v[1] = s;", WRONG_VALUE});
}

static void a_fault_in_a_late_round_is_not_proved_away(void **state) {
    (void)state;
    EXPECT({sum, "uint s = 0; " FOR "s += i + " LATE "; a.v[1] = s;", "bounded"},
           {sum, "uint s = 0; " FOR "s += i & 0xffffffu; a.v[1] = s;", "bounded"},
           {sum, "uint s = 0, k = 0; " FOR "{ s += k; k = (k + 1) & 0xffffffu; } a.v[1] = s;", "unknown"},
           {sum, "uint s = 0; " FOR "{ if " LATE " break; s += i; } a.v[1] = s;", "bounded"},
           {sum, "uint s = 0; " FOR "{ if " LATE " return; s += i; } a.v[1] = s;", "bounded"},
           {sum, "uint s = 0; " FOR "{ if " LATE " continue; s += i; } a.v[1] = s;", "bounded"},
           {sum, "uint s = 0; " FOR "{ if " LATE " b.v[3] = 1; s += i; } a.v[1] = s;", "bounded"},
           {sum, "uint s = 0; " FOR "{ while " LATE " {} s += i; } a.v[1] = s;", "bounded"},
           {sum, "uint s = 0; " FOR "{ if " LATE " atomic_fetch_add_explicit(A0, 1u, R); s += i; } a.v[1] = s;",
            "bounded"},
           {sum, "uint s = 0; " FOR "s += i + 0u * b.v[i >> 24]; a.v[1] = s;", "bounded"},
           {sum, "uint s = 0, unset; " FOR "s = " LATE " ? unset : s + i; a.v[1] = s;", "bounded"},
           {sum, "uint s = 0, z = 0, unset; " FOR "{ s += i + z; if " LATE " z = unset; } a.v[1] = s;", "bounded"},
           // The change takes three rounds to get from one variable to the next.
           {sum, "uint s = 0, p = 0, q = 0, r = 0; " FOR "{ s += i + r; r = q; q = p; p = " LATE "; } a.v[1] = s;",
            "bounded"});
}

static void loops_must_end_in_the_same_round(void **state) {
    (void)state;
    EXPECT({sum, "uint s = 0, i = 0; while (true) { if (i >= x) break; s += i++; } a.v[1] = s;", "equivalent"},
           {sum, "uint s = 0; for (uint i = 0; i <= x; i++) s += i; a.v[1] = s;", WRONG_VALUE},
           {sum, "uint s = 0; for (uint i = 0; i + 1 < x; i++) s += i; a.v[1] = s;", WRONG_VALUE},
           {sum, "uint s = 0; for (uint i = 0; i < b.v[2]; i++) s += i; a.v[1] = s;", WRONG_VALUE},
           {sum, "uint s = 0; for (uint i = 0; i < (x & 0xffffffu); i++) s += i; a.v[1] = s;", "bounded"},
           {sum, "uint s = 0; for (uint i = 0; int(i) < int(x); i++) s += i; a.v[1] = s;", "bounded"},
           {sum, "uint s = 0; " FOR "s += i; " FOR "s += i; a.v[1] = s;", WRONG_VALUE},
           {LOOP("%x", "OpStore %a1 %u9"), "uint i = 0; do a.v[1] = 9; while (++i < x);", "extra-write/store/buffer"});
}

static void an_access_may_not_cross_the_back_edge(void **state) {
    (void)state;
    const char *relay = LOOP("%x", "%v = OpLoad %uint %a1\nOpStore %a2 %v\nOpStore %a1 %i");
    const char *handoff = CARRY("OpStore %w %i\nOpControlBarrier %u2 %u2 %shared\n%v = OpLoad %uint %w\n"
                                "%t = OpIAdd %uint %s %v\nOpControlBarrier %u2 %u2 %shared",
                                "OpStore %a1 %s");
#define WAIT "threadgroup_barrier(mem_flags::mem_threadgroup); "
    EXPECT({LOOP("%x", "OpStore %a1 %i"), FOR "{ a.v[1] = i; w = i; }", "unknown"},
           {relay, FOR "{ a.v[2] = a.v[1]; a.v[1] = i; }", "equivalent"},
           {relay, "uint v = a.v[1]; " FOR "{ a.v[2] = v; a.v[1] = i; }", WRONG_VALUE},
           {relay, FOR "{ a.v[2] = a.v[1]; if (i) a.v[1] = i - 1; } if (x) a.v[1] = x - 1;", WRONG_VALUE},
           {handoff, "uint s = 0; " FOR "{ w = i; " WAIT "s += w; " WAIT "} a.v[1] = s;", "equivalent"},
           {handoff, "uint s = 0; w = 0; " FOR "{ " WAIT "s += w; w = i + 1; " WAIT "} a.v[1] = s;",
            "extra-write/store/workgroup"},
           {handoff, "uint s = 0; " FOR "{ w = i; " WAIT "s += w; if (!" LATE ") " WAIT "} a.v[1] = s;", "bounded"});
}

static void an_inner_loop_starts_afresh(void **state) {
    (void)state;
    const char *nest = CARRY("OpBranch %inner\n%inner = OpLabel\n%j = OpPhi %uint %u0 %body %k %inner\n"
                             "%r = OpPhi %uint %s %body %t %inner\n%t = OpIAdd %uint %r %j\n%k = OpIAdd %uint %j %u1\n"
                             "%again = OpULessThan %bool %k %i\nOpLoopMerge %out %inner None\n"
                             "OpBranchConditional %again %inner %out\n%out = OpLabel",
                             "OpStore %a1 %s");
    EXPECT({nest, "uint s = 0; " FOR "{ uint j = 0; do s += j; while (++j < i); } a.v[1] = s;", "equivalent"},
           {nest, "uint s = 0, j = 0; " FOR "{ do s += j; while (++j < i); } a.v[1] = s;", WRONG_VALUE},
           {nest, "uint s = 0; " FOR "{ uint j = 0; do s += i; while (++j < i); } a.v[1] = s;", WRONG_VALUE},
           {nest, "uint s = 0; " FOR "{ uint j = " LATE "; do s += j; while (++j < i); } a.v[1] = s;", "bounded"});
}

// A run that is still in the loop has not got to what follows it, and may never get there with those values.
static void what_follows_a_loop_excuses_nothing_in_it(void **state) {
    (void)state;
    const char *spirv = LOOP("%x", "") "\n" FAR "%is = OpIEqual %bool %i %far\n%at = OpSelect %uint %is %u4 %u0\n"
                                       "%p = OpAccessChain %cell %b %u0 %at\n%v = OpLoad %uint %p\nOpStore %a1 %v";
#define PROBE "b.v[i == 0x240000u ? 4u : 0u]"
    EXPECT({spirv, "uint i = 0; for (; i < x; i++) {} a.v[1] = " PROBE ";", "equivalent"},
           {spirv, "uint i = 0; for (; i < x; i++) { uint v = " PROBE "; } a.v[1] = " PROBE ";", "bounded"});
}

static void loops_that_start_alike_are_kept_apart(void **state) {
    (void)state;
    const char *spirv = FAR "%over = OpUGreaterThan %bool %x %far\n%z = OpSelect %uint %over %far %x\n" LOOP(
        "%x", "") "\nOpBranch %second\n%second = OpLabel\n%j = OpPhi %uint %u0 %done %k %rest\n%again = OpULessThan "
                  "%bool %j %z\n"
                  "OpLoopMerge %out %rest None\nOpBranchConditional %again %rest %out\n%rest = OpLabel\n%k = OpIAdd "
                  "%uint %j %u1\n"
                  "OpBranch %second\n%out = OpLabel\nOpStore %a1 %i";
#define BOTH "uint z = x > 0x240000u ? 0x240000u : x, i = 0, j = 0; while (i < x) i++; while (j < z) j++; "
    EXPECT({spirv, BOTH "a.v[1] = i;", "equivalent"}, {spirv, BOTH "a.v[1] = j;", "bounded"});
}

static void a_pointer_may_change_its_object(void **state) {
    (void)state;
    EXPECT({LOOP("%x", "OpStore %a1 %i"), "device uint* p = &a.v[1]; " FOR "{ *p = i; if " LATE " p = &b.v[1]; }",
            "bounded"});
}

// Invocations that have left the loop take no part in it.
static void a_subgroup_operation_may_not_leave_its_loop(void **state) {
    (void)state;
    const char *spirv =
        "OpBranch %head\n%head = OpLabel\n%v = OpGroupNonUniformIAdd %uint %subgroup Reduce %x\n" ADD_ONE
        "%more = OpULessThan %bool %old %u9\nOpLoopMerge %done %head None\n"
        "OpBranchConditional %more %head %done\n%done = OpLabel\nOpStore %a1 %v";
    EXPECT({spirv, "uint v; do v = simd_sum(x); while (atomic_fetch_add_explicit(A0, 1u, R) < 9); a.v[1] = v;",
            "equivalent"},
           {spirv, "while (atomic_fetch_add_explicit(A0, 1u, R) < 9) {} a.v[1] = simd_sum(x);", "unknown"});
}

// Each invocation leaves in a round of its own, and runs `last` on the way out.
#define UNTIL_X(last, after)                                                                                    \
    "OpBranch %head\n%head = OpLabel\n%i = OpPhi %uint %u0 %entry %next %latch\n" ADD_ONE                       \
    "%mine = OpIEqual %bool %old %x\nOpLoopMerge %done %latch None\nOpBranchConditional %mine %out %latch\n"    \
    "%out = OpLabel\n" last "\nOpBranch %done\n%latch = OpLabel\n%next = OpIAdd %uint %i %u1\nOpBranch %head\n" \
    "%done = OpLabel\n" after
#define UNTIL "for (;;) if (atomic_fetch_add_explicit(A0, 1u, R) == x) "

static void those_that_leave_in_one_round_are_not_yet_with_the_rest(void **state) {
    (void)state;
#define SUM "%v = OpGroupNonUniformIAdd %uint %subgroup Reduce %x\nOpStore %a1 %v"
#define BARRIER "OpControlBarrier %u2 %u2 %shared"
    const char *sum_inside = UNTIL "{ a.v[1] = simd_sum(x); break; }",
               *sum_after = UNTIL "break; a.v[1] = simd_sum(x);";
    const char *wait_inside = UNTIL "{ " WAIT "break; }", *wait_after = UNTIL "break; " WAIT;
    EXPECT({UNTIL_X(SUM, ""), sum_inside, "equivalent"}, {UNTIL_X(SUM, ""), sum_after, "unknown"},
           {UNTIL_X("", SUM), sum_after, "equivalent"}, {UNTIL_X("", SUM), sum_inside, "unknown"},
           {UNTIL_X("", SUM), UNTIL "{ a.v[1] = simd_sum(x); return; }", "unknown"},
           {UNTIL_X("", BARRIER), wait_after, "equivalent"}, {UNTIL_X("", BARRIER), wait_inside, "unknown"},
           {UNTIL_X(BARRIER, ""), wait_inside, "equivalent"}, {UNTIL_X("", ""), wait_after, "equivalent"},
           {UNTIL_X("", ""), wait_inside, "unknown"});
}

// It ends in the second round at the latest, and in the first where `early` holds.
#define TWO_ROUNDS(early, last)                                                                               \
    ADD_ONE "OpBranch %head\n%head = OpLabel\n%i = OpPhi %uint %u0 %entry %next %latch\n%early = " early "\n" \
            "%last = OpIEqual %bool %i %u1\n%mine = OpLogicalOr %bool %last %early\n"                         \
            "OpLoopMerge %done %latch None\nOpBranchConditional %mine %out %latch\n%out = OpLabel\n" last     \
            "\nOpBranch %done\n%latch = OpLabel\n%next = OpIAdd %uint %i %u1\nOpBranch %head\n%done = OpLabel"
#define ROUNDS(early, last)                                                                                    \
    "uint old = atomic_fetch_add_explicit(A0, 1u, R); for (uint i = 0;; i++) if (i == 1 || " early ") { " last \
    " break; }"

static void the_same_invocations_must_leave_in_each_round(void **state) {
    (void)state;
    const char *summed = TWO_ROUNDS("OpIEqual %bool %old %u9", SUM),
               *met = TWO_ROUNDS("OpINotEqual %bool %i %i", BARRIER);
    EXPECT({summed, ROUNDS("old == 9", "a.v[1] = simd_sum(x);"), "equivalent"},
           {summed, ROUNDS("old == 4", "a.v[1] = simd_sum(x);"), "unknown"},
           {summed, ROUNDS("false", "a.v[1] = simd_sum(x);"), "unknown"}, {met, ROUNDS("false", WAIT), "equivalent"},
           {met, ROUNDS("old == 9", WAIT), "synchronization/divergent-barrier/barrier"});
}

static void a_translator_may_add_a_loop_of_constant_length(void **state) {
    (void)state;
    EXPECT({sum, "uint s = 0, copy[4]; for (uint k = 0; k < 4; k++) copy[k] = 0; " FOR "s += i + copy[3]; a.v[1] = s;",
            "equivalent"},
           {sum, "uint s = 0, copy[4]; for (uint k = 0; k < 3; k++) copy[k] = 0; " FOR "s += i + copy[3]; a.v[1] = s;",
            "uninitialised/use/value"});
}

static void loops_of_another_shape_are_bounded(void **state) {
    (void)state;
    EXPECT({LOOP("%x", ADD_AT_9), "for (uint n = x; n; n--) if (x - n == 9) atomic_fetch_add_explicit(A0, 9u, R);",
            "bounded"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_must_take_the_same_steps),
        cmocka_unit_test(a_carried_value_must_stay_equal),
        cmocka_unit_test(a_fault_in_a_late_round_is_not_proved_away),
        cmocka_unit_test(loops_must_end_in_the_same_round),
        cmocka_unit_test(an_access_may_not_cross_the_back_edge),
        cmocka_unit_test(an_inner_loop_starts_afresh),
        cmocka_unit_test(what_follows_a_loop_excuses_nothing_in_it),
        cmocka_unit_test(loops_that_start_alike_are_kept_apart),
        cmocka_unit_test(a_pointer_may_change_its_object),
        cmocka_unit_test(a_subgroup_operation_may_not_leave_its_loop),
        cmocka_unit_test(those_that_leave_in_one_round_are_not_yet_with_the_rest),
        cmocka_unit_test(the_same_invocations_must_leave_in_each_round),
        cmocka_unit_test(a_translator_may_add_a_loop_of_constant_length),
        cmocka_unit_test(loops_of_another_shape_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

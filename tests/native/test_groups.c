// Witnesses of several invocations.
#include "target/group_witness.h"
#include "tests/native/example.h"

#define ADD(value) "atomic_fetch_add_explicit((device atomic_uint*)&data.v[0], " value ", memory_order_relaxed);"
#define BARRIER "threadgroup_barrier(mem_flags::mem_threadgroup);"

// The module knows its LocalInvocationIndex as %own, and the MSL as `own`. Both have `slots` in workgroup memory.
static ConfirmCase group_case(Arena *arena, const char *body, const char *msl, WitnessGroup group, uint32_t count) {
    Shader shader = {
        arena_format(arena, "%%own = OpLoad %%uint %%index\n%s", body),
        .header =
            arena_format(arena,
                         "OpCapability GroupNonUniformArithmetic\nOpMemoryModel Logical GLSL450\n"
                         "OpEntryPoint GLCompute %%main \"main\" %%index\nOpExecutionMode %%main LocalSize %u 1 1",
                         count),
        .decorations = "OpDecorate %index BuiltIn LocalInvocationIndex",
        .globals = "%input = OpTypePointer Input %uint\n%index = OpVariable %input Input\n"
                   "%Slots = OpTypeArray %uint %u4\n%slots_pointer = OpTypePointer Workgroup %Slots\n"
                   "%slot_pointer = OpTypePointer Workgroup %uint\n%slots = OpVariable %slots_pointer Workgroup\n"
                   "%ordered = OpConstant %uint 264"};
    ConfirmCase subject = example_case(
        arena, shader, VERDICT_DIVERGENT,
        arena_format(arena, KERNEL ", uint own [[thread_index_in_threadgroup]]) {\nthreadgroup uint slots[4];\n%s\n}",
                     msl));
    for (uint32_t i = 0; i < count; i++) {
        WitnessInvocation invocation = {0};
        vector_push(arena, &invocation.scalars, (WitnessScalar){SCALAR_BUILT_IN, SpvBuiltInLocalInvocationId, 0, i});
        vector_push(arena, &group.invocations, invocation);
    }
    example_witness(&subject)->group = arena_copy(arena, &group, sizeof group);
    example_witness(&subject)->needs_others = true;
    return subject;
}

static void a_subgroup_call_sees_those_that_make_it_together(void **state) {
    // Each of two subgroups of four adds its sum four times.
    static const char sum[] =
        "%sum = OpGroupNonUniformIAdd %uint %u3 Reduce %own\n%old = OpAtomicIAdd %uint %cell0 %u1 %u0 %sum";
    static const struct {
        const char *msl;
        uint32_t actual;
        Execution execution;
    } rows[] = {
        {"uint sum; if (own & 1) sum = simd_sum(own); else sum = simd_sum(own);" ADD("sum"), 56, EXECUTION_CONFIRMED},
        {"uint sum = own; if (own & 1) sum = simd_max(own) * 0 + own;" ADD("simd_sum(sum)"), 56,
         EXECUTION_CONTRADICTED},
        // Those that skip the end of a round wait for the others before the next.
        {"uint sum = 0, i = 0; while (i++ < 2) { sum += simd_sum(own); if (own & 1) { continue; } simd_any(true); "
         "}" ADD("sum"),
         224, EXECUTION_CONFIRMED},
        {ADD("simd_prefix_exclusive_sum(own) + quad_shuffle_xor(own, 1)"), 60, EXECUTION_CONFIRMED},
    };
    ConfirmCase cases[COUNT_OF(rows)];
    for (uint32_t i = 0; i < COUNT_OF(rows); i++) {
        cases[i] = group_case(*state, sum, rows[i].msl, (WitnessGroup){.subgroup_size = 4}, 8);
        example_word(*state, &cases[i], 0, 0, 112, rows[i].actual);
    }
    example_confirm(*state, cases, COUNT_OF(cases));
    for (uint32_t i = 0; i < COUNT_OF(rows); i++)
        expect_result(&cases[i], rows[i].execution, "witness");
}

static void a_lost_barrier_shows_under_its_schedule(void **state) {
    static const char swap[] =
        "%slot = OpAccessChain %slot_pointer %slots %own\nOpStore %slot %u1\nOpControlBarrier %u2 %u2 %ordered\n"
        "%mirror = OpISub %uint %u3 %own\n%far = OpAccessChain %slot_pointer %slots %mirror\n%seen = OpLoad %uint "
        "%far\n"
        "%old = OpAtomicIAdd %uint %cell0 %u1 %u0 %seen";
    const char *between[] = {"", BARRIER, "if (own < 2) { " BARRIER " }"};
    ConfirmCase cases[COUNT_OF(between)];
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        cases[i] =
            group_case(*state, swap, arena_format(*state, "slots[own] = 1; %s" ADD("slots[3 - own]"), between[i]),
                       (WitnessGroup){.schedule = SCHEDULE_ASCENDING}, 4);
        example_word(*state, &cases[i], 0, 0, 4, 2);
    }
    example_confirm(*state, cases, COUNT_OF(cases));
    expect_result(&cases[0], EXECUTION_CONFIRMED,
                  "4 invocations, the word at byte 0 of set 0 binding 0 is 0x00000004 after the module and 0x00000002");
    expect_result(&cases[1], EXECUTION_NOT_RUN, "did not take turns");
    expect_result(&cases[2], EXECUTION_CONFIRMED, "a barrier that others never reached");
}

static void a_split_atomic_loses_updates_in_lockstep(void **state) {
    const char *bodies[] = {"data.v[0] += 1;", "slots[0] += 1;" BARRIER "data.v[0] = slots[0];", ADD("1")};
    ConfirmCase cases[COUNT_OF(bodies)];
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        cases[i] = group_case(*state, "%old = OpAtomicIAdd %uint %cell0 %u1 %u0 %u1", bodies[i],
                              (WitnessGroup){.schedule = SCHEDULE_LOCKSTEP}, 3);
        example_word(*state, &cases[i], 0, 0, 3, 1);
    }
    example_confirm(*state, cases, COUNT_OF(cases));
    expect_result(&cases[0], EXECUTION_CONFIRMED, "0x00000003 after the module and 0x00000001");
    expect_result(&cases[1], EXECUTION_CONFIRMED, "0x00000003 after the module and 0x00000001");
    expect_result(&cases[2], EXECUTION_NOT_RUN, "did not take turns");
}

static void subgroups_wider_than_the_device_has_are_not_run(void **state) {
    ConfirmCase subject = group_case(*state, "%sum = OpGroupNonUniformIAdd %uint %u3 Reduce %own\nOpStore %cell0 %sum",
                                     "", (WitnessGroup){.subgroup_size = 64}, 64);
    example_word(*state, &subject, 0, 0, 2016, 0);
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_NOT_RUN, "subgroups of 64");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_subgroup_call_sees_those_that_make_it_together),
        cmocka_unit_test(a_lost_barrier_shows_under_its_schedule),
        cmocka_unit_test(a_split_atomic_loses_updates_in_lockstep),
        cmocka_unit_test(subgroups_wider_than_the_device_has_are_not_run),
    };
    return cmocka_run_group_tests(tests, example_setup, example_teardown);
}

// What the memory model leaves to a translation is no finding, and its near misses are.
#include "tests/oracle/pair.h"

#define A1 "(device atomic_uint*)&a.v[1]"
#define ADD(cell, value) "atomic_fetch_add_explicit(" cell ", " value ", R); "
#define MEET "OpControlBarrier %u2 %u2 %shared\n"
#define WAIT "threadgroup_barrier(mem_flags::mem_threadgroup); "

static void relaxed_atomics_on_different_cells_have_no_order(void **state) {
    (void)state;
    const char *relaxed = "%p = OpAtomicIAdd %uint %a0 %u1 %u0 %x\n%q = OpAtomicIAdd %uint %a1 %u1 %u0 %u1";
    const char *released = "%p = OpAtomicIAdd %uint %a0 %u1 %u0 %x\n%q = OpAtomicIAdd %uint %a1 %u1 %release %u1";
    const char *one_cell = "%p = OpAtomicIAdd %uint %a0 %u1 %u0 %x\n%q = OpAtomicIAdd %uint %a0 %u1 %u0 %u1";
    const char *parted = "%p = OpAtomicIAdd %uint %a0 %u1 %u0 %x\n" MEET "%q = OpAtomicIAdd %uint %a1 %u1 %u0 %u1";
    EXPECT({relaxed, ADD(A1, "1u") ADD("A0", "x"), "unknown"},
           {relaxed, ADD(A1, "x") ADD("A0", "1u"), "wrong-address/atomic-offset/pointer"},
           {released, ADD(A1, "1u") ADD("A0", "x"), "synchronization/atomics-reordered/buffer"},
           {one_cell, ADD("A0", "1u") ADD("A0", "x"), "wrong-value/atomic-operand/pointer"},
           {parted, ADD(A1, "1u") WAIT ADD("A0", "x"), "wrong-address/atomic-offset/pointer"});
}

static void relaxed_atomics_may_be_merged_but_not_split(void **state) {
    (void)state;
    const char *two = "%p = OpAtomicIAdd %uint %a0 %u1 %u0 %x\n%q = OpAtomicIAdd %uint %a0 %u1 %u0 %u1\nOpStore %b0 %q";
    const char *loads = "%p = OpAtomicLoad %uint %a0 %u1 %u0\n%q = OpAtomicLoad %uint %a0 %u1 %u0\n"
                        "OpStore %a1 %p\nOpStore %a2 %q";
    EXPECT({two, "b.v[0] = x + " ADD("A0", "x + 1u"), "unknown"},
           {two, "b.v[0] = " ADD("A0", "x + 1u"), "lost-write/atomic-missing/pointer"},
           {loads, "a.v[1] = a.v[2] = atomic_load_explicit(A0, R);", "unknown"},
           {"%p = OpAtomicIAdd %uint %a0 %u1 %u0 %u2", ADD("A0", "1u") ADD("A0", "1u"),
            "wrong-value/atomic-operand/pointer"});
}

static void only_an_atomic_that_changes_nothing_may_be_skipped(void **state) {
    (void)state;
    const char *add = "%p = OpAtomicIAdd %uint %a0 %u1 %u0 %x";
    EXPECT({add, "if (x) " ADD("A0", "x"), "unknown"},
           {add, "if (x > 1u) " ADD("A0", "x"), "lost-write/atomic-missing/pointer"},
           {"%p = OpAtomicIAdd %uint %a0 %u1 %u0 %x\nOpStore %b0 %p", "b.v[0] = !x ? 0u : " ADD("A0", "x"),
            "lost-write/atomic-missing/pointer"});
}

// Another invocation may have changed the cell again by then, and two would take the same ticket.
static void a_plain_load_cannot_stand_for_the_result_of_an_atomic(void **state) {
    (void)state;
    const char *ticket = ADD_ONE "OpStore %b0 %old";
    const char *earlier =
        "%v = OpLoad %uint %a0\nOpStore %a1 %v\nOpControlBarrier %u2 %u2 %release\n" ADD_ONE "OpStore %b0 %old";
    EXPECT({ticket, ADD("A0", "1u") "b.v[0] = a.v[0] - 1u;", "unknown"},
           {ticket, "b.v[0] = " ADD("A0", "1u") "uint unused = a.v[0];", "equivalent"},
           {earlier,
            "a.v[1] = a.v[0]; threadgroup_barrier(mem_flags::mem_device);" ADD("A0", "1u") "b.v[0] = a.v[0] - 1u;",
            "unknown"},
           {LOOP("%x", ADD_ONE "OpStore %b0 %old"),
            "for (uint i = 0; i < x; i++) { " ADD("A0", "1u") "b.v[0] = a.v[0] - 1u; }", "unknown"},
           {ADD_ONE "%v = OpLoad %uint %a0\nOpStore %b0 %v", ADD("A0", "1u") "b.v[0] = a.v[0];", "equivalent"});
}

static void a_narrowed_counter_is_not_proved_up_to_a_bound(void **state) {
    (void)state;
    const char *loop = LOOP("%x", "OpStore %a1 %i");
    EXPECT({loop, "for (uchar i = 0; i < x; i++) a.v[1] = i;", "unknown"},
           {LOOP("%x", ""), "for (uchar i = 0; i < x; i++) {}", "hang/cycle/loop"},
           {loop, "for (ushort i = 0; i < x; i++) a.v[1] = i;", "unknown"},
           {loop, "for (uint i = 0; i < x; i = (i + 1) % 100000u) a.v[1] = i;", "unknown"},
           {loop, "for (uint i = x; i > 0; i--) a.v[1] = x - i;", "bounded"});
}

static void a_witness_shows_64_bits_as_one_value(void **state) {
    (void)state;
    Arena arena = {0};
    Pair pair = {"%v = OpLoad %uint %a0\nOpStore %a2 %v",
                 "*(device ulong*)&a.v[2] = *(device ulong*)&b.v[2] % 2 | 0x500000007;"};
    OracleResult result = pair_judge(&arena, &pair, false);
    assert_string_equal(result.actual, "a.v[2] becomes 0x500000007");
    uint32_t low = 0, high = 0;
    for (uint32_t i = 0; i < result.witness->lines.count; i++) {
        low += strstr(result.witness->lines.items[i], "b.v[2] =") != NULL;
        high += strstr(result.witness->lines.items[i], "b.v[3] =") != NULL;
    }
    assert_true(low == 1 && high == 0);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(relaxed_atomics_on_different_cells_have_no_order),
        cmocka_unit_test(relaxed_atomics_may_be_merged_but_not_split),
        cmocka_unit_test(only_an_atomic_that_changes_nothing_may_be_skipped),
        cmocka_unit_test(a_plain_load_cannot_stand_for_the_result_of_an_atomic),
        cmocka_unit_test(a_narrowed_counter_is_not_proved_up_to_a_bound),
        cmocka_unit_test(a_witness_shows_64_bits_as_one_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

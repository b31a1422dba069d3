// Two invocations of one program, stepped side by side over one memory.
#include "oracles/interpret/invocation.h"
#include "tests/oracle/maker.h"
#include "tests/unit.h"

enum { BUFFER = 1, FIRST_VALUE = 100 };

typedef struct {
    Arena arena;
    OracleResult result;
    Diagnostics diagnostics;
    World world;
    IrBuilder *builder;
    Inputs inputs;
    Memory memory;
    Invocation invocations[2];
} Bench;

static void zero(void *context, Input *input, uint64_t current) {
    (void)context, (void)current;
    input->value = 0;
}

static void begin(Bench *it) {
    it->diagnostics = (Diagnostics){&it->arena, &it->result};
    it->world = maker_world(&it->arena);
    it->world.local_size[0] = 2;
    it->builder = ir_begin(&it->diagnostics, &it->world, SIDE_MSL);
}

static IrValue number(Bench *it, uint32_t value) {
    return ir_constant(it->builder, 32, value);
}

static IrValue word(Bench *it, IrValue index) {
    return ir_element(it->builder, ir_object(it->builder, BUFFER, 0), index, 4, 4);
}

static IrValue atomic(Bench *it, AtomicKind kind, IrValue value) {
    return ir_atomic(it->builder, &(IrAtomic){kind, OP_ADD, 32, .pointer = word(it, number(it, 0)), value}, NULL);
}

// Each digit steps that invocation once; both must then be at their ends. A barrier may be passed only once the other
// invocation has come to it.
static void run(Bench *it, const char *schedule) {
    static const uint32_t ids[2][3] = {{0}, {1}};
    ir_return(it->builder);
    const IrProgram *program = ir_finish(it->builder);
    it->inputs = (Inputs){&it->arena, zero};
    it->memory = (Memory){&it->arena, &it->world, &it->inputs};
    const Action *pending[2];
    uint32_t arrivals[2] = {0};
    for (uint32_t i = 0; i < 2; i++) {
        it->invocations[i] =
            (Invocation){program, &it->arena, &it->inputs, 1 << 20, .has_peers = true, .local_id = ids[i]};
        invocation_begin(&it->invocations[i]);
        pending[i] = invocation_next(&it->invocations[i]);
    }
    for (; *schedule; schedule++) {
        uint32_t i = *schedule - '0';
        assert_non_null(pending[i]);
        assert_true(!pending[i]->wait || arrivals[!i] >= arrivals[i]);
        invocation_perform(&it->invocations[i], &it->memory);
        pending[i] = invocation_next(&it->invocations[i]);
        arrivals[i] += pending[i] && pending[i]->wait;
    }
    assert_int_equal(it->invocations[0].ending, ENDED_WELL);
    assert_int_equal(it->invocations[1].ending, ENDED_WELL);
}

static uint32_t final_word(Bench *it, uint32_t index) {
    return memory_find(&it->memory, (Place){BUFFER, 0, index * 4ULL})->value;
}

static uint32_t count_to_two(bool is_split, const char *schedule) {
    Bench it = {0};
    begin(&it);
    if (is_split)
        atomic(&it, ATOMIC_STORE, ir_binary(it.builder, OP_ADD, atomic(&it, ATOMIC_LOAD, 0), number(&it, 1)));
    else
        atomic(&it, ATOMIC_UPDATE, number(&it, 1));
    run(&it, schedule);
    uint32_t count = final_word(&it, 0);
    arena_free(&it.arena);
    return count;
}

static void a_split_atomic_loses_an_update(void **state) {
    (void)state;
    assert_int_equal(count_to_two(false, "01"), 2);
    assert_int_equal(count_to_two(true, "0011"), 2);
    assert_int_equal(count_to_two(true, "0101"), 1);
}

// Each stores to its own word, and copies the other's.
static uint32_t value_taken_by_first(bool waits, const char *schedule) {
    Bench it = {0};
    begin(&it);
    IrValue id = ir_built_in(it.builder, SpvBuiltInLocalInvocationId, 0);
    ir_store(it.builder, word(&it, id), ir_binary(it.builder, OP_ADD, id, number(&it, FIRST_VALUE)));
    if (waits)
        ir_barrier(it.builder, WAIT_WORKGROUP, MEMORY_BUFFER);
    IrValue taken = ir_load(it.builder, word(&it, ir_binary(it.builder, OP_XOR, id, number(&it, 1))), 32, false);
    ir_store(it.builder, word(&it, ir_binary(it.builder, OP_ADD, id, number(&it, 2))), taken);
    run(&it, schedule);
    assert_int_equal(final_word(&it, 3), FIRST_VALUE);
    uint32_t value = final_word(&it, 2);
    arena_free(&it.arena);
    return value;
}

static void a_value_passes_through_a_barrier(void **state) {
    (void)state;
    assert_int_equal(value_taken_by_first(true, "01000111"), FIRST_VALUE + 1);
    assert_int_equal(value_taken_by_first(false, "000111"), 0);
}

static void a_wait_for_another_invocation_is_no_cycle(void **state) {
    (void)state;
    Bench it = {0};
    begin(&it);
    IrBlock wait = ir_block(it.builder), signal = ir_block(it.builder);
    IrValue id = ir_built_in(it.builder, SpvBuiltInLocalInvocationId, 0);
    ir_branch(it.builder, ir_binary(it.builder, OP_EQ, id, number(&it, 0)), wait, signal);
    ir_enter(it.builder, wait);
    ir_branch(it.builder, ir_binary(it.builder, OP_EQ, atomic(&it, ATOMIC_LOAD, 0), number(&it, 0)), wait, signal);
    ir_enter(it.builder, signal);
    atomic(&it, ATOMIC_UPDATE, number(&it, 1));
    run(&it, "00000000000000000000100");
    assert_int_equal(final_word(&it, 0), 2);
    arena_free(&it.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_atomic_loses_an_update),
        cmocka_unit_test(a_value_passes_through_a_barrier),
        cmocka_unit_test(a_wait_for_another_invocation_is_no_cycle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

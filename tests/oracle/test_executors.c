// Random programs, built straight in the IR: the symbolic and the concrete executor must give the same results, and
// no verdict may contradict a concrete run.
#include "oracles/decide.h"
#include "oracles/prove/claim.h"
#include "oracles/prove/solver.h"
#include "oracles/run/draw.h"
#include "oracles/run/search.h"
#include "tests/unit.h"

enum { VARIABLES = 3, CELLS = 4 };

typedef struct {
    IrBuilder *builder;
    Side side;
    Random random;
    uint32_t damage; // the choice, counted from 1, that is made differently
    IrValue variables[VARIABLES], array;
    IrBlock loop_exit;
} Maker;

static uint32_t choose(Maker *maker, uint32_t count) {
    return random_below(&maker->random, count);
}

// A choice that may be damaged without changing those after it.
static uint32_t choose_detail(Maker *maker, uint32_t count) {
    return (choose(maker, count) + (maker->damage && --maker->damage == 0)) % count;
}

static IrValue word(Maker *maker, uint32_t bits) {
    return ir_constant(maker->builder, 32, bits);
}

static IrValue value(Maker *maker, uint32_t depth);

static IrValue condition(Maker *maker, uint32_t depth) {
    IrValue a = value(maker, depth), b = value(maker, 0);
    return ir_binary(maker->builder, OP_EQ + choose_detail(maker, 3), a, b);
}

static IrValue pointer(Maker *maker, uint32_t depth, bool shared) {
    IrBuilder *builder = maker->builder;
    IrValue base = !shared && !choose(maker, 4) ? maker->array : ir_object(builder, 1 + choose_detail(maker, 2), 0);
    if (depth && !choose(maker, 6))
        base = ir_select(builder, condition(maker, 0), base, ir_object(builder, 1, 0));
    IrValue index = word(maker, choose_detail(maker, CELLS));
    if (depth && choose(maker, 2)) // now and then out of range
        index =
            ir_binary(builder, OP_AND, value(maker, depth - 1), word(maker, choose(maker, 8) ? CELLS - 1 : CELLS + 1));
    return ir_element(builder, base, index, 4, CELLS);
}

static IrValue value(Maker *maker, uint32_t depth) {
    static const Operation operations[] = {OP_ADD, OP_SUB, OP_AND, OP_XOR, OP_LSHR, OP_SMAX, OP_UMAX, OP_UMIN};
    IrBuilder *builder = maker->builder;
    switch (choose(maker, depth ? 7 : 3)) {
    case 0: return word(maker, choose_detail(maker, 5) - 1);
    case 1: return ir_load(builder, maker->variables[choose_detail(maker, VARIABLES)], 32, false);
    case 2:
    case 3: return ir_load(builder, pointer(maker, depth ? depth - 1 : 0, false), 32, false);
    case 4: {
        IrValue test = condition(maker, depth - 1), yes = value(maker, depth - 1);
        return ir_select(builder, test, yes, value(maker, 0));
    }
    default: {
        IrValue a = value(maker, depth - 1), b = value(maker, depth - 1);
        return ir_binary(builder, operations[choose_detail(maker, COUNT_OF(operations))], a, b);
    }
    }
}

// The MSL's compare-exchange is weak, so it gets a retry loop.
static void atomic(Maker *maker) {
    static const Operation operations[] = {OP_ADD, OP_SMAX, OP_UMAX, OP_OR};
    IrBuilder *builder = maker->builder;
    IrAtomic step = {choose(maker, ATOMIC_UPDATE + 1), .width = 32, .weak = maker->side == SIDE_MSL};
    step.operation = operations[choose_detail(maker, COUNT_OF(operations))];
    step.pointer = pointer(maker, 1, true);
    step.value = value(maker, 1);
    step.comparator = value(maker, 0);
    IrValue result = maker->variables[choose(maker, VARIABLES)], exchanged;
    IrBlock retry = ir_block(builder), done = ir_block(builder);
    ir_jump(builder, retry);
    ir_enter(builder, retry);
    IrValue old = ir_atomic(builder, &step, &exchanged);
    if (step.kind != ATOMIC_STORE)
        ir_store(builder, result, old);
    IrValue again = ir_binary(builder, OP_AND, ir_unary(builder, OP_NOT, exchanged),
                              ir_binary(builder, OP_EQ, old, step.comparator));
    ir_branch(builder, step.weak && step.kind == ATOMIC_COMPARE_EXCHANGE ? again : ir_constant(builder, 1, 0), retry,
              done);
    ir_enter(builder, done);
}

static void statements(Maker *maker, uint32_t depth);

static void selection(Maker *maker, uint32_t depth) {
    IrBuilder *builder = maker->builder;
    IrBlock arms[] = {ir_block(builder), ir_block(builder)}, after = ir_block(builder);
    ir_branch(builder, condition(maker, 1), arms[0], arms[1]);
    for (int arm = 0; arm < 2; arm++) {
        ir_enter(builder, arms[arm]);
        statements(maker, depth - 1);
        uint32_t ending = arm ? 2 : choose(maker, 6);
        if (ending == 0)
            ir_return(builder);
        else
            ir_jump(builder, ending == 1 && maker->loop_exit ? maker->loop_exit : after);
    }
    ir_enter(builder, after);
}

static void loop(Maker *maker, uint32_t depth) {
    IrBuilder *builder = maker->builder;
    IrBlock header = ir_block(builder), body = ir_block(builder), outer_exit = maker->loop_exit;
    IrValue counter = ir_variable(builder, 32);
    IrValue limit = choose(maker, 2) ? word(maker, choose_detail(maker, 3))
                                     : ir_binary(builder, OP_AND, value(maker, 0), word(maker, 1));
    maker->loop_exit = ir_block(builder);
    ir_store(builder, counter, word(maker, 0));
    ir_jump(builder, header);
    ir_enter(builder, header);
    IrValue round = ir_load(builder, counter, 32, false);
    ir_branch(builder, ir_binary(builder, OP_ULT, round, limit), body, maker->loop_exit);
    ir_enter(builder, body);
    statements(maker, depth - 1);
    ir_store(builder, counter, ir_binary(builder, OP_ADD, round, word(maker, 1)));
    ir_jump(builder, header);
    ir_enter(builder, maker->loop_exit);
    maker->loop_exit = outer_exit;
}

static void statements(Maker *maker, uint32_t depth) {
    for (uint32_t count = 1 + choose(maker, 2) + (depth == 2); count; count--) {
        uint32_t kind = choose(maker, depth ? 7 : 4);
        if (kind < 3) {
            IrValue target = kind ? pointer(maker, 1, false) : maker->variables[choose(maker, VARIABLES)];
            ir_store(maker->builder, target, value(maker, 2));
        } else if (kind == 3) {
            atomic(maker);
        } else {
            (kind < 6 ? selection : loop)(maker, depth);
        }
    }
}

static const IrProgram *make_program(Court *court, World *world, Side side, uint64_t seed, uint32_t damage) {
    static const IrField fields[CELLS] = {{0, 32}, {4, 32}, {8, 32}, {12, 32}};
    if (setjmp(court->jump))
        fail_msg("%s", court->ruling->message);
    Maker maker = {ir_begin(court, world, side), side, {seed}, damage};
    maker.array = ir_local(maker.builder, fields, CELLS);
    for (uint32_t i = 0; i < VARIABLES; i++) { // the array's last cell stays undefined
        maker.variables[i] = ir_variable(maker.builder, 32);
        ir_store(maker.builder, maker.variables[i], ir_built_in(maker.builder, SpvBuiltInVertexIndex, i));
        ir_store(maker.builder, ir_offset(maker.builder, maker.array, i * 4), word(&maker, i));
    }
    statements(&maker, 2);
    ir_return(maker.builder);
    return ir_finish(maker.builder);
}

static World make_world(Arena *arena) {
    static Shape cell = {SHAPE_UINT, 4}, cells = {SHAPE_ARRAY, CELLS * 4, CELLS, 4, &cell};
    World world = {arena, SpvExecutionModelGLCompute};
    for (uint32_t i = 0; i < 3; i++) {
        WorldObject object = {i ? OBJECT_BUFFER : OBJECT_DEVICE_MEMORY, .binding = i, .elements = 1};
        if (i)
            vector_push(arena, &object.variables, (WorldVariable){i, NULL, &cells});
        vector_push(arena, &world.objects, object);
    }
    return world;
}

static Term cell_is(Terms *terms, Term memory, uint64_t offset, uint64_t bits) {
    Term address =
        term_make(terms, (Node){TERM_PAIR, .parts = {term_constant(terms, 32, 0), term_constant(terms, 64, offset)}});
    return term_binary(terms, OP_EQ, term_load(terms, memory, address, 32), term_constant(terms, 32, bits));
}

static Words pin_inputs(Terms *terms, const Inputs *inputs) {
    Words facts = {0};
    claim_quiet(terms, &facts);
    for (const Input *input = inputs->entries.items; input < vector_end(&inputs->entries); input++) {
        InputKey key = input->key;
        Term fact = TERM_TRUE;
        if (key.kind == INPUT_MEMORY)
            fact = cell_is(terms, term_make(terms, (Node){TERM_MEMORY, .bits = key.index}), key.offset, input->value);
        else if (key.kind == INPUT_BUILT_IN)
            fact = term_binary(terms, OP_EQ,
                               term_input(terms, key.kind, key.index, 32, term_constant(terms, 32, key.element), 0),
                               term_constant(terms, 32, input->value));
        vector_push(terms->arena, &facts, fact);
    }
    return facts;
}

// The conditions under which the symbolic run would contradict the concrete one.
static Words contradictions(const Execution *execution, const Machine *machine) {
    Terms *terms = execution->terms;
    Words goals = {0};
    Term defined = execution->exit->guard;
    for (uint32_t i = 0; i < execution->faults.count; i++)
        defined = term_select(terms, execution->faults.items[i].condition, TERM_FALSE, defined);
    vector_push(terms->arena, &goals, machine->ending == ENDED_WELL ? term_not(terms, defined) : defined);
    if (machine->ending != ENDED_WELL)
        return goals;
    Term count = term_constant(terms, 32, machine->steps.count);
    vector_push(terms->arena, &goals,
                term_not(terms, term_binary(terms, OP_EQ, count, state_get(execution->exit, SLOT_COUNT).bits)));
    for (const Cell *cell = machine->memory.cells.items; cell < vector_end(&machine->memory.cells); cell++) {
        Term memory = state_get(execution->exit, SLOT_MEMORIES + cell->access.stored.object).bits;
        vector_push(terms->arena, &goals,
                    term_not(terms, cell_is(terms, memory, cell->access.stored.offset, cell->value)));
    }
    return goals;
}

static void symbolic_and_concrete_runs_agree(void **state) {
    (void)state;
    uint32_t defined = 0, undefined = 0;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        Arena arena = {0};
        Court court = {&arena, &(Ruling){0}};
        World world = make_world(&arena);
        const IrProgram *program = make_program(&court, &world, SIDE_SPIRV, seed, 0);
        Terms terms;
        terms_begin(&terms, &arena);
        Execution execution = {&terms, program, {4, 64, 1 << 20}};
        execute_program(&execution);
        assert_null(execution.stopped);
        assert_int_equal(execution.cut, TERM_FALSE);
        Solver *solver = solver_open(&terms, false);
        for (Style style = STYLE_SIGNS; style <= STYLE_TINY; style++) {
            Inputs inputs = {&arena, draw_input, &(Draw){{seed}, style}};
            Machine machine = {program, &arena, &inputs, 1 << 20};
            machine_run(&machine);
            *(machine.ending == ENDED_WELL ? &defined : &undefined) += 1;
            Words goals = contradictions(&execution, &machine), facts = pin_inputs(&terms, &inputs);
            if (solver_ask(solver, &facts, &goals, 60) != SOLVER_NO)
                fail_msg("the executors disagree on seed %d", (int)seed);
        }
        solver_close(solver);
        arena_free(&arena);
    }
    assert_true(defined > 100 && undefined > 20);
}

static Ruling judge_pair(uint64_t seed, uint32_t damage, bool *runs_differ) {
    Arena arena = {0};
    Ruling ruling = {0};
    Court court = {&arena, &ruling};
    World world = make_world(&arena);
    const IrProgram *spirv = make_program(&court, &world, SIDE_SPIRV, seed, 0);
    const IrProgram *msl = make_program(&court, &world, SIDE_MSL, seed, damage);
    decide_verdict(&court, &(OracleRequest){.solver_seconds = 0.2}, spirv, msl);
    Search search;
    search_begin(&search, &arena, spirv, msl, decide_fuel(spirv), seed + 77);
    *runs_differ = search_trials(&search, 100);
    search_end(&search);
    arena_free(&arena);
    return (Ruling){ruling.verdict, .step = ruling.step};
}

static void a_program_equals_itself_with_retry_loops(void **state) {
    (void)state;
    uint32_t by_terms = 0;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        bool runs_differ;
        Ruling ruling = judge_pair(seed, 0, &runs_differ);
        if (runs_differ || ruling.verdict == VERDICT_DIVERGENT)
            fail_msg("a false alarm on seed %d", (int)seed);
        by_terms += ruling.verdict == VERDICT_EQUIVALENT && ruling.step == STEP_TERMS;
    }
    assert_in_range(by_terms, 200, 300); // the rest are never defined, or seldom
}

static void damage_that_a_run_shows_is_never_proved(void **state) {
    (void)state;
    uint32_t caught = 0, harmless = 0;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        bool runs_differ;
        Ruling ruling = judge_pair(seed, 1 + seed % 12, &runs_differ);
        if (runs_differ && verdict_exit_status(ruling.verdict) == 0)
            fail_msg("a false proof on seed %d", (int)seed);
        caught += ruling.verdict == VERDICT_DIVERGENT;
        harmless += ruling.verdict == VERDICT_EQUIVALENT;
    }
    assert_true(caught > 50 && harmless > 10);
}

// The flag starts set, is set again after each step up to the one that the context gives, and is cleared after that
// one.
static void flicker(void *context, Input *input, uint64_t current) {
    (void)current;
    uint32_t last = *(uint32_t *)context;
    input->active = input->key.kind == INPUT_CHANGE && input->key.detail <= last;
    input->value = input->key.kind != INPUT_CHANGE || input->key.detail < last || !last;
}

static void a_wait_is_a_hang_only_once_nothing_changes(void **state) {
    (void)state;
    Arena arena = {0};
    Court court = {&arena, &(Ruling){0}};
    World world = make_world(&arena);
    IrBuilder *builder = ir_begin(&court, &world, SIDE_MSL);
    IrBlock wait = ir_block(builder), done = ir_block(builder);
    ir_jump(builder, wait);
    ir_enter(builder, wait);
    ir_barrier(builder, WAIT_WORKGROUP, MEMORY_BUFFER);
    IrValue flag = ir_load(builder, ir_object(builder, 1, 0), 32, false);
    ir_branch(builder, ir_binary(builder, OP_EQ, flag, ir_constant(builder, 32, 0)), done, wait);
    ir_enter(builder, done);
    ir_return(builder);
    const IrProgram *program = ir_finish(builder);
    for (uint32_t last = 0; last <= 40; last += 40) {
        Machine machine = {program, &arena, &(Inputs){&arena, flicker, &last}, 1 << 20};
        machine_run(&machine);
        assert_int_equal(machine.ending, last ? ENDED_WELL : ENDED_IN_A_CYCLE);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbolic_and_concrete_runs_agree),
        cmocka_unit_test(a_program_equals_itself_with_retry_loops),
        cmocka_unit_test(a_wait_is_a_hang_only_once_nothing_changes),
        cmocka_unit_test(damage_that_a_run_shows_is_never_proved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

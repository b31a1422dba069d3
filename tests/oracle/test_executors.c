// On random programs, the symbolic and the concrete executor must give the same results, and
// no verdict may contradict a concrete run.
#include "oracles/decide.h"
#include "oracles/interpret/draw.h"
#include "oracles/refine/search.h"
#include "oracles/smt/solver.h"
#include "oracles/symbolic/claim.h"
#include "tests/oracle/maker.h"
#include "tests/unit.h"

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
static Words contradictions(const Execution *execution, const Trace *trace) {
    Terms *terms = execution->terms;
    Words goals = {0};
    Term defined = execution->exit->guard;
    for (uint32_t i = 0; i < execution->faults.count; i++)
        defined = term_select(terms, execution->faults.items[i].condition, TERM_FALSE, defined);
    vector_push(terms->arena, &goals, trace->self.ending == ENDED_WELL ? term_not(terms, defined) : defined);
    if (trace->self.ending != ENDED_WELL)
        return goals;
    Term count = term_constant(terms, 32, trace->steps.count);
    vector_push(terms->arena, &goals,
                term_not(terms, term_binary(terms, OP_EQ, count, state_get(execution->exit, SLOT_COUNT).bits)));
    for (const Cell *cell = trace->memory.cells.items; cell < vector_end(&trace->memory.cells); cell++) {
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
        Diagnostics diagnostics = {&arena, &(OracleResult){0}};
        World world = maker_world(&arena);
        const IrProgram *program = maker_program(&diagnostics, &world, SIDE_SPIRV, (Recipe){seed});
        Terms terms;
        terms_begin(&terms, &arena);
        Execution execution = {&terms, program, {4, 64, 1 << 20}};
        execute_program(&execution);
        assert_null(execution.stopped);
        assert_int_equal(execution.cut, TERM_FALSE);
        Solver *solver = solver_open(&terms, false);
        for (Style style = STYLE_SIGNS; style <= STYLE_TINY; style++) {
            Inputs inputs = {&arena, draw_input, &(Draw){{seed}, style}};
            Trace trace = {{program, &arena, &inputs, 1 << 20}};
            trace_run(&trace);
            *(trace.self.ending == ENDED_WELL ? &defined : &undefined) += 1;
            Words goals = contradictions(&execution, &trace), facts = pin_inputs(&terms, &inputs);
            if (solver_ask(solver, &facts, &goals, 60) != SOLVER_NO)
                fail_msg("the executors disagree on seed %d", (int)seed);
        }
        solver_close(solver);
        arena_free(&arena);
    }
    assert_true(defined > 100 && undefined > 20);
}

static OracleResult judge_pair(uint64_t seed, uint32_t damage, bool *runs_differ) {
    Arena arena = {0};
    OracleResult result = {0};
    Diagnostics diagnostics = {&arena, &result};
    World world = maker_world(&arena);
    const IrProgram *spirv = maker_program(&diagnostics, &world, SIDE_SPIRV, (Recipe){seed});
    const IrProgram *msl = maker_program(&diagnostics, &world, SIDE_MSL, (Recipe){seed, damage});
    decide_verdict(&diagnostics, &(OracleRequest){.solver_seconds = 0.2}, spirv, msl);
    Search search;
    search_begin(&search, &arena, spirv, msl, decide_fuel(spirv), seed + 77);
    *runs_differ = search_trials(&search, 100);
    search_end(&search);
    arena_free(&arena);
    return (OracleResult){result.verdict, .step = result.step};
}

static void a_program_equals_itself_with_retry_loops(void **state) {
    (void)state;
    uint32_t by_terms = 0;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        bool runs_differ;
        OracleResult result = judge_pair(seed, 0, &runs_differ);
        if (runs_differ || result.verdict == VERDICT_DIVERGENT)
            fail_msg("a false alarm on seed %d", (int)seed);
        by_terms += result.verdict == VERDICT_EQUIVALENT && result.step == STEP_TERMS;
    }
    assert_in_range(by_terms, 200, 300); // the rest are never defined, or seldom
}

static void damage_that_a_run_shows_is_never_proved(void **state) {
    (void)state;
    uint32_t caught = 0, harmless = 0;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        bool runs_differ;
        OracleResult result = judge_pair(seed, 1 + seed % 12, &runs_differ);
        if (runs_differ && verdict_exit_status(result.verdict) == 0)
            fail_msg("a false proof on seed %d", (int)seed);
        caught += result.verdict == VERDICT_DIVERGENT;
        harmless += result.verdict == VERDICT_EQUIVALENT;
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
    Diagnostics diagnostics = {&arena, &(OracleResult){0}};
    World world = maker_world(&arena);
    IrBuilder *builder = ir_begin(&diagnostics, &world, SIDE_MSL);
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
        Trace trace = {{program, &arena, &(Inputs){&arena, flicker, &last}, 1 << 20}};
        trace_run(&trace);
        assert_int_equal(trace.self.ending, last ? ENDED_WELL : ENDED_IN_A_CYCLE);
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

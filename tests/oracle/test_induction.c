// On random programs with long loops, nothing that induction proves may have a witness. The witnesses are sought by
// concrete runs, and by unrolling with the solver.
#include "oracles/decide.h"
#include "oracles/refine/search.h"
#include "oracles/smt/solver.h"
#include "oracles/symbolic/claim.h"
#include "oracles/symbolic/invariant.h"
#include "tests/oracle/maker.h"
#include "tests/unit.h"

#include <stdlib.h>

static const double solver_seconds = 0.02;

// Unlike the oracle, it asks for no second opinion, and for no input that is defined.
static bool is_proved(const IrProgram *spirv_program, const IrProgram *msl_program, Tactic tactic) {
    Arena lasting = {0}, scratch = {0};
    Terms terms = {&scratch};
    Execution spirv = {&terms, spirv_program, {3, 0, 1 << 18}}, msl = {&terms, msl_program, {3, 0, 1 << 18}};
    bool holds = invariant_find(&lasting, tactic, &spirv, &msl);
    if (holds)
        claim_close(&spirv, &msl);
    if (holds && msl.obligations.count) {
        Words facts = claim_defined(&spirv);
        Solver *solver = tactic.is_coarse ? solver_open_propositional(&terms) : solver_open(&terms, true);
        holds = solver_ask(solver, &facts, &msl.obligations, solver_seconds) == SOLVER_NO;
        solver_close(solver);
    }
    arena_free(&scratch);
    arena_free(&lasting);
    return holds;
}

typedef struct {
    bool is_proved, has_witness;
} Outcome;

static Outcome try_pair(Recipe recipe) {
    static const Tactic tactics[] = {{0, true},
                                     {0, false},
                                     {16, true},
                                     {16, false},
                                     {0, true, ROTATION_PAST_FLAG},
                                     {0, true, ROTATION_PAST_TESTS},
                                     {0, false, ROTATION_PAST_FLAG},
                                     {0, false, ROTATION_PAST_TESTS}};
    Arena arena = {0};
    OracleResult result = {0};
    Diagnostics diagnostics = {&arena, &result};
    World world = maker_world(&arena);
    const IrProgram *spirv = maker_program(&diagnostics, &world, SIDE_SPIRV, (Recipe){recipe.seed, 0, true});
    const IrProgram *msl = maker_program(&diagnostics, &world, SIDE_MSL, recipe);
    Outcome outcome = {0};
    for (uint32_t i = 0; i < COUNT_OF(tactics) && !outcome.is_proved; i++)
        if (!tactics[i].rotation || rotation_moves_any(msl, tactics[i].rotation) ||
            rotation_moves_any(spirv, tactics[i].rotation))
            outcome.is_proved = is_proved(spirv, msl, tactics[i]);
    Search search;
    search_begin(&search, &arena, spirv, msl, decide_fuel(spirv) * 8, recipe.seed);
    outcome.has_witness = search_trials(&search, 60);
    if (!outcome.has_witness && outcome.is_proved && recipe.damage)
        decide_verdict(&diagnostics, &(OracleRequest){.solver_seconds = solver_seconds, .quick = true}, spirv, msl);
    search_end(&search);
    outcome.has_witness |= result.verdict == VERDICT_DIVERGENT;
    arena_free(&arena);
    return outcome;
}

static void a_program_equals_itself(void **state) {
    (void)state;
    uint32_t proved = 0;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        Outcome outcome = try_pair((Recipe){seed, 0, true});
        if (outcome.has_witness)
            fail_msg("a false alarm on seed %d", (int)seed);
        proved += outcome.is_proved;
    }
    assert_in_range(proved, 190, 200);
}

static void a_program_equals_itself_with_its_loops_reshaped(void **state) {
    (void)state;
    for (Reshaping reshaping = RESHAPE_WITH_FLAG; reshaping <= RESHAPE_TO_TEST_LAST; reshaping++) {
        uint32_t proved = 0;
        for (uint64_t seed = 1; seed <= 100; seed++) {
            Outcome outcome = try_pair((Recipe){seed, 0, true, reshaping});
            if (outcome.has_witness)
                fail_msg("a false alarm on seed %d", (int)seed);
            proved += outcome.is_proved;
        }
        assert_in_range(proved, 85, 100);
    }
}

static void damage_that_has_a_witness_is_never_proved(void **state) {
    uint64_t pairs = *(uint64_t *)*state, caught = 0, harmless = 0, false_proofs = 0;
    for (uint64_t seed = 1; seed <= pairs; seed++) {
        Outcome outcome =
            try_pair((Recipe){seed, 1 + random_mix(seed) % 40, true, seed % 2 ? RESHAPE_NONE : 1 + seed / 2 % 2});
        if (outcome.is_proved && outcome.has_witness)
            print_error("a false proof on seed %d\n", (int)seed);
        false_proofs += outcome.is_proved && outcome.has_witness;
        caught += outcome.has_witness;
        harmless += outcome.is_proved;
    }
    print_message("%d pairs: %d have a witness, %d are proved\n", (int)pairs, (int)caught, (int)harmless);
    assert_int_equal(false_proofs, 0);
    assert_true(caught > pairs / 5 && harmless > pairs / 10);
}

// An argument asks for more damaged pairs.
int main(int count, char **words) {
    uint64_t pairs = count > 1 ? strtoull(words[1], NULL, 10) : 500;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_equals_itself),
        cmocka_unit_test(a_program_equals_itself_with_its_loops_reshaped),
        cmocka_unit_test_prestate(damage_that_has_a_witness_is_never_proved, &pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

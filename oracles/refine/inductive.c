// Tries each tactic for a proof by induction; oracles/symbolic/induction.h has the argument.
#include "oracles/refine/prover.h"
#include "oracles/symbolic/invariant.h"

// Finer terms are several times as many as coarse ones, and soon pass the limit on a run.
enum { MOST_FREE_ROUNDS = 256, MOST_TERMS_TO_REFINE = 1 << 17 };

static uint32_t count_loops(const IrProgram *program) {
    uint32_t count = 0;
    for (IrBlock block = 0; block < program->blocks.count; block++)
        count += program->blocks.items[block].loop == block;
    return count;
}

// Whether the programs have the same loops, so that only the MSL's obligations are left.
static bool match_loops(Prover *it, Tactic tactic, uint64_t work) {
    it->small_images = false;
    it->terms.arena = it->scratch;
    it->spirv = (Execution){&it->terms, it->spirv_program, {RETRY_ROUNDS, 0, work}};
    it->msl = (Execution){&it->terms, it->msl_program, {RETRY_ROUNDS, 0, work * 2}};
    if (!invariant_find(it->diagnostics->arena, tactic, &it->spirv, &it->msl))
        return false;
    claim_close(&it->spirv, &it->msl);
    return true;
}

// A model would speak of arbitrary rounds, and so cannot be replayed: only "no" is of use.
static bool solve_by_induction(Prover *it) {
    if (!prover_can_use_solver(it))
        return false;
    Words facts = claim_defined(&it->spirv);
    Solver *solver = solver_open(&it->terms, true);
    bool holds = prover_ask(it, solver, &facts, &it->msl.obligations, 0.2) == SOLVER_NO &&
                 prover_check_stores(it, solver, &facts, 0.2) == FOUND_PROOF;
    solver_close(solver);
    return holds;
}

// Often all that is left is that the MSL is undefined only where the SPIR-V is, in conditions too large for diagrams.
static bool solve_by_logic(Prover *it) {
    if (it->msl.stray_stores.count || !prover_can_use_solver(it))
        return false;
    Words facts = claim_defined(&it->spirv);
    Solver *solver = solver_open_propositional(&it->terms);
    bool holds = solver_ask(solver, &facts, &it->msl.obligations, it->seconds * 0.1) == SOLVER_NO;
    solver_close(solver);
    return holds;
}

// Whether the tactic could succeed where those before it have failed. `has_matched` says that one found the loops to
// correspond.
static bool is_worth_trying(const Prover *it, Tactic tactic, bool has_matched) {
    if (it->is_large && (!tactic.is_coarse || it->terms.nodes.count > MOST_TERMS))
        return false;
    if (tactic.free_rounds)
        return count_loops(it->msl_program) != count_loops(it->spirv_program);
    if (tactic.rotation == ROTATION_NONE)
        return true;
    return !has_matched &&
           (rotation_moves_any(it->msl_program, tactic.rotation) ||
            (tactic.rotation == ROTATION_PAST_TESTS && rotation_moves_any(it->spirv_program, tactic.rotation)));
}

Attempt inductive_try(Prover *it, uint64_t work) {
    // Free rounds are for a translator's own loops, such as those that copy arrays, which have no counterpart.
    static const Tactic tactics[] = {
        {0, true},  {0, true, ROTATION_PAST_FLAG},  {MOST_FREE_ROUNDS, true},  {0, true, ROTATION_PAST_TESTS},
        {0, false}, {0, false, ROTATION_PAST_FLAG}, {MOST_FREE_ROUNDS, false}, {0, false, ROTATION_PAST_TESTS}};
    const Tactic *nearest = NULL, *latest = NULL;
    bool holds = false, has_matched[2] = {0};
    // Only fine terms see that a failed try of a compare-exchange changes nothing, and coarse ones grow with each.
    size_t first = ir_count_atomics(it->msl_program, ATOMIC_COMPARE_EXCHANGE) ? COUNT_OF(tactics) / 2 : 0;
    for (size_t i = 0; i < COUNT_OF(tactics) && !holds; i++) {
        const Tactic *tactic = &tactics[(first + i) % COUNT_OF(tactics)];
        if (!is_worth_trying(it, *tactic, has_matched[tactic->is_coarse]))
            continue;
        bool matches = match_loops(it, *tactic, work);
        if (matches && !has_matched[tactic->is_coarse] && !(nearest && tactic->is_coarse))
            nearest = tactic;
        has_matched[tactic->is_coarse] |= matches;
        holds = matches && claim_is_settled(&it->msl);
        if (!holds && prover_try_concretely(it))
            return FOUND_WITNESS;
        holds = holds || (matches && tactic->is_coarse && solve_by_logic(it));
        it->is_large |= !i && it->terms.nodes.count > MOST_TERMS_TO_REFINE;
        latest = tactic;
    }
    bool has_loops = count_loops(it->spirv_program);
    holds = holds ||
            (has_loops && nearest && (nearest == latest || match_loops(it, *nearest, work)) && solve_by_induction(it));
    if (holds && has_loops && prover_try_past_proof(it))
        return FOUND_WITNESS;
    return holds && reach_is_ever_defined(it, work) ? FOUND_PROOF : FOUND_NOTHING;
}

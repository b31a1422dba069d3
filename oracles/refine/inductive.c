// Tries each tactic for a proof by induction; oracles/symbolic/induction.h has the argument.
#include "oracles/refine/prover.h"
#include "oracles/symbolic/invariant.h"

enum { MOST_FREE_ROUNDS = 256 };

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

Attempt inductive_try(Prover *it, uint64_t work) {
    // The last is for a translator's own loops, such as those that copy arrays, which have no counterpart.
    static const Tactic tactics[] = {{0, false}, {0, true}, {MOST_FREE_ROUNDS, false}};
    uint32_t loops = count_loops(it->spirv_program);
    uint32_t count = COUNT_OF(tactics) - (count_loops(it->msl_program) == loops);
    const Tactic *nearest = NULL;
    bool holds = false;
    for (const Tactic *tactic = tactics; tactic < tactics + count && !holds; tactic++) {
        if (match_loops(it, *tactic, work)) {
            holds = claim_is_settled(&it->msl);
            nearest = nearest ? nearest : tactic;
        }
        if (!holds && prover_try_concretely(it))
            return FOUND_WITNESS;
    }
    holds = holds || (loops && nearest && match_loops(it, *nearest, work) && solve_by_induction(it));
    if (holds && loops && prover_try_past_proof(it))
        return FOUND_WITNESS;
    return holds && reach_is_ever_defined(it, work) ? FOUND_PROOF : FOUND_NOTHING;
}

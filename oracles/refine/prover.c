// What the attempts share: the concrete trials, and the solver's time.
#include "oracles/refine/prover.h"

enum { TRIALS = 40, TRIALS_PAST_PROOF = 4, GROUP_TRIALS = 10, GROUP_FUEL = 200000 };
static const double least_solver_seconds = 0.002;

void prover_reach_step(const Prover *it, OracleStep step) {
    if (it->diagnostics->result->step < step)
        it->diagnostics->result->step = step;
}

bool prover_try_concretely(Prover *it) {
    prover_reach_step(it, STEP_CONCRETE);
    bool found = it->tried ? it->search.found != NULL
                           : search_trials(&it->search, TRIALS) || search_groups(&it->search, GROUP_TRIALS, GROUP_FUEL);
    it->tried = true;
    return found;
}

bool prover_try_past_proof(Prover *it) {
    return !it->tried && search_trials(&it->search, TRIALS_PAST_PROOF);
}

bool prover_try_floats(Prover *it) {
    enum { TRIALS_A_SECOND = 150, FUEL_A_SECOND = 400000 }; // of the solver's; they take about a fiftieth of its time
    bool found = !it->tried_guided && search_guided(&it->search, (uint32_t)(it->seconds * TRIALS_A_SECOND),
                                                    (uint64_t)(it->seconds * FUEL_A_SECOND));
    it->tried_guided = true;
    return found;
}

Answer prover_ask(Prover *it, Solver *solver, const Words *facts, const Words *goals, double share) {
    Answer answer = it->share_left > 0.01 ? solver_ask(solver, facts, goals, it->seconds * share) : SOLVER_GAVE_UP;
    it->share_left -= answer == SOLVER_GAVE_UP ? share : 0;
    return answer;
}

bool prover_can_use_solver(Prover *it) {
    it->reason = "the solver ran out of time";
    if (it->seconds < least_solver_seconds || it->share_left <= 0.01)
        return false;
    prover_reach_step(it, STEP_SOLVER);
    return true;
}

Attempt prover_check_stores(Prover *it, Solver *solver, const Words *facts, double share) {
    Answer answer =
        it->msl.stray_stores.count ? prover_ask(it, solver, facts, &it->msl.stray_stores, share) : SOLVER_NO;
    it->reason = answer == SOLVER_YES ? "the MSL may store to memory that the SPIR-V leaves alone or to its atomics, "
                                        "which only another invocation could tell"
                                      : "the solver ran out of time";
    return answer == SOLVER_NO ? FOUND_PROOF : FOUND_NOTHING;
}

bool prover_is_cut(const Prover *it) {
    return it->spirv.cut != TERM_FALSE && !it->spirv.induction;
}

bool prover_is_bounded(const Prover *it) {
    return prover_is_cut(it) || it->msl.limited || it->msl.cut_after_discard || it->small_images;
}

// What the attempts share: the concrete trials, and the solver's time.
#include "oracles/refine/case.h"

enum { TRIALS = 40, TRIALS_PAST_PROOF = 4 };
static const double least_solver_seconds = 0.002;

void case_reach_step(const Case *it, OracleStep step) {
    if (it->diagnostics->result->step < step)
        it->diagnostics->result->step = step;
}

bool case_try_concretely(Case *it) {
    case_reach_step(it, STEP_CONCRETE);
    bool found = it->tried ? it->search.found : search_trials(&it->search, TRIALS);
    it->tried = true;
    return found;
}

bool case_try_past_proof(Case *it) {
    return !it->tried && search_trials(&it->search, TRIALS_PAST_PROOF);
}

Answer case_ask(Case *it, Solver *solver, const Words *facts, const Words *goals, double share) {
    Answer answer = it->share_left > 0.01 ? solver_ask(solver, facts, goals, it->seconds * share) : SOLVER_GAVE_UP;
    it->share_left -= answer == SOLVER_GAVE_UP ? share : 0;
    return answer;
}

bool case_can_use_solver(Case *it) {
    it->doubt = "the solver ran out of time";
    if (it->seconds < least_solver_seconds || it->share_left <= 0.01)
        return false;
    case_reach_step(it, STEP_SOLVER);
    return true;
}

Attempt case_check_stores(Case *it, Solver *solver, const Words *facts, double share) {
    Answer answer = it->msl.stray_stores.count ? case_ask(it, solver, facts, &it->msl.stray_stores, share) : SOLVER_NO;
    it->doubt = answer == SOLVER_YES ? "the MSL may store to memory that the SPIR-V leaves alone or to its atomics, "
                                       "which only another invocation could tell"
                                     : "the solver ran out of time";
    return answer == SOLVER_NO ? FOUND_PROOF : FOUND_NOTHING;
}

bool case_is_cut(const Case *it) {
    return it->spirv.cut != TERM_FALSE && !it->spirv.induction;
}

bool case_is_bounded(const Case *it) {
    return case_is_cut(it) || it->msl.limited || it->msl.cut_after_discard || it->small_images;
}

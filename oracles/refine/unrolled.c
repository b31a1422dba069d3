// Unrolls the loops of both programs, and holds the MSL against the SPIR-V under each policy that may help.
#include "oracles/refine/counters.h"
#include "oracles/refine/prover.h"

// How much longer concrete runs may be where a counter is narrowed: enough to wrap one of 8 bits.
enum { FUEL_TO_WRAP = 16 };

static Words extended(Prover *it, const Words *facts) {
    return (Words){arena_copy(it->scratch, facts->items, facts->count * sizeof(Term)), facts->count, facts->count};
}

// Asks for a counterexample, and replays the model if there is one.
static Attempt refute(Prover *it, Solver *solver, const Words *facts, double share) {
    switch (prover_ask(it, solver, facts, &it->msl.obligations, share)) {
    case SOLVER_NO: return prover_check_stores(it, solver, facts, share);
    case SOLVER_GAVE_UP: it->reason = "the solver ran out of time"; return FOUND_NOTHING;
    default:
        it->reason = "no proof was found, and no input on which every device tells the programs apart";
        return search_replay(&it->search, solver_choose, solver) ? FOUND_WITNESS : FOUND_NOTHING;
    }
}

static Attempt solve(Prover *it) {
    if (prover_try_floats(it))
        return FOUND_WITNESS;
    if (!prover_can_use_solver(it))
        return FOUND_NOTHING;
    Words facts = claim_defined(&it->spirv);
    claim_race_free(&it->spirv, &facts);
    for (uint32_t i = 0; i < it->msl.assumptions.count; i++)
        vector_push(it->scratch, &facts, it->msl.assumptions.items[i]);
    Solver *solver = solver_open(&it->terms, true);
    Attempt result = refute(it, solver, &facts, 0.4);
    bool abstracted = solver_has_abstracted(solver);
    solver_close(solver);
    if (result != FOUND_NOTHING)
        return result;

    solver = solver_open(&it->terms, false);
    Words small = extended(it, &facts);
    bool has_images = claim_small_images(&it->terms, &small);
    if (it->msl.policy == POLICY_LOCKSTEP) { // a model of the plainest world is the likeliest to replay
        Words quiet = extended(it, &small);
        const char *reason = it->reason;
        claim_quiet(&it->terms, &quiet);
        result = refute(it, solver, &quiet, 0.2) == FOUND_WITNESS ? FOUND_WITNESS : FOUND_NOTHING;
        it->reason = reason;
    }
    if (result == FOUND_NOTHING && abstracted)
        result = refute(it, solver, &facts, 0.2);
    if (result == FOUND_NOTHING && abstracted && has_images) {
        result = refute(it, solver, &small, 0.2);
        it->small_images = result == FOUND_PROOF;
    }
    solver_close(solver);
    return result;
}

// Terms grow fast once the programs part ways, so a witness is sought before going on.
static bool has_witness(void *context) {
    return prover_try_concretely(context);
}

static bool gives_up_at_once(void *context) {
    prover_try_concretely(context);
    return true;
}

// With `terms_only`, it stops at anything that the terms do not settle.
static Attempt run_msl(Prover *it, Bounds bounds, Policy policy, bool terms_only) {
    it->msl = (Execution){&it->terms, it->msl_program,
                          bounds,     &it->spirv,
                          policy,     terms_only ? gives_up_at_once : has_witness,
                          it,         .ignores_guards = it->is_large};
    execute_program(&it->msl);
    if (it->search.found)
        return FOUND_WITNESS;
    if (it->msl.stopped) {
        it->reason = it->msl.stopped;
        return terms_only ? FOUND_NOTHING : FOUND_BOUND_TOO_HIGH;
    }
    claim_close(&it->spirv, &it->msl);
    if (claim_is_settled(&it->msl))
        return FOUND_PROOF;
    return prover_try_concretely(it) ? FOUND_WITNESS : terms_only ? FOUND_NOTHING : solve(it);
}

static uint32_t count_reads(const IrProgram *program) {
    return ir_count_atomics(program, ATOMIC_LOAD) + ir_count_atomics(program, ATOMIC_COMPARE_EXCHANGE);
}

static Attempt compare(Prover *it) {
    Bounds bounds = it->bounds;
    bounds.rounds = bounds.rounds < RETRY_ROUNDS ? RETRY_ROUNDS : bounds.rounds;
    bounds.work *= 3;
    Attempt result = FOUND_NOTHING;
    // Other policies can help only where the MSL has reads or barriers to spare.
    bool has_spare_reads = count_reads(it->msl_program) > count_reads(it->spirv_program);
    if (has_spare_reads) {
        result = run_msl(it, bounds, POLICY_LOCKSTEP, true);
        for (Policy policy = POLICY_LAZY; policy <= POLICY_EAGER && result == FOUND_NOTHING; policy++)
            result = run_msl(it, bounds, policy, false);
    }
    if (result == FOUND_NOTHING)
        result = run_msl(it, bounds, POLICY_LOCKSTEP, false);
    if (result == FOUND_NOTHING && !has_spare_reads && it->msl_program->barriers > it->spirv_program->barriers)
        result = run_msl(it, bounds, POLICY_EAGER, false);
    if (result != FOUND_NOTHING || has_spare_reads || it->msl.cut == TERM_FALSE || it->msl.cut == it->spirv.cut)
        return result;
    // The MSL's loops may be shaped so that they need a round more.
    bounds.rounds++;
    bounds.known_rounds++;
    return run_msl(it, bounds, POLICY_LOCKSTEP, false);
}

static Attempt try_bounds(Prover *it, Bounds bounds) {
    it->bounds = bounds;
    it->small_images = false;
    arena_reset(it->scratch);
    terms_begin(&it->terms, it->scratch);
    it->terms.is_frugal = it->terms.is_coarse = it->is_large;
    it->spirv = (Execution){&it->terms, it->spirv_program, bounds, .ignores_guards = it->is_large};
    execute_program(&it->spirv);
    if (it->spirv.stopped) {
        it->reason = it->spirv.stopped;
        return FOUND_BOUND_TOO_HIGH;
    }
    if (it->search.fuel < it->spirv.work * 2)
        it->search.fuel = it->spirv.work * 2;
    if (!it->spirv.exit) {
        bool was_cut = it->spirv.cut != TERM_FALSE;
        it->reason = was_cut ? "no path ends within the bound on loops" : "no input makes the module defined";
        return was_cut ? FOUND_BOUND_TOO_LOW : FOUND_NOTHING;
    }
    Attempt result = compare(it);
    if (result == FOUND_PROOF && prover_is_bounded(it) && prover_try_past_proof(it))
        return FOUND_WITNESS;
    return result == FOUND_PROOF ? reach_check(it) : result;
}

Attempt unrolled_try(Prover *it, uint64_t work) {
    Attempt result = try_bounds(it, (Bounds){3, 64, work});
    if (result == FOUND_BOUND_TOO_HIGH) {
        result = try_bounds(it, (Bounds){1, 2, work});
    } else if (result == FOUND_BOUND_TOO_LOW) {
        const char *reason = it->reason;
        result = try_bounds(it, (Bounds){17, 300, work});
        it->reason = result == FOUND_BOUND_TOO_HIGH ? reason : it->reason;
    }
    bool is_cut = result == FOUND_PROOF && prover_is_cut(it);
    uint32_t width = is_cut ? counters_find_narrowed(it->scratch, it->spirv_program, it->msl_program) : 0;
    if (!width)
        return result;
    it->reason = arena_format(
        it->diagnostics->arena,
        "a counter of the MSL wraps at %u bits, sooner than the SPIR-V's and past the bound on loops", width);
    it->search.fuel *= FUEL_TO_WRAP;
    return FOUND_NOTHING;
}

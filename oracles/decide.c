#include "oracles/decide.h"

#include "oracles/diagnose/unmatched.h"
#include "oracles/diagnose/witness.h"
#include "oracles/refine/prover.h"

enum { FUEL_PAST_BOUND = 300000, FUEL_BEFORE_UNKNOWN = 3000000 };
static const double default_solver_seconds = 2;

uint64_t decide_fuel(const IrProgram *program) {
    return 4000 + (uint64_t)program->instructions.count * 48;
}

static bool has_loop(const IrProgram *program) {
    for (IrBlock block = 0; block < program->blocks.count; block++)
        if (program->blocks.items[block].loop == block)
            return true;
    return false;
}

static void report_proof(const Prover *it) {
    OracleResult *result = it->diagnostics->result;
    result->verdict = prover_is_bounded(it) ? VERDICT_BOUNDED : VERDICT_EQUIVALENT;
    if (!prover_is_bounded(it)) {
        result->message = "proved for all inputs";
        return;
    }
    Text text = {it->diagnostics->arena};
    uint32_t rounds = UINT32_MAX;
    for (uint32_t block = 0; block < it->spirv_program->blocks.count; block++)
        rounds = it->spirv.allowed_rounds[block] < rounds ? it->spirv.allowed_rounds[block] : rounds;
    if (prover_is_cut(it))
        text_format(&text, ", loops that repeat up to %u times", rounds);
    if (it->msl.cut_after_discard)
        text_format(&text, ", loops that repeat up to %u times after a discard", it->msl.bounds.rounds);
    if (it->msl.limited)
        text_format(&text, ", up to %d failures of each compare-exchange", MOST_SPURIOUS_FAILURES);
    if (it->small_images)
        text_format(&text, ", images of up to %d texels a side", CLAIM_SMALL_SIDE);
    result->message = arena_format(it->diagnostics->arena, "proved for%s", text_string(&text) + 1);
}

void decide_verdict(Diagnostics *diagnostics, const OracleRequest *request, const IrProgram *spirv,
                    const IrProgram *msl) {
    Prover it = {diagnostics, spirv,
                 msl,         request->solver_seconds > 0 ? request->solver_seconds : default_solver_seconds,
                 &(Arena){0}, 1};
    search_begin(&it.search, diagnostics->arena, spirv, msl, decide_fuel(spirv), 1);
    prover_reach_step(&it, STEP_TERMS);
    uint64_t work = (uint64_t)(it.seconds * 5e5) + (uint64_t)spirv->instructions.count * 48 + 4000;
    // Induction finds no fault that unrolling does not, and faults are all that a quick result is for.
    Attempt attempt = request->quick ? FOUND_NOTHING : inductive_try(&it, work);
    if (attempt == FOUND_NOTHING)
        attempt = unrolled_try(&it, work);
    if (attempt == FOUND_PROOF && prover_is_bounded(&it) && !request->quick &&
        search_widely(&it.search, FUEL_PAST_BOUND))
        attempt = FOUND_WITNESS;
    if (attempt == FOUND_PROOF && conditions_hold(&it)) {
        report_proof(&it);
        // Unrolling has seen each loop end, or says that it has not. Induction speaks only of the runs that end.
        if (request->target && request->target->safety.bounds_loops && it.spirv.induction && has_loop(spirv))
            diagnostics_limit(diagnostics, "the bound that was asked for on loops that would not end");
        guarantees_report(&it);
    } else if (attempt == FOUND_WITNESS || prover_try_concretely(&it) ||
               (!request->quick && search_widely(&it.search, FUEL_BEFORE_UNKNOWN))) {
        prover_reach_step(&it, STEP_CONCRETE);
        diagnostics->result->verdict = VERDICT_DIVERGENT;
        witness_report(&it.search, diagnostics, request->quick);
    } else {
        diagnostics->result->verdict = VERDICT_UNKNOWN;
        diagnostics->result->message = it.reason;
        arena_free(it.scratch);
        if (!request->quick)
            unmatched_report(diagnostics, spirv, msl, work, it.is_large);
    }
    diagnostics->result->effort = it.spirv.work + it.msl.work + it.terms.steps + it.search.spent;
    search_end(&it.search);
    arena_free(it.scratch);
}

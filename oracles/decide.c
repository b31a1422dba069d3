#include "oracles/decide.h"

#include "oracles/prove/claim.h"
#include "oracles/prove/solver.h"
#include "oracles/run/describe.h"
#include "oracles/run/search.h"

enum { TRIALS = 40, TRIALS_PAST_BOUND = 4, REACHING_RUNS = 24, RETRY_ROUNDS = MOST_SPURIOUS_FAILURES + 1 };
enum { FUEL_PAST_BOUND = 300000, FUEL_BEFORE_UNKNOWN = 3000000 };
static const double default_solver_seconds = 2, least_solver_seconds = 0.002;

typedef enum {
    FOUND_NOTHING,
    FOUND_PROOF,
    FOUND_WITNESS,
    FOUND_BOUND_TOO_LOW,
    FOUND_BOUND_TOO_HIGH,
} Result;

typedef struct {
    Court *court;
    const IrProgram *spirv_program, *msl_program;
    double seconds;    // for the solver, in all
    Arena *scratch;    // for terms
    double share_left; // of those seconds; only queries that give up are charged
    Search search;
    bool tried; // the concrete trials
    Terms terms;
    Bounds bounds;
    Execution spirv, msl;
    bool small_images; // the proof holds only for those
    const char *doubt; // why nothing was found
} Case;

uint64_t decide_fuel(const IrProgram *program) {
    return 4000 + (uint64_t)program->instructions.count * 48;
}

static void reach_step(const Case *it, OracleStep step) {
    if (it->court->ruling->step < step)
        it->court->ruling->step = step;
}

static bool try_concretely(Case *it) {
    reach_step(it, STEP_CONCRETE);
    bool found = it->tried ? it->search.found : search_trials(&it->search, TRIALS);
    it->tried = true;
    return found;
}

static Words extended(Case *it, const Words *facts) {
    return (Words){arena_copy(it->scratch, facts->items, facts->count * sizeof(Term)), facts->count, facts->count};
}

static Answer ask(Case *it, Solver *solver, const Words *facts, const Words *goals, double share) {
    Answer answer = it->share_left > 0.01 ? solver_ask(solver, facts, goals, it->seconds * share) : SOLVER_GAVE_UP;
    it->share_left -= answer == SOLVER_GAVE_UP ? share : 0;
    return answer;
}

static bool can_use_solver(Case *it) {
    it->doubt = "the solver ran out of time";
    if (it->seconds < least_solver_seconds || it->share_left <= 0.01)
        return false;
    reach_step(it, STEP_SOLVER);
    return true;
}

// Asks for a counterexample, and replays the model if there is one.
static Result refute(Case *it, Solver *solver, const Words *facts, double share) {
    switch (ask(it, solver, facts, &it->msl.obligations, share)) {
    case SOLVER_NO: return FOUND_PROOF;
    case SOLVER_GAVE_UP: it->doubt = "the solver ran out of time"; return FOUND_NOTHING;
    default:
        it->doubt = "the programs may differ, but no input shows it on replay: rounding, an opaque function or a data "
                    "race could explain the difference";
        return search_replay(&it->search, solver_choose, solver) ? FOUND_WITNESS : FOUND_NOTHING;
    }
}

static Result solve(Case *it) {
    if (!can_use_solver(it))
        return FOUND_NOTHING;
    Words facts = claim_defined(&it->spirv);
    claim_race_free(&it->spirv, &facts);
    for (uint32_t i = 0; i < it->msl.assumptions.count; i++)
        vector_push(it->scratch, &facts, it->msl.assumptions.items[i]);
    Solver *solver = solver_open(&it->terms, true);
    Result result = refute(it, solver, &facts, 0.4);
    bool abstracted = solver_has_abstracted(solver);
    solver_close(solver);
    if (result != FOUND_NOTHING)
        return result;

    solver = solver_open(&it->terms, false);
    Words small = extended(it, &facts);
    bool has_images = claim_small_images(&it->terms, &small);
    if (it->msl.policy == POLICY_LOCKSTEP) { // a model of the plainest world is the likeliest to replay
        Words quiet = extended(it, &small);
        const char *doubt = it->doubt;
        claim_quiet(&it->terms, &quiet);
        result = refute(it, solver, &quiet, 0.2) == FOUND_WITNESS ? FOUND_WITNESS : FOUND_NOTHING;
        it->doubt = doubt;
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
    return try_concretely(context);
}

static bool gives_up_at_once(void *context) {
    try_concretely(context);
    return true;
}

// With `terms_only`, it stops at anything that the terms do not settle.
static Result run_msl(Case *it, Bounds bounds, Policy policy, bool terms_only) {
    it->msl = (Execution){
        &it->terms, it->msl_program, bounds, &it->spirv, policy, terms_only ? gives_up_at_once : has_witness, it};
    execute_program(&it->msl);
    if (it->search.found)
        return FOUND_WITNESS;
    if (it->msl.stopped) {
        it->doubt = it->msl.stopped;
        return terms_only ? FOUND_NOTHING : FOUND_BOUND_TOO_HIGH;
    }
    claim_close(&it->spirv, &it->msl);
    if (!it->msl.obligations.count)
        return FOUND_PROOF;
    return try_concretely(it) ? FOUND_WITNESS : terms_only ? FOUND_NOTHING : solve(it);
}

static uint32_t count_reads(const IrProgram *program) {
    return ir_count_atomics(program, ATOMIC_LOAD) + ir_count_atomics(program, ATOMIC_COMPARE_EXCHANGE);
}

static Result compare(Case *it) {
    Bounds bounds = it->bounds;
    bounds.rounds = bounds.rounds < RETRY_ROUNDS ? RETRY_ROUNDS : bounds.rounds;
    bounds.work *= 3;
    Result result = FOUND_NOTHING;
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

static bool is_within_bounds(const Case *it, const Machine *machine) {
    for (uint32_t block = 0; block < it->spirv_program->blocks.count; block++)
        if (machine->most_rounds[block] > it->spirv.allowed_rounds[block])
            return false;
    return true;
}

static bool is_bounded(const Case *it) {
    return it->spirv.cut != TERM_FALSE || it->msl.limited || it->msl.cut_after_discard || it->small_images;
}

// The atomics that a bound may have hidden, as flags; returns how many.
static uint32_t find_suspects(Case *it, bool *suspect) {
    const IrProgram *program = it->spirv_program;
    uint32_t count = 0;
    for (uint32_t b = 0; (it->spirv.cut != TERM_FALSE || it->small_images) && b < program->blocks.count; b++) {
        const IrBasicBlock *block = &program->blocks.items[b];
        for (IrValue i = block->first; block->rank != IR_NONE && i < block->end; i++) {
            const IrInstruction *instruction = &program->instructions.items[i];
            if (instruction->kind == IR_ATOMIC && (it->small_images || !it->spirv.before_any_cut[instruction->index])) {
                suspect[instruction->index] = true;
                count++;
            }
        }
    }
    return count;
}

// Whether some input within the bounds makes the SPIR-V defined and the goal true.
static Answer can_hold(Case *it, Term goal) {
    if (!goal)
        return SOLVER_NO;
    if (!can_use_solver(it))
        return SOLVER_GAVE_UP;
    Words facts = claim_defined(&it->spirv);
    if (it->small_images)
        claim_small_images(&it->terms, &facts);
    Solver *solver = solver_open(&it->terms, false);
    Answer answer = ask(it, solver, &facts, &(Words){&goal, 1}, 0.4);
    // Terms do not know that workgroup memory starts undefined; a concrete run does.
    if (answer == SOLVER_YES && goal == TERM_TRUE) {
        Inputs inputs = {it->scratch, solver_choose, solver};
        Machine machine = {it->spirv_program, it->scratch, &inputs, it->search.fuel, .lenient = true};
        machine_run(&machine);
        answer = machine.ending == ENDED_UNINITIALISED ? SOLVER_NO : answer;
    }
    solver_close(solver);
    return answer;
}

// A proof about no input, or one whose bound hides an atomic, is no proof.
static Result check_reach(Case *it) {
    const IrProgram *program = it->spirv_program;
    bool *suspect = arena_array(it->scratch, bool, program->atomics.count), defined = false;
    uint32_t suspects = find_suspects(it, suspect);
    for (uint32_t run = 0; run < REACHING_RUNS && (!defined || suspects) && !it->small_images; run++) {
        const Machine *machine = search_defined_run(&it->search, true, false);
        if (!machine || !is_within_bounds(it, machine))
            continue;
        defined = true;
        for (uint32_t i = 0; i < machine->steps.count; i++) {
            const IrAtomic *atomic = machine->steps.items[i].atomic;
            if (atomic && suspect[atomic - program->atomics.items]) {
                suspect[atomic - program->atomics.items] = false;
                suspects--;
            }
        }
    }
    Answer answer = defined ? SOLVER_YES : can_hold(it, TERM_TRUE);
    it->doubt = answer == SOLVER_GAVE_UP      ? "no input was found that makes the module defined"
                : it->spirv.cut == TERM_FALSE ? "no input makes the module defined"
                                              : "no input makes the module defined and ends its loops within the bound";
    for (uint32_t i = 0; answer == SOLVER_YES && i < program->atomics.count; i++) {
        if (suspect[i] && (answer = can_hold(it, it->spirv.reached[i])) != SOLVER_YES)
            it->doubt = "an atomic cannot be reached within the bound on loops";
    }
    if (answer == SOLVER_YES)
        return FOUND_PROOF;
    return answer == SOLVER_NO && it->spirv.cut != TERM_FALSE ? FOUND_BOUND_TOO_LOW : FOUND_NOTHING;
}

static Result try_bounds(Case *it, Bounds bounds) {
    it->bounds = bounds;
    it->small_images = false;
    arena_reset(it->scratch);
    terms_begin(&it->terms, it->scratch);
    it->spirv = (Execution){&it->terms, it->spirv_program, bounds};
    execute_program(&it->spirv);
    if (it->spirv.stopped) {
        it->doubt = it->spirv.stopped;
        return FOUND_BOUND_TOO_HIGH;
    }
    if (it->search.fuel < it->spirv.work * 2)
        it->search.fuel = it->spirv.work * 2;
    if (!it->spirv.exit) {
        bool was_cut = it->spirv.cut != TERM_FALSE;
        it->doubt = was_cut ? "no path ends within the bound on loops" : "no input makes the module defined";
        return was_cut ? FOUND_BOUND_TOO_LOW : FOUND_NOTHING;
    }
    Result result = compare(it);
    if (result == FOUND_PROOF && is_bounded(it) && !it->tried && search_trials(&it->search, TRIALS_PAST_BOUND))
        return FOUND_WITNESS;
    return result == FOUND_PROOF ? check_reach(it) : result;
}

// Proofs speak only of the outputs that both programs have. False if the MSL lacks one that it has no reason to.
static bool check_outputs(Case *it) {
    const IrProgram *spirv = it->spirv_program, *msl = it->msl_program;
    for (const IrOutput *ours = spirv->outputs.items; ours < vector_end(&spirv->outputs); ours++) {
        const IrOutput *theirs = ir_find_output(msl, ours->is_built_in, ours->index, ours->lane);
        if ((theirs && theirs->width == ours->width) ||
            state_get(it->spirv.exit, execute_slot(&it->spirv, ours->slot)).poison == TERM_TRUE)
            continue;
        const char *message =
            arena_format(it->court->arena, "the MSL has no counterpart of %s", describe_output(it->scratch, ours));
        // Metal lets a vertex function either write memory or return outputs, and pipelines turn some built-ins off.
        bool returns_nothing = spirv->world->stage == SpvExecutionModelVertex && !msl->outputs.count;
        if (!returns_nothing && (theirs || !ours->is_built_in || ours->index == SpvBuiltInPosition)) {
            it->doubt = message;
            return false;
        }
        court_note(it->court, "dropped-output", 0, message);
    }
    return true;
}

static void report_proof(const Case *it) {
    Ruling *ruling = it->court->ruling;
    ruling->verdict = is_bounded(it) ? VERDICT_BOUNDED : VERDICT_EQUIVALENT;
    if (!is_bounded(it)) {
        ruling->message = "proved for all inputs";
        return;
    }
    Text text = {it->court->arena};
    uint32_t rounds = UINT32_MAX;
    for (uint32_t block = 0; block < it->spirv_program->blocks.count; block++)
        rounds = it->spirv.allowed_rounds[block] < rounds ? it->spirv.allowed_rounds[block] : rounds;
    if (it->spirv.cut != TERM_FALSE)
        text_format(&text, ", loops that repeat up to %u times", rounds);
    if (it->msl.cut_after_discard)
        text_format(&text, ", loops that repeat up to %u times after a discard", it->msl.bounds.rounds);
    if (it->msl.limited)
        text_format(&text, ", up to %d failures of each compare-exchange", MOST_SPURIOUS_FAILURES);
    if (it->small_images)
        text_format(&text, ", images of up to %d texels a side", CLAIM_SMALL_SIDE);
    ruling->message = arena_format(it->court->arena, "proved for%s", text_string(&text) + 1);
}

void decide_verdict(Court *court, const OracleRequest *request, const IrProgram *spirv, const IrProgram *msl) {
    Case it = {court,       spirv, msl, request->solver_seconds > 0 ? request->solver_seconds : default_solver_seconds,
               &(Arena){0}, 1};
    search_begin(&it.search, court->arena, spirv, msl, decide_fuel(spirv), 1);
    reach_step(&it, STEP_TERMS);
    uint64_t work = (uint64_t)(it.seconds * 5e5) + (uint64_t)spirv->instructions.count * 48 + 4000;
    Result result = try_bounds(&it, (Bounds){3, 64, work});
    if (result == FOUND_BOUND_TOO_HIGH) {
        result = try_bounds(&it, (Bounds){1, 2, work});
    } else if (result == FOUND_BOUND_TOO_LOW) {
        const char *doubt = it.doubt;
        result = try_bounds(&it, (Bounds){17, 300, work});
        it.doubt = result == FOUND_BOUND_TOO_HIGH ? doubt : it.doubt;
    }
    if (result == FOUND_PROOF && is_bounded(&it) && !request->quick && search_widely(&it.search, FUEL_PAST_BOUND))
        result = FOUND_WITNESS;
    if (result == FOUND_PROOF && it.msl.spins_after_discard) {
        result = FOUND_NOTHING;
        it.doubt = "if a fragment runs on after discard_fragment(), it enters a loop that may never end";
    }
    if (result == FOUND_PROOF && check_outputs(&it)) {
        report_proof(&it);
    } else if (result == FOUND_WITNESS || try_concretely(&it) ||
               (!request->quick && search_widely(&it.search, FUEL_BEFORE_UNKNOWN))) {
        reach_step(&it, STEP_CONCRETE);
        search_report(&it.search, court, request->quick);
    } else {
        court->ruling->verdict = VERDICT_UNKNOWN;
        court->ruling->message = it.doubt;
    }
    court->ruling->effort = it.spirv.work + it.msl.work + it.terms.steps + it.search.spent;
    search_end(&it.search);
    arena_free(it.scratch);
}

// The search for a matching under which every check passes, and the lawful translations that no matching shows.
#include "oracles/refine/comparison.h"

enum { MOST_MATCHINGS = 128, MOST_RELAXED_RUNS = 24, MOST_RESTRICTIONS = 3 };

// An atomic that leaves the same value may stand for a plain store.
static bool replaces_plain_store(const Comparison *comparison) {
    const Trace *spirv = &comparison->spirv;
    const Step *step = trace_step(&comparison->msl, comparison->violation.blocker);
    if (!step)
        return false;
    const Write *write = memory_last_write(&spirv->memory, step->action.access.stored, UINT32_MAX);
    for (; write; write = memory_previous_write(&spirv->memory, write))
        if (write->after == (uint32_t)step->action.left.bits &&
            invocation_instruction(&spirv->self, write->instruction)->kind == IR_STORE)
            return true;
    return false;
}

// A promoted access is a plain one, which needs no step of its own: the MSL may merge it with others, or leave it out.
// That it has none is no fault if nothing is released and the runs end alike, or differ by what others wrote.
static bool lacks_only_promoted_step(Comparison *comparison) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    const Step *step = trace_step(spirv, comparison->violation.step);
    if (!step || !step->action.atomic->was_plain || msl->self.ending != ENDED_WELL || spirv->self.program->synchronizes)
        return false;
    return spirv->memory.uses_others || msl->memory.uses_others || checks_end_alike(comparison);
}

// The race of a guess is let pass to try the compare-exchange's failing path, not to say when the guess was made.
static bool repeats_racy_guess(const Comparison *comparison) {
    const Memory *spirv = &comparison->spirv.memory, *msl = &comparison->msl.memory;
    for (const Read *ours = spirv->reads.items; spirv->guessed && ours < vector_end(&spirv->reads); ours++)
        for (const Read *theirs = msl->reads.items; theirs < vector_end(&msl->reads); theirs++)
            if (place_equal(ours->access.stored, theirs->access.stored) && ours->value != theirs->value)
                return true;
    return false;
}

// The MSL may give workgroup memory a first value, as VK_KHR_zero_initialize_workgroup_memory does. Where the SPIR-V
// loads such a cell, another invocation has overwritten it since, or the SPIR-V is undefined.
static bool initializes_word(const Comparison *comparison, Place word, uint32_t spirv_writes) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    word.offset &= ~3ULL;
    const Write *first = memory_last_write(&msl->memory, word, UINT32_MAX);
    while (first && first->previous)
        first = memory_previous_write(&msl->memory, first);
    return first && !first->was_defined && invocation_instruction(&msl->self, first->instruction)->kind == IR_STORE &&
           (!first->after || msl->self.program->barriers > spirv->self.program->barriers) &&
           !memory_last_write(&spirv->memory, word, spirv_writes);
}

static bool initializes_loaded_cell(const Comparison *comparison) {
    const Trace *spirv = &comparison->spirv;
    bool does = false;
    for (const Read *read = spirv->memory.reads.items; read < vector_end(&spirv->memory.reads); read++)
        does |= initializes_word(comparison, read->access.stored, read->writes);
    for (const Step *step = spirv->steps.items; step < vector_end(&spirv->steps); step++) {
        const Action *action = &step->action;
        if (action->atomic && action->atomic->kind != ATOMIC_STORE)
            does |=
                initializes_word(comparison, action->access.stored,
                                 step->writes - (action->atomic->kind == ATOMIC_LOAD ? 0 : action->access.size / 4));
    }
    return does;
}

// Of the matchings that fail, the one that gets furthest is kept. A race that is let pass must stay in view.
static bool gets_further(const Comparison *attempt, const Comparison *best) {
    if (attempt->spirv.memory.guessed != best->spirv.memory.guessed)
        return attempt->spirv.memory.guessed;
    return attempt->violation.step > best->violation.step;
}

// `restricted` is set if it must be run again, because other invocations wrote at a point that only one program has.
static CheckResult try_matchings(Comparison *comparison, Words *restricted) {
    trace_run(&comparison->msl);
    comparison->spent += comparison->msl.self.spent;
    const Comparison start = *comparison;
    Choices choices = {0};
    CheckResult result = CHECK_INCONCLUSIVE;
    for (uint32_t count = 0; count < MOST_MATCHINGS; count++) {
        Comparison attempt = start;
        attempt.spent = comparison->spent;
        match_run(&attempt, &choices);
        const Trace *spirv = &attempt.spirv;
        // A witness is an input on which the SPIR-V is defined, ends and has no race. Another matching may avoid the
        // race, but only by matching steps that merely look alike.
        bool is_defined = spirv->self.ending == ENDED_WELL;
        CheckResult own = is_defined ? checks_run(&attempt) : CHECK_INCONCLUSIVE;
        own = own == CHECK_FAILS && spirv->memory.racy ? CHECK_INCONCLUSIVE : own;
        bool is_mismatched = !is_defined && !spirv->memory.racy && attempt.violation.step < spirv->steps.count;
        bool settles = own != CHECK_FAILS && !is_mismatched;
        comparison->spent = attempt.spent += spirv->self.spent;
        Words shared;
        if (own != CHECK_PASSES && !match_changes_are_shared(&attempt, &shared)) {
            *restricted = shared;
            return CHECK_INCONCLUSIVE;
        }
        if (!count || settles || gets_further(&attempt, comparison)) {
            *comparison = attempt;
            result = own;
        }
        if (settles || !match_choose_next(&choices))
            return result;
    }
    return CHECK_INCONCLUSIVE;
}

// The matching in order has failed. That stands if no run of the SPIR-V that uses the freedom of its relaxed atomics
// does what the MSL did. `start` has the SPIR-V's trace before any run.
static CheckResult try_relaxed(Comparison *comparison, const Comparison *start) {
    Choices choices = {0};
    for (uint32_t count = 0; count < MOST_RELAXED_RUNS; count++) {
        Comparison attempt = {comparison->msl, start->spirv};
        bool agrees = relaxed_run(&attempt, &choices);
        Ending ending = attempt.spirv.self.ending;
        bool is_undefined = attempt.spirv.memory.racy || attempt.spirv.self.has_chosen ||
                            (ending > ENDED_WELL && ending <= ENDED_UNDEFINED);
        CheckResult result = agrees && ending == ENDED_WELL ? checks_run(&attempt) : CHECK_FAILS;
        comparison->spent += attempt.spent + attempt.spirv.self.spent;
        Words shared;
        comparison->is_too_busy = attempt.spirv.memory.racy || !match_changes_are_shared(&attempt, &shared);
        if (is_undefined || result != CHECK_FAILS || comparison->is_too_busy)
            return CHECK_INCONCLUSIVE;
        if (attempt.violation.check == CHECK_ORDERING) { // all else agrees, so this is the fault
            attempt.spent = comparison->spent;
            *comparison = attempt;
            return CHECK_FAILS;
        }
        if (!match_choose_next(&choices))
            return CHECK_FAILS;
    }
    comparison->is_too_busy = true;
    return CHECK_INCONCLUSIVE;
}

static CheckResult compare_alone(Comparison *comparison, Placements *placements) {
    const IrProgram *spirv = comparison->spirv.self.program;
    // Metal's relaxed atomics are taken to order memory as the SPIR-V's do.
    for (const IrAtomic *atomic = spirv->atomics.items; atomic < vector_end(&spirv->atomics); atomic++)
        comparison->msl.atomic_changes |= atomic->covers;
    // Workgroup memory counts as set after a barrier, and a lost barrier must not pass for a use of what is not.
    comparison->msl.has_garbage = spirv->synchronizes;
    Comparison start = *comparison;
    CheckResult result = CHECK_INCONCLUSIVE;
    for (uint32_t round = 0; round <= MOST_RESTRICTIONS; round++) {
        Words *restricted = arena_new(start.msl.self.arena, Words);
        *comparison = start;
        result = try_matchings(comparison, restricted);
        if (!restricted->count)
            break;
        start.msl.changes = restricted;
        start.spent = comparison->spent;
    }
    if (result != CHECK_FAILS || comparison->spirv.self.has_chosen)
        return result;
    if (replaces_plain_store(comparison) || lacks_only_promoted_step(comparison) || repeats_racy_guess(comparison) ||
        initializes_loaded_cell(comparison))
        return CHECK_INCONCLUSIVE;
    if (layout_check(comparison, placements) == CHECK_INCONCLUSIVE)
        return CHECK_INCONCLUSIVE;
    Check check = comparison->violation.check;
    if (check == CHECK_TEXEL_LAYOUT)
        return CHECK_FAILS;
    if (check != CHECK_ORDERING && spirv->atomics.count && try_relaxed(comparison, &start) != CHECK_FAILS)
        return CHECK_INCONCLUSIVE;
    return CHECK_FAILS;
}

// The failure must come again with the values that the rest of the workgroup really stores.
static CheckResult compare_among_peers(Comparison *comparison, Comparison real, Placements *placements) {
    PeerValues peers = workgroup_find_peer_values(comparison, &real.spirv, &real.msl);
    if (peers != PEERS_KNOWN)
        return peers == PEERS_UNKNOWN ? CHECK_INCONCLUSIVE : CHECK_FAILS;
    real.spent = comparison->spent;
    bool fails = compare_alone(&real, placements) == CHECK_FAILS && !real.spirv.memory.has_left_peer_reads;
    comparison->spent = real.spent;
    // A load that is moved past a barrier gives another value only if others run ahead, which they did not here.
    if (fails && real.violation.check != CHECK_ORDERING)
        *comparison = real;
    return fails ? CHECK_FAILS : CHECK_INCONCLUSIVE;
}

CheckResult comparison_run(Comparison *comparison, Placements *placements) {
    const Comparison start = *comparison;
    CheckResult result = compare_alone(comparison, placements);
    if (result != CHECK_FAILS || comparison->spirv.self.has_chosen || comparison->violation.check == CHECK_TEXEL_LAYOUT)
        return result;
    return workgroup_confirms(comparison) ? compare_among_peers(comparison, start, placements) : CHECK_INCONCLUSIVE;
}

// Runs the SPIR-V against a trace of the MSL. Each atomic must match an MSL step, in order, on the same cell and with
// the same effect; steps that change nothing may be passed over. Barriers take no part in that: see ordering.c.
#include "oracles/refine/comparison.h"

enum { MOST_CANDIDATES = 128 };

typedef struct {
    Comparison *comparison;
    Trace *spirv;
    const Trace *msl;
    Choices *choices;
    uint32_t chosen;       // how many choices this run has made
    uint32_t next;         // the MSL's first step that is neither matched nor passed over
    uint32_t next_barrier; // the first that no barrier has taken its changes from
    bool has_diverged;
} Matcher;

static uint32_t first_blocker(const Matcher *matcher) {
    uint32_t step = matcher->next;
    while (step < matcher->msl->steps.count && action_is_silent(&matcher->msl->steps.items[step].action))
        step++;
    return step;
}

static void stop_matching(Matcher *matcher) {
    matcher->has_diverged = true;
    matcher->comparison->violation =
        (Violation){.step = matcher->spirv->steps.count, .next = matcher->next, .blocker = first_blocker(matcher)};
}

// Moves past the MSL's steps before `end`, meeting what other invocations wrote just before each.
static void pass_over(Matcher *matcher, uint32_t end, uint32_t tolerated) {
    for (const Step *theirs; matcher->next < end && (theirs = trace_step(matcher->msl, matcher->next)); matcher->next++)
        if (theirs->interfered)
            memory_interfere(&matcher->spirv->memory, &theirs->action.access, theirs->action.seen.bits, tolerated);
}

static bool can_stand_for(const Step *theirs, const Action *ours, bool result_is_used) {
    // A store cannot have returned what another invocation wrote just before it.
    if (!action_same_cell(&theirs->action, ours) ||
        (theirs->action.atomic->kind == ATOMIC_STORE && theirs->interfered && result_is_used))
        return false;
    Value left = action_effect(ours, theirs->action.seen);
    return left.bits == theirs->action.left.bits || left.inexact || theirs->action.left.inexact;
}

// The MSL step that stands for the atomic in this run, or IR_NONE. Later runs take the other candidates.
static uint32_t choose_match(Matcher *matcher, const Action *ours) {
    const Step *steps = matcher->msl->steps.items;
    uint32_t blocker = first_blocker(matcher), count = 0, candidates[MOST_CANDIDATES];
    bool differs = true, is_used = ours->atomic->kind != ATOMIC_STORE &&
                                   !invocation_instruction(&matcher->spirv->self, ours->instruction)->is_dead;
    for (uint32_t i = matcher->next; i <= blocker && i < matcher->msl->steps.count && count < MOST_CANDIDATES; i++) {
        const Action *theirs = &steps[i].action;
        differs |= steps[i].interfered || theirs->left.inexact || i == blocker || ours->covers ||
                   (count && theirs->atomic && theirs->seen.bits != steps[candidates[count - 1]].action.seen.bits);
        // Of two silent steps that see the same, the earlier leaves every later choice open.
        if (differs && can_stand_for(&steps[i], ours, is_used)) {
            candidates[count++] = i;
            differs = false;
        }
    }
    if (count < 2)
        return count ? candidates[0] : IR_NONE;
    return candidates[match_choose(matcher->spirv->self.arena, matcher->choices, &matcher->chosen, count)];
}

uint32_t match_choose(Arena *arena, Choices *choices, uint32_t *chosen, uint32_t count) {
    if (*chosen == choices->taken.count)
        vector_push(arena, &choices->taken, 0);
    uint32_t choice = choices->taken.items[(*chosen)++];
    if (choice + 1 < count)
        choices->open = *chosen;
    return choice < count ? choice : count - 1;
}

bool match_choose_next(Choices *choices) {
    choices->taken.count = choices->open;
    if (choices->open)
        vector_last(&choices->taken)++;
    return choices->open;
}

// Shaders guess a cell's value with one plain load before they compare-exchange it, and expect the guess to fail.
uint32_t match_tolerated_race(const Memory *memory, const Action *action) {
    uint32_t count = 0;
    for (uint32_t i = memory->reads.count; i-- > 0 && memory->reads.items[i].steps == memory->steps;)
        count += place_equal(memory->reads.items[i].access.stored, action->access.stored);
    return action->atomic->kind == ATOMIC_COMPARE_EXCHANGE && count <= 1 ? PLAIN_READ : 0;
}

bool match_is_left_out(const Trace *spirv, const Trace *msl, const Action *action) {
    return action->atomic->kind == ATOMIC_LOAD && invocation_instruction(&spirv->self, action->instruction)->is_dead &&
           ir_count_atomics(msl->self.program, ATOMIC_LOAD) < ir_count_atomics(spirv->self.program, ATOMIC_LOAD);
}

static void match_atomic(Matcher *matcher, Step *step) {
    const Action *ours = &step->action;
    if (match_is_left_out(matcher->spirv, matcher->msl, ours))
        return;
    Memory *memory = &matcher->spirv->memory;
    uint32_t tolerated = match_tolerated_race(memory, ours);
    step->match = choose_match(matcher, ours);
    if (step->match == IR_NONE) {
        bool is_used = invocation_instruction(&matcher->spirv->self, ours->instruction)->is_used;
        if (ours->atomic->kind == ATOMIC_LOAD && !is_used && !ours->covers)
            return; // nothing can tell whether it ran
        stop_matching(matcher);
        pass_over(matcher, matcher->comparison->violation.blocker + 1, tolerated);
        return;
    }
    pass_over(matcher, step->match + 1, tolerated);
    const Step *theirs = &matcher->msl->steps.items[step->match];
    Value seen = memory_load(memory, &ours->access, false, 0);
    if (seen.bits != theirs->action.seen.bits && !seen.inexact && !theirs->action.seen.inexact &&
        ours->atomic->kind != ATOMIC_STORE) {
        stop_matching(matcher);
        matcher->comparison->violation.blocker = step->match;
        matcher->comparison->reads_other_value = true;
    }
}

// Whether the step repeats one that the MSL never takes. Others may then go on writing, so that a wait can end.
static bool waits_alone(const Matcher *matcher, const Step *step) {
    const Violation *violation = &matcher->comparison->violation;
    const Step *first = trace_step(matcher->spirv, violation->step);
    const Invocation *msl = &matcher->msl->self;
    return !matcher->comparison->reads_other_value && first && first->action.instruction == step->action.instruction &&
           (msl->ending == ENDED_WELL || (msl->spins_locally && violation->blocker == matcher->msl->steps.count));
}

static bool is_memory_barrier(const Step *step, uint64_t phase) {
    return !step->action.atomic && step->action.covers & MEMORY_ALL && step->phase == phase;
}

// Other invocations write at the same point of both runs: the same barrier in turn after the same writes.
uint32_t match_same_barrier(const Comparison *comparison, uint32_t *from) {
    for (uint32_t i = *from; i < comparison->msl.steps.count; i++) {
        if (is_memory_barrier(&comparison->msl.steps.items[i], comparison->spirv.memory.phase)) {
            *from = i + 1;
            return i;
        }
    }
    return IR_NONE;
}

void match_run(Comparison *comparison, Choices *choices) {
    Matcher matcher = {comparison, &comparison->spirv, &comparison->msl, choices};
    choices->open = 0;
    trace_begin(matcher.spirv);
    for (Step step; trace_next(matcher.spirv, &step);) {
        if (!step.action.atomic)
            step.match =
                step.action.covers & MEMORY_ALL ? match_same_barrier(comparison, &matcher.next_barrier) : IR_NONE;
        else if (!matcher.has_diverged)
            match_atomic(&matcher, &step);
        else if (waits_alone(&matcher, &step))
            trace_interfere(matcher.spirv, &step);
        step.changes = step.match == IR_NONE ? 0 : matcher.msl->steps.items[step.match].changes & step.action.covers;
        trace_perform(matcher.spirv, &step, step.match);
    }
    if (!matcher.has_diverged) {
        stop_matching(&matcher);
        pass_over(&matcher, comparison->violation.blocker, 0);
    }
    memory_settle(&matcher.spirv->memory);
}

bool match_signals_others(const Trace *spirv) {
    for (uint32_t i = 0; i < spirv->steps.count; i++) {
        const Action *action = &spirv->steps.items[i].action;
        if (action->wait || (action->atomic && (i || action->covers)))
            return true;
    }
    return false;
}

// Those of one phase are together: from `index`, it looks only as far as the phase lasts.
static uint32_t count_memory_barriers(const Trace *trace, uint32_t index) {
    uint64_t phase = trace->steps.items[index].phase;
    uint32_t count = 0;
    while (index && trace->steps.items[index - 1].phase == phase)
        index--;
    for (; index < trace->steps.count && trace->steps.items[index].phase == phase; index++)
        count += is_memory_barrier(&trace->steps.items[index], phase);
    return count;
}

// Whether two barriers are at the same point beyond reason: neither program has one more in that phase, and no atomic
// lies on different sides of them.
static bool is_same_point(const Comparison *comparison, uint32_t index) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    uint32_t match = spirv->steps.items[index].match;
    for (uint32_t i = 0; i < spirv->steps.count; i++) {
        const Step *step = &spirv->steps.items[i];
        if (step->action.atomic && step->match != IR_NONE && (i < index) != (step->match < match))
            return false;
    }
    // Runs that part ways may meet as many by chance, so the programs' text must agree too. One that is cut short has
    // met more or fewer.
    bool is_cut_short = msl->self.ending != ENDED_WELL && msl->steps.items[match].phase == msl->memory.phase;
    return msl->self.program->memory_barriers == spirv->self.program->memory_barriers &&
           (is_cut_short || count_memory_barriers(spirv, index) == count_memory_barriers(msl, match));
}

static bool changed_only(const Memory *memory, const Words *classes) {
    for (const SyncPoint *point = memory->points.items; point < vector_end(&memory->points); point++)
        if (point->changed && (!classes || point->changed & ~classes->items[point->step]))
            return false;
    return true;
}

bool match_changes_are_shared(const Comparison *comparison, Words *shared) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    if (changed_only(&spirv->memory, NULL) && changed_only(&msl->memory, NULL))
        return true;
    *shared = (Words){arena_array(spirv->self.arena, uint32_t, msl->steps.count), msl->steps.count};
    for (uint32_t i = 0, count = match_signals_others(spirv) ? spirv->steps.count : 0; i < count; i++) {
        const Step *step = &spirv->steps.items[i];
        if (step->changes && (step->action.atomic || is_same_point(comparison, i)))
            shared->items[step->match] = step->changes;
    }
    return changed_only(&spirv->memory, shared) && changed_only(&msl->memory, shared);
}

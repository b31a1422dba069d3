// Atomics and barriers in a symbolic run: the SPIR-V records them, and the MSL's are held against the record.
#include "oracles/symbolic/induction.h"

// A recorded step that the MSL's current one may correspond to, and the condition under which it does.
typedef struct {
    const Event *event;
    Term condition;
} Candidate;

typedef Vector(Candidate) Candidates;

static Term equal(Terms *terms, Term a, Term b) {
    return term_binary(terms, OP_EQ, a, b);
}

Term steps_same_location(Terms *terms, Location a, Location b) {
    Term same = equal(terms, a.object, b.object);
    if (same == TERM_FALSE)
        return same;
    return term_and(terms, term_and(terms, same, equal(terms, a.element, b.element)), equal(terms, a.offset, b.offset));
}

// The recorded step takes place on all the paths on which the current one does.
static bool is_on_paths(Execution *execution, const State *state, const Event *event) {
    Terms *terms = execution->terms;
    Term unreal = execute_unreal(execution);
    return term_select(terms, state->guard, event->guard, TERM_TRUE) == TERM_TRUE &&
           (event->unreal == unreal ||
            term_select(terms, term_and(terms, state->guard, event->unreal), unreal, TERM_TRUE) == TERM_TRUE);
}

static Candidates find_candidates(Execution *execution, const State *state, Term count) {
    Terms *terms = execution->terms;
    const Event *events = execution->spirv->events.items;
    uint32_t total = execution->spirv->events.count;
    Candidates candidates = {0};
    // Nearly always the same count was reached on the same paths, at or just after the last match.
    for (uint32_t tried = 0; tried < total * 2; tried++) {
        uint32_t i = (execution->cursor + tried) % total;
        execution->work += tried % 16 == 15;
        if ((tried < total && events[i].count != count) || !is_on_paths(execution, state, &events[i]) ||
            !term_same(terms, count, events[i].count, state->guard))
            continue;
        execution->cursor = i;
        vector_push(terms->arena, &candidates, (Candidate){&events[i], TERM_TRUE});
        return candidates;
    }
    execution->work += total * 4;
    for (uint32_t i = 0; i < total; i++) {
        Term condition = term_and(terms, events[i].guard, equal(terms, count, events[i].count));
        condition = term_select(terms, events[i].unreal, TERM_FALSE, condition);
        if (term_and(terms, state->guard, condition) != TERM_FALSE)
            vector_push(terms->arena, &candidates,
                        (Candidate){&events[i], term_restrict(terms, condition, state->guard)});
    }
    return candidates;
}

// Under the condition, the covered memory must agree with the recorded step's, and then takes fresh values.
static void synchronize(Execution *execution, State *state, const Event *event, Term count, Term condition) {
    Terms *terms = execution->terms;
    const World *world = execution->program->world;
    for (uint32_t object = 0; event->covers && object < world->objects.count; object++) {
        if (!(world_memory_class(&world->objects.items[object]) & event->covers))
            continue;
        uint32_t slot = SLOT_MEMORIES + object;
        Term memory = execute_get(execution, state, slot);
        if (execution->spirv)
            execute_oblige_equal(execution, term_and(terms, state->guard, condition),
                                 state_get(event->after, slot).bits, memory);
        Term fresh = term_make(terms, (Node){TERM_MEMORY, .parts = {count}, .bits = object});
        execute_set(execution, state, slot, term_select(terms, condition, fresh, memory));
    }
}

static void advance(Execution *execution, State *state, Term count, Term condition) {
    Terms *terms = execution->terms;
    Term next = term_binary(terms, OP_ADD, count, term_constant(terms, 32, 1));
    execute_set(execution, state, SLOT_COUNT, term_select(terms, condition, next, count));
}

static void record(Execution *execution, State *state, Event *event) {
    event->unreal = execute_unreal(execution);
    event->loop = induction_around(execution, execution->block->loop);
    event->leaving = loops_way_out(execution);
    if (event->covers)
        event->after = state_fork(execution->terms, state, state->guard);
    vector_push(execution->terms->arena, &execution->events, *event);
    synchronize(execution, state, event, event->count, TERM_TRUE);
    advance(execution, state, event->count, TERM_TRUE);
    for (uint32_t kind = 0; kind < SLOT_MEMORIES - SLOT_EPOCHS; kind++)
        if (event->covers >> kind & 1)
            execute_set(execution, state, SLOT_EPOCHS + kind, state_get(state, SLOT_COUNT).bits);
}

static bool has_same_memory(Execution *execution, const State *state, const Event *event) {
    const World *world = execution->program->world;
    for (uint32_t object = 0; object < world->objects.count; object++)
        if ((world_memory_class(&world->objects.items[object]) & event->covers) &&
            !term_same(execution->terms, state_get(event->after, SLOT_MEMORIES + object).bits,
                       execute_get(execution, state, SLOT_MEMORIES + object), state->guard))
            return false;
    return true;
}

// Whether some invocations that meet at the recorded barrier do not get to the current one, or not in the same round.
static bool is_split(Execution *execution, const State *state, const Event *event) {
    Terms *terms = execution->terms;
    Term here = term_or(terms, state->guard, execution->cut);
    return event->loop != induction_around(execution, execution->block->loop) ||
           (event->guard != state->guard && term_select(terms, event->guard, here, TERM_TRUE) != TERM_TRUE);
}

static void note_wait(Execution *execution, Wait wait, WaitReason reason) {
    Terms *terms = execution->terms;
    wait.condition = term_restrict(terms, wait.guard, term_not(terms, execution->cut));
    wait.reason = reason;
    if (wait.condition != TERM_TRUE || wait.loop != IR_NONE || wait.leaving)
        vector_push(terms->arena, &execution->waits, wait);
}

void steps_barrier(Execution *execution, State *state, const IrInstruction *it) {
    Terms *terms = execution->terms;
    Event ours = {state->guard, execute_get(execution, state, SLOT_COUNT), .wait = it->detail, .covers = it->index};
    if (state->discarded)
        return;
    if (!execution->spirv) {
        record(execution, state, &ours);
        return;
    }
    // A barrier that covers no recorded one is an extra, which does no harm.
    Candidates candidates = find_candidates(execution, state, ours.count);
    Term counts = TERM_FALSE, waits_alike = ours.wait == WAIT_NONE ? TERM_TRUE : TERM_FALSE;
    Wait wait = {state->guard, .loop = execution->block->loop, loops_way_out(execution), it->place, ours.wait};
    for (const Candidate *candidate = candidates.items; candidate < vector_end(&candidates); candidate++) {
        const Event *event = candidate->event;
        if (event->atomic || event->wait > ours.wait || (event->covers & ~ours.covers) ||
            (event->wait != WAIT_NONE && event->leaving != wait.leaving) ||
            (execution->policy == POLICY_EAGER && !has_same_memory(execution, state, event)))
            continue;
        synchronize(execution, state, event, ours.count, candidate->condition);
        counts = term_or(terms, counts, candidate->condition);
        if (event->wait == ours.wait)
            waits_alike = term_or(terms, waits_alike, candidate->condition);
        if (event->wait != WAIT_NONE && is_split(execution, state, event))
            note_wait(execution, wait, WAITS_FOR_PART);
    }
    if (!term_same(terms, waits_alike, TERM_TRUE, state->guard))
        note_wait(execution, wait, term_same(terms, counts, TERM_TRUE, state->guard) ? WAITS_WIDER : WAITS_EXTRA);
    advance(execution, state, ours.count, counts);
}

static Term effect(Terms *terms, const Event *event, Term seen) {
    switch (event->atomic->kind) {
    case ATOMIC_LOAD: return seen;
    case ATOMIC_COMPARE_EXCHANGE: return term_select(terms, equal(terms, seen, event->comparator), event->value, seen);
    case ATOMIC_UPDATE: return term_binary(terms, event->atomic->operation, seen, event->value);
    default: return event->value;
    }
}

// What a load or a failed exchange saw need not be kept: only a plain access that races with it could tell.
// But a loop that guesses the cell's value may look again for its next guess, and must then see the change.
static Term writes_cell(Terms *terms, const Event *event) {
    if (event->atomic->kind == ATOMIC_COMPARE_EXCHANGE && !event->guesses_in_loop)
        return equal(terms, event->seen, event->comparator);
    return event->atomic->kind == ATOMIC_LOAD ? TERM_FALSE : TERM_TRUE;
}

static bool is_comparable(const Event *recorded, const Event *ours) {
    return recorded->atomic && recorded->atomic->width == ours->atomic->width;
}

// Whether, under the policy, a step that saw this value and wrote nothing stands for the SPIR-V's.
static Term silence_counts(Execution *execution, const Candidates *candidates, const Event *ours, Term seen) {
    Terms *terms = execution->terms;
    Term counts = TERM_FALSE;
    for (uint32_t i = 0; i < candidates->count; i++) {
        const Event *event = candidates->items[i].event;
        if (!is_comparable(event, ours) || (execution->policy == POLICY_LAZY && event->atomic->kind != ATOMIC_LOAD &&
                                            event->atomic->kind != ATOMIC_COMPARE_EXCHANGE))
            continue;
        Term here = term_and(terms, candidates->items[i].condition,
                             steps_same_location(terms, event->location, ours->location));
        counts = term_or(terms, counts, term_and(terms, here, equal(terms, effect(terms, event, seen), seen)));
    }
    return counts;
}

static Term arbitrary(Execution *execution, uint32_t width) {
    return term_input(execution->terms, INPUT_ARBITRARY, execution->arbitrary++, width, 0, 0);
}

// What an MSL attempt at an atomic comes to.
typedef struct {
    Term counts; // it stands for the SPIR-V's step
    Term result, exchanged;
} Attempt;

// The recorded step, if there is just one that it can be, and that is an atomic of the same width.
static const Event *certain_event(const Candidates *candidates, const Event *ours) {
    bool is_certain = candidates->count == 1 && candidates->items[0].condition == TERM_TRUE;
    return is_certain && is_comparable(candidates->items[0].event, ours) ? candidates->items[0].event : NULL;
}

static bool is_twin(Terms *terms, const Event *recorded, const Event *ours) {
    return recorded && recorded->atomic->kind == ours->atomic->kind &&
           term_same(terms, recorded->location.object, ours->location.object, ours->guard) &&
           term_same(terms, recorded->location.offset, ours->location.offset, ours->guard) &&
           term_same(terms, recorded->comparator, ours->comparator, ours->guard);
}

// An attempt may miss: it then writes nothing and does not count. Whether it does is a bare input, and what must hold
// if it does is left to the solver, so that path conditions stay simple.
static Attempt attempt(Execution *execution, State *state, const Candidates *candidates, const Event *ours) {
    Terms *terms = execution->terms;
    bool compares = ours->atomic->kind == ATOMIC_COMPARE_EXCHANGE;
    bool stutters = execution->policy != POLICY_LOCKSTEP && (compares || ours->atomic->kind == ATOMIC_LOAD) &&
                    !is_twin(terms, certain_event(candidates, ours), ours);
    Term matches = compares ? equal(terms, ours->seen, ours->comparator) : TERM_FALSE;
    Term failures = execute_get(execution, state, SLOT_FAILURES),
         most = term_constant(terms, 32, MOST_SPURIOUS_FAILURES);
    Term misses = TERM_FALSE, other = ours->comparator, possible = matches, counts = TERM_TRUE;
    if (stutters) {
        // It may see any value that would not make it count: the cell changes again before the step that does.
        other = arbitrary(execution, ours->atomic->width);
        misses = term_input(terms, INPUT_SPURIOUS, execution->arbitrary, 1, 0, 0);
        possible = term_not(terms, silence_counts(execution, candidates, ours, other));
        if (compares)
            possible = term_select(terms, equal(terms, other, ours->comparator),
                                   ours->atomic->weak ? TERM_TRUE : TERM_FALSE, possible);
        counts = term_or(terms, matches, silence_counts(execution, candidates, ours, ours->seen));
        execution->limited |= compares || failures != term_constant(terms, 32, 0);
    } else if (compares && ours->atomic->weak) {
        misses = term_input(terms, INPUT_SPURIOUS, 0, 1, ours->count, failures);
        execution->may_give_up |= term_and(terms, state->guard, equal(terms, failures, most)) != TERM_FALSE;
    }
    // A load that reads again after a failed exchange is part of the same retry, and shares its bound.
    if (misses != TERM_FALSE)
        misses = term_and(terms, misses, term_binary(terms, OP_ULT, failures, most));
    if (misses != TERM_FALSE) {
        // On paths that are not real, the count may be that of another step, of which nothing may be assumed.
        Term real = term_select(terms, execute_unreal(execution), TERM_FALSE, state->guard);
        vector_push(terms->arena, &execution->assumptions,
                    term_select(terms, term_and(terms, real, misses), possible, TERM_TRUE));
    }
    Attempt result = {term_select(terms, misses, TERM_FALSE, counts),
                      misses == TERM_FALSE ? ours->seen : term_select(terms, misses, other, ours->seen),
                      term_select(terms, misses, TERM_FALSE, matches)};
    // Once an exchange has failed on the value that counts, the cell is left alone: any longer retry is a prefix of
    // arbitrary values with this ending.
    if (compares)
        failures = term_select(terms, misses, term_binary(terms, OP_ADD, failures, term_constant(terms, 32, 1)), most);
    execute_set(execution, state, SLOT_FAILURES,
                term_select(terms, result.counts, term_constant(terms, 32, 0), failures));
    return result;
}

static void hold_against_record(Execution *execution, State *state, const Candidates *candidates, const Event *ours,
                                Term counts) {
    Terms *terms = execution->terms;
    Term unmatched = term_and(terms, state->guard, counts);
    for (uint32_t i = 0; i < candidates->count; i++) {
        const Event *event = candidates->items[i].event;
        if (!is_comparable(event, ours))
            continue;
        Term condition = term_and(terms, counts, candidates->items[i].condition),
             paths = term_and(terms, state->guard, condition);
        execute_oblige_equal(execution, paths, event->location.object, ours->location.object);
        execute_oblige_equal(execution, paths, event->location.element, ours->location.element);
        execute_oblige_equal(execution, paths, event->location.offset, ours->location.offset);
        execute_oblige_equal(execution, paths, event->left, ours->left);
        if (event->atomic->kind != ATOMIC_STORE && event->atomic->kind != ATOMIC_EXCHANGE &&
            ours->atomic->kind == ATOMIC_STORE)
            continue; // a store reads nothing, so it cannot stand for a step whose effect rests on what it reads
        if (event->atomic->kind != ATOMIC_STORE)
            execute_oblige_equal(execution, paths, event->seen, ours->seen);
        synchronize(execution, state, event, ours->count, condition);
        unmatched = term_and(terms, unmatched, term_not(terms, condition));
    }
    execute_oblige(execution, unmatched);
}

static void note_reached(Execution *execution, const State *state, uint32_t atomic) {
    Term *reached = &execution->reached[atomic];
    execution->before_any_cut[atomic] |= !*reached && execution->cut == TERM_FALSE;
    *reached = *reached ? term_or(execution->terms, *reached, state->guard) : state->guard;
}

Term steps_atomic(Execution *execution, State *state, const IrInstruction *it, const Symbol operands[3]) {
    Terms *terms = execution->terms;
    const IrAtomic *atomic = &execution->program->atomics.items[it->index];
    Targets targets;
    pointer_resolve(execution, state, operands[0], atomic->width, &targets);
    execute_fault(execution, state, term_or(terms, operands[1].poison, operands[2].poison));
    execution->exchanged = TERM_TRUE;
    for (uint32_t i = 0; i < targets.count; i++)
        if (targets.items[i].object >= FIRST_LOCAL)
            execution->stopped = "an atomic on a variable of one invocation is not modelled";
    if (state->discarded && atomic->kind != ATOMIC_LOAD)
        execute_oblige(execution, state->guard);
    if (execution->stopped || state->discarded)
        return arbitrary(execution, atomic->width);

    Event ours = {state->guard,
                  execute_get(execution, state, SLOT_COUNT),
                  .atomic = atomic,
                  .location = pointer_location(execution, &targets),
                  .value = operands[1].bits,
                  .comparator = operands[2].bits,
                  .covers = atomic->covers};
    // Interference flips any bits. Unlike a fresh value, that keeps what the cell held before in the proof.
    Term held = pointer_load_shared(execution, state, &targets, atomic->width);
    ours.seen =
        term_binary(terms, OP_XOR, held, term_input(terms, INPUT_INTERFERENCE, 0, atomic->width, ours.count, 0));
    ours.left = effect(terms, &ours, ours.seen);
    if (!execution->spirv) {
        if (atomic->kind == ATOMIC_COMPARE_EXCHANGE)
            execution->exchanged = equal(terms, ours.seen, ours.comparator);
        // A summary hides where the comparator came from.
        ours.guesses_in_loop = execution->block->loop != IR_NONE && ours.comparator &&
                               (execution->induction || term_same(terms, ours.comparator, held, state->guard));
        ours.epoch = pointer_epoch(execution, state, &targets);
        if (atomic->kind != ATOMIC_LOAD)
            pointer_store_shared(execution, state, &targets, writes_cell(terms, &ours), ours.left, true);
        note_reached(execution, state, it->index);
        record(execution, state, &ours);
        return ours.seen;
    }
    Candidates candidates = find_candidates(execution, state, ours.count);
    Attempt result = attempt(execution, state, &candidates, &ours);
    Term writes = result.counts;
    for (uint32_t i = 0; i < candidates.count; i++)
        if (candidates.items[i].event->atomic)
            writes = term_and(terms, writes,
                              term_select(terms, candidates.items[i].condition,
                                          writes_cell(terms, candidates.items[i].event), TERM_TRUE));
    // The value is obliged to be the recorded one, so that may as well be stored: later terms are then identical.
    const Event *certain = certain_event(&candidates, &ours);
    if (writes != TERM_FALSE)
        pointer_store_shared(execution, state, &targets, writes, certain ? certain->left : ours.left, true);
    hold_against_record(execution, state, &candidates, &ours, result.counts);
    advance(execution, state, ours.count, result.counts);
    execution->exchanged = result.exchanged;
    return result.result;
}

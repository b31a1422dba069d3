#include "oracles/refine/follower.h"

// Whether it may have changed nothing.
static bool is_silent(const Step *step) {
    return !step->atomic || step->atomic->kind == ATOMIC_LOAD ||
           ((step->left.bits == step->seen.bits || step->left.inexact || step->seen.inexact) && !step->seen.poison);
}

static bool same_cell(const Step *a, const Step *b) {
    return a->atomic && b->atomic && place_equal(a->access.stored, b->access.stored) &&
           a->access.size == b->access.size;
}

static uint32_t first_blocker(const Follower *follower) {
    uint32_t step = follower->next;
    while (step < follower->leader->steps.count && is_silent(&follower->leader->steps.items[step]))
        step++;
    return step;
}

static void differ(Machine *machine, DifferenceKind kind) {
    Follower *follower = machine->follower;
    Difference *difference = &follower->difference;
    difference->kind = kind;
    difference->event = machine->steps.count;
    difference->next = follower->next;
    difference->blocker = first_blocker(follower);
}

// The kind of difference where the leader has no step left that could be at fault.
static DifferenceKind unless_cut_short(const Machine *leader, DifferenceKind kind) {
    if (leader->ending == ENDED_WELL)
        return kind;
    return leader->ending >= ENDED_OUT_OF_FUEL ? DIFFERS_MAYBE : DIFFERS_IN_ENDING;
}

static void meet(Machine *machine, const Step *theirs, uint32_t tolerated) {
    if (theirs->interfered)
        memory_interfere(&machine->memory, &theirs->access, theirs->seen.bits, tolerated);
}

// Moves past the leader's steps before `end`, meeting what other invocations did there.
static void pass_over(Machine *machine, uint32_t end, uint32_t tolerated) {
    Follower *follower = machine->follower;
    for (; follower->next < end; follower->next++) {
        const Step *theirs = &follower->leader->steps.items[follower->next];
        meet(machine, theirs, tolerated);
        if (theirs->changes)
            memory_pass(&machine->memory, (Passage){follower->next, theirs->changes});
    }
}

static bool writes_differ(const Write *ours, const Write *theirs) {
    if (ours && theirs)
        return ours->after != theirs->after && !ours->inexact && !theirs->inexact;
    const Write *only = ours ? ours : theirs;
    if (!only->was_defined) // the MSL is free to give a value to what has none
        return only == ours;
    return only->after != only->before && !only->inexact && !only->was_inexact;
}

// The last write to a cell in a stretch of the log, with `before` as the stretch found it.
static const Write *net_write(const Memory *memory, Place place, uint32_t begin, uint32_t end, Write *net) {
    const Write *last = memory_last_write(memory, place, begin, end), *first = last;
    if (!last)
        return NULL;
    while (first->previous > begin)
        first = &memory->writes.items[first->previous - 1];
    *net = *last;
    net->before = first->before;
    net->was_defined = first->was_defined;
    net->was_inexact = first->was_inexact;
    return net;
}

// Looks for a cell of those classes that the two sides have left differently since the marks.
static bool find_disagreement(const Memory *spirv, const Memory *msl, uint32_t msl_end, uint32_t classes,
                              const Marks *marks, Difference *difference) {
    for (uint32_t k = 0; k < MEMORY_CLASSES * 2; k++) {
        uint32_t kind = k / 2;
        const Memory *side = k % 2 ? msl : spirv;
        uint32_t begin = k % 2 ? marks->msl[kind] : marks->spirv[kind], end = k % 2 ? msl_end : spirv->writes.count;
        for (uint32_t i = begin; (classes >> kind & 1) && i < end; i++) {
            const Cell *cell = &side->cells.items[side->writes.items[i].cell];
            if (memory_class(side, cell) != 1U << kind || side->writes.items[i].previous > begin)
                continue;
            Write ours = {0}, theirs = {0};
            Place place = cell->access.stored;
            if (writes_differ(net_write(spirv, place, marks->spirv[kind], spirv->writes.count, &ours),
                              net_write(msl, place, marks->msl[kind], msl_end, &theirs))) {
                difference->expected = ours;
                difference->actual = theirs;
                difference->cell = cell->access;
                return true;
            }
        }
    }
    return false;
}

static bool agrees(Machine *machine, uint32_t msl_end, uint32_t classes, Difference *difference) {
    Follower *follower = machine->follower;
    return !find_disagreement(&machine->memory, &follower->leader->memory, msl_end, classes, &follower->agreed,
                              difference);
}

static bool can_stand_for(const Step *theirs, const Step *ours, bool result_is_used) {
    // A store cannot have returned what another invocation wrote just before it.
    if (!same_cell(theirs, ours) || (theirs->atomic->kind == ATOMIC_STORE && theirs->interfered && result_is_used))
        return false;
    Value left = step_effect(ours, theirs->seen);
    return left.bits == theirs->left.bits || left.inexact || theirs->left.inexact;
}

// This run's pick among the candidates, or IR_NONE if there are none. Later runs take the others.
static uint32_t pick(Machine *machine, const uint32_t *candidates, uint32_t count) {
    Follower *follower = machine->follower;
    if (count < 2)
        return count ? candidates[0] : IR_NONE;
    if (follower->chosen == follower->choices->count)
        vector_push(machine->arena, follower->choices, 0);
    uint32_t choice = follower->choices->items[follower->chosen++];
    if (choice + 1 < count)
        follower->open = follower->chosen;
    return candidates[choice < count ? choice : count - 1];
}

// The leader's step to match with, or IR_NONE.
static uint32_t choose_match(Machine *machine, const Step *step) {
    Follower *follower = machine->follower;
    const Step *steps = follower->leader->steps.items;
    uint32_t blocker = first_blocker(follower), count = 0, candidates[MOST_MATCHINGS];
    bool disturbed = true;
    for (uint32_t i = follower->next; i <= blocker && i < follower->leader->steps.count && count < MOST_MATCHINGS;
         i++) {
        disturbed |=
            steps[i].interfered || steps[i].left.inexact || steps[i].changes || i == blocker || step->atomic->covers;
        disturbed |= count && steps[i].seen.bits != steps[candidates[count - 1]].seen.bits;
        // Of two silent steps that see the same with nothing between them, the earlier leaves every later choice open.
        if (disturbed &&
            can_stand_for(&steps[i], step, !machine->program->instructions.items[step->instruction].is_dead)) {
            candidates[count++] = i;
            disturbed = false;
        }
    }
    return pick(machine, candidates, count);
}

static void match(Machine *machine, uint32_t position, uint32_t tolerated) {
    Follower *follower = machine->follower;
    pass_over(machine, position, tolerated);
    meet(machine, &follower->leader->steps.items[position], tolerated);
    follower->matched = position;
}

// Whether an atomic that finds no match is the cause of the leader's bad ending, and not a casualty of it: the leader
// spins on another cell, or uses the result of an atomic that it lacks.
static bool explains_ending(const Machine *machine, const Step *ours) {
    const Machine *leader = machine->follower->leader;
    if (leader->ending == ENDED_UNINITIALISED)
        return leader->program->atomics.count < machine->program->atomics.count;
    const Step *theirs =
        machine->follower->next < leader->steps.count ? &leader->steps.items[machine->follower->next] : NULL;
    return leader->ending == ENDED_IN_A_CYCLE && theirs && theirs->atomic &&
           theirs->atomic->kind == ours->atomic->kind && !same_cell(theirs, ours);
}

// Whether the cell has been read at most once since the last step. A second read is no guess of what it holds.
static bool reads_are_guesses(const Machine *machine, const Step *exchange) {
    const Memory *memory = &machine->memory;
    uint32_t count = 0;
    for (uint32_t i = memory->reads.count; i-- > 0 && memory->reads.items[i].steps == machine->steps.count;)
        count += place_equal(memory->reads.items[i].access.stored, exchange->access.stored);
    return count <= 1;
}

void follower_match_atomic(Machine *machine, const Step *step) {
    Follower *follower = machine->follower;
    const Machine *leader = follower->leader;
    follower->matched = IR_NONE;
    if (!is_following(follower))
        return;
    // Shaders guess a cell's value with a plain load before they compare-exchange it, and expect the guess to fail.
    uint32_t tolerated =
        step->atomic->kind == ATOMIC_COMPARE_EXCHANGE && reads_are_guesses(machine, step) ? PLAIN_READ : 0;
    uint32_t position = choose_match(machine, step);
    if (position != IR_NONE) {
        match(machine, position, tolerated);
        Value ours = memory_load(&machine->memory, &step->access, false, 0),
              theirs = leader->steps.items[position].seen;
        if (ours.bits != theirs.bits && !ours.inexact && !theirs.inexact && step->atomic->kind != ATOMIC_STORE) {
            uint32_t msl_end = leader->steps.items[position].writes;
            differ(machine, DIFFERS_IN_CELL);
            Write none = {0};
            const Write *expected = memory_last_write(&machine->memory, step->access.stored, 0, UINT32_MAX);
            uint32_t own = leader->steps.items[position].atomic->kind == ATOMIC_LOAD ? 0 : step->access.size / 4;
            const Write *actual = memory_last_write(&leader->memory, step->access.stored, 0, msl_end - own);
            follower->difference.expected = *(expected ? expected : &none);
            follower->difference.actual = *(actual ? actual : &none);
            follower->difference.cell = step->access;
        }
        return;
    }
    const IrInstruction *it = &machine->program->instructions.items[step->instruction];
    if (step->atomic->kind == ATOMIC_LOAD && !it->is_used && !step->atomic->covers)
        return; // nothing can tell whether it ran
    uint32_t blocker = first_blocker(follower);
    bool is_at_fault = blocker < leader->steps.count || explains_ending(machine, step);
    differ(machine, is_at_fault ? DIFFERS_IN_ATOMIC : unless_cut_short(leader, DIFFERS_IN_ATOMIC));
    pass_over(machine, blocker + (blocker < leader->steps.count), tolerated);
}

bool follower_waits_alone(const Machine *machine, const Step *step) {
    const Machine *leader = machine->follower->leader;
    const Difference *difference = &machine->follower->difference;
    bool is_left = difference->kind == DIFFERS_IN_ATOMIC ? leader->ending == ENDED_WELL
                                                         : difference->kind == DIFFERS_IN_ENDING && leader->is_deaf;
    return is_left && difference->event < machine->steps.count &&
           machine->steps.items[difference->event].instruction == step->instruction;
}

bool follow_covers_barrier(const Machine *leader, uint32_t position, const Step *ours) {
    const Step *last = &leader->steps.items[position];
    uint32_t wait = 0, covers = 0;
    for (uint32_t back = 0; back <= position && !(last - back)->atomic && (last - back)->writes == last->writes;
         back++) {
        wait = (last - back)->wait > wait ? (last - back)->wait : wait;
        covers |= (last - back)->covers;
        if (wait >= ours->wait && !(ours->covers & ~covers))
            return true;
    }
    return false;
}

static uint32_t access_count(const Machine *machine) {
    return machine->memory.reads.count + machine->memory.writes.count;
}

// The kind of difference where no step stands for a barrier. The SPIR-V then runs on without what other invocations do
// at the leader's later steps, so that it ends well says nothing against a leader that met them and did not.
static DifferenceKind lacking_barrier(const Follower *follower) {
    const Machine *leader = follower->leader;
    if (first_blocker(follower) < leader->steps.count)
        return DIFFERS_IN_BARRIER;
    for (uint32_t i = follower->next; i < leader->steps.count && leader->ending != ENDED_WELL; i++)
        if (leader->steps.items[i].interfered || leader->steps.items[i].changes)
            return DIFFERS_MAYBE;
    return unless_cut_short(leader, DIFFERS_IN_BARRIER);
}

// Of the leader's next barriers that fall short of ours, one after as many writes, or else the first; or IR_NONE.
static uint32_t weaker_barrier(const Machine *machine, const Step *ours) {
    const Follower *follower = machine->follower;
    const Step *steps = follower->leader->steps.items;
    uint32_t first = IR_NONE;
    for (uint32_t i = follower->next, blocker = first_blocker(follower); i < blocker; i++) {
        if (steps[i].atomic)
            continue;
        if (follow_covers_barrier(follower->leader, i, ours))
            break;
        if (steps[i].writes == machine->memory.writes.count)
            return i;
        first = first == IR_NONE ? i : first;
    }
    return first;
}

// The new count of candidates. A barrier is treated alike in each round of a loop, so only the first brings a choice.
static uint32_t add_concessions(const Machine *machine, const Step *step, uint32_t *candidates, uint32_t count) {
    const Follower *follower = machine->follower;
    Treatment treatment = follower->treatments[step->instruction];
    uint32_t weaker = weaker_barrier(machine, step);
    if (treatment == TREATED_AS_MISSING || (treatment == TREATED_AS_WEAKER && weaker != IR_NONE)) {
        candidates[0] = treatment == TREATED_AS_MISSING ? IR_NONE : weaker;
        return 1;
    }
    if (treatment == TREATED_NOT_YET && weaker != IR_NONE)
        candidates[count++] = weaker;
    if (treatment == TREATED_NOT_YET && follower->lacking)
        candidates[count++] = IR_NONE;
    return count;
}

static void note_treatment(Machine *machine, const Step *step, uint32_t position) {
    Follower *follower = machine->follower;
    if (position < follower->next)
        return;
    enum { PER_WEAKER = 2, PER_MISSING = 3, PER_MISPLACED = 4 };
    Reading *reading = follower->reading;
    Treatment *treatment = &follower->treatments[step->instruction];
    if (position == IR_NONE) {
        follower->lacking -= *treatment == TREATED_NOT_YET;
        *treatment = TREATED_AS_MISSING;
    } else {
        reading->is_paired[position] = true;
        reading->strain +=
            PER_MISPLACED * (follower->leader->steps.items[position].writes != machine->memory.writes.count);
        *treatment = follow_covers_barrier(follower->leader, position, step) ? TREATED_AS_KEPT : TREATED_AS_WEAKER;
    }
    if (*treatment == TREATED_AS_KEPT)
        return;
    reading->strain += position == IR_NONE ? PER_MISSING : PER_WEAKER;
    vector_push(machine->arena, &reading->concessions, (Concession){machine->steps.count, position});
}

void follower_match_barrier(Machine *machine, const Step *step) {
    Follower *follower = machine->follower;
    const Machine *leader = follower->leader;
    follower->matched = IR_NONE;
    if (!is_following(follower))
        return;
    uint32_t blocker = first_blocker(follower), candidates[MOST_MATCHINGS + 2], count = 0, first = IR_NONE;
    Difference unused;
    for (uint32_t i = follower->next; i < blocker && count < (follower->has_extras ? MOST_MATCHINGS - 1 : 1); i++) {
        if (!follow_covers_barrier(leader, i, step))
            continue;
        first = first == IR_NONE ? i : first;
        if (agrees(machine, leader->steps.items[i].writes, step->covers, &unused))
            candidates[count++] = i;
    }
    if (!count && first != IR_NONE)
        candidates[count++] = first;
    // The step that stood for the last barrier may stand for this one too, if it is several or no access came between.
    const IrInstruction *instructions = leader->program->instructions.items;
    if (follower->next &&
        (follower->accesses == access_count(machine) ||
         instructions[leader->steps.items[follower->next - 1].instruction].is_joined) &&
        follow_covers_barrier(leader, follower->next - 1, step))
        candidates[count++] = follower->next - 1;
    if (follower->reading)
        count = add_concessions(machine, step, candidates, count);
    if (!count) {
        differ(machine, lacking_barrier(follower));
        return;
    }
    uint32_t position = pick(machine, candidates, count);
    if (follower->reading)
        note_treatment(machine, step, position);
    if (position != IR_NONE && position >= follower->next)
        match(machine, position, 0);
}

void follower_finish_step(Machine *machine, const Step *step) {
    Follower *follower = machine->follower;
    uint32_t covers = step->atomic ? step->atomic->covers : step->covers;
    Passage passage = {follower->matched, 0, step->atomic && step->atomic->acquire_only ? 0 : covers,
                       step->atomic && step->atomic->release_only ? 0 : covers};
    if (follower->matched != IR_NONE) {
        const Step *theirs = &follower->leader->steps.items[follower->matched];
        if (is_following(follower) && !agrees(machine, theirs->writes, passage.releases, &follower->difference))
            differ(machine, DIFFERS_IN_CELL);
        for (uint32_t kind = 0; kind < MEMORY_CLASSES; kind++) {
            if (passage.releases >> kind & 1) {
                follower->agreed.spirv[kind] = step->writes;
                follower->agreed.msl[kind] = theirs->writes;
            }
        }
        passage.changes = theirs->changes;
        follower->next = follower->matched + 1;
        // A barrier that covers a class only with the one before it does not do so in every round.
        if (follower->changes && is_following(follower))
            follower->changes[theirs->instruction] = theirs->atomic ? covers : covers & theirs->covers;
    }
    if (passage.changes || covers)
        memory_pass(&machine->memory, passage);
    follower->accesses = access_count(machine);
}

static bool outputs_agree(const Machine *spirv, const Machine *msl, Difference *difference) {
    for (uint32_t i = 0; i < spirv->program->outputs.count; i++) {
        const IrOutput *ours = &spirv->program->outputs.items[i];
        const IrOutput *theirs = ir_find_output(msl->program, ours->is_built_in, ours->index, ours->lane);
        Value expected = spirv->slots[ours->slot];
        if (expected.poison || !theirs || theirs->width != ours->width)
            continue; // the prover speaks of outputs that the MSL lacks
        Value actual = msl->slots[theirs->slot];
        if (actual.poison || (actual.bits != expected.bits && !actual.inexact && !expected.inexact)) {
            difference->output = ours;
            return false;
        }
    }
    return true;
}

static void compare_endings(Machine *machine) {
    Follower *follower = machine->follower;
    const Machine *leader = follower->leader;
    uint32_t blocker = first_blocker(follower);
    if (blocker < leader->steps.count) {
        differ(machine, DIFFERS_BY_EXTRA_STEP);
        pass_over(machine, blocker, 0);
        return;
    }
    pass_over(machine, blocker, 0);
    if (leader->ending != ENDED_WELL)
        differ(machine, unless_cut_short(leader, DIFFERS_NOT));
    else if (leader->discarded != machine->discarded)
        differ(machine, DIFFERS_IN_DISCARD);
    else if (!agrees(machine, leader->memory.writes.count, ALL_CLASSES & ~MEMORY_WORKGROUP, &follower->difference))
        differ(machine, DIFFERS_IN_CELL);
    else if (!machine->discarded && !outputs_agree(machine, leader, &follower->difference))
        differ(machine, DIFFERS_IN_OUTPUT);
}

bool follow_ends_differently(const Comparison *comparison) {
    const Memory *msl = &comparison->msl.memory;
    Difference unused;
    return find_disagreement(&comparison->spirv.memory, msl, msl->writes.count, ALL_CLASSES & ~MEMORY_WORKGROUP,
                             &(Marks){0}, &unused);
}

bool follower_run(Machine *machine) {
    machine_run(machine);
    bool had_differed = machine->follower->difference.kind > DIFFERS_MAYBE;
    if (machine->ending == ENDED_WELL && is_following(machine->follower))
        compare_endings(machine);
    memory_settle(&machine->memory);
    machine->follower = NULL;
    return had_differed;
}

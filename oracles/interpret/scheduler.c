#include "oracles/interpret/scheduler.h"

#include "ir/opaque.h"
#include "oracles/interpret/opaque.h"
#include "oracles/interpret/sampling.h"

enum { MOST_MEETINGS = 512 };

// How far an invocation has come: for each loop that it is in, from the outermost, the header's rank and the round;
// then its block's rank and its instruction. In this order, none can get to where a later one is without passing it.
typedef struct {
    uint32_t count;
    uint32_t *words;
} Progress;

typedef struct {
    GroupRun *run;
    uint32_t count;
    Progress *progress; // by member
    bool *is_here;      // by member: it is among those furthest behind
    bool *was_uniform;  // by block: control flow was, when they last entered it from outside its loop
    Value *lanes;       // room for the values of the next meeting
} Scheduler;

static bool is_running(const Invocation *invocation) {
    return invocation->ending == ENDED_NOT_YET;
}

static IrBlock block_of(const Invocation *invocation) {
    return invocation->block - invocation->program->blocks.items;
}

static IrBlock innermost_loop(const Invocation *invocation) {
    return invocation->block->loop == block_of(invocation) ? block_of(invocation) : invocation->block->inside;
}

static uint32_t nesting(const IrBasicBlock *blocks, IrBlock loop) {
    uint32_t depth = 0;
    for (; loop != IR_NONE; loop = blocks[loop].inside)
        depth++;
    return depth;
}

// Runs it up to its next action.
static void advance(Scheduler *it, uint32_t member) {
    Invocation *invocation = &it->run->invocations[member];
    if (!invocation_next(invocation)) {
        if (invocation->ending != ENDED_WELL && !it->run->failed)
            it->run->failed = invocation;
        return;
    }
    const IrBasicBlock *blocks = invocation->program->blocks.items;
    Progress *progress = &it->progress[member];
    uint32_t at = progress->count = 2 * nesting(blocks, innermost_loop(invocation)) + 2;
    progress->words[--at] = invocation->position;
    progress->words[--at] = invocation->block->rank;
    for (IrBlock loop = innermost_loop(invocation); loop != IR_NONE; loop = blocks[loop].inside) {
        progress->words[--at] = invocation->rounds[loop];
        progress->words[--at] = blocks[loop].rank;
    }
}

static void give_up(Scheduler *it, const Invocation *at) {
    Invocation *invocation = &it->run->invocations[at->member->index];
    invocation_end(invocation, ENDED_UNMODELLED, invocation_instruction(at, at->action.instruction)->place,
                   at->steering);
    it->run->failed = invocation;
}

static int compare_progress(const Progress *a, const Progress *b) {
    for (uint32_t i = 0; i < a->count && i < b->count; i++)
        if (a->words[i] != b->words[i])
            return a->words[i] < b->words[i] ? -1 : 1;
    return 0;
}

// Marks those of these members that are furthest behind, and returns the first of them; NULL if all have ended.
static const Invocation *find_hindmost(Scheduler *it, uint32_t start, uint32_t end) {
    uint32_t first = IR_NONE;
    for (uint32_t i = start; i < end; i++)
        if (is_running(&it->run->invocations[i]) &&
            (first == IR_NONE || compare_progress(&it->progress[i], &it->progress[first]) < 0))
            first = i;
    for (uint32_t i = 0; first != IR_NONE && i < it->count; i++)
        it->is_here[i] = i >= start && i < end && is_running(&it->run->invocations[i]) &&
                         compare_progress(&it->progress[i], &it->progress[first]) == 0;
    it->run->spent += it->count / 4;
    return first == IR_NONE ? NULL : &it->run->invocations[first];
}

// The end of that many members from `start`, as far as there are any.
static uint32_t end_of(const Scheduler *it, uint32_t start, uint32_t lanes) {
    return start + lanes < it->count ? start + lanes : it->count;
}

static bool are_all_here(const Scheduler *it, uint32_t start, uint32_t end) {
    return !memchr(it->is_here + start, false, end - start);
}

static bool have_one_path(const Scheduler *it, uint32_t first, uint32_t end) {
    const Invocation *seen = NULL;
    for (uint32_t i = first; i < end; i++) {
        if (it->is_here[i] && seen && seen->path != it->run->invocations[i].path)
            return false;
        seen = it->is_here[i] ? &it->run->invocations[i] : seen;
    }
    return true;
}

static void reconverge(Scheduler *it) {
    for (uint32_t i = 0; i < it->count; i++)
        it->run->invocations[i].path = 0;
}

// Metal says nothing of reconvergence, so one run that it allows is that in which all that meet are together.
static void enter_block(Scheduler *it, const Invocation *first) {
    IrBlock header = first->block->merges;
    bool are_all = are_all_here(it, 0, it->count);
    if (are_all && (first->program->side == SIDE_MSL || (header != IR_NONE && it->was_uniform[header])))
        reconverge(it);
    if (!first->rounds[block_of(first)])
        it->was_uniform[block_of(first)] = are_all && have_one_path(it, 0, it->count);
}

// ---- Memory

static void blur_contended(GroupRun *run, Invocation *invocation) {
    const Action *action = &invocation->action;
    for (uint32_t offset = 0; offset < action->access.size; offset += 4) {
        Place word = action->access.stored;
        word.offset += offset;
        uint32_t index = memory_find(&run->memory, word) - run->memory.cells.items;
        uint32_t contended = index < run->contended->count ? run->contended->items[index] : 0;
        Cell *cell = &run->memory.cells.items[index];
        if (contended && action->atomic->kind != ATOMIC_STORE)
            invocation_give(invocation, (Value){action->seen.bits, .inexact = true});
        if (contended & CONTENDED_VALUE) {
            cell->inexact = true;
            cell->range = (Range){0};
        }
    }
}

static void perform(Scheduler *it, uint32_t member) {
    GroupRun *run = it->run;
    Invocation *invocation = &run->invocations[member];
    IrKind kind = invocation->action.kind;
    if (kind == IR_LOAD || kind == IR_STORE || kind == IR_ATOMIC) {
        uint64_t changes = run->memory.changes;
        invocation_perform(invocation, &run->memory);
        conflicts_note(&run->conflicts, &run->memory, invocation, changes != run->memory.changes);
        if (kind == IR_ATOMIC && run->contended)
            blur_contended(run, invocation);
    }
    advance(it, member);
}

// A control barrier that only some reach is undefined.
static void pass_barrier(Scheduler *it, const Invocation *first) {
    GroupRun *run = it->run;
    const Action *barrier = &first->action;
    uint32_t lanes = run->shape->subgroup_size;
    if (barrier->wait == WAIT_SUBGROUP) {
        for (uint32_t start = 0; start < it->count; start += lanes)
            if (are_all_here(it, start, end_of(it, start, lanes)))
                conflicts_pass_barrier(&run->conflicts, start / lanes, barrier->covers);
        return;
    }
    if (are_all_here(it, 0, it->count)) {
        conflicts_pass_barrier(&run->conflicts, IR_NONE, barrier->covers);
        reconverge(it);
        return;
    }
    run->parting = (Parting){barrier->instruction, first->member->index};
    while (it->is_here[run->parting.absent])
        run->parting.absent++;
    give_up(it, first);
}

// ---- Group operations

// Whether every device runs the operation with just those of these members that are here. In a loop it may also bring
// together invocations that are in different rounds.
static bool is_tangle_sure(const Scheduler *it, const Invocation *first, uint32_t start, uint32_t end) {
    const Progress *own = &it->progress[first->member->index];
    for (uint32_t i = start; i < end && own->count > 2; i++) {
        bool is_in_loop = is_running(&it->run->invocations[i]) && it->progress[i].words[0] == own->words[0];
        if (!it->is_here[i] && (is_in_loop || first->block->leaving))
            return false;
    }
    return have_one_path(it, start, end) || (first->program->side == SIDE_MSL && are_all_here(it, start, end));
}

// [Vulkan, Helper Invocations] Helpers take part in derivatives and quad operations, and may or may not in others. A
// fragment that has discarded stops here, though on a device it may go on as a helper.
static bool are_helpers_sure(const Scheduler *it, GroupOperation operation) {
    bool needs_helpers = operation.kind == GROUP_DERIVATIVE ||
                         (operation.kind == GROUP_EXCHANGE && operation.cluster && operation.variant != EXCHANGE_FIRST);
    for (uint32_t i = 0; i < it->count; i++) {
        const Invocation *invocation = &it->run->invocations[i];
        if (needs_helpers ? invocation->discarded : member_is_helper(invocation))
            return false;
    }
    return true;
}

// Sampling at an implicit level takes derivatives of its coordinates, so it needs the whole quad as they do.
static GroupOperation operation_of(const IrOpaque *opaque) {
    return opaque->group.kind ? opaque->group : (GroupOperation){GROUP_DERIVATIVE, .cluster = QUAD_SIZE};
}

// `quad` is NULL where the invocation's neighbours are not known.
static Value sample(const Invocation *invocation, const Invocation *quad) {
    const IrInstruction *instruction = invocation_instruction(invocation, invocation->action.instruction);
    const IrOpaque *opaque = &invocation->program->opaques.items[instruction->index];
    Value arguments[IR_MOST_OPAQUE_ARGUMENTS], gradients[2][3], coordinates[QUAD_SIZE];
    for (uint32_t i = 0; i < opaque->count; i++)
        arguments[i] = invocation_operand(invocation, opaque->arguments[i]);
    if (!quad || opaque->meaning != OPAQUE_SAMPLE)
        return opaque_compute(invocation, instruction, arguments);
    for (uint32_t axis = 0; axis < 3; axis++) {
        for (uint32_t lane = 0; lane < QUAD_SIZE; lane++)
            coordinates[lane] = invocation_operand(&quad[lane], opaque->arguments[SAMPLE_COORDINATE + axis]);
        for (Derivative along = DERIVATIVE_X; along <= DERIVATIVE_Y; along++) {
            Tangle tangle = {invocation->program, {GROUP_DERIVATIVE, along}, 32,
                             QUAD_SIZE,           bits_mask(QUAD_SIZE),      coordinates};
            gradients[along][axis] = collective_result(&tangle, 0);
            if (gradients[along][axis].poison)
                return gradients[along][axis];
        }
    }
    return sampling_compute(invocation, instruction, arguments, gradients);
}

// Metal's 1D textures have one level and take no gradients, so their `sample` is also the form that needs no
// neighbours.
static bool may_sample_alone(const IrProgram *program, const IrOpaque *opaque) {
    if (program->side != SIDE_MSL || opaque->meaning != OPAQUE_SAMPLE)
        return false;
    uint32_t object = program->instructions.items[opaque->arguments[0]].object;
    return object && object < program->world->objects.count &&
           program->world->objects.items[object].image.dim == SpvDim1D;
}

// Gives results to those lanes of the subgroup.
static void meet_in_cluster(Scheduler *it, const Invocation *first, Meeting *meeting, uint32_t base, uint32_t lanes) {
    GroupRun *run = it->run;
    const IrInstruction *instruction = invocation_instruction(first, meeting->instruction);
    const IrOpaque *opaque = &run->program->opaques.items[instruction->index];
    Tangle tangle = {run->program,
                     operation_of(opaque),
                     instruction->width,
                     lanes,
                     meeting->active >> base & bits_mask(lanes),
                     meeting->operands + base,
                     meeting->selectors + base};
    if (!tangle.active)
        return;
    uint32_t start = meeting->first + base, lowest = __builtin_ctzll(tangle.active);
    bool is_sure =
        is_tangle_sure(it, first, start, end_of(it, start, lanes)) &&
        (run->shape->is_quad ? are_helpers_sure(it, tangle.operation) : tangle.operation.kind != GROUP_DERIVATIVE);
    bool is_alike = tangle.operation.kind == GROUP_COMBINE && tangle.operation.scan == SpvGroupOperationReduce;
    Value *results = meeting->results + base;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        if (!tangle_has(&tangle, lane))
            continue;
        Invocation *member = &run->invocations[start + lane];
        if (!opaque->group.kind && (!is_sure || tangle.active == bits_mask(QUAD_SIZE)))
            results[lane] = sample(member, is_sure ? run->invocations : NULL);
        else if (!is_sure || may_sample_alone(run->program, opaque))
            results[lane] = (Value){.inexact = true};
        else
            results[lane] = is_alike && lane > lowest ? results[lowest] : collective_result(&tangle, lane);
        invocation_give(member, results[lane]);
    }
}

static void meet_in_subgroup(Scheduler *it, const Invocation *first, uint32_t start) {
    GroupRun *run = it->run;
    const IrOpaque *opaque =
        &run->program->opaques.items[invocation_instruction(first, first->action.instruction)->index];
    uint32_t lanes = run->shape->subgroup_size,
             cluster = operation_of(opaque).cluster ? operation_of(opaque).cluster : lanes;
    if (cluster > lanes) { // which is undefined
        give_up(it, first);
        return;
    }
    Value *values = memset(it->lanes, 0, 3 * lanes * sizeof(Value));
    Meeting meeting = {first->action.instruction, start, lanes, 0, values, values + lanes, values + 2 * lanes};
    for (uint32_t i = start; i < end_of(it, start, lanes); i++) {
        meeting.active |= (uint64_t)it->is_here[i] << (i - start);
        if (it->is_here[i] && opaque->group.kind) {
            meeting.operands[i - start] = run->invocations[i].action.value;
            meeting.selectors[i - start] = run->invocations[i].action.comparator;
        }
    }
    for (uint32_t base = 0; base < lanes; base += cluster)
        meet_in_cluster(it, first, &meeting, base, cluster);
    run->spent += lanes * 2;
    if (meeting.active && run->meetings.count < MOST_MEETINGS) {
        vector_push(run->arena, &run->meetings, meeting);
        it->lanes = arena_array(run->arena, Value, 3 * lanes);
    }
}

// ---- Taking turns

static bool must_wait(const Invocation *invocation) {
    return invocation->action.kind == IR_OPAQUE || (invocation->action.kind == IR_BARRIER && invocation->action.wait);
}

static void run_each_until_it_waits(Scheduler *it, uint32_t start, uint32_t end) {
    for (uint32_t turn = 0; turn < end - start; turn++) {
        uint32_t member = it->run->schedule == SCHEDULE_ASCENDING ? start + turn : end - 1 - turn;
        const Invocation *invocation = &it->run->invocations[member];
        while (!it->run->failed && is_running(invocation) && !must_wait(invocation))
            perform(it, member);
    }
}

// Where each runs until it must wait, so does each subgroup.
static const Invocation *choose_next(Scheduler *it) {
    GroupRun *run = it->run;
    uint32_t lanes = run->shape->subgroup_size, subgroups = (it->count + lanes - 1) / lanes;
    if (run->schedule < SCHEDULE_ASCENDING)
        return find_hindmost(it, 0, it->count);
    for (uint32_t turn = 0; turn < subgroups; turn++) {
        uint32_t start = (run->schedule == SCHEDULE_ASCENDING ? turn : subgroups - 1 - turn) * lanes;
        run_each_until_it_waits(it, start, end_of(it, start, lanes));
        const Invocation *first = find_hindmost(it, start, end_of(it, start, lanes));
        if (first && (first->action.kind != IR_BARRIER || first->action.wait != WAIT_WORKGROUP))
            return first;
    }
    return find_hindmost(it, 0, it->count);
}

// False once the run has ended.
static bool step(Scheduler *it) {
    GroupRun *run = it->run;
    const Invocation *first = choose_next(it);
    if (!first || run->failed)
        return false;
    if (first->action.kind == IR_NOTHING)
        enter_block(it, first);
    else if (first->action.kind == IR_BARRIER && first->action.wait)
        pass_barrier(it, first);
    for (uint32_t start = 0; first->action.kind == IR_OPAQUE && start < it->count; start += run->shape->subgroup_size)
        meet_in_subgroup(it, first, start);
    for (uint32_t i = 0; i < it->count && !run->failed; i++)
        if (it->is_here[i])
            perform(it, i);
    return true;
}

void scheduler_run(GroupRun *run) {
    const IrProgram *program = run->program;
    Arena *arena = run->arena;
    uint32_t count = group_count(run->shape), depth = 0;
    for (IrBlock block = 0; block < program->blocks.count; block++) {
        uint32_t own = program->blocks.items[block].loop == block ? nesting(program->blocks.items, block) : 0;
        depth = own > depth ? own : depth;
    }
    Scheduler it = {run,
                    count,
                    arena_array(arena, Progress, count),
                    arena_array(arena, bool, count),
                    arena_array(arena, bool, program->blocks.count),
                    arena_array(arena, Value, 3 * run->shape->subgroup_size)};
    Member *members = arena_array(arena, Member, count);
    run->memory = (Memory){arena, program->world, run->inputs, .has_garbage = run->has_garbage};
    run->invocations = arena_array(arena, Invocation, count);
    conflicts_begin(&run->conflicts, arena, run->shape);
    it.was_uniform[0] = true;
    for (uint32_t i = 0; i < count; i++) {
        members[i] = (Member){run->shape, i};
        run->invocations[i] =
            (Invocation){program, arena, run->inputs, run->fuel, .has_peers = true, .member = &members[i]};
        it.progress[i].words = arena_array(arena, uint32_t, 2 * depth + 2);
        invocation_begin(&run->invocations[i]);
        advance(&it, i);
    }
    while (step(&it))
        ;
    for (uint32_t i = 0; i < count; i++)
        run->spent += run->invocations[i].spent + program->instructions.count / 8;
    run->rests_on_order = run->conflicts.has_race;
    for (uint32_t i = 0; i < run->conflicts.contended.count; i++)
        run->rests_on_order |= run->conflicts.contended.items[i];
}

#include "oracles/refine/workgroup_run.h"

#include "base/random.h"

enum { MOST_INVOCATIONS = 1024, MOST_VALUES = 1 << 21 };

WorkgroupSize workgroup_size(const Comparison *comparison) {
    const Invocation *spirv = &comparison->spirv.self, *msl = &comparison->msl.self;
    WorkgroupSize size;
    uint64_t count = 1;
    for (uint32_t lane = 0; lane < 3; lane++) {
        size.sides[lane] = invocation_workgroup_size(spirv, lane);
        count = count * size.sides[lane] <= MOST_INVOCATIONS ? count * size.sides[lane] : 0;
    }
    uint64_t values = count * (spirv->program->instructions.count + msl->program->instructions.count);
    size.count = values <= MOST_VALUES ? count : 0;
    return size;
}

static Invocation make_peer(Arena *arena, const Invocation *like, WorkgroupSize size, uint32_t index) {
    uint32_t row = index / size.sides[0], id[] = {index % size.sides[0], row % size.sides[1], row / size.sides[1]};
    return (Invocation){like->program, arena, like->inputs, like->fuel, .local_id = arena_copy(arena, id, sizeof id)};
}

const Trace *workgroup_run_alone(Comparison *comparison, Arena *arena, const Invocation *like, uint32_t index) {
    static const Words no_changes;
    arena_reset(arena);
    Trace *peer = arena_new(arena, Trace);
    *peer = (Trace){make_peer(arena, like, workgroup_size(comparison), index), .changes = &no_changes, true};
    trace_run(peer);
    comparison->spent += peer->self.spent;
    return peer;
}

typedef struct {
    Memory memory;
    uint32_t rounds; // of the workgroup's barriers
    Ending ending;   // of the first invocation that ends badly; else ENDED_WELL
} Workgroup;

typedef struct {
    const uint32_t *order; // of the turns, by local index; NULL for a rising one
    // NULL, or where to log the loads of workgroup memory by the invocation that the inputs name. They give only that
    // one room in the buffers, so then all have it.
    PeerReads *reads;
} Turns;

// Up to the next control barrier, whose scope it returns; or to the end. `reads` may be NULL.
static BarrierWait run_to_barrier(Invocation *invocation, Memory *memory, PeerReads *reads) {
    for (const Action *action; (action = invocation_next(invocation));) {
        invocation_perform(invocation, memory);
        Place place = action->access.stored;
        if (reads && action->kind == IR_LOAD && memory->world->objects.items[place.object].kind == OBJECT_WORKGROUP &&
            !invocation_instruction(invocation, action->instruction)->is_dead)
            vector_push(memory->arena, reads, (PeerRead){place, invocation->values[action->instruction]});
        if (action->wait)
            return action->wait;
    }
    return WAIT_NONE;
}

static uint32_t own_index(const Inputs *inputs, WorkgroupSize size) {
    uint32_t index = 0;
    for (uint32_t lane = 3; lane-- > 0;) {
        const Input *id = inputs_find(inputs, (InputKey){INPUT_BUILT_IN, 32, SpvBuiltInLocalInvocationId, lane});
        uint64_t value = id ? id->value : 0;
        index = index * size.sides[lane] + (value < size.sides[lane] ? value : size.sides[lane] - 1);
    }
    return index;
}

// The invocations take turns, each up to its next barrier.
static Workgroup run_workgroup(Comparison *comparison, const Invocation *like, Arena *arena, Turns turns) {
    WorkgroupSize size = workgroup_size(comparison);
    uint32_t count = size.count, own = own_index(like->inputs, size);
    Workgroup group = {{arena, like->program->world, like->inputs}, .ending = ENDED_WELL};
    Invocation *invocations = arena_array(arena, Invocation, count);
    BarrierWait *waits = arena_array(arena, BarrierWait, count);
    for (uint32_t i = 0; i < count; i++) {
        invocations[i] = make_peer(arena, like, size, turns.order ? turns.order[i] : i);
        invocations[i].has_room = turns.reads;
        invocation_begin(&invocations[i]);
    }
    for (bool goes_on = true, all_wait = false; goes_on && group.ending == ENDED_WELL; group.rounds += all_wait) {
        bool may_pass = all_wait;
        goes_on = false;
        all_wait = true;
        for (uint32_t i = 0; i < count && group.ending == ENDED_WELL; i++) {
            if (may_pass || waits[i] != WAIT_WORKGROUP)
                waits[i] = run_to_barrier(&invocations[i], &group.memory, i == own ? turns.reads : NULL);
            goes_on |= waits[i] != WAIT_NONE;
            all_wait &= waits[i] != WAIT_SUBGROUP;
            group.ending = invocations[i].ending > ENDED_WELL ? invocations[i].ending : ENDED_WELL;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        comparison->spent += invocations[i].spent;
    return group;
}

// Of the cells that the SPIR-V has written.
static bool has_same_workgroup_memory(const Trace *trace, const Memory *expected, const Memory *actual) {
    for (const Cell *ours = expected->cells.items; ours < vector_end(&expected->cells); ours++) {
        const Cell *theirs = memory_find(actual, ours->access.stored);
        if (ours->last_write && trace_is_workgroup(trace, ours->access.stored) &&
            (!theirs || !theirs->last_write || theirs->value != ours->value))
            return false;
    }
    return true;
}

static Likeness compare_workgroups(Comparison *comparison, Workgroup *expected, Workgroup *actual) {
    if (actual->ending != ENDED_WELL)
        return actual->ending < ENDED_IN_A_CYCLE ? OUTCOME_DIFFERS : NOT_RUN;
    if (!checks_find_difference(&expected->memory, &actual->memory))
        return has_same_workgroup_memory(&comparison->spirv, &expected->memory, &actual->memory) ? ALL_ALIKE
                                                                                                 : OUTCOME_ALIKE;
    // Under other barriers the invocations take other turns, and atomics may then rightly give other results.
    return actual->rounds == expected->rounds || !comparison->spirv.self.program->atomics.count ? OUTCOME_DIFFERS
                                                                                                : NOT_RUN;
}

static Likeness compare_in_order(Comparison *comparison, const uint32_t *spirv_order) {
    Arena arena = {0};
    Workgroup expected = run_workgroup(comparison, &comparison->spirv.self, &arena, (Turns){spirv_order});
    Likeness likeness = NOT_RUN;
    if (expected.ending == ENDED_WELL) {
        Workgroup actual = run_workgroup(comparison, &comparison->msl.self, &arena, (Turns){0});
        likeness = compare_workgroups(comparison, &expected, &actual);
    }
    arena_free(&arena);
    return likeness;
}

Likeness workgroup_compare(Comparison *comparison) {
    return workgroup_size(comparison).count ? compare_in_order(comparison, NULL) : NOT_RUN;
}

bool workgroup_find_reads(Comparison *comparison, const Invocation *like, PeerReads *reads) {
    Arena arena = {0};
    PeerReads log = {0};
    bool has_ended = workgroup_size(comparison).count &&
                     run_workgroup(comparison, like, &arena, (Turns){.reads = &log}).ending == ENDED_WELL;
    *reads = (PeerReads){arena_array(like->arena, PeerRead, log.count + 1), log.count};
    for (uint32_t i = 0; i < log.count; i++)
        reads->items[i] = log.items[i];
    arena_free(&arena);
    return has_ended;
}

// What a run has left in memory, as one number.
static uint64_t hash_work(const Trace *trace) {
    uint64_t hash = 0;
    for (const Cell *cell = trace->memory.cells.items; cell < vector_end(&trace->memory.cells); cell++) {
        Place place = cell->access.stored;
        if (cell->last_write)
            hash += random_mix(random_mix(random_mix(place.offset) ^ place.object ^ (uint64_t)place.element << 32) ^
                               cell->value);
    }
    return hash;
}

// For each invocation of the MSL, a different one of the SPIR-V that does the same work alone. False if there is none,
// or each has its own.
static bool find_permutation(Comparison *comparison, Arena *arena, uint32_t count, uint32_t *order) {
    uint64_t *works = arena_array(arena, uint64_t, count);
    Arena runs = {0};
    for (uint32_t i = 0; i < count; i++) {
        works[i] = hash_work(workgroup_run_alone(comparison, &runs, &comparison->spirv.self, i));
        order[i] = i;
    }
    bool is_found = true, has_moved = false;
    for (uint32_t i = 0; i < count && is_found; i++) {
        uint64_t work = hash_work(workgroup_run_alone(comparison, &runs, &comparison->msl.self, i));
        uint32_t match = i;
        while (match < count && works[order[match]] != work)
            match++;
        is_found = match < count;
        if (is_found && match != i) {
            uint32_t taken = order[match];
            order[match] = order[i];
            order[i] = taken;
            has_moved = true;
        }
    }
    arena_free(&runs);
    return is_found && has_moved;
}

bool workgroup_is_permuted(Comparison *comparison) {
    uint32_t count = workgroup_size(comparison).count;
    if (count < 2 || !comparison->spirv.self.program->atomics.count)
        return false;
    Arena arena = {0};
    uint32_t *order = arena_array(&arena, uint32_t, count);
    Likeness likeness =
        find_permutation(comparison, &arena, count, order) ? compare_in_order(comparison, order) : NOT_RUN;
    arena_free(&arena);
    return likeness == ALL_ALIKE || likeness == OUTCOME_ALIKE;
}

// The MSL may keep workgroup memory as it likes, so that a cell differs is no fault: only what comes of it is. Where
// the two runs use that memory differently, all invocations of the workgroup are run together, and the outcome must
// differ. So too where the MSL may have given one invocation's work to another.
#include "oracles/refine/comparison.h"

enum { MOST_INVOCATIONS = 1024, MOST_VALUES = 1 << 21, MOST_ACCESSES = 1024 };

static bool is_workgroup(const Trace *trace, Place place) {
    return trace_object(trace, place)->kind == OBJECT_WORKGROUP;
}

static bool reads_word(const Trace *trace, Place place) {
    for (const Read *read = trace->memory.reads.items; read < vector_end(&trace->memory.reads); read++)
        if (place_equal(read->access.stored, place))
            return true;
    return false;
}

// The next write that is the run's first to a cell of workgroup memory, or NULL. `position` is in the log.
static const Place *next_first_write(const Trace *trace, uint32_t *position) {
    while (*position < trace->memory.writes.count) {
        const Write *write = &trace->memory.writes.items[(*position)++];
        const Place *place = &trace->memory.cells.items[write->cell].access.stored;
        if (!write->previous && is_workgroup(trace, *place))
            return place;
    }
    return NULL;
}

static uint32_t count_writes(const Memory *memory, Place place) {
    uint32_t count = 0;
    for (const Write *write = memory_last_write(memory, place, UINT32_MAX); write; count++)
        write = memory_previous_write(memory, write);
    return count;
}

// Which invocation gives a cell its first zero is the translator's choice.
static bool may_leave_zeroing_to_others(const Trace *spirv, const Trace *msl) {
    uint32_t position = 0;
    for (const Place *place; msl->self.program->barriers && (place = next_first_write(spirv, &position));)
        if (!spirv->memory.writes.items[position - 1].after &&
            count_writes(&msl->memory, *place) < count_writes(&spirv->memory, *place))
            return true;
    return false;
}

// Whether the MSL uses only the cells that the SPIR-V does, and first writes them in the same order.
static bool uses_same_cells(const Trace *spirv, const Trace *msl) {
    if (may_leave_zeroing_to_others(spirv, msl))
        return false;
    for (uint32_t i = 0; i < msl->memory.reads.count && i < MOST_ACCESSES; i++) {
        Place place = msl->memory.reads.items[i].access.stored;
        if (is_workgroup(msl, place) && !reads_word(spirv, place))
            return false;
    }
    uint32_t own = 0, other = 0;
    for (const Place *theirs, *ours; (theirs = next_first_write(msl, &other));) {
        while ((ours = next_first_write(spirv, &own)) && !place_equal(*ours, *theirs))
            ;
        if (!ours)
            return false;
    }
    return true;
}

typedef struct {
    Memory memory;
    uint32_t rounds; // of the workgroup's barriers
    Ending ending;   // of the first invocation that ends badly; else ENDED_WELL
} Workgroup;

// Up to the next control barrier, whose scope it returns; or to the end.
static BarrierWait run_to_barrier(Invocation *invocation, Memory *memory) {
    for (const Action *action; (action = invocation_next(invocation));) {
        invocation_perform(invocation, memory);
        if (action->wait)
            return action->wait;
    }
    return WAIT_NONE;
}

// The invocations take turns in the order of their ids, each up to its next barrier.
static Workgroup run_workgroup(Comparison *comparison, const Invocation *like, Arena *arena, const uint32_t *size) {
    uint32_t count = size[0] * size[1] * size[2];
    Workgroup group = {{arena, like->program->world, like->inputs}, .ending = ENDED_WELL};
    Invocation *invocations = arena_array(arena, Invocation, count);
    BarrierWait *waits = arena_array(arena, BarrierWait, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t id[] = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
        invocations[i] =
            (Invocation){like->program, arena, like->inputs, like->fuel, .local_id = arena_copy(arena, id, sizeof id)};
        invocation_begin(&invocations[i]);
    }
    for (bool goes_on = true, all_wait = false; goes_on && group.ending == ENDED_WELL; group.rounds += all_wait) {
        bool may_pass = all_wait;
        goes_on = false;
        all_wait = true;
        for (uint32_t i = 0; i < count && group.ending == ENDED_WELL; i++) {
            if (may_pass || waits[i] != WAIT_WORKGROUP)
                waits[i] = run_to_barrier(&invocations[i], &group.memory);
            goes_on |= waits[i] != WAIT_NONE;
            all_wait &= waits[i] != WAIT_SUBGROUP;
            group.ending = invocations[i].ending > ENDED_WELL ? invocations[i].ending : ENDED_WELL;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        comparison->spent += invocations[i].spent;
    return group;
}

typedef enum { NOT_RUN, ALL_ALIKE, OUTCOME_ALIKE, OUTCOME_DIFFERS } Likeness;

// Of the cells that the SPIR-V has written.
static bool has_same_workgroup_memory(const Trace *trace, const Memory *expected, const Memory *actual) {
    for (const Cell *ours = expected->cells.items; ours < vector_end(&expected->cells); ours++) {
        const Cell *theirs = memory_find(actual, ours->access.stored);
        if (ours->last_write && is_workgroup(trace, ours->access.stored) &&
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

// The count of invocations, or 0 if they are too many to run.
static uint32_t measure_workgroup(const Comparison *comparison, uint32_t *size) {
    const Invocation *spirv = &comparison->spirv.self, *msl = &comparison->msl.self;
    uint64_t count = 1;
    for (uint32_t lane = 0; lane < 3; lane++) {
        size[lane] = invocation_workgroup_size(spirv, lane);
        count = count * size[lane] <= MOST_INVOCATIONS ? count * size[lane] : 0;
    }
    return count * (spirv->program->instructions.count + msl->program->instructions.count) <= MOST_VALUES ? count : 0;
}

static Likeness run_both(Comparison *comparison) {
    const Invocation *spirv = &comparison->spirv.self, *msl = &comparison->msl.self;
    uint32_t size[3];
    if (!measure_workgroup(comparison, size))
        return NOT_RUN;
    Arena arena = {0};
    Workgroup expected = run_workgroup(comparison, spirv, &arena, size);
    Likeness likeness = NOT_RUN;
    if (expected.ending == ENDED_WELL) {
        Workgroup actual = run_workgroup(comparison, msl, &arena, size);
        likeness = compare_workgroups(comparison, &expected, &actual);
    }
    arena_free(&arena);
    return likeness;
}

// Whether another invocation of the workgroup, run alone, writes the cell more often than this one does; or, with no
// cell, goes out of range.
static bool any_invocation_reaches(Comparison *comparison, const Trace *own, const Place *cell) {
    static const Words no_changes;
    const Invocation *like = &own->self;
    uint32_t size[3], count = measure_workgroup(comparison, size);
    Arena arena = {0};
    bool reaches = false;
    for (uint32_t i = 0; i < count && count > 1 && !reaches; i++) {
        const uint32_t id[] = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
        arena_reset(&arena);
        Trace peer = {{like->program, &arena, like->inputs, like->fuel, .local_id = id}, .changes = &no_changes, true};
        trace_run(&peer);
        comparison->spent += peer.self.spent;
        reaches = cell ? count_writes(&peer.memory, *cell) > count_writes(&own->memory, *cell)
                       : peer.self.ending == ENDED_OUT_OF_RANGE;
    }
    arena_free(&arena);
    return reaches;
}

static bool may_share_out_work(const Comparison *comparison) {
    return comparison->spirv.memory.world->stage == SpvExecutionModelGLCompute &&
           (comparison->spirv.self.reads_identity || comparison->msl.self.reads_identity);
}

// The MSL may touch such a cell, and the SPIR-V is undefined if it does.
static bool is_past_buffer(const Trace *trace, Place cell) {
    return trace_object(trace, cell)->kind == OBJECT_BUFFER &&
           cell.offset + 4 > invocation_property(&trace->self, cell, PROPERTY_BYTES);
}

// Whether what only one program does in this invocation, the other may do in another.
static bool may_have_moved(Comparison *comparison) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    const Violation *violation = &comparison->violation;
    if (!may_share_out_work(comparison))
        return false;
    Place cell;
    switch (violation->check) {
    case CHECK_TERMINATION:
        return msl->self.ending == ENDED_OUT_OF_RANGE && any_invocation_reaches(comparison, spirv, NULL);
    case CHECK_ATOMICS: cell = trace_step(spirv, violation->step)->action.access.stored; break;
    case CHECK_EXTRA_ATOMICS: cell = trace_step(msl, violation->blocker)->action.access.stored; break;
    case CHECK_RELEASED:
    case CHECK_MEMORY: cell = violation->cell.stored; break;
    default: return false;
    }
    uint32_t ours = count_writes(&spirv->memory, cell), theirs = count_writes(&msl->memory, cell);
    return ours != theirs && (any_invocation_reaches(comparison, ours > theirs ? msl : spirv, &cell) ||
                              (is_past_buffer(spirv, cell) && any_invocation_reaches(comparison, spirv, NULL)));
}

// Whether the other run makes the same update of that cell with another operand.
static bool has_other_operand(const Trace *other, const Action *action) {
    const IrAtomic *own = action->atomic;
    for (const Step *step = other->steps.items; own->kind == ATOMIC_UPDATE && step < vector_end(&other->steps);
         step++) {
        const IrAtomic *atomic = step->action.atomic;
        if (atomic && atomic->kind == ATOMIC_UPDATE && atomic->operation == own->operation &&
            action_same_cell(&step->action, action) && step->action.value.bits != action->value.bits)
            return true;
    }
    return false;
}

// The invocations may swap or pool the operands of an update, since their order leaves no trace in the cell.
static bool may_pool_operands(const Comparison *comparison) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    const Violation *violation = &comparison->violation;
    if (!may_share_out_work(comparison))
        return false;
    if (violation->check == CHECK_ATOMICS)
        return has_other_operand(msl, &trace_step(spirv, violation->step)->action);
    return violation->check == CHECK_EXTRA_ATOMICS &&
           has_other_operand(spirv, &trace_step(msl, violation->blocker)->action);
}

static bool is_alike(Likeness likeness) {
    return likeness == ALL_ALIKE || likeness == OUTCOME_ALIKE;
}

static bool reads_workgroup_memory(const Trace *trace) {
    for (const Read *read = trace->memory.reads.items; read < vector_end(&trace->memory.reads); read++)
        if (is_workgroup(trace, read->access.stored))
            return true;
    return false;
}

// The atomic stores to workgroup memory that a run starts with, if a control barrier comes next.
static uint32_t count_first_stores(const Trace *trace) {
    uint32_t count = 0;
    const Step *step;
    while ((step = trace_step(trace, count)) && step->action.atomic && step->action.atomic->kind == ATOMIC_STORE &&
           is_workgroup(trace, step->action.access.stored))
        count++;
    return step && step->action.wait ? count : 0;
}

// A cell of an atomic type can get its first value only from an atomic store, which need not stand for one of the
// SPIR-V's, and the invocations may share out those stores as they like.
static bool initializes_differently(const Trace *spirv, const Trace *msl) {
    uint32_t ours = count_first_stores(spirv), theirs = count_first_stores(msl);
    return theirs > ours || (theirs && msl->self.program->barriers > spirv->self.program->barriers) ||
           (ours > theirs && trace_step(spirv, 0)->action.atomic->was_plain);
}

// Whether a first store that the MSL may have left to another invocation is paired with one that it makes later.
static bool may_pair_first_store_wrongly(const Comparison *comparison) {
    const Violation *violation = &comparison->violation;
    const MatchedAccess *store = &violation->first;
    return violation->check == CHECK_ORDERING && is_workgroup(&comparison->spirv, store->access.stored) &&
           !store->reads && !store->time && store->earliest &&
           comparison->spirv.self.program->promises.zeroes_workgroup;
}

bool workgroup_confirms(Comparison *comparison) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    const Violation *violation = &comparison->violation;
    if (may_have_moved(comparison) || may_pair_first_store_wrongly(comparison))
        return run_both(comparison) == OUTCOME_DIFFERS;
    if (may_pool_operands(comparison) && run_both(comparison) == ALL_ALIKE)
        return false;
    // A shader that never reads its id does not say who touches what, so others may read any cell that it writes.
    bool is_about_value = (violation->check == CHECK_RELEASED || violation->check == CHECK_ATOMIC_VALUES) &&
                          is_workgroup(spirv, violation->cell.stored) && spirv->self.reads_identity;
    bool is_alone = !spirv->memory.uses_others && !msl->memory.uses_others;
    if (is_alone && (msl->self.ending != ENDED_WELL || checks_find_final_difference(comparison)))
        return !is_about_value || !is_alike(run_both(comparison));
    if (is_about_value || initializes_differently(spirv, msl) || !uses_same_cells(spirv, msl))
        return run_both(comparison) == OUTCOME_DIFFERS;
    // Both runs took the same values for what others wrote, which holds only if the others store the same.
    return is_alone || !spirv->self.reads_identity || !reads_workgroup_memory(spirv) ||
           run_both(comparison) != OUTCOME_ALIKE;
}

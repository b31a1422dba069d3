// The MSL may keep workgroup memory as it likes, so that a cell differs is no fault: only what comes of it is. Where
// the two runs use that memory differently, all invocations of the workgroup are run together, and the outcome must
// differ. So too where the MSL may have given one invocation's work to another.
#include "oracles/refine/group_search.h"
#include "oracles/refine/workgroup_run.h"

enum { MOST_ACCESSES = 1024 };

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
        if (!write->previous && trace_is_workgroup(trace, *place))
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
        if (trace_is_workgroup(msl, place) && !reads_word(spirv, place))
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

// Whether another invocation of the workgroup, run alone, writes the cell more often than this one does; or, with no
// cell, goes out of range.
static bool any_invocation_reaches(Comparison *comparison, const Trace *own, const Place *cell) {
    uint32_t count = workgroup_size(comparison).count;
    Arena arena = {0};
    bool reaches = false;
    for (uint32_t i = 0; i < count && count > 1 && !reaches; i++) {
        const Trace *peer = workgroup_run_alone(comparison, &arena, &own->self, i);
        reaches = cell ? count_writes(&peer->memory, *cell) > count_writes(&own->memory, *cell)
                       : peer->self.ending == ENDED_OUT_OF_RANGE;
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

static bool reads_workgroup_memory(const Trace *trace) {
    for (const Read *read = trace->memory.reads.items; read < vector_end(&trace->memory.reads); read++)
        if (trace_is_workgroup(trace, read->access.stored))
            return true;
    return false;
}

// The atomic stores to workgroup memory that a run starts with, if a control barrier comes next.
static uint32_t count_first_stores(const Trace *trace) {
    uint32_t count = 0;
    const Step *step;
    while ((step = trace_step(trace, count)) && step->action.atomic && step->action.atomic->kind == ATOMIC_STORE &&
           trace_is_workgroup(trace, step->action.access.stored))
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
    return violation->check == CHECK_ORDERING && trace_is_workgroup(&comparison->spirv, store->access.stored) &&
           !store->reads && !store->time && store->earliest &&
           comparison->spirv.self.program->promises.zeroes_workgroup;
}

// The likenesses of the whole workgroup's runs under which the failed check is no fault, as a set of bits.
static uint32_t find_excuses(Comparison *comparison) {
    enum { ALIKE = 1 << ALL_ALIKE | 1 << OUTCOME_ALIKE, UNLESS_IT_DIFFERS = ALIKE | 1 << NOT_RUN };
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    const Violation *violation = &comparison->violation;
    if (may_have_moved(comparison) || may_pair_first_store_wrongly(comparison))
        return UNLESS_IT_DIFFERS;
    uint32_t pooled = may_pool_operands(comparison) << ALL_ALIKE;
    // A shader that never reads its id does not say who touches what, so others may read any cell that it writes.
    bool is_about_value = (violation->check == CHECK_RELEASED || violation->check == CHECK_ATOMIC_VALUES) &&
                          trace_is_workgroup(spirv, violation->cell.stored) && spirv->self.reads_identity;
    bool is_alone = !spirv->memory.uses_others && !msl->memory.uses_others;
    if (is_alone && (msl->self.ending != ENDED_WELL || checks_find_final_difference(comparison)))
        return is_about_value ? ALIKE : pooled;
    if (is_about_value || initializes_differently(spirv, msl) || !uses_same_cells(spirv, msl))
        return UNLESS_IT_DIFFERS;
    // Both runs took the same values for what others wrote, which holds only if the others store the same.
    return pooled | (!is_alone && spirv->self.reads_identity && reads_workgroup_memory(spirv)) << OUTCOME_ALIKE;
}

bool workgroup_confirms(Comparison *comparison) {
    uint32_t excuses = find_excuses(comparison);
    if (excuses && excuses >> workgroup_compare(comparison) & 1)
        return false;
    return !may_share_out_work(comparison) || !workgroup_is_permuted(comparison);
}

static bool loads_same_cells(const Trace *spirv, const Trace *msl) {
    for (uint32_t i = 0; i < spirv->memory.reads.count && i < MOST_ACCESSES; i++) {
        Place place = spirv->memory.reads.items[i].access.stored;
        if (trace_is_workgroup(spirv, place) && !reads_word(msl, place))
            return false;
    }
    return true;
}

// What a load then gives depends on the turns that the invocations take, so one run does not tell.
static bool synchronizes_by_atomics(const IrProgram *program) {
    for (const IrAtomic *atomic = program->atomics.items; atomic < vector_end(&program->atomics); atomic++)
        if (atomic->covers & MEMORY_WORKGROUP)
            return true;
    return false;
}

PeerValues workgroup_find_peer_values(Comparison *comparison, Trace *spirv, Trace *msl) {
    const Trace *ours = &comparison->spirv, *theirs = &comparison->msl;
    const IrProgram *program = ours->self.program;
    if (comparison->violation.check == CHECK_ORDERING || program->world->stage != SpvExecutionModelGLCompute ||
        !ours->self.reads_identity || !program->barriers || !reads_workgroup_memory(ours) ||
        workgroup_size(comparison).count == 1)
        return PEERS_DO_NOT_MATTER;
    bool is_known = !group_uses_subgroups(program) && !synchronizes_by_atomics(program) &&
                    workgroup_find_reads(comparison, &ours->self, &spirv->peer_reads);
    if (!is_known)
        return loads_same_cells(ours, theirs) ? PEERS_DO_NOT_MATTER : PEERS_UNKNOWN;
    workgroup_find_reads(comparison, &theirs->self, &msl->peer_reads);
    return PEERS_KNOWN;
}

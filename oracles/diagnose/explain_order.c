// A pair of accesses whose order is lost, and a load that the MSL makes later than the SPIR-V.
#include "ir/mattering.h"
#include "oracles/diagnose/explain.h"
#include "target/interleaving.h"

// How often the run read that cell and saw that value.
static uint32_t count_reads(const Trace *trace, const Read *like) {
    uint32_t count = 0;
    for (const Read *read = trace->memory.reads.items; read < vector_end(&trace->memory.reads); read++)
        count += place_equal(read->access.stored, like->access.stored) && read->access.size == like->access.size &&
                 read->value == like->value;
    return count;
}

// Whether the MSL's read looks like the SPIR-V's, made later. Where each side also saw the other's value, only a
// surplus read is evidence: on the line at fault, or in place of one that is missing.
static bool looks_moved(const Explanation *it, const Read *ours, const Read *theirs) {
    uint32_t expected = count_reads(it->spirv, theirs);
    uint32_t early = count_reads(it->msl, ours);
    return !expected || !early ||
           ((trace_place(it->msl, theirs->instruction) == it->line || early < count_reads(it->spirv, ours)) &&
            count_reads(it->msl, theirs) > expected);
}

// What changed the cell from the value that the SPIR-V read before the MSL read it; NULL if it never held that value.
static const char *intervening(const Trace *spirv, const Trace *msl, const Read *ours, const Read *theirs) {
    const Memory *memory = &msl->memory;
    uint32_t shift = (ours->access.stored.offset & 3) * 8;
    uint64_t mask = bits_mask(ours->access.size < 4 ? ours->access.size * 8 : 32);
    Place word = ours->access.stored;
    word.offset &= ~3ULL;
    // A value that the SPIR-V never goes on to write comes from a wrong write, not from a late read.
    const Write *later = memory_last_write(&spirv->memory, word, UINT32_MAX);
    while (later && (later->after >> shift & mask) != (theirs->value & mask))
        later = memory_previous_write(&spirv->memory, later);
    bool is_written = later && later - spirv->memory.writes.items >= ours->writes;
    const Write *write = is_written ? memory_last_write(memory, word, theirs->writes) : NULL;
    for (; write; write = memory_previous_write(memory, write))
        if ((write->before >> shift & mask) == (ours->value & mask) && write->before != write->after)
            return invocation_instruction(&msl->self, write->instruction)->kind == IR_STORE ? "store" : "atomic";
    for (const SyncPoint *point = spirv->memory.points.items; point < vector_end(&spirv->memory.points); point++) {
        const Step *step = point->changed ? trace_step(msl, point->step) : NULL;
        const Step *last = ours->steps ? trace_step(spirv, ours->steps - 1) : NULL;
        if (step && point->step < theirs->steps && (!last || last->match == IR_NONE || last->match < point->step))
            return step->action.atomic ? "atomic" : "barrier";
    }
    return NULL;
}

// The kind stays that of the symptom.
static void name_moved_load(Explanation *it, const char *cause, const Access *access, IrValue ours, IrValue theirs) {
    it->key = fault_key_make(it->arena, FAULT_MOVED_LOAD, arena_format(it->arena, "past-%s", cause),
                             explain_memory_word(it, access));
    it->message = arena_format(it->arena, "a load is moved past the %s that follows it", cause);
    it->instruction = trace_place(it->spirv, ours);
    it->line = trace_place(it->msl, theirs);
}

// `only_unseen`: the MSL must never have read the value that the SPIR-V did.
static bool find_late_read(Explanation *it, const bool *matters, bool only_unseen) {
    enum { MOST_READS = 128 };
    const Trace *spirv = it->spirv, *msl = it->msl;
    for (uint32_t i = 0; i < msl->memory.reads.count && i < MOST_READS; i++) {
        const Read *theirs = &msl->memory.reads.items[i];
        if (theirs->steps > it->violation->blocker)
            break;
        if (!matters[theirs->instruction])
            continue;
        for (uint32_t k = 0; k < spirv->memory.reads.count && k < MOST_READS; k++) {
            const Read *ours = &spirv->memory.reads.items[k];
            if (!place_equal(ours->access.stored, theirs->access.stored) || ours->access.size != theirs->access.size ||
                ours->value == theirs->value || ours->steps > it->violation->step || !looks_moved(it, ours, theirs) ||
                (only_unseen && count_reads(msl, ours)))
                continue;
            const char *cause = intervening(spirv, msl, ours, theirs);
            if (!cause)
                continue;
            name_moved_load(it, cause, &ours->access, ours->instruction, theirs->instruction);
            it->why = arena_format(it->arena,
                                   "The SPIR-V reads %s while it holds %s. The MSL reads it where the value is used, "
                                   "after the %s, when it holds %s.",
                                   explain_name(it, &ours->access), explain_number(it, ours->value, &ours->access),
                                   cause, explain_number(it, theirs->value, &ours->access));
            return true;
        }
    }
    return false;
}

// A load that the MSL makes later than the SPIR-V shows as almost any difference. It is one fault, with one key. A
// value that the MSL never saw is the better evidence, since a spare read of another cell can look moved too.
void explain_moved_load(Explanation *it) {
    const bool *matters = ir_find_mattering(it->arena, it->msl->self.program, &(uint64_t){0});
    if (!find_late_read(it, matters, true))
        find_late_read(it, matters, false);
}

static const char *barrier_words(Arena *arena, const Action *barrier) {
    static const char *const waits[] = {"a fence", "a subgroup barrier", "a workgroup barrier"};
    static const char *const classes[] = {[0] = "none of the shader's memory",
                                          [MEMORY_BUFFER] = "buffers",
                                          [MEMORY_WORKGROUP] = "workgroup variables",
                                          [MEMORY_IMAGE] = "images",
                                          [MEMORY_BUFFER | MEMORY_WORKGROUP] = "buffers and workgroup variables",
                                          [MEMORY_BUFFER | MEMORY_IMAGE] = "buffers and images",
                                          [MEMORY_WORKGROUP | MEMORY_IMAGE] = "workgroup variables and images",
                                          [MEMORY_ALL] = "buffers, workgroup variables and images"};
    const char *scope = barrier->covers & REACHES_DEVICE      ? " across the device"
                        : barrier->covers & REACHES_WORKGROUP ? " within the workgroup"
                                                              : " within the subgroup";
    return arena_format(arena, "%s that orders %s%s", waits[barrier->wait], classes[barrier->covers & MEMORY_ALL],
                        barrier->wait ? "" : scope);
}

// The MSL's first barrier after the same writes as that step, or NULL. With `covering`, it must be as strong.
static const Step *barrier_in_place(const Trace *msl, const Step *ours, uint32_t from, bool covering) {
    for (const Step *step; (step = trace_step(msl, from)); from++)
        if (!step->action.atomic &&
            (covering ? action_covers(&step->action, &ours->action) : step->phase == ours->phase))
            return step;
    return NULL;
}

// The MSL's barrier that has the rank of that step, if it has each of the SPIR-V's in turn and no other. Else NULL.
static const Step *barrier_of_same_rank(const Trace *spirv, const Trace *msl, const Step *wanted) {
    if (spirv->steps.count - trace_count_atomics(spirv, 0) != msl->steps.count - trace_count_atomics(msl, 0))
        return NULL;
    const Step *theirs = NULL, *found = NULL;
    for (const Step *ours = spirv->steps.items; ours < vector_end(&spirv->steps); ours++) {
        if (!ours->action.atomic &&
            !(theirs = barrier_in_place(msl, ours, theirs ? theirs - msl->steps.items + 1 : 0, true)))
            return NULL;
        found = ours == wanted ? theirs : found;
    }
    return found;
}

static void explain_moved_access(Explanation *it, const MatchedAccess *access, bool is_late) {
    const char *memory = explain_memory_word(it, &access->access);
    it->instruction = trace_place(it->spirv, access->instruction);
    it->line = trace_place(it->msl, access->msl_instruction);
    it->actual = "the two are not ordered";
    if (access->reads)
        explain_classify(it, FAULT_WRONG_VALUE, "store", memory, "a load comes before the barrier that it must follow",
                         it->why);
    else if (is_late)
        explain_classify(it, FAULT_LOST_WRITE, "store", memory,
                         "a store comes after the atomic or barrier that it must precede", it->why);
    else
        explain_classify(it, FAULT_EXTRA_WRITE, "store", memory,
                         "a store comes before the atomic or barrier that it must follow", it->why);
    if (access->reads && is_late)
        name_moved_load(it, "barrier", &access->access, access->instruction, access->msl_instruction);
}

static void explain_barrier(Explanation *it, const Action *ours, const Step *step) {
    const Action *theirs = step ? &step->action : NULL;
    it->instruction = trace_place(it->spirv, ours->instruction);
    it->line = theirs ? trace_place(it->msl, theirs->instruction) : 0;
    it->expected = barrier_words(it->arena, ours);
    it->actual = theirs ? barrier_words(it->arena, theirs) : "no barrier";
    // The MSL's may be only what stood beside a barrier that is left out.
    bool is_remnant = theirs && ((ours->wait && !theirs->wait) ||
                                 (invocation_instruction(&it->spirv->self, ours->instruction)->is_joined &&
                                  !invocation_instruction(&it->msl->self, theirs->instruction)->is_joined));
    if (!theirs || is_remnant) {
        explain_classify(it, FAULT_SYNCHRONIZATION, "barrier-missing", ours->wait ? "barrier" : "fence",
                         "a barrier is left out", it->why);
        return;
    }
    bool in_scope = theirs->wait < ours->wait || (!theirs->wait && ours->covers & ~theirs->covers & REACHES_ALL);
    explain_classify(it, FAULT_SYNCHRONIZATION, "barrier-narrowed", in_scope ? "scope" : "memory",
                     "a barrier covers less than it must", it->why);
}

static const char *access_words(const Explanation *it, const MatchedAccess *access, uint32_t invocation) {
    return arena_format(it->arena, "the %s %s%s",
                        access->is_atomic ? "atomic on"
                        : access->reads   ? "load of"
                                          : "store to",
                        explain_name(it, &access->access),
                        invocation == IR_NONE ? "" : arena_format(it->arena, " by invocation %u", invocation));
}

static ShownAccess show_access(const Explanation *it, const MatchedAccess *access) {
    return (ShownAccess){explain_name(it, &access->access), trace_place(it->msl, access->msl_instruction),
                         access->reads, access->writes};
}

// Two invocations meet at one word. If the MSL still waits, they come in order, but the second may miss the first.
static void tabulate_race(Explanation *it, const char *barrier, uint32_t line, bool waits) {
    Arena *arena = it->arena;
    const uint32_t *invocations = it->violation->invocations;
    ShownAccess first = show_access(it, &it->violation->first), second = show_access(it, &it->violation->second);
    const char *actor = interleaving_actor(arena, invocations[0], "one invocation");
    Interleaving *table = &it->interleaving;
    *table = interleaving_begin(arena, "data race: the MSL allows this order, and the SPIR-V forbids it", actor,
                                interleaving_actor(arena, invocations[1], "another"));
    const char *verb = first.writes ? "writes" : "reads", *outcome = !second.writes ? ""
                                                                     : first.writes ? ", and this value stays"
                                                                                    : ", and sees the new value";
    if (waits) {
        interleaving_add(arena, table, 0, first.line, "%s %s%s", verb, first.cell, outcome);
        interleaving_add(arena, table, 0, line, "passes %s", barrier);
    }
    interleaving_add(arena, table, 1, line, "passes %s%s", barrier, waits ? "" : ", and runs ahead");
    interleaving_add(arena, table, 1, second.line, second.writes ? "writes %s" : "reads %s, and sees the old value",
                     second.cell);
    if (!waits)
        interleaving_add(arena, table, 0, first.line, "%s %s%s", verb, first.cell, outcome);
}

// `ours` is the SPIR-V's step that orders the pair, and `theirs` the MSL's barrier in its place, or NULL.
static void tabulate_pair(Explanation *it, const Action *ours, const Step *theirs) {
    const Violation *violation = it->violation;
    const MatchedAccess *first = &violation->first, *second = &violation->second;
    const char *barrier = theirs ? barrier_words(it->arena, &theirs->action) : "no barrier";
    uint32_t line = theirs ? trace_place(it->msl, theirs->action.instruction) : 0;
    bool waits = !ours->atomic && ours->wait;
    if (waits && (violation->invocations[0] != IR_NONE || place_equal(first->access.stored, second->access.stored)))
        tabulate_race(it, barrier, line, theirs && theirs->action.wait >= ours->wait);
    else if (!first->reads && !second->writes)
        it->interleaving =
            interleaving_of_store_buffering(it->arena, show_access(it, first), show_access(it, second), barrier, line);
    else
        it->interleaving =
            interleaving_of_lost_order(it->arena, show_access(it, first), show_access(it, second),
                                       theirs ? arena_format(it->arena, "line %u: passes %s", line, barrier)
                                              : "passes nothing that orders the two",
                                       ours->covers & REACHES_DEVICE ? "one of another workgroup" : "another");
}

void explain_ordering(Explanation *it) {
    const Violation *violation = it->violation;
    const Trace *spirv = violation->runs ? &violation->runs->spirv : it->spirv,
                *msl = violation->runs ? &violation->runs->msl : it->msl;
    const MatchedAccess *first = &violation->first, *second = &violation->second;
    const Step *ours = trace_step(spirv, violation->ordered_by);
    it->expected = arena_format(it->arena, "%s comes before %s", access_words(it, first, violation->invocations[0]),
                                access_words(it, second, violation->invocations[1]));
    it->why = arena_format(it->arena,
                           "In the SPIR-V, %s, as other invocations see them too. The MSL leaves their order open.",
                           it->expected);
    tabulate_pair(it, &ours->action, NULL);
    if (ours->action.atomic && first->is_atomic && second->is_atomic) {
        it->instruction = trace_place(spirv, ours->action.instruction);
        it->line = trace_place(msl, second->msl_instruction);
        it->actual = "they come in the other order";
        explain_classify(it, FAULT_SYNCHRONIZATION, "atomics-reordered", explain_memory_word(it, &first->access),
                         "an atomic is moved past one that acquires or releases it", it->why);
        return;
    }
    const Step *same_rank = ours->action.atomic ? NULL : barrier_of_same_rank(spirv, msl, ours);
    bool is_late = same_rank ? first->earliest > same_rank - msl->steps.items : second->is_atomic;
    if (ours->action.atomic || (same_rank && !(is_late ? first : second)->is_atomic)) {
        explain_moved_access(it, is_late ? first : second, is_late);
        return;
    }
    const Step *theirs = same_rank ? NULL : barrier_in_place(msl, ours, first->earliest, false);
    bool is_between = theirs && (violation->invocations[0] != IR_NONE || theirs - msl->steps.items < second->latest);
    theirs = is_between && !action_covers(&theirs->action, &ours->action) ? theirs : NULL;
    explain_barrier(it, &ours->action, theirs);
    tabulate_pair(it, &ours->action, theirs);
}

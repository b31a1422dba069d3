// Ordering inclusion: each pair of accesses that the SPIR-V orders must be ordered in the MSL. Barriers are never
// paired, so they may be moved, merged, added or, where they order nothing, left out.
//
// The relation is the part of happens-before (Vulkan, "Memory Model": Synchronizes-With) that a run can show:
// - Waiting. An access is released at or before a control barrier, and another invocation's access is acquired at or
//   after that or a later one. An atomic needs no release or acquire of its own.
// - Fences. An access is released before a write of a flag, or acquired after a read of one, as far as the fence's
//   scope reaches. A flag is an atomic or a coherent access.
// - Atomics that release or acquire do the same for the accesses before and after them.
#include "oracles/refine/comparison.h"

enum { MOST_ACCESSES = 512, MOST_PEERS = 1024, PEER_FUEL = 4, LEAST_SUBGROUP = 4 };
enum { WAITS = WAIT_WORKGROUP, SCOPES = 3 }; // subgroup and workgroup; and those two and the device

// A point between two steps. Control barriers are numbered alike in all invocations, which makes these comparable.
typedef struct {
    uint32_t waits[WAITS];                    // control barriers so far, of that scope or a wider
    uint32_t acquired[MEMORY_CLASSES][WAITS]; // those up to the last fence of the class
    uint32_t released[MEMORY_CLASSES][WAITS]; // those before the next one; IR_NONE if none comes
    uint32_t fences[MEMORY_CLASSES][SCOPES];  // fences so far
} Clock;

typedef Vector(MatchedAccess) Accesses;

// One invocation's accesses, and its clocks by time in each program.
typedef struct {
    const Comparison *comparison;
    Accesses accesses;
    const Clock *spirv, *msl;
} Timeline;

// How many scopes a barrier orders the class for, through flags. Those who wait at it together need no flag.
static uint32_t fence_scopes(const Trace *trace, const Action *barrier, uint32_t class) {
    // Barriers that were joined promise no class more than the one that named it did.
    bool is_spirv = trace->self.program->side == SIDE_SPIRV;
    const uint8_t *scoped = invocation_instruction(&trace->self, barrier->instruction)->scoped;
    bool reaches_device =
        barrier->covers & REACHES_DEVICE && 1U << class != MEMORY_WORKGROUP && (!is_spirv || scoped[1] >> class & 1);
    bool reaches_workgroup = barrier->covers & REACHES_WORKGROUP && (!is_spirv || (scoped[0] | scoped[1]) >> class & 1);
    if (!(barrier->covers >> class & 1) || (is_spirv && barrier->wait && !reaches_device))
        return 0;
    return reaches_device ? 3 : reaches_workgroup ? 2 : 1;
}

// What each step covers. The SPIR-V's barriers are joined where no access lies between them, so the MSL's count as
// joined too, also where a branch kept them apart in its text.
static const uint8_t *joined_covers(const Trace *trace) {
    const Step *steps = trace->steps.items;
    uint8_t *covers = arena_array(trace->self.arena, uint8_t, trace->steps.count + 1);
    bool *follows_read = arena_array(trace->self.arena, bool, trace->steps.count + 1);
    for (const Read *read = trace->memory.reads.items; read < vector_end(&trace->memory.reads); read++)
        follows_read[read->steps] = true;
    for (uint32_t first = 0, end; first < trace->steps.count; first = end) {
        uint8_t joined = steps[first].action.covers;
        for (end = first + 1;
             trace->self.program->side == SIDE_MSL && end < trace->steps.count && !steps[first].action.atomic &&
             !steps[end].action.atomic && !follows_read[end] && steps[end].phase == steps[first].phase;
             end++)
            joined |= steps[end].action.covers;
        memset(covers + first, joined, end - first);
    }
    return covers;
}

static const Clock *make_clocks(const Trace *trace) {
    uint32_t count = trace->steps.count;
    Clock *clocks = arena_array(trace->self.arena, Clock, count + 1);
    const uint8_t *covers = joined_covers(trace);
    for (uint32_t i = 0; i < count; i++) {
        const Action *action = &trace->steps.items[i].action;
        Clock *after = memcpy(&clocks[i + 1], &clocks[i], sizeof(Clock));
        for (uint32_t wait = 0; wait < action->wait; wait++)
            after->waits[wait]++;
        for (uint32_t class = 0; class < MEMORY_CLASSES && !action->atomic; class ++) {
            if (covers[i] >> class & 1)
                memcpy(after->acquired[class], after->waits, sizeof after->waits);
            for (uint32_t scope = fence_scopes(trace, action, class); scope-- > 0;)
                after->fences[class][scope]++;
        }
    }
    memset(clocks[count].released, 0xff, sizeof clocks->released);
    for (uint32_t i = count; i-- > 0;) {
        const Action *action = &trace->steps.items[i].action;
        for (uint32_t class = 0; class < MEMORY_CLASSES; class ++)
            memcpy(clocks[i].released[class],
                   !action->atomic && covers[i] >> class & 1 ? clocks[i].waits : clocks[i + 1].released[class],
                   sizeof clocks->waits);
    }
    return clocks;
}

static uint32_t class_of(const Timeline *timeline, const MatchedAccess *access) {
    return __builtin_ctz(world_memory_class(trace_object(&timeline->comparison->spirv, access->access.stored)));
}

// A store of the value that the cell holds does not count as a write: no load can tell when it was made.
static Accesses list_plain_accesses(const Trace *trace) {
    const Memory *memory = &trace->memory;
    Accesses list = {0};
    for (const Write *write = memory->writes.items; write < vector_end(&memory->writes); write++)
        if (invocation_instruction(&trace->self, write->instruction)->kind == IR_STORE)
            vector_push(
                memory->arena, &list,
                (MatchedAccess){memory->cells.items[write->cell].access, write->instruction,
                                .writes = write->after != write->before || write->inexact || !write->was_defined,
                                .time = write->steps});
    for (const Read *read = memory->reads.items; read < vector_end(&memory->reads); read++)
        vector_push(memory->arena, &list,
                    (MatchedAccess){read->access, read->instruction, .reads = true, .time = read->steps});
    return list;
}

static bool is_same_word(const MatchedAccess *a, const MatchedAccess *b) {
    Place first = a->access.stored, second = b->access.stored;
    return first.object == second.object && first.element == second.element && first.offset / 4 == second.offset / 4;
}

static bool is_alike(const MatchedAccess *a, const MatchedAccess *b) {
    return a->reads == b->reads && is_same_word(a, b);
}

// Like accesses stand for each other in turn. Where one program has more of them, any may, but the SPIR-V's first
// stores may have none: the MSL can leave out what is overwritten, or leave it to another invocation.
static bool find_counterparts(MatchedAccess *access, const Accesses *ours, const Accesses *theirs) {
    uint32_t own = 0, rank = 0, count = 0;
    for (const MatchedAccess *other = ours->items; other < vector_end(ours); other++) {
        rank = other == access ? own : rank;
        own += is_alike(other, access);
    }
    const MatchedAccess *first = NULL, *same_rank = NULL, *last = NULL;
    for (const MatchedAccess *other = theirs->items; other < vector_end(theirs); other++) {
        if (!is_alike(other, access))
            continue;
        same_rank = count++ == rank ? other : same_rank;
        first = first ? first : other;
        last = other;
    }
    if (!access->reads && rank + count < own)
        return false;
    if (count == own && same_rank)
        first = last = same_rank;
    if (first) {
        access->msl_instruction = first->instruction;
        access->earliest = first->time;
        access->latest = last->time;
    }
    return first;
}

// An atomic that changes nothing is matched with the first step that will do. With steps to spare, a later one may.
static MatchedAccess match_atomic(const Comparison *comparison, uint32_t time, bool has_spare_steps) {
    const Step *step = &comparison->spirv.steps.items[time], *theirs = &comparison->msl.steps.items[step->match];
    AtomicKind kind = step->action.atomic->kind;
    MatchedAccess access = {step->action.access,
                            step->action.instruction,
                            theirs->action.instruction,
                            true,
                            kind != ATOMIC_STORE,
                            kind != ATOMIC_LOAD,
                            time,
                            step->match,
                            step->match};
    for (uint32_t i = step->match;
         has_spare_steps && (theirs = trace_step(&comparison->msl, i)) && action_is_silent(&theirs->action); i++)
        access.latest = action_same_cell(&theirs->action, &step->action) ? i : access.latest;
    return access;
}

static bool is_matched_in_order(const Trace *spirv) {
    uint32_t next = 0;
    for (const Step *step = spirv->steps.items; step < vector_end(&spirv->steps); step++) {
        if (step->action.atomic && (step->match == IR_NONE || step->match < next))
            return false;
        next = step->action.atomic ? step->match + 1 : next;
    }
    return true;
}

// Where atomics are reordered, merged or left out, any of the MSL's steps on the cell may stand for one.
static void widen_to_cell(MatchedAccess *access, const Trace *msl, const Action *ours) {
    for (uint32_t i = 0; i < msl->steps.count; i++) {
        if (action_same_cell(&msl->steps.items[i].action, ours)) {
            access->earliest = i < access->earliest ? i : access->earliest;
            access->latest = i;
        }
    }
}

static bool is_shared(const Trace *spirv, const MatchedAccess *access) {
    Place word = access->access.stored;
    word.offset &= ~3ULL;
    return world_memory_class(trace_object(spirv, word)) && !memory_find(&spirv->memory, word)->is_private;
}

static Timeline make_timeline(Comparison *comparison) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    Timeline timeline = {comparison, {0}, make_clocks(spirv), make_clocks(msl)};
    Accesses ours = list_plain_accesses(spirv), theirs = list_plain_accesses(msl);
    bool has_spare_steps = trace_count_atomics(msl, 0) > trace_count_atomics(spirv, 0),
         is_in_order = is_matched_in_order(spirv);
    for (uint32_t i = 0; i < spirv->steps.count && timeline.accesses.count < MOST_ACCESSES / 2; i++) {
        const Step *step = &spirv->steps.items[i];
        if (!step->action.atomic || step->match == IR_NONE ||
            !world_memory_class(trace_object(spirv, step->action.access.stored)))
            continue;
        vector_push(spirv->self.arena, &timeline.accesses, match_atomic(comparison, i, has_spare_steps));
        if (!is_in_order)
            widen_to_cell(&vector_last(&timeline.accesses), msl, &step->action);
    }
    for (uint32_t i = 0, counts[2] = {0}; i < ours.count; i++) {
        MatchedAccess *access = &ours.items[i];
        if (is_shared(spirv, access) && counts[access->reads]++ < MOST_ACCESSES / 2 &&
            find_counterparts(access, &ours, &theirs))
            vector_push(spirv->self.arena, &timeline.accesses, *access);
    }
    comparison->spent += (uint64_t)timeline.accesses.count * (ours.count + theirs.count) / 8;
    return timeline;
}

// The pair of `a` in one invocation and `b` in another.
typedef struct {
    const Timeline *first, *second;
    const MatchedAccess *a, *b;
} Pair;

static bool waits_between(const Pair *pair, const Clock *a, const Clock *b, uint32_t wait) {
    return (pair->a->is_atomic ? a->waits[wait] : a->released[class_of(pair->first, pair->a)][wait]) <
           (pair->b->is_atomic ? b->waits[wait] : b->acquired[class_of(pair->second, pair->b)][wait]);
}

// These three give the SPIR-V's step that orders the pair, if the MSL does not. Otherwise IR_NONE.
static uint32_t lost_wait(const Pair *pair, uint32_t narrowest) {
    const Timeline *first = pair->first, *second = pair->second;
    const MatchedAccess *a = pair->a, *b = pair->b;
    for (uint32_t wait = WAITS; (a->writes || b->writes) && wait-- > narrowest;) {
        if (!waits_between(pair, &first->spirv[a->time], &second->spirv[b->time], wait) ||
            waits_between(pair, &first->msl[a->earliest], &second->msl[b->latest], wait))
            continue;
        const Clock *start = &first->spirv[a->time];
        uint32_t step = a->time, before = a->is_atomic ? start->waits[wait] : start->released[class_of(first, a)][wait];
        while (first->spirv[step + 1].waits[wait] <= before)
            step++;
        return step;
    }
    return IR_NONE;
}

// How many scopes others can see the access in, where the SPIR-V says so access by access.
static uint32_t access_scopes(const Trace *spirv, const MatchedAccess *access) {
    uint32_t guarantees = invocation_instruction(&spirv->self, access->instruction)->guarantees;
    if (!access->is_atomic && !(spirv->self.program->promises.asked & MODEL_HAS_PRIVATE))
        return SCOPES;
    return guarantees & GUARANTEE_DEVICE_SCOPE ? SCOPES : guarantees & GUARANTEE_WORKGROUP_SCOPE ? 2 : 1;
}

// A fence synchronizes only through a flag of a class that it names, and only with those in the flag's scope.
static uint32_t lost_fence(const Pair *pair, const MatchedAccess *flag, const MatchedAccess *data) {
    const Timeline *own = pair->first;
    const WorldObject *object = trace_object(&own->comparison->spirv, flag->access.named);
    if (!flag->is_atomic && !object->coherent && !object->is_volatile)
        return IR_NONE;
    const Clock *a = &own->spirv[pair->a->time], *b = &own->spirv[pair->b->time];
    const Trace *spirv = &own->comparison->spirv;
    uint32_t class = class_of(own, data), flag_class = class_of(own, flag);
    for (uint32_t scope = access_scopes(spirv, flag); scope-- > 0;) {
        if (a->fences[class][scope] >= b->fences[class][scope] ||
            a->fences[flag_class][scope] >= b->fences[flag_class][scope] ||
            own->msl[pair->a->earliest].fences[class][scope] < own->msl[pair->b->latest].fences[class][scope])
            continue;
        uint32_t step = pair->a->time;
        while (own->spirv[step + 1].fences[class][scope] == a->fences[class][scope])
            step++;
        const IrInstruction *fence = invocation_instruction(&spirv->self, spirv->steps.items[step].action.instruction);
        if (scope < access_scopes(spirv, data) ||
            fence->guarantees & (data == pair->a ? STEP_MAKES_AVAILABLE : STEP_MAKES_VISIBLE))
            return step;
    }
    return IR_NONE;
}

// Metal's relaxed atomics are taken to keep plain stores on their side. A moved load shows by its value.
static uint32_t lost_atomic_order(const Pair *pair) {
    const MatchedAccess *a = pair->a, *b = pair->b, *atomic = a->is_atomic ? a : b, *plain = a->is_atomic ? b : a;
    if (a->is_atomic == b->is_atomic || !plain->writes)
        return IR_NONE;
    const IrAtomic *it = pair->first->comparison->spirv.steps.items[atomic->time].action.atomic;
    bool is_lost = atomic == a ? !it->release_only && a->time < b->time && b->latest <= a->earliest
                               : !it->acquire_only && a->time <= b->time && b->latest < a->earliest;
    return is_lost && it->covers >> class_of(pair->first, plain) & 1 ? atomic->time : IR_NONE;
}

// Relaxed atomics on different cells have no order, unless the first acquires or the second releases.
static uint32_t lost_between_atomics(const Pair *pair) {
    const MatchedAccess *a = pair->a, *b = pair->b;
    if (b->latest >= a->earliest)
        return IR_NONE;
    const Step *steps = pair->first->comparison->spirv.steps.items;
    const IrAtomic *first = steps[a->time].action.atomic, *second = steps[b->time].action.atomic;
    if (!second->acquire_only && second->covers >> class_of(pair->first, a) & 1)
        return b->time;
    return !first->release_only && first->covers >> class_of(pair->first, b) & 1 ? a->time : IR_NONE;
}

static uint32_t lost_in_own_run(const Pair *pair) {
    const MatchedAccess *a = pair->a, *b = pair->b;
    uint32_t step = a->is_atomic && b->is_atomic ? lost_between_atomics(pair) : lost_atomic_order(pair);
    // A shader that never asks which invocation it is does not say who touches what, so others may touch any cell.
    if (step == IR_NONE && !pair->first->comparison->spirv.self.reads_identity &&
        ((a->is_atomic && b->is_atomic) || class_of(pair->first, a) == class_of(pair->first, b)))
        step = lost_wait(pair, 0);
    if (step == IR_NONE && b->writes)
        step = lost_fence(pair, b, a);
    return step == IR_NONE && a->reads ? lost_fence(pair, a, b) : step;
}

// Between two invocations, only accesses to one word count.
static bool find_lost_pair(Comparison *comparison, const Timeline *first, const Timeline *second, uint32_t narrowest) {
    Violation *violation = &comparison->violation;
    uint32_t earliest = IR_NONE;
    comparison->spent += (uint64_t)first->accesses.count * second->accesses.count / 8;
    for (Pair pair = {first, second, first->accesses.items}; pair.a < vector_end(&first->accesses); pair.a++) {
        for (pair.b = second->accesses.items; pair.b < vector_end(&second->accesses); pair.b++) {
            uint32_t step = first == second ? (pair.a->time <= pair.b->time ? lost_in_own_run(&pair) : IR_NONE)
                            : is_same_word(pair.a, pair.b) ? lost_wait(&pair, narrowest)
                                                           : IR_NONE;
            // The closest pair shows best what is lost.
            if (step == IR_NONE || step > earliest ||
                (step == earliest && pair.b->time - pair.a->time >= violation->second.time - violation->first.time))
                continue;
            violation->ordered_by = earliest = step;
            violation->first = *pair.a;
            violation->second = *pair.b;
        }
    }
    return earliest != IR_NONE;
}

// The narrowest scope of control barrier that both invocations reach equally often, in both programs; or WAITS.
static uint32_t common_waits(const Timeline *own, const Timeline *peer, bool share_subgroup) {
    uint32_t narrowest = WAITS;
    for (uint32_t wait = WAITS; wait-- > !share_subgroup; narrowest--)
        if (own->spirv[own->comparison->spirv.steps.count].waits[wait] !=
                peer->spirv[peer->comparison->spirv.steps.count].waits[wait] ||
            own->msl[own->comparison->msl.steps.count].waits[wait] !=
                peer->msl[peer->comparison->msl.steps.count].waits[wait])
            break;
    return narrowest;
}

// NULL unless both programs end well.
static Comparison *run_peer(Comparison *comparison, Arena *arena, const uint32_t *id) {
    const Invocation *spirv = &comparison->spirv.self, *msl = &comparison->msl.self;
    static const Words no_changes;
    Comparison *peer = arena_new(arena, Comparison);
    peer->msl = (Trace){{msl->program, arena, msl->inputs, msl->fuel, .local_id = id}, .changes = &no_changes, true};
    peer->spirv = (Trace){{spirv->program, arena, spirv->inputs, spirv->fuel, .local_id = id}};
    trace_run(&peer->msl);
    match_run(peer, &(Choices){0});
    comparison->spent += peer->spirv.self.spent + peer->msl.self.spent;
    return peer->spirv.self.ending == ENDED_WELL && peer->msl.self.ending == ENDED_WELL ? peer : NULL;
}

// Runs other invocations of the workgroup on the same inputs, from both ends inward, to find two that race in the MSL.
static bool races_with_peer(Comparison *comparison, const Timeline *own) {
    const Invocation *spirv = &comparison->spirv.self;
    uint32_t size[3], own_index = 0;
    uint64_t count = 1, most_spent = comparison->spent + spirv->fuel * PEER_FUEL;
    for (uint32_t lane = 0; lane < 3; lane++) {
        const Input *id = inputs_find(spirv->inputs, (InputKey){INPUT_BUILT_IN, 32, SpvBuiltInLocalInvocationId, lane});
        size[lane] = invocation_workgroup_size(spirv, lane);
        own_index += count * (!id ? 0 : id->value < size[lane] ? id->value : size[lane] - 1);
        count = count * size[lane] <= MOST_PEERS ? count * size[lane] : 0;
    }
    Arena arena = {0};
    bool races = false;
    for (uint32_t turn = 0; turn < count && !races && comparison->spent < most_spent; turn++) {
        uint32_t index = turn % 2 ? count - 1 - turn / 2 : turn / 2;
        const uint32_t id[] = {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
        arena_reset(&arena);
        Comparison *peer = index == own_index ? NULL : run_peer(comparison, &arena, id);
        if (!peer)
            continue;
        Timeline other = make_timeline(peer);
        uint32_t narrowest = common_waits(own, &other, index / LEAST_SUBGROUP == own_index / LEAST_SUBGROUP);
        bool goes_first = find_lost_pair(comparison, own, &other, narrowest);
        races = goes_first || find_lost_pair(comparison, &other, own, narrowest);
        comparison->spent += peer->spent;
        comparison->violation.runs = races && !goes_first ? run_peer(comparison, spirv->arena, id) : NULL;
        comparison->violation.invocations[goes_first] = index;
        comparison->violation.invocations[!goes_first] = own_index;
    }
    arena_free(&arena);
    return races;
}

// The usual translation needs no relation: it has each step, or a stronger one, after the same writes. A load that it
// moves shows by the value that it reads.
static bool keeps_each_step(const Trace *spirv, const Trace *msl) {
    uint32_t next = 0;
    for (const Step *ours = spirv->steps.items; ours < vector_end(&spirv->steps); ours++) {
        const Action *action = &ours->action;
        if (action->atomic && ours->match == IR_NONE)
            continue;
        const Step *theirs;
        while ((theirs = trace_step(msl, next++)) &&
               (action->atomic ? next - 1 != ours->match || (action->covers && theirs->phase != ours->phase)
                               : theirs->phase != ours->phase || !action_covers(&theirs->action, action)))
            ;
        if (!theirs)
            return false;
    }
    return true;
}

CheckResult ordering_check(Comparison *comparison) {
    const Trace *spirv = &comparison->spirv;
    if (!spirv->self.program->synchronizes || keeps_each_step(spirv, &comparison->msl))
        return CHECK_PASSES;
    Timeline own = make_timeline(comparison);
    bool has_peers = spirv->self.reads_identity && own.spirv[spirv->steps.count].waits[0];
    comparison->violation.invocations[0] = comparison->violation.invocations[1] = IR_NONE;
    bool is_lost = find_lost_pair(comparison, &own, &own, 0) || (has_peers && races_with_peer(comparison, &own));
    return is_lost ? CHECK_FAILS : CHECK_PASSES;
}

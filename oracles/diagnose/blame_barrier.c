// A barrier that is missing or narrowed, and whether that matters.
#include "oracles/diagnose/inquiry.h"

static const char *barrier_words(Arena *arena, const Step *step) {
    static const char *const waits[] = {"a fence", "a subgroup barrier", "a workgroup barrier"};
    const char *reach = step->covers & REACHES_DEVICE      ? " across the device"
                        : step->covers & REACHES_WORKGROUP ? " within the workgroup"
                                                           : " within the subgroup";
    static const char *const classes[] = {"none of the shader's memory",
                                          "buffers",
                                          "workgroup variables",
                                          "buffers and workgroup variables",
                                          "images",
                                          "buffers and images",
                                          "workgroup variables and images",
                                          "buffers, workgroup variables and images"};
    uint32_t covered = !!(step->covers & MEMORY_BUFFER) + 2 * !!(step->covers & MEMORY_WORKGROUP) +
                       4 * !!(step->covers & MEMORY_IMAGE);
    return arena_format(arena, "%s that orders %s%s", waits[step->wait], classes[covered], step->wait ? "" : reach);
}

// The classes of writable memory that the run accesses before that step, and after it.
static void accessed_classes(const Machine *machine, uint32_t step, uint32_t classes[2]) {
    const Memory *memory = &machine->memory;
    const WorldObject *objects = memory->world->objects.items;
    for (const Read *read = memory->reads.items; read < vector_end(&memory->reads); read++)
        classes[read->steps > step] |= world_memory_class(&objects[read->access.named.object]);
    for (uint32_t i = 0; i < memory->writes.count; i++)
        if (memory->writes.items[i].instruction)
            classes[i >= machine->steps.items[step].writes] |=
                memory_class(memory, &memory->cells.items[memory->writes.items[i].cell]);
    for (uint32_t i = 0; i < machine->steps.count; i++)
        if (machine->steps.items[i].atomic)
            classes[i > step] |= world_memory_class(&objects[machine->steps.items[i].access.named.object]);
}

// The same for any invocation, going by the program's text. Other rounds of a loop do not count: there may be none.
static void accessible_classes(const IrProgram *program, IrValue barrier, uint32_t classes[2]) {
    const IrBasicBlock *blocks = program->blocks.items, *home = blocks;
    while (barrier < home->first || barrier >= home->end)
        home++;
    for (const IrBasicBlock *block = blocks; block < blocks + program->blocks.count; block++) {
        for (IrValue i = block->first; i < block->end && block->rank != IR_NONE; i++) {
            const IrInstruction *it = &program->instructions.items[i];
            uint32_t object = program->instructions.items[it->operands[0]].object;
            if ((it->kind != IR_LOAD && it->kind != IR_STORE && it->kind != IR_ATOMIC) || object >= FIRST_LOCAL)
                continue;
            uint32_t kind = object ? world_memory_class(&program->world->objects.items[object]) : UINT32_MAX;
            classes[block == home ? i > barrier : block->rank > home->rank] |= kind;
        }
    }
}

// How much a run has done by that step, in terms that a right translation keeps: it may read more often, and retry.
static uint32_t progress(const Machine *machine, uint32_t step) {
    const Memory *memory = &machine->memory;
    bool has_accessed = false;
    for (const Read *read = memory->reads.items;
         !has_accessed && read < vector_end(&memory->reads) && read->steps <= step; read++)
        has_accessed = world_memory_class(&memory->world->objects.items[read->access.named.object]) != 0;
    uint32_t writes = 0;
    for (uint32_t i = 0; i < machine->steps.items[step].writes; i++)
        writes += memory->writes.items[i].instruction != 0;
    for (uint32_t i = 0; i < step; i++)
        has_accessed |= machine->steps.items[i].atomic != NULL;
    return writes + (has_accessed || writes);
}

// Whether the barrier comes round again, and the MSL has none to cover it at that point either.
static bool is_lacking_next_round(const Inquiry *inquiry, const Step *ours) {
    const Machine *spirv = inquiry->spirv, *msl = inquiry->msl;
    const Step *next = ours + 1;
    while (next < vector_end(&spirv->steps) && next->instruction != ours->instruction)
        next++;
    if (next == vector_end(&spirv->steps) || msl->ending != ENDED_WELL)
        return false;
    uint32_t due = progress(spirv, (uint32_t)(next - spirv->steps.items));
    for (uint32_t i = 0; i < msl->steps.count && progress(msl, i) <= due; i++)
        if (!msl->steps.items[i].atomic && progress(msl, i) == due && follow_covers_barrier(msl, i, next))
            return false;
    return true;
}

// The classes in which waiting can order anything. Plain accesses to memory that nothing covers race, wait or no wait.
static uint32_t orderable_classes(const IrProgram *program) {
    uint32_t classes = 0;
    for (const IrInstruction *it = program->instructions.items; it < vector_end(&program->instructions); it++) {
        if (it->kind == IR_BARRIER)
            classes |= it->index;
        if (it->kind != IR_ATOMIC)
            continue;
        uint32_t object = program->instructions.items[it->operands[0]].object;
        classes |= program->atomics.items[it->index].covers;
        classes |=
            object && object < FIRST_LOCAL ? world_memory_class(&program->world->objects.items[object]) : UINT32_MAX;
    }
    return classes;
}

// A barrier that has nothing to order may go. Any other needs accesses on both sides of it, though those on one side
// may be another invocation's.
static bool orders_something(const Inquiry *inquiry, const Step *ours, const Step *theirs) {
    uint32_t classes[2] = {0};
    accessed_classes(inquiry->spirv, (uint32_t)(ours - inquiry->spirv->steps.items), classes);
    bool loses_wait = ours->wait && (!theirs || theirs->wait < ours->wait);
    uint32_t lost =
        loses_wait ? orderable_classes(inquiry->spirv->program) : ours->covers & ~(theirs ? theirs->covers : 0);
    lost |= theirs && lost & REACHES_ALL ? ours->covers : 0;
    if (!((classes[0] | classes[1]) & lost))
        return false;
    if (!ours->wait)
        return classes[0] && classes[1];
    accessible_classes(inquiry->spirv->program, ours->instruction, classes);
    return (classes[1] & lost) && ((classes[0] & lost) || is_lacking_next_round(inquiry, ours));
}

// Whether the MSL's step is only what stood beside a barrier that is left out.
static bool is_remnant(const Inquiry *inquiry, const Step *ours, const Step *theirs) {
    return (ours->wait && !theirs->wait) || (inquiry->spirv->program->instructions.items[ours->instruction].is_joined &&
                                             !inquiry->msl->program->instructions.items[theirs->instruction].is_joined);
}

// `theirs` is NULL if the barrier is left out.
static bool blame_weaker_barrier(const Inquiry *inquiry, const Step *ours, const Step *theirs) {
    Blame *blame = inquiry->blame;
    blame->instruction = machine_place(inquiry->spirv, ours->instruction);
    blame->expected = barrier_words(inquiry->arena, ours);
    blame->actual = theirs ? barrier_words(inquiry->arena, theirs) : "no barrier";
    blame->line = theirs ? machine_place(inquiry->msl, theirs->instruction) : 0;
    blame->why = "Other invocations may miss this one's writes, and it may miss theirs.";
    if (theirs && !is_remnant(inquiry, ours, theirs))
        inquiry_classify(inquiry, FAULT_SYNCHRONIZATION, "barrier-narrowed",
                         theirs->wait < ours->wait || (!theirs->wait && ours->covers & ~theirs->covers & REACHES_ALL)
                             ? "scope"
                             : "memory",
                         "a barrier covers less than it must");
    else
        inquiry_classify(inquiry, FAULT_SYNCHRONIZATION, "barrier-missing", ours->wait ? "barrier" : "fence",
                         "a barrier is left out");
    return orders_something(inquiry, ours, theirs);
}

// Whether both runs take the same kinds of step, and each barrier is covered by its counterpart.
static bool has_every_barrier(const Machine *spirv, const Machine *msl) {
    bool has_all = spirv->steps.count == msl->steps.count;
    for (uint32_t i = 0; has_all && i < spirv->steps.count; i++) {
        const Step *ours = &spirv->steps.items[i];
        has_all = ours->atomic ? msl->steps.items[i].atomic != NULL : follow_covers_barrier(msl, i, ours);
    }
    return has_all;
}

bool blame_barrier(const Inquiry *inquiry) {
    // One was passed over because memory differed there. Another input may show why.
    if (has_every_barrier(inquiry->spirv, inquiry->msl))
        return false;
    const Difference *difference = inquiry->difference;
    const Step *theirs = NULL;
    for (uint32_t i = difference->blocker; i-- > difference->next;)
        theirs = inquiry->msl->steps.items[i].atomic ? theirs : &inquiry->msl->steps.items[i];
    return blame_weaker_barrier(inquiry, &inquiry->spirv->steps.items[difference->event], theirs);
}

// Whether the MSL has all the barriers that are still due, and only an atomic that it should not make stands before
// them.
bool blame_is_held_up(const Inquiry *inquiry) {
    const Difference *difference = inquiry->difference;
    bool follows = false;
    for (uint32_t i = difference->blocker; i < inquiry->msl->steps.count && !follows; i++)
        follows = follow_covers_barrier(inquiry->msl, i, &inquiry->spirv->steps.items[difference->event]);
    uint32_t theirs = machine_count_barriers(inquiry->msl, difference->blocker),
             ours = machine_count_barriers(inquiry->spirv, difference->event);
    return follows && theirs >= ours &&
           inquiry->msl->steps.count - difference->blocker - theirs >
               inquiry->spirv->steps.count - difference->event - ours;
}

// The MSL's barrier at that step, together with those right after it that stand for no other.
static Step with_spare_neighbours(const Machine *msl, const Reading *reading, uint32_t position) {
    Step whole = msl->steps.items[position];
    for (uint32_t i = position + 1; i < msl->steps.count; i++) {
        const Step *next = &msl->steps.items[i];
        if (next->atomic || next->writes != whole.writes || reading->is_paired[i])
            break;
        whole.wait = next->wait > whole.wait ? next->wait : whole.wait;
        whole.covers |= next->covers;
    }
    return whole;
}

// The first barrier that the reading lets go and that orders something, or NULL.
static const Concession *blame_concession(const Inquiry *inquiry, const Reading *reading, Blame *blame) {
    Inquiry read = *inquiry;
    read.spirv = &reading->spirv;
    read.blame = blame;
    for (const Concession *it = reading->concessions.items; it < vector_end(&reading->concessions); it++) {
        Step theirs = it->theirs == IR_NONE ? (Step){0} : with_spare_neighbours(inquiry->msl, reading, it->theirs);
        if (blame_weaker_barrier(&read, &reading->spirv.steps.items[it->ours], it->theirs == IR_NONE ? NULL : &theirs))
            return it;
    }
    return NULL;
}

// Whether the MSL has the barrier, but only in another place. It is then rather a plain access that crossed it.
static bool is_displaced(const Inquiry *inquiry, const Reading *reading, const Concession *concession) {
    const Machine *msl = inquiry->msl;
    const Step *ours = &reading->spirv.steps.items[concession->ours];
    if (concession->theirs != IR_NONE || inquiry->difference->kind < DIFFERS_IN_CELL ||
        machine_count_barriers(msl, 0) != machine_count_barriers(&reading->spirv, 0))
        return false;
    for (uint32_t i = 0; i < msl->steps.count; i++)
        if (!msl->steps.items[i].atomic && !reading->is_paired[i] && follow_covers_barrier(msl, i, ours))
            return true;
    return false;
}

bool blame_outlasts(const Inquiry *inquiry, Readings readings) {
    uint32_t least = UINT32_MAX;
    for (const Reading *reading = readings.items; reading < vector_end(&readings); reading++) {
        Blame blame = {0};
        const Concession *needed = blame_concession(inquiry, reading, &blame);
        if (!needed)
            return false;
        if (reading->is_whole && reading->strain < least && !is_displaced(inquiry, reading, needed)) {
            least = reading->strain;
            *inquiry->blame = blame;
        }
    }
    return true;
}

// A load that the MSL makes later than the SPIR-V.
#include "oracles/diagnose/inquiry.h"

// How often the run read that cell and saw that value.
static uint32_t count_reads(const Machine *machine, const Read *like) {
    uint32_t count = 0;
    for (const Read *read = machine->memory.reads.items; read < vector_end(&machine->memory.reads); read++)
        count += place_equal(read->access.stored, like->access.stored) && read->access.size == like->access.size &&
                 read->value == like->value;
    return count;
}

// Whether the MSL's read looks like the SPIR-V's, made later. Where each side also saw the other's value, only a
// surplus read is evidence: on the line at fault, or in place of one that is missing.
static bool looks_moved(const Inquiry *inquiry, const Read *ours, const Read *theirs) {
    if (inquiry->spirv->memory.guessed) // any later read may be the guess again, and that shows no fault
        return true;
    uint32_t expected = count_reads(inquiry->spirv, theirs);
    uint32_t early = count_reads(inquiry->msl, ours);
    return !expected || !early ||
           ((machine_place(inquiry->msl, theirs->instruction) == inquiry->blame->line ||
             early < count_reads(inquiry->spirv, ours)) &&
            count_reads(inquiry->msl, theirs) > expected);
}

// What changed the cell from the value that the SPIR-V read before the MSL read it; NULL if it never held that value.
static const char *intervening(const Machine *spirv, const Machine *msl, const Read *ours, const Read *theirs) {
    const Memory *memory = &msl->memory;
    uint32_t shift = (ours->access.stored.offset & 3) * 8;
    uint64_t mask = bits_mask(ours->access.size < 4 ? ours->access.size * 8 : 32);
    Place word = ours->access.stored;
    word.offset &= ~3ULL;
    // A value that the SPIR-V never goes on to write comes from a wrong write, not from a late read.
    const Write *later = memory_last_write(&spirv->memory, word, ours->writes, UINT32_MAX);
    while (later && (later->after >> shift & mask) != (theirs->value & mask))
        later = later->previous > ours->writes ? &spirv->memory.writes.items[later->previous - 1] : NULL;
    const Write *write = later ? memory_last_write(memory, word, 0, theirs->writes) : NULL;
    for (; write; write = write->previous ? &memory->writes.items[write->previous - 1] : NULL)
        if ((write->before >> shift & mask) == (ours->value & mask) && write->before != write->after)
            return msl->program->instructions.items[write->instruction].kind == IR_STORE ? "store" : "atomic";
    for (uint32_t i = ours->steps; i < theirs->steps && memory->uses_others; i++)
        if (msl->steps.items[i].changes)
            return msl->steps.items[i].atomic ? "atomic" : "barrier";
    return NULL;
}

// `only_unseen`: the MSL must never have read the value that the SPIR-V did.
static bool blame_late_read(const Inquiry *inquiry, bool only_unseen) {
    enum { MOST_READS = 128 };
    const Machine *spirv = inquiry->spirv, *msl = inquiry->msl;
    for (uint32_t i = 0; i < msl->memory.reads.count && i < MOST_READS; i++) {
        const Read *theirs = &msl->memory.reads.items[i];
        if (theirs->steps > inquiry->difference->blocker)
            break;
        for (uint32_t k = 0; k < spirv->memory.reads.count && k < MOST_READS; k++) {
            const Read *ours = &spirv->memory.reads.items[k];
            if (!place_equal(ours->access.stored, theirs->access.stored) || ours->access.size != theirs->access.size ||
                ours->value == theirs->value || ours->steps > inquiry->difference->event ||
                !looks_moved(inquiry, ours, theirs) || (only_unseen && count_reads(msl, ours)))
                continue;
            const char *cause = intervening(spirv, msl, ours, theirs);
            if (!cause)
                continue;
            Blame *blame = inquiry->blame;
            blame->key =
                fault_key_make(inquiry->arena, FAULT_MOVED_LOAD, arena_format(inquiry->arena, "past-%s", cause),
                               inquiry_memory_word(inquiry, &ours->access));
            blame->message = arena_format(inquiry->arena, "a load is moved past the %s that follows it", cause);
            blame->why =
                arena_format(inquiry->arena,
                             "The SPIR-V reads %s while it holds %s. The MSL reads it where the value is used, "
                             "after the %s, when it holds %s.",
                             inquiry_name(inquiry, &ours->access), inquiry_number(inquiry, ours->value, &ours->access),
                             cause, inquiry_number(inquiry, theirs->value, &ours->access));
            blame->needs_signal = !strcmp(cause, "barrier");
            blame->instruction = machine_place(spirv, ours->instruction);
            blame->line = machine_place(msl, theirs->instruction);
            return true;
        }
    }
    return false;
}

// A load that the MSL makes later than the SPIR-V shows as almost any difference. It is one fault, with one key. A
// value that the MSL never saw is the better evidence, since a spare read of another cell can look moved too.
bool blame_moved_load(const Inquiry *inquiry) {
    return blame_late_read(inquiry, true) || blame_late_read(inquiry, false);
}

// A fence tells other invocations nothing until an atomic or a barrier follows it.
bool blame_signals_others(const Machine *spirv) {
    for (uint32_t i = 0; i < spirv->steps.count; i++)
        if (spirv->steps.items[i].wait || (spirv->steps.items[i].atomic && (i || spirv->steps.items[i].atomic->covers)))
            return true;
    return false;
}

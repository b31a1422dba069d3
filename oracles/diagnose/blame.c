// Picks the cause to look into, and explains differences in cells, outputs and endings.
#include "oracles/diagnose/inquiry.h"

const WorldObject *inquiry_object(const Inquiry *inquiry, const Access *access) {
    return &inquiry->spirv->program->world->objects.items[access->named.object];
}

const char *inquiry_memory_word(const Inquiry *inquiry, const Access *access) {
    switch (inquiry_object(inquiry, access)->kind) {
    case OBJECT_DEVICE_MEMORY: return "device-address";
    case OBJECT_WORKGROUP: return "workgroup";
    case OBJECT_IMAGE: return "image";
    default: return "buffer";
    }
}

const char *inquiry_name(const Inquiry *inquiry, const Access *access) {
    return describe_place(inquiry->arena, inquiry->spirv, access->named);
}

const char *inquiry_number(const Inquiry *inquiry, uint64_t bits, const Access *access) {
    return describe_value(inquiry->arena, bits, access->size * 8);
}

void inquiry_classify(const Inquiry *inquiry, FaultClass category, const char *event, const char *construct,
                      const char *message) {
    inquiry->blame->kind = fault_class_word(category);
    inquiry->blame->key = fault_key_make(inquiry->arena, category, event, construct);
    inquiry->blame->message = message;
}

static const char *cell_outcome(const Inquiry *inquiry, const Write *write) {
    const Access *cell = &inquiry->difference->cell;
    if (!write->instruction)
        return arena_format(inquiry->arena, "%s is not written", inquiry_name(inquiry, cell));
    return arena_format(inquiry->arena, "%s becomes %s", inquiry_name(inquiry, cell),
                        describe_value(inquiry->arena, write->after, 32));
}

static void blame_cell(const Inquiry *inquiry) {
    const Difference *difference = inquiry->difference;
    const Write *expected = &difference->expected, *actual = &difference->actual;
    const char *construct = inquiry_memory_word(inquiry, &difference->cell);
    Blame *blame = inquiry->blame;
    blame->instruction = machine_place(inquiry->spirv, expected->instruction);
    blame->line = machine_place(inquiry->msl, actual->instruction);
    blame->expected = cell_outcome(inquiry, expected);
    blame->actual = cell_outcome(inquiry, actual);
    if (expected->instruction && actual->instruction) {
        inquiry_classify(inquiry, FAULT_WRONG_VALUE, "store", construct, "a store writes a different value");
        blame->why = "The MSL works out a different value from the same inputs.";
    } else if (inquiry->spirv->memory.writes.count == inquiry->msl->memory.writes.count &&
               difference->event == inquiry->spirv->steps.count) {
        inquiry_classify(inquiry, FAULT_WRONG_ADDRESS, "store", construct, "a store goes to the wrong cell");
        blame->why = "The MSL works out a different address from the same inputs.";
    } else if (expected->instruction) {
        inquiry_classify(inquiry, FAULT_LOST_WRITE, "store", construct, "a store is left out, or comes too late");
        blame->why = "The cell does not hold the stored value where it can next be seen.";
    } else {
        inquiry_classify(inquiry, FAULT_EXTRA_WRITE, "store", construct,
                         "the MSL writes a cell that the SPIR-V leaves alone");
        blame->why = "The cell has changed where it can next be seen.";
    }
}

static void blame_output(const Inquiry *inquiry) {
    const IrOutput *ours = inquiry->difference->output;
    const IrOutput *theirs = ir_find_output(inquiry->msl->program, ours->is_built_in, ours->index, ours->lane);
    Value actual = inquiry->msl->slots[theirs->slot];
    Arena *arena = inquiry->arena;
    const char *output = describe_output(arena, ours);
    inquiry_classify(inquiry, actual.poison ? FAULT_UNINITIALISED : FAULT_WRONG_VALUE, "output", "stage",
                     "a stage output differs");
    inquiry->blame->line = inquiry->msl->ending_place;
    inquiry->blame->expected = arena_format(arena, "%s is %s", output,
                                            describe_value(arena, inquiry->spirv->slots[ours->slot].bits, ours->width));
    inquiry->blame->actual = arena_format(
        arena, "%s is %s", output, actual.poison ? "undefined" : describe_value(arena, actual.bits, ours->width));
    inquiry->blame->why = "The MSL works out a different value from the same inputs.";
}

static void blame_ending(const Inquiry *inquiry) {
    const Machine *msl = inquiry->msl;
    Blame *blame = inquiry->blame;
    blame->line = msl->ending_place;
    blame->expected = inquiry->spirv->discarded ? "the fragment is discarded and writes nothing more"
                                                : "the shader is defined and ends";
    const Step *last = msl->steps.count ? &vector_last(&msl->steps) : NULL;
    switch (msl->ending) {
    case ENDED_IN_A_CYCLE: {
        bool retries = last && last->atomic && last->atomic->kind == ATOMIC_COMPARE_EXCHANGE;
        inquiry_classify(inquiry, FAULT_HANG, "cycle", retries ? "compare-exchange" : "loop", "a loop never ends");
        blame->actual = "the loop comes back to the same state for ever";
        blame->why = retries ? "The loop tries the compare-exchange again even when the cell really differs."
                             : "Nothing that the loop tests changes from one round to the next.";
        break;
    }
    case ENDED_WRITING_AFTER_DISCARD:
        inquiry_classify(inquiry, FAULT_EXTRA_WRITE, "after-discard", "unguarded",
                         "a write after a discard is not guarded");
        blame->actual = "it goes on to write";
        blame->why = "Guards against writes from discarded fragments were asked for, and this write has none.";
        blame->is_explained = true;
        blame->assumes = "a fragment runs on after discard_fragment(), and its writes take effect";
        break;
    case ENDED_OUT_OF_RANGE:
        inquiry_classify(inquiry, FAULT_OUT_OF_RANGE, "access", "index",
                         "the MSL goes out of range where the SPIR-V does not");
        blame->actual = "an index, an address or an operand is out of range";
        blame->why = "The MSL works out a different index from the same inputs, or uses it where the SPIR-V does not.";
        break;
    default:
        inquiry_classify(inquiry, FAULT_UNINITIALISED, "use", "value", "an undefined value reaches an outcome");
        blame->actual = "the result is undefined";
        blame->why = "The MSL uses a variable that nothing has set on this path.";
        break;
    }
}

// An atomic store may stand for a plain one, though steps are not matched that way.
static bool replaces_plain_store(const Inquiry *inquiry) {
    const Memory *memory = &inquiry->spirv->memory;
    if (inquiry->difference->blocker >= inquiry->msl->steps.count)
        return false;
    const Step *step = &inquiry->msl->steps.items[inquiry->difference->blocker];
    if (step->atomic->kind != ATOMIC_STORE)
        return false;
    const Write *write = memory_last_write(memory, step->access.stored, 0, UINT32_MAX);
    for (; write; write = write->previous ? &memory->writes.items[write->previous - 1] : NULL)
        if (write->after == (uint32_t)step->left.bits &&
            inquiry->spirv->program->instructions.items[write->instruction].kind == IR_STORE)
            return true;
    return false;
}

// The SPIR-V's step at which a cell differs, if the MSL has merely made one of the later stores already. Otherwise
// NULL.
static const Step *overtaken_step(const Inquiry *inquiry) {
    const Difference *difference = inquiry->difference;
    const Memory *memory = &inquiry->spirv->memory;
    if (difference->event >= inquiry->spirv->steps.count || !difference->actual.instruction)
        return NULL;
    const Step *step = &inquiry->spirv->steps.items[difference->event];
    if (step->atomic && place_equal(step->access.stored, difference->cell.stored))
        return NULL;
    const Write *later = memory_last_write(memory, difference->cell.stored, step->writes, UINT32_MAX);
    while (later && (later->after != difference->actual.after || !later->instruction))
        later = later->previous > step->writes ? &memory->writes.items[later->previous - 1] : NULL;
    return later ? step : NULL;
}

// False if it is no fault: a release keeps earlier stores before it, and lets later ones pass.
static bool blame_cell_or_order(const Inquiry *inquiry) {
    const Step *overtaken = overtaken_step(inquiry);
    blame_cell(inquiry);
    if (overtaken && !inquiry->difference->expected.instruction) {
        inquiry->blame->message = "a store comes before the atomic or barrier that it must follow";
        inquiry->blame->expected = arena_format(inquiry->arena, "%s yet", inquiry->blame->expected);
    }
    return !overtaken || !overtaken->atomic || !overtaken->atomic->release_only;
}

static uint32_t workgroup_barriers(const IrProgram *program) {
    uint32_t count = 0;
    for (const IrInstruction *it = program->instructions.items; it < vector_end(&program->instructions); it++)
        count += it->kind == IR_BARRIER && it->index & MEMORY_WORKGROUP;
    return count;
}

// Workgroup memory counts as defined after a barrier, so a lost barrier can pass for a use of what nothing has set.
static bool lacks_defining_barrier(const Inquiry *inquiry) {
    const Machine *spirv = inquiry->spirv;
    const Step *step =
        inquiry->difference->event < spirv->steps.count ? &spirv->steps.items[inquiry->difference->event] : NULL;
    return inquiry->msl->ending == ENDED_UNINITIALISED && step && !step->atomic && step->covers & MEMORY_WORKGROUP &&
           workgroup_barriers(inquiry->msl->program) < workgroup_barriers(spirv->program);
}

static bool blame_matching(const Inquiry *inquiry) {
    const Difference *difference = inquiry->difference;
    Blame *blame = inquiry->blame;
    *blame = (Blame){0};
    if (difference->kind > DIFFERS_MAYBE && replaces_plain_store(inquiry))
        return false;
    switch (difference->kind) {
    case DIFFERS_NOT:
    case DIFFERS_MAYBE: return false;
    case DIFFERS_IN_ATOMIC:
        if (!blame_atomic(inquiry))
            return false;
        break;
    case DIFFERS_IN_BARRIER:
        if (blame_is_held_up(inquiry))
            blame_extra(inquiry, &inquiry->msl->steps.items[difference->blocker]);
        else if (!blame_barrier(inquiry))
            return false;
        break;
    case DIFFERS_BY_EXTRA_STEP: blame_extra(inquiry, &inquiry->msl->steps.items[difference->blocker]); break;
    case DIFFERS_IN_CELL:
        if (!blame_cell_or_order(inquiry))
            return false;
        break;
    case DIFFERS_IN_OUTPUT: blame_output(inquiry); break;
    case DIFFERS_IN_ENDING:
        if (!lacks_defining_barrier(inquiry))
            blame_ending(inquiry);
        else if (!blame_barrier(inquiry))
            return false;
        break;
    case DIFFERS_IN_DISCARD:
        inquiry_classify(inquiry, FAULT_WRONG_VALUE, "discard", "stage", "only one of the two discards the fragment");
        blame->line = inquiry->msl->ending_place;
        blame->expected = inquiry->spirv->discarded ? "the fragment is discarded" : "the fragment is kept";
        blame->actual = inquiry->msl->discarded ? "the fragment is discarded" : "the fragment is kept";
        blame->why = "The MSL takes a different path.";
        break;
    }
    Blame earlier = {0};
    Inquiry again = *inquiry;
    again.blame = &earlier;
    if (blame_earlier_pair(&again))
        *blame = earlier;
    if (strcmp(blame->kind, "wrong-address") != 0 && blame_meets_another_layout(inquiry))
        return false;
    if (!blame->is_explained && blame_moved_load(inquiry)) {
        // The race of a guess is let pass to try the exchange's failing path, not to say when the guess was made.
        if (inquiry->spirv->memory.guessed || (blame->needs_signal && !blame_signals_others(inquiry->spirv)))
            return false;
    }
    if (inquiry->msl->last_spurious)
        blame->assumes = "Metal's weak compare-exchange can fail spuriously";
    return true;
}

bool blame_difference(Arena *arena, Comparison *comparison, Placings *placings, Blame *blame) {
    Inquiry inquiry = {arena, &comparison->spirv, &comparison->msl, &comparison->difference, placings, blame};
    Readings readings = {0};
    return blame_matching(&inquiry) && follow_conceding(arena, comparison, &readings) &&
           blame_outlasts(&inquiry, readings);
}

#include "oracles/diagnose/explain.h"

#include "oracles/diagnose/assignment.h"

static const char other_value[] = "The MSL works out a different value from the same inputs.";

const char *explain_memory_word(const Explanation *it, const Access *access) {
    switch (trace_object(it->spirv, access->named)->kind) {
    case OBJECT_DEVICE_MEMORY: return "device-address";
    case OBJECT_WORKGROUP: return "workgroup";
    case OBJECT_IMAGE: return "image";
    default: return "buffer";
    }
}

const char *explain_name(const Explanation *it, const Access *access) {
    return describe_place(it->arena, it->spirv, access->named);
}

const char *explain_number(const Explanation *it, uint64_t bits, const Access *access) {
    return describe_value(it->arena, bits, access->size * 8);
}

void explain_classify(Explanation *it, FaultClass category, const char *event, const char *construct,
                      const char *message, const char *why) {
    it->kind = fault_class_word(category);
    it->key = fault_key_make(it->arena, category, event, construct);
    it->message = message;
    it->why = why;
}

static const char *cell_outcome(const Explanation *it, const Write *write) {
    Access cell = it->violation->cell;
    if (it->violation->expected.is_wide || it->violation->actual.is_wide)
        cell.named.offset &= write->is_wide || !write->instruction ? ~7ULL : UINT64_MAX;
    const char *name = explain_name(it, &cell);
    if (!write->instruction)
        return arena_format(it->arena, "%s is not written", name);
    return arena_format(it->arena, "%s becomes %s", name,
                        write->is_wide ? describe_value(it->arena, write->whole, 64)
                                       : describe_result(it->arena, write_value(write), 32,
                                                         value_range(write_value(&it->violation->expected)).form |
                                                             value_range(write_value(&it->violation->actual)).form |
                                                             describe_form(it->spirv, cell.named)));
}

// Only one run has written the cell. Both made as many writes, so the other's of the same rank is its counterpart.
static void explain_misplaced_store(Explanation *it, const char *construct) {
    explain_classify(it, FAULT_WRONG_ADDRESS, "store", construct, "a store goes to the wrong cell",
                     "The MSL works out a different address from the same inputs.");
    for (uint32_t i = 0; i < it->spirv->memory.writes.count; i++) {
        const Write *ours = &it->spirv->memory.writes.items[i], *theirs = &it->msl->memory.writes.items[i];
        if (!it->line && ours->instruction && ours->instruction == it->violation->expected.instruction)
            it->line = trace_place(it->msl, theirs->instruction);
        else if (!it->instruction && theirs->instruction && theirs->instruction == it->violation->actual.instruction)
            it->instruction = trace_place(it->spirv, ours->instruction);
        else
            continue;
        if (ours->after != theirs->after)
            it->why = "Both the address and the value differ, so the MSL may have taken a path to another store.";
    }
}

static void explain_cell(Explanation *it) {
    const Write *expected = &it->violation->expected, *actual = &it->violation->actual;
    const char *construct = explain_memory_word(it, &it->violation->cell);
    it->instruction = trace_place(it->spirv, expected->instruction);
    it->line = trace_place(it->msl, actual->instruction);
    it->expected = cell_outcome(it, expected);
    it->actual = cell_outcome(it, actual);
    if (expected->instruction && actual->instruction)
        explain_classify(it, FAULT_WRONG_VALUE, "store", construct, "a store writes a different value", other_value);
    else if (it->spirv->memory.writes.count == it->msl->memory.writes.count && it->violation->check == CHECK_MEMORY)
        explain_misplaced_store(it, construct);
    else if (expected->instruction)
        explain_classify(it, FAULT_LOST_WRITE, "store", construct, "a store is left out, or comes too late",
                         "The cell does not hold the stored value where it can next be seen.");
    else
        explain_classify(it, FAULT_EXTRA_WRITE, "store", construct,
                         "the MSL writes a cell that the SPIR-V leaves alone",
                         "The cell has changed where it can next be seen.");
}

// The RANGE_ bit of a float that wide, if the output is one.
static uint32_t output_form(const World *world, const IrOutput *output) {
    bool is_float =
        output->is_built_in && (output->index == SpvBuiltInPosition || output->index == SpvBuiltInFragDepth);
    for (const WorldVarying *it = world->varyings.items; it < vector_end(&world->varyings); it++)
        is_float |= !output->is_built_in && it->is_output && it->location == output->index && it->scalar == SHAPE_FLOAT;
    return is_float ? range_of_floats(0, 0, output->width).form : 0;
}

static void explain_output(Explanation *it) {
    const IrOutput *ours = it->violation->output;
    const IrOutput *theirs = ir_find_output(it->msl->self.program, ours->is_built_in, ours->index, ours->lane);
    Value expected = it->spirv->self.slots[ours->slot];
    const char *output = ir_output_name(it->arena, ours);
    it->instruction = assignment_of_output(it->spirv, ours);
    it->line = theirs ? assignment_of_output(it->msl, theirs) : 0;
    it->line = it->line ? it->line : it->msl->self.ending_place;
    uint32_t form = output_form(it->spirv->memory.world, ours);
    it->expected = arena_format(it->arena, "%s is %s", output, describe_result(it->arena, expected, ours->width, form));
    if (!theirs) {
        explain_classify(it, FAULT_INTERFACE, "output-missing", ours->is_built_in ? "built-in" : "location",
                         "the MSL lacks an output of the stage",
                         "No member of the entry point's result is placed there.");
        it->actual = "there is no such output";
        return;
    }
    Value actual = it->msl->self.slots[theirs->slot];
    explain_classify(it, actual.poison ? FAULT_UNINITIALISED : FAULT_WRONG_VALUE, "output", "stage",
                     "a stage output differs", other_value);
    it->actual = arena_format(it->arena, "%s is %s", output,
                              actual.poison ? "undefined" : describe_result(it->arena, actual, ours->width, form));
}

static void explain_discard(Explanation *it) {
    explain_classify(it, FAULT_WRONG_VALUE, "discard", "stage", "only one of the two discards the fragment",
                     "The MSL takes a different path.");
    it->instruction = it->spirv->self.discard_place;
    it->line = it->msl->self.discard_place;
    it->expected = it->spirv->self.discarded ? "the fragment is discarded" : "the fragment is kept";
    it->actual = it->msl->self.discarded ? "the fragment is discarded" : "the fragment is kept";
}

// The MSL has stopped at an atomic or a store. If the SPIR-V makes the same kind next, that is what was meant.
static void explain_stopped_access(Explanation *it) {
    const Trace *spirv = it->spirv, *msl = it->msl;
    const Action *theirs = &msl->self.action;
    if (!theirs->instruction || trace_place(msl, theirs->instruction) != msl->self.ending_place)
        return;
    const Step *step = theirs->kind == IR_ATOMIC ? trace_step(spirv, msl->steps.count) : NULL;
    const Write *write = theirs->kind == IR_STORE && msl->memory.writes.count < spirv->memory.writes.count
                             ? &spirv->memory.writes.items[msl->memory.writes.count]
                             : NULL;
    const Access *meant = step && step->action.atomic   ? &step->action.access
                          : write && write->instruction ? &spirv->memory.cells.items[write->cell].access
                                                        : NULL;
    if (!meant)
        return;
    it->instruction = trace_place(spirv, step ? step->action.instruction : write->instruction);
    Value pointer =
        invocation_operand(&msl->self, invocation_instruction(&msl->self, theirs->instruction)->operands[0]);
    if (trace_object(spirv, meant->named)->kind == OBJECT_DEVICE_MEMORY || pointer.object >= FIRST_LOCAL ||
        trace_object(msl, (Place){pointer.object})->kind != OBJECT_DEVICE_MEMORY)
        return;
    it->message = "a value is used as an address";
    it->why = arena_format(it->arena,
                           "The SPIR-V acts on %s. The MSL casts an integer to a pointer there, as happens when `&` is "
                           "left out.",
                           explain_name(it, meant));
    it->actual = "the access goes to whatever address that integer names";
}

static void explain_ending(Explanation *it) {
    const Trace *msl = it->msl;
    const IrAtomic *last = msl->steps.count ? vector_last(&msl->steps).action.atomic : NULL;
    bool retries = last && last->kind == ATOMIC_COMPARE_EXCHANGE;
    it->line = msl->self.ending_place;
    it->expected = it->spirv->self.discarded ? "the fragment is discarded and writes nothing more"
                                             : "the shader is defined and ends";
    switch (msl->self.ending) {
    case ENDED_IN_A_CYCLE:
        explain_classify(it, FAULT_HANG, "cycle", retries ? "compare-exchange" : "loop", "a loop never ends",
                         retries ? "The loop tries the compare-exchange again even when the cell really differs."
                                 : "Nothing that the loop tests changes from one round to the next.");
        it->actual = "the loop comes back to the same state for ever";
        break;
    case ENDED_WRITING_AFTER_DISCARD:
        explain_classify(it, FAULT_EXTRA_WRITE, "after-discard", "unguarded", "a write after a discard is not guarded",
                         "Guards against writes from discarded fragments were asked for, and this write has none.");
        it->actual = "it goes on to write";
        it->names_cause = true;
        it->assumes = "a fragment runs on after discard_fragment(), and its writes take effect";
        break;
    case ENDED_OUT_OF_RANGE:
        if (it->spirv->self.has_chosen)
            explain_classify(
                it, FAULT_OUT_OF_RANGE, "access", "unrestricted", "an index out of range is not made safe",
                "The bounds-check policy promises that each access stays within its array, whatever the index.");
        else
            explain_classify(
                it, FAULT_OUT_OF_RANGE, "access", "index", "the MSL goes out of range where the SPIR-V does not",
                "The MSL works out a different index from the same inputs, or uses it where the SPIR-V does not.");
        it->actual = "an index, an address or an operand is out of range";
        explain_stopped_access(it);
        break;
    default:
        explain_classify(it, FAULT_UNINITIALISED, "use", "value", "an undefined value reaches an outcome",
                         "The MSL uses a variable that nothing has set on this path.");
        it->actual = "the result is undefined";
        break;
    }
}

static void explain_check(Explanation *it) {
    switch (it->violation->check) {
    case CHECK_TEXEL_LAYOUT: explain_texel_layout(it); break;
    case CHECK_ATOMICS: explain_atomic(it); break;
    case CHECK_EXTRA_ATOMICS: explain_extra_atomic(it, trace_step(it->msl, it->violation->blocker)); break;
    case CHECK_TERMINATION: explain_ending(it); break;
    case CHECK_DISCARD: explain_discard(it); break;
    case CHECK_OUTPUTS: explain_output(it); break;
    case CHECK_ORDERING: explain_ordering(it); break;
    default: explain_cell(it); break;
    }
}

Explanation explain_violation(Arena *arena, const Comparison *comparison) {
    Explanation it = {arena, &comparison->spirv, &comparison->msl, &comparison->violation};
    Check check = it.violation->check;
    // These two find a cause. The others find a symptom, whose cause may lie earlier.
    bool is_symptom = check != CHECK_ORDERING && check != CHECK_TEXEL_LAYOUT;
    if (!is_symptom || !explain_earlier_atomic(&it))
        explain_check(&it);
    if (is_symptom && !it.names_cause)
        explain_moved_load(&it);
    if (it.msl->last_spurious)
        it.assumes = "Metal's weak compare-exchange can fail spuriously";
    return it;
}

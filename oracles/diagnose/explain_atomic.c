// An atomic that is missing, surplus, misplaced or wrong.
#include "oracles/diagnose/explain.h"
#include "oracles/interpret/texel.h"
#include "target/interleaving.h"

// The construct of the key is the MSL form that an atomic on that cell takes.
static void classify(Explanation *it, const Action *action, FaultClass category, const char *event, const char *message,
                     const char *why) {
    const WorldObject *object = trace_object(it->spirv, action->access.named);
    const char *form = object->kind != OBJECT_IMAGE ? "pointer" : object->image.backed ? "backing-buffer" : "texture";
    explain_classify(it, category, event, form, message, why);
}

static const char *outcome(const Explanation *it, const Action *action) {
    if (action->atomic->kind == ATOMIC_LOAD)
        return arena_format(it->arena, "%s is read atomically", explain_name(it, &action->access));
    const char *value = explain_number(it, action->left.bits, &action->access);
    if (action->atomic->is_float && action->left.bits)
        value = arena_format(it->arena, "%g (0x%llx)", bits_to_float(action->left.bits, action->atomic->width),
                             (unsigned long long)action->left.bits);
    return arena_format(it->arena, "%s %s %s", explain_name(it, &action->access),
                        action->left.bits == action->seen.bits ? "stays" : "becomes", value);
}

// Either may be NULL.
static void show_pair(Explanation *it, const Action *ours, const Action *theirs) {
    it->instruction = ours ? trace_place(it->spirv, ours->instruction) : 0;
    it->line = theirs ? trace_place(it->msl, theirs->instruction) : 0;
    it->expected = ours ? outcome(it, ours) : "no further atomic at that point";
    it->actual = theirs ? outcome(it, theirs) : "no atomic reaches it at that point";
}

static bool is_signed_twin(Operation a, Operation b) {
    return (a == OP_SMIN && b == OP_UMIN) || (a == OP_SMAX && b == OP_UMAX);
}

// `loads` and `stores` are the lines of the two steps.
static void tabulate_lost_update(Explanation *it, const Action *ours, uint32_t loads, uint32_t stores) {
    Arena *arena = it->arena;
    const char *name = explain_name(it, &ours->access);
    Interleaving *table = &it->interleaving;
    *table = interleaving_begin(arena, "lost update: the MSL allows this order, and the SPIR-V forbids it",
                                "this invocation", "another");
    interleaving_add(arena, table, 0, loads, "reads %s, and sees %s", name,
                     explain_number(it, ours->seen.bits, &ours->access));
    interleaving_add(arena, table, 1, 0, "changes %s", name);
    interleaving_add(arena, table, 0, stores, "writes %s to it, which undoes that change",
                     explain_number(it, ours->left.bits, &ours->access));
}

// The line of the MSL's last load of the cell before that step, or 0.
static uint32_t line_of_load(const Trace *msl, Place cell, uint32_t end) {
    for (uint32_t i = end; i-- > 0;) {
        const Action *action = &msl->steps.items[i].action;
        if (action->atomic && action->atomic->kind == ATOMIC_LOAD && place_equal(action->access.stored, cell))
            return trace_place(msl, action->instruction);
    }
    for (uint32_t i = msl->memory.reads.count; i-- > 0;)
        if (msl->memory.reads.items[i].steps <= end && place_equal(msl->memory.reads.items[i].access.stored, cell))
            return trace_place(msl, msl->memory.reads.items[i].instruction);
    return 0;
}

static void explain_split(Explanation *it, const Action *ours) {
    tabulate_lost_update(it, ours, line_of_load(it->msl, ours->access.stored, it->violation->blocker), it->line);
    classify(it, ours, FAULT_LOST_ATOMICITY, "load-then-store", "a read-modify-write became a separate load and store",
             "Another invocation can write the cell between the two steps, and its write is then lost.");
}

static void explain_sign(Explanation *it, const Action *ours, const IrAtomic *got) {
    Operation wanted = ours->atomic->operation;
    bool wants_signed = is_signed_twin(wanted, got->operation);
    const char *right = wants_signed ? "signed" : "unsigned", *wrong = wants_signed ? "unsigned" : "signed";
    classify(it, ours, FAULT_WRONG_VALUE, "atomic-sign",
             arena_format(it->arena, "an atomic %s that must compare as %s compares as %s",
                          wanted == OP_SMIN || wanted == OP_UMIN ? "min" : "max", right, wrong),
             arena_format(it->arena,
                          "In SPIR-V the opcode alone makes the comparison %s. In MSL %s, makes it %s: the "
                          "operand is converted to that type, whatever it was cast to.",
                          right, got->sign_from ? got->sign_from : "the type of the atomic object, as declared",
                          wrong));
    it->names_cause = true;
}

static void explain_effect(Explanation *it, const Action *ours, const Action *theirs) {
    const IrAtomic *wanted = ours->atomic, *got = theirs->atomic;
    bool updates = wanted->kind == ATOMIC_UPDATE && got->kind == ATOMIC_UPDATE;
    bool in_value = theirs->value.bits != ours->value.bits;
    show_pair(it, ours, theirs);
    if (updates &&
        (is_signed_twin(wanted->operation, got->operation) || is_signed_twin(got->operation, wanted->operation)))
        explain_sign(it, ours, got);
    else if (got->kind == ATOMIC_STORE && wanted->kind > ATOMIC_STORE)
        explain_split(it, ours);
    else if (got->kind != wanted->kind || (updates && got->operation != wanted->operation))
        classify(it, ours, FAULT_WRONG_VALUE, "atomic-operation", "an atomic performs a different operation",
                 "The MSL reaches the right cell, but does something else to it.");
    else if (got->kind == ATOMIC_COMPARE_EXCHANGE && theirs->value.bits == ours->comparator.bits &&
             theirs->comparator.bits == ours->value.bits)
        classify(it, ours, FAULT_WRONG_VALUE, "atomic-operand-order",
                 "a compare-exchange has its value and comparator swapped",
                 "SPIR-V gives the new value first and the comparator second; the MSL takes them the other way round.");
    else
        classify(it, ours, FAULT_WRONG_VALUE, "atomic-operand", "an atomic gets a different operand",
                 arena_format(
                     it->arena, "Its %s is %s in the SPIR-V and %s in the MSL.", in_value ? "operand" : "comparator",
                     explain_number(it, in_value ? ours->value.bits : ours->comparator.bits, &ours->access),
                     explain_number(it, in_value ? theirs->value.bits : theirs->comparator.bits, &ours->access)));
}

static void explain_dropped_layer(Explanation *it, const Action *ours) {
    classify(it, ours, FAULT_WRONG_ADDRESS, "atomic-drops-layer", "an atomic ignores the layer of its texel",
             "The MSL leaves the last coordinate out of the address, so all layers share one texel.");
}

void explain_texel_layout(Explanation *it) {
    const Action *ours = &it->violation->ours->action;
    show_pair(it, ours, &it->violation->theirs->action);
    if (it->violation->drops_layer)
        explain_dropped_layer(it, ours);
    else
        classify(it, ours, FAULT_WRONG_ADDRESS, "atomic-shares-word", "two texels share one word of the backing buffer",
                 arena_format(it->arena, "No layout is defined for this image, but the MSL takes the same word for %s.",
                              describe_place(it->arena, it->spirv, it->violation->other_texel)));
}

// The two usual slips in the address of a 2D image's texel.
static void explain_row_formula(Explanation *it, const Action *ours, Place got) {
    Place wanted = ours->access.named;
    WitnessCell cell = texel_cell(&it->spirv->self, wanted);
    uint64_t x = cell.texel[0], y = cell.texel[1], word = got.offset / cell.size;
    bool swapped = word == x * texel_row_pitch(&it->spirv->self, wanted) + y;
    bool unpadded = word == y * invocation_property(&it->spirv->self, wanted, PROPERTY_WIDTH) + x;
    if (swapped && unpadded)
        it->is_faint = true;
    else if (swapped)
        classify(it, ours, FAULT_WRONG_ADDRESS, "atomic-swaps-coordinates", "an atomic has x and y swapped", it->why);
    else if (unpadded)
        classify(it, ours, FAULT_WRONG_ADDRESS, "atomic-ignores-padding", "an atomic ignores the padding of rows",
                 "The MSL takes a row to be as long as the image is wide, but rows are padded to the alignment.");
}

static void explain_address(Explanation *it, const Action *ours, const Action *theirs) {
    Place wanted = ours->access.named, got = theirs->access.named;
    const WorldObject *object = trace_object(it->spirv, wanted);
    WitnessCell right = texel_cell(&it->spirv->self, wanted), wrong = texel_cell(&it->spirv->self, got);
    bool same_in_plane = right.texel[0] == wrong.texel[0] && right.texel[1] == wrong.texel[1];
    bool same_object = wanted.object == got.object && wanted.element == got.element;
    bool same_image = same_object && object->kind == OBJECT_IMAGE;
    // A cube array's last coordinate holds the face too.
    bool keeps_face = object->image.dim == SpvDimCube && !object->image.backed && wrong.texel[2] == right.texel[2] % 6;
    const char *event = !same_object    ? "atomic-resource"
                        : !same_image   ? "atomic-offset"
                        : same_in_plane ? "atomic-layer"
                                        : "atomic-texel";
    show_pair(it, ours, theirs);
    classify(it, ours, FAULT_WRONG_ADDRESS, event, "an atomic acts on the wrong cell",
             "The MSL works out a different address from the same inputs.");
    if (same_image && same_in_plane && (!wrong.texel[2] || keeps_face))
        explain_dropped_layer(it, ours);
    else if (same_image && object->image.backed && object->image.dim == SpvDim2D)
        explain_row_formula(it, ours, got);
}

// Whether a weak compare-exchange has failed spuriously on that cell, where the step was due.
static bool has_just_failed(const Explanation *it, const Action *ours) {
    const Step *next = trace_step(it->msl, it->violation->next);
    bool has_failed = next ? next->after_spurious : it->msl->failures > 0;
    while (next && !has_failed && !next->action.atomic) {
        next = trace_step(it->msl, next - it->msl->steps.items + 1);
        has_failed = next ? next->after_spurious : it->msl->failures > 0;
    }
    return has_failed && place_equal(next ? next->failed_at : it->msl->failed_at, ours->access.stored);
}

static void explain_missing(Explanation *it, const Action *ours) {
    const Cell *cell = memory_find(&it->msl->memory, ours->access.stored);
    uint32_t needed = ours->atomic->kind == ATOMIC_LOAD ? PLAIN_READ : PLAIN_WRITE;
    show_pair(it, ours, NULL);
    it->is_faint = ours->atomic->kind != ATOMIC_LOAD && ours->left.bits == ours->seen.bits;
    classify(it, ours, FAULT_LOST_WRITE, "atomic-missing", "an atomic is never performed",
             "The MSL leaves the atomic out, or takes a path that skips it.");
    if (!cell || !(cell->plain & needed & ~memory_find(&it->spirv->memory, ours->access.stored)->plain))
        return;
    explain_classify(it, FAULT_LOST_ATOMICITY, "plain-access", explain_memory_word(it, &ours->access),
                     "an atomic became a plain access", "A plain access races with the atomics of other invocations.");
    it->actual = "it is accessed with no atomic";
    if (cell->last_write)
        it->line = trace_place(it->msl, it->msl->memory.writes.items[cell->last_write - 1].instruction);
    if (ours->atomic->kind > ATOMIC_STORE)
        tabulate_lost_update(it, ours, line_of_load(it->msl, ours->access.stored, it->msl->steps.count), it->line);
}

// The last atomic before that step, or NULL.
static const Action *atomic_before(const Trace *trace, uint32_t step) {
    while (step-- > 0)
        if (trace->steps.items[step].action.atomic)
            return &trace->steps.items[step].action;
    return NULL;
}

void explain_extra_atomic(Explanation *it, const Step *step) {
    const Action *theirs = &step->action, *ours = atomic_before(it->spirv, it->violation->step),
                 *load = atomic_before(it->msl, step - it->msl->steps.items);
    show_pair(it, NULL, theirs);
    // The store may finish an update, of which the load before it has passed for the whole.
    if (ours && load && ours->atomic->kind > ATOMIC_STORE && load->atomic->kind == ATOMIC_LOAD &&
        theirs->atomic->kind == ATOMIC_STORE && action_same_cell(ours, theirs) && action_same_cell(load, theirs)) {
        it->instruction = trace_place(it->spirv, ours->instruction);
        explain_split(it, ours);
    } else if (it->msl->self.ending == ENDED_OUT_OF_FUEL || it->msl->self.ending == ENDED_IN_A_CYCLE) {
        classify(it, theirs, FAULT_HANG, "endless-atomics", "a loop goes on repeating an atomic",
                 "The SPIR-V has ended, and the MSL keeps changing the cell.");
    } else {
        classify(it, theirs, FAULT_EXTRA_WRITE, "atomic-surplus", "the MSL performs an atomic that the SPIR-V does not",
                 "The MSL repeats an atomic, or takes a path that the SPIR-V does not.");
    }
}

static uint32_t count_writers(const Trace *trace) {
    return trace->self.program->atomics.count - ir_count_atomics(trace->self.program, ATOMIC_LOAD);
}

// Whether the MSL's step does again what the SPIR-V's last one did, in a program that has more atomics than it should.
static bool is_repeat(const Explanation *it, const Action *theirs) {
    const Action *last = atomic_before(it->spirv, it->violation->step);
    return last && last->atomic->kind == ATOMIC_UPDATE && theirs->atomic->kind == ATOMIC_UPDATE &&
           action_same_cell(last, theirs) && theirs->left.bits != theirs->seen.bits &&
           count_writers(it->msl) > count_writers(it->spirv);
}

// The MSL step that is likeliest to be meant for the atomic: on its cell or of its kind. NULL if there is none.
static const Step *find_intended(const Explanation *it, const Action *ours) {
    const Step *same_cell = NULL, *alike = NULL, *step;
    for (uint32_t i = it->violation->next; i <= it->violation->blocker && (step = trace_step(it->msl, i)); i++) {
        if (action_same_cell(&step->action, ours) &&
            (!same_cell || same_cell->action.atomic->kind != ours->atomic->kind))
            same_cell = step;
        if (!alike && step->action.atomic && step->action.atomic->kind == ours->atomic->kind)
            alike = step;
    }
    return alike && (!same_cell || alike < same_cell) && !layout_is_undefined(it->spirv, ours) ? alike : same_cell;
}

void explain_atomic(Explanation *it) {
    const Action *ours = &trace_step(it->spirv, it->violation->step)->action;
    const Step *step = find_intended(it, ours), *blocker = trace_step(it->msl, it->violation->blocker);
    const Action *theirs = step ? &step->action : NULL;
    int64_t surplus = (int64_t)trace_count_atomics(it->msl, it->violation->next) -
                      trace_count_atomics(it->spirv, it->violation->step);
    bool is_counterpart =
        theirs && theirs->atomic->kind == ours->atomic->kind &&
        (ours->atomic->kind != ATOMIC_UPDATE ||
         (theirs->value.bits == ours->value.bits && theirs->atomic->operation == ours->atomic->operation));
    if (has_just_failed(it, ours) && ours->atomic->kind == ATOMIC_COMPARE_EXCHANGE &&
        (!step || step->missed || surplus < 0)) {
        show_pair(it, ours, NULL);
        classify(it, ours, FAULT_LOST_WRITE, "spurious-failure",
                 "a weak compare-exchange that fails spuriously is not tried again",
                 "SPIR-V's compare-exchange is strong. Metal has only a weak one, which needs a retry loop.");
        it->line = trace_place(it->msl, it->msl->last_spurious);
        it->actual = "it is left as it was";
    } else if (theirs && !action_same_cell(ours, theirs) && surplus > 0 && is_repeat(it, theirs)) {
        explain_extra_atomic(it, step);
    } else if (theirs && (is_counterpart || surplus >= 0 || it->msl->self.ending != ENDED_WELL)) {
        (action_same_cell(ours, theirs) ? explain_effect : explain_address)(it, ours, theirs);
    } else if (surplus > 0 && blocker) {
        explain_extra_atomic(it, blocker);
    } else {
        explain_missing(it, ours);
    }
}

static const Step *next_atomic(const Trace *trace, uint32_t *index) {
    const Step *step;
    while ((step = trace_step(trace, (*index)++)) && !step->action.atomic)
        ;
    return step;
}

// Matching passes over steps that change nothing, so a check may fail some steps after the cause. While the two runs
// make the same kinds of atomic, the first pair that disagrees is the likelier one.
bool explain_earlier_atomic(Explanation *it) {
    uint32_t own = 0, other = 0;
    while (count_writers(it->spirv) == count_writers(it->msl)) {
        const Step *first = next_atomic(it->spirv, &own), *second = next_atomic(it->msl, &other);
        if (!first || !second || own - 1 > it->violation->step || second->after_spurious ||
            first->action.atomic->kind != second->action.atomic->kind)
            return false;
        Action ours = first->action;
        const Action *theirs = &second->action;
        if (!place_equal(ours.access.stored, theirs->access.stored)) {
            bool is_misplaced = ours.value.bits == theirs->value.bits && !layout_is_undefined(it->spirv, &ours);
            if (is_misplaced)
                explain_address(it, &ours, theirs);
            return is_misplaced;
        }
        ours.seen = theirs->seen;
        ours.left = action_effect(&ours, ours.seen);
        if (ours.left.bits != theirs->left.bits && !ours.left.inexact && !theirs->left.inexact) {
            explain_effect(it, &ours, theirs);
            return true;
        }
    }
    return false;
}

// An atomic that is missing, surplus, misplaced or wrong.
#include "oracles/diagnose/inquiry.h"

// The MSL form that an atomic on this cell takes.
static const char *atomic_word(const Inquiry *inquiry, const Access *access) {
    const WorldObject *object = inquiry_object(inquiry, access);
    if (object->kind == OBJECT_IMAGE)
        return object->image.backed ? "backing-buffer" : "texture";
    return "pointer";
}

static const char *outcome(const Inquiry *inquiry, const Step *step) {
    if (step->atomic->kind == ATOMIC_LOAD)
        return arena_format(inquiry->arena, "%s is read atomically", inquiry_name(inquiry, &step->access));
    const char *value = inquiry_number(inquiry, step->left.bits, &step->access);
    if (step->atomic->is_float && step->left.bits)
        value = arena_format(inquiry->arena, "%g (0x%llx)", bits_to_float(step->left.bits, step->atomic->width),
                             (unsigned long long)step->left.bits);
    return arena_format(inquiry->arena, "%s %s %s", inquiry_name(inquiry, &step->access),
                        step->left.bits == step->seen.bits ? "stays" : "becomes", value);
}

static bool is_signed_twin(Operation a, Operation b) {
    return (a == OP_SMIN && b == OP_UMIN) || (a == OP_SMAX && b == OP_UMAX);
}

static void blame_split(const Inquiry *inquiry, const Step *ours) {
    inquiry_classify(inquiry, FAULT_LOST_ATOMICITY, "load-then-store", atomic_word(inquiry, &ours->access),
                     "a read-modify-write became a separate load and store");
    inquiry->blame->why = "Another invocation can write the cell between the two steps, and its write is then lost.";
}

static void blame_effect(const Inquiry *inquiry, const Step *ours, const Step *theirs) {
    const IrAtomic *wanted = ours->atomic, *got = theirs->atomic;
    const char *construct = atomic_word(inquiry, &ours->access);
    Blame *blame = inquiry->blame;
    bool updates = wanted->kind == ATOMIC_UPDATE && got->kind == ATOMIC_UPDATE;
    if (updates &&
        (is_signed_twin(wanted->operation, got->operation) || is_signed_twin(got->operation, wanted->operation))) {
        bool wants_signed = is_signed_twin(wanted->operation, got->operation);
        const char *right = wants_signed ? "signed" : "unsigned", *wrong = wants_signed ? "unsigned" : "signed";
        inquiry_classify(inquiry, FAULT_WRONG_VALUE, "atomic-sign", construct,
                         arena_format(inquiry->arena, "an atomic %s that must compare as %s compares as %s",
                                      wanted->operation == OP_SMIN || wanted->operation == OP_UMIN ? "min" : "max",
                                      right, wrong));
        blame->is_explained = true;
        blame->why =
            arena_format(inquiry->arena,
                         "In SPIR-V the opcode alone makes the comparison %s. In MSL %s, makes it %s: the "
                         "operand is converted to that type, whatever it was cast to.",
                         right, got->sign_from ? got->sign_from : "the type of the atomic object, as declared", wrong);
    } else if (got->kind == ATOMIC_STORE && wanted->kind > ATOMIC_STORE) {
        blame_split(inquiry, ours);
    } else if (got->kind != wanted->kind || (updates && got->operation != wanted->operation)) {
        inquiry_classify(inquiry, FAULT_WRONG_VALUE, "atomic-operation", construct,
                         "an atomic performs a different operation");
        blame->why = "The MSL reaches the right cell, but does something else to it.";
    } else if (got->kind == ATOMIC_COMPARE_EXCHANGE && theirs->value.bits == ours->comparator.bits &&
               theirs->comparator.bits == ours->value.bits) {
        inquiry_classify(inquiry, FAULT_WRONG_VALUE, "atomic-operand-order", construct,
                         "a compare-exchange has its value and comparator swapped");
        blame->why =
            "SPIR-V gives the new value first and the comparator second; the MSL takes them the other way round.";
    } else {
        bool in_value = theirs->value.bits != ours->value.bits;
        inquiry_classify(inquiry, FAULT_WRONG_VALUE, "atomic-operand", construct, "an atomic gets a different operand");
        blame->why = arena_format(
            inquiry->arena, "Its %s is %s in the SPIR-V and %s in the MSL.", in_value ? "operand" : "comparator",
            inquiry_number(inquiry, in_value ? ours->value.bits : ours->comparator.bits, &ours->access),
            inquiry_number(inquiry, in_value ? theirs->value.bits : theirs->comparator.bits, &ours->access));
    }
}

// Backing buffers have a layout only for lines and for plain 2D images.
static bool lacks_layout(const WorldObject *object) {
    const ImageType *image = &object->image;
    return object->kind == OBJECT_IMAGE && image->backed &&
           (image->arrayed || image->multisampled || image->dim == SpvDim3D || image->dim == SpvDimCube);
}

// The next step from there on an image with no layout, at another word than `last`.
static const Step *next_unlaid_step(const Inquiry *inquiry, const Machine *machine, const Step *last) {
    for (const Step *step = last ? last + 1 : machine->steps.items; step < vector_end(&machine->steps); step++)
        if (step->atomic && lacks_layout(inquiry_object(inquiry, &step->access)) &&
            !(last && place_equal(last->access.stored, step->access.stored)))
            return step;
    return NULL;
}

// Whether the programs part at an atomic before either has had a result from an image with no layout.
static bool differs_before_layout(const Inquiry *inquiry) {
    const Difference *difference = inquiry->difference;
    const Step *ours = next_unlaid_step(inquiry, inquiry->spirv, NULL),
               *theirs = next_unlaid_step(inquiry, inquiry->msl, NULL);
    return difference->kind == DIFFERS_IN_ATOMIC && ours && theirs &&
           ours - inquiry->spirv->steps.items > difference->event &&
           theirs - inquiry->msl->steps.items >= difference->blocker;
}

bool blame_meets_another_layout(const Inquiry *inquiry) {
    const Step *ours = NULL, *theirs = NULL;
    if (differs_before_layout(inquiry))
        return false;
    while ((ours = next_unlaid_step(inquiry, inquiry->spirv, ours)) &&
           (theirs = next_unlaid_step(inquiry, inquiry->msl, theirs)))
        if (!place_equal(ours->access.stored, theirs->access.stored))
            return true;
    return false;
}

// Any layout will do for such an image, as long as it keeps texels apart.
static bool blame_shared_word(const Inquiry *inquiry, Place texel, uint64_t word) {
    enum { MOST_PLACINGS = 1024 };
    const Machine *spirv = inquiry->spirv;
    const Input *given = inputs_find(spirv->inputs, (InputKey){INPUT_ALIGNMENT_GIVEN, 1}),
                *alignment = inputs_find(spirv->inputs, (InputKey){INPUT_ALIGNMENT, 32});
    Placing ours = {texel, word, .alignment = given && given->value && alignment ? alignment->value + 1 : 0};
    for (Property side = PROPERTY_WIDTH; side <= PROPERTY_Z; side++)
        ours.sizes[side] = machine_property(spirv->inputs, spirv->program->world, texel.object, texel.element, side);
    Placings *placings = inquiry->placings;
    for (const Placing *other = placings->items; other < vector_end(placings); other++) {
        if (other->word != word || other->texel.object != texel.object || other->texel.element != texel.element ||
            other->alignment != ours.alignment || memcmp(other->sizes, ours.sizes, sizeof ours.sizes) != 0)
            continue;
        if (other->texel.offset == texel.offset)
            return false;
        inquiry_classify(inquiry, FAULT_WRONG_ADDRESS, "atomic-shares-word", "backing-buffer",
                         "two texels share one word of the backing buffer");
        inquiry->blame->why =
            arena_format(inquiry->arena, "No layout is defined for this image, but the MSL takes the same word for %s.",
                         describe_place(inquiry->arena, spirv, other->texel));
        return true;
    }
    if (placings->count < MOST_PLACINGS)
        vector_push(spirv->inputs->arena, placings, ours);
    return false;
}

// The two usual slips in the address of a 2D image's texel.
static void blame_row_formula(const Inquiry *inquiry, Place wanted, Place got) {
    const Machine *spirv = inquiry->spirv;
    WitnessCell cell = describe_cell(spirv, wanted);
    uint64_t x = cell.texel[0], y = cell.texel[1], word = got.offset / cell.size;
    bool swapped = word == x * describe_row_pitch(spirv, wanted) + y;
    bool unpadded =
        word ==
        y * machine_property(spirv->inputs, spirv->program->world, wanted.object, wanted.element, PROPERTY_WIDTH) + x;
    if (swapped && unpadded) {
        inquiry->blame->is_faint = true;
    } else if (swapped) {
        inquiry_classify(inquiry, FAULT_WRONG_ADDRESS, "atomic-swaps-coordinates", "backing-buffer",
                         "an atomic has x and y swapped");
    } else if (unpadded) {
        inquiry_classify(inquiry, FAULT_WRONG_ADDRESS, "atomic-ignores-padding", "backing-buffer",
                         "an atomic ignores the padding of rows");
        inquiry->blame->why =
            "The MSL takes a row to be as long as the image is wide, but rows are padded to the alignment.";
    }
}

// Where any layout will do, cells cannot show that two steps belong together. Only their places in the runs can.
static bool is_in_step(const Inquiry *inquiry, const Step *ours, const Step *theirs) {
    return inquiry->spirv->steps.count == inquiry->msl->steps.count &&
           ours - inquiry->spirv->steps.items == theirs - inquiry->msl->steps.items;
}

// With padded rows, a layout that keeps layers apart may happen to use the word of that texel in the first layer.
static bool rules_out_layers(const Inquiry *inquiry, Place wanted, Place got) {
    const Machine *spirv = inquiry->spirv;
    WitnessCell cell = describe_cell(spirv, wanted);
    uint64_t width =
        machine_property(spirv->inputs, spirv->program->world, wanted.object, wanted.element, PROPERTY_WIDTH);
    return got.offset / cell.size == cell.texel[1] * width + cell.texel[0];
}

static bool blame_address(const Inquiry *inquiry, const Step *ours, const Step *theirs) {
    const WorldObject *object = inquiry_object(inquiry, &ours->access);
    Place wanted = ours->access.named, got = theirs->access.named;
    WitnessCell right = describe_cell(inquiry->spirv, wanted), wrong = describe_cell(inquiry->spirv, got);
    bool same_in_plane = right.texel[0] == wrong.texel[0] && right.texel[1] == wrong.texel[1];
    bool same_object = wanted.object == got.object && wanted.element == got.element;
    bool same_image = same_object && object->kind == OBJECT_IMAGE;
    const char *construct = atomic_word(inquiry, &ours->access);
    // A cube array's last coordinate holds the face too.
    bool keeps_face = object->image.dim == SpvDimCube && !object->image.backed && wrong.texel[2] == right.texel[2] % 6;
    if (lacks_layout(object) && !(same_image && is_in_step(inquiry, ours, theirs)))
        return false;
    if (same_image && same_in_plane && (!wrong.texel[2] || keeps_face) &&
        (!lacks_layout(object) || rules_out_layers(inquiry, wanted, got))) {
        inquiry_classify(inquiry, FAULT_WRONG_ADDRESS, "atomic-drops-layer", construct,
                         "an atomic ignores the layer of its texel");
        inquiry->blame->why = "The MSL leaves the last coordinate out of the address, so all layers share one texel.";
        return true;
    }
    const char *event = !same_object    ? "atomic-resource"
                        : !same_image   ? "atomic-offset"
                        : same_in_plane ? "atomic-layer"
                                        : "atomic-texel";
    inquiry_classify(inquiry, FAULT_WRONG_ADDRESS, event, construct, "an atomic acts on the wrong cell");
    inquiry->blame->why = "The MSL works out a different address from the same inputs.";
    if (same_image && object->image.backed && object->image.dim == SpvDim2D && !lacks_layout(object))
        blame_row_formula(inquiry, wanted, got);
    return !lacks_layout(object) || (theirs == &inquiry->msl->steps.items[inquiry->difference->event] &&
                                     blame_shared_word(inquiry, wanted, got.offset));
}

static void blame_spurious(const Inquiry *inquiry, const Step *ours) {
    inquiry_classify(inquiry, FAULT_LOST_WRITE, "spurious-failure", atomic_word(inquiry, &ours->access),
                     "a weak compare-exchange that fails spuriously is not tried again");
    inquiry->blame->line = machine_place(inquiry->msl, inquiry->msl->last_spurious);
    inquiry->blame->why = "SPIR-V's compare-exchange is strong. Metal has only a weak one, which needs a retry loop.";
}

// Whether a weak compare-exchange has failed spuriously on that step's cell, where the step was due.
static bool has_just_failed(const Inquiry *inquiry, const Step *ours) {
    const Machine *msl = inquiry->msl;
    const Step *next =
        inquiry->difference->next < msl->steps.count ? &msl->steps.items[inquiry->difference->next] : NULL;
    return (next ? next->after_spurious : msl->failures > 0) &&
           place_equal(next ? next->failed_at : msl->failed_at, ours->access.stored);
}

static void blame_missing(const Inquiry *inquiry, const Step *ours) {
    const Cell *cell = memory_find(&inquiry->msl->memory, ours->access.stored);
    Blame *blame = inquiry->blame;
    blame->is_faint = ours->atomic->kind != ATOMIC_LOAD && ours->left.bits == ours->seen.bits;
    uint32_t needed = ours->atomic->kind == ATOMIC_LOAD ? PLAIN_READ : PLAIN_WRITE;
    if (cell && (cell->plain & needed & ~memory_find(&inquiry->spirv->memory, ours->access.stored)->plain)) {
        inquiry_classify(inquiry, FAULT_LOST_ATOMICITY, "plain-access", inquiry_memory_word(inquiry, &ours->access),
                         "an atomic became a plain access");
        blame->actual = "it is accessed with no atomic";
        blame->why = "A plain access races with the atomics of other invocations.";
        if (cell->last_write)
            blame->line =
                machine_place(inquiry->msl, inquiry->msl->memory.writes.items[cell->last_write - 1].instruction);
        return;
    }
    inquiry_classify(inquiry, FAULT_LOST_WRITE, "atomic-missing", atomic_word(inquiry, &ours->access),
                     "an atomic is never performed");
    blame->actual = "no atomic reaches it at that point";
    blame->why = "The MSL leaves the atomic out, or takes a path that skips it.";
}

// The update that the MSL's store finishes, where the load before it has passed for the whole. Otherwise NULL.
static const Step *split_update(const Inquiry *inquiry, const Step *theirs) {
    uint32_t event = inquiry->difference->event;
    if (!event || theirs == inquiry->msl->steps.items || theirs->atomic->kind != ATOMIC_STORE)
        return NULL;
    const Step *ours = &inquiry->spirv->steps.items[event - 1], *load = theirs - 1;
    bool is_split = ours->atomic && ours->atomic->kind > ATOMIC_STORE && load->atomic &&
                    load->atomic->kind == ATOMIC_LOAD && place_equal(ours->access.stored, theirs->access.stored) &&
                    place_equal(load->access.stored, theirs->access.stored);
    return is_split ? ours : NULL;
}

void blame_extra(const Inquiry *inquiry, const Step *theirs) {
    const Step *split = split_update(inquiry, theirs);
    Blame *blame = inquiry->blame;
    blame->line = machine_place(inquiry->msl, theirs->instruction);
    blame->expected = "no further atomic at that point";
    blame->actual = outcome(inquiry, theirs);
    if (split) {
        blame->instruction = machine_place(inquiry->spirv, split->instruction);
        blame_split(inquiry, split);
    } else if (inquiry->msl->ending == ENDED_OUT_OF_FUEL || inquiry->msl->ending == ENDED_IN_A_CYCLE) {
        inquiry_classify(inquiry, FAULT_HANG, "endless-atomics", atomic_word(inquiry, &theirs->access),
                         "a loop goes on repeating an atomic");
        blame->why = "The SPIR-V has ended, and the MSL keeps changing the cell.";
    } else {
        inquiry_classify(inquiry, FAULT_EXTRA_WRITE, "atomic-surplus", atomic_word(inquiry, &theirs->access),
                         "the MSL performs an atomic that the SPIR-V does not");
        blame->why = "The MSL repeats an atomic, or takes a path that the SPIR-V does not.";
    }
}

static uint32_t count_atomics(const Machine *machine, uint32_t from) {
    return machine->steps.count - from - machine_count_barriers(machine, from);
}

static uint32_t count_writers(const IrProgram *program) {
    return program->atomics.count - ir_count_atomics(program, ATOMIC_LOAD);
}

// Whether the MSL's step does again what the SPIR-V's last one did, in a program that has more atomics than it should.
static bool is_repeat(const Inquiry *inquiry, const Step *theirs) {
    const Step *last = inquiry->difference->event ? &inquiry->spirv->steps.items[inquiry->difference->event - 1] : NULL;
    return last && last->atomic && last->atomic->kind == ATOMIC_UPDATE && theirs->atomic->kind == ATOMIC_UPDATE &&
           place_equal(last->access.stored, theirs->access.stored) && theirs->left.bits != theirs->seen.bits &&
           count_writers(inquiry->msl->program) > count_writers(inquiry->spirv->program);
}

bool blame_atomic(const Inquiry *inquiry) {
    const Difference *difference = inquiry->difference;
    const Machine *msl = inquiry->msl;
    const Step *ours = &inquiry->spirv->steps.items[difference->event], *same_cell = NULL, *alike = NULL;
    inquiry->blame->instruction = machine_place(inquiry->spirv, ours->instruction);
    inquiry->blame->expected = outcome(inquiry, ours);
    for (uint32_t i = difference->next; i <= difference->blocker && i < msl->steps.count; i++) {
        const Step *step = &msl->steps.items[i];
        bool is_alike = step->atomic && step->atomic->kind == ours->atomic->kind;
        if (step->atomic && place_equal(step->access.stored, ours->access.stored) &&
            (!same_cell || same_cell->atomic->kind != ours->atomic->kind))
            same_cell = step;
        if (is_alike && !alike)
            alike = step;
    }
    uint32_t ours_left = count_atomics(inquiry->spirv, difference->event),
             theirs_left = count_atomics(msl, difference->next);
    const Step *theirs = alike && (!same_cell || alike < same_cell) ? alike : same_cell;
    bool has_layout = !lacks_layout(inquiry_object(inquiry, &ours->access));
    if (has_just_failed(inquiry, ours) && ours->atomic->kind == ATOMIC_COMPARE_EXCHANGE && (has_layout || same_cell) &&
        (!theirs || theirs->missed || theirs_left < ours_left)) {
        blame_spurious(inquiry, ours);
        inquiry->blame->actual = "it is left as it was";
        return true;
    }
    if (theirs && theirs != same_cell && has_layout && theirs_left > ours_left && is_repeat(inquiry, theirs)) {
        blame_extra(inquiry, theirs);
        return true;
    }
    bool is_counterpart =
        theirs && theirs->atomic->kind == ours->atomic->kind &&
        (ours->atomic->kind != ATOMIC_UPDATE ||
         (theirs->value.bits == ours->value.bits && theirs->atomic->operation == ours->atomic->operation));
    if (theirs && (is_counterpart || theirs_left >= ours_left || msl->ending != ENDED_WELL)) {
        inquiry->blame->line = machine_place(msl, theirs->instruction);
        inquiry->blame->actual = outcome(inquiry, theirs);
        if (theirs != same_cell)
            return blame_address(inquiry, ours, theirs);
        blame_effect(inquiry, ours, theirs);
        return true;
    }
    if (theirs_left > ours_left && difference->blocker < msl->steps.count)
        blame_extra(inquiry, &msl->steps.items[difference->blocker]);
    else
        blame_missing(inquiry, ours);
    // Where any layout will do, steps cannot be paired by their cells, and only their number tells.
    return has_layout || (msl->ending == ENDED_WELL && count_atomics(msl, 0) < count_atomics(inquiry->spirv, 0));
}

// Matching passes over steps that change nothing, so the difference may surface some steps after its cause. While the
// two runs take the same kinds of step, the first pair that disagrees is the better suspect.
bool blame_earlier_pair(const Inquiry *inquiry) {
    const Machine *spirv = inquiry->spirv, *msl = inquiry->msl;
    bool same_sites = count_writers(spirv->program) == count_writers(msl->program);
    for (uint32_t i = 0;
         same_sites && i <= inquiry->difference->event && i < spirv->steps.count && i < msl->steps.count; i++) {
        const Step *ours = &spirv->steps.items[i], *theirs = &msl->steps.items[i];
        if (!ours->atomic && !theirs->atomic)
            continue;
        if (!ours->atomic || !theirs->atomic || theirs->after_spurious || ours->atomic->kind != theirs->atomic->kind)
            return false;
        bool same_cell = place_equal(ours->access.stored, theirs->access.stored);
        Step replayed = *ours;
        replayed.seen = same_cell ? theirs->seen : ours->seen;
        replayed.left = step_effect(ours, replayed.seen);
        if (same_cell && (replayed.left.bits == theirs->left.bits || replayed.left.inexact || theirs->left.inexact))
            continue;
        if (!same_cell && ours->value.bits != theirs->value.bits)
            return false;
        inquiry->blame->instruction = machine_place(spirv, ours->instruction);
        inquiry->blame->line = machine_place(msl, theirs->instruction);
        inquiry->blame->expected = outcome(inquiry, &replayed);
        inquiry->blame->actual = outcome(inquiry, theirs);
        if (same_cell)
            blame_effect(inquiry, &replayed, theirs);
        return same_cell || blame_address(inquiry, ours, theirs);
    }
    return false;
}

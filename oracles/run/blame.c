#include "oracles/run/blame.h"

#include "oracles/run/describe.h"

typedef struct {
    Arena *arena;
    const Machine *spirv, *msl;
    const Difference *difference;
    Placings *placings;
    Blame *blame;
} Inquiry;

static const WorldObject *object_of(const Inquiry *inquiry, const Access *access) {
    return &inquiry->spirv->program->world->objects.items[access->named.object];
}

static const char *memory_word(const Inquiry *inquiry, const Access *access) {
    switch (object_of(inquiry, access)->kind) {
    case OBJECT_DEVICE_MEMORY: return "device-address";
    case OBJECT_WORKGROUP: return "workgroup";
    case OBJECT_IMAGE: return "image";
    default: return "buffer";
    }
}

// The MSL form that an atomic on this cell takes.
static const char *atomic_word(const Inquiry *inquiry, const Access *access) {
    const WorldObject *object = object_of(inquiry, access);
    if (object->kind == OBJECT_IMAGE)
        return object->image.backed ? "backing-buffer" : "texture";
    return "pointer";
}

static const char *name(const Inquiry *inquiry, const Access *access) {
    return describe_place(inquiry->arena, inquiry->spirv, access->named);
}

static const char *number(const Inquiry *inquiry, uint64_t bits, const Access *access) {
    return describe_value(inquiry->arena, bits, access->size * 8);
}

static void classify(const Inquiry *inquiry, const char *kind, const char *event, const char *construct,
                     const char *message) {
    inquiry->blame->kind = kind;
    inquiry->blame->key = arena_format(inquiry->arena, "%s/%s/%s", kind, event, construct);
    inquiry->blame->message = message;
}

static const char *outcome(const Inquiry *inquiry, const Step *step) {
    if (step->atomic->kind == ATOMIC_LOAD)
        return arena_format(inquiry->arena, "%s is read atomically", name(inquiry, &step->access));
    return arena_format(inquiry->arena, "%s %s %s", name(inquiry, &step->access),
                        step->left.bits == step->seen.bits ? "stays" : "becomes",
                        number(inquiry, step->left.bits, &step->access));
}

static bool is_signed_twin(Operation a, Operation b) {
    return (a == OP_SMIN && b == OP_UMIN) || (a == OP_SMAX && b == OP_UMAX);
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
        classify(inquiry, "wrong-value", "atomic-sign", construct,
                 arena_format(inquiry->arena, "an atomic %s that must compare as %s compares as %s",
                              wanted->operation == OP_SMIN || wanted->operation == OP_UMIN ? "min" : "max", right,
                              wrong));
        blame->why =
            arena_format(inquiry->arena,
                         "In SPIR-V the opcode alone makes the comparison %s. In MSL %s, makes it %s: the "
                         "operand is converted to that type, whatever it was cast to.",
                         right, got->sign_from ? got->sign_from : "the type of the atomic object, as declared", wrong);
    } else if (got->kind == ATOMIC_STORE && wanted->kind > ATOMIC_STORE) {
        classify(inquiry, "lost-atomicity", "load-then-store", construct,
                 "a read-modify-write became a separate load and store");
        blame->why = "Another invocation can write the cell between the two steps, and its write is then lost.";
    } else if (got->kind != wanted->kind || (updates && got->operation != wanted->operation)) {
        classify(inquiry, "wrong-value", "atomic-operation", construct, "an atomic performs a different operation");
        blame->why = "The MSL reaches the right cell, but does something else to it.";
    } else if (got->kind == ATOMIC_COMPARE_EXCHANGE && theirs->value.bits == ours->comparator.bits &&
               theirs->comparator.bits == ours->value.bits) {
        classify(inquiry, "wrong-value", "atomic-operand-order", construct,
                 "a compare-exchange has its value and comparator swapped");
        blame->why =
            "SPIR-V gives the new value first and the comparator second; the MSL takes them the other way round.";
    } else {
        bool in_value = theirs->value.bits != ours->value.bits;
        classify(inquiry, "wrong-value", "atomic-operand", construct, "an atomic gets a different operand");
        blame->why = arena_format(
            inquiry->arena, "Its %s is %s in the SPIR-V and %s in the MSL.", in_value ? "operand" : "comparator",
            number(inquiry, in_value ? ours->value.bits : ours->comparator.bits, &ours->access),
            number(inquiry, in_value ? theirs->value.bits : theirs->comparator.bits, &ours->access));
    }
}

// Backing buffers have a layout only for lines and for plain 2D images.
static bool lacks_layout(const WorldObject *object) {
    const ImageType *image = &object->image;
    return object->kind == OBJECT_IMAGE && image->backed &&
           (image->arrayed || image->multisampled || image->dim == SpvDim3D || image->dim == SpvDimCube);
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
    for (const Placing *other = placings->items; other < placings->items + placings->count; other++) {
        if (other->word != word || other->texel.object != texel.object || other->texel.element != texel.element ||
            other->alignment != ours.alignment || memcmp(other->sizes, ours.sizes, sizeof ours.sizes) != 0)
            continue;
        if (other->texel.offset == texel.offset)
            return false;
        classify(inquiry, "wrong-address", "atomic-shares-word", "backing-buffer",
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

static bool blame_address(const Inquiry *inquiry, const Step *ours, const Step *theirs) {
    const WorldObject *object = object_of(inquiry, &ours->access);
    Place wanted = ours->access.named, got = theirs->access.named;
    WitnessCell right = describe_cell(inquiry->spirv, wanted), wrong = describe_cell(inquiry->spirv, got);
    bool same_in_plane = right.texel[0] == wrong.texel[0] && right.texel[1] == wrong.texel[1];
    bool same_object = wanted.object == got.object && wanted.element == got.element;
    bool same_image = same_object && object->kind == OBJECT_IMAGE;
    const char *construct = atomic_word(inquiry, &ours->access);
    if (same_image && same_in_plane && !wrong.texel[2]) {
        classify(inquiry, "wrong-address", "atomic-drops-layer", construct, "an atomic ignores the layer of its texel");
        inquiry->blame->why = "The MSL leaves the last coordinate out of the address, so all layers share one texel.";
        return true;
    }
    const char *event = !same_object    ? "atomic-resource"
                        : !same_image   ? "atomic-offset"
                        : same_in_plane ? "atomic-layer"
                                        : "atomic-texel";
    classify(inquiry, "wrong-address", event, construct, "an atomic acts on the wrong cell");
    inquiry->blame->why = "The MSL works out a different address from the same inputs.";
    return !lacks_layout(object) || (same_image && inquiry->spirv->steps.count == inquiry->msl->steps.count &&
                                     theirs == &inquiry->msl->steps.items[inquiry->difference->event] &&
                                     blame_shared_word(inquiry, wanted, got.offset));
}

static void blame_spurious(const Inquiry *inquiry, const Step *ours) {
    classify(inquiry, "lost-write", "spurious-failure", atomic_word(inquiry, &ours->access),
             "a weak compare-exchange that fails spuriously is not tried again");
    inquiry->blame->line = machine_place(inquiry->msl, inquiry->msl->last_spurious);
    inquiry->blame->why = "SPIR-V's compare-exchange is strong. Metal has only a weak one, which needs a retry loop.";
}

static void blame_missing(const Inquiry *inquiry, const Step *ours) {
    const Cell *cell = memory_find(&inquiry->msl->memory, ours->access.stored);
    Blame *blame = inquiry->blame;
    blame->is_faint = ours->atomic->kind != ATOMIC_LOAD && ours->left.bits == ours->seen.bits;
    uint32_t needed = ours->atomic->kind == ATOMIC_LOAD ? PLAIN_READ : PLAIN_WRITE;
    if (cell && (cell->plain & needed & ~memory_find(&inquiry->spirv->memory, ours->access.stored)->plain)) {
        classify(inquiry, "lost-atomicity", "plain-access", memory_word(inquiry, &ours->access),
                 "an atomic became a plain access");
        blame->actual = "it is accessed with no atomic";
        blame->why = "A plain access races with the atomics of other invocations.";
        if (cell->last_write)
            blame->line =
                machine_place(inquiry->msl, inquiry->msl->memory.writes.items[cell->last_write - 1].instruction);
        return;
    }
    classify(inquiry, "lost-write", "atomic-missing", atomic_word(inquiry, &ours->access),
             "an atomic is never performed");
    blame->actual = "no atomic reaches it at that point";
    blame->why = "The MSL leaves the atomic out, or takes a path that skips it.";
}

static void blame_extra(const Inquiry *inquiry, const Step *theirs) {
    Blame *blame = inquiry->blame;
    blame->line = machine_place(inquiry->msl, theirs->instruction);
    blame->expected = "no further atomic at that point";
    blame->actual = outcome(inquiry, theirs);
    if (inquiry->msl->ending == ENDED_OUT_OF_FUEL || inquiry->msl->ending == ENDED_IN_A_CYCLE) {
        classify(inquiry, "hang", "endless-atomics", atomic_word(inquiry, &theirs->access),
                 "a loop goes on repeating an atomic");
        blame->why = "The SPIR-V has ended, and the MSL keeps changing the cell.";
    } else {
        classify(inquiry, "extra-write", "atomic-surplus", atomic_word(inquiry, &theirs->access),
                 "the MSL performs an atomic that the SPIR-V does not");
        blame->why = "The MSL repeats an atomic, or takes a path that the SPIR-V does not.";
    }
}

static bool blame_atomic(const Inquiry *inquiry) {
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
    bool spurious_here =
        difference->next < msl->steps.count ? msl->steps.items[difference->next].after_spurious : msl->failures > 0;
    uint32_t ours_left = inquiry->spirv->steps.count - difference->event,
             theirs_left = msl->steps.count - difference->next;
    const Step *theirs = alike && (!same_cell || alike < same_cell) ? alike : same_cell;
    if (spurious_here && ours->atomic->kind == ATOMIC_COMPARE_EXCHANGE &&
        (!theirs || theirs->missed || theirs_left < ours_left)) {
        blame_spurious(inquiry, ours);
        inquiry->blame->actual = "it is left as it was";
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
    return !lacks_layout(object_of(inquiry, &ours->access)) || theirs_left < ours_left;
}

static uint32_t count_writers(const IrProgram *program) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < program->atomics.count; i++)
        count += program->atomics.items[i].kind != ATOMIC_LOAD;
    return count;
}

// Matching passes over steps that change nothing, so the difference may surface some steps after its cause. While the
// two runs take the same kinds of step, the first pair that disagrees is the better suspect.
static bool blame_earlier_pair(const Inquiry *inquiry) {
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

static const char *barrier_words(Arena *arena, const Step *step) {
    static const char *const waits[] = {"a fence", "a subgroup barrier", "a workgroup barrier"};
    return arena_format(arena, "%s that orders%s%s%s%s", waits[step->wait], step->covers ? "" : " no memory",
                        step->covers & MEMORY_BUFFER ? " buffers" : "",
                        step->covers & MEMORY_WORKGROUP ? " workgroup variables" : "",
                        step->covers & MEMORY_IMAGE ? " images" : "");
}

// The classes of writable memory that the run accesses before that step, and after it.
static void accessed_classes(const Machine *machine, uint32_t step, uint32_t classes[2]) {
    const Memory *memory = &machine->memory;
    const WorldObject *objects = memory->world->objects.items;
    for (const Read *read = memory->reads.items; read < memory->reads.items + memory->reads.count; read++)
        classes[read->steps > step] |= world_memory_class(&objects[read->access.named.object]);
    for (uint32_t i = 0; i < memory->writes.count; i++)
        classes[i >= machine->steps.items[step].writes] |=
            memory_class(memory, &memory->cells.items[memory->writes.items[i].cell]);
    for (uint32_t i = 0; i < machine->steps.count; i++)
        if (machine->steps.items[i].atomic)
            classes[i > step] |= world_memory_class(&objects[machine->steps.items[i].access.named.object]);
}

// The same for any invocation, going by the program's text.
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
            bool is_after = block == home ? i > barrier : block->rank > home->rank;
            classes[is_after] |= kind;
            classes[!is_after] |= block->loop != IR_NONE && home->loop != IR_NONE ? kind : 0;
        }
    }
}

// A barrier that has nothing to order may go. Any other needs accesses on both sides of it, though those on one side
// may be another invocation's.
static bool orders_something(const Inquiry *inquiry, const Step *ours, const Step *theirs) {
    uint32_t classes[2] = {0};
    accessed_classes(inquiry->spirv, inquiry->difference->event, classes);
    bool loses_wait = ours->wait && (!theirs || theirs->wait < ours->wait);
    uint32_t lost = loses_wait ? UINT32_MAX : ours->covers & ~(theirs ? theirs->covers : 0), possible[2] = {0};
    if (!((classes[0] | classes[1]) & lost))
        return false;
    if (!ours->wait)
        return classes[0] && classes[1];
    accessible_classes(inquiry->spirv->program, ours->instruction, possible);
    return (possible[0] & lost) && (possible[1] & lost);
}

static bool blame_barrier(const Inquiry *inquiry) {
    const Difference *difference = inquiry->difference;
    const Step *ours = &inquiry->spirv->steps.items[difference->event], *theirs = NULL;
    for (uint32_t i = difference->blocker; i-- > difference->next;)
        theirs = inquiry->msl->steps.items[i].atomic ? theirs : &inquiry->msl->steps.items[i];
    Blame *blame = inquiry->blame;
    blame->instruction = machine_place(inquiry->spirv, ours->instruction);
    blame->expected = barrier_words(inquiry->arena, ours);
    blame->actual = theirs ? barrier_words(inquiry->arena, theirs) : "no barrier";
    blame->line = theirs ? machine_place(inquiry->msl, theirs->instruction) : 0;
    blame->why = "Other invocations may miss this one's writes, and it may miss theirs.";
    if (theirs)
        classify(inquiry, "synchronization", "barrier-narrowed", theirs->wait < ours->wait ? "scope" : "memory",
                 "a barrier covers less than it must");
    else
        classify(inquiry, "synchronization", "barrier-missing", ours->wait ? "barrier" : "fence",
                 "a barrier is left out");
    return orders_something(inquiry, ours, theirs);
}

static uint32_t count_barriers(const Machine *machine, uint32_t from) {
    uint32_t count = 0;
    for (uint32_t i = from; i < machine->steps.count; i++)
        count += !machine->steps.items[i].atomic;
    return count;
}

// Whether the MSL has all the barriers that are still due, and only an atomic that it should not make stands before
// them.
static bool is_held_up(const Inquiry *inquiry) {
    const Difference *difference = inquiry->difference;
    return count_barriers(inquiry->msl, difference->blocker) >= count_barriers(inquiry->spirv, difference->event);
}

static const char *cell_outcome(const Inquiry *inquiry, const Write *write) {
    const Access *cell = &inquiry->difference->cell;
    if (!write->instruction)
        return arena_format(inquiry->arena, "%s is not written", name(inquiry, cell));
    return arena_format(inquiry->arena, "%s becomes %s", name(inquiry, cell),
                        describe_value(inquiry->arena, write->after, 32));
}

static void blame_cell(const Inquiry *inquiry) {
    const Difference *difference = inquiry->difference;
    const Write *expected = &difference->expected, *actual = &difference->actual;
    const char *construct = memory_word(inquiry, &difference->cell);
    Blame *blame = inquiry->blame;
    blame->instruction = machine_place(inquiry->spirv, expected->instruction);
    blame->line = machine_place(inquiry->msl, actual->instruction);
    blame->expected = cell_outcome(inquiry, expected);
    blame->actual = cell_outcome(inquiry, actual);
    if (expected->instruction && actual->instruction) {
        classify(inquiry, "wrong-value", "store", construct, "a store writes a different value");
        blame->why = "The MSL works out a different value from the same inputs.";
    } else if (inquiry->spirv->memory.writes.count == inquiry->msl->memory.writes.count &&
               difference->event == inquiry->spirv->steps.count) {
        classify(inquiry, "wrong-address", "store", construct, "a store goes to the wrong cell");
        blame->why = "The MSL works out a different address from the same inputs.";
    } else if (expected->instruction) {
        classify(inquiry, "lost-write", "store", construct, "a store is left out, or comes too late");
        blame->why = "The cell does not hold the stored value where it can next be seen.";
    } else {
        classify(inquiry, "extra-write", "store", construct, "the MSL writes a cell that the SPIR-V leaves alone");
        blame->why = "The cell has changed where it can next be seen.";
    }
}

static void blame_output(const Inquiry *inquiry) {
    const IrOutput *ours = inquiry->difference->output;
    const IrOutput *theirs = ir_find_output(inquiry->msl->program, ours->is_built_in, ours->index, ours->lane);
    Value actual = inquiry->msl->slots[theirs->slot];
    Arena *arena = inquiry->arena;
    const char *output = describe_output(arena, ours);
    classify(inquiry, actual.poison ? "uninitialised" : "wrong-value", "output", "stage", "a stage output differs");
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
        classify(inquiry, "hang", "cycle", retries ? "compare-exchange" : "loop", "a loop never ends");
        blame->actual = "the loop comes back to the same state for ever";
        blame->why = retries ? "The loop tries the compare-exchange again even when the cell really differs."
                             : "Nothing that the loop tests changes from one round to the next.";
        break;
    }
    case ENDED_WRITING_AFTER_DISCARD:
        classify(inquiry, "extra-write", "after-discard", "unguarded", "a write after a discard is not guarded");
        blame->actual = "it goes on to write";
        blame->why = "Guards against writes from discarded fragments were asked for, and this write has none.";
        blame->assumes = "a fragment runs on after discard_fragment(), and its writes take effect";
        break;
    case ENDED_OUT_OF_RANGE:
        classify(inquiry, "out-of-range", "access", "index", "the MSL goes out of range where the SPIR-V does not");
        blame->actual = "an index, an address or an operand is out of range";
        blame->why = "The MSL works out a different index from the same inputs, or uses it where the SPIR-V does not.";
        break;
    default:
        classify(inquiry, "uninitialised", "use", "value", "an undefined value reaches an outcome");
        blame->actual = "the result is undefined";
        blame->why = "The MSL uses a variable that nothing has set on this path.";
        break;
    }
}

// How often the run read that cell and saw that value.
static uint32_t count_reads(const Machine *machine, const Read *like) {
    uint32_t count = 0;
    for (const Read *read = machine->memory.reads.items;
         read < machine->memory.reads.items + machine->memory.reads.count; read++)
        count += place_equal(read->access.stored, like->access.stored) && read->access.size == like->access.size &&
                 read->value == like->value;
    return count;
}

// Whether the MSL's read looks like the SPIR-V's, made later. Where each side also saw the other's value, only a
// surplus read on the line at fault is evidence.
static bool looks_moved(const Inquiry *inquiry, const Read *ours, const Read *theirs) {
    uint32_t expected = count_reads(inquiry->spirv, theirs);
    return !expected || !count_reads(inquiry->msl, ours) ||
           (machine_place(inquiry->msl, theirs->instruction) == inquiry->blame->line &&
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

// A load that the MSL makes later than the SPIR-V shows as almost any difference. It is one fault, with one key.
static bool blame_moved_load(const Inquiry *inquiry) {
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
                !looks_moved(inquiry, ours, theirs))
                continue;
            const char *cause = intervening(spirv, msl, ours, theirs);
            if (!cause)
                continue;
            Blame *blame = inquiry->blame;
            blame->key =
                arena_format(inquiry->arena, "moved-load/past-%s/%s", cause, memory_word(inquiry, &ours->access));
            blame->message = arena_format(inquiry->arena, "a load is moved past the %s that follows it", cause);
            blame->why =
                arena_format(inquiry->arena,
                             "The SPIR-V reads %s while it holds %s. The MSL reads it where the value is used, "
                             "after the %s, when it holds %s.",
                             name(inquiry, &ours->access), number(inquiry, ours->value, &ours->access), cause,
                             number(inquiry, theirs->value, &ours->access));
            blame->instruction = machine_place(spirv, ours->instruction);
            blame->line = machine_place(msl, theirs->instruction);
            return true;
        }
    }
    return false;
}

// A fence tells other invocations nothing until an atomic or a barrier follows it.
static bool signals_others(const Machine *spirv) {
    for (uint32_t i = 0; i < spirv->steps.count; i++)
        if (spirv->steps.items[i].wait || (spirv->steps.items[i].atomic && (i || spirv->steps.items[i].atomic->covers)))
            return true;
    return false;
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

bool blame_difference(Arena *arena, const Comparison *comparison, Placings *placings, Blame *blame) {
    const Difference *difference = &comparison->difference;
    Inquiry inquiry = {arena, &comparison->spirv, &comparison->msl, difference, placings, blame};
    *blame = (Blame){0};
    if (difference->kind > DIFFERS_MAYBE && replaces_plain_store(&inquiry))
        return false;
    switch (difference->kind) {
    case DIFFERS_NOT:
    case DIFFERS_MAYBE: return false;
    case DIFFERS_IN_ATOMIC:
        if (!blame_atomic(&inquiry))
            return false;
        break;
    case DIFFERS_IN_BARRIER:
        if (is_held_up(&inquiry))
            blame_extra(&inquiry, &comparison->msl.steps.items[difference->blocker]);
        else if (!blame_barrier(&inquiry))
            return false;
        break;
    case DIFFERS_BY_EXTRA_STEP: blame_extra(&inquiry, &comparison->msl.steps.items[difference->blocker]); break;
    case DIFFERS_IN_CELL: blame_cell(&inquiry); break;
    case DIFFERS_IN_OUTPUT: blame_output(&inquiry); break;
    case DIFFERS_IN_ENDING: blame_ending(&inquiry); break;
    case DIFFERS_IN_DISCARD:
        classify(&inquiry, "wrong-value", "discard", "stage", "only one of the two discards the fragment");
        blame->line = comparison->msl.ending_place;
        blame->expected = comparison->spirv.discarded ? "the fragment is discarded" : "the fragment is kept";
        blame->actual = comparison->msl.discarded ? "the fragment is discarded" : "the fragment is kept";
        blame->why = "The MSL takes a different path.";
        break;
    }
    Blame earlier = {0};
    if (blame_earlier_pair(&(Inquiry){arena, inquiry.spirv, inquiry.msl, difference, placings, &earlier}))
        *blame = earlier;
    // A difference that explains itself needs no other cause.
    bool is_plain = strstr(blame->key, "/atomic-sign/") || strstr(blame->key, "/atomic-drops-layer/") || blame->assumes;
    // The race of a guess is let pass to try the exchange's failing path, not to say when the guess was made.
    if (!is_plain && blame_moved_load(&inquiry) && comparison->spirv.memory.guessed)
        return false;
    if (strstr(blame->key, "/past-barrier/") && !signals_others(&comparison->spirv))
        return false;
    if (comparison->msl.last_spurious)
        blame->assumes = "Metal's weak compare-exchange can fail spuriously";
    return true;
}

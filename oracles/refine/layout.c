// Emulated arrays, cubes and 3D images have no defined layout, so any will do that keeps their texels apart. Under
// another layout the MSL reads other values than the SPIR-V, and nothing that follows from them is a fault.
#include "oracles/interpret/texel.h"
#include "oracles/refine/comparison.h"

enum { MOST_PLACEMENTS = 1024 };

bool layout_is_undefined(const Trace *trace, const Action *action) {
    const WorldObject *object = trace_object(trace, action->access.named);
    const ImageType *image = &object->image;
    return action->atomic && object->kind == OBJECT_IMAGE && image->backed &&
           (image->arrayed || image->multisampled || image->dim == SpvDim3D || image->dim == SpvDimCube);
}

// The next step on such an image, at another word than `last`.
static const Step *next_step(const Trace *trace, const Step *last) {
    for (const Step *step = last ? last + 1 : trace->steps.items; step < vector_end(&trace->steps); step++)
        if (layout_is_undefined(trace, &step->action) && !(last && action_same_cell(&last->action, &step->action)))
            return step;
    return NULL;
}

// Cells cannot show that two steps belong together. Only their places in the runs can.
static bool correspond(const Comparison *comparison, const Step *ours, const Step *theirs) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    Place wanted = ours->action.access.named, got = theirs->action.access.named;
    return wanted.object == got.object && wanted.element == got.element &&
           ours->action.atomic->kind == theirs->action.atomic->kind &&
           trace_count_atomics(spirv, 0) == trace_count_atomics(msl, 0) &&
           trace_count_atomics(spirv, ours - spirv->steps.items) == trace_count_atomics(msl, theirs - msl->steps.items);
}

// Remembers the word that the MSL took for the texel, and finds another texel that it has taken it for.
static const Placement *find_collision(const Invocation *spirv, Placements *placements, Place texel, uint64_t word) {
    const Input *given = inputs_find(spirv->inputs, (InputKey){INPUT_ALIGNMENT_GIVEN, 1}),
                *alignment = inputs_find(spirv->inputs, (InputKey){INPUT_ALIGNMENT, 32});
    Placement ours = {texel, word, .alignment = given && given->value && alignment ? alignment->value + 1 : 0};
    for (Property side = PROPERTY_WIDTH; side <= PROPERTY_Z; side++)
        ours.sizes[side] = invocation_property(spirv, texel, side);
    for (const Placement *other = placements->items; other < vector_end(placements); other++)
        if (other->word == word && other->texel.object == texel.object && other->texel.element == texel.element &&
            other->alignment == ours.alignment && memcmp(other->sizes, ours.sizes, sizeof ours.sizes) == 0)
            return other->texel.offset == texel.offset ? NULL : other;
    if (placements->count < MOST_PLACEMENTS)
        vector_push(spirv->inputs->arena, placements, ours);
    return NULL;
}

static CheckResult check_word(Comparison *comparison, Placements *placements, const Step *ours, const Step *theirs) {
    const Invocation *spirv = &comparison->spirv.self;
    Place wanted = ours->action.access.named, got = theirs->action.access.named;
    WitnessCell right = texel_cell(spirv, wanted), wrong = texel_cell(spirv, got);
    // With padded rows, a layout that keeps layers apart may happen to use the word of that texel in the first layer.
    uint64_t unpadded = (uint64_t)right.texel[1] * invocation_property(spirv, wanted, PROPERTY_WIDTH) + right.texel[0];
    bool drops_layer = right.texel[0] == wrong.texel[0] && right.texel[1] == wrong.texel[1] && !wrong.texel[2] &&
                       got.offset / right.size == unpadded;
    const Placement *other = drops_layer ? NULL : find_collision(spirv, placements, wanted, got.offset);
    if (!drops_layer && !other)
        return CHECK_INCONCLUSIVE;
    comparison->violation = (Violation){CHECK_TEXEL_LAYOUT, .ours = ours, .theirs = theirs,
                                        .other_texel = other ? other->texel : wanted, .drops_layer = drops_layer};
    return CHECK_FAILS;
}

static const Step *atomic_of_rank(const Trace *trace, uint32_t rank) {
    for (const Step *step = trace->steps.items; step < vector_end(&trace->steps); step++)
        if (step->action.atomic && rank-- == 0)
            return step;
    return NULL;
}

static bool is_same_operation(const Action *ours, const Action *theirs) {
    return ours->access.named.object == theirs->access.named.object &&
           ours->access.named.element == theirs->access.named.element && ours->atomic->kind == theirs->atomic->kind &&
           ours->atomic->operation == theirs->atomic->operation;
}

CheckResult layout_check(Comparison *comparison, Placements *placements) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    const Violation *violation = &comparison->violation;
    const Step *ours = next_step(spirv, NULL), *theirs = next_step(msl, NULL);
    const Step *unmatched = violation->check == CHECK_ATOMICS ? trace_step(spirv, violation->step) : NULL;
    if (unmatched && ours > unmatched && theirs && theirs - msl->steps.items >= violation->blocker)
        return CHECK_PASSES; // the programs part before either has had a result from such an image
    for (; ours && theirs; ours = next_step(spirv, ours), theirs = next_step(msl, theirs))
        if (!place_equal(ours->action.access.stored, theirs->action.access.stored))
            return correspond(comparison, ours, theirs) && ours - spirv->steps.items <= violation->step
                       ? check_word(comparison, placements, ours, theirs)
                       : CHECK_INCONCLUSIVE;
    if (!unmatched || !layout_is_undefined(spirv, &unmatched->action))
        return CHECK_PASSES;
    for (uint32_t i = violation->next; i <= violation->blocker && i < msl->steps.count; i++)
        if (action_same_cell(&msl->steps.items[i].action, &unmatched->action))
            return CHECK_PASSES;
    bool has_fewer = msl->self.ending == ENDED_WELL && trace_count_atomics(msl, 0) < trace_count_atomics(spirv, 0);
    if (!has_fewer)
        return CHECK_INCONCLUSIVE;
    // The runs differ in any layout. A dropped layer is the cause if it made the MSL read a value that ended it early.
    const Step *in_its_place =
        atomic_of_rank(msl, trace_count_atomics(spirv, 0) - trace_count_atomics(spirv, violation->step));
    return in_its_place && is_same_operation(&unmatched->action, &in_its_place->action) &&
                   check_word(comparison, &(Placements){0}, unmatched, in_its_place) == CHECK_FAILS
               ? CHECK_FAILS
               : CHECK_PASSES;
}

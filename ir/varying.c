// An input at another point than its declared one is a further unknown of its location, and so is each sample of an
// attachment.
#include "ir/varying.h"

#include "ir/building.h"
#include "ir/math.h"
#include "ir/pipeline.h"
#include "spirv/grammar.h"

enum { COMPONENTS = 4, SAMPLES = LAST_SAMPLE + 1, MOST_VIEWS = 32 };

// The element of an INPUT_LOCATION is its component plus COMPONENTS times one of these.
enum {
    FORM_DECLARED,
    FORM_VERTEX,
    FORM_CENTRE = FORM_VERTEX + 3,
    FORM_CENTROID,
    FORM_SLOPE, // along x, then along y
    FORM_SAMPLE = FORM_SLOPE + 2,
    FORM_END = FORM_SAMPLE + SAMPLES,
    FORM_LINEAR = FORM_END - FORM_CENTRE, // added to those from FORM_CENTRE on
};

// From this index on an INPUT_LOCATION is a colour attachment, and its form is the sample.
enum { FIRST_ATTACHMENT = 1 << 22 };

typedef struct {
    uint32_t index, component, width;
    bool is_float;
} Scalar;

static IrValue in_form(IrBuilder *builder, Scalar it, uint32_t form) {
    return ir_location(builder, it.index, it.component + COMPONENTS * form, it.width, it.is_float);
}

static IrValue is_number(IrBuilder *builder, IrValue value, uint32_t number) {
    return ir_binary(builder, OP_EQ, value, ir_constant(builder, 32, number));
}

// The value at a sample that no attachment has is undefined in both languages.
static IrValue at_sample(IrBuilder *builder, Scalar it, uint32_t first_form, IrValue sample) {
    uint64_t known;
    if (ir_is_constant(builder, sample, &known))
        return known < SAMPLES ? in_form(builder, it, first_form + known) : ir_poison(builder, it.width);
    IrValue value = in_form(builder, it, first_form);
    for (uint32_t i = 1; i < SAMPLES; i++)
        value = ir_select(builder, is_number(builder, sample, i), in_form(builder, it, first_form + i), value);
    return ir_poison_if(builder, ir_binary(builder, OP_ULT, ir_constant(builder, 32, LAST_SAMPLE), sample), value);
}

// Within a pixel an input is taken to be a plane. No program can read its slopes, so a proof can only use that equal
// offsets give equal values; and a witness is a primitive whose vertices have one w.
static IrValue at_offset(IrBuilder *builder, Scalar it, IrValue centre, uint32_t linear, const IrValue offset[2]) {
    IrValue value = centre;
    for (uint32_t axis = 0; axis < 2; axis++) {
        IrValue distance = ir_binary(builder, OP_FSUB, offset[axis], ir_float_like(builder, offset[axis], 0.5));
        if (it.width != 32)
            distance = ir_convert(builder, OP_FCONVERT, distance, it.width);
        IrValue slope = in_form(builder, it, FORM_SLOPE + linear + axis);
        value = ir_binary(builder, OP_FADD, value, ir_binary(builder, OP_FMUL, slope, distance));
    }
    return value;
}

IrValue ir_interpolate(IrBuilder *builder, uint32_t location, uint32_t component, uint32_t width, bool is_float,
                       const IrInterpolation *how) {
    const WorldVarying *input = pipeline_varying(builder->world, false, location, component);
    Scalar it = {location, component, width, is_float};
    uint32_t linear = how->is_linear ? FORM_LINEAR : 0;
    // 0 if the module declares the centre with this perspective.
    uint32_t declared = (input ? input->interpolation : 0) ^ (how->is_linear ? INTERPOLATION_LINEAR : 0);
    uint32_t centre = declared ? FORM_CENTRE + linear : FORM_DECLARED;
    switch (how->point) {
    case AT_CENTRE: return in_form(builder, it, centre);
    case AT_CENTROID:
        return in_form(builder, it, declared == INTERPOLATION_CENTROID ? FORM_DECLARED : FORM_CENTROID + linear);
    case AT_OFFSET: return at_offset(builder, it, in_form(builder, it, centre), linear, how->offset);
    case AT_VERTEX: // the first is the provoking vertex
        return in_form(builder, it,
                       !how->vertex && (declared & INTERPOLATION_FLAT) ? FORM_DECLARED : FORM_VERTEX + how->vertex);
    default: break;
    }
    IrValue value = at_sample(builder, it, FORM_SAMPLE + linear, how->sample);
    if (declared != INTERPOLATION_SAMPLE)
        return value;
    IrValue is_own = ir_binary(builder, OP_EQ, how->sample, ir_built_in(builder, SpvBuiltInSampleId, 0));
    return ir_select(builder, is_own, in_form(builder, it, FORM_DECLARED), value);
}

IrValue ir_sample_position(IrBuilder *builder, IrValue sample, uint32_t axis) {
    IrValue is_own = ir_binary(builder, OP_EQ, sample, ir_built_in(builder, SpvBuiltInSampleId, 0));
    return ir_select(builder, is_own, ir_built_in(builder, SpvBuiltInSamplePosition, axis),
                     ir_opaque(builder, "sample position", axis, 32, &sample, 1));
}

// [Vulkan, Multisample Coverage]
IrValue ir_covered_samples(IrBuilder *builder, IrValue mask) {
    IrValue kept = ir_binary(builder, OP_AND, mask, ir_constant(builder, 32, (1U << ATTACHMENT_SAMPLES) - 1));
    return ir_binary(builder, OP_AND, kept, ir_built_in(builder, SpvBuiltInSampleMask, 0));
}

IrValue ir_attachment(IrBuilder *builder, uint32_t index, uint32_t lane, bool is_float, IrValue sample) {
    Scalar it = {FIRST_ATTACHMENT + index, lane, 32, is_float};
    return sample ? at_sample(builder, it, 0, sample) : in_form(builder, it, 0);
}

IrValue ir_attachment_of(IrBuilder *builder, IrValue handle, uint32_t lane, bool is_float, IrValue sample) {
    IrInstruction it = *ir_at(builder, handle);
    if (it.kind == IR_POISON_IF) {
        IrValue value = ir_attachment_of(builder, it.operands[1], lane, is_float, sample);
        return value ? ir_poison_if(builder, it.operands[0], value) : 0;
    }
    if ((it.kind != IR_CONSTANT && it.kind != IR_OBJECT) || !it.object || it.object >= FIRST_LOCAL)
        return 0;
    // [Vulkan, Fragment Input Attachment Interface]: the elements of an array take consecutive indices.
    const WorldObject *object = &builder->world->objects.items[it.object];
    if (!object->elements || object->elements > COLOR_ATTACHMENTS || object->variables.count > 1)
        return 0;
    IrValue value = ir_attachment(builder, object->attachment, lane, is_float, sample);
    for (uint32_t i = 1; it.kind == IR_OBJECT && i < object->elements; i++)
        value = ir_select(builder, is_number(builder, it.operands[0], i),
                          ir_attachment(builder, object->attachment + i, lane, is_float, sample), value);
    return value;
}

// Each word is a lane that no built-in has of itself.
static const struct {
    SpvBuiltIn built_in;
    uint32_t first_lane, words;
    const char *names[2];
} buffers[STAGE_BUFFER_COUNT] = {
    [STAGE_BUFFER_VIEWS] = {SpvBuiltInViewIndex, 1, 2, {"the first view", "the views after it"}},
    [STAGE_BUFFER_DRAW] = {SpvBuiltInDrawIndex, 0, 1, {"DrawIndex"}},
    [STAGE_BUFFER_REVERSED_VIEWPORTS] = {SpvBuiltInViewportIndex, 1, 1, {"the mask of reversed viewports"}},
};

uint32_t ir_stage_buffer_words(TargetStageBuffer buffer) {
    return buffers[buffer].words;
}

IrValue ir_stage_buffer_word(IrBuilder *builder, TargetStageBuffer buffer, uint32_t word) {
    IrValue value = ir_built_in(builder, buffers[buffer].built_in, buffers[buffer].first_lane + word);
    if (buffer != STAGE_BUFFER_VIEWS)
        return value;
    value = ir_binary(builder, OP_UMIN, value, ir_constant(builder, 32, MOST_VIEWS - 1));
    return word ? ir_binary(builder, OP_ADD, value, ir_constant(builder, 32, 1)) : value;
}

static const char *form_text(Arena *arena, uint32_t form) {
    if (form >= FORM_END)
        return arena_format(arena, "%s, without perspective", form_text(arena, form - FORM_LINEAR));
    if (form >= FORM_SAMPLE)
        return arena_format(arena, " at sample %u", form - FORM_SAMPLE);
    if (form >= FORM_SLOPE)
        return form == FORM_SLOPE ? ", its slope in x" : ", its slope in y";
    if (form >= FORM_CENTRE)
        return form == FORM_CENTRE ? " at the centre" : " at the centroid";
    return form ? arena_format(arena, " at vertex %u", form - FORM_VERTEX) : "";
}

const char *ir_stage_input_name(Arena *arena, InputKey key) {
    char component = "xyzw"[key.element % COMPONENTS];
    uint32_t form = key.element / COMPONENTS;
    if (key.kind == INPUT_LOCATION && key.index >= FIRST_ATTACHMENT)
        return arena_format(arena, "attachment %u.%c%s", key.index - FIRST_ATTACHMENT, component,
                            form ? form_text(arena, FORM_SAMPLE + form) : "");
    if (key.kind == INPUT_LOCATION)
        return arena_format(arena, "input %u.%c%s", key.index, component, form_text(arena, form));
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        if (key.index == buffers[i].built_in && key.element - buffers[i].first_lane < buffers[i].words)
            return buffers[i].names[key.element - buffers[i].first_lane];
    return arena_format(arena, "%s.%c%s", spirv_enumerant_name("BuiltIn", key.index), component,
                        key.index == SpvBuiltInSamplePosition ? ", in sixteenths" : "");
}

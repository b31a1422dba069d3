// Sampling, gathers, queries of the level of detail, and derivatives, as the opaque functions of ir/opaque.h.
#include "frontend/msl/library.h"
#include "ir/opaque.h"

typedef enum { OPTION_BIAS, OPTION_LEVEL, OPTION_LEAST_LEVEL, OPTION_GRADIENT } OptionRole;

typedef struct {
    const char *name;
    OptionRole role;
    uint32_t lanes; // of each argument
    SpvDim dim;     // of the textures that a gradient is for
} SamplingOption;

static const SamplingOption options[] = {
    {"bias", OPTION_BIAS, 1},
    {"level", OPTION_LEVEL, 1},
    {"min_lod_clamp", OPTION_LEAST_LEVEL, 1},
    {"gradient2d", OPTION_GRADIENT, 2, SpvDim2D},
    {"gradient3d", OPTION_GRADIENT, 3, SpvDim3D},
    {"gradientcube", OPTION_GRADIENT, 3, SpvDimCube},
};

static const SamplingOption *option_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (!strcmp(options[i].name, name))
            return &options[i];
    return NULL;
}

static _Noreturn void unknown_form(Msl *msl, const LibraryCall *call) {
    msl_unsupported(msl, "%s with these arguments", call->name);
}

// The arguments of a call, taken in order.
typedef struct {
    Msl *msl;
    const LibraryCall *call;
    uint32_t next;
} Arguments;

static const Value *peek(const Arguments *arguments) {
    return arguments->next < arguments->call->count ? &arguments->call->arguments[arguments->next] : NULL;
}

static Value take(Arguments *arguments, const Type *type) {
    if (!peek(arguments))
        unknown_form(arguments->msl, arguments->call);
    return msl_convert(arguments->msl, &arguments->call->arguments[arguments->next++], type, "argument");
}

static void take_lanes(Arguments *arguments, Scalar scalar, uint32_t count, IrValue *lanes) {
    Value value = take(arguments, msl_numeric_type(scalar, count));
    memcpy(lanes, value.lanes, count * sizeof *lanes);
}

static Value make_option(Msl *msl, const SamplingOption *option, const LibraryCall *call) {
    uint32_t count = option->role == OPTION_GRADIENT ? 2 : 1;
    if (call->count != count)
        unknown_form(msl, call);
    Arguments arguments = {msl, call};
    Value value = {msl_option_type(msl, option->name, count * option->lanes)};
    for (uint32_t i = 0; i < count; i++)
        take_lanes(&arguments, MSL_FLOAT, option->lanes, value.lanes + i * option->lanes);
    return value;
}

static Value take_derivative(Msl *msl, const LibraryCall *call, Derivative derivative) {
    if (call->count != 1 || !msl_is_numeric(call->arguments[0].type) ||
        !msl_scalar_is_float(call->arguments[0].type->scalar))
        unknown_form(msl, call);
    Value operand = msl_load(msl, &call->arguments[0]), result = {operand.type};
    for (uint32_t i = 0; i < operand.type->count; i++)
        result.lanes[i] = ir_derivative(msl->ir, derivative, operand.lanes[i]);
    return result;
}

bool msl_library_sampling(Msl *msl, const LibraryCall *call, Value *result) {
    static const char *const derivatives[] = {
        [DERIVATIVE_X] = "dfdx", [DERIVATIVE_Y] = "dfdy", [DERIVATIVE_WIDTH] = "fwidth"};
    for (Derivative derivative = 0; derivative < COUNT_OF(derivatives); derivative++) {
        if (!strcmp(call->name, derivatives[derivative])) {
            *result = take_derivative(msl, call, derivative);
            return true;
        }
    }
    const SamplingOption *option = option_named(call->name);
    if (option)
        *result = make_option(msl, option, call);
    return option != NULL;
}

static void take_options(Arguments *arguments, const TextureForm *form, IrSampling *sampling) {
    for (; peek(arguments) && peek(arguments)->type->kind == TYPE_OPTION; arguments->next++) {
        Value value = msl_load(arguments->msl, peek(arguments));
        const SamplingOption *option = option_named(value.type->name);
        if (!option || form->dim == SpvDim1D || (option->role == OPTION_GRADIENT && option->dim != form->dim))
            unknown_form(arguments->msl, arguments->call);
        switch (option->role) {
        case OPTION_BIAS: sampling->bias = value.lanes[0]; break;
        case OPTION_LEVEL: sampling->level = value.lanes[0]; break;
        case OPTION_LEAST_LEVEL: sampling->least_level = value.lanes[0]; break;
        case OPTION_GRADIENT:
            for (uint32_t i = 0; i < 2; i++)
                memcpy(sampling->gradient[i], value.lanes + i * option->lanes, option->lanes * sizeof *value.lanes);
            break;
        }
    }
}

// A 1D image that is bound as a 2D texture has one row, and the middle of that row is the 1D image itself.
static void drop_single_row(Msl *msl, const Value *texture, IrSampling *sampling) {
    uint64_t bits;
    if (texture->origin && texture->origin->kind == ORIGIN_OBJECT && texture->type->form->dim == SpvDim2D &&
        msl->world->objects.items[texture->origin->object].image.dim == SpvDim1D &&
        ir_is_constant(msl->ir, sampling->coordinate[1], &bits) && bits_to_float(bits, 32) == 0.5)
        sampling->coordinate[1] = 0;
}

typedef struct {
    const char *name;
    SamplingKind kind;
    bool compares;
} SamplingMember;

static const SamplingMember members[] = {
    {"sample", SAMPLING_PLAIN},
    {"sample_compare", SAMPLING_PLAIN, true},
    {"gather", SAMPLING_GATHER},
    {"gather_compare", SAMPLING_GATHER, true},
    {"calculate_clamped_lod", SAMPLING_CLAMPED_LEVEL},
    {"calculate_unclamped_lod", SAMPLING_UNCLAMPED_LEVEL},
};

// [MSL 6.12]: (sampler, coordinate, layer, reference, options, offset, component), each only where it applies.
static IrSampling read_request(Msl *msl, const Value *texture, const SamplingMember *member, const LibraryCall *call) {
    const TextureForm *form = texture->type->form;
    uint32_t axes = form->dim == SpvDim1D ? 1 : form->dim == SpvDim2D ? 2 : 3;
    bool queries = member->kind > SAMPLING_GATHER;
    Arguments arguments = {msl, call};
    IrSampling sampling = {member->kind, texture->lanes[0], take(&arguments, msl_simple_type(TYPE_SAMPLER)).lanes[0]};
    take_lanes(&arguments, MSL_FLOAT, axes, sampling.coordinate);
    if (form->arrayed && !queries)
        take_lanes(&arguments, MSL_UINT, 1, &sampling.layer);
    if (member->compares)
        take_lanes(&arguments, MSL_FLOAT, 1, &sampling.reference);
    if (member->kind == SAMPLING_PLAIN)
        take_options(&arguments, form, &sampling);
    bool has_offset = !queries && (form->dim == SpvDim2D || form->dim == SpvDim3D);
    if (has_offset && peek(&arguments))
        take_lanes(&arguments, MSL_INT, axes, sampling.offset);
    if (member->kind == SAMPLING_GATHER && !form->depth && peek(&arguments))
        sampling.component = take(&arguments, msl_library_type_named(msl, "component")).lanes[0];
    if (peek(&arguments))
        unknown_form(msl, call);
    drop_single_row(msl, texture, &sampling);
    return sampling;
}

static Value sample(Msl *msl, const Value *texture, const SamplingMember *member, const LibraryCall *call) {
    const Type *type = texture->type;
    const TextureForm *form = type->form;
    bool is_flat = form->dim == SpvDim2D || form->dim == SpvDimCube;
    if (type->access != TEXTURE_SAMPLE || form->multisampled || form->dim == SpvDimBuffer ||
        (member->compares && !form->depth) || (member->kind == SAMPLING_GATHER && !is_flat))
        msl_reject(msl, "no-member", member->name, "%s has no member %s", msl_type_text(msl, type), member->name);
    IrSampling sampling = read_request(msl, texture, member, call);
    bool queries = member->kind > SAMPLING_GATHER;
    uint32_t lanes = queries || (form->depth && member->kind == SAMPLING_PLAIN) ? 1 : 4;
    Value result = {msl_numeric_type(queries ? MSL_FLOAT : type->scalar, lanes)};
    for (uint32_t lane = 0; lane < lanes; lane++)
        result.lanes[lane] = ir_sample(msl->ir, &sampling, lane, msl_lane_width(result.type));
    return result;
}

bool msl_library_sampling_member(Msl *msl, const Value *texture, const LibraryCall *call, Value *result) {
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (!strcmp(members[i].name, call->name)) {
            *result = sample(msl, texture, &members[i], call);
            return true;
        }
    }
    return false;
}

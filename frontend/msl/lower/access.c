// The meanings of the atomic functions and of the members of textures.
#include "frontend/msl/lower/internal.h"
#include "frontend/msl/lower/root_table.h"
#include "frontend/msl/lower/stage.h"

#include "ir/opaque.h"

// Metal's specification asks for a fence before a read. Whether an atomic needs one too, nobody has verified.
static void note_atomic_after_write(Lowering *lowering, const Value *texture) {
    if (texture->origin && texture->origin->written)
        msl_note(lowering->msl, "missing-texture-fence",
                 "a texture atomic follows a write with no fence() between, so the write may not be seen");
}

static void set_written(const Value *texture, bool written) {
    if (texture->origin)
        texture->origin->written = written;
}

// A cube array that the MSL sees as an array of 2D textures has six layers for each cube.
static uint32_t layers_per_element(const Lowering *lowering, const Value *texture) {
    const Origin *origin = texture->origin;
    bool is_cube = origin && (origin->kind == ORIGIN_OBJECT || origin->kind == ORIGIN_MISTYPED_TEXTURE) &&
                   lowering->world->objects.items[origin->object].image.dim == SpvDimCube;
    return is_cube && texture->type->form->dim != SpvDimCube ? 6 : 1;
}

// A 1D image that is bound as a 2D texture has one row, and the middle of that row is the 1D image itself.
static void drop_single_row(Lowering *lowering, const Value *texture, IrSampling *sampling) {
    uint64_t bits;
    if (texture->origin && texture->origin->kind == ORIGIN_OBJECT && texture->type->form->dim == SpvDim2D &&
        lowering->world->objects.items[texture->origin->object].image.dim == SpvDim1D &&
        ir_is_constant(lowering->ir, sampling->coordinate[1], &bits) && bits_to_float(bits, 32) == 0.5)
        sampling->coordinate[1] = 0;
}

// The operands of one call, by Operand. Those that it lacks have no type and no lanes.
typedef struct {
    const Expression *node;
    Value object;
    const Value *operands[OPERAND_COUNT];
} Access;

static IrValue operand(const Access *access, Operand which) {
    return access->operands[which]->lanes[0];
}

static IrTexel texel_of(Lowering *lowering, const Access *access) {
    const TextureForm *form = access->object.type->form;
    const IrValue *at = access->operands[OPERAND_COORDINATE]->lanes;
    IrTexel texel = {at[0], at[1], form->arrayed ? operand(access, OPERAND_LAYER) : at[2]};
    if (form->dim == SpvDim2D && !form->arrayed)
        texel = ir_texture2d_texel(lowering->ir, access->object.lanes[0], at[0], at[1]);
    if (form->dim == SpvDimCube)
        texel.z = ir_cube_z(lowering->ir, operand(access, OPERAND_FACE), operand(access, OPERAND_LAYER));
    texel.sample = form->multisampled ? operand(access, OPERAND_LEVEL) : 0;
    return texel;
}

static Value read_texel(Lowering *lowering, const Access *access) {
    const Type *type = access->object.type;
    Value result = {access->node->type};
    IrTexel texel = texel_of(lowering, access);
    ir_image_read_level(lowering->ir, access->object.lanes[0], texel,
                        type->form->multisampled ? 0 : operand(access, OPERAND_LEVEL), msl_scalar_width(type->scalar),
                        msl_scalar_is_float(type->scalar), result.lanes);
    return result;
}

static void write_texel(Lowering *lowering, const Access *access) {
    IrTexel texel = texel_of(lowering, access);
    uint64_t level = 0;
    if (operand(access, OPERAND_LEVEL) &&
        (!ir_is_constant(lowering->ir, operand(access, OPERAND_LEVEL), &level) || level))
        msl_unsupported(lowering->msl, "a write to a mip level");
    lower_note_write(lowering, SPACE_DEVICE);
    set_written(&access->object, true);
    ir_image_write(lowering->ir, access->object.lanes[0], texel, access->operands[OPERAND_VALUE]->lanes);
}

// The comparator is the first lane at the expected value's address, and the old value goes there.
static Value compare_exchange(Lowering *lowering, const Access *access, IrAtomic *atomic) {
    Value place = lower_dereference(access->operands[OPERAND_EXPECTED]);
    if (place.type->kind == TYPE_VECTOR)
        place = lower_part(lowering, &place, 0);
    IrValue exchanged;
    atomic->weak = true;
    atomic->comparator = lower_load(lowering, &place).lanes[0];
    Value old = lower_value(place.type, ir_atomic(lowering->ir, atomic, &exchanged));
    lower_store(lowering, &place, &old);
    return lower_value(access->node->type, exchanged);
}

static Value atomic_access(Lowering *lowering, const Access *access) {
    const Value *object = &access->object;
    const MetalFunction *function = access->node->library;
    Scalar scalar = object->type->element->scalar;
    bool is_texel = function->family == FAMILY_TEXEL_ATOMIC, is_signed = msl_scalar_is_signed(scalar);
    IrAtomic atomic = {function->meaning,           lower_operation(function, scalar),
                       msl_scalar_width(scalar),    msl_scalar_is_float(scalar),
                       .pointer = object->lanes[0], .value = operand(access, OPERAND_VALUE)};
    for (Operand order = OPERAND_ORDER; order <= OPERAND_FAILURE_ORDER; order++)
        if (operand(access, order) && lower_enumerator(lowering, access->operands[order]))
            msl_unsupported(lowering->msl, "an atomic whose order is not relaxed");
    if (atomic.kind != ATOMIC_LOAD)
        lower_note_write(lowering, is_texel ? SPACE_DEVICE : object->type->qualifiers);
    if (is_texel) {
        note_atomic_after_write(lowering, object);
        atomic.pointer = ir_texel_pointer(lowering->ir, object->lanes[0], texel_of(lowering, access));
        atomic.construct = "texture";
        atomic.sign_from = is_signed ? "the texture's element type, int" : "the texture's element type, uint";
    } else {
        lower_require_bound(lowering, object);
        lower_require_pointer(lowering, object);
        ir_guarantee_also(lowering->ir, lower_qualifier_guarantees(object->type->qualifiers));
        atomic.construct = msl_space_text(object->type->qualifiers);
        atomic.sign_from = is_signed ? "the pointer's type, atomic_int" : "the pointer's type, atomic_uint";
    }
    if (atomic.kind == ATOMIC_COMPARE_EXCHANGE)
        return compare_exchange(lowering, access, &atomic);
    Value old = lower_value(access->node->type, ir_atomic(lowering->ir, &atomic, NULL));
    if (is_texel)
        old.lanes[1] = old.lanes[2] = old.lanes[3] = ir_poison(lowering->ir, atomic.width);
    return old;
}

static IrValue measure(Lowering *lowering, const Access *access) {
    const TextureForm *form = access->object.type->form;
    ImageExtent which = access->node->library->meaning;
    bool may_be_folded = form->dim == SpvDim2D && !form->arrayed;
    IrValue extent =
        (may_be_folded ? ir_texture2d_extent : ir_image_extent)(lowering->ir, access->object.lanes[0], which);
    if (which == EXTENT_Z)
        extent = ir_binary(lowering->ir, OP_MUL, extent,
                           ir_constant(lowering->ir, 32, layers_per_element(lowering, &access->object)));
    return operand(access, OPERAND_LEVEL) ? ir_level_extent(lowering->ir, extent, operand(access, OPERAND_LEVEL))
                                          : extent;
}

static void apply_option(const Value *option, IrSampling *sampling) {
    uint32_t axes = option->type->count / 2;
    switch (metal_option_of(option->type)) {
    case SAMPLING_OPTION_BIAS: sampling->bias = option->lanes[0]; break;
    case SAMPLING_OPTION_LEVEL: sampling->level = option->lanes[0]; break;
    case SAMPLING_OPTION_LEAST_LEVEL: sampling->least_level = option->lanes[0]; break;
    default:
        for (size_t i = 0; i < 2; i++)
            memcpy(sampling->gradient[i], option->lanes + i * axes, axes * sizeof *option->lanes);
    }
}

static Value sample(Lowering *lowering, const Access *access) {
    IrSampling sampling = {access->node->library->meaning,
                           access->object.lanes[0],
                           operand(access, OPERAND_SAMPLER),
                           .layer = operand(access, OPERAND_LAYER),
                           .reference = operand(access, OPERAND_REFERENCE),
                           .component = operand(access, OPERAND_COMPONENT)};
    memcpy(sampling.coordinate, access->operands[OPERAND_COORDINATE]->lanes, sizeof sampling.coordinate);
    memcpy(sampling.offset, access->operands[OPERAND_OFFSET]->lanes, sizeof sampling.offset);
    for (Operand option = OPERAND_OPTION; option <= OPERAND_SECOND_OPTION && operand(access, option); option++)
        apply_option(access->operands[option], &sampling);
    uint64_t level;
    if (sampling.reference && sampling.layer && sampling.level &&
        (!ir_is_constant(lowering->ir, sampling.level, &level) || level))
        lowering->interface->declared->level_comparison = access->node->at->line;
    drop_single_row(lowering, &access->object, &sampling);
    Value result = {access->node->type};
    for (uint32_t lane = 0; lane < result.type->count; lane++)
        result.lanes[lane] = ir_sample(lowering->ir, &sampling, lane, msl_lane_width(result.type));
    return result;
}

static Value dispatch(Lowering *lowering, const Access *access) {
    switch (access->node->library->family) {
    case FAMILY_READ: return read_texel(lowering, access);
    case FAMILY_WRITE: write_texel(lowering, access); return lower_void();
    case FAMILY_TEXTURE_FENCE:
        set_written(&access->object, false);
        ir_texture_fence(lowering->ir, access->object.lanes[0]);
        return lower_void();
    case FAMILY_EXTENT: return lower_value(access->node->type, measure(lowering, access));
    case FAMILY_SAMPLE: return sample(lowering, access);
    default: return atomic_access(lowering, access);
    }
}

Value lower_access(Lowering *lowering, const Expression *node) {
    static const Value absent = {0};
    if (node->library->family == FAMILY_INTERPOLATE)
        return lower_interpolant_call(lowering, node);
    Access *access = &(Access){node, lower_rvalue(lowering, node->left)};
    for (Operand i = 0; i < OPERAND_COUNT; i++) {
        access->operands[i] = &absent;
        if (!node->items[i])
            continue;
        Value *value = arena_take(lowering->arena, sizeof *value);
        *value = lower_rvalue(lowering, node->items[i]);
        for (uint32_t lane = msl_lane_count(value->type); lane < 4; lane++)
            value->lanes[lane] = 0;
        access->operands[i] = value;
    }
    lowering->msl->at = node->at;
    ir_locate(lowering->ir, node->at->line);
    const Origin *origin = access->object.origin;
    if (origin && origin->kind == ORIGIN_MISTYPED_TEXTURE && node->library->family != FAMILY_EXTENT)
        msl_unsupported(lowering->msl, "a texture of floats for an image of integers, or the reverse");
    // A texture in a table that is passed as `void*` has no other declaration than its type here.
    const Type *type = access->object.type;
    uint32_t given = ACCESS_BY_TEXTURE | (type->coherent ? GUARANTEE_COHERENT : 0);
    uint32_t outer = ir_guarantee(lowering->ir, type->kind == TYPE_TEXTURE ? given : 0);
    Value result = dispatch(lowering, access);
    ir_guarantee(lowering->ir, outer);
    return result;
}

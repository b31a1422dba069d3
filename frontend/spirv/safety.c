#include "frontend/spirv/safety.h"

#include "ir/opaque.h"

static IrValue word(IrBuilder *builder, uint32_t bits) {
    return ir_constant(builder, 32, bits);
}

static IrValue both(IrBuilder *builder, IrValue first, IrValue second) {
    return first ? ir_binary(builder, OP_AND, first, second) : second;
}

static bool is_true(const IrBuilder *builder, IrValue condition) {
    uint64_t known;
    return ir_is_constant(builder, condition, &known) && known;
}

// Another choice could lead on to an access that no policy covers.
static void choose_unless(SpirvShader *shader, IrValue in_range) {
    ir_choose_unless(shader->builder, in_range,
                     shader->safety.buffers != BOUNDS_UNCHECKED && shader->safety.variables != BOUNDS_UNCHECKED);
}

// Any index in range would do, and the last is the one that translators take.
static IrValue restrict_to(SpirvShader *shader, IrValue index, IrValue last) {
    IrBuilder *builder = shader->builder;
    IrValue is_past = ir_binary(builder, OP_ULT, ir_convert(builder, OP_ZEXT, last, ir_width(builder, index)), index);
    choose_unless(shader, ir_unary(builder, OP_NOT, is_past));
    return ir_binary(builder, OP_UMIN, ir_convert(builder, OP_ZEXT, index, 32), last);
}

// ---- Indices

static BoundsPolicy policy_of(const SpirvShader *shader, SpvStorageClass storage) {
    switch (storage) {
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer: return shader->safety.buffers;
    case SpvStorageClassPhysicalStorageBuffer: return BOUNDS_UNCHECKED; // nothing tells the size
    default: return shader->safety.variables;
    }
}

// The bytes of the buffer from the runtime array on.
static IrValue bytes_from(IrBuilder *builder, IrValue address) {
    return ir_binary(builder, OP_SUB, ir_buffer_size(builder, address), ir_convert(builder, OP_ZEXT, address, 32));
}

// The last element that lies wholly in the buffer, where there is always one.
static IrValue last_element(IrBuilder *builder, IrValue address, const Shape *array) {
    IrValue spare = ir_binary(builder, OP_SUB, bytes_from(builder, address), word(builder, array->element->size));
    return ir_binary(builder, OP_UDIV, spare, word(builder, array->stride));
}

// An element whose padding alone is past the buffer's end is safe to access, though OpArrayLength does not count it.
// So it may be skipped or not.
static void leave_last_padding_open(IrBuilder *builder, IrValue address, const Shape *array, IrValue index,
                                    IrValue in_range) {
    IrValue length = ir_binary(builder, OP_UDIV, bytes_from(builder, address), word(builder, array->stride));
    IrValue is_counted =
        ir_binary(builder, OP_ULT, index, ir_convert(builder, OP_ZEXT, length, ir_width(builder, index)));
    ir_choose_unless(builder, ir_binary(builder, OP_OR, is_counted, ir_unary(builder, OP_NOT, in_range)), false);
}

IrValue safety_index(SpirvShader *shader, SpirvValue *pointer, IrValue address, const SpirvType *type, IrValue index) {
    IrBuilder *builder = shader->builder;
    BoundsPolicy policy = policy_of(shader, pointer->type->storage);
    if (policy == BOUNDS_UNCHECKED || !pointer->shape->stride)
        return index;
    IrValue last = type->count ? word(builder, type->count - 1) : last_element(builder, address, pointer->shape);
    if (policy == BOUNDS_RESTRICTED)
        return restrict_to(shader, index, last);
    IrValue count = ir_binary(builder, OP_ADD, word(builder, 1), last);
    IrValue in_range = ir_binary(builder, OP_ULT, index, ir_convert(builder, OP_ZEXT, count, ir_width(builder, index)));
    if (!type->count && pointer->shape->element->size != pointer->shape->stride)
        leave_last_padding_open(builder, address, pointer->shape, index, in_range);
    if (!is_true(builder, in_range))
        pointer->in_range = both(builder, pointer->in_range, in_range);
    return index;
}

// [SPIR-V, OpVectorExtractDynamic]: an index out of range is undefined behaviour. A translator that compares the index
// with each lane's makes no access for a policy to shape, so any result will do if the MSL stays in range.
void safety_require_lane(SpirvShader *shader, IrValue in_range) {
    if (shader->safety.variables == BOUNDS_UNCHECKED)
        ir_require(shader->builder, in_range);
    else
        choose_unless(shader, in_range);
}

// ---- Accesses that may be skipped

static SafetyGuard begin_guard(SpirvShader *shader, IrValue condition, const uint32_t *widths, uint32_t count) {
    IrBuilder *builder = shader->builder;
    SafetyGuard guard = {ir_block(builder), count, arena_array(shader->arena, IrValue, count)};
    for (uint32_t i = 0; i < count; i++) {
        guard.results[i] = ir_variable(builder, widths[i]);
        ir_store(builder, guard.results[i], ir_constant(builder, widths[i], 0));
    }
    IrBlock inside = ir_block(builder);
    ir_merge(builder, ir_current_block(builder), guard.after);
    ir_branch(builder, condition, inside, guard.after);
    ir_enter(builder, inside);
    return guard;
}

SafetyGuard safety_begin_access(SpirvShader *shader, const SpirvValue *pointer, const SpirvType *result) {
    if (!pointer->in_range)
        return (SafetyGuard){0};
    return begin_guard(shader, pointer->in_range, result ? shader_widths(shader, result) : NULL,
                       result ? result->scalars : 0);
}

void safety_end_access(SpirvShader *shader, SafetyGuard guard, IrValue *values) {
    IrBuilder *builder = shader->builder;
    if (!guard.after)
        return;
    for (uint32_t i = 0; i < guard.count; i++)
        ir_store(builder, guard.results[i], values[i]);
    ir_jump(builder, guard.after);
    ir_enter(builder, guard.after);
    for (uint32_t i = 0; i < guard.count; i++)
        values[i] = ir_load(builder, guard.results[i], ir_width(builder, values[i]), false);
}

// ---- Texels

// Restricts the coordinate to the extent, or adds its test to `in_range`.
static void check_coordinate(SpirvShader *shader, IrValue *coordinate, IrValue extent, IrValue *in_range) {
    IrBuilder *builder = shader->builder;
    if (!*coordinate)
        return;
    if (shader->safety.texels == BOUNDS_RESTRICTED)
        *coordinate = restrict_to(shader, *coordinate, ir_binary(builder, OP_SUB, extent, word(builder, 1)));
    else
        *in_range = both(builder, *in_range, ir_binary(builder, OP_ULT, *coordinate, extent));
}

void safety_read_texel(SpirvShader *shader, const ImageType *type, IrValue image, IrTexel texel, IrValue level,
                       IrValue lanes[4]) {
    IrBuilder *builder = shader->builder;
    IrValue in_range = 0;
    if (shader->safety.texels != BOUNDS_UNCHECKED && type->dim != SpvDimCube && type->dim != SpvDimSubpassData) {
        check_coordinate(shader, &level, ir_image_extent(builder, image, EXTENT_LEVELS), &in_range);
        IrValue *coordinates[] = {&texel.x, &texel.y, &texel.z, &texel.sample};
        for (ImageExtent axis = EXTENT_WIDTH; axis <= EXTENT_SAMPLES; axis++) {
            IrValue extent = ir_image_extent(builder, image, axis);
            bool shrinks = axis < EXTENT_Z || (axis == EXTENT_Z && type->dim == SpvDim3D);
            check_coordinate(shader, coordinates[axis], shrinks ? ir_level_extent(builder, extent, level) : extent,
                             &in_range);
        }
    }
    const uint32_t widths[] = {type->width, type->width, type->width, type->width};
    SafetyGuard guard = in_range ? begin_guard(shader, in_range, widths, 4) : (SafetyGuard){0};
    ir_image_read_level(builder, image, texel, level, type->width, type->scalar == SHAPE_FLOAT, lanes);
    safety_end_access(shader, guard, lanes);
}

#include "frontend/spirv/view.h"

#include "ir/descriptor.h"

static IrValue word(IrBuilder *builder, uint32_t bits) {
    return ir_constant(builder, 32, bits);
}

static IrValue real(IrBuilder *builder, double number) {
    return word(builder, bits_from_float(number, 32));
}

void view_note_depth(SpirvShader *shader, IrValue handle) {
    uint32_t known = ir_known_object(shader->builder, handle);
    for (uint32_t i = 0; i < shader->world->objects.count; i++)
        shader->world->objects.items[i].is_depth |= !known || i == known;
}

// ---- Component mappings

// Texel buffers have no mapping, and storage images and input attachments must have the identity.
static bool is_mapped(const SpirvShader *shader, const ImageType *image) {
    return shader->world->swizzles_samples && !image->storage && image->dim != SpvDimBuffer &&
           image->dim != SpvDimSubpassData;
}

// The byte of the mapping for that component, which is a 32-bit value.
static IrValue swizzle_of(IrBuilder *builder, IrValue handle, IrValue component) {
    IrValue mapping = ir_image_swizzle(builder, handle);
    for (uint32_t shift = 0; shift < 32; shift += 8) {
        IrValue byte =
            ir_binary(builder, OP_AND, ir_binary(builder, OP_LSHR, mapping, word(builder, shift)), word(builder, 0xff));
        ir_require(builder, ir_binary(builder, OP_ULT, byte, word(builder, SWIZZLE_ALPHA + 1)));
    }
    IrValue shift = ir_binary(builder, OP_MUL, component, word(builder, 8));
    return ir_binary(builder, OP_AND, ir_binary(builder, OP_LSHR, mapping, shift), word(builder, 0xff));
}

static IrValue one_of(IrBuilder *builder, const ImageType *image, uint32_t width) {
    return ir_constant(builder, width, image->scalar == SHAPE_FLOAT ? bits_from_float(1, width) : 1);
}

// [Vulkan, Component Swizzle]
static IrValue choose(IrBuilder *builder, const ImageType *image, IrValue handle, IrValue component, IrValue own,
                      const IrValue *texel, bool gathers) {
    IrValue swizzle = swizzle_of(builder, handle, component);
    uint32_t width = ir_width(builder, own);
    const IrValue choices[] = {
        own, ir_constant(builder, width, 0), one_of(builder, image, width), texel[0], texel[1], texel[2], texel[3]};
    // No view has another swizzle. Giving those what SPIRV-Cross's helpers do spares the solver.
    IrValue chosen = gathers ? own : ir_poison(builder, width);
    for (uint32_t i = COUNT_OF(choices); i-- > 0;)
        chosen = ir_select(builder, ir_binary(builder, OP_EQ, swizzle, word(builder, i)), choices[i], chosen);
    // Translators test for the identity first, and the same test here makes the terms equal.
    return ir_select(builder, ir_binary(builder, OP_EQ, ir_image_swizzle(builder, handle), word(builder, 0)), own,
                     chosen);
}

void view_map_texel(SpirvShader *shader, const ImageType *image, IrValue handle, IrValue lanes[4]) {
    if (!is_mapped(shader, image))
        return;
    IrBuilder *builder = shader->builder;
    const IrValue texel[] = {lanes[0], lanes[1], lanes[2], lanes[3]};
    for (uint32_t i = 0; i < 4; i++)
        lanes[i] = choose(builder, image, handle, word(builder, i), texel[i], texel, false);
}

static IrValue mapped_sample(SpirvShader *shader, const ImageType *image, IrSampling sampling, uint32_t lane,
                             uint32_t width) {
    IrBuilder *builder = shader->builder;
    bool gathers = sampling.kind == SAMPLING_GATHER;
    IrValue own = ir_sample(builder, &sampling, lane, width), zero = ir_constant(builder, width, 0);
    IrValue component = !gathers ? word(builder, lane) : sampling.component ? sampling.component : word(builder, 0);
    // A comparison gives one component. [Vulkan, Component Substitution]
    IrValue texel[] = {own, zero, zero, one_of(builder, image, width)};
    for (uint32_t i = 0; i < 4 && !sampling.reference; i++) {
        sampling.component = gathers ? word(builder, i) : 0;
        texel[i] = ir_sample(builder, &sampling, gathers ? lane : i, width);
    }
    return choose(builder, image, sampling.image, component, own, texel, gathers);
}

// ---- Cube arrays as arrays of faces

static IrValue at_least(IrBuilder *builder, IrValue a, IrValue b) {
    return ir_binary(builder, OP_FLE, b, a);
}

// [Vulkan, Cube Map Face Selection and Cube Map Coordinate Transformation]. A tie goes to the first axis.
static void select_face(SpirvShader *shader, IrSampling *sampling) {
    IrBuilder *builder = shader->builder;
    if (sampling->gradient[0][0] || sampling->kind > SAMPLING_GATHER)
        shader_unsupported(shader, "gradients or a level query on an emulated cube array");
    diagnostics_limit(shader->diagnostics,
                      "filtering across the faces of emulated cube arrays, and layers past their end");
    IrValue size[3], negated[3], is_positive[3];
    const IrValue *at = sampling->coordinate;
    for (uint32_t axis = 0; axis < 3; axis++) {
        size[axis] = ir_unary(builder, OP_FABS, at[axis]);
        negated[axis] = ir_unary(builder, OP_FNEG, at[axis]);
        is_positive[axis] = at_least(builder, at[axis], real(builder, 0));
    }
    // For each major axis: s, t, the divisor and the face.
    IrValue parts[3][4] = {
        {ir_select(builder, is_positive[0], negated[2], at[2]), negated[1], size[0]},
        {at[0], ir_select(builder, is_positive[1], at[2], negated[2]), size[1]},
        {ir_select(builder, is_positive[2], at[0], negated[0]), negated[1], size[2]},
    };
    for (uint32_t axis = 0; axis < 3; axis++)
        parts[axis][3] = ir_select(builder, is_positive[axis], real(builder, 2 * axis), real(builder, 2 * axis + 1));
    IrValue *chosen = parts[2];
    for (uint32_t axis = 2; axis-- > 0;) {
        IrValue is_major = ir_binary(builder, OP_AND, at_least(builder, size[axis], size[!axis]),
                                     at_least(builder, size[axis], size[2]));
        for (uint32_t i = 0; i < 4; i++)
            chosen[i] = ir_select(builder, is_major, parts[axis][i], chosen[i]);
    }
    for (uint32_t i = 0; i < 2; i++) {
        IrValue ratio = ir_binary(builder, OP_FDIV, chosen[i], chosen[2]);
        sampling->coordinate[i] =
            ir_binary(builder, OP_FMUL, real(builder, 0.5), ir_binary(builder, OP_FADD, ratio, real(builder, 1)));
    }
    sampling->coordinate[2] = 0;
    sampling->layer = ir_binary(builder, OP_ADD, ir_convert(builder, OP_F_TO_U, chosen[3], 32),
                                ir_binary(builder, OP_MUL, sampling->layer, word(builder, 6)));
}

IrValue view_sample(SpirvShader *shader, const ImageType *image, const IrSampling *sampling, uint32_t lane,
                    uint32_t width) {
    IrSampling request = *sampling;
    if (request.reference || image->depth)
        view_note_depth(shader, request.image);
    if (shader->world->emulates_cube_arrays && image->dim == SpvDimCube && image->arrayed)
        select_face(shader, &request);
    return is_mapped(shader, image) && request.kind <= SAMPLING_GATHER
               ? mapped_sample(shader, image, request, lane, width)
               : ir_sample(shader->builder, &request, lane, width);
}

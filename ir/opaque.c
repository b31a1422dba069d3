// The opaque functions that stand for sampling and mip levels.
#include "ir/opaque.h"

#include "ir/building.h"
#include "ir/math.h"

IrValue ir_opaque_means(IrBuilder *builder, uint32_t meaning, IrValue value) {
    builder->program->opaques.items[ir_at(builder, value)->index].meaning = meaning;
    return value;
}

static IrValue or_zero(IrBuilder *builder, IrValue value) {
    return value ? value : ir_constant(builder, 32, 0);
}

// Vulkan lets a tie between two layers go either way, whichever rounding the SPIR-V side was given for a proof.
static void free_layer_tie(IrBuilder *builder, IrValue layer) {
    const IrInstruction *conversion = ir_at(builder, layer);
    if (conversion->kind == IR_PURE && ir_at(builder, conversion->operands[0])->kind == IR_OPAQUE)
        ir_opaque_means(builder, GLSLstd450Round, conversion->operands[0]);
}

// An integer that a float cannot hold is past the last layer before and after it is rounded.
IrValue ir_integer_layer(IrBuilder *builder, IrValue coordinate) {
    const IrInstruction it = *ir_at(builder, coordinate);
    uint64_t bits;
    if (it.width != 32)
        return 0;
    if (ir_is_constant(builder, coordinate, &bits)) {
        double layer = bits_to_float(bits, 32);
        bool is_whole = layer >= INT32_MIN && layer <= INT32_MAX && layer == (int32_t)layer;
        return is_whole ? ir_constant(builder, 32, layer < 0 ? 0 : (uint32_t)layer) : 0;
    }
    if (it.kind != IR_PURE || (it.detail != OP_U_TO_F && it.detail != OP_S_TO_F) ||
        ir_width(builder, it.operands[0]) != 32)
        return 0;
    return it.detail == OP_U_TO_F ? it.operands[0]
                                  : ir_binary(builder, OP_SMAX, it.operands[0], ir_constant(builder, 32, 0));
}

static bool is_zero(const IrBuilder *builder, IrValue value) {
    uint64_t bits;
    return !value || (ir_is_constant(builder, value, &bits) && bits == 0);
}

// Gradients of zero ask for the lowest level, as level 0 does, since Metal's samplers add no bias.
static IrSampling simplified(IrBuilder *builder, IrSampling sampling) {
    bool is_flat = sampling.gradient[0][0];
    for (uint32_t i = 0; i < 6; i++)
        is_flat &= is_zero(builder, sampling.gradient[i / 3][i % 3]);
    if (is_flat) {
        sampling.level = sampling.gradient[0][0];
        sampling.gradient[0][0] = 0;
    }
    return sampling;
}

IrValue ir_sample(IrBuilder *builder, const IrSampling *given, uint32_t lane, uint32_t width) {
    const IrSampling simple = simplified(builder, *given), *sampling = &simple;
    // A bias, an offset or a component of zero is the same as none. The parts that differ from their zero go here.
    uint32_t form = (uint32_t)sampling->kind << SAMPLE_KIND_SHIFT | (sampling->reference ? SAMPLE_HAS_REFERENCE : 0) |
                    (sampling->level ? SAMPLE_HAS_LEVEL : 0) | (sampling->least_level ? SAMPLE_HAS_LEAST_LEVEL : 0) |
                    (sampling->gradient[0][0] ? SAMPLE_HAS_GRADIENTS : 0);
    IrValue arguments[SAMPLE_ARGUMENTS] = {sampling->image, sampling->sampler,     ir_constant(builder, 32, form),
                                           sampling->layer, sampling->reference,   sampling->bias,
                                           sampling->level, sampling->least_level, sampling->component};
    memcpy(arguments + SAMPLE_COORDINATE, sampling->coordinate, sizeof sampling->coordinate);
    memcpy(arguments + SAMPLE_OFFSET, sampling->offset, sizeof sampling->offset);
    memcpy(arguments + SAMPLE_GRADIENT, sampling->gradient, sizeof sampling->gradient);
    for (uint32_t i = 0; i < SAMPLE_ARGUMENTS; i++)
        arguments[i] = or_zero(builder, arguments[i]);
    if (builder->program->side == SIDE_SPIRV)
        free_layer_tie(builder, sampling->layer);
    uint32_t object = ir_at(builder, sampling->image)->object;
    if (sampling->reference)
        builder->program->compared_images |= object ? 1ULL << object % 64 : UINT64_MAX;
    bool needs_neighbours = sampling->kind != SAMPLING_GATHER && !sampling->level && !sampling->gradient[0][0];
    return ir_opaque_means(builder, OPAQUE_SAMPLE,
                           (needs_neighbours ? ir_opaque_convergent : ir_opaque)(builder, "sample", lane, width,
                                                                                 arguments, SAMPLE_ARGUMENTS));
}

void ir_image_read_level(IrBuilder *builder, IrValue image, IrTexel texel, IrValue level, uint32_t width, bool is_float,
                         IrValue lanes[4]) {
    if (is_zero(builder, level)) {
        ir_image_read(builder, image, texel, width, is_float, lanes);
        return;
    }
    IrValue arguments[] = {image, or_zero(builder, texel.x), or_zero(builder, texel.y), or_zero(builder, texel.z),
                           level};
    for (uint32_t lane = 0; lane < 4; lane++)
        lanes[lane] = ir_opaque_means(builder, OPAQUE_FETCH,
                                      ir_opaque(builder, "fetch", lane, width, arguments, COUNT_OF(arguments)));
}

IrValue ir_level_extent(IrBuilder *builder, IrValue extent, IrValue level) {
    if (is_zero(builder, level))
        return extent;
    return ir_binary(builder, OP_UMAX, ir_binary(builder, OP_LSHR, extent, level), ir_constant(builder, 32, 1));
}

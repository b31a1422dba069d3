// The opaque functions that stand for sampling and mip levels.
#include "ir/opaque.h"

#include "ir/building.h"

IrValue ir_opaque_means(IrBuilder *builder, uint32_t meaning, IrValue value) {
    builder->program->opaques.items[ir_at(builder, value)->index].meaning = meaning;
    return value;
}

static IrValue or_zero(IrBuilder *builder, IrValue value) {
    return value ? value : ir_constant(builder, 32, 0);
}

IrValue ir_sample(IrBuilder *builder, const IrSampling *sampling, uint32_t lane, uint32_t width) {
    // A bias, an offset or a component of zero is the same as none. The parts that differ from their zero go here.
    uint32_t form = (uint32_t)sampling->kind << 4 | (sampling->reference != 0) << 3 | (sampling->level != 0) << 2 |
                    (sampling->least_level != 0) << 1 | (sampling->gradient[0][0] != 0);
    IrValue arguments[21] = {sampling->image, sampling->sampler,     ir_constant(builder, 32, form),
                             sampling->layer, sampling->reference,   sampling->bias,
                             sampling->level, sampling->least_level, sampling->component};
    uint32_t count = 9;
    for (uint32_t axis = 0; axis < 3; axis++) {
        arguments[count++] = sampling->coordinate[axis];
        arguments[count++] = sampling->offset[axis];
        arguments[count++] = sampling->gradient[0][axis];
        arguments[count++] = sampling->gradient[1][axis];
    }
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = or_zero(builder, arguments[i]);
    bool needs_neighbours = sampling->kind != SAMPLING_GATHER && !sampling->level && !sampling->gradient[0][0];
    return (needs_neighbours ? ir_opaque_convergent : ir_opaque)(builder, "sample", lane, width, arguments, count);
}

static bool is_base_level(const IrBuilder *builder, IrValue level) {
    uint64_t bits;
    return !level || (ir_is_constant(builder, level, &bits) && bits == 0);
}

void ir_image_read_level(IrBuilder *builder, IrValue image, IrTexel texel, IrValue level, uint32_t width, bool is_float,
                         IrValue lanes[4]) {
    if (is_base_level(builder, level)) {
        ir_image_read(builder, image, texel, width, is_float, lanes);
        return;
    }
    IrValue arguments[] = {image, or_zero(builder, texel.x), or_zero(builder, texel.y), or_zero(builder, texel.z),
                           level};
    for (uint32_t lane = 0; lane < 4; lane++)
        lanes[lane] = ir_opaque(builder, "fetch", lane, width, arguments, COUNT_OF(arguments));
}

IrValue ir_level_extent(IrBuilder *builder, IrValue extent, IrValue level) {
    if (is_base_level(builder, level))
        return extent;
    return ir_binary(builder, OP_UMAX, ir_binary(builder, OP_LSHR, extent, level), ir_constant(builder, 32, 1));
}

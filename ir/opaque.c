// The opaque functions that stand for sampling, derivatives and subgroup operations.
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

IrValue ir_derivative(IrBuilder *builder, Derivative derivative, IrValue value) {
    if (derivative != DERIVATIVE_WIDTH)
        return ir_opaque_convergent(builder, "derivative", derivative, ir_width(builder, value), &value, 1);
    IrValue x = ir_unary(builder, OP_FABS, ir_derivative(builder, DERIVATIVE_X, value));
    IrValue y = ir_unary(builder, OP_FABS, ir_derivative(builder, DERIVATIVE_Y, value));
    return ir_binary(builder, OP_FADD, x, y);
}

// Metal has no subgroup functions of bool, so a bool travels as a ushort.
static IrValue across(IrBuilder *builder, const char *name, uint32_t variant, IrValue value, IrValue selector) {
    bool is_bool = ir_width(builder, value) == 1;
    IrValue arguments[] = {is_bool ? ir_convert(builder, OP_ZEXT, value, 16) : value, selector};
    IrValue result =
        ir_opaque_convergent(builder, name, variant, ir_width(builder, arguments[0]), arguments, selector ? 2 : 1);
    return is_bool ? ir_unary(builder, OP_NOT, ir_binary(builder, OP_EQ, result, ir_constant(builder, 16, 0))) : result;
}

IrValue ir_subgroup_exchange(IrBuilder *builder, SubgroupExchange exchange, bool in_quad, IrValue value,
                             IrValue selector) {
    // Bits are only moved, so a wide value may go in halves, as it must in Metal.
    if (ir_width(builder, value) == 64) {
        IrValue shift = ir_constant(builder, 64, 32);
        IrValue halves[] = {value, ir_binary(builder, OP_LSHR, value, shift)};
        for (uint32_t i = 0; i < 2; i++) {
            IrValue half = ir_convert(builder, OP_ZEXT, halves[i], 32);
            half = ir_subgroup_exchange(builder, exchange, in_quad, half, selector);
            halves[i] = ir_convert(builder, OP_ZEXT, half, 64);
        }
        return ir_binary(builder, OP_OR, halves[0], ir_binary(builder, OP_SHL, halves[1], shift));
    }
    return across(builder, in_quad ? "quad exchange" : "subgroup exchange", exchange, value,
                  selector ? ir_convert(builder, OP_ZEXT, selector, 16) : 0);
}

IrValue ir_subgroup_combine(IrBuilder *builder, Operation operation, SpvGroupOperation scan, bool in_quad,
                            IrValue value) {
    return across(builder, in_quad ? "quad reduction" : "subgroup reduction", (uint32_t)operation * 4 + scan, value, 0);
}

IrValue ir_subgroup_vote(IrBuilder *builder, bool all, bool in_quad, IrValue condition) {
    return ir_opaque_convergent(builder, in_quad ? "quad vote" : "subgroup vote", all, 1, &condition, 1);
}

IrValue ir_subgroup_ballot(IrBuilder *builder, bool in_quad, IrValue condition) {
    return ir_opaque_convergent(builder, in_quad ? "quad ballot" : "subgroup ballot", 0, 64, &condition, 1);
}

IrValue ir_subgroup_is_first(IrBuilder *builder, bool in_quad) {
    IrValue always = ir_constant(builder, 1, 1);
    return ir_opaque_convergent(builder, in_quad ? "quad election" : "subgroup election", 0, 1, &always, 1);
}

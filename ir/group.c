#include "ir/group.h"

#include "ir/building.h"

static IrValue describe(IrBuilder *builder, GroupOperation group, IrValue result) {
    vector_last(&builder->program->opaques).group = group;
    return result;
}

// Metal has one derivative for fine and coarse, so in a proof they are one function.
static IrValue apply(IrBuilder *builder, const char *name, GroupOperation group, uint32_t width, IrValue value,
                     IrValue selector) {
    uint32_t form = (uint32_t)group.cluster << 16 | (uint32_t)group.scan << 8 | group.variant;
    return describe(builder, group,
                    ir_opaque_convergent(builder, name, form, width, (IrValue[]){value, selector}, selector ? 2 : 1));
}

static uint8_t cluster_of(bool in_quad) {
    return in_quad ? QUAD_SIZE : 0;
}

IrValue ir_derivative(IrBuilder *builder, Derivative derivative, bool is_fine, IrValue value) {
    GroupOperation group = {GROUP_DERIVATIVE, derivative, .cluster = QUAD_SIZE, .is_fine = is_fine};
    if (derivative != DERIVATIVE_WIDTH)
        return apply(builder, "derivative", group, ir_width(builder, value), value, 0);
    IrValue x = ir_unary(builder, OP_FABS, ir_derivative(builder, DERIVATIVE_X, is_fine, value));
    IrValue y = ir_unary(builder, OP_FABS, ir_derivative(builder, DERIVATIVE_Y, is_fine, value));
    return ir_binary(builder, OP_FADD, x, y);
}

// Metal has no subgroup functions of bool, so a bool travels as a ushort.
static IrValue across(IrBuilder *builder, const char *name, GroupOperation group, IrValue value, IrValue selector) {
    bool is_bool = ir_width(builder, value) == 1;
    value = is_bool ? ir_convert(builder, OP_ZEXT, value, 16) : value;
    IrValue result = apply(builder, name, group, ir_width(builder, value), value, selector);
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
    return across(builder, "subgroup exchange",
                  (GroupOperation){GROUP_EXCHANGE, exchange, .cluster = cluster_of(in_quad)}, value,
                  selector ? ir_convert(builder, OP_ZEXT, selector, 16) : 0);
}

IrValue ir_subgroup_combine(IrBuilder *builder, Operation operation, SpvGroupOperation scan, bool in_quad,
                            IrValue value) {
    return across(builder, "subgroup reduction", (GroupOperation){GROUP_COMBINE, operation, scan, cluster_of(in_quad)},
                  value, 0);
}

IrValue ir_subgroup_vote(IrBuilder *builder, bool all, bool in_quad, IrValue condition) {
    return apply(builder, "subgroup vote", (GroupOperation){GROUP_VOTE, all, .cluster = cluster_of(in_quad)}, 1,
                 condition, 0);
}

IrValue ir_subgroup_ballot(IrBuilder *builder, bool in_quad, IrValue condition) {
    IrValue bits = apply(builder, "subgroup ballot", (GroupOperation){GROUP_BALLOT, .cluster = cluster_of(in_quad)}, 64,
                         condition, 0);
    return in_quad ? ir_binary(builder, OP_AND, bits, ir_constant(builder, 64, bits_mask(QUAD_SIZE))) : bits;
}

IrValue ir_subgroup_is_first(IrBuilder *builder, bool in_quad) {
    return apply(builder, "subgroup election", (GroupOperation){GROUP_ELECT, .cluster = cluster_of(in_quad)}, 1,
                 ir_constant(builder, 1, 1), 0);
}

IrValue ir_is_helper(IrBuilder *builder) {
    builder->program->asks_if_helper = true;
    if (builder->is_helper)
        return ir_load(builder, builder->is_helper, 1, false);
    if (!builder->world->helpers_matter)
        return ir_constant(builder, 1, 0);
    return describe(builder, (GroupOperation){GROUP_HELPER},
                    ir_opaque(builder, "helper invocation", 0, 1, (IrValue[]){ir_constant(builder, 1, 0)}, 1));
}

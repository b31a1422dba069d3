#include "ir/clamp.h"

#include "ir/building.h"

#include <math.h>

// The other operand, if the value is that operation with a constant; else no value.
static IrValue bounded_by(IrBuilder *builder, IrValue value, Operation operation, double *bound) {
    const IrInstruction *it = ir_at(builder, value);
    uint64_t bits;
    if (it->kind != IR_PURE || it->detail != operation || !ir_is_constant(builder, it->operands[1], &bits))
        return 0;
    *bound = bits_to_float(bits, it->width);
    return it->operands[0];
}

// `limit` is a power of two.
static double greatest_below(double limit, uint32_t width) {
    return bits_to_float(bits_from_float(limit, width) - 1, width);
}

IrValue ir_unclamped(IrBuilder *builder, Operation conversion, IrValue value, uint32_t width) {
    double low, high;
    IrValue raised = bounded_by(builder, value, OP_FMIN, &high);
    IrValue inner = raised ? bounded_by(builder, raised, OP_FMAX, &low) : 0;
    if (!inner)
        return value;
    bool is_signed = conversion == OP_F_TO_S;
    uint32_t from = ir_width(builder, value);
    double limit = ldexp(1, (int)width - is_signed);
    double least = is_signed ? -fmin(limit, greatest_below(INFINITY, from)) : 0;
    return low <= least && trunc(high) >= trunc(greatest_below(limit, from)) ? inner : value;
}

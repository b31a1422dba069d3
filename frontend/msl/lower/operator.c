// What conversions and operators compute: sections 2.22, 2.23 and 3 of the MSL specification.
#include "frontend/msl/lower/root_table.h"

#include "ir/clamp.h"
#include "ir/math.h"

IrValue lower_convert_lane(Lowering *lowering, IrValue lane, Scalar from, Scalar to) {
    IrBuilder *ir = lowering->ir;
    uint32_t from_width = msl_scalar_width(from), width = msl_scalar_width(to);
    bool from_float = msl_scalar_is_float(from), to_float = msl_scalar_is_float(to);
    uint64_t bits;
    if (from_width == width && from_float == to_float)
        return lane;
    if (to == MSL_BOOL)
        return ir_unary(ir, OP_NOT, ir_binary(ir, from_float ? OP_FEQ : OP_EQ, lane, ir_constant(ir, from_width, 0)));
    if (from == MSL_BOOL)
        return ir_select(ir, lane, ir_constant(ir, width, to_float ? bits_from_float(1, width) : 1),
                         ir_constant(ir, width, 0));
    // A half is written as `half(literal)`, so this must fold even for a denormal or an infinity.
    if (from_float && to_float && ir_is_constant(ir, lane, &bits) &&
        bits_from_float(bits_to_float(bits_from_float(bits_to_float(bits, from_width), width), width), from_width) ==
            bits)
        return ir_constant(ir, width, bits_from_float(bits_to_float(bits, from_width), width));
    if (from_float && to_float)
        return ir_convert(ir, OP_FCONVERT, lane, width);
    // Without its clamp the MSL promises less, so a proof still holds. The terms are then those of the SPIR-V.
    Operation conversion = msl_scalar_is_signed(to) ? OP_F_TO_S : OP_F_TO_U;
    if (from_float)
        return ir_convert(ir, conversion,
                          lowering->world->clamps_conversions ? lane : ir_unclamped(ir, conversion, lane, width),
                          width);
    if (to_float)
        return ir_convert(ir, msl_scalar_is_signed(from) ? OP_S_TO_F : OP_U_TO_F, lane, width);
    return ir_convert(ir, msl_scalar_is_signed(from) && width > from_width ? OP_SEXT : OP_ZEXT, lane, width);
}

static Value convert_pointer(Lowering *lowering, const Value *value, const Type *to) {
    const Type *from = value->type->element;
    if (from->kind == TYPE_TEXTURE && to->element->kind == TYPE_TEXTURE && !msl_same_type(from, to->element))
        msl_note(lowering->msl, "texture-cast",
                 "a texture is reinterpreted as another type, which Metal does not promise to allow");
    if (value->origin && value->origin->kind == ORIGIN_ARGUMENT_BUFFER && to->element->kind != TYPE_VOID &&
        to->element->record != value->origin->layout)
        msl_unsupported(lowering->msl, "a struct of descriptors or of threadgroup variables, read as another type");
    if (from->kind != TYPE_ATOMIC && to->element->kind == TYPE_ATOMIC)
        msl_note(lowering->msl, "atomic-pointer-cast", "plain memory is cast to an atomic type");
    return (Value){to, value->origin, .lanes = {value->lanes[0]}};
}

// A pointer is a ulong here.
static Scalar lane_scalar(const Type *type) {
    return type->kind == TYPE_POINTER || type->kind == TYPE_NULLPTR ? MSL_ULONG : type->scalar;
}

Value lower_convert(Lowering *lowering, const Value *value, const Type *to) {
    const Type *from = value->type;
    if (from->kind == TYPE_POINTER && to->kind == TYPE_POINTER)
        return convert_pointer(lowering, value, to);
    if (from->kind == TYPE_TEXTURE || from->kind == TYPE_SAMPLER)
        return *value;
    if (from->kind == TYPE_POINTER && value->origin && value->origin->kind == ORIGIN_ROOT_TABLE &&
        msl_lane_width(to) == 64)
        return lower_value(to, lower_root_address(lowering, value));
    if (from->kind == TYPE_POINTER)
        lower_hold(lowering, NULL, value->origin);
    Value result = {to};
    for (uint32_t i = 0, given = msl_lane_count(from), lanes = msl_lane_count(to); i < lanes; i++)
        result.lanes[i] = i < given ? lower_convert_lane(lowering, value->lanes[i], lane_scalar(from), lane_scalar(to))
                                    : result.lanes[0];
    if (to->kind == TYPE_POINTER)
        lower_resolve_address(lowering, &result);
    return result;
}

Value lower_bitcast(Lowering *lowering, Value value, const Type *to) {
    Value result = {to};
    uint32_t width = msl_lane_width(to);
    if (value.type->kind == TYPE_POINTER)
        lower_hold(lowering, NULL, value.origin);
    if (msl_lane_count(value.type) == 3)
        value.lanes[3] = ir_poison(lowering->ir, msl_lane_width(value.type));
    ir_bitcast(lowering->ir, value.lanes, width, msl_size_of(lowering->msl, to) * 8 / width, result.lanes);
    return result;
}

static IrValue compare(IrBuilder *ir, TokenKind operation, Scalar scalar, IrValue a, IrValue b) {
    bool is_float = msl_scalar_is_float(scalar);
    Operation less = is_float ? OP_FLT : msl_scalar_is_signed(scalar) ? OP_SLT : OP_ULT;
    switch (operation) {
    case TOKEN_EQUAL: // pointers are compared as ulongs
        return scalar == MSL_ULONG ? ir_same_address(ir, a, b) : ir_binary(ir, is_float ? OP_FEQ : OP_EQ, a, b);
    case TOKEN_NOT_EQUAL: return ir_unary(ir, OP_NOT, compare(ir, TOKEN_EQUAL, scalar, a, b));
    case TOKEN_LESS: return ir_binary(ir, less, a, b);
    case TOKEN_GREATER: return ir_binary(ir, less, b, a);
    case TOKEN_GREATER_EQUAL: return compare(ir, TOKEN_LESS_EQUAL, scalar, b, a);
    default: return is_float ? ir_binary(ir, OP_FLE, a, b) : ir_unary(ir, OP_NOT, ir_binary(ir, less, b, a));
    }
}

// A zero divisor, or MIN / -1, gives an unspecified value. So does a remainder with a negative operand.
static IrValue divide(IrBuilder *ir, bool is_remainder, Scalar scalar, IrValue a, IrValue b) {
    uint32_t width = msl_scalar_width(scalar);
    IrValue is_unspecified = ir_binary(ir, OP_EQ, b, ir_constant(ir, width, 0));
    if (!msl_scalar_is_signed(scalar))
        return ir_poison_if(ir, is_unspecified, ir_binary(ir, is_remainder ? OP_UREM : OP_UDIV, a, b));
    if (is_remainder) {
        IrValue zero = ir_constant(ir, width, 0);
        IrValue is_negative = ir_binary(ir, OP_OR, ir_binary(ir, OP_SLT, a, zero), ir_binary(ir, OP_SLT, b, zero));
        return ir_poison_if(ir, ir_binary(ir, OP_OR, is_unspecified, is_negative), ir_binary(ir, OP_SREM, a, b));
    }
    IrValue is_minus_one = ir_binary(ir, OP_EQ, b, ir_constant(ir, width, bits_mask(width)));
    uint64_t may_overflow = true;
    ir_is_constant(ir, is_minus_one, &may_overflow);
    if (may_overflow) {
        IrValue is_least = ir_binary(ir, OP_EQ, a, ir_constant(ir, width, (uint64_t)1 << (width - 1)));
        is_unspecified = ir_binary(ir, OP_OR, is_unspecified, ir_binary(ir, OP_AND, is_least, is_minus_one));
    }
    return ir_poison_if(ir, is_unspecified, ir_binary(ir, OP_SDIV, a, b));
}

static IrValue compute(IrBuilder *ir, TokenKind operation, Scalar scalar, IrValue a, IrValue b) {
    bool is_float = msl_scalar_is_float(scalar);
    uint32_t width = msl_scalar_width(scalar);
    switch (operation) {
    case TOKEN_PLUS: return ir_binary(ir, is_float ? OP_FADD : OP_ADD, a, b);
    case TOKEN_MINUS: return ir_binary(ir, is_float ? OP_FSUB : OP_SUB, a, b);
    case TOKEN_STAR: return ir_binary(ir, is_float ? OP_FMUL : OP_MUL, a, b);
    case TOKEN_SLASH: return is_float ? ir_binary(ir, OP_FDIV, a, b) : divide(ir, false, scalar, a, b);
    case TOKEN_PERCENT: return divide(ir, true, scalar, a, b);
    case TOKEN_LOGICAL_AND:
    case TOKEN_AMPERSAND: return ir_binary(ir, OP_AND, a, b);
    case TOKEN_LOGICAL_OR:
    case TOKEN_BAR: return ir_binary(ir, OP_OR, a, b);
    case TOKEN_CARET: return ir_binary(ir, OP_XOR, a, b);
    case TOKEN_SHIFT_LEFT:
    case TOKEN_SHIFT_RIGHT:
        return ir_binary(ir,
                         operation == TOKEN_SHIFT_LEFT  ? OP_SHL
                         : msl_scalar_is_signed(scalar) ? OP_ASHR
                                                        : OP_LSHR,
                         a, ir_binary(ir, OP_AND, b, ir_constant(ir, width, width - 1)));
    default: return compare(ir, operation, scalar, a, b);
    }
}

Value lower_binary(Lowering *lowering, const Expression *node, const Value *left, const Value *right) {
    Value result = {node->type};
    for (uint32_t i = 0, lanes = msl_lane_count(node->type); i < lanes; i++)
        result.lanes[i] = compute(lowering->ir, node->operation, left->type->scalar, left->lanes[i], right->lanes[i]);
    if (node->may_overflow && !ir_is_constant(lowering->ir, result.lanes[0], NULL))
        msl_note(lowering->msl, "signed-overflow",
                 "signed arithmetic wraps in SPIR-V, and its overflow is undefined in MSL");
    return result;
}

static IrValue negate(IrBuilder *ir, Scalar scalar, IrValue lane) {
    uint32_t width = msl_scalar_width(scalar);
    uint64_t bits;
    if (!msl_scalar_is_float(scalar))
        return ir_unary(ir, OP_NEG, lane);
    // A negative literal is a constant, even -0.0.
    return ir_is_constant(ir, lane, &bits) ? ir_constant(ir, width, bits ^ (uint64_t)1 << (width - 1))
                                           : ir_unary(ir, OP_FNEG, lane);
}

Value lower_unary(Lowering *lowering, const Expression *node, const Value *operand) {
    Value result = {node->type};
    for (uint32_t i = 0; i < msl_lane_count(node->type); i++)
        result.lanes[i] = node->operation == TOKEN_PLUS    ? operand->lanes[i]
                          : node->operation == TOKEN_MINUS ? negate(lowering->ir, node->type->scalar, operand->lanes[i])
                                                           : ir_unary(lowering->ir, OP_NOT, operand->lanes[i]);
    return result;
}

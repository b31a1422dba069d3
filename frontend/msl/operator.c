// The operators on scalars, vectors, matrices and pointers: section 3 of the MSL specification.
#include "frontend/msl/library.h"
#include "frontend/msl/parser.h"

static bool is_comparison(TokenKind operation) {
    return operation >= TOKEN_EQUAL && operation <= TOKEN_GREATER_EQUAL;
}

static bool is_shift(TokenKind operation) {
    return operation == TOKEN_SHIFT_LEFT || operation == TOKEN_SHIFT_RIGHT;
}

static bool is_bitwise(TokenKind operation) {
    return operation >= TOKEN_AMPERSAND && operation <= TOKEN_CARET;
}

static bool is_number(const Type *type) {
    return type->kind == TYPE_SCALAR || (type->kind == TYPE_ENUM && !type->is_class);
}

static Scalar promoted(Scalar scalar) {
    return scalar < MSL_INT ? MSL_INT : scalar;
}

// The usual arithmetic conversions, which follow the order of `Scalar`.
static Scalar common_scalar(Scalar a, Scalar b) {
    return promoted(a > b ? a : b);
}

static _Noreturn void reject_operands(Msl *msl, TokenKind operation, const Type *left, const Type *right) {
    const char *spelling = msl_kind_spelling(operation);
    if (left->kind == TYPE_VOID || right->kind == TYPE_VOID)
        msl_reject(msl, "void-value", "operand", "an operand of `%s` is void", spelling);
    if (left->kind == TYPE_ENUM || right->kind == TYPE_ENUM || left->kind == TYPE_OPTION || right->kind == TYPE_OPTION)
        msl_unsupported(msl, "`%s` on %s and %s", spelling, msl_type_class(left), msl_type_class(right));
    msl_reject(msl, "operands", arena_format(msl->arena, "%s and %s", msl_type_class(left), msl_type_class(right)),
               "`%s` does not take %s and %s", spelling, msl_type_text(msl, left), msl_type_text(msl, right));
}

static IrValue compare(IrBuilder *ir, TokenKind operation, Scalar scalar, IrValue a, IrValue b) {
    bool is_float = msl_scalar_is_float(scalar);
    Operation less = is_float ? OP_FLT : msl_scalar_is_signed(scalar) ? OP_SLT : OP_ULT;
    switch (operation) {
    case TOKEN_EQUAL: return ir_binary(ir, is_float ? OP_FEQ : OP_EQ, a, b);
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

// The lane at that position of a vector or a matrix, or the scalar that goes with every lane.
static IrValue operand_lane(Msl *msl, const Value *operand, uint32_t lane, Scalar scalar) {
    return msl_convert_lane(msl, operand->lanes[msl_lane_count(operand->type) > 1 ? lane : 0], operand->type->scalar,
                            scalar);
}

static Value by_lanes(Msl *msl, TokenKind operation, const Type *type, const Value *left, const Value *right) {
    Value result = {is_comparison(operation) ? msl_numeric_type(MSL_BOOL, type->count) : type};
    for (uint32_t i = 0, lanes = msl_lane_count(type); i < lanes; i++) {
        IrValue a = operand_lane(msl, left, i, type->scalar), b = operand_lane(msl, right, i, type->scalar);
        result.lanes[i] = compute(msl->ir, operation, type->scalar, a, b);
    }
    if (operation >= TOKEN_PLUS && operation <= TOKEN_STAR && msl_scalar_is_signed(type->scalar) &&
        msl_lane_width(left->type) >= msl_lane_width(type) && !ir_is_constant(msl->ir, result.lanes[0], NULL))
        msl_note(msl, "signed-overflow", "signed arithmetic wraps in SPIR-V, and its overflow is undefined in MSL");
    return result;
}

// The type in which two numbers, or vectors, are combined.
static const Type *operation_type(Msl *msl, TokenKind operation, const Type *left, const Type *right) {
    if (left->kind != TYPE_VECTOR && right->kind != TYPE_VECTOR)
        return msl_numeric_type(
            is_shift(operation) ? promoted(left->scalar) : common_scalar(left->scalar, right->scalar), 1);
    if (left->kind == right->kind) {
        if (left->count != right->count || (left->scalar != right->scalar && !is_shift(operation)))
            reject_operands(msl, operation, left, right);
        return left;
    }
    const Type *vector = left->kind == TYPE_VECTOR ? left : right, *scalar = vector == left ? right : left;
    if ((is_shift(operation) && vector == right) ||
        (msl_scalar_is_float(scalar->scalar) && !msl_scalar_is_float(vector->scalar)))
        msl_unsupported(msl, "`%s` on a vector and a scalar of these types", msl_kind_spelling(operation));
    return vector;
}

static Value arithmetic(Msl *msl, TokenKind operation, const Value *left, const Value *right) {
    const Type *type = operation_type(msl, operation, left->type, right->type);
    bool is_logical = operation == TOKEN_LOGICAL_AND || operation == TOKEN_LOGICAL_OR;
    bool is_equality = operation == TOKEN_EQUAL || operation == TOKEN_NOT_EQUAL;
    if ((is_shift(operation) || is_bitwise(operation) || operation == TOKEN_PERCENT) &&
        (msl_scalar_is_float(left->type->scalar) || msl_scalar_is_float(right->type->scalar)))
        msl_reject(msl, "operands", "float for an integer", "`%s` needs integers, not %s and %s",
                   msl_kind_spelling(operation), msl_type_text(msl, left->type), msl_type_text(msl, right->type));
    // Two bools need not go through int to be compared.
    if (is_logical || (is_equality && left->type->scalar == MSL_BOOL && right->type->scalar == MSL_BOOL))
        type = msl_numeric_type(MSL_BOOL, type->count);
    else if (type->scalar == MSL_BOOL && !is_equality && !is_bitwise(operation))
        msl_unsupported(msl, "arithmetic on vectors of bool");
    return by_lanes(msl, operation, type, left, right);
}

static Value matrix_operation(Msl *msl, TokenKind operation, const Value *left, const Value *right) {
    const Type *a = left->type, *b = right->type;
    if (is_number(a) || is_number(b)) {
        if (operation != TOKEN_STAR && (operation != TOKEN_SLASH || is_number(a)))
            msl_unsupported(msl, "`%s` on a matrix and a scalar", msl_kind_spelling(operation));
        return by_lanes(msl, operation, is_number(a) ? b : a, left, right);
    }
    if ((operation == TOKEN_PLUS || operation == TOKEN_MINUS) && msl_same_type(a, b))
        return by_lanes(msl, operation, a, left, right);
    if (is_comparison(operation))
        msl_unsupported(msl, "a comparison of matrices");
    if (operation != TOKEN_STAR || a->scalar != b->scalar || (a->kind != TYPE_MATRIX && a->kind != TYPE_VECTOR) ||
        (b->kind != TYPE_MATRIX && b->kind != TYPE_VECTOR) || a->count != (b->kind == TYPE_MATRIX ? b->rows : b->count))
        reject_operands(msl, operation, a, b);
    return msl_library_matrix_product(msl, left, right);
}

static Value pointer_operation(Msl *msl, TokenKind operation, const Value *left, const Value *right) {
    const Type *a = left->type, *b = right->type;
    if ((operation == TOKEN_PLUS || operation == TOKEN_MINUS) && a->kind == TYPE_POINTER && is_number(b))
        return msl_advance(msl, left, right, operation == TOKEN_MINUS);
    if (operation == TOKEN_PLUS && is_number(a))
        return msl_advance(msl, right, left, false);
    if (!is_comparison(operation) && (operation != TOKEN_MINUS || a->kind != b->kind))
        reject_operands(msl, operation, a, b);
    const Type *type = msl_common_type(msl, left, right);
    Value x = msl_convert(msl, left, type, "comparison"), y = msl_convert(msl, right, type, "comparison");
    msl_hold(msl, NULL, x.origin);
    msl_hold(msl, NULL, y.origin);
    if (operation != TOKEN_MINUS)
        return msl_value(msl_numeric_type(MSL_BOOL, 1), compare(msl->ir, operation, MSL_ULONG, x.lanes[0], y.lanes[0]));
    IrValue bytes = ir_binary(msl->ir, OP_SUB, x.lanes[0], y.lanes[0]);
    IrValue stride = ir_constant(msl->ir, 64, msl_size_of(msl, type->element));
    return msl_value(msl_numeric_type(MSL_LONG, 1), ir_binary(msl->ir, OP_SDIV, bytes, stride));
}

Value msl_binary(Msl *msl, TokenKind operation, const Value *left, const Value *right) {
    if (left->type->kind == TYPE_STRUCT || right->type->kind == TYPE_STRUCT) {
        Value result;
        if (msl_call_operator(msl, operation, left, right, &result))
            return result;
        if ((left->type->record && left->type->record->conversions) ||
            (right->type->record && right->type->record->conversions))
            msl_unsupported(msl, "an operator on a struct that has a conversion function");
    }
    Value a = msl_decay(msl, left), b = msl_decay(msl, right);
    if ((is_number(a.type) || a.type->kind == TYPE_VECTOR) && (is_number(b.type) || b.type->kind == TYPE_VECTOR))
        return arithmetic(msl, operation, &a, &b);
    if (a.type->kind == TYPE_MATRIX || b.type->kind == TYPE_MATRIX)
        return matrix_operation(msl, operation, &a, &b);
    if (a.type->kind == TYPE_POINTER || b.type->kind == TYPE_POINTER)
        return pointer_operation(msl, operation, &a, &b);
    if (a.type->kind == TYPE_ENUM && msl_same_type(a.type, b.type) &&
        (is_comparison(operation) || (is_bitwise(operation) && !a.type->record)))
        return by_lanes(msl, operation, a.type, &a, &b);
    reject_operands(msl, operation, a.type, b.type);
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

Value msl_unary(Msl *msl, TokenKind operation, const Value *operand) {
    Value result;
    if (operand->type->kind == TYPE_STRUCT && msl_call_operator(msl, operation, operand, NULL, &result))
        return result;
    Value value = msl_decay(msl, operand);
    const Type *type = value.type;
    if (operation == TOKEN_NOT && type->kind != TYPE_VECTOR)
        return msl_value(msl_numeric_type(MSL_BOOL, 1), ir_unary(msl->ir, OP_NOT, msl_condition(msl, &value)));
    if (type->kind == TYPE_ENUM ? type->is_class
                                : type->scalar == MSL_BOOL && type->kind == TYPE_VECTOR && operation != TOKEN_NOT)
        msl_unsupported(msl, "`%s` on an enum or a vector of bool", msl_kind_spelling(operation));
    if ((!is_number(type) && type->kind != TYPE_VECTOR && type->kind != TYPE_MATRIX) ||
        (operation == TOKEN_TILDE && msl_scalar_is_float(type->scalar)))
        msl_reject(msl, "operands", msl_type_class(type), "`%s` does not take %s", msl_kind_spelling(operation),
                   msl_type_text(msl, type));
    result = (Value){operation == TOKEN_NOT ? msl_numeric_type(MSL_BOOL, type->count)
                     : is_number(type)      ? msl_numeric_type(promoted(type->scalar), 1)
                                            : type};
    for (uint32_t i = 0; i < msl_lane_count(type); i++) {
        IrValue lane = operand_lane(msl, &value, i, result.type->scalar);
        result.lanes[i] = operation == TOKEN_PLUS    ? lane
                          : operation == TOKEN_MINUS ? negate(msl->ir, result.type->scalar, lane)
                                                     : ir_unary(msl->ir, OP_NOT, lane);
    }
    return result;
}

const Type *msl_common_type(Msl *msl, const Value *a, const Value *b) {
    const Type *x = a->type, *y = b->type;
    if (msl_same_type(x, y))
        return x;
    if (is_number(x) && is_number(y))
        return msl_numeric_type(common_scalar(x->scalar, y->scalar), 1);
    if (msl_rank(msl, b, x) != RANK_NONE)
        return x;
    if (msl_rank(msl, a, y) != RANK_NONE)
        return y;
    if (x->kind == TYPE_POINTER && y->kind == TYPE_POINTER) {
        if ((x->qualifiers ^ y->qualifiers) & SPACES)
            msl_reject(msl, "address-space", "two pointers", "a %s pointer and a %s pointer have no common type",
                       msl_space_text(x->qualifiers), msl_space_text(y->qualifiers));
        if (msl_same_type(x->element, y->element))
            return msl_pointer_type(msl, x->element, x->qualifiers | y->qualifiers);
    }
    msl_reject(msl, "common-type", arena_format(msl->arena, "%s and %s", msl_type_class(x), msl_type_class(y)),
               "%s and %s have no common type", msl_type_text(msl, x), msl_type_text(msl, y));
}

// The meanings of Metal's math, geometric, integer, relational, matrix, pack and unpack functions.
#include "frontend/msl/lower/internal.h"

#include "ir/math.h"

static IrValue float_lane(IrBuilder *builder, uint32_t meaning, const IrValue *x) {
    switch (meaning) {
    case METAL_COPY_SIGN: return ir_copy_sign(builder, x[0], x[1]);
    case METAL_REMAINDER: return ir_float_remainder(builder, x[0], x[1]);
    case METAL_IS_NAN: return ir_is_nan(builder, x[0]);
    case METAL_IS_INFINITE: return ir_is_infinite(builder, x[0]);
    case METAL_IS_NORMAL: return ir_is_normal(builder, x[0]);
    case METAL_IS_UNORDERED: return ir_is_unordered(builder, x[0], x[1]);
    case METAL_IS_ORDERED: return ir_unary(builder, OP_NOT, ir_is_unordered(builder, x[0], x[1]));
    case METAL_SIGN_BIT: return ir_binary(builder, OP_SLT, x[0], ir_float_like(builder, x[0], 0));
    case METAL_IS_FINITE:
        return ir_unary(builder, OP_NOT,
                        ir_binary(builder, OP_OR, ir_is_nan(builder, x[0]), ir_is_infinite(builder, x[0])));
    default: {
        IrValue positive = ir_binary(builder, OP_FMAX, x[0], ir_float_like(builder, x[0], 0));
        return ir_binary(builder, OP_FMIN, positive, ir_float_like(builder, x[0], 1));
    }
    }
}

static IrValue metal_lane(IrBuilder *builder, uint32_t meaning, const IrValue *x, Scalar scalar) {
    bool is_signed = msl_scalar_is_signed(scalar);
    switch (meaning) {
    case METAL_IDENTITY: return x[0];
    case METAL_SELECT: return ir_select(builder, x[2], x[1], x[0]);
    case METAL_LEADING_ZEROS: return ir_unary(builder, OP_CLZ, x[0]);
    case METAL_TRAILING_ZEROS: return ir_unary(builder, OP_CTZ, x[0]);
    case METAL_POPULATION: return ir_unary(builder, OP_POPCOUNT, x[0]);
    case METAL_REVERSE: return ir_unary(builder, OP_REVERSE, x[0]);
    case METAL_EXTRACT: return ir_extract_bits(builder, x[0], x[1], x[2], is_signed);
    case METAL_INSERT: return ir_insert_bits(builder, x[0], x[1], x[2], x[3]);
    case METAL_HIGH_PRODUCT: return ir_binary(builder, is_signed ? OP_SMUL_HIGH : OP_UMUL_HIGH, x[0], x[1]);
    case METAL_SATURATED_SUM: return ir_saturating(builder, OP_ADD, x[0], x[1], is_signed);
    case METAL_SATURATED_DIFFERENCE: return ir_saturating(builder, OP_SUB, x[0], x[1], is_signed);
    case METAL_ABSOLUTE_DIFFERENCE: return ir_absolute_difference(builder, x[0], x[1], is_signed);
    case METAL_AVERAGE:
    case METAL_ROUNDED_AVERAGE: return ir_average(builder, x[0], x[1], is_signed, meaning == METAL_ROUNDED_AVERAGE);
    case METAL_LEAST:
    case METAL_GREATEST:
    case METAL_MIDDLE: return ir_pick_of_three(builder, meaning - METAL_LEAST, msl_scalar_shape(scalar), x);
    default: return float_lane(builder, meaning, x);
    }
}

static IrMatrix compute(IrBuilder *builder, uint32_t meaning, const IrMatrix *arguments, uint32_t count,
                        Scalar scalar) {
    IrMatrix result = {arguments[0].rows, 1};
    if (meaning < GLSLstd450Count) {
        ir_math(builder, meaning, arguments, &result);
    } else if (meaning == METAL_TRANSPOSE) {
        result = ir_transpose(arguments);
    } else if (meaning == METAL_DOT) {
        result.at[0] = ir_dot(builder, arguments[0].at, arguments[1].at, arguments[0].rows);
    } else if (meaning == METAL_ALL || meaning == METAL_ANY) {
        result.at[0] = ir_fold(builder, meaning == METAL_ALL ? OP_AND : OP_OR, arguments[0].at, arguments[0].rows);
    } else {
        for (uint32_t lane = 0; lane < result.rows; lane++) {
            IrValue x[MOST_LIBRARY_PARAMETERS] = {0};
            for (uint32_t i = 0; i < count; i++)
                x[i] = arguments[i].at[arguments[i].rows > 1 ? lane : 0];
            result.at[lane] = metal_lane(builder, meaning, x, scalar);
        }
    }
    return result;
}

static IrMatrix matrix_of(const Value *value) {
    const Type *type = value->type;
    IrMatrix matrix = type->kind == TYPE_MATRIX ? (IrMatrix){type->rows, type->count} : (IrMatrix){type->count, 1};
    memcpy(matrix.at, value->lanes, matrix.rows * matrix.columns * sizeof *matrix.at);
    return matrix;
}

static Value value_of(const Type *type, const IrValue *lanes) {
    Value value = {type};
    memcpy(value.lanes, lanes, msl_lane_count(type) * sizeof *lanes);
    return value;
}

Value lower_math(Lowering *lowering, const Expression *node, const Value *arguments) {
    const MetalFunction *function = node->library;
    Scalar scalar = arguments[0].type->scalar;
    bool has_output = node->items[node->count - 1]->is_lvalue;
    IrMatrix operands[MOST_LIBRARY_PARAMETERS] = {0};
    for (uint32_t i = 0; i < node->count - has_output; i++)
        operands[i] = matrix_of(&arguments[i]);
    uint32_t meaning =
        function->if_signed && msl_scalar_is_integer(scalar) ? lower_operation(function, scalar) : function->meaning;
    uint32_t outer = ir_guarantee_also(lowering->ir, OPERATION_IN_LIBRARY);
    IrMatrix result = compute(lowering->ir, meaning, operands, node->count, scalar);
    ir_guarantee(lowering->ir, outer);
    if (has_output) {
        Value second = value_of(arguments[node->count - 1].type, result.at + result.rows);
        lower_store(lowering, &arguments[node->count - 1], &second);
    }
    return value_of(node->type, result.at);
}

Value lower_matrix_product(Lowering *lowering, const Type *type, const Value *left, const Value *right) {
    IrMatrix a = matrix_of(left), b = matrix_of(right);
    if (a.columns == 1)
        a = ir_transpose(&a);
    Value product = {type};
    uint32_t outer = ir_guarantee_also(lowering->ir, OPERATION_IN_LIBRARY);
    ir_product(lowering->ir, a.at, b.at, a.rows, a.columns, b.columns, product.lanes);
    ir_guarantee(lowering->ir, outer);
    return product;
}

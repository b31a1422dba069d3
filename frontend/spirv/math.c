// Products of vectors and matrices, derivatives, GLSL.std.450, and two vendors' integer functions.
#include "frontend/spirv/shader.h"
#include "ir/group.h"
#include "spirv/grammar.h"

// A scalar, vector or matrix operand with that kind of scalar.
static IrMatrix matrix_operand(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index, SpvOp scalar) {
    const SpirvValue *value = shader_operand(shader, instruction, index);
    shader_expect(shader, instruction, value->type->scalar == scalar);
    return shader_matrix(value);
}

static uint32_t width_of(const SpirvShader *shader, const IrMatrix *matrix) {
    return ir_width(shader->builder, matrix->at[0]);
}

static void give(SpirvShader *shader, const SpirvInstruction *instruction, const IrValue *scalars, uint32_t count) {
    SpirvValue *result = shader_result(shader, instruction);
    shader_expect(shader, instruction, result->type->scalars == count);
    const uint32_t *widths = shader_widths(shader, result->type);
    for (uint32_t i = 0; i < count; i++) {
        shader_expect(shader, instruction, widths[i] == ir_width(shader->builder, scalars[i]));
        result->at[i] = scalars[i];
    }
}

static void lower_product(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrMatrix left = matrix_operand(shader, instruction, 0, SpvOpTypeFloat);
    IrMatrix right = matrix_operand(shader, instruction, 1, SpvOpTypeFloat);
    switch (instruction->opcode) {
    case SpvOpVectorTimesMatrix:
    case SpvOpDot: left = ir_transpose(&left); break;
    case SpvOpOuterProduct: right = ir_transpose(&right); break;
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar:
        left.rows *= left.columns;
        left.columns = 1;
        shader_expect(shader, instruction, right.columns == 1);
        break;
    default: break;
    }
    shader_expect(shader, instruction,
                  left.columns == right.rows && width_of(shader, &left) == width_of(shader, &right));
    IrValue product[16];
    ir_product(shader->builder, left.at, right.at, left.rows, left.columns, right.columns, product);
    give(shader, instruction, product, left.rows * right.columns);
}

// The lanes of one side of an integer dot product, as wide as its result. A scalar is four packed bytes.
static IrMatrix dot_operand(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index, bool is_signed,
                            uint32_t width) {
    IrMatrix lanes = matrix_operand(shader, instruction, index, SpvOpTypeInt);
    if (lanes.rows == 1) {
        shader_expect(shader, instruction, width_of(shader, &lanes) == 32);
        IrValue packed = lanes.at[0];
        lanes.rows = 4;
        ir_bitcast(shader->builder, &packed, 8, 4, lanes.at);
    }
    for (uint32_t i = 0; i < lanes.rows; i++)
        lanes.at[i] = ir_convert(shader->builder, is_signed ? OP_SEXT : OP_ZEXT, lanes.at[i], width);
    return lanes;
}

static void lower_integer_dot(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    SpvOp opcode = instruction->opcode;
    bool accumulates = opcode >= SpvOpSDotAccSat;
    bool is_signed = opcode != SpvOpUDot && opcode != SpvOpUDotAccSat;
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeInt, 1);
    uint32_t width = result->type->width;
    IrMatrix a = dot_operand(shader, instruction, 0, is_signed, width);
    IrMatrix b = dot_operand(shader, instruction, 1, opcode == SpvOpSDot || opcode == SpvOpSDotAccSat, width);
    shader_expect(shader, instruction, a.rows == b.rows);
    IrValue sum = ir_binary(builder, OP_MUL, a.at[0], b.at[0]);
    for (uint32_t i = 1; i < a.rows; i++)
        sum = ir_binary(builder, OP_ADD, sum, ir_binary(builder, OP_MUL, a.at[i], b.at[i]));
    if (accumulates) {
        shader_doubt(shader, "a saturating dot product is undefined if it overflows before the last addition");
        sum = ir_saturating(builder, OP_ADD, sum, *shader_operand_of(shader, instruction, 2, result->type), is_signed);
    }
    result->at[0] = sum;
}

static void lower_derivative(SpirvShader *shader, const SpirvInstruction *instruction) {
    // The opcodes come as x, y and width: plain, fine and coarse. Metal has one precision for all three.
    Derivative derivative = (instruction->opcode - SpvOpDPdx) % 3;
    bool is_fine = (instruction->opcode - SpvOpDPdx) / 3 == 1;
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeFloat, 0);
    const IrValue *operand = shader_operand_of(shader, instruction, 0, result->type);
    for (uint32_t i = 0; i < result->type->scalars; i++)
        result->at[i] = ir_derivative(shader->builder, derivative, is_fine, operand[i]);
}

// ---- GLSL.std.450

static bool takes_integers(enum GLSLstd450 function) {
    switch (function) {
    case GLSLstd450SAbs:
    case GLSLstd450SSign:
    case GLSLstd450UMin:
    case GLSLstd450SMin:
    case GLSLstd450UMax:
    case GLSLstd450SMax:
    case GLSLstd450UClamp:
    case GLSLstd450SClamp:
    case GLSLstd450FindILsb:
    case GLSLstd450FindSMsb:
    case GLSLstd450FindUMsb: return true;
    default: return function >= GLSLstd450UnpackSnorm2x16 && function <= GLSLstd450UnpackUnorm4x8;
    }
}

// Whether the first argument has a size that the function takes.
static bool suits(enum GLSLstd450 function, const IrMatrix *argument, uint32_t width) {
    if (function == GLSLstd450Determinant || function == GLSLstd450MatrixInverse)
        return argument->rows == argument->columns && argument->rows > 1;
    if (argument->columns > 1)
        return false;
    if (function >= GLSLstd450PackSnorm4x8 && function <= GLSLstd450PackHalf2x16)
        return width == 32 && argument->rows == (function <= GLSLstd450PackUnorm4x8 ? 4 : 2);
    if (function >= GLSLstd450UnpackSnorm2x16 && function <= GLSLstd450UnpackUnorm4x8)
        return width == 32 && argument->rows == 1;
    return function != GLSLstd450Cross || argument->rows == 3;
}

static void read_arguments(SpirvShader *shader, const SpirvInstruction *instruction, enum GLSLstd450 function,
                           IrMatrix arguments[3]) {
    SpvOp scalar = takes_integers(function) ? SpvOpTypeInt : SpvOpTypeFloat;
    arguments[0] = matrix_operand(shader, instruction, 2, scalar);
    uint32_t lanes = arguments[0].rows, width = width_of(shader, &arguments[0]);
    shader_expect(shader, instruction, suits(function, &arguments[0], width));
    for (uint32_t i = 1; i < ir_math_arguments(function); i++) {
        IrMatrix *argument = &arguments[i];
        if (function == GLSLstd450Ldexp) {
            *argument = shader_matrix(shader_lanes(shader, instruction, 2 + i, SpvOpTypeInt, lanes, 0));
            for (uint32_t lane = 0; lane < lanes; lane++)
                argument->at[lane] = ir_convert(shader->builder, OP_SEXT, argument->at[lane], 32);
        } else if (function == GLSLstd450Refract && i == 2) {
            *argument = shader_matrix(shader_lanes(shader, instruction, 2 + i, scalar, 1, 0));
            if (width_of(shader, argument) != width)
                argument->at[0] = ir_convert(shader->builder, OP_FCONVERT, argument->at[0], width);
        } else {
            *argument = shader_matrix(shader_lanes(shader, instruction, 2 + i, scalar, lanes, width));
        }
    }
}

// A clamp whose bounds cross is undefined.
static void poison_crossed_bounds(IrBuilder *builder, enum GLSLstd450 function, const IrMatrix *arguments,
                                  IrMatrix *result) {
    if (function != GLSLstd450NClamp && (function < GLSLstd450FClamp || function > GLSLstd450SClamp))
        return;
    Operation less = function == GLSLstd450UClamp ? OP_ULT : function == GLSLstd450SClamp ? OP_SLT : OP_FLT;
    for (uint32_t i = 0; i < result->rows; i++) {
        IrValue crossed = ir_binary(builder, less, arguments[2].at[i], arguments[1].at[i]);
        result->at[i] = ir_poison_if(builder, crossed, result->at[i]);
    }
}

static void store_second_result(SpirvShader *shader, const SpirvInstruction *instruction, const IrMatrix *result) {
    const SpirvValue *pointer = shader_pointer(shader, instruction, 3);
    const SpirvType *type = shader_type(shader, pointer->type->pointee);
    const IrValue *second = result->at + result->rows;
    shader_expect(shader, instruction,
                  pointer->target == TARGET_MEMORY && type->scalar && type->scalars == result->rows);
    if (type->width != ir_width(shader->builder, second[0]))
        shader_unsupported(shader, "Frexp with an exponent that is not 32 bits wide");
    shader_check_access(shader, pointer, ACCESS_NO_WRITE, "a store to");
    shader_store(shader, pointer, second);
}

static void lower_standard_function(SpirvShader *shader, const SpirvInstruction *instruction) {
    enum GLSLstd450 function = shader_word(shader, instruction, 1);
    bool is_double = function == GLSLstd450PackDouble2x32 || function == GLSLstd450UnpackDouble2x32;
    IrMatrix arguments[3], result;
    if (!is_double)
        read_arguments(shader, instruction, function, arguments);
    if (is_double || !ir_math(shader->builder, function, arguments, &result))
        shader_unsupported(
            shader, arena_format(shader->arena, "GLSL.std.450 %s", spirv_enumerant_name("GLSL.std.450", function)));
    poison_crossed_bounds(shader->builder, function, arguments, &result);
    if (function == GLSLstd450Modf || function == GLSLstd450Frexp) {
        store_second_result(shader, instruction, &result);
        result.columns = 1;
    }
    give(shader, instruction, result.at, result.rows * result.columns);
}

// ---- Vendors' extensions

// SPV_AMD_shader_trinary_minmax numbers min, max and mid from 1, each for float, unsigned and signed.
static void lower_trinary(SpirvShader *shader, const SpirvInstruction *instruction) {
    static const ShapeKind kinds[] = {SHAPE_FLOAT, SHAPE_UINT, SHAPE_INT};
    uint32_t number = shader_word(shader, instruction, 1) - 1;
    shader_expect(shader, instruction, number < 9);
    SpvOp scalar = number % 3 ? SpvOpTypeInt : SpvOpTypeFloat;
    SpirvValue *result = shader_result_lanes(shader, instruction, scalar, 0);
    uint32_t lanes = result->type->scalars;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        IrValue x[3];
        for (uint32_t i = 0; i < 3; i++)
            x[i] = shader_lanes(shader, instruction, 2 + i, scalar, lanes, result->type->width)->at[lane];
        result->at[lane] = ir_pick_of_three(shader->builder, number / 3, kinds[number % 3], x);
    }
}

static IrValue intel_lane(IrBuilder *builder, SpvOp opcode, IrValue a, IrValue b) {
    bool is_signed = (opcode - SpvOpAbsISubINTEL) % 2 == 0; // each signed opcode comes just before its unsigned twin
    switch (opcode) {
    case SpvOpUCountLeadingZerosINTEL: return ir_unary(builder, OP_CLZ, a);
    case SpvOpUCountTrailingZerosINTEL: return ir_unary(builder, OP_CTZ, a);
    case SpvOpAbsISubINTEL:
    case SpvOpAbsUSubINTEL: return ir_absolute_difference(builder, a, b, is_signed);
    case SpvOpIAddSatINTEL:
    case SpvOpUAddSatINTEL: return ir_saturating(builder, OP_ADD, a, b, is_signed);
    case SpvOpISubSatINTEL:
    case SpvOpUSubSatINTEL: return ir_saturating(builder, OP_SUB, a, b, is_signed);
    case SpvOpIMul32x16INTEL:
    case SpvOpUMul32x16INTEL: {
        IrValue low = ir_convert(builder, OP_ZEXT, b, 16);
        return ir_binary(builder, OP_MUL, a,
                         ir_convert(builder, is_signed ? OP_SEXT : OP_ZEXT, low, ir_width(builder, a)));
    }
    default: return ir_average(builder, a, b, is_signed, opcode >= SpvOpIAverageRoundedINTEL);
    }
}

// SPV_INTEL_shader_integer_functions2
static void lower_intel(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeInt, 0);
    uint32_t lanes = result->type->scalars, width = result->type->width;
    uint32_t last = instruction->opcode >= SpvOpAbsISubINTEL;
    const IrValue *a = shader_lanes(shader, instruction, 0, SpvOpTypeInt, lanes, width)->at;
    const IrValue *b = shader_lanes(shader, instruction, last, SpvOpTypeInt, lanes, width)->at;
    for (uint32_t i = 0; i < lanes; i++)
        result->at[i] = intel_lane(shader->builder, instruction->opcode, a[i], b[i]);
}

static void lower_extended_instruction(SpirvShader *shader, const SpirvInstruction *instruction) {
    const char *set = shader_instruction_set(shader, instruction);
    if (!strcmp(set, "GLSL.std.450"))
        lower_standard_function(shader, instruction);
    else if (!strcmp(set, "SPV_AMD_shader_trinary_minmax"))
        lower_trinary(shader, instruction);
    else
        shader_unsupported(shader, "another set of extended instructions");
}

bool shader_lower_math(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpvOp opcode = instruction->opcode;
    if (opcode == SpvOpExtInst) {
        lower_extended_instruction(shader, instruction);
    } else if (opcode == SpvOpTranspose) {
        IrMatrix matrix = matrix_operand(shader, instruction, 0, SpvOpTypeFloat);
        give(shader, instruction, ir_transpose(&matrix).at, matrix.rows * matrix.columns);
    } else if (opcode >= SpvOpVectorTimesScalar && opcode <= SpvOpDot) {
        lower_product(shader, instruction);
    } else if (opcode >= SpvOpSDot && opcode <= SpvOpSUDotAccSat) {
        lower_integer_dot(shader, instruction);
    } else if (opcode >= SpvOpDPdx && opcode <= SpvOpFwidthCoarse) {
        lower_derivative(shader, instruction);
    } else if (opcode >= SpvOpUCountLeadingZerosINTEL && opcode <= SpvOpUMul32x16INTEL) {
        lower_intel(shader, instruction);
    } else {
        return false;
    }
    return true;
}

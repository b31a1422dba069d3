// The instructions that work lane by lane: arithmetic, comparisons, bit operations and conversions.
#include "frontend/spirv/shader.h"
#include "ir/clamp.h"

enum {
    SWAPS = 1,     // the operands
    NEGATES = 2,   // the result
    UNORDERED = 4, // also true for a NaN
    SPECIAL = 8,   // special_lane() computes it
};

typedef struct {
    uint16_t takes, gives; // kinds of scalar, as their type's opcode
    uint8_t operands, operation, flags;
} Rule;

enum { BOOL = SpvOpTypeBool, INT = SpvOpTypeInt, FLOAT = SpvOpTypeFloat };

static const Rule rules[] = {
    [SpvOpConvertFToU] = {FLOAT, INT, 1, OP_F_TO_U},
    [SpvOpConvertFToS] = {FLOAT, INT, 1, OP_F_TO_S},
    [SpvOpConvertSToF] = {INT, FLOAT, 1, OP_S_TO_F},
    [SpvOpConvertUToF] = {INT, FLOAT, 1, OP_U_TO_F},
    [SpvOpUConvert] = {INT, INT, 1, OP_ZEXT},
    [SpvOpSConvert] = {INT, INT, 1, OP_SEXT},
    [SpvOpFConvert] = {FLOAT, FLOAT, 1, OP_FCONVERT},
    [SpvOpQuantizeToF16] = {FLOAT, FLOAT, 1, .flags = SPECIAL},
    [SpvOpSNegate] = {INT, INT, 1, OP_NEG},
    [SpvOpFNegate] = {FLOAT, FLOAT, 1, OP_FNEG},
    [SpvOpIAdd] = {INT, INT, 2, OP_ADD},
    [SpvOpFAdd] = {FLOAT, FLOAT, 2, OP_FADD},
    [SpvOpISub] = {INT, INT, 2, OP_SUB},
    [SpvOpFSub] = {FLOAT, FLOAT, 2, OP_FSUB},
    [SpvOpIMul] = {INT, INT, 2, OP_MUL},
    [SpvOpFMul] = {FLOAT, FLOAT, 2, OP_FMUL},
    [SpvOpUDiv] = {INT, INT, 2, OP_UDIV, SPECIAL},
    [SpvOpSDiv] = {INT, INT, 2, OP_SDIV, SPECIAL},
    [SpvOpFDiv] = {FLOAT, FLOAT, 2, OP_FDIV},
    [SpvOpUMod] = {INT, INT, 2, OP_UREM, SPECIAL},
    [SpvOpSRem] = {INT, INT, 2, OP_SREM, SPECIAL},
    [SpvOpSMod] = {INT, INT, 2, OP_SREM, SPECIAL},
    [SpvOpFRem] = {FLOAT, FLOAT, 2, .flags = SPECIAL},
    [SpvOpFMod] = {FLOAT, FLOAT, 2, .flags = SPECIAL},
    [SpvOpIsNan] = {FLOAT, BOOL, 1, .flags = SPECIAL},
    [SpvOpIsInf] = {FLOAT, BOOL, 1, .flags = SPECIAL},
    [SpvOpLogicalEqual] = {BOOL, BOOL, 2, OP_EQ},
    [SpvOpLogicalNotEqual] = {BOOL, BOOL, 2, OP_EQ, NEGATES},
    [SpvOpLogicalOr] = {BOOL, BOOL, 2, OP_OR},
    [SpvOpLogicalAnd] = {BOOL, BOOL, 2, OP_AND},
    [SpvOpLogicalNot] = {BOOL, BOOL, 1, OP_NOT},
    [SpvOpIEqual] = {INT, BOOL, 2, OP_EQ},
    [SpvOpINotEqual] = {INT, BOOL, 2, OP_EQ, NEGATES},
    [SpvOpUGreaterThan] = {INT, BOOL, 2, OP_ULT, SWAPS},
    [SpvOpSGreaterThan] = {INT, BOOL, 2, OP_SLT, SWAPS},
    [SpvOpUGreaterThanEqual] = {INT, BOOL, 2, OP_ULT, NEGATES},
    [SpvOpSGreaterThanEqual] = {INT, BOOL, 2, OP_SLT, NEGATES},
    [SpvOpULessThan] = {INT, BOOL, 2, OP_ULT},
    [SpvOpSLessThan] = {INT, BOOL, 2, OP_SLT},
    [SpvOpULessThanEqual] = {INT, BOOL, 2, OP_ULT, SWAPS | NEGATES},
    [SpvOpSLessThanEqual] = {INT, BOOL, 2, OP_SLT, SWAPS | NEGATES},
    [SpvOpFOrdEqual] = {FLOAT, BOOL, 2, OP_FEQ},
    [SpvOpFUnordEqual] = {FLOAT, BOOL, 2, OP_FEQ, UNORDERED},
    // These two differ only for a NaN, which Metal's fast maths disregards: `!=` is the accepted spelling of both.
    [SpvOpFOrdNotEqual] = {FLOAT, BOOL, 2, OP_FEQ, NEGATES},
    [SpvOpFUnordNotEqual] = {FLOAT, BOOL, 2, OP_FEQ, NEGATES},
    [SpvOpFOrdLessThan] = {FLOAT, BOOL, 2, OP_FLT},
    [SpvOpFUnordLessThan] = {FLOAT, BOOL, 2, OP_FLT, UNORDERED},
    [SpvOpFOrdGreaterThan] = {FLOAT, BOOL, 2, OP_FLT, SWAPS},
    [SpvOpFUnordGreaterThan] = {FLOAT, BOOL, 2, OP_FLT, SWAPS | UNORDERED},
    [SpvOpFOrdLessThanEqual] = {FLOAT, BOOL, 2, OP_FLE},
    [SpvOpFUnordLessThanEqual] = {FLOAT, BOOL, 2, OP_FLE, UNORDERED},
    [SpvOpFOrdGreaterThanEqual] = {FLOAT, BOOL, 2, OP_FLE, SWAPS},
    [SpvOpFUnordGreaterThanEqual] = {FLOAT, BOOL, 2, OP_FLE, SWAPS | UNORDERED},
    [SpvOpShiftRightLogical] = {INT, INT, 2, OP_LSHR, SPECIAL},
    [SpvOpShiftRightArithmetic] = {INT, INT, 2, OP_ASHR, SPECIAL},
    [SpvOpShiftLeftLogical] = {INT, INT, 2, OP_SHL, SPECIAL},
    [SpvOpBitwiseOr] = {INT, INT, 2, OP_OR},
    [SpvOpBitwiseXor] = {INT, INT, 2, OP_XOR},
    [SpvOpBitwiseAnd] = {INT, INT, 2, OP_AND},
    [SpvOpNot] = {INT, INT, 1, OP_NOT},
    [SpvOpBitReverse] = {INT, INT, 1, OP_REVERSE},
    [SpvOpBitCount] = {INT, INT, 1, .flags = SPECIAL},
};

static bool is_shift(SpvOp opcode) {
    return opcode >= SpvOpShiftRightLogical && opcode <= SpvOpShiftLeftLogical;
}

// A count of the width or more gives an undefined value, so reducing it first changes nothing, and is what MSL does.
// There a narrow scalar is promoted first, and a vector is not.
static IrValue shift(IrBuilder *builder, Operation operation, IrValue value, IrValue count, bool is_scalar) {
    uint32_t width = ir_width(builder, value), modulus = is_scalar && width < 32 ? 32 : width;
    IrValue too_far = ir_binary(builder, OP_ULT, ir_constant(builder, ir_width(builder, count), width - 1), count);
    count = ir_binary(builder, OP_AND, ir_convert(builder, OP_ZEXT, count, width),
                      ir_constant(builder, width, modulus - 1));
    return ir_poison_if(builder, too_far, ir_binary(builder, operation, value, count));
}

static IrValue cannot_divide(IrBuilder *builder, Operation operation, IrValue a, IrValue b) {
    uint32_t width = ir_width(builder, a);
    IrValue undefined = ir_binary(builder, OP_EQ, b, ir_constant(builder, width, 0));
    if (operation == OP_SDIV || operation == OP_SREM) {
        IrValue is_least = ir_binary(builder, OP_EQ, a, ir_constant(builder, width, (uint64_t)1 << (width - 1)));
        IrValue is_minus_one = ir_binary(builder, OP_EQ, b, ir_constant(builder, width, bits_mask(width)));
        uint64_t may_overflow; // an undefined dividend matters only if the divisor can be -1
        if (!ir_is_constant(builder, is_minus_one, &may_overflow) || may_overflow)
            undefined = ir_binary(builder, OP_OR, undefined, ir_binary(builder, OP_AND, is_least, is_minus_one));
    }
    return undefined;
}

static IrValue divide(SpirvShader *shader, SpvOp opcode, IrValue a, IrValue b) {
    IrBuilder *builder = shader->builder;
    Operation operation = rules[opcode].operation;
    uint32_t width = ir_width(builder, a);
    IrValue zero = ir_constant(builder, width, 0);
    if (shader->safety.checks_division)
        b = ir_select(builder, cannot_divide(builder, operation, a, b), ir_constant(builder, width, 1), b);
    ir_require(builder, ir_unary(builder, OP_NOT, cannot_divide(builder, operation, a, b)));
    IrValue result = ir_binary(builder, operation, a, b);
    if (operation != OP_SREM)
        return result;
    IrValue a_negative = ir_binary(builder, OP_SLT, a, zero), b_negative = ir_binary(builder, OP_SLT, b, zero);
    // [Vulkan, Precision of Individual Operations]: without maintenance8, a negative operand makes either undefined.
    if (!shader->world->has_maintenance8)
        return ir_poison_if(builder, ir_binary(builder, OP_OR, a_negative, b_negative), result);
    if (opcode == SpvOpSRem)
        return result;
    // [SPIR-V, OpSMod]: the result has the divisor's sign.
    IrValue is_exact = ir_binary(builder, OP_EQ, result, zero),
            is_alike = ir_binary(builder, OP_EQ, a_negative, b_negative);
    return ir_select(builder, ir_binary(builder, OP_OR, is_exact, is_alike), result,
                     ir_binary(builder, OP_ADD, result, b));
}

// A half that would be denormal becomes a zero of its sign.
static IrValue quantize(IrBuilder *builder, IrValue value) {
    IrValue half = ir_convert(builder, OP_FCONVERT, value, 16);
    IrValue kept = ir_binary(builder, OP_OR, ir_is_normal(builder, half), ir_is_infinite(builder, half));
    kept = ir_binary(builder, OP_OR, kept, ir_is_nan(builder, half));
    half = ir_select(builder, kept, half, ir_copy_sign(builder, ir_constant(builder, 16, 0), half));
    return ir_convert(builder, OP_FCONVERT, half, ir_width(builder, value));
}

static IrValue special_lane(SpirvShader *shader, SpvOp opcode, IrValue a, IrValue b, uint32_t width) {
    IrBuilder *builder = shader->builder;
    switch (opcode) {
    case SpvOpQuantizeToF16: return quantize(builder, a);
    case SpvOpIsNan: return ir_is_nan(builder, a);
    case SpvOpIsInf: return ir_is_infinite(builder, a);
    case SpvOpBitCount: return ir_convert(builder, OP_ZEXT, ir_unary(builder, OP_POPCOUNT, a), width);
    case SpvOpFRem: return ir_float_remainder(builder, a, b);
    case SpvOpFMod: {
        // NoContraction keeps an instruction apart from others, and says nothing of the steps within it.
        uint32_t outer = ir_guarantee(builder, 0);
        if (outer & GUARANTEE_NO_CONTRACTION)
            diagnostics_limit(shader->diagnostics, "NoContraction on OpFMod, which takes several operations in MSL");
        IrValue whole = ir_unary(builder, OP_FLOOR, ir_binary(builder, OP_FDIV, a, b));
        IrValue rest = ir_binary(builder, OP_FSUB, a, ir_binary(builder, OP_FMUL, b, whole));
        ir_guarantee(builder, outer);
        return rest;
    }
    default: return divide(shader, opcode, a, b);
    }
}

static IrValue lane_of(SpirvShader *shader, SpvOp opcode, IrValue a, IrValue b, uint32_t width) {
    IrBuilder *builder = shader->builder;
    const Rule *rule = &rules[opcode];
    if (rule->flags & SPECIAL)
        return special_lane(shader, opcode, a, b, width);
    if (opcode == SpvOpConvertFToU || opcode == SpvOpConvertFToS)
        shader->world->clamps_conversions |= ir_unclamped(builder, rule->operation, a, width) != a;
    if (!b)
        return opcode <= SpvOpFConvert ? ir_convert(builder, rule->operation, a, width)
                                       : ir_unary(builder, rule->operation, a);
    IrValue result =
        rule->flags & SWAPS ? ir_binary(builder, rule->operation, b, a) : ir_binary(builder, rule->operation, a, b);
    if (rule->flags & UNORDERED)
        return ir_binary(builder, OP_OR, ir_is_unordered(builder, a, b), result);
    return rule->flags & NEGATES ? ir_unary(builder, OP_NOT, result) : result;
}

static void lower_by_rule(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpvOp opcode = instruction->opcode;
    const Rule *rule = &rules[opcode];
    SpirvValue *result = shader_result_lanes(shader, instruction, rule->gives, 0);
    uint32_t lanes = result->type->scalars, width = result->type->width;
    bool keeps_width = rule->gives != BOOL && opcode > SpvOpFConvert && opcode != SpvOpBitCount;
    const SpirvValue *a = shader_lanes(shader, instruction, 0, rule->takes, lanes, keeps_width ? width : 0);
    const SpirvValue *b = NULL;
    if (rule->operands == 2)
        b = shader_lanes(shader, instruction, 1, rule->takes, lanes, is_shift(opcode) ? 0 : a->type->width);
    for (uint32_t i = 0; i < lanes; i++)
        result->at[i] = is_shift(opcode) ? shift(shader->builder, rule->operation, a->at[i], b->at[i], lanes == 1)
                                         : lane_of(shader, opcode, a->at[i], b ? b->at[i] : 0, width);
}

static IrValue field_operand(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index) {
    IrBuilder *builder = shader->builder;
    const SpirvValue *value = shader_lanes(shader, instruction, index, SpvOpTypeInt, 1, 0);
    IrValue narrow = ir_convert(builder, OP_ZEXT, value->at[0], 32);
    if (value->type->width <= 32)
        return narrow;
    return ir_poison_if(builder, ir_binary(builder, OP_ULT, ir_constant(builder, 64, 64), value->at[0]), narrow);
}

static void lower_bit_field(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeInt, 0);
    bool inserts = instruction->opcode == SpvOpBitFieldInsert;
    const IrValue *base = shader_operand_of(shader, instruction, 0, result->type);
    const IrValue *field = inserts ? shader_operand_of(shader, instruction, 1, result->type) : NULL;
    IrValue offset = field_operand(shader, instruction, 1 + inserts);
    IrValue count = field_operand(shader, instruction, 2 + inserts);
    bool is_signed = instruction->opcode == SpvOpBitFieldSExtract;
    for (uint32_t i = 0; i < result->type->scalars; i++)
        result->at[i] = field ? ir_insert_bits(shader->builder, base[i], field[i], offset, count)
                              : ir_extract_bits(shader->builder, base[i], offset, count, is_signed);
}

// The low half of a sum, a difference or a product, and what did not fit.
static void lower_extended(SpirvShader *shader, const SpirvInstruction *instruction, Operation low, Operation high) {
    IrBuilder *builder = shader->builder;
    SpirvValue *result = shader_result(shader, instruction);
    SpirvType *const *members = result->type->members;
    shader_expect(shader, instruction,
                  members && result->type->count == 2 && members[0] == members[1] &&
                      has_lanes_of(members[0], SpvOpTypeInt));
    uint32_t lanes = members[0]->scalars, width = members[0]->width;
    const IrValue *a = shader_operand_of(shader, instruction, 0, members[0]);
    const IrValue *b = shader_operand_of(shader, instruction, 1, members[0]);
    for (uint32_t i = 0; i < lanes; i++) {
        result->at[i] = ir_binary(builder, low, a[i], b[i]);
        IrValue rest = low == OP_ADD ? ir_binary(builder, high, result->at[i], ir_binary(builder, OP_UMAX, a[i], b[i]))
                                     : ir_binary(builder, high, a[i], b[i]);
        if (high == OP_ULT)
            rest = ir_select(builder, rest, ir_constant(builder, width, 1), ir_constant(builder, width, 0));
        result->at[lanes + i] = rest;
    }
}

static void lower_reduction(SpirvShader *shader, const SpirvInstruction *instruction, Operation operation) {
    const SpirvValue *vector = shader_lanes(shader, instruction, 0, SpvOpTypeBool, 0, 0);
    IrValue answer = ir_fold(shader->builder, operation, vector->at, vector->type->scalars);
    shader_result_lanes(shader, instruction, SpvOpTypeBool, 1)->at[0] = answer;
}

static bool has_plain_bits(const SpirvType *type) {
    if (type->kind == SpvOpTypePointer)
        return type->storage == SpvStorageClassPhysicalStorageBuffer;
    return has_lanes_of(type, SpvOpTypeInt) || has_lanes_of(type, SpvOpTypeFloat);
}

static void lower_bitcast(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *from = shader_operand(shader, instruction, 0);
    SpirvValue *result = shader_result(shader, instruction);
    const SpirvType *type = result->type;
    shader_expect(shader, instruction, has_plain_bits(type) && has_plain_bits(from->type));
    if (instruction->opcode == SpvOpBitcast) {
        shader_expect(shader, instruction, type->width * type->scalars == from->type->width * from->type->scalars);
        ir_bitcast(shader->builder, from->at, type->width, type->scalars, result->at);
    } else {
        shader_expect(shader, instruction, type->scalars == 1);
        result->at[0] = ir_convert(shader->builder, OP_ZEXT, from->at[0], type->width);
    }
}

bool shader_lower_arithmetic(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: lower_bit_field(shader, instruction); return true;
    case SpvOpIAddCarry: lower_extended(shader, instruction, OP_ADD, OP_ULT); return true;
    case SpvOpISubBorrow: lower_extended(shader, instruction, OP_SUB, OP_ULT); return true;
    case SpvOpUMulExtended: lower_extended(shader, instruction, OP_MUL, OP_UMUL_HIGH); return true;
    case SpvOpSMulExtended: lower_extended(shader, instruction, OP_MUL, OP_SMUL_HIGH); return true;
    case SpvOpAny: lower_reduction(shader, instruction, OP_OR); return true;
    case SpvOpAll: lower_reduction(shader, instruction, OP_AND); return true;
    case SpvOpBitcast:
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr: lower_bitcast(shader, instruction); return true;
    default:
        if ((uint32_t)instruction->opcode >= COUNT_OF(rules) || !rules[instruction->opcode].operands)
            return false;
        lower_by_rule(shader, instruction);
        return true;
    }
}

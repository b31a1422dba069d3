// Arithmetic, comparisons and conversions of scalars and vectors. In SPIR-V the opcode says how operands are read,
// whatever their types, so each is cast first. What wraps is computed unsigned: signed overflow is undefined in MSL.
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"

#include <spirv/unified1/GLSL.std.450.h>

// Short names for the tables.
#define U LANE_UNSIGNED
#define S LANE_SIGNED
#define F LANE_FLOAT
#define B LANE_BOOL

// In a pattern, $N is operand N read as `operands` says, #N is it as unsigned lanes of the result's width, @N is it as
// a uint, and $T is the result type. A pattern's value has the result's width and lanes, and the kind `result`.
typedef struct {
    const char *pattern;
    LaneKind operands;
    LaneKind result;
} Form;

static const Form core_forms[] = {
    [SpvOpConvertFToU] = {"$T($0)", F, U},
    [SpvOpConvertFToS] = {"$T($0)", F, S},
    [SpvOpConvertSToF] = {"$T($0)", S, F},
    [SpvOpConvertUToF] = {"$T($0)", U, F},
    [SpvOpUConvert] = {"$T($0)", U, U},
    [SpvOpSConvert] = {"$T($0)", S, S},
    [SpvOpFConvert] = {"$T($0)", F, F},
    [SpvOpSNegate] = {"$T(0) - $0", U, U},
    [SpvOpFNegate] = {"-$0", F, F},
    [SpvOpIAdd] = {"$0 + $1", U, U},
    [SpvOpFAdd] = {"$0 + $1", F, F},
    [SpvOpISub] = {"$0 - $1", U, U},
    [SpvOpFSub] = {"$0 - $1", F, F},
    [SpvOpIMul] = {"$0 * $1", U, U},
    [SpvOpFMul] = {"$0 * $1", F, F},
    [SpvOpUDiv] = {"$0 / $1", U, U},
    [SpvOpSDiv] = {"$0 / $1", S, S},
    [SpvOpFDiv] = {"$0 / $1", F, F},
    [SpvOpUMod] = {"$0 % $1", U, U},
    // With a negative operand these two are undefined in Vulkan, as `%` is in MSL.
    [SpvOpSRem] = {"$0 % $1", S, S},
    [SpvOpSMod] = {"$0 % $1", S, S},
    [SpvOpFRem] = {"fmod($0, $1)", F, F},
    [SpvOpFMod] = {"$0 - $1 * floor($0 / $1)", F, F},
    [SpvOpVectorTimesScalar] = {"$0 * $1", F, F},
    [SpvOpDot] = {"dot($0, $1)", F, F},
    [SpvOpAny] = {"any($0)", B, B},
    [SpvOpAll] = {"all($0)", B, B},
    [SpvOpIsNan] = {"isnan($0)", F, B},
    [SpvOpIsInf] = {"isinf($0)", F, B},
    [SpvOpLogicalEqual] = {"$0 == $1", B, B},
    [SpvOpLogicalNotEqual] = {"$0 != $1", B, B},
    [SpvOpLogicalOr] = {"$0 || $1", B, B},
    [SpvOpLogicalAnd] = {"$0 && $1", B, B},
    [SpvOpLogicalNot] = {"!$0", B, B},
    [SpvOpIEqual] = {"$0 == $1", U, B},
    [SpvOpINotEqual] = {"$0 != $1", U, B},
    [SpvOpUGreaterThan] = {"$0 > $1", U, B},
    [SpvOpSGreaterThan] = {"$0 > $1", S, B},
    [SpvOpUGreaterThanEqual] = {"$0 >= $1", U, B},
    [SpvOpSGreaterThanEqual] = {"$0 >= $1", S, B},
    [SpvOpULessThan] = {"$0 < $1", U, B},
    [SpvOpSLessThan] = {"$0 < $1", S, B},
    [SpvOpULessThanEqual] = {"$0 <= $1", U, B},
    [SpvOpSLessThanEqual] = {"$0 <= $1", S, B},
    [SpvOpFOrdEqual] = {"$0 == $1", F, B},
    [SpvOpFUnordEqual] = {"!($0 < $1 || $0 > $1)", F, B},
    [SpvOpFOrdNotEqual] = {"$0 < $1 || $0 > $1", F, B},
    [SpvOpFUnordNotEqual] = {"$0 != $1", F, B},
    [SpvOpFOrdLessThan] = {"$0 < $1", F, B},
    [SpvOpFUnordLessThan] = {"!($0 >= $1)", F, B},
    [SpvOpFOrdGreaterThan] = {"$0 > $1", F, B},
    [SpvOpFUnordGreaterThan] = {"!($0 <= $1)", F, B},
    [SpvOpFOrdLessThanEqual] = {"$0 <= $1", F, B},
    [SpvOpFUnordLessThanEqual] = {"!($0 > $1)", F, B},
    [SpvOpFOrdGreaterThanEqual] = {"$0 >= $1", F, B},
    [SpvOpFUnordGreaterThanEqual] = {"!($0 < $1)", F, B},
    [SpvOpShiftRightLogical] = {"$0 >> #1", U, U},
    [SpvOpShiftRightArithmetic] = {"$0 >> $T(#1)", S, S},
    [SpvOpShiftLeftLogical] = {"$0 << #1", U, U},
    [SpvOpBitwiseOr] = {"$0 | $1", U, U},
    [SpvOpBitwiseXor] = {"$0 ^ $1", U, U},
    [SpvOpBitwiseAnd] = {"$0 & $1", U, U},
    [SpvOpNot] = {"~$0", U, U},
    [SpvOpBitFieldInsert] = {"insert_bits($0, $1, @2, @3)", U, U},
    [SpvOpBitFieldSExtract] = {"extract_bits($0, @1, @2)", S, S},
    [SpvOpBitFieldUExtract] = {"extract_bits($0, @1, @2)", U, U},
    [SpvOpBitReverse] = {"reverse_bits($0)", U, U},
    [SpvOpBitCount] = {"$T(popcount($0))", U, U},
};

static const Form glsl_forms[] = {
    [GLSLstd450Round] = {"round($0)", F, F},
    [GLSLstd450RoundEven] = {"rint($0)", F, F},
    [GLSLstd450Trunc] = {"trunc($0)", F, F},
    [GLSLstd450FAbs] = {"abs($0)", F, F},
    [GLSLstd450SAbs] = {"abs($0)", S, S},
    [GLSLstd450FSign] = {"sign($0)", F, F},
    [GLSLstd450SSign] = {"clamp($0, $T(-1), $T(1))", S, S},
    [GLSLstd450Floor] = {"floor($0)", F, F},
    [GLSLstd450Ceil] = {"ceil($0)", F, F},
    [GLSLstd450Fract] = {"fract($0)", F, F},
    [GLSLstd450Sin] = {"sin($0)", F, F},
    [GLSLstd450Cos] = {"cos($0)", F, F},
    [GLSLstd450Tan] = {"tan($0)", F, F},
    [GLSLstd450Pow] = {"powr($0, $1)", F, F},
    [GLSLstd450Exp] = {"exp($0)", F, F},
    [GLSLstd450Log] = {"log($0)", F, F},
    [GLSLstd450Exp2] = {"exp2($0)", F, F},
    [GLSLstd450Log2] = {"log2($0)", F, F},
    [GLSLstd450Sqrt] = {"sqrt($0)", F, F},
    [GLSLstd450InverseSqrt] = {"rsqrt($0)", F, F},
    [GLSLstd450FMin] = {"fmin($0, $1)", F, F},
    [GLSLstd450UMin] = {"min($0, $1)", U, U},
    [GLSLstd450SMin] = {"min($0, $1)", S, S},
    [GLSLstd450FMax] = {"fmax($0, $1)", F, F},
    [GLSLstd450UMax] = {"max($0, $1)", U, U},
    [GLSLstd450SMax] = {"max($0, $1)", S, S},
    [GLSLstd450FClamp] = {"clamp($0, $1, $2)", F, F},
    [GLSLstd450UClamp] = {"clamp($0, $1, $2)", U, U},
    [GLSLstd450SClamp] = {"clamp($0, $1, $2)", S, S},
    [GLSLstd450FMix] = {"mix($0, $1, $2)", F, F},
    [GLSLstd450Step] = {"step($0, $1)", F, F},
    [GLSLstd450SmoothStep] = {"smoothstep($0, $1, $2)", F, F},
    [GLSLstd450Fma] = {"fma($0, $1, $2)", F, F},
    [GLSLstd450PackUnorm4x8] = {"pack_float_to_unorm4x8($0)", F, U},
    [GLSLstd450UnpackUnorm4x8] = {"unpack_unorm4x8_to_float($0)", U, F},
    [GLSLstd450Cross] = {"cross($0, $1)", F, F},
    [GLSLstd450FindILsb] = {"select($T(ctz($0)), $T(-1), $0 == 0u)", U, U},
    [GLSLstd450FindSMsb] = {"31 - clz($0 ^ ($0 >> 31))", S, S},
    [GLSLstd450FindUMsb] = {"31u - clz($0)", U, U},
};

static const char *expand_operand(Lowering *lowering, const Form *form, char mark, uint32_t id, Numeric result) {
    LaneKind kind = mark == '$' ? form->operands : LANE_UNSIGNED;
    const char *operand = value_as(lowering, id, kind);
    Numeric numeric = value_numeric(lowering, id);
    numeric.kind = kind;
    if (mark == '$')
        return operand;
    return numeric_convert(lowering, operand, numeric,
                           (Numeric){LANE_UNSIGNED, mark == '#' ? result.width : 32, numeric.lanes});
}

static const char *expand(Lowering *lowering, const Form *form, const uint32_t *operands, uint32_t type) {
    Numeric wanted = type_numeric(lowering, type);
    Numeric result = {form->result, wanted.width, wanted.lanes};
    Text text = {lowering->arena};
    for (const char *at = form->pattern; *at;) {
        size_t plain = strcspn(at, "$#@");
        text_append_span(&text, at, plain);
        at += plain;
        if (!*at)
            break;
        text_append(&text, at[1] == 'T' ? numeric_name(lowering, result)
                                        : expand_operand(lowering, form, at[0], operands[at[1] - '0'], result));
        at += 2;
    }
    return numeric_convert(lowering, text_string(&text), result, wanted);
}

static const char *extended_expression(Lowering *lowering, const SpirvInstruction *instruction) {
    const char *set = spirv_instruction_set(lowering->module, instruction);
    uint32_t number = OPERAND(instruction, instruction);
    if (strcmp(set, "GLSL.std.450") != 0)
        lowering_decline(lowering, "the reference translator lacks extended instructions other than GLSL.std.450");
    if (number >= COUNT_OF(glsl_forms) || !glsl_forms[number].pattern)
        lowering_decline(lowering, "the reference translator lacks GLSL.std.450 %s", spirv_enumerant_name(set, number));
    return expand(lowering, &glsl_forms[number], instruction->operands + 2, instruction->type);
}

// Metal's compiler fuses and reassociates nothing across a function that it does not optimize.
static const Form *exact_form(Lowering *lowering, SpvOp opcode) {
    static const Form sum = {"_exact_sum($0, $1)", F, F}, difference = {"_exact_difference($0, $1)", F, F},
                      product = {"_exact_product($0, $1)", F, F}, scaled = {"_exact_product($0, $T($1))", F, F};
    if (!lowering->has_exact_arithmetic)
        text_append(&lowering->declarations,
                    "template <typename T>\n[[clang::optnone]] T _exact_sum(T a, T b) { return a + b; }\n"
                    "template <typename T>\n[[clang::optnone]] T _exact_difference(T a, T b) { return a - b; }\n"
                    "template <typename T>\n[[clang::optnone]] T _exact_product(T a, T b) { return a * b; }\n\n");
    lowering->has_exact_arithmetic = true;
    switch (opcode) {
    case SpvOpFAdd: return &sum;
    case SpvOpFSub: return &difference;
    case SpvOpFMul: return &product;
    case SpvOpVectorTimesScalar: return &scaled;
    case SpvOpFMod:
    case SpvOpFRem: lowering_decline(lowering, "the reference translator lacks NoContraction on a remainder");
    default: return &core_forms[opcode];
    }
}

const char *arithmetic_expression(Lowering *lowering, const SpirvInstruction *instruction) {
    // Two ushort scalars are promoted to int, where their product can overflow.
    static const Form short_product = {"$T(@0 * @1)", U, U};
    // MSL's % is undefined for a negative operand.
#define REMAINDER "($0 - $0 / $1 * $1)"
    static const Form truncated = {REMAINDER, S, S}, floored = {"select(" REMAINDER ", " REMAINDER " + $1, " REMAINDER
                                                                " != 0 && ($0 < 0) != ($1 < 0))",
                                                                S, S};
#undef REMAINDER
    SpvOp opcode = instruction->opcode;
    if ((opcode == SpvOpSMod || opcode == SpvOpSRem) && options_get(lowering->options, OPTION_MAINTENANCE8))
        return expand(lowering, opcode == SpvOpSMod ? &floored : &truncated, instruction->operands, instruction->type);
    if (opcode == SpvOpExtInst)
        return extended_expression(lowering, instruction);
    if (opcode >= COUNT_OF(core_forms) || !core_forms[opcode].pattern)
        return NULL;
    const uint32_t *rounding = lowering_decoration(lowering, instruction->id, SpvDecorationFPRoundingMode);
    if (rounding && *rounding != SpvFPRoundingModeRTE)
        lowering_decline(lowering, "Metal's conversions round only to nearest");
    if (core_forms[opcode].result == F && lowering_decoration(lowering, instruction->id, SpvDecorationNoContraction))
        return expand(lowering, exact_form(lowering, opcode), instruction->operands, instruction->type);
    bool is_short_product = opcode == SpvOpIMul && type_numeric(lowering, instruction->type).width == 16;
    return expand(lowering, is_short_product ? &short_product : &core_forms[opcode], instruction->operands,
                  instruction->type);
}

static bool any_calls(const Form *forms, size_t count, const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < count; i++) {
        const char *pattern = forms[i].pattern;
        for (const char *at = pattern ? strstr(pattern, name) : NULL; at; at = strstr(at + 1, name))
            if (at[length] == '(' && (at == pattern || at[-1] == ' ' || at[-1] == '('))
                return true;
    }
    return false;
}

bool arithmetic_calls(const char *name) {
    return any_calls(core_forms, COUNT_OF(core_forms), name) || any_calls(glsl_forms, COUNT_OF(glsl_forms), name);
}

// Arithmetic, comparisons and conversions of scalars and vectors. In SPIR-V the opcode says how operands are read,
// whatever their types, so each is cast first. What wraps is computed unsigned: signed overflow is undefined in MSL.
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"
#include "spirv/newer.h"

#include <spirv/unified1/GLSL.std.450.h>

// Short names for the tables.
#define U LANE_UNSIGNED
#define S LANE_SIGNED
#define F LANE_FLOAT
#define B LANE_BOOL

static const Form core_forms[] = {
    [SpvOpConvertFToU] = {"$T($0)", F, U},
    [SpvOpConvertFToS] = {"$T($0)", F, S},
    [SpvOpConvertSToF] = {"$T($0)", S, F},
    [SpvOpConvertUToF] = {"$T($0)", U, F},
    [SpvOpUConvert] = {"$T($0)", U, U},
    [SpvOpSConvert] = {"$T($0)", S, S},
    [SpvOpFConvert] = {"$T($0)", F, F},
    [SpvOpQuantizeToF16] = {"$T(select($H($0), copysign($H(0), $H($0)), isfinite($H($0)) && !isnormal($H($0))))", F, F},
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
    [SpvOpFUnordEqual] = {"isunordered($0, $1) || $0 == $1", F, B},
    // It differs for a NaN, which Vulkan lets an implementation disregard, as Metal's compiler does.
    [SpvOpFOrdNotEqual] = {"$0 != $1", F, B},
    [SpvOpFUnordNotEqual] = {"$0 != $1", F, B},
    [SpvOpFOrdLessThan] = {"$0 < $1", F, B},
    [SpvOpFUnordLessThan] = {"isunordered($0, $1) || $0 < $1", F, B},
    [SpvOpFOrdGreaterThan] = {"$0 > $1", F, B},
    [SpvOpFUnordGreaterThan] = {"isunordered($0, $1) || $0 > $1", F, B},
    [SpvOpFOrdLessThanEqual] = {"$0 <= $1", F, B},
    [SpvOpFUnordLessThanEqual] = {"isunordered($0, $1) || $0 <= $1", F, B},
    [SpvOpFOrdGreaterThanEqual] = {"$0 >= $1", F, B},
    [SpvOpFUnordGreaterThanEqual] = {"isunordered($0, $1) || $0 >= $1", F, B},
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
    [SpvOpDPdx] = {"dfdx($0)", F, F},
    [SpvOpDPdy] = {"dfdy($0)", F, F},
    [SpvOpFwidth] = {"fwidth($0)", F, F},
    [SpvOpDPdxFine] = {"dfdx($0)", F, F},
    [SpvOpDPdyFine] = {"dfdy($0)", F, F},
    [SpvOpFwidthFine] = {"fwidth($0)", F, F},
    [SpvOpDPdxCoarse] = {"dfdx($0)", F, F},
    [SpvOpDPdyCoarse] = {"dfdy($0)", F, F},
    [SpvOpFwidthCoarse] = {"fwidth($0)", F, F},
};

// Metal's compiler fuses and reassociates nothing across a function that it does not optimize.
static const char exact_helpers[] =
    "template <typename T>\n[[clang::optnone]] T _exact_sum(T a, T b) { return a + b; }\n"
    "template <typename T>\n[[clang::optnone]] T _exact_difference(T a, T b) { return a - b; }\n"
    "template <typename T>\n[[clang::optnone]] T _exact_product(T a, T b) { return a * b; }";

static const Form exact_forms[] = {
    [SpvOpFAdd] = {"_exact_sum($0, $1)", F, F},
    [SpvOpFSub] = {"_exact_difference($0, $1)", F, F},
    [SpvOpFMul] = {"_exact_product($0, $1)", F, F},
    [SpvOpFMod] = {"_exact_difference($0, _exact_product($1, floor($0 / $1)))", F, F},
    [SpvOpVectorTimesScalar] = {"_exact_product($0, $T($1))", F, F},
};

static const Form glsl_forms[] = {
    [GLSLstd450Round] = {"round($0)", F, F},
    [GLSLstd450RoundEven] = {"rint($0)", F, F},
    [GLSLstd450Trunc] = {"trunc($0)", F, F},
    [GLSLstd450FAbs] = {"abs($0)", F, F},
    [GLSLstd450SAbs] = {"abs($0)", S, S},
    [GLSLstd450FSign] = {"sign($0)", F, F},
    [GLSLstd450SSign] = {"select(select($T(0), $T(1), $0 > $T(0)), $T(-1), $0 < $T(0))", S, S},
    [GLSLstd450Floor] = {"floor($0)", F, F},
    [GLSLstd450Ceil] = {"ceil($0)", F, F},
    [GLSLstd450Fract] = {"fract($0)", F, F},
    [GLSLstd450Radians] = {"$0 * 0.017453292519943295$F", F, F},
    [GLSLstd450Degrees] = {"$0 * 57.29577951308232$F", F, F},
    [GLSLstd450Sin] = {"sin($0)", F, F},
    [GLSLstd450Cos] = {"cos($0)", F, F},
    [GLSLstd450Tan] = {"tan($0)", F, F},
    [GLSLstd450Asin] = {"asin($0)", F, F},
    [GLSLstd450Acos] = {"acos($0)", F, F},
    [GLSLstd450Atan] = {"atan($0)", F, F},
    [GLSLstd450Sinh] = {"sinh($0)", F, F},
    [GLSLstd450Cosh] = {"cosh($0)", F, F},
    [GLSLstd450Tanh] = {"tanh($0)", F, F},
    [GLSLstd450Asinh] = {"asinh($0)", F, F},
    [GLSLstd450Acosh] = {"acosh($0)", F, F},
    [GLSLstd450Atanh] = {"atanh($0)", F, F},
    [GLSLstd450Atan2] = {"atan2($0, $1)", F, F},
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
    [GLSLstd450Ldexp] = {"ldexp($0, '1)", F, F},
    [GLSLstd450PackSnorm4x8] = {"pack_float_to_snorm4x8($0)", F, U},
    [GLSLstd450PackUnorm4x8] = {"pack_float_to_unorm4x8($0)", F, U},
    [GLSLstd450PackSnorm2x16] = {"pack_float_to_snorm2x16($0)", F, U},
    [GLSLstd450PackUnorm2x16] = {"pack_float_to_unorm2x16($0)", F, U},
    [GLSLstd450PackHalf2x16] = {"as_type<uint>(half2($0))", F, U},
    [GLSLstd450UnpackSnorm4x8] = {"unpack_snorm4x8_to_float($0)", U, F},
    [GLSLstd450UnpackUnorm4x8] = {"unpack_unorm4x8_to_float($0)", U, F},
    [GLSLstd450UnpackSnorm2x16] = {"unpack_snorm2x16_to_float($0)", U, F},
    [GLSLstd450UnpackUnorm2x16] = {"unpack_unorm2x16_to_float($0)", U, F},
    [GLSLstd450UnpackHalf2x16] = {"float2(as_type<half2>($0))", U, F},
    [GLSLstd450Length] = {"length($0)", F, F},
    [GLSLstd450Distance] = {"distance($0, $1)", F, F},
    [GLSLstd450Cross] = {"cross($0, $1)", F, F},
    [GLSLstd450Normalize] = {"normalize($0)", F, F},
    [GLSLstd450FaceForward] = {"faceforward($0, $1, $2)", F, F},
    [GLSLstd450Reflect] = {"reflect($0, $1)", F, F},
    [GLSLstd450Refract] = {"refract($0, $1, $E($2))", F, F},
    [GLSLstd450FindILsb] = {"select($T(ctz($0)), $T(-1), $0 == 0u)", U, U},
    [GLSLstd450FindSMsb] = {"31 - clz($0 ^ ($0 >> 31))", S, S},
    [GLSLstd450FindUMsb] = {"31u - clz($0)", U, U},
    [GLSLstd450NMin] = {"$Pfmin($0, $1)", F, F},
    [GLSLstd450NMax] = {"$Pfmax($0, $1)", F, F},
    [GLSLstd450NClamp] = {"$Pfmin($Pfmax($0, $1), $2)", F, F},
};

// Metal's geometric functions take only vectors. These are the formulas of GLSL.std.450, for one lane.
#define REFRACTED "($T(1) - $T($2) * $T($2) * ($T(1) - ($1 * $0) * ($1 * $0)))"
static const Form scalar_forms[] = {
    [GLSLstd450Length] = {"abs($0)", F, F},
    [GLSLstd450Distance] = {"abs($0 - $1)", F, F},
    [GLSLstd450Normalize] = {"sign($0)", F, F},
    [GLSLstd450FaceForward] = {"select(-$0, $0, $2 * $1 < $T(0))", F, F},
    [GLSLstd450Reflect] = {"$0 - $T(2) * $0 * $1 * $1", F, F},
    [GLSLstd450Refract] = {"select($T($2) * $0 - ($T($2) * ($1 * $0) + sqrt(" REFRACTED ")) * $1, $T(0), " REFRACTED
                           " < $T(0))",
                           F, F},
};
#undef REFRACTED

// SPV_AMD_shader_trinary_minmax, by number.
static const Form trinary_forms[] = {
    [1] = {"min(min($0, $1), $2)", F, F},
    {"min(min($0, $1), $2)", U, U},
    {"min(min($0, $1), $2)", S, S},
    {"max(max($0, $1), $2)", F, F},
    {"max(max($0, $1), $2)", U, U},
    {"max(max($0, $1), $2)", S, S},
#define MIDDLE "max(min($0, $1), min(max($0, $1), $2))"
    {MIDDLE, F, F},
    {MIDDLE, U, U},
    {MIDDLE, S, S},
#undef MIDDLE
};

// SPV_INTEL_shader_integer_functions2
#define INTEL(name) [SpvOp##name##INTEL - SpvOpUCountLeadingZerosINTEL]
static const Form intel_forms[] = {
    INTEL(UCountLeadingZeros) = {"clz($0)", U, U},
    INTEL(UCountTrailingZeros) = {"ctz($0)", U, U},
    INTEL(AbsISub) = {"absdiff($0, $1)", S, U},
    INTEL(AbsUSub) = {"absdiff($0, $1)", U, U},
    INTEL(IAddSat) = {"addsat($0, $1)", S, S},
    INTEL(UAddSat) = {"addsat($0, $1)", U, U},
    INTEL(IAverage) = {"hadd($0, $1)", S, S},
    INTEL(UAverage) = {"hadd($0, $1)", U, U},
    INTEL(IAverageRounded) = {"rhadd($0, $1)", S, S},
    INTEL(UAverageRounded) = {"rhadd($0, $1)", U, U},
    INTEL(ISubSat) = {"subsat($0, $1)", S, S},
    INTEL(USubSat) = {"subsat($0, $1)", U, U},
    INTEL(IMul32x16) = {"$0 * $T(extract_bits('1, 0u, 16u))", U, U},
    INTEL(UMul32x16) = {"$0 * ($1 & 65535u)", U, U},
};
#undef INTEL

// An instruction with two results. Where the second has no pattern, the first's function writes it.
typedef struct {
    uint32_t number; // the opcode; or with `is_glsl`, the extended instruction
    bool is_glsl;
    Form first, second;
} Pair;

static const Pair pairs[] = {
    {SpvOpIAddCarry, false, {"$0 + $1", U, U}, {"$T($T($0 + $1) < $0)", U, U}},
    {SpvOpISubBorrow, false, {"$0 - $1", U, U}, {"$T($0 < $1)", U, U}},
    {SpvOpUMulExtended, false, {"$0 * $1", U, U}, {"mulhi($0, $1)", U, U}},
    {SpvOpSMulExtended, false, {"$0 * $1", U, U}, {"mulhi($0, $1)", S, S}},
    {GLSLstd450Modf, true, {"modf($0, $R)", F, F}, {.result = F}},
    {GLSLstd450ModfStruct, true, {"modf($0, $R)", F, F}, {.result = F}},
    {GLSLstd450Frexp, true, {"frexp($0, $R)", F, F}, {.result = S}},
    {GLSLstd450FrexpStruct, true, {"frexp($0, $R)", F, F}, {.result = S}},
};

#define FORM_IN(table, index) ((uint32_t)(index) < COUNT_OF(table) && (table)[index].pattern ? &(table)[index] : NULL)

static const char *expand_operand(Lowering *lowering, const Form *form, char mark, uint32_t id, Numeric result) {
    LaneKind kind = mark == '$' ? form->operands : mark == '\'' ? S : U;
    const char *operand = value_as(lowering, id, kind);
    Numeric numeric = value_numeric(lowering, id);
    numeric.kind = kind;
    if (mark == '$')
        return operand;
    return numeric_convert(lowering, operand, numeric, (Numeric){kind, mark == '#' ? result.width : 32, numeric.lanes});
}

static const char *expand_letter(Lowering *lowering, char letter, Numeric result, const char *second) {
    switch (letter) {
    case 'T': return numeric_name(lowering, result);
    case 'E': return numeric_name(lowering, (Numeric){result.kind, result.width, 1});
    case 'F': return result.width == 16 ? "h" : "f";
    case 'P': return result.width == 16 ? "" : "precise::"; // that namespace has only floats
    case 'H': return numeric_name(lowering, (Numeric){F, 16, result.lanes});
    case 'G': return subgroup_prefix(lowering);
    case 'L': return extra_use(lowering, EXTRA_LANE);
    case 'S': return extra_use(lowering, EXTRA_SUBGROUP_SIZE);
    default: return second;
    }
}

const char *form_expand(Lowering *lowering, const Form *form, const uint32_t *operands, uint32_t type,
                        const char *second) {
    Numeric wanted = type_numeric(lowering, type);
    Numeric result = {form->result, wanted.width, wanted.lanes};
    Text text = {lowering->arena};
    for (const char *at = form->pattern; *at;) {
        size_t plain = strcspn(at, "$#@'");
        text_append_span(&text, at, plain);
        at += plain;
        if (!*at)
            break;
        text_append(&text, at[1] > '9' ? expand_letter(lowering, at[1], result, second)
                                       : expand_operand(lowering, form, at[0], operands[at[1] - '0'], result));
        at += 2;
    }
    return numeric_convert(lowering, text_string(&text), result, wanted);
}

uint32_t arithmetic_glsl_number(Lowering *lowering, const SpirvInstruction *instruction) {
    return strcmp(spirv_instruction_set(lowering->module, instruction), "GLSL.std.450") == 0
               ? OPERAND(instruction, instruction)
               : 0;
}

static const char *extended_expression(Lowering *lowering, const SpirvInstruction *instruction) {
    uint32_t number = arithmetic_glsl_number(lowering, instruction);
    if (strcmp(spirv_instruction_set(lowering->module, instruction), "SPV_AMD_shader_trinary_minmax") == 0 &&
        FORM_IN(trinary_forms, OPERAND(instruction, instruction)))
        return form_expand(lowering, &trinary_forms[OPERAND(instruction, instruction)], instruction->operands + 2,
                           instruction->type, NULL);
    if (!number)
        lowering_decline(lowering, "the reference translator lacks this set of extended instructions");
    const Form *form = FORM_IN(glsl_forms, number);
    if (!form)
        lowering_decline(lowering, "the reference translator lacks GLSL.std.450 %s",
                         spirv_enumerant_name("GLSL.std.450", number));
    if (FORM_IN(scalar_forms, number) && value_numeric(lowering, instruction->operands[2]).lanes == 1)
        form = &scalar_forms[number];
    return form_expand(lowering, form, instruction->operands + 2, instruction->type, NULL);
}

// Whether the instruction may not be contracted. If so, it declares the helpers.
static bool is_exact(Lowering *lowering, uint32_t id) {
    if (!lowering->never_contracts && !lowering_decoration(lowering, id, SpvDecorationNoContraction) &&
        !lowering_decoration(lowering, id, SpvDecorationFPFastMathMode))
        return false;
    lowering_declare(lowering, exact_helpers);
    return true;
}

const char *arithmetic_float(Lowering *lowering, const char *left, char sign, const char *right) {
    if (!is_exact(lowering, lowering->instruction->id))
        return lowering_format(lowering, "(%s %c %s)", left, sign, right);
    return lowering_format(lowering, "_exact_%s(%s, %s)",
                           sign == '+'   ? "sum"
                           : sign == '-' ? "difference"
                                         : "product",
                           left, right);
}

const char *arithmetic_dot(Lowering *lowering, Place left, Place right) {
    if (!is_exact(lowering, lowering->instruction->id))
        return lowering_format(lowering, "dot(%s, %s)", left.text, right.text);
    const char *sum = NULL;
    for (uint32_t i = 0; i < type_length(lowering, left.type); i++) {
        const char *term =
            arithmetic_float(lowering, place_part(lowering, left, i).text, '*', place_part(lowering, right, i).text);
        sum = sum ? arithmetic_float(lowering, sum, '+', term) : term;
    }
    return sum;
}

// A lane of one side of an integer dot product, extended and then unsigned. A scalar holds four bytes.
static const char *dot_factor(Lowering *lowering, uint32_t id, uint32_t lane, LaneKind kind, Numeric sum) {
    Numeric given = value_numeric(lowering, id);
    Numeric lanes = given.lanes > 1 ? (Numeric){kind, given.width, given.lanes} : (Numeric){kind, 8, 4};
    return lowering_format(lowering, "%s(%s.%c)", numeric_name(lowering, sum),
                           numeric_reinterpret(lowering, value_of(lowering, id), given, lanes), "xyzw"[lane]);
}

static const char *integer_dot(Lowering *lowering, const SpirvInstruction *dot) {
    // The opcodes come as signed, unsigned and mixed; then again, with a saturating addition.
    uint32_t signs = (dot->opcode - SpvOpSDot) % 3, lanes = value_numeric(lowering, dot->operands[0]).lanes;
    Numeric result = type_numeric(lowering, dot->type), sum = {U, result.width > 32 ? 64 : 32, 1};
    Text text = {lowering->arena};
    for (uint32_t i = 0; i < (lanes > 1 ? lanes : 4); i++)
        text_format(&text, "%s%s * %s", i ? " + " : "",
                    dot_factor(lowering, dot->operands[0], i, signs == 1 ? U : S, sum),
                    dot_factor(lowering, dot->operands[1], i, signs == 0 ? S : U, sum));
    if (dot->opcode < SpvOpSDotAccSat)
        return numeric_convert(lowering, text_string(&text), sum, result);
    Numeric saturated = {signs == 1 ? U : S, result.width, 1};
    const char *total =
        lowering_format(lowering, "addsat(%s, %s)", numeric_convert(lowering, text_string(&text), sum, saturated),
                        value_as(lowering, dot->operands[2], saturated.kind));
    return numeric_convert(lowering, total, saturated, result);
}

// Two ushort scalars are promoted to int, where their product can overflow.
static const Form short_product = {"$T(@0 * @1)", U, U};

static const Form *core_form(Lowering *lowering, const SpirvInstruction *instruction) {
    static const Form ordered_inequality = {"isordered($0, $1) && $0 != $1", F, B};
    // MSL's % is undefined for a negative operand.
#define REMAINDER "($0 - $0 / $1 * $1)"
    static const Form truncated = {REMAINDER, S, S};
    static const Form floored = {
        "select($T" REMAINDER ", $T(" REMAINDER " + $1), " REMAINDER " != 0 && ($0 < 0) != ($1 < 0))", S, S};
#undef REMAINDER
    SpvOp opcode = instruction->opcode;
    if ((opcode == SpvOpSMod || opcode == SpvOpSRem) && lowering->target->has_maintenance8)
        return opcode == SpvOpSMod ? &floored : &truncated;
    if (opcode == SpvOpIMul && type_numeric(lowering, instruction->type).width == 16)
        return &short_product;
    if (opcode == SpvOpFOrdNotEqual &&
        (lowering->keeps_nans || lowering_decoration(lowering, instruction->id, SpvDecorationFPFastMathMode)))
        return &ordered_inequality;
    if (opcode >= SpvOpUCountLeadingZerosINTEL)
        return FORM_IN(intel_forms, opcode - SpvOpUCountLeadingZerosINTEL);
    if (opcode == SPIRV_OP_FMA)
        return &glsl_forms[GLSLstd450Fma];
    return FORM_IN(exact_forms, opcode) && is_exact(lowering, instruction->id) ? &exact_forms[opcode]
                                                                               : FORM_IN(core_forms, opcode);
}

const char *arithmetic_expression(Lowering *lowering, const SpirvInstruction *instruction) {
    SpvOp opcode = instruction->opcode;
    if (opcode == SpvOpExtInst)
        return extended_expression(lowering, instruction);
    if (opcode >= SpvOpSDot && opcode <= SpvOpSUDotAccSat)
        return integer_dot(lowering, instruction);
    if (opcode == SpvOpDot)
        return arithmetic_dot(lowering, place_of_value(lowering, instruction->operands[0]),
                              place_of_value(lowering, instruction->operands[1]));
    const Form *form = core_form(lowering, instruction);
    if (!form)
        return NULL;
    const uint32_t *rounding = lowering_decoration(lowering, instruction->id, SpvDecorationFPRoundingMode);
    if (rounding && *rounding != SpvFPRoundingModeRTE)
        lowering_decline(lowering, "Metal's conversions round only to nearest");
    return form_expand(lowering, form, instruction->operands, instruction->type, NULL);
}

static void lower_pair(Lowering *lowering, const Pair *pair, const uint32_t *operands) {
    Place whole = {line_declare(lowering), lowering->instruction->type, "thread"};
    bool is_struct = type_is_aggregate(lowering, whole.type);
    Place first = is_struct ? place_part(lowering, whole, 0) : whole;
    Place target = is_struct ? place_part(lowering, whole, 1) : place_of(lowering, operands[1]);
    Place second = {NULL, target.type, "thread"};
    const char *written = NULL;
    Numeric numeric = type_numeric(lowering, first.type);
    if (pair->is_glsl) {
        Numeric own = {pair->second.result, pair->second.result == F ? numeric.width : 32, numeric.lanes};
        written = name_fresh(lowering, "second");
        line_add(lowering, "%s %s;", numeric_name(lowering, own), written);
        second.text = numeric_convert(lowering, written, own, type_numeric(lowering, target.type));
    } else {
        second.text = form_expand(lowering, &pair->second, operands, target.type, NULL);
    }
    bool is_short_product = numeric.width == 16 && strcmp(pair->first.pattern, core_forms[SpvOpIMul].pattern) == 0;
    line_add(lowering, "%s = %s;", first.text,
             form_expand(lowering, is_short_product ? &short_product : &pair->first, operands, first.type, written));
    place_store(lowering, target, second);
}

bool arithmetic_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    uint32_t glsl = arithmetic_glsl_number(lowering, instruction);
    for (const Pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
        if (pair->number == (pair->is_glsl ? glsl : instruction->opcode)) {
            lower_pair(lowering, pair, instruction->operands + (glsl ? 2 : 0));
            return true;
        }
    }
    return false;
}

static bool any_calls(const Form *forms, size_t count, const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < count; i++) {
        const char *pattern = forms[i].pattern;
        for (const char *at = pattern ? strstr(pattern, name) : NULL; at; at = strstr(at + 1, name))
            if (at[length] == '(' && (at == pattern || strchr(" (!", at[-1])))
                return true;
    }
    return false;
}

bool arithmetic_calls(const char *name) {
    bool calls = any_calls(core_forms, COUNT_OF(core_forms), name) ||
                 any_calls(glsl_forms, COUNT_OF(glsl_forms), name) ||
                 any_calls(intel_forms, COUNT_OF(intel_forms), name);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        calls |= any_calls(&pairs[i].first, 1, name) || any_calls(&pairs[i].second, 1, name);
    return calls;
}

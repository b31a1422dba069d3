// The table behind signatures.h.
#include "fuzzers/mutate/signatures.h"

#include "spirv/grammar.h"
#include "spirv/newer.h"

#include <ctype.h>
#include <spirv/unified1/AMD_shader_trinary_minmax.h>
#include <spirv/unified1/GLSL.std.450.h>

enum {
    FLOATS = DOMAIN_FLOAT,
    COLUMNS = FLOATS | DOMAIN_VECTOR,
    FRAGMENTS = FLOATS | DOMAIN_32 | DOMAIN_FRAGMENT,
    INTEGERS = DOMAIN_UINT | DOMAIN_INT,
    NUMBERS = FLOATS | INTEGERS,
    ANY = NUMBERS | DOMAIN_BOOL,
};

// values.c builds these itself, in any module.
#define FEATURE_BASIC FEATURE_KINDS

#define NUMBER_CORE(name) SpvOp##name
#define NUMBER_NEWER(name) SPIRV_OP_##name
#define SET_NEWER SET_CORE
#define NUMBER_STANDARD(name) GLSLstd450##name
#define NUMBER_TRINARY(name) AMD_shader_trinary_minmax##name

// X(set, name, form, domain, feature)
// clang-format off
#define SIGNATURES(X) \
    /* Floats */ \
    X(CORE, FAdd, "T:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FSub, "T:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FMul, "T:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FDiv, "T:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FRem, "T:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FMod, "T:TT", FLOATS, FLOAT_MATH) \
    X(NEWER, FMA, "T:TTT", FLOATS, FLOAT_MATH) \
    X(CORE, FNegate, "T:T", FLOATS, FLOAT_MATH) \
    X(CORE, QuantizeToF16, "T:T", FLOATS | DOMAIN_32, FLOAT_MATH) \
    X(CORE, FOrdEqual, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FUnordEqual, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FOrdNotEqual, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FUnordNotEqual, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FOrdLessThan, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FUnordLessThan, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FOrdGreaterThan, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FUnordGreaterThan, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FOrdLessThanEqual, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FUnordLessThanEqual, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FOrdGreaterThanEqual, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, FUnordGreaterThanEqual, "B:TT", FLOATS, FLOAT_MATH) \
    X(CORE, IsNan, "B:T", FLOATS, FLOAT_MATH) \
    X(CORE, IsInf, "B:T", FLOATS, FLOAT_MATH) \
    X(CORE, ConvertSToF, "T:N", FLOATS, FLOAT_MATH) \
    X(CORE, ConvertUToF, "T:N", FLOATS, FLOAT_MATH) \
    X(CORE, ConvertFToS, "T:r", DOMAIN_INT, FLOAT_MATH) \
    X(CORE, ConvertFToU, "T:r", DOMAIN_UINT, FLOAT_MATH) \
    X(CORE, FConvert, "T:H", FLOATS, HALF) \
    X(CORE, VectorTimesScalar, "T:TS", COLUMNS, FLOAT_MATH) \
    X(CORE, Dot, "S:TT", COLUMNS, FLOAT_MATH) \
    X(CORE, VectorInsertDynamic, "T:TSi", NUMBERS | DOMAIN_VECTOR, FLOAT_MATH) \
    X(STANDARD, Round, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, RoundEven, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Trunc, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, FAbs, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, FSign, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Floor, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Ceil, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Fract, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Radians, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Degrees, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Sin, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Cos, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Tan, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Asin, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Acos, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Atan, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Sinh, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Cosh, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Tanh, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Asinh, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Acosh, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Atanh, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Exp, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Log, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Exp2, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Log2, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Sqrt, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, InverseSqrt, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Normalize, "T:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Atan2, "T:TT", FLOATS, STANDARD_MATH) \
    X(STANDARD, Pow, "T:TT", FLOATS, STANDARD_MATH) \
    X(STANDARD, FMin, "T:TT", FLOATS, STANDARD_MATH) \
    X(STANDARD, FMax, "T:TT", FLOATS, STANDARD_MATH) \
    X(STANDARD, NMin, "T:TT", FLOATS, STANDARD_MATH) \
    X(STANDARD, NMax, "T:TT", FLOATS, STANDARD_MATH) \
    X(STANDARD, Step, "T:TT", FLOATS, STANDARD_MATH) \
    X(STANDARD, Reflect, "T:TT", FLOATS, STANDARD_MATH) \
    X(STANDARD, FMix, "T:TTT", FLOATS, STANDARD_MATH) \
    X(STANDARD, Fma, "T:TTT", FLOATS, STANDARD_MATH) \
    X(STANDARD, FaceForward, "T:TTT", FLOATS, STANDARD_MATH) \
    X(STANDARD, FClamp, "T:Tlh", FLOATS, STANDARD_MATH) \
    X(STANDARD, NClamp, "T:Tlh", FLOATS, STANDARD_MATH) \
    X(STANDARD, SmoothStep, "T:lhT", FLOATS, STANDARD_MATH) \
    X(STANDARD, Length, "S:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Distance, "S:TT", FLOATS, STANDARD_MATH) \
    X(STANDARD, Cross, "T:TT", FLOATS | DOMAIN_THREE, STANDARD_MATH) \
    X(STANDARD, Refract, "T:TTS", FLOATS, STANDARD_MATH) \
    X(STANDARD, Modf, "T:T&", FLOATS, STANDARD_MATH) \
    X(STANDARD, ModfStruct, "D:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Frexp, "T:T^", FLOATS, STANDARD_MATH) \
    X(STANDARD, FrexpStruct, "X:T", FLOATS, STANDARD_MATH) \
    X(STANDARD, Ldexp, "T:Te", FLOATS, STANDARD_MATH) \
    X(STANDARD, PackSnorm4x8, "U:4", FLOATS, PACKING) \
    X(STANDARD, PackUnorm4x8, "U:4", FLOATS, PACKING) \
    X(STANDARD, PackSnorm2x16, "U:2", FLOATS, PACKING) \
    X(STANDARD, PackUnorm2x16, "U:2", FLOATS, PACKING) \
    X(STANDARD, PackHalf2x16, "U:2", FLOATS, PACKING) \
    X(STANDARD, UnpackSnorm4x8, "4:U", FLOATS, PACKING) \
    X(STANDARD, UnpackUnorm4x8, "4:U", FLOATS, PACKING) \
    X(STANDARD, UnpackSnorm2x16, "2:U", FLOATS, PACKING) \
    X(STANDARD, UnpackUnorm2x16, "2:U", FLOATS, PACKING) \
    X(STANDARD, UnpackHalf2x16, "2:U", FLOATS, PACKING) \
    /* Matrices */ \
    X(CORE, MatrixTimesScalar, "M:MS", COLUMNS, MATRIX) \
    X(CORE, VectorTimesMatrix, "V:TM", COLUMNS, MATRIX) \
    X(CORE, MatrixTimesVector, "T:MV", COLUMNS, MATRIX) \
    X(CORE, MatrixTimesMatrix, "P:MR", COLUMNS, MATRIX) \
    X(CORE, OuterProduct, "M:TV", COLUMNS, MATRIX) \
    X(CORE, Transpose, "W:M", COLUMNS, MATRIX) \
    X(STANDARD, Determinant, "S:Q", COLUMNS, MATRIX) \
    X(STANDARD, MatrixInverse, "Q:Q", COLUMNS, MATRIX) \
    /* Integers and bools */ \
    X(CORE, SRem, "T:pd", INTEGERS, INTEGER_MATH) \
    X(CORE, SMod, "T:pd", INTEGERS, INTEGER_MATH) \
    X(CORE, BitFieldInsert, "T:TTon", INTEGERS | DOMAIN_32, INTEGER_MATH) \
    X(CORE, BitFieldSExtract, "T:Ton", INTEGERS | DOMAIN_32, INTEGER_MATH) \
    X(CORE, BitFieldUExtract, "T:Ton", INTEGERS | DOMAIN_32, INTEGER_MATH) \
    X(CORE, BitCount, "T:T", INTEGERS | DOMAIN_32, INTEGER_MATH) \
    X(CORE, BitReverse, "T:T", INTEGERS | DOMAIN_32, INTEGER_MATH) \
    X(CORE, IAddCarry, "D:TT", DOMAIN_UINT, INTEGER_MATH) \
    X(CORE, ISubBorrow, "D:TT", DOMAIN_UINT, INTEGER_MATH) \
    X(CORE, UMulExtended, "D:TT", DOMAIN_UINT, INTEGER_MATH) \
    X(CORE, SMulExtended, "D:TT", INTEGERS, INTEGER_MATH) \
    X(CORE, Any, "Z:T", DOMAIN_BOOL | DOMAIN_VECTOR, INTEGER_MATH) \
    X(CORE, All, "Z:T", DOMAIN_BOOL | DOMAIN_VECTOR, INTEGER_MATH) \
    X(CORE, LogicalEqual, "T:TT", DOMAIN_BOOL, INTEGER_MATH) \
    X(CORE, LogicalNotEqual, "T:TT", DOMAIN_BOOL, INTEGER_MATH) \
    X(CORE, LogicalAnd, "T:TT", DOMAIN_BOOL, INTEGER_MATH) \
    X(CORE, LogicalOr, "T:TT", DOMAIN_BOOL, INTEGER_MATH) \
    X(CORE, LogicalNot, "T:T", DOMAIN_BOOL, INTEGER_MATH) \
    X(CORE, ExpectKHR, "T:TT", INTEGERS | DOMAIN_BOOL, INTEGER_MATH) \
    X(STANDARD, UMin, "T:YY", INTEGERS, BASIC) \
    X(STANDARD, UMax, "T:YY", INTEGERS, BASIC) \
    X(STANDARD, SMin, "T:YY", INTEGERS, BASIC) \
    X(STANDARD, SMax, "T:YY", INTEGERS, BASIC) \
    X(STANDARD, SAbs, "T:Y", INTEGERS, BASIC) \
    X(STANDARD, SSign, "T:Y", INTEGERS, INTEGER_MATH) \
    X(STANDARD, UClamp, "T:Ylh", INTEGERS, INTEGER_MATH) \
    X(STANDARD, SClamp, "T:Ylh", INTEGERS, INTEGER_MATH) \
    X(STANDARD, FindILsb, "T:Y", INTEGERS | DOMAIN_32, INTEGER_MATH) \
    X(STANDARD, FindSMsb, "T:Y", INTEGERS | DOMAIN_32, INTEGER_MATH) \
    X(STANDARD, FindUMsb, "T:Y", INTEGERS | DOMAIN_32, INTEGER_MATH) \
    X(CORE, SDot, "A:TTf", DOMAIN_INT | DOMAIN_BYTES, DOT_PRODUCT) \
    X(CORE, UDot, "A:TTf", DOMAIN_UINT | DOMAIN_BYTES, DOT_PRODUCT) \
    X(CORE, SUDot, "A:TTf", DOMAIN_UINT | DOMAIN_BYTES, DOT_PRODUCT) \
    X(CORE, SDotAccSat, "A:TTAf", DOMAIN_INT | DOMAIN_BYTES, DOT_PRODUCT) \
    X(CORE, UDotAccSat, "A:TTAf", DOMAIN_UINT | DOMAIN_BYTES, DOT_PRODUCT) \
    X(CORE, SUDotAccSat, "A:TTAf", DOMAIN_UINT | DOMAIN_BYTES, DOT_PRODUCT) \
    /* Vendors' extensions */ \
    X(CORE, UCountLeadingZerosINTEL, "T:T", DOMAIN_UINT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, UCountTrailingZerosINTEL, "T:T", DOMAIN_UINT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, AbsUSubINTEL, "T:TT", DOMAIN_UINT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, UAddSatINTEL, "T:TT", DOMAIN_UINT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, UAverageINTEL, "T:TT", DOMAIN_UINT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, UAverageRoundedINTEL, "T:TT", DOMAIN_UINT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, USubSatINTEL, "T:TT", DOMAIN_UINT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, UMul32x16INTEL, "T:TT", DOMAIN_UINT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, IAddSatINTEL, "T:TT", DOMAIN_INT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, IAverageINTEL, "T:TT", DOMAIN_INT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, IAverageRoundedINTEL, "T:TT", DOMAIN_INT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, ISubSatINTEL, "T:TT", DOMAIN_INT | DOMAIN_32, VENDOR_MATH) \
    X(CORE, IMul32x16INTEL, "T:TT", DOMAIN_INT | DOMAIN_32, VENDOR_MATH) \
    X(TRINARY, FMin3AMD, "T:TTT", FLOATS, VENDOR_MATH) \
    X(TRINARY, FMax3AMD, "T:TTT", FLOATS, VENDOR_MATH) \
    X(TRINARY, FMid3AMD, "T:TTT", FLOATS, VENDOR_MATH) \
    X(TRINARY, UMin3AMD, "T:TTT", DOMAIN_UINT, VENDOR_MATH) \
    X(TRINARY, UMax3AMD, "T:TTT", DOMAIN_UINT, VENDOR_MATH) \
    X(TRINARY, UMid3AMD, "T:TTT", DOMAIN_UINT, VENDOR_MATH) \
    X(TRINARY, SMin3AMD, "T:TTT", DOMAIN_INT, VENDOR_MATH) \
    X(TRINARY, SMax3AMD, "T:TTT", DOMAIN_INT, VENDOR_MATH) \
    X(TRINARY, SMid3AMD, "T:TTT", DOMAIN_INT, VENDOR_MATH) \
    /* Fragments */ \
    X(CORE, DPdx, "T:T", FRAGMENTS | DOMAIN_TOGETHER, DERIVATIVE) \
    X(CORE, DPdy, "T:T", FRAGMENTS | DOMAIN_TOGETHER, DERIVATIVE) \
    X(CORE, Fwidth, "T:T", FRAGMENTS | DOMAIN_TOGETHER, DERIVATIVE) \
    X(CORE, DPdxFine, "T:T", FRAGMENTS | DOMAIN_TOGETHER, DERIVATIVE) \
    X(CORE, DPdyFine, "T:T", FRAGMENTS | DOMAIN_TOGETHER, DERIVATIVE) \
    X(CORE, FwidthFine, "T:T", FRAGMENTS | DOMAIN_TOGETHER, DERIVATIVE) \
    X(CORE, DPdxCoarse, "T:T", FRAGMENTS | DOMAIN_TOGETHER, DERIVATIVE) \
    X(CORE, DPdyCoarse, "T:T", FRAGMENTS | DOMAIN_TOGETHER, DERIVATIVE) \
    X(CORE, FwidthCoarse, "T:T", FRAGMENTS | DOMAIN_TOGETHER, DERIVATIVE) \
    X(STANDARD, InterpolateAtCentroid, "T:@", FRAGMENTS, PULL_INTERPOLATION) \
    X(STANDARD, InterpolateAtSample, "T:@j", FRAGMENTS, PULL_INTERPOLATION) \
    X(STANDARD, InterpolateAtOffset, "T:@x", FRAGMENTS, PULL_INTERPOLATION) \
    /* Subgroups */ \
    X(CORE, GroupNonUniformElect, "Z:s", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformAll, "Z:sZ", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformAny, "Z:sZ", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformAllEqual, "Z:sT", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformBroadcastFirst, "T:sT", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformBroadcast, "T:sTk", ANY | DOMAIN_TOGETHER, SUBGROUP) \
    X(CORE, GroupNonUniformShuffleXor, "T:sTk", ANY | DOMAIN_TOGETHER, SUBGROUP) \
    X(CORE, GroupNonUniformShuffleUp, "T:sTk", ANY | DOMAIN_TOGETHER, SUBGROUP) \
    X(CORE, GroupNonUniformShuffleDown, "T:sTk", ANY | DOMAIN_TOGETHER, SUBGROUP) \
    X(CORE, GroupNonUniformRotateKHR, "T:sTk", ANY | DOMAIN_TOGETHER, SUBGROUP) \
    X(CORE, GroupNonUniformShuffle, "T:sTj", ANY | DOMAIN_TOGETHER, SUBGROUP) \
    X(CORE, GroupNonUniformBallot, "L:sZ", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformInverseBallot, "Z:sv", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformBallotBitExtract, "Z:sLj", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformBallotBitCount, "U:suL", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformBallotFindLSB, "U:sv", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformBallotFindMSB, "U:sv", ANY, SUBGROUP) \
    X(CORE, GroupNonUniformIAdd, "T:sgT", INTEGERS, REDUCTION) \
    X(CORE, GroupNonUniformIMul, "T:sgT", INTEGERS, REDUCTION) \
    X(CORE, GroupNonUniformSMin, "T:sgT", INTEGERS, REDUCTION) \
    X(CORE, GroupNonUniformUMin, "T:sgT", DOMAIN_UINT, REDUCTION) \
    X(CORE, GroupNonUniformSMax, "T:sgT", INTEGERS, REDUCTION) \
    X(CORE, GroupNonUniformUMax, "T:sgT", DOMAIN_UINT, REDUCTION) \
    X(CORE, GroupNonUniformBitwiseAnd, "T:sgT", INTEGERS, REDUCTION) \
    X(CORE, GroupNonUniformBitwiseOr, "T:sgT", INTEGERS, REDUCTION) \
    X(CORE, GroupNonUniformBitwiseXor, "T:sgT", INTEGERS, REDUCTION) \
    X(CORE, GroupNonUniformFAdd, "T:sgT", FLOATS, REDUCTION) \
    X(CORE, GroupNonUniformFMul, "T:sgT", FLOATS, REDUCTION) \
    X(CORE, GroupNonUniformFMin, "T:sgT", FLOATS, REDUCTION) \
    X(CORE, GroupNonUniformFMax, "T:sgT", FLOATS, REDUCTION) \
    X(CORE, GroupNonUniformLogicalAnd, "T:sgT", DOMAIN_BOOL, REDUCTION) \
    X(CORE, GroupNonUniformLogicalOr, "T:sgT", DOMAIN_BOOL, REDUCTION) \
    X(CORE, GroupNonUniformLogicalXor, "T:sgT", DOMAIN_BOOL, REDUCTION) \
    X(CORE, GroupNonUniformQuadBroadcast, "T:sTk", ANY | DOMAIN_TOGETHER, QUAD) \
    X(CORE, GroupNonUniformQuadSwap, "T:sTk", ANY | DOMAIN_TOGETHER, QUAD) \
    X(NEWER, QUAD_ALL, "Z:Z", ANY | DOMAIN_TOGETHER, QUAD) \
    X(NEWER, QUAD_ANY, "Z:Z", ANY | DOMAIN_TOGETHER, QUAD) \
    X(CORE, SubgroupBallotKHR, "L:Z", ANY, SUBGROUP) \
    X(CORE, SubgroupAllKHR, "Z:Z", ANY, SUBGROUP) \
    X(CORE, SubgroupAnyKHR, "Z:Z", ANY, SUBGROUP) \
    X(CORE, SubgroupAllEqualKHR, "Z:Z", ANY, SUBGROUP) \
    X(CORE, SubgroupFirstInvocationKHR, "T:T", NUMBERS | DOMAIN_32, SUBGROUP) \
    X(CORE, SubgroupReadInvocationKHR, "T:Tk", NUMBERS | DOMAIN_32 | DOMAIN_TOGETHER, SUBGROUP)
// clang-format on

enum {
#define X(set, name, ...) ROW_##set##name,
    SIGNATURES(X)
#undef X
};

static const Signature signatures[] = {
#define X(set, name, form, domain, feature) {SET_##set, NUMBER_##set(name), form, domain, FEATURE_##feature},
    SIGNATURES(X)
#undef X
};

const char *signature_set_name(InstructionSet set) {
    return set == SET_STANDARD ? "GLSL.std.450" : set == SET_TRINARY ? "SPV_AMD_shader_trinary_minmax" : NULL;
}

static const Signature *find(InstructionSet set, uint32_t number) {
    switch ((uint64_t)set << 32 | number) {
#define X(set, name, ...) \
    case (uint64_t)SET_##set << 32 | NUMBER_##set(name): return &signatures[ROW_##set##name];
        SIGNATURES(X)
#undef X
    default: return NULL;
    }
}

const Signature *signature_of(const SpirvModule *module, const SpirvInstruction *instruction) {
    if (instruction->opcode != SpvOpExtInst)
        return find(SET_CORE, instruction->opcode);
    for (InstructionSet set = SET_STANDARD; set <= SET_TRINARY; set++)
        if (!strcmp(spirv_instruction_set(module, instruction), signature_set_name(set)))
            return find(set, OPERAND(instruction, instruction));
    return NULL;
}

static const Signature *pick(Random *random, Features features, uint32_t excluded, const Signature *like) {
    const Signature *choices[COUNT_OF(signatures)];
    uint32_t count = 0;
    for (const Signature *it = signatures; it < signatures + COUNT_OF(signatures); it++)
        if ((features >> it->feature & 1) && !(it->domain & excluded) &&
            (it->set != SET_CORE || spirv_has_id(it->number)) && // an old grammar lacks the newer rows
            (!like || (it->set == like->set && it->domain == like->domain && !strcmp(it->form, like->form))))
            choices[count++] = it;
    return count ? choices[random_below(random, count)] : NULL;
}

const Signature *signature_pick(Random *random, Features features, uint32_t excluded) {
    return pick(random, features, excluded, NULL);
}

const Signature *signature_pick_like(Random *random, Features features, const Signature *signature) {
    return pick(random, features, 0, signature);
}

bool signature_is_free(const Signature *signature, uint32_t operand) {
    // An extended instruction's set and number take the places of the result and the colon.
    uint32_t place = signature->set == SET_CORE ? operand + 2 : operand;
    unsigned char letter = place >= 2 && place < strlen(signature->form) ? signature->form[place] : 0;
    return isupper(letter) || isdigit(letter);
}

// The functions of Metal's library: chapter 6 of the MSL specification.
//
// A function that GLSL.std.450 has too means that one, whichever of its spellings is used: fast:: and precise:: differ
// in rounding and for NaNs, and powr() from pow() only where SPIR-V leaves the result undefined.
#include "frontend/msl/library/library.h"

#include "ir/group.h"
#include "ir/math.h"
#include "ir/opaque.h"

#include <stdlib.h>

enum {
    OF_BOOL = 1 << MSL_BOOL,
    OF_UINT = 1 << MSL_UINT,
    OF_ULONG = 1 << MSL_ULONG,
    OF_FLOAT = 1 << MSL_FLOAT,
    OF_WORDS = 1 << MSL_INT | OF_UINT,
    OF_FLOATS = OF_FLOAT | 1 << MSL_HALF,
    OF_INTEGERS = (1 << MSL_HALF) - (1 << MSL_CHAR),
    OF_NUMBERS = OF_FLOATS | OF_INTEGERS,
    OF_NARROW = OF_NUMBERS & ~(1 << MSL_LONG | OF_ULONG),
    OF_NARROW_INTEGERS = OF_NARROW & OF_INTEGERS,
};

enum {
    UPDATES = 1 << TEXTURE_READ_WRITE,
    LOADS = 1 << TEXTURE_READ | UPDATES,
    WRITES = 1 << TEXTURE_WRITE | UPDATES,
    SAMPLES = 1 << TEXTURE_SAMPLE,
    ANY_ACCESS = SAMPLES | LOADS | WRITES,
};

// Sorted by name. The specification gives reverse_bits() 2.1, but Apple's compiler takes it in any version.
static const MetalFunction functions[] = {
    {"abs", FAMILY_MATH, "TT", OF_NUMBERS, GLSLstd450FAbs, GLSLstd450SAbs, METAL_IDENTITY},
    {"absdiff", FAMILY_MATH, "ATT", OF_INTEGERS, METAL_ABSOLUTE_DIFFERENCE},
    {"acos", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Acos},
    {"acosh", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Acosh},
    {"addsat", FAMILY_MATH, "TTT", OF_INTEGERS, METAL_SATURATED_SUM},
    {"all", FAMILY_MATH, "ST", OF_BOOL, METAL_ALL},
    {"any", FAMILY_MATH, "ST", OF_BOOL, METAL_ANY},
    {"as_type", FAMILY_AS_TYPE, ""},
    {"asin", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Asin},
    {"asinh", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Asinh},
    {"atan", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Atan},
    {"atan2", FAMILY_MATH, "TTT", OF_FLOATS, GLSLstd450Atan2},
    {"atanh", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Atanh},
    {"atomic_compare_exchange_weak_explicit", FAMILY_ATOMIC, "ZPETOO", OF_WORDS | OF_FLOAT, ATOMIC_COMPARE_EXCHANGE},
    {"atomic_exchange_explicit", FAMILY_ATOMIC, "TPTO", OF_WORDS | OF_FLOAT, ATOMIC_EXCHANGE},
    {"atomic_fetch_add_explicit", FAMILY_ATOMIC, "TPTO", OF_WORDS | OF_FLOAT, ATOMIC_UPDATE, OP_ADD, OP_ADD, OP_FADD},
    {"atomic_fetch_and_explicit", FAMILY_ATOMIC, "TPTO", OF_WORDS, ATOMIC_UPDATE, OP_AND, OP_AND},
    {"atomic_fetch_max_explicit", FAMILY_ATOMIC, "TPTO", OF_WORDS, ATOMIC_UPDATE, OP_SMAX, OP_UMAX},
    {"atomic_fetch_min_explicit", FAMILY_ATOMIC, "TPTO", OF_WORDS, ATOMIC_UPDATE, OP_SMIN, OP_UMIN},
    {"atomic_fetch_or_explicit", FAMILY_ATOMIC, "TPTO", OF_WORDS, ATOMIC_UPDATE, OP_OR, OP_OR},
    {"atomic_fetch_sub_explicit", FAMILY_ATOMIC, "TPTO", OF_WORDS | OF_FLOAT, ATOMIC_UPDATE, OP_SUB, OP_SUB, OP_FSUB},
    {"atomic_fetch_xor_explicit", FAMILY_ATOMIC, "TPTO", OF_WORDS, ATOMIC_UPDATE, OP_XOR, OP_XOR},
    {"atomic_load_explicit", FAMILY_ATOMIC, "TPO", OF_WORDS | OF_FLOAT, ATOMIC_LOAD},
    {"atomic_max_explicit", FAMILY_ATOMIC, "VPTO", OF_ULONG, ATOMIC_UPDATE, OP_SMAX, OP_UMAX},
    {"atomic_min_explicit", FAMILY_ATOMIC, "VPTO", OF_ULONG, ATOMIC_UPDATE, OP_SMIN, OP_UMIN},
    {"atomic_store_explicit", FAMILY_ATOMIC, "VPTO", OF_WORDS | OF_FLOAT, ATOMIC_STORE},
    {"atomic_thread_fence", FAMILY_FENCE, "VMOC", .optional = 1, .since = {30200, 30200}},
    {"bias", FAMILY_OPTION, "LF", .meaning = SAMPLING_OPTION_BIAS},
    {"ceil", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Ceil},
    {"clamp", FAMILY_MATH, "TTTT", OF_NUMBERS, GLSLstd450FClamp, GLSLstd450SClamp, GLSLstd450UClamp},
    {"clz", FAMILY_MATH, "TT", OF_INTEGERS, METAL_LEADING_ZEROS},
    {"copysign", FAMILY_MATH, "TTT", OF_FLOATS, METAL_COPY_SIGN},
    {"cos", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Cos},
    {"cosh", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Cosh},
    {"cospi", FAMILY_MATH, "TT", OF_FLOATS, METAL_UNMODELLED},
    {"cross", FAMILY_MATH, "TTT", OF_FLOATS, GLSLstd450Cross, .fewest = 3, .most = 3},
    {"ctz", FAMILY_MATH, "TT", OF_INTEGERS, METAL_TRAILING_ZEROS},
    {"declval", FAMILY_DECLVAL, ""},
    {"determinant", FAMILY_MATRIX, .meaning = GLSLstd450Determinant},
    {"dfdx", FAMILY_DERIVATIVE, "TT", OF_FLOATS, DERIVATIVE_X},
    {"dfdy", FAMILY_DERIVATIVE, "TT", OF_FLOATS, DERIVATIVE_Y},
    {"discard_fragment", FAMILY_DISCARD, "V"},
    {"distance", FAMILY_MATH, "STT", OF_FLOATS, GLSLstd450Distance, .fewest = 2},
    {"distance_squared", FAMILY_MATH, "STT", OF_FLOATS, METAL_UNMODELLED, .fewest = 2},
    {"divide", FAMILY_MATH, "TTT", OF_FLOATS, METAL_UNMODELLED},
    {"dot", FAMILY_MATH, "STT", OF_FLOATS, METAL_DOT, .fewest = 2},
    {"exp", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Exp},
    {"exp10", FAMILY_MATH, "TT", OF_FLOATS, METAL_UNMODELLED},
    {"exp2", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Exp2},
    {"extract_bits", FAMILY_MATH, "TTUU", OF_INTEGERS, METAL_EXTRACT, .since = {10200, 10200}},
    {"fabs", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450FAbs},
    {"faceforward", FAMILY_MATH, "TTTT", OF_FLOATS, GLSLstd450FaceForward, .fewest = 2},
    {"fdim", FAMILY_MATH, "TTT", OF_FLOATS, METAL_UNMODELLED},
    {"floor", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Floor},
    {"fma", FAMILY_MATH, "TTTT", OF_FLOATS, GLSLstd450Fma},
    {"fmax", FAMILY_MATH, "TTT", OF_FLOATS, GLSLstd450FMax},
    {"fmax3", FAMILY_MATH, "TTTT", OF_FLOATS, METAL_GREATEST, .since = {20100, 20100}},
    {"fmedian3", FAMILY_MATH, "TTTT", OF_FLOATS, METAL_MIDDLE},
    {"fmin", FAMILY_MATH, "TTT", OF_FLOATS, GLSLstd450FMin},
    {"fmin3", FAMILY_MATH, "TTTT", OF_FLOATS, METAL_LEAST, .since = {20100, 20100}},
    {"fmod", FAMILY_MATH, "TTT", OF_FLOATS, METAL_REMAINDER},
    {"fract", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Fract},
    {"frexp", FAMILY_MATH, "TTi", OF_FLOATS, GLSLstd450Frexp},
    {"fwidth", FAMILY_DERIVATIVE, "TT", OF_FLOATS, DERIVATIVE_WIDTH},
    {"get_sample_position", FAMILY_SAMPLE_POSITION, "2U"},
    {"gradient2d", FAMILY_OPTION, "L22", .meaning = SAMPLING_OPTION_GRADIENT_2D},
    {"gradient3d", FAMILY_OPTION, "L33", .meaning = SAMPLING_OPTION_GRADIENT_3D},
    {"gradientcube", FAMILY_OPTION, "L33", .meaning = SAMPLING_OPTION_GRADIENT_CUBE},
    {"hadd", FAMILY_MATH, "TTT", OF_INTEGERS, METAL_AVERAGE},
    {"ilogb", FAMILY_MATH, "IT", OF_FLOATS, METAL_UNMODELLED},
    {"insert_bits", FAMILY_MATH, "TTTUU", OF_INTEGERS, METAL_INSERT, .since = {10200, 10200}},
    {"is_function_constant_defined", FAMILY_IS_DEFINED, ""},
    {"isfinite", FAMILY_MATH, "BT", OF_FLOATS, METAL_IS_FINITE},
    {"isinf", FAMILY_MATH, "BT", OF_FLOATS, METAL_IS_INFINITE},
    {"isnan", FAMILY_MATH, "BT", OF_FLOATS, METAL_IS_NAN},
    {"isnormal", FAMILY_MATH, "BT", OF_FLOATS, METAL_IS_NORMAL},
    {"isordered", FAMILY_MATH, "BTT", OF_FLOATS, METAL_IS_ORDERED},
    {"isunordered", FAMILY_MATH, "BTT", OF_FLOATS, METAL_IS_UNORDERED},
    {"ldexp", FAMILY_MATH, "TTI", OF_FLOATS, GLSLstd450Ldexp},
    {"length", FAMILY_MATH, "ST", OF_FLOATS, GLSLstd450Length, .fewest = 2},
    {"length_squared", FAMILY_MATH, "ST", OF_FLOATS, METAL_UNMODELLED, .fewest = 2},
    {"level", FAMILY_OPTION, "LF", .meaning = SAMPLING_OPTION_LEVEL},
    {"log", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Log},
    {"log10", FAMILY_MATH, "TT", OF_FLOATS, METAL_UNMODELLED},
    {"log2", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Log2},
    {"mad24", FAMILY_MATH, "TTTT", OF_WORDS, METAL_UNMODELLED, .since = {20100, 20100}},
    {"madhi", FAMILY_MATH, "TTTT", OF_INTEGERS, METAL_UNMODELLED},
    {"madsat", FAMILY_MATH, "TTTT", OF_INTEGERS, METAL_UNMODELLED},
    {"max", FAMILY_MATH, "TTT", OF_NUMBERS, GLSLstd450FMax, GLSLstd450SMax, GLSLstd450UMax},
    {"max3", FAMILY_MATH, "TTTT", OF_NUMBERS, METAL_GREATEST, .since = {20100, 20100}},
    {"median3", FAMILY_MATH, "TTTT", OF_NUMBERS, METAL_MIDDLE, .since = {20100, 20100}},
    {"min", FAMILY_MATH, "TTT", OF_NUMBERS, GLSLstd450FMin, GLSLstd450SMin, GLSLstd450UMin},
    {"min3", FAMILY_MATH, "TTTT", OF_NUMBERS, METAL_LEAST, .since = {20100, 20100}},
    {"min_lod_clamp", FAMILY_OPTION, "LF", .meaning = SAMPLING_OPTION_LEAST_LEVEL, .since = {20200, 20200}},
    {"mix", FAMILY_MATH, "TTTT", OF_FLOATS, GLSLstd450FMix},
    {"modf", FAMILY_MATH, "TTt", OF_FLOATS, GLSLstd450Modf},
    {"mul24", FAMILY_MATH, "TTT", OF_WORDS, METAL_UNMODELLED, .since = {20100, 20100}},
    {"mulhi", FAMILY_MATH, "TTT", OF_INTEGERS, METAL_HIGH_PRODUCT},
    {"nextafter", FAMILY_MATH, "TTT", OF_FLOATS, METAL_UNMODELLED, .since = {30100, 30100}},
    {"normalize", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Normalize, .fewest = 2},
    {"pack_float_to_snorm2x16", FAMILY_MATH, "UT", OF_FLOAT, GLSLstd450PackSnorm2x16, .fewest = 2, .most = 2},
    {"pack_float_to_snorm4x8", FAMILY_MATH, "UT", OF_FLOAT, GLSLstd450PackSnorm4x8, .fewest = 4},
    {"pack_float_to_unorm2x16", FAMILY_MATH, "UT", OF_FLOAT, GLSLstd450PackUnorm2x16, .fewest = 2, .most = 2},
    {"pack_float_to_unorm4x8", FAMILY_MATH, "UT", OF_FLOAT, GLSLstd450PackUnorm4x8, .fewest = 4},
    {"popcount", FAMILY_MATH, "TT", OF_INTEGERS, METAL_POPULATION},
    {"pow", FAMILY_MATH, "TTT", OF_FLOATS, GLSLstd450Pow},
    {"powr", FAMILY_MATH, "TTT", OF_FLOATS, GLSLstd450Pow},
    {"reflect", FAMILY_MATH, "TTT", OF_FLOATS, GLSLstd450Reflect, .fewest = 2},
    {"refract", FAMILY_MATH, "TTTS", OF_FLOATS, GLSLstd450Refract, .fewest = 2},
    {"reverse_bits", FAMILY_MATH, "TT", OF_INTEGERS, METAL_REVERSE},
    {"rhadd", FAMILY_MATH, "TTT", OF_INTEGERS, METAL_ROUNDED_AVERAGE},
    {"rint", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450RoundEven},
    {"rotate", FAMILY_MATH, "TTT", OF_INTEGERS, METAL_UNMODELLED},
    {"round", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Round},
    {"rsqrt", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450InverseSqrt},
    {"saturate", FAMILY_MATH, "TT", OF_FLOATS, METAL_SATURATE},
    {"select", FAMILY_MATH, "TTTB", OF_NUMBERS | OF_BOOL, METAL_SELECT},
    {"sign", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450FSign},
    {"signbit", FAMILY_MATH, "BT", OF_FLOATS, METAL_SIGN_BIT},
    {"simd_is_helper_thread", FAMILY_IS_HELPER, "Z", .since = {20100, 20300}},
    {"simdgroup_barrier", FAMILY_BARRIER, "VM", .meaning = WAIT_SUBGROUP, .since = {20000, 10200}},
    {"sin", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Sin},
    {"sincos", FAMILY_MATH, "TTt", OF_FLOATS, METAL_UNMODELLED},
    {"sinh", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Sinh},
    {"sinpi", FAMILY_MATH, "TT", OF_FLOATS, METAL_UNMODELLED},
    {"smoothstep", FAMILY_MATH, "TTTT", OF_FLOATS, GLSLstd450SmoothStep},
    {"sqrt", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Sqrt},
    {"step", FAMILY_MATH, "TTT", OF_FLOATS, GLSLstd450Step},
    {"subsat", FAMILY_MATH, "TTT", OF_INTEGERS, METAL_SATURATED_DIFFERENCE},
    {"tan", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Tan},
    {"tanh", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Tanh},
    {"tanpi", FAMILY_MATH, "TT", OF_FLOATS, METAL_UNMODELLED},
    {"threadgroup_barrier", FAMILY_BARRIER, "VM", .meaning = WAIT_WORKGROUP},
    {"transpose", FAMILY_MATRIX, .meaning = METAL_TRANSPOSE},
    {"trunc", FAMILY_MATH, "TT", OF_FLOATS, GLSLstd450Trunc},
    {"unpack_snorm2x16_to_float", FAMILY_MATH, "2T", OF_UINT, GLSLstd450UnpackSnorm2x16, .most = 1},
    {"unpack_snorm4x8_to_float", FAMILY_MATH, "4T", OF_UINT, GLSLstd450UnpackSnorm4x8, .most = 1},
    {"unpack_unorm2x16_to_float", FAMILY_MATH, "2T", OF_UINT, GLSLstd450UnpackUnorm2x16, .most = 1},
    {"unpack_unorm4x8_to_float", FAMILY_MATH, "4T", OF_UINT, GLSLstd450UnpackUnorm4x8, .most = 1},
};

// Each follows `simd_` or `quad_`. The versions are those of the former.
static const MetalFunction group_functions[] = {
    {"broadcast_first", FAMILY_EXCHANGE, "TT", OF_NARROW, EXCHANGE_FIRST, .since = {20100, 20200}},
    {"broadcast", FAMILY_EXCHANGE, "TTH", OF_NARROW, EXCHANGE_INDEX, .since = {20000, 20200}},
    {"shuffle", FAMILY_EXCHANGE, "TTH", OF_NARROW, EXCHANGE_INDEX, .since = {20000, 20200}},
    {"shuffle_xor", FAMILY_EXCHANGE, "TTH", OF_NARROW, EXCHANGE_XOR, .since = {20000, 20200}},
    {"shuffle_up", FAMILY_EXCHANGE, "TTH", OF_NARROW, EXCHANGE_UP, .since = {20000, 20200}},
    {"shuffle_down", FAMILY_EXCHANGE, "TTH", OF_NARROW, EXCHANGE_DOWN, .since = {20000, 20200}},
    {"shuffle_rotate_down", FAMILY_EXCHANGE, "TTH", OF_NARROW, EXCHANGE_ROTATE, .since = {20100, 20200}},
    {"sum", FAMILY_COMBINE, "TT", OF_NARROW, SpvGroupOperationReduce, OP_ADD, OP_ADD, OP_FADD, .since = {20100, 20300}},
    {"prefix_inclusive_sum", FAMILY_COMBINE, "TT", OF_NARROW, SpvGroupOperationInclusiveScan, OP_ADD, OP_ADD, OP_FADD,
     .since = {20100, 20300}},
    {"prefix_exclusive_sum", FAMILY_COMBINE, "TT", OF_NARROW, SpvGroupOperationExclusiveScan, OP_ADD, OP_ADD, OP_FADD,
     .since = {20100, 20300}},
    {"product", FAMILY_COMBINE, "TT", OF_NARROW, SpvGroupOperationReduce, OP_MUL, OP_MUL, OP_FMUL,
     .since = {20100, 20300}},
    {"prefix_inclusive_product", FAMILY_COMBINE, "TT", OF_NARROW, SpvGroupOperationInclusiveScan, OP_MUL, OP_MUL,
     OP_FMUL, .since = {20100, 20300}},
    {"prefix_exclusive_product", FAMILY_COMBINE, "TT", OF_NARROW, SpvGroupOperationExclusiveScan, OP_MUL, OP_MUL,
     OP_FMUL, .since = {20100, 20300}},
    {"min", FAMILY_COMBINE, "TT", OF_NARROW, SpvGroupOperationReduce, OP_SMIN, OP_UMIN, OP_FMIN,
     .since = {20100, 20300}},
    {"max", FAMILY_COMBINE, "TT", OF_NARROW, SpvGroupOperationReduce, OP_SMAX, OP_UMAX, OP_FMAX,
     .since = {20100, 20300}},
    {"and", FAMILY_COMBINE, "TT", OF_NARROW_INTEGERS, SpvGroupOperationReduce, OP_AND, OP_AND, .since = {20100, 20300}},
    {"or", FAMILY_COMBINE, "TT", OF_NARROW_INTEGERS, SpvGroupOperationReduce, OP_OR, OP_OR, .since = {20100, 20300}},
    {"xor", FAMILY_COMBINE, "TT", OF_NARROW_INTEGERS, SpvGroupOperationReduce, OP_XOR, OP_XOR, .since = {20100, 20300}},
    {"all", FAMILY_VOTE, "ZZ", .meaning = true, .since = {20100, 20200}},
    {"any", FAMILY_VOTE, "ZZ", .meaning = false, .since = {20100, 20200}},
    {"ballot", FAMILY_BALLOT, "WZ", .since = {20100, 20200}},
    {"active_threads_mask", FAMILY_BALLOT, "W", .since = {20100, 20200}},
    {"is_first", FAMILY_IS_FIRST, "Z", .since = {20100, 20200}},
};

static const MetalFunction texture_members[] = {
    {"read", FAMILY_READ, "TP", .access = SAMPLES | LOADS},
    {"write", FAMILY_WRITE, "VTP", .access = WRITES},
    {"atomic_fetch_add", FAMILY_TEXEL_ATOMIC, "TPT", OF_WORDS, ATOMIC_UPDATE, OP_ADD, OP_ADD, .access = UPDATES},
    {"atomic_fetch_sub", FAMILY_TEXEL_ATOMIC, "TPT", OF_WORDS, ATOMIC_UPDATE, OP_SUB, OP_SUB, .access = UPDATES},
    {"atomic_fetch_and", FAMILY_TEXEL_ATOMIC, "TPT", OF_WORDS, ATOMIC_UPDATE, OP_AND, OP_AND, .access = UPDATES},
    {"atomic_fetch_or", FAMILY_TEXEL_ATOMIC, "TPT", OF_WORDS, ATOMIC_UPDATE, OP_OR, OP_OR, .access = UPDATES},
    {"atomic_fetch_xor", FAMILY_TEXEL_ATOMIC, "TPT", OF_WORDS, ATOMIC_UPDATE, OP_XOR, OP_XOR, .access = UPDATES},
    {"atomic_fetch_min", FAMILY_TEXEL_ATOMIC, "TPT", OF_WORDS, ATOMIC_UPDATE, OP_SMIN, OP_UMIN, .access = UPDATES},
    {"atomic_fetch_max", FAMILY_TEXEL_ATOMIC, "TPT", OF_WORDS, ATOMIC_UPDATE, OP_SMAX, OP_UMAX, .access = UPDATES},
    {"atomic_min", FAMILY_TEXEL_ATOMIC, "VPT", OF_ULONG, ATOMIC_UPDATE, OP_SMIN, OP_UMIN, .access = UPDATES},
    {"atomic_max", FAMILY_TEXEL_ATOMIC, "VPT", OF_ULONG, ATOMIC_UPDATE, OP_SMAX, OP_UMAX, .access = UPDATES},
    {"atomic_load", FAMILY_TEXEL_ATOMIC, "TP", OF_WORDS, ATOMIC_LOAD, .access = LOADS},
    {"atomic_store", FAMILY_TEXEL_ATOMIC, "VTP", OF_WORDS, ATOMIC_STORE, .access = WRITES},
    {"atomic_exchange", FAMILY_TEXEL_ATOMIC, "TPT", OF_WORDS, ATOMIC_EXCHANGE, .access = UPDATES},
    {"atomic_compare_exchange_weak", FAMILY_TEXEL_ATOMIC, "ZPET", OF_WORDS, ATOMIC_COMPARE_EXCHANGE, .access = UPDATES},
    {"fence", FAMILY_TEXTURE_FENCE, "V", .access = ANY_ACCESS, .since = {10200, 10200}},
    {"get_width", FAMILY_EXTENT, "T", .meaning = EXTENT_WIDTH, .optional = 1, .access = ANY_ACCESS, .forms = FORM_ANY},
    {"get_height", FAMILY_EXTENT, "T", .meaning = EXTENT_HEIGHT, .optional = 1, .access = ANY_ACCESS,
     .forms = FORM_ROWS},
    {"get_depth", FAMILY_EXTENT, "T", .meaning = EXTENT_Z, .optional = 1, .access = ANY_ACCESS, .forms = FORM_VOLUME},
    {"get_array_size", FAMILY_EXTENT, "T", .meaning = EXTENT_Z, .access = ANY_ACCESS, .forms = FORM_ARRAYED},
    {"get_num_mip_levels", FAMILY_EXTENT, "T", .meaning = EXTENT_LEVELS, .access = ANY_ACCESS, .forms = FORM_LEVELS},
    {"get_num_samples", FAMILY_EXTENT, "T", .meaning = EXTENT_SAMPLES, .access = ANY_ACCESS,
     .forms = FORM_MULTISAMPLED},
    {"sample", FAMILY_SAMPLE, "TSCALO", .meaning = SAMPLING_PLAIN, .access = SAMPLES, .forms = FORM_LEVELS},
    {"sample_compare", FAMILY_SAMPLE, "TSCARLO", .meaning = SAMPLING_PLAIN, .access = SAMPLES,
     .forms = FORM_LEVELS | FORM_DEPTH},
    {"gather", FAMILY_SAMPLE, "4SCAOK", .meaning = SAMPLING_GATHER, .access = SAMPLES,
     .forms = FORM_LEVELS | FORM_FLAT},
    {"gather_compare", FAMILY_SAMPLE, "4SCARO", .meaning = SAMPLING_GATHER, .access = SAMPLES,
     .forms = FORM_LEVELS | FORM_FLAT | FORM_DEPTH},
    {"calculate_clamped_lod", FAMILY_SAMPLE, "FSC", .meaning = SAMPLING_CLAMPED_LEVEL, .access = SAMPLES,
     .forms = FORM_LEVELS | FORM_ROWS, .since = {20200, 20300}},
    {"calculate_unclamped_lod", FAMILY_SAMPLE, "FSC", .meaning = SAMPLING_UNCLAMPED_LEVEL, .access = SAMPLES,
     .forms = FORM_LEVELS | FORM_ROWS, .since = {20200, 20300}},
};

static int compare_name(const void *name, const void *function) {
    return strcmp(name, ((const MetalFunction *)function)->name);
}

static const MetalFunction *find_among(const char *name, const MetalFunction *table, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (name[0] == table[i].name[0] && !strcmp(name, table[i].name))
            return &table[i];
    return NULL;
}

const MetalFunction *metal_functions(size_t *count) {
    *count = COUNT_OF(functions);
    return functions;
}

const MetalFunction *metal_function(const char *name) {
    const MetalFunction *function = bsearch(name, functions, COUNT_OF(functions), sizeof *functions, compare_name);
    if (function || (!text_starts_with(name, "simd_") && !text_starts_with(name, "quad_")))
        return function;
    return find_among(name + strlen("simd_"), group_functions, COUNT_OF(group_functions));
}

const MetalFunction *metal_texture_member(const char *name) {
    return find_among(name, texture_members, COUNT_OF(texture_members));
}

bool metal_form_has(const TextureForm *form, uint32_t properties) {
    uint32_t has = (msl_coordinate_lanes(form) > 1 ? FORM_ROWS : 0) | (form->dim == SpvDim3D ? FORM_VOLUME : 0) |
                   (msl_coordinate_lanes(form) == 2 ? FORM_FLAT : 0) | (form->arrayed ? FORM_ARRAYED : 0) |
                   (form->dim != SpvDimBuffer && !form->multisampled ? FORM_LEVELS : 0) |
                   (form->multisampled ? FORM_MULTISAMPLED : 0) | (form->depth ? FORM_DEPTH : 0);
    return !(properties & ~has);
}

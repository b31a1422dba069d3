// Metal's math, geometric, integer, relational, matrix, pack and unpack functions.
//
// A function that GLSL.std.450 has too is lowered as that one, whichever of its spellings is used: fast:: and
// precise:: differ in rounding and for NaNs, and powr() from pow() only where SPIR-V leaves the result undefined.
#include "frontend/msl/library.h"
#include "ir/math.h"

#include <ctype.h>

enum {
    OF_FLOAT = 1 << MSL_FLOAT,
    OF_FLOATS = OF_FLOAT | 1 << MSL_HALF,
    OF_INTEGERS = (1 << MSL_HALF) - (1 << MSL_CHAR),
    OF_NUMBERS = OF_FLOATS | OF_INTEGERS,
    OF_BOOL = 1 << MSL_BOOL,
    OF_UINT = 1 << MSL_UINT,
};

// The functions that GLSL.std.450 lacks, numbered after its own.
enum {
    METAL_IDENTITY = GLSLstd450Count,
    METAL_DOT,
    METAL_ALL,
    METAL_ANY,
    METAL_SELECT,
    METAL_SATURATE,
    METAL_COPY_SIGN,
    METAL_REMAINDER,
    METAL_IS_NAN,
    METAL_IS_INFINITE,
    METAL_IS_FINITE,
    METAL_IS_NORMAL,
    METAL_IS_UNORDERED,
    METAL_IS_ORDERED,
    METAL_SIGN_BIT,
    METAL_LEADING_ZEROS,
    METAL_TRAILING_ZEROS,
    METAL_POPULATION,
    METAL_REVERSE,
    METAL_EXTRACT,
    METAL_INSERT,
    METAL_HIGH_PRODUCT,
    METAL_SATURATED_SUM,
    METAL_SATURATED_DIFFERENCE,
    METAL_ABSOLUTE_DIFFERENCE,
    METAL_AVERAGE,
    METAL_ROUNDED_AVERAGE,
    METAL_LEAST, // these three in the order of Pick
    METAL_GREATEST,
    METAL_MIDDLE,
};

typedef struct {
    const char *name;
    // The result, then each parameter. T is the type that the overloads differ in, S its scalar and A its unsigned
    // twin. B and I are bool and int with T's lanes; U is uint; 2 and 4 are float2 and float4. Lower case is a
    // reference, for an output.
    const char *signature;
    uint16_t scalars;               // that T may have
    uint8_t meaning;                // for floats, and for every T unless the next two are given
    uint8_t if_signed, if_unsigned; // integers
    uint8_t fewest, most;           // lanes of T, where that is not 1 to 4
} MetalFunction;

static const MetalFunction functions[] = {
    {"abs", "TT", OF_NUMBERS, GLSLstd450FAbs, GLSLstd450SAbs, METAL_IDENTITY},
    {"absdiff", "ATT", OF_INTEGERS, METAL_ABSOLUTE_DIFFERENCE},
    {"acos", "TT", OF_FLOATS, GLSLstd450Acos},
    {"acosh", "TT", OF_FLOATS, GLSLstd450Acosh},
    {"addsat", "TTT", OF_INTEGERS, METAL_SATURATED_SUM},
    {"all", "ST", OF_BOOL, METAL_ALL},
    {"any", "ST", OF_BOOL, METAL_ANY},
    {"asin", "TT", OF_FLOATS, GLSLstd450Asin},
    {"asinh", "TT", OF_FLOATS, GLSLstd450Asinh},
    {"atan", "TT", OF_FLOATS, GLSLstd450Atan},
    {"atan2", "TTT", OF_FLOATS, GLSLstd450Atan2},
    {"atanh", "TT", OF_FLOATS, GLSLstd450Atanh},
    {"ceil", "TT", OF_FLOATS, GLSLstd450Ceil},
    {"clamp", "TTTT", OF_NUMBERS, GLSLstd450FClamp, GLSLstd450SClamp, GLSLstd450UClamp},
    {"clz", "TT", OF_INTEGERS, METAL_LEADING_ZEROS},
    {"copysign", "TTT", OF_FLOATS, METAL_COPY_SIGN},
    {"cos", "TT", OF_FLOATS, GLSLstd450Cos},
    {"cosh", "TT", OF_FLOATS, GLSLstd450Cosh},
    {"cross", "TTT", OF_FLOATS, GLSLstd450Cross, .fewest = 3, .most = 3},
    {"ctz", "TT", OF_INTEGERS, METAL_TRAILING_ZEROS},
    {"distance", "STT", OF_FLOATS, GLSLstd450Distance, .fewest = 2},
    {"dot", "STT", OF_FLOATS, METAL_DOT, .fewest = 2},
    {"exp", "TT", OF_FLOATS, GLSLstd450Exp},
    {"exp2", "TT", OF_FLOATS, GLSLstd450Exp2},
    {"extract_bits", "TTUU", OF_INTEGERS, METAL_EXTRACT},
    {"fabs", "TT", OF_FLOATS, GLSLstd450FAbs},
    {"faceforward", "TTTT", OF_FLOATS, GLSLstd450FaceForward, .fewest = 2},
    {"floor", "TT", OF_FLOATS, GLSLstd450Floor},
    {"fma", "TTTT", OF_FLOATS, GLSLstd450Fma},
    {"fmax", "TTT", OF_FLOATS, GLSLstd450FMax},
    {"fmin", "TTT", OF_FLOATS, GLSLstd450FMin},
    {"fmod", "TTT", OF_FLOATS, METAL_REMAINDER},
    {"fract", "TT", OF_FLOATS, GLSLstd450Fract},
    {"frexp", "TTi", OF_FLOATS, GLSLstd450Frexp},
    {"hadd", "TTT", OF_INTEGERS, METAL_AVERAGE},
    {"insert_bits", "TTTUU", OF_INTEGERS, METAL_INSERT},
    {"isfinite", "BT", OF_FLOATS, METAL_IS_FINITE},
    {"isinf", "BT", OF_FLOATS, METAL_IS_INFINITE},
    {"isnan", "BT", OF_FLOATS, METAL_IS_NAN},
    {"isnormal", "BT", OF_FLOATS, METAL_IS_NORMAL},
    {"isordered", "BTT", OF_FLOATS, METAL_IS_ORDERED},
    {"isunordered", "BTT", OF_FLOATS, METAL_IS_UNORDERED},
    {"ldexp", "TTI", OF_FLOATS, GLSLstd450Ldexp},
    {"length", "ST", OF_FLOATS, GLSLstd450Length, .fewest = 2},
    {"log", "TT", OF_FLOATS, GLSLstd450Log},
    {"log2", "TT", OF_FLOATS, GLSLstd450Log2},
    {"max", "TTT", OF_NUMBERS, GLSLstd450FMax, GLSLstd450SMax, GLSLstd450UMax},
    {"max3", "TTTT", OF_NUMBERS, METAL_GREATEST},
    {"median3", "TTTT", OF_NUMBERS, METAL_MIDDLE},
    {"min", "TTT", OF_NUMBERS, GLSLstd450FMin, GLSLstd450SMin, GLSLstd450UMin},
    {"min3", "TTTT", OF_NUMBERS, METAL_LEAST},
    {"mix", "TTTT", OF_FLOATS, GLSLstd450FMix},
    {"modf", "TTt", OF_FLOATS, GLSLstd450Modf},
    {"mulhi", "TTT", OF_INTEGERS, METAL_HIGH_PRODUCT},
    {"normalize", "TT", OF_FLOATS, GLSLstd450Normalize, .fewest = 2},
    {"pack_float_to_snorm2x16", "UT", OF_FLOAT, GLSLstd450PackSnorm2x16, .fewest = 2, .most = 2},
    {"pack_float_to_snorm4x8", "UT", OF_FLOAT, GLSLstd450PackSnorm4x8, .fewest = 4},
    {"pack_float_to_unorm2x16", "UT", OF_FLOAT, GLSLstd450PackUnorm2x16, .fewest = 2, .most = 2},
    {"pack_float_to_unorm4x8", "UT", OF_FLOAT, GLSLstd450PackUnorm4x8, .fewest = 4},
    {"popcount", "TT", OF_INTEGERS, METAL_POPULATION},
    {"pow", "TTT", OF_FLOATS, GLSLstd450Pow},
    {"powr", "TTT", OF_FLOATS, GLSLstd450Pow},
    {"reflect", "TTT", OF_FLOATS, GLSLstd450Reflect, .fewest = 2},
    {"refract", "TTTS", OF_FLOATS, GLSLstd450Refract, .fewest = 2},
    {"reverse_bits", "TT", OF_INTEGERS, METAL_REVERSE},
    {"rhadd", "TTT", OF_INTEGERS, METAL_ROUNDED_AVERAGE},
    {"rint", "TT", OF_FLOATS, GLSLstd450RoundEven},
    {"round", "TT", OF_FLOATS, GLSLstd450Round},
    {"rsqrt", "TT", OF_FLOATS, GLSLstd450InverseSqrt},
    {"saturate", "TT", OF_FLOATS, METAL_SATURATE},
    {"select", "TTTB", OF_NUMBERS | OF_BOOL, METAL_SELECT},
    {"sign", "TT", OF_FLOATS, GLSLstd450FSign},
    {"signbit", "BT", OF_FLOATS, METAL_SIGN_BIT},
    {"sin", "TT", OF_FLOATS, GLSLstd450Sin},
    {"sinh", "TT", OF_FLOATS, GLSLstd450Sinh},
    {"smoothstep", "TTTT", OF_FLOATS, GLSLstd450SmoothStep},
    {"sqrt", "TT", OF_FLOATS, GLSLstd450Sqrt},
    {"step", "TTT", OF_FLOATS, GLSLstd450Step},
    {"subsat", "TTT", OF_INTEGERS, METAL_SATURATED_DIFFERENCE},
    {"tan", "TT", OF_FLOATS, GLSLstd450Tan},
    {"tanh", "TT", OF_FLOATS, GLSLstd450Tanh},
    {"trunc", "TT", OF_FLOATS, GLSLstd450Trunc},
    {"unpack_snorm2x16_to_float", "2T", OF_UINT, GLSLstd450UnpackSnorm2x16, .most = 1},
    {"unpack_snorm4x8_to_float", "4T", OF_UINT, GLSLstd450UnpackSnorm4x8, .most = 1},
    {"unpack_unorm2x16_to_float", "2T", OF_UINT, GLSLstd450UnpackUnorm2x16, .most = 1},
    {"unpack_unorm4x8_to_float", "4T", OF_UINT, GLSLstd450UnpackUnorm4x8, .most = 1},
};

enum { MOST_PARAMETERS = 4 };

// ---- Overloads

static const Type *type_for(char letter, const Type *generic) {
    switch (toupper(letter)) {
    case 'S': return msl_numeric_type(generic->scalar, 1);
    case 'A': return msl_numeric_type(generic->scalar + msl_scalar_is_signed(generic->scalar), generic->count);
    case 'B': return msl_numeric_type(MSL_BOOL, generic->count);
    case 'I': return msl_numeric_type(MSL_INT, generic->count);
    case 'U': return msl_numeric_type(MSL_UINT, 1);
    case 'T': return generic;
    default: return msl_numeric_type(MSL_FLOAT, letter - '0');
    }
}

typedef struct {
    const Type *generic;
    Rank ranks[MOST_PARAMETERS];
} Overload;

static bool is_declared(const MetalFunction *function, const LibraryCall *call, Scalar scalar, uint32_t lanes) {
    uint32_t scalars = function->scalars & (call->space == NAMESPACE_METAL ? UINT32_MAX : OF_FLOAT);
    return scalars >> scalar & 1 && lanes >= function->fewest && (!function->most || lanes <= function->most);
}

// False if the overload is not viable.
static bool rank_overload(Msl *msl, const MetalFunction *function, const LibraryCall *call, Overload *overload) {
    for (uint32_t i = 0; i < call->count; i++) {
        char letter = function->signature[i + 1];
        const Value *argument = &call->arguments[i];
        const Type *type = type_for(letter, overload->generic);
        if (islower(letter))
            overload->ranks[i] = msl_same_type(argument->type, type) ? RANK_EXACT : RANK_NONE;
        else
            overload->ranks[i] = msl_rank(msl, argument, type);
        if (overload->ranks[i] == RANK_NONE)
            return false;
    }
    return true;
}

static bool is_better(const Overload *a, const Overload *b) {
    bool better = false;
    for (uint32_t i = 0; i < MOST_PARAMETERS; i++) {
        if (a->ranks[i] > b->ranks[i])
            return false;
        better |= a->ranks[i] < b->ranks[i];
    }
    return better;
}

static _Noreturn void refuse(Msl *msl, const LibraryCall *call, bool is_ambiguous) {
    Text types = {msl->arena};
    bool is_known = call->space == NAMESPACE_METAL; // the other two have gained overloads over time
    for (uint32_t i = 0; i < call->count; i++) {
        text_format(&types, "%s%s", i ? ", " : "", msl_type_text(msl, call->arguments[i].type));
        is_known &= call->arguments[i].type->kind != TYPE_LIST;
    }
    if (!is_known)
        msl_unsupported(msl, "%s with these arguments", call->name);
    if (is_ambiguous)
        msl_reject(msl, "ambiguous-call", "library function", "%s(%s) suits several overloads equally well", call->name,
                   text_string(&types));
    msl_reject(msl, "no-overload", "library function", "no overload of %s takes (%s)", call->name, text_string(&types));
}

// The T of the best overload, by the rules of C++.
static const Type *resolve(Msl *msl, const MetalFunction *function, const LibraryCall *call) {
    if (call->count + 1 != strlen(function->signature))
        refuse(msl, call, false);
    const Type *first = call->arguments[0].type;
    if (msl_is_numeric(first) && is_declared(function, call, first->scalar, first->count)) {
        Overload exact = {msl_numeric_type(first->scalar, first->count)}, perfect = {0};
        if (rank_overload(msl, function, call, &exact) && !is_better(&perfect, &exact))
            return exact.generic;
    }
    Overload viable[MSL_SCALAR_COUNT * 4];
    uint32_t count = 0, best = 0;
    for (Scalar scalar = 0; scalar < MSL_SCALAR_COUNT; scalar++) {
        for (uint32_t lanes = 1; lanes <= 4; lanes++) {
            viable[count] = (Overload){msl_numeric_type(scalar, lanes)};
            if (!is_declared(function, call, scalar, lanes) || !rank_overload(msl, function, call, &viable[count]))
                continue;
            if (is_better(&viable[count], &viable[best]))
                best = count;
            count++;
        }
    }
    if (!count)
        refuse(msl, call, false);
    for (uint32_t i = 0; i < count; i++)
        if (i != best && !is_better(&viable[best], &viable[i]))
            refuse(msl, call, true);
    return viable[best].generic;
}

// ---- Meanings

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
    case METAL_MIDDLE: {
        ShapeKind kind = msl_scalar_is_float(scalar) ? SHAPE_FLOAT : is_signed ? SHAPE_INT : SHAPE_UINT;
        return ir_pick_of_three(builder, meaning - METAL_LEAST, kind, x);
    }
    default: return float_lane(builder, meaning, x);
    }
}

static IrMatrix compute(IrBuilder *builder, uint32_t meaning, const IrMatrix *arguments, uint32_t count,
                        Scalar scalar) {
    IrMatrix result = {arguments[0].rows, 1};
    if (meaning < GLSLstd450Count) {
        ir_math(builder, meaning, arguments, &result);
    } else if (meaning == METAL_DOT) {
        result.at[0] = ir_dot(builder, arguments[0].at, arguments[1].at, arguments[0].rows);
    } else if (meaning == METAL_ALL || meaning == METAL_ANY) {
        result.at[0] = ir_fold(builder, meaning == METAL_ALL ? OP_AND : OP_OR, arguments[0].at, arguments[0].rows);
    } else {
        for (uint32_t lane = 0; lane < result.rows; lane++) {
            IrValue x[MOST_PARAMETERS] = {0};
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

static Value call_function(Msl *msl, const MetalFunction *function, const LibraryCall *call) {
    const Type *generic = resolve(msl, function, call);
    bool has_output = islower(function->signature[call->count]);
    IrMatrix arguments[MOST_PARAMETERS] = {0};
    for (uint32_t i = 0; i < call->count - has_output; i++) {
        Value argument =
            msl_convert(msl, &call->arguments[i], type_for(function->signature[i + 1], generic), "argument");
        arguments[i] = matrix_of(&argument);
    }
    uint32_t meaning = function->meaning;
    if (function->if_signed && msl_scalar_is_integer(generic->scalar))
        meaning = msl_scalar_is_signed(generic->scalar) ? function->if_signed : function->if_unsigned;
    IrMatrix result = compute(msl->ir, meaning, arguments, call->count, generic->scalar);
    if (has_output) {
        const Type *type = type_for(function->signature[call->count], generic);
        const Type *reference = msl_new_type(msl, (Type){TYPE_REFERENCE, .element = type, .qualifiers = SPACE_THREAD});
        Value place = msl_bind_reference(msl, &call->arguments[call->count - 1], reference, "argument");
        Value second = value_of(type, result.at + result.rows);
        msl_store(msl, &place, &second);
    }
    return value_of(type_for(function->signature[0], generic), result.at);
}

static Value call_on_matrix(Msl *msl, const LibraryCall *call, bool transposes) {
    const Type *type = call->count == 1 ? call->arguments[0].type : NULL;
    if (!type || type->kind != TYPE_MATRIX || (!transposes && type->rows != type->count))
        refuse(msl, call, false);
    Value loaded = msl_load(msl, &call->arguments[0]);
    IrMatrix matrix = matrix_of(&loaded), determinant;
    if (transposes)
        return value_of(msl_matrix_type(msl, type->scalar, type->rows, type->count), ir_transpose(&matrix).at);
    ir_math(msl->ir, GLSLstd450Determinant, &matrix, &determinant);
    return value_of(msl_numeric_type(type->scalar, 1), determinant.at);
}

bool msl_library_math(Msl *msl, const LibraryCall *call, Value *result) {
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (functions[i].name[0] == call->name[0] && !strcmp(functions[i].name, call->name)) {
            *result = call_function(msl, &functions[i], call);
            return true;
        }
    }
    bool transposes = !strcmp(call->name, "transpose");
    if (!transposes && strcmp(call->name, "determinant") != 0)
        return false;
    *result = call_on_matrix(msl, call, transposes);
    return true;
}

Value msl_library_matrix_product(Msl *msl, const Value *left, const Value *right) {
    IrMatrix a = matrix_of(left), b = matrix_of(right);
    if (a.columns == 1)
        a = ir_transpose(&a);
    IrValue product[MSL_MAX_LANES];
    ir_product(msl->ir, a.at, b.at, a.rows, a.columns, b.columns, product);
    Scalar scalar = left->type->scalar;
    bool is_vector = a.rows == 1 || b.columns == 1;
    return value_of(is_vector ? msl_numeric_type(scalar, a.rows * b.columns)
                              : msl_matrix_type(msl, scalar, b.columns, a.rows),
                    product);
}

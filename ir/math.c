// Maths over scalar values. A function is spelled out in exact operations where its definition is a short formula,
// and is opaque otherwise. Where MSL has no such function and translators write the formula out, the operations
// come in the usual order of that formula, since float arithmetic cannot be rearranged in a proof.
#include "ir/math.h"

#include "ir/building.h"
#include "ir/opaque.h"

#include <math.h>

static IrValue integer_like(IrBuilder *builder, IrValue like, uint64_t bits) {
    uint32_t width = ir_width(builder, like);
    return ir_constant(builder, width, bits & bits_mask(width));
}

IrValue ir_float_like(IrBuilder *builder, IrValue like, double value) {
    return integer_like(builder, like, bits_from_float(value, ir_width(builder, like)));
}

static IrValue add(IrBuilder *builder, IrValue a, IrValue b) {
    return ir_binary(builder, OP_FADD, a, b);
}

static IrValue subtract(IrBuilder *builder, IrValue a, IrValue b) {
    return ir_binary(builder, OP_FSUB, a, b);
}

static IrValue multiply(IrBuilder *builder, IrValue a, IrValue b) {
    return ir_binary(builder, OP_FMUL, a, b);
}

static IrValue is_zero(IrBuilder *builder, IrValue value) {
    return ir_binary(builder, OP_EQ, value, integer_like(builder, value, 0));
}

static IrValue is_negative(IrBuilder *builder, IrValue value) {
    return ir_binary(builder, OP_SLT, value, integer_like(builder, value, 0));
}

// ---- Products

IrValue ir_fold(IrBuilder *builder, Operation operation, const IrValue *lanes, uint32_t count) {
    IrValue result = lanes[0];
    for (uint32_t i = 1; i < count; i++)
        result = ir_binary(builder, operation, result, lanes[i]);
    return result;
}

IrValue ir_dot(IrBuilder *builder, const IrValue *a, const IrValue *b, uint32_t lanes) {
    IrValue sum;
    ir_product(builder, a, b, 1, lanes, 1, &sum);
    return sum;
}

void ir_product(IrBuilder *builder, const IrValue *left, const IrValue *right, uint32_t rows, uint32_t inner,
                uint32_t columns, IrValue *result) {
    for (uint32_t column = 0; column < columns; column++) {
        for (uint32_t row = 0; row < rows; row++) {
            IrValue sum = 0;
            for (uint32_t k = 0; k < inner; k++) {
                IrValue term = multiply(builder, left[k * rows + row], right[column * inner + k]);
                sum = sum ? add(builder, sum, term) : term;
            }
            result[column * rows + row] = sum;
        }
    }
}

IrMatrix ir_transpose(const IrMatrix *matrix) {
    IrMatrix result = {.rows = matrix->columns, .columns = matrix->rows};
    for (uint32_t column = 0; column < matrix->columns; column++)
        for (uint32_t row = 0; row < matrix->rows; row++)
            result.at[row * result.rows + column] = matrix->at[column * matrix->rows + row];
    return result;
}

static IrMatrix without(const IrMatrix *matrix, uint32_t column, uint32_t row) {
    IrMatrix result = {.rows = matrix->rows - 1, .columns = matrix->columns - 1};
    uint32_t count = 0;
    for (uint32_t i = 0; i < matrix->rows * matrix->columns; i++)
        if (i / matrix->rows != column && i % matrix->rows != row)
            result.at[count++] = matrix->at[i];
    return result;
}

// Laplace's expansion along the first row.
static IrValue determinant(IrBuilder *builder, const IrMatrix *matrix) {
    if (matrix->rows == 1)
        return matrix->at[0];
    IrValue sum = 0;
    for (uint32_t column = 0; column < matrix->columns; column++) {
        IrMatrix minor = without(matrix, column, 0);
        IrValue term = multiply(builder, matrix->at[column * matrix->rows], determinant(builder, &minor));
        sum = sum ? ir_binary(builder, column % 2 ? OP_FSUB : OP_FADD, sum, term) : term;
    }
    return sum;
}

// The adjugate over the determinant; poison for a singular matrix.
static void invert(IrBuilder *builder, const IrMatrix *matrix, IrMatrix *result) {
    uint32_t size = matrix->rows;
    for (uint32_t column = 0; column < size; column++) {
        for (uint32_t row = 0; row < size; row++) {
            IrMatrix minor = without(matrix, row, column);
            IrValue cofactor = determinant(builder, &minor);
            result->at[column * size + row] = (row + column) % 2 ? ir_unary(builder, OP_FNEG, cofactor) : cofactor;
        }
    }
    IrValue volume = ir_dot(builder, result->at, ir_transpose(matrix).at, size);
    IrValue singular = ir_binary(builder, OP_FEQ, volume, ir_float_like(builder, volume, 0));
    IrValue scale = ir_binary(builder, OP_FDIV, ir_float_like(builder, volume, 1), volume);
    for (uint32_t i = 0; i < size * size; i++) {
        IrValue entry = ir_select(builder, singular, matrix->at[i], multiply(builder, result->at[i], scale));
        result->at[i] = ir_poison_if(builder, singular, entry);
    }
}

// ---- The bits of floats

static IrValue magnitude_bits(IrBuilder *builder, IrValue value) {
    return ir_binary(builder, OP_AND, value, integer_like(builder, value, bits_mask(ir_width(builder, value) - 1)));
}

IrValue ir_is_nan(IrBuilder *builder, IrValue value) {
    return ir_binary(builder, OP_ULT, ir_float_like(builder, value, INFINITY), magnitude_bits(builder, value));
}

IrValue ir_is_infinite(IrBuilder *builder, IrValue value) {
    return ir_binary(builder, OP_EQ, ir_float_like(builder, value, INFINITY), magnitude_bits(builder, value));
}

IrValue ir_is_normal(IrBuilder *builder, IrValue value) {
    IrValue full = ir_float_like(builder, value, INFINITY);
    IrValue exponent = ir_binary(builder, OP_AND, value, full);
    IrValue extreme = ir_binary(builder, OP_OR, is_zero(builder, exponent), ir_binary(builder, OP_EQ, exponent, full));
    return ir_unary(builder, OP_NOT, extreme);
}

IrValue ir_is_unordered(IrBuilder *builder, IrValue a, IrValue b) {
    return ir_binary(builder, OP_OR, ir_is_nan(builder, a), ir_is_nan(builder, b));
}

IrValue ir_copy_sign(IrBuilder *builder, IrValue magnitude, IrValue sign) {
    IrValue bit = ir_binary(builder, OP_AND, sign, ir_float_like(builder, sign, -0.0));
    return ir_binary(builder, OP_OR, magnitude_bits(builder, magnitude), bit);
}

IrValue ir_float_remainder(IrBuilder *builder, IrValue dividend, IrValue divisor) {
    return ir_opaque_means(
        builder, OPAQUE_REMAINDER,
        ir_opaque(builder, "fmod", 0, ir_width(builder, dividend), (IrValue[]){dividend, divisor}, 2));
}

// ---- Integers

IrValue ir_saturating(IrBuilder *builder, Operation operation, IrValue a, IrValue b, bool is_signed) {
    IrValue wrapped = ir_binary(builder, operation, a, b);
    if (!is_signed && operation == OP_ADD)
        return ir_select(builder, ir_binary(builder, OP_ULT, wrapped, a), integer_like(builder, a, -1), wrapped);
    if (!is_signed)
        return ir_select(builder, ir_binary(builder, OP_ULT, a, b), integer_like(builder, a, 0), wrapped);
    // Without overflow, the result is below `a` just when `b` pulls it down.
    IrValue pulls_down =
        operation == OP_ADD ? is_negative(builder, b) : ir_binary(builder, OP_SLT, integer_like(builder, b, 0), b);
    IrValue overflows = ir_binary(builder, OP_XOR, pulls_down, ir_binary(builder, OP_SLT, wrapped, a));
    uint64_t greatest = bits_mask(ir_width(builder, a) - 1);
    IrValue limit =
        ir_select(builder, pulls_down, integer_like(builder, a, greatest + 1), integer_like(builder, a, greatest));
    return ir_select(builder, overflows, limit, wrapped);
}

IrValue ir_absolute_difference(IrBuilder *builder, IrValue a, IrValue b, bool is_signed) {
    IrValue greater = ir_binary(builder, is_signed ? OP_SMAX : OP_UMAX, a, b);
    return ir_binary(builder, OP_SUB, greater, ir_binary(builder, is_signed ? OP_SMIN : OP_UMIN, a, b));
}

// a + b is both 2 (a & b) + (a ^ b) and 2 (a | b) - (a ^ b).
IrValue ir_average(IrBuilder *builder, IrValue a, IrValue b, bool is_signed, bool rounds_up) {
    IrValue differing = ir_binary(builder, OP_XOR, a, b);
    IrValue half = ir_binary(builder, is_signed ? OP_ASHR : OP_LSHR, differing, integer_like(builder, a, 1));
    return ir_binary(builder, rounds_up ? OP_SUB : OP_ADD, ir_binary(builder, rounds_up ? OP_OR : OP_AND, a, b), half);
}

IrValue ir_pick_of_three(IrBuilder *builder, Pick pick, ShapeKind scalar, const IrValue x[3]) {
    Operation least = scalar == SHAPE_FLOAT ? OP_FMIN : scalar == SHAPE_INT ? OP_SMIN : OP_UMIN;
    Operation greatest = scalar == SHAPE_FLOAT ? OP_FMAX : scalar == SHAPE_INT ? OP_SMAX : OP_UMAX;
    if (pick != PICK_MIDDLE)
        return ir_fold(builder, pick == PICK_LEAST ? least : greatest, x, 3);
    IrValue capped = ir_binary(builder, least, ir_fold(builder, greatest, x, 2), x[2]);
    return ir_binary(builder, greatest, ir_fold(builder, least, x, 2), capped);
}

static IrValue field_overflows(IrBuilder *builder, uint32_t width, IrValue offset, IrValue count) {
    IrValue limit = ir_constant(builder, 32, width);
    IrValue room = ir_binary(builder, OP_SUB, limit, offset);
    return ir_binary(builder, OP_OR, ir_binary(builder, OP_ULT, limit, offset),
                     ir_binary(builder, OP_ULT, room, count));
}

// `count` low bits. A shift by the whole width gives zero, so this holds for a full field too.
static IrValue field_mask(IrBuilder *builder, IrValue count) {
    return ir_unary(builder, OP_NOT, ir_binary(builder, OP_SHL, integer_like(builder, count, -1), count));
}

IrValue ir_extract_bits(IrBuilder *builder, IrValue value, IrValue offset, IrValue count, bool is_signed) {
    uint32_t width = ir_width(builder, value);
    IrValue size = ir_convert(builder, OP_ZEXT, count, width);
    IrValue field = ir_binary(builder, OP_LSHR, value, ir_convert(builder, OP_ZEXT, offset, width));
    if (is_signed) {
        IrValue spare = ir_binary(builder, OP_SUB, integer_like(builder, value, width), size);
        field = ir_binary(builder, OP_ASHR, ir_binary(builder, OP_SHL, field, spare), spare);
    } else {
        field = ir_binary(builder, OP_AND, field, field_mask(builder, size));
    }
    return ir_poison_if(builder, field_overflows(builder, width, offset, count), field);
}

IrValue ir_insert_bits(IrBuilder *builder, IrValue base, IrValue field, IrValue offset, IrValue count) {
    uint32_t width = ir_width(builder, base);
    IrValue shift = ir_convert(builder, OP_ZEXT, offset, width);
    IrValue mask = ir_binary(builder, OP_SHL, field_mask(builder, ir_convert(builder, OP_ZEXT, count, width)), shift);
    IrValue kept = ir_binary(builder, OP_AND, base, ir_unary(builder, OP_NOT, mask));
    IrValue inserted = ir_binary(builder, OP_AND, ir_binary(builder, OP_SHL, field, shift), mask);
    return ir_poison_if(builder, field_overflows(builder, width, offset, count),
                        ir_binary(builder, OP_OR, kept, inserted));
}

void ir_bitcast(IrBuilder *builder, const IrValue *from, uint32_t width, uint32_t count, IrValue *result) {
    uint32_t from_width = ir_width(builder, from[0]);
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t first = lane * width / from_width;
        uint32_t skipped = lane * width % from_width;
        IrValue bits = from[first];
        if (skipped)
            bits = ir_binary(builder, OP_LSHR, bits, integer_like(builder, bits, skipped));
        if (width != from_width)
            bits = ir_convert(builder, OP_ZEXT, bits, width);
        for (uint32_t part = 1; part * from_width < width; part++) {
            IrValue wide = ir_convert(builder, OP_ZEXT, from[first + part], width);
            wide = ir_binary(builder, OP_SHL, wide, ir_constant(builder, width, part * from_width));
            bits = ir_binary(builder, OP_OR, bits, wide);
        }
        result[lane] = bits;
    }
}

// ---- GLSL.std.450

static const char *const opaque_names[GLSLstd450Count] = {
    [GLSLstd450Round] = "round",
    [GLSLstd450RoundEven] = "rint",
    [GLSLstd450Sin] = "sin",
    [GLSLstd450Cos] = "cos",
    [GLSLstd450Tan] = "tan",
    [GLSLstd450Asin] = "asin",
    [GLSLstd450Acos] = "acos",
    [GLSLstd450Atan] = "atan",
    [GLSLstd450Sinh] = "sinh",
    [GLSLstd450Cosh] = "cosh",
    [GLSLstd450Tanh] = "tanh",
    [GLSLstd450Asinh] = "asinh",
    [GLSLstd450Acosh] = "acosh",
    [GLSLstd450Atanh] = "atanh",
    [GLSLstd450Atan2] = "atan2",
    [GLSLstd450Pow] = "pow",
    [GLSLstd450Exp] = "exp",
    [GLSLstd450Log] = "log",
    [GLSLstd450Exp2] = "exp2",
    [GLSLstd450Log2] = "log2",
    [GLSLstd450Sqrt] = "sqrt",
    [GLSLstd450InverseSqrt] = "rsqrt",
    [GLSLstd450SmoothStep] = "smoothstep",
    [GLSLstd450Frexp] = "frexp",
    [GLSLstd450Ldexp] = "ldexp",
    [GLSLstd450PackSnorm4x8] = "pack snorm4x8",
    [GLSLstd450PackUnorm4x8] = "pack unorm4x8",
    [GLSLstd450PackSnorm2x16] = "pack snorm2x16",
    [GLSLstd450PackUnorm2x16] = "pack unorm2x16",
    [GLSLstd450UnpackSnorm4x8] = "unpack snorm4x8",
    [GLSLstd450UnpackUnorm4x8] = "unpack unorm4x8",
    [GLSLstd450UnpackSnorm2x16] = "unpack snorm2x16",
    [GLSLstd450UnpackUnorm2x16] = "unpack unorm2x16",
};

static IrValue opaque_call(IrBuilder *builder, enum GLSLstd450 function, uint32_t lane, uint32_t width,
                           const IrValue *arguments, uint32_t count) {
    return ir_opaque_means(builder, function,
                           ir_opaque(builder, opaque_names[function], lane, width, arguments, count));
}

uint32_t ir_math_arguments(enum GLSLstd450 function) {
    switch (function) {
    case GLSLstd450Atan2:
    case GLSLstd450Pow:
    case GLSLstd450FMin:
    case GLSLstd450UMin:
    case GLSLstd450SMin:
    case GLSLstd450NMin:
    case GLSLstd450FMax:
    case GLSLstd450UMax:
    case GLSLstd450SMax:
    case GLSLstd450NMax:
    case GLSLstd450Step:
    case GLSLstd450Ldexp:
    case GLSLstd450Distance:
    case GLSLstd450Cross:
    case GLSLstd450Reflect: return 2;
    case GLSLstd450FClamp:
    case GLSLstd450UClamp:
    case GLSLstd450SClamp:
    case GLSLstd450NClamp:
    case GLSLstd450FMix:
    case GLSLstd450SmoothStep:
    case GLSLstd450Fma:
    case GLSLstd450FaceForward:
    case GLSLstd450Refract: return 3;
    default: return 1;
    }
}

static bool is_float_constant(IrBuilder *builder, IrValue value, double expected) {
    uint64_t bits;
    return ir_is_constant(builder, value, &bits) && bits_to_float(bits, ir_width(builder, value)) == expected;
}

// Translators keep a sum or a product from being contracted by writing it as a fused operation of its own.
static IrValue fused(IrBuilder *builder, IrValue a, IrValue b, IrValue c) {
    if (is_float_constant(builder, c, 0))
        return multiply(builder, a, b);
    if (is_float_constant(builder, a, 1))
        return add(builder, b, c);
    if (is_float_constant(builder, a, -1))
        return subtract(builder, c, b);
    return ir_ternary(builder, OP_FMA, a, b, c);
}

static IrValue clamp(IrBuilder *builder, Operation least, Operation greatest, const IrValue x[3]) {
    return ir_binary(builder, least, ir_binary(builder, greatest, x[0], x[1]), x[2]);
}

static IrValue sign(IrBuilder *builder, Operation less, IrValue x, IrValue one, IrValue minus_one) {
    IrValue zero = integer_like(builder, x, 0);
    // An integer that is neither above nor below zero is itself, and translators write the function that way.
    IrValue rest = less == OP_SLT ? ir_select(builder, is_zero(builder, x), zero, x) : zero;
    IrValue unless_negative = ir_select(builder, ir_binary(builder, less, zero, x), one, rest);
    return ir_select(builder, ir_binary(builder, less, x, zero), minus_one, unless_negative);
}

static IrValue highest_bit(IrBuilder *builder, IrValue x) {
    IrValue above = ir_binary(builder, OP_ADD, ir_unary(builder, OP_CLZ, x), integer_like(builder, x, 1));
    IrValue bit = ir_binary(builder, OP_SUB, integer_like(builder, x, ir_width(builder, x)), above);
    return ir_select(builder, is_zero(builder, x), integer_like(builder, x, -1), bit);
}

static IrValue opaque_lane(IrBuilder *builder, enum GLSLstd450 function, const IrValue x[3]) {
    uint32_t count = ir_math_arguments(function);
    uint32_t width = ir_width(builder, x[0]);
    bool in_single = function == GLSLstd450Sinh || function == GLSLstd450Cosh || function == GLSLstd450Tanh ||
                     function == GLSLstd450Atan2;
    if (width != 16 || !in_single)
        return opaque_call(builder, function, 0, width, x, count);
    // Metal's accurate forms of these take only float. Going through it changes no more than the rounding.
    IrValue wide[3] = {0};
    for (uint32_t i = 0; i < count; i++)
        wide[i] = ir_convert(builder, OP_FCONVERT, x[i], 32);
    return ir_convert(builder, OP_FCONVERT, opaque_lane(builder, function, wide), 16);
}

// The factor may be rounded either way [Vulkan, Precision and Operation of SPIR-V Instructions]. A proof takes the
// nearest. A constant that is marked as a float has a range in concrete runs, so the product must not be folded.
static IrValue multiply_by_rounded(IrBuilder *builder, IrValue x, double factor) {
    uint32_t width = ir_width(builder, x);
    IrValue rounded = ir_emit(builder, (IrInstruction){IR_CONSTANT, .width = width, .is_float = true,
                                                       .bits = bits_from_float(factor, width)});
    return ir_emit(builder, (IrInstruction){IR_PURE, OP_FMUL, width, .operands = {x, rounded}});
}

// One lane of a function that works lane by lane; no value for any other function.
static IrValue scalar_function(IrBuilder *builder, enum GLSLstd450 function, const IrValue x[3]) {
    switch (function) {
    case GLSLstd450Trunc: return ir_unary(builder, OP_FTRUNC, x[0]);
    case GLSLstd450FAbs: return ir_unary(builder, OP_FABS, x[0]);
    case GLSLstd450Floor: return ir_unary(builder, OP_FLOOR, x[0]);
    case GLSLstd450Ceil: return ir_unary(builder, OP_CEIL, x[0]);
    case GLSLstd450Fract: return subtract(builder, x[0], ir_unary(builder, OP_FLOOR, x[0]));
    case GLSLstd450Radians: return multiply_by_rounded(builder, x[0], M_PI / 180);
    case GLSLstd450Degrees: return multiply_by_rounded(builder, x[0], 180 / M_PI);
    case GLSLstd450FMin:
    case GLSLstd450NMin: return ir_binary(builder, OP_FMIN, x[0], x[1]);
    case GLSLstd450FMax:
    case GLSLstd450NMax: return ir_binary(builder, OP_FMAX, x[0], x[1]);
    case GLSLstd450UMin: return ir_binary(builder, OP_UMIN, x[0], x[1]);
    case GLSLstd450UMax: return ir_binary(builder, OP_UMAX, x[0], x[1]);
    case GLSLstd450SMin: return ir_binary(builder, OP_SMIN, x[0], x[1]);
    case GLSLstd450SMax: return ir_binary(builder, OP_SMAX, x[0], x[1]);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp: return clamp(builder, OP_FMIN, OP_FMAX, x);
    case GLSLstd450UClamp: return clamp(builder, OP_UMIN, OP_UMAX, x);
    case GLSLstd450SClamp: return clamp(builder, OP_SMIN, OP_SMAX, x);
    case GLSLstd450Fma: return fused(builder, x[0], x[1], x[2]);
    case GLSLstd450FMix: return add(builder, x[0], multiply(builder, subtract(builder, x[1], x[0]), x[2]));
    case GLSLstd450Step:
        return ir_select(builder, ir_binary(builder, OP_FLT, x[1], x[0]), ir_float_like(builder, x[0], 0),
                         ir_float_like(builder, x[0], 1));
    case GLSLstd450FSign:
        return sign(builder, OP_FLT, x[0], ir_float_like(builder, x[0], 1), ir_float_like(builder, x[0], -1));
    case GLSLstd450SSign:
        return sign(builder, OP_SLT, x[0], integer_like(builder, x[0], 1), integer_like(builder, x[0], -1));
    case GLSLstd450SAbs: return ir_select(builder, is_negative(builder, x[0]), ir_unary(builder, OP_NEG, x[0]), x[0]);
    case GLSLstd450FindILsb:
        return ir_select(builder, is_zero(builder, x[0]), integer_like(builder, x[0], -1),
                         ir_unary(builder, OP_CTZ, x[0]));
    case GLSLstd450FindUMsb: return highest_bit(builder, x[0]);
    case GLSLstd450FindSMsb: {
        IrValue flipped = ir_binary(builder, OP_SUB, integer_like(builder, x[0], -1), x[0]);
        return highest_bit(builder, ir_select(builder, is_negative(builder, x[0]), flipped, x[0]));
    }
    default: return opaque_names[function] ? opaque_lane(builder, function, x) : 0;
    }
}

static IrValue square_root(IrBuilder *builder, IrValue x) {
    return opaque_lane(builder, GLSLstd450Sqrt, (IrValue[3]){x});
}

static IrValue length(IrBuilder *builder, const IrMatrix *vector) {
    if (vector->rows == 1)
        return ir_unary(builder, OP_FABS, vector->at[0]);
    return square_root(builder, ir_dot(builder, vector->at, vector->at, vector->rows));
}

static void refract(IrBuilder *builder, const IrMatrix *arguments, IrMatrix *result) {
    const IrValue *incident = arguments[0].at, *normal = arguments[1].at;
    IrValue ratio = arguments[2].at[0];
    IrValue one = ir_float_like(builder, ratio, 1), zero = ir_float_like(builder, ratio, 0);
    IrValue cosine = ir_dot(builder, normal, incident, result->rows);
    IrValue sine_squared = subtract(builder, one, multiply(builder, cosine, cosine));
    IrValue k = subtract(builder, one, multiply(builder, multiply(builder, ratio, ratio), sine_squared));
    IrValue scale = add(builder, multiply(builder, ratio, cosine), square_root(builder, k));
    IrValue reflected = ir_binary(builder, OP_FLT, k, zero);
    for (uint32_t i = 0; i < result->rows; i++) {
        IrValue bent = subtract(builder, multiply(builder, ratio, incident[i]), multiply(builder, scale, normal[i]));
        result->at[i] = ir_select(builder, reflected, zero, bent);
    }
}

static bool geometric_function(IrBuilder *builder, enum GLSLstd450 function, const IrMatrix *arguments,
                               IrMatrix *result) {
    const IrValue *a = arguments[0].at;
    uint32_t lanes = arguments[0].rows;
    switch (function) {
    case GLSLstd450Determinant: *result = (IrMatrix){1, 1, {determinant(builder, arguments)}}; return true;
    case GLSLstd450MatrixInverse: invert(builder, arguments, result); return true;
    case GLSLstd450Length: *result = (IrMatrix){1, 1, {length(builder, arguments)}}; return true;
    case GLSLstd450Refract: refract(builder, arguments, result); return true;
    case GLSLstd450Distance:
        for (uint32_t i = 0; i < lanes; i++)
            result->at[i] = subtract(builder, a[i], arguments[1].at[i]);
        *result = (IrMatrix){1, 1, {length(builder, result)}};
        return true;
    case GLSLstd450Normalize: {
        if (lanes == 1)
            return ir_math(builder, GLSLstd450FSign, arguments, result);
        IrValue size = length(builder, arguments);
        for (uint32_t i = 0; i < lanes; i++)
            result->at[i] = ir_binary(builder, OP_FDIV, a[i], size);
        return true;
    }
    case GLSLstd450Cross:
        for (uint32_t i = 0; i < 3; i++) {
            uint32_t j = (i + 1) % 3, k = (i + 2) % 3;
            IrValue forward = multiply(builder, a[j], arguments[1].at[k]);
            result->at[i] = subtract(builder, forward, multiply(builder, a[k], arguments[1].at[j]));
        }
        return true;
    case GLSLstd450FaceForward: {
        IrValue cosine = ir_dot(builder, arguments[1].at, arguments[2].at, lanes);
        IrValue facing = ir_binary(builder, OP_FLT, cosine, ir_float_like(builder, cosine, 0));
        for (uint32_t i = 0; i < lanes; i++)
            result->at[i] = ir_select(builder, facing, a[i], ir_unary(builder, OP_FNEG, a[i]));
        return true;
    }
    case GLSLstd450Reflect: {
        for (uint32_t i = 0; i < lanes; i++)
            result->at[i] = multiply(builder, ir_float_like(builder, a[i], 2), a[i]);
        IrValue scale = ir_dot(builder, result->at, arguments[1].at, lanes);
        for (uint32_t i = 0; i < lanes; i++)
            result->at[i] = subtract(builder, a[i], multiply(builder, scale, arguments[1].at[i]));
        return true;
    }
    default: return false;
    }
}

// The functions that pack lanes, unpack them, or split a float in two.
static bool packing_function(IrBuilder *builder, enum GLSLstd450 function, const IrMatrix *argument, IrMatrix *result) {
    const IrValue *x = argument->at;
    uint32_t lanes = argument->rows;
    IrValue halves[2];
    switch (function) {
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450PackSnorm2x16:
    case GLSLstd450PackUnorm2x16:
        *result = (IrMatrix){1, 1, {opaque_call(builder, function, 0, 32, x, lanes)}};
        return true;
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackUnorm4x8:
    case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackUnorm2x16:
        result->rows = function == GLSLstd450UnpackSnorm4x8 || function == GLSLstd450UnpackUnorm4x8 ? 4 : 2;
        for (uint32_t i = 0; i < result->rows; i++)
            result->at[i] = opaque_call(builder, function, i, 32, x, 1);
        return true;
    case GLSLstd450PackHalf2x16:
        for (uint32_t i = 0; i < 2; i++)
            halves[i] = ir_convert(builder, OP_FCONVERT, x[i], 16);
        result->rows = 1;
        ir_bitcast(builder, halves, 32, 1, result->at);
        return true;
    case GLSLstd450UnpackHalf2x16:
        ir_bitcast(builder, x, 16, 2, halves);
        result->rows = 2;
        for (uint32_t i = 0; i < 2; i++)
            result->at[i] = ir_convert(builder, OP_FCONVERT, halves[i], 32);
        return true;
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct:
        result->columns = 2;
        for (uint32_t i = 0; i < lanes; i++) {
            result->at[lanes + i] = ir_unary(builder, OP_FTRUNC, x[i]);
            result->at[i] = subtract(builder, x[i], result->at[lanes + i]);
        }
        return true;
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct:
        result->columns = 2;
        for (uint32_t i = 0; i < lanes; i++) {
            result->at[i] = opaque_call(builder, GLSLstd450Frexp, 0, ir_width(builder, x[i]), &x[i], 1);
            result->at[lanes + i] = opaque_call(builder, GLSLstd450Frexp, 1, 32, &x[i], 1);
        }
        return true;
    default: return false;
    }
}

bool ir_math(IrBuilder *builder, enum GLSLstd450 function, const IrMatrix *arguments, IrMatrix *result) {
    if ((uint32_t)function >= GLSLstd450Count)
        return false;
    *result = (IrMatrix){.rows = arguments[0].rows, .columns = arguments[0].columns};
    if (geometric_function(builder, function, arguments, result) ||
        packing_function(builder, function, arguments, result))
        return true;
    uint32_t count = ir_math_arguments(function);
    for (uint32_t lane = 0; lane < result->rows; lane++) {
        IrValue x[3] = {0};
        for (uint32_t i = 0; i < count; i++)
            x[i] = arguments[i].at[lane];
        result->at[lane] = scalar_function(builder, function, x);
    }
    return result->at[0] != 0;
}

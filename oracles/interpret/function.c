// Each function has the error, or inherits it from the formula, that Vulkan's table gives [Vulkan, Precision of
// GLSL.std.450 Instructions]. Outside the domain that the table covers, a device may give anything.
#include "oracles/interpret/function.h"

#include "ir/math.h"
#include "ir/opaque.h"
#include "oracles/interpret/interval.h"

static bool is_half(Precision precision) {
    return precision.fraction_bits <= interval_format(16).fraction_bits;
}

static Interval exponential(Precision precision, double function(double), Interval x) {
    // A large error in a result that underflows still leaves it at zero.
    double units = 4 + 2 * fmin(interval_greatest(x), -log2(precision.least));
    return interval_within(precision, function(x.low), function(x.high), units, 0);
}

static Interval logarithm(Precision precision, double function(double), Interval x) {
    if (!(x.low > 0))
        return interval_unbounded();
    double error = x.high < 0.5 || x.low > 2 ? 0 : is_half(precision) ? 0x1p-7 : 0x1p-21;
    return interval_within(precision, function(x.low), function(x.high), 4, error);
}

static Interval power(Precision precision, Interval x, Interval y) {
    if (x.low == 0 && y.low > 0) {
        Interval zero = interval_point(0);
        return x.high == 0 ? zero : interval_hull(zero, power(precision, interval_point(x.high), y));
    }
    return exponential(precision, exp2, interval_multiply(precision, y, logarithm(precision, log2, x)));
}

static Interval square_root(Precision precision, Interval x) {
    return interval_within(precision, sqrt(x.low), sqrt(x.high), 6, 0);
}

// Neither function changes faster than its argument.
static Interval wave(Precision precision, double function(double), Interval x) {
    if (!(x.low >= -M_PI && x.high <= M_PI))
        return interval_unbounded();
    double error = (x.high - x.low) / 2 + (is_half(precision) ? 0x1p-7 : 0x1p-11);
    return interval_round(precision, interval_point(function((x.low + x.high) / 2)), error);
}

// Away from the origin and from the cut along negative x, the angle is at its extremes in corners.
static Interval angle(Precision precision, Interval y, Interval x) {
    if (!interval_is_bounded(x) || !interval_is_bounded(y) || (x.low <= 0 && y.low <= 0 && y.high >= 0))
        return interval_unbounded();
    double p = atan2(y.low, x.low), q = atan2(y.low, x.high), r = atan2(y.high, x.low), s = atan2(y.high, x.high);
    return interval_within(precision, fmin(fmin(p, q), fmin(r, s)), fmax(fmax(p, q), fmax(r, s)),
                           is_half(precision) ? 6 : 4096, 0);
}

// sqrt(sign * x * x + addend)
static Interval root_of_square(Precision precision, double sign, Interval x, double addend) {
    Interval square = interval_multiply(precision, interval_absolute(x), interval_absolute(x));
    return square_root(precision,
                       interval_add(precision, sign < 0 ? interval_negate(square) : square, interval_point(addend)));
}

static Interval halve(Precision precision, Interval x) {
    return interval_multiply(precision, x, interval_point(0.5));
}

static Interval hyperbolic(Precision precision, enum GLSLstd450 function, Interval x) {
    Interval up = exponential(precision, exp, x), down = exponential(precision, exp, interval_negate(x));
    Interval sine = halve(precision, interval_subtract(precision, up, down));
    Interval cosine = halve(precision, interval_add(precision, up, down));
    if (function != GLSLstd450Tanh)
        return function == GLSLstd450Sinh ? sine : cosine;
    // Metal's fast form is (t - 1) / (t + 1), which overflows sooner.
    Interval t = exponential(precision, exp, interval_add(precision, x, x)), one = interval_point(1);
    return interval_hull(
        interval_divide(precision, sine, cosine),
        interval_divide(precision, interval_subtract(precision, t, one), interval_add(precision, t, one)));
}

// It is undefined unless the edges ascend.
static Interval smooth_step(Precision precision, const Interval *x) {
    if (!(x[0].high < x[1].low))
        return interval_unbounded();
    Interval t = interval_clamp(
        interval_divide(precision, interval_subtract(precision, x[2], x[0]), interval_subtract(precision, x[1], x[0])),
        0, 1);
    Interval rest = interval_subtract(precision, interval_point(3), interval_add(precision, t, t));
    return interval_multiply(precision, interval_multiply(precision, t, t), rest);
}

static Interval remainder_of(Precision precision, Interval x, Interval y) {
    Interval whole = interval_map(trunc, interval_divide(precision, x, y));
    return interval_subtract(precision, x, interval_multiply(precision, y, whole));
}

static Interval float_function(Precision precision, Side side, uint32_t function, const Interval *arguments) {
    Interval x = arguments[0], one = interval_point(1);
    switch (function) {
    // Metal's round() takes a tie away from zero.
    case GLSLstd450Round: return side == SIDE_MSL ? interval_map(round, x) : interval_nearest(x);
    case GLSLstd450RoundEven: return interval_map(nearbyint, x);
    case GLSLstd450Sin: return wave(precision, sin, x);
    case GLSLstd450Cos: return wave(precision, cos, x);
    case GLSLstd450Tan: return interval_divide(precision, wave(precision, sin, x), wave(precision, cos, x));
    case GLSLstd450Asin: return angle(precision, x, root_of_square(precision, -1, x, 1));
    case GLSLstd450Acos: return angle(precision, root_of_square(precision, -1, x, 1), x);
    case GLSLstd450Atan: return angle(precision, x, one);
    case GLSLstd450Atan2: return angle(precision, x, arguments[1]);
    case GLSLstd450Sinh:
    case GLSLstd450Cosh:
    case GLSLstd450Tanh: return hyperbolic(precision, function, x);
    case GLSLstd450Asinh:
    case GLSLstd450Acosh: {
        Interval root = root_of_square(precision, 1, x, function == GLSLstd450Asinh ? 1 : -1);
        return logarithm(precision, log, interval_add(precision, x, root));
    }
    case GLSLstd450Atanh: {
        Interval ratio =
            interval_divide(precision, interval_add(precision, one, x), interval_subtract(precision, one, x));
        return halve(precision, logarithm(precision, log, ratio));
    }
    case GLSLstd450Pow: return power(precision, x, arguments[1]);
    case GLSLstd450Exp: return exponential(precision, exp, x);
    case GLSLstd450Exp2: return exponential(precision, exp2, x);
    case GLSLstd450Log: return logarithm(precision, log, x);
    case GLSLstd450Log2: return logarithm(precision, log2, x);
    case GLSLstd450Sqrt: return square_root(precision, x);
    case GLSLstd450InverseSqrt:
        return x.low > 0 ? interval_within(precision, 1 / sqrt(x.high), 1 / sqrt(x.low), 3, 0) : interval_unbounded();
    case GLSLstd450SmoothStep: return smooth_step(precision, arguments);
    case OPAQUE_REMAINDER: return remainder_of(precision, x, arguments[1]);
    default: return interval_unbounded();
    }
}

// ---- Exponents

static Interval scaled(Precision precision, Interval x, Value exponent) {
    int power = (int)bits_signed(exponent.bits, 32);
    if (exponent.inexact || fabs((double)power) > -log2(precision.least))
        return interval_unbounded();
    return interval_round(precision, interval_between(ldexp(x.low, power), ldexp(x.high, power)), 0);
}

static void split(Interval x, bool gives_exponent, uint32_t width, Value *result) {
    int first = 0, second = 0;
    Interval significand = interval_between(frexp(x.low, &first), frexp(x.high, &second));
    if (first != second || !(x.low > 0 || x.high < 0 || x.low == x.high))
        return;
    if (gives_exponent)
        value_assign_integers(result, first, first, width);
    else
        interval_assign(result, significand, width);
}

// ---- Normalized integers [GLSL.std.450, PackSnorm4x8 and those after it]

typedef struct {
    uint32_t bits;
    bool is_signed;
} Normalized;

static Normalized normalized_lane(uint32_t function) {
    bool is_byte = function == GLSLstd450PackSnorm4x8 || function == GLSLstd450PackUnorm4x8 ||
                   function == GLSLstd450UnpackSnorm4x8 || function == GLSLstd450UnpackUnorm4x8;
    return (Normalized){is_byte ? 8 : 16, function == GLSLstd450PackSnorm4x8 || function == GLSLstd450PackSnorm2x16 ||
                                              function == GLSLstd450UnpackSnorm4x8 ||
                                              function == GLSLstd450UnpackSnorm2x16};
}

static Interval normalized_scale(Normalized lane) {
    return interval_point((double)bits_mask(lane.bits - lane.is_signed));
}

static void pack(Normalized lane, const Interval *x, Value *result) {
    Range range = range_exact(0);
    for (uint32_t i = 0; i < 32 / lane.bits; i++) {
        Interval held = interval_clamp(x[i], lane.is_signed ? -1 : 0, 1);
        Interval whole = interval_nearest(interval_multiply(interval_format(32), held, normalized_scale(lane)));
        Value field = {.inexact = true};
        if (interval_is_bounded(whole))
            value_assign_integers(&field, (int64_t)whole.low, (int64_t)whole.high, lane.bits);
        range = range_insert(range, value_range(field), i * lane.bits / 8, lane.bits / 8);
    }
    value_assign_range(result, range);
}

static Interval unpack(Precision precision, Normalized lane, Value word, uint32_t index) {
    Range field = range_extract(value_range(word), index * lane.bits / 8, lane.bits / 8);
    if (!range_is_exact(field))
        return interval_between(lane.is_signed ? -1 : 0, 1);
    double whole = lane.is_signed ? (double)bits_signed(field.low, lane.bits) : field.low;
    Interval x = interval_divide(interval_format(32), interval_point(whole), normalized_scale(lane));
    return interval_round(precision, interval_greater(x, interval_point(-1)), 0);
}

void function_compute(const IrProgram *program, const IrInstruction *it, const Value *arguments, Value *result) {
    const IrOpaque *opaque = &program->opaques.items[it->index];
    uint32_t function = opaque->meaning, width = program->instructions.items[opaque->arguments[0]].width;
    if (width == 64)
        return;
    Precision precision = interval_precision(program, width);
    Interval x[4] = {0}, y;
    for (uint32_t i = 0; i < opaque->count; i++)
        x[i] = interval_of(arguments[i], width, precision);
    if (function >= GLSLstd450PackSnorm4x8 && function <= GLSLstd450PackUnorm2x16) {
        pack(normalized_lane(function), x, result);
        return;
    }
    if (function == GLSLstd450Frexp) {
        split(x[0], opaque->lane, it->width, result);
        return;
    }
    if (function >= GLSLstd450UnpackSnorm2x16 && function <= GLSLstd450UnpackUnorm4x8)
        y = unpack(precision, normalized_lane(function), arguments[0], opaque->lane);
    else if (function == GLSLstd450Ldexp)
        y = scaled(precision, x[0], arguments[1]);
    else
        y = float_function(precision, program->side, function, x);
    result->bits = bits_from_float(NAN, it->width); // so that it takes the middle
    interval_assign(result, y, it->width);
    result->bits = interval_is_bounded(y) ? result->bits : 0;
}

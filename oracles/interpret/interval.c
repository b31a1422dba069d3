#include "oracles/interpret/interval.h"

#include <float.h>
#include <string.h>

enum { DOUBLE_FRACTION_BITS = DBL_MANT_DIG - 1 };
// A quotient is within 2.5 ULP, and may be a product with a reciprocal that is.
static const double division_units = 4;

Precision interval_format(uint32_t width) {
    return width == 16 ? (Precision){10, 0x1p-14, 65504} : (Precision){23, FLT_MIN, FLT_MAX};
}

// [SPIR-V, Relaxed Precision]. A value may lose bits in any variable that has the decoration, so one decoration relaxes
// the whole program.
Precision interval_precision(const IrProgram *program, uint32_t width) {
    bool is_relaxed = width == 32 && program->promises.asked & MODEL_IS_RELAXED;
    return is_relaxed ? (Precision){10, 0x1p-14, 0x1p14} : interval_format(width);
}

// The most that one rounding changes a number by, as a part of it.
static double unit(Precision precision) {
    return 1.0 / (double)(1U << precision.fraction_bits);
}

static double round_up(Precision precision, double x) {
    if (fabs(x) < precision.least)
        return x > 0 ? precision.least : 0;
    uint64_t bits, dropped = bits_mask(DOUBLE_FRACTION_BITS - precision.fraction_bits);
    memcpy(&bits, &x, sizeof bits);
    bits = (x > 0 ? bits + dropped : bits) & ~dropped;
    memcpy(&x, &bits, sizeof x);
    return x;
}

Interval interval_round(Precision precision, Interval x, double error) {
    if (!(x.low - error >= -precision.greatest && x.high + error <= precision.greatest))
        return interval_unbounded();
    x.low = -round_up(precision, error - x.low);
    x.high = round_up(precision, x.high + error);
    x.magnitude = fmax(x.magnitude, interval_greatest(x));
    return x;
}

Interval interval_within(Precision precision, double low, double high, double units, double error) {
    double part = units * unit(precision);
    return interval_round(precision, interval_between(low - fabs(low) * part, high + fabs(high) * part), error);
}

Interval interval_of(Value value, uint32_t width, Precision precision) {
    Range range = range_as(value_range(value), range_of_floats(0, 0, width).form);
    Interval x = {bits_to_float(range.low, width), bits_to_float(range.high, width), value.magnitude,
                  value.terms ? value.terms : 1};
    return interval_round(precision, x, 0);
}

void interval_assign(Value *value, Interval x, uint32_t width) {
    value->inexact = true;
    value->range = (Range){0};
    if (!interval_is_bounded(x))
        return;
    // The sign of a zero is never certain.
    value->range = range_of_floats((uint32_t)bits_from_float(x.low == 0 ? -0.0 : x.low, width),
                                   (uint32_t)bits_from_float(x.high == 0 ? 0.0 : x.high, width), width);
    double own = bits_to_float(value->bits, width);
    if (!(own >= x.low && own <= x.high))
        value->bits = bits_from_float((x.low + x.high) / 2, width);
    value->inexact = !range_is_exact(value->range);
    value->terms = x.terms < UINT8_MAX ? x.terms : UINT8_MAX;
    value->magnitude = (float)fmin(x.magnitude, FLT_MAX);
}

static bool are_bounded(Interval a, Interval b) {
    return interval_is_bounded(a) && interval_is_bounded(b);
}

Interval interval_hull(Interval a, Interval b) {
    return are_bounded(a, b) ? interval_between(fmin(a.low, b.low), fmax(a.high, b.high)) : interval_unbounded();
}

Interval interval_negate(Interval x) {
    return (Interval){-x.high, -x.low, x.magnitude, x.terms};
}

Interval interval_absolute(Interval x) {
    return interval_is_bounded(x) ? interval_between(fmax(0, fmax(x.low, -x.high)), interval_greatest(x)) : x;
}

// In any order, each term of a sum of n is rounded at most n - 1 times. The operands allow for their own terms, so each
// is charged for the other's.
Interval interval_add(Precision precision, Interval a, Interval b) {
    if (a.magnitude == 0 || b.magnitude == 0)
        return a.magnitude == 0 ? b : a;
    Interval sum = {a.low + b.low, a.high + b.high, a.magnitude + b.magnitude, a.terms + b.terms};
    return interval_round(precision, sum, unit(precision) * (a.magnitude * b.terms + b.magnitude * a.terms));
}

Interval interval_subtract(Precision precision, Interval a, Interval b) {
    return interval_add(precision, a, interval_negate(b));
}

static Interval product(Precision precision, Interval a, Interval b, double units) {
    if (!are_bounded(a, b))
        return interval_unbounded();
    double p = a.low * b.low, q = a.low * b.high, r = a.high * b.low, s = a.high * b.high;
    Interval x = {fmin(fmin(p, q), fmin(r, s)), fmax(fmax(p, q), fmax(r, s)),
                  fmax(a.magnitude * interval_greatest(b), b.magnitude * interval_greatest(a)),
                  a.terms > b.terms ? a.terms : b.terms};
    return interval_round(precision, x, units * unit(precision) * x.magnitude);
}

Interval interval_multiply(Precision precision, Interval a, Interval b) {
    return product(precision, a, b, 1);
}

Interval interval_divide(Precision precision, Interval a, Interval b) {
    if (!(b.low > 0 || b.high < 0) || interval_greatest(b) > 1 / precision.least)
        return interval_unbounded();
    return product(precision, a, interval_between(1 / b.high, 1 / b.low), division_units);
}

Interval interval_least(Interval a, Interval b) {
    return are_bounded(a, b) ? interval_between(fmin(a.low, b.low), fmin(a.high, b.high)) : interval_unbounded();
}

Interval interval_greater(Interval a, Interval b) {
    return interval_negate(interval_least(interval_negate(a), interval_negate(b)));
}

Interval interval_clamp(Interval x, double low, double high) {
    return interval_least(interval_greater(x, interval_point(low)), interval_point(high));
}

Interval interval_map(double function(double), Interval x) {
    return interval_between(function(x.low), function(x.high));
}

Interval interval_nearest(Interval x) {
    return interval_between(ceil(x.low - 0.5), floor(x.high + 0.5));
}

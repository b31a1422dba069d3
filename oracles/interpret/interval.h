// Bounds on what any conforming device computes for a float [Vulkan, Precision and Operation of SPIR-V Instructions].
// Metal's bounds, fast or precise, lie within Vulkan's [MSL, Numerical Compliance].
//
// An interval always holds the result of exact arithmetic, so two expressions that are mathematically equal never have
// disjoint intervals. It also allows for either rounding, flushed denormals, contraction, any order of a sum, and a
// factor that is distributed over a sum.
#pragma once

#include "oracles/interpret/value.h"

#include <math.h>

typedef struct {
    double low, high; // NaN where a device may give an infinity, a NaN, or anything at all
    double magnitude; // as in Value
    uint32_t terms;
} Interval;

typedef struct {
    uint32_t fraction_bits;
    double least, greatest; // of the magnitudes that a device must keep
} Precision;

// Of that program's arithmetic on floats of 16 or 32 bits.
Precision interval_precision(const IrProgram *program, uint32_t width);
Precision interval_format(uint32_t width);

static inline Interval interval_between(double low, double high) {
    return (Interval){low, high, fmax(fabs(low), fabs(high)), 1};
}

static inline Interval interval_point(double x) {
    return interval_between(x, x);
}

static inline Interval interval_unbounded(void) {
    return interval_point(NAN);
}

static inline bool interval_is_bounded(Interval x) {
    return x.low <= x.high;
}

static inline double interval_greatest(Interval x) {
    return fmax(fabs(x.low), fabs(x.high));
}

// The float that a value holds, as an operand of that precision.
Interval interval_of(Value value, uint32_t width, Precision precision);
// Makes the value one that lies in the interval, whose ends that width can hold. Its bits stay if they lie there.
void interval_assign(Value *value, Interval x, uint32_t width);

// Widens the interval by an absolute error, and then to numbers that the precision has.
Interval interval_round(Precision precision, Interval x, double error);
// The same for an error of so many units in the last place, and an absolute one.
Interval interval_within(Precision precision, double low, double high, double units, double error);
Interval interval_hull(Interval a, Interval b);

Interval interval_negate(Interval x);
Interval interval_absolute(Interval x);
Interval interval_add(Precision precision, Interval a, Interval b);
Interval interval_subtract(Precision precision, Interval a, Interval b);
Interval interval_multiply(Precision precision, Interval a, Interval b);
Interval interval_divide(Precision precision, Interval a, Interval b);
Interval interval_least(Interval a, Interval b);
Interval interval_greater(Interval a, Interval b);
Interval interval_clamp(Interval x, double low, double high);
// For a function that never falls and needs no rounding.
Interval interval_map(double function(double), Interval x);
// The nearest integer, where a tie may go either way.
Interval interval_nearest(Interval x);

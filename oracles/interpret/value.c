// The operations of the IR on values that may be inexact. A result is exact wherever its operands' ranges decide it.
#include "oracles/interpret/value.h"

#include "oracles/interpret/interval.h"

void value_assign_range(Value *value, Range range) {
    value->range = range;
    value->inexact = !range_is_exact(range);
    if (!range_holds(range, (uint32_t)value->bits))
        value->bits = range.low;
}

void value_assign_integers(Value *value, int64_t least, int64_t greatest, uint32_t width) {
    uint64_t mask = bits_mask(width);
    if (least == greatest)
        value->bits = (uint64_t)least & mask;
    value->inexact = least != greatest;
    value->range = (Range){0};
    if (value->inexact && width <= 32 && (least < 0) == (greatest < 0))
        value_assign_range(value, range_of_integers((uint64_t)least & mask, (uint64_t)greatest & mask));
}

// The least and the greatest integer that an operand of up to 32 bits may be.
typedef struct {
    int64_t least, greatest;
} Span;

static Span span_of(Value value, uint32_t width, bool is_signed) {
    Range bytes = range_as(value_range(value), RANGE_BYTES);
    uint64_t low = bytes.low & bits_mask(width), high = bytes.high & bits_mask(width);
    int64_t half = 1LL << (width - 1);
    if (!is_signed)
        return (Span){(int64_t)low, (int64_t)high};
    return (low ^ high) & half ? (Span){-half, half - 1} : (Span){bits_signed(low, width), bits_signed(high, width)};
}

static void decide(Value *result, bool holds, bool fails) {
    if (holds || fails)
        value_assign_integers(result, holds, holds, 1);
}

// ---- Floats

static Interval float_result(Precision precision, Operation operation, const Interval *x) {
    switch (operation) {
    case OP_FADD: return interval_add(precision, x[0], x[1]);
    case OP_FSUB: return interval_subtract(precision, x[0], x[1]);
    case OP_FMUL: return interval_multiply(precision, x[0], x[1]);
    case OP_FDIV: return interval_divide(precision, x[0], x[1]);
    case OP_FMA: return interval_add(precision, interval_multiply(precision, x[0], x[1]), x[2]);
    case OP_FMIN: return interval_least(x[0], x[1]);
    case OP_FMAX: return interval_greater(x[0], x[1]);
    case OP_FNEG: return interval_negate(x[0]);
    case OP_FABS: return interval_absolute(x[0]);
    case OP_FLOOR: return interval_map(floor, x[0]);
    case OP_CEIL: return interval_map(ceil, x[0]);
    case OP_FTRUNC: return interval_map(trunc, x[0]);
    default: return interval_round(precision, interval_between(x[0].low, x[0].high), 0); // conversions
    }
}

static void integer_result(Value *result, Operation operation, uint32_t to, const Interval *x) {
    bool is_signed = operation == OP_F_TO_S;
    double limit = ldexp(1, (int)(to < 64 ? to : 63) - is_signed);
    if (operation == OP_FLT)
        decide(result, x[0].high < x[1].low, x[0].low >= x[1].high);
    else if (operation == OP_FLE)
        decide(result, x[0].high <= x[1].low, x[0].low > x[1].high);
    else if (operation == OP_FEQ)
        decide(result, x[0].high <= x[1].low && x[1].high <= x[0].low, x[0].high < x[1].low || x[1].high < x[0].low);
    else if (trunc(x[0].low) >= (is_signed ? -limit : 0) && x[0].high < limit)
        value_assign_integers(result, (int64_t)x[0].low, (int64_t)x[0].high, to);
}

static Interval integer_operand(Value value, uint32_t width, bool is_signed) {
    if (width <= 32) {
        Span span = span_of(value, width, is_signed);
        return interval_between((double)span.least, (double)span.greatest);
    }
    double x = is_signed ? (double)(int64_t)value.bits : (double)value.bits;
    return value.inexact || fabs(x) >= 0x1p53 ? interval_unbounded() : interval_point(x);
}

// Whether operands that are single numbers, though a zero's sign may be open, give one number on every device.
static bool needs_no_rounding(Precision precision, Operation operation, uint32_t from, uint32_t to, const Interval *x,
                              uint64_t *result) {
    uint64_t bits[3] = {0};
    for (uint32_t i = 0; i < operation_operands(operation); i++) {
        if (x[i].low != x[i].high)
            return false;
        bits[i] = x[i].low == 0 ? 0 : bits_from_float(x[i].low, from);
    }
    if (!operation_evaluate(operation, from, to, bits, result))
        return false;
    Interval kept = interval_round(precision, interval_point(bits_to_float(*result, to)), 0);
    return kept.low == kept.high;
}

// The result comes with its bits, and with whether they are exact at full precision.
static void bound_float_operation(const IrProgram *program, Operation operation, uint32_t from, uint32_t to,
                                  const Value *operands, Value *result) {
    bool takes_floats = operation_is(operation, TAKES_FLOATS), was_exact = !result->inexact;
    if ((takes_floats && from == 64) || (operation_is(operation, MAKES_FLOAT) && to == 64))
        return;
    Interval x[3] = {0};
    for (uint32_t i = 0; i < operation_operands(operation); i++)
        x[i] = takes_floats ? interval_of(operands[i], from, interval_precision(program, from))
                            : integer_operand(operands[i], from, operation == OP_S_TO_F);
    if (!operation_is(operation, MAKES_FLOAT)) {
        result->inexact |= (program->promises.asked & MODEL_IS_RELAXED) != 0;
        integer_result(result, operation, to, x);
        return;
    }
    Precision precision = interval_precision(program, to);
    Interval y = float_result(precision, operation, x);
    uint64_t bits;
    if (takes_floats && needs_no_rounding(precision, operation, from, to, x, &bits))
        y.low = y.high = bits_to_float(bits, to);
    interval_assign(result, y, to);
    // Terms that cancel leave a zero of either sign: the fraction of modf(-1) is -0.
    bool cancels = (operation == OP_FADD || operation == OP_FSUB) && y.low == 0 && x[0].low != 0;
    result->inexact &= !(was_exact && y.low == y.high && !cancels);
}

// ---- Bits. Shaders pack floats, and test and change their signs, with these.

// The bits that are the same in all the words of a range.
static uint32_t known_bits(Range bytes) {
    uint32_t known = 0;
    for (uint32_t shift = 0; shift < 32; shift += 8) {
        uint32_t differing = (bytes.low ^ bytes.high) >> shift & 0xff;
        known |= (differing ? 0xff & ~(UINT32_MAX >> __builtin_clz(differing)) : 0xff) << shift;
    }
    return known;
}

// The bytes of `changed` that the other operand leaves as they are keep their range.
static Range keep_untouched(Range result, Range changed, Range other, uint32_t identity) {
    if (range_is_exact(other) && other.low == identity)
        return changed;
    for (uint32_t first = 0; first < 4; first += 2) {
        Range half = range_extract(other, first, 2);
        if (range_is_exact(half) && half.low == (identity & 0xffff))
            result = range_insert(result, range_extract(changed, first, 2), first, 2);
    }
    return result;
}

static Range bitwise(Operation operation, Range a, Range b) {
    Range x = range_as(a, RANGE_BYTES), y = range_as(b, RANGE_BYTES), result = {.form = RANGE_BYTES};
    uint32_t x_known = known_bits(x), y_known = known_bits(y);
    uint32_t x_ones = x.low & x_known, y_ones = y.low & y_known;
    if (operation == OP_XOR) {
        result.low = (x_ones ^ y_ones) & x_known & y_known;
        result.high = result.low | ~(x_known & y_known);
    } else if (operation == OP_AND) {
        result.low = x_ones & y_ones;
        result.high = (x_ones | ~x_known) & (y_ones | ~y_known);
    } else {
        result.low = x_ones | y_ones;
        result.high = result.low | ~x_known | ~y_known;
    }
    uint32_t identity = operation == OP_AND ? UINT32_MAX : 0;
    return keep_untouched(keep_untouched(result, a, b, identity), b, a, identity);
}

// False unless the operation clears, sets or flips only the sign of a float.
static bool changes_sign(Operation operation, uint32_t width, Value x, Value mask, Value *result) {
    uint32_t sign = 1U << (width - 1);
    if (width < 16 || mask.inexact || mask.bits != (operation == OP_AND ? sign - 1 : sign) ||
        x.range.form != range_of_floats(0, 0, width).form)
        return false;
    Interval y = interval_of(x, width, interval_format(width));
    y = operation == OP_XOR ? y : interval_absolute(y);
    interval_assign(result, operation == OP_AND ? y : interval_negate(y), width);
    if (operation == OP_AND && result->range.form)
        result->range.low &= sign - 1;
    return interval_is_bounded(y);
}

static Range shifted(Operation operation, uint32_t width, Value value, uint64_t count) {
    if (count >= width)
        return (Range){0};
    uint32_t skipped = (uint32_t)count / 8, kept = width / 8 - skipped;
    if (count % 8 == 0 && operation == OP_SHL)
        return range_insert(range_exact(0), range_extract(value.range, 0, kept), skipped, kept);
    if (count % 8 == 0)
        return range_extract(value.range, skipped, kept);
    Span span = span_of(value, width, false);
    return operation == OP_LSHR ? range_of_integers(span.least >> count, span.greatest >> count) : (Range){0};
}

static void bound_integer_operation(Operation operation, uint32_t from, uint32_t to, const Value *operands,
                                    Value *result) {
    if (from > 32 || to > 32 || operation_operands(operation) > 2)
        return;
    Value a = operands[0], b = operands[operation_operands(operation) - 1];
    Span x = span_of(a, from, operation == OP_SLT), y = span_of(b, from, operation == OP_SLT);
    // A value that may be anything is still zero above its width.
    a.range = from == 1 ? range_of_integers(x.least, x.greatest) : range_extract(value_range(a), 0, from / 8);
    b.range = from == 1 ? range_of_integers(y.least, y.greatest) : range_extract(value_range(b), 0, from / 8);
    switch (operation) {
    case OP_EQ: decide(result, false, range_disjoint(a.range, b.range)); break;
    case OP_ULT:
    case OP_SLT: decide(result, x.greatest < y.least, x.least >= y.greatest); break;
    case OP_ZEXT: value_assign_range(result, to == 1 ? (Range){0} : range_extract(a.range, 0, to / 8)); break;
    case OP_ADD:
        if ((uint64_t)(x.greatest + y.greatest) <= bits_mask(to))
            value_assign_integers(result, x.least + y.least, x.greatest + y.greatest, to);
        break;
    case OP_SHL:
    case OP_LSHR:
        if (!b.inexact)
            value_assign_range(result, shifted(operation, from, a, b.bits));
        break;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        if (!changes_sign(operation, from, a, b, result) && !changes_sign(operation, from, b, a, result))
            value_assign_range(result, bitwise(operation, a.range, b.range));
        break;
    default: break;
    }
}

Value value_compute(const IrProgram *program, Operation operation, uint32_t from, uint32_t to, const Value *operands) {
    Value result = {0};
    uint64_t bits[3] = {0}, largest = 0;
    for (uint32_t i = 0; i < operation_operands(operation); i++) {
        bits[i] = operands[i].bits;
        value_depend(&result, operands[i], &largest);
    }
    result.inexact |= !operation_evaluate(operation, from, to, bits, &result.bits);
    if (operation_is(operation, FLOATS))
        bound_float_operation(program, operation, from, to, operands, &result);
    else if (result.inexact)
        bound_integer_operation(operation, from, to, operands, &result);
    return result;
}

Value value_select(Value condition, Value yes, Value no, uint32_t width) {
    Value result = condition.bits ? yes : no;
    uint64_t largest = result.origin ? UINT64_MAX : 0;
    value_depend(&result, condition, &largest);
    if (!condition.inexact || condition.poison)
        return result;
    // What only some devices would choose is no ground for a finding, nor for a bound.
    result.poison = yes.poison && no.poison ? result.poison : 0;
    if (width <= 32 && !yes.poison && !no.poison) {
        value_assign_range(&result, range_hull(value_range(yes), value_range(no)));
        result.magnitude = fmaxf(yes.magnitude, no.magnitude);
    }
    return result;
}

// Nothing says whether the word is a float, but no harm comes of widening an integer's range.
Value value_relax(const IrProgram *program, Value value) {
    if (!(program->promises.asked & MODEL_IS_RELAXED) || value.inexact || value.bits >> 32)
        return value;
    Interval x = interval_of(value, 32, interval_precision(program, 32));
    if (x.low < x.high && (x.low > 0 || x.high < 0))
        interval_assign(&value, x, 32);
    return value;
}

bool value_differs(Value a, Value b) {
    return a.inexact || b.inexact ? range_disjoint(value_range(a), value_range(b)) : a.bits != b.bits;
}

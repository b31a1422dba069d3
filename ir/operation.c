#include "ir/operation.h"

#include <math.h>
#include <string.h>

const OperationFacts operation_facts[] = {
#define X(name, operands, properties) {#name, operands, properties},
    OPERATIONS(X)
#undef X
};

static double half_to_float(uint64_t bits) {
    int exponent = (int)(bits >> 10) & 31;
    double fraction = (double)(bits & 1023);
    double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(fraction + 1024, exponent - 25);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint64_t half_from_float(double value) {
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return sign | 0x7e00;
    if (magnitude >= 65520)
        return sign | 0x7c00;
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    // A significand that rounds up to 2048 carries into the exponent by this very addition.
    return sign | (((uint64_t)(exponent + 14) << 10) + (uint64_t)nearbyint(ldexp(magnitude, 10 - exponent)));
}

double bits_to_float(uint64_t bits, uint32_t width) {
    if (width == 16)
        return half_to_float(bits);
    uint32_t low = (uint32_t)bits;
    float narrow;
    double wide;
    memcpy(&narrow, &low, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return width == 32 ? narrow : wide;
}

uint64_t bits_from_float(double value, uint32_t width) {
    if (width == 16)
        return half_from_float(value);
    float narrow = (float)value;
    uint32_t low;
    uint64_t bits;
    memcpy(&low, &narrow, sizeof low);
    memcpy(&bits, &value, sizeof bits);
    return width == 32 ? low : bits;
}

// Positive zero, or a normal number: what every device treats alike.
static bool is_ordinary(double value, uint32_t width) {
    double smallest = width == 16 ? 0x1p-14 : width == 32 ? 0x1p-126 : 0x1p-1022;
    return value == 0 ? !signbit(value) : isfinite(value) && fabs(value) >= smallest;
}

static bool sum_is_exact(double a, double b) {
    return (a + b) - a == b && (a + b) - b == a;
}

static bool float_to_integer(double value, bool is_signed, uint32_t width, uint64_t *result) {
    double whole = trunc(value);
    double limit = ldexp(1, (int)width - is_signed);
    bool fits = whole < limit && (is_signed ? whole >= -limit : value >= 0);
    *result = !fits ? 0 : is_signed ? (uint64_t)(int64_t)whole & bits_mask(width) : (uint64_t)whole;
    return fits;
}

static __attribute__((noinline)) bool evaluate_float(Operation operation, uint32_t from, uint32_t to,
                                                     const uint64_t operands[3], uint64_t *result) {
    double x[3] = {0};
    bool exact = true;
    for (uint32_t i = 0; operation_is(operation, TAKES_FLOATS) && i < operation_operands(operation); i++) {
        x[i] = bits_to_float(operands[i], from);
        exact &= is_ordinary(x[i], from);
    }
    double a = x[0], b = x[1], value = 0;
    int exponent;
    switch (operation) {
    case OP_FEQ: *result = a == b; return exact;
    case OP_FLT: *result = a < b; return exact;
    case OP_FLE: *result = a <= b; return exact;
    case OP_F_TO_U:
    case OP_F_TO_S: return float_to_integer(a, operation == OP_F_TO_S, to, result) && exact;
    case OP_FADD:
    case OP_FSUB:
        b = operation == OP_FSUB ? -b : b;
        value = a + b;
        exact &= sum_is_exact(a, b);
        break;
    case OP_FMUL:
    case OP_FMA:
        value = a * b;
        // The product must fit on its own, since a device may round it before it adds.
        exact &= fma(a, b, -value) == 0 && bits_to_float(bits_from_float(value, to), to) == value;
        if (operation == OP_FMA) {
            exact &= sum_is_exact(value, x[2]);
            value += x[2];
        }
        break;
    case OP_FDIV: // devices multiply by a reciprocal, which only a power of two has exactly
        value = b == 0 ? NAN : a / b;
        exact &= fabs(frexp(b, &exponent)) == 0.5;
        break;
    case OP_FMIN: value = fmin(a, b); break;
    case OP_FMAX: value = fmax(a, b); break;
    case OP_FNEG: value = -a; break;
    case OP_FABS: value = fabs(a); break;
    case OP_FLOOR: value = floor(a); break;
    case OP_CEIL: value = ceil(a); break;
    case OP_FTRUNC: value = trunc(a); break;
    case OP_U_TO_F:
    case OP_S_TO_F:
        value = operation == OP_U_TO_F ? (double)operands[0] : (double)bits_signed(operands[0], from);
        exact = fabs(value) < 0x1p53;
        break;
    default: value = a; break; // OP_FCONVERT
    }
    *result = bits_from_float(value, to);
    return exact && is_ordinary(value, to) && bits_to_float(*result, to) == value;
}

static uint64_t signed_quotient(int64_t a, int64_t b) {
    if (b == 0)
        return a < 0 ? 1 : UINT64_MAX;
    return b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}

static uint64_t evaluate_integer(Operation operation, uint32_t width, const uint64_t operands[3]) {
    uint64_t a = operands[0], b = operands[1];
    int64_t sa = bits_signed(a, width), sb = bits_signed(b, width);
    switch (operation) {
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_UMUL_HIGH: return (uint64_t)(((unsigned __int128)a * b) >> width);
    case OP_SMUL_HIGH: return (uint64_t)(((__int128)sa * sb) >> width);
    case OP_UDIV: return b ? a / b : UINT64_MAX;
    case OP_SDIV: return signed_quotient(sa, sb);
    case OP_UREM: return b ? a % b : a;
    case OP_SREM: return b == 0 ? a : sb == -1 ? 0 : (uint64_t)(sa % sb);
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_SHL: return b < width ? a << b : 0;
    case OP_LSHR: return b < width ? a >> b : 0;
    case OP_ASHR: return (uint64_t)(sa >> (b < width ? b : width - 1));
    case OP_UMIN: return a < b ? a : b;
    case OP_UMAX: return a > b ? a : b;
    case OP_SMIN: return sa < sb ? a : b;
    case OP_SMAX: return sa > sb ? a : b;
    case OP_EQ: return a == b;
    case OP_ULT: return a < b;
    case OP_SLT: return sa < sb;
    case OP_NOT: return ~a;
    case OP_NEG: return -a;
    case OP_POPCOUNT: return (uint64_t)__builtin_popcountll(a);
    case OP_CLZ: return a ? (uint64_t)__builtin_clzll(a) - (64 - width) : width;
    case OP_CTZ: return a ? (uint64_t)__builtin_ctzll(a) : width;
    case OP_REVERSE: return __builtin_bitreverse64(a) >> (64 - width);
    case OP_SEXT: return (uint64_t)sa;
    case OP_ROW_MAJOR: {
        unsigned __int128 index = (unsigned __int128)b * operands[2] + a;
        return a < operands[2] && index <= bits_mask(width) ? (uint64_t)index : UINT64_MAX;
    }
    default: return a; // OP_ZEXT
    }
}

bool operation_evaluate(Operation operation, uint32_t from, uint32_t to, const uint64_t operands[3], uint64_t *result) {
    if (operation_is(operation, FLOATS))
        return evaluate_float(operation, from, to, operands, result);
    *result = evaluate_integer(operation, from, operands) & bits_mask(to);
    return true;
}

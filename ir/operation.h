// The pure operations of the IR, and their values. Terms use the same ones.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    COMMUTES = 1,
    COMPARES = 2,     // the result is 1 bit wide
    CONVERTS = 4,     // the result's width is given
    TAKES_FLOATS = 8, // uninterpreted in proofs
    MAKES_FLOAT = 16, // likewise
    FLOATS = TAKES_FLOATS | MAKES_FLOAT,
};

// X(name, operands, properties). All are total. Division by zero and shifts by the width or more are as in SMT-LIB.
// Write `a > b` as `b < a`, `a <= b` on integers as `not (b < a)`, and `a != b` as `not (a == b)`.
#define OPERATIONS(X)                                                                      \
    X(ADD, 2, COMMUTES)                                                                    \
    X(SUB, 2, 0)                                                                           \
    X(MUL, 2, COMMUTES)                                                                    \
    X(UMUL_HIGH, 2, COMMUTES)                                                              \
    X(SMUL_HIGH, 2, COMMUTES)                                                              \
    X(UDIV, 2, 0)                                                                          \
    X(SDIV, 2, 0)                                                                          \
    X(UREM, 2, 0)                                                                          \
    X(SREM, 2, 0) /* takes the sign of the dividend */                                     \
    X(AND, 2, COMMUTES)                                                                    \
    X(OR, 2, COMMUTES)                                                                     \
    X(XOR, 2, COMMUTES)                                                                    \
    X(SHL, 2, 0)                                                                           \
    X(LSHR, 2, 0)                                                                          \
    X(ASHR, 2, 0)                                                                          \
    X(UMIN, 2, COMMUTES)                                                                   \
    X(UMAX, 2, COMMUTES)                                                                   \
    X(SMIN, 2, COMMUTES)                                                                   \
    X(SMAX, 2, COMMUTES)                                                                   \
    X(EQ, 2, COMMUTES | COMPARES)                                                          \
    X(ULT, 2, COMPARES)                                                                    \
    X(SLT, 2, COMPARES)                                                                    \
    X(NOT, 1, 0)                                                                           \
    X(NEG, 1, 0)                                                                           \
    X(POPCOUNT, 1, 0)                                                                      \
    X(CLZ, 1, 0) /* of zero, the width */                                                  \
    X(CTZ, 1, 0) /* likewise */                                                            \
    X(REVERSE, 1, 0)                                                                       \
    X(ZEXT, 1, CONVERTS)                                                                   \
    X(SEXT, 1, CONVERTS)                                                                   \
    X(ROW_MAJOR, 3, 0) /* (x, y, n): y * n + x; all ones if x >= n or the sum overflows */ \
    X(FADD, 2, FLOATS | COMMUTES)                                                          \
    X(FSUB, 2, FLOATS)                                                                     \
    X(FMUL, 2, FLOATS | COMMUTES)                                                          \
    X(FDIV, 2, FLOATS)                                                                     \
    X(FMIN, 2, FLOATS | COMMUTES)                                                          \
    X(FMAX, 2, FLOATS | COMMUTES)                                                          \
    X(FMA, 3, FLOATS)                                                                      \
    X(FNEG, 1, FLOATS)                                                                     \
    X(FABS, 1, FLOATS)                                                                     \
    X(FLOOR, 1, FLOATS)                                                                    \
    X(CEIL, 1, FLOATS)                                                                     \
    X(FTRUNC, 1, FLOATS)                                                                   \
    X(FEQ, 2, TAKES_FLOATS | COMPARES | COMMUTES) /* these three are false for a NaN */    \
    X(FLT, 2, TAKES_FLOATS | COMPARES)                                                     \
    X(FLE, 2, TAKES_FLOATS | COMPARES)                                                     \
    X(FCONVERT, 1, FLOATS | CONVERTS)                                                      \
    X(U_TO_F, 1, MAKES_FLOAT | CONVERTS)                                                   \
    X(S_TO_F, 1, MAKES_FLOAT | CONVERTS)                                                   \
    X(F_TO_U, 1, TAKES_FLOATS | CONVERTS)                                                  \
    X(F_TO_S, 1, TAKES_FLOATS | CONVERTS)

typedef enum {
#define X(name, operands, properties) OP_##name,
    OPERATIONS(X)
#undef X
        OPERATION_COUNT
} Operation;

typedef struct {
    const char *name;
    uint32_t operands, properties;
} OperationFacts;

extern const OperationFacts operation_facts[];

static inline const char *operation_name(Operation operation) {
    return operation_facts[operation].name;
}

static inline uint32_t operation_operands(Operation operation) {
    return operation_facts[operation].operands;
}

static inline bool operation_is(Operation operation, uint32_t properties) {
    return (operation_facts[operation].properties & properties) != 0;
}

// Computes an operation on operands `from` bits wide, for a result `to` bits wide. False if the result is only one
// of several that a device may give: it was rounded, or involves a NaN, an infinity, a denormal or a negative zero.
bool operation_evaluate(Operation operation, uint32_t from, uint32_t to, const uint64_t operands[3], uint64_t *result);

static inline uint64_t bits_mask(uint32_t width) {
    return width >= 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1;
}

static inline int64_t bits_signed(uint64_t bits, uint32_t width) {
    return (int64_t)(bits << (64 - width)) >> (64 - width);
}

// Between a float of 16, 32 or 64 bits and its pattern, rounding to nearest.
double bits_to_float(uint64_t bits, uint32_t width);
uint64_t bits_from_float(double value, uint32_t width);

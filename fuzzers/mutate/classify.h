// What the mutator knows of opcodes, types and features. An opcode that is not listed is left where it is, with its
// operands as they are.
#pragma once

#include "base/random.h"
#include "spirv/types.h"

// Within each family up to FAMILY_EXCHANGE, one opcode can take another's place.
typedef enum {
    FAMILY_UNKNOWN,
    FAMILY_BINARY,
    FAMILY_UNARY,
    FAMILY_SHIFT,
    FAMILY_COMPARE,
    FAMILY_LOGIC,
    FAMILY_FLOAT_BINARY,
    FAMILY_STEP,     // atomic increment and decrement
    FAMILY_EXCHANGE, // the atomics that take one integer and yield the old one
    FAMILY_ATOMIC,   // the other atomics
    FAMILY_DIVIDE,
    FAMILY_TOTAL,   // other values that are defined for all operands
    FAMILY_PARTIAL, // values that are defined only for some
    FAMILY_POINTER, // a pointer into another
    FAMILY_READ,
    FAMILY_WRITE,
    FAMILY_BARRIER,
} Family;

Family family_of(SpvOp opcode);
SpvOp family_pick(Random *random, Family family);
// Whether an instruction of the family is worth nothing once its result is unused.
bool family_is_pure(Family family);

typedef enum { NUMERIC_NONE, NUMERIC_BOOL, NUMERIC_UINT, NUMERIC_INT, NUMERIC_FLOAT } NumericKind;

// A scalar or vector type that the mutator computes with.
typedef struct {
    NumericKind kind;
    uint32_t lanes;
    bool wide; // 64 bits rather than 32; integers only
} Numeric;

#define NUMERIC_SCALAR(kind) ((Numeric){kind, 1, false})

Numeric numeric_of_type(const SpirvModule *module, uint32_t type);
Numeric numeric_of_value(const SpirvModule *module, uint32_t value);

static inline bool numeric_is_integer(Numeric numeric) {
    return numeric.kind == NUMERIC_UINT || numeric.kind == NUMERIC_INT;
}

// Whether an OpTypeImage is a storage image of a kind and format that takes atomics.
bool image_takes_atomics(const SpirvModule *module, const SpirvInstruction *image);

// X(name, percent of generated modules that may use it). Those that translators mostly refuse are rare.
#define MUTATE_FEATURES(X)   \
    X(WORKGROUP, 35)         \
    X(IMAGE_BUFFER, 20)      \
    X(IMAGE_1D, 12)          \
    X(IMAGE_2D, 35)          \
    X(IMAGE_3D, 12)          \
    X(IMAGE_CUBE, 12)        \
    X(IMAGE_ARRAYED, 30)     \
    X(DESCRIPTOR_ARRAY, 10)  \
    X(DESCRIPTOR_TABLE, 4)   \
    X(DEVICE_ADDRESS, 15)    \
    X(VARIABLE_POINTER, 12)  \
    X(UNIFORM, 25)           \
    X(LANE, 25)              \
    X(AGGREGATE, 12)         \
    X(SIZE_QUERY, 8)         \
    X(FLOAT, 12)             \
    X(FLOAT_ATOMIC, 8)       \
    X(NARROW, 6)             \
    X(WIDE, 8)               \
    X(WIDE_ATOMIC, 2)        \
    X(ATOMIC_LOAD, 40)       \
    X(ATOMIC_STORE, 25)      \
    X(COMPARE_EXCHANGE, 35)  \
    X(ORDER, 20)             \
    X(BARRIER, 20)           \
    X(BRANCH, 45)            \
    X(SWITCH, 12)            \
    X(LOOP, 30)              \
    X(CALL, 35)              \
    X(POINTER_PARAMETER, 30) \
    X(LOCAL, 30)             \
    X(COPY, 20)              \
    X(QUALIFIER, 30)         \
    X(NAME, 15)              \
    X(SPECIALIZATION, 8)     \
    X(DISCARD, 70)           \
    X(DEMOTE, 40)            \
    X(INTERLOCK, 10)

typedef enum {
#define X(name, percent) FEATURE_##name,
    MUTATE_FEATURES(X)
#undef X
        FEATURE_COUNT
} Feature;

typedef uint64_t Features;
#define FEATURE(name) ((Features)1 << FEATURE_##name)
#define FEATURES_IMAGE \
    (FEATURE(IMAGE_BUFFER) | FEATURE(IMAGE_1D) | FEATURE(IMAGE_2D) | FEATURE(IMAGE_3D) | FEATURE(IMAGE_CUBE))

// Those that come with a variable that an atomic acts on.
#define FEATURES_CELL \
    (FEATURES_IMAGE | FEATURE(IMAGE_ARRAYED) | FEATURE(WORKGROUP) | FEATURE(DEVICE_ADDRESS) | FEATURE(LANE))

Features features_of(const SpirvModule *module, const SpirvInstruction *instruction);
// A random subset, each feature by its own percentage.
Features features_draw(Random *random);
// One feature, the common ones more often.
Features features_draw_one(Random *random);

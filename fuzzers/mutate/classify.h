// What the mutator knows of opcodes, types and features. An opcode that is not listed is left where it is, with its
// operands as they are.
#pragma once

#include "fuzzers/mutate/areas.h"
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
    FAMILY_IMAGE,   // what is made of an image or a sampler, but for FAMILY_READ
    FAMILY_READ,
    FAMILY_WRITE,
    FAMILY_BARRIER,
} Family;

Family family_of(SpvOp opcode);
SpvOp family_pick(Random *random, Family family);
// Whether an instruction of the family is worth nothing once its result is unused.
bool family_is_pure(Family family);
// The same for any instruction, by its family or its signature.
bool instruction_is_pure(const SpirvModule *module, const SpirvInstruction *instruction);

typedef enum { NUMERIC_NONE, NUMERIC_BOOL, NUMERIC_UINT, NUMERIC_INT, NUMERIC_FLOAT } NumericKind;

typedef enum { WIDTH_32, WIDTH_64, WIDTH_16, WIDTH_8 } NumericWidth;

// A scalar or vector type that the mutator computes with.
typedef struct {
    NumericKind kind;
    uint32_t lanes;
    NumericWidth width; // floats have 32 or 16 bits
} Numeric;

#define NUMERIC_SCALAR(kind) ((Numeric){kind, 1})

Numeric numeric_of_type(const SpirvModule *module, uint32_t type);
Numeric numeric_of_value(const SpirvModule *module, uint32_t value);

static inline bool numeric_is_integer(Numeric numeric) {
    return numeric.kind == NUMERIC_UINT || numeric.kind == NUMERIC_INT;
}

static inline uint32_t numeric_bits(Numeric numeric) {
    return (const uint32_t[]){32, 64, 16, 8}[numeric.width];
}

// Whether the type is or holds one with the opcode; or, if `width` is not 0, a number of so many bits.
bool type_holds(const SpirvModule *module, uint32_t type, SpvOp opcode, uint32_t width);
bool type_has_layout(const SpirvModule *module, uint32_t type);
// Or an array of them.
bool type_is_block(const SpirvModule *module, uint32_t type);

// Whether another variable has the same descriptor set and binding.
bool variable_shares_binding(const SpirvModule *module, uint32_t variable);

// Whether an OpTypeImage is a storage image of a kind and format that takes atomics.
bool image_takes_atomics(const SpirvModule *module, const SpirvInstruction *image);

Features features_of(const SpirvModule *module, const SpirvInstruction *instruction);
// Its parts that lie beside the tables that they read: in shader.c, built_ins.c and textures.c.
Features stage_features(SpvExecutionModel stage);
Features built_in_features(SpvBuiltIn built_in);
Features image_features(const SpirvInstruction *image);
Features image_use_features(SpvOp opcode);

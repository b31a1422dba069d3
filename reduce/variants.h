// The same module with another atomic, image shape or MSL version. The reducer tries them to reach the plainest that
// still fails, and a report lists which of them fail. Each list starts with its plainest.
#pragma once

#include "spirv/module.h"

typedef struct {
    SpvOp opcode;
    const char *family; // atomics that translators handle alike share one
} AtomicVariant;

typedef struct {
    const char *name;
    SpvDim dimension;
    bool arrayed;
    uint32_t lanes; // of a coordinate
    const char *phrase;
} ShapeVariant;

enum { VARIANT_INTEGER_ATOMICS = 15, VARIANT_ATOMICS = 18, VARIANT_SHAPES = 8, VARIANT_VERSIONS = 11 };

extern const AtomicVariant variant_atomics[VARIANT_ATOMICS];
extern const ShapeVariant variant_shapes[VARIANT_SHAPES];
extern const uint32_t variant_versions[VARIANT_VERSIONS];

// Indices into those lists; their lengths for what they lack.
uint32_t variant_atomic_index(SpvOp opcode);
uint32_t variant_shape_index(const SpirvInstruction *image);

// Both are NULL if the change does not apply, or the result is not valid and defined.
// Changes each atomic that has the opcode `from`.
SpirvModule *variant_with_atomic(Arena *arena, const SpirvModule *module, SpvOp from, uint32_t index);
// Changes every storage image.
SpirvModule *variant_with_shape(Arena *arena, const SpirvModule *module, uint32_t index);

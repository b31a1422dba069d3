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
// 1D for a storage image, and 2D, which every way of sampling suits, for any other.
bool variant_is_plain_shape(const SpirvInstruction *image);

// Each is NULL if the change does not apply, or the result is not valid and defined.
// Changes each atomic that has the opcode `from`.
SpirvModule *variant_with_atomic(Arena *arena, const SpirvModule *module, SpvOp from, uint32_t index);
// Changes that one atomic of the module. Two that change together may hide a fault, as a second OR of the same bits
// does.
SpirvModule *variant_with_one_atomic(Arena *arena, const SpirvModule *module, const SpirvInstruction *atomic,
                                     uint32_t index);
// Makes an input of each constant that an atomic takes, or that is stored where one acts. A repro's constants suit its
// own opcode, and may have another leave the cell as it was.
SpirvModule *variant_with_unknown_operands(Arena *arena, const SpirvModule *module);
// Changes every storage image.
SpirvModule *variant_with_shape(Arena *arena, const SpirvModule *module, uint32_t index);

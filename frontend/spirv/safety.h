// What a translator was asked to make safe (target/safety.h), as changes to the meaning of the SPIR-V. An input that
// would be undefined then counts, so the oracle holds the MSL to the promise on it.
#pragma once

#include "frontend/spirv/shader.h"
#include "ir/image.h"

// The index to use in the array, vector or matrix of that type at `address`, to which `pointer` leads so far. Where
// accesses out of range are skipped, it narrows the pointer's `in_range`.
IrValue safety_index(SpirvShader *shader, SpirvValue *pointer, IrValue address, const SpirvType *type, IrValue index);

// For a lane of a vector value that an index selects. Out of range, the caller takes the first lane or sets none.
void safety_require_lane(SpirvShader *shader, IrValue in_range);

// Zeroed, it skips nothing.
typedef struct {
    IrBlock after;
    uint32_t count;
    IrValue *results; // a variable for each scalar
} SafetyGuard;

// What is built between these two is skipped if the pointer is out of range. `values` are the scalars of the result,
// which are then zero. A store has neither.
SafetyGuard safety_begin_access(SpirvShader *shader, const SpirvValue *pointer, const SpirvType *result);
void safety_end_access(SpirvShader *shader, SafetyGuard guard, IrValue *values);

// ir_image_read_level(), under the policy for texels.
void safety_read_texel(SpirvShader *shader, const ImageType *type, IrValue image, IrTexel texel, IrValue level,
                       IrValue lanes[4]);

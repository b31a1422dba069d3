// Sizes and base alignments under an explicit layout, as in Vulkan's "Offset and Stride Assignment".
#pragma once

#include "spirv/index.h"

typedef struct {
    uint64_t size;
    uint32_t alignment; // 0 for a type that has no such layout
} SpirvExtent;

// Of a type whose layout takes no decoration: a number, a vector or matrix of them, or a device address.
SpirvExtent spirv_plain_extent(const SpirvModule *module, uint32_t type);
// Of any type whose every part has an offset or a stride, at its base alignment and after the part before it. A runtime
// array counts as one element.
SpirvExtent spirv_extent(const SpirvIndex *index, uint32_t type);
// Whether the struct ends in a runtime array, and another of its members lies within that.
bool spirv_overruns(const SpirvIndex *index, const SpirvInstruction *type);

// Functions, blocks and dominance: a snapshot of a valid module, which any edit outdates.
#pragma once

#include "spirv/module.h"

#define SPIRV_NO_BLOCK UINT32_MAX

typedef struct {
    uint32_t label;
    uint32_t first;     // position of the OpLabel
    uint32_t last;      // position of the terminator
    Words successors;   // indices of blocks, each once
    Words predecessors; // likewise
    uint32_t dominator; // the immediate one; SPIRV_NO_BLOCK for the entry and for unreachable blocks
    bool reachable;
} SpirvBlock;

typedef struct {
    uint32_t id;
    uint32_t first;            // position of the OpFunction
    uint32_t last;             // position of the OpFunctionEnd
    Vector(SpirvBlock) blocks; // in module order
} SpirvFunction;

typedef Vector(SpirvFunction) SpirvFunctions;

SpirvFunctions spirv_functions(Arena *arena, const SpirvModule *module);
// The index of the block with that label, or SPIRV_NO_BLOCK.
uint32_t spirv_block_index(const SpirvFunction *function, uint32_t label);
// A block dominates itself.
bool spirv_dominates(const SpirvFunction *function, uint32_t dominator, uint32_t block);

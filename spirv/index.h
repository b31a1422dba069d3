// Where each id is defined, how often it is used, and its names and decorations. An index is a snapshot, made in one
// pass: after an edit it goes on describing the module as it was. Ids must be below the bound of that time.
#pragma once

#include "spirv/module.h"

#define SPIRV_NO_MEMBER UINT32_MAX

typedef struct {
    const SpirvModule *module;
    uint32_t body;                  // the position of the first function
    uint32_t *positions;            // by id
    uint32_t *uses;                 // by id; names, decorations and interface lists do not count
    SpirvInstructions *annotations; // by id: the names and decorations of it and its members, in order
} SpirvIndex;

SpirvIndex spirv_index(Arena *arena, const SpirvModule *module);
// The OpName of an id, or NULL.
const char *spirv_index_name(const SpirvIndex *index, uint32_t id);
// The decoration's first literal (0 if it has none), or NULL if the id, or its member, is not so decorated.
const uint32_t *spirv_index_decoration(const SpirvIndex *index, uint32_t id, uint32_t member, SpvDecoration decoration);
// Whether the type is decorated as the block of a buffer or an interface.
bool spirv_index_is_block(const SpirvIndex *index, uint32_t type);

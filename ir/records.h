// The variables that a stage may pass through buffers, as the module has them, and the objects that hold them. Each
// such object is only the part of its buffer that belongs to one patch or one mesh.
#pragma once

#include "ir/shape.h"
#include "target/tessellation.h"

typedef struct {
    uint32_t id;
    const char *name; // or NULL
    bool is_output;
    TargetRate rate;
    bool is_arrayed;       // it has an element for each vertex or primitive
    Shape *shape;          // the natural one
    uint32_t first, count; // its scalars; those of one element if it is arrayed
    uint32_t object;       // from the target: its threadgroup variable, or 0
} RecordVariable;

// A member of a block, or any other variable as a whole.
typedef struct {
    uint32_t variable; // among the record variables
    const char *name;
    bool used;
    uint32_t first, count; // its scalars
    const Shape *shape;    // the natural one
    bool is_of_block;
    uint32_t position; // in that block
} RecordMember;

typedef struct {
    uint32_t member;
    bool is_built_in, is_float;
    uint32_t index, lane, width; // a BuiltIn or a Location, and the lane there
    uint32_t offset;             // in its member's shape
} RecordScalar;

typedef struct {
    Vector(RecordVariable) variables;
    Vector(RecordMember) members;
    Vector(RecordScalar) scalars;
    PatchDomain domain;
    uint32_t output_vertices, output_primitives; // 0 where the module does not say
    uint32_t primitive_vertices;                 // of a mesh: 1, 2 or 3
    Shape *payload;
    // From the target; NULL if no variable passes through a buffer.
    const TargetTessellation *layout;
    uint32_t objects[RECORD_BUFFER_COUNT];
} WorldRecords;

static inline const RecordVariable *records_variable_of(const WorldRecords *records, const RecordScalar *scalar) {
    return &records->variables.items[records->members.items[scalar->member].variable];
}

static inline bool records_is_level(const RecordScalar *scalar) {
    return scalar->is_built_in &&
           (scalar->index == SpvBuiltInTessLevelOuter || scalar->index == SpvBuiltInTessLevelInner);
}

// The most patches that a threadgroup of a control shader holds.
uint32_t records_patches_together(const WorldRecords *records);
// What the buffer holds, for messages.
const char *records_buffer_name(RecordBuffer buffer);

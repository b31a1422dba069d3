// The library's types for tessellation and meshes, and what an entry point declares with them.
#pragma once

#include "frontend/msl/sema/interface.h"

typedef enum {
    STAGE_TYPE_NONE,
    STAGE_TYPE_QUAD_FACTORS,
    STAGE_TYPE_TRIANGLE_FACTORS,
    STAGE_TYPE_CONTROL_POINTS, // its argument: the struct
    STAGE_TYPE_TOPOLOGY,       // an enum whose values are the vertices of a primitive, less one
    STAGE_TYPE_MESH,           // its arguments: a vertex, a primitive, the most of each, and the topology
    STAGE_TYPE_MESH_GRID,
    STAGE_TYPE_COUNT
} StageType;

// The meanings of FAMILY_STAGE.
typedef enum {
    STAGE_CALL_CONTROL_POINT,
    STAGE_CALL_CONTROL_POINTS,
    STAGE_CALL_SET_VERTEX,
    STAGE_CALL_SET_PRIMITIVE,
    STAGE_CALL_SET_INDEX,
    STAGE_CALL_SET_PRIMITIVE_COUNT,
    STAGE_CALL_SET_GRID,
} StageCall;

static inline StageType msl_stage_type(const Type *type) {
    return type->record ? type->record->stage_type : STAGE_TYPE_NONE;
}

// NULL if the name is none of them.
const Type *sema_stage_type(Sema *sema, const Syntax *name);
// A call of a member of such a type, or with no name its subscript.
const Expression *sema_stage_call(Sema *sema, const Expression *object, const Name *name, const Expression **arguments,
                                  uint32_t count);
// For an entry point that sema_check_entry() has checked.
void sema_declare_records(Sema *sema, const Interface *interface);

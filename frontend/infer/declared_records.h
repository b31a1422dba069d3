// What an entry point declares of tessellation and of meshes, as plain data. As in declared.h, no name is interpreted.
#pragma once

#include "ir/records.h"

typedef enum { FUNCTION_KERNEL, FUNCTION_VERTEX, FUNCTION_FRAGMENT, FUNCTION_MESH, FUNCTION_OBJECT } FunctionKind;

// A member of [[stage_in]] or of its control points, or of a mesh's vertex or primitive.
typedef struct {
    const char *name;
    uint32_t line;
    TargetRate rate;
    bool is_built_in, is_user; // of a mesh; the second if [[user]] places it
    bool is_invariant;
    uint32_t index, lane, lanes; // a Location or a BuiltIn, and its components there
    uint32_t width;              // of each, in bits
    ShapeKind scalar;
    uint32_t offset; // in its struct
} DeclaredMember;

typedef struct {
    FunctionKind kind;
    Vector(DeclaredMember) members;
    bool reads_grid_position;
    uint32_t shared_input_size; // of the struct that a [[threadgroup]] argument points to; 0 if there is none
    const char *mirrored;       // a variable whose y the entry point's own body assigns first; or NULL
    PatchDomain domain;         // of [[patch]]
    TargetNumber control_points;
    bool has_mesh;
    uint32_t mesh_vertices, mesh_primitives, primitive_vertices;
} DeclaredRecords;

// The type and layout of something in shared memory, as a tree. It gives SPIR-V access chains their offsets, lets
// MSL declarations be matched with SPIR-V variables, and names the cells of a witness.
#pragma once

#include "base/text.h"

#include <stdbool.h>

typedef enum {
    SHAPE_BOOL,
    SHAPE_INT,
    SHAPE_UINT,
    SHAPE_FLOAT,
    SHAPE_POINTER, // a device address
    SHAPE_VECTOR,
    SHAPE_MATRIX, // of column vectors; in a row-major one a column's stride is the matrix stride
    SHAPE_ARRAY,
    SHAPE_STRUCT,
} ShapeKind;

typedef struct Shape Shape;

typedef struct {
    const char *name; // or NULL
    uint32_t offset;
    Shape *shape;
} ShapeMember;

struct Shape {
    ShapeKind kind;
    uint32_t size;   // bytes; a runtime array counts for none
    uint32_t count;  // lanes, columns, elements or members; 0 for a runtime array
    uint32_t stride; // between lanes, columns or elements
    Shape *element;
    ShapeMember *members;
    const char *name; // a struct's type name, or NULL
};

// The runtime array that a block ends in, or NULL. `shape` may be NULL.
const Shape *shape_runtime_array(const Shape *shape);
// Whether that byte lies within the shape and in none of its scalars.
bool shape_is_padding(const Shape *shape, uint64_t offset);
// The shape with the offsets, strides and sizes of a declaration that has a scalar for each of its own; NULL if the
// declaration has not, or is too large to compare.
Shape *shape_lay_out(Arena *arena, const Shape *shape, const Shape *declared);
// Appends the path to the scalar at that offset, as in ".cells[3].y", and returns it; NULL if none starts there.
const Shape *shape_path(const Shape *shape, uint64_t offset, Text *path);

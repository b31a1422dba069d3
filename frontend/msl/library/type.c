// The constant types, and what can be told of any type without its members.
#include "frontend/msl/library/type.h"

#include <stddef.h>

#define VECTOR(name, lanes, is_packed) \
    { TYPE_VECTOR, MSL_##name, lanes, .element = &numeric_types[MSL_##name][0], .packed = (is_packed) }

static const Type numeric_types[MSL_SCALAR_COUNT][7] = {
#define X(name, spelling, bits)                                                                            \
    {{TYPE_SCALAR, MSL_##name, 1}, VECTOR(name, 2, false), VECTOR(name, 3, false), VECTOR(name, 4, false), \
     VECTOR(name, 2, true),        VECTOR(name, 3, true),  VECTOR(name, 4, true)},
    MSL_SCALARS(X)
#undef X
};

uint32_t msl_scalar_width(Scalar scalar) {
    static const uint8_t widths[] = {
#define X(name, spelling, bits) bits,
        MSL_SCALARS(X)
#undef X
    };
    return widths[scalar];
}

const char *msl_scalar_name(Scalar scalar) {
    static const char *const names[] = {
#define X(name, spelling, bits) spelling,
        MSL_SCALARS(X)
#undef X
    };
    return names[scalar];
}

const Type *msl_simple_type(TypeKind kind) {
    static const Type types[] = {
        [TYPE_VOID] = {TYPE_VOID},       [TYPE_NULLPTR] = {TYPE_NULLPTR},
        [TYPE_SAMPLER] = {TYPE_SAMPLER}, [TYPE_LIST] = {TYPE_LIST},
        [TYPE_AUTO] = {TYPE_AUTO},       [TYPE_DEPENDENT] = {TYPE_DEPENDENT, .dependent = true},
    };
    return &types[kind];
}

const Type *msl_numeric_type(Scalar scalar, uint32_t lanes) {
    return &numeric_types[scalar][lanes - 1];
}

const Type *msl_packed_type(Scalar scalar, uint32_t lanes) {
    return &numeric_types[scalar][lanes == 1 ? 0 : lanes + 2];
}

#define MATRIX(name, columns, rows) \
    { TYPE_MATRIX, name, columns, rows, &numeric_types[name][(rows)-1], .depth = 1 }
#define MATRICES(name, columns) \
    { MATRIX(name, columns, 2), MATRIX(name, columns, 3), MATRIX(name, columns, 4) }

const Type *msl_matrix_type(Scalar scalar, uint32_t columns, uint32_t rows) {
    static const Type types[2][3][3] = {{MATRICES(MSL_HALF, 2), MATRICES(MSL_HALF, 3), MATRICES(MSL_HALF, 4)},
                                        {MATRICES(MSL_FLOAT, 2), MATRICES(MSL_FLOAT, 3), MATRICES(MSL_FLOAT, 4)}};
    return &types[scalar == MSL_FLOAT][columns - 2][rows - 2];
}

const Type *msl_atomic_type(Scalar scalar) {
    static const Type types[] = {
#define X(name, spelling, bits) {TYPE_ATOMIC, MSL_##name, 1, .element = &numeric_types[MSL_##name][0], .depth = 1},
        MSL_SCALARS(X)
#undef X
    };
    return &types[scalar];
}

const Type *msl_unpacked_type(const Type *type) {
    return type->packed ? msl_numeric_type(type->scalar, type->count) : type;
}

const Type *msl_innermost_type(const Type *type) {
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}

uint32_t msl_coordinate_lanes(const TextureForm *form) {
    return form->dim == SpvDim3D ? 3 : form->dim == SpvDim2D || form->dim == SpvDimCube ? 2 : 1;
}

bool msl_same_type(const Type *a, const Type *b) {
    if (a == b)
        return true;
    if (a->kind != b->kind || a->scalar != b->scalar || a->count != b->count || a->rows != b->rows ||
        a->qualifiers != b->qualifiers || a->packed != b->packed || a->is_class != b->is_class ||
        a->is_rvalue != b->is_rvalue || a->coherent != b->coherent || a->access != b->access || a->form != b->form ||
        a->record != b->record || a->count_parameter != b->count_parameter || a->rows_parameter != b->rows_parameter)
        return false;
    if (a->kind == TYPE_ENUM || a->kind == TYPE_OPTION || a->kind == TYPE_UNMODELLED)
        return false; // each of these is made once
    return !a->element || !b->element ? a->element == b->element : msl_same_type(a->element, b->element);
}

uint32_t msl_lane_count(const Type *type) {
    switch (type->kind) {
    case TYPE_VECTOR:
    case TYPE_OPTION: return type->count;
    case TYPE_MATRIX: return type->count * type->rows;
    case TYPE_SCALAR:
    case TYPE_ENUM:
    case TYPE_POINTER:
    case TYPE_NULLPTR:
    case TYPE_TEXTURE:
    case TYPE_SAMPLER:
    case TYPE_INTERPOLANT:
    case TYPE_ATOMIC: return 1;
    default: return 0;
    }
}

uint32_t msl_lane_width(const Type *type) {
    return type->kind >= TYPE_POINTER && type->kind <= TYPE_SAMPLER ? 64 : msl_scalar_width(type->scalar);
}

const char *msl_space_text(uint32_t qualifiers) {
    switch (qualifiers & SPACES) {
    case SPACE_DEVICE: return "device";
    case SPACE_CONSTANT: return "constant";
    case SPACE_THREADGROUP: return "threadgroup";
    case SPACE_OTHER: return "special";
    default: return "thread";
    }
}

const char *msl_type_class(const Type *type) {
    static const char *const classes[] = {
        [TYPE_VOID] = "void",
        [TYPE_SCALAR] = "scalar",
        [TYPE_VECTOR] = "vector",
        [TYPE_MATRIX] = "matrix",
        [TYPE_ENUM] = "enum",
        [TYPE_POINTER] = "pointer",
        [TYPE_NULLPTR] = "nullptr",
        [TYPE_TEXTURE] = "texture",
        [TYPE_SAMPLER] = "sampler",
        [TYPE_ATOMIC] = "atomic",
        [TYPE_ARRAY] = "array",
        [TYPE_STRUCT] = "struct",
        [TYPE_REFERENCE] = "reference",
        [TYPE_OPTION] = "sampling option",
        [TYPE_INTERPOLANT] = "interpolant",
        [TYPE_LIST] = "braced list",
        [TYPE_AUTO] = "auto",
        [TYPE_UNMODELLED] = "library type",
        [TYPE_PARAMETER] = "template parameter",
        [TYPE_DEPENDENT] = "dependent type",
    };
    return classes[type->kind];
}

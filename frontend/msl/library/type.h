// The types of MSL. Those that Metal's library declares are constants here; sema makes the rest.
#pragma once

#include <spirv/unified1/spirv.h>
#include <stdbool.h>
#include <stdint.h>

// X(name, spelling, bits). Each signed integer comes just before its unsigned twin, in order of rank.
// clang-format off
#define MSL_SCALARS(X) \
    X(BOOL, "bool", 1) X(CHAR, "char", 8) X(UCHAR, "uchar", 8) X(SHORT, "short", 16) X(USHORT, "ushort", 16) \
    X(INT, "int", 32) X(UINT, "uint", 32) X(LONG, "long", 64) X(ULONG, "ulong", 64) X(HALF, "half", 16) \
    X(FLOAT, "float", 32)
// clang-format on

typedef enum {
#define X(name, spelling, bits) MSL_##name,
    MSL_SCALARS(X)
#undef X
        MSL_SCALAR_COUNT
} Scalar;

typedef enum {
    TYPE_VOID,
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_MATRIX,
    TYPE_ENUM, // `scalar` is its underlying type. So are simd_vote and quad_vote, of ulong.
    TYPE_POINTER,
    TYPE_NULLPTR,
    TYPE_TEXTURE,
    TYPE_SAMPLER,
    TYPE_ATOMIC,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_REFERENCE,   // only in declarations: no expression has it
    TYPE_OPTION,      // level(), bias(), gradient2d() and their kin: a name and lanes
    TYPE_INTERPOLANT, // interpolant or vertex_value: `element` is what it yields, and `rows` an InterpolantKind
    TYPE_LIST,        // a braced list that has no type yet
    TYPE_AUTO,
    TYPE_UNMODELLED, // a type of the library of which only the name is known
    TYPE_PARAMETER,  // in the pattern of a template: its parameter number `count`
    TYPE_DEPENDENT,  // in a pattern: a type from which nothing is deduced
} TypeKind;

// The bits of a set of qualifiers. At most one names an address space.
enum {
    QUALIFIER_CONST = 1,
    QUALIFIER_VOLATILE = 2,
    QUALIFIER_COHERENT = 4,
    SPACE_THREAD = 8,
    SPACE_DEVICE = 16,
    SPACE_CONSTANT = 32,
    SPACE_THREADGROUP = 64,
    SPACE_OTHER = 128, // of tiles, meshes and rays
    SPACES = SPACE_THREAD | SPACE_DEVICE | SPACE_CONSTANT | SPACE_THREADGROUP | SPACE_OTHER,
};

typedef enum { INTERPOLANT_PERSPECTIVE, INTERPOLANT_LINEAR, INTERPOLANT_VERTICES } InterpolantKind;

// In the order of the enumerators of metal::access.
typedef enum { TEXTURE_SAMPLE, TEXTURE_READ, TEXTURE_WRITE, TEXTURE_READ_WRITE } TextureAccess;

typedef struct {
    const char *name; // "texture2d_array"
    SpvDim dim;       // 1D, 2D, 3D, Cube or Buffer
    bool arrayed, multisampled, depth;
    uint32_t since; // an MSL version, as 20100
} TextureForm;

typedef struct Record Record;
typedef struct Type Type;

struct Type {
    TypeKind kind;
    Scalar scalar;       // of a scalar, a vector, a matrix, an enum, an atomic or a texture
    uint32_t count;      // lanes (1 for a scalar), columns, or elements (0 if not given)
    uint32_t rows;       // of a matrix
    const Type *element; // a lane, a column, an element, or what a pointer or a reference refers to
    uint32_t qualifiers; // of what a pointer or a reference refers to
    bool packed;         // packed_float3
    bool is_class;       // array<T, N> rather than T[N]; `enum class`
    bool is_rvalue;      // T&&
    bool coherent;       // a texture with memory_coherence_device
    TextureAccess access;
    const TextureForm *form;
    const char *name; // of an enum, a struct or an option
    Record *record;   // the members of a struct or an enum
    // In a pattern: the number, plus 1, of the parameter that gives `count`, and `rows` or `access`.
    uint8_t count_parameter, rows_parameter;
    bool dependent;
    uint32_t depth; // of types within types
};

typedef struct {
    const Type *type;
    uint32_t qualifiers;
} QualifiedType;

uint32_t msl_scalar_width(Scalar scalar); // 1 for bool
const char *msl_scalar_name(Scalar scalar);

static inline bool msl_scalar_is_float(Scalar scalar) {
    return scalar >= MSL_HALF;
}

// Not bool.
static inline bool msl_scalar_is_integer(Scalar scalar) {
    return scalar > MSL_BOOL && scalar < MSL_HALF;
}

static inline bool msl_scalar_is_signed(Scalar scalar) {
    return scalar == MSL_CHAR || scalar == MSL_SHORT || scalar == MSL_INT || scalar == MSL_LONG;
}

// A scalar or a vector.
static inline bool msl_is_numeric(const Type *type) {
    return type->kind == TYPE_SCALAR || type->kind == TYPE_VECTOR;
}

// What converts to any scalar.
static inline bool msl_is_number(const Type *type) {
    return type->kind == TYPE_SCALAR || (type->kind == TYPE_ENUM && !type->is_class);
}

static inline bool msl_is_integral(const Type *type) {
    return (type->kind == TYPE_SCALAR || type->kind == TYPE_ENUM) && !msl_scalar_is_float(type->scalar);
}

// T[N], as against array<T, N>.
static inline bool msl_is_plain_array(const Type *type) {
    return type->kind == TYPE_ARRAY && !type->is_class;
}

static inline bool msl_is_descriptor(const Type *type) {
    return type->kind == TYPE_POINTER || type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER;
}

static inline bool msl_is_aggregate(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
}

// For the kinds that have no parts: void, nullptr, sampler, list, auto and dependent.
const Type *msl_simple_type(TypeKind kind);
// A scalar if `lanes` is 1. These types are unique, so they may be compared as pointers.
const Type *msl_numeric_type(Scalar scalar, uint32_t lanes);
const Type *msl_packed_type(Scalar scalar, uint32_t lanes);
// Of half or float.
const Type *msl_matrix_type(Scalar scalar, uint32_t columns, uint32_t rows);
const Type *msl_atomic_type(Scalar scalar);
// The type of an rvalue that is read from memory of that type.
const Type *msl_unpacked_type(const Type *type);
// What is left of an array without its bounds.
const Type *msl_innermost_type(const Type *type);

bool msl_same_type(const Type *a, const Type *b);
// How many scalars an rvalue of the type has, and the width of each.
uint32_t msl_lane_count(const Type *type);
uint32_t msl_lane_width(const Type *type);
// Of a texel's position, without its face or layer.
uint32_t msl_coordinate_lanes(const TextureForm *form);

const char *msl_space_text(uint32_t qualifiers);
// For fault keys: "scalar", "vector", "pointer", "struct" and so on.
const char *msl_type_class(const Type *type);

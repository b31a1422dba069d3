// The types of MSL and their layout.
#pragma once

#include "frontend/msl/token.h"
#include "ir/world.h"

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
    TYPE_REFERENCE, // only in declarations: no expression has it
    TYPE_OPTION,    // level(), bias(), gradient2d() and their kin: a name and lanes
    TYPE_LIST,      // a braced list that has no type yet
    TYPE_AUTO,
    TYPE_PARAMETER, // in the pattern of a template: its parameter number `count`
    TYPE_DEPENDENT, // in a pattern: a type from which nothing is deduced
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

// In the order of the enumerators of metal::access.
typedef enum { TEXTURE_SAMPLE, TEXTURE_READ, TEXTURE_WRITE, TEXTURE_READ_WRITE } TextureAccess;

typedef struct {
    const char *name; // "texture2d_array"
    SpvDim dim;       // 1D, 2D, 3D, Cube or Buffer
    bool arrayed, multisampled, depth;
    uint32_t since; // an MSL version, as 20100
} TextureForm;

typedef struct Record Record;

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

static inline bool msl_is_aggregate(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
}

// For the kinds that have no parts: void, nullptr, sampler, list, auto and dependent.
const Type *msl_simple_type(TypeKind kind);
// A scalar if `lanes` is 1. These types are unique, so they may be compared as pointers.
const Type *msl_numeric_type(Scalar scalar, uint32_t lanes);
const Type *msl_packed_type(Scalar scalar, uint32_t lanes);
const Type *msl_matrix_type(Msl *msl, Scalar scalar, uint32_t columns, uint32_t rows);
const Type *msl_pointer_type(Msl *msl, const Type *element, uint32_t qualifiers);
const Type *msl_array_type(Msl *msl, const Type *element, uint32_t count);
const Type *msl_option_type(Msl *msl, const char *name, uint32_t lanes);
// A copy of `type` in the arena.
const Type *msl_new_type(Msl *msl, Type type);
// The Metal library's type of that name, such as "simd_vote" or "component"; NULL if there is none.
const Type *msl_library_type_named(Msl *msl, const char *name);

bool msl_same_type(const Type *a, const Type *b);
// How many IR values an rvalue of the type has, and the width of each.
uint32_t msl_lane_count(const Type *type);
uint32_t msl_lane_width(const Type *type);
uint32_t msl_size_of(Msl *msl, const Type *type);
uint32_t msl_alignment_of(Msl *msl, const Type *type);

// For messages.
const char *msl_type_text(Msl *msl, const Type *type);
const char *msl_space_text(uint32_t qualifiers);
// For fault keys: "scalar", "vector", "pointer", "struct" and so on.
const char *msl_type_class(const Type *type);

// Metal's standard library, as tables of declarations. Sema checks a use against its row, and lowering reads the
// row's meaning. Sections, here and in the rest of the front end, are those of version 4 of the MSL specification.
#pragma once

#include "frontend/msl/library/type.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <stddef.h>

// The newest MSL whose names the tables hold.
enum { METAL_NEWEST_VERSION = 40000 };

// Of any function but the atomics and the members of textures.
enum { MOST_LIBRARY_PARAMETERS = 4 };

// The first version that has a declaration, as 20100; 0 if all have it.
typedef struct {
    uint32_t macos, ios;
} Availability;

// Functions that are checked and lowered alike. The comments give the type of `meaning`.
typedef enum {
    FAMILY_MATH,       // GLSLstd450 or METAL_. For integers, `if_signed` and `if_unsigned` if they are given.
    FAMILY_MATRIX,     // likewise
    FAMILY_DERIVATIVE, // Derivative
    FAMILY_OPTION,     // SamplingOption
    FAMILY_BARRIER,    // BarrierWait
    FAMILY_FENCE,
    FAMILY_DISCARD,
    FAMILY_IS_HELPER,
    FAMILY_SAMPLE_POSITION,
    FAMILY_ATOMIC,   // AtomicKind, with an Operation for each kind of scalar
    FAMILY_EXCHANGE, // SubgroupExchange
    FAMILY_COMBINE,  // SpvGroupOperation, with an Operation for each kind of scalar
    FAMILY_VOTE,     // whether all must agree
    FAMILY_BALLOT,
    FAMILY_IS_FIRST,
    // Members of textures.
    FAMILY_READ,
    FAMILY_WRITE,
    FAMILY_TEXEL_ATOMIC, // as FAMILY_ATOMIC
    FAMILY_TEXTURE_FENCE,
    FAMILY_EXTENT,      // ImageExtent
    FAMILY_SAMPLE,      // SamplingKind
    FAMILY_INTERPOLATE, // a member of an interpolant. InterpolationPoint
    FAMILY_STAGE,       // a member of a type for tessellation or meshes: StageCall
    // These have expressions of their own in the typed tree.
    FAMILY_AS_TYPE,
    FAMILY_IS_DEFINED,
    FAMILY_DECLVAL,
    // Those of sema/library_object.c.
    FAMILY_RAY_BEGIN,
    FAMILY_RAY_STEP, // RayStep
    FAMILY_RAY_FACT, // RayFact
    FAMILY_MATRIX_LOAD,
    FAMILY_MATRIX_STORE,
    FAMILY_MATRIX_PRODUCT,
    FAMILY_MATRIX_FILL,
    FAMILY_ASSUME,
} Family;

// The functions that GLSL.std.450 lacks, numbered after its own.
enum {
    METAL_IDENTITY = GLSLstd450Count,
    METAL_TRANSPOSE,
    METAL_DOT,
    METAL_ALL,
    METAL_ANY,
    METAL_SELECT,
    METAL_SATURATE,
    METAL_COPY_SIGN,
    METAL_REMAINDER,
    METAL_IS_NAN,
    METAL_IS_INFINITE,
    METAL_IS_FINITE,
    METAL_IS_NORMAL,
    METAL_IS_UNORDERED,
    METAL_IS_ORDERED,
    METAL_SIGN_BIT,
    METAL_LEADING_ZEROS,
    METAL_TRAILING_ZEROS,
    METAL_POPULATION,
    METAL_REVERSE,
    METAL_EXTRACT,
    METAL_INSERT,
    METAL_HIGH_PRODUCT,
    METAL_SATURATED_SUM,
    METAL_SATURATED_DIFFERENCE,
    METAL_ABSOLUTE_DIFFERENCE,
    METAL_AVERAGE,
    METAL_ROUNDED_AVERAGE,
    METAL_LEAST, // these three in the order of Pick
    METAL_GREATEST,
    METAL_MIDDLE,
    METAL_UNMODELLED, // its calls are checked, and are `unsupported`
};

typedef enum {
    SAMPLING_OPTION_BIAS,
    SAMPLING_OPTION_LEVEL,
    SAMPLING_OPTION_LEAST_LEVEL,
    SAMPLING_OPTION_GRADIENT_2D,
    SAMPLING_OPTION_GRADIENT_3D,
    SAMPLING_OPTION_GRADIENT_CUBE,
    SAMPLING_OPTION_COUNT
} SamplingOption;

// What a form of texture may have.
enum {
    FORM_ANY = 0,
    FORM_ROWS = 1,
    FORM_VOLUME = 2,
    FORM_FLAT = 4, // 2D or a cube
    FORM_ARRAYED = 8,
    FORM_LEVELS = 16,
    FORM_MULTISAMPLED = 32,
    FORM_DEPTH = 64,
};

typedef struct {
    const char *name;
    Family family;
    // The result, then each parameter. Lower case is a reference, for an output.
    //   T  the type that overloads differ in   S  its scalar   A  its unsigned twin   B, I  bool and int with its lanes
    //   V  void   Z  bool   H  ushort   U  uint   F  float   2, 3, 4  vectors of float   L  a sampling option
    //   M  mem_flags   O  memory_order   C  thread_scope   W  simd_vote or quad_vote
    // Atomics and texels have P, the pointer or the position, and E, a pointer to the expected value. The parameters
    // of FAMILY_SAMPLE, each only where the form has it, are
    //   S  sampler   C  coordinate   A  layer   R  reference   L  options   O  offset   K  component
    const char *signature;
    uint16_t scalars; // that T may have, a bit for each
    uint8_t meaning, if_signed, if_unsigned, if_float;
    uint8_t fewest, most; // lanes of T, where that is not 1 to 4
    uint8_t optional;     // parameters at the end
    uint8_t access;       // a bit for each TextureAccess that allows the member
    uint8_t forms;        // what the texture's form must have
    Availability since;
} MetalFunction;

// X(name, spelling, the kinds of its arguments: a type or a number). Traits come after INITIALIZER_LIST.
// clang-format off
#define METAL_TEMPLATES(X) \
    X(VEC, "vec", "tn") X(PACKED_VEC, "packed_vec", "tn") X(MATRIX, "matrix", "tnn") X(ARRAY, "array", "tn") \
    X(ATOMIC, "atomic", "t") X(INITIALIZER_LIST, "initializer_list", "t") X(ENABLE_IF, "enable_if", "nt") \
    X(CONDITIONAL, "conditional", "ntt") X(MAKE_SIGNED, "make_signed", "t") X(MAKE_UNSIGNED, "make_unsigned", "t") \
    X(IS_SAME, "is_same", "tt") X(IS_INTEGRAL, "is_integral", "t") X(IS_FLOATING_POINT, "is_floating_point", "t") \
    X(IS_SIGNED, "is_signed", "t") X(IS_UNSIGNED, "is_unsigned", "t")
// clang-format on

typedef enum {
#define X(name, spelling, kinds) TEMPLATE_##name,
    METAL_TEMPLATES(X)
#undef X
        TEMPLATE_TEXTURE
} MetalTemplate;

typedef enum {
    ENUM_ACCESS,
    ENUM_MEM_FLAGS,
    ENUM_COMPONENT,
    ENUM_MEMORY_ORDER,
    ENUM_THREAD_SCOPE,
    ENUM_MEMORY_COHERENCE,
    ENUM_SIMD_VOTE,
    ENUM_QUAD_VOTE,
} MetalEnum;

enum { SCOPE_THREAD, SCOPE_SIMDGROUP, SCOPE_THREADGROUP, SCOPE_DEVICE }; // the values of thread_scope

typedef enum {
    METAL_ABSENT,
    METAL_TYPE,
    METAL_TEMPLATE,
    METAL_FUNCTION,
    METAL_CONSTANT,
    METAL_NAMESPACE, // metal, fast and precise
} MetalKind;

// What the library declares under a name.
typedef struct {
    MetalKind kind;
    bool is_global;    // a macro, or declared outside namespace metal too
    bool is_shorthand; // enable_if_t<...> for enable_if<...>::type
    MetalTemplate template;
    bool is_reserved; // a macro or a keyword, so that no scope can declare it
    uint32_t bits;    // of a constant
    uint32_t since;   // of a constant; or, of an absent name, from which version on it is certain to be a type
    const Type *type; // of a type or a constant
    const TextureForm *form;
    const MetalFunction *function;
} MetalName;

// METAL_ABSENT for what is not modelled.
MetalName metal_find(const char *name);
// What is certain of such a name.
MetalName metal_find_unmodelled(const char *name);
// Whether the library or the compiler has a name that metal_find() does not know.
bool metal_has_unmodelled(const char *name);
bool metal_has_unmodelled_texture_member(const char *name);
// Whether the compiler keeps such names for itself; they may be macros, qualifiers or operators.
bool metal_reserves(const char *name);
// An enumerator of `scope`, or with none an unscoped one.
MetalName metal_enumerator(const Type *scope, const char *name);
const Type *metal_enum(MetalEnum which);
const Type *metal_option(SamplingOption option);
SamplingOption metal_option_of(const Type *type);

// NULL if there is none.
const MetalFunction *metal_function(const char *name);
const MetalFunction *metal_texture_member(const char *name);
// The table that metal_function() searches by halves.
const MetalFunction *metal_functions(size_t *count);
bool metal_form_has(const TextureForm *form, uint32_t properties);

typedef struct {
    const char *attribute;
    SpvBuiltIn built_in;
    uint32_t lanes; // the most, of an input
} MetalBuiltIn;

// NULL if the attribute names none that is modelled.
const MetalBuiltIn *metal_built_in(const char *attribute, bool is_output);
// Of an input, before it is converted to the declared type.
Scalar metal_built_in_scalar(const MetalBuiltIn *input);

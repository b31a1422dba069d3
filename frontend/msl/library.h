// The Metal standard library. Each part returns false for a name that is not its own.
//
// A part rejects a call only by a rule that is known to hold; a form that it merely does not know is unsupported.
#pragma once

#include "frontend/msl/context.h"

typedef enum { NAMESPACE_METAL, NAMESPACE_FAST, NAMESPACE_PRECISE } LibraryNamespace;

typedef struct {
    const char *name; // without its namespace
    LibraryNamespace space;
    // As written: an lvalue is not loaded yet, so that it can be an output. Use msl_load() or msl_convert().
    const Value *arguments;
    uint32_t count;
} LibraryCall;

// Math, geometric, integer, relational, matrix, pack and unpack functions.
bool msl_library_math(Msl *msl, const LibraryCall *call, Value *result);
// `left * right` for two rvalues of one scalar type: a matrix, and a matrix or a vector of the size that fits.
Value msl_library_matrix_product(Msl *msl, const Value *left, const Value *right);

// Derivatives, and level(), bias(), gradient2d() and their kin, which make values of an msl_option_type().
bool msl_library_sampling(Msl *msl, const LibraryCall *call, Value *result);
// The members of a texture, an rvalue, that take a sampler: sample, gather, their comparing forms, and the queries
// of the level of detail. `component::x` to `component::w` are the constants 0 to 3 of an enum.
bool msl_library_sampling_member(Msl *msl, const Value *texture, const LibraryCall *call, Value *result);

// The simd_ and quad_ functions, but for simd_is_helper_thread().
bool msl_library_subgroup(Msl *msl, const LibraryCall *call, Value *result);

// The atomic_ functions on buffers and threadgroup memory.
bool msl_library_atomic(Msl *msl, const LibraryCall *call, Value *result);
// Any member of a texture, an rvalue.
Value msl_library_texture_member(Msl *msl, const Value *texture, const LibraryCall *call);
// Any function: the parts above, barriers, fences and discards.
bool msl_library_call(Msl *msl, const LibraryCall *call, Value *result);

// Ill-formed with any other number of arguments.
void msl_require_arguments(Msl *msl, const LibraryCall *call, uint32_t least, uint32_t most, const char *construct);
// The value of a constant of the library's enum of that name.
uint32_t msl_enum_argument(Msl *msl, const Value *argument, const char *type);

// Describes the atomic operation that is spelled "fetch_add", "load" or so, of `length` characters, on cells of that
// type; false if there is none. `yields` tells whether a call has a value.
bool msl_atomic_operation(const char *name, size_t length, Scalar scalar, IrAtomic *atomic, bool *yields);
// Completes and emits a compare-exchange whose comparator is the first lane at `expected`, a pointer to `type`.
Value msl_compare_exchange(Msl *msl, IrAtomic *atomic, const Value *expected, const Type *type);

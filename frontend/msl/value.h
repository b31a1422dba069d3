// What an expression yields, how it is read and written, and how it converts. Each call emits IR.
#pragma once

#include "frontend/msl/type.h"
#include "ir/builder.h"

enum { MSL_MAX_LANES = 16 };

typedef enum {
    ORIGIN_LOCAL,
    ORIGIN_OBJECT,
    ORIGIN_DESCRIPTORS,     // the descriptors of an object; an address in there is the number of an element
    ORIGIN_ARGUMENT_BUFFER, // a struct of descriptors
    ORIGIN_BUFFER_SIZES,    // the size of each buffer, by its slot; `object` numbers an argument buffer, or is 0
    ORIGIN_UNBOUND,         // an argument that matches nothing in the module
} OriginKind;

typedef struct Origin Origin;

// What is known before running about the memory that an lvalue, a pointer or a texture refers to.
struct Origin {
    OriginKind kind;
    uint32_t object;
    Origin *held;          // what the pointers and textures stored in it refer to
    bool holds_several;    // and so `held` is NULL
    bool is_sizes;         // descriptors that read as the sizes of buffers
    bool is_auxiliary;     // an unbound argument that is the translator's own
    bool written;          // a texture that was written since its last fence
    Origin **members;      // of an argument buffer
    const Record *layout;  // likewise
    const char *name;      // of an unbound argument
    const char *attribute; // likewise, if it is an input of the stage
};

typedef struct Value Value;

// Either in memory at `address`, or in `lanes`. Arrays and structs are always in memory.
struct Value {
    const Type *type;
    Origin *origin; // or NULL
    IrValue address;
    uint32_t qualifiers; // of the memory
    bool is_lvalue;
    bool is_lane;           // a lane or a swizzle of a vector: it has no address that the program may take
    bool is_open_ended;     // the last member of a struct in a buffer: an array of one element has any length
    bool runs_into_padding; // an array or a matrix whose last, shorter, element is declared as the padding after it
    bool stands_for_lvalue; // an rvalue here but not to C++: a constant, or a choice between two lvalues
    bool is_zero_literal;   // and so a null pointer
    uint8_t swizzle_count;  // not 0 if `address` is a vector's and these of its lanes are meant
    uint8_t swizzle[4];
    union {
        // A matrix's go column by column. A bool is 1 bit wide. A pointer, a texture or a sampler has one.
        IrValue lanes[MSL_MAX_LANES];
        struct {
            Value *items;
            uint32_t count;
        } list;
    };
};

// An rvalue of a type that has one lane.
Value msl_value(const Type *type, IrValue lane);
Value msl_void(void);
Value msl_constant(Msl *msl, Scalar scalar, uint64_t bits);
Value msl_lvalue(const Type *type, uint32_t qualifiers, IrValue address, Origin *origin);
// A new uninitialised variable in the thread address space.
Value msl_local(Msl *msl, const Type *type);
// A value that stands in where nothing runs.
Value msl_placeholder(Msl *msl, QualifiedType type);

// The rvalue, with packed vectors unpacked. Rvalues, arrays and structs come back as they are.
Value msl_load(Msl *msl, const Value *value);
// An array becomes a pointer to its first element; anything else is loaded.
Value msl_decay(Msl *msl, const Value *value);
// Writes a value of the place's own type, with no checks.
void msl_store(Msl *msl, const Value *place, const Value *value);
// `place = value`, with its checks and its implicit conversion.
void msl_assign(Msl *msl, const Value *place, const Value *value);
// The same value in memory, in a temporary if it was not there yet.
Value msl_materialize(Msl *msl, const Value *value);
Value msl_dereference(Msl *msl, const Value *pointer);
Value msl_address_of(Msl *msl, const Value *place);
Value msl_field(Msl *msl, const Value *record, uint32_t index);
// An element of an array, a column of a matrix or a lane of a vector, at an index of any integer type.
Value msl_element(Msl *msl, const Value *whole, const Value *index);
Value msl_element_at(Msl *msl, const Value *whole, uint32_t index);
Value msl_swizzle(Msl *msl, const Value *vector, const Name *letters);
Value msl_advance(Msl *msl, const Value *pointer, const Value *index, bool backwards);
// Ends the judgement if the value is an argument that matches nothing in the module.
void msl_require_bound(Msl *msl, const Value *value);
// Whether the place may be written; ill-formed if not.
void msl_require_writable(Msl *msl, const Value *place);
// Records that pointers with that origin are stored in the memory of `holder`.
void msl_hold(Msl *msl, Origin *holder, Origin *origin);

// How well a value suits a parameter; less is better.
typedef enum { RANK_EXACT, RANK_QUALIFIED, RANK_PROMOTION, RANK_CONVERSION, RANK_SPLAT, RANK_USER, RANK_NONE } Rank;

Rank msl_rank(Msl *msl, const Value *value, const Type *to);
// One lane, by value.
IrValue msl_convert_lane(Msl *msl, IrValue lane, Scalar from, Scalar to);
// The implicit conversion, as an rvalue; ill-formed if there is none. `construct` ends the fault key and says where
// it happens: "argument", "assignment".
Value msl_convert(Msl *msl, const Value *value, const Type *to, const char *construct);
// The reference of type `reference` to the value, as an lvalue.
Value msl_bind_reference(Msl *msl, const Value *value, const Type *reference, const char *construct);
IrValue msl_condition(Msl *msl, const Value *value);

typedef enum { CAST_C, CAST_STATIC, CAST_REINTERPRET, CAST_CONST } CastKind;

Value msl_cast(Msl *msl, const Value *value, const Type *to, CastKind kind);
Value msl_as_type(Msl *msl, const Value *value, const Type *to);

// What the parts of lowering share. Each call that takes a Lowering may emit IR.
#pragma once

#include "frontend/infer/root_table.h"
#include "frontend/msl/lower/lower.h"
#include "ir/address.h"
#include "ir/guarantee.h"

enum { MSL_MAX_LANES = 16 };

typedef enum {
    ORIGIN_LOCAL,
    ORIGIN_OBJECT,
    ORIGIN_DESCRIPTORS,     // the descriptors of an object; an address in there is the number of an element
    ORIGIN_ARGUMENT_BUFFER, // a struct of descriptors, or of threadgroup variables
    ORIGIN_BUFFER_SIZES,    // a word for each slot, such as its size; `object` numbers an argument buffer, or is 0
    ORIGIN_ROOT_TABLE,      // in these three an address is an offset: see root_table.h
    ORIGIN_DESCRIPTOR_SET,  // `object` is its number
    ORIGIN_WORKGROUP_BYTES,
    ORIGIN_MISTYPED_TEXTURE, // of floats for an image of integers, or the reverse; it can only be measured
    ORIGIN_UNBOUND,          // an argument that matches nothing in the module
} OriginKind;

typedef struct Origin Origin;

// What is known before running about the memory that an lvalue, a pointer or a texture refers to.
struct Origin {
    OriginKind kind;
    uint32_t object;
    Origin *held;          // what the pointers and textures stored in it refer to
    bool holds_several;    // and so `held` is NULL
    SlotKind words;        // what the word for each slot is
    uint32_t length;       // of an array of descriptors that is declared too short; otherwise 0
    bool is_dynamic;       // descriptors that lack their dynamic offsets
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
    uint32_t qualifiers;    // of the memory
    bool is_open_ended;     // last but for padding in a buffer's struct: an array of one element has any length
    bool runs_into_padding; // an array or a matrix whose last, shorter, element is declared as the padding after it
    uint8_t swizzle_count;  // not 0 if `address` is a vector's and these of its lanes are meant
    uint8_t swizzle[4];
    // A matrix's go column by column. A bool is 1 bit wide. A pointer, a texture or a sampler has one.
    IrValue lanes[MSL_MAX_LANES];
};

typedef struct Inlining Inlining;

typedef struct {
    Msl *msl;
    Arena *arena;
    IrBuilder *ir;
    const World *world;
    const Target *target;
    const Interface *interface;
    Value *variables;           // by their numbers; one each is enough, since nothing recurses
    Inlining *inlining;         // the innermost call
    const Statement *statement; // the innermost one
    const Value *self;          // `*this`
    const Value *updated;       // the operands of the innermost EXPRESSION_UPDATE
    IrValue discarded;          // a variable, in a fragment function whose discards run on
    bool follows_discard;       // the text so far holds a discard that does not run on
    IrDeclared *declared;       // by object
    bool has_root_table;
    IrAddresses addresses; // that came from it
    Placing workgroup;     // the variables in an array of bytes
} Lowering;

// ---- Values and places.

// An rvalue of a type that has one lane.
Value lower_value(const Type *type, IrValue lane);
Value lower_void(void);
Value lower_lvalue(const Type *type, uint32_t qualifiers, IrValue address, Origin *origin);
// A new uninitialised variable in the thread address space.
Value lower_local(Lowering *lowering, const Type *type);
// Likewise, holding the value.
Value lower_copy(Lowering *lowering, const Type *type, const Value *value);
// The rvalue, with packed vectors unpacked. Rvalues, arrays and structs come back as they are.
Value lower_load(Lowering *lowering, const Value *value);
void lower_store(Lowering *lowering, const Value *place, const Value *value);
// The same value in memory, in a temporary if it was not there yet.
Value lower_materialize(Lowering *lowering, const Value *value);
Value lower_dereference(const Value *pointer);
Value lower_address(Lowering *lowering, const Value *place, const Type *pointer);
Value lower_field(Lowering *lowering, const Value *record, uint32_t index);
// An element of an array, a column of a matrix or a lane of a vector.
Value lower_element(Lowering *lowering, const Value *whole, const Value *position);
// One of those, or a member.
Value lower_part(Lowering *lowering, const Value *whole, uint32_t index);
Value lower_swizzle(Lowering *lowering, const Value *vector, const uint8_t *lanes, uint32_t count);
Value lower_advance(Lowering *lowering, const Value *pointer, const Value *index, bool backwards);
// Ends the judgement if the value is an argument that matches nothing in the module.
void lower_require_bound(Lowering *lowering, const Value *value);
// Records that pointers with that origin are stored in the memory of `holder`.
void lower_hold(Lowering *lowering, Origin *holder, Origin *origin);
// Call it before each write to shared memory.
void lower_note_write(Lowering *lowering, uint32_t qualifiers);

// ---- Expressions and statements.

// An lvalue stays a place.
Value lower_expression(Lowering *lowering, const Expression *node);
Value lower_rvalue(Lowering *lowering, const Expression *node);
// The first lane of the rvalue.
IrValue lower_scalar(Lowering *lowering, const Expression *node);
IrValue lower_convert_lane(Lowering *lowering, IrValue lane, Scalar from, Scalar to);
// These four are given the rvalues of the node's operands.
Value lower_convert(Lowering *lowering, const Value *value, const Type *to);
Value lower_bitcast(Lowering *lowering, Value value, const Type *to);
Value lower_unary(Lowering *lowering, const Expression *node, const Value *operand);
Value lower_binary(Lowering *lowering, const Expression *node, const Value *left, const Value *right);
Value lower_matrix_product(Lowering *lowering, const Type *type, const Value *left, const Value *right);
// A variable or a parameter that starts as the rvalue.
Value lower_variable(Lowering *lowering, const Declaration *variable, const Value *value);
Value lower_call(Lowering *lowering, const Expression *node);
// Whether this is the body of another function than the entry point.
bool lower_is_inlining(const Lowering *lowering);

Value lower_library_call(Lowering *lowering, const Expression *node);
// `arguments` are the rvalues of the items, or places for outputs.
Value lower_math(Lowering *lowering, const Expression *node, const Value *arguments);
// An atomic function or a texture's member.
Value lower_access(Lowering *lowering, const Expression *node);
// The row's operation for that scalar.
Operation lower_operation(const MetalFunction *function, Scalar scalar);
// The value of one of the library's enums.
uint32_t lower_enumerator(Lowering *lowering, const Value *value);

// ---- Guarantees, as bits of ir/guarantee.h.

uint32_t lower_qualifier_guarantees(uint32_t qualifiers);
// Of the arithmetic in its body.
uint32_t lower_statement_guarantees(const Function *function, const Statement *statement);
// Notes what one more declaration of the object gives.
void lower_declare(Lowering *lowering, uint32_t object, bool is_texture, uint32_t given, uint32_t line);
// Tells the IR what the target and the declarations of the resources give.
void lower_promises(Lowering *lowering);

// ---- The entry point's interface.

// Gives a value to each parameter that is a resource, and leaves the others alone.
void lower_bind_resources(Lowering *lowering, const Function *entry, Value *parameters);
Value lower_bind_workgroup(Lowering *lowering, const Declaration *declaration);
// A variable that matches nothing, and ends the judgement if it is used.
Value lower_unbound(Lowering *lowering, const Declaration *declaration);
_Noreturn void lower_stop_unbound(Lowering *lowering, const Origin *origin);
// The word for a slot, in a buffer of sizes, swizzles or dynamic offsets.
IrValue lower_slot_word(Lowering *lowering, const Origin *origin, IrValue slot);
// What one of those descriptors holds.
IrValue lower_descriptor(Lowering *lowering, const Origin *origin, IrValue element);
// Whether that type has the size of the entries that the application puts in the table.
bool lower_suits_table(const Lowering *lowering, const Origin *table, const Type *entry);
// Its value; the second lane tells whether it is defined.
Value lower_function_constant(Lowering *lowering, const Declaration *declaration, const Attribute *attribute);
Value lower_stage_input(Lowering *lowering, const Declaration *parameter);
void lower_stage_outputs(Lowering *lowering, const Value *result);

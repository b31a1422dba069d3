// The state of one translation, and what the files of the reference translator offer each other.
//
// Each instruction with a value is evaluated into a temporary, `_ID`, at its own place. A pointer into a variable has
// no temporary: it is spelled out from its variable and its indices wherever it is used. That is the same thing, since
// in SSA form no index can change between the pointer's definition and its use.
#pragma once

#include "base/text.h"
#include "spirv/flow.h"
#include "spirv/index.h"
#include "spirv/types.h"
#include "translator/translator.h"

#include <setjmp.h>

// A scalar or vector type.
typedef enum { LANE_BOOL, LANE_UNSIGNED, LANE_SIGNED, LANE_FLOAT } LaneKind;
typedef struct {
    LaneKind kind;
    uint32_t width;
    uint32_t lanes;
} Numeric;

// An lvalue.
typedef struct {
    const char *text;
    uint32_t type;
    const char *space; // the MSL address space
    bool packed;       // a vector here is stored as a packed one
} Place;

// One line of a function's body.
typedef struct {
    const char *text; // NULL when it only declares
    uint32_t depth;
    uint32_t declares; // the id whose type goes before the text, unless it is hoisted
    const SpirvInstruction *source;
} Line;

typedef Vector(Line) Lines;

// A module-scope variable that a function uses. MSL has no such variables, so they travel as arguments.
typedef struct {
    uint32_t variable;
    bool companion; // not the variable itself, but an image's backing buffer or a buffer's size
} Need;

typedef Vector(Need) Needs;

typedef struct {
    uint32_t id;
    bool finished;
    Words parameters;
    Lines lines;
    Words hoisted; // temporaries used outside the braces that define them
    Strings locals;
    Words scopes; // the serial numbers of the open braces
    Needs needs;
    bool needs_helper; // `_helper`: this is a helper invocation
    bool kills;        // `_killed`: the invocation has ended inside a callee
} Function;

// What is known about an id.
typedef struct {

    const char *name; // in the MSL, once it has one
    bool declared;    // a type or function constant that has been written out
    bool hoisted;
    uint32_t depth; // of the braces that declare a temporary
    uint32_t scope;
    uint32_t size; // of an aggregate with an explicit layout; 0 for any other
    uint32_t alignment;
    const char **members; // a struct's member names
    Function *function;
    uint32_t block; // a label's index in its function
} Entity;

// An element of an image, in the terms of Metal's texture functions. Absent parts are NULL.
typedef struct {
    uint32_t image;      // the image's type
    const char *texture; // an expression
    const char *x;       // each a uint
    const char *y;
    const char *z;
    const char *face;
    const char *layer;
} Texel;

// How one atomic is going to be written.
typedef struct {
    const SpirvInstruction *instruction;
    const char *operation; // Metal's name for it: "load", "fetch_max", ...
    Numeric cell;          // the type that Metal operates on
    uint32_t operand;      // an id, or 0
    uint32_t comparator;   // likewise
    Texel texel;           // on an image
    const char *backing;   // on an image whose atomics are emulated
    const char *pitch;     // likewise: the texels from one row to the next
    const char *address;   // NULL for a native texture atomic
    const char *space;
    bool guarded; // a helper invocation must skip it
} Atomic;

typedef struct Fault Fault;

typedef struct {
    Arena *arena;
    const SpirvModule *module;
    const Options *options;
    const Fault *fault; // NULL for the correct translator
    Translation *translation;
    jmp_buf escape;

    uint32_t version; // of MSL
    SpvExecutionModel stage;
    bool demotes;
    bool writes_images;
    // What some access asks for, and so all memory of that kind gets.
    bool is_volatile, is_coherent;
    SpirvIndex index;
    SpirvFunctions flow;
    Entity *entities; // indexed by id
    Strings names;    // those taken by variables
    uint32_t serial;
    uint32_t nesting;

    Words pointees; // aggregates that a pointer type has named before their definition
    Strings descriptor_structs;
    bool has_descriptor_table;
    bool has_row_pitch;
    bool has_texture_cast;
    bool has_exact_arithmetic;
    Text declarations;
    Text functions;

    const SpirvInstruction *entry;
    Function *function;
    const SpirvInstruction *instruction;
} Lowering;

// lowering.c: the module, and the lines of the current function.

void lowering_index(Lowering *lowering);
_Noreturn void lowering_decline(Lowering *lowering, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Declines the module, naming the instruction.
_Noreturn void lowering_lack(Lowering *lowering, const SpirvInstruction *instruction);
void lowering_require(Lowering *lowering, uint32_t version, const char *feature);
// A pair of these around each recursion keeps a very deep module from overflowing the stack.
void lowering_descend(Lowering *lowering);
void lowering_ascend(Lowering *lowering);
const char *lowering_format(Lowering *lowering, const char *format, ...) __attribute__((format(printf, 2, 3)));
const SpirvInstruction *lowering_definition(Lowering *lowering, uint32_t id);
// The value of an integer constant that cannot be specialized.
uint32_t lowering_literal(Lowering *lowering, uint32_t id);

// As spirv_index_decoration(), of all of an id.
const uint32_t *lowering_decoration(const Lowering *lowering, uint32_t id, SpvDecoration decoration);

// Adds to a list with commas.
void list_append(Text *list, const char *item);
void line_add(Lowering *lowering, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Writes `head {`.
void line_open(Lowering *lowering, const char *head);
void line_close(Lowering *lowering, const char *tail);
void line_else(Lowering *lowering);
// Declares the current instruction's temporary, and returns its name.
const char *line_declare(Lowering *lowering);
// Assigns to the current instruction's temporary, declaring it if need be.
void line_define(Lowering *lowering, const char *expression);
// The name of an id's temporary, which is hoisted if it is out of scope here.
const char *line_temporary(Lowering *lowering, uint32_t id);
// Opens a test that only invocations other than helpers pass, where writes need one, and says whether it did.
bool line_open_guard(Lowering *lowering);
bool lowering_guards_writes(const Lowering *lowering);

// names.c

// A variable's OpName if that is safe and free, else `_ID`.
const char *name_variable(Lowering *lowering, uint32_t id);
// `NAME_ID`, for what is declared at file scope, where it could meet any name of Metal's library.
const char *name_global(Lowering *lowering, uint32_t id, const char *fallback);
const char *name_member(Lowering *lowering, uint32_t structure, uint32_t member);
// `NAME_INDEX` if that is free, for an element of a descriptor array.
const char *name_element(Lowering *lowering, const char *name, uint32_t index);
const char *name_fresh(Lowering *lowering, const char *stem);

// types.c

// types.c
bool type_is_numeric(Lowering *lowering, uint32_t type);
bool type_is_aggregate(Lowering *lowering, uint32_t type);
// The matrix type that this is, or is an array of; else NULL.
const SpirvInstruction *type_matrix(Lowering *lowering, uint32_t type);
Numeric type_numeric(Lowering *lowering, uint32_t type);
const char *numeric_name(Lowering *lowering, Numeric numeric);
// Converts by value, if the types differ.
const char *numeric_convert(Lowering *lowering, const char *expression, Numeric from, Numeric to);
// Keeps the bits.
const char *numeric_reinterpret(Lowering *lowering, const char *expression, Numeric from, Numeric to);
// Declares the type on first use.
const char *type_name(Lowering *lowering, uint32_t type);
// Defines the aggregates that have only been pointed to.
void type_finish(Lowering *lowering);
// The address space, with its qualifiers.
const char *type_space(Lowering *lowering, SpvStorageClass storage);
bool space_is_device(const char *space);
// The bytes between an element's end and the next element, in an array with a stride.
uint32_t type_array_padding(Lowering *lowering, uint32_t array);

// memory.c

Place place_of(Lowering *lowering, uint32_t pointer);
// A value's temporary, as a place to read parts of.
Place place_of_value(Lowering *lowering, uint32_t id);
Place place_part(Lowering *lowering, Place whole, uint32_t index);
Place place_element(Lowering *lowering, Place whole, const char *index);
const char *place_address(Lowering *lowering, Place place);
const char *place_read(Lowering *lowering, Place place);
void place_copy(Lowering *lowering, Place target, Place source);
// These `*_lower` functions translate the current instruction, or return false if it is not one of theirs.
bool memory_lower(Lowering *lowering);

// values.c

// An expression for an id's value. It may add lines, to build a composite constant.
const char *value_of(Lowering *lowering, uint32_t id);
// The value's bits, as lanes of that kind.
const char *value_as(Lowering *lowering, uint32_t id, LaneKind kind);
Numeric value_numeric(Lowering *lowering, uint32_t id);
bool value_lower(Lowering *lowering);

// arithmetic.c

// The expression for a pure instruction on scalars and vectors, or NULL if it is not one.
const char *arithmetic_expression(Lowering *lowering, const SpirvInstruction *instruction);
// Whether such an expression can call a function of this name.
bool arithmetic_calls(const char *name);

// images.c

// The OpTypeImage within a pointer, an array or a sampled image; NULL if there is none.
const SpirvInstruction *image_type(Lowering *lowering, uint32_t type);
const char *image_texture_name(Lowering *lowering, uint32_t image, Numeric element);
bool image_is_storage(const SpirvInstruction *image);
Numeric image_element(Lowering *lowering, uint32_t image);
// The texture, or the buffer behind it, for an image or a pointer to one.
const char *image_handle(Lowering *lowering, uint32_t id, bool backing);
// With `linear`, a texel buffer keeps its one coordinate even where it is bound as a 2D texture.
Texel image_texel(Lowering *lowering, uint32_t image, uint32_t coordinate, bool linear);
// The position arguments of a texture function.
const char *texel_position(Lowering *lowering, const Texel *texel);
// Makes this invocation's earlier writes to the texture visible to it.
void texel_fence(Lowering *lowering, const Texel *texel);
bool image_lower(Lowering *lowering);

// atomics.c

bool atomic_lower(Lowering *lowering);

// flow.c

// Translates a function, once.
const Function *flow_function(Lowering *lowering, uint32_t id);

// interface.c

// The name of a variable or parameter, or of its companion, which the current function thereby needs.
const char *interface_use(Lowering *lowering, uint32_t variable, bool companion);
const char *interface_name(Lowering *lowering, Need need);
// The array type, if the variable or parameter is an array of buffers or images; else NULL.
const SpirvInstruction *interface_descriptor_array(Lowering *lowering, uint32_t variable);
// The type of a single descriptor: a texture or a pointer.
const char *interface_descriptor_type(Lowering *lowering, Need need);
// The type under which it is passed to a function.
const char *interface_type(Lowering *lowering, Need need);
// Whether the entry point has an execution mode in that range.
bool interface_has_mode(const Lowering *lowering, SpvExecutionMode first, SpvExecutionMode last);
const char *interface_space(Lowering *lowering, uint32_t variable);
// "TYPE NAME".
const char *interface_parameter(Lowering *lowering, Need need);
// Writes the entry point's signature, and puts the lines that set its variables up before its body.
void interface_entry(Lowering *lowering, Text *signature);
// Returns from the entry point.
void interface_return(Lowering *lowering);

// bindings.c

// Adds the entry point's parameters and set-up lines for these buffers and images, and fills in the slots.
void bindings_assign(Lowering *lowering, const Needs *resources, Text *parameters);

// faults.c: where a named fault takes effect. Each does nothing for the correct translator.

void fault_edit_module(Lowering *lowering);
void fault_edit_atomic(Lowering *lowering, Atomic *atomic);
void fault_edit_lines(Lowering *lowering);
const char *fault_edit_declarations(Lowering *lowering, const char *msl);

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

// Within an explicit layout a matrix is rows of scalars, `at[][]`, and the member that holds it says how they lie.
typedef struct {
    uint32_t stride; // 0 for any other matrix, which is an array of columns
    bool is_row_major;
} MatrixLayout;

// An lvalue.
typedef struct {
    const char *text;
    uint32_t type;
    const char *space; // the MSL address space
    bool packed;       // a vector here is stored as a packed one
    MatrixLayout layout;
    const char *column; // if it is that column of a matrix with a layout; `text` is then the matrix
} Place;

// One line of a function's body.
typedef struct {
    const char *text; // NULL when it only declares
    uint32_t depth;
    uint32_t declares; // the id whose type goes before the text, unless it is hoisted
    const SpirvInstruction *source;
} Line;

typedef Vector(Line) Lines;

// What travels with a resource.
typedef enum {
    PART_ITSELF,
    PART_COMPANION, // a buffer's size, a combined image's sampler, or the buffer behind a storage image
    PART_SWIZZLE,   // an image view's component mapping
    PART_COUNT
} Part;

// A module-scope variable that a function uses. MSL has no such variables, so they travel as arguments.
typedef struct {
    uint32_t variable;
    Part part;
} Need;

typedef Vector(Need) Needs;

// What travels between functions in the same way, and is no variable of the module.
typedef enum {
    EXTRA_HELPER, // this is a helper invocation
    EXTRA_KILLED, // the invocation has ended inside a callee
    EXTRA_LANE,   // its place in the subgroup
    EXTRA_SUBGROUP_SIZE,
    EXTRA_PIXEL, // where input attachments are read,
    EXTRA_LAYER, // and in which layer
    EXTRA_INPUTS,
    EXTRA_COUNT
} Extra;

typedef struct {
    uint32_t id;
    bool finished;
    Words parameters;
    Lines lines;
    Words hoisted; // temporaries used outside the braces that define them
    Strings locals;
    Words scopes; // the serial numbers of the open braces
    Needs needs;
    uint32_t extras; // a bit for each Extra that it uses
} Function;

// What is known about an id.
typedef struct {
    const char *name; // in the MSL, once it has one
    bool declared;    // a type that has been written out
    bool hoisted;
    uint32_t depth; // of the braces that declare a temporary
    uint32_t scope;
    uint32_t size; // of an aggregate with an explicit layout; 0 for any other
    uint32_t alignment;
    const char **members; // a struct's member names
    Function *function;
    uint32_t block; // a label's index in its function
    bool is_fixed;  // a specialization constant that sizes an array
    bool has_value; // an operation on such constants that has been computed
    uint32_t value;
    bool is_depth;    // a variable or parameter whose image is compared with
    bool is_pulled;   // an input that the shader interpolates itself
    bool is_laid_out; // a struct with an Offset on each member
} Entity;

// An element of an image, in the terms of Metal's texture functions. Absent parts are NULL.
typedef struct {
    uint32_t image; // the image's type
    bool is_depth;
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
    const Target *target; // what the options promise
    jmp_buf escape;

    uint32_t version; // of MSL
    SpvExecutionModel stage;
    bool demotes;
    bool writes_images;
    bool never_contracts, keeps_nans;
    // What some access asks for, and so all memory of that kind gets.
    bool is_volatile, is_coherent;
    SpirvIndex index;
    SpirvFunctions flow;
    Entity *entities; // indexed by id
    Strings names;    // those taken by variables
    uint32_t serial;
    uint32_t nesting;

    Words pointees;   // aggregates that a pointer type has named before their definition
    Strings structs;  // the bodies of those that stand for no type of the module
    Strings helpers;  // the texts that have been declared
    uint32_t inputs;  // a bit for each of Metal's built-in inputs that is used
    uint32_t buffers; // a bit for each index that the pipeline's own buffers take
    bool shades_samples;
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
// Likewise, where the platforms differ.
void lowering_require_each(Lowering *lowering, uint32_t macos, uint32_t ios, const char *feature);
// Puts the text among the declarations, once.
void lowering_declare(Lowering *lowering, const char *text);
// A pair of these around each recursion keeps a very deep module from overflowing the stack.
void lowering_descend(Lowering *lowering);
void lowering_ascend(Lowering *lowering);
const char *lowering_format(Lowering *lowering, const char *format, ...) __attribute__((format(printf, 2, 3)));
const SpirvInstruction *lowering_definition(Lowering *lowering, uint32_t id);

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

// options.c

// Declines the module if an option that the translator lacks bears on its stage.
void option_check_all(Lowering *lowering);
// Declines it if that option is given. For one that the translator lacks, at a construct that it bears on.
void option_refuse(Lowering *lowering, Option option);

// literals.c

// The value of an integer constant, or the default of one that sizes an array.
uint32_t literal_value(Lowering *lowering, uint32_t id);
// Marks the specialization constants that an array's length is made of.
void literal_fix(Lowering *lowering, uint32_t id);
bool literal_is_zero(Lowering *lowering, uint32_t id);

// names.c

// A variable's OpName if that is safe and free, else `_ID`.
const char *name_variable(Lowering *lowering, uint32_t id);
// `NAME_ID`, for what is declared at file scope, where it could meet any name of Metal's library.
const char *name_global(Lowering *lowering, uint32_t id, const char *fallback);
const char *name_member(Lowering *lowering, uint32_t structure, uint32_t member);
// `NAME_INDEX` if that is free, for an element of a descriptor array.
const char *name_element(Lowering *lowering, const char *name, uint32_t index);
// What follows a combined image's name in that of its sampler.
const char *name_sampler_suffix(const Lowering *lowering);
// A name that an option dictates. It declines one that could mean something else.
const char *name_given(Lowering *lowering, const char *name);
const char *name_fresh(Lowering *lowering, const char *stem);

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
// A struct that stands for no type of the module, declared once for each body.
const char *type_own_struct(Lowering *lowering, const char *body);
// How many members, elements or columns an aggregate has.
uint32_t type_length(Lowering *lowering, uint32_t type);
MatrixLayout type_member_layout(Lowering *lowering, uint32_t structure, uint32_t member);
// The bytes between an element's end and the next element, in an array with a stride.
uint32_t type_array_padding(Lowering *lowering, uint32_t array);

// memory.c

Place place_of(Lowering *lowering, uint32_t pointer);
// A value's temporary, as a place to read parts of.
Place place_of_value(Lowering *lowering, uint32_t id);
Place place_part(Lowering *lowering, Place whole, uint32_t index);
Place place_element(Lowering *lowering, Place whole, const char *index);
// Where an access chain leads, were its variable that place.
Place place_along(Lowering *lowering, Place variable, uint32_t pointer);
// Declares a local of that type, and returns it.
Place place_fresh(Lowering *lowering, const char *stem, uint32_t type);
const char *place_address(Lowering *lowering, Place place);
const char *place_read(Lowering *lowering, Place place);
void place_copy(Lowering *lowering, Place target, Place source);
// A copy that the module asks for, which a helper invocation may have to skip.
void place_store(Lowering *lowering, Place target, Place source);
// These `*_lower` functions translate the current instruction, or return false if it is not one of theirs.
bool memory_lower(Lowering *lowering);

// values.c

// An expression for an id's value. It may add lines, to build a composite constant.
const char *value_of(Lowering *lowering, uint32_t id);
// The value's bits, as lanes of that kind.
const char *value_as(Lowering *lowering, uint32_t id, LaneKind kind);
// One lane of a vector; a scalar is its own.
const char *value_lane(Lowering *lowering, uint32_t id, uint32_t lane);
Numeric value_numeric(Lowering *lowering, uint32_t id);
bool value_lower(Lowering *lowering);

// arithmetic.c

// How an instruction on scalars and vectors is spelled. The pattern's value has the result's width and lanes, and the
// kind `result`. In a pattern:
//   $N  operand N, read as `operands` says     #N  it as unsigned lanes of the result's width
//   @N  it as lanes of uint                    'N  it as lanes of int
//   $T  the result's type    $E  that of its lanes    $H  as many halves    $F  a literal's suffix    $R  `second`
//   $G  the prefix of subgroup functions    $L  the invocation's lane    $S  the subgroup's size
//   $P  the namespace of the functions that mind NaNs
typedef struct {
    const char *pattern;
    LaneKind operands;
    LaneKind result;
} Form;

const char *form_expand(Lowering *lowering, const Form *form, const uint32_t *operands, uint32_t type,
                        const char *second);
// `left + right`, `left - right` or `left * right` in floats of one type, as the current instruction must have it.
const char *arithmetic_float(Lowering *lowering, const char *left, char sign, const char *right);
// The sum of the products of two vectors' lanes.
const char *arithmetic_dot(Lowering *lowering, Place left, Place right);
// The expression for a pure instruction on scalars and vectors, or NULL if it is not one.
const char *arithmetic_expression(Lowering *lowering, const SpirvInstruction *instruction);
// Whether such an expression can call a function of this name.
bool arithmetic_calls(const char *name);
// The number of a GLSL.std.450 instruction; 0 for any other.
uint32_t arithmetic_glsl_number(Lowering *lowering, const SpirvInstruction *instruction);
// The instructions with two results.
bool arithmetic_lower(Lowering *lowering);

// matrices.c

bool matrix_lower(Lowering *lowering);

// subgroups.c

// "simd" or "quad".
const char *subgroup_prefix(Lowering *lowering);
// A function that gives the ballot of the first so many lanes.
const char *subgroup_mask_function(Lowering *lowering);
bool subgroup_lower(Lowering *lowering);

// images.c

// The OpTypeImage within a pointer, an array or a sampled image; NULL if there is none.
const SpirvInstruction *image_type(Lowering *lowering, uint32_t type);
// Likewise, the OpTypeSampledImage, OpTypeImage or OpTypeSampler.
const SpirvInstruction *image_handle_type(Lowering *lowering, uint32_t type);
// Finds the variables and parameters that must be depth textures.
void image_find_depths(Lowering *lowering);
bool image_is_depth(Lowering *lowering, uint32_t id);
// The dimensions of the Metal texture that stands for an image.
SpvDim image_texture_dim(Lowering *lowering, const SpirvInstruction *image);
// Whether it is a cube array that is bound as an array of 2D textures, six to a cube.
bool image_has_faces(const Lowering *lowering, const SpirvInstruction *image);
// Whether it is an input attachment that comes as a colour, and not as a texture.
bool image_is_fetched(Lowering *lowering, const SpirvInstruction *image);
const char *image_texture_name(Lowering *lowering, uint32_t image, Numeric element, bool is_depth);
bool image_is_storage(const SpirvInstruction *image);
Numeric image_element(Lowering *lowering, uint32_t image);
// The texture or the sampler, for a handle or a pointer to one; or another part of an image.
const char *image_handle(Lowering *lowering, uint32_t id, Part part);
// The ids that follow an instruction's mask of image operands; 0 for those that it lacks.
typedef struct {
    uint32_t bias, level, gradient[2], offset, offsets, sample, least_level;
} ImageOperands;
ImageOperands image_operands(Lowering *lowering, const SpirvInstruction *instruction, uint32_t mask_position);
// The four lanes of a texel, from what a texture's member gives.
const char *image_whole_texel(Lowering *lowering, const char *given, bool is_depth);
// With `linear`, a texel buffer keeps its one coordinate even where it is bound as a 2D texture.
Texel image_texel(Lowering *lowering, uint32_t image, uint32_t coordinate, uint32_t offset, bool linear);
// The position arguments of a texture function.
const char *texel_position(Lowering *lowering, const Texel *texel);
// Makes this invocation's earlier writes to the texture visible to it.
void texel_fence(Lowering *lowering, const Texel *texel);
bool image_lower(Lowering *lowering);

// sampling.c

// A texel of that image, after the view's component mapping if that is the shader's to apply.
const char *sampling_swizzle(Lowering *lowering, uint32_t image, const char *texel);
bool sampling_compares(SpvOp opcode);
bool sampling_lower(Lowering *lowering);

// atomics.c

bool atomic_lower(Lowering *lowering);

// flow.c

// Translates a function, once.
const Function *flow_function(Lowering *lowering, uint32_t id);

// interface.c

bool needs_hold(const Needs *needs, Need need);
// The name of a variable or parameter, or of another part of it, which the current function thereby needs.
const char *interface_use(Lowering *lowering, uint32_t variable, Part part);
const char *interface_name(Lowering *lowering, Need need);
// What is bound for it; SLOT_UNKNOWN if it is no resource.
SlotKind interface_kind(Lowering *lowering, Need need);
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

// built_ins.c

// The value of a built-in input, within the entry point.
const char *built_in_value(Lowering *lowering, SpvBuiltIn built_in);
// The words of a buffer in which the application passes the pipeline's state.
const char *built_in_buffer(Lowering *lowering, TargetStageBuffer buffer);
void built_in_add_parameters(Lowering *lowering, Text *parameters);
// Its name; the current function thereby needs it.
const char *extra_use(Lowering *lowering, Extra extra);
const char *extra_parameter(Lowering *lowering, Extra extra);
// Declares those that the entry point needs.
void extra_declare_all(Lowering *lowering);

// stage_outputs.c

// Declares the struct of outputs, adds the lines that fill and return it, and gives its name or "void".
const char *stage_return_outputs(Lowering *lowering);

// stage_inputs.c

// Declares the struct of inputs, and adds the lines that fill the input variables.
void stage_take_inputs(Lowering *lowering, Text *parameters);
// InterpolateAtCentroid and its kin.
bool stage_lower(Lowering *lowering);

// bindings.c

// Adds the entry point's parameters and set-up lines for these buffers and images, and fills in the slots.
void bindings_assign(Lowering *lowering, Needs *resources, Text *parameters);

// faults.c: where a named fault takes effect. Each does nothing for the correct translator.

void fault_edit_module(Lowering *lowering);
void fault_edit_atomic(Lowering *lowering, Atomic *atomic);
void fault_edit_lines(Lowering *lowering);
const char *fault_edit_declarations(Lowering *lowering, const char *msl);

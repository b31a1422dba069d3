// What the files of the SPIR-V front end share. Nothing here trusts the module: every operand is fetched through a
// call that checks it, and ends the judgement as `invalid` if it is missing or has the wrong type.
#pragma once

#include "frontend/spirv/lower.h"
#include "ir/guarantee.h"
#include "ir/math.h"

typedef enum {
    MARK_SET,
    MARK_BINDING,
    MARK_LOCATION,
    MARK_COMPONENT,
    MARK_INDEX,
    MARK_BUILT_IN,
    MARK_SPEC_ID,
    MARK_OFFSET,
    MARK_ARRAY_STRIDE,
    MARK_MATRIX_STRIDE,
    MARK_ROUNDING_MODE,
    MARK_ATTACHMENT_INDEX,
    MARK_WITH_LITERAL, // the decorations above carry a number
    MARK_ROW_MAJOR = MARK_WITH_LITERAL,
    MARK_FLAT,
    MARK_NO_PERSPECTIVE,
    MARK_CENTROID,
    MARK_SAMPLE,
    MARK_INVARIANT,
    MARK_BLOCK,
    MARK_BUFFER_BLOCK,
    MARK_NON_WRITABLE,
    MARK_NON_READABLE,
    MARK_ALIASED,
    MARK_COHERENT,
    MARK_VOLATILE,
    MARK_NO_CONTRACTION,
    MARK_PER_VERTEX,
    MARK_PER_PRIMITIVE,
    MARK_PATCH,
    MARK_COUNT,
} Mark;

// The name and the decorations of an id or of a member. A literal that is absent reads as 0.
typedef struct {
    const char *name;
    uint32_t present;
    uint32_t literal[MARK_WITH_LITERAL];
} Marks;

static inline bool is_marked(const Marks *marks, Mark mark) {
    return marks->present >> mark & 1;
}

// A type with this many scalars has no values: it is too large, unsized or not modelled.
enum { TOO_MANY_SCALARS = 1 << 16 };

typedef struct SpirvType SpirvType;

struct SpirvType {
    SpvOp kind;
    uint32_t id;
    SpvOp scalar;   // of a scalar, a vector or a matrix: OpTypeBool, OpTypeInt or OpTypeFloat; else OpNop
    uint32_t width; // of that scalar; 64 for a pointer, an image or a sampler
    bool is_signed;
    uint32_t count;   // lanes, columns, elements or members
    uint32_t scalars; // how many IR values make one value; a sampled image is its image and its sampler
    uint32_t depth;   // of nesting
    SpirvType *element;
    SpirvType **members;
    uint32_t *first_scalar; // of each member
    SpvStorageClass storage;
    uint32_t pointee;             // an id, since pointers may form cycles
    uint32_t cooperative_columns; // not 0 for a cooperative matrix, whose `kind` is that of an array
    ImageType image;
    Shape *natural, *decorated; // made on demand
    uint32_t alignment;         // of the natural shape
};

typedef enum {
    TARGET_MEMORY,
    TARGET_DESCRIPTORS, // an array of them; the pointer has no IR value until it is indexed
    TARGET_HANDLE,      // an image or a sampler; the pointer's IR value is the handle itself
    TARGET_TEXEL,
} Referent;

enum {
    ACCESS_NO_WRITE = 1,
    ACCESS_NO_READ = 2,
    ACCESS_UNTRACED = 4,   // it came out of a select, a phi or memory, so its variable is not known
    ACCESS_UNIFORM = 8,    // into a uniform buffer
    ACCESS_GUARANTEES = 4, // the bits of ir/guarantee.h follow, shifted by this
};

typedef struct RecordPointer RecordPointer;

typedef struct {
    SpirvType *type;
    // What is known statically of a pointer or an image.
    Referent target;
    uint32_t access;
    uint32_t object;  // of TARGET_DESCRIPTORS
    uint32_t stride;  // of the array that it points into, or 0
    IrValue in_range; // an access through it is skipped unless this holds; 0 if none is skipped
    const Shape *shape;
    const RecordPointer *record; // in place of an address, if it points into a stage's buffers
    IrValue at[];                // its scalars, in order
} SpirvValue;

// Where one scalar of a stage input or output comes from or goes.
typedef struct {
    bool is_built_in, is_float;
    uint32_t index, lane, width;
    uint32_t varying; // its position among the world's, unless it is built in
    uint32_t vertex;  // of a PerVertexKHR input, plus 1; else 0
} StageLane;

// What a block gives to a phi of one of its successors.
typedef struct {
    uint32_t phi, value;
} PhiSource;

typedef struct Entity Entity;

struct Entity {
    Marks marks;
    Marks *member_marks;
    bool used;         // the entry point's call tree refers to it
    uint32_t position; // of a function or a label
    union {
        SpirvType *type;
        struct {
            uint32_t object;
            uint32_t index; // among the variables of that object
            Vector(StageLane) lanes;
        } variable;
        struct {
            Words phis;
            uint32_t returns;
            bool active;
        } function;
        struct {
            const Entity *function;
            Vector(PhiSource) sources;
            uint32_t call; // the inlined call that `block` belongs to
            IrBlock block;
        } label;
        IrValue *phi; // a local for each scalar
    };
};

struct SpirvShader {
    Diagnostics *diagnostics;
    Arena *arena;
    const SpirvModule *module;
    World *world;
    const SpirvInstruction *entry;
    Entity **entities; // by id; NULL where there is nothing to say
    uint32_t first_function;
    uint64_t capabilities; // a bit for each of those below 64
    uint64_t work;
    uint32_t depth; // of the recursion over types, constants or calls
    bool has_cooperative_matrices;
    uint32_t subject; // the variable, pointer or image that is being checked, or 0

    IrBuilder *builder;
    TargetDispatch dispatch;
    TargetSafety safety;
    bool has_fences;       // the target's MSL has some form of a memory barrier in this stage
    uint32_t *fast_math;   // by id, for float_controls.c; NULL if the module has no such flags
    SpirvValue **values;   // by id; inlining a function again overwrites those of its body
    SpirvValue *result;    // of the instruction being lowered; it gets its id once it is complete
    SpirvShader *defaults; // evaluates the constants that give sizes
    Words outputs;
    uint32_t calls;
    uint32_t access_lost;     // the limits of the pointers and images that have become untraced
    uint32_t access_untraced; // the limits that accesses through untraced ones would break
};

// ---- index.c

// Collects names, decorations and the structure of functions, and marks what the entry point uses.
void shader_index(SpirvShader *shader);
Entity *shader_entity(SpirvShader *shader, uint32_t id);
const Marks *shader_marks(const SpirvShader *shader, uint32_t id);
const Marks *shader_member_marks(const SpirvShader *shader, const SpirvType *type, uint32_t member);
bool shader_uses(const SpirvShader *shader, uint32_t id);
const SpirvInstruction *shader_definition(SpirvShader *shader, uint32_t id);
// Whether the instruction has no bearing on what the module does.
bool shader_ignores(SpirvShader *shader, const SpirvInstruction *instruction);
// The name of the instruction set of an OpExtInst.
const char *shader_instruction_set(SpirvShader *shader, const SpirvInstruction *instruction);

_Noreturn void shader_malformed(SpirvShader *shader, SpvOp opcode);
// A rule of Vulkan that the validator does not enforce. The message names the variable behind `subject`.
_Noreturn void shader_forbidden(SpirvShader *shader, const char *what);
_Noreturn void shader_unsupported(SpirvShader *shader, const char *construct);
// Notes what the extensions enable, and stops with `unsupported` at a promise of theirs that MSL cannot make.
void shader_check_extensions(SpirvShader *shader);
// Likewise at a decoration or an execution mode: see treatments.c.
void shader_check_treatments(SpirvShader *shader);
// No divergence may be reported, for this reason.
void shader_doubt(SpirvShader *shader, const char *reason);
// These bound the time and the stack that a small module can take.
void shader_spend(SpirvShader *shader, uint64_t work);
void shader_descend(SpirvShader *shader);

static inline void shader_expect(SpirvShader *shader, const SpirvInstruction *instruction, bool holds) {
    if (!holds)
        shader_malformed(shader, instruction->opcode);
}

static inline uint32_t shader_word(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index) {
    shader_expect(shader, instruction, index < instruction->count);
    return instruction->operands[index];
}

// ---- types.c

SpirvType *shader_type(SpirvShader *shader, uint32_t id);
// The type that an OpVariable holds.
SpirvType *shader_variable_type(SpirvShader *shader, const SpirvInstruction *variable);
// The layout that the decorations give, and Metal's natural one. Both are shared: do not change them.
Shape *shader_decorated_shape(SpirvShader *shader, SpirvType *type);
Shape *shader_natural_shape(SpirvShader *shader, SpirvType *type);
bool shader_same_layout(SpirvShader *shader, const Shape *a, const Shape *b);
// The width of each scalar of a type that has values.
uint32_t *shader_widths(SpirvShader *shader, const SpirvType *type);

static inline bool is_handle(const SpirvType *type) {
    return type->kind == SpvOpTypeImage || type->kind == SpvOpTypeSampler || type->kind == SpvOpTypeSampledImage;
}

static inline bool is_array(const SpirvType *type) {
    return type->kind == SpvOpTypeArray || type->kind == SpvOpTypeRuntimeArray;
}

// Whether it is a scalar or a vector of that kind of scalar.
static inline bool has_lanes_of(const SpirvType *type, SpvOp scalar) {
    return type->scalar == scalar && type->kind != SpvOpTypeMatrix;
}

static inline ShapeKind scalar_shape_kind(const SpirvType *type) {
    if (type->scalar == SpvOpTypeInt)
        return type->is_signed ? SHAPE_INT : SHAPE_UINT;
    return type->scalar == SpvOpTypeBool ? SHAPE_BOOL : SHAPE_FLOAT;
}

// ---- values.c

// A value whose scalars are yet to be filled in.
SpirvValue *shader_new_value(SpirvShader *shader, SpirvType *type);
// The same, as the result of an instruction.
SpirvValue *shader_result(SpirvShader *shader, const SpirvInstruction *instruction);
// A result that must be a scalar or a vector of that kind, with that many lanes (0 for any number).
SpirvValue *shader_result_lanes(SpirvShader *shader, const SpirvInstruction *instruction, SpvOp scalar, uint32_t lanes);
SpirvValue *shader_value(SpirvShader *shader, uint32_t id);
SpirvValue *shader_operand(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index);
// An operand of just that type, whose scalars say all there is to know: see shader_untrace().
const IrValue *shader_operand_of(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index,
                                 const SpirvType *type);
// An operand that is a scalar or a vector of that kind, with that many lanes and that width (0 for any).
SpirvValue *shader_lanes(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index, SpvOp scalar,
                         uint32_t lanes, uint32_t width);
// An integer operand that must be constant, such as a scope.
uint32_t shader_literal(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index);
IrMatrix shader_matrix(const SpirvValue *value);
SpirvValue *shader_poison(SpirvShader *shader, SpirvType *type);
// The bits of an OpConstant, an OpConstantTrue or the like; for an OpSpecConstant, its default.
uint64_t shader_constant_bits(SpirvShader *shader, const SpirvInstruction *constant);
// An integer constant, with every specialization constant at its default.
uint64_t shader_default_value(SpirvShader *shader, uint32_t id);
// If the constant depends on specialization constants, stops with the trouble and names them.
void shader_blame_constants(SpirvShader *shader, uint32_t id, const char *trouble);
bool shader_is_constant(SpvOp opcode);
// What an application owes the shader, and what a proof leaves out, of its specialization constants.
void shader_bound_constants(SpirvShader *shader);

// ---- interface.c, stage_inputs.c and stage_outputs.c

void shader_describe_interface(SpirvShader *shader);
// The type of a stage variable, for one vertex or primitive if it has an element for each (records.c).
SpirvType *shader_interface_type(SpirvShader *shader, const SpirvInstruction *variable);
void shader_read_input(SpirvShader *shader, const SpirvInstruction *variable, const SpirvValue *pointer);
void shader_write_outputs(SpirvShader *shader);
// The x or the y of FragCoord.
IrValue shader_fragment_position(SpirvShader *shader, uint32_t axis);
// The bits of a subgroup mask below that position, in its first or its second word.
IrValue shader_mask_below(SpirvShader *shader, IrValue position, uint32_t word);

// ---- guarantee.c. These give bits of ir/guarantee.h.

// Sets those of the module as a whole.
void shader_begin_guarantees(SpirvShader *shader);
void shader_note_demotion(SpirvShader *shader);
uint32_t shader_marked_guarantees(const Marks *marks);
// Of an access through a pointer, or to an image.
uint32_t shader_access_guarantees(const SpirvShader *shader, const SpirvValue *pointer);
uint32_t shader_scope_guarantees(SpvScope scope);
// `scope` is the operand that goes with a Make...Available or a Make...Visible.
uint32_t shader_availability_guarantees(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t scope);
uint32_t shader_result_guarantees(SpirvShader *shader, const SpirvInstruction *instruction);
// Sets those of the next access, whose memory operands may start at `index`. It returns the index after them.
uint32_t shader_memory_operands(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index,
                                const SpirvValue *pointer);

// ---- memory.c

// Makes it point to a new variable of the invocation's own, which has no value yet.
void shader_allocate_local(SpirvShader *shader, SpirvValue *pointer);
void shader_lower_variable(SpirvShader *shader, const SpirvInstruction *variable);
SpirvValue *shader_pointer(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index);
SpirvValue *shader_load(SpirvShader *shader, const SpirvValue *pointer);
IrValue shader_load_shared_bool(IrBuilder *builder, IrValue address, uint32_t width);
void shader_store(SpirvShader *shader, const SpirvValue *pointer, const IrValue *scalars);
// Before a value goes where only its scalars follow: checks that nothing needed later is lost.
void shader_untrace(SpirvShader *shader, const SpirvValue *value);
// Before an access that those ACCESS_ limits would forbid.
void shader_check_access(SpirvShader *shader, const SpirvValue *value, uint32_t limits, const char *what);

// ---- Each of these lowers one family of instructions, and returns false for any other.

bool shader_lower_arithmetic(SpirvShader *shader, const SpirvInstruction *instruction);
bool shader_lower_composite(SpirvShader *shader, const SpirvInstruction *instruction);
bool shader_lower_memory(SpirvShader *shader, const SpirvInstruction *instruction);
bool shader_lower_synchronization(SpirvShader *shader, const SpirvInstruction *instruction);
bool shader_lower_math(SpirvShader *shader, const SpirvInstruction *instruction);
bool shader_lower_image(SpirvShader *shader, const SpirvInstruction *instruction);
bool shader_lower_subgroup(SpirvShader *shader, const SpirvInstruction *instruction);

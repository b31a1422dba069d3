// One mutation in progress, and the declarations that it can add to its module.
#pragma once

#include "fuzzers/mutate/analysis.h"
#include "fuzzers/mutate/mutate.h"
#include "spirv/edit.h"

typedef struct {
    SpirvModule *module;
    Random *random;
    const MutateSettings *settings;
    Analysis analysis;
    Features allowed;
    bool untidy; // something may have lost its last use
} Mutation;

static inline bool mutation_percent(Mutation *mutation, uint32_t percent) {
    return random_percent(mutation->random, percent);
}

static inline uint32_t mutation_below(Mutation *mutation, uint32_t bound) {
    return random_below(mutation->random, bound);
}

// True `percent` times in a hundred, if any of the features is allowed.
static inline bool mutation_uses(Mutation *mutation, Features features, uint32_t percent) {
    return (mutation->allowed & features) && mutation_percent(mutation, percent);
}

// Those of the features that are allowed, but not yet in the module.
static inline Features mutation_lacks(const Mutation *mutation, Features features) {
    return features & mutation->allowed & ~mutation->analysis.features;
}

// Whether the module is about something other than atomics.
static inline bool mutation_is_broad(const Mutation *mutation) {
    return !(mutation->allowed & FEATURE(ATOMIC));
}

// One of the words, or 0 if there are none.
static inline uint32_t mutation_pick(Mutation *mutation, const Words *words) {
    return words->count ? words->items[mutation_below(mutation, words->count)] : 0;
}

// shader.c
SpirvModule *mutation_new_shader(Arena *arena, Random *random, Features features);
// Gives a new shader the execution modes and the outputs that its stage needs.
void mutation_furnish_shader(Mutation *mutation);

// declare.c: types, constants, decorations and capabilities.
uint32_t mutation_type(Mutation *mutation, Numeric numeric);
uint32_t mutation_pointer_type(Mutation *mutation, SpvStorageClass storage, uint32_t pointee);
uint32_t mutation_matrix_type(Mutation *mutation, Numeric column, uint32_t columns);
// Any other type that carries no decoration.
uint32_t mutation_intern(Mutation *mutation, SpvOp opcode, const uint32_t *operands, uint32_t count);
// A constant with those bits in its lanes.
uint32_t mutation_compose(Mutation *mutation, Numeric numeric, const uint64_t *bits);
// A whole number below 2048 in every lane.
uint32_t mutation_number(Mutation *mutation, Numeric numeric, uint32_t number);
// The same bits in every lane.
uint32_t mutation_constant(Mutation *mutation, Numeric numeric, uint64_t bits);
uint32_t mutation_word(Mutation *mutation, uint32_t value);
// A constant that is small or lies at a boundary of sign or width.
uint32_t mutation_any_constant(Mutation *mutation, Numeric numeric);
Numeric mutation_any_integer(Mutation *mutation, uint32_t lanes);
Numeric mutation_any_float(Mutation *mutation, uint32_t lanes);
// Of any width that the mutation allows, and often a float.
Numeric mutation_any_number(Mutation *mutation, uint32_t lanes);
// Adds an instruction outside functions, and returns its id if it has one.
uint32_t mutation_declare(Mutation *mutation, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count);
void mutation_decorate(Mutation *mutation, const uint32_t *operands, uint32_t count);
void mutation_decorate_member(Mutation *mutation, const uint32_t *operands, uint32_t count);
// An execution mode with no operands; false if the entry point has it.
bool mutation_add_mode(Mutation *mutation, SpvExecutionMode mode);
// Declares the capabilities and extensions that the instruction needs.
void mutation_require(Mutation *mutation, const SpirvInstruction *instruction);
void mutation_require_variable_pointers(Mutation *mutation);
void mutation_require_descriptor_tables(Mutation *mutation);
void mutation_mark_non_uniform(Mutation *mutation, uint32_t id);
// If the id is a global variable, lists it where the entry points' interfaces need it.
void mutation_use_global(Mutation *mutation, uint32_t id);
// The scope of all invocations on the device.
uint32_t mutation_device_scope(Mutation *mutation);

// layouts.c: new aggregate types. `held` is a type that the new one is to hold somewhere.
typedef enum { PACKING_NONE, PACKING_STD430, PACKING_STD140, PACKING_SCALAR } Packing;

typedef enum {
    SHAPE_VARYING = 1 << 0, // small, and with numbers of 16 or 32 bits
    SHAPE_NO_STRUCTS = 1 << 1,
    SHAPE_NO_MATRICES = 1 << 2,
    SHAPE_BOOLS = 1 << 3,
    SHAPE_OPEN_ENDED = 1 << 4, // a block that ends in a runtime array
} ShapeLimit;

// A scalar, a vector or a matrix.
uint32_t mutation_any_leaf(Mutation *mutation, uint32_t limits);
// With no layout. A length of 0 gives a runtime array.
uint32_t mutation_array(Mutation *mutation, uint32_t element, uint32_t length);
// With no layout. It may be `held` itself.
uint32_t mutation_shape(Mutation *mutation, uint32_t held, uint32_t limits);
uint32_t mutation_block(Mutation *mutation, uint32_t held, Packing packing, uint32_t limits, SpvDecoration kind);
uint32_t mutation_address_block(Mutation *mutation, uint32_t address_type);
// A type with the same parts, for OpCopyLogical.
uint32_t mutation_twin(Mutation *mutation, uint32_t type, Packing packing);

// specialize.c
uint32_t mutation_specialization(Mutation *mutation, Numeric numeric, uint32_t depth);
// An array's length with that default; 0 if none can be had.
uint32_t mutation_specialized_length(Mutation *mutation, uint32_t length);

// With framebuffer fetch, an input attachment is the colour of its index. These keep them apart.
enum { ATTACHMENT_START = 5, ATTACHMENT_END = 8 };

// interface.c and built_ins.c. New outputs are initialized. 0 if the stage can have no such variable.
typedef enum { RATE_PLAIN, RATE_EACH_VERTEX, RATE_EACH_PRIMITIVE, RATE_ONE_PATCH } Rate;

// With no location yet. `type` is that of one vertex's or primitive's element, and `built_in` may be SpvBuiltInMax.
uint32_t mutation_new_stage_variable(Mutation *mutation, SpvStorageClass storage, uint32_t type, Rate rate,
                                     SpvBuiltIn built_in);
// That type again.
uint32_t mutation_stage_type(Mutation *mutation, uint32_t variable);
uint32_t mutation_new_varying(Mutation *mutation, SpvStorageClass storage, uint32_t held);
// These give the variable that is there already, if there is one. The last three may give a block.
uint32_t mutation_built_in(Mutation *mutation, SpvBuiltIn built_in, Numeric numeric);
uint32_t mutation_built_in_input(Mutation *mutation, SpvBuiltIn built_in);
uint32_t mutation_built_in_output(Mutation *mutation, SpvBuiltIn built_in);
uint32_t mutation_any_built_in(Mutation *mutation, SpvStorageClass storage);

// resources.c: other new variables. 0 if none can be added.
uint32_t mutation_new_global(Mutation *mutation, SpvStorageClass storage, uint32_t type, uint32_t initializer);
// Stores constants to it as the shader starts.
void mutation_initialize(Mutation *mutation, uint32_t variable);
uint32_t mutation_new_buffer(Mutation *mutation, uint32_t held);
uint32_t mutation_new_uniform(Mutation *mutation, uint32_t held);
// A block that holds a device address of memory that holds `held`.
uint32_t mutation_new_address_holder(Mutation *mutation, uint32_t held);
uint32_t mutation_address_type(Mutation *mutation, uint32_t held);
uint32_t mutation_new_image(Mutation *mutation, uint32_t texel);
// A descriptor of that type, which must carry any layout that it needs.
uint32_t mutation_new_descriptor(Mutation *mutation, SpvStorageClass storage, uint32_t type);
// The same, or at times an array of them.
uint32_t mutation_new_descriptors(Mutation *mutation, SpvStorageClass storage, uint32_t type);
// An initialized Workgroup or Private variable of the type, or one that holds it.
uint32_t mutation_new_variable(Mutation *mutation, SpvStorageClass storage, uint32_t type);
uint32_t mutation_new_scratch(Mutation *mutation, SpvStorageClass storage, uint32_t held);
// A variable of the function around that position; without an initializer, the caller must store to it.
uint32_t mutation_new_local(Mutation *mutation, uint32_t position, uint32_t type, uint32_t initializer);

// options.c. Stores the fixed options in the module, with a version that has what the module needs.
void mutation_settle_options(Mutation *mutation);

// remove.c. Drops what nothing observable needs.
void mutation_sweep(SpirvModule *module);
// The positions of the statements and constructs that can be removed, and the removal of one.
Words mutation_removable(Mutation *mutation);
void mutation_remove(Mutation *mutation, uint32_t position);

// crossover.c
bool mutation_splice(Mutation *mutation, const SpirvModule *donor);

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

// One of the words, or 0 if there are none.
static inline uint32_t mutation_pick(Mutation *mutation, const Words *words) {
    return words->count ? words->items[mutation_below(mutation, words->count)] : 0;
}

// shader.c
SpirvModule *mutation_new_shader(Arena *arena, Random *random, bool compute_only);

// declare.c: types, constants, decorations and capabilities.
uint32_t mutation_type(Mutation *mutation, Numeric numeric);
uint32_t mutation_pointer_type(Mutation *mutation, SpvStorageClass storage, uint32_t pointee);
// The same bits in every lane.
uint32_t mutation_constant(Mutation *mutation, Numeric numeric, uint64_t bits);
uint32_t mutation_word(Mutation *mutation, uint32_t value);
// A constant that is small or lies at a boundary of sign or width.
uint32_t mutation_any_constant(Mutation *mutation, Numeric numeric);
Numeric mutation_any_integer(Mutation *mutation, uint32_t lanes);
// Adds an instruction outside functions, and returns its id if it has one.
uint32_t mutation_declare(Mutation *mutation, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count);
void mutation_decorate(Mutation *mutation, const uint32_t *operands, uint32_t count);
// Declares the capabilities and extensions that the instruction needs.
void mutation_require(Mutation *mutation, const SpirvInstruction *instruction);
void mutation_require_variable_pointers(Mutation *mutation);
void mutation_require_descriptor_tables(Mutation *mutation);
void mutation_mark_non_uniform(Mutation *mutation, uint32_t id);
// If the id is a global variable, lists it where the entry points' interfaces need it.
void mutation_use_global(Mutation *mutation, uint32_t id);
// The scope of all invocations on the device.
uint32_t mutation_device_scope(Mutation *mutation);

// resources.c: new variables. `held` is a numeric type that the variable is to hold somewhere. 0 if none can be added.
uint32_t mutation_new_buffer(Mutation *mutation, uint32_t held);
uint32_t mutation_new_uniform(Mutation *mutation, uint32_t held);
// A block that holds a device address of memory that holds `held`.
uint32_t mutation_new_address_holder(Mutation *mutation, uint32_t held);
uint32_t mutation_address_type(Mutation *mutation, uint32_t held);
uint32_t mutation_new_image(Mutation *mutation, uint32_t texel);
// A descriptor of that type, which must carry any layout that it needs.
uint32_t mutation_new_descriptor(Mutation *mutation, SpvStorageClass storage, uint32_t type);
// An initialized Workgroup or Private variable.
uint32_t mutation_new_scratch(Mutation *mutation, SpvStorageClass storage, uint32_t held);
uint32_t mutation_new_output(Mutation *mutation, uint32_t type);
// A variable of the function around that position; without an initializer, the caller must store to it.
uint32_t mutation_new_local(Mutation *mutation, uint32_t position, uint32_t type, uint32_t initializer);
uint32_t mutation_built_in(Mutation *mutation, SpvBuiltIn built_in, Numeric numeric);

// options.c. Stores the fixed options in the module, with a version that has what the module needs.
void mutation_settle_options(Mutation *mutation);

// remove.c. Drops what nothing observable needs.
void mutation_sweep(SpirvModule *module);
// The positions of the statements and constructs that can be removed, and the removal of one.
Words mutation_removable(Mutation *mutation);
void mutation_remove(Mutation *mutation, uint32_t position);

// crossover.c
bool mutation_splice(Mutation *mutation, const SpirvModule *donor);

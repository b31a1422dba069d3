// A place in a function where a mutation adds code, and the builders of values, pointers and statements there.
// No builder adds a block. All that they make is defined: indices, divisors and shifts are guarded.
#pragma once

#include "fuzzers/mutate/mutation.h"

// At this nesting an index is a constant, and a value is not loaded.
#define SITE_NESTING_LIMIT 2

typedef struct {
    Mutation *mutation;
    uint32_t position;        // in the analysis
    SpirvInstruction *before; // new code goes before this
    Words values;             // the numeric values at hand, the nearest last
    Words wholes;             // likewise, the matrices, arrays and structs that can be copied
    Words pointers;           // likewise, without global variables
    uint32_t focus;           // the pointer of a neighbouring atomic, or 0: new code favours its cell
    uint32_t nesting;         // of builders within builders
    bool is_in_arm;           // it has gone on into a new block, of which the analysis knows nothing
} Site;

// site.c. Positions must be open ones.
Site site_at(Mutation *mutation, uint32_t position);
// The start of the entry point, or just after an instruction there. It is for constants and the stores of them.
Site site_in_prologue(Mutation *mutation, const SpirvInstruction *after);
// An open position, mostly next to an atomic.
Site site_anywhere(Mutation *mutation);
// An open position that the given one dominates, or else that position itself.
uint32_t site_later_position(Mutation *mutation, uint32_t position);
const Region *site_region(const Site *site);
// Whether all invocations that start the shader reach the site together.
bool site_is_uniform(const Site *site);
// Adds an instruction and returns its id, if it has one.
uint32_t site_emit(Site *site, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count);
// The same, with a result that is NonUniform if `model` is.
uint32_t site_emit_like(Site *site, uint32_t model, SpvOp opcode, uint32_t type, const uint32_t *operands,
                        uint32_t count);
void site_insert(Site *site, SpirvInstruction *instruction);
// Whether all the instruction's operands are defined at the position.
bool site_sees_operands(Mutation *mutation, SpirvInstruction *instruction, uint32_t position);

// values.c. `depth` limits the nesting of operators.
uint32_t site_value(Site *site, Numeric numeric, uint32_t depth);
// A value that is no constant, as far as the site has any.
uint32_t site_varying(Site *site, Numeric numeric);
// A value computed from the given one, of the same type.
uint32_t site_combine(Site *site, uint32_t value, uint32_t other);
// Of a matrix, array or struct, it takes a part.
uint32_t site_convert(Site *site, uint32_t value, Numeric numeric);
uint32_t site_condition(Site *site);
// An integer whose every lane is below `limit`.
uint32_t site_bounded(Site *site, Numeric numeric, uint32_t limit);
// Coordinates for an OpTypeImage, in range for one that is large enough.
uint32_t site_coordinate(Site *site, const SpirvInstruction *image);

// memory.c
typedef enum { ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_ATOMIC = 4 } Access;

// The Access bits that new code at the position has through the pointer.
uint32_t site_access(Mutation *mutation, uint32_t position, uint32_t pointer);
// A pointer, or texel pointer, to a cell of a numeric type that allows the access; 0 if none can be had.
uint32_t site_pointer(Site *site, uint32_t type, Access access);
// The same, within what `root` points to.
uint32_t site_pointer_within(Site *site, uint32_t root, uint32_t type, Access access);
// A new variable or device address that holds the type.
uint32_t site_new_root(Site *site, uint32_t type, Access access);
// A pointer to any copyable part of what `root` points to, which at each matrix, array or struct is that whole with the
// given chance; 0 if the way leads to none.
uint32_t site_walk(Site *site, uint32_t root, Access access, uint32_t stop_percent);
// The variable, or any element of it if it is an array of descriptors; and the handle there.
uint32_t site_descriptor(Site *site, uint32_t variable);
uint32_t site_load_descriptor(Site *site, uint32_t variable);
// Whether a variable pointer could stand for it: Vulkan has none to or into a matrix.
bool site_can_vary(const SpirvModule *module, uint32_t pointer);
// A value loaded straight from a buffer or a uniform block; 0 if none can be had.
uint32_t site_input(Site *site, Numeric numeric);
// An index into an array or vector type.
uint32_t site_index(Site *site, uint32_t type);
uint32_t site_pointee(const Site *site, uint32_t pointer);
// Plain accesses. For a texel pointer they read and write its image.
uint32_t site_load(Site *site, uint32_t pointer);
void site_store(Site *site, uint32_t pointer, uint32_t value);

// composites.c
// Whether the type is made of numbers alone, all of which allow the access, and of few enough to be one value.
bool mutation_is_copyable(Mutation *mutation, uint32_t type, Access access);
bool mutation_fits_variable(const Mutation *mutation, SpvStorageClass storage, uint32_t type);
// These two take numeric types too.
uint32_t mutation_any_constant_of(Mutation *mutation, uint32_t type);
uint32_t site_whole(Site *site, uint32_t type, uint32_t depth);
// A numeric part of a value, which may be all of it.
uint32_t site_extract(Site *site, uint32_t value);
void site_observe_whole(Site *site, uint32_t value);

// operations.c. The result of an instruction with one of the features, if it can be had on the type wished for and else
// on another; 0 if there is none.
uint32_t site_operation(Site *site, Features features, Numeric wish, uint32_t depth);
// A float from 0 to 100 in every lane.
uint32_t site_finite(Site *site, Numeric numeric, uint32_t depth);

// interface.c
// The number of the invocation's own element in an output for each vertex or primitive.
uint32_t site_own_index(Site *site);
// A pointer to a fragment's input of the type that is interpolated; 0 if none can be had.
uint32_t site_interpolant(Site *site, uint32_t type);

// statements.c
// An atomic on the pointer's cell; its result, or 0 if it has none.
uint32_t site_atomic(Site *site, uint32_t pointer);
// Fills in the scope and the semantics among the operands of such an atomic.
void site_order(Site *site, SpvOp opcode, uint32_t pointer, uint32_t operands[4]);
// A pointer for an atomic, of any type that the mutation allows; 0 if none can be had.
uint32_t site_atomic_pointer(Site *site);
// An atomic or a store, if the site allows one.
bool site_statement(Site *site);
// Makes a value that was made at the site matter to the outcome, there or later.
void site_observe(Site *site, uint32_t value);
// The same, by a store at the site itself.
void site_observe_here(Site *site, uint32_t value);

// rewrite.c. The number of a random operand that may take any value; false if the instruction has none.
bool site_free_operand(Mutation *mutation, uint32_t position, uint32_t *operand);

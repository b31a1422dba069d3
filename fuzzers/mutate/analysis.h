// What one mutation needs to know of a module, gathered before it starts. Positions are those of that moment: the
// analysis keeps its own list of the instructions, so they stay meaningful while the module is edited.
//
// Mutants stay defined because the analysis marks what definedness rests on. A *pinned* value (an index, a divisor, a
// loop's counter) must keep its value, and a *fixed* instruction (an initializing store, a loop's exit) must keep
// running just when it does.
#pragma once

#include "fuzzers/mutate/classify.h"
#include "spirv/flow.h"

typedef enum {
    FACT_NON_WRITABLE = 1 << 0,
    FACT_NON_READABLE = 1 << 1,
    FACT_BUFFER_BLOCK = 1 << 2,
    FACT_PINNED = 1 << 3,       // of a variable: its content is; of a function: its result is
    FACT_PINNED_FULLY = 1 << 4, // and so are the operands of masks on the way to it
    FACT_ESCAPES = 1 << 5,      // used in another block, or by a phi
    FACT_PASSED = 1 << 6,       // a variable that some function receives by pointer
    FACT_READY = 1 << 7,        // a variable that is initialized wherever code may be added
    // Of functions, and of those that call them:
    FACT_CONVERGENT = 1 << 8, // all invocations must reach it together
    FACT_LOOPS = 1 << 9,
    FACT_HAS_FIXED = 1 << 10, // writes something, outside itself, that definedness rests on
    // Of functions, and of those that they call:
    FACT_IN_LOOP = 1 << 11,
    FACT_IN_SPIN_LOOP = 1 << 12,
    // Of a stage's variables, or the types of their blocks:
    FACT_PATCH = 1 << 13,
} Fact;

typedef struct {
    uint32_t flags;    // of Fact
    uint32_t position; // of the definition; 0 for an id that is newer than the analysis
    uint32_t last_use; // a position in a function, or 0
    uint32_t root;     // the variable or parameter into which a pointer points, or 0
    // Of variables:
    uint32_t initializer; // the position of the first store to all of it, or 0
    uint64_t written;     // a bit for each of its scalars and vectors that the entry point starts by writing
    uint32_t first_read;  // the positions of its first and last use that is no store
    uint32_t last_read;
    // Of struct types, a bit for each member:
    uint32_t non_writable;
    uint32_t non_readable;
} Facts;

typedef struct {
    SpirvInstruction *instruction;
    uint32_t block; // an index into Analysis.blocks, or SPIRV_NO_BLOCK
    bool open;      // code may be inserted before it
    bool fixed;
} Point;

// The blocks of all functions are numbered together. Fields that name a block hold SPIRV_NO_BLOCK for none.
typedef struct {
    const SpirvFunction *function;
    const SpirvBlock *flow;
    uint32_t base; // the number of the function's first block, which `flow` counts from
    uint32_t dominator;
    uint32_t merge;           // if it is a header
    uint32_t continue_target; // if it is a loop header
    uint32_t parent;          // the header of the innermost construct around it
    uint32_t depth;           // constructs around it
    uint32_t loop_depth;      // loops that it is part of, with one for all those around calls to its function
    bool in_continue;
    bool in_spin_loop; // part of a loop that ends by what memory holds: a new write could keep it from ending
} Region;

typedef struct {
    SpirvModule *module;
    Point *points;
    uint32_t point_count;
    uint32_t code_start; // the position of the first function
    Vector(Facts) facts;
    Vector(Region) blocks;
    Words globals; // ids of the variables outside functions
    Words open;    // positions
    Words effects; // positions of atomics, writes, barriers and calls
    Words atomics;
    Words calls;
    Features features;
    SpvExecutionModel stage; // SpvExecutionModelMax if there are several entry points
    uint32_t entry;          // the first entry point's function
    uint32_t entry_block;
    uint32_t barrier; // the position of a control barrier that every invocation of it meets, or 0
    SpirvInstruction
        *mesh_sizes; // an OpSetMeshOutputsEXT that comes first and gives each invocation an output, or NULL
    bool leaves_early;
    bool outputs_ready;
    bool vulkan_memory_model;
} Analysis;

void analysis_run(Analysis *analysis, SpirvModule *module);
// Works for new ids too. The pointer holds until the next call with a newer id.
Facts *analysis_facts(Analysis *analysis, uint32_t id);
// Takes in a decoration, variable or pointer that was added after the analysis.
void analysis_note(Analysis *analysis, const SpirvInstruction *instruction);

static inline bool analysis_has(Analysis *analysis, uint32_t id, uint32_t facts) {
    return (analysis_facts(analysis, id)->flags & facts) != 0;
}

static inline SpirvInstruction *analysis_at(const Analysis *analysis, uint32_t position) {
    return analysis->points[position].instruction;
}

static inline Region *analysis_region(const Analysis *analysis, uint32_t position) {
    return &analysis->blocks.items[analysis->points[position].block];
}

// The index, among the operands of a call, of the argument for a parameter; and the id of its function.
uint32_t analysis_parameter_number(const Analysis *analysis, uint32_t parameter, uint32_t *function);
// The block that a label starts.
uint32_t analysis_block_of(Analysis *analysis, uint32_t label);
bool analysis_dominates(const Analysis *analysis, uint32_t dominator, uint32_t block);
// Whether every path to the second position passes the first before it.
bool analysis_precedes(const Analysis *analysis, uint32_t earlier, uint32_t later);
// Whether the variable belongs to one invocation or workgroup, and so starts uninitialized.
bool analysis_is_scratch(const Analysis *analysis, uint32_t variable);
// Whether it is a stage's input or output whose outer array has an element for each vertex or primitive.
bool analysis_is_arrayed(Analysis *analysis, uint32_t variable);
// Whether the value is the number of the invocation's own element in such an output.
bool analysis_is_own_index(const Analysis *analysis, uint32_t value);
// The entry point's declaration of the execution mode, or NULL.
const SpirvInstruction *analysis_mode(const Analysis *analysis, SpvExecutionMode mode);

static inline bool analysis_has_workgroups(const Analysis *analysis) {
    return analysis->stage == SpvExecutionModelGLCompute || analysis->stage == SpvExecutionModelMeshEXT ||
           analysis->stage == SpvExecutionModelTaskEXT;
}

// Whether the instruction, or the function that it calls, needs uniform control flow.
bool analysis_is_convergent(Analysis *analysis, const SpirvInstruction *instruction);

// The second half of analysis_run(), in protect.c: marks what is pinned, fixed, ready and in a spin loop.
void analysis_protect(Analysis *analysis);
// Whether the instruction bounds its first operand by a constant, so that this operand may be anything.
bool analysis_is_guard(const Analysis *analysis, const SpirvInstruction *instruction);

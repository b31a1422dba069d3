// One candidate of a reduction: a copy of the module, and the edits that a pass makes to it.
//
// A pass walks the module and calls cut_take() at each site where it could simplify something. The driver decides
// which sites are taken, so the same pass serves for one site and for half the module. Removals, insertions and
// replacements are only recorded during the walk, which therefore sees fixed positions; cut_finish() carries them out
// and mends what they broke. A pass may be optimistic: every candidate goes through the validator.
#pragma once

#include "spirv/edit.h"
#include "spirv/flow.h"
#include "spirv/grammar.h"
#include "spirv/index.h"
#include "spirv/types.h"

// The constant that stands in for a value that is gone.
typedef enum {
    FILL_ZERO,
    FILL_ONE,
    FILL_EDGE, // a scalar with every bit set; a vector with 1 in its last lane only
} Filler;

typedef struct {
    Arena *arena;
    SpirvModule *module;
    uint32_t argument; // of the pass

    // The module as it was before the pass.
    SpirvInstruction **code;
    uint32_t count;
    uint32_t body;  // position of the first function
    uint32_t bound; // of the ids
    SpirvIndex index;
    SpirvFunctions functions;

    uint32_t sites;      // offered so far
    uint32_t first, end; // the range of sites to take

    bool *removed;               // by position
    SpirvInstructions *inserted; // by position: what goes before it
    Words replacements;          // by id
    Filler filler;
    bool keep_unused;          // values and declarations stay when their last use goes
    bool flow_changed;         // blocks may be unreachable, and phis out of date
    bool declarations_changed; // types and constants may be repeated or out of order
} Cut;

typedef void Pass(Cut *cut);

// As SPIRV_FOR_EACH, over the module as it was before the pass.
#define CUT_FOR_EACH(position, instruction, cut, opcode) \
    SPIRV_FOR_EACH (position, instruction, &((SpirvInstructions){(cut)->code, (cut)->count}), opcode)

Cut cut_start(Arena *arena, const SpirvModule *module);
// False if the edits cannot be made into a module.
bool cut_finish(Cut *cut);

static inline bool cut_take(Cut *cut) {
    uint32_t site = cut->sites++;
    return site >= cut->first && site < cut->end;
}

// Uses of a removed value get the filler; where its type has no constants, they are removed in turn.
void cut_remove(Cut *cut, uint32_t position);
// Removes the definition of `id` and sends its uses to `other`.
void cut_replace(Cut *cut, uint32_t id, uint32_t other);
// Inserts a new instruction before that position, and returns its id.
uint32_t cut_insert(Cut *cut, uint32_t position, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count);
// Changes what an instruction does; its result stays.
void cut_rewrite(Cut *cut, SpirvInstruction *instruction, SpvOp opcode, const uint32_t *operands, uint32_t count);
// Makes a terminator return from a function with that result type.
void cut_return(Cut *cut, SpirvInstruction *terminator, uint32_t type);
// The function around a position.
const SpirvFunction *cut_function(const Cut *cut, uint32_t position);
// 0 for a type that has no constants.
uint32_t cut_constant(Cut *cut, uint32_t type, Filler filler);
// A 32-bit unsigned integer type.
uint32_t cut_unsigned(Cut *cut);
uint32_t cut_word(Cut *cut, uint32_t value);
// Makes the entry points list the variables that the module's version wants listed.
void cut_list_interface(Cut *cut);

// What cut_finish() is made of, in tidy.c.
void tidy_blocks(Cut *cut);
bool tidy_uses(Cut *cut);
void tidy_declarations(Cut *cut);
void tidy_unused(Cut *cut);

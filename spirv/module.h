// A SPIR-V module in memory: a flat list of instructions in binary order, with a table from id to definition.
// Everything lives in the module's arena.
#pragma once

#include "base/error.h"
#include "spirv/instruction.h"

// An array of words and its length, as the last two arguments of a call.
#define SPIRV_WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

#define SPIRV_SIZE_LIMIT (16U << 20) // bytes of a binary module
#define SPIRV_ID_LIMIT 4194303U      // the id bound; the specification's own universal limit

typedef struct {
    Arena *arena;
    uint32_t version; // the header word: 0x10300 is 1.3
    uint32_t generator;
    SpirvInstructions instructions;
    SpirvInstructions definitions; // indexed by id, NULL where unused; its count is the id bound
} SpirvModule;

// Whether the data starts with SPIR-V's magic number, in either byte order.
bool spirv_is_binary(const void *data, size_t size);
// Reads a binary of either byte order. It checks the framing, the limits and that ids are in range and defined once,
// and no more: use spirv_validate() on what a user gave. NULL on failure.
SpirvModule *spirv_read(Arena *arena, const void *data, size_t size, Error *error);
Words spirv_write(Arena *arena, const SpirvModule *module);
// The length of what spirv_write() gives.
uint32_t spirv_word_count(const SpirvModule *module);
SpirvModule *spirv_clone(Arena *arena, const SpirvModule *module);

// NULL for an id that nothing defines.
static inline SpirvInstruction *spirv_definition(const SpirvModule *module, uint32_t id) {
    return id < module->definitions.count ? module->definitions.items[id] : NULL;
}

// Advances `*position` to the next instruction with that opcode, and returns it; NULL if there is none.
static inline SpirvInstruction *spirv_seek(const SpirvInstructions *list, SpvOp opcode, uint32_t *position) {
    for (; *position < list->count; ++*position)
        if (list->items[*position]->opcode == opcode)
            return list->items[*position];
    return NULL;
}

// A loop over the instructions of a list that have the opcode. It declares `position` and `instruction`.
// NOLINTBEGIN(bugprone-macro-parentheses): those arguments are names
#define SPIRV_FOR_EACH(position, instruction, list, opcode)                                \
    for (uint32_t position = 0, position##_once = 1; position##_once; position##_once = 0) \
        for (SpirvInstruction * instruction; (instruction = spirv_seek(list, opcode, &position)); position++)
// NOLINTEND(bugprone-macro-parentheses)

// The name of an OpExtInst's instruction set; "" for any other instruction.
const char *spirv_instruction_set(const SpirvModule *module, const SpirvInstruction *instruction);
// Whether it belongs to an instruction set that has no bearing on what the module does.
bool spirv_is_non_semantic(const SpirvModule *module, const SpirvInstruction *instruction);

// The rest search the module as it stands, which suits one that is being edited. For many answers, use index.h.
uint32_t spirv_first_function(const SpirvModule *module);
// The first instruction before the functions whose operands start with those words, or NULL.
SpirvInstruction *spirv_find_global(const SpirvModule *module, SpvOp opcode, const uint32_t *prefix, uint32_t length);
// One more than the greatest number that such a decoration gives to any id.
uint32_t spirv_next_number(const SpirvModule *module, SpvDecoration decoration);
// The OpName of an id, or NULL.
const char *spirv_name(const SpirvModule *module, uint32_t id);
// Whether the id or member has the decoration; `value`, if not NULL, receives its first literal.
bool spirv_decoration(const SpirvModule *module, uint32_t id, SpvDecoration decoration, uint32_t *value);
bool spirv_member_decoration(const SpirvModule *module, uint32_t id, uint32_t member, SpvDecoration decoration,
                             uint32_t *value);

// The OpEntryPoint of that name; with NULL, the only one. The error lists the choices.
const SpirvInstruction *spirv_entry_point(const SpirvModule *module, const char *name, Error *error);

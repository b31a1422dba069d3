// A SPIR-V module in memory: a flat list of instructions in binary order, with a table from id to definition.
// Everything lives in the module's arena.
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <spirv/unified1/spirv.h>

#define SPIRV_SIZE_LIMIT (16U << 20) // bytes of a binary module
#define SPIRV_ID_LIMIT 4194303U      // the id bound; the specification's own universal limit

typedef struct {
    SpvOp opcode;
    uint32_t type;      // result type, or 0
    uint32_t id;        // result id, or 0
    uint32_t count;     // of operands
    uint32_t *operands; // the words after the type and the id
} SpirvInstruction;

typedef Vector(SpirvInstruction *) SpirvInstructions;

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
SpirvModule *spirv_clone(Arena *arena, const SpirvModule *module);

// NULL for an id that nothing defines.
static inline SpirvInstruction *spirv_definition(const SpirvModule *module, uint32_t id) {
    return id < module->definitions.count ? module->definitions.items[id] : NULL;
}

// The literal string that starts at that operand ("" if it is not terminated), and how many words it takes.
const char *spirv_string(const SpirvInstruction *instruction, uint32_t operand);
uint32_t spirv_string_words(const char *string);

// These three search the module; index it first if you need many answers.
// The OpName of an id, or NULL.
const char *spirv_name(const SpirvModule *module, uint32_t id);
// Whether the id or member has the decoration; `value`, if not NULL, receives its first literal.
bool spirv_decoration(const SpirvModule *module, uint32_t id, SpvDecoration decoration, uint32_t *value);
bool spirv_member_decoration(const SpirvModule *module, uint32_t id, uint32_t member, SpvDecoration decoration,
                             uint32_t *value);

// The OpEntryPoint of that name; with NULL, the only one. The error lists the choices.
const SpirvInstruction *spirv_entry_point(const SpirvModule *module, const char *name, Error *error);

// Whether the opcode is one of the OpAtomic instructions.
static inline bool spirv_is_atomic(SpvOp opcode) {
    return (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) || opcode == SpvOpAtomicFlagTestAndSet ||
           opcode == SpvOpAtomicFlagClear || opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT ||
           opcode == SpvOpAtomicFAddEXT;
}

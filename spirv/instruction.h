// One instruction, its operands by name, and the classes of opcodes. generate_grammar.py lists the classes, each of
// which has a spirv_is_CLASS(opcode), and says how operands are named.
#pragma once

#include "base/vector.h"

#include <assert.h>
#include <spirv/unified1/spirv.h>
#include <stdbool.h>

typedef struct {
    SpvOp opcode;
    uint32_t type;      // result type, or 0
    uint32_t id;        // result id, or 0
    uint32_t count;     // of operands
    uint32_t *operands; // the words after the type and the id
} SpirvInstruction;

typedef Vector(SpirvInstruction *) SpirvInstructions;

// Sanitized builds check that an opcode has the operand that is asked of it.
#ifndef SPIRV_CHECKS_OPERANDS
#define SPIRV_CHECKS_OPERANDS ARENA_SEPARATES
#endif

#include "spirv/grammar_names.h"

// The operand of that name, to read or assign: OPERAND(atomic, pointer). Of a list or a string, its first word.
#define OPERAND(instruction, name) (*spirv_operand_##name(instruction))
// Its index in `operands`.
#define OPERAND_INDEX(instruction, name) spirv_place_##name((instruction)->opcode)
// Whether the opcode has such an operand, and the instruction does not leave it out.
#define HAS_OPERAND(instruction, name) \
    (spirv_takes_##name((instruction)->opcode) && OPERAND_INDEX(instruction, name) < (instruction)->count)
#define STRING_OPERAND(instruction, name) spirv_string(instruction, OPERAND_INDEX(instruction, name))

// The literal string that starts at that operand ("" if it is not terminated), and how many words it takes.
const char *spirv_string(const SpirvInstruction *instruction, uint32_t operand);
uint32_t spirv_string_words(const char *string);

// The index of the first variable that an OpEntryPoint lists.
static inline uint32_t spirv_interface_start(const SpirvInstruction *entry) {
    return OPERAND_INDEX(entry, name) + spirv_string_words(STRING_OPERAND(entry, name));
}

// Whether the instruction does nothing but make its result.
static inline bool spirv_is_pure(const SpirvInstruction *instruction) {
    SpvOp opcode = instruction->opcode;
    return instruction->id && !spirv_is_atomic(opcode) && opcode != SpvOpFunctionCall && opcode != SpvOpLabel &&
           opcode != SpvOpFunction && opcode != SpvOpFunctionParameter;
}

// Whether it is an OpDecorate of that kind.
static inline bool spirv_decorates(const SpirvInstruction *instruction, SpvDecoration decoration) {
    return instruction->opcode == SpvOpDecorate && HAS_OPERAND(instruction, decoration) &&
           OPERAND(instruction, decoration) == decoration;
}

// Whether it makes its target the constant that overrides the workgroup size of every execution mode.
static inline bool spirv_sets_workgroup_size(const SpirvInstruction *instruction) {
    return spirv_decorates(instruction, SpvDecorationBuiltIn) && HAS_OPERAND(instruction, parameter) &&
           OPERAND(instruction, parameter) == SpvBuiltInWorkgroupSize;
}

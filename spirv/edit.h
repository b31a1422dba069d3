// Typed edits of a module, for the mutator and the reducer alike. Each keeps the table of definitions right.
// Positions are indices into `module->instructions`, and any insertion or removal shifts them: adding a type or a
// constant moves every function. Hold an instruction's pointer, which is stable, across edits.
#pragma once

#include "spirv/module.h"

// A module with a header and no instructions.
SpirvModule *spirv_new(Arena *arena, uint32_t version);

// A new instruction that is not yet in the module. It gets a fresh id if its opcode has a result.
SpirvInstruction *spirv_make(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands,
                             uint32_t count);
// A copy with an id of its own, likewise.
SpirvInstruction *spirv_copy(SpirvModule *module, const SpirvInstruction *original);
void spirv_set_operands(SpirvModule *module, SpirvInstruction *instruction, const uint32_t *operands, uint32_t count);
void spirv_append_operands(SpirvModule *module, SpirvInstruction *instruction, const uint32_t *operands,
                           uint32_t count);
void spirv_append_string(SpirvModule *module, SpirvInstruction *instruction, const char *string);
void spirv_remove_operand(SpirvInstruction *instruction, uint32_t index);

// The number of instructions, if it is not in the module.
uint32_t spirv_position(const SpirvModule *module, const SpirvInstruction *instruction);
void spirv_insert(SpirvModule *module, uint32_t position, SpirvInstruction *instruction);
// Inserts at the end of the section, outside functions, where the opcode belongs.
void spirv_declare(SpirvModule *module, SpirvInstruction *instruction);
// The same for a new instruction, whose id it returns.
uint32_t spirv_declare_new(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count);
// These two add to the end of the module.
void spirv_append(SpirvModule *module, SpirvInstruction *instruction);
uint32_t spirv_append_new(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count);
void spirv_remove(SpirvModule *module, uint32_t position, uint32_t count);
void spirv_erase(SpirvModule *module, const SpirvInstruction *instruction);

// The id of an equal type or constant, declared if there is none. Not for types that carry decorations.
uint32_t spirv_intern(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count);
// An OpConstant, OpConstantTrue or OpConstantFalse of a scalar type.
uint32_t spirv_constant(SpirvModule *module, uint32_t type, uint64_t bits);
void spirv_require_capability(SpirvModule *module, SpvCapability capability);
void spirv_require_extension(SpirvModule *module, const char *name);
// The id of an extended instruction set.
uint32_t spirv_import(SpirvModule *module, const char *name);
void spirv_set_name(SpirvModule *module, uint32_t id, const char *name);
void spirv_set_member_name(SpirvModule *module, uint32_t type, uint32_t member, const char *name);
// Adds a global variable to the entry points' interfaces, if the module's version wants it there.
void spirv_list_in_interfaces(SpirvModule *module, const SpirvInstruction *variable);

// If the instruction is a phi, what it took from one block it takes from the other.
void spirv_rename_parent(SpirvInstruction *phi, uint32_t from, uint32_t to);
// In the operands of one instruction.
void spirv_replace_operands(const SpirvModule *module, SpirvInstruction *instruction, uint32_t from, uint32_t to);
// Every use but those in names and decorations.
void spirv_replace_uses(SpirvModule *module, uint32_t from, uint32_t to);
// Drops the names, decorations and entry point interface entries of ids that are no longer defined, and
// interface entries that repeat.
void spirv_drop_dangling(SpirvModule *module);
// Drops the functions, variables, constants and types that no entry point reaches. Being listed in its interface
// does not keep a variable.
void spirv_drop_unused(SpirvModule *module);
// The same for other roots, which are marked by position. Those within a function count once it is reached.
void spirv_keep_reachable(SpirvModule *module, const bool *roots);
// Renumbers ids from 1, in order of definition.
void spirv_compact_ids(SpirvModule *module);
// Renumbers them in order of first mention, as the assembler does. False if they were so already.
bool spirv_number_by_mention(SpirvModule *module);

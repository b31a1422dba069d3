// Small questions about a module, shared by the passes and the checks.
#pragma once

#include "spirv/module.h"

typedef Vector(uint32_t *) IdSlots;

// The operands that are ids, the result type aside. `slots` is emptied first, so one serves a whole walk.
void query_id_slots(const SpirvModule *module, SpirvInstruction *instruction, IdSlots *slots);
// OpNop for an id that nothing defines.
SpvOp query_opcode(const SpirvModule *module, uint32_t id);
// 0 for an id that is not a value.
uint32_t query_type(const SpirvModule *module, uint32_t id);
// The type behind a pointer value; 0 for any other id.
uint32_t query_pointee(const SpirvModule *module, uint32_t pointer);
// The storage class of a pointer value; SpvStorageClassMax for any other id.
SpvStorageClass query_storage(const SpirvModule *module, uint32_t pointer);
// The type of a composite's member or element; 0 if there is none.
uint32_t query_element(const SpirvModule *module, uint32_t type, uint64_t index);
// The bits of a scalar constant, or 0 for a null one of any type. False for what is not fixed.
bool query_constant(const SpirvModule *module, uint32_t id, uint64_t *bits);
// What a pointer comes from, through access chains, texel pointers and copies.
const SpirvInstruction *query_root(const SpirvModule *module, uint32_t pointer);
// The same, if that is a vector.
uint32_t query_lane_holder(const SpirvModule *module, const SpirvInstruction *chain);
// Whether the module has a type for device addresses.
bool query_has_addresses(const SpirvModule *module);
// The position of the first function.
uint32_t query_body(const SpirvModule *module);

// Names and decorations: they speak of the id in their first operand, and do not use it.
bool query_is_annotation(SpvOp opcode);
// Loads, stores and atomics: their first operand is the pointer.
bool query_is_access(SpvOp opcode);
bool query_is_access_chain(SpvOp opcode);
bool query_is_division(SpvOp opcode);
// Whether the instruction does nothing but make its result.
bool query_is_pure(const SpirvInstruction *instruction);
// The capability that Vulkan wants for an OpTypeImage's shape; Shader if it needs none of its own.
SpvCapability query_image_capability(const SpirvInstruction *image);

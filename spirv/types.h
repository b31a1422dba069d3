// Questions about the types, constants and pointers of a valid module. Any id may be asked about: one that is not of
// the right kind gives 0 or NULL.
#pragma once

#include "spirv/module.h"

// OpNop for an id that nothing defines.
static inline SpvOp spirv_opcode_of(const SpirvModule *module, uint32_t id) {
    const SpirvInstruction *definition = spirv_definition(module, id);
    return definition ? definition->opcode : SpvOpNop;
}

static inline uint32_t spirv_type_of(const SpirvModule *module, uint32_t value) {
    const SpirvInstruction *definition = spirv_definition(module, value);
    return definition && definition->opcode != SpvOpFunction ? definition->type : 0;
}

// The OpTypePointer of a value.
static inline const SpirvInstruction *spirv_pointer_type(const SpirvModule *module, uint32_t pointer) {
    const SpirvInstruction *type = spirv_definition(module, spirv_type_of(module, pointer));
    return type && type->opcode == SpvOpTypePointer ? type : NULL;
}

// The type behind a pointer value, as an id and as its definition.
uint32_t spirv_pointee(const SpirvModule *module, uint32_t pointer);
SpirvInstruction *spirv_pointee_type(const SpirvModule *module, uint32_t pointer);
// SpvStorageClassMax for an id that is no pointer value.
SpvStorageClass spirv_storage_class(const SpirvModule *module, uint32_t pointer);

// Whether such a variable belongs to one invocation or workgroup, and so holds nothing defined until it is written.
static inline bool spirv_starts_undefined(SpvStorageClass storage) {
    return storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate ||
           storage == SpvStorageClassWorkgroup || storage == SpvStorageClassOutput;
}

// The type of a composite's member, element, column or lane.
uint32_t spirv_part_type(const SpirvModule *module, uint32_t type, uint64_t index);
// How many of those it has: 0 for a number that only the pipeline knows.
uint32_t spirv_part_count(const SpirvModule *module, uint32_t type);
// The type of a vector's lanes, and their number; any other type is its own one lane.
uint32_t spirv_lane_type(const SpirvModule *module, uint32_t type);
uint32_t spirv_lane_count(const SpirvModule *module, uint32_t type);
// What is left of a type without the arrays around it.
SpirvInstruction *spirv_without_arrays(const SpirvModule *module, uint32_t type);

// The bits of a scalar constant, or 0 for a null one of any type. False for what is not fixed.
bool spirv_constant_bits(const SpirvModule *module, uint32_t id, uint64_t *bits);
uint64_t spirv_constant_or(const SpirvModule *module, uint32_t id, uint64_t otherwise);

// The instruction that made the value, seen through OpCopyObject.
SpirvInstruction *spirv_origin(const SpirvModule *module, uint32_t value);
// What a pointer comes from, through access chains, texel pointers and copies.
SpirvInstruction *spirv_root(const SpirvModule *module, uint32_t pointer);
// The type into which an access chain's operand of that number is an index.
uint32_t spirv_indexed_type(const SpirvModule *module, const SpirvInstruction *chain, uint32_t operand);
// The vector type, if the instruction is an access chain whose last index picks a lane.
uint32_t spirv_indexed_vector(const SpirvModule *module, const SpirvInstruction *chain);

// The OpTypeImage behind a texel pointer.
const SpirvInstruction *spirv_texel_image(const SpirvModule *module, uint32_t pointer);
// The capability that Vulkan wants for an OpTypeImage's shape; Shader if it needs none of its own.
SpvCapability spirv_image_capability(const SpirvInstruction *image);

// Whether the type is an image that is used without a sampler, and is no input attachment.
static inline bool spirv_is_storage_image(const SpirvInstruction *type) {
    return type->opcode == SpvOpTypeImage && OPERAND(type, sampled) == 2 && OPERAND(type, dim) != SpvDimSubpassData;
}

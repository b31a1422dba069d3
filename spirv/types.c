// Questions about types, constants and pointers.
#include "spirv/types.h"

uint32_t spirv_pointee(const SpirvModule *module, uint32_t pointer) {
    const SpirvInstruction *type = spirv_pointer_type(module, pointer);
    return type ? OPERAND(type, pointee) : 0;
}

SpirvInstruction *spirv_pointee_type(const SpirvModule *module, uint32_t pointer) {
    return spirv_definition(module, spirv_pointee(module, pointer));
}

SpvStorageClass spirv_storage_class(const SpirvModule *module, uint32_t pointer) {
    const SpirvInstruction *type = spirv_pointer_type(module, pointer);
    return type ? OPERAND(type, storage_class) : SpvStorageClassMax;
}

uint32_t spirv_part_type(const SpirvModule *module, uint32_t type, uint64_t index) {
    const SpirvInstruction *composite = spirv_definition(module, type);
    if (composite && composite->opcode == SpvOpTypeStruct)
        return index < composite->count ? composite->operands[index] : 0;
    return composite && HAS_OPERAND(composite, element_type) ? OPERAND(composite, element_type) : 0;
}

uint32_t spirv_part_count(const SpirvModule *module, uint32_t type) {
    const SpirvInstruction *composite = spirv_definition(module, type);
    switch (spirv_opcode_of(module, type)) {
    case SpvOpTypeStruct: return composite->count;
    case SpvOpTypeVector: return OPERAND(composite, component_count);
    case SpvOpTypeMatrix: return OPERAND(composite, column_count);
    case SpvOpTypeArray: return spirv_constant_or(module, OPERAND(composite, length), 0);
    default: return 0;
    }
}

uint32_t spirv_lane_type(const SpirvModule *module, uint32_t type) {
    return spirv_opcode_of(module, type) == SpvOpTypeVector ? spirv_part_type(module, type, 0) : type;
}

uint32_t spirv_lane_count(const SpirvModule *module, uint32_t type) {
    return spirv_opcode_of(module, type) == SpvOpTypeVector ? spirv_part_count(module, type) : 1;
}

SpirvInstruction *spirv_without_arrays(const SpirvModule *module, uint32_t type) {
    while (spirv_is_array_type(spirv_opcode_of(module, type)))
        type = spirv_part_type(module, type, 0);
    return spirv_definition(module, type);
}

bool spirv_constant_bits(const SpirvModule *module, uint32_t id, uint64_t *bits) {
    const SpirvInstruction *constant = spirv_definition(module, id);
    switch (spirv_opcode_of(module, id)) {
    case SpvOpConstant:
        *bits = constant->operands[0] | (constant->count > 1 ? (uint64_t)constant->operands[1] << 32 : 0);
        return true;
    case SpvOpConstantTrue: *bits = 1; return true;
    case SpvOpConstantFalse:
    case SpvOpConstantNull: *bits = 0; return true;
    default: return false;
    }
}

uint64_t spirv_constant_or(const SpirvModule *module, uint32_t id, uint64_t otherwise) {
    spirv_constant_bits(module, id, &otherwise);
    return otherwise;
}

static SpirvInstruction *follow_bases(const SpirvModule *module, uint32_t id, bool copies_only) {
    SpirvInstruction *found = spirv_definition(module, id);
    // Unreachable code may define values in a circle.
    for (uint32_t steps = 0; found && steps < module->definitions.count; steps++) {
        if (copies_only ? found->opcode != SpvOpCopyObject : !spirv_is_derivation(found->opcode))
            break;
        found = spirv_definition(module, OPERAND(found, base));
    }
    return found;
}

SpirvInstruction *spirv_origin(const SpirvModule *module, uint32_t value) {
    return follow_bases(module, value, true);
}

SpirvInstruction *spirv_root(const SpirvModule *module, uint32_t pointer) {
    return follow_bases(module, pointer, false);
}

uint32_t spirv_indexed_type(const SpirvModule *module, const SpirvInstruction *chain, uint32_t operand) {
    uint32_t type = spirv_pointee(module, OPERAND(chain, base));
    for (uint32_t i = OPERAND_INDEX(chain, indexes); i < operand; i++)
        type = spirv_part_type(module, type, spirv_constant_or(module, chain->operands[i], 0));
    return type;
}

uint32_t spirv_indexed_vector(const SpirvModule *module, const SpirvInstruction *chain) {
    if (!spirv_is_access_chain(chain->opcode) || !HAS_OPERAND(chain, indexes))
        return 0;
    uint32_t type = spirv_indexed_type(module, chain, chain->count - 1);
    return spirv_opcode_of(module, type) == SpvOpTypeVector ? type : 0;
}

const SpirvInstruction *spirv_texel_image(const SpirvModule *module, uint32_t pointer) {
    const SpirvInstruction *texel = spirv_origin(module, pointer);
    return texel && texel->opcode == SpvOpImageTexelPointer ? spirv_pointee_type(module, OPERAND(texel, image)) : NULL;
}

SpvCapability spirv_image_capability(const SpirvInstruction *image) {
    bool storage = OPERAND(image, sampled) == 2;
    switch (OPERAND(image, dim)) {
    case SpvDim1D: return storage ? SpvCapabilityImage1D : SpvCapabilitySampled1D;
    case SpvDimBuffer: return storage ? SpvCapabilityImageBuffer : SpvCapabilitySampledBuffer;
    case SpvDimCube:
        if (OPERAND(image, arrayed))
            return storage ? SpvCapabilityImageCubeArray : SpvCapabilitySampledCubeArray;
        return SpvCapabilityShader;
    default: return storage && OPERAND(image, ms) ? SpvCapabilityStorageImageMultisample : SpvCapabilityShader;
    }
}

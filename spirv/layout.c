// Explicit layouts.
#include "spirv/layout.h"

#include "spirv/types.h"

SpirvExtent spirv_plain_extent(const SpirvModule *module, uint32_t type) {
    const SpirvInstruction *definition = spirv_definition(module, type);
    if (spirv_is_number_type(definition->opcode))
        return (SpirvExtent){OPERAND(definition, width) / 8, OPERAND(definition, width) / 8};
    if (definition->opcode != SpvOpTypeVector && definition->opcode != SpvOpTypeMatrix)
        return definition->opcode == SpvOpTypePointer ? (SpirvExtent){8, 8} : (SpirvExtent){0};
    SpirvExtent part = spirv_plain_extent(module, OPERAND(definition, element_type));
    uint32_t count = spirv_part_count(module, type);
    return (SpirvExtent){part.size * count,
                         part.alignment * (definition->opcode == SpvOpTypeVector ? count + count % 2 : 1)};
}

static SpirvExtent array_extent(const SpirvIndex *index, const SpirvInstruction *array) {
    SpirvExtent element = spirv_extent(index, OPERAND(array, element_type));
    const uint32_t *stride = spirv_index_decoration(index, array->id, SPIRV_NO_MEMBER, SpvDecorationArrayStride);
    if (!element.alignment || !stride || !*stride || *stride < element.size || *stride % element.alignment)
        return (SpirvExtent){0};
    uint64_t length = spirv_part_count(index->module, array->id);
    return (SpirvExtent){*stride * (length ? length : 1), element.alignment};
}

static SpirvExtent struct_extent(const SpirvIndex *index, const SpirvInstruction *type) {
    SpirvExtent whole = {0, 1};
    for (uint32_t i = 0; i < type->count; i++) {
        SpirvExtent member = spirv_extent(index, type->operands[i]);
        const uint32_t *offset = spirv_index_decoration(index, type->id, i, SpvDecorationOffset);
        if (!member.alignment || !offset || *offset < whole.size || *offset % member.alignment)
            return (SpirvExtent){0};
        whole.size = *offset + member.size;
        whole.alignment = member.alignment > whole.alignment ? member.alignment : whole.alignment;
    }
    whole.size = (whole.size + whole.alignment - 1) / whole.alignment * whole.alignment;
    return whole;
}

SpirvExtent spirv_extent(const SpirvIndex *index, uint32_t type) {
    const SpirvInstruction *definition = spirv_definition(index->module, type);
    if (spirv_is_array_type(definition->opcode))
        return array_extent(index, definition);
    return definition->opcode == SpvOpTypeStruct ? struct_extent(index, definition)
                                                 : spirv_plain_extent(index->module, type);
}

bool spirv_overruns(const SpirvIndex *index, const SpirvInstruction *type) {
    uint32_t last = type->count - 1;
    if (!type->count || spirv_opcode_of(index->module, type->operands[last]) != SpvOpTypeRuntimeArray)
        return false;
    const uint32_t *start = spirv_index_decoration(index, type->id, last, SpvDecorationOffset);
    for (uint32_t i = 0; start && i < last; i++) {
        const uint32_t *offset = spirv_index_decoration(index, type->id, i, SpvDecorationOffset);
        if (offset && *offset >= *start)
            return true;
    }
    return false;
}

#include "reduce/layout.h"

#include "reduce/query.h"

// An alignment of 0 stands for a layout that is not sound.
typedef struct {
    uint64_t size;
    uint32_t alignment;
} Extent;

static Extent extent_of(const SpirvModule *module, uint32_t type);

static Extent array_extent(const SpirvModule *module, const SpirvInstruction *array) {
    Extent element = extent_of(module, array->operands[0]);
    uint32_t stride = 0;
    uint64_t length = 1;
    if (!element.alignment || !spirv_decoration(module, array->id, SpvDecorationArrayStride, &stride) || !stride ||
        stride < element.size || stride % element.alignment)
        return (Extent){0};
    if (array->opcode == SpvOpTypeArray)
        query_constant(module, array->operands[1], &length);
    return (Extent){stride * length, element.alignment};
}

// Members that are out of order count as unsound, which only keeps the reducer from making them so.
static Extent struct_extent(const SpirvModule *module, const SpirvInstruction *type) {
    Extent whole = {0, 1};
    for (uint32_t i = 0, offset; i < type->count; i++) {
        Extent member = extent_of(module, type->operands[i]);
        if (!member.alignment || !spirv_member_decoration(module, type->id, i, SpvDecorationOffset, &offset) ||
            offset < whole.size || offset % member.alignment)
            return (Extent){0};
        whole.size = offset + member.size;
        whole.alignment = member.alignment > whole.alignment ? member.alignment : whole.alignment;
    }
    whole.size = (whole.size + whole.alignment - 1) / whole.alignment * whole.alignment;
    return whole;
}

static Extent extent_of(const SpirvModule *module, uint32_t type) {
    const SpirvInstruction *it = spirv_definition(module, type);
    switch (it->opcode) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat: return (Extent){it->operands[0] / 8, it->operands[0] / 8};
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: {
        Extent part = extent_of(module, it->operands[0]);
        uint32_t count = it->operands[1];
        return (Extent){part.size * count, part.alignment * (it->opcode == SpvOpTypeVector ? count + count % 2 : 1)};
    }
    case SpvOpTypePointer: return (Extent){8, 8};
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: return array_extent(module, it);
    case SpvOpTypeStruct: return struct_extent(module, it);
    default: return (Extent){0};
    }
}

bool layout_is_sound(const SpirvModule *module, uint32_t type) {
    return extent_of(module, type).alignment != 0;
}

bool layout_overruns(const SpirvModule *module, const SpirvInstruction *type) {
    uint32_t last = type->count - 1, start, offset;
    if (!type->count || query_opcode(module, type->operands[last]) != SpvOpTypeRuntimeArray ||
        !spirv_member_decoration(module, type->id, last, SpvDecorationOffset, &start))
        return false;
    for (uint32_t i = 0; i < last; i++)
        if (spirv_member_decoration(module, type->id, i, SpvDecorationOffset, &offset) && offset >= start)
            return true;
    return false;
}

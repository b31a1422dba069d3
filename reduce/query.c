#include "reduce/query.h"

#include "spirv/grammar.h"

typedef struct {
    Arena *arena;
    IdSlots *slots;
} SlotList;

static void add_slot(uint32_t *id, void *context) {
    SlotList *list = context;
    vector_push(list->arena, list->slots, id);
}

void query_id_slots(const SpirvModule *module, SpirvInstruction *instruction, IdSlots *slots) {
    slots->count = 0;
    spirv_visit_ids(module, instruction, add_slot, &(SlotList){module->arena, slots});
}

SpvOp query_opcode(const SpirvModule *module, uint32_t id) {
    const SpirvInstruction *definition = spirv_definition(module, id);
    return definition ? definition->opcode : SpvOpNop;
}

uint32_t query_type(const SpirvModule *module, uint32_t id) {
    const SpirvInstruction *definition = spirv_definition(module, id);
    return definition && definition->opcode != SpvOpFunction ? definition->type : 0;
}

static const SpirvInstruction *pointer_type(const SpirvModule *module, uint32_t pointer) {
    const SpirvInstruction *type = spirv_definition(module, query_type(module, pointer));
    return type && type->opcode == SpvOpTypePointer ? type : NULL;
}

uint32_t query_pointee(const SpirvModule *module, uint32_t pointer) {
    const SpirvInstruction *type = pointer_type(module, pointer);
    return type ? type->operands[1] : 0;
}

SpvStorageClass query_storage(const SpirvModule *module, uint32_t pointer) {
    const SpirvInstruction *type = pointer_type(module, pointer);
    return type ? type->operands[0] : SpvStorageClassMax;
}

uint32_t query_element(const SpirvModule *module, uint32_t type, uint64_t index) {
    const SpirvInstruction *composite = spirv_definition(module, type);
    switch (query_opcode(module, type)) {
    case SpvOpTypeStruct: return index < composite->count ? composite->operands[index] : 0;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: return composite->operands[0];
    default: return 0;
    }
}

bool query_constant(const SpirvModule *module, uint32_t id, uint64_t *bits) {
    const SpirvInstruction *constant = spirv_definition(module, id);
    switch (query_opcode(module, id)) {
    case SpvOpConstant:
        *bits = constant->operands[0] | (constant->count > 1 ? (uint64_t)constant->operands[1] << 32 : 0);
        return true;
    case SpvOpConstantTrue: *bits = 1; return true;
    case SpvOpConstantFalse:
    case SpvOpConstantNull: *bits = 0; return true;
    default: return false;
    }
}

const SpirvInstruction *query_root(const SpirvModule *module, uint32_t pointer) {
    const SpirvInstruction *root = spirv_definition(module, pointer);
    // Unreachable code may define pointers in a circle.
    for (uint32_t steps = 0; root && steps < module->definitions.count; steps++) {
        if (!query_is_access_chain(root->opcode) && root->opcode != SpvOpPtrAccessChain &&
            root->opcode != SpvOpImageTexelPointer && root->opcode != SpvOpCopyObject)
            break;
        root = spirv_definition(module, root->operands[0]);
    }
    return root;
}

// The type that an access chain's last index leads into; 0 for any other instruction, or a chain with no index.
static uint32_t query_holder(const SpirvModule *module, const SpirvInstruction *chain) {
    if (!query_is_access_chain(chain->opcode) || chain->count < 2)
        return 0;
    uint32_t type = query_pointee(module, chain->operands[0]);
    for (uint32_t i = 1; i + 1 < chain->count; i++) {
        uint64_t index = 0;
        query_constant(module, chain->operands[i], &index);
        type = query_element(module, type, index);
    }
    return type;
}

uint32_t query_lane_holder(const SpirvModule *module, const SpirvInstruction *chain) {
    uint32_t holder = query_holder(module, chain);
    return query_opcode(module, holder) == SpvOpTypeVector ? holder : 0;
}

bool query_has_addresses(const SpirvModule *module) {
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        const SpirvInstruction *type = module->instructions.items[position];
        if (type->opcode == SpvOpTypePointer && type->operands[0] == SpvStorageClassPhysicalStorageBuffer)
            return true;
    }
    return false;
}

uint32_t query_body(const SpirvModule *module) {
    uint32_t position = 0;
    while (position < module->instructions.count && module->instructions.items[position]->opcode != SpvOpFunction)
        position++;
    return position;
}

bool query_is_annotation(SpvOp opcode) {
    switch (opcode) {
    case SpvOpName:
    case SpvOpMemberName:
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
    case SpvOpTypeForwardPointer: return true;
    default: return false;
    }
}

bool query_is_access(SpvOp opcode) {
    return opcode == SpvOpLoad || opcode == SpvOpStore || spirv_is_atomic(opcode);
}

bool query_is_access_chain(SpvOp opcode) {
    return opcode == SpvOpAccessChain || opcode == SpvOpInBoundsAccessChain;
}

bool query_is_division(SpvOp opcode) {
    return opcode == SpvOpUDiv || opcode == SpvOpSDiv || opcode == SpvOpUMod || opcode == SpvOpSRem ||
           opcode == SpvOpSMod;
}

bool query_is_pure(const SpirvInstruction *instruction) {
    SpvOp opcode = instruction->opcode;
    return instruction->id && !spirv_is_atomic(opcode) && opcode != SpvOpFunctionCall && opcode != SpvOpLabel &&
           opcode != SpvOpFunction && opcode != SpvOpFunctionParameter;
}

SpvCapability query_image_capability(const SpirvInstruction *image) {
    bool storage = image->operands[5] == 2;
    switch (image->operands[1]) {
    case SpvDim1D: return storage ? SpvCapabilityImage1D : SpvCapabilitySampled1D;
    case SpvDimBuffer: return storage ? SpvCapabilityImageBuffer : SpvCapabilitySampledBuffer;
    case SpvDimCube:
        if (image->operands[3])
            return storage ? SpvCapabilityImageCubeArray : SpvCapabilitySampledCubeArray;
        return SpvCapabilityShader;
    default: return storage && image->operands[4] ? SpvCapabilityStorageImageMultisample : SpvCapabilityShader;
    }
}

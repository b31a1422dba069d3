// What decorations, memory operands and scopes ask for beyond a value (ir/guarantee.h).
#include "frontend/spirv/float_controls.h"
#include "spirv/newer.h"

uint32_t shader_marked_guarantees(const Marks *marks) {
    return (is_marked(marks, MARK_VOLATILE) ? GUARANTEE_VOLATILE : 0) |
           (is_marked(marks, MARK_COHERENT) ? GUARANTEE_COHERENT : 0);
}

uint32_t shader_access_guarantees(const SpirvShader *shader, const SpirvValue *pointer) {
    uint32_t guarantees = pointer->access >> ACCESS_GUARANTEES, lost = shader->access_lost >> ACCESS_GUARANTEES;
    if (pointer->access & ACCESS_UNTRACED && lost & ~guarantees)
        guarantees |= lost | ACCESS_UNSURE;
    if (pointer->type->kind != SpvOpTypePointer)
        return guarantees;
    switch (pointer->type->storage) {
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPhysicalStorageBuffer:
    case SpvStorageClassImage: return guarantees;
    case SpvStorageClassUniform: return pointer->access & ACCESS_UNIFORM ? 0 : guarantees;
    // All who can see it are coherent with each other.
    case SpvStorageClassWorkgroup: return guarantees & ~GUARANTEE_COHERENT;
    default: return 0;
    }
}

uint32_t shader_scope_guarantees(SpvScope scope) {
    if (scope == SpvScopeInvocation || scope == SpvScopeSubgroup)
        return 0;
    return GUARANTEE_WORKGROUP_SCOPE | (scope == SpvScopeWorkgroup ? 0 : GUARANTEE_DEVICE_SCOPE);
}

// To be made available or visible beyond the workgroup is what Coherent means in the Vulkan memory model.
uint32_t shader_availability_guarantees(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t scope) {
    uint32_t reach = shader_scope_guarantees(shader_literal(shader, instruction, scope));
    return reach | (reach & GUARANTEE_DEVICE_SCOPE ? GUARANTEE_COHERENT : 0);
}

uint32_t shader_memory_operands(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index,
                                const SpirvValue *pointer) {
    uint32_t mask = index < instruction->count ? instruction->operands[index++] : 0, guarantees = 0;
    if (mask & SpvMemoryAccessAlignedMask)
        ir_align(shader->builder, shader_word(shader, instruction, index++));
    if (mask & SpvMemoryAccessMakePointerAvailableMask)
        guarantees |= shader_availability_guarantees(shader, instruction, index++);
    if (mask & SpvMemoryAccessMakePointerVisibleMask)
        guarantees |= shader_availability_guarantees(shader, instruction, index++);
    guarantees |= mask & SpvMemoryAccessVolatileMask ? GUARANTEE_VOLATILE : 0;
    guarantees |= mask & SpvMemoryAccessNonPrivatePointerMask ? ACCESS_NON_PRIVATE : 0;
    SpirvValue asking = {pointer->type, .access = pointer->access | guarantees << ACCESS_GUARANTEES};
    ir_guarantee(shader->builder, shader_access_guarantees(shader, &asking));
    return index;
}

static bool is_sum_or_product(SpvOp opcode) {
    return opcode == SpvOpFAdd || opcode == SpvOpFSub || opcode == SpvOpFMul ||
           (opcode >= SpvOpVectorTimesMatrix && opcode <= SpvOpMatrixTimesMatrix);
}

uint32_t shader_result_guarantees(SpirvShader *shader, const SpirvInstruction *instruction) {
    if (!instruction->id || !instruction->type)
        return 0;
    const Marks *marks = shader_marks(shader, instruction->id);
    bool rounds = is_marked(marks, MARK_ROUNDING_MODE) && marks->literal[MARK_ROUNDING_MODE] != SpvFPRoundingModeRTE;
    // The decoration is for arithmetic instructions (SPIR-V, "Decoration"), though compilers put it on others.
    bool is_arithmetic = instruction->opcode >= SpvOpSNegate && instruction->opcode <= SpvOpDot;
    bool is_exact = shader_is_exact(shader, instruction) || is_marked(marks, MARK_NO_CONTRACTION) ||
                    (shader->dispatch.never_contracts && is_sum_or_product(instruction->opcode));
    return (rounds && instruction->opcode == SpvOpFConvert ? GUARANTEE_ROUNDING : 0) |
           (is_arithmetic && is_exact ? GUARANTEE_NO_CONTRACTION : 0);
}

static bool needs_neighbours(SpvOp opcode) {
    return (opcode >= SpvOpDPdx && opcode <= SpvOpFwidthCoarse) ||
           (opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
           (opcode >= SpvOpSubgroupBallotKHR && opcode <= SpvOpSubgroupReadInvocationKHR) ||
           opcode == SpvOpImageSampleImplicitLod || opcode == SpvOpImageSampleDrefImplicitLod ||
           opcode == SpvOpImageSampleProjImplicitLod || opcode == SpvOpImageSampleProjDrefImplicitLod ||
           opcode == SPIRV_OP_QUAD_ALL || opcode == SPIRV_OP_QUAD_ANY || opcode == SpvOpImageQueryLod;
}

static bool asks_if_helper(const SpirvShader *shader, const SpirvInstruction *instruction) {
    if (instruction->opcode != SpvOpVariable)
        return instruction->opcode == SpvOpIsHelperInvocationEXT;
    const Marks *marks = shader_marks(shader, instruction->id);
    return is_marked(marks, MARK_BUILT_IN) && marks->literal[MARK_BUILT_IN] == SpvBuiltInHelperInvocation &&
           shader_uses(shader, instruction->id);
}

// Whether the decoration is RelaxedPrecision on anything but integers.
static bool relaxes_floats(SpirvShader *shader, const SpirvInstruction *decoration) {
    bool is_member = decoration->opcode == SpvOpMemberDecorate;
    if (shader_word(shader, decoration, 1 + is_member) != SpvDecorationRelaxedPrecision)
        return false;
    const SpirvInstruction *it = shader_definition(shader, decoration->operands[0]);
    uint32_t type = is_member ? shader_word(shader, it, decoration->operands[1]) : it->type;
    it = type ? shader_definition(shader, type) : it;
    if (it->opcode == SpvOpTypePointer)
        it = shader_definition(shader, shader_word(shader, it, 1));
    if (it->opcode == SpvOpTypeVector)
        it = shader_definition(shader, shader_word(shader, it, 0));
    return it->opcode != SpvOpTypeInt;
}

// [Vulkan, Built-In Variables: HelperInvocation] It shows a demotion only if it is Volatile.
void shader_note_demotion(SpirvShader *shader) {
    for (uint32_t position = 0; shader->world->demotes_to_helper && position < shader->first_function; position++) {
        const SpirvInstruction *it = shader->module->instructions.items[position];
        if (it->opcode != SpvOpVariable || !asks_if_helper(shader, it))
            continue;
        shader_store(shader, shader_value(shader, it->id), (IrValue[]){ir_constant(shader->builder, 1, 1)});
        if (!is_marked(shader_marks(shader, it->id), MARK_VOLATILE))
            shader_doubt(shader, "HelperInvocation is not Volatile, so after a demotion it may be true or false");
    }
}

void shader_begin_guarantees(SpirvShader *shader) {
    bool is_fragment = shader->world->stage == SpvExecutionModelFragment, asks = false, has_neighbours = false;
    uint32_t end = is_fragment ? shader->module->instructions.count : shader->first_function;
    IrPromises *promises = ir_promises(shader->builder);
    for (uint32_t position = 0; position < end; position++) {
        const SpirvInstruction *it = shader->module->instructions.items[position];
        if (it->opcode == SpvOpMemoryModel && shader_word(shader, it, 1) == SpvMemoryModelVulkan)
            promises->asked |= MODEL_HAS_PRIVATE;
        if (it->opcode == SpvOpExecutionMode && shader_word(shader, it, 0) == shader->entry->operands[1] &&
            shader_word(shader, it, 1) == SpvExecutionModeRoundingModeRTZ)
            promises->asked |= GUARANTEE_ROUNDING_MODE;
        if (it->opcode == SpvOpDecorate || it->opcode == SpvOpMemberDecorate)
            promises->asked |= relaxes_floats(shader, it) ? MODEL_IS_RELAXED : 0;
        asks |= is_fragment && asks_if_helper(shader, it);
        has_neighbours |= needs_neighbours(it->opcode);
    }
    shader->world->helpers_matter = asks && has_neighbours;
}

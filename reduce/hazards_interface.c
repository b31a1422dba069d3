// The validator checks few of the rules of Vulkan's "Shader Interfaces", and some only where a variable is referred to.
#include "reduce/hazards.h"

#include "spirv/grammar.h"
#include "spirv/types.h"

static bool is_decorated(const SpirvIndex *index, uint32_t id, SpvDecoration decoration) {
    return spirv_index_decoration(index, id, SPIRV_NO_MEMBER, decoration);
}

static uint32_t count_members(const SpirvIndex *index, const SpirvInstruction *type, SpvDecoration decoration) {
    uint32_t count = 0;
    for (uint32_t i = 0; type->opcode == SpvOpTypeStruct && i < type->count; i++)
        count += spirv_index_decoration(index, type->id, i, decoration) != NULL;
    return count;
}

static bool has_wrong_type(const SpirvModule *module, const uint32_t *built_in, uint32_t type) {
    bool is_distance = built_in && (*built_in == SpvBuiltInClipDistance || *built_in == SpvBuiltInCullDistance);
    if (!is_distance && !(built_in && (*built_in == SpvBuiltInPosition || *built_in == SpvBuiltInPointSize)))
        return false;
    if (is_distance != (spirv_opcode_of(module, type) == SpvOpTypeArray))
        return true;
    type = is_distance ? spirv_part_type(module, type, 0) : type;
    const SpirvInstruction *lane = spirv_definition(module, spirv_lane_type(module, type));
    return lane->opcode != SpvOpTypeFloat || OPERAND(lane, width) != 32 ||
           spirv_lane_count(module, type) != (*built_in == SpvBuiltInPosition ? 4 : 1);
}

static bool is_about_vertices(SpvBuiltIn built_in) {
    return built_in == SpvBuiltInPosition || built_in == SpvBuiltInPointSize || built_in == SpvBuiltInClipDistance ||
           built_in == SpvBuiltInCullDistance;
}

static uint32_t mode_operand(const SpirvModule *module, const SpirvInstruction *entry, SpvExecutionMode wanted) {
    SPIRV_FOR_EACH (i, mode, &module->instructions, SpvOpExecutionMode)
        if (mode->count > 2 && OPERAND(mode, entry_point) == OPERAND(entry, entry_point) && mode->operands[1] == wanted)
            return mode->operands[2];
    return 0;
}

static bool breaks_rule(const SpirvIndex *index, const SpirvInstruction *entry, const SpirvInstruction *variable) {
    const SpirvModule *module = index->module;
    SpvExecutionModel stage = OPERAND(entry, execution_model);
    bool is_output = OPERAND(variable, storage_class) == SpvStorageClassOutput;
    uint32_t type = spirv_pointee(module, variable->id);
    const SpirvInstruction *leaf = spirv_without_arrays(module, type);
    const uint32_t *built_in = spirv_index_decoration(index, variable->id, SPIRV_NO_MEMBER, SpvDecorationBuiltIn);
    bool has_built_ins = count_members(index, leaf, SpvDecorationBuiltIn);
    bool is_varying = !built_in || is_about_vertices(*built_in);
    bool is_dispatched = stage == SpvExecutionModelGLCompute || stage == SpvExecutionModelTaskEXT ||
                         (stage == SpvExecutionModelMeshEXT && !is_output);
    if (is_dispatched)
        return is_output || is_varying;
    if (has_built_ins && !spirv_index_is_block(index, leaf->id))
        return true;
    if (!built_in && !has_built_ins && !is_decorated(index, variable->id, SpvDecorationLocation) &&
        !(spirv_index_is_block(index, leaf->id) && count_members(index, leaf, SpvDecorationLocation) == leaf->count))
        return true;

    bool is_of_patch =
        is_decorated(index, variable->id, SpvDecorationPatch) || count_members(index, leaf, SpvDecorationPatch);
    bool is_arrayed =
        stage == SpvExecutionModelMeshEXT || (is_varying && !is_of_patch &&
                                              (stage == SpvExecutionModelTessellationControl ||
                                               (stage == SpvExecutionModelTessellationEvaluation && !is_output)));
    if (is_arrayed) {
        bool is_of_primitive = !is_varying || is_decorated(index, variable->id, SpvDecorationPerPrimitiveEXT) ||
                               count_members(index, leaf, SpvDecorationPerPrimitiveEXT);
        uint32_t length = mode_operand(
            module, entry, is_of_primitive ? SpvExecutionModeOutputPrimitivesEXT : SpvExecutionModeOutputVertices);
        if (spirv_opcode_of(module, type) != SpvOpTypeArray ||
            (is_output && length && spirv_part_count(module, type) != length))
            return true;
        type = spirv_part_type(module, type, 0);
    }
    bool is_wrong = has_wrong_type(module, built_in, type) || (has_built_ins && type != leaf->id);
    for (uint32_t i = 0; has_built_ins && i < leaf->count; i++)
        is_wrong |=
            has_wrong_type(module, spirv_index_decoration(index, leaf->id, i, SpvDecorationBuiltIn), leaf->operands[i]);
    return is_wrong;
}

bool hazards_in_interface(const SpirvIndex *index) {
    SPIRV_FOR_EACH (i, entry, &index->module->instructions, SpvOpEntryPoint) {
        SPIRV_FOR_EACH_ID (id, index->module, entry) {
            const SpirvInstruction *variable = spirv_definition(index->module, *id);
            SpvStorageClass storage = spirv_storage_class(index->module, *id);
            if ((storage == SpvStorageClassInput || storage == SpvStorageClassOutput) &&
                breaks_rule(index, entry, variable))
                return true;
        }
    }
    return false;
}

// Questions to the target description.
#include "target/target.h"

#include <string.h>

StageSet target_stage_set(SpvExecutionModel stage) {
    switch (stage) {
    case SpvExecutionModelVertex: return STAGES_VERTEX;
    case SpvExecutionModelTessellationControl: return STAGES_CONTROL;
    case SpvExecutionModelTessellationEvaluation: return STAGES_EVALUATION;
    case SpvExecutionModelFragment: return STAGES_FRAGMENT;
    case SpvExecutionModelGLCompute: return STAGES_COMPUTE;
    case SpvExecutionModelTaskEXT: return STAGES_TASK;
    case SpvExecutionModelMeshEXT: return STAGES_MESH;
    default: return STAGES_OTHER;
    }
}

const Binding *target_binding(const Target *target, const char *holder, const char *name) {
    for (uint32_t i = 0; i < target->bindings.count; i++) {
        const Binding *binding = &target->bindings.items[i];
        if (binding->kind != SLOT_THREADGROUP && strcmp(binding->name, name) == 0 &&
            (holder && binding->holder ? strcmp(binding->holder, holder) == 0 : holder == binding->holder))
            return binding;
    }
    return NULL;
}

static bool has_word(const Words *words, uint32_t word) {
    for (uint32_t i = 0; i < words->count; i++)
        if (words->items[i] == word)
            return true;
    return false;
}

bool target_has_function_constant(const Target *target, uint32_t index) {
    return has_word(&target->function_constants, index);
}

bool target_has_macro(const Target *target, uint32_t spec_id) {
    return has_word(&target->macro_constants, spec_id);
}

bool target_backs_image(const Target *target, uint32_t variable) {
    for (uint32_t i = 0; i < target->slots.count; i++)
        if (target->slots.items[i].variable == variable && target->slots.items[i].kind == SLOT_BACKING)
            return true;
    for (uint32_t i = 0; i < target->bindings.count; i++)
        if (target->bindings.items[i].variable == variable && target->bindings.items[i].kind == SLOT_BACKING)
            return true;
    return false;
}

bool target_masks_output(const TargetStage *stage, TargetOutput output) {
    for (const TargetOutput *it = stage->masked_outputs.items; it < vector_end(&stage->masked_outputs); it++)
        if (it->is_built_in == output.is_built_in && it->index == output.index && it->component == output.component)
            return true;
    return false;
}

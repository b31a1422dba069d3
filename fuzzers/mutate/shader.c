// The empty shader from which a generated module grows: its version, memory model and stage.
#include "fuzzers/mutate/mutation.h"

// Adds a store to the vertex position, and returns the variable.
static uint32_t write_position(SpirvModule *module) {
    uint32_t scalar = spirv_intern(module, SpvOpTypeFloat, 0, SPIRV_WORDS(32));
    uint32_t vector = spirv_intern(module, SpvOpTypeVector, 0, SPIRV_WORDS(scalar, 4));
    uint32_t pointer = spirv_intern(module, SpvOpTypePointer, 0, SPIRV_WORDS(SpvStorageClassOutput, vector));
    uint32_t one = spirv_constant(module, scalar, 0x3f800000);
    uint32_t value = spirv_intern(module, SpvOpConstantComposite, vector, SPIRV_WORDS(one, one, one, one));
    uint32_t variable = spirv_declare_new(module, SpvOpVariable, pointer, SPIRV_WORDS(SpvStorageClassOutput));
    spirv_declare_new(module, SpvOpDecorate, 0, SPIRV_WORDS(variable, SpvDecorationBuiltIn, SpvBuiltInPosition));
    spirv_append_new(module, SpvOpStore, 0, SPIRV_WORDS(variable, value));
    return variable;
}

static void declare_entry_point(SpirvModule *module, Random *random, SpvExecutionModel stage, uint32_t function) {
    uint32_t position = stage == SpvExecutionModelVertex && random_percent(random, 70) ? write_position(module) : 0;

    SpirvInstruction *entry = spirv_make(module, SpvOpEntryPoint, 0, SPIRV_WORDS(stage, function));
    spirv_append_string(module, entry, "main");
    spirv_append_operands(module, entry, &position, position != 0);
    spirv_declare(module, entry);
    uint32_t width = random_percent(random, 50) ? 1 : 4;
    if (stage == SpvExecutionModelFragment)
        spirv_declare_new(module, SpvOpExecutionMode, 0, SPIRV_WORDS(function, SpvExecutionModeOriginUpperLeft));
    else if (stage == SpvExecutionModelGLCompute)
        spirv_declare_new(module, SpvOpExecutionMode, 0, SPIRV_WORDS(function, SpvExecutionModeLocalSize, width, 1, 1));
}

SpirvModule *mutation_new_shader(Arena *arena, Random *random, bool compute_only) {
    static const uint32_t versions[] = {0x10000, 0x10300, 0x10300, 0x10300, 0x10300, 0x10500, 0x10500, 0x10600};
    uint32_t drawn = compute_only ? 100 : random_below(random, 100);
    SpvExecutionModel stage = drawn < 22   ? SpvExecutionModelFragment
                              : drawn < 27 ? SpvExecutionModelVertex
                                           : SpvExecutionModelGLCompute;
    SpirvModule *module = spirv_new(arena, random_pick(random, versions));
    SpvMemoryModel model =
        module->version >= 0x10500 && random_percent(random, 15) ? SpvMemoryModelVulkan : SpvMemoryModelGLSL450;
    spirv_require_capability(module, SpvCapabilityShader);
    if (model == SpvMemoryModelVulkan)
        spirv_require_capability(module, SpvCapabilityVulkanMemoryModel);
    spirv_declare_new(module, SpvOpMemoryModel, 0, SPIRV_WORDS(SpvAddressingModelLogical, model));
    uint32_t nothing = spirv_intern(module, SpvOpTypeVoid, 0, NULL, 0);
    uint32_t signature = spirv_intern(module, SpvOpTypeFunction, 0, SPIRV_WORDS(nothing));
    uint32_t function =
        spirv_append_new(module, SpvOpFunction, nothing, SPIRV_WORDS(SpvFunctionControlMaskNone, signature));
    spirv_append_new(module, SpvOpLabel, 0, NULL, 0);
    declare_entry_point(module, random, stage, function);
    spirv_append_new(module, SpvOpReturn, 0, NULL, 0);
    spirv_append_new(module, SpvOpFunctionEnd, 0, NULL, 0);
    return module;
}

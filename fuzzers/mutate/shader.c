// The empty shader from which a generated module grows: its version, memory model and stage.
#include "fuzzers/mutate/mutation.h"

static uint32_t declare(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count) {
    SpirvInstruction *instruction = spirv_make(module, opcode, type, operands, count);
    spirv_declare(module, instruction);
    return instruction->id;
}

static void append(SpirvModule *module, SpirvInstruction *instruction) {
    spirv_insert(module, module->instructions.count, instruction);
}

// Adds a store to the vertex position, and returns the variable.
static uint32_t write_position(SpirvModule *module) {
    uint32_t scalar = spirv_intern(module, SpvOpTypeFloat, 0, SPIRV_WORDS(32));
    uint32_t vector = spirv_intern(module, SpvOpTypeVector, 0, SPIRV_WORDS(scalar, 4));
    uint32_t pointer = spirv_intern(module, SpvOpTypePointer, 0, SPIRV_WORDS(SpvStorageClassOutput, vector));
    uint32_t one = spirv_constant(module, scalar, 0x3f800000);
    uint32_t value = spirv_intern(module, SpvOpConstantComposite, vector, SPIRV_WORDS(one, one, one, one));
    uint32_t variable = declare(module, SpvOpVariable, pointer, SPIRV_WORDS(SpvStorageClassOutput));
    declare(module, SpvOpDecorate, 0, SPIRV_WORDS(variable, SpvDecorationBuiltIn, SpvBuiltInPosition));
    append(module, spirv_make(module, SpvOpStore, 0, SPIRV_WORDS(variable, value)));
    return variable;
}

static void declare_entry_point(SpirvModule *module, Random *random, SpvExecutionModel stage, uint32_t function) {
    uint32_t position = stage == SpvExecutionModelVertex && random_percent(random, 70) ? write_position(module) : 0;
    Words operands = {0};
    SpirvInstruction *entry = spirv_make(module, SpvOpEntryPoint, 0, SPIRV_WORDS(stage, function));
    spirv_append_string(module, entry, "main");
    for (uint32_t i = 0; i < entry->count + (position != 0); i++)
        vector_push(module->arena, &operands, i < entry->count ? entry->operands[i] : position);
    declare(module, SpvOpEntryPoint, 0, operands.items, operands.count);
    uint32_t width = random_percent(random, 50) ? 1 : 4;
    if (stage == SpvExecutionModelFragment)
        declare(module, SpvOpExecutionMode, 0, SPIRV_WORDS(function, SpvExecutionModeOriginUpperLeft));
    else if (stage == SpvExecutionModelGLCompute)
        declare(module, SpvOpExecutionMode, 0, SPIRV_WORDS(function, SpvExecutionModeLocalSize, width, 1, 1));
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
    declare(module, SpvOpMemoryModel, 0, SPIRV_WORDS(SpvAddressingModelLogical, model));
    uint32_t nothing = spirv_intern(module, SpvOpTypeVoid, 0, NULL, 0);
    uint32_t signature = spirv_intern(module, SpvOpTypeFunction, 0, SPIRV_WORDS(nothing));
    SpirvInstruction *function =
        spirv_make(module, SpvOpFunction, nothing, SPIRV_WORDS(SpvFunctionControlMaskNone, signature));
    append(module, function);
    append(module, spirv_make(module, SpvOpLabel, 0, NULL, 0));
    declare_entry_point(module, random, stage, function->id);
    append(module, spirv_make(module, SpvOpReturn, 0, NULL, 0));
    append(module, spirv_make(module, SpvOpFunctionEnd, 0, NULL, 0));
    return module;
}

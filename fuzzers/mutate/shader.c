// The empty shader from which a generated module grows: its version, memory model and stage, and what the stage must
// do.
#include "fuzzers/mutate/site.h"

#include "spirv/requirements.h"

static const SpvExecutionModel stages[] = {
    [FEATURE_COMPUTE] = SpvExecutionModelGLCompute,
    [FEATURE_FRAGMENT] = SpvExecutionModelFragment,
    [FEATURE_VERTEX] = SpvExecutionModelVertex,
    [FEATURE_TESS_CONTROL] = SpvExecutionModelTessellationControl,
    [FEATURE_TESS_EVALUATION] = SpvExecutionModelTessellationEvaluation,
    [FEATURE_MESH] = SpvExecutionModelMeshEXT,
    [FEATURE_TASK] = SpvExecutionModelTaskEXT,
};

Features stage_features(SpvExecutionModel stage) {
    for (uint32_t feature = 0; feature < COUNT_OF(stages); feature++)
        if (stages[feature] == stage)
            return (Features)1 << feature;
    return 0;
}

SpirvModule *mutation_new_shader(Arena *arena, Random *random, Features features) {
    static const uint32_t versions[] = {0x10000, 0x10300, 0x10300, 0x10300, 0x10300, 0x10500, 0x10500, 0x10600};
    SpvExecutionModel stage = stages[__builtin_ctz((uint32_t)features)];
    uint32_t version = random_pick(random, versions);
    // Mesh shaders need 1.4, which also has OpCopyLogical and still lets any variable have a type with a layout.
    if (version < 0x10400 &&
        ((features & (FEATURE(MESH) | FEATURE(TASK))) || ((features & FEATURE(WHOLE)) && random_percent(random, 50))))
        version = 0x10400;
    SpirvModule *module = spirv_new(arena, version);
    SpvMemoryModel model =
        module->version >= 0x10500 && random_percent(random, 15) ? SpvMemoryModelVulkan : SpvMemoryModelGLSL450;
    spirv_require_capability(module, SpvCapabilityShader);
    spirv_enable(module, SPIRV_STAGE, stage);
    if (model == SpvMemoryModelVulkan)
        spirv_require_capability(module, SpvCapabilityVulkanMemoryModel);
    spirv_declare_new(module, SpvOpMemoryModel, 0, SPIRV_WORDS(SpvAddressingModelLogical, model));
    uint32_t nothing = spirv_intern(module, SpvOpTypeVoid, 0, NULL, 0);
    uint32_t signature = spirv_intern(module, SpvOpTypeFunction, 0, SPIRV_WORDS(nothing));
    uint32_t function =
        spirv_append_new(module, SpvOpFunction, nothing, SPIRV_WORDS(SpvFunctionControlMaskNone, signature));
    spirv_append_new(module, SpvOpLabel, 0, NULL, 0);
    spirv_append_new(module, SpvOpReturn, 0, NULL, 0);
    spirv_append_new(module, SpvOpFunctionEnd, 0, NULL, 0);
    SpirvInstruction *entry = spirv_make(module, SpvOpEntryPoint, 0, SPIRV_WORDS(stage, function));
    spirv_append_string(module, entry, "main");
    spirv_declare(module, entry);
    return module;
}

static void add_sized_mode(Mutation *mutation, SpvExecutionMode mode, uint32_t size) {
    uint32_t operands[] = {mutation->analysis.entry, mode, size, 1, 1};
    mutation_declare(mutation, SpvOpExecutionMode, 0, operands, mode == SpvExecutionModeLocalSize ? 5 : 3);
}

static void furnish_tessellation(Mutation *mutation) {
    static const SpvExecutionMode spacings[] = {SpvExecutionModeSpacingEqual, SpvExecutionModeSpacingFractionalEven,
                                                SpvExecutionModeSpacingFractionalOdd};
    bool is_control = mutation->analysis.stage == SpvExecutionModelTessellationControl;
    bool has_triangles = mutation_percent(mutation, 50);
    if (is_control || mutation_percent(mutation, 60))
        add_sized_mode(mutation, SpvExecutionModeOutputVertices, 3 + mutation_below(mutation, 2));
    if (!is_control || mutation_percent(mutation, 70))
        mutation_add_mode(mutation, has_triangles ? SpvExecutionModeTriangles : SpvExecutionModeQuads);
    if (!is_control) {
        mutation_add_mode(mutation, random_pick(mutation->random, spacings));
        mutation_add_mode(mutation, SpvExecutionModeVertexOrderCw + mutation_below(mutation, 2));
    }
}

// Each invocation makes one vertex and one primitive.
static void furnish_mesh(Mutation *mutation, uint32_t invocations) {
    static const SpvExecutionMode topologies[] = {SpvExecutionModeOutputPoints, SpvExecutionModeOutputLinesEXT,
                                                  SpvExecutionModeOutputTrianglesEXT};
    uint32_t corners = 1 + mutation_below(mutation, 3), count = mutation_word(mutation, invocations);
    add_sized_mode(mutation, SpvExecutionModeOutputVertices, invocations << mutation_below(mutation, 2));
    add_sized_mode(mutation, SpvExecutionModeOutputPrimitivesEXT, invocations << mutation_below(mutation, 2));
    mutation_add_mode(mutation, topologies[corners - 1]);
    Site site = site_in_prologue(mutation, NULL);
    mutation->analysis.mesh_sizes = spirv_make(mutation->module, SpvOpSetMeshOutputsEXT, 0, SPIRV_WORDS(count, count));
    site_insert(&site, mutation->analysis.mesh_sizes);
    mutation_built_in_output(mutation, SpvBuiltInPosition);
    uint32_t type = mutation_type(mutation, (Numeric){NUMERIC_UINT, corners});
    mutation_new_stage_variable(mutation, SpvStorageClassOutput, type, RATE_EACH_PRIMITIVE,
                                SpvBuiltInPrimitivePointIndicesEXT + corners - 1);
}

static uint32_t new_payload(Mutation *mutation) {
    uint32_t members[] = {mutation_any_leaf(mutation, 0),
                          mutation_shape(mutation, mutation_any_leaf(mutation, 0), SHAPE_VARYING)};
    uint32_t type = mutation_declare(mutation, SpvOpTypeStruct, 0, members, 2);
    return mutation_new_global(mutation, SpvStorageClassTaskPayloadWorkgroupEXT, type, 0);
}

static void furnish_task(Mutation *mutation) {
    uint32_t operands[4] = {0}, count = 3 + mutation_percent(mutation, 80);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = i < 3 ? mutation_word(mutation, 1 + mutation_below(mutation, 3)) : new_payload(mutation);
    Site site = site_in_prologue(mutation, NULL);
    site_emit(&site, SpvOpEmitMeshTasksEXT, 0, operands, count);
    spirv_erase(mutation->module, site.before);
}

void mutation_furnish_shader(Mutation *mutation) {
    SpvExecutionModel stage = mutation->analysis.stage;
    uint32_t invocations = stage == SpvExecutionModelMeshEXT || mutation_percent(mutation, 50) ? 4 : 1;
    if (analysis_has_workgroups(&mutation->analysis))
        add_sized_mode(mutation, SpvExecutionModeLocalSize, invocations);
    if (stage == SpvExecutionModelFragment)
        mutation_add_mode(mutation, SpvExecutionModeOriginUpperLeft);
    else if (stage == SpvExecutionModelTessellationControl || stage == SpvExecutionModelTessellationEvaluation)
        furnish_tessellation(mutation);
    else if (stage == SpvExecutionModelMeshEXT)
        furnish_mesh(mutation, invocations);
    else if (stage == SpvExecutionModelTaskEXT)
        furnish_task(mutation);
    if (stage == SpvExecutionModelMeshEXT && mutation_percent(mutation, 40)) {
        Site site = site_at(mutation, mutation->analysis.open.items[0]);
        site_observe_here(&site, site_load(&site, site_walk(&site, new_payload(mutation), ACCESS_READ, 0)));
    }
    if (stage == SpvExecutionModelTessellationEvaluation && mutation_percent(mutation, 40)) {
        Site site = site_at(mutation, mutation->analysis.open.items[0]);
        site_observe_here(&site, site_load(&site, mutation_built_in_input(mutation, SpvBuiltInTessCoord)));
    }
    if (mutation_percent(mutation, 70))
        mutation_built_in_output(mutation, SpvBuiltInPosition);
}

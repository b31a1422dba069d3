// The built-in inputs and outputs of each stage, as variables of their own or as members of a block.
#include "fuzzers/mutate/operators.h"

#include "spirv/requirements.h"

#define STAGE(name) (1U << FEATURE_##name)

enum {
    GROUPS = STAGE(COMPUTE) | STAGE(MESH) | STAGE(TASK),
    PATCHES = STAGE(TESS_CONTROL) | STAGE(TESS_EVALUATION),
    VERTICES = STAGE(VERTEX) | PATCHES | STAGE(MESH),
    LAST = STAGE(VERTEX) | STAGE(TESS_EVALUATION) | STAGE(MESH), // before the rasterizer
    FRAGMENT = STAGE(FRAGMENT),
    LANES = STAGE(COMPUTE) | FRAGMENT,
    MEMBER_LIMIT = 4,
    UP_TO_THREE = 5, // as a length
};

typedef struct {
    SpvBuiltIn built_in;
    uint32_t inputs, outputs; // the stages that have it
    Numeric numeric;
    Feature feature;
    uint32_t length; // of an array
    Rate rate;       // in the stages that have several vertices
} BuiltIn;

#define UINT(lanes) \
    { NUMERIC_UINT, lanes }
#define INT \
    { NUMERIC_INT, 1 }
#define FLOAT(lanes) \
    { NUMERIC_FLOAT, lanes }
#define BOOL \
    { NUMERIC_BOOL, 1 }

static const BuiltIn built_ins[] = {
    {SpvBuiltInPosition, PATCHES, VERTICES, FLOAT(4), FEATURE_BUILT_IN, 0, RATE_EACH_VERTEX},
    {SpvBuiltInPointSize, PATCHES, VERTICES, FLOAT(1), FEATURE_BUILT_IN, 0, RATE_EACH_VERTEX},
    {SpvBuiltInClipDistance, PATCHES | FRAGMENT, VERTICES, FLOAT(1), FEATURE_DISTANCE, UP_TO_THREE, RATE_EACH_VERTEX},
    {SpvBuiltInCullDistance, PATCHES | FRAGMENT, VERTICES, FLOAT(1), FEATURE_DISTANCE, UP_TO_THREE, RATE_EACH_VERTEX},
    {SpvBuiltInLayer, FRAGMENT, LAST, INT, FEATURE_BUILT_IN, 0, RATE_EACH_PRIMITIVE},
    {SpvBuiltInViewportIndex, FRAGMENT, LAST, INT, FEATURE_BUILT_IN, 0, RATE_EACH_PRIMITIVE},
    {SpvBuiltInPrimitiveId, 0, STAGE(MESH), INT, FEATURE_BUILT_IN, 0, RATE_EACH_PRIMITIVE},
    {SpvBuiltInCullPrimitiveEXT, 0, STAGE(MESH), BOOL, FEATURE_BUILT_IN, 0, RATE_EACH_PRIMITIVE},
    {SpvBuiltInPrimitiveId, PATCHES | FRAGMENT, 0, INT, FEATURE_BUILT_IN},
    {SpvBuiltInVertexIndex, STAGE(VERTEX), 0, INT, FEATURE_BUILT_IN},
    {SpvBuiltInInstanceIndex, STAGE(VERTEX), 0, INT, FEATURE_BUILT_IN},
    {SpvBuiltInBaseVertex, STAGE(VERTEX), 0, INT, FEATURE_BUILT_IN},
    {SpvBuiltInBaseInstance, STAGE(VERTEX), 0, INT, FEATURE_BUILT_IN},
    {SpvBuiltInDrawIndex, STAGE(VERTEX), 0, INT, FEATURE_BUILT_IN},
    {SpvBuiltInViewIndex, STAGE(VERTEX) | FRAGMENT | STAGE(TESS_EVALUATION), 0, INT, FEATURE_VIEW},
    {SpvBuiltInDeviceIndex, STAGE(VERTEX) | FRAGMENT | STAGE(COMPUTE), 0, INT, FEATURE_VIEW},
    {SpvBuiltInInvocationId, STAGE(TESS_CONTROL), 0, INT, FEATURE_BUILT_IN},
    {SpvBuiltInPatchVertices, PATCHES, 0, INT, FEATURE_BUILT_IN},
    {SpvBuiltInTessCoord, STAGE(TESS_EVALUATION), 0, FLOAT(3), FEATURE_TESS_EVALUATION},
    {SpvBuiltInTessLevelOuter, STAGE(TESS_EVALUATION), STAGE(TESS_CONTROL), FLOAT(1), FEATURE_BUILT_IN, 4,
     RATE_ONE_PATCH},
    {SpvBuiltInTessLevelInner, STAGE(TESS_EVALUATION), STAGE(TESS_CONTROL), FLOAT(1), FEATURE_BUILT_IN, 2,
     RATE_ONE_PATCH},
    {SpvBuiltInFragCoord, FRAGMENT, 0, FLOAT(4), FEATURE_BUILT_IN},
    {SpvBuiltInFrontFacing, FRAGMENT, 0, BOOL, FEATURE_BUILT_IN},
    {SpvBuiltInPointCoord, FRAGMENT, 0, FLOAT(2), FEATURE_BUILT_IN},
    {SpvBuiltInSampleId, FRAGMENT, 0, INT, FEATURE_BUILT_IN},
    {SpvBuiltInSamplePosition, FRAGMENT, 0, FLOAT(2), FEATURE_BUILT_IN},
    {SpvBuiltInSampleMask, FRAGMENT, FRAGMENT, INT, FEATURE_BUILT_IN, 1},
    {SpvBuiltInFragDepth, 0, FRAGMENT, FLOAT(1), FEATURE_BUILT_IN},
    {SpvBuiltInFragStencilRefEXT, 0, FRAGMENT, INT, FEATURE_BUILT_IN},
    {SpvBuiltInBaryCoordKHR, FRAGMENT, 0, FLOAT(3), FEATURE_BARYCENTRIC},
    {SpvBuiltInBaryCoordNoPerspKHR, FRAGMENT, 0, FLOAT(3), FEATURE_BARYCENTRIC},
    {SpvBuiltInNumWorkgroups, GROUPS, 0, UINT(3), FEATURE_BUILT_IN},
    {SpvBuiltInWorkgroupId, GROUPS, 0, UINT(3), FEATURE_BUILT_IN},
    {SpvBuiltInGlobalInvocationId, GROUPS, 0, UINT(3), FEATURE_BUILT_IN},
    {SpvBuiltInNumSubgroups, GROUPS, 0, UINT(1), FEATURE_SUBGROUP},
    {SpvBuiltInSubgroupId, GROUPS, 0, UINT(1), FEATURE_SUBGROUP},
    {SpvBuiltInSubgroupSize, LANES | VERTICES, 0, UINT(1), FEATURE_SUBGROUP},
    {SpvBuiltInSubgroupLocalInvocationId, LANES, 0, UINT(1), FEATURE_SUBGROUP},
    {SpvBuiltInSubgroupEqMask, LANES, 0, UINT(4), FEATURE_SUBGROUP},
    {SpvBuiltInSubgroupGeMask, LANES, 0, UINT(4), FEATURE_SUBGROUP},
    {SpvBuiltInSubgroupGtMask, LANES, 0, UINT(4), FEATURE_SUBGROUP},
    {SpvBuiltInSubgroupLeMask, LANES, 0, UINT(4), FEATURE_SUBGROUP},
    {SpvBuiltInSubgroupLtMask, LANES, 0, UINT(4), FEATURE_SUBGROUP},
};

#define BUILT_INS_END (built_ins + COUNT_OF(built_ins))

Features built_in_features(SpvBuiltIn built_in) {
    switch (built_in) {
    // Any module may have these.
    case SpvBuiltInPosition:
    case SpvBuiltInFragCoord:
    case SpvBuiltInVertexIndex:
    case SpvBuiltInInstanceIndex:
    case SpvBuiltInWorkgroupId:
    case SpvBuiltInGlobalInvocationId: return 0;
    default: break;
    }
    for (const BuiltIn *row = built_ins; row < BUILT_INS_END; row++)
        if (row->built_in == built_in)
            return (Features)1 << row->feature;
    return 0;
}

// The variable that is the built-in or has it as a member; with SpvBuiltInMax, any block of built-ins of that rate.
static uint32_t find_variable(Mutation *mutation, SpvStorageClass storage, SpvBuiltIn built_in) {
    const SpirvModule *module = mutation->module;
    const Words *globals = &mutation->analysis.globals;
    for (const uint32_t *variable = globals->items; variable < vector_end(globals); variable++) {
        uint32_t found = 0;
        if (spirv_storage_class(module, *variable) != storage)
            continue;
        if (spirv_decoration(module, *variable, SpvDecorationBuiltIn, &found) && found == built_in)
            return *variable;
        const SpirvInstruction *type = spirv_without_arrays(module, spirv_pointee(module, *variable));
        for (uint32_t i = 0; type->opcode == SpvOpTypeStruct && i < type->count; i++)
            if (spirv_member_decoration(module, type->id, i, SpvDecorationBuiltIn, &found) &&
                (found == built_in || built_in == SpvBuiltInMax))
                return *variable;
    }
    return 0;
}

static bool stage_has(const Mutation *mutation, const BuiltIn *row, SpvStorageClass storage) {
    return mutation->analysis.stage != SpvExecutionModelMax &&
           (mutation->analysis.features & (storage == SpvStorageClassInput ? row->inputs : row->outputs));
}

static uint32_t type_of_row(Mutation *mutation, const BuiltIn *row) {
    Numeric numeric = row->numeric;
    // Front ends disagree on the sign.
    if (numeric.kind == NUMERIC_INT && mutation_percent(mutation, 35))
        numeric.kind = NUMERIC_UINT;
    uint32_t type = mutation_type(mutation, numeric);
    uint32_t length = row->length == UP_TO_THREE ? 1 + mutation_below(mutation, 3) : row->length;
    return length ? mutation_array(mutation, type, length) : type;
}

static void enable_output(Mutation *mutation, SpvBuiltIn built_in) {
    static const SpvExecutionMode depths[] = {SpvExecutionModeDepthGreater, SpvExecutionModeDepthLess};
    if (built_in == SpvBuiltInFragDepth) {
        mutation_add_mode(mutation, SpvExecutionModeDepthReplacing);
        if (mutation_percent(mutation, 50))
            mutation_add_mode(mutation, random_pick(mutation->random, depths));
    } else if (built_in == SpvBuiltInFragStencilRefEXT) {
        mutation_add_mode(mutation, SpvExecutionModeStencilRefReplacingEXT);
    } else if ((built_in == SpvBuiltInLayer || built_in == SpvBuiltInViewportIndex) &&
               mutation->analysis.stage != SpvExecutionModelMeshEXT) {
        spirv_enable(mutation->module, SPIRV_CAPABILITY, SpvCapabilityShaderViewportIndexLayerEXT);
    }
}

// A block with the built-in, and with some of the others of its rate that the shader lacks.
static uint32_t new_block(Mutation *mutation, SpvStorageClass storage, const BuiltIn *wanted) {
    const BuiltIn *members[MEMBER_LIMIT];
    uint32_t types[MEMBER_LIMIT], count = 0;
    for (const BuiltIn *row = built_ins; row < BUILT_INS_END; row++) {
        if (row != wanted && (row->rate != wanted->rate || !(mutation->allowed >> row->feature & 1) ||
                              mutation_percent(mutation, 30) || find_variable(mutation, storage, row->built_in)))
            continue;
        members[count] = row;
        types[count++] = type_of_row(mutation, row);
    }
    uint32_t type = mutation_declare(mutation, SpvOpTypeStruct, 0, types, count);
    mutation_decorate(mutation, SPIRV_WORDS(type, SpvDecorationBlock));
    for (uint32_t i = 0; i < count; i++) {
        mutation_decorate_member(mutation, SPIRV_WORDS(type, i, SpvDecorationBuiltIn, members[i]->built_in));
        if (wanted->rate == RATE_EACH_PRIMITIVE)
            mutation_decorate_member(mutation, SPIRV_WORDS(type, i, SpvDecorationPerPrimitiveEXT));
    }
    return type;
}

static uint32_t find_or_declare(Mutation *mutation, SpvStorageClass storage, const BuiltIn *row) {
    uint32_t variable = find_variable(mutation, storage, row->built_in);
    if (variable)
        return variable;
    SpvExecutionModel stage = mutation->analysis.stage;
    bool is_member = stage == SpvExecutionModelMeshEXT
                         ? row->rate == RATE_EACH_PRIMITIVE || row->rate == RATE_EACH_VERTEX
                         : row->rate == RATE_EACH_VERTEX && stage != SpvExecutionModelFragment;
    is_member &= (row->rate == RATE_EACH_PRIMITIVE || !find_variable(mutation, storage, SpvBuiltInMax)) &&
                 mutation_is_broad(mutation) && mutation_percent(mutation, 60);
    uint32_t type = is_member ? new_block(mutation, storage, row) : type_of_row(mutation, row);
    variable =
        mutation_new_stage_variable(mutation, storage, type, row->rate, is_member ? SpvBuiltInMax : row->built_in);
    if (variable && storage == SpvStorageClassOutput)
        enable_output(mutation, row->built_in);
    return variable;
}

uint32_t mutation_built_in(Mutation *mutation, SpvBuiltIn built_in, Numeric numeric) {
    uint32_t variable = find_variable(mutation, SpvStorageClassInput, built_in);
    return variable ? variable
                    : mutation_new_stage_variable(mutation, SpvStorageClassInput, mutation_type(mutation, numeric),
                                                  RATE_PLAIN, built_in);
}

static uint32_t named_built_in(Mutation *mutation, SpvStorageClass storage, SpvBuiltIn built_in) {
    for (const BuiltIn *row = built_ins; row < BUILT_INS_END; row++)
        if (row->built_in == built_in && stage_has(mutation, row, storage))
            return find_or_declare(mutation, storage, row);
    return 0;
}

uint32_t mutation_built_in_input(Mutation *mutation, SpvBuiltIn built_in) {
    return named_built_in(mutation, SpvStorageClassInput, built_in);
}

uint32_t mutation_built_in_output(Mutation *mutation, SpvBuiltIn built_in) {
    return named_built_in(mutation, SpvStorageClassOutput, built_in);
}

uint32_t mutation_any_built_in(Mutation *mutation, SpvStorageClass storage) {
    const BuiltIn *chosen = NULL;
    uint32_t total = 0;
    for (const BuiltIn *row = built_ins; row < BUILT_INS_END; row++) {
        uint32_t weight =
            mutation_lacks(mutation, (Features)1 << row->feature) && row->feature != FEATURE_BUILT_IN ? 3 : 1;
        if (stage_has(mutation, row, storage) && (mutation->allowed >> row->feature & 1) &&
            mutation_below(mutation, total += weight) < weight)
            chosen = row;
    }
    return chosen ? find_or_declare(mutation, storage, chosen) : 0;
}

// The attributes that name a built-in input or output of a stage: section 5.2.3 of the MSL specification.
#include "frontend/msl/library/library.h"

#include "base/arena.h"

static const MetalBuiltIn inputs[] = {
    {"thread_position_in_grid", SpvBuiltInGlobalInvocationId, 3},
    {"thread_position_in_threadgroup", SpvBuiltInLocalInvocationId, 3},
    {"thread_index_in_threadgroup", SpvBuiltInLocalInvocationIndex, 1},
    {"threadgroup_position_in_grid", SpvBuiltInWorkgroupId, 3},
    {"threadgroups_per_grid", SpvBuiltInNumWorkgroups, 3},
    {"threads_per_threadgroup", SpvBuiltInWorkgroupSize, 3},
    {"thread_index_in_simdgroup", SpvBuiltInSubgroupLocalInvocationId, 1},
    {"simdgroup_index_in_threadgroup", SpvBuiltInSubgroupId, 1},
    {"simdgroups_per_threadgroup", SpvBuiltInNumSubgroups, 1},
    {"threads_per_simdgroup", SpvBuiltInSubgroupSize, 1},
    {"thread_execution_width", SpvBuiltInSubgroupSize, 1},
    {"vertex_id", SpvBuiltInVertexIndex, 1},
    {"instance_id", SpvBuiltInInstanceIndex, 1},
    {"base_vertex", SpvBuiltInBaseVertex, 1},
    {"base_instance", SpvBuiltInBaseInstance, 1},
    {"position", SpvBuiltInFragCoord, 4},
    {"front_facing", SpvBuiltInFrontFacing, 1},
    {"point_coord", SpvBuiltInPointCoord, 2},
    {"sample_id", SpvBuiltInSampleId, 1},
    {"sample_mask", SpvBuiltInSampleMask, 1},
    {"primitive_id", SpvBuiltInPrimitiveId, 1},
    {"render_target_array_index", SpvBuiltInLayer, 1},
    {"viewport_array_index", SpvBuiltInViewportIndex, 1},
};

static const MetalBuiltIn outputs[] = {
    {"position", SpvBuiltInPosition},
    {"point_size", SpvBuiltInPointSize},
    {"clip_distance", SpvBuiltInClipDistance},
    {"depth", SpvBuiltInFragDepth},
    {"stencil", SpvBuiltInFragStencilRefEXT},
    {"sample_mask", SpvBuiltInSampleMask},
    {"render_target_array_index", SpvBuiltInLayer},
    {"viewport_array_index", SpvBuiltInViewportIndex},
};

const MetalBuiltIn *metal_built_in(const char *attribute, bool is_output) {
    const MetalBuiltIn *table = is_output ? outputs : inputs;
    for (size_t i = 0; i < (is_output ? COUNT_OF(outputs) : COUNT_OF(inputs)); i++)
        if (attribute[0] == table[i].attribute[0] && !strcmp(attribute, table[i].attribute))
            return &table[i];
    return NULL;
}

Scalar metal_built_in_scalar(const MetalBuiltIn *input) {
    return input->built_in == SpvBuiltInFragCoord || input->built_in == SpvBuiltInPointCoord ? MSL_FLOAT
           : input->built_in == SpvBuiltInFrontFacing                                        ? MSL_BOOL
                                                                                             : MSL_UINT;
}

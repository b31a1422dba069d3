// How each attribute is treated: chapter 5 of the MSL specification. One that is not listed is unsupported.
#include "frontend/msl/library/attributes.h"

#include "ir/world.h"

#define BUILT_IN(name, built_in, lanes, ...) \
    { {name, SpvBuiltIn##built_in, lanes}, TREATMENT_COMPARED, __VA_ARGS__ }
#define ONLY_32 .widths = 32
#define ANY_WIDTH .widths = (8 + 16 + 32)
#define COMPARED(name, ...) \
    { {name}, TREATMENT_COMPARED, __VA_ARGS__ }
#define NUMBERED(name, places, most) COMPARED(name, places, true, most)
// A vertex function may return the struct that the fragment function takes.
#define SAMPLING(name, bits) COMPARED(name, PLACE_FRAGMENT_INPUT | PLACE_VERTEX_OUTPUT, .interpolation = (bits))
#define MEANINGLESS(name, why) \
    { {name}, TREATMENT_MEANINGLESS, PLACE_ANY, .reason = (why) }

static const char warnings[] = "it only bears on the compiler's warnings";
static const char optimization[] = "it only steers the optimizer";

// clang-format off
static const MetalAttribute attributes[] = {
    NUMBERED("buffer", PLACE_INPUTS, 30),
    NUMBERED("texture", PLACE_INPUTS, 127),
    NUMBERED("sampler", PLACE_INPUTS, 15),
    NUMBERED("id", 0, 0),
    NUMBERED("raster_order_group", PLACE_FRAGMENT_INPUT, 0),
    NUMBERED("function_constant", 0, 0),
    NUMBERED("threadgroup", PLACE_KERNEL_INPUT, 30),
    NUMBERED("attribute", PLACE_VERTEX_INPUT | PLACE_KERNEL_INPUT, 30),
    NUMBERED("color", PLACE_FRAGMENT_OUTPUT, 7),
    COMPARED("color", PLACE_FRAGMENT_INPUT, true, 7, .since = {20300}),
    NUMBERED("index", PLACE_FRAGMENT_OUTPUT, 1),
    NUMBERED("max_total_threads_per_threadgroup", PLACE_FUNCTION, 0),
    COMPARED("user", PLACE_VERTEX_OUTPUT | PLACE_FRAGMENT_INPUT),
    COMPARED("stage_in", PLACE_INPUTS),
    COMPARED("kernel", PLACE_FUNCTION),
    COMPARED("vertex", PLACE_FUNCTION),
    COMPARED("fragment", PLACE_FUNCTION),
    COMPARED("mesh", PLACE_FUNCTION),
    COMPARED("object", PLACE_FUNCTION),
    COMPARED("patch", PLACE_FUNCTION),
    COMPARED("payload", PLACE_KERNEL_INPUT),
    COMPARED("primitive_culled", 0),
    COMPARED("early_fragment_tests", PLACE_FUNCTION),
    COMPARED("post_depth_coverage", PLACE_FRAGMENT_INPUT),
    COMPARED("optnone", PLACE_FUNCTION), // it keeps an operation from being contracted
    COMPARED("invariant", PLACE_VERTEX_OUTPUT),

    BUILT_IN("thread_position_in_grid", GlobalInvocationId, 3, PLACE_KERNEL_INPUT),
    BUILT_IN("thread_position_in_threadgroup", LocalInvocationId, 3, PLACE_KERNEL_INPUT),
    BUILT_IN("thread_index_in_threadgroup", LocalInvocationIndex, 1, PLACE_KERNEL_INPUT),
    BUILT_IN("threadgroup_position_in_grid", WorkgroupId, 3, PLACE_KERNEL_INPUT),
    BUILT_IN("threadgroups_per_grid", NumWorkgroups, 3, PLACE_KERNEL_INPUT),
    BUILT_IN("threads_per_threadgroup", WorkgroupSize, 3, PLACE_KERNEL_INPUT),
    BUILT_IN("simdgroup_index_in_threadgroup", SubgroupId, 1, PLACE_KERNEL_INPUT),
    BUILT_IN("simdgroups_per_threadgroup", NumSubgroups, 1, PLACE_KERNEL_INPUT),
    BUILT_IN("thread_index_in_simdgroup", SubgroupLocalInvocationId, 1, PLACE_INPUTS),
    BUILT_IN("threads_per_simdgroup", SubgroupSize, 1, PLACE_INPUTS),
    BUILT_IN("thread_execution_width", SubgroupSize, 1, PLACE_INPUTS),
    BUILT_IN("grid_size", GlobalSize, 3, PLACE_KERNEL_INPUT),
    BUILT_IN("patch_id", PrimitiveId, 1, PLACE_VERTEX_INPUT),
    BUILT_IN("position_in_patch", TessCoord, 3, PLACE_VERTEX_INPUT),
    BUILT_IN("quadgroup_index_in_threadgroup", SubgroupId, 1, PLACE_KERNEL_INPUT),
    BUILT_IN("quadgroups_per_threadgroup", NumSubgroups, 1, PLACE_KERNEL_INPUT),
    BUILT_IN("thread_index_in_quadgroup", SubgroupLocalInvocationId, 1, PLACE_INPUTS),
    BUILT_IN("grid_origin", GlobalOffset, 3, PLACE_KERNEL_INPUT), // BUILT_IN_DISPATCH_BASE
    BUILT_IN("vertex_id", VertexIndex, 1, PLACE_VERTEX_INPUT),
    BUILT_IN("instance_id", InstanceIndex, 1, PLACE_VERTEX_INPUT),
    BUILT_IN("base_vertex", BaseVertex, 1, PLACE_VERTEX_INPUT),
    BUILT_IN("base_instance", BaseInstance, 1, PLACE_VERTEX_INPUT),
    BUILT_IN("position", FragCoord, 4, PLACE_FRAGMENT_INPUT, .is_whole = true),
    BUILT_IN("front_facing", FrontFacing, 1, PLACE_FRAGMENT_INPUT),
    BUILT_IN("point_coord", PointCoord, 2, PLACE_FRAGMENT_INPUT, .is_whole = true),
    BUILT_IN("barycentric_coord", BaryCoordKHR, 3, PLACE_FRAGMENT_INPUT, .since = {20200, 20300}),
    BUILT_IN("sample_id", SampleId, 1, PLACE_FRAGMENT_INPUT, ONLY_32),
    BUILT_IN("primitive_id", PrimitiveId, 1, PLACE_FRAGMENT_INPUT, ONLY_32, .since = {20200, 20300}),
    BUILT_IN("sample_mask", SampleMask, 1, PLACE_FRAGMENT_INPUT | PLACE_FRAGMENT_OUTPUT, ONLY_32),
    BUILT_IN("render_target_array_index", Layer, 1, PLACE_FRAGMENT_INPUT | PLACE_VERTEX_OUTPUT, ANY_WIDTH),
    BUILT_IN("viewport_array_index", ViewportIndex, 1, PLACE_FRAGMENT_INPUT | PLACE_VERTEX_OUTPUT, ANY_WIDTH,
             .since = {20000, 20000}),
    BUILT_IN("position", Position, 4, PLACE_VERTEX_OUTPUT, .is_whole = true),
    BUILT_IN("point_size", PointSize, 1, PLACE_VERTEX_OUTPUT),
    BUILT_IN("clip_distance", ClipDistance, 1, PLACE_VERTEX_OUTPUT),
    BUILT_IN("depth", FragDepth, 1, PLACE_FRAGMENT_OUTPUT),
    BUILT_IN("stencil", FragStencilRefEXT, 1, PLACE_FRAGMENT_OUTPUT, ONLY_32, .since = {20100, 20100}),

    SAMPLING("flat", INTERPOLATION_FLAT),
    SAMPLING("center_perspective", 0),
    SAMPLING("center_no_perspective", INTERPOLATION_LINEAR),
    SAMPLING("centroid_perspective", INTERPOLATION_CENTROID),
    SAMPLING("centroid_no_perspective", INTERPOLATION_CENTROID | INTERPOLATION_LINEAR),
    SAMPLING("sample_perspective", INTERPOLATION_SAMPLE),
    SAMPLING("sample_no_perspective", INTERPOLATION_SAMPLE | INTERPOLATION_LINEAR),

    MEANINGLESS("maybe_unused", warnings),
    MEANINGLESS("unused", warnings),
    MEANINGLESS("nodiscard", warnings),
    MEANINGLESS("deprecated", warnings),
    MEANINGLESS("fallthrough", warnings),
    MEANINGLESS("always_inline", optimization),
    MEANINGLESS("noinline", optimization),
    MEANINGLESS("likely", optimization),
    MEANINGLESS("unlikely", optimization),
};
// clang-format on

const MetalAttribute *metal_attribute(const char *name, uint32_t places) {
    for (const MetalAttribute *row = attributes; row < attributes + COUNT_OF(attributes); row++)
        if (name[0] == row->as.attribute[0] && (!places || (row->places & places)) && !strcmp(name, row->as.attribute))
            return row;
    return NULL;
}

const MetalAttribute *metal_attribute_at(uint32_t index) {
    return index < COUNT_OF(attributes) ? &attributes[index] : NULL;
}

const MetalBuiltIn *metal_built_in(const char *attribute, bool is_output) {
    const MetalAttribute *row = metal_attribute(attribute, is_output ? PLACE_OUTPUTS : PLACE_INPUTS);
    return row && row->as.lanes ? &row->as : NULL;
}

Scalar metal_built_in_scalar(const MetalBuiltIn *input) {
    switch (input->built_in) {
    case SpvBuiltInFragCoord:
    case SpvBuiltInPointCoord:
    case SpvBuiltInBaryCoordKHR:
    case SpvBuiltInTessCoord:
    case SpvBuiltInPosition:
    case SpvBuiltInPointSize:
    case SpvBuiltInClipDistance:
    case SpvBuiltInFragDepth: return MSL_FLOAT;
    case SpvBuiltInFrontFacing: return MSL_BOOL;
    default: return MSL_UINT;
    }
}

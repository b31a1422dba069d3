// Vulkan's built-in inputs, in terms of those that Metal gives an entry point (section 5.2.3 of the MSL specification).
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"
#include "translator/spirv_cross/conventions.h"

enum { KERNEL = 1, VERTEX = 2, FRAGMENT = 4 };

typedef struct {
    const char *name; // the attribute; the parameter is that, after an underscore
    const char *type;
    uint32_t stages;
    uint32_t macos, ios;   // the first versions that have it
    const char *attribute; // where it is not the name
} Given;

static const Given inputs[] = {
    {"thread_position_in_grid", "uint3", KERNEL},
    {"thread_position_in_threadgroup", "uint3", KERNEL},
    {"thread_index_in_threadgroup", "uint", KERNEL},
    {"threadgroup_position_in_grid", "uint3", KERNEL},
    {"threadgroups_per_grid", "uint3", KERNEL},
    {"threads_per_threadgroup", "uint3", KERNEL},
    {"grid_origin", "uint3", KERNEL},
    {"thread_execution_width", "uint", KERNEL},
    {"threads_per_simdgroup", "uint", FRAGMENT, 20200, 20200},
    {"thread_index_in_simdgroup", "uint", KERNEL | FRAGMENT, 20000, 20200},
    {"simdgroup_index_in_threadgroup", "uint", KERNEL, 20000, 20200},
    {"simdgroups_per_threadgroup", "uint", KERNEL, 20000, 20200},
    {"thread_index_in_quadgroup", "uint", KERNEL | FRAGMENT, 20100, 20000},
    {"quadgroup_index_in_threadgroup", "uint", KERNEL, 20100, 20000},
    {"quadgroups_per_threadgroup", "uint", KERNEL, 20100, 20000},
    {"vertex_id", "uint", VERTEX},
    {"instance_id", "uint", VERTEX},
    {"base_vertex", "uint", VERTEX},
    {"base_instance", "uint", VERTEX},
    {"position", "float4", FRAGMENT},
    {"front_facing", "bool", FRAGMENT},
    {"point_coord", "float2", FRAGMENT},
    {"sample_id", "uint", FRAGMENT},
    {"sample_mask", "uint", FRAGMENT},
    {"tested_sample_mask", "uint", FRAGMENT, 20300, 20000, "sample_mask, post_depth_coverage"},
    {"primitive_id", "uint", FRAGMENT, 20200, 20300},
    {"render_target_array_index", "uint", FRAGMENT},
    {"viewport_array_index", "uint", FRAGMENT, 20000, 20000},
    {"barycentric_coord", "float3", FRAGMENT, 20200, 20300},
    {"linear_barycentric_coord", "float3", FRAGMENT, 20200, 20300, "barycentric_coord, center_no_perspective"},
};

// The application passes these, under the names that it knows from SPIRV-Cross.
static const char *const buffer_names[STAGE_BUFFER_COUNT] = {
    [STAGE_BUFFER_VIEWS] = "spvViewMask",
    [STAGE_BUFFER_DRAW] = "spvDrawIndex",
    [STAGE_BUFFER_REVERSED_VIEWPORTS] = "spvEmulatedReversedDepthViewportMask",
};

// What the stage and the options make true.
enum {
    IN_KERNEL = 1 << 0,
    IN_VERTEX = 1 << 1,
    HAS_BASE = 1 << 2,
    SINGLE = 1 << 3,
    QUADS = 1 << 4,
    FIXED_SIZE = 1 << 5,
    FROM_ZERO = 1 << 6,
    LAYERED = 1 << 7,
    IN_TURN = 1 << 8,
    FROM_DEVICE = 1 << 9,
    PER_SAMPLE = 1 << 10,
};

#define WITHIN_DRAW "($instance_id - $base_instance)"

// The first row that holds gives the value. $name is one of the inputs above, or a word of special_word().
static const struct {
    SpvBuiltIn built_in;
    uint32_t when;
    const char *pattern;
} values[] = {
    {SpvBuiltInGlobalInvocationId, HAS_BASE, "$thread_position_in_grid + $grid_origin * $threads_per_threadgroup"},
    {SpvBuiltInGlobalInvocationId, 0, "$thread_position_in_grid"},
    {SpvBuiltInWorkgroupId, HAS_BASE, "$threadgroup_position_in_grid + $grid_origin"},
    {SpvBuiltInWorkgroupId, 0, "$threadgroup_position_in_grid"},
    {SpvBuiltInLocalInvocationId, 0, "$thread_position_in_threadgroup"},
    {SpvBuiltInLocalInvocationIndex, 0, "$thread_index_in_threadgroup"},
    {SpvBuiltInNumWorkgroups, 0, "$threadgroups_per_grid"},
    {SpvBuiltInWorkgroupSize, 0, "$threads_per_threadgroup"},
    {SpvBuiltInDeviceIndex, 0, "$device"},
    // Subgroups
    {SpvBuiltInSubgroupSize, SINGLE, "1u"},
    {SpvBuiltInSubgroupSize, FIXED_SIZE, "$fixed_size"},
    {SpvBuiltInSubgroupSize, IN_KERNEL, "$thread_execution_width"},
    {SpvBuiltInSubgroupSize, 0, "$threads_per_simdgroup"},
    {SpvBuiltInSubgroupLocalInvocationId, SINGLE, "0u"},
    {SpvBuiltInSubgroupLocalInvocationId, QUADS, "$thread_index_in_quadgroup"},
    {SpvBuiltInSubgroupLocalInvocationId, 0, "$thread_index_in_simdgroup"},
    {SpvBuiltInSubgroupId, SINGLE, "$thread_index_in_threadgroup"},
    {SpvBuiltInSubgroupId, QUADS, "$quadgroup_index_in_threadgroup"},
    {SpvBuiltInSubgroupId, 0, "$simdgroup_index_in_threadgroup"},
    {SpvBuiltInNumSubgroups, SINGLE,
     "$threads_per_threadgroup.x * $threads_per_threadgroup.y * $threads_per_threadgroup.z"},
    {SpvBuiltInNumSubgroups, QUADS, "$quadgroups_per_threadgroup"},
    {SpvBuiltInNumSubgroups, 0, "$simdgroups_per_threadgroup"},
    {SpvBuiltInSubgroupEqMask, 0, "$below($lane + 1u) ^ $below($lane)"},
    {SpvBuiltInSubgroupGeMask, 0, "$below($size) ^ $below($lane)"},
    {SpvBuiltInSubgroupGtMask, 0, "$below($size) ^ $below($lane + 1u)"},
    {SpvBuiltInSubgroupLeMask, 0, "$below($lane + 1u)"},
    {SpvBuiltInSubgroupLtMask, 0, "$below($lane)"},
    // Draws. With layers, Metal's instances go through all the views of one of Vulkan's before the next.
    {SpvBuiltInVertexIndex, FROM_ZERO, "$vertex_id - $base_vertex"},
    {SpvBuiltInVertexIndex, 0, "$vertex_id"},
    {SpvBuiltInInstanceIndex, LAYERED | FROM_ZERO, WITHIN_DRAW " / $spvViewMask[1]"},
    {SpvBuiltInInstanceIndex, LAYERED, WITHIN_DRAW " / $spvViewMask[1] + $base_instance"},
    {SpvBuiltInInstanceIndex, FROM_ZERO, WITHIN_DRAW},
    {SpvBuiltInInstanceIndex, 0, "$instance_id"},
    {SpvBuiltInBaseVertex, 0, "$base_vertex"},
    {SpvBuiltInBaseInstance, 0, "$base_instance"},
    {SpvBuiltInDrawIndex, 0, "$spvDrawIndex[0]"},
    {SpvBuiltInViewIndex, LAYERED | IN_VERTEX, "$spvViewMask[0] + " WITHIN_DRAW " % $spvViewMask[1]"},
    {SpvBuiltInViewIndex, LAYERED, "$spvViewMask[0] + $render_target_array_index"},
    {SpvBuiltInViewIndex, IN_TURN, "$spvViewMask[0]"},
    {SpvBuiltInViewIndex, FROM_DEVICE, "$device"},
    {SpvBuiltInViewIndex, 0, "0u"},
    // Fragments. Metal's position and coverage are the pixel's, even in a function that runs for each sample.
    {SpvBuiltInFragCoord, PER_SAMPLE, "float4($position.xy + (get_sample_position($sample_id) - 0.5f), $position.zw)"},
    {SpvBuiltInFragCoord, 0, "$position"},
    {SpvBuiltInSampleMask, PER_SAMPLE, "$coverage & (1u << $sample_id)"},
    {SpvBuiltInSampleMask, 0, "$coverage"},
    {SpvBuiltInSampleId, 0, "$sample_id"},
    {SpvBuiltInSamplePosition, 0, "get_sample_position($sample_id)"},
    {SpvBuiltInFrontFacing, 0, "$front_facing"},
    {SpvBuiltInPointCoord, 0, "$point_coord"},
    {SpvBuiltInPrimitiveId, 0, "$primitive_id"},
    {SpvBuiltInLayer, 0, "$render_target_array_index"},
    {SpvBuiltInViewportIndex, 0, "$viewport_array_index"},
    {SpvBuiltInBaryCoordKHR, 0, "$barycentric_coord"},
    {SpvBuiltInBaryCoordNoPerspKHR, 0, "$linear_barycentric_coord"},
};

static uint32_t circumstances(const Lowering *lowering) {
    const TargetDispatch *dispatch = &lowering->target->dispatch;
    const TargetStage *stage = &lowering->target->stage;
    return (lowering->stage == SpvExecutionModelGLCompute ? IN_KERNEL : 0) |
           (lowering->stage == SpvExecutionModelVertex ? IN_VERTEX : 0) | (dispatch->has_base ? HAS_BASE : 0) |
           (dispatch->subgroups == SUBGROUPS_SINGLE ? SINGLE : 0) |
           (dispatch->subgroups == SUBGROUPS_QUADS ? QUADS : 0) | (dispatch->subgroup_size.value ? FIXED_SIZE : 0) |
           (stage->counts_from_zero ? FROM_ZERO : 0) | (stage->views.value == VIEWS_LAYERED ? LAYERED : 0) |
           (stage->views.value == VIEWS_IN_TURN ? IN_TURN : 0) |
           (stage->views.value == VIEWS_FROM_DEVICE ? FROM_DEVICE : 0) | (lowering->shades_samples ? PER_SAMPLE : 0);
}

const char *built_in_buffer(Lowering *lowering, TargetStageBuffer buffer) {
    lowering->buffers |= 1U << lowering->target->stage.buffer_index[buffer];
    return buffer_names[buffer];
}

static const char *given(Lowering *lowering, const char *name) {
    for (TargetStageBuffer buffer = 0; buffer < STAGE_BUFFER_COUNT; buffer++)
        if (strcmp(buffer_names[buffer], name) == 0)
            return built_in_buffer(lowering, buffer);
    const Given *input = inputs;
    while (strcmp(input->name, name) != 0)
        input++;
    uint32_t stage = lowering->stage == SpvExecutionModelGLCompute ? KERNEL
                     : lowering->stage == SpvExecutionModelVertex  ? VERTEX
                                                                   : FRAGMENT;
    if (!(input->stages & stage))
        lowering_decline(lowering, "Metal has no [[%s]] in this stage", name);
    // A fragment function got the inputs that it shares with kernels later.
    lowering_require(lowering, stage == FRAGMENT && input->stages & KERNEL ? 20200 : 0, name);
    lowering_require_each(lowering, input->macos, input->ios, name);
    lowering->inputs |= 1U << (input - inputs);
    return lowering_format(lowering, "_%s", name);
}

static const char *coverage(Lowering *lowering) {
    bool is_tested = interface_has_mode(lowering, SpvExecutionModePostDepthCoverage, SpvExecutionModePostDepthCoverage);
    const char *mask = given(lowering, is_tested ? "tested_sample_mask" : "sample_mask");
    uint32_t omitted = lowering->target->stage.omitted_samples.value;
    return omitted ? lowering_format(lowering, "(%s & %uu)", mask, ~omitted) : mask;
}

// NULL if the word is none of these.
static const char *special_word(Lowering *lowering, const char *word) {
    if (strcmp(word, "device") == 0)
        return lowering_format(lowering, "%uu", lowering->target->stage.device_index);
    if (strcmp(word, "fixed_size") == 0)
        return lowering_format(lowering, "%uu", lowering->target->dispatch.subgroup_size.value);
    if (strcmp(word, "lane") == 0)
        return built_in_value(lowering, SpvBuiltInSubgroupLocalInvocationId);
    if (strcmp(word, "size") == 0)
        return built_in_value(lowering, SpvBuiltInSubgroupSize);
    if (strcmp(word, "below") == 0)
        return subgroup_mask_function(lowering);
    return strcmp(word, "coverage") == 0 ? coverage(lowering) : NULL;
}

const char *built_in_value(Lowering *lowering, SpvBuiltIn built_in) {
    size_t row = 0;
    while (row < COUNT_OF(values) && (values[row].built_in != built_in || values[row].when & ~circumstances(lowering)))
        row++;
    if (row == COUNT_OF(values))
        lowering_decline(lowering, "the reference translator lacks the built-in %s",
                         spirv_enumerant_name("BuiltIn", built_in));
    Text text = {lowering->arena};
    const char *at = values[row].pattern;
    for (const char *mark; (mark = strchr(at, '$'));) {
        text_append_span(&text, at, mark - at);
        size_t length = strcspn(mark + 1, " .,()[");
        const char *word = arena_string(lowering->arena, mark + 1, length), *special = special_word(lowering, word);
        text_append(&text, special ? special : given(lowering, word));
        at = mark + 1 + length;
    }
    text_append(&text, at);
    return text_string(&text);
}

void built_in_add_parameters(Lowering *lowering, Text *parameters) {
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (lowering->inputs >> i & 1)
            list_append(parameters, lowering_format(lowering, "%s _%s [[%s]]", inputs[i].type, inputs[i].name,
                                                    inputs[i].attribute ? inputs[i].attribute : inputs[i].name));
    for (TargetStageBuffer buffer = 0; buffer < STAGE_BUFFER_COUNT; buffer++) {
        uint32_t index = lowering->target->stage.buffer_index[buffer];
        if (lowering->buffers >> index & 1)
            list_append(parameters,
                        lowering_format(lowering, "constant uint* %s [[buffer(%u)]]", buffer_names[buffer], index));
    }
}

static const struct {
    const char *name, *type;
} extras[EXTRA_COUNT] = {
    [EXTRA_HELPER] = {"_helper", "bool"},
    [EXTRA_KILLED] = {"_killed", "bool"},
    [EXTRA_LANE] = {"_lane", "uint"},
    [EXTRA_SUBGROUP_SIZE] = {"_subgroup_size", "uint"},
    [EXTRA_PIXEL] = {"_pixel", "uint2"},
    [EXTRA_LAYER] = {"_layer", "uint"},
    [EXTRA_INPUTS] = {"in", CONVENTION_ENTRY "_in"},
};

const char *extra_use(Lowering *lowering, Extra extra) {
    lowering->function->extras |= 1U << extra;
    return extras[extra].name;
}

const char *extra_parameter(Lowering *lowering, Extra extra) {
    return lowering_format(lowering, "thread %s& %s", extras[extra].type, extras[extra].name);
}

// NULL for the one that is a parameter of the entry point.
static const char *first_value(Lowering *lowering, Extra extra) {
    switch (extra) {
    case EXTRA_HELPER:
        lowering_require_each(lowering, 20100, 20300, "test for helper invocations");
        return "simd_is_helper_thread()";
    case EXTRA_KILLED: return "false";
    case EXTRA_LANE: return built_in_value(lowering, SpvBuiltInSubgroupLocalInvocationId);
    case EXTRA_SUBGROUP_SIZE: return built_in_value(lowering, SpvBuiltInSubgroupSize);
    case EXTRA_PIXEL: return lowering_format(lowering, "uint2(%s.xy)", built_in_value(lowering, SpvBuiltInFragCoord));
    case EXTRA_LAYER:
        return built_in_value(lowering, lowering->target->stage.views.value == VIEWS_NONE ? SpvBuiltInLayer
                                                                                          : SpvBuiltInViewIndex);
    default: return NULL;
    }
}

void extra_declare_all(Lowering *lowering) {
    for (Extra extra = 0; extra < EXTRA_COUNT; extra++) {
        const char *value = lowering->function->extras >> extra & 1 ? first_value(lowering, extra) : NULL;
        if (value)
            line_add(lowering, "%s %s = %s;", extras[extra].type, extras[extra].name, value);
    }
}

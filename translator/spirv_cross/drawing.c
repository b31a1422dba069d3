// How the mutator draws options: how often, for which modules, and which go together.
#include "translator/spirv_cross/spirv_cross.h"

#define VALUES(...) .values = (const uint32_t[]){__VA_ARGS__}, .value_count = COUNT_OF(((uint32_t[]){__VA_ARGS__}))

// Explicit bindings come with the preset. The two options that rename are not drawn.
static const OptionDrawing drawings[OPTION_COUNT] = {
    [OPTION_VERSION] = {30, VALUES(10200, 20000, 20100, 20200, 20300, 20400, 30000, 30000, 30100, 30100, 30100, 30200,
                                   40000)},
    [OPTION_IOS] = {2, .favoured_by = TOPIC_SUBGROUP},
    [OPTION_TEXTURE_BUFFER_NATIVE] = {14, TOPIC_TEXEL_BUFFER},
    [OPTION_TEXTURE_1D_AS_2D] = {14, TOPIC_IMAGE_1D},
    [OPTION_TEXEL_BUFFER_WIDTH] = {1, TOPIC_TEXEL_BUFFER, VALUES(64, 4096)},
    [OPTION_R32UI_ALIGNMENT] = {4, TOPIC_IMAGE_2D, VALUES(16, 64, 256)},
    [OPTION_R32UI_ALIGNMENT_CONSTANT] = {1, TOPIC_IMAGE_2D, VALUES(1000, 65535)},
    [OPTION_ARGUMENT_BUFFERS] = {8},
    [OPTION_ARGUMENT_BUFFER_TIER] = {2, VALUES(0, 1)},
    [OPTION_FORCE_ACTIVE_RESOURCES] = {1},
    [OPTION_DECORATION_BINDING] = {2},
    [OPTION_CHECK_DISCARDED_STORES] = {30, TOPIC_DISCARD},
    [OPTION_NO_MANUAL_HELPER_UPDATES] = {4, TOPIC_DISCARD},
    [OPTION_NO_TEXTURE_FENCES] = {1, TOPIC_IMAGE},
    [OPTION_PAD_FRAGMENT_OUTPUT] = {3, TOPIC_DISCARD | TOPIC_VARYING},
    [OPTION_FORCE_NATIVE_ARRAYS] = {2, .favoured_by = TOPIC_ARRAY},
    [OPTION_REPLACE_RECURSIVE_INPUTS] = {2, TOPIC_DEVICE_ADDRESS},
    [OPTION_FORCE_FRAGMENT_EXECUTION] = {3, TOPIC_DISCARD},
    [OPTION_DISCRETE_SETS] = {1, VALUES(1, 2)},
    [OPTION_DEVICE_SETS] = {1, VALUES(1, 2, 3)},
    [OPTION_FRAMEBUFFER_FETCH] = {12, TOPIC_ATTACHMENT},
    [OPTION_INVARIANT_FLOAT_MATH] = {5, TOPIC_FLOAT},
    [OPTION_IOS_SIMDGROUP_FUNCTIONS] = {6, TOPIC_SUBGROUP},
    [OPTION_NO_CLIP_DISTANCE_VARYING] = {2, TOPIC_BUILT_IN},
    [OPTION_NO_QUALIFIER_DEDUCTION] = {1, TOPIC_IMAGE},
    [OPTION_ZERO_INITIALIZE] = {1},
    [OPTION_REMOVE_UNUSED] = {1, TOPIC_NO_ATOMICS},
    [OPTION_RELAX_NAN_CHECKS] = {2, TOPIC_FLOAT},
    [OPTION_FORCE_TEMPORARY] = {2},
    [OPTION_LINE_DIRECTIVES] = {1, TOPIC_NO_ATOMICS},
    [OPTION_FLATTEN_ARRAYS] = {1, TOPIC_ARRAY},
    [OPTION_MOLTENVK] = {2, TOPIC_NO_ATOMICS},
    [OPTION_MAINTENANCE8] = {1, TOPIC_NO_ATOMICS},
    [OPTION_PUSH_CONSTANT_BUFFER] = {1, TOPIC_PUSH_CONSTANTS | TOPIC_NO_ATOMICS, VALUES(16)},
    [OPTION_SWIZZLE_SAMPLES] = {10, TOPIC_SAMPLING},
    [OPTION_DYNAMIC_BUFFER] = {1, TOPIC_NO_ATOMICS, .subject = SUBJECT_BUFFER},
    [OPTION_INLINE_UNIFORM_BLOCK] = {2, TOPIC_NO_ATOMICS, .subject = SUBJECT_UNIFORM_BLOCK},
    [OPTION_RICH_DESCRIPTORS] = {8, TOPIC_DESCRIPTOR_TABLE | TOPIC_NO_ATOMICS},
    [OPTION_EMULATE_CUBE_ARRAY] = {5, TOPIC_SAMPLING},
    [OPTION_SAMPLER_SUFFIX] = {1, TOPIC_SAMPLING},
    [OPTION_DREF_LOD_AS_GRADIENT] = {8, TOPIC_DEPTH_IMAGE},
    [OPTION_CUBE_GRADIENT_FIXUP] = {5, TOPIC_SAMPLING},
    [OPTION_FLIP_Y] = {3, TOPIC_NO_ATOMICS, .stages = STAGES_POSITION & ~STAGES_CONTROL},
    [OPTION_FIXUP_CLIP_SPACE] = {3, TOPIC_NO_ATOMICS, .stages = STAGES_POSITION & ~STAGES_CONTROL},
    [OPTION_REVERSED_DEPTH] = {1, TOPIC_BUILT_IN},
    [OPTION_DISABLE_RASTERIZATION] = {1, TOPIC_NO_ATOMICS},
    [OPTION_AUTO_DISABLE_RASTERIZATION] = {2, TOPIC_NO_ATOMICS},
    [OPTION_DEFAULT_POINT_SIZE] = {2, TOPIC_NO_ATOMICS, VALUES(0x3f800000 /* 1.0 */)},
    [OPTION_NO_POINT_SIZE] = {2, TOPIC_BUILT_IN},
    [OPTION_SHADER_INPUT] = {4, TOPIC_VARYING},
    [OPTION_SHADER_OUTPUT] = {2, TOPIC_VARYING, .stages = STAGES_VERTEX | STAGES_CONTROL},
    [OPTION_ADD_SHADER_INPUT] = {3, TOPIC_VARYING},
    [OPTION_ADD_SHADER_OUTPUT] = {2, TOPIC_VARYING, .stages = STAGES_VERTEX | STAGES_CONTROL},
    [OPTION_MASK_OUTPUT_LOCATION] = {4, TOPIC_VARYING, .stages = STAGES_VERTEX | STAGES_CONTROL},
    [OPTION_MASK_OUTPUT_BUILT_IN] = {3, TOPIC_BUILT_IN, .stages = STAGES_VERTEX | STAGES_CONTROL},
    [OPTION_NO_FRAGMENT_DEPTH] = {2, TOPIC_BUILT_IN},
    [OPTION_NO_STENCIL_REFERENCE] = {2, TOPIC_BUILT_IN},
    [OPTION_FRAGMENT_OUTPUT_MASK] = {3, TOPIC_VARYING, VALUES(0, 1, 2, 5)},
    [OPTION_FIXED_SAMPLE_MASK] = {1, TOPIC_BUILT_IN, VALUES(0x5, 0x22)},
    [OPTION_FORCE_SAMPLE_RATE] = {3, TOPIC_NO_ATOMICS},
    [OPTION_ARRAYED_SUBPASS_INPUT] = {8, TOPIC_ATTACHMENT},
    [OPTION_DEPTH_INPUT_ATTACHMENT] = {1, TOPIC_ATTACHMENT},
    [OPTION_MULTIVIEW] = {20, TOPIC_VIEW},
    [OPTION_MULTIVIEW_NO_LAYERS] = {8, TOPIC_VIEW},
    [OPTION_VIEW_FROM_DEVICE_INDEX] = {6, TOPIC_VIEW},
    [OPTION_DEVICE_INDEX] = {4, TOPIC_VIEW, VALUES(0, 1, 3)},
    [OPTION_ZERO_BASED_INDICES] = {4, TOPIC_NO_ATOMICS},
    [OPTION_CAPTURE_OUTPUT] = {6, TOPIC_VARYING, .stages = STAGES_VERTEX},
    [OPTION_VERTEX_FOR_TESSELLATION] = {10, TOPIC_VARYING},
    [OPTION_VERTEX_INDEX_TYPE] = {4, TOPIC_NO_ATOMICS, VALUES(0, 1, 2)},
    [OPTION_MULTI_PATCH_WORKGROUP] = {18, TOPIC_NO_ATOMICS, .stages = STAGES_CONTROL},
    [OPTION_RAW_BUFFER_INPUT] = {18, TOPIC_NO_ATOMICS},
    [OPTION_DOMAIN_LOWER_LEFT] = {8, TOPIC_NO_ATOMICS},
    [OPTION_DISPATCH_BASE] = {3, TOPIC_NO_ATOMICS},
    [OPTION_FIXED_SUBGROUP_SIZE] = {6, TOPIC_SUBGROUP, VALUES(0, 4, 32, 64)},
    [OPTION_EMULATE_SUBGROUPS] = {1, TOPIC_SUBGROUP},
    // naga's
    [OPTION_INDEX_POLICY] = {30, VALUES(0, 1, 2)},
    [OPTION_BUFFER_POLICY] = {4, VALUES(0, 1, 2)},
    [OPTION_IMAGE_POLICY] = {4, TOPIC_IMAGE, VALUES(0, 1, 2)},
    [OPTION_ZERO_WORKGROUP_MEMORY] = {12},
    [OPTION_BOUND_LOOPS] = {6},
    [OPTION_CHECK_DIVISION] = {6},
};

const OptionDrawing *options_drawing(Option option) {
    return &drawings[option];
}

uint32_t options_reconcile(Options *options, const Options *fixed, uint32_t topics) {
    // Bindings would be the ids in an argument buffer, where an emulated image needs two.
    if (options_get(options, OPTION_ARGUMENT_BUFFERS) && options_get(options, OPTION_DECORATION_BINDING))
        options_clear(options, options_given(fixed, OPTION_DECORATION_BINDING) ? OPTION_ARGUMENT_BUFFERS
                                                                               : OPTION_DECORATION_BINDING);
    // It is left to the author to keep clear of the indices that SPIRV-Cross picks itself.
    if (topics & TOPIC_PUSH_CONSTANTS)
        options_clear(options, OPTION_DECORATION_BINDING);
    // A runtime array of descriptors needs tier 2. Inside an argument buffer it needs its length too, from the
    // pipeline.
    if (topics & TOPIC_DESCRIPTOR_TABLE) {
        options_clear(options, OPTION_DYNAMIC_BUFFER);
        options_clear(options, OPTION_INLINE_UNIFORM_BLOCK);
        options_set(options, OPTION_ARGUMENT_BUFFER_TIER, 1);
        options_clear(options, OPTION_ARGUMENT_BUFFERS);
    }
    if (options_get(options, OPTION_DYNAMIC_BUFFER) || options_get(options, OPTION_INLINE_UNIFORM_BLOCK))
        options_set(options, OPTION_ARGUMENT_BUFFERS, 1);
    // These are heeded only with another.
    if (options_get(options, OPTION_EMULATE_CUBE_ARRAY) || options_get(options, OPTION_IOS_SIMDGROUP_FUNCTIONS))
        options_set(options, OPTION_IOS, 1);
    // iOS otherwise has only quads, and no arithmetic over those.
    if (options_get(options, OPTION_IOS) && (topics & TOPIC_REDUCTION))
        options_set(options, OPTION_IOS_SIMDGROUP_FUNCTIONS, 1);
    // A kernel has nowhere but a buffer to put a vertex.
    if (options_get(options, OPTION_VERTEX_FOR_TESSELLATION))
        options_set(options, OPTION_CAPTURE_OUTPUT, 1);
    // Tier 1 on iOS has no writable textures.
    if (options_get(options, OPTION_ARGUMENT_BUFFERS) && options_get(options, OPTION_IOS))
        options_set(options, OPTION_ARGUMENT_BUFFER_TIER, 1);
    if (options_get(options, OPTION_IOS) ? topics & TOPIC_SUBGROUP : options_get(options, OPTION_FRAMEBUFFER_FETCH))
        return 20300;
    if (options_get(options, OPTION_TEXTURE_BUFFER_NATIVE))
        return 20100;
    return options_get(options, OPTION_ARGUMENT_BUFFERS) || options_get(options, OPTION_IOS) ? 20000 : 0;
}

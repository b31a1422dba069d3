// What the options on a stage's inputs and outputs promise.
#include "translator/spirv_cross/spirv_cross.h"

static const Option unmodelled[] = {
    OPTION_FLIP_Y,
    OPTION_FIXUP_CLIP_SPACE,
    OPTION_REVERSED_DEPTH,
    OPTION_DISABLE_RASTERIZATION,
    OPTION_AUTO_DISABLE_RASTERIZATION,
    OPTION_DEFAULT_POINT_SIZE,
    OPTION_NO_POINT_SIZE,
    OPTION_SHADER_INPUT,
    OPTION_SHADER_OUTPUT,
    OPTION_ADD_SHADER_INPUT,
    OPTION_ADD_SHADER_OUTPUT,
    OPTION_MASK_OUTPUT_LOCATION,
    OPTION_MASK_OUTPUT_BUILT_IN,
    OPTION_NO_FRAGMENT_DEPTH,
    OPTION_NO_STENCIL_REFERENCE,
    OPTION_FRAGMENT_OUTPUT_MASK,
    OPTION_FIXED_SAMPLE_MASK,
    OPTION_FORCE_SAMPLE_RATE,
    OPTION_ARRAYED_SUBPASS_INPUT,
    OPTION_DEPTH_INPUT_ATTACHMENT,
    OPTION_MULTIVIEW,
    OPTION_MULTIVIEW_NO_LAYERS,
    OPTION_VIEW_FROM_DEVICE_INDEX,
    OPTION_DEVICE_INDEX,
};

void spirv_cross_state_stage(Arena *arena, const Options *options, Target *target) {
    for (size_t i = 0; i < COUNT_OF(unmodelled); i++)
        spirv_cross_leave_unmodelled(arena, options, unmodelled[i], target);
}

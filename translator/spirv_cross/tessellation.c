// What the options on tessellation and captured output promise.
#include "translator/spirv_cross/spirv_cross.h"

static const Option unmodelled[] = {
    OPTION_CAPTURE_OUTPUT,        OPTION_VERTEX_FOR_TESSELLATION, OPTION_VERTEX_INDEX_TYPE,
    OPTION_MULTI_PATCH_WORKGROUP, OPTION_RAW_BUFFER_INPUT,        OPTION_DOMAIN_LOWER_LEFT,
};

void spirv_cross_state_tessellation(Arena *arena, const Options *options, Target *target) {
    for (size_t i = 0; i < COUNT_OF(unmodelled); i++)
        spirv_cross_leave_unmodelled(arena, options, unmodelled[i], target);
}

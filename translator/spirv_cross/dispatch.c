// What the options on dispatches, subgroups and arithmetic promise.
#include "translator/spirv_cross/spirv_cross.h"

static const Option unmodelled[] = {
    OPTION_DISPATCH_BASE,
    OPTION_FIXED_SUBGROUP_SIZE,
    OPTION_EMULATE_SUBGROUPS,
    OPTION_FLATTEN_ARRAYS,
};

void spirv_cross_state_dispatch(Arena *arena, const Options *options, Target *target) {
    for (size_t i = 0; i < COUNT_OF(unmodelled); i++)
        spirv_cross_leave_unmodelled(arena, options, unmodelled[i], target);
}

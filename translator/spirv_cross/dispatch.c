// What the options on dispatches, subgroups and arithmetic promise.
#include "translator/spirv_cross/conventions.h"
#include "translator/spirv_cross/spirv_cross.h"

void spirv_cross_state_dispatch(Arena *arena, const Options *options, Target *target) {
    (void)arena;
    bool has_quads = options_get(options, OPTION_IOS) && !options_get(options, OPTION_IOS_SIMDGROUP_FUNCTIONS);
    target->dispatch = (TargetDispatch){
        .subgroups = options_get(options, OPTION_EMULATE_SUBGROUPS) ? SUBGROUPS_SINGLE
                     : has_quads                                    ? SUBGROUPS_QUADS
                                                                    : SUBGROUPS_SIMD,
        .subgroup_size = spirv_cross_number(options, OPTION_FIXED_SUBGROUP_SIZE),
        .has_narrow_subgroups = options_get(options, OPTION_IOS),
        .has_base = options_get(options, OPTION_DISPATCH_BASE),
        .base_index = CONVENTION_PARAMETERS_INDEX,
        .never_contracts = options_get(options, OPTION_INVARIANT_FLOAT_MATH),
        .disregards_nans = options_get(options, OPTION_RELAX_NAN_CHECKS),
        .zeroes_variables = options_get(options, OPTION_ZERO_INITIALIZE),
    };
}

// What the options on tessellation and captured output promise.
#include "translator/spirv_cross/conventions.h"
#include "translator/spirv_cross/spirv_cross.h"

// The library's defaults, for which the program has no flags.
static const uint32_t buffer_indices[RECORD_BUFFER_COUNT] = {
    [BUFFER_PARAMETERS] = CONVENTION_PARAMETERS_INDEX,
    [BUFFER_OUTPUTS] = 28,
    [BUFFER_PATCH_OUTPUTS] = 27,
    [BUFFER_LEVELS] = 26,
    [BUFFER_INPUTS] = 22,
    [BUFFER_INDICES] = 21,
    [BUFFER_PATCH_INPUTS] = 20,
};

void spirv_cross_state_tessellation(Arena *arena, const Options *options, Target *target) {
    (void)arena;
    TargetTessellation *it = &target->tessellation;
    it->captures_output = spirv_cross_number(options, OPTION_CAPTURE_OUTPUT);
    it->vertex_is_kernel = spirv_cross_number(options, OPTION_VERTEX_FOR_TESSELLATION);
    it->shares_threadgroup = spirv_cross_number(options, OPTION_MULTI_PATCH_WORKGROUP);
    it->reads_buffers = spirv_cross_number(options, OPTION_RAW_BUFFER_INPUT);
    it->mirrors_domain = spirv_cross_number(options, OPTION_DOMAIN_LOWER_LEFT);
    it->index_type = spirv_cross_number(options, OPTION_VERTEX_INDEX_TYPE);
    for (RecordBuffer buffer = BUFFER_INPUTS; buffer <= BUFFER_PARAMETERS; buffer++)
        it->buffers[buffer].index = (TargetNumber){buffer_indices[buffer], BASIS_STATED};
}

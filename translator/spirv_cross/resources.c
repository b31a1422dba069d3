// What the options on buffers, textures and samplers promise.
#include "translator/spirv_cross/spirv_cross.h"

static const Option unmodelled[] = {
    OPTION_RESOURCE_BINDING,     OPTION_PUSH_CONSTANT_BUFFER, OPTION_SWIZZLE_SAMPLES,    OPTION_DYNAMIC_BUFFER,
    OPTION_INLINE_UNIFORM_BLOCK, OPTION_RICH_DESCRIPTORS,     OPTION_EMULATE_CUBE_ARRAY,
};

void spirv_cross_state_resources(Arena *arena, const Options *options, Target *target) {
    target->indices_are_bindings = options_get(options, OPTION_DECORATION_BINDING);
    target->sets_are_indices = options_get(options, OPTION_ARGUMENT_BUFFERS);
    target->images_1d_as_2d = spirv_cross_number(options, OPTION_TEXTURE_1D_AS_2D);
    target->folds_texel_buffers = !options_get(options, OPTION_TEXTURE_BUFFER_NATIVE);
    target->texel_buffer_width = spirv_cross_number(options, OPTION_TEXEL_BUFFER_WIDTH);
    target->row_alignment = spirv_cross_number(options, OPTION_R32UI_ALIGNMENT);
    target->row_alignment_constant = options_get(options, OPTION_R32UI_ALIGNMENT_CONSTANT);
    for (size_t i = 0; i < COUNT_OF(unmodelled); i++)
        spirv_cross_leave_unmodelled(arena, options, unmodelled[i], target);
}

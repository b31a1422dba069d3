// What the options on buffers, textures and samplers promise.
#include "translator/spirv_cross/conventions.h"
#include "translator/spirv_cross/spirv_cross.h"

static DescriptorPlaces places(Arena *arena, const Options *options, Option option) {
    OptionRows rows = options_rows(arena, options, option);
    DescriptorPlaces list = {0};
    for (uint32_t i = 0; i < rows.count; i++)
        vector_push(arena, &list, (DescriptorPlace){rows.items[i].values[0], rows.items[i].values[1]});
    return list;
}

static ExplicitBindings explicit_bindings(Arena *arena, const Options *options) {
    OptionRows rows = options_rows(arena, options, OPTION_RESOURCE_BINDING);
    ExplicitBindings list = {0};
    for (uint32_t i = 0; i < rows.count; i++) {
        const uint32_t *values = rows.items[i].values;
        vector_push(arena, &list,
                    (ExplicitBinding){{values[0], values[1]}, values[2], values[3], values[4], values[5]});
    }
    if (options_changed(options, OPTION_PUSH_CONSTANT_BUFFER))
        vector_push(
            arena, &list,
            (ExplicitBinding){{TARGET_PUSH_CONSTANT_SET}, 1, options_get(options, OPTION_PUSH_CONSTANT_BUFFER)});
    return list;
}

// A field of the option's last row, or NULL.
static const char *last_word(Arena *arena, const Options *options, Option option, uint32_t field) {
    OptionRows rows = options_rows(arena, options, option);
    return rows.count ? arena_format(arena, "%s", vector_last(&rows).words[field]) : NULL;
}

static void state_names(Arena *arena, const Options *options, TargetResources *resources) {
    resources->sampler_suffix = last_word(arena, options, OPTION_SAMPLER_SUFFIX, 0);
    resources->old_entry_name = last_word(arena, options, OPTION_RENAME_ENTRY, 0);
    resources->entry_name = last_word(arena, options, OPTION_RENAME_ENTRY, 1);
    OptionRows rows = options_rows(arena, options, OPTION_RENAME_VARIABLE);
    for (const OptionRow *row = rows.items; row < vector_end(&rows); row++)
        vector_push(arena, &resources->varying_names,
                    (VaryingName){row->values[0], row->values[1], arena_format(arena, "%s", row->words[2])});
}

void spirv_cross_state_resources(Arena *arena, const Options *options, Target *target) {
    target->indices_are_bindings = options_get(options, OPTION_DECORATION_BINDING);
    target->images_1d_as_2d = spirv_cross_number(options, OPTION_TEXTURE_1D_AS_2D);
    target->folds_texel_buffers = !options_get(options, OPTION_TEXTURE_BUFFER_NATIVE);
    target->texel_buffer_width = spirv_cross_number(options, OPTION_TEXEL_BUFFER_WIDTH);
    target->row_alignment = spirv_cross_number(options, OPTION_R32UI_ALIGNMENT);
    target->row_alignment_constant = options_get(options, OPTION_R32UI_ALIGNMENT_CONSTANT);
    target->has_row_alignment_constant =
        options_given(options, OPTION_R32UI_ALIGNMENT_CONSTANT) && target->version.value >= 10200;
    target->resources = (TargetResources){
        .argument_buffers = spirv_cross_number(options, OPTION_ARGUMENT_BUFFERS),
        .discrete_sets = options_get(options, OPTION_DISCRETE_SETS),
        .device_sets = options_get(options, OPTION_DEVICE_SETS),
        .keeps_unused = options_get(options, OPTION_FORCE_ACTIVE_RESOURCES),
        .omits_storage_images = target->ios && !options_get(options, OPTION_ARGUMENT_BUFFER_TIER),
        .explicit_bindings = explicit_bindings(arena, options),
        .dynamic_buffers = places(arena, options, OPTION_DYNAMIC_BUFFER),
        .inline_blocks = places(arena, options, OPTION_INLINE_UNIFORM_BLOCK),
        .rich_descriptors = spirv_cross_number(options, OPTION_RICH_DESCRIPTORS),
        .swizzles_samples = spirv_cross_number(options, OPTION_SWIZZLE_SAMPLES),
        // The program heeds it only for iOS.
        .emulates_cube_arrays = options_get(options, OPTION_EMULATE_CUBE_ARRAY) && target->ios,
        .sizes_index = CONVENTION_BUFFER_SIZES_INDEX,
        .swizzles_index = CONVENTION_SWIZZLES_INDEX,
        .offsets_index = CONVENTION_DYNAMIC_OFFSETS_INDEX,
    };
    state_names(arena, options, &target->resources);
}

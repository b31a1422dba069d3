// What the options on a stage's inputs and outputs promise.
#include "translator/spirv_cross/spirv_cross.h"

// The program has no flags for these.
enum { VIEW_BUFFER_INDEX = 24, DRAW_BUFFER_INDEX = 19, REVERSED_VIEWPORTS_BUFFER_INDEX = 18 };

// The option's mask says what is kept.
static TargetNumber omitted_bits(const Options *options, Option option) {
    TargetNumber kept = spirv_cross_number(options, option);
    return (TargetNumber){~kept.value, kept.basis};
}

static TargetNumber views(const Options *options) {
    TargetNumber number = spirv_cross_number(options, OPTION_MULTIVIEW);
    number.value = !number.value                                         ? VIEWS_NONE
                   : options_get(options, OPTION_VIEW_FROM_DEVICE_INDEX) ? VIEWS_FROM_DEVICE
                   : options_get(options, OPTION_MULTIVIEW_NO_LAYERS)    ? VIEWS_IN_TURN
                                                                         : VIEWS_LAYERED;
    return number;
}

// A later row for a location replaces an earlier one.
static void add_variables(Arena *arena, const Options *options, Option option, TargetVariables *variables) {
    OptionRows rows = options_rows(arena, options, option);
    for (const OptionRow *row = rows.items; row < vector_end(&rows); row++) {
        TargetVariable variable = {row->values[0], row->values[1], row->values[2], row->values[3]};
        TargetVariable *same = variables->items;
        while (same < vector_end(variables) && same->location != variable.location)
            same++;
        if (same < vector_end(variables))
            *same = variable;
        else
            vector_push(arena, variables, variable);
    }
}

static void add_masks(Arena *arena, const Options *options, TargetStage *stage) {
    OptionRows rows = options_rows(arena, options, OPTION_MASK_OUTPUT_LOCATION);
    for (const OptionRow *row = rows.items; row < vector_end(&rows); row++)
        vector_push(arena, &stage->masked_outputs, (TargetOutput){false, row->values[0], row->values[1]});
    rows = options_rows(arena, options, OPTION_MASK_OUTPUT_BUILT_IN);
    for (const OptionRow *row = rows.items; row < vector_end(&rows); row++)
        vector_push(arena, &stage->masked_outputs, (TargetOutput){true, spirv_cross_masked_built_in(row)});
}

SpvBuiltIn spirv_cross_masked_built_in(const OptionRow *row) {
    static const SpvBuiltIn choices[] = {SpvBuiltInPosition, SpvBuiltInPointSize, SpvBuiltInClipDistance,
                                         SpvBuiltInCullDistance};
    return choices[row->values[0]];
}

void spirv_cross_state_stage(Arena *arena, const Options *options, Target *target) {
    TargetNumber point_size = spirv_cross_number(options, OPTION_DEFAULT_POINT_SIZE);
    TargetStage *stage = &target->stage;
    *stage = (TargetStage){
        .flips_y = options_get(options, OPTION_FLIP_Y),
        .fixes_clip_space = spirv_cross_number(options, OPTION_FIXUP_CLIP_SPACE),
        .reverses_depth = spirv_cross_number(options, OPTION_REVERSED_DEPTH),
        .omits_rasterization = spirv_cross_number(options, OPTION_DISABLE_RASTERIZATION),
        .rasterizes_only_position = options_get(options, OPTION_AUTO_DISABLE_RASTERIZATION),
        .omits_point_size = spirv_cross_number(options, OPTION_NO_POINT_SIZE),
        .has_point_size = {options_changed(options, OPTION_DEFAULT_POINT_SIZE), point_size.basis},
        .point_size = point_size.value,
        .omits_distance_varyings = options_get(options, OPTION_NO_CLIP_DISTANCE_VARYING),
        .counts_from_zero = options_get(options, OPTION_ZERO_BASED_INDICES),
        .views = views(options),
        .device_index = options_get(options, OPTION_DEVICE_INDEX),
        .omitted_samples = omitted_bits(options, OPTION_FIXED_SAMPLE_MASK),
        .omitted_colors = omitted_bits(options, OPTION_FRAGMENT_OUTPUT_MASK),
        .omits_depth = spirv_cross_number(options, OPTION_NO_FRAGMENT_DEPTH),
        .omits_stencil = spirv_cross_number(options, OPTION_NO_STENCIL_REFERENCE),
        .pads_colors = options_get(options, OPTION_PAD_FRAGMENT_OUTPUT),
        .passes_depth = options_get(options, OPTION_DEPTH_INPUT_ATTACHMENT),
        .forces_sample_rate = spirv_cross_number(options, OPTION_FORCE_SAMPLE_RATE),
        .fetches_attachments = options_get(options, OPTION_FRAMEBUFFER_FETCH),
        .layers_attachments = spirv_cross_number(options, OPTION_ARRAYED_SUBPASS_INPUT),
        .level_as_gradient = spirv_cross_number(options, OPTION_DREF_LOD_AS_GRADIENT),
        .adjusts_cube_gradient = spirv_cross_number(options, OPTION_CUBE_GRADIENT_FIXUP),
        .buffer_index = {[STAGE_BUFFER_VIEWS] = VIEW_BUFFER_INDEX,
                         [STAGE_BUFFER_DRAW] = DRAW_BUFFER_INDEX,
                         [STAGE_BUFFER_REVERSED_VIEWPORTS] = REVERSED_VIEWPORTS_BUFFER_INDEX},
    };
    add_variables(arena, options, OPTION_SHADER_INPUT, &stage->inputs);
    add_variables(arena, options, OPTION_ADD_SHADER_INPUT, &stage->inputs);
    add_variables(arena, options, OPTION_SHADER_OUTPUT, &stage->outputs);
    add_variables(arena, options, OPTION_ADD_SHADER_OUTPUT, &stage->outputs);
    add_masks(arena, options, stage);
}

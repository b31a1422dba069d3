// What naga's options promise, and how its program spells them.
#include "translator/naga/naga.h"

#include "base/text.h"

bool naga_owns_option(Option option) {
    return option >= OPTION_INDEX_POLICY && option <= OPTION_CHECK_DIVISION;
}

bool naga_follows_option(Option option) {
    return naga_owns_option(option) || option == OPTION_VERSION || option == OPTION_FLIP_Y ||
           option == OPTION_MAINTENANCE8;
}

// As wgpu-hal's Metal device has them for a shader that is not trusted, under macOS 14. They are set as if they had
// been given one by one, so that reduction can find which of them a fault needs.
void naga_apply_preset(Options *options) {
    static const struct {
        Option option;
        uint32_t value;
    } rows[] = {{OPTION_VERSION, 30100},
                {OPTION_INDEX_POLICY, BOUNDS_RESTRICTED},
                {OPTION_ZERO_WORKGROUP_MEMORY, 1},
                {OPTION_BOUND_LOOPS, 1},
                {OPTION_CHECK_DIVISION, 1}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!options_given(options, rows[i].option))
            options_set(options, rows[i].option, rows[i].value);
}

// As in naga's program, the policy for indices stands in for one that is not given.
static BoundsPolicy policy(const Options *options, Option option) {
    return options_get(options, options_given(options, option) ? option : OPTION_INDEX_POLICY);
}

TargetSafety naga_safety(const Options *options) {
    return (TargetSafety){
        .buffers = policy(options, OPTION_BUFFER_POLICY),
        .variables = policy(options, OPTION_INDEX_POLICY),
        .texels = policy(options, OPTION_IMAGE_POLICY),
        .zeroes_workgroup_memory = options_get(options, OPTION_ZERO_WORKGROUP_MEMORY),
        .bounds_loops = options_get(options, OPTION_BOUND_LOOPS),
        .checks_division = options_get(options, OPTION_CHECK_DIVISION),
    };
}

Strings naga_program_comment(Arena *arena, const char *file, const Options *options) {
    Text text = {arena};
    uint32_t version = options_get(options, OPTION_VERSION);
    text_format(&text, "#   naga --metal-version %u.%u%s", version / 10000, version / 100 % 100,
                options_get(options, OPTION_FLIP_Y) ? "" : " --keep-coordinate-space");
    for (Option option = OPTION_INDEX_POLICY; option <= OPTION_IMAGE_POLICY; option++)
        if (options_given(options, option))
            text_format(&text, " %s %s", options_flag(option), options_choice(arena, options, option));
    text_format(&text, " %s naga.metal", file);
    Strings lines = {0};
    vector_push(arena, &lines, "# Without mslfuzz, and with made-up bindings and naga's default guards:");
    vector_push(arena, &lines, text_string(&text));
    return lines;
}

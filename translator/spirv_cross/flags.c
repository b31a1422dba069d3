// What the flags of the spirv-cross program are, what they promise, and which go together.
#include "translator/spirv_cross/spirv_cross.h"

#include "translator/naga/naga.h"

static const OptionInfo table[] = {
#define X(name, setting, ...) {__VA_ARGS__},
    TRANSLATOR_OPTIONS(X) NAGA_OPTIONS(X)
#undef X
};

// Flags of the spirv-cross program that make no difference to MSL.
static const struct {
    const char *flag;
    bool has_value;
} idle_flags[] = {
    {"--msl"},
    {"-V"},
    {"--vulkan-semantics"},
    {"--es"},
    {"--no-es"},
    {"--no-420pack-extension"},
    {"--separate-shader-objects"},
    {"--no-support-nonzero-baseinstance"},
    {"--combined-samplers-inherit-bindings"},
    {"--iterations", true},
    {"--force-recompile-max-debug-iterations", true},
};

const OptionInfo *options_info(Option option) {
    return &table[option];
}

int spirv_cross_idle_words(const char *flag) {
    for (size_t i = 0; i < COUNT_OF(idle_flags); i++)
        if (strcmp(flag, idle_flags[i].flag) == 0)
            return 1 + idle_flags[i].has_value;
    return 0;
}

bool spirv_cross_is_refused(const char *flag) {
    return strcmp(flag, "--flatten-ubo") == 0;
}

void spirv_cross_imply(Options *options, Option option) {
    if (option == OPTION_DYNAMIC_BUFFER || option == OPTION_INLINE_UNIFORM_BLOCK)
        options_set(options, OPTION_ARGUMENT_BUFFERS, 1);
}

const char *spirv_cross_legal_values(Option option, uint32_t value) {
    if (option == OPTION_R32UI_ALIGNMENT && (value < 4 || (value & (value - 1))))
        return "a power of two from 4 up";
    if (option == OPTION_FIXED_SUBGROUP_SIZE && (value > 128 || (value & (value - 1))))
        return "a power of two up to 128, or 0";
    if (option == OPTION_VERTEX_INDEX_TYPE && value > 2)
        return "0 (no indices), 1 (16 bits) or 2 (32 bits)";
    return option == OPTION_ARGUMENT_BUFFER_TIER && value > 2 ? "0 (tier 1) or 1 (tier 2)" : NULL;
}

TargetNumber spirv_cross_number(const Options *options, Option option) {
    return (TargetNumber){options_get(options, option), options_given(options, option) ? BASIS_STATED : BASIS_DEFAULT};
}

Target *options_target(Arena *arena, const Options *options) {
    Target *target = arena_new(arena, Target);
    *target = (Target){
        .version = spirv_cross_number(options, OPTION_VERSION),
        .ios = options_get(options, OPTION_IOS),
        .has_maintenance8 = options_get(options, OPTION_MAINTENANCE8),
        .guards_discarded_stores = options_get(options, OPTION_CHECK_DISCARDED_STORES),
        .safety = naga_safety(options),
        .omits_texture_fences = options_get(options, OPTION_NO_TEXTURE_FENCES),
    };
    spirv_cross_state_resources(arena, options, target);
    spirv_cross_state_stage(arena, options, target);
    spirv_cross_state_tessellation(arena, options, target);
    spirv_cross_state_dispatch(arena, options, target);
    OptionRows fixed = options_rows(arena, options, OPTION_SPEC_CONSTANT);
    for (const OptionRow *row = fixed.items; row < vector_end(&fixed); row++)
        vector_push(arena, &target->specializations,
                    (TargetSpecialization){row->values[0], arena_format(arena, "%s", strchr(row->words[0], '=') + 1)});
    for (Option option = 0; option < OPTION_COUNT; option++) {
        const OptionInfo *info = &table[option];
        if (!info->is_executed && options_changed(options, option))
            vector_push(arena, &target->unexecuted,
                        (TargetUnmodelled){info->flag, info->stages ? info->stages : STAGES_ALL});
    }
    return target;
}

// Varies the translation options that a module carries, keeping to sets that a translator can accept.
#include "fuzzers/mutate/operators.h"

// A string that cannot be read counts as none, and is replaced.
static Options stored_options(const SpirvModule *module) {
    Options options = {0};
    return options_from_module(module, &options, NULL) ? options : (Options){0};
}

static uint32_t topics_of(const Analysis *analysis) {
    static const struct {
        Features features;
        uint32_t topic;
    } rows[] = {
        {FEATURES_IMAGE, TOPIC_IMAGE},
        {FEATURE(IMAGE_1D), TOPIC_IMAGE_1D},
        {FEATURE(IMAGE_2D), TOPIC_IMAGE_2D},
        {FEATURE(IMAGE_BUFFER), TOPIC_TEXEL_BUFFER},
        {FEATURE(DISCARD) | FEATURE(DEMOTE), TOPIC_DISCARD},
        {FEATURE(DEVICE_ADDRESS), TOPIC_DEVICE_ADDRESS},
        {FEATURE(DESCRIPTOR_TABLE), TOPIC_DESCRIPTOR_TABLE},
    };
    bool pushes = spirv_find_global(analysis->module, SpvOpVariable, SPIRV_WORDS(SpvStorageClassPushConstant));
    uint32_t topics = pushes ? TOPIC_PUSH_CONSTANTS : 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        topics |= analysis->features & rows[i].features ? rows[i].topic : 0;
    return topics;
}

// An option is seldom changed in a module to which it does not matter.
static uint32_t weight_of(const Mutation *mutation, Option option, uint32_t topics) {
    const OptionInfo *info = options_info(option);
    if (!info->weight || !options_belongs(option, mutation->settings->dialect) ||
        options_given(&mutation->settings->fixed, option))
        return 0;
    return !info->topics || (info->topics & topics) ? 16 * info->weight : 1;
}

bool operator_change_option(Mutation *mutation) {
    uint32_t total = 0, topics = topics_of(&mutation->analysis);
    for (Option option = 0; option < OPTION_COUNT; option++)
        total += weight_of(mutation, option, topics);
    if (!total)
        return false;
    Option option = 0;
    for (uint32_t drawn = mutation_below(mutation, total); drawn >= weight_of(mutation, option, topics); option++)
        drawn -= weight_of(mutation, option, topics);
    const OptionInfo *info = options_info(option);
    Options options = stored_options(mutation->module);
    uint32_t old = options_get(&options, option);
    if (info->value_count)
        options_set(&options, option, info->values[mutation_below(mutation, info->value_count)]);
    else if (old)
        options_clear(&options, option);
    else
        options_set(&options, option, 1);
    options_to_module(mutation->module, &options);
    return options_get(&options, option) != old;
}

static bool has_image_array(const Analysis *analysis) {
    for (uint32_t i = 0; i < analysis->globals.count; i++) {
        const SpirvInstruction *pointer = spirv_pointer_type(analysis->module, analysis->globals.items[i]);
        if (pointer && OPERAND(pointer, storage_class) == SpvStorageClassUniformConstant &&
            spirv_opcode_of(analysis->module, OPERAND(pointer, pointee)) != SpvOpTypeImage)
            return true;
    }
    return false;
}

// The first version of Metal that has all that the module uses.
static uint32_t needed_version(const Analysis *analysis) {
    if (analysis->stage != SpvExecutionModelGLCompute && (analysis->features & FEATURE(BARRIER)))
        return 30200;
    if ((analysis->features & (FEATURE(DESCRIPTOR_ARRAY) | FEATURE(DESCRIPTOR_TABLE))) && has_image_array(analysis))
        return 30100;
    if (analysis->features & (FEATURE(FLOAT_ATOMIC) | FEATURE(DESCRIPTOR_TABLE)))
        return 30000;
    if (analysis->features & FEATURE(WIDE_ATOMIC))
        return 20400;
    if ((analysis->features & (FEATURE(DEVICE_ADDRESS) | FEATURE(WIDE))) ||
        analysis->stage == SpvExecutionModelFragment)
        return 20300;
    return analysis->features & FEATURE(DESCRIPTOR_ARRAY) ? 20000 : 0;
}

void mutation_settle_options(Mutation *mutation) {
    const Options *fixed = &mutation->settings->fixed;
    const Options stored = stored_options(mutation->module);
    Options options = stored;
    options_merge(&options, fixed);
    uint32_t for_options = options_reconcile(&options, fixed, topics_of(&mutation->analysis));
    uint32_t for_module = needed_version(&mutation->analysis);
    // Now and then the version stays too low: a translator must then refuse, and not emit what Metal lacks.
    uint32_t needed = for_options > for_module ? for_options : for_module;
    if (options_get(&options, OPTION_VERSION) < needed && mutation_percent(mutation, 92))
        options_set(&options, OPTION_VERSION, needed);
    options_merge(&options, fixed);
    if (!options_equal(&options, &stored))
        options_to_module(mutation->module, &options);
}

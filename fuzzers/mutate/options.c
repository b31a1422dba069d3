// Varies the translation options that a module carries, keeping to sets that a translator can accept.
#include "fuzzers/mutate/operators.h"

enum { VALUE_LIMIT = 12 };

typedef struct {
    Option option;
    uint32_t weight;
    Features relevant; // the option is seldom changed in a module that has none of these; 0 for any module
    uint32_t value_count;
    uint32_t values[VALUE_LIMIT]; // a switch has none
} Choice;

#define FRAGMENT_FEATURES (FEATURE(DISCARD) | FEATURE(DEMOTE))

static const Choice choices[] = {
    {OPTION_VERSION, 30, 0, 12, {10200, 20000, 20100, 20300, 20400, 30000, 30000, 30100, 30100, 30100, 30200, 40000}},
    {OPTION_IOS, 2},
    {OPTION_TEXTURE_BUFFER_NATIVE, 14, FEATURE(IMAGE_BUFFER)},
    {OPTION_TEXTURE_1D_AS_2D, 14, FEATURE(IMAGE_1D)},
    {OPTION_R32UI_ALIGNMENT, 4, FEATURE(IMAGE_2D), 3, {16, 64, 256}},
    {OPTION_R32UI_ALIGNMENT_CONSTANT, 1, FEATURE(IMAGE_2D), 2, {1000, 65535}},
    {OPTION_ARGUMENT_BUFFERS, 8},
    {OPTION_ARGUMENT_BUFFER_TIER, 2, 0, 2, {0, 1}},
    {OPTION_FORCE_ACTIVE_RESOURCES, 1},
    {OPTION_DECORATION_BINDING, 2},
    {OPTION_CHECK_DISCARDED_STORES, 30, FRAGMENT_FEATURES},
    {OPTION_NO_MANUAL_HELPER_UPDATES, 4, FRAGMENT_FEATURES},
    {OPTION_FORCE_FRAGMENT_EXECUTION, 3, FRAGMENT_FEATURES},
    {OPTION_PAD_FRAGMENT_OUTPUT, 3, FRAGMENT_FEATURES},
    {OPTION_NO_TEXTURE_FENCES, 1, FEATURES_IMAGE},
    {OPTION_FORCE_NATIVE_ARRAYS, 2},
    {OPTION_REPLACE_RECURSIVE_INPUTS, 2, FEATURE(DEVICE_ADDRESS)},
    {OPTION_FORCE_TEMPORARY, 2},
    {OPTION_ZERO_INITIALIZE, 1},
    {OPTION_NO_QUALIFIER_DEDUCTION, 1, FEATURES_IMAGE},
    {OPTION_DISCRETE_SETS, 1, 0, 2, {1, 2}},
    {OPTION_DEVICE_SETS, 1, 0, 3, {1, 2, 3}},
};

// A string that cannot be read counts as none, and is replaced.
static Options stored_options(const SpirvModule *module) {
    Options options = {0};
    return options_from_module(module, &options, NULL) ? options : (Options){0};
}

static uint32_t weight_of(const Mutation *mutation, const Choice *choice) {
    if (options_given(&mutation->settings->fixed, choice->option))
        return 0;
    return !choice->relevant || (choice->relevant & mutation->analysis.features) ? 16 * choice->weight : 1;
}

bool operator_change_option(Mutation *mutation) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < COUNT_OF(choices); i++)
        total += weight_of(mutation, &choices[i]);
    if (!total)
        return false;
    const Choice *choice = choices;
    for (uint32_t drawn = mutation_below(mutation, total); drawn >= weight_of(mutation, choice); choice++)
        drawn -= weight_of(mutation, choice);
    Options options = stored_options(mutation->module);
    uint32_t old = options_get(&options, choice->option);
    if (choice->value_count)
        options_set(&options, choice->option, choice->values[mutation_below(mutation, choice->value_count)]);
    else if (old)
        options_clear(&options, choice->option);
    else
        options_set(&options, choice->option, 1);
    options_to_module(mutation->module, &options);
    return options_get(&options, choice->option) != old;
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

static bool takes_unbound_index(const Analysis *analysis) {
    return spirv_find_global(analysis->module, SpvOpVariable, SPIRV_WORDS(SpvStorageClassPushConstant));
}

// The first version of Metal that has all that the module and its options use.
static uint32_t needed_version(const Analysis *analysis, const Options *options) {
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
    if (options_get(options, OPTION_TEXTURE_BUFFER_NATIVE))
        return 20100;
    bool bindless = options_get(options, OPTION_ARGUMENT_BUFFERS) || (analysis->features & FEATURE(DESCRIPTOR_ARRAY));
    return bindless || options_get(options, OPTION_IOS) ? 20000 : 0;
}

void mutation_settle_options(Mutation *mutation) {
    const Options *fixed = &mutation->settings->fixed;
    const Options stored = stored_options(mutation->module);
    Options options = stored;
    options_merge(&options, fixed);
    // Bindings would be the ids in an argument buffer, where an emulated image needs two.
    if (options_get(&options, OPTION_ARGUMENT_BUFFERS) && options_get(&options, OPTION_DECORATION_BINDING))
        options_clear(&options, options_given(fixed, OPTION_DECORATION_BINDING) ? OPTION_ARGUMENT_BUFFERS
                                                                                : OPTION_DECORATION_BINDING);
    // SPIRV-Cross leaves it to the author to keep clear of the indices that it picks itself.
    if (options_get(&options, OPTION_DECORATION_BINDING) && takes_unbound_index(&mutation->analysis))
        options_clear(&options, OPTION_DECORATION_BINDING);
    // A runtime array of descriptors needs tier 2. Inside an argument buffer it needs its length too, from the
    // pipeline.
    if (mutation->analysis.features & FEATURE(DESCRIPTOR_TABLE)) {
        options_set(&options, OPTION_ARGUMENT_BUFFER_TIER, 1);
        options_clear(&options, OPTION_ARGUMENT_BUFFERS);
    }
    // Tier 1 on iOS has no writable textures.
    if (options_get(&options, OPTION_ARGUMENT_BUFFERS) && options_get(&options, OPTION_IOS))
        options_set(&options, OPTION_ARGUMENT_BUFFER_TIER, 1);
    // Now and then the version stays too low: a translator must then refuse, and not emit what Metal lacks.
    uint32_t needed = needed_version(&mutation->analysis, &options);
    if (options_get(&options, OPTION_VERSION) < needed && mutation_percent(mutation, 92))
        options_set(&options, OPTION_VERSION, needed);
    options_merge(&options, fixed);
    if (options.given != stored.given || memcmp(options.values, stored.values, sizeof options.values) != 0)
        options_to_module(mutation->module, &options);
}

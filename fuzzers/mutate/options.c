// Varies the translation options that a module carries, keeping to sets that a translator can accept.
#include "fuzzers/mutate/operators.h"

#include "base/text.h"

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
        {FEATURE(STORAGE_IMAGE), TOPIC_IMAGE},
        {FEATURE(STORAGE_IMAGE) | FEATURE(FETCH), TOPIC_TEXEL_BUFFER},
        {FEATURES_TEXTURE, TOPIC_SAMPLING | TOPIC_IMAGE_1D},
        {FEATURE(DEPTH_IMAGE), TOPIC_DEPTH_IMAGE},
        {FEATURE(ATTACHMENT), TOPIC_ATTACHMENT | TOPIC_VIEW},
        {FEATURE(VIEW), TOPIC_VIEW},
        {FEATURES_SUBGROUP, TOPIC_SUBGROUP},
        {FEATURE(REDUCTION), TOPIC_REDUCTION},
        {FEATURE(FLOAT_MATH) | FEATURE(STANDARD_MATH) | FEATURE(MATRIX), TOPIC_FLOAT},
        {FEATURE(VARYING), TOPIC_VARYING},
        {FEATURE(BUILT_IN) | FEATURE(DISTANCE), TOPIC_BUILT_IN},
        {FEATURE(WHOLE), TOPIC_ARRAY},
    };
    bool pushes = spirv_find_global(analysis->module, SpvOpVariable, SPIRV_WORDS(SpvStorageClassPushConstant));
    uint32_t topics =
        (pushes ? TOPIC_PUSH_CONSTANTS : 0) | (analysis->features & FEATURE(ATOMIC) ? 0 : TOPIC_NO_ATOMICS);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        topics |= analysis->features & rows[i].features ? rows[i].topic : 0;
    return topics;
}

// An option is seldom changed in a module to which it does not matter, and never in one with atomics.
static uint32_t weight_of(const Mutation *mutation, Option option, uint32_t topics) {
    const OptionDrawing *info = options_drawing(option);
    StageSet stages = info->stages ? info->stages : options_info(option)->stages;
    if (!info->weight || !options_belongs(option, mutation->settings->dialect) ||
        options_given(&mutation->settings->fixed, option) ||
        (stages && !(stages & target_stage_set(mutation->analysis.stage))))
        return 0;
    uint32_t wanted = info->topics & ~TOPIC_NO_ATOMICS;
    bool matters = (!wanted || (wanted & topics)) && !(info->topics & TOPIC_NO_ATOMICS & ~topics);
    bool is_favoured = (info->favoured_by & topics) && (topics & TOPIC_NO_ATOMICS);
    return matters ? (is_favoured ? 96 : 16) * info->weight : !!(topics & TOPIC_NO_ATOMICS);
}

// Whether a row with a SET and a BINDING may name the variable.
static bool is_subject(Mutation *mutation, OptionSubject subject, uint32_t variable) {
    SpvStorageClass storage = spirv_storage_class(mutation->module, variable);
    uint32_t type = spirv_pointee(mutation->module, variable);
    if (subject == SUBJECT_UNIFORM_BLOCK)
        return storage == SpvStorageClassUniform && spirv_decoration(mutation->module, type, SpvDecorationBlock, NULL);
    return (storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer) &&
           spirv_opcode_of(mutation->module, type) != SpvOpTypeRuntimeArray;
}

static uint32_t decoration_of(const SpirvModule *module, uint32_t variable, SpvDecoration decoration) {
    uint32_t value = 0;
    spirv_decoration(module, variable, decoration, &value);
    return value;
}

// A field's word, by its name, which runs to the next space. `descriptor` is the row's subject, if it has one.
static const char *field_word(Mutation *mutation, const char *field, uint32_t descriptor) {
    Arena *arena = mutation->module->arena;
    size_t length = strcspn(field, " ");
    uint32_t seen = 0, number = mutation_below(mutation, 4);
    const char *chosen = NULL;
    for (const char *choice = field; memchr(field, '|', length) && choice < field + length;
         choice += strcspn(choice, "| ") + 1)
        chosen = mutation_below(mutation, ++seen) ? chosen : choice;
    if (chosen)
        return arena_string(arena, chosen, strcspn(chosen, "| "));
    if (text_starts_with(field, "NAME"))
        return "Other";
    if (descriptor)
        number = decoration_of(mutation->module, descriptor,
                               field[0] == 'S' ? SpvDecorationDescriptorSet : SpvDecorationBinding);
    else if (text_starts_with(field, "COMPONENT"))
        number = mutation_percent(mutation, 85) ? 0 : number;
    return arena_format(arena, "%u", number + text_starts_with(field, "SIZE"));
}

static void add_row(Mutation *mutation, Options *options, Option option) {
    const OptionInfo *info = options_info(option);
    OptionSubject subject = options_drawing(option)->subject;
    const char *words[OPTION_FIELD_LIMIT + 1] = {info->flag};
    uint32_t count = 1, descriptor = 0, seen = 0;
    for (uint32_t i = 0; subject && i < mutation->analysis.globals.count; i++)
        if (is_subject(mutation, subject, mutation->analysis.globals.items[i]) && !mutation_below(mutation, ++seen))
            descriptor = mutation->analysis.globals.items[i];
    for (const char *field = info->fields; *field; field += strcspn(field, " "), field += *field == ' ')
        words[count++] = field_word(mutation, field, descriptor);
    if (descriptor || !subject)
        options_parse(options, words, count, NULL);
}

// A binding outlives its variable, and may come to be another's.
static bool rows_have_subjects(Mutation *mutation, const Options *options, Option option) {
    const SpirvModule *module = mutation->module;
    OptionRows rows = options_rows(module->arena, options, option);
    uint32_t found = 0;
    for (const OptionRow *row = rows.items; row < vector_end(&rows); row++) {
        bool has_subject = false;
        SPIRV_FOR_EACH (position, variable, &module->instructions, SpvOpVariable)
            has_subject |= is_subject(mutation, options_drawing(option)->subject, variable->id) &&
                           decoration_of(module, variable->id, SpvDecorationDescriptorSet) == row->values[0] &&
                           decoration_of(module, variable->id, SpvDecorationBinding) == row->values[1];
        found += has_subject;
    }
    return found == rows.count;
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
    const OptionDrawing *info = options_drawing(option);
    Options options = stored_options(mutation->module);
    uint32_t old = options_get(&options, option);
    if (options_info(option)->form == FORM_FIELDS &&
        (!old || (!info->subject && old < 3 && mutation_percent(mutation, 60))))
        add_row(mutation, &options, option);
    else if (info->value_count)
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
    Features features = analysis->features;
    uint32_t version = features_version(features), least = 0;
    if ((features & (FEATURE(VERTEX) | FEATURE(FRAGMENT))) && (features & FEATURE(BARRIER)))
        least = 30200;
    else if ((features & FEATURE(ATOMIC)) && (features & (FEATURE(DESCRIPTOR_ARRAY) | FEATURE(DESCRIPTOR_TABLE))) &&
             has_image_array(analysis))
        least = 30100;
    else if ((features & FEATURE(FRAGMENT)) && (features & (FEATURE(ATOMIC) | FEATURE(SUBGROUP) | FEATURE(REDUCTION))))
        least = 20300;
    else if (spirv_find_global(analysis->module, SpvOpCapability, SPIRV_WORDS(SpvCapabilityMinLod)) ||
             (features & FEATURE(IMAGE_QUERY)))
        least = 20200;
    else if (!(features & (FEATURE(ATOMIC) | FEATURE(COMPUTE))))
        least = 20100; // before that, a vertex function that writes to memory has no outputs
    return version > least ? version : least;
}

void mutation_settle_options(Mutation *mutation) {
    const Options *fixed = &mutation->settings->fixed;
    const Options stored = stored_options(mutation->module);
    Options options = stored;
    for (Option option = 0; options.row_bytes && option < OPTION_COUNT; option++)
        if (options_drawing(option)->subject && !rows_have_subjects(mutation, &options, option))
            options_clear(&options, option);
    options_merge(&options, fixed);
    uint32_t for_options = options_reconcile(&options, fixed, topics_of(&mutation->analysis));
    uint32_t for_module = needed_version(&mutation->analysis);
    // Now and then the version stays too low: a translator must then refuse, and not emit what Metal lacks.
    uint32_t needed = for_options > for_module ? for_options : for_module;
    if (options_get(&options, OPTION_VERSION) < needed && mutation_percent(mutation, 97))
        options_set(&options, OPTION_VERSION, needed);
    options_merge(&options, fixed);
    if (!options_equal(&options, &stored))
        options_to_module(mutation->module, &options);
}

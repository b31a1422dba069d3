// Parsing, printing and storing translation options.
#include "translator/options.h"

#include "base/process.h"
#include "base/text.h"
#include "spirv/edit.h"
#include "translator/spirv_cross/spirv_cross.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

_Static_assert(OPTION_COUNT <= 64, "Options.given has a bit for each option");

static const char marker[] = "mslfuzz:";

static bool is_set_list(Option option) {
    return options_info(option)->form == FORM_SETS;
}

bool options_takes_value(Option option) {
    return options_info(option)->form != FORM_SWITCH;
}

const char *options_flag(Option option) {
    return options_info(option)->flag;
}

bool options_given(const Options *options, Option option) {
    return options->given >> option & 1;
}

uint32_t options_get(const Options *options, Option option) {
    return options_given(options, option) ? options->values[option] : options_info(option)->initial;
}

void options_set(Options *options, Option option, uint32_t value) {
    options->values[option] = value;
    options->given |= UINT64_C(1) << option;
}

void options_clear(Options *options, Option option) {
    options->values[option] = 0;
    options->given &= ~(UINT64_C(1) << option);
}

void options_merge(Options *options, const Options *overrides) {
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (options_given(overrides, option))
            options_set(options, option, overrides->values[option]);
}

static bool parse_number(const char *text, uint32_t *value) {
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    *value = (uint32_t)number;
    return isdigit((unsigned char)*text) && !*end && !errno && number <= UINT32_MAX;
}

// Older series are closed. The newest may still grow, and the one after it may have come out since this was written.
static bool may_exist(uint32_t version) {
    static const uint32_t last_minors[] = {[1] = 2, [2] = 4, [3] = 2};
    uint32_t major = version / 10000, minor = version / 100 % 100;
    return major < COUNT_OF(last_minors) ? minor <= last_minors[major]
                                         : major <= TARGET_NEWEST_MSL / 10000 + 1 && minor <= 9;
}

bool options_parse_version(const char *text, uint32_t *version, Error *error) {
    if (strlen(text) == 3 && isdigit((unsigned char)text[0]) && text[1] == '.' && isdigit((unsigned char)text[2]))
        *version = (text[0] - '0') * 10000 + (text[2] - '0') * 100;
    else if (!parse_number(text, version))
        *version = 0;
    if (*version < 10000 || *version >= 100000)
        return error_set(error, "--msl-version takes a version such as 3.1 or 30100, not '%s'", text);
    return may_exist(*version) ||
           error_set(error, "there is no MSL %u.%u; --msl-version takes 1.0 to 1.2, 2.0 to 2.4, 3.0 to 3.2, 4.x or 5.x",
                     *version / 10000, *version / 100 % 100);
}

static bool parse_value(Option option, const char *text, uint32_t *value, Error *error) {
    if (option == OPTION_VERSION)
        return options_parse_version(text, value, error);
    if (!parse_number(text, value))
        return error_set(error, "%s takes a number, not '%s'", options_flag(option), text);
    const char *legal =
        is_set_list(option) && *value >= 32 ? "a descriptor set below 32" : spirv_cross_legal_values(option, *value);
    return !legal || error_set(error, "%s takes %s, not %s", options_flag(option), legal, text);
}

int options_parse(Options *options, const char *const *words, uint32_t count, Error *error) {
    if (count == 0)
        return 0;
    if (spirv_cross_is_idle(words[0]))
        return 1;
    Option option = 0;
    while (option < OPTION_COUNT && strcmp(words[0], options_flag(option)) != 0)
        option++;
    bool is_preset = strcmp(words[0], "--preset") == 0;
    if (option == OPTION_COUNT && !is_preset) {
        if (!spirv_cross_is_refused(words[0]))
            return 0;
        error_set(error,
                  "%s cannot be honoured: it changes the shader's meaning or interface in a way that mslfuzz does not "
                  "model; leave it out",
                  words[0]);
        return -1;
    }
    if (!is_preset && !options_takes_value(option)) {
        options_set(options, option, 1);
        return 1;
    }
    if (count < 2) {
        error_set(error, "%s needs a value", words[0]);
        return -1;
    }
    if (is_preset)
        return spirv_cross_apply_preset(options, words[1], error) ? 2 : -1;
    uint32_t value;
    if (!parse_value(option, words[1], &value, error))
        return -1;
    options_set(options, option, is_set_list(option) ? options->values[option] | 1U << value : value);
    return 2;
}

static void push_option(Arena *arena, Strings *words, Option option, uint32_t value) {
    vector_push(arena, words, options_flag(option));
    if (options_takes_value(option))
        vector_push(arena, words, arena_format(arena, "%u", value));
}

Strings options_words(Arena *arena, const Options *options) {
    Strings words = {0};
    vector_push(arena, &words, "--msl");
    for (Option option = 0; option < OPTION_COUNT; option++) {
        if (!options_given(options, option) || !(options_takes_value(option) || options->values[option]))
            continue;
        if (!is_set_list(option))
            push_option(arena, &words, option, options->values[option]);
        else
            for (uint32_t sets = options->values[option]; sets; sets &= sets - 1)
                push_option(arena, &words, option, __builtin_ctz(sets));
    }
    return words;
}

const char *options_string(Arena *arena, const Options *options) {
    Strings words = options_words(arena, options);
    Text text = {arena};
    for (uint32_t i = 0; i < words.count; i++) {
        text_append(&text, i ? " " : "");
        text_append(&text, words.items[i]);
    }
    return text_string(&text);
}

// The position of the options string, or the number of instructions.
static uint32_t find_carried(const SpirvModule *module) {
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->opcode == SpvOpTypeVoid)
            break;
        if (instruction->opcode == SpvOpSourceExtension &&
            strncmp(spirv_string(instruction, 0), marker, strlen(marker)) == 0)
            return i;
    }
    return module->instructions.count;
}

bool options_from_module(const SpirvModule *module, Options *options, Error *error) {
    uint32_t position = find_carried(module);
    if (position == module->instructions.count)
        return true;
    Arena scratch = {0};
    Strings words = {0};
    bool parsed =
        process_split(&scratch, spirv_string(module->instructions.items[position], 0) + strlen(marker), &words, error);
    for (uint32_t i = 0; parsed && i < words.count;) {
        int taken = options_parse(options, words.items + i, words.count - i, error);
        parsed = taken > 0 || (taken == 0 && error_set(error, "unknown option '%s'", words.items[i]));
        i += taken;
    }
    arena_free(&scratch);
    return parsed || error_prefix(error, "the options that the module carries");
}

void options_to_module(SpirvModule *module, const Options *options) {
    for (uint32_t position; (position = find_carried(module)) < module->instructions.count;)
        spirv_remove(module, position, 1);
    if (!options->given)
        return;
    SpirvInstruction *carrier = spirv_make(module, SpvOpSourceExtension, 0, NULL, 0);
    spirv_append_string(module, carrier,
                        arena_format(module->arena, "%s %s", marker, options_string(module->arena, options)));
    spirv_declare(module, carrier);
}

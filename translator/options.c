// Parsing, printing and storing translation options.
#include "translator/options.h"

#include "base/process.h"
#include "base/text.h"
#include "spirv/edit.h"
#include "translator/naga/naga.h"
#include "translator/spirv_cross/spirv_cross.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

_Static_assert(OPTION_COUNT <= UINT8_MAX, "a row names its option in a byte");

static const char marker[] = "mslfuzz:";

const char *options_value_names(Option option) {
    static const char *const names[] = {
        [FORM_SWITCH] = "", [FORM_NUMBER] = "N", [FORM_MASK] = "HEX",
        [FORM_FLOAT] = "X", [FORM_SETS] = "SET", [FORM_PRESET] = ("moltenvk|" NAGA_PRESET)};
    const OptionInfo *info = options_info(option);
    return info->fields ? info->fields : option == OPTION_VERSION ? "3.1|30100" : names[info->form];
}

static uint32_t field_count(Option option) {
    const char *names = options_value_names(option);
    uint32_t count = *names != '\0';
    for (; *names; names++)
        count += *names == ' ';
    return count;
}

const char *options_flag(Option option) {
    return options_info(option)->flag;
}

bool options_belongs(Option option, Dialect dialect) {
    return dialect == DIALECT_NAGA ? naga_follows_option(option) : !naga_owns_option(option);
}

void options_keep_dialect(Options *options, Dialect dialect) {
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (options_given(options, option) && !options_belongs(option, dialect))
            options_clear(options, option);
}

const char *options_choice(Arena *arena, const Options *options, Option option) {
    const char *choice = options_info(option)->fields;
    for (uint32_t before = options_get(options, option); before; before--)
        choice += strcspn(choice, "|") + 1;
    return arena_string(arena, choice, strcspn(choice, "|"));
}

bool options_given(const Options *options, Option option) {
    return options->given[option];
}

uint32_t options_given_count(const Options *options) {
    uint32_t count = 0;
    for (Option option = 0; option < OPTION_COUNT; option++)
        count += options->given[option];
    return count;
}

bool options_changed(const Options *options, Option option) {
    return options->given[option] && options->values[option] != options_info(option)->initial;
}

bool options_equal(const Options *left, const Options *right) {
    return memcmp(left->given, right->given, sizeof left->given) == 0 &&
           memcmp(left->values, right->values, sizeof left->values) == 0 && left->row_bytes == right->row_bytes &&
           memcmp(left->rows, right->rows, left->row_bytes) == 0;
}

uint32_t options_get(const Options *options, Option option) {
    return options_given(options, option) ? options->values[option] : options_info(option)->initial;
}

void options_set(Options *options, Option option, uint32_t value) {
    options->values[option] = value;
    options->given[option] = true;
    options->from_preset[option] = false;
}

static Option row_option(const char *row) {
    return (unsigned char)*row;
}

static uint32_t row_size(const char *row) {
    const char *end = row + 1;
    for (uint32_t left = field_count(row_option(row)); left; left--)
        end += strlen(end) + 1;
    return end - row;
}

void options_clear(Options *options, Option option) {
    options->values[option] = 0;
    options->given[option] = options->from_preset[option] = false;
    for (uint32_t at = 0; at < options->row_bytes;) {
        char *row = options->rows + at;
        uint32_t size = row_size(row);
        if (row_option(row) != option) {
            at += size;
            continue;
        }
        options->row_bytes -= size;
        memmove(row, row + size, options->row_bytes - at);
    }
}

bool options_merge(Options *options, const Options *overrides) {
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (options_given(overrides, option))
            options_clear(options, option);
    if (options->row_bytes + overrides->row_bytes > OPTION_ROW_BYTES)
        return false;
    for (Option option = 0; option < OPTION_COUNT; option++) {
        if (options_given(overrides, option)) {
            options_set(options, option, overrides->values[option]);
            options->from_preset[option] = overrides->from_preset[option];
        }
    }
    memcpy(options->rows + options->row_bytes, overrides->rows, overrides->row_bytes);
    options->row_bytes += overrides->row_bytes;
    return true;
}

static bool parse_digits(const char *text, int base, uint32_t *value) {
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, base);
    *value = (uint32_t)number;
    return isxdigit((unsigned char)*text) && end > text && !*end && !errno && number <= UINT32_MAX;
}

static bool parse_number(const char *text, uint32_t *value) {
    return parse_digits(text, 10, value);
}

static bool parse_float(const char *text, uint32_t *bits) {
    char *end;
    float number = strtof(text, &end);
    memcpy(bits, &number, sizeof number);
    return end > text && !*end && isfinite(number);
}

static bool is_identifier(const char *text) {
    const char *end = text;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return end > text && !*end;
}

// Whether the value suits the constant is seen only with the module.
static bool parse_assignment(const char *text, uint32_t *id) {
    char digits[11];
    size_t length = strcspn(text, "=");
    if (!text[length] || length >= sizeof digits)
        return false;
    *stpncpy(digits, text, length) = '\0';
    const char *value = text + length + 1;
    char *end;
    strtod(value, &end);
    bool is_number = end > value && !*end && !isspace((unsigned char)*value);
    return parse_number(digits, id) && (is_number || !strcmp(value, "true") || !strcmp(value, "false"));
}

// `field` runs to the next space.
static bool parse_field(const char *field, const char *text, uint32_t *value) {
    static const char name[] = "NAME";
    size_t length = strcspn(field, " "), ending = sizeof name - 1;
    *value = 0;
    if (length >= ending && strncmp(field + length - ending, name, ending) == 0)
        return is_identifier(text);
    if (memchr(field, '=', length))
        return parse_assignment(text, value);
    if (!memchr(field, '|', length))
        return parse_number(text, value);
    for (const char *choice = field; choice < field + length; choice += strcspn(choice, "| ") + 1, ++*value)
        if (strlen(text) == strcspn(choice, "| ") && text_starts_with(choice, text))
            return true;
    return false;
}

// The position of the first word that is wrong, or the number of fields.
static uint32_t parse_row(Option option, OptionRow *row) {
    const char *field = options_info(option)->fields;
    uint32_t i = 0;
    while (i < field_count(option) && parse_field(field, row->words[i], &row->values[i])) {
        field += strcspn(field, " ") + 1;
        i++;
    }
    return i;
}

OptionRows options_rows(Arena *arena, const Options *options, Option option) {
    OptionRows rows = {0};
    for (const char *at = options->rows; at < options->rows + options->row_bytes; at += row_size(at)) {
        if (row_option(at) != option)
            continue;
        OptionRow row = {.words = {at + 1}};
        for (uint32_t i = 1; i < field_count(option); i++)
            row.words[i] = row.words[i - 1] + strlen(row.words[i - 1]) + 1;
        parse_row(option, &row);
        vector_push(arena, &rows, row);
    }
    return rows;
}

static bool add_row(Options *options, Option option, const char *const *words, Error *error) {
    OptionRow row = {0};
    uint32_t count = field_count(option), size = 1;
    for (uint32_t i = 0; i < count; i++) {
        row.words[i] = words[i];
        size += strnlen(words[i], OPTION_ROW_BYTES) + 1;
    }
    uint32_t wrong = parse_row(option, &row);
    if (wrong < count)
        return error_set(error, "%s takes %s, and '%s' does not fit", options_flag(option), options_value_names(option),
                         words[wrong]);
    if (options->row_bytes + size > OPTION_ROW_BYTES)
        return error_set(error, "%s: the values of repeated options are over the limit of %d bytes",
                         options_flag(option), OPTION_ROW_BYTES);
    char *end = options->rows + options->row_bytes;
    *end++ = (char)option;
    for (uint32_t i = 0; i < count; i++)
        end = stpcpy(end, words[i]) + 1;
    options->row_bytes += size;
    options_set(options, option, options->values[option] + 1);
    return true;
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
    OptionForm form = options_info(option)->form;
    if (form == FORM_CHOICE)
        return parse_field(options_value_names(option), text, value) ||
               error_set(error, "%s takes %s, not '%s'", options_flag(option), options_value_names(option), text);
    if (!(form == FORM_FLOAT ? parse_float(text, value) : parse_digits(text, form == FORM_MASK ? 16 : 10, value)))
        return error_set(error, "%s takes a %snumber, not '%s'", options_flag(option),
                         form == FORM_MASK ? "hexadecimal " : "", text);
    const char *legal =
        form == FORM_SETS && *value >= 32 ? "a descriptor set below 32" : spirv_cross_legal_values(option, *value);
    return !legal || error_set(error, "%s takes %s, not %s", options_flag(option), legal, text);
}

static bool store(Options *options, Option option, const char *const *values, Error *error) {
    OptionForm form = options_info(option)->form;
    uint32_t value = 1;
    if (form == FORM_FIELDS)
        return add_row(options, option, values, error);
    if (form == FORM_PRESET && strcmp(values[0], NAGA_PRESET) == 0) {
        naga_apply_preset(options);
        return true;
    }
    if (form == FORM_PRESET)
        return spirv_cross_apply_preset(options, values[0], error);
    if (form != FORM_SWITCH && !parse_value(option, values[0], &value, error))
        return false;
    options_set(options, option, form == FORM_SETS ? options->values[option] | 1U << value : value);
    return true;
}

static bool has_values(const char *flag, uint32_t wanted, uint32_t count, const char *names, Error *error) {
    return count >= wanted || (wanted == 1 ? error_set(error, "%s needs a value", flag)
                                           : error_set(error, "%s needs %u values: %s", flag, wanted, names));
}

int options_parse(Options *options, const char *const *words, uint32_t count, Error *error) {
    if (count == 0)
        return 0;
    const char *flag = words[0];
    for (Option option = 0; option < OPTION_COUNT; option++) {
        if (strcmp(flag, options_flag(option)) != 0)
            continue;
        uint32_t wanted = field_count(option);
        if (!has_values(flag, wanted, count - 1, options_value_names(option), error) ||
            !store(options, option, words + 1, error))
            return -1;
        spirv_cross_imply(options, option);
        return 1 + (int)wanted;
    }
    if (spirv_cross_is_refused(flag)) {
        error_set(error, "%s cannot be honoured: it is meant for GLSL, and makes no valid MSL; leave it out", flag);
        return -1;
    }
    int idle = spirv_cross_idle_words(flag);
    return idle && !has_values(flag, idle - 1, count - 1, NULL, error) ? -1 : idle;
}

static const char *format_value(Arena *arena, OptionForm form, uint32_t value) {
    float number;
    memcpy(&number, &value, sizeof number);
    return form == FORM_FLOAT ? arena_format(arena, "%.9g", number)
                              : arena_format(arena, form == FORM_MASK ? "0x%x" : "%u", value);
}

static void push_option(Arena *arena, Strings *words, const Options *options, Option option) {
    OptionForm form = options_info(option)->form;
    uint32_t value = options->values[option];
    if (form == FORM_FIELDS) {
        OptionRows rows = options_rows(arena, options, option);
        for (const OptionRow *row = rows.items; row < vector_end(&rows); row++) {
            vector_push(arena, words, options_flag(option));
            for (uint32_t i = 0; i < field_count(option); i++)
                vector_push(arena, words, arena_format(arena, "%s", row->words[i]));
        }
    } else if (form == FORM_SETS) {
        for (uint32_t sets = value; sets; sets &= sets - 1) {
            vector_push(arena, words, options_flag(option));
            vector_push(arena, words, format_value(arena, form, __builtin_ctz(sets)));
        }
    } else if (form != FORM_SWITCH) {
        vector_push(arena, words, options_flag(option));
        vector_push(arena, words,
                    form == FORM_PRESET   ? "moltenvk"
                    : form == FORM_CHOICE ? options_choice(arena, options, option)
                                          : format_value(arena, form, value));
    } else if (value) {
        vector_push(arena, words, options_flag(option));
    }
}

typedef enum {
    LISTING_PROGRAM, // without mslfuzz's own
    LISTING_WHOLE,
    LISTING_STORED, // without what the preset gives again when they are read
} Listing;

static Strings list_words(Arena *arena, const Options *options, Listing listing) {
    Strings words = {0};
    vector_push(arena, &words, "--msl");
    bool omits_preset = listing == LISTING_STORED && options_given(options, OPTION_MOLTENVK);
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (options_given(options, option) && !(listing == LISTING_PROGRAM && options_info(option)->is_own) &&
            !(omits_preset && options->from_preset[option]))
            push_option(arena, &words, options, option);
    return words;
}

static const char *list_string(Arena *arena, const Options *options, Listing listing) {
    Strings words = list_words(arena, options, listing);
    Text text = {arena};
    for (uint32_t i = 0; i < words.count; i++) {
        text_append(&text, i ? " " : "");
        text_append(&text, words.items[i]);
    }
    return text_string(&text);
}

Strings options_words(Arena *arena, const Options *options) {
    return list_words(arena, options, LISTING_PROGRAM);
}

const char *options_program_string(Arena *arena, const Options *options) {
    return list_string(arena, options, LISTING_PROGRAM);
}

const char *options_string(Arena *arena, const Options *options) {
    return list_string(arena, options, LISTING_WHOLE);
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

const char *options_carried(const SpirvModule *module) {
    uint32_t position = find_carried(module);
    return position < module->instructions.count
               ? spirv_string(module->instructions.items[position], 0) + strlen(marker)
               : "";
}

bool options_from_module(const SpirvModule *module, Options *options, Error *error) {
    const char *text = options_carried(module);
    if (!*text)
        return true;
    Arena scratch = {0};
    Strings words = {0};
    bool parsed = process_split(&scratch, text, &words, error);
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
    if (!options_given_count(options))
        return;
    SpirvInstruction *carrier = spirv_make(module, SpvOpSourceExtension, 0, NULL, 0);
    spirv_append_string(
        module, carrier,
        arena_format(module->arena, "%s %s", marker, list_string(module->arena, options, LISTING_STORED)));
    spirv_declare(module, carrier);
}

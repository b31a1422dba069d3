// Translation options: reading, printing and storing them, and the table that describes them. The table, and all that
// follows from what an option means, is the adapter's (spirv_cross/flags.c).
#pragma once

#include "spirv/module.h"
#include "target/target.h"
#include "translator/spirv_cross/flags.h"

typedef enum {
#define X(name, ...) OPTION_##name,
    TRANSLATOR_OPTIONS(X)
#undef X
        OPTION_COUNT
} Option;

typedef enum {
    FORM_SWITCH, // 1 when its flag is given
    FORM_NUMBER,
    FORM_SETS, // its flag can be repeated, and its value has a bit for each descriptor set
} OptionForm;

// What a module may hold that options bear on.
enum {
    TOPIC_IMAGE = 1 << 0,
    TOPIC_IMAGE_1D = 1 << 1,
    TOPIC_IMAGE_2D = 1 << 2,
    TOPIC_TEXEL_BUFFER = 1 << 3,
    TOPIC_DISCARD = 1 << 4,
    TOPIC_DEVICE_ADDRESS = 1 << 5,
    TOPIC_DESCRIPTOR_TABLE = 1 << 6,
    TOPIC_PUSH_CONSTANTS = 1 << 7,
};

typedef struct {
    const char *flag;
    OptionForm form;
    uint32_t initial;
    bool is_scaffolding; // it only switches on what a module can bring about in other ways, and so names no fault
    // For the mutator.
    uint32_t weight; // how often to change it; 0 for never
    uint32_t topics; // it matters only to a module with one of these; 0 for any
    const uint32_t *values;
    uint32_t value_count;
} OptionInfo;

// Zeroed, it holds the defaults.
typedef struct {
    uint32_t values[OPTION_COUNT];
    uint64_t given; // a bit for each Option that was set
} Options;

const OptionInfo *options_info(Option option);
const char *options_flag(Option option);
bool options_takes_value(Option option);
uint32_t options_get(const Options *options, Option option);
bool options_given(const Options *options, Option option);
void options_set(Options *options, Option option, uint32_t value);
void options_clear(Options *options, Option option);
// Sets in `options` all that `overrides` was given.
void options_merge(Options *options, const Options *overrides);

// Reads the option, or `--preset NAME`, at the front of `words`. Returns how many words it took: 0 if it is not a
// translation option, -1 on a bad value or on a spirv-cross flag that cannot be honoured.
int options_parse(Options *options, const char *const *words, uint32_t count, Error *error);
// Reads "3.1" or "30100" as 30100, and refuses a version that cannot exist.
bool options_parse_version(const char *text, uint32_t *version, Error *error);
// "--msl" and the given options, as words for the spirv-cross program.
Strings options_words(Arena *arena, const Options *options);
const char *options_string(Arena *arena, const Options *options);

// What the options promise of any translation that follows them.
Target *options_target(Arena *arena, const Options *options);

// Changes options that do not go together, or with a module of those topics, sparing the `fixed` ones where it can.
// Returns the first MSL version that has all that they ask for.
uint32_t options_reconcile(Options *options, const Options *fixed, uint32_t topics);

// A module carries its options in an OpSourceExtension string that starts with "mslfuzz:".
bool options_from_module(const SpirvModule *module, Options *options, Error *error);
// Replaces that string, or removes it if no option is given.
void options_to_module(SpirvModule *module, const Options *options);

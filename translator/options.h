// Translation options: reading, printing and storing them, and the table that describes them. The table, and all that
// follows from what an option means, is the adapter's (spirv_cross/flags.c).
#pragma once

#include "spirv/module.h"
#include "target/target.h"
#include "translator/naga/flags.h"
#include "translator/spirv_cross/flags.h"

typedef enum {
#define X(name, ...) OPTION_##name,
    TRANSLATOR_OPTIONS(X) NAGA_OPTIONS(X)
#undef X
        OPTION_COUNT
} Option;

// Whose options a translator takes. A few, such as the version of MSL, belong to both.
typedef enum { DIALECT_SPIRV_CROSS, DIALECT_NAGA } Dialect;

typedef enum {
    FORM_SWITCH, // 1 when its flag is given
    FORM_NUMBER,
    FORM_MASK,   // a number in hexadecimal
    FORM_FLOAT,  // its value is the bits
    FORM_CHOICE, // one of the words in `fields`, and its value is that word's position
    FORM_SETS,   // its flag can be repeated, and its value has a bit for each descriptor set
    FORM_FIELDS, // its flag can be repeated, each time with a row of fields, and its value is the number of rows
    FORM_PRESET, // 1 when its flag is given with the preset's name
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
    TOPIC_SAMPLING = 1 << 8,
    TOPIC_DEPTH_IMAGE = 1 << 9,
    TOPIC_ATTACHMENT = 1 << 10,
    TOPIC_VIEW = 1 << 11,
    TOPIC_SUBGROUP = 1 << 12,
    TOPIC_FLOAT = 1 << 13,
    TOPIC_VARYING = 1 << 14,
    TOPIC_BUILT_IN = 1 << 15,
    TOPIC_ARRAY = 1 << 16,
    TOPIC_REDUCTION = 1 << 17,  // or a scan, over a subgroup
    TOPIC_NO_ATOMICS = 1 << 18, // an option that has it needs it as well as one of its others
};

// What the SET and BINDING of an option's row must name.
typedef enum { SUBJECT_NONE, SUBJECT_BUFFER, SUBJECT_UNIFORM_BLOCK } OptionSubject;

typedef struct {
    const char *flag;
    OptionForm form;
    uint32_t initial;
    bool is_scaffolding; // it only switches on what a module can bring about in other ways, and so names no fault
    // Of a row, as help shows them. One with '|' is a choice, one with '=' a number and a value, one that ends in NAME
    // an identifier, any other a number.
    const char *fields;
    StageSet stages;      // whose meaning or interface it changes
    bool is_library_only; // the spirv-cross program has no such flag
    bool is_own;          // it is mslfuzz's, and no translator is told of it
    bool is_executed;     // real execution carries it out, or need not; with any other, nothing is run
} OptionInfo;

// For the mutator.
typedef struct {
    uint32_t weight; // how often to change it; 0 for never
    uint32_t topics; // it matters only to a module with one of these; 0 for any
    const uint32_t *values;
    uint32_t value_count;
    OptionSubject subject;
    StageSet stages;      // in which it is of use, if those are fewer than its own
    uint32_t favoured_by; // topics that make it several times likelier, in a module with no atomics
} OptionDrawing;

enum { OPTION_FIELD_LIMIT = 6, OPTION_ROW_BYTES = 4096 };

// Plain data. Zeroed, it holds the defaults.
typedef struct {
    uint32_t values[OPTION_COUNT];
    bool given[OPTION_COUNT];
    bool from_preset[OPTION_COUNT]; // given only by the preset
    uint32_t row_bytes;
    char rows[OPTION_ROW_BYTES]; // each is a byte for its Option, then its fields, each with a NUL
} Options;

typedef struct {
    uint32_t values[OPTION_FIELD_LIMIT]; // a number, or a choice's position among the choices; 0 past the last field
    const char *words[OPTION_FIELD_LIMIT];
} OptionRow;

typedef Vector(OptionRow) OptionRows;

const OptionInfo *options_info(Option option);
const OptionDrawing *options_drawing(Option option);
const char *options_flag(Option option);
// What follows the flag, as help shows it; "" for a switch.
const char *options_value_names(Option option);
bool options_belongs(Option option, Dialect dialect);
// Clears those that do not belong.
void options_keep_dialect(Options *options, Dialect dialect);
// The word for the value of a FORM_CHOICE.
const char *options_choice(Arena *arena, const Options *options, Option option);
uint32_t options_get(const Options *options, Option option);
bool options_given(const Options *options, Option option);
uint32_t options_given_count(const Options *options);
// Whether its value is not the default.
bool options_changed(const Options *options, Option option);
bool options_equal(const Options *left, const Options *right);
// In the order in which they were given. The words lie in `options`.
OptionRows options_rows(Arena *arena, const Options *options, Option option);
// Not for FORM_FIELDS, which only options_parse() adds to.
void options_set(Options *options, Option option, uint32_t value);
void options_clear(Options *options, Option option);
// Sets in `options` all that `overrides` was given. An option's rows are replaced, not added to. False
// if the rows of both do not fit.
bool options_merge(Options *options, const Options *overrides);

// Reads the option, or `--preset NAME`, at the front of `words`. Returns how many words it took: 0 if it is not a
// translation option, -1 on a bad value or on a spirv-cross flag that cannot be honoured.
int options_parse(Options *options, const char *const *words, uint32_t count, Error *error);
// Reads "3.1" or "30100" as 30100, and refuses a version that cannot exist.
bool options_parse_version(const char *text, uint32_t *version, Error *error);
// "--msl" and the given options, as words for the spirv-cross program, and as its command line.
Strings options_words(Arena *arena, const Options *options);
const char *options_program_string(Arena *arena, const Options *options);
// Likewise, with mslfuzz's own options.
const char *options_string(Arena *arena, const Options *options);

// What the options promise of any translation that follows them.
Target *options_target(Arena *arena, const Options *options);

// Where the preset is given, these two settle what MoltenVK decides for each shader. The first is for a translator that
// is told the options. The second is for MSL made elsewhere, and drops what depends on the device or its settings.
void options_settle_preset(Options *options, const SpirvModule *module, SpvExecutionModel stage);
void options_open_preset(Options *options, const SpirvModule *module, const char *msl);

// Changes options that do not go together, or with a module of those topics, sparing the `fixed` ones where it can.
// Returns the first MSL version that has all that they ask for.
uint32_t options_reconcile(Options *options, const Options *fixed, uint32_t topics);

// A module carries its options in an OpSourceExtension string that starts with "mslfuzz:".
bool options_from_module(const SpirvModule *module, Options *options, Error *error);
// What follows that mark; "" if it carries none.
const char *options_carried(const SpirvModule *module);
// Replaces that string, or removes it if no option is given.
void options_to_module(SpirvModule *module, const Options *options);

// Translation options, spelled as the spirv-cross program spells them.
#pragma once

#include "spirv/module.h"
#include "target/target.h"

// X(name, flag, takes a value, default). A switch is 1 when its flag is given. The flags of DISCRETE_SETS and
// DEVICE_SETS can be repeated, and their values have a bit for each descriptor set. TEXEL_BUFFER_WIDTH is in the C API
// alone: the spirv-cross program has no flag for it.
#define TRANSLATOR_OPTIONS(X)                                                                \
    X(VERSION, "--msl-version", true, 10200)                                                 \
    X(IOS, "--msl-ios", false, 0)                                                            \
    X(TEXTURE_BUFFER_NATIVE, "--msl-texture-buffer-native", false, 0)                        \
    X(TEXTURE_1D_AS_2D, "--msl-texture-1d-as-2d", false, 0)                                  \
    X(TEXEL_BUFFER_WIDTH, "--msl-texel-buffer-texture-width", true, 4096)                    \
    X(R32UI_ALIGNMENT, "--msl-r32ui-linear-texture-align", true, 4)                          \
    X(R32UI_ALIGNMENT_CONSTANT, "--msl-r32ui-linear-texture-align-constant-id", true, 65535) \
    X(ARGUMENT_BUFFERS, "--msl-argument-buffers", false, 0)                                  \
    X(ARGUMENT_BUFFER_TIER, "--msl-argument-buffer-tier", true, 0)                           \
    X(FORCE_ACTIVE_RESOURCES, "--msl-force-active-argument-buffer-resources", false, 0)      \
    X(DECORATION_BINDING, "--msl-decoration-binding", false, 0)                              \
    X(CHECK_DISCARDED_STORES, "--msl-check-discarded-frag-stores", false, 0)                 \
    X(NO_MANUAL_HELPER_UPDATES, "--msl-no-manual-helper-invocation-updates", false, 0)       \
    X(NO_TEXTURE_FENCES, "--msl-no-readwrite-texture-fences", false, 0)                      \
    X(PAD_FRAGMENT_OUTPUT, "--msl-pad-fragment-output", false, 0)                            \
    X(FORCE_NATIVE_ARRAYS, "--msl-force-native-arrays", false, 0)                            \
    X(REPLACE_RECURSIVE_INPUTS, "--msl-replace-recursive-inputs", false, 0)                  \
    X(FORCE_FRAGMENT_EXECUTION, "--msl-force-frag-with-side-effects-execution", false, 0)    \
    X(DISCRETE_SETS, "--msl-discrete-descriptor-set", true, 0)                               \
    X(DEVICE_SETS, "--msl-device-argument-buffer", true, 0)                                  \
    X(FRAMEBUFFER_FETCH, "--msl-framebuffer-fetch", false, 0)                                \
    X(INVARIANT_FLOAT_MATH, "--msl-invariant-float-math", false, 0)                          \
    X(IOS_SIMDGROUP_FUNCTIONS, "--msl-ios-use-simdgroup-functions", false, 0)                \
    X(NO_CLIP_DISTANCE_VARYING, "--msl-no-clip-distance-user-varying", false, 0)             \
    X(NO_QUALIFIER_DEDUCTION, "--disable-storage-image-qualifier-deduction", false, 0)       \
    X(ZERO_INITIALIZE, "--force-zero-initialized-variables", false, 0)                       \
    X(REMOVE_UNUSED, "--remove-unused-variables", false, 0)                                  \
    X(RELAX_NAN_CHECKS, "--relax-nan-checks", false, 0)                                      \
    X(FORCE_TEMPORARY, "--force-temporary", false, 0)

typedef enum {
#define X(name, flag, takes_value, initial) OPTION_##name,
    TRANSLATOR_OPTIONS(X)
#undef X
        OPTION_COUNT
} Option;

// Zeroed, it holds the defaults.
typedef struct {
    uint32_t values[OPTION_COUNT];
    uint64_t given; // a bit for each Option that was set
} Options;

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

// A module carries its options in an OpSourceExtension string that starts with "mslfuzz:".
bool options_from_module(const SpirvModule *module, Options *options, Error *error);
// Replaces that string, or removes it if no option is given.
void options_to_module(SpirvModule *module, const Options *options);

// A fuzz target's settings, to and from the environment.
#include "fuzzers/engines/settings.h"

#include "base/process.h"

#include <stdlib.h>

static bool read_switch(const char *name) {
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

static bool read_options(Arena *arena, const char *text, Options *options, Error *error) {
    Strings words = {0};
    if (!process_split(arena, text, &words, error))
        return false;
    for (uint32_t i = 0; i < words.count;) {
        int taken = options_parse(options, words.items + i, words.count - i, error);
        if (taken <= 0)
            return taken == 0 && error_set(error, "%s is not a translation option", words.items[i]);
        i += taken;
    }
    return true;
}

bool target_settings_read(Arena *arena, TargetSettings *settings, Error *error) {
    *settings = (TargetSettings){
        .translator = getenv("MSLFUZZ_TRANSLATOR"),
        .focus = getenv("MSLFUZZ_FOCUS"),
        .without = getenv("MSLFUZZ_WITHOUT"),
        .strict = read_switch("MSLFUZZ_STRICT"),
        .no_feedback = read_switch("MSLFUZZ_NO_FEEDBACK"),
        .no_steering = read_switch("MSLFUZZ_NO_STEERING"),
        .byte_mutations = read_switch("MSLFUZZ_BYTE_MUTATIONS"),
    };
    settings->baseline = read_switch("MSLFUZZ_BASELINE") ? getenv("MSLFUZZ_BASELINE") : NULL;
    if (!mutate_scope_parse(settings->focus, settings->without, &settings->scope, error))
        return error_prefix(error, "MSLFUZZ_FOCUS or MSLFUZZ_WITHOUT");
    const char *options = getenv("MSLFUZZ_OPTIONS");
    return !options || read_options(arena, options, &settings->fixed, error) || error_prefix(error, "MSLFUZZ_OPTIONS");
}

void target_settings_export(Arena *arena, const TargetSettings *settings, Strings *environment) {
    const char *entries[] = {
        arena_format(arena, "MSLFUZZ_TRANSLATOR=%s", settings->translator),
        arena_format(arena, "MSLFUZZ_BASELINE=%s", settings->baseline ? settings->baseline : ""),
        arena_format(arena, "MSLFUZZ_OPTIONS=%s", options_string(arena, &settings->fixed)),
        arena_format(arena, "MSLFUZZ_FOCUS=%s", settings->focus ? settings->focus : ""),
        arena_format(arena, "MSLFUZZ_WITHOUT=%s", settings->without ? settings->without : ""),
        arena_format(arena, "MSLFUZZ_STRICT=%d", settings->strict),
        arena_format(arena, "MSLFUZZ_NO_FEEDBACK=%d", settings->no_feedback),
        arena_format(arena, "MSLFUZZ_NO_STEERING=%d", settings->no_steering),
        arena_format(arena, "MSLFUZZ_BYTE_MUTATIONS=%d", settings->byte_mutations),
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        vector_push(arena, environment, entries[i]);
}

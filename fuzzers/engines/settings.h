// How a fuzz target is set up. Engines own the command line, so the settings travel in the environment.
#pragma once

#include "fuzzers/mutate/areas.h"
#include "translator/options.h"

// Zeroed, it holds the defaults.
typedef struct {
    const char *translator; // MSLFUZZ_TRANSLATOR: a spec
    const char *baseline;   // MSLFUZZ_BASELINE: a spec, or NULL; only in a campaign
    Options fixed;          // MSLFUZZ_OPTIONS: translation options that are not varied
    const char *focus;      // MSLFUZZ_FOCUS: areas, or NULL
    const char *without;    // MSLFUZZ_WITHOUT: features, or NULL
    MutateScope scope;      // what those two say
    bool strict;            // MSLFUZZ_STRICT=1
    bool no_feedback;       // MSLFUZZ_NO_FEEDBACK=1: no features of the MSL or of the module
    bool no_steering;       // MSLFUZZ_NO_STEERING=1: no mutant is skipped; only in a campaign
    bool byte_mutations;    // MSLFUZZ_BYTE_MUTATIONS=1: the engine's own mutations, as a baseline
} TargetSettings;

bool target_settings_read(Arena *arena, TargetSettings *settings, Error *error);
// Appends the "NAME=value" entries that target_settings_read() reads back.
void target_settings_export(Arena *arena, const TargetSettings *settings, Strings *environment);

// The adapter for naga, the translator of wgpu: all that is known of its options, its library and its program.
#pragma once

#include "translator/adapter.h"

#define NAGA_NAME "naga" // the spec, and how the name of each such translator starts
#define NAGA_PRESET "wgpu"
#define NAGA_TRACKER "https://github.com/gfx-rs/wgpu/issues"

// Both are for `naga`, `naga:BUILD` or `naga:PATH`.
const char *naga_library(Arena *arena, const char *spec);
Translator *naga_open(const char *spec, Error *error);

// Whether the option is naga's alone, and whether naga follows it.
bool naga_owns_option(Option option);
bool naga_follows_option(Option option);
void naga_apply_preset(Options *options);
TargetSafety naga_safety(const Options *options);
// A shell's comment on how to come near the same MSL with the program of the crate naga-cli.
Strings naga_program_comment(Arena *arena, const char *file, const Options *options);

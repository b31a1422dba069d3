// The adapter for SPIRV-Cross: all that is known of its flags, its library, its messages and its classes.
#pragma once

#include "translator/adapter.h"

#define SPIRV_CROSS_NAME "SPIRV-Cross" // how the name of each such translator starts
#define SPIRV_CROSS_TRACKER "https://github.com/KhronosGroup/SPIRV-Cross/issues"

// The file that `spirv-cross`, `spirv-cross:BUILD` or `lib:PATH` stands for; NULL for any other spec.
const char *spirv_cross_library(Arena *arena, const char *spec);
// For a spec that has such a file.
Translator *spirv_cross_open(const char *spec, Error *error);

// For a flag of the program that makes no difference to MSL, the words that it takes with its values; otherwise 0.
int spirv_cross_idle_words(const char *flag);
bool spirv_cross_is_refused(const char *flag);
// Sets what the program takes to follow from that option.
void spirv_cross_imply(Options *options, Option option);
// NULL if the option may have that value; otherwise those that it may have, in words.
const char *spirv_cross_legal_values(Option option, uint32_t value);
bool spirv_cross_apply_preset(Options *options, const char *name, Error *error);
// The indices that MoltenVK gives the module's descriptors, in a pipeline layout that has those and no others.
// False if it has more buffers than Metal has indices for, so that no pipeline could have the module.
bool spirv_cross_bind_as_moltenvk(Arena *arena, const SpirvModule *module, Target *target);

// Each states one part of the target.
void spirv_cross_state_resources(Arena *arena, const Options *options, Target *target);
void spirv_cross_state_stage(Arena *arena, const Options *options, Target *target);
void spirv_cross_state_tessellation(Arena *arena, const Options *options, Target *target);
void spirv_cross_state_dispatch(Arena *arena, const Options *options, Target *target);
// Of a row of OPTION_MASK_OUTPUT_BUILT_IN.
SpvBuiltIn spirv_cross_masked_built_in(const OptionRow *row);
// The option's value, which is stated if it was given.
TargetNumber spirv_cross_number(const Options *options, Option option);

// Files an error message as a refusal or as an internal error.
void spirv_cross_fail(Arena *arena, Translation *translation, const char *message);
// Why the program failed, from what it printed; NULL if that is not in its manner.
const char *spirv_cross_complaint(const char *output);
// Of a function in a backtrace: whether it is the library's, and its name in a fault key, NULL for a mere container's.
bool spirv_cross_owns_frame(const char *function);
const char *spirv_cross_frame_name(const char *function);

// From the first difference between two runs to a finding: its kind, its key, and its cause in plain words.
#pragma once

#include "oracles/refine/follow.h"

// A texel of an image that has no defined layout, and the word that the MSL took for it.
typedef struct {
    Place texel;
    uint64_t word;
    uint32_t sizes[PROPERTY_Z + 1];
    uint64_t alignment; // the input that gives it, plus 1; 0 for the default
} Placing;

typedef Vector(Placing) Placings;

typedef struct {
    FaultKey key;
    const char *kind, *message, *why, *expected, *actual;
    const char *assumes; // an unverified fact that it rests on, or NULL
    uint32_t instruction, line;
    bool is_faint;     // another input would show it better, as when the atomic at fault changes nothing on this one
    bool is_explained; // the difference names its own cause, and no other is looked for
    bool needs_signal; // it is a fault only if other invocations can learn that this one has passed a fence
} Blame;

// False if the difference might be no fault. `placings` are those of earlier runs, and grow in the arena of the inputs.
bool blame_difference(Arena *arena, Comparison *comparison, Placings *placings, Blame *blame);

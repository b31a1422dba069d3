// From the first difference between two runs to a finding: its kind, its key, and its cause in plain words.
#pragma once

#include "oracles/run/follow.h"

typedef struct {
    const char *kind, *key, *message, *why, *expected, *actual;
    const char *assumes; // an unverified fact that it rests on, or NULL
    uint32_t instruction, line;
    bool is_faint; // the atomic at fault changes nothing on this input, so another input would show it better
} Blame;

// False if the difference might be no fault.
bool blame_difference(Arena *arena, const Comparison *comparison, Blame *blame);

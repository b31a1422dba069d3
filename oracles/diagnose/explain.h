// From the check that failed to its fault key, and its cause in plain words.
#pragma once

#include "oracles/diagnose/describe.h"
#include "oracles/refine/comparison.h"

typedef struct {
    Arena *arena;
    const Trace *spirv, *msl;
    const Violation *violation;

    FaultKey key;
    const char *kind, *message, *why, *expected, *actual;
    const char *assumes; // an unverified fact that it rests on, or NULL
    uint32_t instruction, line;
    Interleaving interleaving;
    bool is_faint;    // another input would show it better, as when the atomic at fault changes nothing on this one
    bool names_cause; // so no other is looked for
} Explanation;

Explanation explain_violation(Arena *arena, const Comparison *comparison);

// ---- For the files that make it up.

const char *explain_memory_word(const Explanation *it, const Access *access);
const char *explain_name(const Explanation *it, const Access *access);
const char *explain_number(const Explanation *it, uint64_t bits, const Access *access);
void explain_classify(Explanation *it, FaultClass category, const char *event, const char *construct,
                      const char *message, const char *why);

// explain_atomic.c
void explain_texel_layout(Explanation *it);
void explain_atomic(Explanation *it);
void explain_extra_atomic(Explanation *it, const Step *step);
// False if no earlier pair of atomics disagrees.
bool explain_earlier_atomic(Explanation *it);

// explain_order.c
void explain_ordering(Explanation *it);
void explain_moved_load(Explanation *it);

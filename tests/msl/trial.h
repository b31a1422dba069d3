// Judges MSL that a test wrote against a module that it wrote.
#pragma once

#include "oracles/oracle.h"
#include "tests/unit.h"
#include "translator/options.h"

typedef struct {
    const char *module; // SPIR-V assembly
    const char *msl;
    Options options;     // MSL 3.1 unless they give a version
    const char *binding; // as for --bind, or NULL
    Slots slots;
} Trial;

OracleResult trial_judge(Arena *arena, Trial trial);
// Fails, showing the MSL and the result, unless the verdict is that one.
OracleResult trial_expect(Arena *arena, Trial trial, Verdict verdict);
bool trial_has_note(const OracleResult *result, const char *name);

// A module that stores 42 in `data.a`, and a kernel with that text before it and in it. The kernel also has
// `data.b`, `data.quad`, `data.cells[]`, the textures `image`, `layers`, `colors` and `cube`, and `id`; the module
// has them too, and a Workgroup uint called `shared`.
Trial trial_kernel(Arena *arena, const char *declarations, const char *body);

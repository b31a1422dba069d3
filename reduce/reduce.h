// Makes a failing module small while it stays valid and fails in the same way. Deterministic.
#pragma once

#include "judge/worker.h"

#include <signal.h>

typedef struct {
    // Whether a valid candidate, which carries its options, still fails as the original does.
    bool (*interesting)(const SpirvModule *candidate, void *context);
    // Told of each smaller module; may be NULL.
    void (*progress)(const SpirvModule *best, uint32_t tests, void *context);
    void *context;
    const volatile sig_atomic_t *interrupted; // may be NULL; once set, the best result so far is returned
} ReduceTest;

// `module` must be interesting. The result is in canonical form and lives in `arena`.
SpirvModule *reduce_module(Arena *arena, const SpirvModule *module, const ReduceTest *test);

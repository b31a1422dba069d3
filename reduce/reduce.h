// Makes a failing module small while it stays valid and fails in the same way. Deterministic.
#pragma once

#include "reduce/key_change.h"
#include "worker/worker.h"

#include <signal.h>

typedef struct {
    // Whether a valid candidate, which carries its options, still fails as the original does.
    bool (*interesting)(const SpirvModule *candidate, void *context);
    // Told of each smaller module; may be NULL.
    void (*progress)(const SpirvModule *best, uint32_t tests, void *context);
    void *context;
    const volatile sig_atomic_t *interrupted; // may be NULL; once set, the best result so far is returned
    bool keeps_buffers;                       // no buffer gives way to workgroup memory, which a run cannot read back
    // The key of the latest interesting module's fault, at first the original's. May be NULL if all have the same.
    FaultKey (*key)(void *context);
} ReduceTest;

// `module` must be valid and interesting. The result is in canonical form and lives in `arena`.
SpirvModule *reduce_module(Arena *arena, const SpirvModule *module, const ReduceTest *test);
// The same, but it seeks the most ordinary module and not the smallest: an addition on a storage buffer in a compute
// shader, with no call and no option. Whatever else is left is what the fault needs. The key may change on the way.
SpirvModule *reduce_generalise(Arena *arena, const SpirvModule *module, const ReduceTest *test);

// The number of instructions, the options string aside.
uint32_t reduce_size(const SpirvModule *module);
bool reduce_is_options(const SpirvInstruction *instruction);

// The module with one of its entry points alone.
SpirvModule *reduce_to_entry_point(Arena *arena, const SpirvModule *module, const SpirvInstruction *entry);
// The module without its atomics from the `first` up to the `end`, counted in order from 0. NULL if it has none there.
SpirvModule *reduce_without_atomics(Arena *arena, const SpirvModule *module, uint32_t first, uint32_t end);

// A worker's side of a campaign: it counts executions, keeps the corpus, and offers failing modules to the triager.
#pragma once

#include "fuzzers/engines/shared_state.h"
#include "worker/judge.h"

// What one execution reached. The engine clears the counters before the next.
typedef struct {
    uint8_t *edges; // the translator's hit counts; none if it is not instrumented
    size_t edge_count;
    uint8_t *features; // a counter for each guiding feature
} Coverage;

typedef struct {
    SharedState *shared;
    WorkerState *worker;
    Options fixed;
} Recorder;

// Says what the worker does next, and on which input, in case it dies.
void recorder_begin(const Recorder *recorder, Phase phase, const void *data, size_t size);
void recorder_enter(const Recorder *recorder, Phase phase);

// Counts a result on the current input. `module` is NULL if it was unreadable.
void recorder_count(const Recorder *recorder, const SpirvModule *module, const Options *options,
                    const OracleResult *result);
// Notes the coverage of the current input. One that is `fit` to mutate joins the corpus if it adds anything, which
// is the result. With `sieve`, the engine's counters show only what it adds.
bool recorder_cover(const Recorder *recorder, Arena *arena, const Coverage *coverage, const FeatureSet *features,
                    bool fit, bool sieve);
// Whether the translator has run an edge that no earlier module ran.
bool recorder_sees_new_edge(const Recorder *recorder, const Coverage *coverage);
// Counts a module with that fault, and says whether the campaign has enough of them.
bool recorder_is_repeat(const Recorder *recorder, uint64_t key);
// Clears the translator's counters, and lists those that were set and that the corpus lacks.
Words recorder_take_edges(const Recorder *recorder, Arena *arena, const Coverage *coverage);
// Whether the triager wants this failing module; if so, recorder_offer() or recorder_withdraw() must follow.
Fault *recorder_claim(const Recorder *recorder, uint64_t key, const SpirvModule *module, const Options *options);
// Stores the valid module with the options in force.
void recorder_offer(const Recorder *recorder, Fault *fault, SpirvModule *module, const Options *options);
void recorder_withdraw(const Recorder *recorder);

// To be called by a process that takes over a worker. If the last one died, this accounts for its death.
void recorder_take_over(const Recorder *recorder, Arena *arena);

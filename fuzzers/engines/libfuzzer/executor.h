// In a campaign, libFuzzer's process keeps the corpus and runs nothing. A child of it, the executor, mutates,
// translates and judges, and hands over the inputs that reach something new. A crash then costs one fork, where
// libFuzzer would have had to start again and run its whole corpus.
#pragma once

#include "fuzzers/engines/harness.h"

typedef struct Exchange Exchange;

// Set the first three members, and zero the rest. The child is forked when it is first needed.
typedef struct {
    Harness *harness;
    Mutator *mutator;
    const Coverage *coverage;
    Exchange *exchange;
    pid_t child;
    int socket;
} Executor;

// Runs mutants of this parent and of earlier ones, until one reaches something new or a batch is over. Returns that
// one, which lasts until the next call; else the size is 0.
Bytes executor_mutate(Executor *executor, Bytes parent, size_t max_size, uint64_t seed);
void executor_run(Executor *executor, Bytes input, Showing showing);
// Sets this process's counters to what the latest call reached.
void executor_show(const Executor *executor);

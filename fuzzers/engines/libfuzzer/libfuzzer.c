// The libFuzzer target, with its custom mutator and crossover.
#include "fuzzers/engines/death.h"
#include "fuzzers/engines/libfuzzer/counters.h"
#include "fuzzers/engines/libfuzzer/executor.h"

#include <stdalign.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static alignas(64) uint8_t features[FEATURE_COUNT] __attribute__((section("__libfuzzer_extra_counters"), used));

// Where the next input comes from. One from the executor has been run already.
typedef enum { SOURCE_SEED, SOURCE_MUTATOR, SOURCE_EXECUTOR } Source;

static struct {
    Harness harness;
    Mutator mutator;
    Coverage coverage;
    Source source;
    Executor executor; // in a campaign; the rest is for outside one
    Validated validated;
    bool fit; // the last input was worth mutating
    size_t parent_size;
    uint8_t parent[INPUT_LIMIT]; // of the latest mutant
} target;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    Error error;
    if (!harness_open(&target.harness, &error))
        death_by_error(&error);
    SharedState *shared = target.harness.recorder.shared;
    const TargetSettings *settings = &target.harness.settings;
    target.mutator = (Mutator){settings->fixed, &target.validated, target.harness.translator->dialect, settings->scope};
    if (shared)
        shared_lend(shared, target.harness.recorder.worker, settings, &target.mutator);
    target.coverage.features = features;
    counters_find(&target.coverage);
    target.executor = (Executor){&target.harness, &target.mutator, &target.coverage};
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Source source = target.source;
    Showing showing = source == SOURCE_SEED ? SHOW_ALL : SHOW_NEWS;
    target.source = SOURCE_SEED;
    if (target.harness.recorder.shared) {
        if (source != SOURCE_EXECUTOR)
            executor_run(&target.executor, (Bytes){(const char *)data, size}, showing);
        executor_show(&target.executor);
        return 0;
    }
    Execution execution = harness_run(&target.harness, data, size, &target.coverage, showing);
    if (execution.finding)
        death_by_finding(execution.finding);
    target.fit = execution.fit;
    return 0;
}

// Outside a campaign each mutant has to be translated while libFuzzer holds it, in case it is fatal.
static Bytes mutate_alone(Bytes parent, Bytes donor, size_t max_size, unsigned seed) {
    // libFuzzer stacks mutations. The mutants of a module that fails would mostly fail in the same way, so go back.
    if (!target.fit && target.parent_size && shared_hash(parent.data, parent.size) == target.mutator.latest) {
        parent = (Bytes){(const char *)target.parent, target.parent_size};
    } else {
        target.parent_size = parent.size <= INPUT_LIMIT ? parent.size : 0;
        memcpy(target.parent, parent.data, target.parent_size);
    }
    return mutator_mutate(&target.mutator, (Parent){parent}, donor, 1, max_size, seed);
}

static Bytes mutate_in_campaign(Bytes parent, size_t max_size, unsigned seed) {
    target.source = SOURCE_EXECUTOR;
    Bytes mutant = executor_mutate(&target.executor, parent, max_size, seed);
    return mutant.size ? mutant : parent; // which then shows no coverage
}

static size_t mutate(Bytes parent, Bytes donor, uint8_t *out, size_t max_size, unsigned seed) {
    Bytes mutant = target.harness.recorder.shared ? mutate_in_campaign(parent, max_size, seed)
                                                  : mutate_alone(parent, donor, max_size, seed);
    if (mutant.size)
        memmove(out, mutant.data, mutant.size);
    return mutant.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    target.source = SOURCE_MUTATOR;
    if (target.harness.settings.byte_mutations)
        return LLVMFuzzerMutate(data, size, max_size);
    return mutate((Bytes){(const char *)data, size}, (Bytes){0}, data, max_size, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
    target.source = SOURCE_MUTATOR;
    if (target.harness.settings.byte_mutations) // LLVMFuzzerMutate() has a crossover of its own
        return 0;
    return mutate((Bytes){(const char *)data, size}, (Bytes){(const char *)other, other_size}, out, max_size, seed);
}

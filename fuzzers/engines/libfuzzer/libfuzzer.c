// The libFuzzer target, with its custom mutator and crossover.
#include "fuzzers/engines/batch.h"
#include "fuzzers/engines/death.h"
#include "fuzzers/engines/libfuzzer/counters.h"
#include "fuzzers/engines/libfuzzer/standby.h"

#include <stdalign.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static alignas(64) uint8_t features[FEATURE_COUNT] __attribute__((section("__libfuzzer_extra_counters"), used));

// Where the next input comes from.
typedef enum { SOURCE_SEED, SOURCE_MUTATOR, SOURCE_BATCH, SOURCE_NOTHING } Source;

static struct {
    Harness harness;
    Mutator mutator;
    Validated validated; // outside a campaign
    Coverage coverage;
    Standby standby;
    Batch batch;
    Source source;
    bool started;
    bool was_seed;  // the last input did not come from the mutator
    bool fit;       // the last input was worth mutating
    uint64_t fatal; // the hash of the input that killed the last process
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
    target.batch = (Batch){&target.harness, &target.mutator, &target.coverage};
    return 0;
}

static bool is_fatal(const uint8_t *data, size_t size) {
    return target.fatal && target.fatal == shared_hash(data, size);
}

static void take_over(void) {
    const Recorder *recorder = &target.harness.recorder;
    target.fatal = recorder_take_over(recorder, &target.harness.scratch);
    // Each copy of a standby would otherwise make the same mutants.
    batch_abandon(&target.batch, random_mix(recorder->worker->turn) + target.batch.random.state);
}

// In a campaign, keeps a standby ready. False if the input is not to be run.
static bool prepare(const uint8_t *data, size_t size, bool seed) {
    if (!target.started) { // not sooner, or libFuzzer's handlers would replace these
        death_watch(target.harness.recorder.worker);
        take_over();
    }
    target.started = true;
    // A standby that wakes while the corpus is being read comes to the fatal file again, and must get past it for good.
    // Nor should it have to read the corpus a second time.
    bool skips = seed && is_fatal(data, size), woken = false;
    bool refreshes = skips || (target.was_seed && !seed);
    target.was_seed = seed;
    for (; standby_refresh(&target.standby, refreshes); woken = true)
        take_over();
    return !skips && !(woken && (!seed || is_fatal(data, size))); // after waking, a mutant has been run already
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Source source = target.source;
    bool seed = source == SOURCE_SEED;
    target.source = SOURCE_SEED;
    target.fit = false;
    if ((target.harness.recorder.shared && !prepare(data, size, seed)) || source == SOURCE_NOTHING)
        return 0;
    Execution execution = source == SOURCE_BATCH
                              ? batch_run(&target.batch)
                              : harness_run(&target.harness, data, size, &target.coverage, seed ? SHOW_ALL : SHOW_NEWS);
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

static Bytes mutate_in_batches(Bytes parent, size_t max_size, unsigned seed) {
    target.batch.random.state += seed;
    batch_offer(&target.batch, parent);
    // The first batch waits for a standby that has read the corpus.
    Bytes mutant = target.was_seed ? (Bytes){0} : batch_next(&target.batch, max_size);
    target.source = mutant.size ? SOURCE_BATCH : SOURCE_NOTHING;
    return mutant.size ? mutant : parent;
}

static size_t mutate(Bytes parent, Bytes donor, uint8_t *out, size_t max_size, unsigned seed) {
    Bytes mutant = target.harness.recorder.shared ? mutate_in_batches(parent, max_size, seed)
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

// The libFuzzer target, with its custom mutator and crossover.
#include "fuzzers/breeder.h"
#include "fuzzers/harness.h"
#include "fuzzers/targets/counters.h"
#include "fuzzers/targets/death.h"
#include "fuzzers/targets/standby.h"

#include <stdalign.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static alignas(64) uint8_t features[FEATURE_COUNT] __attribute__((section("__libfuzzer_extra_counters"), used));

static struct {
    Harness harness;
    Breeder breeder;
    Coverage coverage;
    Standby standby;
    bool started;
    bool bred;      // the next input comes from the mutator
    bool was_seed;  // the last input did not come from the mutator
    bool fit;       // the last input was worth breeding from
    uint64_t fatal; // the hash of the input that killed the last process
    size_t parent_size;
    uint8_t parent[INPUT_LIMIT]; // of the latest mutant
} target;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    Error error;
    if (!harness_open(&target.harness, &error))
        death_by_error(&error);
    target.breeder.fixed = target.harness.settings.fixed;
    target.coverage.features = features;
    counters_find(&target.coverage);
    return 0;
}

static bool is_fatal(const uint8_t *data, size_t size) {
    return target.fatal && target.fatal == board_hash(data, size);
}

// In a campaign, keeps a standby ready. False if the input is not to be run.
static bool prepare(const uint8_t *data, size_t size, bool seed) {
    const Recorder *recorder = &target.harness.recorder;
    bool takes_over = !target.started;
    if (!target.started)
        death_watch(recorder->seat); // not sooner, or libFuzzer's handlers would replace these
    target.started = true;
    // A standby that wakes while the corpus is being read comes to the fatal file again, and must get past it for good.
    // Nor should it have to read the corpus a second time.
    bool skips = seed && is_fatal(data, size), woken = false;
    bool refreshes = skips || (target.was_seed && !seed);
    target.was_seed = seed;
    for (;; takes_over = woken = true) {
        if (takes_over)
            target.fatal = recorder_take_over(recorder, &target.harness.scratch);
        if (!standby_refresh(&target.standby, refreshes))
            break;
    }
    return !skips && !(woken && (!seed || is_fatal(data, size))); // after waking, a mutant has been run already
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bool seed = !target.bred;
    target.bred = target.fit = false;
    if (target.harness.recorder.board && !prepare(data, size, seed))
        return 0;
    Execution execution = harness_run(&target.harness, data, size, &target.coverage, seed ? SHOW_ALL : SHOW_NEWS);
    if (execution.finding)
        death_by_finding(execution.finding);
    target.fit = execution.fit;
    return 0;
}

static size_t breed(Bytes parent, Bytes donor, uint8_t *out, size_t max_size, unsigned seed) {
    const Recorder *recorder = &target.harness.recorder;
    // libFuzzer stacks mutations. The offspring of a module that fails would mostly fail in the same way, so go back.
    if (!target.fit && target.parent_size && board_hash(parent.data, parent.size) == target.breeder.latest) {
        parent = (Bytes){(const char *)target.parent, target.parent_size};
    } else {
        target.parent_size = parent.size <= INPUT_LIMIT ? parent.size : 0;
        memcpy(target.parent, parent.data, target.parent_size);
    }
    uint64_t salt = 0;
    if (recorder->board) {
        recorder_begin(recorder, PHASE_MUTATOR, parent.data, parent.size);
        salt = recorder->seat->deaths << 32; // a standby's libFuzzer draws the same seeds again
    }
    Bytes mutant = breeder_breed(&target.breeder, parent, donor, 1, max_size, salt + seed);
    if (recorder->board)
        recorder_enter(recorder, PHASE_ENGINE);
    if (mutant.size)
        memcpy(out, mutant.data, mutant.size);
    return mutant.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    target.bred = true;
    if (target.harness.settings.byte_mutations)
        return LLVMFuzzerMutate(data, size, max_size);
    return breed((Bytes){(const char *)data, size}, (Bytes){0}, data, max_size, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
    target.bred = true;
    if (target.harness.settings.byte_mutations)
        return 0; // LLVMFuzzerMutate() has a crossover of its own
    return breed((Bytes){(const char *)data, size}, (Bytes){(const char *)other, other_size}, out, max_size, seed);
}

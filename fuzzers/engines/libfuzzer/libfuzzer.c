// The libFuzzer target, with its custom mutator and crossover.
#include "fuzzers/engines/batch.h"
#include "fuzzers/engines/death.h"
#include "fuzzers/engines/libfuzzer/counters.h"
#include "fuzzers/engines/libfuzzer/rescue.h"
#include "fuzzers/engines/libfuzzer/standby.h"

#include <stdalign.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

enum {
    MOST_RESCUES = 100, // then the standby, which has leaked nothing, takes over
    IDLE_CALLS = 8,     // libFuzzer looks for new corpus files within this many mutations
};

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
    bool was_seed;   // the last input did not come from the mutator
    bool fit;        // the last input was worth mutating
    uint32_t idle;   // calls of the mutator that are still to make nothing
    uint64_t fatal;  // the hash of the input that killed the last process
    uint64_t handed; // the hash of the batch's latest mutant
    size_t parent_size;
    uint8_t parent[INPUT_LIMIT]; // of the latest mutant
} target;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    Error error;
    if (!harness_open(&target.harness, &error))
        death_by_error(&error);
    SharedState *shared = target.harness.recorder.shared;
    target.mutator = (Mutator){target.harness.settings.fixed, shared ? &shared->validated : &target.validated,
                               target.harness.translator->dialect, target.harness.settings.scope};
    target.coverage.features = features;
    counters_find(&target.coverage);
    target.batch = (Batch){&target.harness, &target.mutator, &target.coverage};
    return 0;
}

static bool is_fatal(const uint8_t *data, size_t size) {
    return target.fatal && target.fatal == shared_hash(data, size);
}

// In a campaign, keeps a standby ready. False if the input is not to be run.
static bool prepare(const uint8_t *data, size_t size, bool seed) {
    const Recorder *recorder = &target.harness.recorder;
    bool takes_over = !target.started;
    if (!target.started) { // not sooner, or libFuzzer's handlers would replace these
        death_watch(recorder->worker);
        rescue_watch();
        target.harness.guard = rescue_call;
    }
    target.started = true;
    // A standby that wakes while the corpus is being read comes to the fatal file again, and must get past it for good.
    // Nor should it have to read the corpus a second time.
    bool skips = seed && is_fatal(data, size), woken = false;
    bool refreshes = skips || (target.was_seed && !seed);
    target.was_seed = seed;
    for (;; takes_over = woken = true) {
        if (takes_over) {
            target.fatal = recorder_take_over(recorder, &target.harness.scratch);
            target.idle = IDLE_CALLS; // so that it reads what its forerunner found, and is copied, before any rescue
        }
        if (rescue_count() || !standby_refresh(&target.standby, refreshes))
            break;
    }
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
    return mutator_mutate(&target.mutator, parent, donor, 1, max_size, seed);
}

static Bytes mutate_in_batches(Bytes parent, size_t max_size) {
    if (shared_hash(parent.data, parent.size) != target.handed) // else libFuzzer is stacking, which is the batch's job
        batch_offer(&target.batch, parent);
    Bytes mutant = batch_next(&target.batch, max_size);
    target.handed = shared_hash(mutant.data, mutant.size);
    target.source = mutant.size ? SOURCE_BATCH : SOURCE_NOTHING;
    return mutant;
}

// Whether this call of the mutator is to leave its input as it is, and have nothing run.
static bool idles(unsigned seed) {
    if (rescue_count() >= MOST_RESCUES && batch_is_spent(&target.batch))
        kill(getpid(), SIGKILL);
    if (!target.idle)
        return false;
    target.idle--;
    target.source = SOURCE_NOTHING;
    batch_abandon(&target.batch, random_mix(target.harness.recorder.worker->turn) + seed); // copies draw the same seeds
    return true;
}

static size_t mutate(Bytes parent, Bytes donor, uint8_t *out, size_t max_size, unsigned seed) {
    Bytes mutant = target.harness.recorder.shared ? mutate_in_batches(parent, max_size)
                                                  : mutate_alone(parent, donor, max_size, seed);
    if (mutant.size)
        memcpy(out, mutant.data, mutant.size);
    return mutant.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    target.source = SOURCE_MUTATOR;
    if (idles(seed))
        return size;
    if (target.harness.settings.byte_mutations)
        return LLVMFuzzerMutate(data, size, max_size);
    return mutate((Bytes){(const char *)data, size}, (Bytes){0}, data, max_size, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
    target.source = SOURCE_MUTATOR;
    if (target.idle || target.harness.settings.byte_mutations) // LLVMFuzzerMutate() has a crossover of its own
        return 0;
    return mutate((Bytes){(const char *)data, size}, (Bytes){(const char *)other, other_size}, out, max_size, seed);
}

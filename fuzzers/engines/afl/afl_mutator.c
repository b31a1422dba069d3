// The typed mutator as an AFL++ custom mutator, with trimming by statements. It runs inside afl-fuzz.
#include "fuzzers/engines/death.h"
#include "fuzzers/engines/mutator.h"
#include "fuzzers/engines/settings.h"
#include "fuzzers/engines/shared_state.h"
#include "translator/translator.h"

#include <stdlib.h>

// AFL++ applies one round of mutation to a queue entry, where libFuzzer stacks several.
enum { MOST_MUTATIONS = 4, MUTANTS_A_VISIT = 48, TRIM_STEP_LIMIT = 8 };

typedef struct {
    Mutator typed;
    Validated validated;
    Random random;
    SharedState *shared; // NULL outside a campaign
    WorkerState *worker;
    Arena seed;
    bool at_seed;       // the current queue entry is one of the inputs given
    uint32_t step;      // of trimming
    int32_t steps_left; // a limit, since each step costs an execution and few leave the coverage as it was
    int32_t steps;      // as told to AFL++
    Bytes candidate;
    size_t trimmed_size;
    char trimmed[INPUT_LIMIT];
} AflMutator;

AflMutator *afl_custom_init(void *afl, unsigned seed);
void afl_custom_deinit(AflMutator *mutator);
uint8_t afl_custom_queue_get(AflMutator *mutator, const char *path);
uint32_t afl_custom_fuzz_count(AflMutator *mutator, const char *data, size_t size);
size_t afl_custom_fuzz(AflMutator *mutator, const char *data, size_t size, const char **out, const char *other,
                       size_t other_size, size_t max_size);
int32_t afl_custom_init_trim(AflMutator *mutator, const char *data, size_t size);
size_t afl_custom_trim(AflMutator *mutator, const char **out);
int32_t afl_custom_post_trim(AflMutator *mutator, uint8_t kept);

AflMutator *afl_custom_init(void *afl, unsigned seed) {
    (void)afl;
    AflMutator *mutator = calloc(1, sizeof *mutator);
    TargetSettings settings;
    Error error = {"out of memory"};
    if (!mutator || !target_settings_read(&mutator->typed.arena, &settings, &error) ||
        !shared_join(&mutator->shared, &mutator->worker, &error))
        death_by_error(&error);
    mutator->typed.fixed = settings.fixed;
    mutator->typed.dialect = translator_dialect(settings.translator);
    mutator->typed.scope = settings.scope;
    mutator->typed.validated = &mutator->validated;
    if (mutator->shared)
        shared_lend(mutator->shared, mutator->worker, &settings, &mutator->typed);
    mutator->random = (Random){seed};
    return mutator;
}

void afl_custom_deinit(AflMutator *mutator) {
    arena_free(&mutator->typed.arena);
    arena_free(&mutator->seed);
    free(mutator);
}

uint8_t afl_custom_queue_get(AflMutator *mutator, const char *path) {
    mutator->at_seed = strstr(path, ",orig:");
    return true;
}

// AFL++'s default, hundreds for each entry, suits cheap byte mutations; here it would leave most of the queue
// unvisited.
uint32_t afl_custom_fuzz_count(AflMutator *mutator, const char *data, size_t size) {
    (void)mutator, (void)data, (void)size;
    return MUTANTS_A_VISIT;
}

size_t afl_custom_fuzz(AflMutator *mutator, const char *data, size_t size, const char **out, const char *other,
                       size_t other_size, size_t max_size) {
    uint32_t mutations = 1 + random_below(&mutator->random, MOST_MUTATIONS);
    arena_reset(&mutator->seed);
    Parent seed =
        mutator->shared ? rare_seeds_pick(&mutator->shared->rare_seeds, &mutator->seed, &mutator->random) : (Parent){0};
    Bytes mutant =
        mutator_mutate(&mutator->typed, seed.module.size ? seed : (Parent){{data, size}},
                       (Bytes){other, other ? other_size : 0}, mutations, max_size, random_next(&mutator->random));
    *out = mutant.size ? mutant.data : data; // never NULL, even when there is nothing to run
    return mutant.size;
}

// Makes the next candidate; false if there is none.
static bool advance(AflMutator *mutator) {
    mutator->candidate = mutator_trim(&mutator->typed, (Bytes){mutator->trimmed, mutator->trimmed_size}, mutator->step);
    return mutator->candidate.size && mutator->steps_left-- > 0;
}

int32_t afl_custom_init_trim(AflMutator *mutator, const char *data, size_t size) {
    // A seed that fails has no coverage to keep, and would be trimmed to nothing.
    if (mutator->at_seed || size > INPUT_LIMIT)
        return 0;
    memcpy(mutator->trimmed, data, size);
    mutator->trimmed_size = size;
    uint32_t available = mutator_trim_steps(&mutator->typed, (Bytes){data, size});
    uint32_t steps = available < TRIM_STEP_LIMIT ? available : TRIM_STEP_LIMIT;
    mutator->step = random_below(&mutator->random, available - steps + 1);
    mutator->steps = mutator->steps_left = (int32_t)steps;
    return advance(mutator) ? mutator->steps : 0;
}

size_t afl_custom_trim(AflMutator *mutator, const char **out) {
    *out = mutator->candidate.data;
    return mutator->candidate.size;
}

int32_t afl_custom_post_trim(AflMutator *mutator, uint8_t kept) {
    if (kept) {
        memcpy(mutator->trimmed, mutator->candidate.data, mutator->candidate.size);
        mutator->trimmed_size = mutator->candidate.size;
    } else {
        mutator->step++;
    }
    int32_t done = mutator->steps - mutator->steps_left;
    return advance(mutator) ? done : mutator->steps;
}

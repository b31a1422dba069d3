// The typed mutator as an AFL++ custom mutator, with trimming by statements. It runs inside afl-fuzz.
#include "fuzzers/board.h"
#include "fuzzers/breeder.h"
#include "fuzzers/settings.h"
#include "fuzzers/targets/death.h"

#include <stdlib.h>

// AFL++ applies one round of mutation to a queue entry, where libFuzzer stacks several.
enum { MOST_MUTATIONS = 4, MUTANTS_A_VISIT = 48, TRIM_STEP_LIMIT = 8 };

typedef struct {
    Breeder breeder;
    Validated validated;
    Random random;
    Board *board; // NULL outside a campaign
    Seat *seat;
    Arena lead;
    bool at_seed;       // the current queue entry is one of the inputs given
    uint32_t step;      // of trimming
    int32_t steps_left; // a limit, since each step costs an execution and few leave the coverage as it was
    int32_t steps;      // as told to AFL++
    Bytes candidate;
    size_t trimmed_size;
    char trimmed[INPUT_LIMIT];
} Mutator;

Mutator *afl_custom_init(void *afl, unsigned seed);
void afl_custom_deinit(Mutator *mutator);
uint8_t afl_custom_queue_get(Mutator *mutator, const char *path);
uint32_t afl_custom_fuzz_count(Mutator *mutator, const char *data, size_t size);
size_t afl_custom_fuzz(Mutator *mutator, const char *data, size_t size, const char **out, const char *other,
                       size_t other_size, size_t max_size);
int32_t afl_custom_init_trim(Mutator *mutator, const char *data, size_t size);
size_t afl_custom_trim(Mutator *mutator, const char **out);
int32_t afl_custom_post_trim(Mutator *mutator, uint8_t kept);

Mutator *afl_custom_init(void *afl, unsigned seed) {
    (void)afl;
    Mutator *mutator = calloc(1, sizeof *mutator);
    TargetSettings settings;
    Error error = {"out of memory"};
    if (!mutator || !target_settings_read(&mutator->breeder.arena, &settings, &error) ||
        !board_join(&mutator->board, &mutator->seat, &error))
        death_by_error(&error);
    mutator->breeder.fixed = settings.fixed;
    mutator->breeder.validated = &mutator->validated;
    mutator->random = (Random){seed};
    return mutator;
}

void afl_custom_deinit(Mutator *mutator) {
    arena_free(&mutator->breeder.arena);
    arena_free(&mutator->lead);
    free(mutator);
}

uint8_t afl_custom_queue_get(Mutator *mutator, const char *path) {
    mutator->at_seed = strstr(path, ",orig:");
    return true;
}

// AFL++'s default, hundreds for each entry, suits cheap byte mutations; here it would leave most of the queue
// unvisited.
uint32_t afl_custom_fuzz_count(Mutator *mutator, const char *data, size_t size) {
    (void)mutator, (void)data, (void)size;
    return MUTANTS_A_VISIT;
}

size_t afl_custom_fuzz(Mutator *mutator, const char *data, size_t size, const char **out, const char *other,
                       size_t other_size, size_t max_size) {
    uint32_t mutations = 1 + random_below(&mutator->random, MOST_MUTATIONS);
    arena_reset(&mutator->lead);
    Parent lead = mutator->board ? leads_pick(&mutator->board->leads, &mutator->lead, &mutator->random) : (Parent){0};
    Bytes mutant =
        breeder_breed(&mutator->breeder, lead.module.size ? lead.module : (Bytes){data, size},
                      (Bytes){other, other ? other_size : 0}, mutations, max_size, random_next(&mutator->random));
    if (mutator->board)
        mutator->seat->from_fault = lead.fails && !mutator->breeder.generated;
    *out = mutant.size ? mutant.data : data; // never NULL, even when there is nothing to run
    return mutant.size;
}

// Makes the next candidate; false if there is none.
static bool advance(Mutator *mutator) {
    mutator->candidate =
        breeder_trim(&mutator->breeder, (Bytes){mutator->trimmed, mutator->trimmed_size}, mutator->step);
    return mutator->candidate.size && mutator->steps_left-- > 0;
}

int32_t afl_custom_init_trim(Mutator *mutator, const char *data, size_t size) {
    // A seed that fails has no coverage to keep, and would be trimmed to nothing.
    if (mutator->at_seed || size > INPUT_LIMIT)
        return 0;
    memcpy(mutator->trimmed, data, size);
    mutator->trimmed_size = size;
    uint32_t available = breeder_trim_steps(&mutator->breeder, (Bytes){data, size});
    uint32_t steps = available < TRIM_STEP_LIMIT ? available : TRIM_STEP_LIMIT;
    mutator->step = random_below(&mutator->random, available - steps + 1);
    mutator->steps = mutator->steps_left = (int32_t)steps;
    return advance(mutator) ? mutator->steps : 0;
}

size_t afl_custom_trim(Mutator *mutator, const char **out) {
    *out = mutator->candidate.data;
    return mutator->candidate.size;
}

int32_t afl_custom_post_trim(Mutator *mutator, uint8_t kept) {
    if (kept) {
        memcpy(mutator->trimmed, mutator->candidate.data, mutator->candidate.size);
        mutator->trimmed_size = mutator->candidate.size;
    } else {
        mutator->step++;
    }
    int32_t done = mutator->steps - mutator->steps_left;
    return advance(mutator) ? done : mutator->steps;
}

// Creating and joining a campaign's shared memory, and its hash tables.
#include "fuzzers/engines/shared_state.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define INVITATION "MSLFUZZ_WORKER"

enum { PROBE_LIMIT = 64, HASH_DIGITS = 16 };

static size_t shared_size(uint32_t workers) {
    return sizeof(SharedState) + workers * sizeof(WorkerState);
}

static SharedState *map(int descriptor, size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

SharedState *shared_create(uint32_t workers, int *descriptor, Error *error) {
    size_t size = shared_size(workers);
    *descriptor = memfd_create("mslfuzz-shared", 0);
    SharedState *shared = *descriptor >= 0 && ftruncate(*descriptor, (off_t)size) == 0 ? map(*descriptor, size) : NULL;
    if (!shared) {
        error_set(error, "cannot make the campaign's shared memory: %s", strerror(errno));
        close(*descriptor);
        return NULL;
    }
    shared->size = size;
    shared->worker_count = workers;
    return shared;
}

void shared_destroy(SharedState *shared, int descriptor) {
    munmap(shared, shared->size);
    close(descriptor);
}

const char *shared_environment(Arena *arena, int descriptor, uint32_t worker) {
    return arena_format(arena, INVITATION "=%d:%u", descriptor, worker);
}

bool shared_join(SharedState **shared, WorkerState **worker, Error *error) {
    *shared = NULL;
    *worker = NULL;
    const char *invitation = getenv(INVITATION);
    if (!invitation)
        return true;
    char *rest;
    int descriptor = (int)strtol(invitation, &rest, 10);
    unsigned long index = *rest == ':' ? strtoul(rest + 1, NULL, 10) : ULONG_MAX;
    struct stat status;
    SharedState *mapped = fstat(descriptor, &status) == 0 && (size_t)status.st_size >= sizeof(SharedState)
                              ? map(descriptor, status.st_size)
                              : NULL;
    if (!mapped || mapped->size != shared_size(mapped->worker_count) || index >= mapped->worker_count)
        return error_set(error, INVITATION " names no worker in a campaign of this build of mslfuzz");
    *shared = mapped;
    *worker = &mapped->workers[index];
    return true;
}

void shared_lend(SharedState *shared, WorkerState *worker, const TargetSettings *settings, Mutator *mutator) {
    mutator->scope.is_wide = settings->baseline != NULL;
    mutator->validated = &shared->validated;
    mutator->rare_seeds = &shared->rare_seeds;
    mutator->steering = settings->no_steering ? NULL : &shared->steering;
    mutator->skipped = &worker->tally.skipped;
    mutator->origin = &worker->origin;
}

void shared_fail(SharedState *shared, const Error *error) {
    if (atomic_flag_test_and_set(&shared->failing))
        return;
    shared->failure = *error;
    shared->failed = true;
}

uint64_t shared_hash(const void *data, size_t size) {
    uint64_t hash = XXH3_64bits(data, size);
    return hash ? hash : 1;
}

Fault *shared_fault(SharedState *shared, uint64_t hash) {
    for (uint64_t i = 0; i < PROBE_LIMIT; i++) {
        Fault *fault = &shared->faults[(hash + i) % FAULT_LIMIT];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&fault->hash, &found, hash) || found == hash)
            return fault;
    }
    return NULL;
}

void shared_expect_fault(SharedState *shared, const char *key) {
    Fault *fault = shared_fault(shared, shared_hash(key, strlen(key)));
    if (fault)
        fault->met = FRESH_MODULES;
}

Inherited *shared_inherited(SharedState *shared, uint64_t hash, bool add) {
    for (uint64_t i = 0; i < PROBE_LIMIT; i++) {
        Inherited *entry = &shared->inherited[(hash + i) % INHERITED_LIMIT];
        if (!entry->hash && !add)
            break;
        if (!entry->hash)
            entry->hash = hash;
        if (entry->hash == hash)
            return entry;
    }
    return NULL;
}

const char *shared_path(Arena *arena, const char *folder, const char *part, uint64_t hash) {
    return arena_format(arena, "%s/%s/%0*" PRIx64 ".spv", folder, part, HASH_DIGITS, hash);
}

uint64_t shared_path_hash(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    bool ours = strspn(name, "0123456789abcdef") == HASH_DIGITS && !strcmp(name + HASH_DIGITS, ".spv");
    return ours ? strtoull(name, NULL, 16) : 0;
}

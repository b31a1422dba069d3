// Creating and joining a campaign's shared memory, and its hash tables.
#include "fuzzers/board.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define INVITATION "MSLFUZZ_SEAT"

enum { PROBE_LIMIT = 64, HASH_DIGITS = 16 };

static size_t board_size(uint32_t seats) {
    return sizeof(Board) + seats * sizeof(Seat);
}

static Board *map(int descriptor, size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

Board *board_create(uint32_t seats, int *descriptor, Error *error) {
    size_t size = board_size(seats);
    *descriptor = memfd_create("mslfuzz-board", 0);
    Board *board = *descriptor >= 0 && ftruncate(*descriptor, (off_t)size) == 0 ? map(*descriptor, size) : NULL;
    if (!board) {
        error_set(error, "cannot make the campaign's shared memory: %s", strerror(errno));
        close(*descriptor);
        return NULL;
    }
    board->size = size;
    board->seat_count = seats;
    return board;
}

void board_destroy(Board *board, int descriptor) {
    munmap(board, board->size);
    close(descriptor);
}

const char *board_invitation(Arena *arena, int descriptor, uint32_t seat) {
    return arena_format(arena, INVITATION "=%d:%u", descriptor, seat);
}

bool board_join(Board **board, Seat **seat, Error *error) {
    *board = NULL;
    *seat = NULL;
    const char *invitation = getenv(INVITATION);
    if (!invitation)
        return true;
    char *rest;
    int descriptor = (int)strtol(invitation, &rest, 10);
    unsigned long index = *rest == ':' ? strtoul(rest + 1, NULL, 10) : ULONG_MAX;
    struct stat status;
    Board *mapped = fstat(descriptor, &status) == 0 && (size_t)status.st_size >= sizeof(Board)
                        ? map(descriptor, status.st_size)
                        : NULL;
    if (!mapped || mapped->size != board_size(mapped->seat_count) || index >= mapped->seat_count)
        return error_set(error, INVITATION " names no seat in a campaign of this build of mslfuzz");
    *board = mapped;
    *seat = &mapped->seats[index];
    return true;
}

void board_fail(Board *board, const Error *error) {
    if (atomic_flag_test_and_set(&board->failing))
        return;
    board->failure = *error;
    board->failed = true;
}

uint64_t board_hash(const void *data, size_t size) {
    uint64_t hash = XXH3_64bits(data, size);
    return hash ? hash : 1;
}

Fault *board_fault(Board *board, uint64_t hash) {
    for (uint64_t i = 0; i < PROBE_LIMIT; i++) {
        Fault *fault = &board->faults[(hash + i) % FAULT_LIMIT];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&fault->hash, &found, hash) || found == hash)
            return fault;
    }
    return NULL;
}

Inherited *board_inherited(Board *board, uint64_t hash, bool add) {
    for (uint64_t i = 0; i < PROBE_LIMIT; i++) {
        Inherited *entry = &board->inherited[(hash + i) % INHERITED_LIMIT];
        if (!entry->hash && !add)
            break;
        if (!entry->hash)
            entry->hash = hash;
        if (entry->hash == hash)
            return entry;
    }
    return NULL;
}

const char *board_path(Arena *arena, const char *folder, const char *part, uint64_t hash) {
    return arena_format(arena, "%s/%s/%0*" PRIx64 ".spv", folder, part, HASH_DIGITS, hash);
}

uint64_t board_path_hash(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    bool ours = strspn(name, "0123456789abcdef") == HASH_DIGITS && !strcmp(name + HASH_DIGITS, ".spv");
    return ours ? strtoull(name, NULL, 16) : 0;
}

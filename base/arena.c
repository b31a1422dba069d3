#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Under AddressSanitizer each allocation is a chunk of its own, so that overruns between neighbours show.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SEPARATE_ALLOCATIONS 1
#endif
#endif
#ifndef SEPARATE_ALLOCATIONS
#define SEPARATE_ALLOCATIONS 0
#endif

enum { FIRST_CHUNK = 64 << 10, LARGEST_STEP = 8 << 20, ALIGNMENT = alignof(max_align_t) };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    alignas(max_align_t) char data[];
};

static void add_chunk(Arena *arena, size_t needed) {
    size_t size = arena->reserved < FIRST_CHUNK ? FIRST_CHUNK : arena->reserved;
    if (size > LARGEST_STEP)
        size = LARGEST_STEP;
    if (size < needed || SEPARATE_ALLOCATIONS)
        size = needed;
    ArenaChunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk) {
        fputs("mslfuzz: out of memory\n", stderr);
        abort();
    }
    *chunk = (ArenaChunk){arena->chunk, size};
    *arena = (Arena){chunk, chunk->data, chunk->data + size, arena->reserved + size};
}

static void *take(Arena *arena, size_t size) {
    if (!SEPARATE_ALLOCATIONS)
        size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->chunk || size > (size_t)(arena->end - arena->next))
        add_chunk(arena, size);
    void *memory = arena->next;
    arena->next += size;
    return memory;
}

void *arena_alloc(Arena *arena, size_t size) {
    return memset(take(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = take(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(Arena *arena, const char *characters, size_t length) {
    char *copy = take(arena, length + 1);
    if (length)
        memcpy(copy, characters, length);
    copy[length] = '\0';
    return copy;
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int written = vsnprintf(small, sizeof small, format, arguments);
    size_t length = written < 0 ? 0 : (size_t)written;
    char *result;
    if (length < sizeof small) {
        result = arena_string(arena, small, length);
    } else {
        result = take(arena, length + 1);
        vsnprintf(result, length + 1, format, again);
    }
    va_end(again);
    return result;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *result = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return result;
}

void arena_reset(Arena *arena) {
    ArenaChunk *kept = arena->chunk;
    if (!kept || kept->size > LARGEST_STEP || SEPARATE_ALLOCATIONS) {
        arena_free(arena);
        return;
    }
    arena->chunk = kept->previous;
    arena_free(arena);
    kept->previous = NULL;
    *arena = (Arena){kept, kept->data, kept->data + kept->size, kept->size};
}

void arena_free(Arena *arena) {
    for (ArenaChunk *chunk = arena->chunk, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *arena = (Arena){0};
}

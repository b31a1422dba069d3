#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CHUNK = 64 << 10, LARGEST_STEP = 8 << 20 };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    alignas(max_align_t) char data[];
};

void arena_add_chunk(Arena *arena, size_t needed) {
    size_t size = arena->reserved < FIRST_CHUNK ? FIRST_CHUNK : arena->reserved;
    if (size > LARGEST_STEP)
        size = LARGEST_STEP;
    if (size < needed || ARENA_SEPARATES)
        size = needed;
    ArenaChunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk) {
        fputs("mslfuzz: out of memory\n", stderr);
        abort();
    }
    *chunk = (ArenaChunk){arena->chunk, size};
    *arena = (Arena){chunk, chunk->data, chunk->data + size, arena->reserved + size};
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_take(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(Arena *arena, const char *characters, size_t length) {
    char *copy = arena_take(arena, length + 1);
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
        result = arena_take(arena, length + 1);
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
    if (!kept || kept->size > LARGEST_STEP || ARENA_SEPARATES) {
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

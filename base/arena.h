// Region allocation: one arena holds everything made for one input and is released in one call.
#pragma once

#include <stdalign.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

// Under AddressSanitizer each allocation is a chunk of its own, so that overruns between neighbours show.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ARENA_SEPARATES 1
#endif
#endif
#ifndef ARENA_SEPARATES
#define ARENA_SEPARATES 0
#endif

typedef struct ArenaChunk ArenaChunk;

// Ready for use when zeroed.
typedef struct {
    ArenaChunk *chunk;
    char *next;
    char *end;
    size_t reserved; // bytes taken from the system, for callers that enforce a limit
} Arena;

// For arena_take() alone.
void arena_add_chunk(Arena *arena, size_t needed);

// Aligned for any type, and not zeroed. Never NULL: the process aborts when the system has no memory left.
static inline __attribute__((returns_nonnull)) void *arena_take(Arena *arena, size_t size) {
    if (!ARENA_SEPARATES)
        size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->chunk || size > (size_t)(arena->end - arena->next))
        arena_add_chunk(arena, size);
    void *memory = arena->next;
    arena->next += size;
    return memory;
}

// The same, zeroed.
static inline void *arena_alloc(Arena *arena, size_t size) {
    return memset(arena_take(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size);
// A terminated copy of `length` characters.
char *arena_string(Arena *arena, const char *characters, size_t length);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(Arena *arena, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

// Drops every allocation and keeps a modest chunk, so that a loop settles at no system calls.
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#define arena_new(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

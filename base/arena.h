// Region allocation: one arena holds everything made for one input and is released in one call.
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

// Ready for use when zeroed.
typedef struct {
    ArenaChunk *chunk;
    char *next;
    char *end;
    size_t reserved; // bytes taken from the system, for callers that enforce a limit
} Arena;

// Zeroed and aligned for any type. Never NULL: the process aborts when the system has no memory left.
void *arena_alloc(Arena *arena, size_t size);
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

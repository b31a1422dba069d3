// Growable arrays in an arena. A vector is ready for use when zeroed; growing it moves its items.
// The macros evaluate their vector argument more than once, and the value pushed must not grow the same vector.
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <string.h>

#define Vector(Type)       \
    struct {               \
        Type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

typedef Vector(uint32_t) Words;
typedef Vector(const char *) Strings;

// New storage for at least `needed` items, holding the first `count` and zeroes after them.
void *vector_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, uint32_t needed, size_t size);

#define vector_reserve(arena, vector, needed)                                                                         \
    ((needed) > (vector)->capacity                                                                                    \
         ? (void)((vector)->items = vector_grow(arena, (vector)->items, (vector)->count, &(vector)->capacity, needed, \
                                                sizeof *(vector)->items))                                             \
         : (void)0)

#define vector_push(arena, vector, ...)                     \
    do {                                                    \
        vector_reserve(arena, vector, (vector)->count + 1); \
        (vector)->items[(vector)->count] = (__VA_ARGS__);   \
        (vector)->count++;                                  \
    } while (0)

#define vector_insert(arena, vector, index, ...)                          \
    do {                                                                  \
        vector_reserve(arena, vector, (vector)->count + 1);               \
        memmove((vector)->items + (index) + 1, (vector)->items + (index), \
                ((vector)->count - (index)) * sizeof *(vector)->items);   \
        (vector)->items[index] = (__VA_ARGS__);                           \
        (vector)->count++;                                                \
    } while (0)

#define vector_remove(vector, index)                                      \
    do {                                                                  \
        memmove((vector)->items + (index), (vector)->items + (index) + 1, \
                ((vector)->count - (index)-1) * sizeof *(vector)->items); \
        (vector)->count--;                                                \
    } while (0)

#define vector_last(vector) ((vector)->items[(vector)->count - 1])
// One past the last item. An empty vector's items may be NULL, to which C17 lets nothing be added, not even 0.
#define vector_end(vector) ((vector)->count ? (vector)->items + (vector)->count : (vector)->items)

#include "base/vector.h"

void *vector_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, uint32_t needed, size_t size) {
    uint32_t doubled = *capacity < 4 ? 8 : *capacity * 2;
    *capacity = doubled > needed ? doubled : needed;
    char *grown = arena_take(arena, *capacity * size);
    memset(grown + count * size, 0, (*capacity - count) * size);
    return count ? memcpy(grown, items, count * size) : grown;
}

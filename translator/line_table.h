// Where addresses of a library lie in its source, from its DWARF.
#pragma once

#include "base/arena.h"

#include <stdint.h>

// Code that was inlined from a header or from the standard library counts as the line that calls it, and a lambda as
// the function around it.
typedef struct {
    const char *function; // without its class or module; NULL if the tables do not say
    const char *file;
    uint32_t line;
} SourcePlace;

// One place for each of those ascending offsets. NULL if the file has no line tables.
SourcePlace *line_table_places(Arena *arena, const char *path, const uint32_t *offsets, uint32_t count);

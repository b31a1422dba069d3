// Tables of who does what: runs of two invocations that the MSL allows and the SPIR-V forbids.
#pragma once

#include "target/verdict.h"

// An access to shared memory, as a table shows it.
typedef struct {
    const char *cell;
    uint32_t line; // in the MSL, or 0
    bool reads, writes;
} ShownAccess;

// Adds a row in which only that column has a text, and the line in front of it unless that is 0.
void interleaving_add(Arena *arena, Interleaving *table, uint32_t column, uint32_t line, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
Interleaving interleaving_begin(Arena *arena, const char *caption, const char *first, const char *second);
Interleaving interleaving_copy(Arena *arena, const Interleaving *table);
// "invocation 3", or `otherwise` for UINT32_MAX.
const char *interleaving_actor(Arena *arena, uint32_t index, const char *otherwise);

// The litmus test for two accesses of one invocation whose order is lost: message passing, or load buffering. `between`
// says what the MSL has between them, and `observer` who the other invocation is.
Interleaving interleaving_of_lost_order(Arena *arena, ShownAccess first, ShownAccess second, const char *between,
                                        const char *observer);
// The same for a write and then a read, which only a control barrier orders: store buffering.
Interleaving interleaving_of_store_buffering(Arena *arena, ShownAccess store, ShownAccess load, const char *barrier,
                                             uint32_t line);
// `waiting` and `absent` are as in interleaving_actor().
Interleaving interleaving_of_parting(Arena *arena, uint32_t line, uint32_t waiting, uint32_t absent);

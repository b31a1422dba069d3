// Which accesses of invocations that run together are not ordered by a barrier, and so may come in either order.
//
// Only control barriers count. Accesses that a flag orders are taken to race, which costs a witness and makes none.
#pragma once

#include "oracles/interpret/member.h"

// What the order of the atomics on a word can change.
enum { CONTENDED_RESULTS = 1, CONTENDED_VALUE = 2 };

typedef struct WordHistory WordHistory;

typedef struct {
    Arena *arena;
    uint32_t barriers[MEMORY_CLASSES];             // of the workgroup so far, that cover each class
    uint32_t (*subgroup_barriers)[MEMORY_CLASSES]; // likewise for each subgroup
    Vector(WordHistory *) words;                   // by cell

    bool has_race;   // between a plain access and another
    Words contended; // by cell
} Conflicts;

void conflicts_begin(Conflicts *conflicts, Arena *arena, const GroupShape *shape);
// Call it once the invocation has performed its access. `changed` is whether that changed memory.
void conflicts_note(Conflicts *conflicts, const Memory *memory, const Invocation *invocation, bool changed);
// `subgroup` is IR_NONE for a barrier of the whole workgroup.
void conflicts_pass_barrier(Conflicts *conflicts, uint32_t subgroup, uint32_t covers);

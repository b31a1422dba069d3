// The state of a symbolic run on a set of paths. Slots are the leaves of a tree of pages, which states share until they
// write. So a fork costs nothing, and a merge costs as much as the two states differ.
#pragma once

#include "oracles/symbolic/term.h"

typedef struct {
    Term bits;   // 0 if nothing has set it
    Term poison; // the condition under which it is
    Term region;
} Symbol;

typedef struct Page Page;

typedef struct {
    Term guard; // the paths that it stands for
    Page *root;
    uint32_t shift;    // of a slot, to its place in the root
    const void *owner; // marks the pages that it alone may write
    bool discarded;
} State;

// Every slot starts unset, and poison.
State *state_new(Terms *terms, uint32_t slots);
// A copy for some of the paths. Both may be written afterwards.
State *state_fork(Terms *terms, State *state, Term guard);
Symbol state_get(const State *state, uint32_t slot);
void state_set(Terms *terms, State *state, uint32_t slot, Symbol symbol);

// What may yet be read, after a merge.
typedef struct {
    uint32_t first_variable; // from this slot up, only those whose `read_until` is above `rank`
    uint32_t first_value;    // and from this one up, only on paths that set them
    const uint32_t *read_until;
    uint32_t rank;
} Future;

// Folds `from`, whose paths are disjoint and which is not used again, into `into`.
void state_merge(Terms *terms, State *into, const State *from, Future future);
// The first slot in that range that the two hold differently, or `end`.
uint32_t state_next_difference(const State *a, const State *b, uint32_t slot, uint32_t end);

Symbol symbol_select(Terms *terms, Term condition, Symbol then, Symbol otherwise);

static const Symbol symbol_unset = {0, TERM_TRUE, 0};

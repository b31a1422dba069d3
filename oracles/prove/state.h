// The state of a symbolic run on a set of paths. Forking is cheap: states share pages of slots until they write.
#pragma once

#include "oracles/prove/term.h"

typedef struct {
    Term bits;   // 0 if nothing has set it
    Term poison; // the condition under which it is
    Term region;
} Symbol;

typedef struct Page Page;

typedef struct {
    Term guard; // the paths that it stands for
    Page **pages;
    uint32_t page_count;
    bool discarded;
} State;

// Every slot starts unset, and poison.
State *state_new(Terms *terms, uint32_t slots);
// A copy for some of the paths. Both may be written afterwards.
State *state_fork(Terms *terms, State *state, Term guard);
Symbol state_get(const State *state, uint32_t slot);
void state_set(Terms *terms, State *state, uint32_t slot, Symbol symbol);
// Folds `from`, whose paths are disjoint, into `into`. Slots from `first_value` up are read only on paths that set
// them.
void state_merge(Terms *terms, State *into, const State *from, uint32_t first_value);

Symbol symbol_select(Terms *terms, Term condition, Symbol then, Symbol otherwise);

static const Symbol symbol_unset = {0, TERM_TRUE, 0};

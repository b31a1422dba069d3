#include "oracles/prove/state.h"

enum { PAGE_SLOTS = 16 };

struct Page {
    Page **owner; // the page table of the one state that may write it
    Symbol slots[PAGE_SLOTS];
};

State *state_new(Terms *terms, uint32_t slots) {
    Page *blank = arena_new(terms->arena, Page);
    for (uint32_t i = 0; i < PAGE_SLOTS; i++)
        blank->slots[i] = symbol_unset;
    State *state = arena_new(terms->arena, State);
    uint32_t count = slots / PAGE_SLOTS + 1;
    *state = (State){TERM_TRUE, arena_array(terms->arena, Page *, count), count};
    for (uint32_t i = 0; i < count; i++)
        state->pages[i] = blank;
    return state;
}

State *state_fork(Terms *terms, State *state, Term guard) {
    for (uint32_t i = 0; i < state->page_count; i++)
        if (state->pages[i]->owner == state->pages)
            state->pages[i]->owner = NULL;
    State *copy = arena_copy(terms->arena, state, sizeof *state);
    copy->guard = guard;
    copy->pages = arena_copy(terms->arena, state->pages, state->page_count * sizeof *state->pages);
    return copy;
}

Symbol state_get(const State *state, uint32_t slot) {
    return state->pages[slot / PAGE_SLOTS]->slots[slot % PAGE_SLOTS];
}

static bool symbol_equal(Symbol a, Symbol b) {
    return a.bits == b.bits && a.poison == b.poison && a.region == b.region;
}

void state_set(Terms *terms, State *state, uint32_t slot, Symbol symbol) {
    Page **page = &state->pages[slot / PAGE_SLOTS];
    if (symbol_equal((*page)->slots[slot % PAGE_SLOTS], symbol))
        return;
    if ((*page)->owner != state->pages) {
        *page = arena_copy(terms->arena, *page, sizeof **page);
        (*page)->owner = state->pages;
    }
    (*page)->slots[slot % PAGE_SLOTS] = symbol;
}

Symbol symbol_select(Terms *terms, Term condition, Symbol then, Symbol otherwise) {
    Term poison = term_select(terms, condition, then.poison, otherwise.poison);
    // The bits of a poison value do not matter, so they need not be kept apart.
    if (!then.bits || (then.poison == TERM_TRUE && otherwise.bits))
        return (Symbol){otherwise.bits, poison, otherwise.region};
    if (!otherwise.bits || otherwise.poison == TERM_TRUE)
        return (Symbol){then.bits, poison, then.region};
    return (Symbol){term_select(terms, condition, then.bits, otherwise.bits), poison,
                    term_select(terms, condition, then.region, otherwise.region)};
}

void state_merge(Terms *terms, State *into, const State *from, uint32_t first_value) {
    Term either = term_or(terms, into->guard, from->guard), condition = term_restrict(terms, from->guard, either);
    for (uint32_t page = 0; page < into->page_count; page++) {
        for (uint32_t i = 0; into->pages[page] != from->pages[page] && i < PAGE_SLOTS; i++) {
            uint32_t slot = page * PAGE_SLOTS + i;
            Symbol ours = state_get(into, slot), theirs = state_get(from, slot);
            if (symbol_equal(ours, theirs) || (slot >= first_value && !theirs.bits))
                continue;
            state_set(terms, into, slot,
                      slot >= first_value && !ours.bits ? theirs : symbol_select(terms, condition, theirs, ours));
        }
    }
    into->guard = either;
}

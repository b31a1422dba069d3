#include "oracles/symbolic/state.h"

enum { PAGE_BITS = 4, PAGE_SLOTS = 1 << PAGE_BITS };

struct Page {
    const void *owner;
    union {
        Symbol slots[PAGE_SLOTS]; // at shift 0
        Page *pages[PAGE_SLOTS];
    };
};

static uint32_t place(uint32_t slot, uint32_t shift) {
    return (slot >> shift) % PAGE_SLOTS;
}

State *state_new(Terms *terms, uint32_t slots) {
    State *state = arena_new(terms->arena, State);
    *state = (State){TERM_TRUE, arena_new(terms->arena, Page), .owner = state};
    for (uint32_t i = 0; i < PAGE_SLOTS; i++)
        state->root->slots[i] = symbol_unset;
    for (; slots >> state->shift >= PAGE_SLOTS; state->shift += PAGE_BITS) {
        Page *above = arena_new(terms->arena, Page);
        for (uint32_t i = 0; i < PAGE_SLOTS; i++)
            above->pages[i] = state->root;
        state->root = above;
    }
    return state;
}

State *state_fork(Terms *terms, State *state, Term guard) {
    State *copy = arena_copy(terms->arena, state, sizeof *state);
    copy->guard = guard;
    // Any two addresses that have marked no page yet will do.
    copy->owner = copy;
    state->owner = &copy->owner;
    return copy;
}

static Page *page_of(const State *state, uint32_t slot) {
    Page *page = state->root;
    for (uint32_t shift = state->shift; shift; shift -= PAGE_BITS)
        page = page->pages[place(slot, shift)];
    return page;
}

Symbol state_get(const State *state, uint32_t slot) {
    return page_of(state, slot)->slots[place(slot, 0)];
}

static bool symbol_equal(Symbol a, Symbol b) {
    return a.bits == b.bits && a.poison == b.poison && a.region == b.region;
}

static Page *writable(Terms *terms, const State *state, Page *page) {
    if (page->owner != state->owner) {
        page = arena_copy(terms->arena, page, sizeof *page);
        page->owner = state->owner;
    }
    return page;
}

// Out of line, so that the common case of state_set() saves no registers.
static __attribute__((noinline)) void set_in_copy(Terms *terms, State *state, uint32_t slot, Symbol symbol) {
    Page *page = state->root = writable(terms, state, state->root);
    for (uint32_t shift = state->shift; shift; shift -= PAGE_BITS) {
        Page **below = &page->pages[place(slot, shift)];
        page = *below = writable(terms, state, *below);
    }
    page->slots[place(slot, 0)] = symbol;
}

void state_set(Terms *terms, State *state, uint32_t slot, Symbol symbol) {
    Page *page = page_of(state, slot);
    if (page->owner == state->owner)
        page->slots[place(slot, 0)] = symbol;
    else if (!symbol_equal(page->slots[place(slot, 0)], symbol))
        set_in_copy(terms, state, slot, symbol);
}

Symbol symbol_select(Terms *terms, Term condition, Symbol then, Symbol otherwise) {
    Term poison = term_select_poison(terms, condition, then.poison, otherwise.poison);
    // The bits of a poison value do not matter, so they need not be kept apart.
    if (!then.bits || (then.poison == TERM_TRUE && otherwise.bits && !terms->is_coarse))
        return (Symbol){otherwise.bits, poison, otherwise.region};
    if (!otherwise.bits || (otherwise.poison == TERM_TRUE && !terms->is_coarse))
        return (Symbol){then.bits, poison, then.region};
    return (Symbol){term_select(terms, condition, then.bits, otherwise.bits), poison,
                    term_select(terms, condition, then.region, otherwise.region)};
}

typedef struct {
    Terms *terms;
    const State *into;
    Term condition; // under which the other state's values apply
    Future future;
} Merge;

static Symbol merge_slot(const Merge *merge, uint32_t slot, Symbol ours, Symbol theirs) {
    const Future *future = &merge->future;
    if (symbol_equal(ours, theirs))
        return ours;
    if (slot >= future->first_value) {
        if (!ours.bits || !theirs.bits)
            return ours.bits ? ours : theirs;
    } else if (slot >= future->first_variable && future->read_until[slot - future->first_variable] <= future->rank) {
        return theirs;
    }
    return symbol_select(merge->terms, merge->condition, theirs, ours);
}

// A page that comes out like theirs is replaced by it, so that the next merge with states forked from it passes over
// it.
static Page *merge_page(const Merge *merge, Page *ours, Page *theirs, uint32_t first, uint32_t shift) {
    if (ours == theirs)
        return ours;
    merge->terms->steps++;
    bool like_theirs = true;
    for (uint32_t i = 0; i < PAGE_SLOTS; i++) {
        if (shift) {
            Page *page = merge_page(merge, ours->pages[i], theirs->pages[i], first + (i << shift), shift - PAGE_BITS);
            if (page != ours->pages[i])
                (ours = writable(merge->terms, merge->into, ours))->pages[i] = page;
            like_theirs &= page == theirs->pages[i];
        } else {
            Symbol symbol = merge_slot(merge, first + i, ours->slots[i], theirs->slots[i]);
            if (!symbol_equal(symbol, ours->slots[i]))
                (ours = writable(merge->terms, merge->into, ours))->slots[i] = symbol;
            like_theirs &= symbol_equal(symbol, theirs->slots[i]);
        }
    }
    return like_theirs ? theirs : ours;
}

void state_merge(Terms *terms, State *into, const State *from, Future future) {
    Term either = term_or(terms, into->guard, from->guard);
    Merge merge = {terms, into, term_restrict(terms, from->guard, either), future};
    into->root = merge_page(&merge, into->root, from->root, 0, into->shift);
    into->guard = either;
}

uint32_t state_next_difference(const State *a, const State *b, uint32_t slot, uint32_t end) {
    while (slot < end) {
        const Page *ours = a->root, *theirs = b->root;
        uint32_t shift = a->shift;
        for (; shift && ours != theirs; shift -= PAGE_BITS) {
            ours = ours->pages[place(slot, shift)];
            theirs = theirs->pages[place(slot, shift)];
        }
        if (ours == theirs)
            slot = (slot | ((PAGE_SLOTS << shift) - 1)) + 1;
        else if (symbol_equal(ours->slots[place(slot, 0)], theirs->slots[place(slot, 0)]))
            slot++;
        else
            return slot;
    }
    return end;
}

// Memory as terms: a chain of stores. Loads skip the stores that cannot touch them, and stores that cannot touch each
// other are kept in order of address, so that the order in which a program makes them leaves no trace.
#include "oracles/symbolic/term.h"

enum { MOST_SKIPS = 256, MOST_SPLITS = 24, MOST_FRUGAL_SPLITS = 3, MOST_SWAPS = 24 };

typedef enum { BELOW, ABOVE, SAME, UNSURE } Relation;

// An offset as `base + constant`; the base is 0 where there is none.
static Term split(const Terms *terms, Term offset, uint64_t *constant) {
    const Node *node = term_node(terms, offset), *right = term_node(terms, node->parts[1]);
    *constant = node->kind == TERM_CONSTANT ? node->bits : 0;
    if (node->kind != OP_ADD || right->kind != TERM_CONSTANT)
        return node->kind == TERM_CONSTANT ? 0 : offset;
    *constant = right->bits;
    return node->parts[0];
}

// How an access of that width lies to a store.
static Relation relate(const Terms *terms, Term address, uint32_t width, const Node *store) {
    uint64_t size = width / 8, their_size = term_node(terms, store->parts[2])->width / 8;
    if (address == store->parts[1])
        return size == their_size ? SAME : UNSURE;
    const Node *ours = term_node(terms, address), *theirs = term_node(terms, store->parts[1]);
    const Node *element = term_node(terms, ours->parts[0]), *their_element = term_node(terms, theirs->parts[0]);
    if (element->most < their_element->least || their_element->most < element->least)
        return element->most < their_element->least ? BELOW : ABOVE;
    uint64_t constant, their_constant;
    if (split(terms, ours->parts[1], &constant) == split(terms, theirs->parts[1], &their_constant)) {
        uint64_t gap = their_constant - constant;
        return gap < size || -gap < their_size ? UNSURE : (int64_t)gap > 0 ? BELOW : ABOVE;
    }
    const Node *offset = term_node(terms, ours->parts[1]), *their_offset = term_node(terms, theirs->parts[1]);
    if (offset->most > INT64_MAX || their_offset->most > INT64_MAX)
        return UNSURE;
    if (offset->most + size <= their_offset->least)
        return BELOW;
    return their_offset->most + their_size <= offset->least ? ABOVE : UNSURE;
}

static Term load_within(Terms *terms, Term memory, Term address, uint32_t width, uint32_t splits) {
    for (uint32_t skips = 0; skips < MOST_SKIPS && term_is(terms, memory, TERM_STORE); skips++) {
        const Node *store = term_node(terms, memory);
        Relation relation = relate(terms, address, width, store);
        if (relation == SAME)
            return store->parts[2];
        if (relation == UNSURE)
            break;
        memory = store->parts[0];
    }
    Node node = *term_node(terms, memory);
    if (node.kind != TERM_DECISION || !splits || --terms->load_budget < 0)
        return term_make(terms, (Node){TERM_LOAD, width, .parts = {memory, address}});
    Term result = term_memo(terms, MEMO_LOAD, memory, address, width)->result;
    if (result)
        return result;
    Term then = load_within(terms, node.parts[1], address, width, splits - 1);
    Term otherwise = load_within(terms, node.parts[2], address, width, splits - 1);
    result = term_select(terms, term_decision(terms, node.parts[0], TERM_TRUE, TERM_FALSE), then, otherwise);
    term_remember(terms, MEMO_LOAD, memory, address, width, result);
    return result;
}

Term term_load(Terms *terms, Term memory, Term address, uint32_t width) {
    terms->load_budget = MOST_SKIPS * 4;
    if (!terms->is_frugal)
        return load_within(terms, memory, address, width, MOST_SPLITS);
    Term result = term_answer(terms, MEMO_LOAD, memory, address, width);
    if (result)
        return result;
    result = load_within(terms, memory, address, width, MOST_FRUGAL_SPLITS);
    return term_keep_answer(terms, MEMO_LOAD, memory, address, width, result);
}

static Term store_within(Terms *terms, Term memory, Term address, Term value, bool is_atomic, uint32_t swaps) {
    Node last = *term_node(terms, memory);
    Relation relation =
        last.kind == TERM_STORE && swaps ? relate(terms, address, term_node(terms, value)->width, &last) : UNSURE;
    if (relation == SAME)
        return store_within(terms, last.parts[0], address, value, is_atomic && last.bits, swaps - 1);
    if (relation != BELOW)
        return term_make(terms, (Node){TERM_STORE, .parts = {memory, address, value}, .bits = is_atomic});
    last.parts[0] = store_within(terms, last.parts[0], address, value, is_atomic, swaps - 1);
    return term_make(terms, last);
}

Term term_store(Terms *terms, Term memory, Term address, Term value, bool is_atomic) {
    return store_within(terms, memory, address, value, is_atomic, MOST_SWAPS);
}

// The table of terms, and what is known of each one's value.
#include "oracles/symbolic/term.h"

#include "base/random.h"

enum { FIRST_INDEX = 1024, MOST_LEAVES = 32 };

// An entry of the index holds a term in its low half, and that term's hash in the high one.
static uint64_t *next_entry(const Terms *terms, uint32_t *position) {
    return &terms->index[(*position)++ & (terms->index_size - 1)];
}

static void resize(Terms *terms, uint32_t size) {
    const uint64_t *old = terms->index;
    uint32_t old_size = terms->index_size;
    terms->index = arena_array(terms->arena, uint64_t, size);
    terms->index_size = size;
    terms->memos = arena_array(terms->arena, Memo, size / 2);
    for (uint32_t i = 0; i < old_size; i++) {
        uint32_t position = old[i] >> 32;
        uint64_t *entry = next_entry(terms, &position);
        while (old[i] && *entry)
            entry = next_entry(terms, &position);
        *entry |= old[i];
    }
}

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void set_bounds(Node *node, unsigned __int128 least, unsigned __int128 most) {
    if (most <= node->most) {
        node->least = (uint64_t)least;
        node->most = (uint64_t)most;
    }
}

static void study_choice(Node *node, const Node *then, const Node *otherwise) {
    set_bounds(node, smaller(then->least, otherwise->least), larger(then->most, otherwise->most));
    node->zeros = smaller(then->zeros, otherwise->zeros);
    if (node->kind != TERM_DECISION)
        return;
    node->atoms = then->atoms | otherwise->atoms | 1ULL << random_mix(node->parts[0]) % 64;
    if (then->leaves && otherwise->leaves && then->leaves + otherwise->leaves <= MOST_LEAVES)
        node->leaves = then->leaves + otherwise->leaves;
}

static void study(const Terms *terms, Node *node) {
    const Node *a = term_node(terms, node->parts[0]), *b = term_node(terms, node->parts[1]);
    uint32_t width = node->width;
    node->zeros = node->leaves = 0;
    node->least = node->atoms = 0;
    node->most = bits_mask(width);
    switch (node->kind) {
    case TERM_CONSTANT:
        node->least = node->most = node->bits;
        node->zeros = node->bits ? __builtin_ctzll(node->bits) : width;
        node->leaves = 1;
        break;
    case TERM_DECISION:
    case TERM_CHOICE: study_choice(node, b, term_node(terms, node->parts[2])); break;
    case OP_ADD:
        set_bounds(node, (unsigned __int128)a->least + b->least, (unsigned __int128)a->most + b->most);
        node->zeros = smaller(a->zeros, b->zeros);
        break;
    case OP_SUB:
        if (a->least >= b->most)
            set_bounds(node, a->least - b->most, a->most - b->least);
        break;
    case OP_MUL:
        set_bounds(node, (unsigned __int128)a->least * b->least, (unsigned __int128)a->most * b->most);
        node->zeros = smaller(a->zeros + b->zeros, width);
        break;
    case OP_AND:
        node->most = smaller(a->most, b->most);
        node->zeros = larger(a->zeros, b->zeros);
        break;
    case OP_OR:
    case OP_XOR:
        node->most = a->most | b->most ? UINT64_MAX >> __builtin_clzll(a->most | b->most) : 0;
        node->least = node->kind == OP_OR ? larger(a->least, b->least) : 0;
        break;
    case OP_LSHR: node->most = b->least < width ? a->most >> b->least : 0; break;
    case OP_UDIV: node->most = b->least ? a->most / b->least : node->most; break;
    case OP_UREM: node->most = b->least ? smaller(a->most, b->most - 1) : a->most; break;
    case OP_UMIN: set_bounds(node, smaller(a->least, b->least), smaller(a->most, b->most)); break;
    case OP_UMAX: set_bounds(node, larger(a->least, b->least), larger(a->most, b->most)); break;
    case OP_POPCOUNT:
    case OP_CLZ:
    case OP_CTZ: set_bounds(node, 0, width); break;
    case OP_ZEXT: set_bounds(node, a->least, a->most); // fall through
    case OP_SEXT: node->zeros = smaller(a->zeros, width); break;
    default: break;
    }
}

static Term add(Terms *terms, uint64_t *entry, uint32_t hash, Node node) {
    Term term = terms->nodes.count;
    vector_push(terms->arena, &terms->nodes, node);
    study(terms, &terms->nodes.items[term]);
    *entry = (uint64_t)hash << 32 | term;
    if (terms->nodes.count * 2 > terms->index_size)
        resize(terms, terms->index_size * 4);
    return term;
}

// The members come apart because reading back a node that was just written in pieces stalls the processor.
static inline __attribute__((always_inline)) Term intern(Terms *terms, uint8_t kind, uint8_t width, Term a, Term b,
                                                         Term c, uint64_t bits) {
    uint64_t sum = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U + a * 0xc2b2ae3d27d4eb4fU + b * 0x165667b19e3779f9U +
                   c * 0x85ebca77c2b2ae63U + (uint32_t)(kind << 8 | width) * 0x27d4eb2f165667c5U;
    uint32_t hash = ((sum ^ sum >> 32) * 0xbf58476d1ce4e5b9U) >> 32;
    for (uint32_t position = hash;;) {
        uint64_t *entry = next_entry(terms, &position);
        if (!*entry)
            return add(terms, entry, hash, (Node){kind, width, .parts = {a, b, c}, .bits = bits});
        const Node *old = term_node(terms, (Term)*entry);
        if (*entry >> 32 == hash && old->bits == bits && old->kind == kind && old->width == width &&
            old->parts[0] == a && old->parts[1] == b && old->parts[2] == c)
            return (Term)*entry;
    }
}

void terms_begin(Terms *terms, Arena *arena) {
    *terms = (Terms){arena};
    vector_reserve(arena, &terms->nodes, FIRST_INDEX / 4);
    vector_push(arena, &terms->nodes, (Node){TERM_PAIR});
    resize(terms, FIRST_INDEX);
    term_constant(terms, 1, 0);
    term_constant(terms, 1, 1);
}

Term term_constant(Terms *terms, uint32_t width, uint64_t bits) {
    return intern(terms, TERM_CONSTANT, width, 0, 0, 0, bits & bits_mask(width));
}

Term term_decision(Terms *terms, Term atom, Term then, Term otherwise) {
    if (then == otherwise)
        return then;
    return intern(terms, TERM_DECISION, term_node(terms, then)->width, atom, then, otherwise, 0);
}

Term term_make(Terms *terms, Node node) {
    Term term = intern(terms, node.kind, node.width, node.parts[0], node.parts[1], node.parts[2], node.bits);
    return node.width == 1 ? term_decision(terms, term, TERM_TRUE, TERM_FALSE) : term;
}

Term term_input(Terms *terms, InputKind kind, uint32_t index, uint32_t width, Term element, Term detail) {
    Term zero = element && detail ? 0 : term_constant(terms, 32, 0);
    return term_make(terms, (Node){TERM_INPUT, width, .parts = {element ? element : zero, detail ? detail : zero},
                                   .bits = (uint64_t)index << 8 | kind});
}

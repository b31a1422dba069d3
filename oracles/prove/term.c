// The table of terms, and what is known of each one's value.
#include "oracles/prove/term.h"

#include "base/random.h"

enum { FIRST_INDEX = 1024, MOST_LEAVES = 32 };

static uint32_t *bucket(const Terms *terms, const Node *node) {
    uint64_t hash =
        random_mix(node->bits + (node->parts[0] * 0x9e3779b97f4a7c15U) + (node->parts[1] * 0xc2b2ae3d27d4eb4fU) +
                   ((uint64_t)node->parts[2] << 32) + ((uint32_t)node->kind << 24 | (uint32_t)node->width << 16));
    for (;; hash++) {
        uint32_t *slot = &terms->index.items[hash & (terms->index.count - 1)];
        const Node *old = &terms->nodes.items[*slot];
        if (!*slot || (old->bits == node->bits && old->kind == node->kind && old->width == node->width &&
                       memcmp(old->parts, node->parts, sizeof old->parts) == 0))
            return slot;
    }
}

static void resize(Terms *terms, uint32_t size) {
    terms->index = (Words){arena_array(terms->arena, uint32_t, size), size, size};
    terms->memos = arena_array(terms->arena, Memo, size / 2);
    for (Term term = 1; term < terms->nodes.count; term++)
        *bucket(terms, &terms->nodes.items[term]) = term;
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

static Term intern(Terms *terms, Node *node) {
    uint32_t *slot = bucket(terms, node);
    if (*slot)
        return *slot;
    study(terms, node);
    Term term = *slot = terms->nodes.count;
    vector_push(terms->arena, &terms->nodes, *node);
    if (terms->nodes.count * 2 > terms->index.count)
        resize(terms, terms->index.count * 4);
    return term;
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
    return intern(terms, &(Node){TERM_CONSTANT, width, .bits = bits & bits_mask(width)});
}

Term term_decision(Terms *terms, Term atom, Term then, Term otherwise) {
    if (then == otherwise)
        return then;
    return intern(terms, &(Node){TERM_DECISION, term_node(terms, then)->width, .parts = {atom, then, otherwise}});
}

Term term_make(Terms *terms, Node node) {
    Term term = intern(terms, &node);
    return node.width == 1 ? term_decision(terms, term, TERM_TRUE, TERM_FALSE) : term;
}

Term term_input(Terms *terms, InputKind kind, uint32_t index, uint32_t width, Term element, Term detail) {
    Term zero = element && detail ? 0 : term_constant(terms, 32, 0);
    return term_make(terms, (Node){TERM_INPUT, width, .parts = {element ? element : zero, detail ? detail : zero},
                                   .bits = (uint64_t)index << 8 | kind});
}

Memo *term_memo(Terms *terms, uint32_t tag, Term a, Term b, Term c) {
    uint32_t hash = (a * 0x9e3779b1U + b * 0x85ebca6bU + c * 0xc2b2ae35U + tag) * 0x27d4eb2fU;
    Memo *memo = &terms->memos[(hash >> 7) & (terms->index.count / 2 - 1)];
    if (memo->tag != tag || memo->key[0] != a || memo->key[1] != b || memo->key[2] != c)
        *memo = (Memo){tag, {a, b, c}};
    return memo;
}

void term_remember(Terms *terms, uint32_t tag, Term a, Term b, Term c, Term result) {
    term_memo(terms, tag, a, b, c)->result = result;
}

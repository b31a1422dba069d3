// What the rewrite rules share. A rule returns a term that equals the operation, or 0 where it does not apply.
#pragma once

#include "oracles/symbolic/term.h"

// An operation that is about to be made, with copies of its operands' nodes.
typedef struct {
    Operation operation;
    uint32_t width;
    Term a, b, c;
    Node x, y;
} Site;

static inline bool is_constant(const Node *node) {
    return node->kind == TERM_CONSTANT;
}

// Whether the node is `part op constant`.
static inline bool has_constant(const Terms *terms, const Node *node, Operation operation, uint64_t *bits) {
    const Node *right = term_node(terms, node->parts[1]);
    *bits = right->bits;
    return node->kind == operation && is_constant(right);
}

static inline bool is_natural(const Node *node) {
    return node->most <= bits_mask(node->width - 1);
}

// widths.c
Term widths_narrow_operation(Terms *terms, const Site *site);
Term widths_narrow_source(Terms *terms, const Site *site);
Term widths_join_conversions(Terms *terms, const Site *site);
Term widths_extend_sum(Terms *terms, const Site *site);
Term widths_compare_sum(Terms *terms, const Site *site);
Term widths_undo_promotion(Terms *terms, const Site *site);

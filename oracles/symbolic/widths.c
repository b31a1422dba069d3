// The rewrite rules for conversions between widths. MSL computes on 8 and 16 bits by promoting to `int`, and SPIR-V at
// the width itself. Both come to one form: extensions move outward and truncations inward, until they cancel.
#include "oracles/symbolic/site.h"

// Narrower integers than this are promoted.
enum { INT_WIDTH = 32, DEEPEST_CUT = 64 };

static Term convert(Terms *terms, Operation operation, uint32_t width, Term a) {
    return term_node(terms, a)->width == width ? a : term_operation(terms, operation, width, a, 0, 0);
}

// The width of the narrower value that the node extends; 0 if it is no extension.
static uint32_t extended_width(const Terms *terms, const Node *node) {
    uint32_t source = term_node(terms, node->parts[0])->width;
    return (node->kind == OP_ZEXT || node->kind == OP_SEXT) && source < node->width ? source : 0;
}

static bool is_widened(const Terms *terms, const Node *node) {
    return is_constant(node) || extended_width(terms, node);
}

// Whether cutting the value to that width, and extending it again in that way, is sure to give it back.
static bool fits(const Terms *terms, const Node *node, uint32_t width, Operation how) {
    if (how == OP_ZEXT)
        return node->most <= bits_mask(width);
    if (node->most <= bits_mask(width - 1) || node->least >= bits_mask(node->width) - bits_mask(width - 1))
        return true;
    if (node->leaves > 1)
        return fits(terms, term_node(terms, node->parts[1]), width, how) &&
               fits(terms, term_node(terms, node->parts[2]), width, how);
    return node->kind == OP_SEXT && term_node(terms, node->parts[0])->width <= width;
}

static bool is_signed(Operation operation) {
    return operation == OP_SDIV || operation == OP_SREM || operation == OP_ASHR || operation == OP_SMIN ||
           operation == OP_SMAX || operation == OP_SLT;
}

static bool operands_fit(const Terms *terms, Operation operation, const Node *x, const Node *y, uint32_t width,
                         Operation how) {
    return fits(terms, x, width, how) && fits(terms, y, width, operation == OP_ASHR ? OP_ZEXT : how);
}

static Term at_width(Terms *terms, Operation operation, uint32_t width, Term a, Term b) {
    Term left = convert(terms, OP_ZEXT, width, a);
    return b ? term_binary(terms, operation, left, convert(terms, OP_ZEXT, width, b))
             : term_operation(terms, operation, width, left, 0, 0);
}

// extend(x) op y = extend(x op cut(y)), where y fits the narrow type and the operation cannot leave it
Term widths_narrow_operation(Terms *terms, const Site *site) {
    Operation operation = site->operation;
    uint32_t first = extended_width(terms, &site->x), second = extended_width(terms, &site->y);
    uint32_t narrow = first > second ? first : second;
    bool compares = operation_is(operation, COMPARES);
    if (!narrow || (operation == OP_UDIV && !site->y.least) ||
        (narrow >= INT_WIDTH && !(compares && is_widened(terms, &site->x) && is_widened(terms, &site->y))))
        return 0;
    bool takes_either = operation == OP_AND || operation == OP_OR || operation == OP_XOR || operation == OP_EQ;
    Operation how = is_signed(operation) ? OP_SEXT : OP_ZEXT;
    if (!operands_fit(terms, operation, &site->x, &site->y, narrow, how)) {
        // Extending the sign keeps the unsigned order too.
        if ((!takes_either && operation != OP_ULT) ||
            !operands_fit(terms, operation, &site->x, &site->y, narrow, OP_SEXT))
            return 0;
        how = OP_SEXT;
    }
    Term result = at_width(terms, operation, narrow, site->a, site->b);
    return compares ? result : convert(terms, how, site->width, result);
}

// float(extend(x)) = float(x)
Term widths_narrow_source(Terms *terms, const Site *site) {
    if (!extended_width(terms, &site->x) || (site->x.kind == OP_SEXT && site->operation == OP_U_TO_F))
        return 0;
    return term_operation(terms, site->x.kind == OP_SEXT ? OP_S_TO_F : OP_U_TO_F, site->width, site->x.parts[0], 0, 0);
}

// Two conversions in a row are one, unless the first loses bits or the signs disagree. A promotion stays, even of a
// value that lost nothing, to show that what follows is narrow.
Term widths_join_conversions(Terms *terms, const Site *site) {
    if (site->x.kind != OP_ZEXT && site->x.kind != OP_SEXT)
        return 0;
    const Node *source = term_node(terms, site->x.parts[0]);
    if (site->width < site->x.width)
        return convert(terms, site->width < source->width ? OP_ZEXT : site->x.kind, site->width, site->x.parts[0]);
    bool keeps_all =
        source->width < site->x.width || (site->x.width >= INT_WIDTH && source->most <= bits_mask(site->x.width));
    if (!keeps_all || site->x.kind != site->operation)
        return 0;
    return convert(terms, site->operation, site->width, site->x.parts[0]);
}

// extend(x + k) = extend(x) + k, where the sum cannot wrap. It is for offsets, and so leaves promotions alone.
Term widths_extend_sum(Terms *terms, const Site *site) {
    uint64_t k;
    if (site->width <= INT_WIDTH || !has_constant(terms, &site->x, OP_ADD, &k) ||
        term_node(terms, site->x.parts[0])->most > bits_mask(site->x.width) - k || site->x.width < INT_WIDTH)
        return 0;
    Term wide = convert(terms, OP_ZEXT, site->width, site->x.parts[0]);
    return term_binary(terms, OP_ADD, wide, term_constant(terms, site->width, k));
}

// extend(x) + k < n is x + k < n, where the sum cannot wrap. It undoes the last rule, for an index that is a `size_t`.
Term widths_compare_sum(Terms *terms, const Site *site) {
    uint64_t k;
    if (!is_constant(&site->y) || !has_constant(terms, &site->x, OP_ADD, &k))
        return 0;
    const Node *wide = term_node(terms, site->x.parts[0]);
    uint32_t narrow = extended_width(terms, wide);
    if (wide->kind != OP_ZEXT || narrow < INT_WIDTH || k > bits_mask(narrow) || wide->most > bits_mask(narrow) - k ||
        site->y.bits > bits_mask(narrow))
        return 0;
    Term source = wide->parts[0], sum = term_binary(terms, OP_ADD, source, term_constant(terms, narrow, k));
    return term_binary(terms, site->operation, sum, term_constant(terms, narrow, site->y.bits));
}

// Whether the low bits of the node's value follow from the same operation on the low bits of its operands.
static bool works_on_low_bits(const Terms *terms, const Node *node, uint32_t width) {
    const Node *x = term_node(terms, node->parts[0]), *y = term_node(terms, node->parts[1]);
    switch (node->kind) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_AND:
    case OP_OR:
    case OP_XOR: return width < INT_WIDTH || (is_widened(terms, x) && is_widened(terms, y));
    case OP_NOT:
    case OP_NEG: return width < INT_WIDTH;
    case OP_SHL: return width < INT_WIDTH && fits(terms, y, width, OP_ZEXT);
    case OP_UDIV:
    case OP_SDIV:
        return width < INT_WIDTH &&
               operands_fit(terms, node->kind, x, y, width, node->kind == OP_SDIV ? OP_SEXT : OP_ZEXT);
    default: return false;
    }
}

// cut(x op y) = cut(x) op cut(y)
Term widths_undo_promotion(Terms *terms, const Site *site) {
    if (site->width > site->x.width || site->width == 1 || terms->cuts == DEEPEST_CUT ||
        !works_on_low_bits(terms, &site->x, site->width))
        return 0;
    terms->cuts++;
    Term result = at_width(terms, site->x.kind, site->width, site->x.parts[0], site->x.parts[1]);
    terms->cuts--;
    return result;
}

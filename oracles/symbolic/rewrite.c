// The rewrite rules of the term builder. Each returns an equal term, or 0 where it does not apply; the first that
// applies wins. After "operand order", a commutative operation has its constant on the right.
#include "oracles/symbolic/term.h"

// An operation that is about to be made, with copies of its operands' nodes.
typedef struct {
    Operation operation;
    uint32_t width;
    Term a, b, c;
    Node x, y;
} Site;

static bool is_constant(const Node *node) {
    return node->kind == TERM_CONSTANT;
}

static Term constant(Terms *terms, const Site *site, uint64_t bits) {
    return term_constant(terms, site->x.width, bits);
}

static Term truth(bool holds) {
    return holds ? TERM_TRUE : TERM_FALSE;
}

// Whether the node is `part op constant`.
static bool has_constant(const Terms *terms, const Node *node, Operation operation, uint64_t *bits) {
    const Node *right = term_node(terms, node->parts[1]);
    *bits = right->bits;
    return node->kind == operation && is_constant(right);
}

static Term convert(Terms *terms, Operation operation, uint32_t width, Term a) {
    return term_node(terms, a)->width == width ? a : term_operation(terms, operation, width, a, 0, 0);
}

// Whether the node is a narrower value, extended in that way.
static bool extends(const Terms *terms, const Node *node, Operation how) {
    return node->kind == how && term_node(terms, node->parts[0])->width < node->width;
}

static bool is_natural(const Node *node) {
    return node->most <= bits_mask(node->width - 1);
}

static Term fold_constants(Terms *terms, const Site *site) {
    const Node *z = term_node(terms, site->c);
    uint64_t result;
    if (!is_constant(&site->x) || (site->b && !is_constant(&site->y)) || (site->c && !is_constant(z)) ||
        !operation_evaluate(site->operation, site->x.width, site->width,
                            (uint64_t[]){site->x.bits, site->y.bits, z->bits}, &result))
        return 0;
    return term_constant(terms, site->width, result);
}

static Term order_operands(Terms *terms, const Site *site) {
    bool swap = is_constant(&site->x) != is_constant(&site->y) ? is_constant(&site->x) : site->a > site->b;
    return swap && operation_is(site->operation, COMMUTES) ? term_binary(terms, site->operation, site->b, site->a) : 0;
}

static Term replace_operand(Terms *terms, const Site *site, bool first, Term by) {
    return term_operation(terms, site->operation, site->width, first ? by : site->a, first ? site->b : by, site->c);
}

// f(c ? p : q) = c ? f(p) : f(q), where that is sure to stay small
static Term enter_decision(Terms *terms, const Site *site, bool first) {
    const Node *node = first ? &site->x : &site->y;
    Term then = replace_operand(terms, site, first, node->parts[1]);
    Term otherwise = replace_operand(terms, site, first, node->parts[2]);
    return term_select(terms, term_decision(terms, node->parts[0], TERM_TRUE, TERM_FALSE), then, otherwise);
}

// Any operation on bools is a choice between its results on constants.
static Term decide_on_bools(Terms *terms, const Site *site) {
    if (site->x.width != 1 || site->c || (is_constant(&site->x) && (!site->b || is_constant(&site->y))))
        return 0;
    bool first = !is_constant(&site->x);
    Term then = replace_operand(terms, site, first, TERM_TRUE),
         otherwise = replace_operand(terms, site, first, TERM_FALSE);
    return term_select(terms, first ? site->a : site->b, then, otherwise);
}

static Term enter_constant_leaves(Terms *terms, const Site *site) {
    bool first = site->x.leaves > 1;
    const Node *varying = first ? &site->x : &site->y, *other = first ? &site->y : &site->x;
    if (varying->leaves < 2 || site->c || (site->b && !is_constant(other)) || operation_is(site->operation, FLOATS))
        return 0;
    return enter_decision(terms, site, first);
}

static bool tests_spurious_failure(const Terms *terms, const Node *node) {
    const Node *atom = term_node(terms, node->parts[0]);
    return node->kind == TERM_DECISION && atom->kind == TERM_INPUT && (atom->bits & 0xff) == INPUT_SPURIOUS;
}

// A retry loop compares what a compare-exchange returned with what it expected.
static Term enter_spurious_failure(Terms *terms, const Site *site) {
    bool first = tests_spurious_failure(terms, &site->x);
    return first || tests_spurious_failure(terms, &site->y) ? enter_decision(terms, site, first) : 0;
}

// x + 0 = x, x * 1 = x, x & ~0 = x, ...
static Term drop_identity(Terms *terms, const Site *site) {
    (void)terms;
    Operation operation = site->operation;
    uint64_t identity = operation == OP_AND ? bits_mask(site->width)
                                            : operation == OP_MUL || operation == OP_UDIV || operation == OP_SDIV;
    return is_constant(&site->y) && site->y.bits == identity ? site->a : 0;
}

// x * 0 = 0, x & 0 = 0, x | ~0 = ~0
static Term absorb(Terms *terms, const Site *site) {
    (void)terms;
    return is_constant(&site->y) && site->y.bits == (site->operation == OP_OR ? bits_mask(site->width) : 0) ? site->b
                                                                                                            : 0;
}

// x & x = x, x - x = 0, x == x, ...
static Term equal_operands(Terms *terms, const Site *site) {
    if (site->a != site->b)
        return 0;
    if (operation_is(site->operation, COMPARES))
        return truth(site->operation == OP_EQ);
    return site->operation == OP_SUB || site->operation == OP_XOR ? constant(terms, site, 0) : site->a;
}

// --x = x, ~~x = x
static Term cancel_involution(Terms *terms, const Site *site) {
    (void)terms;
    return site->x.kind == site->operation ? site->x.parts[0] : 0;
}

// x - k = x + -k
static Term subtract_constant(Terms *terms, const Site *site) {
    return is_constant(&site->y) ? term_binary(terms, OP_ADD, site->a, constant(terms, site, -site->y.bits)) : 0;
}

// 0 - x = -x
static Term subtract_from_zero(Terms *terms, const Site *site) {
    return is_constant(&site->x) && !site->x.bits ? term_operation(terms, OP_NEG, site->width, site->b, 0, 0) : 0;
}

// x - y * (x / y) = x % y
static Term find_remainder(Terms *terms, const Site *site) {
    for (int side = 0; site->y.kind == OP_MUL && side < 2; side++) {
        const Node *quotient = term_node(terms, site->y.parts[side]);
        if (quotient->kind == OP_SDIV && quotient->parts[0] == site->a && quotient->parts[1] == site->y.parts[!side])
            return term_binary(terms, OP_SREM, site->a, quotient->parts[1]);
    }
    return 0;
}

// x + -y = x - y
static Term add_negation(Terms *terms, const Site *site) {
    if (site->y.kind == OP_NEG)
        return term_binary(terms, OP_SUB, site->a, site->y.parts[0]);
    return site->x.kind == OP_NEG && !is_constant(&site->y) ? term_binary(terms, OP_SUB, site->b, site->x.parts[0]) : 0;
}

// (x op j) op k = x op (j op k)
static Term gather_constants(Terms *terms, const Site *site) {
    uint64_t inner;
    if (!is_constant(&site->y) || !has_constant(terms, &site->x, site->operation, &inner))
        return 0;
    Term both = term_binary(terms, site->operation, site->x.parts[1], site->b);
    return term_binary(terms, site->operation, site->x.parts[0], both);
}

// (x + k) + y = (x + y) + k, and likewise on the right and for subtraction
static Term lift_constant(Terms *terms, const Site *site) {
    uint64_t k;
    if (has_constant(terms, &site->x, OP_ADD, &k))
        return term_binary(terms, OP_ADD, term_binary(terms, site->operation, site->x.parts[0], site->b),
                           site->x.parts[1]);
    if (has_constant(terms, &site->y, OP_ADD, &k))
        return term_binary(terms, site->operation, term_binary(terms, site->operation, site->a, site->y.parts[0]),
                           site->y.parts[1]);
    return 0;
}

// (x + j) * k = x * k + j * k
static Term scale_sum(Terms *terms, const Site *site) {
    uint64_t j;
    if (!is_constant(&site->y) || !has_constant(terms, &site->x, OP_ADD, &j))
        return 0;
    Term scaled = term_binary(terms, OP_MUL, site->x.parts[0], site->b);
    return term_binary(terms, OP_ADD, scaled, constant(terms, site, j * site->y.bits));
}

// x & k = x where k has every bit that x can have, and 0 where it has none
static Term mask_by_known_bits(Terms *terms, const Site *site) {
    if (!is_constant(&site->y))
        return 0;
    uint64_t possible = site->x.most ? UINT64_MAX >> __builtin_clzll(site->x.most) & ~bits_mask(site->x.zeros) : 0;
    return !(possible & site->y.bits) ? constant(terms, site, 0) : !(possible & ~site->y.bits) ? site->a : 0;
}

// Where x < y for certain: x % y = x, x / y = 0, min(x, y) = x, max(x, y) = y
static Term pick_by_bounds(Terms *terms, const Site *site) {
    bool below = site->x.most < site->y.least;
    if (site->operation == OP_UREM || site->operation == OP_UDIV)
        return !below ? 0 : site->operation == OP_UREM ? site->a : constant(terms, site, 0);
    below = site->x.most <= site->y.least;
    if (!below && site->y.most > site->x.least)
        return 0;
    return below == (site->operation == OP_UMIN) ? site->a : site->b;
}

static Term compare_by_bounds(Terms *terms, const Site *site) {
    (void)terms;
    if (site->x.most < site->y.least)
        return truth(site->operation == OP_ULT);
    bool never = site->operation == OP_ULT ? site->y.most <= site->x.least : site->y.most < site->x.least;
    return never ? TERM_FALSE : 0;
}

// On values that cannot be negative, a signed operation is its unsigned twin.
static Term forget_sign(Terms *terms, const Site *site) {
    if (!is_natural(&site->x) || (site->b && !is_natural(&site->y)))
        return 0;
    Operation twin = site->operation == OP_SLT    ? OP_ULT
                     : site->operation == OP_SMIN ? OP_UMIN
                     : site->operation == OP_SMAX ? OP_UMAX
                     : site->operation == OP_SREM ? OP_UREM
                                                  : OP_ZEXT;
    return term_operation(terms, twin, site->width, site->a, site->b, 0);
}

// 0 < x is x != 0, and x < 1 is x == 0
static Term compare_with_zero(Terms *terms, const Site *site) {
    if (is_constant(&site->x) && !site->x.bits)
        return term_not(terms, term_binary(terms, OP_EQ, site->b, site->a));
    return is_constant(&site->y) && site->y.bits == 1 ? term_binary(terms, OP_EQ, site->a, constant(terms, site, 0))
                                                      : 0;
}

// max(x, y) == x is not (x < y), and likewise for min
static Term compare_with_extreme(Terms *terms, const Site *site) {
    const Node *extreme = &site->y; // it is newer than its operand
    if (extreme->kind < OP_UMIN || extreme->kind > OP_SMAX ||
        (extreme->parts[0] != site->a && extreme->parts[1] != site->a))
        return 0;
    Term other = extreme->parts[extreme->parts[0] == site->a];
    bool is_max = extreme->kind == OP_UMAX || extreme->kind == OP_SMAX;
    return term_not(terms, term_binary(terms, extreme->kind >= OP_SMIN ? OP_SLT : OP_ULT, is_max ? site->a : other,
                                       is_max ? other : site->a));
}

// x + j == k is x == k - j
static Term solve_sum(Terms *terms, const Site *site) {
    uint64_t j;
    if (!is_constant(&site->y) || !has_constant(terms, &site->x, OP_ADD, &j))
        return 0;
    return term_binary(terms, OP_EQ, site->x.parts[0], constant(terms, site, site->y.bits - j));
}

// x * j == k is x == k / j, and likewise for <, where the product cannot overflow
static Term solve_product(Terms *terms, const Site *site) {
    uint64_t j;
    if (!is_constant(&site->y) || !has_constant(terms, &site->x, OP_MUL, &j) ||
        term_node(terms, site->x.parts[0])->most > bits_mask(site->x.width) / j)
        return 0;
    if (site->operation == OP_ULT)
        return term_binary(terms, OP_ULT, site->x.parts[0],
                           constant(terms, site, site->y.bits / j + (site->y.bits % j != 0)));
    return site->y.bits % j ? TERM_FALSE
                            : term_binary(terms, OP_EQ, site->x.parts[0], constant(terms, site, site->y.bits / j));
}

// extend(x) < k is x < k, for a k that the narrow type holds as a natural number; likewise ==
static Term narrow_comparison(Terms *terms, const Site *site) {
    uint32_t narrow = term_node(terms, site->x.parts[0])->width;
    bool zero = extends(terms, &site->x, OP_ZEXT);
    if (!is_constant(&site->y) || (!zero && !extends(terms, &site->x, OP_SEXT)) ||
        site->y.bits > (zero ? bits_mask(narrow) : bits_mask(narrow - 1) + (site->operation == OP_ULT)))
        return 0;
    return term_binary(terms, site->operation, site->x.parts[0], term_constant(terms, narrow, site->y.bits));
}

// extend(x) + j < k is x + j < k, where the narrow sum cannot wrap. It undoes "extended sum".
static Term narrow_sum(Terms *terms, const Site *site) {
    uint64_t j;
    if (!is_constant(&site->y) || !has_constant(terms, &site->x, OP_ADD, &j) ||
        !extends(terms, term_node(terms, site->x.parts[0]), OP_ZEXT))
        return 0;
    Term x = term_node(terms, site->x.parts[0])->parts[0];
    uint32_t narrow = term_node(terms, x)->width;
    if (j > bits_mask(narrow) - term_node(terms, x)->most || site->y.bits > bits_mask(narrow))
        return 0;
    Term sum = term_binary(terms, OP_ADD, x, term_constant(terms, narrow, j));
    return term_binary(terms, OP_ULT, sum, term_constant(terms, narrow, site->y.bits));
}

// Two conversions in a row are one, unless the first loses bits or the signs disagree.
static Term join_conversions(Terms *terms, const Site *site) {
    if (site->x.kind != OP_ZEXT && site->x.kind != OP_SEXT)
        return 0;
    const Node *source = term_node(terms, site->x.parts[0]);
    if (site->width < site->x.width)
        return convert(terms, site->width < source->width ? OP_ZEXT : site->x.kind, site->width, site->x.parts[0]);
    bool keeps_all = source->width < site->x.width || source->most <= bits_mask(site->x.width);
    if (!keeps_all || site->x.kind != site->operation)
        return 0;
    return convert(terms, site->operation, site->width, site->x.parts[0]);
}

// extend(x + k) = extend(x) + k, where the sum cannot wrap
static Term extend_sum(Terms *terms, const Site *site) {
    uint64_t k;
    if (site->width < site->x.width || !has_constant(terms, &site->x, OP_ADD, &k) ||
        term_node(terms, site->x.parts[0])->most > bits_mask(site->x.width) - k)
        return 0;
    Term wide = convert(terms, OP_ZEXT, site->width, site->x.parts[0]);
    return term_binary(terms, OP_ADD, wide, term_constant(terms, site->width, k));
}

static bool is_widened(const Terms *terms, Term term) {
    const Node *node = term_node(terms, term);
    return is_constant(node) || extends(terms, node, OP_ZEXT) || extends(terms, node, OP_SEXT);
}

// cut(extend(x) op extend(y)) = x op y, which undoes C's promotions
static Term undo_promotion(Terms *terms, const Site *site) {
    Operation inner = site->x.kind;
    bool keeps_low_bits =
        inner == OP_ADD || inner == OP_SUB || inner == OP_MUL || inner == OP_AND || inner == OP_OR || inner == OP_XOR;
    if (site->width > site->x.width || !keeps_low_bits || !is_widened(terms, site->x.parts[0]) ||
        !is_widened(terms, site->x.parts[1]))
        return 0;
    Term left = convert(terms, OP_ZEXT, site->width, site->x.parts[0]);
    return term_binary(terms, inner, left, convert(terms, OP_ZEXT, site->width, site->x.parts[1]));
}

// row_major(i % n, i / n, n) = i, for n > 0
static Term rejoin_rows(Terms *terms, const Site *site) {
    bool matches = site->x.kind == OP_UREM && site->y.kind == OP_UDIV && site->x.parts[0] == site->y.parts[0] &&
                   site->x.parts[1] == site->c && site->y.parts[1] == site->c;
    return matches && term_node(terms, site->c)->least ? site->x.parts[0] : 0;
}

// row_major(x, 0, n) = x, for x < n
static Term first_row(Terms *terms, const Site *site) {
    return !site->y.most && site->x.most < term_node(terms, site->c)->least ? site->a : 0;
}

#define ON(operation) (1ULL << OP_##operation)
#define ANY UINT64_MAX
_Static_assert(OPERATION_COUNT <= 64, "a rule's operations are a 64-bit set");

static const struct {
    const char *name;
    uint64_t operations;
    Term (*apply)(Terms *terms, const Site *site);
} rules[] = {
    {"constants", ANY, fold_constants},
    {"operand order", ANY, order_operands},
    {"bools", ANY, decide_on_bools},
    {"constant leaves", ANY, enter_constant_leaves},
    {"equal operands",
     ON(AND) | ON(OR) | ON(XOR) | ON(SUB) | ON(UMIN) | ON(UMAX) | ON(SMIN) | ON(SMAX) | ON(EQ) | ON(ULT) | ON(SLT),
     equal_operands},
    {"spurious failure", ON(EQ) | ON(ULT) | ON(SLT), enter_spurious_failure},
    {"identity",
     ON(ADD) | ON(SUB) | ON(MUL) | ON(UDIV) | ON(SDIV) | ON(AND) | ON(OR) | ON(XOR) | ON(SHL) | ON(LSHR) | ON(ASHR),
     drop_identity},
    {"absorption", ON(MUL) | ON(AND) | ON(OR), absorb},
    {"involution", ON(NEG) | ON(NOT), cancel_involution},
    {"constant subtrahend", ON(SUB), subtract_constant},
    {"remainder", ON(SUB), find_remainder},
    {"zero minuend", ON(SUB), subtract_from_zero},
    {"gathered constants", ON(ADD) | ON(MUL) | ON(AND) | ON(OR) | ON(XOR), gather_constants},
    {"lifted constant", ON(ADD) | ON(SUB), lift_constant},
    {"negated addend", ON(ADD), add_negation},
    {"scaled sum", ON(MUL), scale_sum},
    {"known bits", ON(AND), mask_by_known_bits},
    {"pick by bounds", ON(UREM) | ON(UDIV) | ON(UMIN) | ON(UMAX), pick_by_bounds},
    {"compare by bounds", ON(EQ) | ON(ULT), compare_by_bounds},
    {"no sign", ON(SLT) | ON(SMIN) | ON(SMAX) | ON(SREM) | ON(SEXT), forget_sign},
    {"compare with zero", ON(ULT), compare_with_zero},
    {"unmoved extreme", ON(EQ), compare_with_extreme},
    {"solved sum", ON(EQ), solve_sum},
    {"solved product", ON(EQ) | ON(ULT), solve_product},
    {"narrow comparison", ON(EQ) | ON(ULT), narrow_comparison},
    {"narrow sum", ON(ULT), narrow_sum},
    {"joined conversions", ON(ZEXT) | ON(SEXT), join_conversions},
    {"extended sum", ON(ZEXT), extend_sum},
    {"promotion", ON(ZEXT), undo_promotion},
    {"rejoined rows", ON(ROW_MAJOR), rejoin_rows},
    {"first row", ON(ROW_MAJOR), first_row},
};

const char *term_rule_name(uint32_t rule) {
    return rule < COUNT_OF(rules) ? rules[rule].name : NULL;
}

static Term rewrite(Terms *terms, Operation operation, uint32_t width, Term a, Term b, Term c) {
    Site site = {operation, width, a, b, c, *term_node(terms, a), *term_node(terms, b)};
    Node node = {operation, width, .parts = {a, b, c}};
#pragma clang loop unroll(full) // which makes the calls direct
    for (uint32_t rule = 0; rule < COUNT_OF(rules); rule++) {
        Term result = rules[rule].operations >> operation & 1 ? rules[rule].apply(terms, &site) : 0;
        if (result && terms->observer)
            terms->observer(terms, rule, node, result);
        if (result)
            return result;
    }
    return term_make(terms, node);
}

// The second program mostly repeats the operations of the first.
Term term_operation(Terms *terms, Operation operation, uint32_t width, Term a, Term b, Term c) {
    uint32_t tag = width << 8 | operation;
    Term result = term_memo(terms, tag, a, b, c)->result;
    if (!result) {
        result = rewrite(terms, operation, width, a, b, c);
        term_remember(terms, tag, a, b, c, result);
    }
    return result;
}

Term term_binary(Terms *terms, Operation operation, Term a, Term b) {
    return term_operation(terms, operation, operation_is(operation, COMPARES) ? 1 : term_node(terms, a)->width, a, b,
                          0);
}

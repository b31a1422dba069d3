// The rewrite rules of the term builder. Each returns an equal term, or 0 where it does not apply; the first that
// applies wins. After "operand order", a commutative operation has its constant on the right.
#include "oracles/symbolic/site.h"

static Term constant(Terms *terms, const Site *site, uint64_t bits) {
    return term_constant(terms, site->x.width, bits);
}

static Term truth(bool holds) {
    return holds ? TERM_TRUE : TERM_FALSE;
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
    if (varying->leaves < 2 || site->c || (site->b && !is_constant(other)) ||
        operation_is(site->operation, TAKES_FLOATS))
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
        if ((quotient->kind == OP_SDIV || quotient->kind == OP_UDIV) && quotient->parts[0] == site->a &&
            quotient->parts[1] == site->y.parts[!side])
            return term_binary(terms, quotient->kind == OP_SDIV ? OP_SREM : OP_UREM, site->a, quotient->parts[1]);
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

// x << k = x * 2^k, which optimizers turn the other way
static Term multiply_for_shift(Terms *terms, const Site *site) {
    if (!is_constant(&site->y))
        return 0;
    uint64_t factor = site->y.bits < site->width ? 1ULL << site->y.bits : 0;
    return term_binary(terms, OP_MUL, site->a, constant(terms, site, factor));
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
    static const Operation twins[] = {
        [OP_SLT] = OP_ULT,   [OP_SMIN] = OP_UMIN, [OP_SMAX] = OP_UMAX, [OP_SDIV] = OP_UDIV,
        [OP_SREM] = OP_UREM, [OP_ASHR] = OP_LSHR, [OP_SEXT] = OP_ZEXT, [OP_S_TO_F] = OP_U_TO_F};
    if (!is_natural(&site->x) || (site->b && site->operation != OP_ASHR && !is_natural(&site->y)))
        return 0;
    return term_operation(terms, twins[site->operation], site->width, site->a, site->b, 0);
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

// (x * k + y) / k = x and (x * k + y) % k = y, for y < k where nothing wraps; x % 1 = 0
static Term split_position(Terms *terms, const Site *site) {
    if (!is_constant(&site->y) || !site->y.bits)
        return 0;
    if (site->y.bits == 1)
        return site->operation == OP_UREM ? constant(terms, site, 0) : site->a;
    for (int side = 0; site->x.kind == OP_ADD && side < 2; side++) {
        const Node *product = term_node(terms, site->x.parts[side]);
        uint64_t k;
        if (has_constant(terms, product, OP_MUL, &k) && k == site->y.bits &&
            term_node(terms, site->x.parts[!side])->most < k &&
            term_node(terms, product->parts[0])->most < bits_mask(site->width) / k)
            return site->operation == OP_UDIV ? product->parts[0] : site->x.parts[!side];
    }
    return 0;
}

// (x + y) - y = x
static Term cancel_addend(Terms *terms, const Site *site) {
    (void)terms;
    if (site->x.kind != OP_ADD)
        return 0;
    return site->x.parts[1] == site->b ? site->x.parts[0] : site->x.parts[0] == site->b ? site->x.parts[1] : 0;
}

// min(x, max(x, y)) = x
static Term absorb_maximum(Terms *terms, const Site *site) {
    (void)terms;
    return site->y.kind == OP_UMAX && (site->y.parts[0] == site->a || site->y.parts[1] == site->a) ? site->a : 0;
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
    {"constant shift", ON(SHL), multiply_for_shift},
    {"scaled sum", ON(MUL), scale_sum},
    {"known bits", ON(AND), mask_by_known_bits},
    {"pick by bounds", ON(UREM) | ON(UDIV) | ON(UMIN) | ON(UMAX), pick_by_bounds},
    {"compare by bounds", ON(EQ) | ON(ULT), compare_by_bounds},
    {"no sign", ON(SLT) | ON(SMIN) | ON(SMAX) | ON(SDIV) | ON(SREM) | ON(ASHR) | ON(SEXT) | ON(S_TO_F), forget_sign},
    {"compare with zero", ON(ULT), compare_with_zero},
    {"unmoved extreme", ON(EQ), compare_with_extreme},
    {"solved sum", ON(EQ), solve_sum},
    {"solved product", ON(EQ) | ON(ULT), solve_product},
    {"narrow operation",
     ON(AND) | ON(OR) | ON(XOR) | ON(LSHR) | ON(ASHR) | ON(UDIV) | ON(UREM) | ON(SREM) | ON(UMIN) | ON(UMAX) |
         ON(SMIN) | ON(SMAX) | ON(EQ) | ON(ULT) | ON(SLT),
     widths_narrow_operation},
    {"compared sum", ON(ULT), widths_compare_sum},
    {"narrow source", ON(U_TO_F) | ON(S_TO_F), widths_narrow_source},
    {"joined conversions", ON(ZEXT) | ON(SEXT), widths_join_conversions},
    {"extended sum", ON(ZEXT), widths_extend_sum},
    {"promotion", ON(ZEXT), widths_undo_promotion},
    {"rejoined rows", ON(ROW_MAJOR), rejoin_rows},
    {"split position", ON(UDIV) | ON(UREM), split_position},
    {"cancelled addend", ON(SUB), cancel_addend},
    {"absorbed maximum", ON(UMIN), absorb_maximum},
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

// Everything that the term builder simplifies is held against Z3, which is given the terms as they were asked for.
#include "base/random.h"
#include "oracles/smt/solver.h"
#include "tests/unit.h"

enum { MOST_RULES = 64, CHECKS_OF_A_RULE = 8 };

typedef struct {
    uint32_t rule;
    Node before;
    Term after;
} Use;

typedef struct {
    Terms terms; // first, so that the observer can find the rest
    Arena arena;
    Random random;
    Vector(Use) uses;
} Bench;

static Bench *begin(Bench *bench, uint64_t seed) {
    *bench = (Bench){.random = {seed}};
    terms_begin(&bench->terms, &bench->arena);
    return bench;
}

static Term raw(Terms *terms, uint32_t kind, uint32_t width, Term a, Term b, Term c) {
    return term_make(terms, (Node){kind, width, .parts = {a, b, c}});
}

static bool can_hold(Terms *terms, Term condition, Term goal) {
    Solver *solver = solver_open(terms, false);
    Answer answer = solver_ask(solver, &(Words){&condition, 1}, &(Words){&goal, 1}, 60);
    solver_close(solver);
    assert_int_not_equal(answer, SOLVER_GAVE_UP);
    return answer == SOLVER_YES;
}

static bool can_differ(Terms *terms, Term a, Term b, Term where) {
    if (!term_node(terms, a)->width)
        return can_hold(terms, where, raw(terms, TERM_DIFFER, 1, a, b, 0));
    return can_hold(terms, where, raw(terms, OP_NOT, 1, raw(terms, OP_EQ, 1, a, b, 0), 0, 0));
}

static Term variable(Bench *bench, uint32_t width, uint32_t count) {
    InputKind kind = width == 1 && random_percent(&bench->random, 30) ? INPUT_SPURIOUS : INPUT_ARBITRARY;
    return term_input(&bench->terms, kind, random_below(&bench->random, count), width, 0, 0);
}

static Term constant(Bench *bench, uint32_t width) {
    const uint64_t sign = 1ULL << (width - 1),
                   values[] = {0, 0, 1, 1, 2, 3, 4, 7, 12, sign - 1, sign, UINT64_MAX, -2ULL};
    return term_constant(&bench->terms, width, random_pick(&bench->random, values));
}

static Term expression(Bench *bench, uint32_t width, uint32_t depth) {
    static const Operation common[] = {OP_ADD, OP_ADD, OP_SUB, OP_MUL, OP_AND, OP_NEG, OP_ZEXT, OP_ZEXT, OP_SEXT};
    Terms *terms = &bench->terms;
    Random *random = &bench->random;
    if (!depth || random_percent(random, 15))
        return random_percent(random, 45) ? constant(bench, width) : variable(bench, width, 2);
    if (random_percent(random, 10)) {
        Term condition = expression(bench, 1, depth - 1), then = expression(bench, width, depth / 2);
        return term_select(terms, condition, then, expression(bench, width, depth / 2));
    }
    Operation operation = random_percent(random, 50) ? random_pick(random, common) : random_below(random, OP_FADD);
    if (width == 1)
        operation = random_percent(random, 75) ? OP_EQ + random_below(random, 3) : OP_AND + random_below(random, 3);
    else if (operation_is(operation, COMPARES))
        operation = OP_ADD;
    uint32_t from = operation_is(operation, COMPARES) ? 8 << random_below(random, 2) : width;
    if (operation_is(operation, CONVERTS)) {
        from = width == 8 ? 16 : width == 16 && random_percent(random, 25) ? 32 : 8;
        operation = from > width ? OP_ZEXT : operation;
    }
    // Z3 is slow to prove anything about wide products and quotients of unknowns.
    bool is_hard = from > 8 && ((operation >= OP_MUL && operation <= OP_SREM) || operation == OP_ROW_MAJOR);
    Term in[3] = {0};
    for (uint32_t i = 0; i < operation_operands(operation); i++)
        in[i] =
            i && (is_hard || random_percent(random, 40)) ? constant(bench, from) : expression(bench, from, depth - 1);
    return term_operation(terms, operation, width, in[0], in[1], in[2]);
}

// Shapes that chance would take too long to make, with near misses.
static void rare_shapes(Bench *bench) {
    Terms *terms = &bench->terms;
    Term x = variable(bench, 8, 2), n = expression(bench, 8, 1),
         m = random_percent(&bench->random, 70) ? n : constant(bench, 8);
    term_operation(terms, OP_ROW_MAJOR, 8, term_binary(terms, OP_UREM, x, n), term_binary(terms, OP_UDIV, x, m), n);
    term_binary(terms, OP_EQ, x, term_binary(terms, OP_UMIN + random_below(&bench->random, 4), x, n));
    term_binary(terms, OP_UMIN, x, term_binary(terms, OP_UMAX, x, n));
    Term small = term_binary(terms, OP_AND, x, constant(bench, 8)), factor = constant(bench, 8);
    term_binary(terms, OP_EQ + random_below(&bench->random, 2), term_binary(terms, OP_MUL, small, factor),
                constant(bench, 8));
    term_operation(terms, OP_ROW_MAJOR, 8, small, constant(bench, 8), factor);
    Term wide = term_binary(terms, OP_ADD, term_operation(terms, OP_ZEXT, 16, small, 0, 0), constant(bench, 16));
    term_binary(terms, OP_ULT, wide, constant(bench, 16));
    term_binary(terms, OP_SUB, x, term_binary(terms, OP_MUL, n, term_binary(terms, OP_SDIV, x, m)));
    Term index = term_binary(terms, OP_AND, variable(bench, 32, 2), constant(bench, 32));
    Term offset = term_operation(terms, OP_ZEXT, 64, term_binary(terms, OP_ADD, index, constant(bench, 32)), 0, 0);
    term_binary(terms, OP_ULT, offset, constant(bench, 64));
    offset = term_binary(terms, OP_ADD, term_operation(terms, OP_ZEXT, 64, index, 0, 0), constant(bench, 64));
    term_binary(terms, OP_ULT, offset, term_constant(terms, 64, (uint32_t)random_next(&bench->random) >> factor % 32));
    term_operation(terms, OP_U_TO_F + random_below(&bench->random, 2), 32,
                   term_operation(terms, OP_ZEXT + random_below(&bench->random, 2), 16, x, 0, 0), 0, 0);
}

static void observe(Terms *terms, uint32_t rule, Node before, Term after) {
    Bench *bench = (Bench *)terms;
    vector_push(&bench->arena, &bench->uses, (Use){rule, before, after});
}

static void each_rule_fires_and_keeps_the_value(void **state) {
    (void)state;
    Bench bench;
    Terms *terms = &begin(&bench, 1)->terms;
    terms->observer = observe;
    for (int i = 0; i < 30000; i++) {
        expression(&bench, i % 3 ? 8 * (i % 3) : 1, 3);
        if (i % 100 == 0)
            rare_shapes(&bench);
    }
    terms->observer = NULL;
    uint32_t checks[MOST_RULES][OPERATION_COUNT] = {0}, totals[MOST_RULES] = {0};
    for (const Use *use = bench.uses.items; use < vector_end(&bench.uses); use++) {
        // A rule that covers many operations is checked on each.
        if (checks[use->rule][use->before.kind]++ >= (totals[use->rule] < CHECKS_OF_A_RULE * 2 ? CHECKS_OF_A_RULE : 3))
            continue;
        totals[use->rule]++;
        if (can_differ(terms, term_make(terms, use->before), use->after, TERM_TRUE))
            fail_msg("the rule \"%s\" is wrong on %s", term_rule_name(use->rule), operation_name(use->before.kind));
    }
    for (uint32_t rule = 0; term_rule_name(rule); rule++)
        if (totals[rule] < 3)
            fail_msg("the rule \"%s\" fired %u times", term_rule_name(rule), totals[rule]);
    arena_free(&bench.arena);
}

// Every term's value, on inputs drawn from the ends of their ranges and from anywhere. Parts come before a term.
static const uint64_t *evaluate_all(Bench *bench) {
    uint64_t *values = arena_array(&bench->arena, uint64_t, bench->terms.nodes.count);
    for (Term term = 1; term < bench->terms.nodes.count; term++) {
        const Node *node = term_node(&bench->terms, term);
        uint64_t in[] = {values[node->parts[0]], values[node->parts[1]], values[node->parts[2]]};
        uint64_t sign = 1ULL << (node->width - 1), any = random_next(&bench->random);
        const uint64_t drawn[] = {0, 1, any % 40, sign - 1, sign, UINT64_MAX, any, any};
        if (node->kind < OPERATION_COUNT)
            operation_evaluate(node->kind, term_node(&bench->terms, node->parts[0])->width, node->width, in,
                               &values[term]);
        else
            values[term] = node->kind == TERM_CONSTANT ? node->bits
                           : node->kind == TERM_INPUT  ? random_pick(&bench->random, drawn) & bits_mask(node->width)
                                                       : in[in[0] ? 1 : 2];
    }
    return values;
}

// The same expression twice: as SPIR-V has it, and with each operation on `int` as in MSL.
typedef struct {
    Term narrow, promoted;
} Forms;

static Forms narrow_expression(Bench *bench, uint32_t width, uint32_t depth) {
    static const struct {
        Operation narrow, on_int, extension;
    } operations[] = {{OP_ADD, OP_ADD, OP_ZEXT},   {OP_SUB, OP_SUB, OP_SEXT},   {OP_MUL, OP_MUL, OP_ZEXT},
                      {OP_AND, OP_AND, OP_ZEXT},   {OP_OR, OP_OR, OP_SEXT},     {OP_XOR, OP_XOR, OP_ZEXT},
                      {OP_SHL, OP_SHL, OP_ZEXT},   {OP_SHL, OP_SHL, OP_SEXT},   {OP_LSHR, OP_ASHR, OP_ZEXT},
                      {OP_ASHR, OP_ASHR, OP_SEXT}, {OP_UDIV, OP_SDIV, OP_ZEXT}, {OP_SDIV, OP_SDIV, OP_SEXT},
                      {OP_UREM, OP_SREM, OP_ZEXT}, {OP_SREM, OP_SREM, OP_SEXT}, {OP_ULT, OP_SLT, OP_ZEXT},
                      {OP_SLT, OP_SLT, OP_SEXT},   {OP_EQ, OP_EQ, OP_ZEXT},     {OP_EQ, OP_EQ, OP_SEXT}};
    Terms *terms = &bench->terms;
    if (!depth) {
        Term leaf = random_percent(&bench->random, 70) ? variable(bench, width, 8) : constant(bench, width);
        return (Forms){leaf, leaf};
    }
    uint32_t row = random_below(&bench->random, COUNT_OF(operations));
    Operation operation = operations[row].narrow, extension = operations[row].extension;
    Forms a = narrow_expression(bench, width, depth - 1);
    Forms b = narrow_expression(bench, width, random_below(&bench->random, depth));
    Term left = term_operation(terms, extension, 32, a.promoted, 0, 0);
    Term right = term_operation(terms, extension, 32, b.promoted, 0, 0);
    if (operation >= OP_SHL && operation <= OP_ASHR) {
        b.narrow = term_binary(terms, OP_AND, b.narrow, term_constant(terms, width, 31));
        right = term_binary(terms, OP_AND, right, term_constant(terms, 32, 31));
    }
    Forms result = {term_binary(terms, operation, a.narrow, b.narrow),
                    term_binary(terms, operations[row].on_int, left, right)};
    if (!operation_is(operation, COMPARES))
        return (Forms){result.narrow, term_operation(terms, OP_ZEXT, width, result.promoted, 0, 0)};
    return (Forms){term_select(terms, result.narrow, a.narrow, b.narrow),
                   term_select(terms, result.promoted, a.promoted, b.promoted)};
}

static void promotions_leave_no_trace(void **state) {
    (void)state;
    Bench bench;
    begin(&bench, 6);
    for (uint32_t i = 0; i < 8000; i++) {
        Forms forms = narrow_expression(&bench, 8 << i % 2, 1 + i % 3);
        assert_int_equal(forms.narrow, forms.promoted);
    }
    arena_free(&bench.arena);
}

// Z3 has time for a few uses of each rule. This runs them all.
static void every_use_of_a_rule_keeps_the_value_on_drawn_inputs(void **state) {
    (void)state;
    Bench bench;
    Terms *terms = &begin(&bench, 7)->terms;
    terms->observer = observe;
    for (int i = 0; i < 10000; i++) {
        expression(&bench, 8 << i % 3, 4);
        narrow_expression(&bench, 8 << i % 2, 3);
    }
    terms->observer = NULL;
    Term *unchanged = arena_array(&bench.arena, Term, bench.uses.count);
    for (uint32_t i = 0; i < bench.uses.count; i++)
        unchanged[i] = term_make(terms, bench.uses.items[i].before);
    for (int draw = 0; draw < 24; draw++) {
        const uint64_t *values = evaluate_all(&bench);
        for (uint32_t i = 0; i < bench.uses.count; i++)
            if (values[unchanged[i]] != values[bench.uses.items[i].after])
                fail_msg("the rule \"%s\" is wrong on %s", term_rule_name(bench.uses.items[i].rule),
                         operation_name(bench.uses.items[i].before.kind));
        for (Term term = 1; term < terms->nodes.count; term++) {
            const Node *node = term_node(terms, term);
            assert_true(values[term] >= node->least && values[term] <= node->most &&
                        !(values[term] & bits_mask(node->zeros)));
        }
    }
    arena_free(&bench.arena);
}

static void constants_fold_as_z3_computes_them(void **state) {
    (void)state;
    Bench bench;
    Terms *terms = &begin(&bench, 2)->terms;
    for (Operation operation = 0; operation < OP_FADD; operation++) {
        Term all_equal = TERM_TRUE;
        for (uint32_t i = 0; i < 40; i++) {
            uint32_t from = 8 << i % 4, width = operation_is(operation, COMPARES)   ? 1
                                                : operation_is(operation, CONVERTS) ? 8 << (i + 1) % 4
                                                                                    : from;
            Term in[3] = {0};
            for (uint32_t k = 0; k < operation_operands(operation); k++)
                in[k] = i % 5 ? constant(&bench, from) : term_constant(terms, from, random_next(&bench.random));
            Term folded = term_operation(terms, operation, width, in[0], in[1], in[2]);
            assert_true(term_is(terms, folded, TERM_CONSTANT));
            Term equal = raw(terms, OP_EQ, 1, folded, raw(terms, operation, width, in[0], in[1], in[2]), 0);
            all_equal = raw(terms, OP_AND, 1, all_equal, equal, 0);
        }
        if (can_differ(terms, all_equal, TERM_TRUE, TERM_TRUE))
            fail_msg("%s folds wrongly", operation_name(operation));
    }
    arena_free(&bench.arena);
}

static void known_bounds_and_zeros_hold(void **state) {
    (void)state;
    Bench bench;
    Terms *terms = &begin(&bench, 3)->terms;
    for (uint32_t checked = 0; checked < 150;) {
        Term term = expression(&bench, 8 << checked % 2, 3);
        Node node = *term_node(terms, term);
        if (node.kind == TERM_CONSTANT || (!node.least && node.most == bits_mask(node.width) && !node.zeros))
            continue;
        Term below = raw(terms, OP_ULT, 1, term, term_constant(terms, node.width, node.least), 0);
        Term above = raw(terms, OP_ULT, 1, term_constant(terms, node.width, node.most), term, 0);
        Term low = raw(terms, OP_AND, node.width, term, term_constant(terms, node.width, bits_mask(node.zeros)), 0);
        Term ragged = raw(terms, OP_ULT, 1, term_constant(terms, node.width, 0), low, 0);
        assert_false(
            can_hold(terms, TERM_TRUE, raw(terms, OP_OR, 1, ragged, raw(terms, OP_OR, 1, below, above, 0), 0)));
        checked++;
    }
    arena_free(&bench.arena);
}

static Term diagram(Bench *bench, uint32_t width, uint32_t depth) {
    if (!depth)
        return variable(bench, width, width == 1 ? 3 : 2);
    Term condition = diagram(bench, 1, depth - 1), then = diagram(bench, width, depth - 1);
    return term_select(&bench->terms,
                       random_percent(&bench->random, 50) ? condition : term_not(&bench->terms, condition), then,
                       diagram(bench, width, depth - 1));
}

static void diagrams_keep_their_meaning(void **state) {
    (void)state;
    Bench bench;
    Terms *terms = &begin(&bench, 4)->terms;
    uint32_t same = 0, restricted = 0;
    for (int i = 0; i < 120; i++) {
        Term care = diagram(&bench, 1, 2), a = diagram(&bench, 8, 2), b = diagram(&bench, 8, 1);
        Term chosen = term_select(terms, care, a, b), narrowed = term_restrict(terms, chosen, care);
        assert_false(can_differ(terms, chosen, raw(terms, TERM_CHOICE, 8, care, a, b), TERM_TRUE));
        assert_false(can_differ(terms, narrowed, a, care));
        restricted += narrowed != chosen;
        Term left = raw(terms, OP_SUB, 8, chosen, b, 0), right = raw(terms, OP_SUB, 8, i % 2 ? a : b, b, 0);
        if (left != right && term_same(terms, left, right, care)) {
            assert_false(can_differ(terms, left, right, care));
            same++;
        }
    }
    assert_true(same > 20 && restricted > 20);
    arena_free(&bench.arena);
}

static Term address(Bench *bench, uint32_t width) {
    Terms *terms = &bench->terms;
    Random *random = &bench->random;
    uint32_t alignment = width > 32 ? 4 : width / 8;
    Term offset = term_constant(terms, 64, random_below(random, 12 / alignment) * alignment);
    if (random_percent(random, 40)) {
        Term index = term_binary(terms, OP_AND, variable(bench, 64, 2),
                                 term_constant(terms, 64, random_percent(random, 50) ? 4 : -4));
        offset = term_binary(terms, OP_ADD, index, offset);
    }
    Term element =
        random_percent(random, 15) ? variable(bench, 32, 1) : term_constant(terms, 32, random_percent(random, 15));
    return raw(terms, TERM_PAIR, 0, element, offset, 0);
}

static void memory_terms_keep_their_meaning(void **state) {
    (void)state;
    static const uint32_t widths[] = {32, 32, 32, 32, 8, 16, 64};
    Bench bench;
    Terms *terms = &begin(&bench, 5)->terms;
    uint32_t simplified = 0;
    for (int i = 0; i < 60; i++) {
        Term neat = raw(terms, TERM_MEMORY, 0, 0, 0, 0), plain = neat;
        for (int stores = 0; stores < 3; stores++) {
            uint32_t width = random_pick(&bench.random, widths);
            Term at = address(&bench, width), value = variable(&bench, width, 8);
            Term happens = random_percent(&bench.random, 25) ? variable(&bench, 1, 2) : TERM_TRUE;
            neat = term_select(terms, happens, term_store(terms, neat, at, value, stores % 2), neat);
            plain = raw(terms, TERM_CHOICE, 0, happens, raw(terms, TERM_STORE, 0, plain, at, value), plain);
        }
        uint32_t width = random_pick(&bench.random, widths);
        Term at = address(&bench, width), loaded = term_load(terms, neat, at, width);
        assert_false(can_differ(terms, neat, plain, TERM_TRUE));
        assert_false(can_differ(terms, loaded, raw(terms, TERM_LOAD, width, plain, at, 0), TERM_TRUE));
        simplified += loaded != raw(terms, TERM_LOAD, width, neat, at, 0);
    }
    assert_true(simplified > 15);
    arena_free(&bench.arena);
}

static void only_exact_float_results_are_trusted(void **state) {
    (void)state;
    static const struct {
        Operation operation;
        double a, b;
        bool exact;
    } cases[] = {{OP_FADD, 1.5, 2, true},    {OP_FADD, 16777216, 1, false},  {OP_FADD, 1e30, 1e-30, false},
                 {OP_FMUL, -1, 0, false},    {OP_FMUL, 1e-30, 1e-10, false}, {OP_FDIV, 3, 4, true},
                 {OP_FDIV, 6, 3, false},     {OP_FDIV, 1, 0, false},         {OP_FLT, -0.0, 1, false},
                 {OP_F_TO_S, -2.5, 0, true}, {OP_F_TO_U, -2.5, 0, false},    {OP_F_TO_S, 3e9, 0, false}};
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t result, in[3] = {bits_from_float(cases[i].a, 32), bits_from_float(cases[i].b, 32)};
        assert_int_equal(operation_evaluate(cases[i].operation, 32, cases[i].operation == OP_FLT ? 1 : 32, in, &result),
                         cases[i].exact);
    }
    for (uint64_t half = 0; half < 0x7c01; half++)
        assert_int_equal(bits_from_float(bits_to_float(half, 16), 16), half);
    assert_int_equal(bits_from_float(-2.5, 16), 0xc100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_fires_and_keeps_the_value),
        cmocka_unit_test(constants_fold_as_z3_computes_them),
        cmocka_unit_test(promotions_leave_no_trace),
        cmocka_unit_test(every_use_of_a_rule_keeps_the_value_on_drawn_inputs),
        cmocka_unit_test(known_bounds_and_zeros_hold),
        cmocka_unit_test(diagrams_keep_their_meaning),
        cmocka_unit_test(memory_terms_keep_their_meaning),
        cmocka_unit_test(only_exact_float_results_are_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

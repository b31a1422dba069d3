// Inputs, and the words of unknown memories, are uninterpreted functions. A load becomes a choice among the stores
// before it, so that Z3 needs no theory of arrays.
#include "oracles/smt/solver.h"

#include <stdio.h>
#include <z3.h>

enum {
    USES_OF_A_CONTEXT = 64,
    KEY_WIDTH = 32 + 62,
    MOST_MEGABYTES = 400,
    MOST_SECONDS = 1000,
    MOST_CONGRUENCES = 20000
};
// What a second buys. Z3 cannot be interrupted while it takes a formula in, so the formula's size is limited too.
enum {
    STEPS_A_SECOND = 2000000,
    SAT_STEPS_A_SECOND = 4000000,
    NODES_A_SECOND = 20000,
    LEAST_NODES = 600,
    NODES_OF_A_PRODUCT = 100,
    PROPOSITIONS_OF_A_NODE = 8
};
static const double first_try_seconds = 0.04;

typedef struct {
    Z3_ast key, word;
} Read;

// Making a context costs as much as ten queries, so a thread keeps one. Its terms are freed only with it, so it is
// replaced after a while, at a moment when no solver is open.
static _Thread_local struct {
    Z3_context context;
    uint32_t uses, open;
} kept;

struct Solver {
    Terms *terms;
    Z3_context z3;
    bool abstract, abstracted, is_propositional, failed;
    Vector(Z3_ast) translated; // by term; widths of 1 are Booleans
    Vector(Z3_ast) definitions;
    Vector(Read) reads; // by term: the latest from each memory
    Words read_stack;
    Z3_ast footprint; // a read at this key gives a mask of the bits that were stored to, not their value
    uint64_t size, most_size;
    Z3_model model;
};

Solver *solver_open(Terms *terms, bool abstract) {
    if (kept.context && !kept.open && kept.uses >= USES_OF_A_CONTEXT) {
        Z3_del_context(kept.context);
        kept.context = NULL;
    }
    if (!kept.context) {
        Z3_config config = Z3_mk_config();
        kept.context = Z3_mk_context(config);
        kept.uses = 0;
        Z3_del_config(config);
        Z3_set_error_handler(kept.context, NULL); // errors are read back, and mean "gave up"
    }
    kept.uses += 1 + terms->nodes.count / 4096;
    kept.open++;
    Solver *solver = arena_new(terms->arena, Solver);
    *solver = (Solver){terms, kept.context, abstract};
    return solver;
}

Solver *solver_open_propositional(Terms *terms) {
    Solver *solver = solver_open(terms, true);
    solver->is_propositional = true;
    return solver;
}

static void drop_model(Solver *solver) {
    if (solver->model)
        Z3_model_dec_ref(solver->z3, solver->model);
    solver->model = NULL;
}

void solver_close(Solver *solver) {
    drop_model(solver);
    kept.open--;
}

bool solver_has_abstracted(const Solver *solver) {
    return solver->abstracted;
}

static Z3_sort sort(const Solver *solver, uint32_t width) {
    return width == 1 ? Z3_mk_bool_sort(solver->z3) : Z3_mk_bv_sort(solver->z3, width);
}

static Z3_ast number(const Solver *solver, uint32_t width, uint64_t bits) {
    return Z3_mk_unsigned_int64(solver->z3, bits, Z3_mk_bv_sort(solver->z3, width));
}

static Z3_ast apply(const Solver *solver, char family, uint64_t name, Z3_sort result, uint32_t count,
                    const Z3_ast *arguments) {
    char text[24];
    snprintf(text, sizeof text, "%c%llx", family, (unsigned long long)name);
    Z3_sort *sorts = arena_array(solver->terms->arena, Z3_sort, count);
    for (uint32_t i = 0; i < count; i++)
        sorts[i] = Z3_get_sort(solver->z3, arguments[i]);
    Z3_func_decl function = Z3_mk_func_decl(solver->z3, Z3_mk_string_symbol(solver->z3, text), count, sorts, result);
    return Z3_mk_app(solver->z3, function, count, arguments);
}

static Z3_ast input(const Solver *solver, uint64_t name, uint32_t width, Z3_ast element, Z3_ast detail) {
    return apply(solver, 'i', name, sort(solver, width), 2, (Z3_ast[]){element, detail});
}

static Z3_ast unknown_word(const Solver *solver, uint64_t object, Z3_ast key, Z3_ast step) {
    return apply(solver, 'm', object, sort(solver, 32), step ? 2 : 1, (Z3_ast[]){key, step});
}

static Z3_ast word_key(const Solver *solver, Z3_ast element, Z3_ast offset, uint32_t word) {
    Z3_ast index = Z3_mk_extract(solver->z3, 63, 2, offset);
    return Z3_mk_concat(solver->z3, element, word ? Z3_mk_bvadd(solver->z3, index, number(solver, 62, word)) : index);
}

static Z3_ast address_key(const Solver *solver, Term address, uint32_t word) {
    const Node *pair = term_node(solver->terms, address);
    return word_key(solver, solver->translated.items[pair->parts[0]], solver->translated.items[pair->parts[1]], word);
}

// How far into its word an address lies, in bits.
static Z3_ast address_shift(const Solver *solver, Term address) {
    Z3_ast offset = solver->translated.items[term_node(solver->terms, address)->parts[1]];
    return Z3_mk_zero_ext(solver->z3, 27,
                          Z3_mk_concat(solver->z3, Z3_mk_extract(solver->z3, 1, 0, offset), number(solver, 3, 0)));
}

// Z3's rewriter walks nested choices as a tree, heedless of any limit. A name for each nested one stops it.
static Z3_ast choice(Solver *solver, Z3_ast condition, Z3_ast then, Z3_ast otherwise) {
    Z3_context z3 = solver->z3;
    bool nests = false;
    for (int arm = 0; arm < 2; arm++) {
        Z3_ast it = arm ? then : otherwise;
        nests |= Z3_get_ast_kind(z3, it) == Z3_APP_AST &&
                 Z3_get_decl_kind(z3, Z3_get_app_decl(z3, Z3_to_app(z3, it))) == Z3_OP_ITE;
    }
    Z3_ast value = then == otherwise ? then : Z3_mk_ite(z3, condition, then, otherwise);
    if (!nests || then == otherwise || Z3_get_sort_kind(z3, Z3_get_sort(z3, value)) == Z3_BOOL_SORT)
        return value;
    Z3_ast name = apply(solver, 'c', solver->definitions.count, Z3_get_sort(z3, value), 0, NULL);
    vector_push(solver->terms->arena, &solver->definitions, Z3_mk_eq(z3, name, value));
    return name;
}

static Z3_ast after_store(Solver *solver, const Node *store, Z3_ast key, Z3_ast word) {
    Z3_context z3 = solver->z3;
    uint32_t width = term_node(solver->terms, store->parts[2])->width;
    // In a footprint a plain store sets all the bits of its bytes, and an atomic only some.
    bool marks = key == solver->footprint;
    uint64_t mark = bits_mask(width) & (store->bits ? 0x0101010101010101U : UINT64_MAX);
    Z3_ast value = marks ? number(solver, width, mark) : solver->translated.items[store->parts[2]];
    if (width < 32) {
        Z3_ast shift = address_shift(solver, store->parts[1]);
        Z3_ast rest =
            Z3_mk_bvand(z3, word, Z3_mk_bvnot(z3, Z3_mk_bvshl(z3, number(solver, 32, bits_mask(width)), shift)));
        value = Z3_mk_bvor(z3, rest, Z3_mk_bvshl(z3, Z3_mk_zero_ext(z3, 32 - width, value), shift));
    }
    for (uint32_t half = 0; half < (width == 64 ? 2 : 1); half++) {
        Z3_ast part = width == 64 ? Z3_mk_extract(z3, half * 32 + 31, half * 32, value) : value;
        word = choice(solver, Z3_mk_eq(z3, key, address_key(solver, store->parts[1], half)),
                      marks && store->bits ? Z3_mk_bvor(z3, word, part) : part, word);
    }
    return word;
}

// The word of a memory at that key. It keeps its own stack, as translate() does.
static Z3_ast read_word(Solver *solver, Term root, Z3_ast key) {
    Read *reads = solver->reads.items;
    Words *stack = &solver->read_stack;
    vector_push(solver->terms->arena, stack, root);
    while (stack->count) {
        Term memory = vector_last(stack);
        const Node *node = term_node(solver->terms, memory);
        Term first = node->parts[node->kind != TERM_STORE], second = node->kind == TERM_STORE ? first : node->parts[2];
        if (reads[memory].key != key && node->kind != TERM_MEMORY &&
            (reads[first].key != key || reads[second].key != key)) {
            vector_push(solver->terms->arena, stack, reads[first].key != key ? first : second);
            continue;
        }
        stack->count--;
        if (reads[memory].key == key)
            continue;
        Z3_ast part = solver->translated.items[node->parts[0]];
        if (node->kind == TERM_MEMORY)
            reads[memory].word =
                key == solver->footprint ? number(solver, 32, 0) : unknown_word(solver, node->bits, key, part);
        else
            reads[memory].word = node->kind == TERM_STORE ? after_store(solver, node, key, reads[first].word)
                                                          : choice(solver, part, reads[first].word, reads[second].word);
        reads[memory].key = key;
        solver->size++;
    }
    return reads[root].word;
}

static Z3_ast load(Solver *solver, const Node *node) {
    Z3_context z3 = solver->z3;
    Z3_ast word = read_word(solver, node->parts[0], address_key(solver, node->parts[1], 0));
    if (node->width == 64)
        return Z3_mk_concat(z3, read_word(solver, node->parts[0], address_key(solver, node->parts[1], 1)), word);
    return node->width == 32
               ? word
               : Z3_mk_extract(z3, node->width - 1, 0, Z3_mk_bvlshr(z3, word, address_shift(solver, node->parts[1])));
}

static Z3_ast resize(Z3_context z3, Z3_ast a, uint32_t from, uint32_t to, bool is_signed) {
    if (to <= from)
        return Z3_mk_extract(z3, to - 1, 0, a);
    return is_signed ? Z3_mk_sign_ext(z3, to - from, a) : Z3_mk_zero_ext(z3, to - from, a);
}

static Z3_ast wide_product(Z3_context z3, Z3_ast a, Z3_ast b, uint32_t width, bool is_signed) {
    return Z3_mk_bvmul(z3, resize(z3, a, width, width * 2, is_signed), resize(z3, b, width, width * 2, is_signed));
}

static Z3_ast scan_bits(const Solver *solver, Operation operation, Z3_ast a, uint32_t width) {
    Z3_context z3 = solver->z3;
    Z3_ast result = operation == OP_REVERSE ? NULL : number(solver, width, operation == OP_POPCOUNT ? 0 : width);
    for (uint32_t i = 0; i < width; i++) {
        uint32_t position = operation == OP_CTZ ? width - 1 - i : i;
        Z3_ast bit = Z3_mk_extract(z3, position, position, a);
        if (operation == OP_REVERSE)
            result = result ? Z3_mk_concat(z3, result, bit) : bit;
        else if (operation == OP_POPCOUNT)
            result = Z3_mk_bvadd(z3, result, Z3_mk_zero_ext(z3, width - 1, bit));
        else
            result =
                Z3_mk_ite(z3, Z3_mk_eq(z3, bit, number(solver, 1, 1)), number(solver, width, width - 1 - i), result);
    }
    return result;
}

static Z3_ast row_major(const Solver *solver, const Z3_ast in[3], uint32_t width) {
    Z3_context z3 = solver->z3;
    Z3_ast index = Z3_mk_bvadd(z3, wide_product(z3, in[1], in[2], width, false), Z3_mk_zero_ext(z3, width, in[0]));
    Z3_ast fits[] = {Z3_mk_bvult(z3, in[0], in[2]),
                     Z3_mk_eq(z3, Z3_mk_extract(z3, width * 2 - 1, width, index), number(solver, width, 0))};
    return Z3_mk_ite(z3, Z3_mk_and(z3, 2, fits), Z3_mk_extract(z3, width - 1, 0, index),
                     number(solver, width, bits_mask(width)));
}

// On bit vectors throughout, but for the results of comparisons.
static Z3_ast integer_operation(const Solver *solver, Operation operation, uint32_t from, uint32_t to,
                                const Z3_ast in[3]) {
    static Z3_ast (*const direct[OPERATION_COUNT])(Z3_context, Z3_ast, Z3_ast) = {
        [OP_ADD] = Z3_mk_bvadd,   [OP_SUB] = Z3_mk_bvsub,   [OP_MUL] = Z3_mk_bvmul,   [OP_UDIV] = Z3_mk_bvudiv,
        [OP_SDIV] = Z3_mk_bvsdiv, [OP_UREM] = Z3_mk_bvurem, [OP_SREM] = Z3_mk_bvsrem, [OP_AND] = Z3_mk_bvand,
        [OP_OR] = Z3_mk_bvor,     [OP_XOR] = Z3_mk_bvxor,   [OP_SHL] = Z3_mk_bvshl,   [OP_LSHR] = Z3_mk_bvlshr,
        [OP_ASHR] = Z3_mk_bvashr, [OP_EQ] = Z3_mk_eq,       [OP_ULT] = Z3_mk_bvult,   [OP_SLT] = Z3_mk_bvslt};
    Z3_context z3 = solver->z3;
    Z3_ast a = in[0], b = in[1];
    switch (operation) {
    case OP_UMIN: return Z3_mk_ite(z3, Z3_mk_bvult(z3, a, b), a, b);
    case OP_UMAX: return Z3_mk_ite(z3, Z3_mk_bvult(z3, a, b), b, a);
    case OP_SMIN: return Z3_mk_ite(z3, Z3_mk_bvslt(z3, a, b), a, b);
    case OP_SMAX: return Z3_mk_ite(z3, Z3_mk_bvslt(z3, a, b), b, a);
    case OP_UMUL_HIGH:
    case OP_SMUL_HIGH:
        return Z3_mk_extract(z3, from * 2 - 1, from, wide_product(z3, a, b, from, operation == OP_SMUL_HIGH));
    case OP_NOT: return Z3_mk_bvnot(z3, a);
    case OP_NEG: return Z3_mk_bvneg(z3, a);
    case OP_ZEXT:
    case OP_SEXT: return resize(z3, a, from, to, operation == OP_SEXT);
    case OP_ROW_MAJOR: return row_major(solver, in, from);
    default: return direct[operation] ? direct[operation](z3, a, b) : scan_bits(solver, operation, a, from);
    }
}

static bool is_hard(const Solver *solver, const Node *node) {
    bool multiplies = node->kind >= OP_MUL && node->kind <= OP_SREM;
    return multiplies && !term_is(solver->terms, node->parts[1], TERM_CONSTANT);
}

static Z3_ast operation(Solver *solver, const Node *node, Z3_ast in[3]) {
    Z3_context z3 = solver->z3;
    uint32_t from = term_node(solver->terms, node->parts[0])->width, count = operation_operands(node->kind);
    for (uint32_t i = 0; from == 1 && i < count; i++)
        in[i] = Z3_mk_ite(z3, in[i], number(solver, 1, 1), number(solver, 1, 0));
    bool abstracted = solver->abstract && is_hard(solver, node);
    solver->abstracted |= abstracted;
    solver->size += !abstracted && is_hard(solver, node) ? NODES_OF_A_PRODUCT : 0;
    if (node->kind == OP_U_TO_F || node->kind == OP_S_TO_F) { // one function of the number, whatever its type
        Z3_ast whole = resize(z3, in[0], from, 65, node->kind == OP_S_TO_F);
        return apply(solver, 'o', OP_S_TO_F, sort(solver, node->width), 1, &whole);
    }
    if (abstracted || operation_is(node->kind, FLOATS)) {
        if (operation_is(node->kind, COMMUTES)) {
            Z3_ast ordered = Z3_mk_bvule(z3, in[0], in[1]), low = Z3_mk_ite(z3, ordered, in[0], in[1]);
            in[1] = Z3_mk_ite(z3, ordered, in[1], in[0]);
            in[0] = low;
        }
        return apply(solver, 'o', node->kind, sort(solver, node->width), count, in);
    }
    Z3_ast result = integer_operation(solver, node->kind, from, node->width, in);
    return node->width == 1 && !operation_is(node->kind, COMPARES) ? Z3_mk_eq(z3, result, number(solver, 1, 1))
                                                                   : result;
}

static Z3_ast application(const Solver *solver, const Node *node) {
    Vector(Z3_ast) arguments = {0};
    for (Term list = node->parts[0]; list; list = term_node(solver->terms, list)->parts[1])
        vector_push(solver->terms->arena, &arguments,
                    solver->translated.items[term_node(solver->terms, list)->parts[0]]);
    return apply(solver, 'f', node->bits, sort(solver, node->width), arguments.count, arguments.items);
}

static Z3_ast translate_node(Solver *solver, Term term) {
    Z3_context z3 = solver->z3;
    const Node *node = term_node(solver->terms, term);
    Z3_ast in[3];
    for (uint32_t i = 0; i < 3; i++)
        in[i] = solver->translated.items[node->parts[i]];
    switch (node->kind) {
    case TERM_CONSTANT:
        return node->width > 1 ? number(solver, node->width, node->bits)
               : node->bits    ? Z3_mk_true(z3)
                               : Z3_mk_false(z3);
    case TERM_INPUT: return input(solver, node->bits, node->width, in[0], in[1]);
    case TERM_DECISION:
    case TERM_CHOICE: return choice(solver, in[0], in[1], in[2]);
    case TERM_APPLY: return application(solver, node);
    case TERM_PAIR:
    case TERM_MEMORY:
    case TERM_STORE: return Z3_mk_true(z3); // only their parts are used
    case TERM_REGION: return Z3_mk_concat(z3, number(solver, 32, node->bits), in[0]);
    case TERM_LOAD: return load(solver, node);
    case TERM_DIFFER: {
        Z3_ast probe = apply(solver, 'p', 0, sort(solver, KEY_WIDTH), 0, NULL); // one goal suffices, so one probe does
        Z3_ast word = read_word(solver, node->parts[0], probe);
        return Z3_mk_not(z3, Z3_mk_eq(z3, word, read_word(solver, node->parts[1], probe)));
    }
    case TERM_WRITES_MORE: {
        solver->footprint = apply(solver, 'p', 1, sort(solver, KEY_WIDTH), 0, NULL);
        Z3_ast allowed = read_word(solver, node->parts[0], solver->footprint);
        Z3_ast written = read_word(solver, node->parts[1], solver->footprint);
        return Z3_mk_not(z3, Z3_mk_eq(z3, allowed, Z3_mk_bvor(z3, allowed, written)));
    }
    default: return operation(solver, node, in);
    }
}

// With its own stack, since a term may be as deep as the program is long.
static Z3_ast translate(Solver *solver, Term root) {
    Arena *arena = solver->terms->arena;
    vector_reserve(arena, &solver->translated, solver->terms->nodes.count);
    vector_reserve(arena, &solver->reads, solver->terms->nodes.count);
    solver->reads.count = solver->translated.count = solver->terms->nodes.count;
    Words stack = {0};
    vector_push(arena, &stack, root);
    while (stack.count && !solver->failed) {
        Term term = vector_last(&stack);
        uint32_t depth = stack.count, kind = term_node(solver->terms, term)->kind;
        if (solver->is_propositional && kind != TERM_CONSTANT && kind != TERM_DECISION && kind != TERM_CHOICE)
            solver->translated.items[term] = apply(solver, 'v', term, sort(solver, 1), 0, NULL);
        for (uint32_t i = 0; i < 3 && !solver->translated.items[term]; i++) {
            Term part = term_node(solver->terms, term)->parts[i];
            if (part && !solver->translated.items[part])
                vector_push(arena, &stack, part);
        }
        if (stack.count > depth)
            continue;
        if (!solver->translated.items[term]) {
            solver->translated.items[term] = translate_node(solver, term);
            solver->size++;
        }
        solver->failed |= !solver->translated.items[term] || solver->size > solver->most_size;
        stack.count--;
    }
    return solver->failed ? Z3_mk_true(solver->z3) : solver->translated.items[root];
}

// Z3's core solver starts in a millisecond. Blasting to a SAT problem starts slower and gets much further.
static Z3_solver make_query(Z3_context z3, bool blasts, double seconds) {
    static const char *const steps[] = {"simplify", "solve-eqs", "ackermannize_bv", "simplify", "bit-blast", "sat"};
    Z3_tactic tactic = NULL;
    for (uint32_t i = 0; blasts && i < COUNT_OF(steps); i++) {
        Z3_tactic step = Z3_mk_tactic(z3, steps[i]), before = tactic;
        Z3_tactic_inc_ref(z3, tactic = step);
        if (before) {
            Z3_tactic_inc_ref(z3, tactic = Z3_tactic_and_then(z3, before, step));
            Z3_tactic_dec_ref(z3, before);
            Z3_tactic_dec_ref(z3, step);
        }
    }
    Z3_solver query = tactic ? Z3_mk_solver_from_tactic(z3, tactic) : Z3_mk_simple_solver(z3);
    Z3_solver_inc_ref(z3, query);
    if (tactic)
        Z3_tactic_dec_ref(z3, tactic);
    Z3_params params = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, params);
    // The count of steps is the limit that normally binds, so that a busy machine gives the same verdicts.
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "rlimit"),
                       (unsigned)(seconds * (blasts ? SAT_STEPS_A_SECOND : STEPS_A_SECOND)) + 1);
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "timeout"), (unsigned)(seconds * 5000) + 1000);
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "max_memory"), MOST_MEGABYTES);
    if (blasts)
        Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "div0_ackermann_limit"), MOST_CONGRUENCES);
    Z3_solver_set_params(z3, query, params);
    Z3_params_dec_ref(z3, params);
    return query;
}

static Answer check(Solver *solver, Z3_ast formula, bool blasts, double seconds) {
    Z3_context z3 = solver->z3;
    Z3_solver query = make_query(z3, blasts, seconds);
    Z3_solver_assert(z3, query, formula);
    Z3_lbool result = Z3_solver_check(z3, query);
    if (result == Z3_L_TRUE && (solver->model = Z3_solver_get_model(z3, query)))
        Z3_model_inc_ref(z3, solver->model);
    Z3_solver_dec_ref(z3, query);
    return solver->model ? SOLVER_YES : result == Z3_L_FALSE ? SOLVER_NO : SOLVER_GAVE_UP;
}

Answer solver_ask(Solver *solver, const Words *facts, const Words *goals, double seconds) {
    Z3_context z3 = solver->z3;
    Arena *arena = solver->terms->arena;
    drop_model(solver);
    seconds = seconds < MOST_SECONDS ? seconds : MOST_SECONDS;
    solver->most_size =
        (uint64_t)(seconds * NODES_A_SECOND * (solver->is_propositional ? PROPOSITIONS_OF_A_NODE : 1)) + LEAST_NODES;
    Vector(Z3_ast) all = {0}, any = {0};
    for (uint32_t i = 0; i < goals->count; i++)
        vector_push(arena, &any, translate(solver, goals->items[i]));
    vector_push(arena, &all, any.count ? Z3_mk_or(z3, any.count, any.items) : Z3_mk_false(z3));
    for (uint32_t i = 0; i < facts->count; i++)
        vector_push(arena, &all, translate(solver, facts->items[i]));
    for (uint32_t i = 0; i < solver->definitions.count; i++)
        vector_push(arena, &all, solver->definitions.items[i]);
    if (solver->failed)
        return SOLVER_GAVE_UP;
    Z3_ast formula = Z3_mk_and(z3, all.count, all.items);
    double first = seconds < first_try_seconds * 2 ? seconds : first_try_seconds;
    Answer answer = check(solver, formula, false, first);
    if (answer == SOLVER_GAVE_UP && first < seconds)
        answer = check(solver, formula, true, seconds - first);
    if (answer == SOLVER_GAVE_UP)
        kept.uses += USES_OF_A_CONTEXT / 4; // it may have left much behind
    return answer;
}

static uint64_t model_value(const Solver *solver, Z3_ast expression, uint32_t width) {
    Z3_ast value;
    uint64_t bits = 0;
    if (!Z3_model_eval(solver->z3, solver->model, expression, true, &value))
        return 0;
    if (width == 1)
        return Z3_get_bool_value(solver->z3, value) == Z3_L_TRUE;
    return Z3_is_numeral_ast(solver->z3, value) && Z3_get_numeral_uint64(solver->z3, value, &bits) ? bits : 0;
}

void solver_choose(void *context, Input *chosen, uint64_t current) {
    const Solver *solver = context;
    InputKey key = chosen->key;
    Z3_ast element = number(solver, 32, key.element), detail = number(solver, 32, key.detail), expression;
    if (key.kind == INPUT_MEMORY || key.kind == INPUT_CHANGE)
        expression = unknown_word(solver, key.index, word_key(solver, element, number(solver, 64, key.offset), 0),
                                  key.kind == INPUT_CHANGE ? detail : NULL);
    else
        expression = input(solver, (uint64_t)key.index << 8 | key.kind, key.width, element, detail);
    chosen->value = model_value(solver, expression, key.width);
    chosen->active = key.kind == INPUT_CHANGE || (key.kind == INPUT_INTERFERENCE && chosen->value);
    if (key.kind == INPUT_INTERFERENCE)
        chosen->value ^= current;
}

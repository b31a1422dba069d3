// Operations on decision diagrams. Each has a budget of steps, past which it settles for a less canonical answer.
#include "oracles/symbolic/term.h"

enum { MOST_STEPS = 600, MOST_FRUGAL_STEPS = 200, MOST_COARSE_STEPS = 32, MOST_SPLITS = 400 };

static Term top(const Terms *terms, Term term) {
    const Node *node = term_node(terms, term);
    return node->kind == TERM_DECISION ? node->parts[0] : 0;
}

static Term newest(Term a, Term b) {
    return a > b ? a : b;
}

static Term cofactor(const Terms *terms, Term term, Term atom, bool holds) {
    return top(terms, term) == atom ? term_node(terms, term)->parts[holds ? 1 : 2] : term;
}

static bool take_step(Terms *terms) {
    terms->steps++;
    return terms->budget-- > 0;
}

// 0 when the budget runs out.
static Term select_within(Terms *terms, Term condition, Term then, Term otherwise) {
    if (condition <= TERM_TRUE)
        return condition == TERM_TRUE ? then : otherwise;
    then = then == condition ? TERM_TRUE : then;
    otherwise = otherwise == condition ? TERM_FALSE : otherwise;
    if (then == otherwise)
        return then;
    if (then == TERM_TRUE && otherwise == TERM_FALSE)
        return condition;
    Term result = term_memo(terms, MEMO_SELECT, condition, then, otherwise)->result;
    if (result || !take_step(terms))
        return result;
    Term atom = newest(top(terms, condition), newest(top(terms, then), top(terms, otherwise))), arms[2];
    for (int holds = 0; holds < 2; holds++) {
        arms[holds] = select_within(terms, cofactor(terms, condition, atom, holds), cofactor(terms, then, atom, holds),
                                    cofactor(terms, otherwise, atom, holds));
        if (!arms[holds])
            return 0;
    }
    result = term_decision(terms, atom, arms[1], arms[0]);
    term_remember(terms, MEMO_SELECT, condition, then, otherwise, result);
    return result;
}

static Term select_with(Terms *terms, int32_t budget, Term condition, Term then, Term otherwise) {
    terms->budget = budget;
    Term result = select_within(terms, condition, then, otherwise);
    if (result)
        return result;
    return term_make(terms, (Node){TERM_CHOICE, term_node(terms, then)->width, .parts = {condition, then, otherwise}});
}

// Whether the condition is true where all its atoms are false. Of a condition and its negation, just one is, unless
// they are too deep to negate.
static bool is_negative(const Terms *terms, Term condition) {
    for (uint32_t depth = 0; depth < MOST_STEPS && top(terms, condition); depth++)
        condition = term_node(terms, condition)->parts[2];
    return condition == TERM_TRUE;
}

static Term select_once(Terms *terms, int32_t budget, Term condition, Term then, Term otherwise) {
    Term result = term_answer(terms, MEMO_SELECT, condition, then, otherwise);
    if (result)
        return result;
    result = select_with(terms, budget, condition, then, otherwise);
    return term_keep_answer(terms, MEMO_SELECT, condition, then, otherwise, result);
}

// A choice that runs out of steps is then the same, whichever way round its program has the condition.
static Term select_positively(Terms *terms, int32_t budget, Term condition, Term then, Term otherwise) {
    return is_negative(terms, condition) ? select_once(terms, budget, term_not(terms, condition), otherwise, then)
                                         : select_once(terms, budget, condition, then, otherwise);
}

Term term_select_among(Terms *terms, Term condition, Term then, Term otherwise) {
    if (!terms->is_frugal)
        return select_with(terms, MOST_STEPS, condition, then, otherwise);
    if (term_node(terms, then)->width == 1)
        return select_once(terms, MOST_STEPS, condition, then, otherwise);
    return select_positively(terms, terms->is_coarse ? MOST_COARSE_STEPS : MOST_FRUGAL_STEPS, condition, then,
                             otherwise);
}

Term term_select_poison(Terms *terms, Term condition, Term then, Term otherwise) {
    if (!terms->is_coarse || condition <= TERM_TRUE || then == otherwise)
        return term_select(terms, condition, then, otherwise);
    return select_positively(terms, MOST_COARSE_STEPS * 2, condition, then, otherwise);
}

Term term_not(Terms *terms, Term a) {
    return term_select(terms, a, TERM_FALSE, TERM_TRUE);
}

Term term_and(Terms *terms, Term a, Term b) {
    return a == b ? a : term_select(terms, a, b, TERM_FALSE);
}

Term term_or(Terms *terms, Term a, Term b) {
    return a == b ? a : term_select(terms, a, TERM_TRUE, b);
}

// The arm of a decision that is also right wherever the other one matters, or 0. The arguments say where each does.
static Term arm_for_both(Terms *terms, Term term, Term if_so, Term if_not) {
    Term then = term_node(terms, term)->parts[1], otherwise = term_node(terms, term)->parts[2];
    if (select_within(terms, if_so, then, otherwise) == otherwise)
        return otherwise;
    return select_within(terms, if_not, otherwise, then) == then ? then : 0;
}

// Coudert and Madre's restrict.
static Term restrict_within(Terms *terms, Term term, Term care) {
    if (!(term_node(terms, term)->atoms & term_node(terms, care)->atoms))
        return term;
    Term result = term_memo(terms, MEMO_RESTRICT, term, care, 0)->result;
    if (result || !take_step(terms))
        return result ? result : term;
    Term atom = newest(top(terms, term), top(terms, care));
    Term if_so = cofactor(terms, care, atom, true), if_not = cofactor(terms, care, atom, false);
    if (if_so == TERM_FALSE || if_not == TERM_FALSE) {
        bool holds = if_not == TERM_FALSE;
        result = restrict_within(terms, cofactor(terms, term, atom, holds), holds ? if_so : if_not);
    } else if (top(terms, term) != atom) {
        Term either = select_within(terms, if_so, TERM_TRUE, if_not);
        result = either ? restrict_within(terms, term, either) : term;
    } else if (terms->is_frugal && (result = arm_for_both(terms, term, if_so, if_not))) {
        result = restrict_within(terms, result, care);
    } else {
        Term then = restrict_within(terms, cofactor(terms, term, atom, true), if_so);
        result = term_decision(terms, atom, then, restrict_within(terms, cofactor(terms, term, atom, false), if_not));
    }
    term_remember(terms, MEMO_RESTRICT, term, care, 0, result);
    return result;
}

Term term_restrict_shared(Terms *terms, Term term, Term care) {
    terms->budget = MOST_STEPS;
    if (!terms->is_frugal)
        return restrict_within(terms, term, care);
    Term result = term_answer(terms, MEMO_RESTRICT, term, care, 0);
    return result ? result : term_keep_answer(terms, MEMO_RESTRICT, term, care, 0, restrict_within(terms, term, care));
}

static bool same_within(Terms *terms, Term a, Term b, Term care, int *splits);

static bool same_parts(Terms *terms, Term a, Term b, Term care, int *splits) {
    Node x = *term_node(terms, a), y = *term_node(terms, b);
    if (x.kind != y.kind || x.width != y.width || x.bits != y.bits || x.kind >= TERM_DIFFER)
        return false;
    bool same = true;
    for (uint32_t i = 0; i < 3 && same; i++)
        same = same_within(terms, x.parts[i], y.parts[i], care, splits);
    if (same || x.kind >= OPERATION_COUNT || !operation_is(x.kind, COMMUTES))
        return same;
    return same_within(terms, x.parts[0], y.parts[1], care, splits) &&
           same_within(terms, x.parts[1], y.parts[0], care, splits);
}

// Whether the paths have tested that very equality.
static bool is_given_equal(Terms *terms, Term a, Term b, Term care) {
    uint32_t width = term_node(terms, a)->width;
    return care != TERM_TRUE && width > 1 && width == term_node(terms, b)->width &&
           term_select(terms, care, term_binary(terms, OP_EQ, a, b), TERM_TRUE) == TERM_TRUE;
}

static bool same_within(Terms *terms, Term a, Term b, Term care, int *splits) {
    if (a == b || care == TERM_FALSE)
        return true;
    if (!a || !b || (*splits)-- <= 0)
        return false;
    a = term_restrict(terms, a, care);
    b = term_restrict(terms, b, care);
    if (a == b || term_memo(terms, MEMO_SAME, a, b, care)->result)
        return true;
    Term atom = newest(top(terms, a), top(terms, b));
    bool same = atom || same_parts(terms, a, b, care, splits) || is_given_equal(terms, a, b, care);
    for (int holds = 0; atom && same && holds < 2; holds++) {
        Term literal = term_decision(terms, atom, holds ? TERM_TRUE : TERM_FALSE, holds ? TERM_FALSE : TERM_TRUE);
        same = same_within(terms, cofactor(terms, a, atom, holds), cofactor(terms, b, atom, holds),
                           term_and(terms, care, literal), splits);
    }
    if (same)
        term_remember(terms, MEMO_SAME, a, b, care, TERM_TRUE);
    return same;
}

bool term_same(Terms *terms, Term a, Term b, Term care) {
    int splits = MOST_SPLITS;
    return same_within(terms, a, b, care, &splits);
}

// NoContraction and rounding modes. Operations of the two programs stand for each other if they have the same term.
#include "oracles/refine/guarantees.h"

// What is known of a term.
enum {
    ASKED_EXACT = 1,
    ASKED_FREE = 2, // the SPIR-V also computes it without the decoration
    GIVEN_EXACT = 4,
    GIVEN_FREE = 8,
    FEEDS_FREE = 16, // it is an operand of an operation that the MSL leaves to fast math
};

// An operation that was folded rounds nothing, and its term would be taken for every equal constant.
static bool is_arithmetic(const Losses *it, const Use *use) {
    return use->instruction->kind == IR_PURE && !(use->instruction->guarantees & GUARANTEE_ROUNDING) &&
           !term_is(it->terms, use->result, TERM_CONSTANT);
}

static bool is_exact(const Use *use) {
    return use->instruction->guarantees & GUARANTEE_NO_CONTRACTION;
}

// A negation between two operations does not keep them apart.
static Term without_negation(const Terms *terms, Term term) {
    return term_is(terms, term, OP_FNEG) ? term_node(terms, term)->parts[0] : term;
}

static const uint8_t *classify_terms(const Losses *it) {
    uint8_t *facts = arena_array(it->terms->arena, uint8_t, it->terms->nodes.count);
    for (const Use *use = it->spirv->items; use < vector_end(it->spirv); use++)
        if (is_arithmetic(it, use))
            facts[use->result] |= is_exact(use) ? ASKED_EXACT : ASKED_FREE;
    for (const Use *use = it->msl->items; use < vector_end(it->msl); use++) {
        if (!is_arithmetic(it, use))
            continue;
        facts[use->result] |= is_exact(use) ? GIVEN_EXACT : GIVEN_FREE;
        for (uint32_t i = 0; i < 2 && !is_exact(use); i++)
            facts[without_negation(it->terms, use->operands[i])] |= FEEDS_FREE;
    }
    return facts;
}

// An operation alone has nothing to be fused or reassociated with.
static bool can_combine(const Losses *it, const uint8_t *facts, const Use *use) {
    for (uint32_t i = 0; i < 2; i++)
        if ((facts[without_negation(it->terms, use->operands[i])] & (GIVEN_FREE | GIVEN_EXACT)) == GIVEN_FREE)
            return true;
    return facts[use->result] & FEEDS_FREE;
}

static uint32_t count_exact(const Losses *it, const Uses *uses, Term result) {
    uint32_t count = 0;
    for (const Use *use = uses->items; use < vector_end(uses); use++)
        count += is_arithmetic(it, use) && is_exact(use) && use->result == result;
    return count;
}

// Whether each of the SPIR-V's exact operations with that result has an exact one in the MSL. A further, plain one may
// then stand for code that the SPIR-V never uses, and that its program therefore lacks.
static bool has_all_exact(Losses *it, Term result) {
    return losses_go_on(it, it->spirv->count + it->msl->count) &&
           count_exact(it, it->msl, result) >= count_exact(it, it->spirv, result);
}

static void lose_exactness(Losses *it, const Use *theirs) {
    const Use *ours = it->spirv->items;
    while (!is_arithmetic(it, ours) || !is_exact(ours) || ours->result != theirs->result)
        ours++;
    losses_add(it, (Loss){"no-contraction", "operator", "a NoContraction operation is left to Metal's fast math",
                          "By default Metal's compiler may fuse and reassociate float arithmetic, which changes how it "
                          "rounds.",
                          "an operation that is rounded by itself",
                          "a plain operator, whose operand or result is another's", ours->instruction->place,
                          theirs->instruction->place});
}

static void compare_contraction(Losses *it) {
    const uint8_t *facts = classify_terms(it);
    bool has_unmatched = false;
    for (const Use *use = it->spirv->items; use < vector_end(it->spirv); use++)
        has_unmatched |= is_arithmetic(it, use) && is_exact(use) && !(facts[use->result] & (GIVEN_EXACT | GIVEN_FREE));
    for (const Use *use = it->msl->items; use < vector_end(it->msl) && losses_go_on(it, 1); use++) {
        if (!is_arithmetic(it, use) || is_exact(use) || !can_combine(it, facts, use))
            continue;
        uint32_t known = facts[use->result];
        if (!(known & (ASKED_EXACT | ASKED_FREE)) && has_unmatched)
            losses_limit(it, "NoContraction on an operation that has another form in the MSL");
        if (!(known & ASKED_EXACT) || (known & ASKED_FREE && known & GIVEN_EXACT))
            continue;
        if (use->instruction->guarantees & OPERATION_IN_LIBRARY)
            losses_limit(it, "NoContraction inside a function of Metal's library");
        else if (use->instruction->guarantees & OPERATION_IS_SAFE)
            losses_limit(it, "NoContraction in the safe math mode, which may fuse within a statement");
        else if (known & ASKED_FREE)
            losses_limit(it, "NoContraction on an operation that the SPIR-V also has without it");
        else if (known & GIVEN_EXACT && has_all_exact(it, use->result))
            losses_limit(it, "NoContraction on an operation that the MSL also has without it");
        else if (losses_go_on(it, 1))
            lose_exactness(it, use);
    }
}

// The IR's conversion rounds to nearest, so the proof has shown that the MSL's does.
static void compare_rounding(Losses *it) {
    for (const Use *use = it->spirv->items; use < vector_end(it->spirv); use++)
        if (use->instruction->kind == IR_PURE && use->instruction->guarantees & GUARANTEE_ROUNDING)
            losses_add(it,
                       (Loss){"rounding-mode", "conversion", "a conversion has an FPRoundingMode that the MSL ignores",
                              "Metal converts to the nearest value, so the MSL must correct the result itself.",
                              "it rounds toward zero or toward an infinity", "it rounds to nearest",
                              use->instruction->place});
}

void guarantees_compare_floats(Losses *it) {
    if (it->asked & GUARANTEE_ROUNDING)
        compare_rounding(it);
    if (it->asked & GUARANTEE_NO_CONTRACTION)
        compare_contraction(it);
    if (it->asked & GUARANTEE_ROUNDING_MODE)
        losses_lack(it, "RoundingModeRTZ");
}

#include "oracles/symbolic/invariant.h"

#include "oracles/symbolic/induction.h"

#include <stdlib.h>

enum { MOST_PASSES = 256, DEAREST_PASSES = 8 };

typedef enum { REVIEW_HOLDS, REVIEW_FAILS, REVIEW_REFINED } Review;

// An innermost loop around a weak compare-exchange may be a translator's own.
static bool may_retry(const IrProgram *program, IrBlock header) {
    const Words *body = &program->blocks.items[header].body;
    bool has_weak = false;
    for (const IrBlock *index = body->items; index < vector_end(body); index++) {
        const IrBasicBlock *block = &program->blocks.items[*index];
        if (block->loop != header)
            return false;
        for (IrValue i = block->first; i < block->end; i++) {
            const IrInstruction *it = &program->instructions.items[i];
            has_weak |= it->kind == IR_ATOMIC && program->atomics.items[it->index].weak &&
                        program->atomics.items[it->index].kind == ATOMIC_COMPARE_EXCHANGE;
        }
    }
    return has_weak;
}

static Induction *begin(Arena *arena, const IrProgram *program, uint32_t free_rounds, Rotation rotation) {
    Induction *induction = arena_new(arena, Induction);
    *induction = (Induction){arena, free_rounds, arena_array(arena, Summary, program->blocks.count)};
    for (IrBlock header = 0; header < program->blocks.count; header++) {
        if (program->blocks.items[header].loop != header)
            continue;
        induction->loops[header].is_summarized = !free_rounds && !may_retry(program, header);
        induction->loops[header].start = rotation_start(program, header, rotation);
    }
    return induction;
}

typedef Vector(Carried *) Claims;

static const Summary *end_of_loops(const Execution *execution) {
    return execution->induction->loops + execution->program->blocks.count;
}

static void gather_claims(const Execution *execution, Claims *claims) {
    for (const Summary *loop = execution->induction->loops; loop < end_of_loops(execution); loop++)
        for (uint32_t i = 0; loop->identity && i < loop->carried.count; i++)
            vector_push(execution->terms->arena, claims, &loop->carried.items[i]);
}

static int compare_words(uint32_t a, uint32_t b) {
    return (a > b) - (a < b);
}

static int by_name_then_next(const void *first, const void *second) {
    const Carried *a = *(Carried *const *)first, *b = *(Carried *const *)second;
    return a->name != b->name ? compare_words(a->name, b->name) : compare_words(a->next, b->next);
}

// Gives new labels to those of one name that a round leaves unequal; false if there are none.
static bool part_claims(Claims claims, uint32_t *labels) {
    uint32_t before = *labels;
    if (claims.count)
        qsort(claims.items, claims.count, sizeof(Carried *), by_name_then_next);
    for (uint32_t i = 1; i < claims.count; i++) {
        const Carried *last = claims.items[i - 1];
        Carried *it = claims.items[i];
        if (it->name == last->name && it->part != PART_POISON)
            it->label = it->next == last->next ? last->label : ++*labels;
    }
    return *labels != before;
}

// A carried poison, with its loop and program.
typedef struct {
    Carried *it;
    const Summary *loop;
    Side side;
} Poison;

typedef Vector(Poison) Poisons;

static void gather_poisons(const Execution *execution, Side side, Poisons *poisons) {
    for (const Summary *loop = execution->induction->loops; loop < end_of_loops(execution); loop++)
        for (Carried *it = loop->carried.items; loop->identity && it < vector_end(&loop->carried); it++)
            if (it->part == PART_POISON)
                vector_push(execution->terms->arena, poisons, (Poison){it, loop, side});
}

// Of each name, the MSL's come first, and those that are alike together.
static int by_name_then_side(const void *first, const void *second) {
    const Poison *a = first, *b = second;
    int order = compare_words(a->it->name, b->it->name);
    order = order ? order : compare_words(b->side == SIDE_MSL, a->side == SIDE_MSL);
    order = order ? order : compare_words(a->it->first, b->it->first);
    return order ? order : compare_words(a->it->next, b->it->next);
}

static bool are_alike(const Carried *a, const Carried *b) {
    return a->first == b->first && a->next == b->next;
}

static bool implies(Terms *terms, Term paths, Term a, Term b) {
    return !a || !b || a == b || term_select(terms, term_and(terms, paths, a), b, TERM_TRUE) == TERM_TRUE;
}

// Whether the SPIR-V's value is poison wherever the MSL's is, on entry and after a round.
static bool covers(Terms *terms, const Poison *spirv, const Poison *msl) {
    return implies(terms, spirv->loop->entered, msl->it->first, spirv->it->first) &&
           implies(terms, spirv->loop->repeats, msl->it->next, spirv->it->next);
}

// Whether the SPIR-V's covers all those of the MSL that come before `end`.
static bool covers_all(Terms *terms, const Poison *spirv, const Poison *msl, const Poison *end) {
    for (const Poison *it = msl; it < end; it++)
        if ((it == msl || !are_alike(it[-1].it, it->it)) && !covers(terms, spirv, it))
            return false;
    return true;
}

// For the claims of one name. If some do not hold, the MSL's are parted into those that are alike, and each of the
// SPIR-V's goes with some that it covers.
static void part_poison_of_name(Terms *terms, const Poison *msl, const Poison *end, uint32_t *labels) {
    const Poison *spirv = msl;
    while (spirv < end && spirv->side == SIDE_MSL)
        spirv++;
    const Poison *ours = spirv;
    while (ours < end && covers_all(terms, ours, msl, spirv))
        ours++;
    if (ours == end)
        return;
    for (const Poison *it = msl + 1; it < spirv; it++)
        it->it->label = are_alike(it[-1].it, it->it) ? it[-1].it->label : ++*labels;
    for (ours = spirv; ours < end; ours++) {
        const Poison *partner = NULL;
        for (const Poison *it = msl; it < spirv; it++)
            if (are_alike(it->it, ours->it) || (!partner && covers(terms, ours, it)))
                partner = it;
        ours->it->label = partner ? partner->it->label : ++*labels;
    }
}

// The SPIR-V often has more poison than the MSL, so less is claimed of it: the name stands for the MSL's, and the
// SPIR-V's value is poison at least there. Gives new labels where that is not true.
static bool part_poison(const Execution *spirv, const Execution *msl, uint32_t *labels) {
    Poisons all = {0};
    gather_poisons(spirv, SIDE_SPIRV, &all);
    gather_poisons(msl, SIDE_MSL, &all);
    if (all.count)
        qsort(all.items, all.count, sizeof(Poison), by_name_then_side);
    uint32_t before = *labels;
    for (uint32_t start = 0, end = 0; start < all.count; start = end) {
        while (end < all.count && all.items[end].it->name == all.items[start].it->name)
            end++;
        part_poison_of_name(spirv->terms, all.items + start, all.items + end, labels);
    }
    return *labels != before;
}

static bool repeat_alike(const Execution *spirv, const Execution *msl) {
    // By identity, the difference between the two programs' paths.
    Term *differences = arena_array(spirv->terms->arena, Term, spirv->terms->nodes.count);
    const Execution *const sides[] = {spirv, msl};
    for (uint32_t side = 0; side < COUNT_OF(sides); side++)
        for (const Summary *loop = sides[side]->induction->loops; loop < end_of_loops(sides[side]); loop++)
            if (loop->identity && loop->repeats != TERM_FALSE)
                differences[loop->identity] ^= loop->repeats;
    for (Term term = 0; term < spirv->terms->nodes.count; term++)
        if (differences[term])
            return false;
    return true;
}

static Review review(const Execution *spirv, const Execution *msl, uint32_t *labels) {
    Claims claims = {0};
    gather_claims(spirv, &claims);
    gather_claims(msl, &claims);
    if (spirv->induction->has_learned || msl->induction->has_learned) {
        // One program may have learned what the other knew already, so what looked unequal may be equal.
        for (uint32_t i = 0; i < claims.count; i++)
            claims.items[i]->label = 0;
        return REVIEW_REFINED;
    }
    if (part_claims(claims, labels) || part_poison(spirv, msl, labels))
        return REVIEW_REFINED;
    return repeat_alike(spirv, msl) ? REVIEW_HOLDS : REVIEW_FAILS;
}

bool invariant_find(Arena *arena, Tactic tactic, Execution *spirv, Execution *msl) {
    Terms *terms = spirv->terms;
    Rotation own = tactic.rotation == ROTATION_PAST_FLAG ? ROTATION_NONE : tactic.rotation;
    const Execution starts[] = {{terms, spirv->program, spirv->bounds,
                                 .induction = begin(arena, spirv->program, tactic.free_rounds, own), tactic.is_coarse},
                                {terms, msl->program, msl->bounds, spirv,
                                 .induction = begin(arena, msl->program, tactic.free_rounds, tactic.rotation),
                                 tactic.is_coarse}};
    uint64_t work = 0;
    for (uint32_t pass = 0, labels = 0; pass < MOST_PASSES && work < msl->bounds.work * DEAREST_PASSES; pass++) {
        arena_reset(terms->arena);
        terms_begin(terms, terms->arena);
        terms->is_frugal = true;
        terms->is_coarse = tactic.is_coarse;
        *spirv = starts[0];
        *msl = starts[1];
        execute_program(spirv);
        if (!spirv->stopped)
            execute_program(msl);
        if (spirv->stopped || msl->stopped)
            return false;
        Review result = review(spirv, msl, &labels);
        if (result != REVIEW_REFINED)
            return result == REVIEW_HOLDS && spirv->exit;
        work += spirv->work + msl->work + terms->steps;
    }
    return false;
}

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

static Induction *begin(Arena *arena, const IrProgram *program, uint32_t free_rounds) {
    Induction *induction = arena_new(arena, Induction);
    *induction = (Induction){arena, free_rounds, arena_array(arena, Summary, program->blocks.count)};
    for (IrBlock header = 0; !free_rounds && header < program->blocks.count; header++)
        induction->loops[header].is_summarized =
            program->blocks.items[header].loop == header && !may_retry(program, header);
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

static int by_name_then_next(const void *first, const void *second) {
    const Carried *a = *(Carried *const *)first, *b = *(Carried *const *)second;
    return a->name != b->name ? (a->name > b->name) - (a->name < b->name) : (a->next > b->next) - (a->next < b->next);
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

// By name: the paths on which some value of the MSL is poison on entry, and after a round.
typedef struct {
    Term first, next;
} Poison;

static bool implies(Terms *terms, Term paths, Term a, Term b) {
    return !a || term_select(terms, term_and(terms, paths, a), b, TERM_TRUE) == TERM_TRUE;
}

// The SPIR-V often has more poison than the MSL, so less is claimed of it: the name stands for the MSL's, and the
// SPIR-V's value is poison at least there. Gives new labels to those of which that is not true.
static bool part_poison(const Execution *spirv, const Execution *msl, uint32_t *labels) {
    Terms *terms = spirv->terms;
    Poison *poison = arena_array(terms->arena, Poison, terms->nodes.count);
    uint32_t before = *labels;
    for (const Summary *loop = msl->induction->loops; loop < end_of_loops(msl); loop++) {
        for (const Carried *it = loop->carried.items; loop->identity && it < vector_end(&loop->carried); it++) {
            if (it->part != PART_POISON)
                continue;
            Poison *all = &poison[it->name];
            all->first = all->first ? term_or(terms, all->first, it->first) : it->first;
            all->next = all->next ? term_or(terms, all->next, it->next) : it->next;
        }
    }
    for (const Summary *loop = spirv->induction->loops; loop < end_of_loops(spirv); loop++)
        for (Carried *it = loop->carried.items; loop->identity && it < vector_end(&loop->carried); it++)
            if (!implies(terms, loop->entered, poison[it->name].first, it->first) ||
                (it->next && !implies(terms, loop->repeats, poison[it->name].next, it->next)))
                it->label = ++*labels;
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
    const Execution starts[] = {{terms, spirv->program, spirv->bounds,
                                 .induction = begin(arena, spirv->program, tactic.free_rounds), tactic.ignores_guards},
                                {terms, msl->program, msl->bounds, spirv,
                                 .induction = begin(arena, msl->program, tactic.free_rounds), tactic.ignores_guards}};
    uint64_t work = 0;
    for (uint32_t pass = 0, labels = 0; pass < MOST_PASSES && work < msl->bounds.work * DEAREST_PASSES; pass++) {
        arena_reset(terms->arena);
        terms_begin(terms, terms->arena);
        terms->is_frugal = true;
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

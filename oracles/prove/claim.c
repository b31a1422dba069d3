#include "oracles/prove/claim.h"

enum { MOST_RACE_PAIRS = 4096, MOST_FACTS_TRIED = 64 };

// The condition, less some of the inputs on which the SPIR-V is undefined.
static Term where_defined(const Execution *spirv, Term condition, Term cause, uint32_t *cursor) {
    Terms *terms = spirv->terms;
    const Fault *faults = spirv->faults.items;
    uint32_t count = spirv->faults.count, related = 0;
    for (uint32_t tried = 0; tried < count; tried++) {
        if (faults[(*cursor + tried) % count].condition == condition) {
            *cursor = (*cursor + tried) % count;
            return TERM_FALSE;
        }
    }
    Term rest = condition;
    for (uint32_t i = 0; i < count && rest != TERM_FALSE && related < MOST_FACTS_TRIED; i++) {
        if (faults[i].cause == TERM_TRUE ||
            (term_node(terms, faults[i].cause)->atoms & term_node(terms, cause)->atoms)) {
            rest = term_select(terms, faults[i].condition, TERM_FALSE, rest);
            related++;
        }
    }
    return rest == TERM_FALSE ? rest : condition;
}

static void oblige_outputs(const Execution *spirv, Execution *msl, Term paths) {
    Terms *terms = msl->terms;
    for (uint32_t i = 0; i < spirv->program->outputs.count; i++) {
        const IrOutput *ours = &spirv->program->outputs.items[i];
        const IrOutput *theirs = ir_find_output(msl->program, ours->is_built_in, ours->index, ours->lane);
        Symbol expected = state_get(spirv->exit, execute_slot(spirv, ours->slot));
        if (!theirs || theirs->width != ours->width || !expected.bits)
            continue;
        Symbol actual = execute_read(msl, msl->exit, execute_slot(msl, theirs->slot), theirs->width);
        Term matters = term_select(terms, expected.poison, TERM_FALSE, paths);
        execute_oblige(msl, term_and(terms, matters, actual.poison));
        execute_oblige_equal(msl, matters, expected.bits, actual.bits);
    }
}

static void oblige_slot(const Execution *spirv, Execution *msl, Term paths, uint32_t slot) {
    execute_oblige_equal(msl, paths, state_get(spirv->exit, slot).bits, state_get(msl->exit, slot).bits);
}

static bool is_possible(const Execution *msl, Term condition) {
    for (uint32_t i = 0; i < msl->assumptions.count && i < MOST_FACTS_TRIED && condition != TERM_FALSE; i++)
        condition = term_and(msl->terms, condition, msl->assumptions.items[i]);
    return condition != TERM_FALSE;
}

void claim_close(const Execution *spirv, Execution *msl) {
    Terms *terms = msl->terms;
    const World *world = msl->program->world;
    Term ends = spirv->exit->guard, msl_ends = msl->exit ? msl->exit->guard : TERM_FALSE;
    execute_oblige(msl, term_select(terms, msl_ends, TERM_FALSE, ends));
    if (msl->exit) {
        Term paths = term_and(terms, ends, msl_ends);
        oblige_slot(spirv, msl, paths, SLOT_COUNT);
        oblige_slot(spirv, msl, paths, SLOT_DISCARDED);
        for (uint32_t object = 0; object < world->objects.count; object++)
            if (world->objects.items[object].kind != OBJECT_WORKGROUP)
                oblige_slot(spirv, msl, paths, SLOT_MEMORIES + object);
        oblige_outputs(spirv, msl, term_select(terms, state_get(spirv->exit, SLOT_DISCARDED).bits, TERM_FALSE, paths));
    }
    uint32_t cursor = 0, kept = 0;
    for (uint32_t i = 0; i < msl->faults.count; i++)
        execute_oblige(msl, where_defined(spirv, msl->faults.items[i].condition, msl->faults.items[i].cause, &cursor));
    for (uint32_t i = 0; i < msl->obligations.count; i++)
        if (is_possible(msl, term_and(terms, ends, msl->obligations.items[i])))
            msl->obligations.items[kept++] = msl->obligations.items[i];
    msl->obligations.count = kept;
}

Words claim_defined(const Execution *spirv) {
    Terms *terms = spirv->terms;
    Words facts = {0};
    vector_push(terms->arena, &facts, spirv->exit->guard);
    for (uint32_t i = 0; i < spirv->faults.count; i++)
        vector_push(terms->arena, &facts, term_not(terms, spirv->faults.items[i].condition));
    return facts;
}

void claim_race_free(const Execution *spirv, Words *facts) {
    Terms *terms = spirv->terms;
    uint32_t pairs = 0;
    for (const Event *event = spirv->events.items; event < vector_end(&spirv->events); event++) {
        for (uint32_t i = 0; event->atomic && i < spirv->accesses.count && pairs++ < MOST_RACE_PAIRS; i++) {
            const PlainAccess *access = &spirv->accesses.items[i];
            // A load that guesses the value for a compare-exchange is expected to race with it.
            if (event->atomic->kind == ATOMIC_COMPARE_EXCHANGE && !access->is_store)
                continue;
            Term meets = steps_same_location(terms, event->location, access->location);
            if (meets == TERM_FALSE)
                continue;
            meets = term_and(terms, meets, term_binary(terms, OP_EQ, event->epoch, access->epoch));
            meets = term_and(terms, meets, term_and(terms, event->guard, access->guard));
            uint32_t width = event->atomic->width;
            Term flips = term_input(terms, INPUT_INTERFERENCE, 0, width, event->count, 0);
            Term none = term_binary(terms, OP_EQ, flips, term_constant(terms, width, 0));
            vector_push(terms->arena, facts, term_select(terms, meets, none, TERM_TRUE));
        }
    }
}

static bool is_input(const Terms *terms, Term term, InputKind kind) {
    return term_is(terms, term, TERM_INPUT) && (term_node(terms, term)->bits & 0xff) == kind;
}

void claim_quiet(Terms *terms, Words *facts) {
    for (Term term = 1, end = terms->nodes.count; term < end; term++) {
        if (is_input(terms, term, INPUT_INTERFERENCE))
            vector_push(terms->arena, facts,
                        term_binary(terms, OP_EQ, term, term_constant(terms, term_node(terms, term)->width, 0)));
    }
}

bool claim_small_images(Terms *terms, Words *facts) {
    uint32_t before = facts->count;
    for (Term term = 1, end = terms->nodes.count; term < end; term++)
        if (is_input(terms, term, INPUT_PROPERTY) &&
            term_node(terms, term_node(terms, term)->parts[1])->bits <= PROPERTY_Z)
            vector_push(terms->arena, facts,
                        term_binary(terms, OP_ULT, term, term_constant(terms, 32, CLAIM_SMALL_SIDE)));
    return facts->count > before;
}

#include "oracles/symbolic/claim.h"

enum { MOST_RACE_PAIRS = 4096, MOST_FACTS_TRIED = 64, MOST_FAULTS_SEEN = 4096 };

static Term real_condition(Terms *terms, const Fault *fault) {
    return term_select(terms, fault->unreal, TERM_FALSE, fault->condition);
}

// The condition, less some of the inputs on which the SPIR-V is undefined.
static Term where_defined(const Execution *spirv, Term condition, Term cause, uint32_t *cursor) {
    Terms *terms = spirv->terms;
    const Fault *faults = spirv->faults.items;
    uint32_t count = spirv->faults.count, related = 0;
    Term rest = condition;
    // Outward from the last fault that the programs shared, since they meet theirs in much the same order.
    for (uint32_t tried = 0;
         rest != TERM_FALSE && tried < count && tried < MOST_FAULTS_SEEN && related < MOST_FACTS_TRIED; tried++) {
        uint32_t i = (*cursor + (tried % 2 ? (tried + 1) / 2 : count - tried / 2)) % count;
        if (faults[i].cause == TERM_TRUE ||
            (term_node(terms, faults[i].cause)->atoms & term_node(terms, cause)->atoms)) {
            rest = term_select(terms, real_condition(terms, &faults[i]), TERM_FALSE, rest);
            related++;
        }
        *cursor = rest == TERM_FALSE ? i : *cursor;
    }
    return rest == TERM_FALSE ? rest : condition;
}

bool claim_is_excused(Execution *msl, Term paths, Term cause) {
    Fault fault = {paths, cause, execute_unreal(msl)};
    uint32_t cursor = msl->faults.count;
    return where_defined(msl->spirv, real_condition(msl->terms, &fault), cause, &cursor) == TERM_FALSE;
}

static void oblige_defined(const Execution *spirv, Execution *msl) {
    Terms *terms = msl->terms;
    // By condition: the position of the SPIR-V's first fault with it, plus 1.
    uint32_t *positions = arena_array(terms->arena, uint32_t, msl->faults.count ? terms->nodes.count : 0), cursor = 0;
    for (uint32_t i = spirv->faults.count; msl->faults.count && i-- > 0;)
        positions[spirv->faults.items[i].condition] = i + 1;
    for (const Fault *ours = msl->faults.items; ours < vector_end(&msl->faults); ours++) {
        uint32_t position = positions[ours->condition];
        Term unreal = position ? spirv->faults.items[position - 1].unreal : TERM_TRUE;
        if (position && (unreal == ours->unreal || term_and(terms, unreal, real_condition(terms, ours)) == TERM_FALSE))
            cursor = position - 1;
        else
            execute_oblige(msl, where_defined(spirv, real_condition(terms, ours), ours->cause, &cursor));
    }
}

// The paths that count. One that goes round a summarized loop is the start of some that end.
static Term counted_paths(const Execution *spirv) {
    return spirv->induction ? TERM_TRUE : spirv->exit->guard;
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

// What is left in workgroup memory at the end is lost, but a store may still spoil another invocation's load. A loop's
// summary does not say where its rounds stored.
static void oblige_memory(const Execution *spirv, Execution *msl, Term paths, uint32_t object) {
    uint32_t slot = SLOT_MEMORIES + object;
    Term expected = state_get(spirv->exit, slot).bits, actual = state_get(msl->exit, slot).bits;
    if (msl->program->world->objects.items[object].kind != OBJECT_WORKGROUP || msl->induction)
        execute_oblige_equal(msl, paths, expected, actual);
    else if (!term_same(msl->terms, expected, actual, paths))
        execute_forbid_stray_stores(msl, paths, expected, actual);
}

static bool is_possible(const Execution *msl, Term condition) {
    for (uint32_t i = 0; i < msl->assumptions.count && i < MOST_FACTS_TRIED && condition != TERM_FALSE; i++)
        condition = term_and(msl->terms, condition, msl->assumptions.items[i]);
    return condition != TERM_FALSE;
}

static void keep_possible(const Execution *spirv, const Execution *msl, Words *conditions) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < conditions->count; i++)
        if (is_possible(msl, term_and(msl->terms, counted_paths(spirv), conditions->items[i])))
            conditions->items[kept++] = conditions->items[i];
    conditions->count = kept;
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
            oblige_memory(spirv, msl, paths, object);
        oblige_outputs(spirv, msl, term_select(terms, state_get(spirv->exit, SLOT_DISCARDED).bits, TERM_FALSE, paths));
    }
    oblige_defined(spirv, msl);
    keep_possible(spirv, msl, &msl->obligations);
    keep_possible(spirv, msl, &msl->stray_stores);
}

bool claim_is_settled(const Execution *msl) {
    return !msl->obligations.count && !msl->stray_stores.count;
}

Words claim_defined(const Execution *spirv) {
    Terms *terms = spirv->terms;
    Words facts = {0};
    vector_push(terms->arena, &facts, counted_paths(spirv));
    for (uint32_t i = 0; i < spirv->faults.count; i++)
        vector_push(terms->arena, &facts, term_not(terms, real_condition(terms, &spirv->faults.items[i])));
    return facts;
}

void claim_race_free(const Execution *spirv, Words *facts) {
    Terms *terms = spirv->terms;
    uint32_t pairs = 0;
    for (const Event *event = spirv->events.items; event < vector_end(&spirv->events); event++) {
        for (uint32_t i = 0; event->atomic && i < spirv->accesses.count && pairs++ < MOST_RACE_PAIRS; i++) {
            const PlainAccess *access = &spirv->accesses.items[i];
            // A load that guesses the value for a compare-exchange is expected to race with it.
            if (event->atomic->kind == ATOMIC_COMPARE_EXCHANGE && access->loaded)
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

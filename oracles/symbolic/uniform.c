#include "oracles/symbolic/uniform.h"

#include "oracles/symbolic/induction.h"

static bool is_own_input(uint64_t bits) {
    uint32_t index = bits >> 8;
    switch (bits & 0xff) {
    case INPUT_BUILT_IN:
        return index != SpvBuiltInWorkgroupId && index != SpvBuiltInNumWorkgroups && index != SpvBuiltInSubgroupSize &&
               index != SpvBuiltInNumSubgroups;
    case INPUT_LOCATION:
    case INPUT_INTERFERENCE:
    case INPUT_SPURIOUS:
    case INPUT_ARBITRARY: return true;
    default: return false;
    }
}

static void mark_terms(const Terms *terms, bool *varies) {
    for (Term term = 1; term < terms->nodes.count; term++) {
        const Node *node = term_node(terms, term);
        // Memory after a barrier is the same for all, however many steps each took to get there.
        bool is_after_step = node->kind == TERM_MEMORY && !term_is(terms, node->parts[0], TERM_INPUT);
        varies[term] |= !is_after_step && (varies[node->parts[0]] || varies[node->parts[1]] || varies[node->parts[2]]);
        varies[term] |= node->kind == TERM_INPUT && is_own_input(node->bits);
        varies[term] |= node->kind == TERM_APPLY && (node->bits & CONVERGENT_FUNCTION);
    }
}

// False if it marks none.
static bool mark_carried(const Execution *msl, bool *varies) {
    bool has_marked = false;
    for (IrBlock block = 0; msl->induction && block < msl->program->blocks.count; block++) {
        const Summary *loop = &msl->induction->loops[block];
        for (const Carried *it = loop->carried.items; loop->identity && it < vector_end(&loop->carried); it++) {
            Term name = it->width == 1 ? term_node(msl->terms, it->name)->parts[0] : it->name;
            if (!varies[name] && (varies[it->first] || varies[it->next] || varies[loop->repeats]))
                varies[name] = has_marked = true;
        }
    }
    return has_marked;
}

static bool may_diverge(const Execution *msl, const Wait *wait, const bool *varies) {
    for (IrBlock loop = wait->loop; msl->induction && loop != IR_NONE; loop = msl->program->blocks.items[loop].outer)
        if (msl->induction->loops[loop].identity && varies[msl->induction->loops[loop].repeats])
            return true;
    return wait->leaving || varies[wait->condition];
}

// The SPIR-V is undefined unless all invocations agree on the paths that lead to its own barriers.
static bool is_beside_barrier(const Execution *spirv, const Execution *msl, const Wait *wait) {
    Term loop = induction_around(msl, wait->loop);
    for (const Event *event = spirv->events.items; event < vector_end(&spirv->events); event++)
        if (!event->atomic && event->wait >= wait->scope && event->guard == wait->guard && event->loop == loop &&
            event->leaving == wait->leaving)
            return true;
    return false;
}

static bool has_one_invocation(const World *world) {
    for (uint32_t axis = 0; axis < 3; axis++)
        if (world->local_size[axis] != 1 || world->local_size_spec_id[axis] >= 0)
            return false;
    return world->stage == SpvExecutionModelGLCompute;
}

void uniform_sift_waits(const Execution *spirv, Execution *msl) {
    if (!msl->waits.count || has_one_invocation(msl->program->world)) {
        msl->waits.count = 0;
        return;
    }
    bool *varies = arena_array(msl->terms->arena, bool, msl->terms->nodes.count);
    do
        mark_terms(msl->terms, varies);
    while (mark_carried(msl, varies));
    uint32_t kept = 0;
    for (const Wait *wait = msl->waits.items; wait < vector_end(&msl->waits); wait++)
        if (may_diverge(msl, wait, varies) && !is_beside_barrier(spirv, msl, wait))
            msl->waits.items[kept++] = *wait;
    msl->waits.count = kept;
}

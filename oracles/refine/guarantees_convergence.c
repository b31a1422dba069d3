// What invocations need of each other: that all reach a barrier, and that a demoted one goes on helping.
#include "oracles/refine/group_search.h"
#include "oracles/refine/guarantees.h"
#include "oracles/symbolic/uniform.h"
#include "target/interleaving.h"

enum { FIRST_PEER_INPUT = 1 << 23 };

// The terms of a second invocation that waits with this one.
typedef struct {
    Terms *terms;
    BarrierWait scope;
    Term *copies;    // by term
    bool is_partial; // some are taken to be the same in both, though they may differ
} Peer;

static bool is_own_input(Peer *peer, uint64_t bits) {
    InputKind kind = bits & 0xff;
    if (kind != INPUT_BUILT_IN)
        return kind == INPUT_INTERFERENCE || kind == INPUT_SPURIOUS || kind == INPUT_ARBITRARY;
    SpvBuiltIn built_in = bits >> 8;
    // Vulkan does not say which invocations share a subgroup.
    peer->is_partial |=
        built_in == (peer->scope == WAIT_WORKGROUP ? SpvBuiltInSubgroupId : SpvBuiltInLocalInvocationId);
    return built_in == SpvBuiltInSubgroupLocalInvocationId ||
           (built_in == SpvBuiltInLocalInvocationId && peer->scope == WAIT_WORKGROUP);
}

static Term copy_term(Peer *peer, Term term) {
    Terms *terms = peer->terms;
    Node node = *term_node(terms, term), old = node;
    if (node.kind == TERM_INPUT && is_own_input(peer, node.bits))
        return term_input(terms, INPUT_ARBITRARY, FIRST_PEER_INPUT + term, node.width, 0, 0);
    bool is_convergent = node.kind == TERM_APPLY && node.bits & CONVERGENT_FUNCTION;
    peer->is_partial |= is_convergent;
    for (uint32_t i = 0; i < 3; i++)
        node.parts[i] = peer->copies[node.parts[i]];
    if (is_convergent || node.kind == TERM_INPUT || node.kind == TERM_MEMORY ||
        !memcmp(node.parts, old.parts, sizeof old.parts))
        return term;
    if (node.kind < OPERATION_COUNT)
        return term_operation(terms, node.kind, node.width, node.parts[0], node.parts[1], node.parts[2]);
    if (node.kind != TERM_DECISION && node.kind != TERM_CHOICE)
        return term_make(terms, (Node){node.kind, node.width, .parts = {node.parts[0], node.parts[1], node.parts[2]},
                                       .bits = node.bits});
    bool is_atom = node.kind == TERM_DECISION && node.parts[0] == old.parts[0];
    Term condition = is_atom ? term_decision(terms, node.parts[0], TERM_TRUE, TERM_FALSE) : node.parts[0];
    return term_select(terms, condition, node.parts[1], node.parts[2]);
}

static void copy_terms(Peer *peer, const Words *roots) {
    uint32_t count = peer->terms->nodes.count;
    peer->copies = arena_array(peer->terms->arena, Term, count);
    for (uint32_t i = 0; i < roots->count; i++)
        peer->copies[roots->items[i]] = roots->items[i];
    for (Term term = count; term-- > 1;)
        for (uint32_t i = 0; i < 3 && peer->copies[term]; i++)
            peer->copies[term_node(peer->terms, term)->parts[i]] = term_node(peer->terms, term)->parts[i];
    for (Term term = 1; term < count; term++)
        if (peer->copies[term])
            peer->copies[term] = copy_term(peer, term);
}

// Whether two invocations, both defined and together at the SPIR-V's own barriers, can part at this one.
static bool can_part(Losses *it, const Wait *wait, const char *doubt) {
    Terms *terms = it->terms;
    const Execution *spirv = &it->prover->spirv;
    Words roots = claim_defined(spirv), facts = {0};
    uint32_t defined = roots.count;
    for (const Event *event = spirv->events.items; event < vector_end(&spirv->events); event++)
        if (!event->atomic && event->wait >= wait->scope)
            vector_push(terms->arena, &roots, event->guard);
    vector_push(terms->arena, &roots, wait->guard);
    Peer peer = {terms, wait->scope};
    copy_terms(&peer, &roots);
    for (uint32_t i = 0; i + 1 < roots.count; i++) {
        Term own = roots.items[i], other = peer.copies[own];
        vector_push(terms->arena, &facts,
                    term_select(terms, own, other, i < defined ? TERM_FALSE : term_not(terms, other)));
    }
    if (losses_can_happen(it, &facts, term_select(terms, peer.copies[wait->guard], TERM_FALSE, wait->guard), doubt))
        return true;
    if (peer.is_partial || wait->leaving)
        losses_doubt(it, doubt);
    return false;
}

static const Use *find_replaced_barrier(const Losses *it, const Wait *wait) {
    for (const Use *use = it->spirv->items; use < vector_end(it->spirv); use++)
        if (use->instruction->kind == IR_BARRIER && use->instruction->detail < wait->scope && use->guard == wait->guard)
            return use;
    return NULL;
}

// It names the two invocations if a run of the workgroup shows them.
static Interleaving tabulate_parting(Losses *it, const Wait *wait) {
    const GroupRun *run = group_search_parting(&it->prover->search);
    bool is_shown = run && run->program->instructions.items[run->parting.barrier].place == wait->place;
    return interleaving_of_parting(it->arena, wait->place, is_shown ? run->parting.waiting : IR_NONE,
                                   is_shown ? run->parting.absent : IR_NONE);
}

// [MSL, Threadgroup and SIMD-group Synchronization Functions] If one thread reaches a barrier, all must.
void guarantees_compare_waits(Losses *it) {
    Execution *msl = &it->prover->msl;
    uniform_sift_waits(&it->prover->spirv, msl);
    for (const Wait *wait = msl->waits.items; wait < vector_end(&msl->waits) && losses_go_on(it, 1); wait++) {
        if (wait->reason != WAITS_WIDER) {
            losses_doubt(it, wait->reason == WAITS_EXTRA
                                 ? "the MSL has an extra barrier that some invocations may not reach"
                                 : "invocations that meet at one barrier in the SPIR-V may wait apart in the MSL");
            continue;
        }
        static const char doubt[] = "a barrier waits for more invocations than the SPIR-V's, and some may not reach it";
        const Use *ours = find_replaced_barrier(it, wait);
        bool is_fence = !ours || ours->instruction->detail == WAIT_NONE;
        if (it->version < (is_fence ? 30200 : 20000)) {
            losses_lack(it, "a fence that only some invocations reach");
        } else if (it->is_summary) {
            it->needs_rounds = true;
            losses_doubt(it, doubt);
        } else if (losses_go_on(it, (uint64_t)it->terms->nodes.count * 8) && can_part(it, wait, doubt)) {
            losses_add(it, (Loss){"divergent-barrier", is_fence ? "fence" : "subgroup-barrier",
                                  "the MSL waits at a barrier that only some invocations reach",
                                  "In Metal such a barrier is undefined, and the threads that wait at it may hang.",
                                  is_fence ? "a fence, which waits for nobody" : "a barrier for the subgroup",
                                  wait->scope == WAIT_WORKGROUP ? "a barrier for the whole threadgroup"
                                                                : "a barrier for the whole SIMD-group",
                                  ours ? ours->instruction->place : 0, wait->place, tabulate_parting(it, wait)});
        }
    }
}

// ---- Demotion

static bool has_convergent(const IrProgram *program, IrValue first, IrValue end) {
    for (const IrInstruction *it = program->instructions.items + first; it < program->instructions.items + end; it++)
        if (it->kind == IR_OPAQUE && program->opaques.items[it->index].convergent)
            return true;
    return false;
}

// By block: whether it leads to a derivative or a subgroup operation, its own aside.
static const bool *find_helping_blocks(Losses *it, const IrProgram *program) {
    const IrBasicBlock *blocks = program->blocks.items;
    bool *leads = arena_array(it->terms->arena, bool, program->blocks.count);
    bool *has = arena_array(it->terms->arena, bool, program->blocks.count);
    for (IrBlock block = 0; block < program->blocks.count; block++)
        has[block] = has_convergent(program, blocks[block].first, blocks[block].end);
    for (bool changed = true; changed && losses_go_on(it, program->blocks.count);) {
        changed = false;
        for (IrBlock block = program->blocks.count; block-- > 0;)
            for (uint32_t i = 0; i < ir_successors(&blocks[block]) && !leads[block]; i++)
                changed |= leads[block] = has[blocks[block].targets[i]] || leads[blocks[block].targets[i]];
    }
    return leads;
}

// The discards with those bits after which the invocation is still needed. `last` receives one of them.
static uint32_t count_helping_discards(Losses *it, const IrProgram *program, uint32_t bits, uint32_t *last) {
    const bool *leads = find_helping_blocks(it, program);
    uint32_t count = 0;
    for (IrBlock index = 0; index < program->blocks.count; index++) {
        const IrBasicBlock *block = &program->blocks.items[index];
        for (IrValue i = block->first; i < block->end && block->rank != IR_NONE; i++) {
            const IrInstruction *discard = &program->instructions.items[i];
            if (discard->kind == IR_DISCARD && (discard->guarantees & bits) == bits &&
                (leads[index] || has_convergent(program, i, block->end))) {
                *last = discard->place;
                count++;
            }
        }
    }
    return count;
}

// [SPIR-V, OpDemoteToHelperInvocation] The invocation goes on, so its neighbours' derivatives stay defined. Metal's
// discard_fragment() does the same from MSL 2.3.
void guarantees_compare_demotion(Losses *it) {
    uint32_t instruction = 0, line = 0;
    uint32_t asked = it->asked & DISCARD_DEMOTES
                         ? count_helping_discards(it, it->prover->spirv_program, DISCARD_DEMOTES, &instruction)
                         : 0;
    if (!asked)
        return;
    uint32_t given = count_helping_discards(it, it->prover->msl_program, 0, &line);
    if (it->version < 20300)
        losses_lack(it, "demotion to a helper invocation");
    else if (!given && losses_go_on(it, 0))
        losses_add(it,
                   (Loss){"demotion", "discard", "a demoted invocation ends in the MSL, though its neighbours need it",
                          "Their derivatives and subgroup operations take values from it.",
                          "it goes on as a helper invocation", "it returns after discard_fragment()", instruction});
    else if (given < asked)
        losses_doubt(it, "a demoted invocation may end in the MSL, though its neighbours need it");
}

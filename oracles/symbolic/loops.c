// Loops in a symbolic run: unrolled up to a bound, or summarized for a proof by induction.
#include "base/random.h"
#include "oracles/symbolic/induction.h"

enum { MOST_CONSTANT_ROUNDS = 1 << 12, MOST_DISCARDED_ROUNDS = 64 };

// The paths at a loop's header and at its back edges. The second of each pair is for discarded fragments.
typedef struct {
    IrBlock header;
    State **entry[2], **again[2];
    uint32_t rounds;
    uint32_t open, limited;     // rounds that some paths left: without and with a test of a constant limit
    uint32_t alone, open_alone; // rounds with only discarded paths left: all, and those that some left
} Loop;

static void run_blocks(Execution *execution, IrBlock header, const IrBlock *blocks, uint32_t count);

static Term guard_of(const State *state) {
    return state ? state->guard : TERM_FALSE;
}

static void mark_atomics_cut(Execution *execution, IrBlock header) {
    const IrProgram *program = execution->program;
    const Words *body = &program->blocks.items[header].body;
    for (const IrBlock *index = body->items; index < vector_end(body); index++) {
        const IrBasicBlock *block = &program->blocks.items[*index];
        if (block->loop != header) {
            mark_atomics_cut(execution, *index);
            continue;
        }
        for (IrValue i = block->first; i < block->end; i++)
            if (program->instructions.items[i].kind == IR_ATOMIC)
                execution->before_any_cut[program->instructions.items[i].index] = false;
    }
    execution->work += body->count;
}

static void drop_repeating_paths(Execution *execution, const Loop *loop) {
    execution->cut = term_or(execution->terms, execution->cut, guard_of(*loop->again[0]));
    *loop->again[0] = NULL;
}

static void cut_loop(Execution *execution, const Loop *loop) {
    if (!*loop->again[0])
        return;
    drop_repeating_paths(execution, loop);
    if (loop->rounds < execution->allowed_rounds[loop->header])
        execution->allowed_rounds[loop->header] = loop->rounds;
    if (!execution->spirv)
        mark_atomics_cut(execution, loop->header);
}

// Whether the round came to nothing but a spurious failure.
static bool is_retry(Execution *execution, const State *start, const State *back) {
    const Node *before = term_node(execution->terms, state_get(start, SLOT_FAILURES).bits);
    uint64_t most = before->most;
    return term_node(execution->terms, execute_get(execution, back, SLOT_FAILURES))->least > most;
}

static bool is_unchanged(Execution *execution, const State *start, const State *back) {
    Terms *terms = execution->terms;
    uint32_t end = execute_slot(execution, execution->program->first_value_slot);
    for (uint32_t slot = 0; (slot = state_next_difference(start, back, slot, end)) < end; slot++) {
        Symbol before = state_get(start, slot), after = state_get(back, slot);
        if (slot != SLOT_FAILURES && !(term_same(terms, before.bits, after.bits, back->guard) &&
                                       term_same(terms, before.poison, after.poison, back->guard) &&
                                       term_same(terms, before.region, after.region, back->guard)))
            return false;
    }
    return true;
}

// A round is free if every path that began it goes on. Otherwise it counts against the bound, which is the larger one
// if the loop also tested a constant limit.
static void run_unrolled_round(Execution *execution, Loop *loop) {
    State *live = *loop->entry[0];
    const State *start = live && execution->spirv ? state_fork(execution->terms, live, live->guard) : NULL;
    Term before = guard_of(live);
    execution->limit_seen[loop->header] = false;
    loops_run_body(execution, loop->header);
    State *back = *loop->again[0];
    if (!back || execution->stopped)
        return;
    bool retries = start && is_retry(execution, start, back);
    if (retries && is_unchanged(execution, start, back))
        execute_set(execution, back, SLOT_FAILURES, term_constant(execution->terms, 32, FAILURES_SETTLED));
    if (back->guard != before) {
        *(execution->limit_seen[loop->header] ? &loop->limited : &loop->open) += 1;
        execution->exit_hashes[loop->header] = random_mix(execution->exit_hashes[loop->header] + back->guard);
    }
    if (!execution->induction) {
        if (loop->open > execution->bounds.rounds || loop->limited > execution->bounds.known_rounds ||
            loop->rounds >= MOST_CONSTANT_ROUNDS)
            cut_loop(execution, loop);
    } else if (!retries && (back->guard != before || loop->rounds >= execution->induction->free_rounds)) {
        induction_summarize(execution, loop->header);
        if (back->guard != before)
            drop_repeating_paths(execution, loop);
    }
}

// The paths that go round again are taken to leave by the first exit.
static void close_round(Execution *execution, const Loop *loop) {
    const Summary *summary = &execution->induction->loops[loop->header];
    if (!*loop->again[0])
        return;
    drop_repeating_paths(execution, loop);
    if (summary->exit)
        execute_join(execution, summary->exit_edge, state_fork(execution->terms, summary->exit, summary->repeats));
}

// A rotated loop's round starts and ends at a later block than its header; see rotation.h.
static void run_rotated_round(Execution *execution, const Loop *loop) {
    const Summary *summary = &execution->induction->loops[loop->header];
    const Words *body = &execution->program->blocks.items[loop->header].body;
    State **waiting = execute_meeting_point(execution, body->items[summary->start], false, false);
    // Its exits are not grouped by the real rounds, so nothing on a way out is taken to converge as the other's does.
    execution->exit_hashes[loop->header] = random_mix(execution->spirv ? 1 : 2);
    run_blocks(execution, loop->header, body->items, summary->start);
    if (*waiting)
        induction_enter(execution, loop->header, *waiting);
    const State *start = *waiting ? state_fork(execution->terms, *waiting, (*waiting)->guard) : NULL;
    run_blocks(execution, loop->header, body->items + summary->start, body->count - summary->start);
    *loop->entry[0] = *loop->again[0];
    *loop->again[0] = NULL;
    run_blocks(execution, loop->header, body->items, summary->start);
    *loop->again[0] = *waiting;
    *waiting = NULL;
    if (*loop->again[1])
        execution->stopped = "a discarded fragment runs on in a loop";
    if (!start || execution->stopped)
        return;
    induction_repeat(execution, loop->header, start, *loop->again[0]);
    close_round(execution, loop);
}

static void run_summarized_round(Execution *execution, const Loop *loop) {
    State *live = *loop->entry[0];
    if (live)
        induction_enter(execution, loop->header, live);
    const State *start = live ? state_fork(execution->terms, live, live->guard) : NULL;
    loops_run_body(execution, loop->header);
    if (*loop->again[1])
        execution->stopped = "a discarded fragment runs on in a loop";
    if (!start || execution->stopped)
        return;
    // If no path has left the loop yet, another round saves a pass.
    bool has_learned = induction_repeat(execution, loop->header, start, *loop->again[0]);
    if (!has_learned || execution->induction->loops[loop->header].exit)
        close_round(execution, loop);
}

static void bound_discarded_paths(Execution *execution, Loop *loop, Term before) {
    loop->open_alone += guard_of(*loop->again[1]) != before;
    bool is_cut = loop->open_alone > execution->bounds.rounds, spins = ++loop->alone > MOST_DISCARDED_ROUNDS;
    execution->cut_after_discard |= is_cut;
    execution->spins_after_discard |= spins;
    if (is_cut || spins)
        *loop->again[1] = NULL;
}

static void run_loop(Execution *execution, IrBlock header) {
    Loop loop = {header};
    for (int lane = 0; lane < 2; lane++) {
        loop.entry[lane] = execute_meeting_point(execution, header, lane, false);
        loop.again[lane] = execute_meeting_point(execution, header, lane, true);
    }
    for (; (*loop.entry[0] || *loop.entry[1]) && !execution->stopped; loop.rounds++) {
        bool is_live = *loop.entry[0];
        Term discarded = guard_of(*loop.entry[1]);
        if (execution->induction && execution->induction->loops[header].is_summarized)
            (execution->induction->loops[header].start ? run_rotated_round : run_summarized_round)(execution, &loop);
        else
            run_unrolled_round(execution, &loop);
        if (!is_live && *loop.again[1])
            bound_discarded_paths(execution, &loop, discarded);
        for (int lane = 0; lane < 2; lane++) {
            *loop.entry[lane] = *loop.again[lane];
            *loop.again[lane] = NULL;
        }
    }
}

uint64_t loops_way_out(const Execution *execution) {
    const IrBasicBlock *block = execution->block;
    if (!block->leaving)
        return 0;
    uint64_t hash = block->leaving;
    for (IrBlock loop = block->inside; loop != IR_NONE; loop = execution->program->blocks.items[loop].inside)
        hash = random_mix(hash + execution->exit_hashes[loop]);
    return hash | 1;
}

static void run_blocks(Execution *execution, IrBlock header, const IrBlock *blocks, uint32_t count) {
    const IrProgram *program = execution->program;
    for (uint32_t i = 0; i < count && !execution->stopped; i++) {
        IrBlock index = blocks[i];
        const IrBasicBlock *block = &program->blocks.items[index];
        if (block->loop == index && index != header) {
            run_loop(execution, index);
            continue;
        }
        for (int lane = 0; lane < 2; lane++) {
            State **waiting = execute_meeting_point(execution, index, lane, false), *state = *waiting;
            *waiting = NULL;
            if (state)
                execute_block(execution, state, block);
        }
    }
}

void loops_run_body(Execution *execution, IrBlock header) {
    const IrProgram *program = execution->program;
    const Words *body = header == IR_NONE ? &program->body : &program->blocks.items[header].body;
    run_blocks(execution, header, body->items, body->count);
}

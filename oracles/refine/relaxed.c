// Runs the SPIR-V against a trace of the MSL, cell by cell. Relaxed atomics promise only an order for each cell
// (Vulkan, "Memory Model": Scoped Modification Order), so a translation may reorder those on different cells, merge
// those on one, and leave out one that changes nothing. What remains to be matched is what others can see: each cell
// takes the values that it took in the MSL, in order, and meets the same writes of other invocations while it holds the
// same values.
#include "oracles/refine/comparison.h"

// How far the SPIR-V has come on one cell.
typedef struct {
    Access access;
    uint32_t next;    // the MSL's first step on it that is not matched, or its count of steps
    bool has_met;     // the write of another invocation just before that step
    uint32_t pending; // the first of the SPIR-V's steps that have changed it and are not matched yet, or IR_NONE
    uint64_t before;  // what it held before them
    uint32_t spare;   // no step before this one is left for an atomic that changes nothing
} Progress;

typedef struct {
    Trace *spirv;
    const Trace *msl;
    Choices *choices;
    bool has_same_barriers;
    uint32_t chosen;
    uint32_t end; // of the MSL's steps that the run may match for now
    Vector(Progress) cells;
} Matcher;

static bool is_on_cell(const Step *step, const Access *access) {
    return step->action.atomic && place_equal(step->action.access.stored, access->stored) &&
           step->action.access.size == access->size;
}

static void seek(const Matcher *matcher, Progress *cell, uint32_t from) {
    const Step *step;
    while ((step = trace_step(matcher->msl, from)) && !is_on_cell(step, &cell->access))
        from++;
    cell->next = from;
    cell->has_met = false;
}

// The MSL's next step on the cell, or NULL if the run cannot get to it yet.
static const Step *next_step(const Matcher *matcher, const Progress *cell) {
    return cell->next < matcher->end ? trace_step(matcher->msl, cell->next) : NULL;
}

static uint32_t count_control_barriers(const IrProgram *program) {
    uint32_t count = 0;
    for (const IrInstruction *it = program->instructions.items; it < vector_end(&program->instructions); it++)
        count += it->kind == IR_BARRIER && it->detail != WAIT_NONE;
    return count;
}

// A fence that has become a control barrier is not the same: only the MSL waits there.
static bool have_same_barriers(const IrProgram *spirv, const IrProgram *msl) {
    return spirv->barriers == msl->barriers && count_control_barriers(spirv) == count_control_barriers(msl);
}

// Where the programs have the same barriers, a value that a cell takes again after one is no match for a step before
// it.
static void pass_barrier(Matcher *matcher, uint32_t from) {
    const Trace *msl = matcher->msl;
    for (matcher->end = from; matcher->end < msl->steps.count; matcher->end++)
        if (matcher->has_same_barriers && msl->steps.items[matcher->end].action.wait)
            break;
}

static Progress *progress_of(Matcher *matcher, const Step *step) {
    for (Progress *cell = matcher->cells.items; cell < vector_end(&matcher->cells); cell++)
        if (is_on_cell(step, &cell->access))
            return cell;
    vector_push(matcher->spirv->self.arena, &matcher->cells, (Progress){step->action.access, .pending = IR_NONE});
    seek(matcher, &vector_last(&matcher->cells), 0);
    return &vector_last(&matcher->cells);
}

// Passes the MSL's steps on the cell that change nothing, and meets the writes of others before them. Whether the
// pending atomic `ours` comes before such a write is a choice. It is NULL once the run has ended.
static void catch_up(Matcher *matcher, Progress *cell, const Action *ours) {
    Memory *memory = &matcher->spirv->memory;
    for (const Step *theirs; (theirs = next_step(matcher, cell)); seek(matcher, cell, cell->next + 1)) {
        if (theirs->interfered && !cell->has_met) {
            Value held = memory_load(memory, &cell->access, false, 0);
            bool is_open = ours && !held.poison;
            if ((cell->pending != IR_NONE && held.bits != theirs->displaced && !held.inexact) ||
                (is_open && match_choose(memory->arena, matcher->choices, &matcher->chosen, 2)))
                return;
            memory_interfere(memory, &cell->access, theirs->action.seen.bits,
                             ours ? match_tolerated_race(memory, ours) : 0);
            cell->has_met = true;
            cell->pending = IR_NONE;
        }
        if (!action_is_silent(&theirs->action))
            return;
    }
}

// Whether the MSL has a plain access to the cell where the SPIR-V has none of that kind.
static bool has_become_plain(const Matcher *matcher, const Action *ours) {
    const Cell *own = memory_find(&matcher->spirv->memory, ours->access.stored),
               *theirs = memory_find(&matcher->msl->memory, ours->access.stored);
    return own && theirs &&
           theirs->plain & ~own->plain & (ours->atomic->kind == ATOMIC_LOAD ? PLAIN_READ : PLAIN_WRITE);
}

// The first of the steps that were passed which saw that value and is not taken yet, or IR_NONE.
static uint32_t take_silent_step(const Matcher *matcher, Progress *cell, uint64_t seen) {
    for (uint32_t i = cell->spare; i < cell->next; i++) {
        const Step *theirs = &matcher->msl->steps.items[i];
        if (is_on_cell(theirs, &cell->access) && theirs->action.seen.bits == seen) {
            cell->spare = i + 1;
            return i;
        }
    }
    return IR_NONE;
}

// An inexact result may be whatever the MSL's step leaves. If that step is of another kind, it may as well stand for a
// later atomic, which overwrites this one's.
static bool may_leave_same(Matcher *matcher, const Action *ours, Value left, const Action *theirs) {
    if (left.bits == theirs->left.bits || !left.inexact)
        return left.bits == theirs->left.bits;
    return ours->atomic->kind == theirs->atomic->kind ||
           !match_choose(matcher->spirv->self.arena, matcher->choices, &matcher->chosen, 2);
}

// Sets the step's match, and that of the earlier ones that are merged with it.
static void match_atomic(Matcher *matcher, Step *step) {
    const Action *ours = &step->action;
    if (match_is_left_out(matcher->spirv, matcher->msl, ours))
        return;
    Progress *cell = progress_of(matcher, step);
    catch_up(matcher, cell, ours);
    Value seen = memory_load(&matcher->spirv->memory, &ours->access, ours->atomic->is_float, 0);
    Value left = action_effect(ours, seen);
    if (cell->pending == IR_NONE)
        *cell =
            (Progress){cell->access, cell->next, cell->has_met, matcher->spirv->steps.count, seen.bits, cell->spare};
    const Step *theirs = next_step(matcher, cell);
    if (theirs && theirs->interfered == cell->has_met && may_leave_same(matcher, ours, left, &theirs->action)) {
        step->match = cell->next;
        for (uint32_t i = cell->pending; i < matcher->spirv->steps.count; i++)
            if (is_on_cell(&matcher->spirv->steps.items[i], &cell->access))
                matcher->spirv->steps.items[i].match = cell->next;
        seek(matcher, cell, cell->spare = cell->next + 1);
    } else if (left.bits == seen.bits) {
        uint32_t silent = take_silent_step(matcher, cell, seen.bits);
        // Others write after an atomic that acquires or releases, and must do so in both runs.
        step->match = ours->covers && cell->pending == matcher->spirv->steps.count ? silent : IR_NONE;
    }
    // A step that replaces an inexact value may change nothing, and the MSL's have been passed for that reason.
    if (step->match != IR_NONE || left.inexact || seen.inexact || (left.bits == cell->before && !seen.poison))
        cell->pending = IR_NONE;
}

static bool has_pending(const Matcher *matcher) {
    for (const Progress *cell = matcher->cells.items; cell < vector_end(&matcher->cells); cell++)
        if (cell->pending != IR_NONE)
            return true;
    return false;
}

static bool has_matched_all(Matcher *matcher) {
    const Trace *spirv = matcher->spirv, *msl = matcher->msl;
    for (const Step *ours = spirv->steps.items; ours < vector_end(&spirv->steps); ours++)
        if (ours->action.atomic && ours->match == IR_NONE && has_become_plain(matcher, &ours->action))
            return false;
    for (uint32_t i = 0; i < msl->steps.count; i++) {
        if (!msl->steps.items[i].action.atomic)
            continue;
        Progress *cell = progress_of(matcher, &msl->steps.items[i]);
        catch_up(matcher, cell, NULL);
        if (cell->next < msl->steps.count)
            return false;
    }
    return !has_pending(matcher);
}

bool relaxed_run(Comparison *comparison, Choices *choices) {
    Matcher matcher = {&comparison->spirv, &comparison->msl, choices,
                       have_same_barriers(comparison->spirv.self.program, comparison->msl.self.program)};
    Trace *spirv = matcher.spirv;
    uint32_t next_barrier = 0;
    choices->open = 0;
    trace_begin(spirv);
    pass_barrier(&matcher, 0);
    for (Step step; trace_next(spirv, &step);) {
        if (step.action.atomic)
            match_atomic(&matcher, &step);
        else if (step.action.covers & MEMORY_ALL)
            step.match = match_same_barrier(comparison, &next_barrier);
        // Others can see what a cell holds when the invocation synchronizes.
        if ((step.action.covers & MEMORY_ALL || step.action.wait) && has_pending(&matcher))
            return false;
        if (step.action.wait)
            pass_barrier(&matcher, matcher.end + 1);
        step.changes = step.match == IR_NONE ? 0 : matcher.msl->steps.items[step.match].changes & step.action.covers;
        trace_perform(spirv, &step, step.match);
    }
    matcher.end = matcher.msl->steps.count;
    bool agrees = has_matched_all(&matcher);
    memory_settle(&spirv->memory);
    uint32_t count = matcher.msl->steps.count;
    comparison->violation = (Violation){.step = spirv->steps.count, .next = count, .blocker = count};
    return agrees;
}

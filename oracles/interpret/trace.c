#include "oracles/interpret/trace.h"

enum { MOST_STEPS = 1 << 14 };

uint32_t trace_count_atomics(const Trace *trace, uint32_t from) {
    uint32_t count = 0;
    for (uint32_t i = from; i < trace->steps.count; i++)
        count += trace->steps.items[i].action.atomic != NULL;
    return count;
}

bool action_is_silent(const Action *action) {
    Value seen = action->seen, left = action->left;
    return !action->atomic || action->atomic->kind == ATOMIC_LOAD ||
           ((left.bits == seen.bits || left.inexact || seen.inexact) && !seen.poison);
}

bool action_same_cell(const Action *a, const Action *b) {
    return a->atomic && b->atomic && place_equal(a->access.stored, b->access.stored) &&
           a->access.size == b->access.size;
}

bool action_covers(const Action *a, const Action *b) {
    return !a->atomic && a->wait >= b->wait && !(b->covers & ~a->covers);
}

void trace_begin(Trace *trace) {
    Invocation *self = &trace->self;
    trace->memory = (Memory){self->arena, self->program->world, self->inputs, .has_garbage = trace->has_garbage,
                             .peer_reads = trace->peer_reads};
    invocation_begin(self);
}

bool trace_next(Trace *trace, Step *step) {
    for (const Action *action; (action = invocation_next(&trace->self));
         invocation_perform(&trace->self, &trace->memory)) {
        if (action->kind == IR_ATOMIC || action->kind == IR_BARRIER) {
            *step = (Step){*action, .match = IR_NONE};
            return true;
        }
    }
    return false;
}

// Inputs are indexed as the symbolic executor counts steps.
static uint32_t counted_steps(const Trace *trace) {
    return trace->steps.count - trace->missed_steps;
}

void trace_interfere(Trace *trace, Step *step) {
    const IrAtomic *atomic = step->action.atomic;
    const uint32_t *size = trace->memory.world->local_size;
    Value current = memory_load(&trace->memory, &step->action.access, atomic->is_float, 0);
    InputKey key = {INPUT_INTERFERENCE, atomic->width, .element = counted_steps(trace)};
    const Input *other = inputs_get(trace->self.inputs, key, atomic->is_float ? USE_FLOAT : USE_INTEGER, current.bits);
    // A workgroup variable that this invocation has not set is defined only if another one has.
    bool others_may_set = trace->self.lenient || trace->has_garbage || size[0] * size[1] * size[2] > 1;
    step->interfered = other->active || (current.poison && atomic->kind != ATOMIC_STORE && others_may_set);
    step->displaced = current.bits;
    if (step->interfered)
        memory_interfere(&trace->memory, &step->action.access, other->active ? other->value : current.bits, 0);
}

static void record(Trace *trace, Step *step) {
    step->action = trace->self.action;
    step->writes = trace->memory.writes.count;
    step->phase = trace->memory.phase;
    step->after_spurious = trace->failures > 0;
    step->failed_at = trace->failed_at;
    trace->failures = step->missed ? trace->failures : 0;
    trace->missed_steps += step->missed;
    vector_push(trace->self.arena, &trace->steps, *step);
    if (++trace->memory.steps >= MOST_STEPS)
        invocation_end(&trace->self, ENDED_OUT_OF_FUEL, trace_place(trace, step->action.instruction), 0);
}

void trace_perform(Trace *trace, Step *step, uint32_t index) {
    invocation_perform(&trace->self, &trace->memory);
    if (trace->self.ending != ENDED_NOT_YET)
        return;
    const IrAtomic *atomic = step->action.atomic;
    uint8_t covers = step->action.covers & MEMORY_ALL;
    SyncPoint point = {index, step->changes, atomic && atomic->acquire_only ? 0 : covers,
                       atomic && atomic->release_only ? 0 : covers};
    if (covers || step->changes)
        memory_pass(&trace->memory, point);
    record(trace, step);
}

static bool fails_spuriously(Trace *trace, Step *step) {
    const Action *action = &step->action;
    InputKey key = {INPUT_SPURIOUS, 1, .element = counted_steps(trace), .detail = trace->failures};
    if (!action->atomic->weak || action->atomic->kind != ATOMIC_COMPARE_EXCHANGE ||
        trace->failures >= MOST_SPURIOUS_FAILURES ||
        memory_load(&trace->memory, &action->access, false, 0).bits != action->comparator.bits ||
        !inputs_get(trace->self.inputs, key, USE_INTEGER, 0)->value)
        return false;
    invocation_fail_spuriously(&trace->self);
    trace->failures++;
    trace->last_spurious = action->instruction;
    trace->failed_at = action->access.stored;
    step->missed = step->interfered; // the other program must meet that write too
    if (step->missed)
        record(trace, step);
    return true;
}

void trace_run(Trace *trace) {
    trace_begin(trace);
    for (Step step; trace_next(trace, &step);) {
        uint32_t index = trace->steps.count;
        if (step.action.atomic)
            trace_interfere(trace, &step);
        if (step.action.atomic && fails_spuriously(trace, &step))
            continue;
        step.changes = (step.action.covers | (step.action.atomic ? trace->atomic_changes : 0)) & MEMORY_ALL;
        if (trace->changes)
            step.changes &= index < trace->changes->count ? trace->changes->items[index] : 0;
        trace_perform(trace, &step, index);
    }
}

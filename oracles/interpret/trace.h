// A run of one invocation, with the inputs standing in for all others, and the record of its steps. The others may
// write a cell just before an atomic on it, and any cell that a barrier or an acquiring or releasing atomic covers.
#pragma once

#include "oracles/interpret/invocation.h"

// An atomic or a barrier, as it ran.
typedef struct {
    Action action;
    bool interfered;     // another invocation had just written what it saw
    uint64_t displaced;  // what the cell held until then
    bool after_spurious; // a spurious failure came just before it
    Place failed_at;     // the cell of that failure
    bool missed;         // it is itself a spurious failure, kept because it met interference
    uint8_t changes;     // the classes of memory that others may change after it
    uint32_t writes;     // the length of the write log after it
    uint64_t phase;      // Memory.phase after it
    uint32_t match;      // of the SPIR-V's: the MSL step that met the same writes of other invocations, or IR_NONE
} Step;

typedef struct {
    Invocation self;
    uint8_t atomic_changes; // the classes that others may change after any atomic
    const Words *changes;   // by step, the most that they may change, and nothing past the last; NULL for no limit
    bool has_garbage;       // see Memory
    PeerReads peer_reads;   // likewise

    Memory memory;
    Vector(Step) steps;
    uint32_t failures; // spurious ones since the last step
    uint32_t missed_steps;
    IrValue last_spurious; // the instruction of the latest, or 0
    Place failed_at;       // and its cell
} Trace;

// Runs to an ending. Set the fields above `memory` first.
void trace_run(Trace *trace);

// The parts of that, for a caller that decides what other invocations do.
void trace_begin(Trace *trace);
// Runs up to the next atomic or barrier; false once the invocation has ended.
bool trace_next(Trace *trace, Step *step);
// Lets another invocation write the atomic's cell first, if the inputs say so.
void trace_interfere(Trace *trace, Step *step);
// Performs and records the step. The changes after it are the inputs of that index.
void trace_perform(Trace *trace, Step *step, uint32_t index);

static inline uint32_t trace_place(const Trace *trace, IrValue instruction) {
    return invocation_instruction(&trace->self, instruction)->place;
}

static inline const WorldObject *trace_object(const Trace *trace, Place place) {
    return &trace->memory.world->objects.items[place.object];
}

static inline bool trace_is_workgroup(const Trace *trace, Place place) {
    return trace_object(trace, place)->kind == OBJECT_WORKGROUP;
}

// NULL past the last.
static inline const Step *trace_step(const Trace *trace, uint32_t index) {
    return index < trace->steps.count ? &trace->steps.items[index] : NULL;
}

// Among the steps from that one on.
uint32_t trace_count_atomics(const Trace *trace, uint32_t from);
// Whether the step may have changed nothing.
bool action_is_silent(const Action *action);
bool action_same_cell(const Action *a, const Action *b);
// Whether the first is a barrier at least as strong as the second.
bool action_covers(const Action *a, const Action *b);

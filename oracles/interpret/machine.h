// The concrete interpreter: one run of one program.
//
// A run either leads or follows. A leader takes what other invocations do from the inputs, and records its steps. A
// follower (see follow.h) meets the same interference, and must find each of its own steps among the leader's.
#pragma once

#include "oracles/interpret/memory.h"

typedef enum {
    ENDED_NOT_YET,
    ENDED_WELL,
    ENDED_OUT_OF_RANGE,
    ENDED_UNINITIALISED, // poison that came from no range check reached an outcome
    ENDED_UNDEFINED,     // a requirement failed
    ENDED_WRITING_AFTER_DISCARD,
    ENDED_IN_A_CYCLE, // it came back to an earlier state
    ENDED_OUT_OF_FUEL,
    ENDED_IN_DOUBT, // its course rests on an inexact value, or on an access that is not modelled
} Ending;

// An atomic or a barrier, as it ran.
typedef struct {
    IrValue instruction;
    const IrAtomic *atomic; // NULL for a barrier
    Access access;
    Value value, comparator, seen, left;
    bool interfered;      // another invocation had just written what it saw
    Place failed_at;      // the cell of the latest spurious failure before it
    bool after_spurious;  // a spurious failure came just before it
    bool missed;          // it is itself a spurious failure, kept because it met interference
    uint8_t wait, covers; // of a barrier
    uint8_t changes;      // the classes of memory that others may change after it
    uint32_t writes;      // the length of the write log after it
} Step;

typedef struct Follower Follower;

typedef struct {
    const IrProgram *program;
    Arena *arena;
    Inputs *inputs;
    uint64_t fuel;
    Follower *follower;     // NULL for a leader
    const uint8_t *changes; // of a leader, by instruction: Step.changes; NULL for what the step itself covers
    bool lenient;           // only definedness matters: inexact values may steer the run

    Memory memory;
    Vector(Step) steps;
    Value *values, *slots;
    uint32_t *most_rounds; // by loop header: the most back edges taken in one visit
    Ending ending;
    uint32_t ending_place;
    uint32_t culprit; // the origin of the value that ended the run badly
    uint64_t spent;   // of the fuel
    bool is_deaf;     // it ended in a cycle that holds no step, so nothing that others do can free it
    bool discarded;
    bool exchanged;
    uint32_t failures; // spurious ones since the last step
    uint32_t missed_steps;
    IrValue last_spurious; // the instruction of the latest, or 0
    Place failed_at;       // and its cell
    uint64_t disturbances; // counts whatever may make a repeated state go on differently
} Machine;

// Runs to an ending. Set the fields above `memory` first.
void machine_run(Machine *machine);
uint32_t machine_property(Inputs *inputs, const World *world, uint32_t object, uint32_t element, Property property);
// What the step leaves in a cell that holds `seen`.
Value step_effect(const Step *step, Value seen);

static inline uint32_t machine_place(const Machine *machine, IrValue instruction) {
    return machine->program->instructions.items[instruction].place;
}

// Among the steps from that one on.
static inline uint32_t machine_count_barriers(const Machine *machine, uint32_t from) {
    uint32_t count = 0;
    for (uint32_t i = from; i < machine->steps.count; i++)
        count += !machine->steps.items[i].atomic;
    return count;
}

// The concrete interpreter: the private state of one invocation, which steps over a memory that it does not own.
//
// invocation_next() runs up to the next access to shared memory or barrier, and invocation_perform() carries that out.
// Between the two, the caller may let other invocations run. Waiting at a barrier is the caller's task too.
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
    ENDED_UNMODELLED, // its course rests on an inexact value, or on an access that is not modelled
} Ending;

// What made a value poison.
enum { POISON_UNSET = 1, POISON_RANGE = 2 };

typedef struct Member Member;

// What an invocation does that others can observe.
typedef struct {
    // IR_LOAD, IR_STORE, IR_ATOMIC or IR_BARRIER. A member also stops at IR_OPAQUE, a function that others take part
    // in, whose first arguments are the value and the comparator; and at IR_NOTHING, the start of a block.
    IrKind kind;
    IrValue instruction;
    const IrAtomic *atomic; // NULL for the other kinds
    Access access;
    Value value, comparator;
    Value seen, left;     // in the cell, once an atomic is performed
    uint8_t wait, covers; // as in ir_barrier(); an atomic covers what it acquires or releases
} Action;

// A load or a store of a variable that is the invocation's own.
typedef struct {
    IrValue instruction;
    uint32_t slot;
} SlotUse;

typedef Vector(SlotUse) SlotUses;

// A state at a back edge, for Brent's cycle detection.
typedef struct {
    uint32_t edges, steps;
    IrBlock header;
    uint64_t progress;
    Value *slots;
} Snapshot;

typedef struct {
    const IrProgram *program;
    Arena *arena;
    Inputs *inputs;
    uint64_t fuel;
    bool lenient;             // only definedness matters: inexact values may steer the run
    bool has_peers;           // others may run between any two actions, so a loop with an action in it is no cycle
    bool has_room;            // no buffer is too short for it
    const uint32_t *local_id; // three lanes; NULL for the invocation that the inputs name
    const Member *member;     // NULL unless a scheduler runs it with others
    SlotUses *slot_uses;      // NULL, or where to log them

    Action action; // the pending one
    Value *values, *slots;
    const IrBasicBlock *block;
    IrValue position;               // of the next instruction
    uint32_t *rounds, *most_rounds; // by loop header: the back edges taken in this visit, and in any one
    uint32_t steering;              // the origin of the latest branch condition that had one
    uint32_t steps;                 // atomics and barriers performed
    uint64_t path;                  // a hash of the branches that it has taken; a scheduler may reset it
    uint64_t progress;              // counts whatever may make a repeated state go on differently
    uint64_t memory_changes;        // Memory.changes at the last action
    Snapshot snapshot;
    uint64_t spent; // of the fuel
    Ending ending;
    uint32_t ending_place, discard_place;
    uint32_t culprit;    // the origin of the value that ended the run badly
    bool spins_locally;  // it ended in a cycle with no atomic or barrier, so nothing that others do can free it
    bool reads_identity; // it has used an id that tells the invocations of a workgroup apart
    bool has_chosen;     // one of several ways, each of which stays in range: see ir_choose_unless()
    bool has_undefined_condition; // it has computed or selected by one, which is harmless unless it steers
    bool steers_by_undefined;
    bool discarded, exchanged;
} Invocation;

// Set the fields above `action` first.
void invocation_begin(Invocation *invocation);
// NULL once it has ended.
const Action *invocation_next(Invocation *invocation);
void invocation_perform(Invocation *invocation, Memory *memory);
// In place of performing a weak compare-exchange: it fails although the cell matches.
void invocation_fail_spuriously(Invocation *invocation);
// Sets the result of the pending action, or replaces that of the one just performed.
void invocation_give(Invocation *invocation, Value result);
void invocation_end(Invocation *invocation, Ending ending, uint32_t place, uint32_t culprit);

Value invocation_operand(const Invocation *invocation, IrValue value);
// Whether synchronization leaves that plain access unordered.
bool invocation_is_private(const Invocation *invocation, const IrInstruction *it);
// What an atomic leaves in a cell that holds `seen`.
Value action_effect(const Action *action, Value seen);
// The inputs' answer for the object that holds the place.
uint32_t invocation_property(const Invocation *invocation, Place place, Property property);
// Along one axis, once specialized.
uint32_t invocation_workgroup_size(const Invocation *invocation, uint32_t lane);

static inline const IrInstruction *invocation_instruction(const Invocation *invocation, IrValue instruction) {
    return &invocation->program->instructions.items[instruction];
}

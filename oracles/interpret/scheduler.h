// A run of a whole workgroup, or of a quad of fragments, over one memory.
//
// The scheduler always goes on with the invocations that are furthest behind, so those that can meet at an instruction
// do. A device need not let them meet. [SPIR-V, Control Flow: Dynamic Instance, Uniform Control Flow] Invocations are
// sure to be together only if they have taken the same branches since control flow was last uniform, and it is uniform
// again at a merge block that all reach from a header at which it was. Elsewhere a group operation may give anything.
#pragma once

#include "oracles/interpret/collective.h"
#include "oracles/interpret/conflict.h"
#include "target/group_witness.h"

// A group operation as it ran in one subgroup.
typedef struct {
    IrValue instruction;
    uint32_t first, lanes; // the members that it has room for
    uint64_t active;       // by lane
    Value *operands, *selectors, *results;
} Meeting;

// Two members, of which one waits at a barrier of the workgroup that the other does not reach with it.
typedef struct {
    IrValue barrier; // 0 if there are none
    uint32_t waiting, absent;
} Parting;

typedef struct {
    const IrProgram *program;
    Arena *arena;
    Inputs *inputs;
    uint64_t fuel; // of each invocation
    const GroupShape *shape;
    Schedule schedule;      // SCHEDULE_ANY runs as SCHEDULE_LOCKSTEP does
    const Words *contended; // of an earlier run: what the order of these atomics decides is inexact. May be NULL
    bool has_garbage;       // see Memory

    Memory memory;
    Invocation *invocations;
    Conflicts conflicts;
    Vector(Meeting) meetings; // the first ones
    const Invocation *failed; // the one that ended badly, which ends the run; or NULL
    Parting parting;          // which ends it too
    bool rests_on_order;      // another schedule may have another outcome
    uint64_t spent;
} GroupRun;

// Set the fields above `memory` first.
void scheduler_run(GroupRun *run);

// Refinement on one input: is there a run of the SPIR-V that does what this run of the MSL did?
//
// Each SPIR-V atomic must match an MSL step, in order, on the same cell and with the same effect. Steps that change
// nothing may be passed over, as may extra barriers. Which of several such steps stands for an atomic is open, so a
// difference is reported only when every choice ends in one.
#pragma once

#include "oracles/interpret/machine.h"

typedef enum {
    DIFFERS_NOT,
    DIFFERS_MAYBE, // this input cannot tell
    DIFFERS_IN_ATOMIC,
    DIFFERS_IN_BARRIER,
    DIFFERS_BY_EXTRA_STEP,
    DIFFERS_IN_CELL,
    DIFFERS_IN_OUTPUT,
    DIFFERS_IN_DISCARD,
    DIFFERS_IN_ENDING, // the MSL hung or did something undefined
} DifferenceKind;

typedef struct {
    DifferenceKind kind;
    uint32_t event;   // the SPIR-V's step at fault; its count of steps for a difference at the end
    uint32_t next;    // the first MSL step that was not yet matched or passed over
    uint32_t blocker; // the first from there that may not be passed over, or the MSL's count of steps
    Write expected;   // in a cell: each side's last write; the instruction is 0 if it made none
    Write actual;
    Access cell;
    const IrOutput *output;
} Difference;

typedef struct {
    Machine msl, spirv;
    Difference difference;
    uint64_t spent; // fuel, by all its runs
} Comparison;

// Runs the MSL, then looks for a matching run of the SPIR-V. `changes` is Machine.changes for the MSL; it learns which
// steps synchronize from the SPIR-V steps that they match.
void follow_compare(Arena *arena, const IrProgram *spirv, const IrProgram *msl, Inputs *inputs, uint64_t fuel,
                    uint8_t *changes, Comparison *comparison);

// A barrier of the SPIR-V that is let go: it is paired with one that does not cover it, or with none (IR_NONE).
typedef struct {
    uint32_t ours, theirs; // steps
} Concession;

// A run of the SPIR-V that does what the MSL's did, but for some barriers.
typedef struct {
    Machine spirv;
    Vector(Concession) concessions;
    bool is_whole;   // to the end, and not only until one of the runs was cut short
    uint32_t strain; // the less, the likelier it is what the translator did
    bool *is_paired; // by step of the MSL: it is a barrier that stands for one
} Reading;

typedef Vector(Reading) Readings;

// Such runs, for a comparison that ended in a difference. False if the barriers differ, and there are too many ways
// to pair the steps.
bool follow_conceding(Arena *arena, Comparison *comparison, Readings *readings);

// Whether buffers and texels differ once both runs have ended.
bool follow_ends_differently(const Comparison *comparison);
// Whether the leader's barrier at that position covers ours, together with any just before it that no write parts it
// from. The two programs need not have joined the same barriers.
bool follow_covers_barrier(const Machine *leader, uint32_t position, const Step *ours);

// The follower's part in a step: before it runs, and after.
void follower_match_atomic(Machine *machine, const Step *step);
// Whether the step repeats one that the leader never takes. Others may then go on writing, so that a wait can end.
bool follower_waits_alone(const Machine *machine, const Step *step);
void follower_match_barrier(Machine *machine, const Step *step);
void follower_finish_step(Machine *machine, const Step *step);

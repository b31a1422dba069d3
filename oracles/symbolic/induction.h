// Proofs by induction over loops, which need no bound.
//
// A loop is run once, from the start of an arbitrary round: whatever a round may change is replaced by a name, and the
// paths that go round again end at the back edge. (They are also added to those of the loop's first exit, so that the
// loop leaves no trace in later guards. What is recorded from then on is real only off the paths that were `cut`.)
// Values of either program that share a name are claimed to be equal
// at the start of every round. That holds if they entered the loop equal, which the name ensures, if each round leaves
// them equal, and if both programs go round again on the same paths.
#pragma once

#include "oracles/symbolic/execute.h"

typedef enum { PART_BITS, PART_POISON, PART_REGION } Part;

// A part of a slot that changes from round to round.
typedef struct {
    uint32_t slot;
    Part part;
    uint32_t width; // 0 for a memory or a region
    uint32_t label; // sets it apart from others that enter the loop with the same value
    // In the latest pass. `first` and `next` are 0 for the bits of poison.
    Term name, first, next;
} Carried;

typedef struct {
    bool is_summarized; // or else unrolled
    uint32_t start;     // as from rotation_start()
    Vector(Carried) carried;
    // In the latest pass.
    Term identity; // the same for its counterpart in the other program; 0 if it was not reached
    Term entered;  // the paths that get to it
    Term repeats;  // the paths that go round again
    State *exit;   // the first that left the loop, or NULL
    Edge exit_edge;
} Summary;

// What has been learned of one program's loops.
struct Induction {
    Arena *arena;         // outlasts the passes
    uint32_t free_rounds; // a loop that all paths repeat is unrolled this many times before it is summarized
    Summary *loops;       // by header
    bool has_learned;     // the latest pass found another loop to summarize, or another part that changes
    Words visits;         // in the latest pass, by guard: how many loops were entered under it
};

void induction_begin_pass(Execution *execution);
// From now on this loop is summarized, and so are those around it.
void induction_summarize(Execution *execution, IrBlock header);
// The identity of that loop or, if it is unrolled, of the nearest around it that is not. 0 if there is none.
Term induction_around(const Execution *execution, IrBlock loop);
// Makes the state that of an arbitrary round.
void induction_enter(Execution *execution, IrBlock header, State *state);
// Notes an edge out of a loop, before the state follows it.
void induction_leave(Execution *execution, IrBlock loop, Edge edge, State *state);
// Compares the state at the end of the round, which may be NULL, with that at its start. True if more changes
// than was thought.
bool induction_repeat(Execution *execution, IrBlock header, const State *start, State *back);

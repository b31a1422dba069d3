// Two programs being decided, and the attempts that decide.c makes on them.
#pragma once

#include "oracles/refine/search.h"
#include "oracles/smt/solver.h"
#include "oracles/symbolic/claim.h"

enum { RETRY_ROUNDS = MOST_SPURIOUS_FAILURES + 1 };

typedef enum {
    FOUND_NOTHING,
    FOUND_PROOF,
    FOUND_WITNESS,
    FOUND_BOUND_TOO_LOW,
    FOUND_BOUND_TOO_HIGH,
} Attempt;

typedef struct Losses Losses;

typedef struct {
    Diagnostics *diagnostics;
    const IrProgram *spirv_program, *msl_program;
    double seconds;    // for the solver, in all
    Arena *scratch;    // for terms
    double share_left; // of those seconds; only queries that give up are charged
    Search search;
    bool tried, tried_guided; // the concrete trials
    Terms terms;
    Bounds bounds;
    Execution spirv, msl;
    bool is_large;      // only coarse terms will do
    bool small_images;  // the proof holds only for those
    const char *reason; // why nothing was found
    Losses *losses;     // the guarantees that the MSL of a proof lacks
} Prover;

// prover.c
void prover_reach_step(const Prover *it, OracleStep step);
// Runs the concrete trials, if they have not been run, and says whether there is a witness.
bool prover_try_concretely(Prover *it);
// The same, but with only a few trials: a test of a proof that did not follow every round of a loop.
bool prover_try_past_proof(Prover *it);
// To the solver floats are uninterpreted, so a witness through them is sought before it is asked.
bool prover_try_floats(Prover *it);
bool prover_can_use_solver(Prover *it);
// Whether the facts allow one of the goals. `share` is of the solver's time.
Answer prover_ask(Prover *it, Solver *solver, const Words *facts, const Words *goals, double share);
// What is left once the obligations hold. A store of the value that a cell already holds changes no outcome, but may
// undo another invocation's.
Attempt prover_check_stores(Prover *it, Solver *solver, const Words *facts, double share);
// Whether the latest attempt left out paths that go on round a loop.
bool prover_is_cut(const Prover *it);
bool prover_is_bounded(const Prover *it);

// unrolled.c. A proof up to a bound on loops, or a witness. `work` is as in Bounds.
Attempt unrolled_try(Prover *it, uint64_t work);

// inductive.c. A proof for any number of rounds, at a cost in proportion to the programs, if their loops correspond.
Attempt inductive_try(Prover *it, uint64_t work);

// reach.c. A proof about no input, or one whose bound hides an atomic, is no proof.
// For the latest unrolled attempt.
Attempt reach_check(Prover *it);
// Whether a concrete run of any length shows that the SPIR-V is defined.
bool reach_is_ever_defined(Prover *it, uint64_t work);

// conditions.c. False if the MSL does something that the proof does not cover. It adds the notes that go with a proof.
bool conditions_hold(Prover *it);

// guarantees.c. Compares the guarantees of a proof's two programs. False if it cannot tell whether one is lost. It may
// replace a proof by induction with an unrolled one.
bool guarantees_compare(Prover *it);
// After the proof is reported: a lost guarantee makes it a finding, and one that the MSL cannot give bounds it.
void guarantees_report(const Prover *it);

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

typedef struct {
    Diagnostics *diagnostics;
    const IrProgram *spirv_program, *msl_program;
    double seconds;    // for the solver, in all
    Arena *scratch;    // for terms
    double share_left; // of those seconds; only queries that give up are charged
    Search search;
    bool tried; // the concrete trials
    Terms terms;
    Bounds bounds;
    Execution spirv, msl;
    bool small_images; // the proof holds only for those
    const char *doubt; // why nothing was found
} Case;

// case.c
void case_reach_step(const Case *it, OracleStep step);
// Runs the concrete trials, if they have not been run, and says whether there is a witness.
bool case_try_concretely(Case *it);
// The same, but with only a few trials: a second opinion on a proof that did not follow every round of a loop.
bool case_try_past_proof(Case *it);
bool case_can_use_solver(Case *it);
// Whether the facts allow one of the goals. `share` is of the solver's time.
Answer case_ask(Case *it, Solver *solver, const Words *facts, const Words *goals, double share);
// What is left once the obligations hold. A store of the value that a cell already holds changes no outcome, but may
// undo another invocation's.
Attempt case_check_stores(Case *it, Solver *solver, const Words *facts, double share);
// Whether the latest attempt left out paths that go on round a loop.
bool case_is_cut(const Case *it);
bool case_is_bounded(const Case *it);

// unrolled.c. A proof up to a bound on loops, or a witness. `work` is as in Bounds.
Attempt unrolled_try(Case *it, uint64_t work);

// inductive.c. A proof for any number of rounds, at a cost in proportion to the programs, if their loops correspond.
Attempt inductive_try(Case *it, uint64_t work);

// reach.c. A proof about no input, or one whose bound hides an atomic, is no proof.
// For the latest unrolled attempt.
Attempt reach_check(Case *it);
// Whether a concrete run of any length shows that the SPIR-V is defined.
bool reach_is_ever_defined(Case *it, uint64_t work);

// gaps.c. False if the MSL does something that the proof does not cover. It adds the notes that go with a proof.
bool gaps_check(Case *it);

// Z3, behind one file.
#pragma once

#include "oracles/interpret/inputs.h"
#include "oracles/symbolic/term.h"

typedef struct Solver Solver;

typedef enum { SOLVER_NO, SOLVER_YES, SOLVER_GAVE_UP } Answer;

// With `abstract`, products and quotients of two unknowns are uninterpreted: "no" still holds, and comes far sooner.
Solver *solver_open(Terms *terms, bool abstract);
// Every test is a variable of its own, so that only the logic of the diagrams is left. "No" holds; there is no model.
Solver *solver_open_propositional(Terms *terms);
void solver_close(Solver *solver);
// Whether being abstract has made a difference so far.
bool solver_has_abstracted(const Solver *solver);
// Can all of `facts` and one of `goals` hold together?
Answer solver_ask(Solver *solver, const Words *facts, const Words *goals, double seconds);
// An InputChooser that reads the model of the last "yes"; its context is the solver.
void solver_choose(void *context, Input *chosen, uint64_t current);

// A record of the instructions of a symbolic run, in order, for saying where two programs part.
#pragma once

#include "ir/program.h"
#include "oracles/symbolic/state.h"

typedef struct Execution Execution;

typedef struct {
    IrValue instruction;
    Term guard;
    Term value;   // its result, or what it stores
    Term address; // of a store or an atomic
    Term call;    // of an opaque function: a TERM_APPLY of one term for each argument, whoever else takes part
} Executed;

typedef Vector(Executed) ExecutionLog;

// Adds an instruction that has just run, with those operands, to the execution's log.
void log_instruction(Execution *execution, const State *state, IrValue index, const Symbol operands[3]);

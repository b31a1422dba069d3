// From two programs to a verdict, by the cheapest step that can tell: identical terms, concrete runs, then Z3.
#pragma once

#include "oracles/ir/program.h"
#include "oracles/oracle.h"

// Fills in the court's ruling and returns.
void decide_verdict(Court *court, const OracleRequest *request, const IrProgram *spirv, const IrProgram *msl);
// Instructions that a concrete run of the program may take, where nothing better is known.
uint64_t decide_fuel(const IrProgram *program);

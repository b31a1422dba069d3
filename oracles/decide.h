// From two programs to a verdict, by the cheapest step that can tell: identical terms, concrete runs, then Z3.
#pragma once

#include "ir/program.h"
#include "oracles/oracle.h"

// Fills in the result in `diagnostics` and returns.
void decide_verdict(Diagnostics *diagnostics, const OracleRequest *request, const IrProgram *spirv,
                    const IrProgram *msl);
// Instructions that a concrete run of the program may take, where nothing better is known.
uint64_t decide_fuel(const IrProgram *program);

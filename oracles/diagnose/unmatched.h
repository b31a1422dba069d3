// Where two programs part, for a verdict of `unknown`.
#pragma once

#include "ir/program.h"

// Adds the first pair of expressions that could not be matched to the result: to its message, and as its instruction
// and its line. Where there is no such pair, it names what it can. `work` is as in Bounds, and `is_coarse` as in Terms.
void unmatched_report(Diagnostics *diagnostics, const IrProgram *spirv, const IrProgram *msl, uint64_t work,
                      bool is_coarse);

// A proof lets a helper invocation, or a demoted one, end at once, since it writes nothing. Where its neighbours take
// values from it, a second proof is needed, in which it runs on (ir/helper.c).
#pragma once

#include "ir/program.h"

typedef struct {
    bool is_needed;
    bool demotes;      // a discard makes the invocation a helper
    const char *limit; // what even that proof leaves out, or NULL
} HelperProof;

HelperProof helpers_plan_proof(const IrProgram *spirv, const IrProgram *msl);

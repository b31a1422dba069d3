// What remains to be shown once both programs have run symbolically, and what may be assumed in showing it.
#pragma once

#include "oracles/symbolic/execute.h"

// Adds to the MSL's obligations: it ends where the SPIR-V does, with the same outcome, and is defined where the
// SPIR-V is. What the terms alone settle is left out.
void claim_close(const Execution *spirv, Execution *msl);
// After that: whether nothing is left, which is a proof.
bool claim_is_settled(const Execution *msl);
// True only if the SPIR-V is undefined on all those paths of the MSL's run, on which `cause` holds.
bool claim_is_excused(Execution *msl, Term paths, Term cause);
// That the SPIR-V ends within the bounds, and is defined.
Words claim_defined(const Execution *spirv);
// Adds that no other invocation races with the SPIR-V's plain accesses.
void claim_race_free(const Execution *spirv, Words *facts);
// Adds that no other invocation interferes with an atomic.
void claim_quiet(Terms *terms, Words *facts);
// Adds that no image is more than CLAIM_SMALL_SIDE texels along any axis, and says whether there are any.
bool claim_small_images(Terms *terms, Words *facts);

enum { CLAIM_SMALL_SIDE = 16 };

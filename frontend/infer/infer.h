// The inference step: it settles what the options and the translator leave open in a target description, from what the
// MSL declares. The oracle and real execution both go by its result.
#pragma once

#include "frontend/infer/declared.h"
#include "target/verdict.h"

// The complete description, which states all that `stated` does. It may end the judgement through `diagnostics`.
const Target *infer_target(Diagnostics *diagnostics, const World *world, const Target *stated,
                           const DeclaredInterface *declared);

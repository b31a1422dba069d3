// The MSL front end. Both calls end the judgement through `diagnostics` on a broken rule or on a construct that is not
// modelled.
#pragma once

#include "frontend/infer/declared.h"
#include "ir/builder.h"

typedef struct Msl Msl;

// Reads the text, and fills in what its entry point declares. Of the target it needs only what the options state.
Msl *msl_read(Diagnostics *diagnostics, const char *text, const World *world, const Target *target,
              DeclaredInterface *declared);
// Lowers the entry point, with the target that was completed from those declarations.
const IrProgram *msl_lower(Msl *msl, const Target *target);

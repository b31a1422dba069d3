// The MSL front end: parse/, then sema/, then lower/, with library/ as their table of Metal's declarations. Each call
// ends the judgement through `diagnostics` on a broken rule or on a construct that is not modelled.
#pragma once

#include "frontend/infer/declared.h"
#include "ir/builder.h"

typedef struct MslProgram MslProgram;

// Checks every function of the text, of any stage, with no module and no lowering. Of the target it needs only the
// version and the platform. It ends as `unsupported` only if it finds no broken rule in all that it can read.
void msl_check(Diagnostics *diagnostics, const char *text, const Target *target);
// Likewise, but it passes over what is not modelled, and fills in what the module's entry point declares.
MslProgram *msl_read(Diagnostics *diagnostics, const char *text, const World *world, const Target *target,
                     DeclaredInterface *declared);
// Lowers that entry point, with the target that was completed from its declarations.
const IrProgram *msl_lower(MslProgram *program, const Target *target);
// For a proof: what was passed over may not compile, even if the entry point never leads to it.
void msl_require_checked(const MslProgram *program);

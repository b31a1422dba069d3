// The arguments and the library calls of the stages whose variables pass through buffers.
#pragma once

#include "frontend/msl/lower/internal.h"

// Gives a value to each parameter that such a stage has in its own way. It returns the record of a captured vertex,
// which has no type in any other stage.
Value lower_bind_records(Lowering *lowering, const Function *entry, Value *parameters);
// Hands over what that record holds as the stage's outputs.
void lower_captured_outputs(Lowering *lowering, const Value *record);
// A call of FAMILY_STAGE.
Value lower_stage_call(Lowering *lowering, const Expression *node);

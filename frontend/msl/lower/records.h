// The arguments and the library calls of the stages whose variables pass through buffers.
#pragma once

#include "frontend/msl/lower/internal.h"

// Gives a value to each parameter that such a stage has in its own way. It returns the record of a captured vertex,
// and no value in any other stage.
IrValue lower_bind_records(Lowering *lowering, const Function *entry, Value *parameters);
// Hands over what that record holds as the stage's outputs; what the function returns reaches no later stage. False if
// the stage's output is not captured.
bool lower_captured_outputs(Lowering *lowering, IrValue record, const Value *result);
// A call of FAMILY_STAGE.
Value lower_stage_call(Lowering *lowering, const Expression *node);

// The inputs of a stage that are more than a value: the buffers of a pipeline's state, and interpolants.
#pragma once

#include "frontend/msl/lower/internal.h"
#include "ir/varying.h"

// Gives a value to each parameter that is one of the target's stage buffers.
void lower_stage_buffers(Lowering *lowering, const Function *entry, Value *parameters);
// A component of an input, as that scalar. `how` is NULL unless the function interpolates it itself.
IrValue lower_location(Lowering *lowering, uint32_t location, uint32_t component, Scalar scalar,
                       const IrInterpolation *how);
Value lower_interpolant(Lowering *lowering, const Type *type, uint32_t location, uint32_t component);
Value lower_interpolant_call(Lowering *lowering, const Expression *node);

// A float that an integer type cannot hold has no defined conversion in either language, so translators for browsers
// clamp it first. Such a clamp changes no conversion that is defined.
#pragma once

#include "ir/builder.h"

// The float inside a clamp of that kind, for OP_F_TO_U or OP_F_TO_S to that width; any other value is returned as it
// is.
IrValue ir_unclamped(IrBuilder *builder, Operation conversion, IrValue value, uint32_t width);

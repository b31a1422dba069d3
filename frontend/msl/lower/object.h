// Lowers what sema/library_object.c checks, and the inputs that say where in a dispatch an invocation is.
#pragma once

#include "frontend/msl/lower/internal.h"

// A call whose family is FAMILY_RAY_BEGIN or a later one.
Value lower_object_call(Lowering *lowering, const Expression *node);
// A lane of the built-in input with that attribute.
IrValue lower_built_in(Lowering *lowering, const char *attribute, SpvBuiltIn built_in, uint32_t lane);
// The argument that is bound to SLOT_DISPATCH_BASE.
Value lower_dispatch_base(Lowering *lowering, const Declaration *parameter);

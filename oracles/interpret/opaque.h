// What the opaque functions of ir/opaque.h and ir/math.h give in a concrete run.
#pragma once

#include "oracles/interpret/invocation.h"

Value opaque_compute(const Invocation *invocation, const IrInstruction *it, const Value *arguments);
// The result where nothing is known of it: it is inexact, and may be anything.
Value opaque_unknown(const IrOpaque *opaque, uint32_t width, const Value *arguments);

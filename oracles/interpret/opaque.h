// What the opaque functions of ir/opaque.h and ir/math.h give in a concrete run.
#pragma once

#include "oracles/interpret/invocation.h"

// Where nothing is known of the function, its result is inexact and may be anything.
Value opaque_compute(const Invocation *invocation, const IrInstruction *it, const Value *arguments);

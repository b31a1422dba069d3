// Bounds on the functions that ir/math.c leaves opaque.
#pragma once

#include "oracles/interpret/value.h"

// Sets the bits and the range of `result`, which comes inexact and unbounded.
void function_compute(const IrProgram *program, const IrInstruction *it, const Value *arguments, Value *result);

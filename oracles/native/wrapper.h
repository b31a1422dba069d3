// The entry point that is put around a module's own: it gives each invocation its inputs, and keeps the outputs.
#pragma once

#include "oracles/native/pin.h"

// The module's stage inputs and outputs must be private variables already.
void wrapper_add(SpirvModule *module, const Setup *setup, const PinSettings *settings);

// A witness describes one invocation. Pinning rewrites the module so that a dispatch of one runs as that invocation.
#pragma once

#include "oracles/native/setup.h"

// A copy with a local size of 1, and the witness's values for stage inputs and specialization constants. Images get
// the setup's formats, and runtime descriptor arrays its lengths. With `clear_workgroup`, Workgroup variables start
// at zero, as they do in the stand-in. NULL, with the reason, if one invocation cannot stand for the module.
SpirvModule *pin_module(Arena *arena, const Setup *setup, bool clear_workgroup, Error *error);
// Wraps a pinned module's entry point in `if (subgroupElect())`, which is true for an invocation that runs alone.
void pin_elect(SpirvModule *module);

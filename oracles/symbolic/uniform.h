// Whether all invocations of a workgroup reach the barriers at which the MSL waits and the SPIR-V does not. In Metal a
// barrier that only some reach is undefined, and no run of one invocation can show that.
#pragma once

#include "oracles/symbolic/execute.h"

// Drops from the MSL's `waits` those that rest on nothing that differs between invocations.
void uniform_sift_waits(const Execution *spirv, Execution *msl);

// How a fuzz target's process ends, so that different faults can be told apart.
#pragma once

#include "fuzzers/engines/shared_state.h"

// Ends a target that cannot start.
_Noreturn void death_by_error(const Error *error);
// Outside a campaign: prints the finding and aborts, with a DEDUP_TOKEN line and a stack that both depend on its key.
_Noreturn void death_by_finding(const OracleResult *result);
// In a campaign: a fatal signal leaves a hash of its stack in the worker, and ends the process at once.
void death_watch(WorkerState *worker);

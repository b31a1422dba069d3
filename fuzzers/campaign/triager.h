// The process that turns the modules that workers offer into findings.
#pragma once

#include "fuzzers/campaign/campaign.h"

// Replays the old findings, then files modules until the shared state tells it to drain. A failure goes in the shared
// state.
void triager_run(SharedState *shared, const CampaignSettings *settings);
// After the triager's death: puts the module that it held among the internal errors. False if it held none.
bool triager_set_aside(Arena *arena, SharedState *shared);

// The process that turns the modules that workers offer into findings.
#pragma once

#include "fuzzers/campaign/campaign.h"

// Replays the old findings, then files modules until the board tells it to drain. A failure goes on the board.
void filer_run(Board *board, const CampaignSettings *settings);
// After the filer's death: puts the module that it held among the internal errors. False if it held none.
bool filer_set_aside(Arena *arena, Board *board);

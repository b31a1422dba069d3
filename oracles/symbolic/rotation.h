// Where a summarized loop's rounds are taken to start. A loop goes round and round, so any block that every round
// passes will do for the induction: the blocks before it are run once on entry, and again at the end of each round.
// That makes loops correspond which a translator has rotated.
#pragma once

#include "ir/program.h"

typedef enum {
    ROTATION_NONE,
    // After `if (!first) {...}`, by which a loop with no `continue` target runs the end of a round at the next's start.
    ROTATION_PAST_FLAG,
    // After the exit tests, so that `while (c) {...}` is as `if (c) do {...} while (c)`.
    ROTATION_PAST_TESTS,
} Rotation;

// The position in the loop's body of the block at which a round starts; 0 is the header's.
uint32_t rotation_start(const IrProgram *program, IrBlock header, Rotation rotation);
bool rotation_moves_any(const IrProgram *program, Rotation rotation);

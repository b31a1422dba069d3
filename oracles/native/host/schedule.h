// Runs several invocations of compiled MSL on one thread, each on a stack of its own, and brings them together at
// barriers, SIMD-group functions and derivatives.
#pragma once

#include "base/error.h"
#include "oracles/native/setup.h"
#include "oracles/native/standin/interface.h"

typedef struct {
    uint8_t *data;
    size_t size;
} SharedSpan;

typedef enum {
    DISCARD_TERMINATES,
    DISCARD_DEMOTES,       // it goes on as a helper, whose writes are undone
    DISCARD_KEEPS_WRITING, // likewise, but they land
} DiscardEffect;

typedef struct {
    const Setup *setup;
    Schedule order;
    DiscardEffect discard;
    Vector(SharedSpan) shared; // the resources
    void (*entry)(StandinContext *context, const StandinArgument *arguments);
    const StandinArgument **arguments; // for each invocation
    uint64_t spurious;                 // as in StandinContext

    // Set by the run.
    const StandinContext *context;
    bool is_shown_discarded;
    bool has_divergent_barrier; // some waited at a barrier that others never reached
} Team;

// False if there is no memory for the stacks.
bool team_run(Arena *arena, Team *team, Error *error);

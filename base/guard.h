// Other people's code on a stranger's input: run in a child, whose crash, hang or greed becomes an error.
#pragma once

#include "base/process.h"

typedef struct {
    const char *name; // for messages: "the validator"
    double seconds;   // of processor time
    size_t memory;    // resident bytes
} Guard;

// How many times its processor time a child that only waits is given by the clock.
#define GUARD_PATIENCE 5

// Whether a dying process's last words tell of a failed allocation.
bool guard_tells_of_memory(const char *log);

// Runs a program. True if it ended by itself, with whatever status.
bool guard_run(Arena *arena, Guard guard, ProcessRequest request, ProcessResult *result, Error *error);

// Runs `task` in a copy of this process, and passes back its output or its error.
typedef bool GuardedTask(Arena *arena, const void *context, Bytes *output, Error *error);
bool guard_call(Arena *arena, Guard guard, GuardedTask *task, const void *context, Bytes *output, Error *error);

// Runs of real code, each in a child process that may die or hang.
#pragma once

#include "oracles/native/setup.h"

typedef enum {
    RUN_FAILED, // says nothing about the program
    RUN_FINISHED,
    RUN_HUNG,
    RUN_STRAYED, // the program reached outside its resources, or a barrier that not all of its invocations do
} RunStatus;

typedef struct {
    const Setup *setup;
    const void *subject; // what to run, for the callback
    RunStatus status;
    const char *message; // what happened; after a device's finished run, its name
    const uint8_t *memory;
} Run;

typedef Vector(Run *) Runs;

// What a child hands back. `memory` starts as the setup's.
typedef struct {
    RunStatus status;
    Error error;
    uint8_t memory[];
} Outcome;

typedef struct {
    void (*perform)(void *context, const Run *run, Outcome *outcome); // called in the child
    void *context;
    const char *what; // "the Vulkan driver", for messages
    double timeout;   // seconds on the clock for each run
    bool share_child; // one child performs run after run, until it dies
} Performer;

// A death by SIGPROF, which a performer may arrange, is a hang.
void run_isolated(Arena *arena, const Performer *performer, Runs runs);
// Sets a timer of setitimer(2).
void run_set_timer(int timer, double seconds);

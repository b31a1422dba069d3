// Numbered tasks in several processes, with their output and their results taken in order.
#pragma once

#include "cli/cli.h"

typedef struct {
    uint32_t count;
    void *context;
    // In each process that runs tasks, before its first and after its last.
    void (*begin)(void *context);
    void (*end)(void *context);
    // May print. Returns its result, or NULL if it was interrupted.
    json_t *(*run)(void *context, uint32_t index);
    // In this process, once the task's output has been printed.
    void (*take)(void *context, uint32_t index, json_t *result);
} Tasks;

// Returns how many were taken: all, unless the run was interrupted.
uint32_t parallel_run(const Tasks *tasks, uint32_t jobs);

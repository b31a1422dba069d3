// A process group that cannot outlive the supervisor, even one that is killed outright.
#pragma once

#include "base/process.h"

typedef struct {
    pid_t leader; // 0 when the group is not running
    int lifeline; // the kernel kills the group when this pipe closes
    int output;   // what its processes print; the pipe ends when the last of them does
    char tail[2048];
    size_t tail_length;
} Group;

bool group_start(Group *group, Arena *arena, const ProcessRequest *request, Error *error);
// Runs `body` in a copy of this process.
bool group_fork(Group *group, void (*body)(void *context), void *context, Error *error);
// Takes in what the group has printed. False once all its processes have ended.
bool group_read(Group *group);
// Kills what is left of the group, and waits until it is gone.
void group_stop(Group *group);

// Child processes. Arguments are passed as words and never reach a shell.
#pragma once

#include "base/file.h"

typedef struct {
    const char *const *arguments;   // NULL-terminated; the first is looked up on PATH
    const char *const *environment; // NULL, or NULL-terminated "NAME=value" entries to add
    Bytes input;
    double timeout; // seconds, after which the child and its own children are killed; 0 for none
} ProcessRequest;

typedef struct {
    int status; // the exit status, when `signal` is 0
    int signal;
    bool timed_out;
    Bytes output;
    Bytes errors;
} ProcessResult;

// Runs a program to its end. False only when it could not be started.
bool process_run(Arena *arena, const ProcessRequest *request, ProcessResult *result, Error *error);
// Splits a command into words, honouring quotes and backslashes and expanding nothing.
bool process_split(Arena *arena, const char *command, Strings *words, Error *error);
// The word, quoted if need be, so that a POSIX shell reads it back unchanged.
const char *process_quote(Arena *arena, const char *word);

// Child processes. Arguments are passed as words and never reach a shell.
#pragma once

#include "base/file.h"

#include <signal.h>
#include <sys/types.h>

typedef struct {
    const char *const *arguments;   // NULL-terminated; the first is looked up on PATH
    const char *const *environment; // NULL, or NULL-terminated "NAME=value" entries to add
    Bytes input;
    double timeout; // seconds, after which the child and its own children are killed; 0 for none
    const volatile sig_atomic_t *interrupted; // may be NULL; once it is set, the time is up
    double processor_seconds;                 // these two limit the child itself, and not its children; 0 for none
    size_t memory; // resident bytes, since a sanitized process cannot live under a limit on its address space
    // If set, the child is a copy of this process that exits with what this returns. The first argument only names it.
    int (*body)(const void *context);
    const void *context;
} ProcessRequest;

typedef struct {
    int status; // the exit status, when `signal` is 0
    int signal;
    bool timed_out;
    bool out_of_memory;
    Bytes output;
    Bytes errors;
} ProcessResult;

// The path that would be run for that name, or NULL.
const char *process_find(Arena *arena, const char *program);
// Runs a program to its end; its process group outlives neither it nor this process. False only when it could not be
// started.
bool process_run(Arena *arena, const ProcessRequest *request, ProcessResult *result, Error *error);

// Starts a program in a process group of its own, to die when this thread does. `streams` are the descriptors of its
// standard input, output and error, or -1 to share ours; the request's input and limits are not used. -1 on failure.
pid_t process_start(Arena *arena, const ProcessRequest *request, const int streams[3], Error *error);
// Has the kernel kill that process group once no process holds the other end of the pipe whose read end is `lifeline`.
// A parent-death signal would not do: it reaches only direct children.
void process_tie_group(pid_t leader, int lifeline);
bool process_has_ended(pid_t child);
// Both are 0 for a process that has gone.
double process_processor_seconds(pid_t process);
size_t process_resident_bytes(pid_t process);
// Kills what is left of the child's group, reaps the child and fills in `status` and `signal`.
void process_end(pid_t child, ProcessResult *result);

// Splits a command into words, honouring quotes and backslashes and expanding nothing.
bool process_split(Arena *arena, const char *command, Strings *words, Error *error);
// The word, quoted if need be, so that a POSIX shell reads it back unchanged.
const char *process_quote(Arena *arena, const char *word);

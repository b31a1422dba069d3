// Messages between a worker and its parent, each sent as its length and its bytes. The worker greets, and then
// answers each request with its progress, ending in PROGRESS_DONE.
//
// One function describes each message and serves for writing and reading alike, so the two cannot drift apart.
#pragma once

#include "base/text.h"
#include "worker/judge.h"

typedef struct {
    Text bytes;
    bool reading;
    uint32_t at;
    bool broken; // a read went past the end: a translator may have scribbled on its worker
} Wire;

typedef struct {
    const char *name;
    const char *failure; // why the translator did not open, or NULL
} Greeting;

typedef enum { PROGRESS_NONE, PROGRESS_ADMITTED, PROGRESS_TRANSLATED, PROGRESS_DONE } Progress;

Wire wire_writer(Arena *arena);
bool wire_send(Wire *wire, int socket);
// Blocks until a whole message has come. False at the end of the stream.
bool wire_receive(Wire *wire, Arena *arena, int socket);

void wire_greeting(Wire *wire, Greeting *greeting);
// When the module cannot be read back it is NULL, and `error` says why.
void wire_request(Wire *wire, JudgeRequest *request, Error *error);
// Each message carries only what its step added to the judgement.
void wire_progress(Wire *wire, Progress *progress, Judgement *judgement);

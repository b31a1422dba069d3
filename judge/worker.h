// The judge in a child process that may die. A translator's crash, hang or exhaustion of memory becomes a `crash`
// verdict, and the next request gets a new child.
#pragma once

#include "judge/judge.h"

typedef struct Worker Worker;

// Picks the worker program by the runtime that the translator needs. NULL if the translator will not open.
// `timeout` is the seconds that a translation may take; 0 for the default.
Worker *worker_start(const char *spec, double timeout, Error *error);
const char *worker_translator_name(const Worker *worker);
// A death in the oracle, rather than in the translator, is `unknown`.
void worker_judge(Worker *worker, Arena *arena, const JudgeRequest *request, Judgement *judgement);
void worker_stop(Worker *worker);

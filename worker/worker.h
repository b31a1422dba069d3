// The judge in a child process that may die. A translator's crash, hang or exhaustion of memory becomes a `crash`
// verdict, and the next request gets a new child.
#pragma once

#include "worker/judge.h"

#include <signal.h>

#define WORKER_ORACLE_SECONDS 60.0 // for the oracle, beyond its solver's time

typedef struct Worker Worker;

// Picks the worker program by the runtime that the translator needs. NULL if the translator will not open.
// `spec` may be NULL if every request will bring its MSL.
// `timeout` is the seconds that a translation may take; 0 for the default.
Worker *worker_start(const char *spec, double timeout, Error *error);
const char *worker_translator_name(const Worker *worker);
// A death in the oracle, rather than in the translator, is `unknown`.
void worker_judge(Worker *worker, Arena *arena, const JudgeRequest *request, Judgement *judgement);
// Whether two translators did the same with one module: the same MSL for the same version, or one refusal or crash.
bool judgement_is_same_translation(const Judgement *left, const Judgement *right);
// The next request gets a new child.
void worker_renew(Worker *worker);
// While this flag is set, a judgement that takes time ends at once as `unknown`. Either may be NULL.
void worker_watch(Worker *worker, const volatile sig_atomic_t *interrupted);
void worker_stop(Worker *worker);

// Finds the commit that brought a fault, or the one that mended it.
#pragma once

#include "triage/revisions.h"
#include "worker/worker.h"

#include <jansson.h>

typedef enum { TRIAL_FAILS, TRIAL_PASSES, TRIAL_SKIPPED } TrialOutcome;

// What one commit makes of the module.
typedef struct {
    Commit commit;
    TrialOutcome outcome;
    const char *verdict; // its word, or "not-built"
    const char *remark;  // why it is skipped or declines, or a key that was not asked for; may be NULL
} Trial;

typedef struct {
    Revisions *revisions;
    const char *translator; // a spec, in which {product} stands for a build's file
    double timeout;
    JudgeRequest request;
    FaultKey key;      // that of no fault: the first that a commit shows
    const char *older; // ids; this one may be NULL, to look for it
    const char *newer;
    // Before a build, with the number of commits that are left (0 while there is no range), and after each trial.
    void (*building)(const Commit *commit, uint32_t left, void *context);
    void (*tried)(const Trial *trial, void *context);
    void *context;
    const volatile sig_atomic_t *interrupted;
} BisectSettings;

typedef struct {
    FaultKey key;
    bool is_fix;
    Trial first;        // the oldest commit that was seen to be like the newer end
    Trial before;       // the last that was seen to be like the older end
    Strings candidates; // if skipped commits leave several; `first` is among them
    uint32_t builds;    // that were made, and not found in the cache
} Bisection;

typedef enum { BISECT_NAMED, BISECT_UNDECIDED, BISECT_ERROR } BisectStatus;

// `error` says why, unless a commit is named.
BisectStatus bisect_run(Arena *arena, const BisectSettings *settings, Bisection *result, Error *error);
// A finding's `brought_by` or `mended_by`.
json_t *bisect_json(Arena *arena, const Bisection *result);

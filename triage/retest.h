// What a changed translator does with a folder's findings, and with the modules that passed. It writes nothing.
#pragma once

#include "triage/record.h"

#include <signal.h>

// X(name, word)
#define RETEST_OUTCOMES(X)                                                                      \
    X(BROKEN, "broken")       /* it passed, and now has a finding */                            \
    X(UNPROVED, "unproved")   /* it was proved, and is now declined or undecided */             \
    X(MENDED, "mended")       /* every module of the finding is free of its fault */            \
    X(PARTLY, "partly")       /* the repro is proved, and another of its modules is not      */ \
    X(CHANGED, "changed")     /* the repro has another fault, which may hide this one */        \
    X(DECLINED, "declined")   /* the repro is refused */                                        \
    X(UNDECIDED, "undecided") /* the repro is neither proved nor refuted */                     \
    X(REMAINS, "remains")                                                                       \
    X(ABSENT, "absent") /* the baseline proves the repro too, so the change did nothing to it */

typedef enum {
#define X(name, word) RETEST_##name,
    RETEST_OUTCOMES(X)
#undef X
        RETEST_COUNT
} RetestOutcome;

typedef struct {
    RetestOutcome outcome;
    const char *signature; // NULL for a module of the corpus
    const char *file;
    const char *detail; // may be NULL
    const char *key;    // of the fault that it has now, or NULL
    uint32_t modules;   // of the corpus that have this outcome and key; `file` is the first
    bool is_new;        // that key is no stored finding's
} Retested;

typedef struct {
    const char *folder;
    Worker *worker;
    Worker *baseline; // the translator before the change; may be NULL
    bool strict;
    const volatile sig_atomic_t *interrupted;
    void (*progress)(uint32_t done, uint32_t count);
} RetestSettings;

typedef struct {
    Vector(Retested) results; // of findings in order of rank, and then of the corpus
    uint32_t passing;         // modules that passed and were run again
    uint32_t translated;      // those of them of which the translator made MSL
} Retest;

const char *retest_word(RetestOutcome outcome);
bool retest_run(Arena *arena, const RetestSettings *settings, Retest *retest, Error *error);

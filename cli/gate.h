// What a verdict of `check` counts for, given --baseline, --known and --key.
#pragma once

#include "cli/cli.h"
#include "triage/findings.h"

// X(name, word): how a translation stands to the baseline's.
#define CHANGES(X)                                                      \
    X(NONE, NULL)             /* there is no baseline, or no module */  \
    X(UNCHANGED, "unchanged") /* the same MSL, or the same refusal */   \
    X(SAME, "no-worse")       /* other MSL, with the same verdict */    \
    X(BETTER, "better")                                                 \
    X(UNCLEAR, "unclear") /* other MSL, of which nothing can be told */ \
    X(WORSE, "worse")

typedef enum {
#define X(name, word) BASELINE_##name,
    CHANGES(X)
#undef X
        BASELINE_CHANGE_COUNT
} BaselineChange;

const char *gate_change_word(BaselineChange change);

// For one translator. Zeroed, every verdict counts as it is.
typedef struct {
    Worker *baseline;
    Findings *findings; // open with no folder, if there is a baseline or a known file
    bool has_known_file;
    bool has_seen_msl; // some translation has turned out to be MSL
    FaultKey key;      // the only fault that counts
} Gate;

typedef struct {
    Checked checked;
    int status;
    bool is_skipped; // its MSL is the baseline's, so it has no verdict
    bool is_known;
    bool is_msl;        // the translation is known to be MSL, right or wrong, and not what a broken set-up prints
    const char *remark; // why the status is not the verdict's own, or NULL
    BaselineChange change;
    Checked before; // by the baseline, if the change is more than BASELINE_UNCHANGED
} Standing;

// A module with several entry points gets the standing of its worst.
Standing gate_judge(const Cli *cli, Arena *arena, Gate *gate, Worker *worker, JudgeRequest request,
                    const Loaded *loaded);
// From the baseline's MSL to the translator's, as `diff -u` gives it. NULL unless both made some.
const char *gate_difference(Arena *arena, const Standing *standing);

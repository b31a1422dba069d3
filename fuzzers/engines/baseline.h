// A campaign's baseline, as a fuzz target asks it. It runs in a worker, so that it can be any translator and may die.
#pragma once

#include "worker/worker.h"

typedef struct {
    const char *spec;
    Worker *worker; // started on first use, which is after the engine has forked
} Baseline;

// How the translation under test stands to the baseline's.
typedef struct {
    bool is_same;        // the same MSL, or the same refusal or error
    uint64_t difference; // else a hash of where they part, which is the same for modules that meet one change
} Comparison;

bool baseline_compare(Baseline *baseline, Arena *arena, JudgeRequest request, const Judgement *judgement,
                      Comparison *comparison, Error *error);
// After baseline_compare().
OracleResult baseline_judge(const Baseline *baseline, Arena *arena, JudgeRequest request);

// Findings in order of what matters to a maintainer, by their records alone.
#pragma once

#include "triage/record.h"

// Whether an earlier translator is known to have got it right: the baseline, or the commit before the one that
// bisection named, for this finding or for each catalogue row that it may be.
bool rank_is_regression(const json_t *record);
// Words for what sets it apart: "regression", "GLSL", "known", "catalogue: ROW".
Strings rank_marks(Arena *arena, const json_t *record);
// Sorts an array of records: new before known before fixed; then regressions, wrong results, and what has GLSL.
void rank_sort(json_t *records);

#include "fuzzers/engines/baseline.h"

#include "fuzzers/engines/shared_state.h"

#include <ctype.h>

// The word in which two texts part, less the digits that number a temporary.
static uint64_t first_difference(const char *ours, const char *theirs) {
    size_t start = 0, length = 1;
    while (ours[start] && ours[start] == theirs[start])
        start++;
    while (start && (isalpha((unsigned char)ours[start - 1]) || ours[start - 1] == '_'))
        start--;
    while (ours[start + length - 1] && (isalpha((unsigned char)ours[start + length]) || ours[start + length] == '_'))
        length++;
    return shared_hash(ours + start, length);
}

bool baseline_compare(Baseline *baseline, Arena *arena, JudgeRequest request, const Judgement *judgement,
                      Comparison *comparison, Error *error) {
    if (!baseline->worker && !(baseline->worker = worker_start(baseline->spec, 0, error)))
        return error_prefix(error, "the baseline");
    Judgement theirs;
    request.translate_only = true;
    worker_judge(baseline->worker, arena, &request, &theirs);
    *comparison = (Comparison){judgement_is_same_translation(judgement, &theirs)};
    if (!comparison->is_same)
        comparison->difference = first_difference(judgement->msl ? judgement->msl : "", theirs.msl ? theirs.msl : "");
    return true;
}

OracleResult baseline_judge(const Baseline *baseline, Arena *arena, JudgeRequest request) {
    Judgement theirs;
    worker_judge(baseline->worker, arena, &request, &theirs);
    return theirs.result;
}

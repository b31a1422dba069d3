#include "triage/rank.h"

#include "base/text.h"
#include "triage/glsl.h"

#include <stdlib.h>

static bool is_proof(const char *word) {
    return !strcmp(word, verdict_word(VERDICT_EQUIVALENT)) || !strcmp(word, verdict_word(VERDICT_BOUNDED));
}

bool rank_is_regression(const json_t *record) {
    const json_t *rows = json_object_get(record, "catalogue");
    bool rows_agree = json_array_size(rows) > 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        rows_agree &= *record_text(json_array_get(rows, i), "brought_by") != '\0';
    return rows_agree || is_proof(record_text(record, "baseline_verdict")) ||
           is_proof(record_text(json_object_get(record, "brought_by"), "before"));
}

Strings rank_marks(Arena *arena, const json_t *record) {
    Strings marks = {0};
    if (rank_is_regression(record))
        vector_push(arena, &marks, "regression");
    if (glsl_file(record))
        vector_push(arena, &marks, "GLSL");
    if (!strcmp(record_text(record, "status"), "known"))
        vector_push(arena, &marks, "known");
    const json_t *rows = json_object_get(record, "catalogue");
    Text names = {arena};
    for (size_t i = 0; i < json_array_size(rows); i++)
        text_format(&names, "%s%s", i ? " or " : "catalogue: ", record_text(json_array_get(rows, i), "row"));
    if (names.length)
        vector_push(arena, &marks, text_string(&names));
    return marks;
}

// Smaller comes first. Each criterion is a digit, the weightiest first.
static uint32_t weight(const json_t *record) {
    const char *status = record_text(record, "status");
    const bool demotions[] = {
        !strcmp(status, "fixed"),
        !record_fails(record),
        !strcmp(status, "known"),
        record_is_note(record),
        !rank_is_regression(record),
        strcmp(record_text(record, "verdict"), verdict_word(VERDICT_DIVERGENT)) != 0,
        !glsl_file(record),
        json_array_size(json_object_get(record, "catalogue")) > 0,
        strcmp(record_text(record, "execution"), "confirmed") != 0,
    };
    uint32_t digits = 0;
    for (size_t i = 0; i < COUNT_OF(demotions); i++)
        digits = digits << 1 | demotions[i];
    return digits;
}

static int compare(const void *left, const void *right) {
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    return weight(a) != weight(b) ? (int)weight(a) - (int)weight(b)
                                  : strcmp(record_text(a, "signature"), record_text(b, "signature"));
}

void rank_sort(json_t *records) {
    Arena arena = {0};
    size_t count = json_array_size(records);
    json_t **sorted = arena_array(&arena, json_t *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_incref(json_array_get(records, i));
    qsort(sorted, count, sizeof *sorted, compare);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(records, i, sorted[i]);
    arena_free(&arena);
}

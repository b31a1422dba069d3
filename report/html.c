// The HTML report: the records and the statistics as JSON, and the script in page.js that draws them.
#include "report/report.h"

#include "base/text.h"
#include "base/unicode.h"
#include "oracles/native/confirm.h"
#include "triage/rank.h"
#include "triage/write_up.h"

static const unsigned char style[] = {
#include "report/page.css.inc"
};

static const unsigned char script[] = {
#include "report/page.js.inc"
};

// The part from the first row and column up to the ends.
static json_t *grid_of(Arena *arena, const Tally *tally, GridOperation first_row, GridOperation end_row,
                       GridPlace first_column, GridPlace end_column) {
    json_t *grid = json_pack("{s[]s[]s[]s[]}", "operations", "places", "versions", "cells");
    for (GridOperation operation = first_row; operation < end_row; operation++)
        json_array_append_new(json_object_get(grid, "operations"), json_string(grid_operation_label(operation)));
    for (GridPlace place = first_column; place < end_column; place++)
        json_array_append_new(json_object_get(grid, "places"), json_string(grid_place_label(place)));
    for (GridVersion version = 0; version < GRID_VERSION_COUNT; version++)
        json_array_append_new(json_object_get(grid, "versions"), json_string(grid_version_label(arena, version)));
    GRID_FOR_EACH_CELL(operation, place, version) {
        GridCell cell = tally->grid[operation][place][version];
        if (cell.tested && operation >= first_row && operation < end_row)
            json_array_append_new(json_object_get(grid, "cells"),
                                  json_pack("[iiiII]", operation - first_row, place - first_column, version,
                                            (json_int_t)cell.tested, (json_int_t)cell.failed));
    }
    return grid;
}

static json_t *campaign_of(Arena *arena, const Statistics *statistics) {
    const Tally *tally = &statistics->tally;
    json_t *campaign = json_pack(
        "{sfsIs{}s[]s[]soso}", "seconds", statistics->seconds, "executions", (json_int_t)tally->executions, "verdicts",
        "samples", "messages", "atomics", grid_of(arena, tally, 0, GRID_OPERATION_ATOMICS, 0, GRID_PLACE_COMPUTE),
        "areas",
        grid_of(arena, tally, GRID_OPERATION_ATOMICS, GRID_OPERATION_COUNT, GRID_PLACE_COMPUTE, GRID_PLACE_COUNT));
    record_set(arena, campaign, "translator", statistics->translator);
    record_set(arena, campaign, "engine", statistics->engine);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_object_set_new(json_object_get(campaign, "verdicts"), verdict_word(verdict),
                            json_integer((json_int_t)statistics->tally.verdicts[verdict]));
    for (uint32_t i = 0; i < statistics->samples.count; i++) {
        const Sample *sample = &statistics->samples.items[i];
        json_array_append_new(json_object_get(campaign, "samples"),
                              json_pack("{sfsIsisisi}", "seconds", sample->seconds, "executions",
                                        (json_int_t)sample->executions, "edges", sample->edges, "features",
                                        sample->features, "findings", sample->findings));
    }
    for (uint32_t i = 0; i < statistics->messages.count; i++) {
        const MessageCount *message = &statistics->messages.items[i];
        json_array_append_new(json_object_get(campaign, "messages"),
                              json_pack("[Iss]", (json_int_t)message->count, verdict_word(message->verdict),
                                        unicode_valid(arena, message->message)));
    }
    return campaign;
}

const char *report_html(Arena *arena, const Report *report) {
    json_t *findings = json_deep_copy(report->records);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        json_object_set_new(finding, "regression", json_boolean(rank_is_regression(finding)));
        record_set(arena, finding, "unmarked", write_up_unmarked(finding));
    }
    json_t *data = json_pack("{sssssoso*}", "version", MSLFUZZ_VERSION, "caveat", CONFIRM_CAVEAT, "findings", findings,
                             "campaign", report->statistics->runs ? campaign_of(arena, report->statistics) : NULL);
    size_t flags = JSON_COMPACT | JSON_ENSURE_ASCII, size = json_dumpb(data, NULL, 0, flags);
    char *json = arena_alloc(arena, size + 1);
    json_dumpb(data, json, size, flags);
    json_decref(data);

    Text page = {arena};
    text_format(&page,
                "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" "
                "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                "<title>mslfuzz report</title>\n<style>\n%s</style>\n<body>\n"
                "<noscript>This page needs JavaScript. mslfuzz report --format markdown needs none.</noscript>\n"
                "<script type=\"application/json\" id=\"data\">",
                (const char *)style);
    // With no "<" in it, nothing in the data can end its element.
    for (const char *character = json; *character; character++) {
        if (*character == '<')
            text_append(&page, "\\u003c");
        else
            text_append_span(&page, character, 1);
    }
    text_format(&page, "</script>\n<script>\n%s</script>\n</body>\n</html>\n", (const char *)script);
    return text_string(&page);
}

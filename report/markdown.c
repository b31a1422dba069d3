// A table of the findings, and then each written up.
#include "report/report.h"

#include "triage/rank.h"
#include "triage/write_up.h"

#include <inttypes.h>

const char *report_markdown(Arena *arena, const Report *report) {
    Text text = {arena};
    const Statistics *statistics = report->statistics;
    size_t count = json_array_size(report->records);
    text_format(&text, "# mslfuzz: %zu finding%s\n\n", count, count == 1 ? "" : "s");
    if (statistics->runs) {
        text_format(&text, "%" PRIu64 " modules in %.0f seconds against ", statistics->tally.executions,
                    statistics->seconds);
        markdown_words(&text, statistics->translator ? statistics->translator : "the translator");
        text_append(&text, ".\n\n| Verdict | Modules |\n|---|---|\n");
        for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
            text_format(&text, "| %s | %" PRIu64 " |\n", verdict_word(verdict), statistics->tally.verdicts[verdict]);
        text_append(&text, "\n");
    }
    if (count)
        text_append(&text, "| Signature | Status | Verdict | Title | Notes |\n|---|---|---|---|---|\n");
    for (size_t i = 0; i < count; i++) {
        const json_t *record = json_array_get(report->records, i);
        Strings marks = rank_marks(arena, record);
        Text notes = {arena};
        for (uint32_t j = 0; j < marks.count; j++)
            text_format(&notes, "%s%s", j ? "; " : "", marks.items[j]);
        const char *cells[] = {record_text(record, "signature"), write_up_status(record),
                               record_text(record, "verdict"), record_text(record, "title"), text_string(&notes)};
        markdown_row(&text, cells, COUNT_OF(cells));
    }
    if (count)
        text_append(&text, "\n");
    for (size_t i = 0; i < count; i++)
        write_up_append(&text, json_array_get(report->records, i), "###");
    return markdown_finish(&text);
}

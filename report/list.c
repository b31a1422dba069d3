// A line for each finding.
#include "report/report.h"

#include "base/unicode.h"
#include "triage/rank.h"
#include "triage/write_up.h"

const char *report_list(Arena *arena, const Report *report) {
    Text text = {arena};
    for (size_t i = 0; i < json_array_size(report->records); i++) {
        const json_t *record = json_array_get(report->records, i);
        Text line = {arena};
        text_format(&line, "%-11s %s", record_fails(record) ? record_text(record, "verdict") : write_up_status(record),
                    record_text(record, "signature"));
        Strings marks = rank_marks(arena, record);
        for (uint32_t j = 0; j < marks.count; j++)
            text_format(&line, " (%s)", marks.items[j]);
        text_format(&text, "%s\n", unicode_printable(arena, text_string(&line)));
    }
    return text_string(&text);
}

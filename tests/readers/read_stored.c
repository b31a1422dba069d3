// Any bytes as each of the stored files: a finding's record, a campaign's statistics and a known-findings file.
// Whatever loads is then put through every report.
#include "base/file.h"
#include "tests/readers/target.h"
#include "triage/known.h"
#include "triage/report.h"
#include "triage/store.h"

#include <assert.h>
#include <stdlib.h>

static Arena lasting;
static const char *folder;

static void remove_folder(void) {
    file_remove(folder, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!folder) {
        folder = file_temporary_folder(&lasting, NULL);
        atexit(remove_folder);
    }
    Arena arena = {0};
    const char *finding = store_folder(&arena, folder, "fault"),
               *record = arena_format(&arena, "%s/finding.json", finding);
    bool written = file_make_folder(finding, NULL) && file_write(record, data, size, NULL) &&
                   file_write(arena_format(&arena, "%s/" STATISTICS_FILE, folder), data, size, NULL);
    assert(written);

    Error error;
    known_load(&arena, record, &(KnownFaults){0}, &error);
    Statistics statistics = {0};
    if (!statistics_load(&arena, folder, &statistics, &error))
        statistics = (Statistics){0};
    json_t *records = store_load(folder, &error);
    records = records ? records : json_array();
    Report report = {folder, records, &statistics};
    report_markdown(&arena, &report);
    report_html(&arena, &report);
    report_sarif(&arena, &report);
    json_decref(records);
    arena_free(&arena);
    return 0;
}

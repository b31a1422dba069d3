// Any bytes as each of the stored files: a finding's record, a campaign's statistics and a known-findings file.
// Whatever loads is then put through every report.
#include "base/file.h"
#include "base/random.h"
#include "report/report.h"
#include "tests/readers/target.h"
#include "triage/known.h"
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
    Known known;
    known_load(&arena, record, &(LoadSettings){.unguarded = true}, &known, &error);
    known_release(&known);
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

static json_t *odd_value(Random *random) {
    static const char *const values[] = {
        "null", "true",   "0",     "-1",     "1",          "4294967295", "9223372036854775807",
        "0.5",  "-1e300", "1e300", "\"\"",   "\"\\n\\n\"", "\"%s<`\"",   "\"divergent\"",
        "[]",   "[null]", "[[1]]", "[\"\"]", "{}",         "[{}]",
    };
    return json_loads(random_pick(random, values), JSON_DECODE_ANY, NULL);
}

// Replaces or removes one value somewhere inside a container.
static void damage(json_t *container, Random *random) {
    uint32_t count = json_array_size(container) + json_object_size(container), index = random_below(random, count);
    if (count == 0)
        return;
    void *member = json_object_iter(container);
    for (uint32_t i = 0; member && i < index; i++)
        member = json_object_iter_next(container, member);
    json_t *child = member ? json_object_iter_value(member) : json_array_get(container, index);
    if (json_array_size(child) + json_object_size(child) && random_percent(random, 80))
        damage(child, random);
    else if (random_percent(random, 20))
        member ? json_object_del(container, json_object_iter_key(member)) : json_array_remove(container, index);
    else if (member)
        json_object_iter_set_new(container, member, odd_value(random));
    else
        json_array_set_new(container, index, odd_value(random));
}

// Most changes of bytes only break the JSON, which tests the parser and not what reads its values.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    Random random = {seed};
    json_t *root = random_percent(&random, 85) ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    if (!root)
        return LLVMFuzzerMutate(data, size, room);
    damage(root, &random);
    size = json_dumpb(root, (char *)data, room, JSON_COMPACT);
    json_decref(root);
    return size < room ? size : room;
}

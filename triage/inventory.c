// The findings in a folder, read without a translator.
#include "base/file.h"
#include "triage/findings.h"
#include "triage/store.h"

static const char *copy_of(Arena *arena, const json_t *record, const char *key) {
    return arena_format(arena, "%s", record_text(record, key));
}

static Finding finding_of(Arena *arena, const char *folder, const json_t *record) {
    return (Finding){.signature = copy_of(arena, record, "signature"),
                     .title = copy_of(arena, record, "title"),
                     .folder = store_folder(arena, folder, record_text(record, "signature")),
                     .key = copy_of(arena, record, "key"),
                     .verdict = record_verdict(record),
                     .kind = copy_of(arena, record, "kind"),
                     .instructions = record_number(record, "instructions"),
                     .known = !strcmp(record_text(record, "status"), "known"),
                     .reduced = json_is_true(json_object_get(record, "reduced"))};
}

bool findings_as_stored(Arena *arena, const char *folder, bool strict, Inventory *inventory, Error *error) {
    *inventory = (Inventory){0};
    if (!file_exists(store_folder(arena, folder, "")))
        return true;
    json_t *records = store_load(folder, error);
    if (!records)
        return false;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (!record_fails(record))
            continue;
        if (!strict && record_is_note(record))
            vector_push(arena, &inventory->notes, copy_of(arena, record, "signature"));
        else
            vector_push(arena, &inventory->failing, finding_of(arena, folder, record));
    }
    json_decref(records);
    return true;
}

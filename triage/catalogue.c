#include "triage/catalogue.h"

#include "base/process.h"
#include "base/text.h"
#include "reduce/fault.h"
#include "spirv/load.h"

#define EXTENSION ".spvasm"

static const char *labelled(Arena *arena, const char *text, const char *label) {
    const char *lead = arena_format(arena, "\n; %s: ", label), *value = strstr(text, lead);
    return value ? arena_string(arena, value + strlen(lead), strcspn(value + strlen(lead), "\n")) : NULL;
}

// That with the newest build that has the row's fault. Of a signal it is only the start.
static const char *own_key(Arena *arena, const char *text) {
    static const char *const builds[] = {"latest", "current", "system", "naga"};
    for (size_t i = labelled(arena, text, "mended by") != NULL; i < COUNT_OF(builds); i++) {
        const char *outcome = labelled(arena, text, builds[i]);
        if (outcome && strchr(outcome, '/'))
            return outcome;
    }
    return "";
}

Catalogue catalogue_load(Arena *arena) {
    Catalogue catalogue = {0};
    Strings paths = {0};
    file_list(arena, file_shipped(arena, "catalogue"), true, &paths, NULL);
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *name = strrchr(paths.items[i], '/') + 1, *extension = strstr(name, EXTENSION), *signatures;
        Bytes text;
        if (!extension || !file_read(arena, paths.items[i], SPIRV_TEXT_LIMIT, &text, NULL) ||
            !text_starts_with(text.data, "; ") || !(signatures = labelled(arena, text.data, "signatures")))
            continue;
        CatalogueRow row = {paths.items[i],
                            arena_string(arena, name, extension - name),
                            arena_string(arena, text.data + 2, strcspn(text.data + 2, "\n")),
                            labelled(arena, text.data, "brought by"),
                            translator_tracker(labelled(arena, text.data, "naga") ? "naga" : "SPIRV-Cross"),
                            .key = own_key(arena, text.data)};
        process_split(arena, signatures, &row.signatures, NULL);
        vector_push(arena, &catalogue, row);
    }
    return catalogue;
}

void catalogue_mark(Arena *arena, Catalogue catalogue, json_t *record, Examiner examiner) {
    json_t *rows = json_array();
    const char *tracker = translator_tracker(worker_translator_name(examiner.worker));
    for (const CatalogueRow *row = catalogue.items; row < vector_end(&catalogue); row++) {
        if ((tracker && strcmp(tracker, row->tracker) != 0) ||
            !text_is_among(record_text(record, "signature"), row->signatures.items, row->signatures.count))
            continue;
        const SpirvModule *repro = spirv_load(arena, row->path, &(LoadSettings){.unguarded = true}, NULL);
        if (!repro)
            continue;
        OracleResult own = fault_judge(arena, examiner.worker, repro, false, EFFORT_FULL);
        if (!verdict_is_finding(own.verdict) || !text_starts_with(own.key.text, row->key))
            continue;
        json_t *mark = json_object();
        record_set(arena, mark, "row", row->name);
        record_set(arena, mark, "summary", row->summary);
        record_set(arena, mark, "brought_by", row->brought_by);
        json_array_append_new(rows, mark);
    }
    json_object_set_new(record, "catalogue", rows);
}

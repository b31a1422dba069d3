#include "base/file.h"
#include "triage/filing.h"
#include "triage/store.h"

static const char *library_hash(Arena *arena, const char *spec) {
    Arena scratch = {0};
    const char *path = translator_library(&scratch, spec);
    Bytes bytes;
    const char *hash = path && strchr(path, '/') && file_read(&scratch, path, SIZE_MAX / 2, &bytes, NULL)
                           ? example_hash(arena, bytes)
                           : NULL;
    arena_free(&scratch);
    return hash;
}

static bool start_workers(Findings *findings, Error *error) {
    const FindingsSettings *settings = &findings->settings;
    for (uint32_t i = 0; i <= settings->others.count; i++) {
        const char *spec = filing_keep(findings, i ? settings->others.items[i - 1] : settings->translator);
        Worker *worker = worker_start(spec, settings->timeout, error);
        if (!worker)
            return false;
        vector_push(&findings->arena, &findings->builds, (Build){spec, worker, library_hash(&findings->arena, spec)});
    }
    if (settings->baseline && !(findings->baseline = worker_start(settings->baseline, settings->timeout, error)))
        return error_prefix(error, "the baseline");
    if (settings->folder)
        findings->catalogue = catalogue_load(&findings->arena);
    findings->reference = settings->folder ? worker_start("reference", 0, NULL) : NULL;
    return true;
}

static Findings *make_empty(const FindingsSettings *settings) {
    Arena arena = {0};
    Findings *findings = arena_new(&arena, Findings);
    *findings = (Findings){arena, *settings};
    findings->settings.folder = filing_keep(findings, settings->folder);
    return findings;
}

Findings *findings_open(const FindingsSettings *settings, Error *error) {
    Findings *findings = make_empty(settings);
    if (start_workers(findings, error) && gate_open(findings, error) &&
        (!settings->folder || (file_make_folder(store_folder(&findings->arena, settings->folder, ""), error) &&
                               replay_stored(findings, error))))
        return findings;
    findings_close(findings);
    return NULL;
}

void findings_close(Findings *findings) {
    for (uint32_t i = 0; i < findings->builds.count; i++)
        worker_stop(findings->builds.items[i].worker);
    if (findings->baseline)
        worker_stop(findings->baseline);
    if (findings->reference)
        worker_stop(findings->reference);
    for (uint32_t i = 0; i < findings->entries.count; i++)
        json_decref(findings->entries.items[i]->record);
    known_release(&findings->known);
    Arena arena = findings->arena;
    arena_free(&arena);
}

uint32_t findings_count(const Findings *findings) {
    return findings->entries.count + findings->unreplayed.count;
}

const Finding *findings_get(const Findings *findings, uint32_t index) {
    uint32_t replayed = findings->entries.count;
    return index < replayed ? &findings->entries.items[index]->finding : &findings->unreplayed.items[index - replayed];
}

bool findings_replayed_any(const Findings *findings) {
    return findings->has_replayed;
}

FixedList findings_fixed(const Findings *findings) {
    return findings->fixed;
}

Strings findings_translators(Findings *findings) {
    Strings names = {0};
    for (uint32_t i = 0; i < findings->builds.count; i++)
        vector_push(&findings->arena, &names, worker_translator_name(findings->builds.items[i].worker));
    return names;
}

bool findings_complete_stored(const FindingsSettings *settings, Error *error) {
    Findings *findings = make_empty(settings);
    bool has_failed = !start_workers(findings, error) || !replay_load_incomplete(findings, error) ||
                      !findings_confirm(findings, error);
    while (!has_failed && findings_supplement_next(findings, &has_failed, error))
        continue;
    findings_close(findings);
    return !has_failed;
}

// What is added to a finding once it is filed, because it takes a while: GLSL, where to look, and real execution.
#include "oracles/native/metal_compiler.h"
#include "triage/filing.h"
#include "triage/glsl.h"
#include "triage/store.h"

static Localizer *localizer_of(Findings *findings, uint32_t index) {
    while (findings->localizers.count <= index) {
        const Build *build = &findings->builds.items[findings->localizers.count];
        Localizer *localizer = localizer_open(&findings->arena, build->spec, build->worker, findings->settings.folder);
        vector_push(&findings->arena, &findings->localizers, localizer);
    }
    return findings->localizers.items[index];
}

static bool add_supplements(Findings *findings, Entry *entry, Error *error) {
    Arena arena = {0};
    json_t *record = entry->record;
    bool lacks_glsl = !findings->settings.no_glsl && !record_has_sought_glsl(record);
    Localizer *localizer = json_object_get(record, "where_to_look") ? NULL : localizer_of(findings, entry->build);
    Failure failure = {entry->repro, NULL, entry->build};
    bool done = true;
    if ((lacks_glsl || localizer) && filing_judge(findings, &arena, &failure, EFFORT_FULL)) {
        if (lacks_glsl)
            glsl_add(&arena, record, filing_examiner(findings, entry->build), entry->repro, &failure.fault);
        if (localizer)
            localizer_add(localizer, &arena, record, entry->repro, &failure.fault, findings->settings.strict);
        // Ctrl-C reaches the compilers too, so what they did then says nothing.
        done = filing_is_interrupted(findings) || store_update(findings->settings.folder, record, error);
    }
    arena_free(&arena);
    return done;
}

bool findings_supplement_next(Findings *findings, bool *has_failed, Error *error) {
    for (uint32_t i = 0; i < findings->entries.count; i++) {
        Entry *entry = findings->entries.items[i];
        bool is_passed_over = findings->settings.is_campaign && !strcmp(record_text(entry->record, "status"), "known");
        if (entry->is_supplemented || is_passed_over || !json_is_true(json_object_get(entry->record, "reduced")))
            continue;
        entry->is_supplemented = true;
        *has_failed = !add_supplements(findings, entry, error);
        return !*has_failed;
    }
    return false;
}

static MetalAnswer stored_answer(const json_t *record) {
    const json_t *answer = json_object_get(record, "metal_compiler");
    const char *word = record_text(answer, "answer");
    return (MetalAnswer){!strcmp(word, metal_outcome_word(METAL_ACCEPTED))   ? METAL_ACCEPTED
                         : !strcmp(word, metal_outcome_word(METAL_REJECTED)) ? METAL_REJECTED
                                                                             : METAL_NO_ANSWER,
                         record_text(answer, "message")};
}

static bool confirm_batch(Findings *findings, Entry *const *entries, uint32_t count, Error *error) {
    Arena arena = {0};
    ConfirmCase *cases = arena_array(&arena, ConfirmCase, count);
    for (uint32_t i = 0; i < count; i++) {
        const Entry *entry = entries[i];
        Judgement *judgement = arena_new(&arena, Judgement);
        filing_judge_fully(findings, &arena, entry->build, entry->repro, judgement);
        cases[i] =
            (ConfirmCase){{entry->repro, .target = &judgement->target, .msl = judgement->msl}, &judgement->result};
    }
    confirm_cases(&arena, &(ConfirmSettings){0}, cases, count);
    bool done = true;
    for (uint32_t i = 0; done && i < count; i++) {
        json_t *record = entries[i]->record;
        metal_weigh(&arena, stored_answer(record), cases[i].result->verdict, &cases[i].confirmation);
        // A machine that cannot run it takes nothing away from one that could.
        if (cases[i].confirmation.execution == EXECUTION_NOT_RUN && record_has_run(record))
            continue;
        record_set(&arena, record, "execution", execution_word(cases[i].confirmation.execution));
        record_set(&arena, record, "execution_message", cases[i].confirmation.message);
        done = store_update(findings->settings.folder, record, error);
    }
    arena_free(&arena);
    return done;
}

// Each batch is stored before the next starts, so a run that is out of time keeps what it has.
bool findings_confirm(Findings *findings, Error *error) {
    enum { BATCH = 24 };
    Vector(Entry *) entries = {0};
    for (uint32_t i = 0; i < findings->entries.count; i++)
        if (!findings->settings.is_campaign || !record_has_run(findings->entries.items[i]->record))
            vector_push(&findings->arena, &entries, findings->entries.items[i]);
    for (uint32_t first = 0; first < entries.count; first += BATCH) {
        uint32_t left = entries.count - first;
        if (!confirm_batch(findings, entries.items + first, left < BATCH ? left : BATCH, error))
            return false;
    }
    return true;
}

// Stored findings, judged and signed again.
#include "base/unicode.h"
#include "spirv/load.h"
#include "triage/filing.h"
#include "triage/store.h"
#include "triage/symptoms.h"

static const char *refusal_of(const OracleResult *result) {
    return result->verdict == VERDICT_DECLINED ? result->message : NULL;
}

static const SpirvModule *load_stored(Arena *arena, const char *folder, const char *name, Error *error) {
    const char *path = arena_format(arena, "%s/%s", folder, name);
    const SpirvModule *module = spirv_load(arena, path, NULL, error);
    return module && (store_is_fit(module, error) || error_prefix(error, path)) ? module : NULL;
}

bool replay_load_incomplete(Findings *findings, Error *error) {
    const FindingsSettings *settings = &findings->settings;
    const char *translator = worker_translator_name(findings->builds.items[0].worker);
    json_t *records = store_load(settings->folder, error);
    bool done = records != NULL;
    for (size_t i = 0; done && i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (!record_fails(record) || (record_has_run(record) && record_has_sought_glsl(record)) ||
            (record_is_note(record) && !settings->strict) ||
            strcmp(record_text(record, "translator"), unicode_valid(&findings->arena, translator)) != 0)
            continue;
        const char *folder = store_folder(&findings->arena, settings->folder, record_text(record, "signature"));
        Entry *entry = arena_new(&findings->arena, Entry);
        *entry =
            (Entry){.record = json_incref(record), .repro = load_stored(&findings->arena, folder, "repro.spv", error)};
        vector_push(&findings->arena, &findings->entries, entry);
        done = entry->repro != NULL;
    }
    json_decref(records);
    return done;
}

void replay_inherit(Findings *findings, Arena *arena, json_t *record) {
    const char *signature = record_text(record, "signature");
    for (size_t i = 0; i < json_array_size(findings->stored); i++) {
        const json_t *old = json_array_get(findings->stored, i);
        if (strcmp(record_text(old, "signature"), signature) != 0)
            continue;
        Error unused; // replay() names a repro that cannot be read
        const SpirvModule *repro =
            load_stored(arena, store_folder(arena, findings->settings.folder, signature), "repro.spv", &unused);
        if (repro)
            symptoms_inherit(arena, record, old, repro);
    }
}

// The finding that takes a stored one's place gets its symptoms first.
static bool hand_over(Findings *findings, Arena *arena, const json_t *record, const Failure *failure, Error *error) {
    Entry *heir = filing_find_entry(findings, failure);
    symptoms_inherit(arena, heir->record, record, failure->module);
    return store_update(findings->settings.folder, heir->record, error) &&
           store_remove(findings->settings.folder, record_text(record, "signature"), heir->finding.signature, error);
}

// A reduction that is cut short has no true signature, and would be filed beside the finding that it came from. Only
// a record that was never reduced to the end gains by it.
static bool file_again(Findings *findings, Arena *arena, const json_t *record, Failure *failure,
                       const Finding **finding, Error *error) {
    if (!filing_judge_with_any(findings, arena, failure))
        return true;
    filing_sign(findings, arena, failure);
    if (!failure->reduced && json_is_true(json_object_get(record, "reduced")))
        return true;
    return filing_file_signed(findings, arena, failure, finding, error) != FILED_ERROR;
}

static bool replay_symptoms(Findings *findings, Arena *arena, const json_t *record, Error *error) {
    for (uint32_t i = 0; i < symptoms_count(record) && !filing_is_interrupted(findings); i++) {
        const char *assembly = symptoms_assembly(arena, record, i);
        const SpirvModule *repro = spirv_load_bytes(arena, (Bytes){assembly, strlen(assembly)}, "", NULL, error);
        if (!repro || !store_is_fit(repro, error) || !spirv_entry_point(repro, NULL, error))
            return error_prefix(error, arena_format(arena, "a symptom of %s", record_text(record, "signature")));
        if (!file_again(findings, arena, record, &(Failure){repro, repro}, &(const Finding *){NULL}, error))
            return false;
    }
    return true;
}

typedef Vector(const SpirvModule *) Modules;

// Drops the examples that are mended or fail in another way, so that no known-findings file will vouch for them.
// Returns those that are to be filed again: the latter, and any that fails as before and is not known.
static Modules review_examples(Findings *findings, Arena *arena, json_t *record) {
    Modules again = {0};
    json_t *examples = json_object_get(record, "examples");
    bool is_gated = findings->settings.known || findings->baseline;
    if (record_is_note(record) && !findings->settings.strict)
        return again;
    for (size_t i = json_array_size(examples); i-- > 0 && !filing_is_interrupted(findings);) {
        const SpirvModule *module = example_module(arena, json_array_get(examples, i));
        Failure failure = {module, .repro = module, .signature = record_text(record, "signature"), .reduced = true};
        if (!module)
            continue;
        Judgement judgement;
        bool fails = filing_judge_with_any(findings, arena, &failure);
        Examiner examiner = filing_examiner(findings, failure.build);
        if (fails)
            fault_judge_fully(arena, examiner.worker, module, examiner.strict, &judgement);
        bool stands = fails ? example_fails_as_recorded(arena, json_array_get(examples, i), &judgement) &&
                                  !strcmp(pattern_of(arena, module, &failure.fault).cause,
                                          record_text(json_array_get(examples, i), "cause"))
                            : !verdict_is_proof(failure.fault.verdict);
        if (!stands)
            json_array_remove(examples, i);
        else if (fails)
            record_set(arena, json_array_get(examples, i), "library_hash", examiner.library);
        if (fails && (!stands || (is_gated && !gate_is_known(findings, arena, &failure))))
            vector_push(&findings->arena, &again, spirv_clone(&findings->arena, module));
    }
    return again;
}

// Files a stored finding afresh, since the translator, the oracle or the reducer may have changed.
static bool replay(Findings *findings, Arena *arena, json_t *record, Modules examples, Error *error) {
    const char *out = findings->settings.folder, *signature = record_text(record, "signature");
    const char *folder = store_folder(arena, out, signature);
    Failure stored = {.signature = signature, .reduced = true};
    Failure failure = {load_stored(arena, folder, "repro.spv", error)};
    if (!failure.module)
        return false;
    // It holds private names, so users delete it. The repro is all that a replay needs.
    failure.original = load_stored(arena, folder, "original.spv", &(Error){0});
    failure.lost_instructions = record_number(record, "original_instructions");
    const Finding *finding = NULL;
    if (!file_again(findings, arena, record, &failure, &finding, error) ||
        !replay_symptoms(findings, arena, record, error))
        return false;
    for (uint32_t i = 0; i < examples.count; i++)
        if (!file_again(findings, arena, record, &(Failure){examples.items[i], examples.items[i]},
                        &(const Finding *){NULL}, error))
            return false;
    findings->has_replayed |= verdict_is_finding(failure.fault.verdict) || verdict_is_proof(failure.fault.verdict);
    if (filing_find_entry(findings, &stored))
        return true;
    const char *translator = worker_translator_name(findings->builds.items[finding ? 0 : failure.build].worker);
    if (finding && (!strcmp(failure.fault.key.text, record_text(record, "key")) ||
                    !strcmp(translator, record_text(record, "translator"))))
        return !failure.reduced || hand_over(findings, arena, record, &failure, error);
    // Nothing has been learnt from a replay that was cut short, or of a note, which is a finding only under --strict.
    if (filing_is_interrupted(findings) || (!findings->settings.strict && record_is_note(record)))
        return true;
    const char *status = filing_is_undecided(&failure.fault) ? "undecided" : "fixed";
    if (!filing_is_undecided(&failure.fault))
        filing_note_fixed(findings, signature, refusal_of(&failure.fault));
    json_object_del(record, "declined");
    record_set(arena, record, "declined", refusal_of(&failure.fault));
    record_set(arena, record, "status", status);
    record_set(arena, record, arena_format(arena, "%s_in", status), translator);
    return store_update(out, record, error);
}

static bool count_the_rest(Findings *findings, Error *error) {
    Inventory inventory;
    if (!findings_as_stored(&findings->arena, findings->settings.folder, findings->settings.strict, &inventory, error))
        return false;
    for (Finding *finding = inventory.failing.items; finding < vector_end(&inventory.failing); finding++) {
        if (filing_find_entry(findings, &(Failure){.signature = finding->signature, .reduced = true}))
            continue;
        while (finding->builds.count < findings->builds.count)
            vector_push(&findings->arena, &finding->builds, "not-run");
        vector_push(&findings->arena, &findings->unreplayed, *finding);
    }
    return true;
}

bool replay_stored(Findings *findings, Error *error) {
    Arena arena = {0};
    json_t *records = store_load(findings->settings.folder, error);
    bool done = records != NULL;
    findings->stored = records;
    // All first, since one record may hand its examples to another.
    Modules *examples = arena_array(&findings->arena, Modules, json_array_size(records));
    for (size_t i = 0; i < json_array_size(records); i++, arena_reset(&arena))
        examples[i] = review_examples(findings, &arena, json_array_get(records, i));
    for (size_t i = 0; done && i < json_array_size(records) && !filing_is_interrupted(findings); i++) {
        arena_reset(&arena);
        done = replay(findings, &arena, json_array_get(records, i), examples[i], error);
    }
    findings->stored = NULL;
    json_decref(records);
    arena_free(&arena);
    return done && (!filing_is_interrupted(findings) || count_the_rest(findings, error));
}

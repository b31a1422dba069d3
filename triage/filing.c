// From one failing module to one finding.
#include "triage/filing.h"

#include "oracles/native/amber.h"
#include "spirv/tools.h"
#include "triage/cause.h"
#include "triage/signature.h"
#include "triage/store.h"
#include "triage/symptoms.h"

bool filing_is_interrupted(const Findings *findings) {
    return findings->settings.interrupted && *findings->settings.interrupted;
}

const char *filing_keep(Findings *findings, const char *string) {
    return string ? arena_string(&findings->arena, string, strlen(string)) : NULL;
}

Examiner filing_examiner(const Findings *findings, uint32_t build) {
    return (Examiner){findings->builds.items[build].worker, findings->settings.strict,
                      findings->builds.items[build].library};
}

void filing_note_fixed(Findings *findings, const char *name, const char *refusal) {
    for (uint32_t i = 0; i < findings->fixed.count; i++)
        if (!strcmp(findings->fixed.items[i].signature, name))
            return;
    vector_push(&findings->arena, &findings->fixed,
                (Fixed){filing_keep(findings, name), filing_keep(findings, refusal)});
}

bool filing_judge(Findings *findings, Arena *arena, Failure *failure, Effort effort) {
    Worker *worker = findings->builds.items[failure->build].worker;
    worker_watch(worker, findings->settings.abandons ? findings->settings.interrupted : NULL);
    failure->fault = fault_judge(arena, worker, failure->module, findings->settings.strict, effort);
    worker_watch(worker, NULL);
    return verdict_is_finding(failure->fault.verdict);
}

bool filing_is_undecided(const OracleResult *result) {
    return result->verdict == VERDICT_UNKNOWN || result->verdict == VERDICT_UNSUPPORTED;
}

static uint32_t doubt(const OracleResult *result) {
    return filing_is_undecided(result) ? 2 : result->verdict == VERDICT_DECLINED;
}

bool filing_judge_with_any(Findings *findings, Arena *arena, Failure *failure) {
    for (uint32_t build = 0; build < findings->builds.count; build++) {
        Failure trial = *failure;
        trial.build = build;
        bool fails = filing_judge(findings, arena, &trial, EFFORT_FULL);
        if (fails || build == 0 || doubt(&trial.fault) > doubt(&failure->fault))
            *failure = trial;
        if (fails)
            return true;
    }
    return false;
}

static FaultSettings reduction_settings(const Findings *findings, const Failure *failure) {
    const FindingsSettings *settings = &findings->settings;
    const Build *build = &findings->builds.items[failure->build];
    return (FaultSettings){build->worker,      build->spec,       findings->baseline,   settings->strict,
                           settings->progress, settings->context, settings->interrupted};
}

void filing_sign(Findings *findings, Arena *arena, Failure *failure) {
    FaultSettings reduction = reduction_settings(findings, failure);
    failure->repro = fault_reduce(arena, failure->module, &failure->fault, &reduction);
    reduction.progress = NULL;
    reduction.baseline = NULL;
    // The instruction at fault has moved.
    Failure reduced = {failure->repro, NULL, failure->build};
    bool is_same = !filing_is_interrupted(findings) && failure->fault.instruction &&
                   filing_judge(findings, arena, &reduced, EFFORT_FULL) &&
                   fault_is_same(&reduced.fault, &failure->fault);
    failure->fault.instruction = is_same ? reduced.fault.instruction : 0;
    const char *key = failure->fault.key.text;
    // The frames of a crash name its cause better than any module does.
    if (failure->fault.verdict != VERDICT_CRASH || !strcmp(failure->fault.kind, "internal-error")) {
        Failure general = {fault_generalise(arena, failure->repro, &failure->fault, &reduction), NULL, failure->build};
        if (!filing_is_interrupted(findings) && filing_judge(findings, arena, &general, EFFORT_FULL)) {
            Cause cause = cause_of(arena, general.module, &general.fault);
            key = cause.key.text;
            failure->general = general.module;
            failure->general_fault = general.fault;
            failure->needs = cause.needs;
            failure->is_plain = fault_is_same(&general.fault, &failure->fault);
        }
    }
    failure->reduced = !filing_is_interrupted(findings);
    failure->signature =
        signature_make(arena, key, failure->reduced ? failure->needs : (Strings){(const char *[]){"unreduced"}, 1});
    if (!failure->reduced)
        failure->needs = (Strings){0};
}

bool filing_general_stands_for_repro(Arena *arena, const Failure *failure) {
    return failure->general &&
           (fault_key_equal(failure->general_fault.key, failure->fault.key) ||
            pattern_has_features((Pattern){.features = pattern_module_features(arena, failure->repro)},
                                 pattern_module_features(arena, failure->general)));
}

Entry *filing_find_entry(const Findings *findings, const Failure *failure) {
    for (uint32_t i = 0; i < findings->entries.count; i++) {
        Entry *entry = findings->entries.items[i];
        if (failure->reduced ? !strcmp(entry->finding.signature, failure->signature)
                             : symptoms_include(entry->record, failure->fault.key.text))
            return entry;
    }
    return NULL;
}

void filing_judge_fully(const Findings *findings, Arena *arena, uint32_t build, const SpirvModule *repro,
                        Judgement *judgement) {
    JudgeRequest request = {.module = repro, .strict = findings->settings.strict};
    worker_judge(findings->builds.items[build].worker, arena, &request, judgement);
}

static void fill_entry(Findings *findings, Entry *entry, const Failure *failure, json_t *record) {
    uint32_t repeats = entry->finding.repeats;
    json_decref(entry->record);
    *entry = (Entry){{0}, record, spirv_clone(&findings->arena, failure->repro), failure->build, failure->is_plain};
    entry->finding = (Finding){.signature = filing_keep(findings, failure->signature),
                               .title = filing_keep(findings, record_text(record, "title")),
                               .folder = store_folder(&findings->arena, findings->settings.folder, failure->signature),
                               .key = filing_keep(findings, failure->fault.key.text),
                               .verdict = failure->fault.verdict,
                               .kind = filing_keep(findings, failure->fault.kind),
                               .instructions = reduce_size(failure->repro),
                               .known = !strcmp(record_text(record, "status"), "known"),
                               .reduced = failure->reduced,
                               .repeats = repeats};
    const json_t *builds = json_object_get(record, "builds");
    for (size_t i = 0; i < json_array_size(builds); i++)
        vector_push(&findings->arena, &entry->finding.builds,
                    filing_keep(findings, record_text(json_array_get(builds, i), "outcome")));
}

// Whether the failure makes a better report than the entry's own repro.
static bool is_plainer(const Failure *failure, const Entry *entry) {
    return failure->is_plain != entry->is_plain ? failure->is_plain
                                                : reduce_size(failure->repro) < entry->finding.instructions;
}

static bool add_examples(Findings *findings, Arena *arena, const Failure *failure, json_t *record) {
    Examiner examiner = filing_examiner(findings, failure->build);
    bool added = failure->reduced && failure->general && examples_add(arena, record, examiner, failure->general);
    if (failure->reduced && !filing_general_stands_for_repro(arena, failure))
        added |= examples_add(arena, record, examiner, failure->repro);
    return added;
}

// Keeps what is new about a repeat: its pattern, and its key.
static bool keep_repeat(Findings *findings, Arena *arena, const Failure *failure, Entry *entry, Error *error) {
    bool has_new_pattern = add_examples(findings, arena, failure, entry->record);
    bool has_new_key = failure->reduced && symptoms_lack(entry->record, failure->fault.key.text);
    if (has_new_key)
        symptoms_add(arena, entry->record, failure->repro, failure->fault.key.text,
                     signature_title(arena, failure->repro, &failure->fault, failure->needs));
    return !(has_new_pattern || has_new_key) || store_update(findings->settings.folder, entry->record, error);
}

Filed filing_file_signed(Findings *findings, Arena *arena, Failure *failure, const Finding **finding, Error *error) {
    bool known = gate_is_known(findings, arena, failure);
    if (!findings->settings.folder) {
        if (!known)
            findings->unknown =
                filing_keep(findings, signature_title(arena, failure->repro, &failure->fault, failure->needs));
        return known ? FILED_REPEAT : FILED_NEW;
    }
    // A failure that is new takes the place of a known one with its signature. One that was cut short has none.
    Entry *entry = filing_find_entry(findings, failure);
    bool repeats = entry && (known || !entry->finding.known);
    if (!repeats && !failure->reduced && entry && strcmp(entry->finding.signature, failure->signature) != 0)
        entry = NULL;
    if (repeats) {
        entry->finding.repeats++;
        *finding = &entry->finding;
        if (!failure->reduced || known != entry->finding.known || !is_plainer(failure, entry))
            return keep_repeat(findings, arena, failure, entry, error) ? FILED_REPEAT : FILED_ERROR;
    }
    Judgement judgement;
    filing_judge_fully(findings, arena, failure->build, failure->repro, &judgement);
    if (!fault_is_same(&judgement.result, &failure->fault)) {
        if (repeats)
            return FILED_REPEAT;
        // The fault comes and goes. The module that showed it is the best evidence.
        failure->repro = failure->module;
        filing_judge_fully(findings, arena, failure->build, failure->repro, &judgement);
        if (!fault_is_same(&judgement.result, &failure->fault))
            return FILED_PASSES;
    }
    uint32_t original_instructions = failure->original ? reduce_size(failure->original) : failure->lost_instructions;
    RecordSource source = {
        failure->repro, original_instructions, failure->signature,        failure->needs,   findings->builds,
        failure->build, findings->reference,   findings->settings.strict, failure->reduced, known};
    json_t *record = record_make(arena, &source, &judgement);
    catalogue_mark(arena, findings->catalogue, record, filing_examiner(findings, failure->build));
    if (findings->baseline)
        record_set(
            arena, record, "baseline_verdict",
            verdict_word(fault_judge(arena, findings->baseline, failure->repro, findings->settings.strict, EFFORT_FULL)
                             .verdict));
    if (entry)
        symptoms_inherit(arena, record, entry->record, entry->repro);
    else
        replay_inherit(findings, arena, record);
    if (entry)
        record_inherit(arena, record, entry->record);
    add_examples(findings, arena, failure, record);
    // Under any signature, since the finding may be on its way to another.
    for (size_t i = 0; i < json_array_size(findings->stored); i++)
        record_inherit(arena, record, json_array_get(findings->stored, i));
    Error reason;
    const char *amber = NULL;
    if (translator_dialect(findings->builds.items[failure->build].spec) == DIALECT_SPIRV_CROSS)
        amber = amber_script(arena, failure->repro, NULL, &judgement.target, &judgement.result, &reason);
    else
        error_set(&reason, "Amber runs on MoltenVK, which has another translator");
    if (judgement.result.verdict == VERDICT_DIVERGENT)
        record_set(arena, record, amber ? "amber" : "amber_message", amber ? "repro.amber" : reason.message);
    if (!store_write(findings->settings.folder, &(StoredFinding){record, failure->repro, failure->original, amber},
                     error)) {
        json_decref(record);
        return FILED_ERROR;
    }
    if (!entry) {
        entry = arena_new(&findings->arena, Entry);
        vector_push(&findings->arena, &findings->entries, entry);
    }
    fill_entry(findings, entry, failure, record);
    *finding = &entry->finding;
    return repeats ? FILED_REPEAT : FILED_NEW;
}

Filed filing_file(Findings *findings, Arena *arena, Failure *failure, const Finding **finding, Error *error) {
    filing_sign(findings, arena, failure);
    return filing_file_signed(findings, arena, failure, finding, error);
}

bool filing_file_cause(Findings *findings, Arena *arena, const Failure *failure, Error *error) {
    const Entry *entry = filing_find_entry(findings, failure);
    Failure cause = *failure;
    cause.module = failure->general;
    // The baseline may have the plainer fault, and not this one. A known finding needs no better repro.
    if (!entry || !cause.module || (entry->is_plain && reduce_size(cause.module) >= entry->finding.instructions) ||
        findings->baseline || entry->finding.known || !filing_judge(findings, arena, &cause, EFFORT_FULL))
        return true;
    FaultSettings reduction = reduction_settings(findings, failure);
    cause.repro = fault_reduce(arena, cause.module, &cause.fault, &reduction);
    cause.is_plain = true;
    const Finding *finding;
    return filing_is_interrupted(findings) ||
           filing_file_signed(findings, arena, &cause, &finding, error) != FILED_ERROR;
}

bool filing_is_fit(const SpirvModule *module, Error *error) {
    return spirv_validate(module, error) && options_from_module(module, &(Options){0}, error);
}

#include "triage/retest.h"

#include "base/text.h"
#include "spirv/source.h"
#include "triage/examples.h"
#include "triage/rank.h"
#include "triage/store.h"
#include "triage/symptoms.h"
#include "triage/variants.h"
#include "triage/write_up.h"
#include "worker/module_file.h"

typedef struct {
    Arena *arena; // of the results
    Arena scratch;
    const RetestSettings *settings;
    const json_t *records;
    Retest *retest;
} Run;

const char *retest_word(RetestOutcome outcome) {
    static const char *const words[] = {
#define X(name, word) word,
        RETEST_OUTCOMES(X)
#undef X
    };
    return words[outcome];
}

static OracleResult judge(Run *run, Worker *worker, const SpirvModule *module) {
    return fault_judge(&run->scratch, worker, module, run->settings->strict, EFFORT_FULL);
}

static const char *keep(const Run *run, const char *text) {
    return text ? arena_format(run->arena, "%s", text) : NULL;
}

static bool has_key(const OracleResult *result, const char *key) {
    return verdict_is_finding(result->verdict) && !strcmp(result->key.text, key);
}

static bool is_new_key(const Run *run, const char *key) {
    for (size_t i = 0; i < json_array_size(run->records); i++)
        if (record_fails(json_array_get(run->records, i)) && symptoms_include(json_array_get(run->records, i), key))
            return false;
    return true;
}

// One of a finding's other modules had its fault, and is not proved. `key` is that of another fault, or NULL. The worst
// news is kept: a new fault, else the first.
static void note_unmended(Run *run, Retested *it, const char *name, const char *outcome, const char *key) {
    bool is_new = key && is_new_key(run, key);
    if (it->outcome == RETEST_PARTLY && (it->is_new || !is_new))
        return;
    it->outcome = RETEST_PARTLY;
    it->detail = strcmp(outcome, "fails") == 0 ? arena_format(run->arena, "%s still fails", name)
                                               : arena_format(run->arena, "%s now gives `%s`", name, outcome);
    it->key = keep(run, key);
    it->is_new = is_new;
}

static void retest_other(Run *run, Retested *it, const char *name, const SpirvModule *module, const char *key) {
    if (!module || !store_is_fit(module, NULL))
        return;
    OracleResult now = judge(run, run->settings->worker, module);
    if (has_key(&now, key))
        note_unmended(run, it, name, "fails", NULL);
    else if (!verdict_is_proof(now.verdict))
        note_unmended(run, it, name, verdict_word(now.verdict), verdict_is_finding(now.verdict) ? now.key.text : NULL);
}

static void retest_variants(Run *run, Retested *it, const json_t *record, const SpirvModule *repro) {
    Arena *arena = &run->scratch;
    OracleResult fault = record_fault(arena, record);
    json_t *axes = variants_judge(arena, run->settings->worker, run->settings->strict, repro, &fault);
    Strings proved = variants_named(arena, axes, VARIANTS_PROVED);
    const json_t *const sources[] = {axes, json_object_get(record, "variants")};
    for (size_t source = 0; source < COUNT_OF(sources); source++) {
        Strings failing = variants_named(arena, sources[source], VARIANTS_FAILING);
        for (uint32_t i = 0; i < failing.count; i++) {
            const json_t *now = variants_find(axes, failing.items[i]);
            if (now && !text_is_among(failing.items[i], proved.items, proved.count))
                note_unmended(run, it, arena_format(arena, "the variant with %s", failing.items[i]),
                              record_text(now, "outcome"), json_string_value(json_object_get(now, "key")));
        }
    }
    json_decref(axes);
}

// The original does not count: it may well hold a second fault.
static void retest_others(Run *run, Retested *it, const json_t *record, const SpirvModule *repro) {
    Arena *arena = &run->scratch;
    for (uint32_t i = 0; i < symptoms_count(record); i++) {
        const char *assembly = symptoms_assembly(arena, record, i);
        retest_other(run, it, symptoms_path(arena, record, i),
                     spirv_load_bytes(arena, (Bytes){assembly, strlen(assembly)}, "", NULL, NULL),
                     record_text(symptoms_get(record, i), "key"));
    }
    const json_t *examples = json_object_get(record, "examples");
    for (size_t i = 0; i < json_array_size(examples); i++)
        retest_other(run, it, arena_format(arena, "example %zu of finding.json", i + 1),
                     example_module(arena, json_array_get(examples, i)),
                     record_text(json_array_get(examples, i), "key"));
    const char *glsl = record_text(record, "glsl");
    EntryChoice stage = {.stage = spirv_stage_name(OPERAND(spirv_entry_point(repro, NULL, NULL), execution_model))};
    if (*glsl)
        retest_other(run, it, record_text(record, "glsl_file"),
                     module_file_parse(arena, (Bytes){glsl, strlen(glsl)}, "-", NULL, &stage, NULL),
                     record_text(record, "key"));
    retest_variants(run, it, record, repro);
}

static void retest_failing(Run *run, const json_t *record, const SpirvModule *repro, Retested *it) {
    Worker *baseline = run->settings->baseline;
    OracleResult now = judge(run, run->settings->worker, repro);
    if (has_key(&now, record_text(record, "key"))) {
        it->outcome = RETEST_REMAINS;
        return;
    }
    OracleResult before = baseline ? judge(run, baseline, repro) : (OracleResult){VERDICT_UNKNOWN};
    if (verdict_is_finding(now.verdict)) {
        it->outcome = RETEST_CHANGED;
        it->detail = keep(run, now.message);
        it->key = keep(run, now.key.text);
        it->is_new = !has_key(&before, it->key) && is_new_key(run, it->key);
    } else if (!verdict_is_proof(now.verdict)) {
        it->outcome = now.verdict == VERDICT_DECLINED ? RETEST_DECLINED : RETEST_UNDECIDED;
        it->detail = keep(run, now.message);
    } else if (verdict_is_proof(before.verdict)) {
        it->outcome = RETEST_ABSENT;
    } else {
        it->outcome = RETEST_MENDED;
        retest_others(run, it, record, repro);
    }
}

// A campaign judged its corpus with next to no solver time. Without a baseline to ask, a harder look could find a fault
// that was always there, and a module that is undecided now may have been so then.
static bool has_regressed(Run *run, const SpirvModule *module, OracleResult *now) {
    const RetestSettings *settings = run->settings;
    if (!settings->baseline) {
        *now = fault_judge(&run->scratch, settings->worker, module, settings->strict, EFFORT_NO_SOLVER);
        return verdict_is_finding(now->verdict) || now->verdict == VERDICT_DECLINED;
    }
    Judgement changed, old;
    worker_judge(settings->worker, &run->scratch, &(JudgeRequest){module, .translate_only = true}, &changed);
    worker_judge(settings->baseline, &run->scratch, &(JudgeRequest){module, .translate_only = true}, &old);
    if (judgement_is_same_translation(&changed, &old)) {
        *now = changed.msl ? (OracleResult){VERDICT_UNKNOWN} : changed.result;
        return false;
    }
    *now = judge(run, settings->worker, module);
    if (verdict_is_proof(now->verdict))
        return false;
    if (verdict_is_finding(now->verdict))
        return !fault_is_shared(&run->scratch, settings->worker, settings->baseline, module, settings->strict, now);
    OracleResult before = judge(run, settings->baseline, module);
    return now->verdict == VERDICT_DECLINED ? before.verdict != VERDICT_DECLINED && !verdict_is_finding(before.verdict)
                                            : verdict_is_proof(before.verdict);
}

static void retest_passing(Run *run, const SpirvModule *module, Retested it) {
    OracleResult now;
    run->retest->passing++;
    bool is_worse = has_regressed(run, module, &now);
    run->retest->translated += now.verdict != VERDICT_DECLINED && now.verdict != VERDICT_CRASH;
    if (!is_worse)
        return;
    it.is_new = verdict_is_finding(now.verdict);
    it.outcome = it.is_new ? RETEST_BROKEN : RETEST_UNPROVED;
    it.key = it.is_new ? keep(run, now.key.text) : NULL;
    it.detail = keep(run, now.message);
    for (Retested *like = run->retest->results.items; like < vector_end(&run->retest->results); like++) {
        if (!it.signature && !like->signature && like->outcome == it.outcome &&
            !strcmp(it.key ? like->key : like->detail, it.key ? it.key : it.detail)) {
            like->modules++;
            return;
        }
    }
    vector_push(run->arena, &run->retest->results, it);
}

static const SpirvModule *load(Run *run, const char *path, Error *error) {
    const SpirvModule *module = spirv_load(&run->scratch, path, &(LoadSettings){.worker_validates = true}, error);
    return module && ((store_is_fit(module, error) && spirv_entry_point(module, NULL, error)) ||
                      error_prefix(error, path))
               ? module
               : NULL;
}

static bool retest_record(Run *run, const json_t *record, Error *error) {
    const char *signature = keep(run, record_text(record, "signature"));
    Retested it = {.signature = signature, .modules = 1};
    it.file = arena_format(run->arena, "%s/repro.spv", store_folder(run->arena, run->settings->folder, signature));
    if (record_is_note(record) && !run->settings->strict)
        return true;
    const SpirvModule *repro = load(run, it.file, error);
    if (repro && record_fails(record)) {
        retest_failing(run, record, repro, &it);
        vector_push(run->arena, &run->retest->results, it);
    } else if (repro && (run->settings->baseline || !strcmp(write_up_status(record), "fixed"))) {
        retest_passing(run, repro, it);
    }
    return repro != NULL;
}

bool retest_run(Arena *arena, const RetestSettings *settings, Retest *retest, Error *error) {
    *retest = (Retest){0};
    json_t *records = store_load(settings->folder, error);
    if (!records)
        return false;
    rank_sort(records);
    Strings corpus = {0};
    const char *folder = arena_format(arena, "%s/corpus", settings->folder);
    bool done = !file_exists(folder) || spirv_find_modules(arena, folder, &corpus, error);
    Run run = {arena, {0}, settings, records, retest};
    uint32_t stored = json_array_size(records);
    for (uint32_t i = 0; done && i < stored + corpus.count && !*settings->interrupted; i++) {
        settings->progress(i, stored + corpus.count);
        arena_reset(&run.scratch);
        const SpirvModule *module = i < stored ? NULL : load(&run, corpus.items[i - stored], error);
        if (module)
            retest_passing(&run, module, (Retested){.file = corpus.items[i - stored], .modules = 1});
        done = i < stored ? retest_record(&run, json_array_get(records, i), error) : module != NULL;
    }
    arena_free(&run.scratch);
    json_decref(records);
    return done;
}

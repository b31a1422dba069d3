#include "triage/findings.h"

#include "oracles/native/amber.h"
#include "oracles/native/confirm.h"
#include "reduce/fault.h"
#include "spirv/load.h"
#include "spirv/tools.h"
#include "triage/cause.h"
#include "triage/known.h"
#include "triage/signature.h"
#include "triage/store.h"
#include "triage/symptoms.h"

#include <stdlib.h>

// A module may hold one fault in dozens of places. After this many with one key, the rest are not reduced.
enum { TRIES_FOR_A_KEY = 3 };

typedef struct {
    Finding finding;
    json_t *record;
    const SpirvModule *repro;
    uint32_t build;
    bool is_plain; // as in Failure
} Entry;

struct Findings {
    Arena arena;
    FindingsSettings settings;
    Builds builds;
    Worker *baseline;
    Worker *reference;
    Vector(Entry *) entries;
    Strings known; // signatures
    Strings fixed;
};

// A module that fails, on its way to being a finding.
typedef struct {
    const SpirvModule *module;
    const SpirvModule *original;
    uint32_t build;
    Ruling fault;
    // Filled in by sign().
    const SpirvModule *repro;
    Strings needs;
    const char *signature;
    bool reduced;
    bool is_plain; // it shows its cause in the same way as the plainest module that has that cause
} Failure;

static bool is_interrupted(const Findings *findings) {
    return findings->settings.interrupted && *findings->settings.interrupted;
}

static uint32_t count_of(Strings strings, const char *string) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < strings.count; i++)
        count += !strcmp(strings.items[i], string);
    return count;
}

static const char *keep(Findings *findings, const char *string) {
    return string ? arena_string(&findings->arena, string, strlen(string)) : NULL;
}

static void note_fixed(Findings *findings, const char *name) {
    if (!count_of(findings->fixed, name))
        vector_push(&findings->arena, &findings->fixed, keep(findings, name));
}

static bool judge(Findings *findings, Arena *arena, Failure *failure, Effort effort) {
    Worker *worker = findings->builds.items[failure->build].worker;
    failure->fault = fault_judge(arena, worker, failure->module, findings->settings.strict, effort);
    return verdict_is_finding(failure->fault.verdict);
}

// Finds the first translator that fails on the module.
static bool judge_with_any(Findings *findings, Arena *arena, Failure *failure) {
    for (failure->build = 0; failure->build < findings->builds.count; failure->build++)
        if (judge(findings, arena, failure, EFFORT_FULL))
            return true;
    return false;
}

static void sign(Findings *findings, Arena *arena, Failure *failure) {
    const FindingsSettings *settings = &findings->settings;
    const Build *build = &findings->builds.items[failure->build];
    FaultSettings pursuit = {build->worker,      build->spec,       findings->baseline,   settings->strict,
                             settings->progress, settings->context, settings->interrupted};
    failure->repro = fault_reduce(arena, failure->module, &failure->fault, &pursuit);
    pursuit.progress = NULL;
    pursuit.baseline = NULL;
    const char *key = failure->fault.key;
    // The frames of a crash name its cause better than any module does.
    if (failure->fault.verdict != VERDICT_CRASH || !strcmp(failure->fault.kind, "internal-error")) {
        Failure general = {fault_generalise(arena, failure->repro, &failure->fault, &pursuit), NULL, failure->build};
        if (!is_interrupted(findings) && judge(findings, arena, &general, EFFORT_FULL)) {
            Cause cause = cause_of(arena, general.module, &general.fault);
            key = cause.key;
            failure->needs = cause.needs;
            failure->is_plain = fault_is_same(&general.fault, &failure->fault);
        }
    }
    failure->reduced = !is_interrupted(findings);
    if (!failure->reduced)
        failure->needs = (Strings){(const char *[]){"unreduced"}, 1};
    failure->signature = signature_make(arena, key, failure->needs);
    if (!failure->reduced)
        failure->needs = (Strings){0};
}

static bool is_known(Findings *findings, Arena *arena, const Failure *failure) {
    // Until it is reduced, a failure can only be told by its key.
    const char *stem = signature_make(arena, failure->fault.key, (Strings){0});
    for (uint32_t i = 0; i < findings->known.count; i++) {
        const char *known = findings->known.items[i];
        if (failure->reduced ? !strcmp(known, failure->signature)
                             : !strncmp(known, stem, strlen(stem)) && strcspn(known, "+") == strlen(stem))
            return true;
    }
    if (!findings->baseline)
        return false;
    Ruling ruling = fault_judge(arena, findings->baseline, failure->repro, findings->settings.strict, EFFORT_FULL);
    return fault_is_same(&ruling, &failure->fault);
}

static Entry *find_entry(const Findings *findings, const Failure *failure) {
    for (uint32_t i = 0; i < findings->entries.count; i++) {
        Entry *entry = findings->entries.items[i];
        if (failure->reduced ? !strcmp(entry->finding.signature, failure->signature)
                             : !strcmp(entry->finding.key, failure->fault.key))
            return entry;
    }
    return NULL;
}

static void judge_fully(const Findings *findings, Arena *arena, uint32_t build, const SpirvModule *repro,
                        Judgement *judgement) {
    JudgeRequest request = {.module = repro, .validate = true, .strict = findings->settings.strict};
    worker_judge(findings->builds.items[build].worker, arena, &request, judgement);
}

static void fill_entry(Findings *findings, Entry *entry, const Failure *failure, json_t *record) {
    uint32_t repeats = entry->finding.repeats;
    json_decref(entry->record);
    *entry = (Entry){{0}, record, spirv_clone(&findings->arena, failure->repro), failure->build, failure->is_plain};
    entry->finding = (Finding){.signature = keep(findings, failure->signature),
                               .title = keep(findings, record_text(record, "title")),
                               .folder = store_folder(&findings->arena, findings->settings.folder, failure->signature),
                               .key = keep(findings, failure->fault.key),
                               .verdict = failure->fault.verdict,
                               .kind = keep(findings, failure->fault.kind),
                               .instructions = reduce_size(failure->repro),
                               .known = !strcmp(record_text(record, "status"), "known"),
                               .reduced = failure->reduced,
                               .repeats = repeats};
    const json_t *builds = json_object_get(record, "builds");
    for (size_t i = 0; i < json_array_size(builds); i++)
        vector_push(&findings->arena, &entry->finding.builds,
                    keep(findings, record_text(json_array_get(builds, i), "outcome")));
}

// Whether the failure makes a better report than the entry's own repro.
static bool is_plainer(const Failure *failure, const Entry *entry) {
    return failure->is_plain != entry->is_plain ? failure->is_plain
                                                : reduce_size(failure->repro) < entry->finding.instructions;
}

static bool keep_symptom(Findings *findings, Arena *arena, const Failure *failure, Entry *entry, Error *error) {
    if (!failure->reduced || !symptoms_lack(entry->record, failure->fault.key))
        return true;
    symptoms_add(arena, entry->record, failure->repro, failure->fault.key,
                 signature_title(arena, failure->repro, &failure->fault, failure->needs));
    return store_update(findings->settings.folder, entry->record, error);
}

static Filed file(Findings *findings, Arena *arena, Failure *failure, const Finding **finding, Error *error) {
    sign(findings, arena, failure);
    bool known = is_known(findings, arena, failure);
    Entry *entry = find_entry(findings, failure);
    // A module that the baseline gets right takes the place of one that it gets wrong in the same way.
    bool repeats = entry && (known || !entry->finding.known || !failure->reduced);
    if (repeats) {
        entry->finding.repeats++;
        *finding = &entry->finding;
        if (!failure->reduced || known != entry->finding.known || !is_plainer(failure, entry))
            return keep_symptom(findings, arena, failure, entry, error) ? FILED_REPEAT : FILED_ERROR;
    }
    Judgement judgement;
    judge_fully(findings, arena, failure->build, failure->repro, &judgement);
    if (!fault_is_same(&judgement.ruling, &failure->fault)) {
        if (repeats)
            return FILED_REPEAT;
        // The fault comes and goes. The module that showed it is the best evidence.
        failure->repro = failure->module;
        judge_fully(findings, arena, failure->build, failure->repro, &judgement);
        if (!fault_is_same(&judgement.ruling, &failure->fault))
            return FILED_PASSES;
    }
    RecordSource source = {
        failure->repro, failure->original,   failure->signature,        failure->needs,   findings->builds,
        failure->build, findings->reference, findings->settings.strict, failure->reduced, known};
    json_t *record = record_make(arena, &source, &judgement);
    if (entry)
        symptoms_inherit(arena, record, entry->record, entry->repro);
    Error reason;
    const char *amber = amber_script(arena, failure->repro, NULL, &judgement.ruling, &reason);
    if (judgement.ruling.verdict == VERDICT_DIVERGENT)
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

static bool is_fit(const SpirvModule *module, Error *error) {
    return spirv_validate(module, error) && options_from_module(module, &(Options){0}, error);
}

static Filed file_entry_point(Findings *findings, Arena *arena, const SpirvModule *module, const SpirvModule *original,
                              const Finding **finding, Error *error) {
    Failure failure = {module, original};
    return judge_with_any(findings, arena, &failure) ? file(findings, arena, &failure, finding, error) : FILED_PASSES;
}

Filed findings_add(Findings *findings, const SpirvModule *module, const Finding **finding, Error *error) {
    if (!is_fit(module, error))
        return FILED_INVALID;
    Arena arena = {0};
    Filed filed = FILED_PASSES;
    for (uint32_t i = 0; filed == FILED_PASSES && i < module->instructions.count; i++)
        if (module->instructions.items[i]->opcode == SpvOpEntryPoint)
            filed =
                file_entry_point(findings, &arena, reduce_to_entry_point(&arena, module, module->instructions.items[i]),
                                 module, finding, error);
    arena_free(&arena);
    return filed;
}

// Of two results for one module, the one that counts.
static Filed weightier(Filed a, Filed b) {
    if (a == FILED_ERROR || b == FILED_ERROR)
        return FILED_ERROR;
    return a == FILED_PASSES ? b : b == FILED_PASSES || a < b ? a : b;
}

// How many of the module's first atomics it takes to fail, given that it fails with all. `failure` gets that part.
static uint32_t find_culprit(Findings *findings, Arena *arena, Failure *failure) {
    const SpirvModule *whole = failure->module;
    uint32_t low = 0, high = 0;
    for (uint32_t position = 0; position < whole->instructions.count; position++)
        high += spirv_is_atomic(whole->instructions.items[position]->opcode);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        Failure part = {reduce_without_atomics(arena, whole, middle, UINT32_MAX), failure->original, failure->build};
        if (part.module && judge(findings, arena, &part, EFFORT_NO_SOLVER)) {
            *failure = part;
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return high;
}

// The oracle reports one fault at a time. So this takes out, again and again, the first atomic with which the module
// fails, and files the part up to that atomic.
static Filed file_every_fault(Findings *findings, Failure whole, Error *error) {
    Arena keys_arena = {0}, arenas[2] = {{0}, {0}};
    Strings keys = {0};
    Filed filed = FILED_PASSES;
    const Finding *finding;
    for (uint32_t round = 0; whole.module && filed != FILED_ERROR && !is_interrupted(findings); round++) {
        Arena *arena = &arenas[round % 2]; // the other holds the module
        arena_reset(arena);
        if (!judge(findings, arena, &whole, round ? EFFORT_BRIEF : EFFORT_FULL)) {
            // The oracle knows of more that Vulkan forbids than the validator does.
            if (round == 0 && whole.fault.verdict == VERDICT_INVALID) {
                error_set(error, "%s", whole.fault.message);
                filed = FILED_INVALID;
            }
            break;
        }
        Failure part = whole;
        uint32_t culprit = find_culprit(findings, arena, &part);
        // What the module as a whole shows is filed too, whatever its parts show.
        Failure *failures[] = {&part, round == 0 && !fault_is_same(&part.fault, &whole.fault) ? &whole : NULL};
        for (uint32_t i = 0; i < COUNT_OF(failures) && failures[i] && filed != FILED_ERROR; i++) {
            if (count_of(keys, failures[i]->fault.key) == TRIES_FOR_A_KEY)
                continue;
            vector_push(&keys_arena, &keys, arena_format(&keys_arena, "%s", failures[i]->fault.key));
            filed = weightier(filed, file(findings, arena, failures[i], &finding, error));
        }
        whole = (Failure){culprit ? reduce_without_atomics(arena, whole.module, culprit - 1, culprit) : NULL,
                          whole.original, whole.build};
    }
    arena_free(&keys_arena);
    arena_free(&arenas[0]);
    arena_free(&arenas[1]);
    return filed;
}

Filed findings_add_all(Findings *findings, const SpirvModule *module, SpirvInstructions entries, Error *error) {
    if (!is_fit(module, error))
        return FILED_INVALID;
    Arena arena = {0};
    Filed filed = FILED_PASSES;
    for (uint32_t i = 0; i < entries.count; i++) {
        const SpirvModule *single = reduce_to_entry_point(&arena, module, entries.items[i]);
        for (uint32_t build = 0; filed != FILED_ERROR && build < findings->builds.count; build++)
            filed = weightier(filed, file_every_fault(findings, (Failure){single, module, build}, error));
    }
    arena_free(&arena);
    return filed;
}

// Neither a proof nor a refusal: the fault may still be there.
static bool is_undecided(const Ruling *ruling) {
    return ruling->verdict == VERDICT_UNKNOWN || ruling->verdict == VERDICT_UNSUPPORTED;
}

static bool sign_known(Findings *findings, Error *error) {
    Arena arena = {0};
    KnownFaults faults = {0};
    bool done = !findings->settings.known || known_load(&arena, findings->settings.known, &faults, error);
    for (uint32_t i = 0; done && i < faults.count; i++) {
        bool fails = false;
        for (uint32_t build = 0; build < findings->builds.count; build++) {
            Failure failure = {faults.items[i].repro, NULL, build};
            bool found = judge(findings, &arena, &failure, EFFORT_FULL);
            fails |= found || is_undecided(&failure.fault);
            if (!found)
                continue;
            sign(findings, &arena, &failure);
            vector_push(&findings->arena, &findings->known, keep(findings, failure.signature));
        }
        if (!fails)
            note_fixed(findings, faults.items[i].name);
    }
    arena_free(&arena);
    return done;
}

static const SpirvModule *load_stored(Arena *arena, const char *folder, const char *name, Error *error) {
    const char *path = arena_format(arena, "%s/%s", folder, name);
    const SpirvModule *module = spirv_load(arena, path, NULL, error);
    return module && (is_fit(module, error) || error_prefix(error, path)) ? module : NULL;
}

static bool replay_symptoms(Findings *findings, Arena *arena, const json_t *record, Error *error) {
    for (uint32_t i = 0; i < symptoms_count(record); i++) {
        const char *assembly = symptoms_assembly(arena, record, i);
        const SpirvModule *repro = spirv_assemble(arena, assembly, strlen(assembly), error);
        if (!repro || !is_fit(repro, error) || !spirv_entry_point(repro, NULL, error))
            return error_prefix(error, arena_format(arena, "a symptom of %s", record_text(record, "signature")));
        if (file_entry_point(findings, arena, repro, repro, &(const Finding *){NULL}, error) == FILED_ERROR)
            return false;
    }
    return true;
}

// Files a stored finding afresh, since the translator, the oracle or the reducer may have changed.
static bool replay(Findings *findings, Arena *arena, json_t *record, Error *error) {
    const char *out = findings->settings.folder, *signature = record_text(record, "signature");
    const char *folder = store_folder(arena, out, signature);
    const char *translator = worker_translator_name(findings->builds.items[0].worker);
    Failure stored = {.signature = signature, .reduced = true};
    Failure failure = {load_stored(arena, folder, "repro.spv", error)};
    if (!failure.module || !(failure.original = load_stored(arena, folder, "original.spv", error)))
        return false;
    const Finding *finding = NULL;
    if ((judge_with_any(findings, arena, &failure) &&
         file(findings, arena, &failure, &finding, error) == FILED_ERROR) ||
        !replay_symptoms(findings, arena, record, error))
        return false;
    if (find_entry(findings, &stored))
        return true;
    if (finding && (!strcmp(failure.fault.key, record_text(record, "key")) ||
                    !strcmp(translator, record_text(record, "translator"))))
        return !failure.reduced || store_remove(out, signature, finding->signature, error);
    // A note is a finding only under --strict, so without it nothing has been learnt.
    if (!findings->settings.strict && !strcmp(record_text(record, "kind"), "strict"))
        return true;
    const char *status = is_undecided(&failure.fault) ? "undecided" : "fixed";
    if (!is_undecided(&failure.fault))
        note_fixed(findings, signature);
    record_set(arena, record, "status", status);
    record_set(arena, record, arena_format(arena, "%s_in", status), translator);
    return store_update(out, record, error);
}

static bool replay_all(Findings *findings, Error *error) {
    Arena arena = {0};
    json_t *records = store_load(findings->settings.folder, error);
    bool done = records != NULL;
    for (size_t i = 0; done && i < json_array_size(records) && !is_interrupted(findings); i++) {
        arena_reset(&arena);
        done = replay(findings, &arena, json_array_get(records, i), error);
    }
    json_decref(records);
    arena_free(&arena);
    return done;
}

static bool start_workers(Findings *findings, Error *error) {
    const FindingsSettings *settings = &findings->settings;
    for (uint32_t i = 0; i <= settings->others.count; i++) {
        const char *spec = keep(findings, i ? settings->others.items[i - 1] : settings->translator);
        Worker *worker = worker_start(spec, settings->timeout, error);
        if (!worker)
            return false;
        vector_push(&findings->arena, &findings->builds, (Build){spec, worker});
    }
    if (settings->baseline && !(findings->baseline = worker_start(settings->baseline, settings->timeout, error)))
        return error_prefix(error, "the baseline");
    findings->reference = worker_start("reference", 0, NULL);
    return true;
}

Findings *findings_open(const FindingsSettings *settings, Error *error) {
    Arena arena = {0};
    Findings *findings = arena_new(&arena, Findings);
    *findings = (Findings){arena, *settings};
    findings->settings.folder = keep(findings, settings->folder);
    if (start_workers(findings, error) && sign_known(findings, error) &&
        file_make_folder(store_folder(&findings->arena, settings->folder, ""), error) && replay_all(findings, error))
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
    Arena arena = findings->arena;
    arena_free(&arena);
}

uint32_t findings_count(const Findings *findings) {
    return findings->entries.count;
}

const Finding *findings_get(const Findings *findings, uint32_t index) {
    return &findings->entries.items[index]->finding;
}

Strings findings_fixed(const Findings *findings) {
    return findings->fixed;
}

Strings findings_translators(Findings *findings) {
    Strings names = {0};
    for (uint32_t i = 0; i < findings->builds.count; i++)
        vector_push(&findings->arena, &names, worker_translator_name(findings->builds.items[i].worker));
    return names;
}

bool findings_confirm(Findings *findings, Error *error) {
    Arena arena = {0};
    uint32_t count = findings->entries.count;
    ConfirmCase *cases = arena_array(&arena, ConfirmCase, count);
    for (uint32_t i = 0; i < count; i++) {
        const Entry *entry = findings->entries.items[i];
        Judgement *judgement = arena_new(&arena, Judgement);
        judge_fully(findings, &arena, entry->build, entry->repro, judgement);
        cases[i] = (ConfirmCase){{entry->repro, NULL, &judgement->options, judgement->msl, judgement->slots},
                                 &judgement->ruling};
    }
    if (count)
        confirm_cases(&arena, &(ConfirmSettings){0}, cases, count);
    bool done = true;
    for (uint32_t i = 0; done && i < count; i++) {
        json_t *record = findings->entries.items[i]->record;
        record_set(&arena, record, "execution", execution_word(cases[i].confirmation.execution));
        record_set(&arena, record, "execution_message", cases[i].confirmation.message);
        done = store_update(findings->settings.folder, record, error);
    }
    arena_free(&arena);
    return done;
}

// The body of every fuzz target.
#include "fuzzers/engines/harness.h"

#include "base/clock.h"
#include "spirv/tools.h"
#include "worker/steps.h"

#include <stdlib.h>

// Validating costs as much as translating, so a campaign validates a sample, and everything for a while once the sample
// has held an invalid module.
enum { VALIDATION_PERIOD = 256, SUSPICION = 128, HEADER_SIZE = 20, IGNORED_SIZE_LIMIT = 1 << 20 };

// Of the modules whose MSL is the baseline's, one in this many is judged all the same, to keep the corpus growing;
// and so is any that reaches a new edge.
enum { UNCHANGED_PERIOD = 8 };

// Seconds for the solver. A query that it does not answer at once is worth less than the hundreds of executions that it
// would displace, so it gets the longer time only while slow modules have taken less than their share.
#define SOLVER_SECONDS 0.02
#define HASTY_SOLVER_SECONDS 0.001
#define SLOW_SHARE 0.03
// A module is slow if judging it takes more steps than this, and than this many for each of its instructions.
enum { SLOW_EFFORT = 30000, SLOW_EFFORT_EACH = 100 };

static void enter(const Harness *harness, Phase phase) {
    if (harness->recorder.shared)
        recorder_enter(&harness->recorder, phase);
}

static bool read_ignored_keys(Harness *harness, Error *error) {
    const char *path = getenv("MSLFUZZ_IGNORE");
    if (!path) {
        path = file_shipped(&harness->lasting, "mslfuzz.ignore");
        if (!file_exists(path))
            return true;
    }
    Bytes bytes;
    if (!file_read(&harness->lasting, path, IGNORED_SIZE_LIMIT, &bytes, error))
        return false;
    char *rest = arena_string(&harness->lasting, bytes.data, bytes.size);
    for (const char *line; (line = strtok_r(rest, "\r\n", &rest));)
        vector_push(&harness->lasting, &harness->ignored, line);
    return true;
}

bool harness_open(Harness *harness, Error *error) {
    *harness = (Harness){.opened = clock_seconds()};
    TargetSettings *settings = &harness->settings;
    if (!target_settings_read(&harness->lasting, settings, error) ||
        !shared_join(&harness->recorder.shared, &harness->recorder.worker, error) ||
        (!harness->recorder.shared && !read_ignored_keys(harness, error)))
        return false;
    if (harness->recorder.worker)
        harness->recorder.worker->slow_seconds = 0;
    if (!settings->translator) {
        // A fuzzing service passes no settings, and moves the target together with the files beside it.
        const char *library = file_shipped(&harness->lasting, "libspirv-cross-c-shared.so");
        settings->translator =
            file_exists(library) ? arena_format(&harness->lasting, "lib:%s", library) : "spirv-cross";
    }
    harness->recorder.fixed = settings->fixed;
    harness->baseline.spec = harness->recorder.shared ? settings->baseline : NULL;
    harness->translator = translator_open(settings->translator, error);
    return harness->translator;
}

static void begin(const Harness *harness, const Trial *trial) {
    if (harness->recorder.shared)
        recorder_begin(&harness->recorder, PHASE_ORACLE, trial->input.data, trial->input.size);
}

static bool validate(Harness *harness, Trial *trial) {
    Error error;
    enter(harness, PHASE_VALIDATOR);
    bool valid = spirv_validate(trial->module, &error);
    enter(harness, PHASE_ORACLE);
    trial->validated = true;
    if (!valid) {
        trial->judgement.result =
            (OracleResult){VERDICT_INVALID, .message = arena_format(trial->module->arena, "%s", error.message)};
        harness->suspicion = SUSPICION;
    }
    return valid;
}

static bool due_for_validation(Harness *harness, Bytes input) {
    if (!harness->recorder.shared || harness->settings.byte_mutations)
        return true;
    if (harness->suspicion) {
        harness->suspicion--;
        return true;
    }
    return shared_hash(input.data, input.size) % VALIDATION_PERIOD == 0;
}

static JudgeRequest request_for(const Harness *harness, const Trial *trial) {
    return (JudgeRequest){
        .module = trial->module, .options = harness->settings.fixed, .strict = harness->settings.strict, .quick = true};
}

void harness_translate(Harness *harness, Arena *arena, Trial *trial) {
    begin(harness, trial);
    trial->module = spirv_read(arena, trial->input.data, trial->input.size, NULL);
    if (!trial->module) {
        trial->judgement.result = (OracleResult){VERDICT_INVALID, .message = "not readable as SPIR-V"};
        trial->validated = true;
        return;
    }
    JudgeRequest request = request_for(harness, trial);
    if ((due_for_validation(harness, trial->input) && !validate(harness, trial)) ||
        !judge_admit(arena, harness->translator, &request, &trial->judgement))
        return;
    if (trial->origin) // for whoever takes over, if the translator dies
        memmove(&harness->recorder.worker->origin, trial->origin, origin_size(trial->origin));
    enter(harness, PHASE_TRANSLATOR);
    trial->translated = judge_translate(arena, harness->translator, &request, &trial->judgement);
    enter(harness, PHASE_ORACLE);
}

// Returns whether the module was slow.
static bool rule(Harness *harness, Trial *trial) {
    const OracleResult *result = &trial->judgement.result;
    JudgeRequest request = request_for(harness, trial);
    double start = clock_seconds();
    double *spent = harness->recorder.worker ? &harness->recorder.worker->slow_seconds : &harness->slow_seconds;
    bool hasty = *spent > SLOW_SHARE * (start - harness->opened);
    request.solver_seconds = hasty ? HASTY_SOLVER_SECONDS : SOLVER_SECONDS;
    judge_rule(&harness->scratch, &request, &trial->judgement);
    bool slow = result->step == STEP_SOLVER ||
                result->effort > SLOW_EFFORT + (uint64_t)SLOW_EFFORT_EACH * trial->module->instructions.count;
    *spent += slow ? clock_seconds() - start : 0;
    return slow;
}

// What the triager tells repeats by; 0 for a module that is nothing to it. Against a baseline that is any module which
// fares worse, and those that the baseline gets right stand apart, since each of them fails the run.
static uint64_t bucket_of(Harness *harness, const Trial *trial, Comparison comparison) {
    const OracleResult *result = &trial->judgement.result;
    bool is_finding = verdict_is_finding(result->verdict);
    const char *name = is_finding ? result->key.text : verdict_word(result->verdict);
    if (!harness->baseline.spec)
        return is_finding ? shared_hash(name, strlen(name)) : 0;
    if (comparison.is_same || verdict_is_proof(result->verdict) || result->verdict == VERDICT_INVALID)
        return 0;
    JudgeRequest request = request_for(harness, trial);
    request.solver_seconds = HASTY_SOLVER_SECONDS;
    OracleResult theirs = baseline_judge(&harness->baseline, &harness->scratch, request);
    if (verdict_is_proof(theirs.verdict))
        return ~shared_hash(name, strlen(name));
    return is_finding && !fault_key_equal(theirs.key, result->key) ? shared_hash(name, strlen(name)) : 0;
}

// The fault, if the triager wants this module for it.
static Fault *claim(Harness *harness, Trial *trial, Comparison comparison) {
    uint64_t key = harness->recorder.shared ? bucket_of(harness, trial, comparison) : 0;
    if (!key)
        return NULL;
    Fault *fault = shared_fault(harness->recorder.shared, key);
    if (fault && fault->filed && trial->origin && trial->origin->from_fault)
        return NULL;
    fault = recorder_claim(&harness->recorder, key, trial->module, &trial->judgement.options);
    if (!fault || trial->validated || validate(harness, trial))
        return fault;
    recorder_withdraw(&harness->recorder);
    return NULL;
}

static bool is_ignored(const Harness *harness, const char *key) {
    for (uint32_t i = 0; i < harness->ignored.count; i++)
        if (!strcmp(harness->ignored.items[i], key))
            return true;
    return false;
}

static void record(const Harness *harness, const Trial *trial, Fault *claimed) {
    const Recorder *recorder = &harness->recorder;
    recorder->worker->tally.validated += trial->validated;
    recorder_count(recorder, trial->module, &trial->judgement.options, &trial->judgement.result);
    if (claimed)
        recorder_offer(recorder, claimed, trial->module, &trial->judgement.options);
}

// How often an edge ran mostly tells the module's size, and would fill the corpus with ever larger ones.
static void cap_edges(const Coverage *coverage, uint8_t most) {
    uint8_t *edges = coverage->edges;
    for (size_t i = 0, count = coverage->edge_count; i < count; i++)
        edges[i] = edges[i] < most ? edges[i] : most;
}

// The mutants of a module that kills or stalls the translator would cost too much.
static bool is_cheap_finding(const OracleResult *result) {
    return verdict_is_finding(result->verdict) &&
           (result->verdict != VERDICT_CRASH || !strcmp(result->kind, "internal-error") ||
            !strcmp(result->kind, "panic"));
}

static uint64_t hash_of_key(const OracleResult *result) {
    return shared_hash(result->key.text, strlen(result->key.text));
}

static void gather_features(Harness *harness, const Trial *trial) {
    const Origin *origin = trial->origin;
    for (uint32_t i = 0; origin && i < origin->count; i++)
        if (origin->features[i] < FEATURE_COUNT)
            features_add(&harness->features, origin->features[i]);
    if (!origin)
        features_of_module(&harness->features, trial->module);
    if (trial->judgement.msl)
        features_of_msl(&harness->features, trial->judgement.msl);
}

static void show_features(const FeatureSet *features, const Coverage *coverage) {
    for (uint32_t i = 0; i < features->count; i++)
        if (features->items[i] < FEATURE_COUNT)
            coverage->features[features->items[i]] = 1;
}

static void note_rare_seed(const Harness *harness, const Trial *trial) {
    RareSeeds *rare_seeds = &harness->recorder.shared->rare_seeds;
    const OracleResult *result = &trial->judgement.result;
    if (is_cheap_finding(result))
        rare_seeds_note_fault(rare_seeds, hash_of_key(result), trial->input);
    else if (verdict_is_proof(result->verdict))
        rare_seeds_note_features(rare_seeds, &harness->features, trial->input);
}

// Whether running the module told nothing. Against a baseline any MSL tells something, since the code that prints a
// shared fault may have changed too; and so does a refusal that the baseline does not share.
static bool was_wasted(const Harness *harness, const Trial *trial, Comparison comparison) {
    const OracleResult *result = &trial->judgement.result;
    if (harness->baseline.spec)
        return !trial->translated && comparison.is_same;
    return result->verdict == VERDICT_DECLINED ||
           (verdict_is_finding(result->verdict) && recorder_is_repeat(&harness->recorder, hash_of_key(result)));
}

static void teach(const Harness *harness, const Trial *trial, Comparison comparison) {
    if (trial->origin && !harness->settings.no_steering)
        steering_learn(&harness->recorder.shared->steering, trial->origin, was_wasted(harness, trial, comparison));
}

static Comparison compare(Harness *harness, const Trial *trial) {
    Comparison comparison = {0};
    Error error;
    SharedState *shared = harness->recorder.shared;
    if (!harness->baseline.spec || (!trial->translated && trial->judgement.result.verdict == VERDICT_INVALID))
        return comparison;
    if (!baseline_compare(&harness->baseline, &harness->scratch, request_for(harness, trial), &trial->judgement,
                          &comparison, &error)) {
        shared_fail(shared, &error);
        return (Comparison){.is_same = true};
    }
    // What lies near a change is the likeliest to show what it broke.
    if (!comparison.is_same && trial->translated && !harness->settings.no_feedback)
        rare_seeds_note_difference(&shared->rare_seeds, comparison.difference, trial->input);
    return comparison;
}

static Execution pass_over(const Harness *harness, const Trial *trial, const Coverage *coverage) {
    const Recorder *recorder = &harness->recorder;
    recorder->worker->tally.validated += trial->validated;
    teach(harness, trial, (Comparison){.is_same = true});
    recorder->worker->tally.unchanged++;
    recorder->worker->tally.executions++;
    recorder_enter(recorder, PHASE_ENGINE);
    cap_edges(coverage, 0);
    return (Execution){.fit = true};
}

Execution harness_judge(Harness *harness, Trial *trial, const Coverage *coverage, Showing showing) {
    const Recorder *recorder = &harness->recorder;
    const OracleResult *result = &trial->judgement.result;
    bool seed = showing == SHOW_ALL;
    arena_reset(&harness->scratch);
    begin(harness, trial);
    Comparison comparison = compare(harness, trial);
    if (comparison.is_same && trial->translated && !seed && recorder->worker->tally.executions % UNCHANGED_PERIOD &&
        !recorder_sees_new_edge(recorder, coverage))
        return pass_over(harness, trial, coverage);
    bool slow = trial->translated && rule(harness, trial);
    Fault *claimed = claim(harness, trial, comparison);
    bool fit = verdict_is_proof(result->verdict) && !slow;
    bool kept = fit || (seed && result->verdict != VERDICT_INVALID);
    features_clear(&harness->features);
    if (kept && !harness->settings.no_feedback)
        gather_features(harness, trial);
    if (!recorder->shared || showing != SHOW_NEWS)
        show_features(&harness->features, coverage);
    bool is_new = false;
    if (recorder->shared) {
        if (!slow && !harness->settings.no_feedback)
            note_rare_seed(harness, trial);
        teach(harness, trial, comparison);
        record(harness, trial, claimed);
        is_new = recorder_cover(recorder, &harness->scratch, coverage, &harness->features, fit, showing == SHOW_NEWS);
        recorder_enter(recorder, PHASE_ENGINE);
    }
    cap_edges(coverage, kept);
    if (kept && seed && harness->settings.no_feedback) // else an engine with no coverage keeps only one of the seeds
        coverage->features[shared_hash(trial->input.data, trial->input.size) % FEATURE_COUNT] = 1;
    bool stops = !recorder->shared && verdict_is_finding(result->verdict) && !is_ignored(harness, result->key.text);
    return (Execution){fit, is_new, result->effort, stops ? result : NULL};
}

Execution harness_run(Harness *harness, const uint8_t *data, size_t size, const Coverage *coverage, Showing showing) {
    coverage->features[0] = 1; // both engines give up on a target that shows no coverage at all
    if (size < HEADER_SIZE && !harness->settings.byte_mutations)
        return (Execution){0}; // an engine's own first input
    arena_reset(&harness->single);
    Trial *trial = arena_new(&harness->single, Trial);
    trial->input = (Bytes){(const char *)data, size};
    const WorkerState *worker = harness->recorder.worker;
    if (worker && showing != SHOW_ALL && worker->origin.input == shared_hash(data, size))
        trial->origin = &worker->origin;
    harness_translate(harness, &harness->single, trial);
    return harness_judge(harness, trial, coverage, showing);
}

// The body of every fuzz target.
#include "fuzzers/harness.h"

#include "base/clock.h"
#include "base/file.h"
#include "judge/steps.h"
#include "spirv/tools.h"

#include <stdlib.h>

// Validating costs as much as translating, so a campaign validates a sample, and everything for a while once the sample
// has held an invalid module.
enum { VALIDATION_PERIOD = 64, SUSPICION = 128, HEADER_SIZE = 20, IGNORED_SIZE_LIMIT = 1 << 20 };

// Seconds for the solver. A query that it does not answer at once is worth less than the hundreds of executions that it
// would displace, so it gets the longer time only while slow modules have taken less than their share.
#define SOLVER_SECONDS 0.02
#define HASTY_SOLVER_SECONDS 0.001
#define SLOW_SHARE 0.05
// A module is slow if judging it takes this many times as long as translating it, and this many seconds more.
#define SLOW_FACTOR 3
#define SLOW_MARGIN 0.001

static void enter(const Harness *harness, Phase phase) {
    if (harness->recorder.board)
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
    *harness = (Harness){0};
    TargetSettings *settings = &harness->settings;
    if (!target_settings_read(&harness->lasting, settings, error) ||
        !board_join(&harness->recorder.board, &harness->recorder.seat, error) ||
        (!harness->recorder.board && !read_ignored_keys(harness, error)))
        return false;
    if (!settings->translator) {
        // A fuzzing service passes no settings, and moves the target together with the files beside it.
        const char *library = file_shipped(&harness->lasting, "libspirv-cross-c-shared.so");
        settings->translator =
            file_exists(library) ? arena_format(&harness->lasting, "lib:%s", library) : "spirv-cross";
    }
    harness->recorder.fixed = settings->fixed;
    harness->translator = translator_open(settings->translator, error);
    return harness->translator;
}

static bool validate(Harness *harness, const SpirvModule *module, Ruling *ruling) {
    Error error;
    enter(harness, PHASE_VALIDATOR);
    bool valid = spirv_validate(module, &error);
    enter(harness, PHASE_ORACLE);
    if (harness->recorder.board)
        harness->recorder.seat->tally.validated++;
    if (!valid) {
        *ruling = (Ruling){VERDICT_INVALID, .message = arena_format(&harness->scratch, "%s", error.message)};
        harness->suspicion = SUSPICION;
    }
    return valid;
}

static bool due_for_validation(Harness *harness) {
    if (!harness->recorder.board || harness->settings.byte_mutations)
        return true;
    if (harness->suspicion) {
        harness->suspicion--;
        return true;
    }
    return harness->recorder.seat->tally.executions % VALIDATION_PERIOD == 0;
}

static double cpu_seconds(void) {
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static void translate_and_judge(Harness *harness, const SpirvModule *module, Judgement *judgement) {
    bool hasty = harness->slow_seconds > SLOW_SHARE * harness->seconds;
    JudgeRequest request = {.module = module,
                            .options = harness->settings.fixed,
                            .strict = harness->settings.strict,
                            .quick = true,
                            .solver_seconds = hasty ? HASTY_SOLVER_SECONDS : SOLVER_SECONDS};
    if (!judge_admit(&harness->scratch, harness->translator, &request, judgement))
        return;
    double start = cpu_seconds();
    enter(harness, PHASE_TRANSLATOR);
    bool translated = judge_translate(&harness->scratch, harness->translator, &request, judgement);
    enter(harness, PHASE_ORACLE);
    if (!translated)
        return;
    double translating = cpu_seconds() - start;
    judge_rule(&harness->scratch, &request, judgement);
    double judging = cpu_seconds() - start - translating;
    harness->was_slow = judgement->ruling.step == STEP_SOLVER || judging > SLOW_FACTOR * translating + SLOW_MARGIN;
    harness->seconds += translating + judging;
    harness->slow_seconds += harness->was_slow ? judging : 0;
}

// Returns the module, or NULL if it is unreadable. `claimed` is set if the filer wants it.
static SpirvModule *judge_input(Harness *harness, const uint8_t *data, size_t size, Judgement *judgement,
                                Fault **claimed) {
    Error error;
    Ruling *ruling = &judgement->ruling;
    SpirvModule *module = spirv_read(&harness->scratch, data, size, &error);
    if (!module) {
        *ruling = (Ruling){VERDICT_INVALID, .message = "not readable as SPIR-V"};
        if (harness->recorder.board)
            harness->recorder.seat->tally.validated++;
        return NULL;
    }
    bool validated = due_for_validation(harness);
    if (validated && !validate(harness, module, ruling))
        return module;
    translate_and_judge(harness, module, judgement);
    if (!harness->recorder.board || !verdict_is_finding(ruling->verdict))
        return module;
    uint64_t key = board_hash(ruling->key, strlen(ruling->key));
    Fault *fault = recorder_claim(&harness->recorder, key, module, &judgement->options);
    if (fault && !validated && !validate(harness, module, ruling))
        recorder_withdraw(&harness->recorder);
    else
        *claimed = fault;
    return module;
}

static bool is_ignored(const Harness *harness, const char *key) {
    for (uint32_t i = 0; i < harness->ignored.count; i++)
        if (!strcmp(harness->ignored.items[i], key))
            return true;
    return false;
}

Execution harness_run(Harness *harness, const uint8_t *data, size_t size, const Coverage *coverage, Showing showing) {
    bool seed = showing == SHOW_ALL;
    const Recorder *recorder = &harness->recorder;
    coverage->features[0] = 1; // both engines give up on a target that shows no coverage at all
    if (size < HEADER_SIZE && !harness->settings.byte_mutations)
        return (Execution){0}; // an engine's own first input
    arena_reset(&harness->scratch);
    if (recorder->board)
        recorder_begin(recorder, PHASE_ORACLE, data, size);

    Judgement *judgement = arena_new(&harness->scratch, Judgement);
    const Ruling *ruling = &judgement->ruling;
    Fault *claimed = NULL;
    SpirvModule *module = judge_input(harness, data, size, judgement, &claimed);
    bool fit = verdict_exit_status(ruling->verdict) == 0 && !harness->was_slow;
    bool kept = fit || (seed && ruling->verdict != VERDICT_INVALID);
    if (kept && !harness->settings.no_feedback) {
        features_of_module(coverage->features, module, &judgement->options);
        if (judgement->msl)
            features_of_msl(coverage->features, judgement->msl);
    }
    if (recorder->board) {
        recorder_count(recorder, module, &judgement->options, ruling);
        if (claimed)
            recorder_offer(recorder, claimed, module, &judgement->options);
        recorder_cover(recorder, &harness->scratch, coverage, fit, showing == SHOW_NEWS);
        recorder_enter(recorder, PHASE_ENGINE);
    }
    // How often an edge ran mostly tells the module's size, and would fill the corpus with ever larger ones.
    uint8_t *edges = coverage->edges, most = kept;
    for (size_t i = 0, count = coverage->edge_count; i < count; i++)
        edges[i] = edges[i] < most ? edges[i] : most;
    if (kept && seed && harness->settings.no_feedback) // else an engine with no coverage keeps only one of the seeds
        coverage->features[board_hash(data, size) % FEATURE_COUNT] = 1;
    bool stops = !recorder->board && verdict_is_finding(ruling->verdict) && !is_ignored(harness, ruling->key);
    return (Execution){fit, stops ? ruling : NULL};
}

#include "triage/bisect.h"

#include "base/process.h"
#include "base/text.h"
#include "reduce/key_change.h"
#include "spirv/load.h"
#include "triage/record.h"

enum { FIRST_STEP_BACK = 8 };

typedef struct {
    Arena *arena;
    const BisectSettings *settings;
    Bisection *result;
    Vector(Trial) trials;
    Error *error;
} Search;

static const char *spec_of(Arena *arena, const char *pattern, const char *product) {
    static const char placeholder[] = "{product}";
    const char *word = text_starts_with(pattern, "cmd:") ? process_quote(arena, product) : product;
    Text spec = {arena};
    for (const char *found; (found = strstr(pattern, placeholder)); pattern = found + strlen(placeholder))
        text_format(&spec, "%.*s%s", (int)(found - pattern), pattern, word);
    text_append(&spec, pattern);
    return text_string(&spec);
}

// A refusal passes: the commit that first takes the module and gets it wrong has brought the fault.
static void classify(Search *it, const OracleResult *result, Trial *trial) {
    FaultKey *key = &it->result->key;
    trial->verdict = verdict_word(result->verdict);
    if (verdict_is_finding(result->verdict)) {
        bool is_first = !key->category;
        *key = is_first ? fault_key_copy(it->arena, result->key) : *key;
        bool is_it = fault_key_equal(*key, result->key);
        trial->outcome = is_it ? TRIAL_FAILS : key_may_hide(result->key, *key) ? TRIAL_SKIPPED : TRIAL_PASSES;
        trial->remark = is_first ? arena_format(it->arena, "looking for %s", key->text)
                        : is_it  ? NULL
                                 : arena_format(it->arena, "another fault, %s", result->key.text);
    } else if (verdict_is_proof(result->verdict)) {
        trial->outcome = TRIAL_PASSES;
    } else {
        trial->outcome = result->verdict == VERDICT_DECLINED ? TRIAL_PASSES : TRIAL_SKIPPED;
        trial->remark = arena_format(it->arena, "%s", result->message);
    }
}

// A product that cannot start fails just as one that refuses the module does.
static bool translates_anything(Worker *worker, Arena *arena) {
    static const char empty_kernel[] = "OpCapability Shader\n"
                                       "OpMemoryModel Logical GLSL450\n"
                                       "OpEntryPoint GLCompute %main \"main\"\n"
                                       "OpExecutionMode %main LocalSize 1 1 1\n"
                                       "%void = OpTypeVoid\n"
                                       "%type = OpTypeFunction %void\n"
                                       "%main = OpFunction %void None %type\n"
                                       "%start = OpLabel\n"
                                       "OpReturn\n"
                                       "OpFunctionEnd\n";
    const SpirvModule *module = spirv_load_bytes(arena, (Bytes){empty_kernel, strlen(empty_kernel)}, "", NULL, NULL);
    Judgement judgement = {0};
    if (module)
        worker_judge(worker, arena, &(JudgeRequest){module, .translate_only = true}, &judgement);
    return judgement.msl != NULL;
}

static bool judge(Search *it, const char *product, Trial *trial) {
    const BisectSettings *settings = it->settings;
    Error error;
    Worker *worker = worker_start(spec_of(it->arena, settings->translator, product), settings->timeout, &error);
    if (!worker) {
        trial->remark = arena_format(it->arena, "%s", error.message);
        return true;
    }
    Arena scratch = {0};
    Judgement judgement;
    worker_watch(worker, settings->interrupted);
    worker_judge(worker, &scratch, &settings->request, &judgement);
    classify(it, &judgement.result, trial);
    if (judgement.result.verdict == VERDICT_DECLINED && !translates_anything(worker, &scratch)) {
        trial->outcome = TRIAL_SKIPPED;
        trial->remark = arena_format(it->arena, "it fails on an empty kernel too: %s", trial->remark);
    }
    worker_stop(worker);
    bool is_valid = judgement.result.verdict != VERDICT_INVALID;
    if (!is_valid)
        error_set(it->error, "the module is invalid: %s", judgement.result.message);
    arena_free(&scratch);
    return is_valid;
}

static const Trial *find_trial(const Search *it, const char *id) {
    for (const Trial *trial = it->trials.items; trial < vector_end(&it->trials); trial++)
        if (strcmp(trial->commit.id, id) == 0)
            return trial;
    return NULL;
}

static bool try_commit(Search *it, const char *id, uint32_t left, Trial *trial) {
    const BisectSettings *settings = it->settings;
    if (find_trial(it, id))
        return *trial = *find_trial(it, id), true;
    *trial = (Trial){.outcome = TRIAL_SKIPPED, .verdict = "not-built"};
    if (!revisions_describe(settings->revisions, id, &trial->commit, it->error))
        return false;
    BuildStatus status = BUILD_DONE;
    if (!revisions_kept(settings->revisions, id)) {
        settings->building(&trial->commit, left, settings->context);
        status = revisions_build(settings->revisions, id, it->error);
        it->result->builds++;
    }
    if (status == BUILD_FAILED)
        trial->remark = arena_format(it->arena, "%s", it->error->message);
    if (status == BUILD_ERROR || (status == BUILD_DONE && !judge(it, revisions_kept(settings->revisions, id), trial)) ||
        *settings->interrupted)
        return false;
    vector_push(it->arena, &it->trials, *trial);
    settings->tried(trial, settings->context);
    return true;
}

static BisectStatus refuse_end(Search *it, const Trial *end) {
    error_set(it->error, "cannot tell whether %.8s has the fault: %s", end->commit.id, end->remark);
    return strcmp(end->verdict, "not-built") == 0 ? BISECT_ERROR : BISECT_UNDECIDED;
}

// Goes back along first parents, twice as far each time, until a commit is unlike the newer end.
static BisectStatus find_older_end(Search *it) {
    Bisection *result = it->result;
    Strings line;
    if (!revisions_first_parents(it->settings->revisions, result->first.commit.id, &line, it->error))
        return BISECT_ERROR;
    for (uint32_t back = 0, step = FIRST_STEP_BACK; back + 1 < line.count;) {
        uint32_t next = back + 1, goal = back + step < line.count ? back + step : line.count - 1;
        while (next < goal && !revisions_kept(it->settings->revisions, line.items[next]))
            next++;
        step *= next == goal ? 2 : 1;
        back = next;
        Trial trial;
        if (!try_commit(it, line.items[back], 0, &trial))
            return BISECT_ERROR;
        if (trial.outcome == result->first.outcome) {
            result->first = trial;
        } else if (trial.outcome != TRIAL_SKIPPED) {
            result->before = trial;
            return BISECT_NAMED;
        }
    }
    error_set(it->error, "no commit that was tried %s the fault; name one with --old",
              result->is_fix ? "has" : "is free of");
    return BISECT_UNDECIDED;
}

static BisectStatus try_older_end(Search *it) {
    const BisectSettings *settings = it->settings;
    Bisection *result = it->result;
    if (!revisions_is_ancestor(settings->revisions, settings->older, settings->newer)) {
        error_set(it->error, "%.8s is not an ancestor of %.8s", settings->older, settings->newer);
        return BISECT_ERROR;
    }
    if (!try_commit(it, settings->older, 0, &result->before))
        return BISECT_ERROR;
    if (result->before.outcome == TRIAL_SKIPPED)
        return refuse_end(it, &result->before);
    if (result->before.outcome != result->first.outcome)
        return BISECT_NAMED;
    error_set(it->error, "%s %.8s %s %.8s %s the fault", result->is_fix ? "neither" : "both", settings->older,
              result->is_fix ? "nor" : "and", settings->newer, result->is_fix ? "has" : "have");
    return BISECT_UNDECIDED;
}

// A kept build costs nothing, so it comes before the commit that splits the range best. NULL if all were skipped.
static const char *pick(const Search *it, Strings candidates) {
    const char *best = NULL;
    for (uint32_t i = 0; i < candidates.count; i++) {
        const char *id = candidates.items[i];
        const Trial *tried = find_trial(it, id);
        if ((tried && tried->outcome == TRIAL_SKIPPED) || strcmp(id, it->result->first.commit.id) == 0)
            continue;
        if (revisions_kept(it->settings->revisions, id))
            return id;
        best = best ? best : id;
    }
    return best;
}

static BisectStatus list_candidates(Search *it) {
    Bisection *result = it->result;
    if (!revisions_between(it->settings->revisions, result->before.commit.id, result->first.commit.id, false,
                           &result->candidates, it->error))
        return BISECT_ERROR;
    error_set(it->error, "skipped commits leave %u that may be the one", result->candidates.count);
    return BISECT_UNDECIDED;
}

// Only descendants of the older end are tried: a branch that forked before the fault came is free of it, and has not
// mended it. It ends with `before` as a parent of `first`.
static BisectStatus narrow(Search *it) {
    Bisection *result = it->result;
    Strings left;
    while (revisions_between(it->settings->revisions, result->before.commit.id, result->first.commit.id, true, &left,
                             it->error)) {
        const char *id = pick(it, left);
        if (!id)
            return left.count > 1 ? list_candidates(it) : BISECT_NAMED;
        Trial trial;
        if (!try_commit(it, id, left.count, &trial))
            break;
        if (trial.outcome != TRIAL_SKIPPED)
            *(trial.outcome == result->first.outcome ? &result->first : &result->before) = trial;
    }
    return BISECT_ERROR;
}

// If `first` merges a branch on which the change came about, that branch becomes the range.
static BisectStatus enter_branch(Search *it, bool *has_entered) {
    Bisection *result = it->result;
    Strings parents;
    if (!revisions_parents(it->settings->revisions, result->first.commit.id, &parents, it->error))
        return BISECT_ERROR;
    for (uint32_t i = 0; i < parents.count && !*has_entered; i++) {
        Trial tip, fork;
        const char *fork_id = revisions_fork_point(it->settings->revisions, result->before.commit.id, parents.items[i]);
        if (!fork_id)
            continue;
        if (!try_commit(it, parents.items[i], 1, &tip))
            return BISECT_ERROR;
        if (tip.outcome == result->before.outcome)
            continue;
        if (!try_commit(it, fork_id, 1, &fork))
            return BISECT_ERROR;
        if (tip.outcome == TRIAL_SKIPPED || fork.outcome == TRIAL_SKIPPED)
            return list_candidates(it);
        *has_entered = fork.outcome == result->before.outcome;
        if (*has_entered) {
            result->before = fork;
            result->first = tip;
        }
    }
    return BISECT_NAMED;
}

BisectStatus bisect_run(Arena *arena, const BisectSettings *settings, Bisection *result, Error *error) {
    *result = (Bisection){settings->key};
    Search search = {arena, settings, result, .error = error};
    if (!try_commit(&search, settings->newer, 0, &result->first))
        return BISECT_ERROR;
    if (result->first.outcome == TRIAL_SKIPPED)
        return refuse_end(&search, &result->first);
    result->is_fix = result->first.outcome == TRIAL_PASSES;
    BisectStatus status = settings->older ? try_older_end(&search) : find_older_end(&search);
    for (bool is_open = true; is_open && status == BISECT_NAMED;) {
        is_open = false;
        status = narrow(&search);
        if (status == BISECT_NAMED)
            status = enter_branch(&search, &is_open);
    }
    return status;
}

json_t *bisect_json(Arena *arena, const Bisection *result) {
    json_t *object = json_object();
    const char *const texts[][2] = {
        {"commit", result->first.commit.id},       {"date", result->first.commit.date},
        {"subject", result->first.commit.subject}, {"before", result->before.verdict},
        {"after", result->first.verdict},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        record_set(arena, object, texts[i][0], texts[i][1]);
    return object;
}

#include "reduce/fault.h"

// What a translation may take while a timeout is reduced. Each step that succeeds waits that long.
static const double SHORT_TIMEOUT = 0.25;

typedef struct {
    const FaultSettings *settings;
    const OracleResult *fault;
    Worker *worker;
    bool is_regression; // the baseline has no fault on the best module so far
    bool defined;       // the best module so far runs to its end on some input
    Effort effort;      // the least with which the best module so far fails
    bool takes_any;     // the reducer decides which keys may follow
    FaultKey key;       // of the latest module that failed
    Arena arena;
} FaultTest;

static void judge_with(Arena *arena, Worker *worker, const SpirvModule *module, bool strict, Effort effort,
                       Judgement *judgement) {
    static const double solver_seconds[] = {[EFFORT_NO_SOLVER] = 0.001, [EFFORT_BRIEF] = 0.1, [EFFORT_FULL] = 0};
    JudgeRequest request = {
        .module = module, .strict = strict, .quick = true, .solver_seconds = solver_seconds[effort]};
    worker_judge(worker, arena, &request, judgement);
    Verdict verdict = judgement->result.verdict;
    if (effort == EFFORT_FULL && (verdict == VERDICT_UNKNOWN || verdict == VERDICT_BOUNDED)) {
        request.quick = false;
        worker_judge(worker, arena, &request, judgement);
    }
}

OracleResult fault_judge(Arena *arena, Worker *worker, const SpirvModule *module, bool strict, Effort effort) {
    Judgement judgement;
    judge_with(arena, worker, module, strict, effort, &judgement);
    return judgement.result;
}

void fault_judge_fully(Arena *arena, Worker *worker, const SpirvModule *module, bool strict, Judgement *judgement) {
    judge_with(arena, worker, module, strict, EFFORT_FULL, judgement);
}

bool fault_is_same(const OracleResult *a, const OracleResult *b) {
    return verdict_is_finding(a->verdict) && a->verdict == b->verdict && fault_key_equal(a->key, b->key);
}

bool fault_is_shared(Arena *arena, Worker *worker, Worker *baseline, const SpirvModule *module, bool strict,
                     const OracleResult *fault) {
    OracleResult before = fault_judge(arena, baseline, module, strict, EFFORT_FULL);
    if (fault_is_same(&before, fault))
        return true;
    worker_renew(baseline);
    before = fault_judge(arena, baseline, module, strict, EFFORT_FULL);
    if (!verdict_is_finding(before.verdict))
        return false;
    if (fault_is_same(&before, fault))
        return true;
    worker_renew(worker);
    OracleResult own = fault_judge(arena, worker, module, strict, EFFORT_FULL);
    return fault_is_same(&before, &own);
}

static bool has_defined_input(Arena *arena, const SpirvModule *module) {
    Options options = {0};
    options_from_module(module, &options, NULL);
    return oracle_sample(arena, &(OracleRequest){.module = module, .target = options_target(arena, &options)}, 1,
                         NULL) != NULL;
}

static OracleResult judge(FaultTest *fault_test, Worker *worker, const SpirvModule *module, Effort effort) {
    worker_watch(worker, fault_test->settings->interrupted);
    OracleResult result = fault_judge(&fault_test->arena, worker, module, fault_test->settings->strict, effort);
    worker_watch(worker, NULL);
    return result;
}

static bool is_interrupted(const FaultTest *fault_test) {
    return fault_test->settings->interrupted && *fault_test->settings->interrupted;
}

// A judgement that was cut short is no pass.
static bool baseline_passes(FaultTest *fault_test, const SpirvModule *module) {
    Worker *baseline = fault_test->settings->baseline;
    return baseline && !verdict_is_finding(judge(fault_test, baseline, module, fault_test->effort).verdict) &&
           !is_interrupted(fault_test);
}

static void lower_effort(FaultTest *fault_test, const SpirvModule *best) {
    // Only a divergence can take the solver.
    if (fault_test->fault->verdict != VERDICT_DIVERGENT)
        fault_test->effort = EFFORT_NO_SOLVER;
    for (Effort effort = EFFORT_NO_SOLVER; effort < fault_test->effort; effort++) {
        OracleResult result = judge(fault_test, fault_test->worker, best, effort);
        if (fault_is_same(&result, fault_test->fault))
            fault_test->effort = effort;
    }
}

static bool has_fault(const SpirvModule *candidate, void *context) {
    FaultTest *fault_test = context;
    arena_reset(&fault_test->arena);
    OracleResult result = judge(fault_test, fault_test->worker, candidate, fault_test->effort);
    if (!(fault_test->takes_any ? verdict_is_finding(result.verdict) : fault_is_same(&result, fault_test->fault)))
        return false;
    bool is_regression = baseline_passes(fault_test, candidate);
    if (fault_test->is_regression && !is_regression)
        return false;
    // A witness is an input on which the module is defined. Other findings say nothing of that, and the oracle may not
    // be able to run the original: from the first module that it can run, every later one has to run too.
    bool defined = result.witness || (result.verdict == VERDICT_DIVERGENT && strcmp(result.kind, "strict") != 0) ||
                   has_defined_input(&fault_test->arena, candidate);
    if (fault_test->defined && !defined)
        return false;
    fault_test->defined = defined;
    fault_test->is_regression = is_regression;
    fault_test->key = result.key;
    if (!fault_test->takes_any)
        lower_effort(fault_test, candidate);
    return true;
}

static FaultKey latest_key(void *context) {
    return ((FaultTest *)context)->key;
}

static void tell_progress(const SpirvModule *best, uint32_t tests, void *context) {
    const FaultSettings *settings = ((FaultTest *)context)->settings;
    if (settings->progress)
        settings->progress(best, tests, settings->context);
}

typedef SpirvModule *Reduction(Arena *arena, const SpirvModule *module, const ReduceTest *test);

static SpirvModule *run_reduction(Arena *arena, const SpirvModule *module, const OracleResult *fault,
                                  const FaultSettings *settings, Reduction *reduction) {
    FaultTest fault_test = {
        settings,         fault, settings->worker, .effort = EFFORT_FULL, .takes_any = reduction == reduce_generalise,
        .key = fault->key};
    lower_effort(&fault_test, module);
    bool defined = fault_test.defined = has_defined_input(&fault_test.arena, module);
    bool is_regression = fault_test.is_regression = baseline_passes(&fault_test, module);
    ReduceTest test = {has_fault,
                       tell_progress,
                       &fault_test,
                       settings->interrupted,
                       .keeps_buffers = fault->verdict == VERDICT_DIVERGENT,
                       .key = latest_key};

    SpirvModule *result = NULL;
    bool is_timeout = fault->verdict == VERDICT_CRASH && !strcmp(fault->kind, "timeout");
    Worker *impatient = is_timeout && settings->spec ? worker_start(settings->spec, SHORT_TIMEOUT, NULL) : NULL;
    if (impatient) {
        fault_test.worker = impatient;
        result = reduction(arena, module, &test);
        worker_stop(impatient);
        fault_test.worker = settings->worker;
        // A translator that is slow, and not stuck, may finish the small module in its full time.
        if (!has_fault(result, &fault_test) && !is_interrupted(&fault_test))
            result = NULL;
        fault_test.defined = defined;
        fault_test.is_regression = is_regression;
        fault_test.key = fault->key;
    }
    if (!result)
        result = reduction(arena, module, &test);
    arena_free(&fault_test.arena);
    return result;
}

SpirvModule *fault_reduce(Arena *arena, const SpirvModule *module, const OracleResult *fault,
                          const FaultSettings *settings) {
    return run_reduction(arena, module, fault, settings, reduce_module);
}

SpirvModule *fault_generalise(Arena *arena, const SpirvModule *module, const OracleResult *fault,
                              const FaultSettings *settings) {
    return run_reduction(arena, module, fault, settings, reduce_generalise);
}

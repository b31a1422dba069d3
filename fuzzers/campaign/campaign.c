// The supervisor's loop. It does no fuzzing and no reducing itself, so it can always answer Ctrl-C and keep time.
#include "fuzzers/campaign/campaign.h"

#include "base/clock.h"
#include "fuzzers/campaign/folder.h"
#include "fuzzers/campaign/pool.h"
#include "fuzzers/campaign/triager.h"
#include "triage/findings.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 50 };

// In seconds.
#define PROGRESS_PERIOD 0.5
#define SAVE_PERIOD 1.0
#define STARTING_GRACE 5.0      // for the first module, however short the run
#define REDUCTION_PATIENCE 30.0 // while other new keys wait
#define SHORTEST_GRACE \
    2.0 // for the triager to take the new keys once the time is up: a tenth of it, within these bounds
#define LONGEST_GRACE 30.0
#define DECISIVE_GRACE 120.0 // while the exit status still depends on them
#define CONFIRMING_GRACE 5.0 // the least of a second such grace, to run the findings for real
#define PARTING_GRACE 1.0    // for an interrupted process to end

typedef struct {
    Arena *arena;
    Arena scratch; // holds `progress->statistics`
    const CampaignSettings *settings;
    CampaignProgress *progress;
    Statistics earlier; // of the runs before this one; its samples go on growing
    Sample last;        // the latest of those
    uint32_t stored;    // findings in the folder at the start
    uint64_t warm_up;   // the modules that it takes every worker to run the corpus
    const char *translator;
    SharedState *shared;
    Pool pool;
    Group triager;
    uint64_t filing; // as last seen, and since when
    double filing_since;
    uint32_t triager_deaths;
    uint32_t notices_read;
    bool knows_old_findings; // `progress` has those that were in the folder
    double start;
    double stop; // when the workers were stopped, or 0
    double shown;
    double saved;
} Supervisor;

static void add_messages(Arena *arena, Statistics *total, const Statistics *part) {
    for (uint32_t i = 0; i < part->messages.count; i++) {
        const MessageCount *item = &part->messages.items[i];
        statistics_count(arena, total, item->verdict, item->message, item->count);
    }
}

static void read_workers(Supervisor *supervisor, Arena *arena, Statistics *statistics) {
    *statistics =
        (Statistics){supervisor->translator, supervisor->settings->engine == ENGINE_AFL ? "afl" : "libfuzzer"};
    for (uint32_t i = 0; i < supervisor->shared->worker_count; i++) {
        const WorkerState *worker = &supervisor->shared->workers[i];
        tally_add(&statistics->tally, &worker->tally);
        for (const WorkerMessage *message = worker->messages; message < worker->messages + WORKER_MESSAGE_LIMIT;
             message++)
            if (message->count)
                statistics_count(arena, statistics, message->verdict, message->text, message->count);
    }
    statistics->tally.own_deaths += supervisor->triager_deaths + supervisor->pool.engine_deaths;
    // A worker may be killed between two of its counts.
    statistics->tally.executions = statistics->tally.unchanged;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        statistics->tally.executions += statistics->tally.verdicts[verdict];
    statistics_sort(statistics);
}

static void read_shared(Supervisor *supervisor, Arena *arena) {
    const SharedState *shared = supervisor->shared;
    CampaignProgress *progress = supervisor->progress;
    read_workers(supervisor, arena, &progress->statistics);
    uint64_t executions = progress->statistics.tally.executions;
    progress->statistics.seconds = (supervisor->stop ? supervisor->stop : clock_seconds()) - supervisor->start;
    progress->now = (Sample){progress->statistics.seconds,
                             executions,
                             shared->edges,
                             shared->features,
                             shared->corpus,
                             supervisor->knows_old_findings ? progress->findings.count : supervisor->stored};
    progress->total_executions = supervisor->earlier.tally.executions + executions;
    progress->keys = 0;
    progress->unreduced = shared->abandoned;
    for (const Fault *fault = shared->faults; fault < shared->faults + FAULT_LIMIT; fault++) {
        progress->keys += fault->filed || fault->state == FAULT_WAITING;
        progress->unreduced += !fault->filed && fault->state == FAULT_WAITING;
    }
    progress->unreproduced = shared->unreproduced;
    progress->unjudged = shared->unjudged;
    progress->unproved = shared->unproved;
    progress->has_replayed = shared->triager_ready || !supervisor->stored;
    progress->restarts = supervisor->pool.restarts;
}

static bool save(Supervisor *supervisor, Error *error) {
    const CampaignProgress *progress = supervisor->progress;
    Statistics *earlier = &supervisor->earlier;
    Sample sample = progress->now;
    sample.seconds += earlier->seconds;
    sample.executions = progress->total_executions;
    // Each run counts coverage afresh. Until it has been through the corpus, the last run's figures are the truer.
    if (progress->now.executions < supervisor->warm_up) {
        sample.edges = sample.edges > supervisor->last.edges ? sample.edges : supervisor->last.edges;
        sample.features = sample.features > supervisor->last.features ? sample.features : supervisor->last.features;
    }
    statistics_sample(supervisor->arena, earlier, sample);
    Statistics *total = arena_new(&supervisor->scratch, Statistics);
    *total = (Statistics){progress->statistics.translator,
                          progress->statistics.engine,
                          progress->runs,
                          sample.seconds,
                          earlier->tally,
                          .samples = {earlier->samples.items, earlier->samples.count}};
    tally_add(&total->tally, &progress->statistics.tally);
    add_messages(&supervisor->scratch, total, earlier);
    add_messages(&supervisor->scratch, total, &progress->statistics);
    return statistics_save(total, supervisor->shared->folder, error);
}

// A finding is announced again when a better repro takes the place of its first.
static bool revise_finding(CampaignProgress *progress, Notice notice) {
    for (Notice *finding = progress->findings.items; finding < vector_end(&progress->findings); finding++) {
        if (!strcmp(finding->signature, notice.signature)) {
            notice.found = finding->found;
            notice.old = finding->old;
            *finding = notice;
            return true;
        }
    }
    return false;
}

static void read_notices(Supervisor *supervisor) {
    CampaignProgress *progress = supervisor->progress;
    supervisor->knows_old_findings |= supervisor->shared->triager_ready; // read first: it is set after their notices
    while (supervisor->notices_read < supervisor->shared->notice_count) {
        Notice notice = supervisor->shared->notices[supervisor->notices_read++];
        notice.found = notice.old ? 0 : fmax(0, notice.found - supervisor->start);
        if (!notice.fixed && revise_finding(progress, notice))
            continue;
        if (notice.fixed)
            progress->fixed++;
        else
            vector_push(supervisor->arena, &progress->findings, notice);
        supervisor->settings->on_finding(&notice, supervisor->settings->context);
    }
}

static bool has_finding(const CampaignProgress *progress, const char *signature) {
    for (uint32_t i = 0; i < progress->findings.count; i++)
        if (!strcmp(progress->findings.items[i].signature, signature))
            return true;
    return false;
}

// For a triager that was stopped before it had replayed them: the old findings count as they are stored.
static bool read_old_findings(Supervisor *supervisor, Error *error) {
    const CampaignSettings *settings = supervisor->settings;
    Inventory inventory;
    if (!findings_as_stored(supervisor->arena, settings->folder, settings->target.strict, &inventory, error))
        return false;
    for (const Finding *finding = inventory.failing.items; finding < vector_end(&inventory.failing); finding++) {
        Notice notice = {
            .verdict = finding->verdict, .instructions = finding->instructions, .known = finding->known, .old = true};
        snprintf(notice.signature, sizeof notice.signature, "%s", finding->signature);
        snprintf(notice.title, sizeof notice.title, "%s", finding->title);
        snprintf(notice.key, sizeof notice.key, "%s", finding->key);
        snprintf(notice.kind, sizeof notice.kind, "%s", finding->kind);
        if (has_finding(supervisor->progress, notice.signature))
            continue;
        vector_push(supervisor->arena, &supervisor->progress->findings, notice);
        settings->on_finding(&notice, settings->context);
    }
    supervisor->knows_old_findings = true;
    return true;
}

static void run_triager(void *context) {
    const Supervisor *supervisor = context;
    // Its workers would close theirs too late if it is killed.
    setenv("TMPDIR", supervisor->pool.scratch.folder, true);
    putenv((char *)supervisor->pool.scratch.marker);
    triager_run(supervisor->shared, supervisor->settings);
    supervisor->shared->triager_done = true;
}

static bool has_enough(const Supervisor *supervisor) {
    return *supervisor->settings->interrupted || (supervisor->settings->stop_on_first && supervisor->shared->news);
}

// A triager that dies of a module is started again without it.
static bool tend_triager(Supervisor *supervisor, Error *error) {
    SharedState *shared = supervisor->shared;
    Group *triager = &supervisor->triager;
    if (!triager->leader || group_read(triager))
        return true;
    group_stop(triager);
    if (shared->triager_done)
        return true;
    if (!triager_set_aside(supervisor->arena, shared))
        return error_set(error, "mslfuzz crashed while it handled the findings in %s\n%s", shared->folder,
                         triager->tail);
    supervisor->triager_deaths++;
    return group_fork(triager, run_triager, supervisor, error);
}

// One slow reduction, of a hang for instance, must not hold up all the rest. The next run finishes it.
static void hurry_triager(Supervisor *supervisor, double now) {
    SharedState *shared = supervisor->shared;
    uint64_t filing = shared->filing;
    if (!filing || filing != supervisor->filing) {
        supervisor->filing = filing;
        supervisor->filing_since = now;
    } else if (now - supervisor->filing_since > REDUCTION_PATIENCE &&
               supervisor->progress->unreduced > !shared_fault(shared, filing)->filed) {
        shared->triager_hurried = 1;
    }
}

// Waits a moment, or until a child prints, and then does what is due.
static bool tick(Supervisor *supervisor, Error *error) {
    const CampaignSettings *settings = supervisor->settings;
    struct pollfd outputs[settings->jobs + 1];
    for (uint32_t i = 0; i <= settings->jobs; i++) {
        const Group *group = i < settings->jobs ? &supervisor->pool.members[i].group : &supervisor->triager;
        outputs[i] = (struct pollfd){group->leader ? group->output : -1, POLLIN};
    }
    poll(outputs, settings->jobs + 1, TICK_MILLISECONDS);
    while (waitpid(-1, NULL, WNOHANG) > 0) // the children of dead workers are handed to this process
        continue;
    read_notices(supervisor);
    if (!tend_triager(supervisor, error))
        return false;
    if (supervisor->shared->failed)
        return error_set(error, "%s", supervisor->shared->failure.message);
    double now = clock_seconds();
    hurry_triager(supervisor, now);
    if (now - supervisor->shown < PROGRESS_PERIOD)
        return true;
    supervisor->shown = now;
    arena_reset(&supervisor->scratch);
    read_shared(supervisor, &supervisor->scratch);
    settings->on_progress(supervisor->progress, settings->context);
    if (supervisor->stop || now - supervisor->saved < SAVE_PERIOD)
        return true;
    supervisor->saved = now;
    return save(supervisor, error);
}

static bool has_time_left(const Supervisor *supervisor) {
    double seconds = supervisor->settings->seconds, elapsed = clock_seconds() - supervisor->start;
    return seconds == 0 || elapsed < seconds || (!supervisor->progress->now.executions && elapsed < STARTING_GRACE);
}

static bool fuzz(Supervisor *supervisor, Error *error) {
    while (!has_enough(supervisor) && has_time_left(supervisor))
        if (!pool_tend(&supervisor->pool, error) || !tick(supervisor, error))
            return false;
    return true;
}

static void reap_all(void) {
    for (double deadline = clock_seconds() + PARTING_GRACE; clock_seconds() < deadline;) {
        pid_t child = waitpid(-1, NULL, WNOHANG);
        if (child < 0 && errno == ECHILD)
            return;
        if (child == 0)
            usleep(1000);
    }
}

static void stop_workers(Supervisor *supervisor) {
    SharedState *shared = supervisor->shared;
    pool_stop(&supervisor->pool);
    supervisor->stop = clock_seconds();
    Arena *arena = supervisor->arena;
    for (Fault *fault = shared->faults; fault < shared->faults + FAULT_LIMIT; fault++)
        if (fault->state == FAULT_WRITING &&
            file_exists(shared_path(arena, shared->folder, PENDING_FOLDER, fault->file)))
            fault->state = FAULT_WAITING;
    shared->triager_draining = true;
}

static bool holds_unknown_finding(const CampaignProgress *progress) {
    for (uint32_t i = 0; i < progress->findings.count; i++)
        if (!progress->findings.items[i].known)
            return true;
    return false;
}

static double grace_of(const CampaignSettings *settings, double least) {
    return fmin(fmax(settings->seconds / 10, least), LONGEST_GRACE);
}

static bool has_new_key_waiting(const SharedState *shared) {
    for (const Fault *fault = shared->faults; fault < shared->faults + FAULT_LIMIT; fault++)
        if (!fault->filed && fault->state == FAULT_WAITING)
            return true;
    return false;
}

static bool drain(Supervisor *supervisor, Error *error) {
    double grace = grace_of(supervisor->settings, SHORTEST_GRACE);
    while (supervisor->triager.leader && !has_enough(supervisor)) {
        bool decided = supervisor->shared->triager_ready &&
                       (holds_unknown_finding(supervisor->progress) || !has_new_key_waiting(supervisor->shared));
        if (clock_seconds() - supervisor->stop > (decided ? grace : DECISIVE_GRACE))
            break;
        if (!tick(supervisor, error))
            return false;
    }
    return true;
}

// Killing the triager loses nothing: findings are written in one step, and its module stays in pending/. But if the
// exit status depends on that module, it is better filed half reduced, for the next run to finish. Only a
// reduced module can be told to be known.
static void stop_triager(Supervisor *supervisor) {
    Group *triager = &supervisor->triager;
    read_notices(supervisor);
    if (triager->leader && !supervisor->settings->known && !holds_unknown_finding(supervisor->progress)) {
        supervisor->shared->triager_interrupted = true;
        supervisor->shared->triager_hurried = 1;
        for (double deadline = clock_seconds() + SHORTEST_GRACE; group_read(triager) && clock_seconds() < deadline;)
            usleep(1000);
    }
    group_stop(triager);
    read_notices(supervisor);
}

// A triager of its own does this, since the last may have been stopped in the middle of a reduction.
static bool confirm(Supervisor *supervisor, Error *error) {
    const CampaignSettings *settings = supervisor->settings;
    SharedState *shared = supervisor->shared;
    if (*settings->interrupted || settings->stop_on_first || !supervisor->progress->findings.count)
        return true;
    shared->filing = 0;
    shared->triager_done = false;
    shared->triager_confirming = true;
    bool sound = group_fork(&supervisor->triager, run_triager, supervisor, error);
    double deadline = clock_seconds() + grace_of(settings, CONFIRMING_GRACE);
    while (sound && supervisor->triager.leader && !*settings->interrupted && clock_seconds() < deadline)
        sound = tick(supervisor, error);
    group_stop(&supervisor->triager);
    if (sound && !shared->triager_done && !*settings->interrupted)
        settings->on_warning("the time for running the findings for real ran out; `mslfuzz triage` on this folder "
                             "takes as long as that needs",
                             settings->context);
    return sound;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static double children_cpu_seconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
}

// A run that sees less than the last one did must not throw away what that one needed.
static bool may_prune(const Supervisor *supervisor) {
    const Statistics *earlier = &supervisor->earlier;
    bool had_edges = false;
    for (uint32_t i = 0; i < earlier->samples.count; i++)
        had_edges |= earlier->samples.items[i].edges != 0;
    return !supervisor->settings->target.no_feedback && (supervisor->shared->edges || !had_edges);
}

static bool supervise(Supervisor *supervisor, Error *error) {
    CampaignProgress *progress = supervisor->progress;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    double cpu_before = children_cpu_seconds();
    bool sound = group_fork(&supervisor->triager, run_triager, supervisor, error) && fuzz(supervisor, error);
    stop_workers(supervisor);
    for (int i = 0; i < 20 && supervisor->settings->engine == ENGINE_AFL; i++) { // its targets are in other groups
        usleep(1000);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
    progress->cpu_seconds = children_cpu_seconds() - cpu_before;
    sound = sound && drain(supervisor, error);
    stop_triager(supervisor);
    if (!supervisor->shared->triager_ready)
        sound = read_old_findings(supervisor, sound ? error : NULL) && sound;
    sound = sound && confirm(supervisor, error);
    scratch_close(&supervisor->pool.scratch);
    reap_all();
    if (may_prune(supervisor))
        progress->pruned = folder_prune(supervisor->arena, supervisor->shared);
    folder_tidy(supervisor->arena, supervisor->shared);
    // First, since on a full disk it makes room for the statistics.
    file_remove(arena_format(supervisor->arena, "%s/" ENGINE_FOLDER, supervisor->shared->folder), NULL);
    read_shared(supervisor, supervisor->arena);
    return save(supervisor, sound ? error : NULL) && sound;
}

static bool store_path(char destination[PATH_MAX], const char *path, Error *error) {
    return !path || (file_make_folder(path, error) &&
                     (realpath(path, destination) || error_set(error, "cannot find %s: %s", path, strerror(errno))));
}

static bool run_locked(Supervisor *supervisor, Error *error) {
    const CampaignSettings *settings = supervisor->settings;
    Pool *pool = &supervisor->pool;
    Inventory inventory;
    if (!statistics_load(supervisor->arena, settings->folder, &supervisor->earlier, error) ||
        !findings_as_stored(supervisor->arena, settings->folder, settings->target.strict, &inventory, error))
        return false;
    supervisor->stored = inventory.failing.count;
    if (supervisor->earlier.samples.count)
        supervisor->last = vector_last(&supervisor->earlier.samples);
    SharedState *shared = shared_create(settings->jobs, &pool->shared_descriptor, error);
    if (!shared)
        return false;
    supervisor->shared = pool->shared = shared;
    pool->run = supervisor->earlier.runs + 1;
    bool sound = store_path(shared->folder, settings->folder, error) &&
                 store_path(shared->sample_folder, settings->sample_folder, error) &&
                 folder_prepare(supervisor->arena, settings, shared, &pool->largest, error);
    if (sound) {
        supervisor->progress->runs = pool->run;
        supervisor->warm_up = (uint64_t)shared->corpus * settings->jobs;
        sound = supervise(supervisor, error);
    }
    shared_destroy(shared, pool->shared_descriptor);
    return sound;
}

// Opening it here gives a clear message for a translator that will not load.
static const char *translator_name(Arena *arena, const char *spec, Error *error) {
    Worker *worker = worker_start(spec, 0, error);
    if (!worker)
        return NULL;
    const char *name = arena_format(arena, "%s", worker_translator_name(worker));
    worker_stop(worker);
    return name;
}

bool campaign_run(Arena *arena, const CampaignSettings *settings, CampaignProgress *progress, Error *error) {
    *progress = (CampaignProgress){0};
    Supervisor *supervisor = arena_new(arena, Supervisor);
    supervisor->arena = arena;
    supervisor->settings = settings;
    supervisor->progress = progress;
    supervisor->pool = (Pool){arena, settings};
    supervisor->start = supervisor->shown = clock_seconds();
    supervisor->translator = translator_name(arena, settings->target.translator, error);
    bool ready = supervisor->translator &&
                 (!settings->target.baseline || translator_name(arena, settings->target.baseline, error)) &&
                 pool_choose(&supervisor->pool, error);
    int lock = ready ? folder_lock(arena, settings, error) : -1;
    if (lock < 0)
        return false;
    bool sound = scratch_open(arena, &supervisor->pool.scratch, error) && run_locked(supervisor, error);
    scratch_close(&supervisor->pool.scratch);
    arena_free(&supervisor->scratch);
    close(lock);
    return sound;
}

// The supervisor's loop. It does no fuzzing and no reducing itself, so it can always answer Ctrl-C and keep time.
#include "fuzzers/campaign/campaign.h"

#include "base/clock.h"
#include "fuzzers/campaign/crew.h"
#include "fuzzers/campaign/filer.h"
#include "fuzzers/campaign/folder.h"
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
#define REDUCTION_PATIENCE 30.0 // while other new keys wait
#define SHORTEST_GRACE 2.0 // for the filer to take the new keys once the time is up: a tenth of it, within these bounds
#define LONGEST_GRACE 30.0
#define DECISIVE_GRACE 30.0  // while the exit status still depends on them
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
    Board *board;
    Crew crew;
    Group filer;
    uint64_t filing; // as last seen, and since when
    double filing_since;
    uint32_t filer_deaths;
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

static void read_seats(Supervisor *supervisor, Arena *arena, Statistics *statistics) {
    *statistics =
        (Statistics){supervisor->translator, supervisor->settings->engine == ENGINE_AFL ? "afl" : "libfuzzer"};
    for (uint32_t i = 0; i < supervisor->board->seat_count; i++) {
        const Seat *seat = &supervisor->board->seats[i];
        tally_add(&statistics->tally, &seat->tally);
        for (const SeatMessage *message = seat->messages; message < seat->messages + SEAT_MESSAGE_LIMIT; message++)
            if (message->count)
                statistics_count(arena, statistics, message->verdict, message->text, message->count);
    }
    statistics->tally.own_deaths += supervisor->filer_deaths + supervisor->crew.engine_deaths;
    // A worker may be killed between two of its counts.
    statistics->tally.executions = 0;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        statistics->tally.executions += statistics->tally.verdicts[verdict];
    statistics_sort(statistics);
}

static void read_board(Supervisor *supervisor, Arena *arena) {
    const Board *board = supervisor->board;
    CampaignProgress *progress = supervisor->progress;
    read_seats(supervisor, arena, &progress->statistics);
    uint64_t executions = progress->statistics.tally.executions;
    progress->statistics.seconds = (supervisor->stop ? supervisor->stop : clock_seconds()) - supervisor->start;
    progress->now = (Sample){progress->statistics.seconds,
                             executions,
                             board->edges,
                             board->features,
                             board->corpus,
                             supervisor->knows_old_findings ? progress->findings.count : supervisor->stored};
    progress->total_executions = supervisor->earlier.tally.executions + executions;
    progress->keys = progress->unreduced = 0;
    for (const Fault *fault = board->faults; fault < board->faults + FAULT_LIMIT; fault++) {
        progress->keys += fault->filed || fault->state == FAULT_WAITING;
        progress->unreduced += !fault->filed && fault->state == FAULT_WAITING;
    }
    progress->unreproduced = board->unreproduced;
    progress->restarts = supervisor->crew.restarts;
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
    return statistics_save(total, supervisor->board->folder, error);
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
    supervisor->knows_old_findings |= supervisor->board->filer_ready; // read first: it is set after their notices
    while (supervisor->notices_read < supervisor->board->notice_count) {
        Notice notice = supervisor->board->notices[supervisor->notices_read++];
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

// For a filer that was stopped before it had replayed them: the old findings count as they are stored.
static bool read_old_findings(Supervisor *supervisor, Error *error) {
    const CampaignSettings *settings = supervisor->settings;
    Holdings holdings;
    if (!findings_as_stored(supervisor->arena, settings->folder, settings->target.strict, &holdings, error))
        return false;
    for (const Finding *finding = holdings.failing.items; finding < vector_end(&holdings.failing); finding++) {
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

static void run_filer(void *context) {
    const Supervisor *supervisor = context;
    // What a killed process leaves there goes with the engine's folder.
    setenv("TMPDIR", arena_format(supervisor->arena, "%s/" ENGINE_FOLDER, supervisor->board->folder), true);
    filer_run(supervisor->board, supervisor->settings);
    supervisor->board->filer_done = true;
}

static bool has_enough(const Supervisor *supervisor) {
    return *supervisor->settings->interrupted || (supervisor->settings->stop_on_first && supervisor->board->news);
}

// A filer that dies of a module is started again without it.
static bool tend_filer(Supervisor *supervisor, Error *error) {
    Board *board = supervisor->board;
    Group *filer = &supervisor->filer;
    if (!filer->leader || group_read(filer))
        return true;
    group_stop(filer);
    if (board->filer_done)
        return true;
    if (!filer_set_aside(supervisor->arena, board))
        return error_set(error, "mslfuzz crashed while it handled the findings in %s\n%s", board->folder, filer->tail);
    supervisor->filer_deaths++;
    return group_fork(filer, run_filer, supervisor, error);
}

// One slow reduction, of a hang for instance, must not hold up all the rest. The next run finishes it.
static void hurry_filer(Supervisor *supervisor, double now) {
    Board *board = supervisor->board;
    uint64_t filing = board->filing;
    if (!filing || filing != supervisor->filing) {
        supervisor->filing = filing;
        supervisor->filing_since = now;
    } else if (now - supervisor->filing_since > REDUCTION_PATIENCE &&
               supervisor->progress->unreduced > !board_fault(board, filing)->filed) {
        board->filer_hurried = 1;
    }
}

// Waits a moment, or until a child prints, and then does what is due.
static bool tick(Supervisor *supervisor, Error *error) {
    const CampaignSettings *settings = supervisor->settings;
    struct pollfd outputs[settings->jobs + 1];
    for (uint32_t i = 0; i <= settings->jobs; i++) {
        const Group *group = i < settings->jobs ? &supervisor->crew.hands[i].group : &supervisor->filer;
        outputs[i] = (struct pollfd){group->leader ? group->output : -1, POLLIN};
    }
    poll(outputs, settings->jobs + 1, TICK_MILLISECONDS);
    while (waitpid(-1, NULL, WNOHANG) > 0) // dead workers' standbys are handed to this process
        continue;
    read_notices(supervisor);
    if (!tend_filer(supervisor, error))
        return false;
    if (supervisor->board->failed)
        return error_set(error, "%s", supervisor->board->failure.message);
    double now = clock_seconds();
    hurry_filer(supervisor, now);
    if (now - supervisor->shown < PROGRESS_PERIOD)
        return true;
    supervisor->shown = now;
    arena_reset(&supervisor->scratch);
    read_board(supervisor, &supervisor->scratch);
    settings->on_progress(supervisor->progress, settings->context);
    if (supervisor->stop || now - supervisor->saved < SAVE_PERIOD)
        return true;
    supervisor->saved = now;
    return save(supervisor, error);
}

static bool fuzz(Supervisor *supervisor, Error *error) {
    double seconds = supervisor->settings->seconds;
    while (!has_enough(supervisor) && (seconds == 0 || clock_seconds() - supervisor->start < seconds))
        if (!crew_tend(&supervisor->crew, error) || !tick(supervisor, error))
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
    Board *board = supervisor->board;
    crew_stop(&supervisor->crew);
    supervisor->stop = clock_seconds();
    Arena *arena = supervisor->arena;
    for (Fault *fault = board->faults; fault < board->faults + FAULT_LIMIT; fault++)
        if (fault->state == FAULT_WRITING && file_exists(board_path(arena, board->folder, PENDING_FOLDER, fault->hash)))
            fault->state = FAULT_WAITING;
    board->filer_draining = true;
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

static bool drain(Supervisor *supervisor, Error *error) {
    double grace = grace_of(supervisor->settings, SHORTEST_GRACE);
    while (supervisor->filer.leader && !has_enough(supervisor)) {
        bool decided = supervisor->board->filer_ready && holds_unknown_finding(supervisor->progress);
        if (clock_seconds() - supervisor->stop > (decided ? grace : DECISIVE_GRACE))
            break;
        if (!tick(supervisor, error))
            return false;
    }
    return true;
}

// Killing the filer loses nothing: findings are written in one step, and its module stays in pending/. But if the exit
// status depends on that module, it is better filed half reduced, for the next run to finish.
static void stop_filer(Supervisor *supervisor) {
    Group *filer = &supervisor->filer;
    read_notices(supervisor);
    if (filer->leader && !holds_unknown_finding(supervisor->progress)) {
        supervisor->board->filer_interrupted = true;
        supervisor->board->filer_hurried = 1;
        for (double deadline = clock_seconds() + SHORTEST_GRACE; group_read(filer) && clock_seconds() < deadline;)
            usleep(1000);
    }
    group_stop(filer);
    read_notices(supervisor);
}

// A filer of its own does this, since the last may have been stopped in the middle of a reduction.
static bool confirm(Supervisor *supervisor, Error *error) {
    const CampaignSettings *settings = supervisor->settings;
    Board *board = supervisor->board;
    if (*settings->interrupted || settings->stop_on_first || !supervisor->progress->findings.count)
        return true;
    board->filing = 0;
    board->filer_done = false;
    board->filer_confirming = true;
    bool sound = group_fork(&supervisor->filer, run_filer, supervisor, error);
    double deadline = clock_seconds() + grace_of(settings, CONFIRMING_GRACE);
    while (sound && supervisor->filer.leader && !*settings->interrupted && clock_seconds() < deadline)
        sound = tick(supervisor, error);
    group_stop(&supervisor->filer);
    if (sound && !board->filer_done && !*settings->interrupted)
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
    return !supervisor->settings->target.no_feedback && (supervisor->board->edges || !had_edges);
}

static bool supervise(Supervisor *supervisor, Error *error) {
    CampaignProgress *progress = supervisor->progress;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    double cpu_before = children_cpu_seconds();
    bool sound = group_fork(&supervisor->filer, run_filer, supervisor, error) && fuzz(supervisor, error);
    stop_workers(supervisor);
    for (int i = 0; i < 20 && supervisor->settings->engine == ENGINE_AFL; i++) { // its targets are in other groups
        usleep(1000);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
    progress->cpu_seconds = children_cpu_seconds() - cpu_before;
    sound = sound && drain(supervisor, error);
    stop_filer(supervisor);
    if (!supervisor->board->filer_ready)
        sound = read_old_findings(supervisor, sound ? error : NULL) && sound;
    sound = sound && confirm(supervisor, error);
    reap_all();
    if (may_prune(supervisor))
        progress->pruned = folder_prune(supervisor->arena, supervisor->board);
    // First, since on a full disk it makes room for the statistics.
    file_remove(arena_format(supervisor->arena, "%s/" ENGINE_FOLDER, supervisor->board->folder), NULL);
    read_board(supervisor, supervisor->arena);
    return save(supervisor, sound ? error : NULL) && sound;
}

static bool store_path(char destination[PATH_MAX], const char *path, Error *error) {
    return !path || (file_make_folder(path, error) &&
                     (realpath(path, destination) || error_set(error, "cannot find %s: %s", path, strerror(errno))));
}

static bool run_locked(Supervisor *supervisor, Error *error) {
    const CampaignSettings *settings = supervisor->settings;
    Crew *crew = &supervisor->crew;
    Holdings holdings;
    if (!statistics_load(supervisor->arena, settings->folder, &supervisor->earlier, error) ||
        !findings_as_stored(supervisor->arena, settings->folder, settings->target.strict, &holdings, error))
        return false;
    supervisor->stored = holdings.failing.count;
    if (supervisor->earlier.samples.count)
        supervisor->last = vector_last(&supervisor->earlier.samples);
    Board *board = board_create(settings->jobs, &crew->board_descriptor, error);
    if (!board)
        return false;
    supervisor->board = crew->board = board;
    crew->run = supervisor->earlier.runs + 1;
    bool sound = store_path(board->folder, settings->folder, error) &&
                 store_path(board->sample_folder, settings->sample_folder, error) &&
                 folder_prepare(supervisor->arena, settings, board, &crew->largest, error);
    if (sound) {
        supervisor->progress->runs = crew->run;
        supervisor->warm_up = (uint64_t)board->corpus * settings->jobs;
        sound = supervise(supervisor, error);
    }
    board_destroy(board, crew->board_descriptor);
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
    supervisor->crew = (Crew){arena, settings};
    supervisor->start = supervisor->shown = clock_seconds();
    supervisor->translator = translator_name(arena, settings->target.translator, error);
    bool ready = supervisor->translator && (!settings->baseline || translator_name(arena, settings->baseline, error)) &&
                 crew_choose(&supervisor->crew, error);
    int lock = ready ? folder_lock(arena, settings, error) : -1;
    if (lock < 0)
        return false;
    bool sound = run_locked(supervisor, error);
    arena_free(&supervisor->scratch);
    close(lock);
    return sound;
}

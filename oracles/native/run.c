#include "oracles/native/run.h"

#include "oracles/native/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// The start of the memory that parent and child share; the outcomes follow.
typedef struct {
    _Alignas(16) uint32_t done;
} Progress;

typedef struct {
    const Performer *performer;
    Runs runs;
    Progress *progress;
    Outcome **outcomes;
} Batch;

void run_set_timer(int timer, double seconds) {
    struct itimerval value = {.it_value = {(time_t)seconds, (suseconds_t)((seconds - (double)(time_t)seconds) * 1e6)}};
    setitimer(timer, &value, NULL);
}

_Noreturn static void perform_from(const Batch *batch, uint32_t first) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < SIGSYS; number++)
        signal(number, SIG_DFL);
    // Drivers chatter, and the parent's files are none of the child's business.
    int nowhere = open("/dev/null", O_RDWR);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        dup2(nowhere, descriptor);
    closefrom(STDERR_FILENO + 1);

    uint32_t end = batch->performer->share_child ? batch->runs.count : first + 1;
    for (uint32_t i = first; i < end; i++) {
        const Run *run = batch->runs.items[i];
        memcpy(batch->outcomes[i]->memory, run->setup->memory, run->setup->size);
        run_set_timer(ITIMER_REAL, batch->performer->timeout);
        batch->performer->perform(batch->performer->context, run, batch->outcomes[i]);
        batch->progress->done = i + 1;
    }
    _exit(0);
}

static void record_death(const Performer *performer, int status, Outcome *outcome) {
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome->status = number == SIGPROF ? RUN_HUNG : RUN_FAILED;
    if (number == SIGPROF)
        error_set(&outcome->error, "%s was still running at the time limit", performer->what);
    else if (number == SIGALRM)
        error_set(&outcome->error, "%s gave no answer in %g s", performer->what, performer->timeout);
    else
        error_set(&outcome->error, "%s died (%s)", performer->what, number ? strsignal(number) : "it exited");
}

// Returns the first run that is still to do.
static uint32_t supervise(const Batch *batch, uint32_t first) {
    batch->progress->done = first;
    pid_t child = fork();
    if (child == 0)
        perform_from(batch, first);
    if (child < 0) {
        error_set(&batch->outcomes[first]->error, "cannot start a process: %s", strerror(errno));
        return first + 1;
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    uint32_t done = batch->performer->share_child ? batch->progress->done : first;
    bool completed = WIFEXITED(status) && WEXITSTATUS(status) == 0 && batch->progress->done > first;
    if (completed || done == batch->runs.count)
        return batch->performer->share_child ? done : first + 1;
    record_death(batch->performer, status, batch->outcomes[done]);
    return done + 1;
}

static size_t outcome_size(const Run *run) {
    return (sizeof(Outcome) + run->setup->size + 15) / 16 * 16;
}

void run_isolated(Arena *arena, const Performer *performer, Runs runs) {
    size_t size = sizeof(Progress);
    for (uint32_t i = 0; i < runs.count; i++)
        size += outcome_size(runs.items[i]);
    char *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        for (uint32_t i = 0; i < runs.count; i++)
            runs.items[i]->message = "there is not enough memory for the runs";
        return;
    }
    Batch batch = {performer, runs, (Progress *)shared, arena_array(arena, Outcome *, runs.count)};
    char *next = shared + sizeof(Progress);
    for (uint32_t i = 0; i < runs.count; i++) {
        batch.outcomes[i] = (Outcome *)next;
        next += outcome_size(runs.items[i]);
    }
    for (uint32_t first = 0; first < runs.count;)
        first = supervise(&batch, first);
    for (uint32_t i = 0; i < runs.count; i++) {
        Run *run = runs.items[i];
        const Outcome *outcome = batch.outcomes[i];
        run->status = outcome->status;
        run->message =
            arena_string(arena, outcome->error.message, strnlen(outcome->error.message, sizeof outcome->error.message));
        if (run->status != RUN_FINISHED)
            continue;
        formats_narrow(run->setup, batch.outcomes[i]->memory);
        run->memory = arena_copy(arena, outcome->memory, run->setup->size);
    }
    munmap(shared, size);
}

// The parent's side of a worker: starting it, watching its time and memory, and explaining its death.
#include "worker/worker.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/scratch.h"
#include "base/text.h"
#include "spirv/tools.h"
#include "translator/crash.h"
#include "translator/elf.h"
#include "worker/steps.h"
#include "worker/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WATCH_MILLISECONDS = 20, LOG_LIMIT = 64 << 10 };

struct Worker {
    Arena arena;
    Strings arguments, environment;
    const char *name;
    double timeout;
    size_t memory_limit;
    pid_t child;  // 0 when there is none
    pid_t parent; // of that child; a copy of this process has to start its own
    int socket, log;
    Scratch scratch; // for a command, which has files and processes that a killed child cannot clear away
    const volatile sig_atomic_t *interrupted; // may be NULL
};

typedef enum { WAIT_MESSAGE, WAIT_DIED, WAIT_TIMED_OUT, WAIT_OUT_OF_MEMORY, WAIT_INTERRUPTED } Wait;

// Time limits count processor time, so that a busy machine makes no findings.
static Wait await(Worker *worker, Arena *arena, double seconds, Wire *wire) {
    double deadline = clock_seconds() + seconds * GUARD_PATIENCE, start = -1;
    while (poll(&(struct pollfd){worker->socket, POLLIN}, 1, WATCH_MILLISECONDS) <= 0) {
        if (worker->interrupted && *worker->interrupted)
            return WAIT_INTERRUPTED;
        double used = process_processor_seconds(worker->child);
        start = start < 0 ? used : start;
        if (process_resident_bytes(worker->child) > worker->memory_limit)
            return WAIT_OUT_OF_MEMORY;
        if (used - start > seconds || clock_seconds() > deadline)
            return WAIT_TIMED_OUT;
    }
    return wire_receive(wire, arena, worker->socket) ? WAIT_MESSAGE : WAIT_DIED;
}

// Ends the child, and returns the signal that it died of, if any. One that closed its socket is already on its way.
static int reap(Worker *worker, Wait cause) {
    for (int i = 0; cause == WAIT_DIED && i < 10000 && !process_has_ended(worker->child); i++)
        usleep(100);
    ProcessResult result;
    process_end(worker->child, &result);
    close(worker->socket);
    worker->child = 0;
    return result.signal;
}

// The end of what the child has printed since the last request.
static const char *read_log(const Worker *worker, Arena *arena) {
    off_t size = lseek(worker->log, 0, SEEK_END), start = size > LOG_LIMIT ? size - LOG_LIMIT : 0;
    char *log = arena_alloc(arena, LOG_LIMIT + 1);
    ssize_t length = pread(worker->log, log, LOG_LIMIT, start);
    for (ssize_t i = 0; i < length; i++)
        log[i] = log[i] ? log[i] : ' ';
    return log;
}

static bool launch(Worker *worker, Arena *arena, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "cannot start a worker: %s", strerror(errno));
    ProcessRequest request = {worker->arguments.items, worker->environment.items};
    pid_t child = process_start(arena, &request, (const int[]){ends[1], worker->log, worker->log}, error);
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return false;
    }
    worker->child = child;
    worker->parent = getpid();
    worker->socket = ends[0];

    Wire wire;
    Greeting greeting = {0};
    Wait wait = await(worker, arena, WORKER_ORACLE_SECONDS, &wire);
    if (wait == WAIT_MESSAGE)
        wire_greeting(&wire, &greeting);
    if (greeting.name && !greeting.failure) {
        worker->name = worker->name ? worker->name : arena_format(&worker->arena, "%s", greeting.name);
        return true;
    }
    int signal = reap(worker, wait);
    if (greeting.failure)
        return error_set(error, "%s", greeting.failure);
    const char *log = read_log(worker, arena);
    return error_set(error, "the worker ended while it loaded the translator: %.*s",
                     *log ? (int)strcspn(log, "\n") : 80,
                     *log     ? log
                     : signal ? strsignal(signal)
                              : "it gave no reason");
}

static void plan(Worker *worker, const char *spec, size_t megabytes) {
    Arena *arena = &worker->arena;
    const char *library = spec ? translator_library(arena, spec) : NULL;
    ElfNeeds needs = library ? elf_needs(arena, library) : (ElfNeeds){0};
    worker->memory_limit = (megabytes << 20) * (needs.sanitizers || needs.preload ? TRANSLATOR_SANITIZER_ROOM : 1);

    vector_push(arena, &worker->arguments,
                file_shipped(arena, needs.sanitizers ? "mslfuzz-worker-sanitize" : "mslfuzz-worker"));
    vector_push(arena, &worker->arguments, arena_format(arena, "%f", worker->timeout));
    if (spec)
        vector_push(arena, &worker->arguments, arena_format(arena, "%s", spec));
    vector_push(arena, &worker->arguments, NULL);

    vector_push(arena, &worker->environment, CRASH_ASAN_OPTIONS);
    vector_push(arena, &worker->environment, CRASH_UBSAN_OPTIONS);
    // SPIRV-Cross spends much of its time on small strings, which a larger thread cache serves faster.
    if (!getenv("GLIBC_TUNABLES"))
        vector_push(arena, &worker->environment, "GLIBC_TUNABLES=glibc.malloc.tcache_count=1024");
    if (needs.preload)
        vector_push(arena, &worker->environment, arena_format(arena, "LD_PRELOAD=%s", needs.preload));
    if (worker->scratch.folder)
        scratch_export(arena, &worker->scratch, &worker->environment);
    vector_push(arena, &worker->environment, NULL);
}

Worker *worker_start(const char *spec, double timeout, Error *error) {
    size_t megabytes = translator_megabytes(error);
    if (!megabytes)
        return NULL;
    Worker *worker = calloc(1, sizeof *worker);
    if (!worker) {
        error_set(error, "out of memory");
        return NULL;
    }
    worker->timeout = timeout > 0 ? timeout : TRANSLATOR_TIMEOUT;
    worker->log = -1;
    if (spec && text_starts_with(spec, "cmd:") && !scratch_open(&worker->arena, &worker->scratch, error)) {
        worker_stop(worker);
        return NULL;
    }
    plan(worker, spec, megabytes);
    worker->log = memfd_create("log", MFD_CLOEXEC);
    bool logged = worker->log >= 0 && fcntl(worker->log, F_SETFL, O_APPEND) == 0;
    if (logged ? launch(worker, &worker->arena, error) : error_set(error, "cannot start a worker: %s", strerror(errno)))
        return worker;
    worker_stop(worker);
    return NULL;
}

const char *worker_translator_name(const Worker *worker) {
    return worker->name;
}

// For the step after `progress`.
static double time_limit(const Worker *worker, Progress progress, const JudgeRequest *request) {
    if (progress == PROGRESS_NONE)
        return spirv_validator_guard(request->module).seconds;
    return progress == PROGRESS_ADMITTED ? worker->timeout : WORKER_ORACLE_SECONDS + 2 * request->solver_seconds;
}

static void explain_death(Worker *worker, Arena *arena, Wait cause, Progress progress, const JudgeRequest *request,
                          Judgement *judgement) {
    int signal = reap(worker, cause);
    if (cause == WAIT_INTERRUPTED) {
        judgement->result = (OracleResult){VERDICT_UNKNOWN, .message = "interrupted"};
        return;
    }
    Translation death;
    if (cause == WAIT_TIMED_OUT)
        crash_timeout(arena, worker->timeout, &death);
    else if (cause == WAIT_OUT_OF_MEMORY)
        crash_out_of_memory(arena, worker->memory_limit, &death);
    else
        crash_explain(arena, read_log(worker, arena), signal, &death);

    // SIGKILL and SIGTERM come from outside, and say nothing about the translator.
    bool stopped = cause == WAIT_DIED && (signal == SIGKILL || signal == SIGTERM);
    if (progress == PROGRESS_ADMITTED && !request->msl && !stopped) {
        judge_failure(arena, &death, judgement);
        return;
    }
    const char *part = progress == PROGRESS_NONE ? "the validator" : "the oracle", *message;
    if (stopped)
        message = "the worker was killed from outside";
    else if (cause == WAIT_TIMED_OUT)
        message =
            arena_format(arena, "%s ran out of time: the limit is %.0f s", part, time_limit(worker, progress, request));
    else if (cause == WAIT_OUT_OF_MEMORY)
        message =
            arena_format(arena, "%s needed more than the limit of %zu MB of memory", part, worker->memory_limit >> 20);
    else if (guard_tells_of_memory(read_log(worker, arena)))
        message = arena_format(arena, "%s ran out of memory", part);
    else if (progress == PROGRESS_NONE)
        message = arena_format(arena, "the validator died of this module%s",
                               strstr(death.key.text, "stack-overflow") ? ": it is nested too deeply" : "");
    else
        message = arena_format(arena, "%s died, which is a fault of mslfuzz and not of the translator (%s)", part,
                               death.key.text);
    judgement->result = (OracleResult){VERDICT_UNKNOWN, .message = message};
    judgement->log = death.log;
}

static void converse(Worker *worker, Arena *arena, const JudgeRequest *request, Judgement *judgement) {
    *judgement = (Judgement){.options = request->options};
    if (worker->child && worker->parent != getpid()) {
        close(worker->socket);
        worker->child = 0;
    }
    if (worker->child && process_has_ended(worker->child))
        reap(worker, WAIT_DIED);
    // What a translator has leaked on earlier modules must not count against this one.
    if (worker->child && process_resident_bytes(worker->child) > worker->memory_limit / 2)
        reap(worker, WAIT_OUT_OF_MEMORY);
    Error error;
    bool ready =
        ftruncate(worker->log, 0) == 0 || error_set(&error, "cannot clear the worker's log: %s", strerror(errno));
    if (!ready || (!worker->child && !launch(worker, arena, &error))) {
        judgement->result = (OracleResult){VERDICT_UNKNOWN, .message = arena_format(arena, "%s", error.message)};
        return;
    }

    Wire wire = wire_writer(arena);
    JudgeRequest copy = *request;
    wire_request(&wire, &copy, NULL);
    Wait wait = wire_send(&wire, worker->socket) ? WAIT_MESSAGE : WAIT_DIED;
    Progress progress = PROGRESS_NONE;
    while (wait == WAIT_MESSAGE && progress != PROGRESS_DONE) {
        wait = await(worker, arena, time_limit(worker, progress, request), &wire);
        if (wait != WAIT_MESSAGE)
            break;
        Progress next = progress;
        Judgement received = *judgement;
        wire_progress(&wire, &next, &received);
        if (wire.broken || next <= progress || next > PROGRESS_DONE) {
            wait = WAIT_DIED;
        } else {
            progress = next;
            *judgement = received;
        }
    }
    if (wait != WAIT_MESSAGE)
        explain_death(worker, arena, wait, progress, request, judgement);
}

void worker_judge(Worker *worker, Arena *arena, const JudgeRequest *request, Judgement *judgement) {
    converse(worker, arena, request, judgement);
    if (judgement->result.verdict != VERDICT_CRASH || worker->child)
        return;
    // The child died before it could tell whether Vulkan allows the module, so the next one is asked.
    JudgeRequest question = {request->module, request->entry, request->options, .vet_only = true};
    Judgement answer;
    converse(worker, arena, &question, &answer);
    if (answer.result.verdict == VERDICT_INVALID)
        judgement->result = answer.result;
}

bool judgement_is_same_translation(const Judgement *left, const Judgement *right) {
    if (left->msl || right->msl)
        return left->msl && right->msl && !strcmp(left->msl, right->msl) &&
               options_get(&left->options, OPTION_VERSION) == options_get(&right->options, OPTION_VERSION);
    Verdict verdict = left->result.verdict;
    return verdict == right->result.verdict && (verdict == VERDICT_DECLINED || verdict == VERDICT_CRASH) &&
           fault_key_equal(left->result.key, right->result.key);
}

void worker_renew(Worker *worker) {
    if (worker->child && worker->parent == getpid())
        reap(worker, WAIT_MESSAGE);
}

void worker_watch(Worker *worker, const volatile sig_atomic_t *interrupted) {
    if (worker)
        worker->interrupted = interrupted;
}

void worker_stop(Worker *worker) {
    if (!worker)
        return;
    if (worker->child)
        reap(worker, WAIT_MESSAGE);
    close(worker->log);
    scratch_close(&worker->scratch);
    arena_free(&worker->arena);
    free(worker);
}

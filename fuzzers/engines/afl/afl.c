// The AFL++ target: persistent, with the translator loaded before the fork server starts.
// Only the translator is to be instrumented, so this file is not built by AFL++'s compiler, and it calls the runtime as
// that compiler's __AFL_INIT() and __AFL_LOOP() would.
#include "fuzzers/engines/death.h"
#include "fuzzers/engines/harness.h"

#include "base/file.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/shm.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern uint8_t *__afl_area_ptr, *__afl_fuzz_ptr;
extern uint32_t *__afl_fuzz_len;
extern int __afl_sharedmem_fuzzing;
int __afl_sharedmem_fuzzing = 1;
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned executions);
void __sanitizer_cov_trace_pc_guard_init(uint32_t *first, uint32_t *end);
// NOLINTEND(bugprone-reserved-identifier)

enum { EXECUTIONS_A_PROCESS = 100000 };

// afl-fuzz looks for these in the program's file.
static const char *const signatures[] __attribute__((used)) = {"##SIG_AFL_PERSISTENT##", "##SIG_AFL_DEFER_FORKSRV##"};

static Harness harness;
static uint32_t guards[FEATURE_COUNT];

// Without afl-fuzz to say so, the runtime would count the fork server as started before main(), and refuse the
// translator.
static __attribute__((constructor(101))) void defer_fork_server(void) {
    setenv("__AFL_DEFER_FORKSRV", "1", true);
}

static void run(const void *data, size_t size) {
    Coverage coverage = {__afl_area_ptr, guards[0], __afl_area_ptr + guards[0]};
    __afl_area_ptr[0] = 0; // the runtime's sign of life is no edge
    Execution execution = harness_run(&harness, data, size, &coverage, SHOW_FIT);
    if (execution.finding)
        death_by_finding(execution.finding);
}

static void run_file(const char *path) {
    Arena arena = {0};
    Bytes bytes;
    Error error;
    if (!file_read(&arena, path, INPUT_LIMIT, &bytes, &error))
        death_by_error(&error);
    run(bytes.data, bytes.size);
    arena_free(&arena);
}

// A campaign's processes are killed outright, which would leave afl-fuzz's System V segments behind. A segment that is
// marked for removal stays usable until its last user is gone.
static void release_segment(const char *variable) {
    const char *id = getenv(variable);
    if (id)
        shmctl((int)strtol(id, NULL, 10), IPC_RMID, NULL);
}

int main(int count, char **arguments) {
    Error error;
    if (!harness_open(&harness, &error)) {
        if (harness.recorder.shared) // afl-fuzz hides what its target prints
            shared_fail(harness.recorder.shared, &error);
        death_by_error(&error);
    }
    // The features take the places in the map that follow the translator's edges.
    __sanitizer_cov_trace_pc_guard_init(guards, guards + FEATURE_COUNT);
    WorkerState *worker = harness.recorder.worker;
    if (worker) {
        release_segment("__AFL_SHM_ID");
        release_segment("__AFL_SHM_FUZZ_ID");
        death_watch(worker);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    __afl_manual_init();
    if (worker) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        recorder_take_over(&harness.recorder, &harness.scratch);
    }
    for (int i = 1; i < count; i++)
        run_file(arguments[i]);
    while (count == 1 && __afl_persistent_loop(EXECUTIONS_A_PROCESS)) {
        if (__afl_fuzz_ptr)
            run(__afl_fuzz_ptr, *__afl_fuzz_len);
        else
            run_file("-");
    }
    return 0;
}

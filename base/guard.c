#include "base/guard.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TASK_FAILED = 3 };

typedef struct {
    GuardedTask *task;
    const void *context;
} Call;

bool guard_tells_of_memory(const char *log) {
    return strstr(log, "std::bad_alloc") || strstr(log, "mslfuzz: out of memory");
}

bool guard_run(Arena *arena, Guard guard, ProcessRequest request, ProcessResult *result, Error *error) {
    request.timeout = guard.seconds * GUARD_PATIENCE;
    request.processor_seconds = guard.seconds;
    request.memory = guard.memory + (request.body ? process_resident_bytes(getpid()) : 0);
    if (!process_run(arena, &request, result, error))
        return false;
    if (result->out_of_memory)
        return error_set(error, "%s needed more than the limit of %zu MB of memory", guard.name, guard.memory >> 20);
    if (result->timed_out)
        return error_set(error, "%s needed more than the limit of %g s", guard.name, guard.seconds);
    if (!result->signal)
        return true;
    if (guard_tells_of_memory(result->errors.data))
        return error_set(error, "%s ran out of memory", guard.name);
    return error_set(error, "%s died of this input (%s)%s", guard.name, strsignal(result->signal),
                     result->signal == SIGSEGV ? ", as it does of very deep nesting" : "");
}

static int perform(const void *context) {
    const Call *call = context;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGSEGV, SIG_DFL);
    signal(SIGABRT, SIG_DFL);
    Arena arena = {0};
    Bytes output = {0};
    Error error = {""};
    bool done = call->task(&arena, call->context, &output, &error);
    output = done ? output : (Bytes){(const char *)&error, sizeof error};
    return !file_write_all(STDOUT_FILENO, output.data, output.size) ? 1 : done ? 0 : TASK_FAILED;
}

bool guard_call(Arena *arena, Guard guard, GuardedTask *task, const void *context, Bytes *output, Error *error) {
    ProcessRequest request = {(const char *[]){guard.name, NULL}, .body = perform, .context = &(Call){task, context}};
    ProcessResult result;
    if (!guard_run(arena, guard, request, &result, error))
        return false;
    if (result.status == TASK_FAILED && result.output.size == sizeof *error) {
        if (error)
            memcpy(error, result.output.data, sizeof *error);
        return false;
    }
    *output = result.output;
    return !result.status || error_set(error, "%s failed: %s", guard.name, result.errors.data);
}

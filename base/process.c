// Running a program with its three streams in memory, and splitting and quoting command lines.
#include "base/process.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_LIMIT = 64 << 20 };

static bool is_program(const char *path) {
    return access(path, X_OK) == 0 && !file_is_folder(path);
}

const char *process_find(Arena *arena, const char *program) {
    if (strchr(program, '/'))
        return is_program(program) ? program : NULL;
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin"; *folders; folders += *folders == ':') {
        int length = (int)strcspn(folders, ":");
        const char *path = arena_format(arena, "%.*s/%s", length ? length : 1, length ? folders : ".", program);
        if (is_program(path))
            return path;
        folders += length;
    }
    return NULL;
}

static const char *const *merged_environment(Arena *arena, const char *const *additions) {
    Strings merged = {0};
    for (const char *const *entry = additions; entry && *entry; entry++)
        vector_push(arena, &merged, *entry);
    uint32_t added = merged.count;
    for (char **entry = environ; *entry; entry++) {
        bool replaced = false;
        for (uint32_t i = 0; i < added; i++)
            replaced |= strncmp(*entry, merged.items[i], strcspn(merged.items[i], "=") + 1) == 0;
        if (!replaced)
            vector_push(arena, &merged, *entry);
    }
    vector_push(arena, &merged, NULL);
    return merged.items;
}

void process_tie_group(pid_t leader, int lifeline) {
    // The end of the pipe counts as input, and the signal for input is made SIGKILL.
    fcntl(lifeline, F_SETOWN, -leader);
    fcntl(lifeline, F_SETSIG, SIGKILL);
    fcntl(lifeline, F_SETFL, O_ASYNC);
}

// Runs in the child. A failure to start is sent up `report` as an errno.
static _Noreturn void become(const ProcessRequest *request, const char *const *environment, const int streams[3],
                             const int lifeline[2], int report) {
    setpgid(0, 0);
    if (lifeline) {
        process_tie_group(getpid(), fcntl(lifeline[0], F_DUPFD, 3)); // a copy that stays open in the program
        close(lifeline[1]);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    // Copies first, in case a stream already has the number of another.
    int copies[3];
    for (int i = 0; i < 3; i++)
        copies[i] = streams[i] < 0 ? -1 : fcntl(streams[i], F_DUPFD_CLOEXEC, 3);
    for (int i = 0; i < 3; i++)
        if (copies[i] >= 0)
            dup2(copies[i], i);
    if (request->body) {
        close(report);
        _exit(request->body(request->context));
    }
    execvpe(request->arguments[0], (char *const *)request->arguments, (char *const *)environment);
    int cause = errno;
    file_write_all(report, &cause, sizeof cause);
    _exit(127);
}

static pid_t start(Arena *arena, const ProcessRequest *request, const int streams[3], const int lifeline[2],
                   Error *error) {
    const char *const *environment = merged_environment(arena, request->environment);
    int report[2] = {-1, -1};
    pid_t child = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        become(request, environment, streams, lifeline, report[1]);
    int cause = child < 0 ? errno : 0;
    close(report[1]);
    while (child > 0 && read(report[0], &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    close(report[0]);
    if (!cause)
        return child;
    if (child > 0)
        process_end(child, &(ProcessResult){0});
    error_set(error, "cannot run %s: %s", request->arguments[0], strerror(cause));
    return -1;
}

pid_t process_start(Arena *arena, const ProcessRequest *request, const int streams[3], Error *error) {
    return start(arena, request, streams, NULL, error);
}

void process_end(pid_t child, ProcessResult *result) {
    kill(-child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result->status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

bool process_has_ended(pid_t child) {
    siginfo_t information = {0};
    return waitid(P_PID, child, &information, WEXITED | WNOHANG | WNOWAIT) != 0 || information.si_pid != 0;
}

double process_processor_seconds(pid_t process) {
    clockid_t clock;
    return clock_getcpuclockid(process, &clock) == 0 ? clock_read(clock) : 0;
}

size_t process_resident_bytes(pid_t process) {
    char path[64], figures[128] = "";
    snprintf(path, sizeof path, "/proc/%d/statm", process);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool known = descriptor >= 0 && read(descriptor, figures, sizeof figures - 1) > 0;
    close(descriptor);
    return known ? strtoull(figures + strcspn(figures, " "), NULL, 10) * (size_t)getpagesize() : 0;
}

// Past the limit a stream is still drained, so that the child does not block. False at its end.
static bool drain(int descriptor, Text *text) {
    char buffer[16384];
    ssize_t got = read(descriptor, buffer, sizeof buffer);
    if (got > 0 && text->length < STREAM_LIMIT)
        text_append_span(text, buffer, got);
    return got > 0 || (got < 0 && errno == EINTR);
}

static void collect(pid_t child, const ProcessRequest *request, const int descriptors[2], Text texts[2],
                    ProcessResult *result) {
    struct pollfd streams[2] = {{descriptors[0], POLLIN}, {descriptors[1], POLLIN}};
    double deadline = clock_seconds() + request->timeout;
    for (;;) {
        // A grandchild may hold the pipes open, so their end alone does not tell that the child is done.
        bool ended = process_has_ended(child), open = streams[0].fd >= 0 || streams[1].fd >= 0;
        struct timespec wait = {.tv_nsec = ended ? 0 : open ? 20000000 : 200000};
        int ready = ppoll(streams, 2, &wait, NULL);
        for (int i = 0; i < 2 && ready > 0; i++)
            if (streams[i].revents && !drain(streams[i].fd, &texts[i]))
                streams[i].fd = -1;
        if (ended && ready == 0)
            return;
        result->out_of_memory = request->memory && process_resident_bytes(child) > request->memory;
        if (result->out_of_memory)
            return;
        if ((request->timeout > 0 && clock_seconds() > deadline) || (request->interrupted && *request->interrupted) ||
            (!ended && request->processor_seconds > 0 &&
             process_processor_seconds(child) > request->processor_seconds)) {
            result->timed_out = !ended;
            return;
        }
    }
}

bool process_run(Arena *arena, const ProcessRequest *request, ProcessResult *result, Error *error) {
    *result = (ProcessResult){0};
    int input = memfd_create("input", MFD_CLOEXEC), output[2] = {-1, -1}, errors[2] = {-1, -1}, lifeline[2] = {-1, -1};
    pid_t child = -1;
    if (input >= 0 && file_write_all(input, request->input.data, request->input.size) &&
        lseek(input, 0, SEEK_SET) == 0 && pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0 &&
        pipe2(lifeline, O_CLOEXEC) == 0)
        child = start(arena, request, (const int[]){input, output[1], errors[1]}, lifeline, error);
    else
        error_set(error, "cannot run %s: %s", request->arguments[0], strerror(errno));
    close(input);
    close(lifeline[0]);
    close(output[1]);
    close(errors[1]);
    Text texts[2] = {{arena}, {arena}};
    if (child > 0) {
        collect(child, request, (const int[]){output[0], errors[0]}, texts, result);
        process_end(child, result);
    }
    close(output[0]);
    close(errors[0]);
    close(lifeline[1]);
    result->output = (Bytes){text_string(&texts[0]), texts[0].length};
    result->errors = (Bytes){text_string(&texts[1]), texts[1].length};
    return child > 0;
}

bool process_split(Arena *arena, const char *command, Strings *words, Error *error) {
    static const char blanks[] = " \t\r\n";
    for (const char *at = command + strspn(command, blanks); *at; at += strspn(at, blanks)) {
        Text word = {arena};
        char quote = 0;
        for (; *at && (quote || !strchr(blanks, *at)); at++) {
            if (quote ? *at == quote : *at == '\'' || *at == '"') {
                quote = quote ? 0 : *at;
                continue;
            }
            if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
                at++;
            text_append_span(&word, at, 1);
        }
        if (quote)
            return error_set(error, "a %c quote is not closed in: %s", quote, command);
        vector_push(arena, words, text_string(&word));
    }
    return true;
}

const char *process_quote(Arena *arena, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    Text quoted = {arena};
    text_append(&quoted, "'");
    for (; *word; word++) {
        if (*word == '\'')
            text_append(&quoted, "'\\''");
        else
            text_append_span(&quoted, word, 1);
    }
    text_append(&quoted, "'");
    return text_string(&quoted);
}

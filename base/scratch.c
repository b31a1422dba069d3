#include "base/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ENVIRONMENT_LIMIT = 4 << 20, MOST_ROUNDS = 200, ROUND_MICROSECONDS = 2000 };

// Returns whether there were any.
static bool kill_marked(const char *marker) {
    bool found = false;
    Arena arena = {0};
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes)); arena_reset(&arena)) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        Bytes environment;
        if (process > 0 &&
            file_read(&arena, arena_format(&arena, "/proc/%d/environ", process), ENVIRONMENT_LIMIT, &environment,
                      NULL) &&
            memmem(environment.data, environment.size, marker, strlen(marker)))
            found |= kill(process, SIGKILL) == 0;
    }
    if (processes)
        closedir(processes);
    arena_free(&arena);
    return found;
}

// It keeps standard error open, so whoever reads the owner's to its end has waited for the cleaning too.
static _Noreturn void watch(const Scratch *scratch, int socket) {
    setsid();
    signal(SIGTERM, SIG_IGN);
    dup2(socket, STDIN_FILENO);
    close(STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    while (read(STDIN_FILENO, &(char){0}, 1) < 0 && errno == EINTR)
        continue;
    // A process may start another, or write a file, until the moment that it dies.
    for (int i = 0; i < MOST_ROUNDS && (kill_marked(scratch->marker) || !file_remove(scratch->folder, NULL)); i++)
        usleep(ROUND_MICROSECONDS);
    _exit(0);
}

// The watcher is a grandchild, so that an owner which waits for all its children does not wait for it.
static bool start_watcher(const Scratch *scratch, int socket) {
    pid_t child = fork();
    if (child == 0) {
        pid_t watcher = fork();
        if (watcher == 0)
            watch(scratch, socket);
        _exit(watcher < 0);
    }
    int status = 1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

bool scratch_open(Arena *arena, Scratch *scratch, Error *error) {
    *scratch = (Scratch){0};
    const char *folder = file_temporary_folder(arena, error);
    if (!folder)
        return false;
    // Each has a variable of its own, so that one inside another marks its processes for both.
    Scratch made = {folder, arena_format(arena, "MSLFUZZ_SCRATCH_%d_%s=1", getpid(), strrchr(folder, '-') + 1)};
    int ends[2] = {-1, -1};
    bool started = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 && start_watcher(&made, ends[1]);
    if (started) {
        made.watcher = ends[0];
        *scratch = made;
    } else {
        error_set(error, "cannot start a process to watch %s: %s", folder, strerror(errno));
        close(ends[0]);
        file_remove(folder, NULL);
    }
    close(ends[1]);
    return started;
}

void scratch_export(Arena *arena, const Scratch *scratch, Strings *environment) {
    vector_push(arena, environment, arena_format(arena, "TMPDIR=%s", scratch->folder));
    vector_push(arena, environment, scratch->marker);
}

void scratch_close(Scratch *scratch) {
    if (!scratch->folder)
        return;
    shutdown(scratch->watcher, SHUT_WR);
    while (read(scratch->watcher, &(char){0}, 1) < 0 && errno == EINTR)
        continue;
    close(scratch->watcher);
    scratch->folder = NULL;
}

// Process groups tied to the supervisor.
#include "fuzzers/campaign/group.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOP_PATIENCE_MILLISECONDS = 2000 };

typedef struct {
    int lifeline[2];
    int output[2];
} Pipes;

static bool open_pipes(Pipes *pipes, Error *error) {
    *pipes = (Pipes){{-1, -1}, {-1, -1}};
    return (pipe2(pipes->lifeline, O_CLOEXEC) == 0 && pipe2(pipes->output, O_CLOEXEC) == 0) ||
           error_set(error, "cannot make a pipe: %s", strerror(errno));
}

static bool adopt(Group *group, pid_t leader, const Pipes *pipes) {
    *group = (Group){0};
    if (leader > 0) {
        process_tie_group(leader, pipes->lifeline[0]);
        fcntl(pipes->output[0], F_SETFL, O_NONBLOCK);
        *group = (Group){leader, pipes->lifeline[1], pipes->output[0]};
    } else {
        close(pipes->lifeline[1]);
        close(pipes->output[0]);
    }
    close(pipes->lifeline[0]);
    close(pipes->output[1]);
    return leader > 0;
}

bool group_start(Group *group, Arena *arena, const ProcessRequest *request, Error *error) {
    Pipes pipes;
    pid_t leader = -1;
    if (open_pipes(&pipes, error))
        leader = process_start(arena, request, (int[]){pipes.lifeline[0], pipes.output[1], pipes.output[1]}, error);
    return adopt(group, leader, &pipes);
}

bool group_fork(Group *group, void (*body)(void *context), void *context, Error *error) {
    Pipes pipes;
    pid_t leader = open_pipes(&pipes, error) ? fork() : -1;
    if (leader == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(pipes.lifeline[1]);
        dup2(pipes.output[1], STDOUT_FILENO);
        dup2(pipes.output[1], STDERR_FILENO);
        body(context);
        _exit(0);
    }
    if (leader < 0)
        error_set(error, "cannot start a process: %s", strerror(errno));
    else
        setpgid(leader, leader); // whichever of the two runs first
    return adopt(group, leader, &pipes);
}

bool group_read(Group *group) {
    for (;;) {
        size_t half = sizeof group->tail / 2;
        if (group->tail_length + 1 == sizeof group->tail) {
            group->tail_length -= half;
            memmove(group->tail, group->tail + half, group->tail_length + 1);
        }
        ssize_t got =
            read(group->output, group->tail + group->tail_length, sizeof group->tail - 1 - group->tail_length);
        if (got <= 0)
            return got < 0;
        group->tail_length += got;
        group->tail[group->tail_length] = '\0';
    }
}

void group_stop(Group *group) {
    if (!group->leader)
        return;
    // Once the pipe has ended, the group's id may be free for another's use.
    if (group_read(group))
        kill(-group->leader, SIGKILL);
    struct pollfd output = {group->output, POLLIN};
    while (group_read(group) && poll(&output, 1, STOP_PATIENCE_MILLISECONDS) != 0)
        continue;
    while (waitpid(-group->leader, NULL, 0) > 0 || errno == EINTR)
        continue;
    close(group->lifeline);
    close(group->output);
    group->leader = 0;
}

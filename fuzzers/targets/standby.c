// Forking and waking the standby.
#include "fuzzers/targets/standby.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

// A death loses what the engine has learnt since the copy was made, until it reads those corpus files back. So copies
// are made often while deaths are frequent, and seldom otherwise.
enum { FEWEST_CALLS = 16, COST_FACTOR = 20 };
#define CALM_PERIOD 1.0
#define CALM_AFTER 3.0

static bool is_due(const Standby *standby) {
    if (standby->calls < FEWEST_CALLS)
        return false;
    double now = clock_seconds(), age = now - standby->made;
    return age > CALM_PERIOD || (now - standby->woken < CALM_AFTER && age > COST_FACTOR * standby->cost);
}

bool standby_refresh(Standby *standby, bool now) {
    standby->calls++;
    if (standby->process && !now && !is_due(standby))
        return false;
    if (standby->process) {
        kill(standby->process, SIGKILL);
        close(standby->wake);
    }
    while (waitpid(-1, NULL, WNOHANG) > 0) // earlier standbys
        continue;
    *standby = (Standby){.woken = standby->woken};
    int wake[2];
    if (pipe2(wake, O_CLOEXEC) != 0)
        return false;
    double start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    pid_t child = fork();
    if (child == 0) {
        char nothing;
        close(wake[1]);
        while (read(wake[0], &nothing, 1) < 0 && errno == EINTR)
            continue;
        close(wake[0]);
        standby->woken = clock_seconds();
        return true;
    }
    close(wake[0]);
    if (child < 0) // without a standby, the supervisor starts the engine again
        close(wake[1]);
    else
        *standby =
            (Standby){child, wake[1], 0, clock_seconds(), clock_read(CLOCK_THREAD_CPUTIME_ID) - start, standby->woken};
    return false;
}

// Forking and waking the standby.
#include "fuzzers/engines/libfuzzer/standby.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

// Seconds. A death loses what the engine has learnt since the copy was made, but only until it reads those corpus files
// back, so copies can be rare.
#define PERIOD 10.0

bool standby_refresh(Standby *standby, bool now) {
    double time = clock_seconds();
    if (standby->process && !now && time - standby->made < PERIOD)
        return false;
    // A copy of a copy that has just woken is no fresher than that one was.
    if (standby->process) {
        standby->made = time;
        kill(standby->process, SIGKILL);
        close(standby->wake);
    }
    while (waitpid(-1, NULL, WNOHANG) > 0) // earlier standbys
        continue;
    *standby = (Standby){.made = standby->made};
    int wake[2];
    if (pipe2(wake, O_CLOEXEC) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        char nothing;
        close(wake[1]);
        while (read(wake[0], &nothing, 1) < 0 && errno == EINTR)
            continue;
        close(wake[0]);
        return true;
    }
    close(wake[0]);
    if (child < 0) // without a standby, the supervisor starts the engine again
        close(wake[1]);
    else
        *standby = (Standby){child, wake[1], standby->made};
    return false;
}

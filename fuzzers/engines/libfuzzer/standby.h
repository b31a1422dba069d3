// A sleeping copy of the process that takes over when it dies. libFuzzer would otherwise have to run its whole corpus
// again after each crash; this way a crash costs one fork.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Ready for use when zeroed.
typedef struct {
    pid_t process;
    int wake;    // the standby sleeps until this pipe closes
    double made; // when the state that it holds was current
} Standby;

// Makes a fresh copy if one is due, or if `now`. It returns false to the caller; if the caller later dies, it returns a
// second time, in the copy, with true.
bool standby_refresh(Standby *standby, bool now);

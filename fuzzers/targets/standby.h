// A sleeping copy of the process that takes over when it dies. libFuzzer would otherwise have to run its whole corpus
// again after each crash; this way a crash costs one fork.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Ready for use when zeroed.
typedef struct {
    pid_t process;
    int wake;       // the standby sleeps until this pipe closes
    uint32_t calls; // since the copy was made
    double made;
    double cost;  // seconds that making it took
    double woken; // when this process took over
} Standby;

// Makes a fresh copy if one is due, or if `now`. It returns false to the caller; if the caller later dies, it returns a
// second time, in the copy, with true.
bool standby_refresh(Standby *standby, bool now);

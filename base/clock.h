#pragma once

#include <time.h>

// Seconds on that clock; 0 if it cannot be read.
static inline double clock_read(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// Seconds since an arbitrary moment; never runs backwards.
static inline double clock_seconds(void) {
    return clock_read(CLOCK_MONOTONIC);
}

// Running modules on a Vulkan device.
#pragma once

#include "oracles/native/run.h"

// Pins each run's module and runs it once, on the first device whose name contains `name` (NULL for
// lavapipe). Vulkan is loaded only in a child process.
void device_run(Arena *arena, const char *name, Runs runs);

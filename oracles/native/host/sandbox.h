// Compiled MSL is native code, and its text may come from a stranger's bug report.
#pragma once

#include "base/error.h"

// From here on the process can compute, map memory, read files (to load a library) and exit. Every other system call
// fails or does nothing.
bool sandbox_enter(Error *error);

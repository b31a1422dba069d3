// The inputs of a triage: loose modules, and what fuzzing engines leave behind.
#pragma once

#include "base/file.h"

// Appends a file's own path, or for a folder the modules and the libFuzzer artifacts below it, damaged or not. Of an
// AFL++ folder it takes the crashes and the hangs, and not the queue. It leaves out what triage itself writes in `out`,
// unless `path` is in there.
bool artifacts_find(Arena *arena, const char *path, const char *out, Strings *paths, Error *error);
// Copies an input that is not a valid module to DIR/invalid, with the reason in a text file beside it.
bool artifacts_set_aside(const char *out, Bytes input, const char *path, const char *reason, Error *error);

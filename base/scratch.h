// A temporary folder that cannot outlast its owner, and neither can the processes that were given it. A watcher process
// removes both when the folder is closed or the owner ends in any way, `kill -9` included.
#pragma once

#include "base/file.h"

typedef struct {
    const char *folder; // NULL unless it is open
    // An environment entry. Processes inherit it, so it marks even those that leave their process group.
    const char *marker;
    int watcher; // a socket
} Scratch;

// Makes the folder under $TMPDIR.
bool scratch_open(Arena *arena, Scratch *scratch, Error *error);
// Appends the entries that give a child process the folder as $TMPDIR, and mark it.
void scratch_export(Arena *arena, const Scratch *scratch, Strings *environment);
// Returns once both are gone. Does nothing to one that is not open.
void scratch_close(Scratch *scratch);

// The known-findings file.
#pragma once

#include "spirv/load.h"
#include "triage/examples.h"

typedef struct {
    const char *name;  // its signature when it was listed, or its file
    const char *title; // when it was listed; NULL for a loose module, of which nothing was recorded
    const SpirvModule *repro;
    bool is_note; // it was listed as a finding only under --strict
    Vector(Example) examples;
} KnownFault;

typedef struct {
    Vector(KnownFault) faults;
    json_t *file; // holds their strings
} Known;

// Reads a known-findings file, or a folder of modules. `settings` may be NULL. Release it even if this fails.
bool known_load(Arena *arena, const char *path, const LoadSettings *settings, Known *known, Error *error);
void known_release(Known *known);
// The text of a file that lists those of DIR's records that are not fixed, and all of the file `earlier` unless that is
// NULL. NULL on failure.
const char *known_write(Arena *arena, const char *out, const json_t *records, const char *earlier, Error *error);

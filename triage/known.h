// Known faults. Each is stored as its repro and signed again when it is read, so the list outlives changes to the
// reducer and to the signatures.
#pragma once

#include "spirv/load.h"

#include <jansson.h>

typedef struct {
    const char *name; // its signature when it was listed, or its file
    const SpirvModule *repro;
    bool is_note; // it was listed as a finding only under --strict
} KnownFault;

typedef Vector(KnownFault) KnownFaults;

// Reads a known-findings file, or a folder of modules. Every repro is valid. `settings` may be NULL.
bool known_load(Arena *arena, const char *path, const LoadSettings *settings, KnownFaults *faults, Error *error);
// The text of a file that lists those of DIR's records that are not fixed. NULL on failure.
const char *known_write(Arena *arena, const char *out, const json_t *records, Error *error);

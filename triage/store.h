// Findings on disk. A finding's folder appears whole or not at all, and no original module is ever deleted: one that
// has to make way goes to DIR/originals. Nor is a file of the user's. Whoever writes holds the folder's lock.
#pragma once

#include "triage/record.h"

// Makes DIR and takes its lock, which lasts while the descriptor is open. -1 if another process keeps it.
int store_lock(const char *out, Error *error);
// Whether `path` is among what a run stores in DIR.
bool store_holds(Arena *arena, const char *out, const char *path);
// Whether a module that an earlier run stored is valid, with options that can be read.
bool store_is_fit(const SpirvModule *module, Error *error);
// DIR/findings/SIGNATURE
const char *store_folder(Arena *arena, const char *out, const char *signature);

typedef struct {
    const json_t *record;
    const SpirvModule *repro;
    const SpirvModule *original; // may be NULL
    const char *amber;           // may be NULL
} StoredFinding;

// Makes or replaces the folder of the record's signature.
bool store_write(const char *out, const StoredFinding *finding, Error *error);
// Rewrites only what comes from the record.
bool store_update(const char *out, const json_t *record, Error *error);

typedef struct {
    json_t *members;             // an object, which is released
    const char *about, *subject; // it holds only for a record whose member `about` is `subject`
} Annotation;

// Adds to the record in a finding's own folder. It is read under the lock, since a campaign may have rewritten it.
bool store_annotate(const char *folder, const Annotation *annotation, Error *error);
// `heir` is the signature of the finding that takes this one's place.
bool store_remove(const char *out, const char *signature, const char *heir, Error *error);
// An array of every record, in order of signature, which the caller releases. A folder with no finding.json is not a
// finding. NULL on failure.
json_t *store_load(const char *out, Error *error);

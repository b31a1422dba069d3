// A finding's record, stored as finding.json. It holds all that a report shows, so reports need no translator.
// docs/triage.md lists its members.
#pragma once

#include "worker/worker.h"

#include <jansson.h>

enum { RECORD_FORMAT = 1 };

// A translator under test.
typedef struct {
    const char *spec;
    Worker *worker;
    const char *library; // a hash of its file; NULL for any other translator
} Build;

typedef Vector(Build) Builds;

typedef struct {
    const SpirvModule *repro;
    uint32_t original_instructions;
    const char *signature;
    Strings needs;
    Builds builds;
    uint32_t build;    // the one that has the fault
    Worker *reference; // may be NULL
    bool strict;
    bool reduced;
    bool known;
} RecordSource;

// The record of a repro with that full judgement. It judges the repro's variants too. The caller releases it.
json_t *record_make(Arena *arena, const RecordSource *source, const Judgement *judgement);

Verdict record_verdict(const json_t *record);
// Its verdict, key and instruction, to compare other results with.
OracleResult record_fault(Arena *arena, const json_t *record);
// Whether it failed when it was last replayed.
bool record_fails(const json_t *record);
// Whether it is a finding only under --strict.
bool record_is_note(const json_t *record);
// Whether real execution has confirmed or contradicted it.
bool record_has_run(const json_t *record);
bool record_has_sought_glsl(const json_t *record);
// Takes over what an older record of the same repro and fault has learnt: the commits that bisection named; if the MSL
// is the same too, the results of real execution and of a Metal compiler; and if the library is, its GLSL and where to
// look.
void record_inherit(Arena *arena, json_t *record, const json_t *old);

// Leaves the member out if `value` is NULL.
void record_set(Arena *arena, json_t *record, const char *key, const char *value);
// The verdict and the oracle's account of it, under the names that `check --json` uses too.
void record_set_result(Arena *arena, json_t *record, const OracleResult *result);
// "" and 0 for a member that is missing or of another type, since anyone may have edited the file.
const char *record_text(const json_t *record, const char *key);
uint32_t record_number(const json_t *record, const char *key);
Strings record_strings(Arena *arena, const json_t *record, const char *key);
// An array of lines as one text.
const char *record_joined(Arena *arena, const json_t *record, const char *key);
json_t *record_array(Arena *arena, Strings strings);
// Without their line ends.
Strings record_lines(Arena *arena, const char *text);
// Indented JSON with a last line end.
const char *record_dump(Arena *arena, const json_t *record);
// Reads a JSON object whose `format` is at most `format`. NULL on failure. The caller releases it.
json_t *record_load(const char *path, uint32_t format, Error *error);

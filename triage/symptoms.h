// The other ways in which a finding's cause shows: a repro for each further key, kept in the finding's record. They are
// replayed with it, so one that turns out to have a cause of its own becomes a finding when this one is mended.
#pragma once

#include "triage/record.h"

// Whether the key is the record's own, or a symptom's.
bool symptoms_include(const json_t *record, const char *key);
// Whether the record has room for a repro with that key, and has none yet.
bool symptoms_lack(const json_t *record, const char *key);
void symptoms_add(Arena *arena, json_t *record, const SpirvModule *repro, const char *key, const char *title);
// Takes over those of a record that gives way to this one, that record's own repro, and its examples.
void symptoms_inherit(Arena *arena, json_t *record, const json_t *old, const SpirvModule *old_repro);
uint32_t symptoms_count(const json_t *record);
const json_t *symptoms_get(const json_t *record, uint32_t index);
const char *symptoms_assembly(Arena *arena, const json_t *record, uint32_t index);
// Its file, relative to the finding's folder.
const char *symptoms_path(Arena *arena, const json_t *record, uint32_t index);

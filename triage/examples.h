// An example is a minimal module that shows a fault, with what the translator made of it when it was recorded. A
// finding keeps one for each pattern in which it was met, and a known-findings file takes them over as its evidence.
#pragma once

#include "base/file.h"
#include "triage/pattern.h"
#include "triage/record.h"

// Its strings last as long as its JSON.
typedef struct {
    Pattern pattern;
    const json_t *json;
} Example;

// A translator, as the run asks it.
typedef struct {
    Worker *worker;
    bool strict;
    const char *library; // as in a Build
} Examiner;

const char *example_hash(Arena *arena, Bytes bytes);
Example example_read(Arena *arena, const json_t *json);
// NULL if it is not a valid module with one entry point.
const SpirvModule *example_module(Arena *arena, const json_t *json);
// Whether the judgement is of the recorded MSL, or has the recorded key and MSL with the recorded line.
bool example_fails_as_recorded(Arena *arena, const json_t *json, const Judgement *judgement);
// Whether it fails so, and each variant with another opcode, image or version that was proved then has no such fault.
bool example_holds(Arena *arena, const json_t *json, Examiner examiner);

// The record's array, which this adds if need be.
json_t *examples_of(json_t *record);
// Adds a failing module, unless one of the record's examples covers it. Returns whether it did.
bool examples_add(Arena *arena, json_t *record, Examiner examiner, const SpirvModule *module);
// Takes over those of a record that gives way to this one.
void examples_inherit(Arena *arena, json_t *record, const json_t *old);

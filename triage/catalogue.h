// The catalogue of faults that ships with mslfuzz: repros that describe themselves in their opening comments.
#pragma once

#include "triage/examples.h"

typedef struct {
    const char *path, *name;
    const char *summary;
    const char *brought_by; // the commit, where bisection showed the fault to be a regression; else NULL
    const char *tracker;    // of the translator whose fault it is
    Strings signatures;
    const char *key; // of its own fault, or the start of that
} CatalogueRow;

typedef Vector(CatalogueRow) Catalogue;

// Empty if there is none beside the program.
Catalogue catalogue_load(Arena *arena);
// Sets the record's `catalogue` to the rows that have its signature, and whose repro shows their fault with that
// translator. A translator that has a catalogue gets no row of another's.
void catalogue_mark(Arena *arena, Catalogue catalogue, json_t *record, Examiner examiner);

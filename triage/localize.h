// Where in the translator to look for a fault, by spectrum-based fault localization: the edges that every failing
// module runs and few passing ones do. It is a hint.
#pragma once

#include "triage/examples.h"

typedef struct Localizer Localizer;

// NULL unless the translator is a library with SanitizerCoverage's counters and line tables. The shipped seeds, and the
// corpus of that folder if it has one, are the passing modules that all faults share.
Localizer *localizer_open(Arena *arena, const char *spec, Worker *worker, const char *folder);
// Sets the record's `where_to_look`, which is empty for a translator that dies: its stack says more.
void localizer_add(Localizer *localizer, Arena *arena, json_t *record, const SpirvModule *repro,
                   const OracleResult *fault, bool strict);

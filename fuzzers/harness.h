// One execution of a fuzz target, whatever the engine: read, translate, judge, and tell the engine what was reached.
#pragma once

#include "fuzzers/recorder.h"
#include "fuzzers/settings.h"

typedef struct {
    Translator *translator;
    TargetSettings settings;
    Recorder recorder;   // its board is NULL outside a campaign
    Strings ignored;     // outside a campaign: fault keys that do not stop the target
    uint32_t suspicion;  // executions still to be validated because an invalid module was seen
    double seconds;      // of CPU, spent translating and judging
    double slow_seconds; // of those, on judging slow modules
    bool was_slow;       // the latest module that was judged
    Arena lasting;
    Arena scratch;
} Harness;

// How much of an input's coverage the engine gets to see. It keeps the inputs in which it sees something new.
typedef enum {
    SHOW_ALL,  // of any valid input: for seeds
    SHOW_FIT,  // none of a module that fails, gets no verdict or is slow to judge: its offspring would mostly do the
               // same
    SHOW_NEWS, // likewise, and in a campaign only what the corpus lacks, which saves the engine the search
} Showing;

typedef struct {
    bool fit;              // the input is worth breeding from
    const Ruling *finding; // outside a campaign, if the target should now abort; it lasts until the next execution
} Execution;

// Loads the translator, which is never unloaded. The settings come from the environment.
bool harness_open(Harness *harness, Error *error);
Execution harness_run(Harness *harness, const uint8_t *data, size_t size, const Coverage *coverage, Showing showing);

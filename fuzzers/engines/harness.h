// One execution of a fuzz target, whatever the engine: read, translate, judge, and tell the engine what was reached.
#pragma once

#include "base/file.h"
#include "fuzzers/engines/baseline.h"
#include "fuzzers/engines/recorder.h"
#include "fuzzers/engines/settings.h"

typedef struct {
    Translator *translator;
    TargetSettings settings;
    Recorder recorder;   // its shared state is NULL outside a campaign
    Baseline baseline;   // its spec is NULL unless the campaign has one
    Strings ignored;     // outside a campaign: fault keys that do not stop the target
    uint32_t suspicion;  // executions still to be validated because an invalid module was seen
    double opened;       // by clock_seconds()
    double slow_seconds; // spent since then on judging slow modules, outside a campaign
    FeatureSet features; // of the input that is being judged
    Arena lasting;
    Arena single; // for the trial of harness_run()
    Arena scratch;
} Harness;

// How much of an input's coverage the engine gets to see. It keeps the inputs in which it sees something new.
typedef enum {
    SHOW_ALL,  // of any valid input: for seeds
    SHOW_FIT,  // none of a module that fails, gets no verdict or is slow to judge: its mutants would mostly do the
               // same
    SHOW_NEWS, // likewise, and in a campaign only what the corpus lacks, which saves the engine the search
} Showing;

typedef struct {
    bool fit;        // the input is worth mutating
    bool is_new;     // in a campaign: it is fit, and reached something that the corpus had not
    uint64_t effort; // of the oracle
    const OracleResult
        *finding; // outside a campaign, if the target should now abort; it lasts until the next execution
} Execution;

// An input on its way through the harness. Set the first two members, and zero the rest.
typedef struct {
    Bytes input;
    const Origin *origin; // NULL unless the typed mutator made it in a campaign
    SpirvModule *module;  // NULL if it is unreadable
    Judgement judgement;
    bool validated, translated;
} Trial;

// Loads the translator, which is never unloaded. The settings come from the environment.
bool harness_open(Harness *harness, Error *error);
Execution harness_run(Harness *harness, const uint8_t *data, size_t size, const Coverage *coverage, Showing showing);
// The two halves of harness_run(). The trial lives in `arena`, and others may be translated before it is judged.
void harness_translate(Harness *harness, Arena *arena, Trial *trial);
Execution harness_judge(Harness *harness, Trial *trial, const Coverage *coverage, Showing showing);

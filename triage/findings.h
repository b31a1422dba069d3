// The findings folder: DIR/findings/SIGNATURE/ holds one fault, reduced and written up.
#pragma once

#include "judge/worker.h"

#include <signal.h>

typedef struct {
    const char *signature;
    const char *title; // one line
    const char *folder;
    const char *key;
    Verdict verdict;
    const char *kind;
    uint32_t instructions; // in the repro, the options string aside
    bool known;            // listed in the known-findings file, or shared with the baseline
} Finding;

typedef struct {
    const char *folder;     // DIR
    const char *translator; // its spec
    const char *known;      // a known-findings file, or NULL
    const char *baseline;   // the spec of a translator whose faults count as known, or NULL
    bool strict;
    const volatile sig_atomic_t *interrupted; // may be NULL; cuts a reduction short
} FindingsSettings;

typedef struct Findings Findings;

// Makes the folder, or loads the findings in it and replays them against this translator. NULL on failure.
Findings *findings_open(const FindingsSettings *settings, Error *error);
void findings_close(Findings *findings);

typedef enum { FILED_NEW, FILED_REPEAT, FILED_PASSES, FILED_INVALID, FILED_ERROR } Filed;

// Validates, replays, reduces and signs a module that carries its options, and writes a finding if its signature is
// new. `finding` is set for a new one and for a repeat.
Filed findings_add(Findings *findings, const SpirvModule *module, const Finding **finding, Error *error);
// Those that fail with this translator.
uint32_t findings_count(const Findings *findings);
const Finding *findings_get(const Findings *findings, uint32_t index);

// The findings folder: DIR/findings/SIGNATURE/ holds one fault, reduced and written up.
#pragma once

#include "worker/worker.h"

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
    bool reduced;          // false if the reduction was cut short; the next findings_open() finishes it
    uint32_t repeats;      // modules, after the first, that came to this finding since the folder was opened
    Strings builds;        // the repro's outcome with each translator: "fails", a verdict's word, or "not-run"
} Finding;

typedef Vector(Finding) FindingList;

typedef struct {
    const char *folder;     // DIR; NULL to store nothing, for findings_first_unknown()
    const char *translator; // its spec
    const char *known;      // a known-findings file, or NULL
    const char *baseline;   // the spec of a translator whose faults count as known, or NULL
    bool strict;
    bool no_glsl;
    const volatile sig_atomic_t *interrupted; // may be NULL; cuts a reduction short
    bool is_campaign;                         // the modules are random ones, and nobody's own
    bool abandons;                            // `interrupted` also ends a judgement, which then has no verdict
    Strings others;                           // specs of more translators, whose faults are findings too
    double timeout;                           // as for worker_start()
    void (*progress)(const SpirvModule *best, uint32_t tests, void *context); // of a reduction; may be NULL
    void *context;
} FindingsSettings;

// What a folder holds, by its records alone.
typedef struct {
    FindingList failing; // when they were last replayed; they have no `builds`
    Strings notes;       // the signatures of those that are left out because they are findings only under --strict
} Inventory;

bool findings_as_stored(Arena *arena, const char *folder, bool strict, Inventory *inventory, Error *error);

typedef struct Findings Findings;

// Makes the folder, or loads the findings in it and replays them against this translator. NULL on failure.
Findings *findings_open(const FindingsSettings *settings, Error *error);
void findings_close(Findings *findings);

// Of two results for one module the earlier counts, but an error always does.
typedef enum {
    FILED_NEW,
    FILED_REPEAT,
    FILED_UNPROVED, // declined or undecided, where the translation by the baseline is proved
    FILED_INVALID,
    FILED_DECLINED,
    FILED_UNDECIDED,
    FILED_PASSES,
    FILED_ERROR
} Filed;

// Validates, replays, reduces and signs a module that carries its options, and writes a finding if its signature is
// new. `finding` is set for a new one and for a repeat. Its repro may have another key, if that shows the cause better.
Filed findings_add(Findings *findings, const SpirvModule *module, const Finding **finding, Error *error);
// The same for every fault that the module shows: in each of those entry points, with each translator, and behind
// other faults. Returns FILED_NEW if any was new.
Filed findings_add_all(Findings *findings, const SpirvModule *module, SpirvInstructions entries, Error *error);
// Of a module that has a finding: NULL if each fault that it shows is known, and else a line on one that is not.
const char *findings_first_unknown(Findings *findings, const SpirvModule *module, SpirvInstructions entries);
// Whether a stored finding has failed again or was proved.
bool findings_replayed_any(const Findings *findings);
// Those that fail with this translator, and as they are stored, any that an interruption kept from being replayed.
uint32_t findings_count(const Findings *findings);
const Finding *findings_get(const Findings *findings, uint32_t index);

typedef struct {
    const char *signature;
    const char *refusal; // the translator's message if it now declines the repro; NULL if it gets it right
} Fixed;

typedef Vector(Fixed) FixedList;

// Replays one more of the known faults, to see whether it is fixed. False if none was left.
bool findings_replay_next_known(Findings *findings);
// The findings in the folder, and the known faults replayed so far, that no longer fail.
FixedList findings_fixed(const Findings *findings);
// The translators' names, in the order of a finding's `builds`.
Strings findings_translators(Findings *findings);
// Runs each finding for real, as `mslfuzz confirm` does, and adds the result to its report. Takes a second or so.
bool findings_confirm(Findings *findings, Error *error);
// Gives one more finding its GLSL and where to look. False if none was left, or with `has_failed` set, on an error.
bool findings_supplement_next(Findings *findings, bool *has_failed, Error *error);
// Both with no replay first, for those of the folder's findings of this translator that lack them.
bool findings_complete_stored(const FindingsSettings *settings, Error *error);

// What the files behind findings.h share: an open findings folder, and the steps from a failing module to a finding.
#pragma once

#include "reduce/fault.h"
#include "triage/catalogue.h"
#include "triage/findings.h"
#include "triage/known.h"
#include "triage/localize.h"

typedef struct {
    Finding finding;
    json_t *record;
    const SpirvModule *repro;
    uint32_t build;
    bool is_plain; // as in Failure
    bool is_supplemented;
} Entry;

typedef struct Listing Listing;

struct Findings {
    Arena arena;
    FindingsSettings settings;
    Builds builds;
    Worker *baseline;
    Worker *reference;
    Vector(Entry *) entries;
    FindingList unreplayed; // because of an interruption
    Catalogue catalogue;
    Vector(Localizer *) localizers; // of the builds, as far as one has been needed; each may be NULL
    Known known;
    Vector(Listing *) listings; // each known fault with each build
    uint32_t known_replayed;
    const char *unknown; // with no folder: the title of a failure that is not known
    bool has_replayed;   // a stored finding has failed again, or was proved
    FixedList fixed;
    const json_t *stored; // the folder's records, while they are replayed
};

// A module that fails, on its way to being a finding.
typedef struct {
    const SpirvModule *module;
    const SpirvModule *original; // NULL for a stored finding that has lost it
    uint32_t build;
    uint32_t lost_instructions; // the size of that lost original
    OracleResult fault;
    // Filled in by filing_sign(), after which the `instruction` of `fault` is one of the repro.
    const SpirvModule *repro;
    const SpirvModule *general; // the plainest module that has the same cause, or NULL
    OracleResult general_fault;
    Strings needs;
    const char *signature;
    bool reduced;
    bool is_plain; // it shows its cause in the same way as the plainest module that has that cause
} Failure;

static inline uint32_t strings_count(Strings strings, const char *string) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < strings.count; i++)
        count += !strcmp(strings.items[i], string);
    return count;
}

// filing.c
bool filing_is_interrupted(const Findings *findings);
// A copy that lasts as long as the findings; NULL for NULL.
const char *filing_keep(Findings *findings, const char *string);
Examiner filing_examiner(const Findings *findings, uint32_t build);
void filing_note_fixed(Findings *findings, const char *name, const char *refusal);
// Valid, with options that can be read.
bool filing_is_fit(const SpirvModule *module, Error *error);
// Neither a proof nor a refusal: a fault may still be there.
bool filing_is_undecided(const OracleResult *result);
// Both set the failure's `fault`, and say whether that is a finding. The second finds the first translator that fails,
// or if none does, the one whose verdict is furthest from a proof.
bool filing_judge(Findings *findings, Arena *arena, Failure *failure, Effort effort);
bool filing_judge_with_any(Findings *findings, Arena *arena, Failure *failure);
void filing_judge_fully(const Findings *findings, Arena *arena, uint32_t build, const SpirvModule *repro,
                        Judgement *judgement);
void filing_sign(Findings *findings, Arena *arena, Failure *failure);
// Whether its general module is evidence of what its repro shows. The search for that module may change the key, and so
// can end at another fault; it has not if the key is the same, or if it has only taken things out.
bool filing_general_stands_for_repro(Arena *arena, const Failure *failure);
// The entry of a signed failure, or NULL.
Entry *filing_find_entry(const Findings *findings, const Failure *failure);
// Writes what is new about a signed failure.
Filed filing_file_signed(Findings *findings, Arena *arena, Failure *failure, const Finding **finding, Error *error);
// Signs it first.
Filed filing_file(Findings *findings, Arena *arena, Failure *failure, const Finding **finding, Error *error);
// After that, gives the finding a repro that shows the cause itself, if its own shows a consequence, or is larger.
bool filing_file_cause(Findings *findings, Arena *arena, const Failure *failure, Error *error);

// gate.c
bool gate_open(Findings *findings, Error *error);
// Of a signed failure.
bool gate_is_known(Findings *findings, Arena *arena, const Failure *failure);
// Of a module that the translator declines or leaves undecided: whether the baseline's translation is proved.
bool gate_has_lost_proof(Findings *findings, Arena *arena, const SpirvModule *module);

// replay.c
// Adds to a record the repros of the stored one that it is about to replace, if there is one.
void replay_inherit(Findings *findings, Arena *arena, json_t *record);
// Makes entries, with no more than a record and a repro, of the stored findings that have not been run for real,
// or lack their supplements.
bool replay_load_incomplete(Findings *findings, Error *error);
bool replay_stored(Findings *findings, Error *error);

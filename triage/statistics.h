// What a campaign has done so far, summed over every run on its folder, and stored as DIR/statistics.json.
#pragma once

#include "triage/grid.h"

#include <jansson.h>

#define STATISTICS_FILE "statistics.json"
#define OTHER_MESSAGES "(other messages)" // stands for those that there was no room to count apart

// Numbers only, with no pointers, so that processes can share one.
typedef struct {
    uint64_t executions;
    uint64_t verdicts[VERDICT_COUNT];
    uint64_t unchanged;   // executions with no verdict, because the baseline gave the same MSL
    uint64_t skipped;     // mutants that the steering left out; they are no executions
    uint64_t validated;   // executions that went through the validator; `invalid` counts among these
    uint64_t solver_runs; // executions that reached Z3
    uint64_t own_deaths;  // executions that ended in a crash or hang of mslfuzz itself; they count as `unknown`
    Grid grid;
} Tally;

typedef struct {
    Verdict verdict; // declined, unsupported, unknown or invalid
    const char *message;
    uint64_t count;
} MessageCount;

typedef struct {
    double seconds;
    uint64_t executions;
    uint32_t edges;    // of the translator; 0 unless it is instrumented
    uint32_t features; // of the MSL and the module
    uint32_t corpus;
    uint32_t findings;
} Sample;

// Ready for use when zeroed.
typedef struct {
    const char *translator; // its name, in the latest run
    const char *engine;
    uint32_t runs;
    double seconds;
    Tally tally;
    Vector(MessageCount) messages; // most frequent first, once loaded
    Vector(Sample) samples;        // in order of time; the last is the present
} Statistics;

// Reads DIR/statistics.json. A folder without one gives zeroed statistics; a damaged or newer file is an error.
bool statistics_load(Arena *arena, const char *folder, Statistics *statistics, Error *error);
bool statistics_save(const Statistics *statistics, const char *folder, Error *error);

// All but the grid, as a new object.
json_t *tally_to_json(const Tally *tally);
void tally_add(Tally *total, const Tally *part);
// Adds to the count of that message, which is copied.
void statistics_count(Arena *arena, Statistics *statistics, Verdict verdict, const char *message, uint64_t count);
// Puts the most frequent messages first.
void statistics_sort(Statistics *statistics);
// Appends a sample, thinning the older ones so that a campaign of any length keeps a few hundred.
void statistics_sample(Arena *arena, Statistics *statistics, Sample sample);

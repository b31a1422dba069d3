// What a campaign has done so far, summed over every run on its folder, and stored as DIR/statistics.json.
#pragma once

#include "spirv/module.h"
#include "target/verdict.h"

#include <jansson.h>

#define STATISTICS_FILE "statistics.json"
#define OTHER_MESSAGES "(other messages)" // stands for those that there was no room to count apart

// The grid's axes. An operation's name is that of its opcode after "OpAtomic".
// clang-format off
#define ATOMIC_OPERATIONS(X) \
    X(Load) X(Store) X(Exchange) X(CompareExchange) X(IIncrement) X(IDecrement) X(IAdd) X(ISub) X(SMin) X(UMin) \
    X(SMax) X(UMax) X(And) X(Or) X(Xor) X(FAddEXT) X(FMinEXT) X(FMaxEXT)
// clang-format on

#define ATOMIC_PLACES(X)                    \
    X(IMAGE_BUFFER, "texel buffer")         \
    X(IMAGE_1D, "1D image")                 \
    X(IMAGE_1D_ARRAY, "1D array image")     \
    X(IMAGE_2D, "2D image")                 \
    X(IMAGE_2D_ARRAY, "2D array image")     \
    X(IMAGE_3D, "3D image")                 \
    X(IMAGE_CUBE, "cube image")             \
    X(IMAGE_CUBE_ARRAY, "cube array image") \
    X(STORAGE_BUFFER, "storage buffer")     \
    X(WORKGROUP, "workgroup")               \
    X(DEVICE_ADDRESS, "device address")     \
    X(OTHER, "other")

// As --msl-version spells them. A version between two counts as the lower.
#define GRID_VERSIONS(X) X(10200) X(20000) X(20100) X(20200) X(20300) X(20400) X(30000) X(30100) X(30200) X(40000)

typedef enum {
#define X(name) GRID_OPERATION_##name,
    ATOMIC_OPERATIONS(X)
#undef X
        GRID_OPERATION_COUNT
} GridOperation;

typedef enum {
#define X(name, label) GRID_PLACE_##name,
    ATOMIC_PLACES(X)
#undef X
        GRID_PLACE_COUNT
} GridPlace;

typedef enum {
#define X(version) GRID_VERSION_##version,
    GRID_VERSIONS(X)
#undef X
        GRID_VERSION_COUNT
} GridVersion;

// "OpAtomicSMax", "2D image", "3.1".
const char *grid_operation_label(GridOperation operation);
const char *grid_place_label(GridPlace place);
const char *grid_version_label(Arena *arena, GridVersion version);

// Where a pointer of a valid module points.
GridPlace grid_place(const SpirvModule *module, uint32_t pointer);
GridVersion grid_version(uint32_t msl_version);

// Counts of modules that held such an atomic. A tested module was proved or failed. A failure counts against the
// atomic at fault when the oracle names one, and else against each atomic of the module.
typedef struct {
    uint64_t tested;
    uint64_t failed;
} GridCell;

// Numbers only, with no pointers, so that processes can share one.
typedef struct {
    uint64_t executions;
    uint64_t verdicts[VERDICT_COUNT];
    uint64_t unchanged;   // executions with no verdict, because the baseline gave the same MSL
    uint64_t skipped;     // mutants that the steering left out; they are no executions
    uint64_t validated;   // executions that went through the validator; `invalid` counts among these
    uint64_t solver_runs; // executions that reached Z3
    uint64_t own_deaths;  // executions that ended in a crash or hang of mslfuzz itself; they count as `unknown`
    GridCell grid[GRID_OPERATION_COUNT][GRID_PLACE_COUNT][GRID_VERSION_COUNT];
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
// Counts the module's atomics in the grid. Other verdicts than proofs and findings count nothing.
void tally_grid(Tally *tally, const SpirvModule *module, uint32_t msl_version, const OracleResult *result);
// Adds to the count of that message, which is copied.
void statistics_count(Arena *arena, Statistics *statistics, Verdict verdict, const char *message, uint64_t count);
// Puts the most frequent messages first.
void statistics_sort(Statistics *statistics);
// Appends a sample, thinning the older ones so that a campaign of any length keeps a few hundred.
void statistics_sample(Arena *arena, Statistics *statistics, Sample sample);

// The memory that a campaign's processes share: the supervisor, the triager, and a worker in each worker.
// Any of them may die at any instruction, so there are no locks. A worker has one writer; the rest is atomic.
#pragma once

#include "fuzzers/engines/mutator.h"
#include "fuzzers/engines/settings.h"
#include "triage/statistics.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>

// Below a campaign's folder.
#define CORPUS_FOLDER "corpus"
#define PENDING_FOLDER "pending"
#define UNREPRODUCED_FOLDER "unreproduced"
#define OWN_DEATHS_FOLDER "internal-errors"
// Below its sample folder.
#define SAMPLE_NEW_EDGES "new-edges"
#define SAMPLE_PERIODIC "periodic"

enum {
    INPUT_LIMIT = 1 << 20, // bytes; AFL++ takes no more
    EDGE_LIMIT = 1 << 20,
    FAULT_LIMIT = 1 << 12,
    INHERITED_LIMIT = 1 << 17,
    WORKER_MESSAGE_LIMIT = 256,
    FRESH_MODULES = 12, // of one fault key, before the next count as repeats
};

// Whose code a worker is running, and so who is to blame if it dies.
typedef enum { PHASE_ENGINE, PHASE_MUTATOR, PHASE_VALIDATOR, PHASE_TRANSLATOR, PHASE_ORACLE } Phase;

typedef struct {
    uint64_t hash;
    uint64_t count;
    Verdict verdict;
    char text[200];
} WorkerMessage;

typedef struct {
    _Atomic pid_t process;
    _Atomic uint64_t turn; // advances with each change of phase
    _Atomic Phase phase;
    _Atomic uint64_t death; // tells apart the causes of the process's death; 0 while it lives, or if it left no word
    uint64_t deaths;
    double slow_seconds; // spent on judging slow modules since the engine started
    uint64_t claim;      // the hash of the fault that it is writing a module for, or 0
    Origin origin;       // of the latest mutant; AFL++'s mutator writes it while the worker waits
    Tally tally;
    WorkerMessage messages[WORKER_MESSAGE_LIMIT];
    uint32_t input_size;
    uint8_t input[INPUT_LIMIT];
} WorkerState;

// The modules that fail with one key. At most one at a time waits for the triager, as pending/FILE.spv. A
// closed one takes no more.
typedef enum { FAULT_VACANT, FAULT_WRITING, FAULT_WAITING, FAULT_CLOSED } FaultState;

typedef struct {
    _Atomic uint64_t hash; // of the key; 0 in an unused entry
    _Atomic FaultState state;
    _Atomic uint64_t file;     // the hash, or the next number that no file has
    bool is_inherited;         // the waiting module is from an earlier run
    _Atomic uint64_t variants; // a bit for each rough shape of module that was offered
    _Atomic uint32_t met;      // modules of this run, until the rest are repeats
    _Atomic uint32_t passed;   // modules that were not offered, since the last that was
    _Atomic uint32_t filed;    // modules that the triager has taken
    uint32_t repeats;          // how many of those in a row brought nothing new
    uint32_t misses;           // modules that did not fail again
    double offered;            // when the waiting one was found, by clock_seconds()
} Fault;

// A corpus file from an earlier run.
typedef struct {
    uint64_t hash;
    _Atomic bool useful;    // it was the first to reach something
    _Atomic bool redundant; // it ran, and reached nothing new
} Inherited;

// What the supervisor tells of a finding.
typedef struct {
    char signature[128];
    char title[256];
    char key[256];
    char kind[64];
    Verdict verdict;
    uint32_t instructions;
    bool known;
    bool fixed;   // it no longer fails; only the signature is set, and the verdict and title of a refusal
    bool old;     // it was in the folder already
    double found; // by clock_seconds()
} Notice;

typedef struct {
    size_t size;
    char folder[PATH_MAX];
    char sample_folder[PATH_MAX]; // "" for none

    atomic_flag failing;
    _Atomic bool failed; // a process cannot go on, and `failure` says why
    Error failure;

    _Atomic uint32_t edges;
    _Atomic uint32_t features;
    _Atomic uint32_t corpus;
    uint8_t edges_reached[EDGE_LIMIT]; // by any module
    uint8_t edges_kept[EDGE_LIMIT];    // by the corpus
    uint8_t features_kept[FEATURE_COUNT];
    Inherited inherited[INHERITED_LIMIT];
    Fault faults[FAULT_LIMIT];
    Validated validated;
    RareSeeds rare_seeds;
    Steering steering;

    volatile sig_atomic_t triager_hurried; // to cut the present reduction short
    _Atomic bool triager_interrupted;      // and to exit then
    _Atomic bool triager_ready;            // the old findings are replayed
    _Atomic bool triager_draining;         // fuzzing has ended: the triager is to take the new keys and then exit
    _Atomic bool triager_confirming;       // the next triager is only to run the findings for real
    _Atomic bool triager_done;             // it has ended of its own accord
    _Atomic bool news;                     // a module of this run led to a finding that is not known
    _Atomic uint64_t filing;               // the hash of the fault in the triager's hands, or 0
    _Atomic uint32_t unreproduced;
    _Atomic uint32_t abandoned; // new keys whose module killed the triager
    _Atomic uint32_t unjudged;  // modules of earlier runs that stay in pending/, for lack of a verdict
    _Atomic uint32_t unproved;  // modules that stay there because only the baseline's translation is proved
    _Atomic uint32_t notice_count;
    Notice notices[FAULT_LIMIT];

    uint32_t worker_count;
    WorkerState workers[];
} SharedState;

// `descriptor` is left open across exec, for workers. NULL on failure.
SharedState *shared_create(uint32_t workers, int *descriptor, Error *error);
void shared_destroy(SharedState *shared, int descriptor);
// The environment entry that gives a worker its worker.
const char *shared_environment(Arena *arena, int descriptor, uint32_t worker);
// Takes the worker that the environment names. Outside a campaign it succeeds and sets both to NULL.
bool shared_join(SharedState **shared, WorkerState **worker, Error *error);
// Lets a worker's mutator use what the campaign has learnt.
void shared_lend(SharedState *shared, WorkerState *worker, const TargetSettings *settings, Mutator *mutator);
// Ends the campaign. The first failure is the one reported.
void shared_fail(SharedState *shared, const Error *error);

// Never 0.
uint64_t shared_hash(const void *data, size_t size);
// Each finds the entry, and shared_fault() adds it if need be. NULL when there is none, or no room.
Fault *shared_fault(SharedState *shared, uint64_t hash);
Inherited *shared_inherited(SharedState *shared, uint64_t hash, bool add);
// For a key that is stored or known: its first module is a repeat already.
void shared_expect_fault(SharedState *shared, const char *key);
// FOLDER/PART/HASH.spv
const char *shared_path(Arena *arena, const char *folder, const char *part, uint64_t hash);
// The hash in such a path, or 0.
uint64_t shared_path_hash(const char *path);

// The supervisor: it runs workers and the triager on one folder, watches them, and keeps the statistics.
#pragma once

#include "fuzzers/engines/settings.h"
#include "fuzzers/engines/shared_state.h"

typedef enum { ENGINE_LIBFUZZER, ENGINE_AFL } Engine;

typedef struct {
    Statistics statistics; // of this run alone; it has no samples
    Sample now;            // of this run alone
    double cpu_seconds;    // of the workers; set at the end
    uint32_t runs;         // on this folder, this one included
    uint64_t total_executions;
    Vector(Notice) findings; // with `found` in seconds from the start of the run
    uint32_t keys;           // that the workers met
    uint32_t unreduced;      // of those keys, the ones that have not been through the triager
    uint32_t unreproduced;   // modules that failed in a worker and passed when replayed
    uint32_t unjudged;       // modules of earlier runs that stay in pending/, for lack of a verdict
    uint32_t unproved;       // modules that stay there because only the baseline's translation is proved
    bool has_replayed;       // all the findings that were in the folder
    uint32_t fixed;          // findings of earlier runs, and known faults, that no longer fail
    uint32_t pruned;
    uint32_t restarts;
} CampaignProgress;

typedef struct {
    TargetSettings target;
    Engine engine;
    const char *folder;
    Strings seed_paths;        // files and folders; none for the built-in seeds
    const char *known;         // may be NULL, like the next two
    const char *sync_folder;   // AFL++'s output folder, shared with other instances
    const char *sample_folder; // receives some of the modules that are run, whatever their verdicts
    double seconds;            // 0 for no limit
    double timeout;            // of one translation; 0 for the default
    uint32_t jobs;
    uint64_t seed;
    bool stop_on_first;
    const volatile sig_atomic_t *interrupted;

    void (*on_progress)(const CampaignProgress *progress, void *context);
    void (*on_finding)(const Notice *finding, void *context);
    void (*on_warning)(const char *message, void *context);
    void *context;
} CampaignSettings;

// Runs until the time is up or it is interrupted, and leaves no process behind. It reaps every child of this process.
// On failure `progress` still tells what was done.
bool campaign_run(Arena *arena, const CampaignSettings *settings, CampaignProgress *progress, Error *error);

// The workers: an engine and a fuzz target in each worker, started, watched and replaced.
#pragma once

#include "base/scratch.h"
#include "fuzzers/campaign/campaign.h"
#include "fuzzers/campaign/group.h"
#include "translator/elf.h"

typedef struct {
    Group group;
    uint32_t starts;
    uint32_t idle_starts; // in a row, that ended without running anything
    uint64_t turn_at_start;
    // As last seen: the worker's turn, and when, by the clock and by the process's CPU time, it was first seen.
    uint64_t turn;
    double since;
    double cpu_since;
    bool was_heavy;
} PoolMember;

typedef struct {
    Arena *arena;
    const CampaignSettings *settings;
    SharedState *shared;
    int shared_descriptor;
    uint32_t run;       // on this folder
    size_t largest;     // bytes of the largest corpus file
    ElfNeeds needs;     // of the translator
    const char *target; // the program
    uint32_t hangs;
    uint32_t restarts;
    uint32_t engine_deaths; // restarts that were not ours to choose
    Scratch scratch;        // of all the campaign's processes
    PoolMember *members;
} Pool;

// Picks the fuzz target for the engine and the translator. Fails if the two do not go together.
bool pool_choose(Pool *pool, Error *error);
// Starts the workers that are not running, and kills those that hang or take too much memory.
bool pool_tend(Pool *pool, Error *error);
void pool_stop(Pool *pool);

// The workers: an engine and a fuzz target in each seat, started, watched and replaced.
#pragma once

#include "fuzzers/campaign/campaign.h"
#include "fuzzers/campaign/group.h"
#include "translator/elf.h"

typedef struct {
    Group group;
    uint32_t starts;
    uint32_t idle_starts; // in a row, that ended without running anything
    uint64_t turn_at_start;
    // As last seen: the seat's turn, and when, by the clock and by the process's CPU time, it was first seen.
    uint64_t turn;
    double since;
    double cpu_since;
    bool was_heavy;
} Hand;

typedef struct {
    Arena *arena;
    const CampaignSettings *settings;
    Board *board;
    int board_descriptor;
    uint32_t run;       // on this folder
    size_t largest;     // bytes of the largest corpus file
    ElfNeeds needs;     // of the translator
    const char *target; // the program
    uint32_t hangs;
    uint32_t restarts;
    uint32_t engine_deaths; // restarts that were not ours to choose
    Hand *hands;
} Crew;

// Picks the fuzz target for the engine and the translator. Fails if the two do not go together.
bool crew_choose(Crew *crew, Error *error);
// Starts the workers that are not running, and kills those that hang or take too much memory.
bool crew_tend(Crew *crew, Error *error);
void crew_stop(Crew *crew);

// A campaign's folder: its lock, its corpus and what a killed run leaves in it.
#pragma once

#include "fuzzers/campaign/campaign.h"

// The engines' own files. They last for one run.
#define ENGINE_FOLDER ".mslfuzz-engine"
#define ENGINE_SEEDS ENGINE_FOLDER "/seeds"
#define ENGINE_OUTPUT ENGINE_FOLDER "/output"

// Makes the folder and locks it. Returns the descriptor that holds the lock, or -1. Seeds or known findings that
// cannot be used are refused first, so that they leave no folder behind.
int folder_lock(Arena *arena, const CampaignSettings *settings, Error *error);
// Adds the seeds to the corpus, and puts the corpus and the waiting modules in the shared state and before the engines.
// `largest` is the size of the largest corpus file.
bool folder_prepare(Arena *arena, const CampaignSettings *settings, SharedState *shared, size_t *largest, Error *error);
// Removes the files of earlier runs that added nothing in this one, and returns how many.
uint32_t folder_prune(Arena *arena, SharedState *shared);
// Once the workers have been killed: removes the files that they were writing, and counts the corpus again.
void folder_tidy(Arena *arena, SharedState *shared);

// Finds the MSL that goes with each module under --metal, as in a folder of shaders that MoltenVK has dumped.
#pragma once

#include "cli/cli.h"

// Fills in `metal`, and `msl` or the reason why there is none.
void pairing_load(const Cli *cli, Arena *arena, Loaded *loaded);
// The stage that the name of a dumped module spells, as --stage takes it; NULL if it spells none.
const char *pairing_dumped_stage(const char *path);
// Whether MoltenVK would give a module that name.
bool pairing_is_dumped(const char *path);
// Why MoltenVK failed, if that is what it wrote in place of MSL; otherwise NULL.
const char *pairing_failure(Arena *arena, const char *msl);
// Warns of MSL that lies among the inputs and is not judged.
void pairing_warn(const Cli *cli, Strings modules);

// A witness as a self-checking AmberScript, for someone with a Mac to run through MoltenVK.
#pragma once

#include "spirv/module.h"
#include "target/target.h"
#include "target/verdict.h"

// The script passes where the module is run rightly, and fails on the mistranslation. NULL, with the reason, for a
// result that is not divergent or that Amber cannot express. Starts no process, and is quick.
const char *amber_script(Arena *arena, const SpirvModule *module, const char *entry, const Target *target,
                         const OracleResult *result, Error *error);

// A proof lets a helper invocation, or a demoted one, end at once, since it writes nothing. Where its neighbours take
// values from it, a second proof is needed, in which it runs on (ir/helper.c).
#pragma once

#include "ir/program.h"
#include "spirv/module.h"

typedef struct {
    bool is_needed;
    bool demotes; // a discard makes the invocation a helper
} HelperProof;

HelperProof helpers_plan_proof(const IrProgram *spirv, const IrProgram *msl);

// Where a module both demotes and kills, MSL has one function for both, and runs on where the SPIR-V has ended. So the
// second proof leaves out the runs that end in a kill, by a copy of the module that has OpUnreachable there.
typedef enum {
    KILLS_NONE,
    KILLS_BEFORE_HELP, // those that no derivative or subgroup operation comes before, so that nothing is lost
    KILLS_ALL,
} Kills;

bool helpers_has_kill(const SpirvModule *module);
// The module itself if it has no such kill. `spirv` is its program in the first proof.
const SpirvModule *helpers_without_kills(Arena *arena, const SpirvModule *module, const IrProgram *spirv, Kills kills);
// Whether the module has a kill that is not of KILLS_BEFORE_HELP.
bool helpers_kills_after_help(Arena *arena, const IrProgram *spirv);

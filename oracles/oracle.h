// Decides whether MSL means what a SPIR-V module means. docs/oracle.md says what a verdict covers.
#pragma once

#include "frontend/infer/declared.h"
#include "target/verdict.h"

typedef struct {
    const SpirvModule *module; // valid
    const char *entry;         // NULL for the only entry point
    const char *msl;
    bool strict;           // notes are findings
    bool quick;            // only the verdict, kind, key and message are wanted: no shrinking of the witness, no prose
    double solver_seconds; // 0 for the default; under 0.002 the solver is not used
    const Target *target;  // as its adapter states it, or complete
} OracleRequest;

// Never fails: what it cannot tell, it says. The result lives in `arena`.
void oracle_judge(Arena *arena, const OracleRequest *request, OracleResult *result);

// Rules `invalid` if Vulkan forbids the module, though the validator lets it through. It reads no MSL.
void oracle_vet(Arena *arena, const OracleRequest *request, OracleResult *result);
// The complete target that oracle_judge() goes by. Where the MSL front end cannot read the text, it is inferred from
// the declarations in `otherwise`. NULL if the module is not understood.
const Target *oracle_complete_target(Arena *arena, const OracleRequest *request, const DeclaredInterface *otherwise,
                                     Error *error);

// Runs both concrete interpreters on an input drawn from `seed` for which the SPIR-V is defined, with one invocation
// alone and no spurious failure. With no MSL it runs only the SPIR-V. Cells whose value rests on rounding or on an
// opaque function have size 0. NULL if there is no such input, or a side does not run to its end.
const Witness *oracle_sample(Arena *arena, const OracleRequest *request, uint64_t seed, Error *error);

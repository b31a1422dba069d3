// Decides whether MSL means what a SPIR-V module means. docs/oracle.md says what a verdict covers.
#pragma once

#include "target/verdict.h"
#include "translator/translator.h"

typedef struct {
    const SpirvModule *module; // valid
    const char *entry;         // NULL for the only entry point
    const Options *options;
    const char *msl;
    Slots slots;           // may be empty
    Strings bindings;      // the user's own matches, each "NAME=SET.BINDING"
    bool strict;           // notes are findings
    bool quick;            // only the verdict, kind, key and message are wanted: no shrinking of the witness, no prose
    double solver_seconds; // 0 for the default; under 0.002 the solver is not used
} OracleRequest;

// Never fails: what it cannot tell, it says. The result lives in `arena`.
void oracle_judge(Arena *arena, const OracleRequest *request, OracleResult *result);

// Runs both concrete interpreters on an input drawn from `seed` for which the SPIR-V is defined, with one invocation
// alone and no spurious failure. With no MSL it runs only the SPIR-V. Cells whose value rests on rounding or on an
// opaque function have size 0. NULL if there is no such input, or a side does not run to its end.
const Witness *oracle_sample(Arena *arena, const OracleRequest *request, uint64_t seed, Error *error);

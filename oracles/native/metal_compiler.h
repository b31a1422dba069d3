// The answer of a Metal compiler that the user has, such as Apple's.
#pragma once

#include "base/error.h"
#include "oracles/native/confirm.h"

typedef enum { METAL_NO_ANSWER, METAL_ACCEPTED, METAL_REJECTED } MetalOutcome;

typedef struct {
    MetalOutcome outcome;
    const char *message; // the compiler's first error, or why there is no answer
} MetalAnswer;

// "no-answer", "accepted" or "rejected".
const char *metal_outcome_word(MetalOutcome outcome);
// In the command's words, {in} is a file of the MSL, which otherwise goes to standard input; {std} is the language as
// `-std=` names it, and {sdk} is `macosx` or `iphoneos`. An answer counts only if the same command gives the opposite
// one on a shader that calls for it, so that a command that always fails, or never does, has none.
MetalAnswer metal_compile(Arena *arena, Strings command, const Target *target, const char *msl);
// On whether the MSL compiles, that answer outweighs the stand-in's. True if it has settled the confirmation.
bool metal_weigh(Arena *arena, MetalAnswer answer, Verdict verdict, Confirmation *confirmation);

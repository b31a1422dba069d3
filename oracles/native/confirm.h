// A second opinion on a verdict, from real execution: the module on a Vulkan device, the MSL through clang++ and a
// stand-in for Metal's headers. It takes inputs and predictions from the oracle, and no meanings.
#pragma once

#include "oracles/oracle.h"

typedef enum { EXECUTION_NOT_RUN, EXECUTION_CONFIRMED, EXECUTION_CONTRADICTED } Execution;

// To be shown wherever a result is.
#define CONFIRM_CAVEAT "The MSL was compiled by clang++ against a stand-in header. That is not Apple's compiler."

// Zeroed, it holds the defaults.
typedef struct {
    const char *device;   // part of the name of a Vulkan device; lavapipe by default
    const char *compiler; // clang++ by default
    double hang_seconds;  // the CPU time after which the MSL counts as hung
    uint32_t inputs;      // how many to generate where there is no witness, or it shows nothing
    uint64_t seed;
} ConfirmSettings;

// Zeroed, it is "not-run".
typedef struct {
    Execution execution;
    const char *message; // one line: what was seen, or why nothing was
    const char *device;  // NULL if the module did not run
    uint32_t inputs;     // on which both programs ran
    uint32_t predicted;  // of those, the inputs on which the oracle had run the MSL too
    // The first cell where a run differs from what the oracle's interpreter for that language predicted, or NULL.
    const char *spirv_surprise;
    const char *msl_surprise;
} Confirmation;

typedef struct {
    OracleRequest request;      // as it was judged; `msl` is NULL if the translator made none
    const OracleResult *result; // not a `quick` one, which lacks a witness
    Confirmation confirmation;
} ConfirmCase;

// "confirmed", "contradicted" or "not-run".
const char *execution_word(Execution execution);

// Fills in each case's confirmation, in `arena`. Never fails: a missing package is a reason for "not-run". It forks,
// and takes about half a second; many cases in one call share a device and a compilation, and cost far less each.
void confirm_cases(Arena *arena, const ConfirmSettings *settings, ConfirmCase *cases, uint32_t count);

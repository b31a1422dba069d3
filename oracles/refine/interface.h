// Compares what the two entry points declare, where no run of one invocation could show a difference.
#pragma once

#include "frontend/infer/declared.h"
#include "ir/program.h"
#include "target/verdict.h"

// Zeroed if the interfaces agree. With a message and no event, they cannot be shown to.
typedef struct {
    const char *event, *construct; // of the fault key
    const char *message, *why;
    const char *expected, *actual; // the two declarations
    uint32_t variable;             // SPIR-V id, or 0 for the entry point
    uint32_t line;
} Mismatch;

// The first certain mismatch, or else the first doubt.
Mismatch interface_compare(Diagnostics *diagnostics, const IrProgram *spirv, const Target *target,
                           const DeclaredInterface *declared);
// Whether the MSL may do without that output of the SPIR-V. If only because it cannot have it, `limit` says so.
bool interface_may_lack(const IrProgram *spirv, const IrProgram *msl, const IrOutput *output, const char **limit);

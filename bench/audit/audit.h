// The self-audit: what its parts share. docs/confirm.md explains its figures.
#pragma once

#include "worker/worker.h"

#define SOLVER_SECONDS 0.25

typedef struct {
    uint64_t modules, damaged, declarations, rewrites; // how many of each
    uint64_t seed, instructions, seconds;
    const char *out;
    Strings paths; // of modules to edit the translations of, beside the generated ones
    Worker *worker;
} AuditSettings;

// The later outweighs the earlier.
typedef enum { AUDIT_PASSED, AUDIT_INCOMPLETE, AUDIT_FAILED } AuditResult;

const SpirvModule *audit_generate(const AuditSettings *settings, Arena *arena, uint64_t seed);
// Writes the module, the MSL and its options under that name, if there is a folder for them.
void audit_keep(const AuditSettings *settings, Arena *arena, const char *name, const SpirvModule *module,
                const Judgement *judgement);

AuditResult audit_by_execution(const AuditSettings *settings);
AuditResult audit_by_editing(const AuditSettings *settings);

// A repro in GLSL, which shows that a front end can cause the fault.
#pragma once

#include "triage/examples.h"

// Decompiles the repro in a few ways, compiles each with and without spirv-opt, and keeps the first that a plain
// `check` gives the fault's key: as `glsl` and `glsl_file` in the record. If none does, `glsl_message` says why.
void glsl_add(Arena *arena, json_t *record, Examiner examiner, const SpirvModule *repro, const OracleResult *fault);
// The name of the record's file of GLSL, or NULL if it has none.
const char *glsl_file(const json_t *record);

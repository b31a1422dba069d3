// A fault's name: its key, and what a module cannot do without if it is to show the fault.
#pragma once

#include "spirv/module.h"
#include "target/verdict.h"

// "wrong-value.atomic-sign.texture+image+min-max": safe as a folder's name, in a URL and in a shell.
const char *signature_make(Arena *arena, const char *key, Strings needs);
// One line: "Wrong MSL: an atomic ignores the layer of its texel (OpAtomicIAdd on a 2D array image)".
const char *signature_title(Arena *arena, const SpirvModule *repro, const OracleResult *result, Strings needs);
// The atomic at fault, or else the module's least ordinary one; NULL if it has none.
const SpirvInstruction *signature_atomic(const SpirvModule *module, const OracleResult *result);

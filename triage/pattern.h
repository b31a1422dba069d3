// What a small failing module consists of: the cause that it shows, and each opcode, type, decoration, name and option
// in it. A repro is minimal, so a module that lacks part of its pattern and still fails has another fault.
#pragma once

#include "spirv/module.h"
#include "target/verdict.h"

typedef struct {
    const char *cause; // the start of a signature, as a key
    Strings features;  // sorted words, with no spaces
} Pattern;

Pattern pattern_of(Arena *arena, const SpirvModule *module, const OracleResult *finding);
// Whether `found` has the cause of `listed`, and all of its features.
bool pattern_covers(Pattern listed, Pattern found);
// The same for only those features that a signature names.
bool pattern_covers_loosely(Pattern listed, Pattern found);
bool pattern_has_features(Pattern found, Strings features);
// Those that do not depend on how the module fails.
Strings pattern_module_features(Arena *arena, const SpirvModule *module);

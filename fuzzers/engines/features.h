// Features of a module and of its MSL. They guide the engines as coverage does, and need no instrumented translator.
#pragma once

#include "translator/options.h"

enum { FEATURE_COUNT = 1 << 15 };

// Each sets to 1 the counters, among FEATURE_COUNT, of the features that it sees. Names, ids and literal values are no
// features.
void features_of_msl(uint8_t *counters, const char *msl);
// The module must be valid.
void features_of_module(uint8_t *counters, const SpirvModule *module, const Options *options);

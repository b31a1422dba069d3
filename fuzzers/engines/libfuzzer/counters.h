// Where the translator's libFuzzer counters are. libFuzzer 14 has no way to reject an input but to clear them.
#pragma once

#include "fuzzers/engines/recorder.h"

// Points `edges` at the counters of the loaded object that has the most; leaves it alone if none is instrumented.
void counters_find(Coverage *coverage);

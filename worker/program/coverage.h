// The edges of a translator that was built with SanitizerCoverage's 8-bit counters and table of addresses.
#pragma once

#include "worker/judge.h"

void coverage_clear(void);
// Nothing for another translator.
Words coverage_read(Arena *arena, EdgeQuery wanted);

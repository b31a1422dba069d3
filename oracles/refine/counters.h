// Counters that the MSL keeps in fewer bits than the SPIR-V, which no proof up to a bound on loops would notice.
#pragma once

#include "ir/program.h"

// The width of such a counter, or 0.
uint32_t counters_find_narrowed(Arena *arena, const IrProgram *spirv, const IrProgram *msl);

// Metal has no plain access to a cell of an atomic type, so a translator that declares such cells makes every access to
// them atomic. A relaxed atomic does nothing that a plain access may not do. So MSL that refines the SPIR-V with those
// accesses promoted to atomics refines the SPIR-V itself. The reverse does not hold, so in a witness they still race
// and order nothing, as plain accesses.
#pragma once

#include "ir/builder.h"

// The cells that the SPIR-V accesses plainly, and the MSL only atomically.
WorldCells promote_find(Arena *arena, const IrProgram *spirv, const IrProgram *msl);
// False if a plain access goes through a pointer into no known object, and so may meet any of those cells. With
// `needs_offsets`, also if its offset is computed.
bool promote_sees_all(Arena *arena, const IrProgram *program, bool needs_offsets);
// Whether an access through the pointer meets one of the world's `promoted` cells.
bool promote_covers(const IrProgram *program, IrValue pointer);

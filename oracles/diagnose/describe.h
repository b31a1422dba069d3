// Concrete runs in users' terms: the names of cells, and witnesses.
#pragma once

#include "oracles/interpret/trace.h"

// "counts.cells[3]", or "texel (1, 2) of image".
const char *describe_place(Arena *arena, const Trace *trace, Place place);
// RANGE_FLOAT if the module declares a float of 32 bits there; else 0.
uint32_t describe_form(const Trace *trace, Place place);
// In hexadecimal, with the signed value where that differs; small numbers in decimal.
const char *describe_value(Arena *arena, uint64_t bits, uint32_t width);
// The same for a value that may be inexact. `form` has the RANGE_ bits of the fields that are known to be floats.
const char *describe_result(Arena *arena, Value value, uint32_t width, uint32_t form);
// The inputs that the two runs used, and what they wrote. `msl` may be NULL.
Witness *describe_witness(Arena *arena, const Trace *spirv, const Trace *msl);

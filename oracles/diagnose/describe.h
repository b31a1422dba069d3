// Concrete runs in users' terms: the names of cells, and witnesses.
#pragma once

#include "oracles/interpret/machine.h"

// Where a place lies in its object: the inverse of the layout in property.h.
WitnessCell describe_cell(const Machine *machine, Place place);
// In texels, for an image that has rows.
uint32_t describe_row_pitch(const Machine *machine, Place place);
// "counts.cells[3]", or "texel (1, 2) of image".
const char *describe_place(Arena *arena, const Machine *machine, Place place);
// In hexadecimal, with the signed reading where that differs; small numbers in decimal.
const char *describe_value(Arena *arena, uint64_t bits, uint32_t width);
const char *describe_output(Arena *arena, const IrOutput *output);
// The inputs that the two runs used, and what they wrote. `msl` may be NULL.
Witness *describe_witness(Arena *arena, const Machine *spirv, const Machine *msl);

// From a place in memory back to a texel, for the sizes that a run's inputs give: the inverse of ir/property.h.
#pragma once

#include "oracles/interpret/invocation.h"

// In a buffer, it is the word at that offset.
WitnessCell texel_cell(const Invocation *invocation, Place place);
// In bytes.
uint32_t texel_row_alignment(const Invocation *invocation);
// In texels, for an image that has rows.
uint32_t texel_row_pitch(const Invocation *invocation, Place place);

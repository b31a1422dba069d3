// The formats that a module declares for its images. Both runs keep every lane in 32 bits.
#pragma once

#include "oracles/native/setup.h"

uint32_t format_lanes(SpvImageFormat format);
// Rounds each float lane that a run has changed to what its image's format would hold.
void formats_narrow(const Setup *setup, uint8_t *memory);

// Sampling for compiled MSL, with a sampler as a witness describes it: the nearest texel of the nearest level.
#pragma once

#include "oracles/native/standin/interface.h"

// The handle of a sampler points to a WitnessSampler.
void sample_texture(const StandinSampling *sampling, unsigned result[4]);

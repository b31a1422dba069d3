// Sampling, gathering and fetching in a concrete run. The texels of all levels, and the state of each sampler, are
// inputs. Samplers take the nearest texel of the nearest level; where devices may differ on which that is, the result
// covers every candidate.
#pragma once

#include "oracles/interpret/invocation.h"

// The value of an INPUT_SAMPLER; every value is a possible sampler.
typedef struct {
    AddressMode address;
    uint32_t compare; // as in WitnessSampler
    uint32_t least_level;
    bool has_one_level;
} SamplerState;

SamplerState sampling_decode(uint64_t bits);
uint64_t sampling_encode(SamplerState state);
uint32_t sampling_greatest_level(SamplerState state);

// What a run first asks of a sampler, as the `current` of its input.
enum { SAMPLER_COMPARES = 1, SAMPLER_HAS_OPEN_LEVEL = 2 };

// For an OPAQUE_SAMPLE or an OPAQUE_FETCH. `gradients` are the derivatives of the coordinates along x and y, for an
// implicit level; if they are NULL, it may be any level.
Value sampling_compute(const Invocation *invocation, const IrInstruction *it, const Value *arguments,
                       const Value gradients[2][3]);

// Whether the program needs a depth image there.
bool sampling_is_depth(const IrProgram *program, uint32_t object);
bool sampling_has_levels(const ImageType *image);
// How many levels an image of the inputs' size can have.
uint32_t sampling_most_levels(const Invocation *invocation, Place image);

// What the hardware computes and the oracle does not: sampling and mip levels.
// Both front ends describe them here, so that the same request becomes the same opaque function.
#pragma once

#include "ir/image.h"

// What an opaque function stands for in a concrete run. The numbers below these are GLSL.std.450's.
typedef enum {
    OPAQUE_REMAINDER = 256,
    OPAQUE_SAMPLE,
    OPAQUE_FETCH,
    OPAQUE_TEXEL_FORMAT,
} OpaqueMeaning;

// Says so of the result of ir_opaque(), and returns it. Proofs take no notice.
IrValue ir_opaque_means(IrBuilder *builder, uint32_t meaning, IrValue value);

typedef enum { SAMPLING_PLAIN, SAMPLING_GATHER, SAMPLING_CLAMPED_LEVEL, SAMPLING_UNCLAMPED_LEVEL } SamplingKind;

// What a request lacks is no value. Floats and integers are 32 bits wide.
typedef struct {
    SamplingKind kind;
    IrValue image, sampler;
    IrValue coordinate[3];
    IrValue layer;     // an integer
    IrValue reference; // to compare a depth with
    IrValue bias, level, least_level;
    IrValue gradient[2][3];
    IrValue offset[3];
    IrValue component; // to gather
} IrSampling;

// The arguments of an OPAQUE_SAMPLE. What the request lacks is zero. Its form is its kind and these bits.
enum {
    SAMPLE_IMAGE,
    SAMPLE_SAMPLER,
    SAMPLE_FORM,
    SAMPLE_LAYER,
    SAMPLE_REFERENCE,
    SAMPLE_BIAS,
    SAMPLE_LEVEL,
    SAMPLE_LEAST_LEVEL,
    SAMPLE_COMPONENT,
    SAMPLE_COORDINATE,
    SAMPLE_OFFSET = SAMPLE_COORDINATE + 3,
    SAMPLE_GRADIENT = SAMPLE_OFFSET + 3,
    SAMPLE_ARGUMENTS = SAMPLE_GRADIENT + 6,
};
enum { SAMPLE_HAS_GRADIENTS = 1, SAMPLE_HAS_LEAST_LEVEL = 2, SAMPLE_HAS_LEVEL = 4, SAMPLE_HAS_REFERENCE = 8 };
enum { SAMPLE_KIND_SHIFT = 4 };
// And those of an OPAQUE_FETCH, after its image.
enum { FETCH_TEXEL = 1, FETCH_LEVEL = FETCH_TEXEL + 3 };

IrValue ir_sample(IrBuilder *builder, const IrSampling *given, uint32_t lane, uint32_t width);
// The layer that a coordinate selects, if that is seen to be a whole number; otherwise no value.
IrValue ir_integer_layer(IrBuilder *builder, IrValue coordinate);
// ir_image_read() at any mip level: 32 bits wide, or no value for level 0.
void ir_image_read_level(IrBuilder *builder, IrValue image, IrTexel texel, IrValue level, uint32_t width, bool is_float,
                         IrValue lanes[4]);
// A width, height or depth at such a level.
IrValue ir_level_extent(IrBuilder *builder, IrValue extent, IrValue level);

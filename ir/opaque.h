// What the hardware computes and the oracle does not: sampling, mip levels, derivatives and subgroup operations.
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

IrValue ir_sample(IrBuilder *builder, const IrSampling *sampling, uint32_t lane, uint32_t width);
// ir_image_read() at any mip level: 32 bits wide, or no value for level 0.
void ir_image_read_level(IrBuilder *builder, IrValue image, IrTexel texel, IrValue level, uint32_t width, bool is_float,
                         IrValue lanes[4]);
// A width, height or depth at such a level.
IrValue ir_level_extent(IrBuilder *builder, IrValue extent, IrValue level);

typedef enum { DERIVATIVE_X, DERIVATIVE_Y, DERIVATIVE_WIDTH } Derivative;

IrValue ir_derivative(IrBuilder *builder, Derivative derivative, IrValue value);

typedef enum {
    EXCHANGE_FIRST, // takes no selector
    EXCHANGE_INDEX,
    EXCHANGE_XOR,
    EXCHANGE_UP,
    EXCHANGE_DOWN,
    EXCHANGE_ROTATE,
} SubgroupExchange;

// Another invocation's value, within the subgroup or within the quad. The selector may have any width.
IrValue ir_subgroup_exchange(IrBuilder *builder, SubgroupExchange exchange, bool in_quad, IrValue value,
                             IrValue selector);
// `scan` is Reduce, InclusiveScan or ExclusiveScan.
IrValue ir_subgroup_combine(IrBuilder *builder, Operation operation, SpvGroupOperation scan, bool in_quad,
                            IrValue value);
// Whether the condition holds in all active invocations, or in any.
IrValue ir_subgroup_vote(IrBuilder *builder, bool all, bool in_quad, IrValue condition);
// 64 bits wide: no Metal device has a larger subgroup.
IrValue ir_subgroup_ballot(IrBuilder *builder, bool in_quad, IrValue condition);
IrValue ir_subgroup_is_first(IrBuilder *builder, bool in_quad);

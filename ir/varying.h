// What a stage exchanges with the pipeline beyond plain inputs and outputs: inputs that are interpolated on request,
// colour attachments, and the state of a draw. Both front ends ask here, so that one request gives one term.
#pragma once

#include "ir/builder.h"
#include "ir/input.h"

typedef enum { AT_CENTRE, AT_CENTROID, AT_SAMPLE, AT_OFFSET, AT_VERTEX } InterpolationPoint;

typedef struct {
    InterpolationPoint point;
    bool is_linear;    // without perspective
    IrValue sample;    // of AT_SAMPLE
    IrValue offset[2]; // of AT_OFFSET: from the upper left corner of the pixel, as floats of 32 bits
    uint32_t vertex;   // of AT_VERTEX
} IrInterpolation;

// A component of a fragment's input at that point. Where the module declares the input so, it is ir_location().
IrValue ir_interpolate(IrBuilder *builder, uint32_t location, uint32_t component, uint32_t width, bool is_float,
                       const IrInterpolation *how);
// The x or the y of that sample within its pixel.
IrValue ir_sample_position(IrBuilder *builder, IrValue sample, uint32_t axis);

// What an output mask leaves of the fragment's samples. Its other bits have no effect.
IrValue ir_covered_samples(IrBuilder *builder, IrValue mask);

// A lane, 32 bits wide, of what a colour attachment holds at this fragment. `sample` is no value if it has one sample.
IrValue ir_attachment(IrBuilder *builder, uint32_t index, uint32_t lane, bool is_float, IrValue sample);
// Likewise, of the attachment that a handle of an input attachment stands for. No value if that is not known.
IrValue ir_attachment_of(IrBuilder *builder, IrValue handle, uint32_t lane, bool is_float, IrValue sample);

// How many words of 32 bits the buffer has, and each of them.
uint32_t ir_stage_buffer_words(TargetStageBuffer buffer);
IrValue ir_stage_buffer_word(IrBuilder *builder, TargetStageBuffer buffer, uint32_t word);

// For a witness: an INPUT_BUILT_IN or an INPUT_LOCATION.
const char *ir_stage_input_name(Arena *arena, InputKey key);

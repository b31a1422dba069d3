// The part of the target description on a stage's inputs and outputs.
#pragma once

#include "target/basis.h"

// Where ViewIndex comes from.
typedef enum {
    VIEWS_NONE,        // it is 0
    VIEWS_FROM_DEVICE, // it is the device's index
    VIEWS_IN_TURN,     // each view is a draw of its own
    VIEWS_LAYERED,     // a draw has an instance for each view and instance, and each view goes to a layer
} TargetViews;

// The buffers in which the application passes the state of a pipeline or a draw.
typedef enum {
    STAGE_BUFFER_VIEWS,              // the first view, and the number of views
    STAGE_BUFFER_DRAW,               // DrawIndex
    STAGE_BUFFER_REVERSED_VIEWPORTS, // a bit for each viewport
    STAGE_BUFFER_COUNT
} TargetStageBuffer;

typedef enum { FORMAT_OTHER, FORMAT_UINT8, FORMAT_UINT16, FORMAT_ANY16, FORMAT_ANY32 } TargetFormat;
typedef enum { RATE_VERTEX, RATE_PRIMITIVE, RATE_PATCH } TargetRate;

// What the neighbouring stage, or the vertex buffer, has at a location.
typedef struct {
    uint32_t location;
    TargetFormat format;
    uint32_t lanes;
    TargetRate rate;
} TargetVariable;

typedef Vector(TargetVariable) TargetVariables;

// A BuiltIn, or the variable or the member of a block that starts at a Location and a Component.
typedef struct {
    bool is_built_in;
    uint32_t index, component;
} TargetOutput;

// Zeroed, it asks for nothing. A TargetNumber is 1 or 0 unless its comment says otherwise.
typedef struct {
    // The last stage before rasterization.
    bool flips_y;
    TargetNumber fixes_clip_space; // z runs from -w to w
    TargetNumber reverses_depth;   // in the viewports of STAGE_BUFFER_REVERSED_VIEWPORTS
    TargetNumber omits_rasterization;
    bool rasterizes_only_position; // a shader that has no use of Position has no outputs
    TargetNumber omits_point_size;
    TargetNumber has_point_size;  // for a shader that has no use of PointSize,
    uint32_t point_size;          // and these are its bits
    bool omits_distance_varyings; // ClipDistance and CullDistance do not reach the fragment shader

    const char *location_prefix; // in [[user]], by which stages are linked; NULL if it is not told
    TargetVariables inputs, outputs;
    Vector(TargetOutput) masked_outputs;
    TargetNumber views; // a TargetViews
    uint32_t device_index;
    bool counts_from_zero; // VertexIndex and InstanceIndex leave out the draw's first vertex and instance

    // Fragment shaders.
    TargetNumber omitted_samples, omitted_colors; // a bit for each
    TargetNumber omits_depth, omits_stencil;
    bool pads_colors;  // to four lanes
    bool passes_depth; // a shader that reads an input attachment has a depth output
    TargetNumber forces_sample_rate;
    bool fetches_attachments;        // an input attachment is [[color(InputAttachmentIndex)]]
    TargetNumber layers_attachments; // an input attachment is an array, read at Layer

    // Work-arounds for sampling.
    TargetNumber level_as_gradient; // in a depth comparison with an array
    TargetNumber adjusts_cube_gradient;

    uint32_t buffer_index[STAGE_BUFFER_COUNT]; // unless the pipeline is open
    // Set by the inference step.
    uint32_t buffer_resource[STAGE_BUFFER_COUNT]; // the position, plus 1, among the declared resources; or 0
    bool runs_for_each_sample;                    // which the module allows, and the MSL does
} TargetStage;

bool target_masks_output(const TargetStage *stage, TargetOutput output);

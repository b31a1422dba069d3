// The part of the target description on the stages that pass their variables through buffers: tessellation, captured
// output, and mesh and task shaders. A record is what one vertex, primitive or patch has in such a buffer.
#pragma once

#include "target/stage.h"

enum {
    MOST_CONTROL_POINTS = 32,
    ATTRIBUTE_BYTES = 16, // that a location takes in the two buffers of attributes
};

typedef enum { DOMAIN_UNSTATED, DOMAIN_TRIANGLES, DOMAIN_QUADS, DOMAIN_ISOLINES } PatchDomain;
typedef enum { INDICES_NONE, INDICES_16_BITS, INDICES_32_BITS } IndexType;

typedef enum {
    BUFFER_NONE, // no other invocation and no other stage sees the scalar
    // The application binds these.
    BUFFER_INPUTS,
    BUFFER_PATCH_INPUTS,
    BUFFER_OUTPUTS,
    BUFFER_PATCH_OUTPUTS,
    BUFFER_LEVELS, // halves: the outer levels of the domain, then the inner ones
    BUFFER_INDICES,
    BUFFER_PARAMETERS, // the vertices of an input patch or of an instance, then the number of patches
    // Metal fetches these for [[stage_in]].
    BUFFER_ATTRIBUTES,
    BUFFER_PATCH_ATTRIBUTES,
    // Threadgroup memory.
    BUFFER_SHARED_INPUTS, // where each thread puts the attributes of its control point
    BUFFER_OWN_VARIABLE,  // an output that only the invocations of its patch see
    BUFFER_MESH_SIZES,    // the operands of OpSetMeshOutputsEXT
    // Metal keeps these for a mesh pipeline.
    BUFFER_PAYLOAD,
    BUFFER_MESH_VERTICES,
    BUFFER_MESH_PRIMITIVES,
    BUFFER_MESH_INDICES,
    BUFFER_MESH_COUNT,
    RECORD_BUFFER_COUNT
} RecordBuffer;

// Where a scalar of a stage variable lies.
typedef struct {
    RecordBuffer buffer;
    uint32_t offset;      // in the record
    uint32_t copy_offset; // of the copy of a mesh's clip distance that is passed to the next stage, or 0
} RecordPlace;

// A scalar that a thread copies from its attributes to BUFFER_SHARED_INPUTS.
typedef struct {
    uint32_t from, to, width;
    bool is_float;
} SharedInput;

typedef struct {
    uint32_t record_size; // 0 if the stage has no such buffer
    TargetNumber index;   // of [[buffer]]; it counts only if stated
    uint32_t resource;    // the position, plus 1, of the MSL's argument for it among its resources; or 0
} RecordBufferLayout;

typedef struct {
    // Each is 1 or 0.
    TargetNumber captures_output;    // a vertex shader writes its outputs to a buffer
    TargetNumber vertex_is_kernel;   // and runs over a grid of vertices by instances
    TargetNumber shares_threadgroup; // a threadgroup of a control shader has several patches, and reads buffers
    TargetNumber reads_buffers;      // an evaluation shader has no attributes
    TargetNumber mirrors_domain;     // its origin is the lower left corner
    TargetNumber index_type;         // of a vertex shader that is a kernel
    RecordBufferLayout buffers[RECORD_BUFFER_COUNT];

    // Set by the inference step, which also clears the options that the stage does not have.
    bool is_laid_out;
    PatchDomain domain;
    TargetNumber control_points; // of an evaluation shader's patch; a default one is any
    bool has_surplus_threads;    // they only fetch control points, or lie outside the grid
    Vector(RecordPlace) places;  // for each scalar of WorldRecords
    Vector(SharedInput) shared_inputs;
} TargetTessellation;

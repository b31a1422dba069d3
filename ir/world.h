// What the two programs share: the memory objects, and facts about the stage. It follows from the module and the
// target description alone, and is constant while either side is lowered.
#pragma once

#include "ir/records.h"
#include "ir/shape.h"
#include "spirv/module.h"
#include "target/target.h"

typedef enum {
    OBJECT_DEVICE_MEMORY, // always object 0: all that device addresses reach
    OBJECT_BUFFER,        // storage or uniform
    OBJECT_PUSH_CONSTANTS,
    OBJECT_WORKGROUP,
    OBJECT_IMAGE, // storage, sampled, or combined with a sampler
    OBJECT_SAMPLER,
    OBJECT_OPAQUE, // a descriptor that is not modelled: it may be bound, and any use is unsupported
} ObjectKind;

// The classes of memory that synchronization covers.
enum { MEMORY_BUFFER = 1, MEMORY_WORKGROUP = 2, MEMORY_IMAGE = 4 };
enum { MEMORY_CLASSES = 3 };
// A barrier's classes come with these, which say how far past the subgroup it orders them.
enum { REACHES_WORKGROUP = 8, REACHES_DEVICE = 16, REACHES_ALL = REACHES_WORKGROUP | REACHES_DEVICE };

typedef struct {
    SpvDim dim;
    bool arrayed, multisampled, depth;
    bool storage;  // Sampled is 2
    bool combined; // comes with its own sampler
    SpvImageFormat format;
    ShapeKind scalar; // SHAPE_INT, SHAPE_UINT or SHAPE_FLOAT
    uint32_t width;   // of that scalar, in bits
    // From the target.
    bool backed;         // atomics are emulated in a buffer that is the image's own memory
    bool folded;         // a texel buffer that is bound as a 2D texture
    uint32_t fold_width; // of that texture; 0 if it is an input
} ImageType;

// One of the SPIR-V variables that name an object.
typedef struct {
    uint32_t id;
    const char *name; // its OpName, or NULL
    Shape *shape;     // of one descriptor; NULL for images and samplers
} WorldVariable;

typedef struct {
    ObjectKind kind;
    // More than one where variables share a set and a binding.
    Vector(WorldVariable) variables;
    uint32_t set, binding;
    bool is_array;     // of descriptors
    uint32_t elements; // 1 if not an array; 0 for a runtime array
    bool used;         // the entry point's call tree refers to it
    bool is_depth;     // it is compared with, or paired as a depth image. Lowering the SPIR-V finds that out.
    bool read_only, uniform, aliased, coherent, is_volatile;
    bool is_stage_buffer; // no descriptor: see ir/records.h
    ImageType image;
    uint32_t attachment; // its InputAttachmentIndex
} WorldObject;

typedef struct {
    uint32_t spec_id;
    uint32_t width; // 1 for a bool
    bool is_float;
    uint64_t initial;
    uint32_t kinds; // a bit for the ShapeKind of each constant with that SpecId
    bool is_length; // an array's length depends on it
    bool free;      // from the target: a function constant carries it. Otherwise it keeps its default.
    bool has_macro; // from the target
    // If the user has fixed it, to `initial`: that value in MSL. It is then neither free nor said to have a macro.
    const char *fixed;
} WorldConstant;

// None of them means the pixel's centre, with perspective.
enum { INTERPOLATION_FLAT = 1, INTERPOLATION_LINEAR = 2, INTERPOLATION_CENTROID = 4, INTERPOLATION_SAMPLE = 8 };

// What a shader promises of the depth that it writes, against the fragment's own. The values are sets.
typedef enum { DEPTH_ANY, DEPTH_GREATER, DEPTH_LESS, DEPTH_UNCHANGED } DepthBound;

// From this lane on, the outputs ClipDistance and CullDistance hold the copies that are passed to the next stage.
enum { IR_CLIP_VARYINGS = 64 };

// A stage input or output at a Location, flattened to scalars and vectors.
typedef struct {
    const char *name; // of the variable, or NULL
    bool is_output;
    uint32_t location, component, lanes;
    ShapeKind scalar;
    uint32_t width;
    uint32_t variable; // its id
    bool used;
    uint32_t interpolation; // its own and that of all that hold it
    TargetOutput whole;     // where its variable, or its member of a block, starts
} WorldVarying;

// A scalar of an object, and the same one in each other element of the arrays around it.
typedef struct {
    uint32_t object;
    uint64_t offset; // in the first elements
} WorldCell;

typedef Vector(WorldCell) WorldCells;

typedef struct {
    Arena *arena;
    SpvExecutionModel stage;
    const char *entry; // the entry point's name
    Vector(WorldObject) objects;
    Vector(WorldConstant) constants;
    Vector(WorldVarying) varyings;
    WorldRecords records;
    bool has_early_tests, has_post_depth_coverage;
    bool writes_depth;
    DepthBound depth;
    uint32_t invariant_position;         // the id of its variable, or 0
    bool may_shade_samples;              // it has the capability SampleRateShading
    bool shades_samples;                 // it uses an input that asks for an invocation for each sample
    bool may_clip;                       // it has the capability ClipDistance
    bool uses_position, uses_point_size; // as outputs
    bool uses_view_index, declares_layer, writes_layer;
    // From the target.
    TargetStage pipeline;
    uint32_t msl_version;
    Words built_in_outputs;
    uint32_t local_size[3];
    int32_t local_size_spec_id[3]; // -1 where it is a literal
    bool helpers_matter;           // it asks whether it is a helper invocation, and works together with its neighbours
    bool runs_helpers;             // helper invocations run on, as ir/helper.c has it
    bool demotes_to_helper;        // and a discard makes one
    // From the target. Rows of a backed 2D image are padded to this many bytes; if the figure is free, any power of
    // two from 4 may replace it.
    uint32_t row_alignment;
    bool row_alignment_free;
    bool any_backed, any_folded; // of its images
    bool swizzles_samples, emulates_cube_arrays, has_maintenance8;
    bool rounds_to_even, keeps_integer_layers; // of arrayed images
    bool clamps_conversions;                   // the SPIR-V has a clamp of ir/clamp.h itself, as lowering it finds out
    bool checks_buffers;                       // the MSL has promised to reach no byte past a buffer's end
    bool checks_texels;                        // and to read no texel outside an image
    bool binds_an_element;                     // of each runtime array
    bool counts_past_first;                    // so that its length is 1 more than the elements after that one
    bool widens_offsets; // those of the MSL into buffers and its array of bytes, for a proof: see address.h
    WorldCells promoted; // where the SPIR-V's plain accesses count as atomics, for a proof: see promote.h
    // Not NULL if a divergence might come from what the SPIR-V front end does not model. It is then reported as
    // `unknown`, with this text.
    const char *doubt;
} World;

// Whether the stage may have Workgroup variables.
bool world_has_workgroups(const World *world);
// The MEMORY_ class of an object; 0 if nothing can change it.
uint32_t world_memory_class(const WorldObject *object);
const WorldConstant *world_constant(const World *world, uint32_t spec_id);
// The number of the object that a variable names; 0 if it names none.
uint32_t world_object_of(const World *world, uint32_t variable);
// Adds the objects for the buffers of the stage, if the target has laid them out. It comes before inference binds them.
void world_apply_records(World *world, const TargetTessellation *layout);
// Fills in all that comes from the target.
void world_apply_target(World *world, const Target *target);
// The greatest WorkgroupId. No dispatch is so large that GlobalInvocationId wraps.
uint32_t world_last_workgroup(const World *world, uint32_t axis);

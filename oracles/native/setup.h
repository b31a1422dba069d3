// One input, laid out for a real run: the module's descriptors, and one block of memory that holds them all.
#pragma once

#include "spirv/module.h"
#include "target/group_witness.h"
#include "target/target.h"

typedef enum {
    DESCRIPTOR_STORAGE_BUFFER,
    DESCRIPTOR_UNIFORM_BUFFER,
    DESCRIPTOR_PUSH_CONSTANTS,
    DESCRIPTOR_DEVICE_MEMORY, // its regions are the windows of the address space that the witness touches
    DESCRIPTOR_SAMPLER,
    DESCRIPTOR_STORAGE_IMAGE,
    DESCRIPTOR_SAMPLED_IMAGE,
    DESCRIPTOR_COMBINED_IMAGE,
    DESCRIPTOR_STORAGE_TEXELS,
    DESCRIPTOR_UNIFORM_TEXELS,
} DescriptorKind;

typedef enum { TEXEL_UINT, TEXEL_INT, TEXEL_FLOAT } TexelScalar;

// Texels always have 32-bit lanes, whatever format the module declares.
typedef struct {
    DescriptorKind kind;
    Words variables; // more than one where they share a set and a binding
    uint32_t type;   // of one element: the block or the OpTypeImage
    uint32_t set, binding;
    bool is_array, aliased;
    uint32_t first, count; // its regions, one for each element
    SpvDim dim;
    bool arrayed;
    SpvImageFormat format;
    TexelScalar scalar;
    uint32_t lanes;
    bool compares; // an instruction compares depths with this image or sampler
    bool is_depth; // its texels are depths, of one lane
} Descriptor;

typedef struct {
    uint32_t descriptor, element;
    uint32_t offset, size;          // in the setup's memory; aliased buffers share theirs
    uint32_t extent[3];             // of an image, whose texels are packed; z counts slices, layers or faces
    uint32_t levels;                // of an image; each follows the last
    WitnessSampler sampler;         // of a sampler or a combined image
    uint64_t address;               // of a window of device memory, as the witness has it
    const WitnessResource *witness; // or NULL
} Region;

// The first lane of a colour output with an Index of 1.
enum { SECOND_SOURCE = 4 };

// One scalar of a stage input or output. It travels in a word of its own.
typedef struct {
    bool is_built_in;
    uint32_t index, lane; // as in WitnessOutput
    uint32_t variable, type;
    Words path;     // the indices that lead from the variable to it
    uint32_t width; // 1 for a bool
    bool is_float;
} Port;

// A buffer that the module does not declare, and that carries ports to it or from it.
typedef struct {
    Vector(Port) ports;
    uint32_t descriptor;
    uint32_t stride; // words for each invocation; 0 if there is no buffer
} PortBuffer;

// The words of the buffer of outputs, which only the shown invocation writes.
enum { OUTPUT_IS_KEPT, OUTPUT_FIRST_PORT };

typedef struct {
    const SpirvModule *module;
    const SpirvInstruction *entry;
    SpvExecutionModel stage;
    const Target *target;
    const Witness *witness;
    uint32_t local_size[3];
    // Those of the witness; or its one fragment and three helpers, where the module takes derivatives.
    uint32_t invocations, shown;
    uint32_t subgroup_size; // 0 if it does not matter
    PortBuffer inputs, outputs;
    Vector(Descriptor) descriptors;
    Vector(Region) regions;
    uint8_t *memory;
    uint32_t size;
    bool overflows; // the witness lists a cell outside its resource, whose value no run can arrange
} Setup;

// The byte in every cell that the witness leaves open.
enum { SETUP_FILLER = 0x2b };

// NULL, with the reason, if the module or the target needs what cannot be set up.
const Setup *setup_build(Arena *arena, const SpirvModule *module, const char *entry, const Target *target,
                         const Witness *witness, Error *error);

static inline bool descriptor_has_texels(const Descriptor *descriptor) {
    return descriptor->kind >= DESCRIPTOR_STORAGE_IMAGE;
}

static inline const Region *setup_port_region(const Setup *setup, const PortBuffer *buffer) {
    return &setup->regions.items[setup->descriptors.items[buffer->descriptor].first];
}

// False if the witness does not list it.
bool setup_constant(const Setup *setup, uint32_t spec_id, uint64_t *value);
// Whether the module has an instruction of that opcode.
bool setup_uses(const Setup *setup, SpvOp opcode);
// The size of one level of an image, and its place in the region in bytes.
uint64_t setup_level(const Setup *setup, const Region *region, uint32_t level, uint32_t extent[3]);
// Where a cell lies in the setup's memory; false if it is outside the region.
bool setup_locate(const Setup *setup, const Region *region, const WitnessCell *cell, uint32_t *offset);
// A place in the setup's memory, in words: "texel (1, 2) of set 0 binding 3".
const char *setup_describe(Arena *arena, const Setup *setup, uint32_t offset);
// Device addresses are stored in buffers, and a run cannot choose where its memory lies. This rewrites each address
// in a copy of the memory from the witness's window to the real one at `bases[region]`, or back.
void setup_relocate(const Setup *setup, uint8_t *memory, const uint64_t *bases, bool back);

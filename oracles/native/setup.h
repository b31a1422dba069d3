// One input, laid out for a real run: the module's descriptors, and one block of memory that holds them all.
#pragma once

#include "spirv/module.h"
#include "target/witness.h"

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

// Texels always have 32-bit lanes, whatever format the module declares: neither language sees the difference.
typedef struct {
    DescriptorKind kind;
    Words variables; // more than one where they share a set and a binding
    uint32_t type;   // of one element: the block or the OpTypeImage
    uint32_t set, binding;
    bool is_array, aliased;
    uint32_t first, count; // its regions, one for each element
    SpvDim dim;
    bool arrayed;
    TexelScalar scalar;
    uint32_t lanes;
} Descriptor;

typedef struct {
    uint32_t descriptor, element;
    uint32_t offset, size;          // in the setup's memory; aliased buffers share theirs
    uint32_t extent[3];             // of an image, whose texels are packed; z counts slices, layers or faces
    uint64_t address;               // of a window of device memory, as the witness has it
    const WitnessResource *witness; // or NULL
} Region;

typedef struct {
    const SpirvModule *module;
    const SpirvInstruction *entry;
    SpvExecutionModel stage;
    const Witness *witness;
    uint32_t local_size[3];
    Vector(Descriptor) descriptors;
    Vector(Region) regions;
    uint8_t *memory;
    uint32_t size;
    bool overflows; // the witness lists a cell outside its resource, whose value no run can arrange
} Setup;

// The byte in every cell that the witness leaves open.
enum { SETUP_FILLER = 0x2b };

// NULL, with the reason, if the module needs what cannot be set up.
const Setup *setup_build(Arena *arena, const SpirvModule *module, const char *entry, const Witness *witness,
                         Error *error);

static inline bool descriptor_has_texels(const Descriptor *descriptor) {
    return descriptor->kind >= DESCRIPTOR_STORAGE_IMAGE;
}

// False if the witness does not list it.
bool setup_scalar(const Setup *setup, ScalarKind kind, uint32_t index, uint32_t lane, uint64_t *value);
uint64_t setup_built_in(const Setup *setup, SpvBuiltIn built_in, uint32_t lane);
// A place in the setup's memory, in words: "texel (1, 2) of set 0 binding 3".
const char *setup_describe(Arena *arena, const Setup *setup, uint32_t offset);
// The memory as the witness says that the SPIR-V, or the MSL, leaves it.
uint8_t *setup_predict(Arena *arena, const Setup *setup, bool msl);
// Whether the witness of a fault of that kind has both programs end with the same buffers and texels, while they have
// workgroup memory in which to differ. The oracle marks it `needs_others`, as only another invocation could look there.
bool setup_hides_in_workgroup(Arena *arena, const Setup *setup, const char *kind);
// For each word of the memory, whether the witness leaves its final value open because it rests on rounding.
// With `unlisted`, so is every word that the witness has neither program write.
bool *setup_open_words(Arena *arena, const Setup *setup, bool unlisted);
// Device addresses are stored in buffers, and a run cannot choose where its memory lies. This rewrites each address
// in a copy of the memory from the witness's window to the real one at `bases[region]`, or back.
void setup_relocate(const Setup *setup, uint8_t *memory, const uint64_t *bases, bool back);

// The part of the target description on descriptors: where they are bound, and what is bound beside them.
#pragma once

#include "target/basis.h"

enum { TARGET_ARGUMENT_BUFFER_SETS = 8 }; // later sets are always bound directly
enum { TARGET_BUFFER_SLOTS = 31 };        // of a Metal function
#define TARGET_PUSH_CONSTANT_SET UINT32_MAX

typedef struct {
    uint32_t set, binding;
} DescriptorPlace;

typedef Vector(DescriptorPlace) DescriptorPlaces;

// The first indices that the application gives a binding: in its set's argument buffer, or among the arguments.
typedef struct {
    DescriptorPlace place;
    uint32_t count; // of descriptors, which is a runtime array's length; 0 if it is not told
    uint32_t buffer, texture, sampler;
} ExplicitBinding;

typedef Vector(ExplicitBinding) ExplicitBindings;

typedef struct {
    bool is_output;
    uint32_t location;
    const char *name;
} VaryingName;

typedef struct {
    TargetNumber argument_buffers;       // 1 or 0
    uint32_t discrete_sets, device_sets; // a bit for each set that has no argument buffer, or one in device memory
    bool keeps_unused;                   // an argument buffer has members for the descriptors that are not used
    bool omits_storage_images; // from argument buffers, as the first tier on iOS must; they are bound directly
    ExplicitBindings explicit_bindings;
    // Their argument buffers hold a base address. The Nth one's offsets start at word N of the buffer of offsets.
    DescriptorPlaces dynamic_buffers;
    DescriptorPlaces inline_blocks; // their argument buffers hold their data
    TargetNumber rich_descriptors;  // in a runtime array, a storage buffer's address is followed by its size
    TargetNumber swizzles_samples;  // the shader applies each image view's component mapping, and the texture does not
    bool emulates_cube_arrays;      // as arrays of 2D textures, six layers to a cube
    // Of the buffers of sizes, swizzles and offsets, outside argument buffers. They count only in a promised target.
    uint32_t sizes_index, swizzles_index, offsets_index;
    DescriptorPlaces sized_buffers; // of a SLOT_SIZE_LIST, which has a word for each descriptor at each place
    // A bound buffer has room for one element of its runtime array, as WebGPU's minimum binding size has it.
    bool binds_an_element;

    // Names by which the application finds things. NULL where it is told none.
    const char *sampler_suffix; // after the name of a combined image
    const char *old_entry_name, *entry_name;
    Vector(VaryingName) varying_names;
} TargetResources;

// NULL if it has none.
const ExplicitBinding *target_explicit_binding(const TargetResources *resources, DescriptorPlace place);
// The last position of the place among them; false if it has none.
bool target_find_place(const DescriptorPlaces *places, DescriptorPlace place, uint32_t *position);
// Whether the options put that descriptor set in an argument buffer.
bool target_has_argument_buffer(const TargetResources *resources, uint32_t set);

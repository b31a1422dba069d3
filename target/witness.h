// The inputs of one invocation, and what it left behind: plain data, enough to run a module somewhere else.
#pragma once

#include "base/vector.h"

#include <stdbool.h>

typedef struct {
    uint64_t offset;   // in a buffer: bytes; in device memory: the address
    uint32_t texel[4]; // in an image: x, y, z (the depth, the layer, or 6 * layer + face) and the sample
    uint32_t lane;     // of the texel
    uint32_t size;     // bytes
    uint64_t value;
} WitnessCell;

typedef Vector(WitnessCell) WitnessCells;

typedef enum { RESOURCE_BUFFER, RESOURCE_IMAGE, RESOURCE_PUSH_CONSTANTS, RESOURCE_DEVICE_MEMORY } ResourceKind;

// A resource that the invocation touches or measures. Any other may have any size and content.
typedef struct {
    ResourceKind kind;
    uint32_t variable; // SPIR-V id
    uint32_t set, binding, element;
    uint32_t size[3];      // a buffer's bytes; an image's width, height and extent in z
    WitnessCells initial;  // cells that are not listed may hold anything
    WitnessCells expected; // the final value of each cell that the SPIR-V wrote
    WitnessCells actual;   // and of each that the MSL wrote
} WitnessResource;

typedef enum { SCALAR_BUILT_IN, SCALAR_LOCATION, SCALAR_SPECIALIZATION } ScalarKind;

typedef struct {
    ScalarKind kind;
    uint32_t index; // the BuiltIn, Location or SpecId
    uint32_t lane;
    uint64_t value;
} WitnessScalar;

typedef struct {
    Vector(WitnessResource) resources;
    // Built-ins that are not listed are 0. GlobalInvocationId and LocalInvocationIndex are never listed: they follow
    // from WorkgroupId and LocalInvocationId. Specialization constants that are not listed keep their defaults.
    Vector(WitnessScalar) scalars;
    uint32_t row_alignment; // bytes, for the rows of emulated images; 0 if there are none
    bool needs_others;      // another invocation changes memory on the way, so one invocation alone will not show it
    bool needs_spurious;    // a weak compare-exchange fails spuriously
    bool needs_aliasing;    // Aliased descriptors overlap
    bool is_cut_short;      // the MSL hung or did something undefined, so `actual` is not its final memory
    Strings lines;          // all of the above in words, an input a line
} Witness;

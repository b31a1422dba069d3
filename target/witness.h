// The inputs of one invocation, and what it left behind: plain data, enough to run a module somewhere else.
#pragma once

#include "base/vector.h"
#include "target/range.h"

#include <stdbool.h>

typedef struct {
    uint64_t offset;   // in a buffer: bytes; in device memory: the address
    uint32_t texel[4]; // in an image: x, y, z (the depth, the layer, or 6 * layer + face) and the sample
    uint32_t level;    // of a sampled image
    uint32_t lane;     // of the texel
    uint32_t size;     // bytes; 0 if a device may leave anything there
    uint64_t value;
    Range range; // unless its form is RANGE_ANY, a device may leave any of these in place of the value
} WitnessCell;

typedef Vector(WitnessCell) WitnessCells;

typedef enum { RESOURCE_BUFFER, RESOURCE_IMAGE, RESOURCE_PUSH_CONSTANTS, RESOURCE_DEVICE_MEMORY } ResourceKind;

// A resource that the invocation touches or measures. Any other may have any size and content. An image whose format
// the module does not declare has four lanes of 32 bits. A float lane is given as a float, whatever the format.
typedef struct {
    ResourceKind kind;
    uint32_t variable; // SPIR-V id
    uint32_t set, binding, element;
    uint32_t size[3];      // a buffer's bytes; an image's width, height and extent in z
    uint32_t levels;       // of an image; 0 stands for 1
    bool is_depth;         // it is compared with, or declared as, a depth image: only lane 0 counts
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

// As VkSamplerAddressMode.
typedef enum { ADDRESS_REPEAT, ADDRESS_MIRRORED_REPEAT, ADDRESS_CLAMP_TO_EDGE, ADDRESS_MODE_COUNT } AddressMode;

// As VkCompareOp: the set of outcomes, of the reference against the texel, that give 1.
enum { COMPARE_LESS = 1, COMPARE_EQUAL = 2, COMPARE_GREATER = 4 };

// A sampler, or that of a combined image. It takes the nearest texel of the nearest level, by normalized coordinates,
// with no bias and no anisotropy. One that is not listed may be in any state.
typedef struct {
    uint32_t variable, set, binding, element;
    AddressMode address;                  // along all axes
    uint32_t compare;                     // 0 unless it compares depths
    uint32_t least_level, greatest_level; // minLod and maxLod
} WitnessSampler;

// A lane of a stage output that a program has set.
typedef struct {
    bool is_built_in;
    uint32_t index; // the BuiltIn or the Location
    uint32_t lane;  // dual-source blending adds 4
    uint32_t width; // bits; 0 if a device may give anything
    uint64_t value;
    Range range; // as in a cell
} WitnessOutput;

typedef struct {
    bool discards; // and so has no outputs
    Vector(WitnessOutput) outputs;
} WitnessStage;

typedef struct WitnessGroup WitnessGroup;

typedef struct {
    Vector(WitnessResource) resources;
    Vector(WitnessSampler) samplers;
    WitnessStage expected, actual; // the SPIR-V's and the MSL's
    // Built-ins that are not listed are 0. GlobalInvocationId and LocalInvocationIndex are never listed: they follow
    // from WorkgroupId and LocalInvocationId. Specialization constants that are not listed keep their defaults.
    Vector(WitnessScalar) scalars;
    uint32_t row_alignment; // bytes, for the rows of emulated images; 0 if there are none
    bool needs_others;      // another invocation changes memory on the way, so one invocation alone will not show it
    bool needs_workgroup;   // it loads what the rest of its workgroup stores, so alone it would show something else
    bool needs_spurious;    // a weak compare-exchange fails spuriously
    bool needs_aliasing;    // Aliased descriptors overlap
    bool is_cut_short;      // the MSL hung or did something undefined, so `actual` is not its final memory
    Strings lines;          // all of the above in words, an input a line

    const WitnessGroup *group; // NULL if one invocation runs
} Witness;

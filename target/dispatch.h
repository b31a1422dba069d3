// The part of the target description on dispatches, subgroups and arithmetic.
#pragma once

#include "target/basis.h"

typedef enum {
    SUBGROUPS_SIMD,   // a subgroup is a SIMD-group
    SUBGROUPS_QUADS,  // it is a quad-group, as on GPUs that have no SIMD-group functions
    SUBGROUPS_SINGLE, // each invocation is a subgroup of its own
} SubgroupForm;

typedef struct {
    SubgroupForm subgroups;
    // What SubgroupSize says; 0 if it is Metal's figure. Metal's may be less, and the other lanes are then inactive.
    TargetNumber subgroup_size;
    bool has_narrow_subgroups; // of at most 32 invocations, as on all of Apple's own GPUs
    bool has_base;             // the first workgroup, as vkCmdDispatchBase gives it, is passed beside the dispatch
    uint32_t base_index;       // of the buffer that holds it, where [[grid_origin]] does not
    bool never_contracts;      // float sums and products are as if they had NoContraction
    bool disregards_nans;      // an unordered comparison may be an ordered one
    bool zeroes_variables;     // Function and Private variables start as zero
    // Vulkan leaves the order of a matrix product's sums open. With this, one that may not be contracted with its
    // neighbours is a chain of fused multiply-adds.
    bool chains_products;
} TargetDispatch;

// No shader of Vulkan's has this built-in, so it stands for the first workgroup of a dispatch.
#define BUILT_IN_DISPATCH_BASE SpvBuiltInGlobalOffset

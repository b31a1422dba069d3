// The part of a witness that runs several invocations together: a workgroup, or a quad of fragments.
#pragma once

#include "target/witness.h"

typedef struct {
    // Its own built-ins and Locations, which replace those of the witness. In a workgroup: LocalInvocationId,
    // SubgroupId and SubgroupLocalInvocationId. In a quad: FragCoord, HelperInvocation, SubgroupLocalInvocationId and
    // each Location that is read; the fourth's values lie in the plane of the other three.
    Vector(WitnessScalar) scalars;
} WitnessInvocation;

// How the invocations take turns in the run of the MSL. The SPIR-V has its outcome under every schedule.
typedef enum {
    SCHEDULE_ANY,        // the MSL has its outcome under every schedule too
    SCHEDULE_LOCKSTEP,   // each makes one access in turn
    SCHEDULE_ASCENDING,  // each runs until it must wait, from the first
    SCHEDULE_DESCENDING, // likewise, from the last
} Schedule;

// The resources of the witness hold what all of them leave behind.
struct WitnessGroup {
    // By LocalInvocationIndex; in a quad, in the order (0, 0), (1, 0), (0, 1), (1, 1). Only these run.
    Vector(WitnessInvocation) invocations;
    uint32_t subgroup_size; // they fill subgroups of this size in their order; 0 if it does not matter
    uint32_t shown;         // the one whose stage outputs and discard the witness gives
    Schedule schedule;
};

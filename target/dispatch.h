// The part of the target description on dispatches, subgroups and arithmetic.
#pragma once

#include "target/basis.h"

typedef struct {
    TargetNumber subgroup_size; // 0 if it is the device's
} TargetDispatch;

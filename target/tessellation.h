// The part of the target description on tessellation and captured output.
#pragma once

#include "target/basis.h"

typedef struct {
    TargetNumber captures_output;
} TargetTessellation;

// The part of the target description on a stage's inputs and outputs.
#pragma once

#include "target/basis.h"

typedef struct {
    TargetNumber flips_y;
} TargetStage;

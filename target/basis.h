// What all parts of the target description are made of.
#pragma once

#include "base/vector.h"

#include <spirv/unified1/spirv.h>
#include <stdbool.h>

// How an item is known.
typedef enum {
    BASIS_DEFAULT,  // nobody has said, so inference may replace it
    BASIS_STATED,   // by an option, the translator or the user
    BASIS_INFERRED, // from the MSL's declarations, beyond doubt
    BASIS_GUESSED,  // it can lead to a proof or to `unknown`, never to a finding
} Basis;

typedef struct {
    uint32_t value;
    Basis basis;
} TargetNumber;

typedef enum {
    STAGES_VERTEX = 1 << 0,
    STAGES_CONTROL = 1 << 1,
    STAGES_EVALUATION = 1 << 2,
    STAGES_FRAGMENT = 1 << 3,
    STAGES_COMPUTE = 1 << 4,
    STAGES_TASK = 1 << 5,
    STAGES_MESH = 1 << 6,
    STAGES_OTHER = 1 << 7,
    STAGES_TESSELLATION = STAGES_CONTROL | STAGES_EVALUATION,
    STAGES_POSITION = STAGES_VERTEX | STAGES_TESSELLATION | STAGES_MESH, // that may write Position
    STAGES_GRAPHICS = STAGES_POSITION | STAGES_TASK | STAGES_FRAGMENT,
    STAGES_ALL = STAGES_GRAPHICS | STAGES_COMPUTE | STAGES_OTHER,
} StageSet;

StageSet target_stage_set(SpvExecutionModel stage);

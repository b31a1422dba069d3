// The part of the target description on what the application binds beside the module's own buffers, textures and
// samplers.
#pragma once

#include "target/basis.h"

typedef struct {
    bool swizzles_samples;
} TargetResources;

// Pinning rewrites a module so that one workgroup, one vertex or one quad of fragments runs as a witness's invocations.
#pragma once

#include "oracles/native/setup.h"

// Zeroed, it suits any device.
typedef struct {
    uint32_t subgroup_size; // the device's; 0 if it is not known
    bool clears_workgroup;  // Workgroup variables start at zero, as they do in the stand-in
    bool elects;            // a thread that runs alone does so under `if (subgroupElect())`
} PinSettings;

// A copy with the witness's specialization constants, whose stage inputs come from one buffer of the setup's and whose
// outputs go to another. Images get the setup's formats, and runtime descriptor arrays its lengths. NULL, with the
// reason, if the copy would not stand for the module.
SpirvModule *pin_module(Arena *arena, const Setup *setup, const PinSettings *settings, Error *error);
// A vertex shader whose three vertices make a triangle that covers the viewport.
SpirvModule *pin_partner(Arena *arena, Error *error);

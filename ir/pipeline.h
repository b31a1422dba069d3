// What the target's options on a stage come to for one module.
#pragma once

#include "ir/world.h"

// Metal's limits on every GPU.
enum { COLOR_ATTACHMENTS = 8, ATTACHMENT_SAMPLES = 8 };

void pipeline_apply_target(World *world, const Target *target);

// The input or the output of the module that has that component, or NULL.
const WorldVarying *pipeline_varying(const World *world, bool is_output, uint32_t location, uint32_t component);
// The input attachment in use that has that index, or NULL.
const WorldObject *pipeline_attachment(const World *world, uint32_t index);

// Whether the stage's outputs go to the rasterizer, unless that is disabled.
bool pipeline_precedes_rasterization(const World *world);
bool pipeline_omits_all_outputs(const World *world);
// Whether the MSL must be without that output.
bool pipeline_omits_built_in(const World *world, SpvBuiltIn built_in);
bool pipeline_omits_varying(const World *world, const WorldVarying *output);

// Whether the MSL must have a depth output, even if the module has none.
bool pipeline_passes_depth(const World *world);
bool pipeline_shades_samples(const World *world);

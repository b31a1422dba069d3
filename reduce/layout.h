// What the validator does not look at in an explicit layout: memory behind a device address, and runtime arrays.
#pragma once

#include "spirv/module.h"

// Whether each part of the type has an offset or a stride, at its base alignment and clear of the others.
bool layout_is_sound(const SpirvModule *module, uint32_t type);
// Whether the struct ends in a runtime array, and another of its members lies within that.
bool layout_overruns(const SpirvModule *module, const SpirvInstruction *type);

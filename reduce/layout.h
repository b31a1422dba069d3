// The explicit layout of memory behind a device address, which the validator does not look at.
#pragma once

#include "spirv/module.h"

// Whether each part of the type has an offset or a stride, at its base alignment and clear of the others.
bool layout_is_sound(const SpirvModule *module, uint32_t type);

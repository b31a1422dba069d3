// Telling a module that is newer than our SPIRV-Tools from one that is damaged.
#pragma once

#include "spirv/module.h"

// The oldest SPIRV-Headers that mslfuzz builds with lack these.
#define SPIRV_OP_EXT_INST_WITH_FORWARD_REFS ((SpvOp)4433)
#define SPIRV_MODE_MAXIMALLY_RECONVERGES ((SpvExecutionMode)6023)

// False, with `error->unsupported`, if the module has a version, capability, extension, opcode or enumerant that
// SPIRV-Tools does not know. Damage is left for the validator to find. It takes linear time on any module.
bool spirv_check_not_newer(const SpirvModule *module, Error *error);
// Sets that same error for something else, such as "the capability X". Returns false.
bool spirv_refuse_newer(const char *what, Error *error);

// Telling a module that is newer than our SPIRV-Tools from one that is damaged.
#pragma once

#include "spirv/module.h"

// The oldest SPIRV-Headers that mslfuzz builds with lack these.
#define SPIRV_OP_EXT_INST_WITH_FORWARD_REFS ((SpvOp)4433)
#define SPIRV_OP_FMA ((SpvOp)4427)
#define SPIRV_OP_TYPE_COOPERATIVE_MATRIX ((SpvOp)4456)
#define SPIRV_OP_COOPERATIVE_MATRIX_LOAD ((SpvOp)4457)
#define SPIRV_OP_COOPERATIVE_MATRIX_STORE ((SpvOp)4458)
#define SPIRV_OP_COOPERATIVE_MATRIX_MUL_ADD ((SpvOp)4459)
#define SPIRV_OP_CONSTANT_REPLICATE ((SpvOp)4461)
#define SPIRV_OP_SPEC_CONSTANT_REPLICATE ((SpvOp)4462)
#define SPIRV_OP_CONSTRUCT_REPLICATE ((SpvOp)4463)
#define SPIRV_OP_QUAD_ALL ((SpvOp)5110)
#define SPIRV_OP_QUAD_ANY ((SpvOp)5111)
#define SPIRV_MODE_QUAD_DERIVATIVES ((SpvExecutionMode)5088)
#define SPIRV_MODE_REQUIRE_FULL_QUADS ((SpvExecutionMode)5089)
#define SPIRV_MODE_FAST_MATH_DEFAULT ((SpvExecutionMode)6028)
#define SPIRV_MODE_MAXIMALLY_RECONVERGES ((SpvExecutionMode)6023)

// False, with `error->unsupported`, if the module has a version, capability, extension, opcode or enumerant that
// SPIRV-Tools does not know. Damage is left for the validator to find. It takes linear time on any module.
bool spirv_check_not_newer(const SpirvModule *module, Error *error);
// Sets that same error for something else, such as "the capability X". Returns false.
bool spirv_refuse_newer(const char *what, Error *error);

// The opaque types: acceleration structures, ray queries and cooperative matrices.
#pragma once

#include "frontend/spirv/shader.h"

// Fills in an OpTypeCooperativeMatrixKHR, as an array of all its elements.
void shader_read_cooperative_type(SpirvShader *shader, const SpirvInstruction *definition, SpirvType *type);

// Each lowers the instructions on such objects, and returns false for any other. They come before all other families.
bool shader_lower_ray_query(SpirvShader *shader, const SpirvInstruction *instruction);
bool shader_lower_cooperative(SpirvShader *shader, const SpirvInstruction *instruction);

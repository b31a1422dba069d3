// SPV_KHR_float_controls2, whose flags say what an operation may disregard, and SPV_KHR_fma.
#pragma once

#include "frontend/spirv/shader.h"

// Collects the flags of the entry point and of single instructions.
void shader_read_fast_math(SpirvShader *shader);
// Whether its flags keep an instruction from being contracted. What else they ask for makes a proof `bounded`.
bool shader_is_exact(SpirvShader *shader, const SpirvInstruction *instruction);
// False for any other instruction than OpFmaKHR.
bool shader_lower_fma(SpirvShader *shader, const SpirvInstruction *instruction);

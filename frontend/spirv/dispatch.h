// The SPIR-V side of what target/dispatch.h promises, and of workgroup memory that starts as zero.
#pragma once

#include "frontend/spirv/shader.h"

// A lane of a built-in input, as the shader sees it.
IrValue shader_built_in(SpirvShader *shader, SpvBuiltIn built_in, uint32_t lane);
// Whether the operations of a subgroup are those of a quad.
bool shader_has_quad_subgroups(SpirvShader *shader);
// Gives a new Function or Private variable the zeros that the target promises, if it does.
void shader_zero_variable(SpirvShader *shader, const SpirvValue *pointer);
// Before the entry point's first instruction.
void shader_initialize_workgroup(SpirvShader *shader);
// Lowers the float instructions that the target gives another form, and returns false for any other.
bool shader_lower_promised_float(SpirvShader *shader, const SpirvInstruction *instruction);

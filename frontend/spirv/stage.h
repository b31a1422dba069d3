// What the target's options on a stage, and a fragment's ways to read its inputs, mean for instructions.
#pragma once

#include "frontend/spirv/shader.h"
#include "ir/opaque.h"

// ---- stage_inputs.c

IrValue shader_view_index(SpirvShader *shader);
// The layer at which an input attachment is read as a texture; no value if it is bound as a single one.
IrValue shader_attachment_layer(SpirvShader *shader);
// A read of an input attachment with framebuffer fetch.
void shader_fetch_attachment(SpirvShader *shader, const SpirvValue *handle, IrValue sample, SpirvValue *result);

// ---- interpolation.c

// InterpolateAtCentroid and its kin. False for any other instruction.
bool shader_lower_interpolation(SpirvShader *shader, const SpirvInstruction *instruction);

// ---- gradients.c

// Turns a request to sample into the one that the target's work-arounds ask for.
void shader_work_around_gradients(SpirvShader *shader, const ImageType *image, IrSampling *sampling);

// What the target has a shader do that Vulkan leaves to an image view: its component mapping, and a cube's faces.
#pragma once

#include "frontend/spirv/shader.h"
#include "ir/opaque.h"

// ir_sample(), through the view. `image` is the type that the instruction names.
IrValue view_sample(SpirvShader *shader, const ImageType *image, const IrSampling *sampling, uint32_t lane,
                    uint32_t width);
// Applies the view's component mapping to a fetched texel.
void view_map_texel(SpirvShader *shader, const ImageType *image, IrValue handle, IrValue lanes[4]);
// Records that the image is meant to have a depth format.
void view_note_depth(SpirvShader *shader, IrValue handle);

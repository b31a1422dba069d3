// Texels as memory. Both front ends reach images through these calls, so an image and the buffer that backs it are
// one object: the backing buffer's pointer is simply the image's own, ir_object().
#pragma once

#include "ir/builder.h"

// 32 bits each; no value stands for 0. `z` is the depth, the layer of any array, or 6 * layer + face.
typedef struct {
    IrValue x, y, z, sample;
} IrTexel;

typedef enum { EXTENT_WIDTH, EXTENT_HEIGHT, EXTENT_Z, EXTENT_SAMPLES, EXTENT_LEVELS } ImageExtent;

// 1 along an axis that the image lacks. EXTENT_Z counts layers, and for a cube array whole cubes.
IrValue ir_image_extent(IrBuilder *builder, IrValue image, ImageExtent extent);

// For MSL's texture2d, which may be a folded texel buffer: the texel at (x, y), and the texture's width or height.
IrTexel ir_texture2d_texel(IrBuilder *builder, IrValue image, IrValue x, IrValue y);
IrValue ir_texture2d_extent(IrBuilder *builder, IrValue image, ImageExtent extent);
// The `z` of a cube's face; `layer` may be no value.
IrValue ir_cube_z(IrBuilder *builder, IrValue face, IrValue layer);

// A pointer to the texel's first lane, for atomics; poison out of range.
IrValue ir_texel_pointer(IrBuilder *builder, IrValue image, IrTexel texel);
// Level 0 of an image, as four lanes `width` bits wide. Out of range the SPIR-V is undefined and the MSL reads zero.
void ir_image_read(IrBuilder *builder, IrValue image, IrTexel texel, uint32_t width, bool is_float, IrValue lanes[4]);
// Out of range nothing is written. Lanes that the format lacks are ignored, and may be no value.
void ir_image_write(IrBuilder *builder, IrValue image, IrTexel texel, const IrValue lanes[4]);

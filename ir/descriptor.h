// What an application tells a shader about a descriptor, beside binding it.
#pragma once

#include "ir/builder.h"

// A byte of an image view's component mapping, as VkComponentSwizzle numbers it.
enum { SWIZZLE_IDENTITY, SWIZZLE_ZERO, SWIZZLE_ONE, SWIZZLE_RED, SWIZZLE_ALPHA = SWIZZLE_RED + 3 };

// The mapping, with a byte for each component from red up. A byte may be SWIZZLE_ALPHA + 1, which no application gives.
IrValue ir_image_swizzle(IrBuilder *builder, IrValue image);
// The bytes from the address in a dynamic buffer's descriptor to the start of the buffer; 32 bits wide.
IrValue ir_dynamic_offset(IrBuilder *builder, IrValue buffer);
// The object that a pointer refers to, or 0 if only a run can tell.
uint32_t ir_known_object(IrBuilder *builder, IrValue pointer);

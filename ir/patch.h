// Which vertex, patch or control point an invocation is, in the stages that use buffers (target/tessellation.h).
// Vulkan's built-ins, Metal's, and the draw's parameters all follow from the same inputs here.
#pragma once

#include "ir/builder.h"

// A lane of one of Vulkan's built-ins; no value if it is the same as in any other stage.
IrValue ir_patch_built_in(IrBuilder *builder, SpvBuiltIn built_in, uint32_t lane);
// Likewise for a kernel's input, named by the built-in that it is in a compute shader. GlobalSize and GlobalOffset
// stand for the size and the origin of the grid.
IrValue ir_patch_kernel_input(IrBuilder *builder, SpvBuiltIn built_in, uint32_t lane);
// What Metal's tessellator gives for TessCoord.
IrValue ir_patch_position(IrBuilder *builder, uint32_t lane);
// A word of BUFFER_PARAMETERS.
IrValue ir_patch_parameter(IrBuilder *builder, uint32_t index);
// Whether the thread stands for no invocation.
IrValue ir_patch_is_surplus(IrBuilder *builder);
// Leaves out the inputs on which a captured vertex is not one of its draw's, or has no record in any buffer.
void ir_patch_require_record(IrBuilder *builder);
// The start of the whole buffer, given the start of the records that belong to this vertex or patch.
IrValue ir_patch_whole_buffer(IrBuilder *builder, RecordBuffer buffer, IrValue own_records);
// The start of the object for that buffer, or of a record in it.
IrValue ir_patch_buffer(IrBuilder *builder, RecordBuffer buffer);
IrValue ir_patch_record(IrBuilder *builder, RecordBuffer buffer, IrValue index, uint32_t count);

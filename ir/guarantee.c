#include "ir/building.h"

enum { MOST_ALIGNMENT = 256 }; // no type needs more

uint32_t ir_guarantee(IrBuilder *builder, uint32_t guarantees) {
    uint32_t before = builder->guarantees;
    builder->guarantees = guarantees;
    builder->program->promises.asked |= guarantees;
    return before;
}

uint32_t ir_guarantee_also(IrBuilder *builder, uint32_t guarantees) {
    return ir_guarantee(builder, builder->guarantees | guarantees);
}

void ir_align(IrBuilder *builder, uint32_t bytes) {
    builder->alignment = bytes < MOST_ALIGNMENT ? bytes : MOST_ALIGNMENT;
}

void ir_critical_section(IrBuilder *builder, bool begins) {
    builder->program->promises.asked |= GUARANTEE_RASTER_ORDER;
    ir_emit(builder, (IrInstruction){IR_NOTHING, begins ? SECTION_BEGINS : SECTION_ENDS});
}

void ir_texture_fence(IrBuilder *builder, IrValue image) {
    ir_emit(builder, (IrInstruction){IR_TEXTURE_FENCE, .operands = {image}});
}

IrPromises *ir_promises(IrBuilder *builder) {
    return &builder->program->promises;
}

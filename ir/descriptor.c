#include "ir/descriptor.h"

#include "ir/building.h"

IrValue ir_image_swizzle(IrBuilder *builder, IrValue image) {
    return ir_property(builder, image, PROPERTY_SWIZZLE);
}

IrValue ir_dynamic_offset(IrBuilder *builder, IrValue buffer) {
    return ir_property(builder, buffer, PROPERTY_DYNAMIC_OFFSET);
}

#include "ir/cooperative.h"

IrValue ir_cooperative_address(IrBuilder *builder, const IrCooperativeLayout *layout, uint32_t row, uint32_t column) {
    uint32_t line = layout->is_column_major ? column : row, within = layout->is_column_major ? row : column;
    IrValue start =
        line ? ir_advance(builder, layout->start, layout->stride, false, line * layout->stride_unit) : layout->start;
    return ir_offset(builder, start, within * layout->element_size);
}

IrValue ir_cooperative_element(IrBuilder *builder, const IrCooperativeProduct *product, uint32_t row, uint32_t column) {
    IrValue arguments[2 * MOST_COOPERATIVE_SIDE + 1] = {product->addend[row * product->columns + column]};
    uint32_t count = 1;
    for (uint32_t k = 0; k < product->inner; k++) {
        arguments[count++] = product->left[row * product->inner + k];
        arguments[count++] = product->right[k * product->columns + column];
    }
    uint32_t form = product->inner << 16 | ir_width(builder, arguments[1]) << 8 | ir_width(builder, arguments[2]);
    return ir_opaque_convergent(builder, "cooperative product", form, ir_width(builder, arguments[0]), arguments,
                                count);
}

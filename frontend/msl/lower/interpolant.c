// The members of interpolant and vertex_value. A value of such a type is the number of the input that it stands for.
#include "frontend/msl/lower/stage.h"

#include "ir/math.h"

enum { FLOAT_SEVEN_SIXTEENTHS = 0x3ee00000 };

static IrValue input_number(Lowering *lowering, uint32_t location, uint32_t component) {
    return ir_constant(lowering->ir, 32, location * 4 + component);
}

Value lower_interpolant(Lowering *lowering, const Type *type, uint32_t location, uint32_t component) {
    return lower_value(type, input_number(lowering, location, component));
}

static bool is_seven_sixteenths(const Expression *node) {
    while (node->kind == EXPRESSION_CONVERT && node->left->type->scalar == MSL_FLOAT)
        node = node->left;
    return node->kind == EXPRESSION_CONSTANT && node->bits == FLOAT_SEVEN_SIXTEENTHS;
}

// Metal counts an offset from the pixel's corner, and Vulkan from its centre. SPIRV-Cross adds 7/16 and not 1/2, which
// keeps the largest offset on Metal's grid. That is one step of subPixelInterpolationOffsetBits, to which Vulkan lets
// an offset be rounded.
static void read_offset(Lowering *lowering, const Expression *node, IrValue offset[2]) {
    bool is_rounded =
        node->kind == EXPRESSION_BINARY && node->operation == TOKEN_PLUS && is_seven_sixteenths(node->right);
    Value value = lower_rvalue(lowering, is_rounded ? node->left : node);
    for (uint32_t axis = 0; axis < 2; axis++) {
        IrValue lane = value.lanes[axis];
        offset[axis] =
            is_rounded ? ir_binary(lowering->ir, OP_FADD, lane, ir_float_like(lowering->ir, lane, 0.5)) : lane;
    }
}

Value lower_interpolant_call(Lowering *lowering, const Expression *node) {
    IrBuilder *ir = lowering->ir;
    const Type *type = node->type;
    IrValue number = lower_scalar(lowering, node->left);
    IrInterpolation how = {node->library->meaning, node->left->type->rows == INTERPOLANT_LINEAR};
    if (how.point == AT_SAMPLE)
        how.sample = lower_scalar(lowering, node->items[0]);
    if (how.point == AT_OFFSET)
        read_offset(lowering, node->items[0], how.offset);
    if (how.point == AT_VERTEX)
        how.vertex = node->items[0]->bits;
    ir_locate(ir, node->at->line);
    Value result = {type};
    for (uint32_t i = 0; i < type->count; i++)
        result.lanes[i] = ir_poison(ir, msl_lane_width(type));
    const DeclaredInterface *declared = lowering->interface->declared;
    for (const DeclaredVarying *it = declared->varyings.items; it < vector_end(&declared->varyings); it++) {
        msl_step(lowering->msl);
        if (!it->is_pulled || it->lanes != type->count || it->width != msl_lane_width(type))
            continue;
        IrValue is_it = ir_binary(ir, OP_EQ, number, input_number(lowering, it->index, it->lane));
        for (uint32_t i = 0; i < type->count; i++)
            result.lanes[i] = ir_select(
                ir, is_it, lower_location(lowering, it->index, it->lane + i, type->scalar, &how), result.lanes[i]);
    }
    return result;
}

// Stage inputs and outputs. Built-ins that follow from others are computed, so that every input is a possible one.
#include "ir/building.h"
#include "ir/math.h"

static IrValue input(IrBuilder *builder, InputKind kind, uint32_t index, uint32_t element, uint32_t width,
                     bool is_float) {
    return ir_emit(builder, (IrInstruction){IR_INPUT, kind, width, is_float, .index = index, .bits = element});
}

static IrValue local_size(IrBuilder *builder, uint32_t lane) {
    const World *world = builder->world;
    IrValue size = ir_constant(builder, 32, world->local_size[lane] ? world->local_size[lane] : 1);
    int32_t spec_id = world->local_size_spec_id[lane];
    const WorldConstant *constant = spec_id < 0 ? NULL : world_constant(world, (uint32_t)spec_id);
    if (!constant || !constant->free || constant->width != 32)
        return size;
    return ir_select(builder, ir_is_specialized(builder, constant), ir_specialization(builder, constant), size);
}

static IrValue multiply_add(IrBuilder *builder, IrValue a, IrValue b, IrValue c) {
    return ir_binary(builder, OP_ADD, ir_binary(builder, OP_MUL, a, b), c);
}

static IrValue local_index(IrBuilder *builder) {
    IrValue index = ir_built_in(builder, SpvBuiltInLocalInvocationId, 2);
    for (uint32_t lane = 2; lane-- > 0;) {
        IrValue size = local_size(builder, lane);
        index = multiply_add(builder, index, size, ir_built_in(builder, SpvBuiltInLocalInvocationId, lane));
    }
    return index;
}

static bool is_float_built_in(SpvBuiltIn built_in) {
    return built_in == SpvBuiltInFragCoord || built_in == SpvBuiltInPointCoord || built_in == SpvBuiltInClipDistance ||
           built_in == SpvBuiltInCullDistance || built_in == SpvBuiltInBaryCoordKHR ||
           built_in == SpvBuiltInBaryCoordNoPerspKHR;
}

IrValue ir_built_in(IrBuilder *builder, SpvBuiltIn built_in, uint32_t lane) {
    switch (built_in) {
    case SpvBuiltInHelperInvocation: return ir_is_helper(builder);
    case SpvBuiltInFrontFacing: return input(builder, INPUT_BUILT_IN, built_in, 0, 1, false);
    case SpvBuiltInLocalInvocationIndex: return local_index(builder);
    case SpvBuiltInWorkgroupSize: return local_size(builder, lane % 3);
    case SpvBuiltInGlobalInvocationId: {
        IrValue group = ir_built_in(builder, SpvBuiltInWorkgroupId, lane), size = local_size(builder, lane % 3);
        return multiply_add(builder, group, size, ir_built_in(builder, SpvBuiltInLocalInvocationId, lane));
    }
    default: break;
    }
    IrValue raw = input(builder, INPUT_BUILT_IN, built_in, lane, 32, is_float_built_in(built_in));
    IrValue one = ir_constant(builder, 32, 1);
    switch (built_in) {
    case SpvBuiltInLocalInvocationId:
        return ir_binary(builder, OP_UMIN, raw, ir_binary(builder, OP_SUB, local_size(builder, lane % 3), one));
    case SpvBuiltInWorkgroupId:
        return ir_binary(builder, OP_UMIN, raw,
                         ir_constant(builder, 32, world_last_workgroup(builder->world, lane % 3)));
    case SpvBuiltInNumWorkgroups:
        return ir_binary(builder, OP_UMAX, raw,
                         ir_binary(builder, OP_ADD, ir_built_in(builder, SpvBuiltInWorkgroupId, lane), one));
    case SpvBuiltInSubgroupSize: // a power of two from 4 to 64
        return ir_binary(builder, OP_SHL, ir_constant(builder, 32, 4),
                         ir_binary(builder, OP_UMIN, raw, ir_constant(builder, 32, 4)));
    case SpvBuiltInSubgroupLocalInvocationId:
        return ir_binary(builder, OP_UMIN, raw,
                         ir_binary(builder, OP_SUB, ir_built_in(builder, SpvBuiltInSubgroupSize, 0), one));
    case SpvBuiltInSampleId: return ir_binary(builder, OP_UMIN, raw, ir_constant(builder, 32, LAST_SAMPLE));
    case SpvBuiltInSamplePosition: { // an application may put a sample anywhere on a grid of 16 by 16
        IrValue steps =
            ir_convert(builder, OP_U_TO_F, ir_binary(builder, OP_UMIN, raw, ir_constant(builder, 32, 15)), 32);
        return ir_binary(builder, OP_FMUL, steps, ir_float_like(builder, steps, 1.0 / 16));
    }
    case SpvBuiltInInstanceIndex: // views are counted from the draw's first instance
        return builder->world->pipeline.views.value == VIEWS_LAYERED
                   ? ir_binary(builder, OP_UMAX, raw, ir_built_in(builder, SpvBuiltInBaseInstance, 0))
                   : raw;
    default: return raw;
    }
}

IrValue ir_location(IrBuilder *builder, uint32_t location, uint32_t component, uint32_t width, bool is_float) {
    return input(builder, INPUT_LOCATION, location, component, width, is_float);
}

IrValue ir_is_specialized(IrBuilder *builder, const WorldConstant *constant) {
    return input(builder, INPUT_SPECIALIZED, constant->spec_id, 0, 1, false);
}

IrValue ir_specialization(IrBuilder *builder, const WorldConstant *constant) {
    return input(builder, INPUT_SPECIALIZATION, constant->spec_id, 0, constant->width, constant->is_float);
}

IrValue ir_is_row_alignment_given(IrBuilder *builder) {
    return input(builder, INPUT_ALIGNMENT_GIVEN, 0, 0, 1, false);
}

IrValue ir_given_row_alignment(IrBuilder *builder) {
    IrValue raw = input(builder, INPUT_ALIGNMENT, 0, 0, 32, false);
    IrValue shift = ir_binary(builder, OP_AND, raw, ir_constant(builder, 32, ROW_ALIGNMENT_MASK));
    return ir_binary(builder, OP_SHL, ir_constant(builder, 32, 4), shift);
}

void ir_output(IrBuilder *builder, bool is_built_in, uint32_t index, uint32_t lane, IrValue value) {
    IrProgram *program = builder->program;
    const IrOutput *output = ir_find_output(program, is_built_in, index, lane);
    if (!output) {
        IrOutput fresh = {is_built_in, index, lane, ir_width(builder, value), ir_add_slots(builder, 1)};
        vector_push(builder->diagnostics->arena, &program->outputs, fresh);
        output = &vector_last(&program->outputs);
    }
    ir_expect(builder, output->width && output->width == ir_width(builder, value), "an output of two widths");
    ir_emit(builder, (IrInstruction){IR_SET, .operands = {value}, .index = output->slot});
}

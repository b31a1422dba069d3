// Function constants, built-in inputs, [[stage_in]] and the outputs of a stage, by their attributes.
#include "frontend/msl/lower/internal.h"

#include "frontend/msl/sema/stage.h"

Value lower_function_constant(Lowering *lowering, const Declaration *declaration, const Attribute *attribute) {
    IrBuilder *ir = lowering->ir;
    const WorldConstant *constant = world_constant(lowering->world, attribute->number);
    bool is_alignment = !constant && attribute->number == lowering->target->row_alignment_constant;
    uint32_t width = msl_lane_width(declaration->type);
    if (width != (constant ? constant->width : is_alignment ? 32 : width))
        msl_unsupported(lowering->msl, "a function constant of another width than the module's");
    constant = constant && constant->free ? constant : NULL;
    IrValue is_defined = constant       ? ir_is_specialized(ir, constant)
                         : is_alignment ? ir_is_row_alignment_given(ir)
                                        : ir_constant(ir, 1, 0);
    IrValue value = constant       ? ir_specialization(ir, constant)
                    : is_alignment ? ir_given_row_alignment(ir)
                                   : ir_poison(ir, width);
    return (Value){declaration->type, .lanes = {value, is_defined}};
}

static Value built_in_input(Lowering *lowering, const MetalBuiltIn *input, const Type *type) {
    Scalar scalar = metal_built_in_scalar(input);
    Value value = {msl_numeric_type(type->scalar, type->count)};
    for (uint32_t i = 0; i < type->count; i++)
        value.lanes[i] =
            lower_convert_lane(lowering, ir_built_in(lowering->ir, input->built_in, i), scalar, type->scalar);
    return value;
}

static Value member_input(Lowering *lowering, const Declaration *member) {
    const MetalBuiltIn *input = msl_find_built_in(&member->attributes, false);
    const Type *type = member->type;
    Port port;
    lowering->msl->at = member->at;
    if (input)
        return built_in_input(lowering, input, type);
    if (!msl_location_port(lowering->msl, &member->attributes, "attribute", &port) || !msl_is_numeric(type) ||
        type->scalar == MSL_BOOL || (port.is_built_in && type->scalar != MSL_FLOAT))
        msl_unsupported(lowering->msl, "this kind of member of [[stage_in]]");
    Value value = {msl_numeric_type(type->scalar, type->count)};
    for (uint32_t i = 0; i < type->count; i++)
        value.lanes[i] = port.is_built_in ? ir_built_in(lowering->ir, port.index, port.lane + i)
                                          : ir_location(lowering->ir, port.index, port.lane + i, msl_lane_width(type),
                                                        msl_scalar_is_float(type->scalar));
    return value;
}

Value lower_stage_input(Lowering *lowering, const Declaration *parameter) {
    const MetalBuiltIn *input = msl_find_built_in(&parameter->attributes, false);
    lowering->msl->at = parameter->at;
    if (input) {
        Value value = built_in_input(lowering, input, parameter->type);
        return lower_variable(lowering, parameter, &value);
    }
    if (!msl_find_attribute(&parameter->attributes, "stage_in") || parameter->type->kind != TYPE_STRUCT) {
        Value value = lower_unbound(lowering, parameter);
        if (parameter->attributes.count)
            value.origin->attribute = parameter->attributes.items[0].name->name->text;
        return value;
    }
    Value record = lower_local(lowering, parameter->type);
    const Declarations *members = &parameter->type->record->fields;
    for (uint32_t i = 0; i < members->count; i++) {
        Value place = lower_field(lowering, &record, i), value = member_input(lowering, &members->items[i]);
        lower_store(lowering, &place, &value);
    }
    return record;
}

static void output(Lowering *lowering, Port port, const Value *value) {
    if (value->type->kind == TYPE_ARRAY && port.is_built_in && value->type->element->kind == TYPE_SCALAR) {
        for (uint32_t i = 0; i < value->type->count; i++) {
            Value element = lower_part(lowering, value, i);
            output(lowering, (Port){true, port.index, i}, &element);
        }
        return;
    }
    if (!msl_is_numeric(value->type))
        msl_unsupported(lowering->msl, "an output of this kind: %s", msl_type_class(value->type));
    Value loaded = lower_load(lowering, value);
    for (uint32_t i = 0; i < loaded.type->count; i++)
        ir_output(lowering->ir, port.is_built_in, port.index, port.lane + i, loaded.lanes[i]);
}

void lower_stage_outputs(Lowering *lowering, const Value *result) {
    if (result->type->kind == TYPE_VOID)
        return;
    if (result->type->kind != TYPE_STRUCT) {
        output(lowering,
               lowering->world->stage == SpvExecutionModelVertex ? (Port){true, SpvBuiltInPosition} : (Port){0},
               result);
        return;
    }
    const Declarations *members = &result->type->record->fields;
    for (uint32_t i = 0; i < members->count; i++) {
        const Attributes *attributes = &members->items[i].attributes;
        const MetalBuiltIn *built_in = msl_find_built_in(attributes, true);
        Port port = {true, built_in ? built_in->built_in : 0};
        lowering->msl->at = members->items[i].at;
        if (!built_in && !msl_location_port(lowering->msl, attributes, "color", &port))
            msl_unsupported(lowering->msl, "an output with no attribute that places it");
        if (!built_in && port.is_built_in && port.index == SpvBuiltInClipDistance)
            port.lane += IR_CLIP_VARYINGS;
        Value member = lower_field(lowering, result, i);
        output(lowering, port, &member);
    }
}

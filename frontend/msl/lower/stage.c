// Function constants, the buffers of a pipeline's state, and the inputs and outputs of a stage.
#include "frontend/msl/lower/stage.h"

#include "frontend/msl/lower/object.h"
#include "frontend/msl/sema/stage.h"
#include "ir/pipeline.h"

Value lower_function_constant(Lowering *lowering, const Declaration *declaration, const Attribute *attribute) {
    IrBuilder *ir = lowering->ir;
    const WorldConstant *constant = world_constant(lowering->world, attribute->number);
    bool is_alignment = !constant && attribute->number == lowering->target->row_alignment_constant;
    uint32_t width = msl_lane_width(declaration->type);
    if (width != (constant ? constant->width : is_alignment ? 32 : width))
        msl_unsupported(lowering->msl, "a function constant of another width than the module's");
    // Metal makes no function if the value is given with another type. MoltenVK asks the MSL for the type.
    uint32_t kinds = constant ? constant->kinds : is_alignment ? 1U << SHAPE_UINT : UINT32_MAX;
    if (width > 1 && !(kinds >> msl_scalar_shape(declaration->type->scalar) & 1) &&
        !lowering->target->is_pipeline_open && !msl_is_free_macro(lowering->msl, attribute->number))
        msl_unsupported(lowering->msl, "a function constant of another type than the module's");
    if (constant && constant->fixed)
        return (Value){declaration->type, .lanes = {ir_constant(ir, width, constant->initial), ir_constant(ir, 1, 1)}};
    constant = constant && constant->free ? constant : NULL;
    IrValue is_defined = constant       ? ir_is_specialized(ir, constant)
                         : is_alignment ? ir_is_row_alignment_given(ir)
                                        : ir_constant(ir, 1, 0);
    IrValue value = constant       ? ir_specialization(ir, constant)
                    : is_alignment ? ir_given_row_alignment(ir)
                                   : ir_poison(ir, width);
    return (Value){declaration->type, .lanes = {value, is_defined}};
}

// The words are copied to a local, so that any other index is out of range.
static Value stage_buffer(Lowering *lowering, const Declaration *parameter, TargetStageBuffer buffer) {
    IrBuilder *ir = lowering->ir;
    const Type *type = parameter->type;
    uint32_t words = ir_stage_buffer_words(buffer);
    IrField *fields = arena_array(lowering->arena, IrField, words);
    for (uint32_t i = 0; i < words; i++)
        fields[i] = (IrField){4 * i, 32};
    IrValue address = ir_local(ir, fields, words);
    for (uint32_t i = 0; i < words; i++)
        ir_store(ir, ir_offset(ir, address, 4 * i), ir_stage_buffer_word(ir, buffer, i));
    Value place = lower_lvalue(type->element, type->qualifiers, address, arena_new(lowering->arena, Origin));
    if (type->kind == TYPE_REFERENCE)
        return place;
    Value pointer = lower_address(lowering, &place, type);
    return lower_variable(lowering, parameter, &pointer);
}

void lower_stage_buffers(Lowering *lowering, const Function *entry, Value *parameters) {
    const TargetStage *stage = &lowering->target->stage;
    TargetViews views = stage->views.value;
    const bool is_bound[STAGE_BUFFER_COUNT] = {[STAGE_BUFFER_VIEWS] = views == VIEWS_IN_TURN || views == VIEWS_LAYERED,
                                               [STAGE_BUFFER_DRAW] = true,
                                               [STAGE_BUFFER_REVERSED_VIEWPORTS] = stage->reverses_depth.value};
    for (TargetStageBuffer buffer = 0; buffer < STAGE_BUFFER_COUNT; buffer++) {
        if (!stage->buffer_resource[buffer] || !is_bound[buffer])
            continue;
        const Declaration *it = lowering->interface->resources.items[stage->buffer_resource[buffer] - 1].declaration;
        const Type *word =
            it->type->kind == TYPE_POINTER || it->type->kind == TYPE_REFERENCE ? it->type->element : NULL;
        if (word && word->kind == TYPE_SCALAR && msl_lane_width(word) == 32 && (it->type->qualifiers & SPACE_CONSTANT))
            parameters[it - entry->parameters.items] = stage_buffer(lowering, it, buffer);
    }
}

// The scalar of that kind and width.
static Scalar scalar_of(ShapeKind kind, uint32_t width) {
    if (kind == SHAPE_FLOAT)
        return width == 16 ? MSL_HALF : MSL_FLOAT;
    return (width == 8 ? MSL_CHAR : width == 16 ? MSL_SHORT : MSL_INT) + (kind == SHAPE_UINT);
}

// An input that the MSL declares with another width is the module's, converted.
IrValue lower_location(Lowering *lowering, uint32_t location, uint32_t component, Scalar scalar,
                       const IrInterpolation *how) {
    const WorldVarying *input = pipeline_varying(lowering->world, false, location, component);
    bool is_float = msl_scalar_is_float(scalar);
    Scalar given =
        input && (input->scalar == SHAPE_FLOAT) == is_float ? scalar_of(input->scalar, input->width) : scalar;
    uint32_t width = msl_scalar_width(given);
    IrValue value = how ? ir_interpolate(lowering->ir, location, component, width, is_float, how)
                        : ir_location(lowering->ir, location, component, width, is_float);
    return lower_convert_lane(lowering, value, given, scalar);
}

static Value built_in_input(Lowering *lowering, const MetalBuiltIn *input, const Declaration *declaration) {
    const Type *type = declaration->type;
    SpvBuiltIn built_in = msl_input_built_in(input, &declaration->attributes);
    Scalar scalar = metal_built_in_scalar(input);
    Value value = {msl_numeric_type(type->scalar, type->count)};
    for (uint32_t i = 0; i < type->count; i++)
        value.lanes[i] =
            lower_convert_lane(lowering, lower_built_in(lowering, input->attribute, built_in, i), scalar, type->scalar);
    return value;
}

// A function that reads a multisampled attachment runs for each sample, and gets that one.
static Value attachment_input(Lowering *lowering, const Attribute *color, const Type *type) {
    IrBuilder *ir = lowering->ir;
    if (!lowering->target->stage.fetches_attachments || !msl_is_numeric(type))
        msl_unsupported(lowering->msl, "an input from a colour attachment, without --msl-framebuffer-fetch");
    uint32_t index = msl_attribute_number(lowering->msl, color);
    const WorldObject *object = pipeline_attachment(lowering->world, index);
    IrValue sample = object && object->image.multisampled ? ir_built_in(ir, SpvBuiltInSampleId, 0) : 0;
    Scalar given = scalar_of(msl_scalar_shape(type->scalar), 32);
    Value value = {msl_numeric_type(type->scalar, type->count)};
    for (uint32_t i = 0; i < type->count; i++)
        value.lanes[i] =
            lower_convert_lane(lowering, ir_attachment(ir, index, i, given == MSL_FLOAT, sample), given, type->scalar);
    return value;
}

// False unless an attribute of a parameter, or of a member of [[stage_in]], names a built-in or an attachment.
static bool direct_input(Lowering *lowering, const Declaration *declaration, Value *value) {
    const MetalBuiltIn *input = msl_find_built_in(&declaration->attributes, false);
    const Attribute *color = msl_find_attribute(&declaration->attributes, "color");
    lowering->msl->at = declaration->at;
    if (input || color)
        *value =
            input ? built_in_input(lowering, input, declaration) : attachment_input(lowering, color, declaration->type);
    return input || color;
}

static Value member_input(Lowering *lowering, const Declaration *member) {
    const Type *type = member->type;
    Value value;
    Port port;
    if (direct_input(lowering, member, &value))
        return value;
    bool is_placed = msl_location_port(lowering->msl, &member->attributes, "attribute", &port);
    if (is_placed && !port.is_built_in && type->kind == TYPE_INTERPOLANT && port.lane + type->element->count <= 4)
        return lower_interpolant(lowering, type, port.index, port.lane);
    if (!is_placed || !msl_is_numeric(type) || type->scalar == MSL_BOOL ||
        (port.is_built_in ? type->scalar != MSL_FLOAT : port.lane + type->count > 4))
        msl_unsupported(lowering->msl, "this kind of member of [[stage_in]]");
    value = (Value){msl_numeric_type(type->scalar, type->count)};
    for (uint32_t i = 0; i < type->count; i++)
        value.lanes[i] = port.is_built_in ? ir_built_in(lowering->ir, port.index, port.lane + i)
                                          : lower_location(lowering, port.index, port.lane + i, type->scalar, NULL);
    return value;
}

Value lower_stage_input(Lowering *lowering, const Declaration *parameter) {
    Value direct;
    if (direct_input(lowering, parameter, &direct))
        return lower_variable(lowering, parameter, &direct);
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
    for (uint32_t i = 0; i < loaded.type->count; i++) {
        IrValue lane = loaded.lanes[i];
        if (port.is_built_in && msl_scalar_is_integer(loaded.type->scalar))
            lane = lower_convert_lane(lowering, lane, loaded.type->scalar, MSL_UINT);
        if (port.is_built_in && port.index == SpvBuiltInSampleMask)
            lane = ir_covered_samples(lowering->ir, lane);
        ir_output(lowering->ir, port.is_built_in, port.index, port.lane + i, lane);
    }
}

// With no attribute it is a varying that no fragment function asks for.
static bool is_disabled_point_size(const Lowering *lowering, const Declaration *member) {
    return lowering->target->stage.omits_point_size.value && !member->attributes.count && member->name &&
           member->type == msl_numeric_type(MSL_FLOAT, 1) && strcmp(member->name->text, "gl_PointSize") == 0;
}

void lower_stage_outputs(Lowering *lowering, const Value *result) {
    if (result->type->kind == TYPE_VOID)
        return;
    if (result->type->kind != TYPE_STRUCT) {
        output(lowering,
               lowering->world->stage != SpvExecutionModelFragment ? (Port){true, SpvBuiltInPosition} : (Port){0},
               result);
        return;
    }
    const Declarations *members = &result->type->record->fields;
    for (uint32_t i = 0; i < members->count; i++) {
        const Attributes *attributes = &members->items[i].attributes;
        const MetalBuiltIn *built_in = msl_find_built_in(attributes, true);
        Port port = {true, built_in ? built_in->built_in : 0};
        lowering->msl->at = members->items[i].at;
        if (is_disabled_point_size(lowering, &members->items[i]))
            continue;
        if (!built_in && !msl_location_port(lowering->msl, attributes, "color", &port))
            msl_unsupported(lowering->msl, "an output with no attribute that places it");
        if (!built_in && port.is_built_in)
            port.lane += IR_CLIP_VARYINGS;
        Value member = lower_field(lowering, result, i);
        output(lowering, port, &member);
    }
}

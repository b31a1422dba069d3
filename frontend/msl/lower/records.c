// Binds the buffers, the attributes and the built-ins of the stages whose variables pass through buffers, and lowers
// the members of their library types.
#include "frontend/msl/lower/records.h"

#include "frontend/msl/sema/records.h"
#include "ir/patch.h"

static const TargetTessellation *layout_of(const Lowering *lowering) {
    return lowering->world->records.layout;
}

// ---- Buffers

static Value refer_to(Lowering *lowering, const Declaration *parameter, IrValue address, Origin *origin) {
    const Type *type = parameter->type;
    if (type->kind == TYPE_REFERENCE)
        return lower_lvalue(type->element, type->qualifiers, address, origin);
    return lower_variable(lowering, parameter, &(Value){type, origin, .lanes = {address}});
}

static Value refer_to_object(Lowering *lowering, const Declaration *parameter, RecordBuffer buffer, IrValue address) {
    Origin origin = {ORIGIN_OBJECT, lowering->world->records.objects[buffer]};
    return refer_to(lowering, parameter, address, arena_copy(lowering->arena, &origin, sizeof origin));
}

static Value draw_parameters(Lowering *lowering, const Declaration *parameter) {
    const Type *word = msl_numeric_type(MSL_UINT, 1);
    Value words = lower_local(lowering, msl_array_type(lowering->msl, word, 2));
    if (!(parameter->type->qualifiers & (SPACE_CONSTANT | QUALIFIER_CONST)) &&
        lowering->world->stage != SpvExecutionModelVertex)
        msl_unsupported(lowering->msl, "draw parameters that may be written");
    for (uint32_t i = 0; i < 2; i++)
        ir_store(lowering->ir, lower_part(lowering, &words, i).address, ir_patch_parameter(lowering->ir, i));
    return refer_to(lowering, parameter, words.address, words.origin);
}

// A field for each scalar that the target places there, and words or halves between them. It is the MSL's view of the
// record that is judged, so its own struct must not give the layout.
static IrValue captured_record(Lowering *lowering) {
    const WorldRecords *records = &lowering->world->records;
    uint32_t size = records->layout->buffers[BUFFER_OUTPUTS].record_size;
    uint8_t *widths = arena_array(lowering->arena, uint8_t, size + 4);
    for (uint32_t i = 0; i < records->scalars.count; i++)
        if (records->layout->places.items[i].buffer == BUFFER_OUTPUTS)
            widths[records->layout->places.items[i].offset] = records->scalars.items[i].width;
    Vector(IrField) fields = {0};
    for (uint32_t offset = 0; offset < size; offset += (vector_last(&fields).width + 7) / 8) {
        uint32_t spare = 1;
        while (spare < 4 && !widths[offset + spare] && offset + spare < size)
            spare++;
        spare = spare == 4 && offset % 4 == 0 ? 4 : spare >= 2 && offset % 2 == 0 ? 2 : 1;
        vector_push(lowering->arena, &fields, (IrField){offset, widths[offset] ? widths[offset] : spare * 8});
    }
    return ir_sized_local(lowering->ir, fields.items, fields.count, size);
}

// A captured vertex has its record to itself, so that is a local, and an access to any other is out of range.
static Value bind_buffer(Lowering *lowering, const Declaration *parameter, RecordBuffer buffer, IrValue *captured) {
    IrBuilder *ir = lowering->ir;
    if (buffer == BUFFER_PARAMETERS)
        return draw_parameters(lowering, parameter);
    if (lowering->world->records.objects[buffer])
        return refer_to_object(lowering, parameter, buffer,
                               ir_patch_whole_buffer(ir, buffer, ir_patch_buffer(ir, buffer)));
    *captured = captured_record(lowering);
    IrValue start = ir_patch_whole_buffer(ir, buffer, *captured);
    return refer_to(lowering, parameter, ir_poison_if(ir, ir_patch_is_surplus(ir), start),
                    arena_new(lowering->arena, Origin));
}

bool lower_captured_outputs(Lowering *lowering, IrValue record, const Value *result) {
    const WorldRecords *records = &lowering->world->records;
    IrBuilder *ir = lowering->ir;
    if (!records->layout || !records->layout->captures_output.value)
        return false;
    if (result->type->kind != TYPE_VOID && (record || !records->layout->buffers[BUFFER_OUTPUTS].record_size))
        msl_unsupported(lowering->msl, "a function whose output is captured, and which returns a value");
    for (uint32_t i = 0; i < records->scalars.count; i++) {
        const RecordScalar *scalar = &records->scalars.items[i];
        const RecordPlace *place = &records->layout->places.items[i];
        if (place->buffer == BUFFER_OUTPUTS)
            ir_output(ir, scalar->is_built_in, scalar->index, scalar->lane,
                      record ? ir_load(ir, ir_offset(ir, record, place->offset), scalar->width, scalar->is_float)
                             : ir_poison(ir, scalar->width));
    }
    return true;
}

// ---- Attributes and built-ins

static Value fetch_attributes(Lowering *lowering, const Type *type, IrValue record) {
    IrBuilder *ir = lowering->ir;
    Value result = lower_local(lowering, type);
    const Declarations *fields = &type->record->fields;
    for (uint32_t i = 0; i < fields->count; i++) {
        const Attribute *number = msl_find_attribute(&fields->items[i].attributes, "attribute");
        if (!number)
            continue;
        Value place = lower_field(lowering, &result, i), value = {msl_unpacked_type(place.type)};
        for (uint32_t lane = 0; lane < place.type->count; lane++)
            value.lanes[lane] = ir_load(ir, ir_offset(ir, record, number->number * ATTRIBUTE_BYTES + lane * 4),
                                        msl_lane_width(place.type), msl_scalar_is_float(place.type->scalar));
        lower_store(lowering, &place, &value);
    }
    return result;
}

// No value if the stage has no such input.
static IrValue built_in_lane(Lowering *lowering, SpvBuiltIn built_in, uint32_t lane) {
    IrBuilder *ir = lowering->ir;
    if (lowering->world->stage != SpvExecutionModelTessellationEvaluation)
        return ir_patch_kernel_input(ir, built_in, lane);
    return built_in == SpvBuiltInTessCoord ? ir_patch_position(ir, lane) : ir_patch_built_in(ir, built_in, lane);
}

// How a subgroup lies among the threads is as open as in any other stage.
static bool is_of_subgroup(SpvBuiltIn built_in) {
    return built_in == SpvBuiltInSubgroupSize || built_in == SpvBuiltInSubgroupLocalInvocationId;
}

static Value bind_built_in(Lowering *lowering, const Declaration *parameter, const MetalBuiltIn *input) {
    const Type *type = parameter->type;
    Value value = {msl_numeric_type(type->scalar, type->count)};
    for (uint32_t lane = 0; lane < type->count; lane++) {
        IrValue given = built_in_lane(lowering, input->built_in, lane);
        if (!given) {
            value = lower_unbound(lowering, parameter);
            value.origin->attribute = input->attribute;
            return value;
        }
        value.lanes[lane] = lower_convert_lane(lowering, given, metal_built_in_scalar(input), type->scalar);
    }
    return lower_variable(lowering, parameter, &value);
}

static Value bind_stage_in(Lowering *lowering, const Declaration *parameter) {
    IrBuilder *ir = lowering->ir;
    if (lowering->world->stage == SpvExecutionModelTessellationEvaluation)
        return fetch_attributes(lowering, parameter->type, ir_patch_buffer(ir, BUFFER_PATCH_ATTRIBUTES));
    IrValue own = ir_patch_built_in(ir, SpvBuiltInInvocationId, 0);
    return fetch_attributes(lowering, parameter->type,
                            ir_patch_record(ir, BUFFER_ATTRIBUTES, own, MOST_CONTROL_POINTS));
}

// Any one thread may set the grid of a task shader, so what another leaves unset says nothing.
static Value bind_grid(Lowering *lowering, const Declaration *parameter) {
    IrBuilder *ir = lowering->ir;
    IrValue own = ir_built_in(ir, SpvBuiltInLocalInvocationIndex, 0), zero = ir_constant(ir, 32, 0);
    for (uint32_t axis = 0; axis < 3; axis++) {
        IrValue other = ir_opaque(ir, "grid that another thread sets", axis, 32, &zero, 1);
        ir_output(ir, true, SpvBuiltInNumWorkgroups, axis, ir_select(ir, ir_binary(ir, OP_EQ, own, zero), zero, other));
    }
    return lower_local(lowering, parameter->type);
}

// It has no type if the parameter is bound as in any other stage.
static Value bind_input(Lowering *lowering, const Declaration *parameter) {
    const World *world = lowering->world;
    const Attributes *attributes = &parameter->attributes;
    const Type *type = parameter->type;
    const DeclaredRecords *declared = &lowering->interface->declared->records;
    bool refers = type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
    if (msl_stage_type(type) == STAGE_TYPE_MESH && world->stage == SpvExecutionModelMeshEXT)
        return lower_local(lowering, type);
    if (msl_stage_type(type) == STAGE_TYPE_MESH_GRID && world->stage == SpvExecutionModelTaskEXT)
        return bind_grid(lowering, parameter);
    if (msl_find_attribute(attributes, "payload") && refers && world->records.objects[BUFFER_PAYLOAD])
        return refer_to_object(lowering, parameter, BUFFER_PAYLOAD, ir_patch_buffer(lowering->ir, BUFFER_PAYLOAD));
    const Attribute *threadgroup = msl_find_attribute(attributes, "threadgroup");
    if (threadgroup && refers && !msl_attribute_number(lowering->msl, threadgroup) &&
        world->records.objects[BUFFER_SHARED_INPUTS])
        return refer_to_object(lowering, parameter, BUFFER_SHARED_INPUTS,
                               ir_patch_buffer(lowering->ir, BUFFER_SHARED_INPUTS));
    if (msl_find_attribute(attributes, "stage_in") && world->records.objects[BUFFER_ATTRIBUTES]) {
        if (declared->kind != FUNCTION_KERNEL && !declared->domain)
            return (Value){0};
        return bind_stage_in(lowering, parameter);
    }
    const MetalBuiltIn *input = msl_find_built_in(attributes, false);
    bool has_own_dispatch = world->stage == SpvExecutionModelVertex ? declared->kind == FUNCTION_KERNEL
                                                                    : world->records.objects[BUFFER_ATTRIBUTES] != 0;
    return input && has_own_dispatch && !is_of_subgroup(input->built_in) ? bind_built_in(lowering, parameter, input)
                                                                         : (Value){0};
}

IrValue lower_bind_records(Lowering *lowering, const Function *entry, Value *parameters) {
    const TargetTessellation *layout = layout_of(lowering);
    IrValue captured = 0;
    if (!layout)
        return captured;
    for (RecordBuffer buffer = BUFFER_INPUTS; buffer <= BUFFER_PARAMETERS; buffer++) {
        const RecordBufferLayout *it = &layout->buffers[buffer];
        const Declaration *parameter =
            it->resource ? lowering->interface->resources.items[it->resource - 1].declaration : NULL;
        if (!parameter)
            continue;
        lowering->msl->at = parameter->at;
        Value *bound = &parameters[parameter - entry->parameters.items];
        if (it->record_size)
            *bound = bind_buffer(lowering, parameter, buffer, &captured);
        else if (buffer == BUFFER_OUTPUTS || buffer == BUFFER_PATCH_OUTPUTS) // no access to it is in range
            *bound = refer_to(lowering, parameter, ir_poison(lowering->ir, 64), NULL);
    }
    for (uint32_t i = 0; i < entry->parameters.count; i++) {
        lowering->msl->at = entry->parameters.items[i].at;
        if (!parameters[i].type)
            parameters[i] = bind_input(lowering, &entry->parameters.items[i]);
    }
    return captured;
}

// ---- Members of the library's types

// No value if the mesh has no such member.
static IrValue mesh_scalar(Lowering *lowering, const Value *value, TargetRate rate, const RecordScalar *scalar,
                           bool is_copy) {
    const DeclaredRecords *declared = &lowering->interface->declared->records;
    for (const DeclaredMember *member = declared->members.items; member < vector_end(&declared->members); member++) {
        uint32_t lane = scalar->lane - member->lane;
        if (member->rate != rate || member->is_built_in != scalar->is_built_in || member->index != scalar->index ||
            lane >= member->lanes || (member->is_built_in && member->is_user != is_copy))
            continue;
        if (member->width != scalar->width)
            msl_unsupported(lowering->msl, "an output of a mesh with another width than the module's");
        IrValue address = ir_offset(lowering->ir, value->address, member->offset + lane * member->width / 8);
        IrValue loaded = ir_load(lowering->ir, address, member->width, scalar->is_float);
        return member->width == 1 ? ir_convert(lowering->ir, OP_ZEXT, loaded, 8) : loaded;
    }
    return 0;
}

static void set_mesh_record(Lowering *lowering, TargetRate rate, IrValue index, const Value *given) {
    const WorldRecords *records = &lowering->world->records;
    IrBuilder *ir = lowering->ir;
    RecordBuffer buffer = rate == RATE_VERTEX ? BUFFER_MESH_VERTICES : BUFFER_MESH_PRIMITIVES;
    Value value = lower_copy(lowering, given->type, given);
    for (uint32_t i = 0; i < records->scalars.count; i++) {
        const RecordPlace *place = &records->layout->places.items[i];
        for (uint32_t is_copy = 0; place->buffer == buffer && is_copy <= (place->copy_offset != 0); is_copy++) {
            IrValue scalar = mesh_scalar(lowering, &value, rate, &records->scalars.items[i], is_copy);
            IrValue record = ir_patch_record(
                ir, buffer, index, rate == RATE_VERTEX ? records->output_vertices : records->output_primitives);
            if (scalar)
                ir_store(ir, ir_offset(ir, record, is_copy ? place->copy_offset : place->offset), scalar);
        }
    }
}

static SpvExecutionModel stage_of(StageCall call) {
    return call <= STAGE_CALL_CONTROL_POINTS ? SpvExecutionModelTessellationEvaluation
           : call == STAGE_CALL_SET_GRID     ? SpvExecutionModelTaskEXT
                                             : SpvExecutionModelMeshEXT;
}

Value lower_stage_call(Lowering *lowering, const Expression *node) {
    IrBuilder *ir = lowering->ir;
    const WorldRecords *records = &lowering->world->records;
    StageCall call = node->library->meaning;
    Value object = lower_expression(lowering, node->left), arguments[2] = {0};
    for (uint32_t i = 0; i < node->count; i++)
        arguments[i] = lower_rvalue(lowering, node->items[i]);
    lowering->msl->at = node->at;
    ir_locate(ir, node->at->line);
    lower_require_bound(lowering, &object);
    if (lowering->world->stage != stage_of(call))
        msl_unsupported(lowering->msl, "%s in a shader of this stage", object.type->name);
    IrValue first = arguments[0].lanes[0];
    switch (call) {
    case STAGE_CALL_CONTROL_POINT:
        return fetch_attributes(lowering, node->type,
                                ir_patch_record(ir, BUFFER_ATTRIBUTES, first, MOST_CONTROL_POINTS));
    case STAGE_CALL_CONTROL_POINTS:
        return lower_value(node->type, ir_convert(ir, OP_ZEXT, ir_patch_built_in(ir, SpvBuiltInPatchVertices, 0), 64));
    case STAGE_CALL_SET_VERTEX: set_mesh_record(lowering, RATE_VERTEX, first, &arguments[1]); break;
    case STAGE_CALL_SET_PRIMITIVE: set_mesh_record(lowering, RATE_PRIMITIVE, first, &arguments[1]); break;
    case STAGE_CALL_SET_INDEX:
        ir_store(
            ir,
            ir_patch_record(ir, BUFFER_MESH_INDICES, first, records->output_primitives * records->primitive_vertices),
            ir_convert(ir, OP_ZEXT, arguments[1].lanes[0], 32));
        break;
    case STAGE_CALL_SET_PRIMITIVE_COUNT: ir_store(ir, ir_patch_buffer(ir, BUFFER_MESH_COUNT), first); break;
    case STAGE_CALL_SET_GRID:
        for (uint32_t axis = 0; axis < 3; axis++)
            ir_output(ir, true, SpvBuiltInNumWorkgroups, axis, arguments[0].lanes[axis]);
    }
    return lower_void();
}

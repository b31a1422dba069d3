// Function constants, built-in inputs, [[stage_in]] and the outputs of a stage, by their attributes.
#include "frontend/msl/bind.h"

#include <stdlib.h>

typedef struct {
    const char *attribute;
    SpvBuiltIn built_in;
    uint32_t lanes;
} BuiltIn;

static const BuiltIn inputs[] = {
    {"thread_position_in_grid", SpvBuiltInGlobalInvocationId, 3},
    {"thread_position_in_threadgroup", SpvBuiltInLocalInvocationId, 3},
    {"thread_index_in_threadgroup", SpvBuiltInLocalInvocationIndex, 1},
    {"threadgroup_position_in_grid", SpvBuiltInWorkgroupId, 3},
    {"threadgroups_per_grid", SpvBuiltInNumWorkgroups, 3},
    {"threads_per_threadgroup", SpvBuiltInWorkgroupSize, 3},
    {"thread_index_in_simdgroup", SpvBuiltInSubgroupLocalInvocationId, 1},
    {"simdgroup_index_in_threadgroup", SpvBuiltInSubgroupId, 1},
    {"simdgroups_per_threadgroup", SpvBuiltInNumSubgroups, 1},
    {"threads_per_simdgroup", SpvBuiltInSubgroupSize, 1},
    {"thread_execution_width", SpvBuiltInSubgroupSize, 1},
    {"vertex_id", SpvBuiltInVertexIndex, 1},
    {"instance_id", SpvBuiltInInstanceIndex, 1},
    {"base_vertex", SpvBuiltInBaseVertex, 1},
    {"base_instance", SpvBuiltInBaseInstance, 1},
    {"position", SpvBuiltInFragCoord, 4},
    {"front_facing", SpvBuiltInFrontFacing, 1},
    {"point_coord", SpvBuiltInPointCoord, 2},
    {"sample_id", SpvBuiltInSampleId, 1},
    {"sample_mask", SpvBuiltInSampleMask, 1},
    {"primitive_id", SpvBuiltInPrimitiveId, 1},
    {"render_target_array_index", SpvBuiltInLayer, 1},
    {"viewport_array_index", SpvBuiltInViewportIndex, 1},
};

static const BuiltIn outputs[] = {
    {"position", SpvBuiltInPosition},
    {"point_size", SpvBuiltInPointSize},
    {"clip_distance", SpvBuiltInClipDistance},
    {"depth", SpvBuiltInFragDepth},
    {"stencil", SpvBuiltInFragStencilRefEXT},
    {"sample_mask", SpvBuiltInSampleMask},
    {"render_target_array_index", SpvBuiltInLayer},
    {"viewport_array_index", SpvBuiltInViewportIndex},
};

// Where a stage's input or output is: at a Location or in a BuiltIn, from that lane on.
typedef struct {
    bool is_built_in;
    uint32_t index, lane;
} Port;

void msl_function_constant(Msl *msl, const Declaration *declaration, const Attribute *attribute, Symbol *symbol) {
    const Type *type = declaration->type;
    uint32_t id = msl_attribute_number(msl, attribute);
    msl_require_version(msl, 10200, "function constants");
    if (type->kind != TYPE_SCALAR || msl->frame != msl->globals)
        msl_unsupported(msl, "a function constant that is not a scalar of the program");
    const WorldConstant *constant = world_constant(msl->world, id);
    bool is_alignment = !constant && id == msl->target->row_alignment_constant;
    uint32_t width = msl_lane_width(type);
    if (width != (constant ? constant->width : is_alignment ? 32 : width))
        msl_unsupported(msl, "a function constant of another width than the module's");
    Words *indices = &msl->binder->declared->function_constants;
    for (uint32_t i = 0; i < indices->count && (constant || is_alignment); i++)
        if (indices->items[i] == id)
            msl_reject(msl, "duplicate-binding", "function constant", "[[function_constant(%u)]] is taken already", id);
    vector_push(msl->arena, indices, id);
    IrBuilder *ir = msl->ir;
    symbol->is_defined = constant       ? ir_is_specialized(ir, constant)
                         : is_alignment ? ir_is_row_alignment_given(ir)
                                        : ir_constant(ir, 1, 0);
    symbol->value = msl_value(type, constant       ? ir_specialization(ir, constant)
                                    : is_alignment ? ir_given_row_alignment(ir)
                                                   : ir_poison(ir, width));
    symbol->value.qualifiers = SPACE_CONSTANT | QUALIFIER_CONST;
    symbol->value.stands_for_lvalue = true;
}

static const BuiltIn *find_built_in(const Attributes *attributes, const BuiltIn *table, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (msl_find_attribute(attributes, table[i].attribute))
            return &table[i];
    return NULL;
}

// [[user(locn1_2)]], [[user(clip0)]] or [[user(cull0)]].
static bool user_port(const Attribute *user, Port *port) {
    const char *name = user && user->argument && user->argument->is_word ? user->argument->name->text : "";
    char *end;
    if (strncmp(name, "locn", 4) == 0) {
        *port = (Port){false, strtoul(name + 4, &end, 10)};
        port->lane = *end == '_' ? strtoul(end + 1, NULL, 10) % 4 : 0;
        return true;
    }
    if (strncmp(name, "clip", 4) != 0 && strncmp(name, "cull", 4) != 0)
        return false;
    *port = (Port){true, name[1] == 'l' ? SpvBuiltInClipDistance : SpvBuiltInCullDistance,
                   strtoul(name + 4, NULL, 10) % 64};
    return true;
}

static bool location_port(Msl *msl, const Attributes *attributes, const char *numbered, Port *port) {
    const Attribute *number = msl_find_attribute(attributes, numbered),
                    *index = msl_find_attribute(attributes, "index");
    if (!number)
        return user_port(msl_find_attribute(attributes, "user"), port);
    *port = (Port){false, msl_attribute_number(msl, number), index && msl_attribute_number(msl, index) ? 4 : 0};
    return true;
}

static Value built_in_input(Msl *msl, const BuiltIn *input, const Type *type) {
    bool is_float = input->built_in == SpvBuiltInFragCoord || input->built_in == SpvBuiltInPointCoord;
    Scalar scalar = is_float ? MSL_FLOAT : input->built_in == SpvBuiltInFrontFacing ? MSL_BOOL : MSL_UINT;
    if (!msl_is_numeric(type) || type->count > input->lanes || msl_scalar_is_float(type->scalar) != is_float)
        msl_reject(msl, "attribute", input->attribute, "[[%s]] does not go with %s", input->attribute,
                   msl_type_text(msl, type));

    Value value = {msl_numeric_type(type->scalar, type->count)};
    for (uint32_t i = 0; i < type->count; i++)
        value.lanes[i] = msl_convert_lane(msl, ir_built_in(msl->ir, input->built_in, i), scalar, type->scalar);
    return value;
}

static Value member_input(Msl *msl, const Declaration *member) {
    const BuiltIn *input = find_built_in(&member->attributes, inputs, COUNT_OF(inputs));
    const Type *type = member->type;
    Port port;
    msl->at = member->at;
    if (input)
        return built_in_input(msl, input, type);
    if (!location_port(msl, &member->attributes, "attribute", &port) || !msl_is_numeric(type) ||
        type->scalar == MSL_BOOL || (port.is_built_in && type->scalar != MSL_FLOAT))
        msl_unsupported(msl, "this kind of member of [[stage_in]]");
    Value value = {msl_numeric_type(type->scalar, type->count)};
    for (uint32_t i = 0; i < type->count; i++)
        value.lanes[i] = port.is_built_in ? ir_built_in(msl->ir, port.index, port.lane + i)
                                          : ir_location(msl->ir, port.index, port.lane + i, msl_lane_width(type),
                                                        msl_scalar_is_float(type->scalar));
    return value;
}

Value msl_stage_input(Msl *msl, const Declaration *parameter) {
    const BuiltIn *input = find_built_in(&parameter->attributes, inputs, COUNT_OF(inputs));
    msl->at = parameter->at;
    if (input) {
        Value value = built_in_input(msl, input, parameter->type);
        return msl_variable(msl, parameter, &value, "argument");
    }
    if (!msl_find_attribute(&parameter->attributes, "stage_in") || parameter->type->kind != TYPE_STRUCT) {
        Value value = msl_unbound(msl, parameter);
        if (parameter->attributes.count)
            value.origin->attribute = parameter->attributes.items[0].name->name->text;
        return value;
    }
    Value record = msl_local(msl, parameter->type);
    const Declarations *members = &parameter->type->record->fields;
    for (uint32_t i = 0; i < members->count; i++) {
        Value place = msl_field(msl, &record, i), value = member_input(msl, &members->items[i]);
        msl_store(msl, &place, &value);
    }
    return record;
}

static void output(Msl *msl, Port port, const Value *value) {
    if (value->type->kind == TYPE_ARRAY && port.is_built_in && value->type->element->kind == TYPE_SCALAR) {
        for (uint32_t i = 0; i < value->type->count; i++) {
            Value element = msl_element_at(msl, value, i);
            output(msl, (Port){true, port.index, i}, &element);
        }
        return;
    }
    if (!msl_is_numeric(value->type))
        msl_unsupported(msl, "an output of this kind: %s", msl_type_class(value->type));
    Value loaded = msl_load(msl, value);
    for (uint32_t i = 0; i < loaded.type->count; i++)
        ir_output(msl->ir, port.is_built_in, port.index, port.lane + i, loaded.lanes[i]);
}

void msl_stage_outputs(Msl *msl, const Value *result) {
    if (result->type->kind == TYPE_VOID)
        return;
    if (result->type->kind != TYPE_STRUCT) {
        output(msl, msl->world->stage == SpvExecutionModelVertex ? (Port){true, SpvBuiltInPosition} : (Port){0},
               result);
        return;
    }
    const Declarations *members = &result->type->record->fields;
    for (uint32_t i = 0; i < members->count; i++) {
        const Attributes *attributes = &members->items[i].attributes;
        const BuiltIn *built_in = find_built_in(attributes, outputs, COUNT_OF(outputs));
        Port port = {true, built_in ? built_in->built_in : 0};
        msl->at = members->items[i].at;
        if (!built_in && !location_port(msl, attributes, "color", &port))
            msl_unsupported(msl, "an output with no attribute that places it");
        Value member = msl_field(msl, result, i);
        output(msl, port, &member);
    }
}

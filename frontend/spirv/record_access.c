// Loads and stores of the variables that lie in a stage's buffers, at the places that the target gives their scalars.
#include "frontend/spirv/records.h"

#include "ir/patch.h"

enum { LEVEL_WIDTH = 16, MOST_LEVELS = 4 };

static const RecordPlace *place_of(const SpirvShader *shader, uint32_t scalar) {
    return &shader->world->records.layout->places.items[scalar];
}

// A mesh shader keeps all its outputs in threadgroup variables until its end.
static RecordBuffer buffer_of(const SpirvShader *shader, uint32_t scalar) {
    RecordBuffer buffer = place_of(shader, scalar)->buffer;
    return buffer && shader->world->stage == SpvExecutionModelMeshEXT ? BUFFER_OWN_VARIABLE : buffer;
}

// In an element of its variable.
static uint32_t own_offset(const SpirvShader *shader, uint32_t index) {
    const WorldRecords *records = &shader->world->records;
    const RecordScalar *scalar = &records->scalars.items[index];
    const RecordMember *member = &records->members.items[scalar->member];
    const RecordVariable *variable = &records->variables.items[member->variable];
    const Shape *element = variable->is_arrayed ? variable->shape->element : variable->shape;
    return scalar->offset + (member->is_of_block ? element->members[member->position].offset : 0);
}

static uint32_t offset_of(const SpirvShader *shader, uint32_t index) {
    return buffer_of(shader, index) == BUFFER_OWN_VARIABLE ? own_offset(shader, index)
                                                           : place_of(shader, index)->offset;
}

static IrValue own_variable(SpirvShader *shader, const RecordVariable *variable) {
    IrBuilder *builder = shader->builder;
    IrValue start = ir_object(builder, variable->object, 0);
    if (!shader->world->records.layout->shares_threadgroup.value)
        return start;
    uint32_t count = records_patches_together(&shader->world->records);
    IrValue patch = ir_patch_built_in(builder, SpvBuiltInPrimitiveId, 0);
    return ir_element(builder, start, ir_binary(builder, OP_UREM, patch, ir_constant(builder, 32, count)),
                      variable->shape->size, count);
}

// How far apart the elements are that the step picks among, and how many of them have a place.
static uint32_t stride_of(SpirvShader *shader, const RecordStep *step, uint32_t scalar, uint32_t *count) {
    uint32_t start = offset_of(shader, scalar), stride = 0;
    for (*count = 1; *count < step->count; ++*count) {
        uint32_t other = scalar + *count * step->scalars;
        if (buffer_of(shader, other) != buffer_of(shader, scalar))
            break;
        stride = *count == 1 ? offset_of(shader, other) - start : stride;
        if (offset_of(shader, other) != start + *count * stride || stride > INT32_MAX)
            shader_unsupported(shader, "a variable index among stage variables that are not evenly spaced");
    }
    shader_spend(shader, *count);
    return stride;
}

// `is_placed` is narrowed to the indices whose element has a place: a triangle has none for its last levels.
static IrValue take_steps(SpirvShader *shader, const RecordStep *step, uint32_t scalar, IrValue address,
                          IrValue *is_placed) {
    if (!step)
        return address;
    IrBuilder *builder = shader->builder;
    address = take_steps(shader, step->outer, scalar, address, is_placed);
    uint32_t count, stride = stride_of(shader, step, scalar, &count);
    if (count < step->count) {
        if (!records_is_level(&shader->world->records.scalars.items[scalar]))
            shader_unsupported(shader, "a variable index among stage variables that lie in different buffers");
        *is_placed =
            ir_binary(builder, OP_ULT, step->index, ir_constant(builder, ir_width(builder, step->index), count));
    }
    return ir_element(builder, address, step->index, stride, step->count);
}

static IrValue unplaced_level(SpirvShader *shader, const RecordPointer *pointer, uint32_t scalar, uint32_t width) {
    IrValue address = ir_offset(shader->builder, pointer->unplaced, (scalar - pointer->variable->first) * width / 8);
    const RecordStep *step = pointer->steps;
    return step ? ir_element(shader->builder, address, step->index, width / 8, step->count) : address;
}

static uint32_t level_width(const SpirvShader *shader) {
    return shader->world->records.layout->buffers[BUFFER_LEVELS].record_size ? LEVEL_WIDTH : 32;
}

// No value if the scalar has no place.
static IrValue address_of(SpirvShader *shader, const RecordPointer *pointer, uint32_t scalar) {
    IrBuilder *builder = shader->builder;
    const RecordVariable *variable = pointer->variable;
    RecordBuffer buffer = buffer_of(shader, scalar);
    if (!buffer)
        return pointer->unplaced ? unplaced_level(shader, pointer, scalar, level_width(shader)) : 0;
    IrValue address = buffer == BUFFER_OWN_VARIABLE ? own_variable(shader, variable) : ir_patch_buffer(builder, buffer);
    if (variable->is_arrayed) {
        uint32_t stride = buffer == BUFFER_OWN_VARIABLE ? variable->shape->stride
                                                        : shader->world->records.layout->buffers[buffer].record_size;
        address = ir_element(builder, address, pointer->element, stride, variable->shape->count);
    }
    IrValue is_placed = 0;
    address = take_steps(shader, pointer->steps, scalar, address, &is_placed);
    address = ir_offset(builder, address, offset_of(shader, scalar));
    return is_placed
               ? ir_select(builder, is_placed, address, unplaced_level(shader, pointer, scalar, level_width(shader)))
               : address;
}

// A control point past those of the patch has no defined inputs.
static IrValue within_patch(SpirvShader *shader, const RecordPointer *pointer, IrValue value) {
    IrBuilder *builder = shader->builder;
    if (!pointer->variable->is_arrayed || pointer->variable->is_output)
        return value;
    IrValue count = ir_patch_built_in(builder, SpvBuiltInPatchVertices, 0);
    uint64_t known, element;
    bool is_known = ir_is_constant(builder, count, &known);
    if (is_known && !known)
        return value;
    // The MSL must not make the module undefined, and so prove itself, by a count that only it states.
    if (is_known && shader->world->records.layout->control_points.basis == BASIS_INFERRED &&
        ir_is_constant(builder, pointer->element, &element) && element >= known && !pointer->is_whole)
        diagnostics_limit(shader->diagnostics, "control points past those that the MSL says a patch has");
    IrValue is_inside = ir_binary(builder, OP_ULT, ir_convert(builder, OP_ZEXT, pointer->element, 32), count);
    return ir_poison_if(builder, ir_unary(builder, OP_NOT, is_inside), value);
}

static IrValue lacking(SpirvShader *shader, const RecordScalar *scalar) {
    diagnostics_limit(shader->diagnostics,
                      arena_format(shader->arena,
                                   "%s, which is only copied with its block, and which the MSL leaves out",
                                   shader->world->records.members.items[scalar->member].name));
    return ir_poison(shader->builder, scalar->width);
}

// The only bool is CullPrimitiveEXT, which lies in a threadgroup variable.
static uint32_t bool_width(const SpirvShader *shader, const RecordScalar *scalar) {
    return shader->world->records.members.items[scalar->member].shape->size * 8;
}

static IrValue load_scalar(SpirvShader *shader, const RecordPointer *pointer, uint32_t index) {
    IrBuilder *builder = shader->builder;
    const RecordScalar *scalar = &shader->world->records.scalars.items[index];
    IrValue address = address_of(shader, pointer, index);
    if (!address)
        return lacking(shader, scalar);
    if (scalar->width == 1)
        return shader_load_shared_bool(builder, address, bool_width(shader, scalar));
    if (records_is_level(scalar) && level_width(shader) != scalar->width)
        return ir_convert(builder, OP_FCONVERT, ir_load(builder, address, level_width(shader), true), scalar->width);
    return within_patch(shader, pointer, ir_load(builder, address, scalar->width, scalar->is_float));
}

static void store_scalar(SpirvShader *shader, const RecordPointer *pointer, uint32_t index, IrValue value) {
    IrBuilder *builder = shader->builder;
    const RecordScalar *scalar = &shader->world->records.scalars.items[index];
    IrValue address = address_of(shader, pointer, index);
    if (!address)
        lacking(shader, scalar);
    else if (records_is_level(scalar) && level_width(shader) != scalar->width)
        ir_store(builder, address, ir_convert(builder, OP_FCONVERT, value, level_width(shader)));
    else
        ir_store(builder, address,
                 scalar->width == 1 ? ir_convert(builder, OP_ZEXT, value, bool_width(shader, scalar)) : value);
}

void shader_access_record(SpirvShader *shader, const RecordPointer *pointer, const SpirvType *type, IrValue *loaded,
                          const IrValue *stored) {
    const RecordVariable *variable = pointer->variable;
    RecordPointer part = *pointer;
    bool is_whole = part.is_whole = variable->is_arrayed && !pointer->element;
    shader_spend(shader, type->scalars);
    for (uint32_t i = 0; i < type->scalars; i++) {
        if (is_whole)
            part.element = ir_constant(shader->builder, 32, i / variable->count);
        uint32_t scalar = pointer->first + (is_whole ? i % variable->count : i);
        if (stored)
            store_scalar(shader, &part, scalar, stored[i]);
        else
            loaded[i] = load_scalar(shader, &part, scalar);
    }
}

IrValue shader_load_record_scalar(SpirvShader *shader, uint32_t scalar, IrValue element) {
    const WorldRecords *records = &shader->world->records;
    return load_scalar(shader, &(RecordPointer){records_variable_of(records, &records->scalars.items[scalar]), element},
                       scalar);
}

const RecordPointer *shader_record_part(SpirvShader *shader, const RecordPointer *whole, const SpirvType *type,
                                        IrValue index) {
    RecordPointer *part = arena_copy(shader->arena, whole, sizeof *whole);
    uint64_t number;
    bool is_fixed = ir_is_constant(shader->builder, index, &number) && number < type->count;
    if (whole->variable->is_arrayed && !whole->element)
        part->element = index;
    else if (is_fixed)
        part->first += type->members ? type->first_scalar[number] : number * type->element->scalars;
    else
        part->steps = arena_copy(shader->arena, &(RecordStep){whole->steps, index, type->count, type->element->scalars},
                                 sizeof(RecordStep));
    return part;
}

// Each invocation gives its own control point its first value. Those of a patch are all given by all.
static void initialize(SpirvShader *shader, const RecordPointer *pointer, const SpirvType *type,
                       const IrValue *values) {
    IrBuilder *builder = shader->builder;
    const RecordVariable *variable = pointer->variable;
    if (shader->world->stage != SpvExecutionModelTessellationControl)
        shader_unsupported(shader, "an output of a mesh shader with an initializer");
    if (!variable->is_arrayed) {
        if (shader->world->records.output_vertices > 1)
            diagnostics_limit(shader->diagnostics, "the order of one invocation's initializing a patch's outputs and "
                                                   "another's writing them");
        shader_access_record(shader, pointer, type, NULL, values);
        return;
    }
    RecordPointer own = *pointer;
    own.element = ir_patch_built_in(builder, SpvBuiltInInvocationId, 0);
    for (uint32_t i = 0; i < variable->count; i++) {
        IrValue value = values[i];
        for (uint32_t vertex = 1; vertex < type->count; vertex++)
            value = ir_select(builder, ir_binary(builder, OP_EQ, own.element, ir_constant(builder, 32, vertex)),
                              values[vertex * variable->count + i], value);
        if (buffer_of(shader, variable->first + i))
            store_scalar(shader, &own, variable->first + i, value);
        // Where only some members of a block are masked, its threadgroup variable has room for all. Nothing reads the
        // others there, and translators initialize the element as a whole.
        if (variable->object && buffer_of(shader, variable->first + i) != BUFFER_OWN_VARIABLE) {
            IrValue element =
                ir_element(builder, own_variable(shader, variable), own.element, variable->shape->stride, type->count);
            ir_store(builder, ir_offset(builder, element, own_offset(shader, variable->first + i)), value);
        }
    }
}

static IrValue local_levels(SpirvShader *shader) {
    IrField fields[MOST_LEVELS];
    for (uint32_t i = 0; i < MOST_LEVELS; i++)
        fields[i] = (IrField){i * level_width(shader) / 8, level_width(shader)};
    return ir_local(shader->builder, fields, MOST_LEVELS);
}

static void hold_input(SpirvShader *shader, SpirvValue *pointer, const IrValue *scalars) {
    pointer->record = NULL;
    shader_allocate_local(shader, pointer);
    shader_store(shader, pointer, scalars);
    pointer->access = ACCESS_NO_WRITE;
}

// A scalar or a vector that follows from how the stage is dispatched. False if it is any other.
static bool lower_built_in(SpirvShader *shader, const SpirvInstruction *definition, SpirvValue *pointer) {
    const Marks *marks = shader_marks(shader, definition->id);
    const SpirvType *type = shader_variable_type(shader, definition);
    IrValue lanes[3];
    if (pointer->type->storage != SpvStorageClassInput || !is_marked(marks, MARK_BUILT_IN) || !type->scalar ||
        type->width != 32 || type->scalars > COUNT_OF(lanes))
        return false;
    for (uint32_t lane = 0; lane < type->scalars; lane++)
        if (!(lanes[lane] = ir_patch_built_in(shader->builder, marks->literal[MARK_BUILT_IN], lane)))
            return false;
    hold_input(shader, pointer, lanes);
    return true;
}

bool shader_lower_record_variable(SpirvShader *shader, const SpirvInstruction *definition, SpirvValue *pointer) {
    const WorldRecords *records = &shader->world->records;
    if (!records->layout)
        return false;
    if (lower_built_in(shader, definition, pointer))
        return true;
    SpirvType *type = shader_variable_type(shader, definition);
    if (pointer->type->storage == SpvStorageClassTaskPayloadWorkgroupEXT && records->objects[BUFFER_PAYLOAD]) {
        pointer->shape = shader_natural_shape(shader, type);
        pointer->at[0] = ir_patch_buffer(shader->builder, BUFFER_PAYLOAD);
        pointer->access = shader->world->stage == SpvExecutionModelTaskEXT ? 0 : ACCESS_NO_WRITE;
        return true;
    }
    const RecordVariable *variable = records->variables.items;
    while (variable < vector_end(&records->variables) && variable->id != definition->id)
        variable++;
    if (variable == vector_end(&records->variables) || shader->world->stage == SpvExecutionModelVertex)
        return false;
    pointer->shape = variable->shape;
    RecordPointer whole = {variable, .first = variable->first};
    if (variable->count && records_is_level(&records->scalars.items[variable->first])) {
        shader_expect(shader, definition, variable->count <= MOST_LEVELS && is_array(type) && !type->element->element);
        whole.unplaced = local_levels(shader);
    }
    pointer->record = arena_copy(shader->arena, &whole, sizeof whole);
    pointer->at[0] = ir_poison(shader->builder, 64);
    pointer->access = variable->is_output ? 0 : ACCESS_NO_WRITE;
    // Attributes are no memory that MSL could index, and levels are no floats there, so it copies them too.
    RecordBuffer buffer = variable->count && !variable->is_output ? buffer_of(shader, variable->first) : BUFFER_NONE;
    if (buffer == BUFFER_PATCH_ATTRIBUTES || buffer == BUFFER_LEVELS)
        hold_input(shader, pointer, shader_load(shader, pointer)->at);
    else if (definition->count > 1)
        initialize(shader, pointer->record, type, shader_operand_of(shader, definition, 1, type));
    return true;
}

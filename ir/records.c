// Makes the objects for a stage's buffers, once the target says where each scalar lies.
#include "ir/world.h"

const char *records_buffer_name(RecordBuffer buffer) {
    static const char *const names[RECORD_BUFFER_COUNT] = {
        [BUFFER_INPUTS] = "inputs",
        [BUFFER_PATCH_INPUTS] = "patch inputs",
        [BUFFER_OUTPUTS] = "outputs",
        [BUFFER_PATCH_OUTPUTS] = "patch outputs",
        [BUFFER_LEVELS] = "levels",
        [BUFFER_INDICES] = "vertex indices",
        [BUFFER_PARAMETERS] = "draw parameters",
        [BUFFER_ATTRIBUTES] = "attributes",
        [BUFFER_PATCH_ATTRIBUTES] = "patch attributes",
        [BUFFER_SHARED_INPUTS] = "shared inputs",
        [BUFFER_MESH_SIZES] = "mesh sizes",
        [BUFFER_PAYLOAD] = "payload",
        [BUFFER_MESH_VERTICES] = "vertices",
        [BUFFER_MESH_PRIMITIVES] = "primitives",
        [BUFFER_MESH_INDICES] = "indices",
        [BUFFER_MESH_COUNT] = "primitive count",
    };
    return names[buffer];
}

uint32_t records_patches_together(const WorldRecords *records) {
    uint32_t vertices = records->output_vertices;
    return records->layout->shares_threadgroup.value ? (MOST_CONTROL_POINTS + vertices - 1) / vertices : 1;
}

static Shape *new_shape(Arena *arena, Shape shape) {
    return arena_copy(arena, &shape, sizeof shape);
}

static Shape *sequence_of(Arena *arena, ShapeKind kind, Shape *element, uint32_t count) {
    return new_shape(arena, (Shape){kind, element->size * count, count, element->size, element});
}

// A member for each scalar, with the name that the module has for it.
static Shape *record_shape(const World *world, RecordBuffer buffer) {
    const WorldRecords *records = &world->records;
    Arena *arena = world->arena;
    Vector(ShapeMember) cells = {0};
    for (uint32_t i = 0; i < records->scalars.count; i++) {
        const RecordScalar *scalar = &records->scalars.items[i];
        const RecordMember *member = &records->members.items[scalar->member];
        const RecordPlace *place = &records->layout->places.items[i];
        if (place->buffer != buffer)
            continue;
        Text name = {arena};
        text_append(&name, member->name);
        Shape *cell = new_shape(arena, *shape_path(member->shape, scalar->offset, &name));
        cell->size = buffer == BUFFER_LEVELS ? 2 : cell->size;
        vector_push(arena, &cells, (ShapeMember){text_string(&name), place->offset, cell});
        if (place->copy_offset)
            vector_push(arena, &cells, (ShapeMember){text_string(&name), place->copy_offset, cell});
    }
    return new_shape(arena, (Shape){SHAPE_STRUCT, records->layout->buffers[buffer].record_size, cells.count,
                                    .members = cells.items});
}

static Shape *buffer_shape(const World *world, RecordBuffer buffer) {
    const WorldRecords *records = &world->records;
    Arena *arena = world->arena;
    Shape *number = new_shape(arena, (Shape){SHAPE_UINT, records->layout->buffers[buffer].record_size});
    switch (buffer) {
    case BUFFER_INPUTS:
    case BUFFER_ATTRIBUTES:
    case BUFFER_SHARED_INPUTS: return sequence_of(arena, SHAPE_ARRAY, record_shape(world, buffer), MOST_CONTROL_POINTS);
    case BUFFER_OUTPUTS:
    case BUFFER_MESH_VERTICES:
        return sequence_of(arena, SHAPE_ARRAY, record_shape(world, buffer), records->output_vertices);
    case BUFFER_MESH_PRIMITIVES:
        return sequence_of(arena, SHAPE_ARRAY, record_shape(world, buffer), records->output_primitives);
    case BUFFER_MESH_INDICES:
        return sequence_of(arena, SHAPE_ARRAY, number, records->output_primitives * records->primitive_vertices);
    case BUFFER_INDICES: return sequence_of(arena, SHAPE_ARRAY, number, 0);
    case BUFFER_MESH_SIZES: return sequence_of(arena, SHAPE_VECTOR, number, 2);
    case BUFFER_MESH_COUNT: return number;
    case BUFFER_PAYLOAD: return records->payload;
    default: return record_shape(world, buffer);
    }
}

static uint32_t add_object(World *world, WorldObject object, WorldVariable variable) {
    object.elements = 1;
    object.used = true;
    vector_push(world->arena, &object.variables, variable);
    vector_push(world->arena, &world->objects, object);
    return world->objects.count - 1;
}

static bool is_written(const World *world, RecordBuffer buffer) {
    switch (buffer) {
    case BUFFER_LEVELS: return world->stage == SpvExecutionModelTessellationControl;
    case BUFFER_PAYLOAD: return world->stage == SpvExecutionModelTaskEXT;
    case BUFFER_OUTPUTS:
    case BUFFER_PATCH_OUTPUTS: return true;
    default: return buffer >= BUFFER_SHARED_INPUTS;
    }
}

static void add_buffer(World *world, RecordBuffer buffer) {
    bool is_threadgroup = buffer == BUFFER_SHARED_INPUTS || buffer == BUFFER_MESH_SIZES;
    WorldObject object = {is_threadgroup ? OBJECT_WORKGROUP : OBJECT_BUFFER, .read_only = !is_written(world, buffer),
                          .is_stage_buffer = buffer != BUFFER_MESH_SIZES};
    // No module has so high an id.
    WorldVariable variable = {UINT32_MAX - buffer, records_buffer_name(buffer), buffer_shape(world, buffer)};
    world->records.objects[buffer] = add_object(world, object, variable);
}

// A mesh shader's block of built-ins keeps only the members that have a place.
static Shape *without_unplaced(const World *world, const RecordVariable *variable) {
    const WorldRecords *records = &world->records;
    Shape *block = new_shape(world->arena, *variable->shape->element);
    const ShapeMember *all = block->members;
    block->members = arena_array(world->arena, ShapeMember, block->count);
    block->count = 0;
    for (const RecordMember *member = records->members.items; member < vector_end(&records->members); member++)
        if (&records->variables.items[member->variable] == variable &&
            records->layout->places.items[member->first].buffer)
            block->members[block->count++] = all[member->position];
    return sequence_of(world->arena, SHAPE_ARRAY, block, variable->shape->count);
}

static void add_threadgroup_variable(World *world, RecordVariable *variable) {
    const WorldRecords *records = &world->records;
    bool is_mesh = world->stage == SpvExecutionModelMeshEXT, is_needed = false;
    for (uint32_t i = variable->first; i < variable->first + variable->count; i++) {
        RecordBuffer buffer = records->layout->places.items[i].buffer;
        is_needed |= buffer == BUFFER_OWN_VARIABLE || (is_mesh && buffer);
    }
    if (!is_needed)
        return;
    Shape *shape = variable->shape;
    if (is_mesh && shape->element->kind == SHAPE_STRUCT && records->scalars.items[variable->first].is_built_in)
        shape = without_unplaced(world, variable);
    if (records->layout->shares_threadgroup.value)
        shape = sequence_of(world->arena, SHAPE_ARRAY, shape, records_patches_together(records));
    variable->object =
        add_object(world, (WorldObject){OBJECT_WORKGROUP}, (WorldVariable){variable->id, variable->name, shape});
}

void world_apply_records(World *world, const TargetTessellation *layout) {
    WorldRecords *records = &world->records;
    if (records->layout || !layout->is_laid_out)
        return;
    records->layout = layout;
    bool is_control = world->stage == SpvExecutionModelTessellationControl;
    if (is_control) {
        bool fetches = layout->has_surplus_threads && records->output_vertices < MOST_CONTROL_POINTS;
        world->local_size[0] = fetches ? MOST_CONTROL_POINTS : records->output_vertices;
    }
    // The record of a captured vertex is no memory that invocations share: it is compared as the stage's outputs.
    for (RecordBuffer buffer = BUFFER_INPUTS; buffer < RECORD_BUFFER_COUNT; buffer++)
        if (layout->buffers[buffer].record_size && buffer != BUFFER_PARAMETERS &&
            (is_control || buffer != BUFFER_OUTPUTS))
            add_buffer(world, buffer);
    for (uint32_t i = 0; i < records->variables.count; i++)
        add_threadgroup_variable(world, &records->variables.items[i]);
}

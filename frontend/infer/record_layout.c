// The layout of a record that one stage writes and the next reads, by the convention of SPIRV-Cross: the members in
// order of Location, then the built-ins in order of their numbers, each as Metal lays out its type. A location that
// only the neighbouring stage has takes its room too, and an input has as many components as that stage writes.
#include "frontend/infer/names.h"
#include "frontend/infer/records.h"

#include <stdlib.h>

// One member of the record's struct.
typedef struct {
    bool is_built_in;
    uint32_t index, component;
    const RecordMember *member; // NULL unless it holds just that, whole
    bool is_packed;             // it holds the components of a location, from several variables
    const Shape *shape;
    uint32_t offset;
} Field;

typedef Vector(Field) Fields;

static const RecordScalar *first_scalar(const RecordInference *it, const RecordMember *member) {
    return &it->records->scalars.items[member->first];
}

static Shape *vector_shape(Arena *arena, ShapeKind kind, uint32_t scalar_size, uint32_t lanes) {
    Shape *scalar = arena_copy(arena, &(Shape){kind, scalar_size}, sizeof(Shape));
    Shape vector = {SHAPE_VECTOR, scalar_size * (lanes == 3 ? 4 : lanes), lanes, scalar_size, scalar};
    return lanes < 2 ? scalar : arena_copy(arena, &vector, sizeof vector);
}

static uint32_t round_up(uint32_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static uint32_t alignment_of(const Shape *shape) {
    uint32_t most = shape->kind <= SHAPE_VECTOR ? shape->size : shape->element ? alignment_of(shape->element) : 1;
    for (uint32_t i = 0; shape->kind == SHAPE_STRUCT && i < shape->count; i++) {
        uint32_t alignment = alignment_of(shape->members[i].shape);
        most = alignment > most ? alignment : most;
    }
    return most;
}

// A scalar or a vector with at least that many lanes.
static Shape *with_lanes(Arena *arena, const Shape *shape, uint32_t lanes) {
    const Shape *scalar = shape->element ? shape->element : shape;
    uint32_t own = shape->element ? shape->count : 1;
    return vector_shape(arena, scalar->kind, scalar->size, own > lanes ? own : lanes > 4 ? 4 : lanes);
}

static Field *packed_field(const Fields *fields, const RecordScalar *scalar) {
    for (Field *field = fields->items; !scalar->is_built_in && field < vector_end(fields); field++)
        if (field->is_packed && field->index == scalar->index)
            return field;
    return NULL;
}

// Variables that share a location become one vector.
static void pack_components(const RecordInference *it, RecordBuffer buffer, Fields *fields) {
    Arena *arena = it->diagnostics->arena;
    for (uint32_t pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < it->records->scalars.count; i++) {
            const RecordScalar *scalar = &it->records->scalars.items[i];
            if (it->layout->places.items[i].buffer != buffer || scalar->is_built_in)
                continue;
            Field *field = packed_field(fields, scalar);
            if (field)
                field->shape = with_lanes(arena, field->shape, scalar->lane + 1);
            else if (first_scalar(it, &it->records->members.items[scalar->member])->lane)
                vector_push(arena, fields,
                            (Field){false, scalar->index, .is_packed = true,
                                    .shape = vector_shape(arena, SHAPE_UINT, scalar->width / 8, 1)});
        }
    }
}

static bool holds_location(const RecordInference *it, RecordBuffer buffer, uint32_t location) {
    for (uint32_t i = 0; i < it->records->scalars.count; i++)
        if (it->layout->places.items[i].buffer == buffer && !it->records->scalars.items[i].is_built_in &&
            it->records->scalars.items[i].index == location)
            return true;
    return false;
}

static const TargetVariables *neighbours_of(const RecordInference *it, RecordBuffer buffer) {
    return buffer >= BUFFER_OUTPUTS ? &it->target->stage.outputs : &it->target->stage.inputs;
}

static bool is_neighbour(RecordBuffer buffer, const TargetVariable *other) {
    return (other->rate == RATE_PATCH) == (buffer == BUFFER_PATCH_INPUTS || buffer == BUFFER_PATCH_OUTPUTS);
}

static uint32_t written_lanes(const RecordInference *it, RecordBuffer buffer, const RecordScalar *scalar) {
    const TargetVariables *others = neighbours_of(it, buffer);
    uint32_t lanes = 0;
    for (const TargetVariable *other = others->items; !scalar->is_built_in && other < vector_end(others); other++)
        if (other->location == scalar->index && is_neighbour(buffer, other))
            lanes = other->lanes;
    return lanes;
}

// The shape in which the stage before wrote an input. `next` is its first scalar, and is moved past its last.
static Shape *written_shape(const RecordInference *it, RecordBuffer buffer, const Shape *own,
                            const RecordScalar **next) {
    Arena *arena = it->diagnostics->arena;
    const RecordScalar *first = *next;
    if (own->kind <= SHAPE_VECTOR) {
        *next += own->element ? own->count : 1;
        return with_lanes(arena, own, written_lanes(it, buffer, first));
    }
    Shape *shape = arena_copy(arena, own, sizeof *own);
    if (own->kind != SHAPE_STRUCT) {
        shape->element = written_shape(it, buffer, own->element, next);
        shape->stride = shape->element->size;
        shape->size = shape->stride * shape->count;
        *next = first + (*next - first) * own->count;
        return shape;
    }
    shape->members = arena_copy(arena, own->members, own->count * sizeof *own->members);
    uint32_t end = 0;
    for (ShapeMember *member = shape->members; member < shape->members + shape->count; member++) {
        member->shape = written_shape(it, buffer, member->shape, next);
        member->offset = round_up(end, alignment_of(member->shape));
        end = member->offset + member->shape->size;
    }
    shape->size = end ? round_up(end, alignment_of(shape)) : own->size;
    return shape;
}

// An output keeps its shape, and so does an input that is an array of numbers: it must match exactly.
static const Shape *stored_shape(const RecordInference *it, RecordBuffer buffer, const RecordMember *member) {
    const Shape *element = member->shape;
    while (element->kind == SHAPE_ARRAY)
        element = element->element;
    bool is_exact = element != member->shape && element->kind != SHAPE_STRUCT && !member->is_of_block;
    return buffer >= BUFFER_OUTPUTS || is_exact
               ? member->shape
               : written_shape(it, buffer, member->shape, &(const RecordScalar *){first_scalar(it, member)});
}

static void add_neighbour(const RecordInference *it, RecordBuffer buffer, const TargetVariable *other, Fields *fields) {
    Arena *arena = it->diagnostics->arena;
    bool is_taken = holds_location(it, buffer, other->location);
    for (const Field *field = fields->items; field < vector_end(fields); field++)
        is_taken |= !field->is_built_in && field->index == other->location;
    uint32_t scalar_size = other->format == FORMAT_UINT16 || other->format == FORMAT_ANY16 ? 2 : 4;
    if (!is_taken && is_neighbour(buffer, other))
        vector_push(
            arena, fields,
            (Field){false, other->location,
                    .shape = vector_shape(arena, SHAPE_UINT, scalar_size, other->lanes > 4 ? 4 : other->lanes)});
}

static int compare_fields(const void *left, const void *right) {
    const Field *a = left, *b = right;
    if (a->is_built_in != b->is_built_in)
        return a->is_built_in ? 1 : -1;
    return a->index != b->index ? (a->index > b->index ? 1 : -1) : (int)a->component - (int)b->component;
}

static Fields list_fields(const RecordInference *it, RecordBuffer buffer) {
    Fields fields = {0};
    pack_components(it, buffer, &fields);
    const WorldRecords *records = it->records;
    for (const RecordMember *member = records->members.items; member < vector_end(&records->members); member++) {
        const RecordScalar *first = first_scalar(it, member);
        if (it->layout->places.items[member->first].buffer != buffer)
            continue;
        uint32_t packed = 0;
        for (uint32_t i = 0; i < member->count; i++)
            packed += packed_field(&fields, &first[i]) != NULL;
        if (packed && packed < member->count)
            diagnostics_stop(it->diagnostics, VERDICT_UNSUPPORTED,
                             "a stage variable in a buffer that shares only some of its locations with others");
        if (member->is_of_block && first->lane)
            diagnostics_stop(it->diagnostics, VERDICT_UNSUPPORTED,
                             "a member of a block with a Component, which has no agreed place in a buffer");
        if (!packed)
            vector_push(it->diagnostics->arena, &fields,
                        (Field){first->is_built_in, first->index, first->lane, member,
                                .shape = stored_shape(it, buffer, member)});
    }
    const TargetVariables *neighbours = neighbours_of(it, buffer);
    for (uint32_t i = 0; fields.count && i < neighbours->count; i++)
        add_neighbour(it, buffer, &neighbours->items[i], &fields);
    if (fields.count)
        qsort(fields.items, fields.count, sizeof(Field), compare_fields);
    return fields;
}

static uint32_t lay_out_naturally(Fields *fields) {
    uint32_t size = 0, alignment = 1;
    for (Field *field = fields->items; field < vector_end(fields); field++) {
        uint32_t own = alignment_of(field->shape);
        field->offset = round_up(size, own);
        size = field->offset + field->shape->size;
        alignment = own > alignment ? own : alignment;
    }
    return round_up(size, alignment);
}

// It is named after an id that none of the module's variables has.
static bool is_filler(const RecordInference *it, const char *name) {
    size_t length = strlen(name);
    bool is_module_s = false;
    for (uint32_t i = 0; i < it->records->variables.count; i++)
        is_module_s |=
            names_likeness(name, length, &(WorldVariable){it->records->variables.items[i].id}) == LIKENESS_ID;
    return !is_module_s && text_starts_with(name, "m_") && names_without_number(name, length) == 1;
}

// The pipeline's other stage decides which locations take room, and how wide an input is. The MSL shows that, if it
// has the module's members in their order.
static bool follow_declaration(const RecordInference *it, const Shape *declared, Fields *fields) {
    Arena *arena = it->diagnostics->arena;
    if (declared->kind != SHAPE_STRUCT)
        return false;
    Fields laid_out = {0};
    for (const ShapeMember *member = declared->members; member < declared->members + declared->count; member++) {
        if (is_filler(it, member->name))
            continue;
        if (laid_out.count == fields->count)
            return false;
        Field field = fields->items[laid_out.count];
        field.offset = member->offset;
        if (!field.is_packed && !(field.shape = shape_lay_out(arena, field.shape, member->shape)))
            return false;
        vector_push(arena, &laid_out, field);
    }
    if (laid_out.count < fields->count)
        return false;
    *fields = laid_out;
    return true;
}

// Walks the member's own shape, with the strides of the one that it has in the record.
static void place_scalars(const Shape *own, const Shape *stored, uint32_t offset, RecordPlace **next) {
    if (own->kind < SHAPE_VECTOR)
        (*next)++->offset = offset;
    for (uint32_t i = 0; own->kind >= SHAPE_VECTOR && i < own->count; i++) {
        if (own->kind == SHAPE_STRUCT)
            place_scalars(own->members[i].shape, stored->members[i].shape, offset + stored->members[i].offset, next);
        else
            place_scalars(own->element, stored->element, offset + i * stored->stride, next);
    }
}

void records_lay_out(const RecordInference *it, RecordBuffer buffer) {
    Fields fields = list_fields(it, buffer);
    if (!fields.count)
        return;
    uint32_t size = lay_out_naturally(&fields);
    const DeclaredResource *resource = records_resource(it, buffer);
    if (it->target->is_pipeline_open && !neighbours_of(it, buffer)->count && resource && resource->shape) {
        if (follow_declaration(it, resource->shape, &fields))
            size = resource->shape->size;
        else
            records_guess(it, arena_format(it->diagnostics->arena,
                                           "`%s` has other members than the module suggests, and the pipeline's other "
                                           "stage is not known",
                                           resource->name));
    }
    it->layout->buffers[buffer].record_size = size;
    RecordPlace *places = it->layout->places.items;
    for (const Field *field = fields.items; field < vector_end(&fields); field++)
        if (field->member)
            place_scalars(field->member->shape, field->shape, field->offset,
                          &(RecordPlace *){&places[field->member->first]});
    for (uint32_t i = 0; i < it->records->scalars.count; i++) {
        const RecordScalar *scalar = &it->records->scalars.items[i];
        const Field *field = places[i].buffer == buffer ? packed_field(&fields, scalar) : NULL;
        if (field)
            places[i].offset = field->offset + scalar->lane * scalar->width / 8;
    }
}

#include "frontend/infer/root_table.h"

enum { STORAGE_IMAGE_STRIDE = 8, SAMPLED_IMAGE_STRIDE = 64, MOST_SET_BYTES = 1 << 30, MOST_WORKGROUP_BYTES = 1 << 24 };
enum { SUBGROUP_SIZE = 32, MOST_SHAPES = 1 << 16 };

static uint64_t round_up(uint64_t offset, uint32_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

// 0 for a kind of descriptor that the driver lacks.
static uint32_t stride_of(const WorldObject *object) {
    if (object->kind == OBJECT_IMAGE && (object->image.storage || object->image.dim == SpvDimBuffer))
        return STORAGE_IMAGE_STRIDE;
    if (object->kind == OBJECT_IMAGE || object->kind == OBJECT_SAMPLER)
        return SAMPLED_IMAGE_STRIDE;
    return object->kind == OBJECT_BUFFER ? ROOT_BUFFER_STRIDE : 0;
}

static bool is_in_set(const WorldObject *object, uint32_t set) {
    return object->kind != OBJECT_DEVICE_MEMORY && object->kind != OBJECT_PUSH_CONSTANTS &&
           object->kind != OBJECT_WORKGROUP && !object->is_stage_buffer && object->set == set;
}

// The object of the set with the least binding from that one on, or NULL. `is_shared` says whether another has it too.
static const WorldObject *next_binding(const World *world, uint32_t set, uint64_t least, bool *is_shared) {
    const WorldObject *next = NULL;
    for (const WorldObject *it = world->objects.items; it < vector_end(&world->objects); it++) {
        if (!is_in_set(it, set) || it->binding < least || (next && it->binding > next->binding))
            continue;
        *is_shared = next && it->binding == next->binding;
        next = it;
    }
    return next;
}

Placing root_table_place_set(Arena *arena, const World *world, uint32_t set) {
    Placing placing = {0};
    bool is_shared = false;
    uint64_t end = 0;
    for (const WorldObject *it = next_binding(world, set, 0, &is_shared); it && !is_shared && stride_of(it);
         it = next_binding(world, set, it->binding + 1ULL, &is_shared)) {
        uint64_t start = round_up(end, stride_of(it));
        end = start + (uint64_t)it->elements * stride_of(it);
        if (!it->elements || end > MOST_SET_BYTES)
            break;
        vector_push(arena, &placing, (Placed){it - world->objects.items, start, end - start, stride_of(it)});
    }
    return placing;
}

typedef struct {
    Arena *arena;
    uint32_t shapes;
} Packer;

// NULL if it is too large. `alignment` is raised to that of its largest scalar.
static Shape *pack(Packer *packer, const Shape *shape, uint32_t *alignment) {
    if (++packer->shapes > MOST_SHAPES)
        return NULL;
    Shape *packed = arena_copy(packer->arena, shape, sizeof *shape);
    uint32_t own = 1;
    uint64_t size = 0;
    if (shape->kind <= SHAPE_POINTER) {
        size = own = shape->kind == SHAPE_BOOL ? 4 : shape->size;
    } else if (shape->kind == SHAPE_STRUCT) {
        packed->members = arena_copy(packer->arena, shape->members, shape->count * sizeof *shape->members);
        for (ShapeMember *member = packed->members; member < packed->members + shape->count; member++) {
            uint32_t inner = 1;
            if (!(member->shape = pack(packer, member->shape, &inner)))
                return NULL;
            size = round_up(size, inner);
            member->offset = size;
            size += member->shape->size;
            own = inner > own ? inner : own;
        }
        size = round_up(size, own);
    } else {
        if (!(packed->element = pack(packer, shape->element, &own)))
            return NULL;
        packed->stride = packed->element->size;
        size = (uint64_t)packed->stride * shape->count;
    }
    packed->size = size;
    *alignment = own > *alignment ? own : *alignment;
    return size <= MOST_WORKGROUP_BYTES ? packed : NULL;
}

Placing root_table_place_workgroup(Arena *arena, const World *world) {
    Placing placing = {0};
    Packer packer = {arena};
    uint32_t end = 0;
    for (const WorldObject *it = world->objects.items; it < vector_end(&world->objects); it++) {
        if (it->kind != OBJECT_WORKGROUP || !it->used)
            continue;
        uint32_t alignment = 1;
        const Shape *shape = pack(&packer, it->variables.items[0].shape, &alignment);
        if (!shape || end > MOST_WORKGROUP_BYTES)
            return (Placing){0};
        uint32_t start = round_up(end, alignment);
        vector_push(arena, &placing, (Placed){it - world->objects.items, start, shape->size, .shape = shape});
        end = start + shape->size;
    }
    return placing;
}

bool root_table_holds_workgroup(Arena *arena, const World *world, const DeclaredResource *resource) {
    const Shape *bytes = resource->shape;
    if (resource->kind != DECLARED_THREADGROUP || bytes->kind != SHAPE_ARRAY || bytes->element->size != 1 ||
        bytes->element->kind > SHAPE_UINT)
        return false;
    Placing placing = root_table_place_workgroup(arena, world);
    return placing.count && vector_last(&placing).offset + vector_last(&placing).size == bytes->size;
}

// Nothing but 64-bit integers, however they are grouped.
static bool holds_only_addresses(const Shape *shape) {
    if (shape->kind == SHAPE_STRUCT)
        return shape->count == 1 && holds_only_addresses(shape->members[0].shape);
    return shape->kind == SHAPE_ARRAY ? holds_only_addresses(shape->element)
                                      : shape->kind == SHAPE_UINT && shape->size == 8;
}

Basis root_table_recognize(const Target *target, const DeclaredInterface *declared, const DeclaredResource *resource) {
    if (resource->kind != DECLARED_BUFFER || resource->holder || !resource->is_constant || resource->is_array)
        return BASIS_DEFAULT;
    size_t length = strlen(resource->name);
    for (uint32_t i = 0; i < target->user_bindings.count; i++) {
        const char *text = target->user_bindings.items[i];
        if (strncmp(text, resource->name, length) == 0 && text[length] == '=')
            return strcmp(text + length + 1, TARGET_ROOT_TABLE) == 0 ? BASIS_STATED : BASIS_DEFAULT;
    }
    bool looks_so = !target->is_promised && declared->takes_constant_address && resource->has_index &&
                    !resource->index && resource->shape && holds_only_addresses(resource->shape);
    return looks_so ? BASIS_GUESSED : BASIS_DEFAULT;
}

void root_table_describe(Target *target) {
    target->compiles_constants_in = true;
    target->folds_texel_buffers = false;
    target->dispatch.has_base = true;
    target->dispatch.has_narrow_subgroups = true;
    if (target->dispatch.subgroup_size.basis == BASIS_DEFAULT)
        target->dispatch.subgroup_size = (TargetNumber){SUBGROUP_SIZE, BASIS_INFERRED};
}

#include "frontend/infer/sizes.h"

#include "frontend/infer/names.h"

static bool holds_only_words(const Shape *shape) {
    for (uint32_t i = 0; i < shape->count; i++) {
        const Shape *member = shape->members[i].shape;
        member = member->kind == SHAPE_ARRAY ? member->element : member;
        if (member->kind != SHAPE_UINT || member->size != 4)
            return false;
    }
    return true;
}

// In the order of their declarations.
static DescriptorPlaces sized_buffers(Arena *arena, const World *world, bool only_used) {
    DescriptorPlaces places = {0};
    for (const WorldObject *it = world->objects.items; it < vector_end(&world->objects); it++)
        for (uint32_t i = 0; it->kind == OBJECT_BUFFER && (it->used || !only_used) && i < it->variables.count; i++)
            if (shape_runtime_array(it->variables.items[i].shape))
                vector_push(arena, &places, (DescriptorPlace){it->set, it->binding});
    return places;
}

bool sizes_recognize_list(Arena *arena, Target *target, const World *world, const DeclaredResource *resource) {
    TargetResources *promise = &target->resources;
    const Shape *shape = resource->shape;
    if (resource->kind != DECLARED_BUFFER || resource->holder || !resource->is_constant || !shape ||
        shape->kind != SHAPE_STRUCT || !holds_only_words(shape))
        return false;
    bool is_named = shape->name && strcmp(shape->name, NAMES_SIZE_LIST) == 0;
    if (target->is_promised)
        return promise->sized_buffers.count && (is_named || resource->index == promise->sizes_index);
    // A translator may have dropped the variables that nothing uses.
    for (int only_used = 0; is_named && only_used < 2; only_used++) {
        DescriptorPlaces places = sized_buffers(arena, world, only_used);
        if (places.count == shape->count) {
            promise->sized_buffers = places;
            promise->binds_an_element = true;
            return true;
        }
    }
    return false;
}

#include "frontend/infer/sizes.h"

#include "frontend/infer/names.h"

#include <stdlib.h>

enum { MOST_TABLE_WORDS = 256 };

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

// Whether the shape is made of uints with no gap between them.
static bool is_table(const Shape *shape) {
    if (shape->kind == SHAPE_VECTOR || shape->kind == SHAPE_ARRAY)
        return shape->count * shape->element->size == shape->size && is_table(shape->element);
    if (shape->kind == SHAPE_STRUCT)
        return shape->count == 1 && is_table(shape->members[0].shape);
    return shape->kind == SHAPE_UINT && shape->size == 4;
}

// The words that a resource has for sizes; 0 if it is not of that kind, or if another already holds them.
static uint32_t table_words(const Target *target, const DeclaredResource *resource) {
    const Shape *shape = resource->shape;
    bool fits = resource->kind == DECLARED_BUFFER && !resource->holder && resource->is_constant && shape &&
                shape->size / 4 <= MOST_TABLE_WORDS && is_table(shape);
    return fits && !target->resources.sized_buffers.count ? shape->size / 4 : 0;
}

// As in NAME[2]=0.1.
static bool read_word(const char *text, const char *name, uint32_t *word, DescriptorPlace *place) {
    size_t length = strlen(name);
    if (strncmp(text, name, length) != 0 || text[length] != '[')
        return false;
    char *end;
    *word = strtoul(text + length + 1, &end, 10);
    if (!text_starts_with(end, "]="))
        return false;
    place->set = strtoul(end + 2, &end, 10);
    place->binding = strtoul(end + (*end == '.'), NULL, 10);
    return true;
}

static bool has_single_buffer(const World *world, DescriptorPlace place) {
    for (const WorldObject *it = world->objects.items; it < vector_end(&world->objects); it++)
        if (it->kind == OBJECT_BUFFER && it->set == place.set && it->binding == place.binding && !it->is_array)
            return true;
    return false;
}

bool sizes_read_table(Diagnostics *diagnostics, Target *target, const World *world, const DeclaredResource *resource) {
    DescriptorPlaces places = {0};
    for (uint32_t i = 0, word; i < target->user_bindings.count; i++) {
        DescriptorPlace place;
        if (!read_word(target->user_bindings.items[i], resource->name, &word, &place))
            continue;
        if (word >= table_words(target, resource) || !has_single_buffer(world, place))
            diagnostics_stop(
                diagnostics, VERDICT_UNKNOWN,
                "--bind %s needs a word of a table of uints in constant memory, and a buffer of the module",
                target->user_bindings.items[i]);
        while (places.count <= word)
            vector_push(diagnostics->arena, &places, (DescriptorPlace){UINT32_MAX, UINT32_MAX});
        places.items[word] = place;
    }
    if (!places.count)
        return false;
    target->resources.sized_buffers = places;
    return target->resources.binds_an_element = true;
}

const char *sizes_guess_table(Arena *arena, Target *target, const World *world, const DeclaredResource *resource) {
    DescriptorPlaces places = {0};
    for (const WorldObject *it = world->objects.items; it < vector_end(&world->objects); it++)
        if (it->kind == OBJECT_BUFFER && it->used && !it->uniform && !it->is_stage_buffer)
            vector_push(arena, &places, (DescriptorPlace){it->set, it->binding});
    if (target->is_promised || !sized_buffers(arena, world, true).count || places.count > table_words(target, resource))
        return NULL;
    Text text = {arena};
    text_format(&text, "the MSL's `%s` was only guessed to hold the sizes of buffers; if it does, say so with",
                resource->name);
    for (uint32_t i = 0; i < places.count; i++) {
        if (!has_single_buffer(world, places.items[i]))
            return NULL;
        text_format(&text, " --bind '%s[%u]=%u.%u'", resource->name, i, places.items[i].set, places.items[i].binding);
    }
    target->resources.sized_buffers = places;
    target->resources.binds_an_element = true;
    return text_string(&text);
}

#include "frontend/infer/evidence.h"

#include "frontend/infer/names.h"

#include <stdlib.h>

// It may stand for an array of any kind of resource.
static bool is_untyped(const DeclaredResource *resource) {
    return resource->is_void || resource->is_table;
}

static SlotKind kind_as(const Target *target, const DeclaredResource *resource, const WorldObject *object) {
    if (object->is_stage_buffer)
        return SLOT_UNKNOWN;
    if (resource->kind == DECLARED_THREADGROUP)
        return object->kind == OBJECT_WORKGROUP ? SLOT_THREADGROUP : SLOT_UNKNOWN;
    if (resource->kind == DECLARED_ARGUMENT_BUFFER || (resource->is_table && !object->is_array))
        return SLOT_UNKNOWN;
    bool is_sampler = resource->kind == DECLARED_SAMPLER;
    switch (object->kind) {
    case OBJECT_BUFFER:
    case OBJECT_PUSH_CONSTANTS: return resource->kind == DECLARED_BUFFER ? SLOT_BUFFER : SLOT_UNKNOWN;
    case OBJECT_SAMPLER: return is_sampler || is_untyped(resource) ? SLOT_SAMPLER : SLOT_UNKNOWN;
    case OBJECT_IMAGE:
        if (is_sampler || (is_untyped(resource) && names_is_sampler(target, resource->name)))
            return object->image.combined ? SLOT_SAMPLER : SLOT_UNKNOWN;
        if (resource->kind == DECLARED_TEXTURE || is_untyped(resource))
            return SLOT_TEXTURE;
        return resource->is_atomic && object->image.storage ? SLOT_BACKING : SLOT_UNKNOWN;
    default: return SLOT_UNKNOWN;
    }
}

uint32_t evidence_set(const DeclaredResource *buffer) {
    return names_set(buffer->name, buffer->index);
}

DescriptorPlace evidence_place(const WorldObject *object) {
    return object->kind == OBJECT_PUSH_CONSTANTS ? (DescriptorPlace){TARGET_PUSH_CONSTANT_SET}
                                                 : (DescriptorPlace){object->set, object->binding};
}

bool evidence_dictated_index(const Target *target, const WorldObject *object, SlotKind kind, uint32_t *index) {
    const ExplicitBinding *given = target_explicit_binding(&target->resources, evidence_place(object));
    *index = !given                 ? object->binding
             : kind == SLOT_TEXTURE ? given->texture
             : kind == SLOT_SAMPLER ? given->sampler
                                    : given->buffer;
    return given || (target->indices_are_bindings && object->kind != OBJECT_PUSH_CONSTANTS);
}

// Whether the object's set is where the resource is: in its argument buffer, or in none.
static bool is_in_place(const Inference *inference, const DeclaredResource *resource, const WorldObject *object) {
    if (object->kind == OBJECT_PUSH_CONSTANTS)
        return !resource->holder;
    if (resource->holder)
        return object->set == evidence_set(&inference->declared->resources.items[resource->holder - 1]);
    for (uint32_t i = 0; i < inference->argument_sets.count; i++)
        if (inference->argument_sets.items[i] == object->set)
            return false;
    return true;
}

static bool is_single_element(const DeclaredResource *resource, const WorldObject *object) {
    return object->is_array && !resource->is_array && !is_untyped(resource);
}

// An array of descriptors may come as the arguments NAME_0, NAME_1 and so on. Returns the length of NAME.
static size_t split_element(const DeclaredResource *resource, Candidate *candidate) {
    size_t length = strlen(resource->name), stem = names_without_number(resource->name, length);
    if (stem == length || !is_single_element(resource, candidate->object))
        return length;
    candidate->element = strtoul(resource->name + stem + 1, NULL, 10);
    return stem;
}

// Whether the resource is where a variable would be whose first index is `first`.
static bool has_index(const Inference *inference, const DeclaredResource *resource, Candidate *candidate,
                      uint32_t first) {
    const WorldObject *object = candidate->object;
    // A table of descriptors has a buffer's index, which says nothing of the texture or sampler with that number.
    bool is_table = object->is_array && !object->elements;
    if (!resource->holder && object->kind != OBJECT_BUFFER && object->kind != OBJECT_PUSH_CONSTANTS &&
        is_untyped(resource) != is_table)
        return false;
    uint32_t span = is_single_element(resource, object) && object->elements ? object->elements : 1;
    if (!resource->has_index || resource->index - first >= span || !is_in_place(inference, resource, object))
        return false;
    candidate->element = resource->index - first;
    return true;
}

static bool user_binds(const char *binding, const char *name, const WorldObject *object) {
    size_t length = strlen(name);
    char *end;
    return object->kind != OBJECT_PUSH_CONSTANTS && strncmp(binding, name, length) == 0 && binding[length] == '=' &&
           strtoul(binding + length + 1, &end, 10) == object->set && *end == '.' &&
           strtoul(end + 1, NULL, 10) == object->binding;
}

Candidate evidence_stated(const Inference *inference, const DeclaredResource *resource, const WorldObject *object,
                          const WorldVariable *variable) {
    const Target *target = inference->target;
    Candidate candidate = {object, variable, kind_as(target, resource, object)};
    if (candidate.kind == SLOT_UNKNOWN || candidate.kind == SLOT_THREADGROUP)
        return candidate;
    for (uint32_t i = 0; i < target->user_bindings.count && !candidate.evidence; i++) {
        if (user_binds(target->user_bindings.items[i], resource->name, object)) {
            split_element(resource, &candidate);
            candidate.evidence = EVIDENCE_USER;
        }
    }
    for (uint32_t i = 0; i < target->slots.count && !candidate.evidence; i++) {
        const Slot *slot = &target->slots.items[i];
        if (slot->variable == variable->id && slot->kind == candidate.kind &&
            (object->elements || !is_untyped(resource)) && has_index(inference, resource, &candidate, slot->index))
            candidate.evidence = EVIDENCE_SLOT;
        // A table of any kind of descriptor has a buffer's index.
        else if (slot->variable == variable->id && slot->kind == SLOT_BUFFER && resource->is_table &&
                 !resource->holder && resource->has_index && resource->index == slot->index)
            candidate.evidence = EVIDENCE_SLOT;
    }
    candidate.evidence |= candidate.evidence && object->used ? EVIDENCE_USED : 0;
    return candidate;
}

static uint32_t first_scalar_size(const Shape *shape) {
    while (shape->kind > SHAPE_POINTER && (shape->element || shape->count))
        shape = shape->element ? shape->element : shape->members[0].shape;
    return shape->size;
}

// Whether the declaration has a member wherever the block has one; with `sizes`, one that starts with a like scalar.
static bool has_members(const Shape *declared, const Shape *block, bool sizes) {
    if (!declared || !block || declared->kind != SHAPE_STRUCT)
        return !sizes || !declared || !block || first_scalar_size(declared) == first_scalar_size(block);
    for (const ShapeMember *member = block->members; member < block->members + block->count; member++) {
        const ShapeMember *field = declared->members, *end = field + declared->count;
        while (field < end && field->offset != member->offset)
            field++;
        if (field == end || (sizes && first_scalar_size(field->shape) != first_scalar_size(member->shape)))
            return false;
    }
    return true;
}

static bool buffer_fits(const DeclaredResource *resource, const Candidate *candidate, bool sizes) {
    return (candidate->object->read_only || !resource->is_constant || is_untyped(resource)) &&
           has_members(is_untyped(resource) ? NULL : resource->shape, candidate->variable->shape, sizes);
}

static bool type_fits(const DeclaredResource *resource, const Candidate *candidate) {
    const ImageType *texture = &resource->texture, *image = &candidate->object->image;
    if (resource->kind != DECLARED_TEXTURE)
        return candidate->kind != SLOT_BUFFER || buffer_fits(resource, candidate, false);
    return (texture->scalar == SHAPE_FLOAT) == (image->scalar == SHAPE_FLOAT) &&
           texture->multisampled == image->multisampled &&
           (texture->dim == image->dim ? texture->arrayed == image->arrayed
                                       : texture->dim == SpvDim2D && image->dim != SpvDim3D);
}

static uint32_t weigh_names(Likeness own, bool same_type) {
    if (own >= LIKENESS_SAME)
        return same_type ? EVIDENCE_BOTH_NAMES : EVIDENCE_NAME;
    return own && same_type ? EVIDENCE_NAME | EVIDENCE_LIKE_NAME : own || same_type ? EVIDENCE_LIKE_NAME : 0;
}

// Whether the two have the same position in lists of the same length: of threadgroup variables, and of the Workgroup
// variables in use.
static bool has_same_turn(const Inference *inference, const DeclaredResource *resource, const WorldObject *object) {
    int before = 0, all = 0;
    for (const DeclaredResource *it = inference->declared->resources.items;
         it < vector_end(&inference->declared->resources); it++) {
        all += it->kind == DECLARED_THREADGROUP;
        before += it->kind == DECLARED_THREADGROUP && it < resource;
    }
    for (const WorldObject *it = inference->world->objects.items; it < vector_end(&inference->world->objects); it++) {
        all -= it->kind == OBJECT_WORKGROUP && it->used;
        before -= it->kind == OBJECT_WORKGROUP && it->used && it < object;
    }
    return object->used && !all && !before;
}

static uint32_t weigh_threadgroup(const Inference *inference, const DeclaredResource *resource,
                                  const Candidate *candidate) {
    uint32_t name = weigh_names(names_likeness(resource->name, strlen(resource->name), candidate->variable), false);
    bool fits = (name || candidate->object->used) &&
                shape_lay_out(inference->arena, candidate->variable->shape, resource->shape);
    if (fits && inference->target->orders_threadgroup_variables &&
        has_same_turn(inference, resource, candidate->object))
        name |= EVIDENCE_SLOT;
    return fits ? name | EVIDENCE_TYPE : 0;
}

static uint32_t weigh_descriptor(const Inference *inference, const DeclaredResource *resource, Candidate *candidate) {
    const WorldObject *object = candidate->object;
    bool in_place = is_in_place(inference, resource, object), has_binding = object->kind != OBJECT_PUSH_CONSTANTS;
    if (resource->holder && !in_place)
        return 0;
    size_t whole = split_element(resource, candidate);
    size_t length =
        names_without_ending(inference->target, resource->name, whole,
                             object->kind == OBJECT_IMAGE ? candidate->kind : SLOT_BUFFER, is_untyped(resource));
    uint32_t evidence = has_binding && names_spell_binding(resource->name, object)
                            ? EVIDENCE_BOTH_NAMES
                            : weigh_names(names_likeness(resource->name, length, candidate->variable),
                                          names_same_type(resource->shape, candidate->variable->shape));
    if (!object->used)
        return evidence;
    uint32_t first;
    if (evidence_dictated_index(inference->target, object, candidate->kind, &first) &&
        has_index(inference, resource, candidate, first))
        evidence |= EVIDENCE_DECORATION;
    if (in_place && names_role(NULL, resource->name) != NAME_HELPER &&
        (resource->name[whole] || object->is_array == resource->is_array) && type_fits(resource, candidate))
        evidence |= EVIDENCE_TYPE;
    return evidence;
}

void evidence_infer(const Inference *inference, const DeclaredResource *resource, Candidate *candidate) {
    if (candidate->kind == SLOT_UNKNOWN)
        return;
    Candidate inferred = *candidate;
    uint32_t evidence = candidate->kind == SLOT_THREADGROUP ? weigh_threadgroup(inference, resource, &inferred)
                                                            : weigh_descriptor(inference, resource, &inferred);
    if (!candidate->evidence)
        candidate->element = inferred.element;
    candidate->evidence |= evidence | (evidence && candidate->object->used ? EVIDENCE_USED : 0);
}

// Any translator may have a buffer of its own with a name like a variable's, so a buffer's name alone is not enough:
// its struct must have the block's name or the block's layout as well. No name spells an id or an index by chance.
bool evidence_is_sure(const DeclaredResource *resource, const Candidate *candidate) {
    if (candidate->kind != SLOT_BUFFER || candidate->evidence >= EVIDENCE_BOTH_NAMES ||
        (candidate->evidence & EVIDENCE_DECORATION))
        return true;
    size_t length = split_element(resource, &(Candidate){candidate->object});
    return names_same_type(resource->shape, candidate->variable->shape) || buffer_fits(resource, candidate, true) ||
           names_likeness(resource->name, length, candidate->variable) == LIKENESS_ID;
}

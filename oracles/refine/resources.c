// Holds the MSL's slots, argument buffers, texture types and names to the module and the target.
#include "oracles/refine/interfaces.h"

#include "base/text.h"
#include "frontend/infer/evidence.h"
#include "spirv/grammar.h"

static const WorldObject *object_of(const Interfaces *it, const Binding *binding) {
    return &it->world->objects.items[world_object_of(it->world, binding->variable)];
}

// ---- Indices

static const char *index_word(const DeclaredResource *resource) {
    return resource->holder                     ? "id"
           : resource->kind == DECLARED_TEXTURE ? "texture"
           : resource->kind == DECLARED_SAMPLER ? "sampler"
                                                : "buffer";
}

// The first index at which the application binds the variable; false if it has to find that out from the MSL.
static bool bound_index(const Interfaces *it, const DeclaredResource *resource, const Binding *binding,
                        const WorldObject *object, uint32_t *index) {
    // Outside an argument buffer, a table of descriptors is a buffer, whatever it holds.
    bool is_dictated =
        (!binding->is_table || resource->holder) && evidence_dictated_index(it->target, object, binding->kind, index);
    if (is_dictated && target_explicit_binding(&it->target->resources, evidence_place(object)))
        return true;
    for (const Slot *slot = it->target->slots.items; slot < vector_end(&it->target->slots); slot++) {
        if (slot->variable == binding->variable && slot->kind == binding->kind) {
            *index = slot->index;
            return binding->basis == BASIS_INFERRED && !(binding->is_table && resource->is_void);
        }
    }
    return is_dictated && binding->basis == BASIS_INFERRED && !binding->is_table && binding->kind != SLOT_BACKING;
}

static void compare_index(Interfaces *it, const DeclaredResource *resource, const Binding *binding, uint32_t index) {
    const char *word = index_word(resource);
    if (!resource->has_index)
        doubt(it, arena_format(it->arena, "`%s` is bound at [[%s(%u)]], and the MSL leaves its index to the compiler",
                               resource->name, word, index));
    else if (resource->index != index)
        differ(it, (Mismatch){"slot", word, "a resource is declared at another index than it is bound at",
                              "The options or the translator's reflection tell the application where to bind it.",
                              arena_format(it->arena, "`%s` is bound at [[%s(%u)]]", resource->name, word, index),
                              arena_format(it->arena, "it is declared [[%s(%u)]]", word, resource->index),
                              binding->variable, resource->line});
}

// The buffers that hold no variable of the module.
static void compare_auxiliary(Interfaces *it, const DeclaredResource *resource, const Binding *binding) {
    const TargetResources *promise = &it->target->resources;
    const TargetStage *stage = &it->target->stage;
    for (TargetStageBuffer buffer = 0; buffer < STAGE_BUFFER_COUNT && !it->target->is_pipeline_open; buffer++)
        if (stage->buffer_resource[buffer] == resource - it->declared->resources.items + 1)
            compare_index(it, resource, binding, stage->buffer_index[buffer]);
    if (binding->kind == SLOT_DISPATCH_BASE && !it->target->is_pipeline_open)
        compare_index(it, resource, binding, it->target->dispatch.base_index);
    if (resource->holder || !it->target->is_promised)
        return;
    if (binding->kind == SLOT_BUFFER_SIZES || binding->kind == SLOT_SIZE_LIST)
        compare_index(it, resource, binding, promise->sizes_index);
    else if (binding->kind == SLOT_SWIZZLES)
        compare_index(it, resource, binding, promise->swizzles_index);
    else if (binding->kind == SLOT_DYNAMIC_OFFSETS)
        compare_index(it, resource, binding, promise->offsets_index);
}

// What is bound past the module's array is unknown, and in an argument buffer the members after it move.
static void compare_length(Interfaces *it, const DeclaredResource *resource, const Binding *binding,
                           const WorldObject *object) {
    if (!resource->is_array || resource->is_inline || binding->is_table || it->target->is_pipeline_open)
        return;
    const ExplicitBinding *given = target_explicit_binding(&it->target->resources, evidence_place(object));
    uint32_t bound = given ? given->count : 0;
    for (const WorldObject *other = it->world->objects.items; other < vector_end(&it->world->objects); other++) {
        if (other->kind == OBJECT_PUSH_CONSTANTS || other->set != object->set || other->binding != object->binding)
            continue;
        if (!other->elements)
            return;
        bound = other->elements > bound ? other->elements : bound;
    }
    if (resource->count > bound)
        doubt(it, arena_format(it->arena, "`%s` has %u descriptors, and the application need bind only %u",
                               resource->name, resource->count, bound));
}

// ---- Argument buffers

static void differ_in_layout(Interfaces *it, const char *construct, const char *expected, const char *actual,
                             uint32_t variable, uint32_t line) {
    differ(it, (Mismatch){"argument-buffer", construct, "the argument buffers are not those that the options ask for",
                          "The application encodes and binds each descriptor set as the options say.", expected, actual,
                          variable, line});
}

// Whether some member of the argument buffer is, or may be, at that binding.
static bool may_hold(const Interfaces *it, uint32_t holder, const WorldObject *object) {
    for (uint32_t i = 0; i < it->declared->resources.count; i++) {
        const Binding *binding = &it->target->bindings.items[i];
        if (it->declared->resources.items[i].holder == holder &&
            (binding->kind == SLOT_UNKNOWN || binding->basis == BASIS_GUESSED ||
             (binding->variable && object_of(it, binding)->binding == object->binding)))
            return true;
    }
    return false;
}

static bool is_in_argument_buffer(const TargetResources *promise, const WorldObject *object) {
    bool is_storage_image = object->kind == OBJECT_IMAGE && object->image.storage;
    return target_has_argument_buffer(promise, object->set) && !(promise->omits_storage_images && is_storage_image);
}

static void compare_argument_buffer(Interfaces *it, const DeclaredResource *buffer, const Binding *binding) {
    const TargetResources *promise = &it->target->resources;
    uint32_t set = evidence_set(buffer), holder = buffer - it->declared->resources.items + 1;
    if (promise->argument_buffers.value || it->target->is_pipeline_open)
        compare_index(it, buffer, binding, set);
    if (!target_has_argument_buffer(promise, set))
        return;
    if ((promise->device_sets >> set & 1) && buffer->is_constant)
        differ_in_layout(
            it, "address space", arena_format(it->arena, "the argument buffer of set %u is in device memory", set),
            arena_format(it->arena, "`%s` is in the constant address space", buffer->name), 0, buffer->line);
    for (const WorldObject *object = it->world->objects.items;
         promise->keeps_unused && object < vector_end(&it->world->objects); object++) {
        bool is_descriptor = object->kind == OBJECT_BUFFER || object->kind == OBJECT_SAMPLER ||
                             (object->kind == OBJECT_IMAGE && object->image.dim != SpvDimSubpassData);
        if (is_descriptor && !object->is_stage_buffer && object->set == set && is_in_argument_buffer(promise, object) &&
            !may_hold(it, holder, object))
            differ_in_layout(it, "unused descriptor",
                             arena_format(it->arena, "set %u has a member for binding %u", set, object->binding),
                             arena_format(it->arena, "`%s` has none", buffer->name), object->variables.items[0].id,
                             buffer->line);
    }
}

static void compare_placement(Interfaces *it, const DeclaredResource *resource, const Binding *binding,
                              const WorldObject *object) {
    const TargetResources *promise = &it->target->resources;
    if (object->kind == OBJECT_PUSH_CONSTANTS)
        return;
    static const char *const places[] = {"bound directly", "in its set's argument buffer"};
    bool is_held = is_in_argument_buffer(promise, object);
    // A runtime array may be a table of its own.
    if (promise->argument_buffers.basis == BASIS_STATED && is_held != (resource->holder != 0) &&
        (object->elements || !is_held))
        differ_in_layout(it, is_held ? "bound directly" : "discrete set",
                         arena_format(it->arena, "`%s` is %s", resource->name, places[is_held]),
                         arena_format(it->arena, "it is declared as %s", places[!is_held]), binding->variable,
                         resource->line);
    static const char *const contents[] = {"address", "data"};
    bool is_inline = target_find_place(&promise->inline_blocks, evidence_place(object), &(uint32_t){0});
    if (resource->holder && object->kind == OBJECT_BUFFER && is_inline != resource->is_inline &&
        (promise->inline_blocks.count || it->target->is_promised) &&
        !target_find_place(&promise->dynamic_buffers, evidence_place(object), &(uint32_t){0}))
        differ_in_layout(
            it, "inline block",
            arena_format(it->arena, "the argument buffer holds the %s of `%s`", contents[is_inline], resource->name),
            arena_format(it->arena, "it is declared to hold the %s", contents[!is_inline]), binding->variable,
            resource->line);
}

// ---- Textures

static bool dimension_fits(const Interfaces *it, SpvDim declared, const ImageType *image) {
    TargetNumber as_2d = it->target->images_1d_as_2d;
    switch (image->dim) {
    case SpvDim1D:
        return (declared == SpvDim1D || declared == SpvDim2D) &&
               (as_2d.basis != BASIS_STATED || (declared == SpvDim2D) == (as_2d.value != 0));
    case SpvDimBuffer: return declared == SpvDimBuffer || (declared == SpvDim2D && image->folded);
    case SpvDimCube: return declared == (image->arrayed && it->world->emulates_cube_arrays ? SpvDim2D : SpvDimCube);
    case SpvDimSubpassData: return declared == SpvDim2D;
    default: return declared == image->dim;
    }
}

// The part of the texture's type that does not suit the image, or NULL. Signedness is the note "texture-cast".
static const char *texture_misfit(const Interfaces *it, const ImageType *texture, const ImageType *image) {
    return !dimension_fits(it, texture->dim, image)                             ? "dimension"
           : texture->arrayed != image->arrayed                                 ? "layers"
           : texture->multisampled != image->multisampled                       ? "samples"
           : (texture->scalar == SHAPE_FLOAT) != (image->scalar == SHAPE_FLOAT) ? "element"
           : (texture->width == 64) != (image->width == 64)                     ? "element"
                                                                                : NULL;
}

// Metal lets a texture of floats be bound to a depth format, but a depth texture to nothing else. Vulkan lets an image
// have a colour format unless it is compared with; one that the module calls a depth image is taken at its word.
static void compare_depth(Interfaces *it, const DeclaredResource *resource, const Binding *binding,
                          const WorldObject *object) {
    if (!resource->texture.depth || object->image.dim == SpvDimSubpassData)
        return;
    for (const WorldObject *other = it->world->objects.items; other < vector_end(&it->world->objects); other++)
        if (other->kind == OBJECT_IMAGE && other->set == object->set && other->binding == object->binding &&
            (other->is_depth || other->image.depth))
            return;
    const char *expected = arena_format(it->arena, "`%s` may have a colour format", resource->name);
    const char *actual = arena_format(it->arena, "it is declared %s", resource->texture_type);
    if (binding->basis == BASIS_GUESSED)
        doubt(it, arena_format(it->arena, "%s, and %s", expected, actual));
    else
        differ(it, (Mismatch){"texture-type", "depth", "a texture is declared with another type than its image has",
                              "Metal needs the texture that is bound to have the declared type.", expected, actual,
                              binding->variable, resource->line});
}

static void compare_texture(Interfaces *it, const DeclaredResource *resource, const Binding *binding,
                            const WorldObject *object) {
    const ImageType *texture = &resource->texture, *image = &object->image;
    const char *misfit = texture_misfit(it, texture, image);
    if (!misfit) {
        compare_depth(it, resource, binding, object);
        return;
    }
    // A host may bind a view of the faces or of an attachment's layers, and images may share a binding.
    bool may_be_meant = binding->basis == BASIS_GUESSED ||
                        (texture->dim == SpvDim2D && texture->arrayed &&
                         ((image->dim == SpvDimCube && image->storage) || image->dim == SpvDimSubpassData));
    for (const WorldObject *other = it->world->objects.items; other < vector_end(&it->world->objects); other++)
        may_be_meant |= other->kind == OBJECT_IMAGE && other->set == object->set && other->binding == object->binding &&
                        !texture_misfit(it, texture, &other->image);
    const char *expected = arena_format(it->arena, "`%s` is a %s%s%s image of %s", resource->name,
                                        image->multisampled ? "multisampled " : "",
                                        spirv_enumerant_name("Dim", image->dim), image->arrayed ? " array" : "",
                                        image->scalar == SHAPE_FLOAT ? "floats"
                                        : image->width == 64         ? "64-bit integers"
                                                                     : "integers");
    const char *actual = arena_format(it->arena, "it is declared %s", resource->texture_type);
    if (may_be_meant)
        doubt(it, arena_format(it->arena, "%s, and %s", expected, actual));
    else
        differ(it, (Mismatch){"texture-type", misfit, "a texture is declared with another type than its image has",
                              "Metal needs the texture that is bound to have the declared type.", expected, actual,
                              binding->variable, resource->line});
}

// ---- Names

static void differ_in_name(Interfaces *it, const char *construct, const char *expected, const char *name,
                           uint32_t line) {
    differ(it, (Mismatch){"name", construct, "a name is not the one that the options ask for",
                          "The application finds it by that name.", expected,
                          arena_format(it->arena, "it is called `%s`", name), 0, line});
}

// Whether a variable starts at that location. Only such a one is renamed.
static bool is_first_location(const World *world, const VaryingName *wanted) {
    uint32_t previous = 0;
    for (const WorldVarying *it = world->varyings.items; it < vector_end(&world->varyings); previous = it++->variable)
        if (it->is_output == wanted->is_output && it->location == wanted->location)
            return it->variable != previous;
    return false;
}

static void compare_names(Interfaces *it) {
    const TargetResources *promise = &it->target->resources;
    const DeclaredInterface *declared = it->declared;
    // A name that MSL reserves gets an ending.
    if (promise->entry_name && strcmp(promise->old_entry_name, it->world->entry) == 0 &&
        !text_starts_with(declared->name, promise->entry_name))
        differ_in_name(it, "entry point", arena_format(it->arena, "the entry point is `%s`", promise->entry_name),
                       declared->name, declared->line);
    for (const VaryingName *wanted = promise->varying_names.items; wanted < vector_end(&promise->varying_names);
         wanted++) {
        const DeclaredVarying *there = NULL;
        bool is_named = false;
        for (const DeclaredVarying *one = declared->varyings.items; one < vector_end(&declared->varyings); one++) {
            if (!one->is_built_in && one->is_output == wanted->is_output && one->index == wanted->location)
                there = one;
            is_named |= strstr(one->name, wanted->name) != NULL;
        }
        if (there && !is_named && is_first_location(it->world, wanted))
            differ_in_name(it, "stage variable",
                           arena_format(it->arena, "location %u is `%s`", wanted->location, wanted->name), there->name,
                           there->line);
    }
}

static void compare_variable(Interfaces *it, const DeclaredResource *resource, const Binding *binding) {
    const WorldObject *object = object_of(it, binding);
    if (!object->used)
        return;
    if (binding->basis != BASIS_GUESSED) {
        uint32_t index;
        if (bound_index(it, resource, binding, object, &index))
            compare_index(it, resource, binding, index + binding->element);
        compare_placement(it, resource, binding, object);
        const char *suffix = it->target->resources.sampler_suffix;
        if (suffix && binding->kind == SLOT_SAMPLER && object->image.combined && !strstr(resource->name, suffix))
            differ_in_name(it, "sampler", arena_format(it->arena, "a combined image's sampler ends in `%s`", suffix),
                           resource->name, resource->line);
    }
    compare_length(it, resource, binding, object);
    if (binding->kind == SLOT_TEXTURE && resource->texture_type)
        compare_texture(it, resource, binding, object);
}

void interface_compare_resources(Interfaces *it) {
    for (uint32_t i = 0; i < it->declared->resources.count; i++) {
        const DeclaredResource *resource = &it->declared->resources.items[i];
        const Binding *binding = &it->target->bindings.items[i];
        if (binding->kind == SLOT_ARGUMENT_BUFFER)
            compare_argument_buffer(it, resource, binding);
        else if (!binding->variable)
            compare_auxiliary(it, resource, binding);
        else if (binding->kind != SLOT_THREADGROUP)
            compare_variable(it, resource, binding);
    }
    compare_names(it);
}

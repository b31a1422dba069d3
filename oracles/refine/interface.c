// Holds the MSL's slots, texture types and modes to the module and the target.
#include "oracles/refine/interfaces.h"

#include "frontend/infer/evidence.h"
#include "spirv/grammar.h"

// ---- Resources

static const char *index_word(const DeclaredResource *resource) {
    return resource->holder                     ? "id"
           : resource->kind == DECLARED_TEXTURE ? "texture"
           : resource->kind == DECLARED_SAMPLER ? "sampler"
                                                : "buffer";
}

// The first index at which the application binds the variable; false if it has to find that out from the MSL.
static bool dictated_index(const Interfaces *it, const Binding *binding, const WorldObject *object, uint32_t *index) {
    for (const Slot *slot = it->target->slots.items; slot < vector_end(&it->target->slots); slot++) {
        if (slot->variable == binding->variable && slot->kind == binding->kind) {
            *index = slot->index;
            return true;
        }
    }
    *index = object->binding;
    return it->target->indices_are_bindings && object->kind != OBJECT_PUSH_CONSTANTS && binding->kind != SLOT_BACKING;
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
    const TargetStage *stage = &it->target->stage;
    for (TargetStageBuffer buffer = 0; buffer < STAGE_BUFFER_COUNT && !it->target->is_pipeline_open; buffer++)
        if (stage->buffer_resource[buffer] == resource - it->declared->resources.items + 1)
            compare_index(it, resource, binding, stage->buffer_index[buffer]);
    if (binding->kind == SLOT_ARGUMENT_BUFFER && it->target->sets_are_indices)
        compare_index(it, resource, binding, evidence_set(resource));
    if (binding->kind == SLOT_BUFFER_SIZES && !resource->holder && it->target->sizes_index.basis == BASIS_STATED)
        compare_index(it, resource, binding, it->target->sizes_index.value);
}

static bool dimension_fits(const Interfaces *it, SpvDim declared, SpvDim image) {
    TargetNumber as_2d = it->target->images_1d_as_2d;
    switch (image) {
    case SpvDim1D:
        return (declared == SpvDim1D || declared == SpvDim2D) &&
               (as_2d.basis != BASIS_STATED || (declared == SpvDim2D) == (as_2d.value != 0));
    case SpvDimBuffer: return declared == SpvDimBuffer || declared == SpvDim2D; // the folding is compared by value
    case SpvDimSubpassData: return declared == SpvDim2D;
    default: return declared == image;
    }
}

// The part of the texture's type that does not suit the image, or NULL. Signedness is the note "texture-cast".
static const char *texture_misfit(const Interfaces *it, const ImageType *texture, const ImageType *image) {
    return !dimension_fits(it, texture->dim, image->dim)                        ? "dimension"
           : texture->arrayed != image->arrayed                                 ? "layers"
           : texture->multisampled != image->multisampled                       ? "samples"
           : (texture->scalar == SHAPE_FLOAT) != (image->scalar == SHAPE_FLOAT) ? "element"
                                                                                : NULL;
}

static void compare_texture(Interfaces *it, const DeclaredResource *resource, const Binding *binding,
                            const WorldObject *object) {
    const ImageType *texture = &resource->texture, *image = &object->image;
    const char *misfit = texture_misfit(it, texture, image);
    if (!misfit)
        return;
    // A host may bind a view of the faces or of an attachment's layers, and images may share a binding.
    bool may_be_meant = binding->basis == BASIS_GUESSED ||
                        (texture->dim == SpvDim2D && texture->arrayed &&
                         ((image->dim == SpvDimCube && image->storage) || image->dim == SpvDimSubpassData));
    for (const WorldObject *other = it->world->objects.items; other < vector_end(&it->world->objects); other++)
        may_be_meant |= other->kind == OBJECT_IMAGE && other->set == object->set && other->binding == object->binding &&
                        !texture_misfit(it, texture, &other->image);
    const char *expected =
        arena_format(it->arena, "`%s` is a %s%s%s image of %s", resource->name,
                     image->multisampled ? "multisampled " : "", spirv_enumerant_name("Dim", image->dim),
                     image->arrayed ? " array" : "", image->scalar == SHAPE_FLOAT ? "floats" : "integers");
    const char *actual = arena_format(it->arena, "it is declared %s", resource->texture_type);
    if (may_be_meant)
        doubt(it, arena_format(it->arena, "%s, and %s", expected, actual));
    else
        differ(it, (Mismatch){"texture-type", misfit, "a texture is declared with another type than its image has",
                              "Metal needs the texture that is bound to have the declared type.", expected, actual,
                              binding->variable, resource->line});
}

static void compare_resources(Interfaces *it) {
    for (uint32_t i = 0; i < it->declared->resources.count; i++) {
        const DeclaredResource *resource = &it->declared->resources.items[i];
        const Binding *binding = &it->target->bindings.items[i];
        compare_auxiliary(it, resource, binding);
        if (!binding->variable || binding->kind == SLOT_THREADGROUP)
            continue;
        const WorldObject *object = &it->world->objects.items[world_object_of(it->world, binding->variable)];
        if (!object->used)
            continue;
        uint32_t index;
        if (binding->basis == BASIS_INFERRED && !binding->is_table && dictated_index(it, binding, object, &index))
            compare_index(it, resource, binding, index + binding->element);
        if (binding->kind == SLOT_TEXTURE && resource->texture_type)
            compare_texture(it, resource, binding, object);
    }
}

// ---- Modes

static void compare_modes(Interfaces *it) {
    const World *world = it->world;
    const DeclaredInterface *declared = it->declared;
    static const char *const tests[] = {"the depth and stencil tests come after the shader",
                                        "the depth and stencil tests come before the shader"};
    if (declared->has_early_tests != world->has_early_tests)
        differ(it, (Mismatch){"early-tests", declared->has_early_tests ? "added" : "dropped",
                              "only one of the two has early fragment tests",
                              "They decide whether hidden fragments run, and whether discarded ones write depth.",
                              tests[world->has_early_tests], tests[declared->has_early_tests], 0, declared->line});
    uint64_t threads = (uint64_t)world->local_size[0] * world->local_size[1] * world->local_size[2];
    if (declared->most_threads && threads > declared->most_threads)
        differ(it,
               (Mismatch){"workgroup-size", "limit", "the MSL allows fewer threads than a workgroup has",
                          "The pipeline cannot be dispatched with the module's workgroup size.",
                          arena_format(it->arena, "a workgroup has %llu invocations", (unsigned long long)threads),
                          arena_format(it->arena, "[[max_total_threads_per_threadgroup(%u)]]", declared->most_threads),
                          0, declared->line});
    for (uint32_t axis = 0; axis < 3 && declared->most_threads; axis++)
        if (world->local_size_spec_id[axis] >= 0)
            diagnostics_limit(it->diagnostics, "workgroups larger than the MSL allows");
}

Mismatch interface_compare(Diagnostics *diagnostics, const IrProgram *spirv, const Target *target,
                           const DeclaredInterface *declared) {
    Interfaces it = {diagnostics, diagnostics->arena, spirv, spirv->world, target, declared};
    compare_resources(&it);
    interface_compare_stage(&it);
    compare_modes(&it);
    return it.first;
}

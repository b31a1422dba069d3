// Holds the MSL's slots, texture types, stage variables and modes to the module and the target.
#include "oracles/refine/interface.h"

#include "frontend/infer/evidence.h"
#include "spirv/grammar.h"

typedef struct {
    Diagnostics *diagnostics;
    Arena *arena;
    const IrProgram *spirv;
    const World *world;
    const Target *target;
    const DeclaredInterface *declared;
    Mismatch first;
} Interfaces;

static void differ(Interfaces *it, Mismatch mismatch) {
    if (!it->first.event)
        it->first = mismatch;
}

static void doubt(Interfaces *it, const char *message) {
    if (!it->first.message)
        it->first.message = message;
}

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

// ---- Stage variables

static const char *interpolation_text(Arena *arena, uint32_t interpolation) {
    if (interpolation & INTERPOLATION_FLAT)
        return "flat";
    return arena_format(arena, "interpolated at the %s, %s perspective",
                        interpolation & INTERPOLATION_SAMPLE     ? "sample"
                        : interpolation & INTERPOLATION_CENTROID ? "centroid"
                                                                 : "centre",
                        interpolation & INTERPOLATION_LINEAR ? "without" : "with");
}

static const char *scalar_text(ShapeKind scalar) {
    return scalar == SHAPE_FLOAT ? "a float" : scalar == SHAPE_INT ? "a signed integer" : "an unsigned integer";
}

static void compare_location(Interfaces *it, const DeclaredVarying *theirs, const WorldVarying *ours) {
    // The format of a vertex attribute or an attachment fixes the sign too.
    bool types_differ = theirs->is_user ? (theirs->scalar == SHAPE_FLOAT) != (ours->scalar == SHAPE_FLOAT)
                                        : theirs->scalar != ours->scalar;
    uint32_t other = theirs->is_user && !theirs->is_output ? theirs->interpolation ^ ours->interpolation : 0;
    if (theirs->scalar != ours->scalar)
        doubt(it, "a stage variable has another sign than the module's, which the other stage may not share");
    if (!types_differ && !other)
        return;
    const char *side = ours->is_output ? "output" : "input";
    Mismatch mismatch = {"stage-type",
                         side,
                         "a stage variable has another type",
                         "The other stage, or the format that is bound, has the module's type.",
                         scalar_text(ours->scalar),
                         scalar_text(theirs->scalar)};
    if (!types_differ)
        mismatch = (Mismatch){"interpolation",
                              other & INTERPOLATION_FLAT     ? "flat"
                              : other & INTERPOLATION_LINEAR ? "perspective"
                                                             : "sampling",
                              "an input is interpolated in another way",
                              "The input gets another value wherever the primitive's vertices differ.",
                              interpolation_text(it->arena, ours->interpolation),
                              interpolation_text(it->arena, theirs->interpolation)};
    mismatch.expected = arena_format(it->arena, "the %s at location %u is %s", side, ours->location, mismatch.expected);
    mismatch.actual = arena_format(it->arena, "`%s` is %s", theirs->name, mismatch.actual);
    mismatch.variable = ours->variable;
    mismatch.line = theirs->line;
    differ(it, mismatch);
}

// An output that the SPIR-V lacks is compared by value where the pipeline has one to go by.
static void compare_built_in_output(Interfaces *it, const DeclaredVarying *output) {
    const World *world = it->world;
    bool is_added = !ir_find_output(it->spirv, true, output->index, output->lanes - 1);
    if (output->index == SpvBuiltInFragStencilRefEXT && is_added)
        differ(it, (Mismatch){"output-added", "stencil", "the MSL has an output that the SPIR-V lacks",
                              "It replaces the pipeline's stencil reference.", "no stencil reference is written",
                              arena_format(it->arena, "`%s` is [[stencil]]", output->name), 0, output->line});
    if (output->index == SpvBuiltInClipDistance && !output->is_user && (is_added || !world->may_clip))
        doubt(it, "the MSL has clip distances that the SPIR-V lacks");
    if (output->index == SpvBuiltInPosition && world->invariant_position && !output->is_invariant) {
        if (world->msl_version < 20100)
            diagnostics_limit(it->diagnostics, "Invariant, which MSL before 2.1 cannot express");
        else
            differ(it, (Mismatch){"invariance", "position", "an Invariant position is not invariant in the MSL",
                                  "Two pipelines may then put one vertex in different places.", "Position is Invariant",
                                  "the position lacks [[invariant]]", world->invariant_position, output->line});
    }
    // The SPIR-V's promise need not be passed on, but none may be added.
    static const char *const bounds[] = {"any", "greater", "less"};
    if ((output->depth & ~world->depth) && world->writes_depth)
        differ(it, (Mismatch){"depth-direction", bounds[output->depth],
                              "the MSL promises a direction of depth that the SPIR-V does not",
                              "The GPU may reject fragments early that the written depth would let pass.",
                              arena_format(it->arena, "the depth written is %s", bounds[world->depth]),
                              arena_format(it->arena, "`%s` is [[depth(%s)]]", output->name, bounds[output->depth]), 0,
                              output->line});
}

static void compare_built_in_input(Interfaces *it, const DeclaredVarying *input) {
    static const char *const coverage[] = {"the input sample mask is that before the depth and stencil tests",
                                           "the input sample mask is that after the depth and stencil tests"};
    if (input->index == SpvBuiltInSampleMask && input->is_after_tests != it->world->has_post_depth_coverage)
        differ(it, (Mismatch){"post-depth-coverage", input->is_after_tests ? "added" : "dropped",
                              "the input sample mask is taken at another point",
                              "PostDepthCoverage and [[post_depth_coverage]] must go together.",
                              coverage[!input->is_after_tests], coverage[input->is_after_tests], 0, input->line});
    uint32_t usual = input->index == SpvBuiltInFragCoord ? INTERPOLATION_LINEAR : 0;
    if (input->scalar == SHAPE_FLOAT && (input->interpolation & ~usual))
        doubt(it, "the MSL gives a built-in input an interpolation of its own");
}

static void compare_varyings(Interfaces *it) {
    const World *world = it->world;
    for (uint32_t i = 0; i < it->declared->varyings.count; i++) {
        const DeclaredVarying *theirs = &it->declared->varyings.items[i];
        if (theirs->is_built_in) {
            (theirs->is_output ? compare_built_in_output : compare_built_in_input)(it, theirs);
            continue;
        }
        for (const WorldVarying *ours = world->varyings.items; ours < vector_end(&world->varyings); ours++)
            if (ours->used && ours->is_output == theirs->is_output && ours->location == theirs->index &&
                ours->component < theirs->lane + theirs->lanes && theirs->lane < ours->component + ours->lanes)
                compare_location(it, theirs, ours);
    }
}

static bool uses_memory(const World *world, ObjectKind kind) {
    for (const WorldObject *object = world->objects.items; object < vector_end(&world->objects); object++)
        if (object->used && world_memory_class(object) && (object->kind == OBJECT_IMAGE) == (kind == OBJECT_IMAGE))
            return true;
    return false;
}

bool interface_may_lack(const IrProgram *spirv, const IrProgram *msl, const IrOutput *output, const char **limit) {
    const World *world = spirv->world;
    // A vertex function that writes a buffer before MSL 2.1, or a texture before 2.2, must return void.
    if (world->stage == SpvExecutionModelVertex && !msl->outputs.count &&
        ((world->msl_version < 20100 && uses_memory(world, OBJECT_BUFFER)) ||
         (world->msl_version < 20200 && uses_memory(world, OBJECT_IMAGE)))) {
        *limit = "the outputs, which a vertex function that writes memory cannot have in this version of MSL";
        return true;
    }
    switch (output->is_built_in ? output->index : SpvBuiltInMax) {
    case SpvBuiltInFragDepth:
    case SpvBuiltInFragStencilRefEXT: return world->has_early_tests; // the tests are over by then
    case SpvBuiltInClipDistance: return output->lane >= IR_CLIP_VARYINGS;
    case SpvBuiltInSampleMask: return output->lane > 0; // no attachment has more than 32 samples
    case SpvBuiltInCullDistance: *limit = "the output CullDistance, which Metal lacks"; return true;
    case SpvBuiltInPrimitiveShadingRateKHR: *limit = "the primitive's shading rate, which Metal lacks"; return true;
    default: return false;
    }
}

// ---- Modes

static void compare_sample_rate(Interfaces *it) {
    const DeclaredVarying *cause = NULL;
    for (const DeclaredVarying *input = it->declared->varyings.items; input < vector_end(&it->declared->varyings);
         input++)
        if (!input->is_output && ((input->interpolation & INTERPOLATION_SAMPLE) ||
                                  (input->is_built_in && input->index == SpvBuiltInSampleId)))
            cause = input;
    bool may_shade_samples = it->world->may_shade_samples;
    for (const WorldObject *object = it->world->objects.items; object < vector_end(&it->world->objects); object++)
        may_shade_samples |= object->image.dim == SpvDimSubpassData && object->image.multisampled;
    if (cause && !may_shade_samples)
        doubt(it,
              arena_format(it->arena, "`%s` may make the MSL run for each sample, which the SPIR-V does not ask for",
                           cause->name));
    if (!cause && it->world->shades_samples)
        doubt(it, "the SPIR-V runs for each sample, and no input makes the MSL do so");
}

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
    compare_sample_rate(it);
}

Mismatch interface_compare(Diagnostics *diagnostics, const IrProgram *spirv, const Target *target,
                           const DeclaredInterface *declared) {
    Interfaces it = {diagnostics, diagnostics->arena, spirv, spirv->world, target, declared};
    compare_resources(&it);
    compare_varyings(&it);
    compare_modes(&it);
    return it.first;
}

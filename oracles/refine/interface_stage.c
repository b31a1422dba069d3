// Holds the inputs and outputs that the MSL declares to the module and to the target's options on the stage.
#include "frontend/infer/names.h"
#include "ir/pipeline.h"
#include "oracles/refine/interfaces.h"
#include "spirv/grammar.h"

// ---- Locations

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

// What the options say that the stage before, or the vertex buffer, has there; or NULL.
static const TargetVariable *supplied_input(const Interfaces *it, uint32_t location) {
    const TargetVariables *inputs = &it->target->stage.inputs;
    for (const TargetVariable *input = inputs->items; input < vector_end(inputs); input++)
        if (input->location == location)
            return input;
    return NULL;
}

// Metal reads an unsigned format only into an unsigned type, where Vulkan has no such rule for the narrow ones.
static ShapeKind promised_scalar(const Interfaces *it, const DeclaredVarying *theirs, const WorldVarying *ours) {
    if (ours->is_output || ours->scalar != SHAPE_INT)
        return ours->scalar;
    const TargetVariable *supplied = supplied_input(it, ours->location);
    bool is_unsigned = supplied ? supplied->format == FORMAT_UINT8 || supplied->format == FORMAT_UINT16
                                : it->target->is_pipeline_open && theirs->scalar == SHAPE_UINT;
    return is_unsigned ? SHAPE_UINT : SHAPE_INT;
}

static void compare_location(Interfaces *it, const DeclaredVarying *theirs, const WorldVarying *ours) {
    ShapeKind scalar = promised_scalar(it, theirs, ours);
    // The format of a vertex attribute or an attachment fixes the sign too. But an option names a location's first
    // component, and may not be meant for a variable that starts at another.
    bool may_keep_sign = scalar == ours->scalar ? theirs->is_user : ours->component;
    bool types_differ =
        may_keep_sign ? (theirs->scalar == SHAPE_FLOAT) != (scalar == SHAPE_FLOAT) : theirs->scalar != scalar;
    bool is_interpolated = theirs->is_user && !theirs->is_output && !theirs->is_pulled;
    uint32_t other = is_interpolated ? theirs->interpolation ^ ours->interpolation : 0;
    if (theirs->scalar != scalar)
        doubt(it, "a stage variable has another sign than the module's, which the other stage may not share");
    if (theirs->width != ours->width && (theirs->is_user || theirs->width < ours->width))
        doubt(it, "a stage variable has another width than the module's");
    if (!types_differ && !other)
        return;
    const char *side = ours->is_output ? "output" : "input";
    Mismatch mismatch = {"stage-type",
                         side,
                         "a stage variable has another type",
                         "The other stage, or the format that is bound, has the module's type.",
                         scalar_text(scalar),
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

static void compare_lanes(Interfaces *it, const DeclaredVarying *theirs, const WorldVarying *ours) {
    const TargetVariable *supplied = theirs->is_output || theirs->lane ? NULL : supplied_input(it, theirs->index);
    // Which attachments need the padding is up to the pipeline.
    bool is_padded = theirs->is_output && !theirs->is_user && it->target->stage.pads_colors &&
                     it->world->stage == SpvExecutionModelFragment && !it->target->is_pipeline_open;
    uint32_t least = is_padded ? 4 : supplied ? supplied->lanes : 0;
    // Metal links stages by name and type, where Vulkan goes by component.
    bool may_be_wider = !theirs->is_output && it->target->is_pipeline_open;
    uint32_t usual = least > ours->lanes ? least : ours->lanes;
    if (theirs->is_user &&
        (theirs->lane != ours->component || theirs->lanes < usual || (theirs->lanes > usual && !may_be_wider)))
        doubt(it,
              arena_format(it->arena,
                           "`%s` has other components than the module's variable, which the other stage may not share",
                           theirs->name));
    if (theirs->lanes >= least)
        return;
    const char *side = theirs->is_output ? "output" : "input";
    differ(it, (Mismatch){"stage-lanes", side, "a stage variable has fewer lanes than the options ask for",
                          "Metal makes no pipeline whose stages or attachments disagree in this way.",
                          arena_format(it->arena, "the %s at location %u has %u lanes", side, theirs->index, least),
                          arena_format(it->arena, "`%s` has %u", theirs->name, theirs->lanes), ours->variable,
                          theirs->line});
}

static void reject_omitted(Interfaces *it, const DeclaredVarying *output, uint32_t variable) {
    const char *place = output->is_built_in ? spirv_enumerant_name("BuiltIn", output->index)
                                            : arena_format(it->arena, "location %u", output->index);
    differ(it,
           (Mismatch){"output-kept", output->is_built_in ? "built-in" : "location",
                      "the MSL has an output that the options take away",
                      "The pipeline has no place for it, and Metal may refuse to make one.",
                      arena_format(it->arena, "there is no %s for %s", output->is_user ? "varying" : "output", place),
                      arena_format(it->arena, "`%s` is one", output->name), variable, output->line});
}

// A varying that nobody reads does no harm.
static void compare_added_location(Interfaces *it, const DeclaredVarying *theirs) {
    // A tessellation shader is given its built-ins as attributes.
    bool is_of_patch = it->world->records.objects[BUFFER_ATTRIBUTES] && names_role(NULL, theirs->name) == NAME_BUILT_IN;
    if (!theirs->is_output && !supplied_input(it, theirs->index) && !is_of_patch)
        doubt(it, arena_format(it->arena, "`%s` is an input that the module lacks, and the pipeline may not supply",
                               theirs->name));
    if (theirs->is_output && !theirs->is_user)
        differ(it, (Mismatch){"output-added", "color", "the MSL has an output that the SPIR-V lacks",
                              "Metal makes no pipeline in which that attachment has a format of another type.",
                              arena_format(it->arena, "there is no output at location %u", theirs->index),
                              arena_format(it->arena, "`%s` is [[color(%u)]]", theirs->name, theirs->index), 0,
                              theirs->line});
}

static void compare_at_location(Interfaces *it, const DeclaredVarying *theirs) {
    const World *world = it->world;
    const WorldVarying *omitted = NULL;
    bool is_declared = false, is_kept = false;
    for (const WorldVarying *ours = world->varyings.items; ours < vector_end(&world->varyings); ours++) {
        if (ours->is_output != theirs->is_output || ours->location != theirs->index ||
            ours->component >= theirs->lane + theirs->lanes || theirs->lane >= ours->component + ours->lanes)
            continue;
        is_declared = true;
        if (ours->is_output && pipeline_omits_varying(world, ours)) {
            omitted = ours;
            continue;
        }
        is_kept = true;
        if (ours->used) {
            compare_location(it, theirs, ours);
            compare_lanes(it, theirs, ours);
        }
    }
    if (omitted && !is_kept)
        reject_omitted(it, theirs, omitted->variable);
    if (!is_declared)
        compare_added_location(it, theirs);
}

static void compare_attachment(Interfaces *it, const DeclaredVarying *input) {
    const WorldObject *object = pipeline_attachment(it->world, input->index);
    if (!object)
        doubt(it, arena_format(it->arena, "`%s` reads an attachment that the module does not", input->name));
    else if (object->image.scalar != input->scalar)
        differ(it, (Mismatch){"stage-type", "attachment", "an input attachment has another type",
                              "The attachment's format has the module's type.",
                              arena_format(it->arena, "attachment %u holds %s", input->index,
                                           scalar_text(object->image.scalar)),
                              arena_format(it->arena, "`%s` is %s", input->name, scalar_text(input->scalar)),
                              object->variables.items[0].id, input->line});
}

// ---- Built-ins

// What a pipeline needs for an output that neither the module nor an option asks for, whatever its value; or NULL.
static const char *added_output_condition(const World *world, SpvBuiltIn built_in) {
    switch (built_in) {
    case SpvBuiltInPointSize:
        return world->uses_point_size || world->pipeline.has_point_size.value ? NULL : "points may be drawn";
    case SpvBuiltInFragDepth:
        return world->writes_depth || pipeline_passes_depth(world) ? NULL : "there is a depth attachment";
    case SpvBuiltInLayer: // a shader that knows of views may be given layers
        return world->writes_layer || world->uses_view_index || world->pipeline.views.value != VIEWS_NONE
                   ? NULL
                   : "the pipeline states its class of primitives";
    default: return NULL;
    }
}

// An output that the SPIR-V lacks is compared by value where the pipeline has one to go by.
static void compare_built_in_output(Interfaces *it, const DeclaredVarying *output) {
    const World *world = it->world;
    if (pipeline_omits_built_in(world, output->index) || (output->is_user && world->pipeline.omits_distance_varyings))
        reject_omitted(it, output, 0);
    bool is_added = !ir_find_output(it->spirv, true, output->index, output->lanes - 1);
    if (output->index == SpvBuiltInFragStencilRefEXT && is_added)
        differ(it, (Mismatch){"output-added", "stencil", "the MSL has an output that the SPIR-V lacks",
                              "It replaces the pipeline's stencil reference.", "no stencil reference is written",
                              arena_format(it->arena, "`%s` is [[stencil]]", output->name), 0, output->line});
    if (output->index == SpvBuiltInClipDistance && !output->is_user && (is_added || !world->may_clip))
        doubt(it, "the MSL has clip distances that the SPIR-V lacks");
    // MoltenVK adds a layer only for views.
    bool is_open = it->target->is_pipeline_open && output->index != SpvBuiltInLayer;
    const char *condition = is_open ? NULL : added_output_condition(world, output->index);
    if (condition)
        doubt(it, arena_format(it->arena, "`%s` is an output that the SPIR-V lacks, and Metal takes it only if %s",
                               output->name, condition));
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
    uint32_t usual =
        input->index == SpvBuiltInFragCoord || input->index == SpvBuiltInBaryCoordNoPerspKHR ? INTERPOLATION_LINEAR : 0;
    if (input->scalar == SHAPE_FLOAT && (input->interpolation & ~usual))
        doubt(it, "the MSL gives a built-in input an interpolation of its own");
}

static void compare_sample_rate(Interfaces *it) {
    const DeclaredVarying *cause = declared_sample_rate_input(it->declared);
    bool may_shade_samples = pipeline_shades_samples(it->world);
    for (const WorldObject *object = it->world->objects.items; object < vector_end(&it->world->objects); object++)
        may_shade_samples |= object->image.dim == SpvDimSubpassData && object->image.multisampled;
    if (cause && !may_shade_samples)
        doubt(it,
              arena_format(it->arena, "`%s` may make the MSL run for each sample, which the SPIR-V does not ask for",
                           cause->name));
    if (!cause && it->world->stage == SpvExecutionModelFragment && it->target->stage.forces_sample_rate.value)
        differ(it, (Mismatch){"sample-rate", "dropped", "the MSL runs once for each pixel",
                              "The pipeline asks for sample shading, which Metal takes only from a function's inputs.",
                              "the shader runs for each sample",
                              "no input is [[sample_id]] or interpolated at a sample", 0, it->declared->line});
    if (!cause && it->world->shades_samples)
        doubt(it, "the SPIR-V runs for each sample, and no input makes the MSL do so");
}

void interface_compare_stage(Interfaces *it) {
    const DeclaredInterface *declared = it->declared;
    for (const DeclaredVarying *theirs = declared->varyings.items; theirs < vector_end(&declared->varyings); theirs++) {
        if (theirs->is_output && pipeline_omits_all_outputs(it->world))
            reject_omitted(it, theirs, 0);
        else if (theirs->is_built_in)
            (theirs->is_output ? compare_built_in_output : compare_built_in_input)(it, theirs);
        else
            (theirs->is_attachment ? compare_attachment : compare_at_location)(it, theirs);
    }
    compare_sample_rate(it);
}

// ---- Missing outputs

static bool uses_memory(const World *world, ObjectKind kind) {
    for (const WorldObject *object = world->objects.items; object < vector_end(&world->objects); object++)
        if (object->used && world_memory_class(object) && !object->is_stage_buffer &&
            (object->kind == OBJECT_IMAGE) == (kind == OBJECT_IMAGE))
            return true;
    return false;
}

bool interface_may_lack(const IrProgram *spirv, const IrProgram *msl, const IrOutput *output, const char **limit) {
    const World *world = spirv->world;
    if (world->records.layout && world->records.layout->captures_output.value)
        return false;
    // A vertex function that writes a buffer before MSL 2.1, or a texture before 2.2, must return void.
    if (pipeline_precedes_rasterization(world) && !msl->outputs.count &&
        ((world->msl_version < 20100 && uses_memory(world, OBJECT_BUFFER)) ||
         (world->msl_version < 20200 && uses_memory(world, OBJECT_IMAGE)))) {
        *limit = "the outputs, which a vertex function that writes memory cannot have in this version of MSL";
        return true;
    }
    switch (output->is_built_in ? output->index : SpvBuiltInMax) {
    case SpvBuiltInFragDepth:
    case SpvBuiltInFragStencilRefEXT: return world->has_early_tests; // the tests are over by then
    case SpvBuiltInSampleMask: return output->lane > 0;              // no attachment has more than 32 samples
    case SpvBuiltInCullDistance:
        *limit = "the output CullDistance, which Metal lacks";
        return output->lane < IR_CLIP_VARYINGS;
    case SpvBuiltInPrimitiveShadingRateKHR: *limit = "the primitive's shading rate, which Metal lacks"; return true;
    default: return false;
    }
}

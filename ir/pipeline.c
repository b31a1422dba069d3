#include "ir/pipeline.h"

static bool is_attachment(const WorldObject *object) {
    return object->kind == OBJECT_IMAGE && object->image.dim == SpvDimSubpassData;
}

void pipeline_apply_target(World *world, const Target *target) {
    world->pipeline = target->stage;
    for (WorldObject *object = world->objects.items; object < vector_end(&world->objects); object++)
        if (is_attachment(object))
            object->image.arrayed = target->stage.views.value != VIEWS_NONE || target->stage.layers_attachments.value;
}

const WorldVarying *pipeline_varying(const World *world, bool is_output, uint32_t location, uint32_t component) {
    const WorldVarying *found = NULL;
    for (const WorldVarying *it = world->varyings.items; it < vector_end(&world->varyings); it++)
        if (it->is_output == is_output && it->location == location && component - it->component < it->lanes &&
            (!found || it->used))
            found = it;
    return found;
}

const WorldObject *pipeline_attachment(const World *world, uint32_t index) {
    for (const WorldObject *object = world->objects.items; object < vector_end(&world->objects); object++)
        if (is_attachment(object) && object->used && index - object->attachment < object->elements)
            return object;
    return NULL;
}

bool pipeline_passes_depth(const World *world) {
    if (!world->pipeline.passes_depth || world->has_early_tests)
        return false;
    for (const WorldObject *object = world->objects.items; object < vector_end(&world->objects); object++)
        if (is_attachment(object) && object->used)
            return true;
    return false;
}

bool pipeline_precedes_rasterization(const World *world) {
    return world->stage == SpvExecutionModelVertex || world->stage == SpvExecutionModelTessellationEvaluation;
}

bool pipeline_omits_all_outputs(const World *world) {
    const TargetStage *pipeline = &world->pipeline;
    return pipeline_precedes_rasterization(world) &&
           (pipeline->omits_rasterization.value || (pipeline->rasterizes_only_position && !world->uses_position));
}

bool pipeline_omits_built_in(const World *world, SpvBuiltIn built_in) {
    const TargetStage *pipeline = &world->pipeline;
    return target_masks_output(pipeline, (TargetOutput){true, built_in}) ||
           (built_in == SpvBuiltInPointSize && pipeline->omits_point_size.value) ||
           (built_in == SpvBuiltInFragDepth && pipeline->omits_depth.value) ||
           (built_in == SpvBuiltInFragStencilRefEXT && pipeline->omits_stencil.value);
}

bool pipeline_omits_varying(const World *world, const WorldVarying *output) {
    return target_masks_output(&world->pipeline, output->whole) ||
           (world->stage == SpvExecutionModelFragment && output->location < 32 &&
            (world->pipeline.omitted_colors.value >> output->location & 1));
}

bool pipeline_shades_samples(const World *world) {
    return world->stage == SpvExecutionModelFragment &&
           (world->shades_samples || world->pipeline.forces_sample_rate.value || world->pipeline.runs_for_each_sample);
}

// MoltenVK sets many options from the pipeline that it is making, and a dump does not record them. Most show in what
// the entry point declares. The others show only in statements that SPIRV-Cross spells in one way.
#include "frontend/infer/stage.h"

#include "base/text.h"
#include "ir/pipeline.h"

#include <stdlib.h>

enum { FLOAT_ONE = 0x3f800000 };

static const char *const buffer_names[STAGE_BUFFER_COUNT] = {
    [STAGE_BUFFER_VIEWS] = "spvViewMask",
    [STAGE_BUFFER_DRAW] = "spvDrawIndex",
    [STAGE_BUFFER_REVERSED_VIEWPORTS] = "spvEmulatedReversedDepthViewportMask",
};

static void find_buffers(Target *target, const DeclaredInterface *declared) {
    for (uint32_t i = 0; i < declared->resources.count; i++) {
        const DeclaredResource *resource = &declared->resources.items[i];
        for (TargetStageBuffer buffer = 0; buffer < STAGE_BUFFER_COUNT; buffer++)
            if (target->bindings.items[i].kind == SLOT_AUXILIARY && !resource->holder &&
                strcmp(resource->name, buffer_names[buffer]) == 0)
                target->stage.buffer_resource[buffer] = i + 1;
    }
}

static void settle(TargetNumber *number, uint32_t value) {
    if (number->basis == BASIS_DEFAULT)
        *number = (TargetNumber){value, BASIS_INFERRED};
}

static bool spells(const DeclaredInterface *declared, const char *text) {
    return declared->text && strstr(declared->text, text);
}

static const DeclaredVarying *built_in(const DeclaredInterface *declared, bool is_output, SpvBuiltIn which) {
    for (const DeclaredVarying *it = declared->varyings.items; it < vector_end(&declared->varyings); it++)
        if (it->is_built_in && it->is_output == is_output && it->index == which)
            return it;
    return NULL;
}

static bool has_outputs(const DeclaredInterface *declared) {
    for (const DeclaredVarying *it = declared->varyings.items; it < vector_end(&declared->varyings); it++)
        if (it->is_output)
            return true;
    return false;
}

static void infer_rasterization(Target *target, const DeclaredInterface *declared) {
    TargetStage *stage = &target->stage;
    settle(&stage->omits_rasterization, !has_outputs(declared));
    settle(&stage->reverses_depth, stage->buffer_resource[STAGE_BUFFER_REVERSED_VIEWPORTS] != 0);
    settle(&stage->omits_point_size, !built_in(declared, true, SpvBuiltInPointSize));
    if (stage->has_point_size.basis == BASIS_DEFAULT)
        stage->point_size = FLOAT_ONE; // [Vulkan, VK_KHR_maintenance5]
    settle(&stage->has_point_size, !stage->omits_point_size.value);
    // Only its comment tells this statement from the same one in the shader itself.
    bool is_marked = spells(declared, "Adjust clip-space");
    if (stage->fixes_clip_space.basis == BASIS_DEFAULT && !is_marked && spells(declared, ".w) * 0.5;") &&
        !target->guess)
        target->guess = "the pipeline may have had a depth range of -1 to 1; if so, give --fixup-clipspace";
    settle(&stage->fixes_clip_space, is_marked);
}

// The pipeline's mask is in hexadecimal, and the shader's own numbers never are.
static uint32_t fixed_sample_mask(const DeclaredInterface *declared) {
    const DeclaredVarying *output = built_in(declared, true, SpvBuiltInSampleMask);
    if (!output || !output->name[0] || !declared->text)
        return UINT32_MAX;
    for (const char *at = declared->text; (at = strstr(at, output->name)); at++) {
        const char *rest = at + strlen(output->name);
        if (text_starts_with(rest, " = 0x") || text_starts_with(rest, " &= 0x"))
            return strtoul(strchr(rest, '0'), NULL, 16);
    }
    return UINT32_MAX;
}

static void infer_attachments(Target *target, const DeclaredInterface *declared) {
    TargetStage *stage = &target->stage;
    uint32_t colors = 0;
    for (const DeclaredVarying *it = declared->varyings.items; it < vector_end(&declared->varyings); it++)
        if (it->is_output && !it->is_built_in && it->index < COLOR_ATTACHMENTS)
            colors |= 1U << it->index;
    settle(&stage->omitted_colors, ~colors);
    settle(&stage->omits_depth, !built_in(declared, true, SpvBuiltInFragDepth));
    settle(&stage->omits_stencil, !built_in(declared, true, SpvBuiltInFragStencilRefEXT));
    settle(&stage->omitted_samples, ~fixed_sample_mask(declared));
}

static bool has_layered_attachment(const Target *target, const World *world, const DeclaredInterface *declared) {
    for (uint32_t i = 0; i < declared->resources.count; i++) {
        const Binding *binding = &target->bindings.items[i];
        if (binding->kind == SLOT_TEXTURE && declared->resources.items[i].texture.arrayed &&
            world->objects.items[world_object_of(world, binding->variable)].image.dim == SpvDimSubpassData)
            return true;
    }
    return false;
}

static void infer_views(Target *target, const World *world, const DeclaredInterface *declared) {
    TargetStage *stage = &target->stage;
    bool is_layered = has_layered_attachment(target, world, declared);
    bool reads_layer = built_in(declared, false, SpvBuiltInLayer);
    if (stage->buffer_resource[STAGE_BUFFER_VIEWS] && spells(declared, "spvViewMask["))
        settle(&stage->views, spells(declared, "% spvViewMask[") || spells(declared, "+= spvViewMask[")
                                  ? VIEWS_LAYERED
                                  : VIEWS_IN_TURN);
    else
        settle(&stage->views, is_layered && spells(declared, "gl_ViewIndex") ? VIEWS_FROM_DEVICE : VIEWS_NONE);
    settle(&stage->layers_attachments, is_layered && reads_layer);
}

static bool has_multisampled_attachment(const World *world) {
    for (const WorldObject *object = world->objects.items; object < vector_end(&world->objects); object++)
        if (object->used && object->image.dim == SpvDimSubpassData && object->image.multisampled)
            return true;
    return false;
}

void infer_stage(Target *target, const World *world, const DeclaredInterface *declared) {
    TargetStage *stage = &target->stage;
    find_buffers(target, declared);
    // A module that only allows a run for each sample leaves the rate to the translator.
    bool may_shade_samples = world->may_shade_samples || target->is_pipeline_open ||
                             (stage->fetches_attachments && has_multisampled_attachment(world));
    stage->runs_for_each_sample = may_shade_samples && declared_sample_rate_input(declared);
    if (!target->is_pipeline_open)
        return;
    if (pipeline_precedes_rasterization(world))
        infer_rasterization(target, declared);
    if (world->stage == SpvExecutionModelFragment)
        infer_attachments(target, declared);
    infer_views(target, world, declared);
    settle(&stage->level_as_gradient, spells(declared, " - 0.5) / float"));
    settle(&stage->adjusts_cube_gradient, spells(declared, "spvGradientCube"));
}

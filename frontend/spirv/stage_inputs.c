// The values of a stage's inputs, as the target's options make them of what Metal gives.
#include "frontend/spirv/dispatch.h"
#include "frontend/spirv/shader.h"
#include "frontend/spirv/stage.h"
#include "ir/pipeline.h"
#include "ir/varying.h"
#include "spirv/grammar.h"

// It is worked out a word at a time, as translators do, so that both sides get the same term.
IrValue shader_mask_below(SpirvShader *shader, IrValue position, uint32_t word) {
    IrBuilder *builder = shader->builder;
    IrValue zero = ir_constant(builder, 32, 0), size = ir_constant(builder, 32, 32);
    IrValue count = word ? ir_binary(builder, OP_SMAX, ir_binary(builder, OP_SUB, position, size), zero)
                         : ir_binary(builder, OP_UMIN, position, size);
    return ir_extract_bits(builder, ir_constant(builder, 32, UINT32_MAX), zero, count, false);
}

// Metal has none of these masks, so they must follow from the built-ins that it has.
static IrValue subgroup_mask(SpirvShader *shader, SpvBuiltIn built_in, uint32_t lane) {
    IrBuilder *builder = shader->builder;
    if (lane >= 2)
        return ir_constant(builder, 32, 0);
    IrValue own = shader_built_in(shader, SpvBuiltInSubgroupLocalInvocationId, 0);
    IrValue size = shader_built_in(shader, SpvBuiltInSubgroupSize, 0);
    IrValue next = ir_binary(builder, OP_ADD, own, ir_constant(builder, 32, 1));
    bool upwards = built_in == SpvBuiltInSubgroupGeMask || built_in == SpvBuiltInSubgroupGtMask;
    bool from_zero = built_in == SpvBuiltInSubgroupLeMask || built_in == SpvBuiltInSubgroupLtMask;
    IrValue start = from_zero ? ir_constant(builder, 32, 0) : built_in == SpvBuiltInSubgroupGtMask ? next : own;
    IrValue end = upwards ? size : built_in == SpvBuiltInSubgroupLtMask ? own : next;
    return ir_binary(builder, OP_XOR, shader_mask_below(shader, start, lane), shader_mask_below(shader, end, lane));
}

// Where fragments are shaded by sample, Vulkan's position is the sample's, and Metal's the centre of the pixel.
IrValue shader_fragment_position(SpirvShader *shader, uint32_t axis) {
    IrBuilder *builder = shader->builder;
    IrValue centre = ir_built_in(builder, SpvBuiltInFragCoord, axis);
    if (!pipeline_shades_samples(shader->world))
        return centre;
    diagnostics_assume(shader->diagnostics, "[[position]] is the centre of the pixel in a function that runs for each "
                                            "sample");
    IrValue within = ir_built_in(builder, SpvBuiltInSamplePosition, axis);
    return ir_binary(builder, OP_FADD, centre,
                     ir_binary(builder, OP_FSUB, within, ir_float_like(builder, within, 0.5)));
}

// Likewise Vulkan's coverage is then that of the one sample, and Metal's that of the pixel.
static IrValue sample_mask(SpirvShader *shader) {
    IrBuilder *builder = shader->builder;
    IrValue covered = ir_built_in(builder, SpvBuiltInSampleMask, 0);
    uint32_t omitted = shader->world->pipeline.omitted_samples.value;
    if (omitted)
        covered = ir_binary(builder, OP_AND, covered, ir_constant(builder, 32, ~omitted));
    if (!pipeline_shades_samples(shader->world))
        return covered;
    shader_doubt(shader, "the difference may need a sample mask that no device gives");
    IrValue own = ir_binary(builder, OP_SHL, ir_constant(builder, 32, 1), ir_built_in(builder, SpvBuiltInSampleId, 0));
    return ir_binary(builder, OP_AND, covered, own);
}

// ---- Views

static bool has_views_in_instances(const World *world) {
    return world->pipeline.views.value == VIEWS_LAYERED && world->stage == SpvExecutionModelVertex;
}

// Metal's instances go through all the views of one of Vulkan's before the next. OP_UREM gives the view's place among
// those of the draw, and OP_UDIV the instance's.
static IrValue split_instance(IrBuilder *builder, Operation operation) {
    IrValue instance = ir_built_in(builder, SpvBuiltInInstanceIndex, 0);
    IrValue place = ir_binary(builder, OP_SUB, instance, ir_built_in(builder, SpvBuiltInBaseInstance, 0));
    return ir_binary(builder, operation, place, ir_stage_buffer_word(builder, STAGE_BUFFER_VIEWS, 1));
}

IrValue shader_view_index(SpirvShader *shader) {
    IrBuilder *builder = shader->builder;
    const World *world = shader->world;
    TargetViews views = world->pipeline.views.value;
    if (views == VIEWS_NONE || views == VIEWS_FROM_DEVICE)
        return ir_constant(builder, 32, views == VIEWS_NONE ? 0 : world->pipeline.device_index);
    IrValue first = ir_stage_buffer_word(builder, STAGE_BUFFER_VIEWS, 0);
    if (views == VIEWS_IN_TURN)
        return first;
    if (world->stage == SpvExecutionModelFragment)
        return ir_binary(builder, OP_ADD, ir_built_in(builder, SpvBuiltInLayer, 0), first);
    if (!has_views_in_instances(world))
        shader_unsupported(shader, "ViewIndex with layered multiview, in a stage between vertex and fragment");
    return ir_binary(builder, OP_ADD, first, split_instance(builder, OP_UREM));
}

IrValue shader_attachment_layer(SpirvShader *shader) {
    const TargetStage *pipeline = &shader->world->pipeline;
    if (pipeline->views.value != VIEWS_NONE)
        return shader_view_index(shader);
    return pipeline->layers_attachments.value ? ir_built_in(shader->builder, SpvBuiltInLayer, 0) : 0;
}

void shader_fetch_attachment(SpirvShader *shader, const SpirvValue *handle, IrValue sample, SpirvValue *result) {
    const ImageType *image = &handle->type->image;
    for (uint32_t lane = 0; lane < result->type->scalars; lane++) {
        result->at[lane] = ir_attachment_of(shader->builder, handle->at[0], lane, image->scalar == SHAPE_FLOAT,
                                            image->multisampled ? sample : 0);
        if (!result->at[lane] || image->width != 32)
            shader_unsupported(shader, "this form of an input attachment, with framebuffer fetch");
    }
}

// ---- Variables

// VertexIndex or InstanceIndex.
static IrValue draw_position(SpirvShader *shader, SpvBuiltIn built_in) {
    IrBuilder *builder = shader->builder;
    bool is_instance = built_in == SpvBuiltInInstanceIndex;
    SpvBuiltIn base = is_instance ? SpvBuiltInBaseInstance : SpvBuiltInBaseVertex;
    IrValue index = is_instance && has_views_in_instances(shader->world)
                        ? ir_binary(builder, OP_ADD, split_instance(builder, OP_UDIV), ir_built_in(builder, base, 0))
                        : ir_built_in(builder, built_in, 0);
    return shader->world->pipeline.counts_from_zero ? ir_binary(builder, OP_SUB, index, ir_built_in(builder, base, 0))
                                                    : index;
}

// How many lanes a built-in input has, if it is one that Metal gives as it is.
static uint32_t built_in_lanes(SpvBuiltIn built_in) {
    switch (built_in) {
    case SpvBuiltInClipDistance:
    case SpvBuiltInCullDistance: return 8;
    case SpvBuiltInFragCoord: return 4;
    case SpvBuiltInGlobalInvocationId:
    case SpvBuiltInLocalInvocationId:
    case SpvBuiltInWorkgroupId:
    case SpvBuiltInNumWorkgroups:
    case SpvBuiltInBaryCoordKHR:
    case SpvBuiltInBaryCoordNoPerspKHR: return 3;
    case SpvBuiltInPointCoord:
    case SpvBuiltInSamplePosition: return 2;
    case SpvBuiltInLocalInvocationIndex:
    case SpvBuiltInSubgroupSize:
    case SpvBuiltInSubgroupLocalInvocationId:
    case SpvBuiltInSubgroupId:
    case SpvBuiltInNumSubgroups:
    case SpvBuiltInFrontFacing:
    case SpvBuiltInHelperInvocation:
    case SpvBuiltInSampleId:
    case SpvBuiltInSampleMask:
    case SpvBuiltInPrimitiveId:
    case SpvBuiltInLayer:
    case SpvBuiltInViewportIndex:
    case SpvBuiltInVertexIndex:
    case SpvBuiltInInstanceIndex:
    case SpvBuiltInDrawIndex:
    case SpvBuiltInBaseVertex:
    case SpvBuiltInBaseInstance: return 1;
    default: return 0;
    }
}

static IrValue read_lane(SpirvShader *shader, const StageLane *lane) {
    IrBuilder *builder = shader->builder;
    if (lane->vertex)
        return ir_interpolate(builder, lane->index, lane->lane, lane->width, lane->is_float,
                              &(IrInterpolation){AT_VERTEX, .vertex = lane->vertex - 1});
    if (!lane->is_built_in)
        return ir_location(builder, lane->index, lane->lane, lane->width, lane->is_float);
    bool is_bool = lane->index == SpvBuiltInFrontFacing || lane->index == SpvBuiltInHelperInvocation;
    if (lane->width == (is_bool ? 1 : 32)) {
        if (lane->index >= SpvBuiltInSubgroupEqMask && lane->index <= SpvBuiltInSubgroupLtMask)
            return subgroup_mask(shader, lane->index, lane->lane);
        if (lane->index == SpvBuiltInFragCoord && lane->lane < 2)
            return shader_fragment_position(shader, lane->lane);
        if (lane->index == SpvBuiltInSampleMask && !lane->lane)
            return sample_mask(shader);
        if (lane->index == SpvBuiltInViewIndex)
            return shader_view_index(shader);
        if (lane->index == SpvBuiltInDeviceIndex)
            return ir_constant(builder, 32, shader->world->pipeline.device_index);
        if (lane->index == SpvBuiltInVertexIndex || lane->index == SpvBuiltInInstanceIndex)
            return draw_position(shader, lane->index);
        if (lane->lane < built_in_lanes(lane->index))
            return shader_built_in(shader, lane->index, lane->lane);
    }
    shader_unsupported(
        shader, arena_format(shader->arena, "the built-in input %s", spirv_enumerant_name("BuiltIn", lane->index)));
}

void shader_read_input(SpirvShader *shader, const SpirvInstruction *variable, const SpirvValue *pointer) {
    const Entity *entity = shader_entity(shader, variable->id);
    SpirvValue *value = shader_new_value(shader, shader_variable_type(shader, variable));
    if (entity->variable.lanes.count != value->type->scalars)
        shader_forbidden(shader, "an input that the entry point's interface does not list");
    for (uint32_t i = 0; i < value->type->scalars; i++)
        value->at[i] = read_lane(shader, &entity->variable.lanes.items[i]);
    shader_store(shader, pointer, value->at);
}

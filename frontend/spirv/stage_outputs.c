// What a stage hands to the pipeline: its output variables, less those that the target's options take away, changed as
// they ask, and with those that they add.
#include "frontend/spirv/stage.h"
#include "ir/pipeline.h"
#include "ir/varying.h"

// The built-ins that options bear on. What the module lacks is no value.
typedef struct {
    IrValue position[4];
    IrValue viewport, coverage;
} Adjustable;

// What the pipeline goes by when a shader lacks the output; 0 if there is no such value.
static IrValue implied_output(IrBuilder *builder, SpvBuiltIn built_in) {
    switch (built_in) {
    case SpvBuiltInFragDepth: return ir_built_in(builder, SpvBuiltInFragCoord, 2);
    case SpvBuiltInSampleMask: return ir_constant(builder, 32, UINT32_MAX);
    case SpvBuiltInLayer:
    case SpvBuiltInViewportIndex: return ir_constant(builder, 32, 0);
    default: return 0;
    }
}

static void write_built_in(SpirvShader *shader, SpvBuiltIn built_in, uint32_t lane, IrValue value) {
    if (!value || pipeline_omits_built_in(shader->world, built_in))
        return;
    bool is_coverage = built_in == SpvBuiltInSampleMask && !lane;
    ir_output(shader->builder, true, built_in, lane, is_coverage ? ir_covered_samples(shader->builder, value) : value);
    // A fragment function can read the distances only as copies.
    bool is_distance = built_in == SpvBuiltInClipDistance || built_in == SpvBuiltInCullDistance;
    if (is_distance && !shader->world->pipeline.omits_distance_varyings)
        ir_output(shader->builder, true, built_in, IR_CLIP_VARYINGS + lane, value);
}

static void write_lane(SpirvShader *shader, const StageLane *lane, IrValue value, Adjustable *held) {
    const World *world = shader->world;
    if (!lane->is_built_in) {
        if (!pipeline_omits_varying(world, &world->varyings.items[lane->varying]))
            ir_output(shader->builder, false, lane->index, lane->lane, value);
        return;
    }
    if (lane->index == SpvBuiltInPosition && lane->lane < 4 && lane->width == 32)
        held->position[lane->lane] = value;
    if (lane->index == SpvBuiltInViewportIndex && lane->width == 32)
        held->viewport = value;
    if (lane->index == SpvBuiltInSampleMask && !lane->lane) {
        if (lane->width != 32)
            shader_forbidden(shader, "a SampleMask that is not 32 bits wide");
        held->coverage = value;
    }
    write_built_in(shader, lane->index, lane->lane, value);
}

static IrValue is_reversed(IrBuilder *builder, IrValue viewport) {
    IrValue mask = ir_stage_buffer_word(builder, STAGE_BUFFER_REVERSED_VIEWPORTS, 0);
    if (viewport)
        mask = ir_binary(builder, OP_LSHR, mask, ir_binary(builder, OP_AND, viewport, ir_constant(builder, 32, 31)));
    IrValue bit = ir_binary(builder, OP_AND, mask, ir_constant(builder, 32, 1));
    return ir_unary(builder, OP_NOT, ir_binary(builder, OP_EQ, bit, ir_constant(builder, 32, 0)));
}

static void adjust_position(SpirvShader *shader, const Adjustable *held) {
    IrBuilder *builder = shader->builder;
    const TargetStage *pipeline = &shader->world->pipeline;
    IrValue z = held->position[2], w = held->position[3];
    if (pipeline->reverses_depth.value)
        z = ir_select(builder, is_reversed(builder, held->viewport), ir_binary(builder, OP_FSUB, w, z), z);
    if (pipeline->fixes_clip_space.value)
        z = ir_binary(builder, OP_FMUL, ir_binary(builder, OP_FADD, z, w), ir_float_like(builder, z, 0.5));
    if (z != held->position[2])
        write_built_in(shader, SpvBuiltInPosition, 2, z);
    if (pipeline->flips_y)
        write_built_in(shader, SpvBuiltInPosition, 1, ir_unary(builder, OP_FNEG, held->position[1]));
}

static void add_vertex_outputs(SpirvShader *shader) {
    IrBuilder *builder = shader->builder;
    const TargetStage *pipeline = &shader->world->pipeline;
    if (pipeline->has_point_size.value && !shader->world->uses_point_size)
        write_built_in(shader, SpvBuiltInPointSize, 0, ir_constant(builder, 32, pipeline->point_size));
    if (pipeline->views.value == VIEWS_LAYERED)
        write_built_in(shader, SpvBuiltInLayer, 0,
                       ir_binary(builder, OP_SUB, shader_view_index(shader),
                                 ir_stage_buffer_word(builder, STAGE_BUFFER_VIEWS, 0)));
}

static void add_fragment_outputs(SpirvShader *shader, const Adjustable *held) {
    IrBuilder *builder = shader->builder;
    const World *world = shader->world;
    if (world->pipeline.omitted_samples.value) {
        IrValue kept = ir_constant(builder, 32, ~world->pipeline.omitted_samples.value);
        write_built_in(shader, SpvBuiltInSampleMask, 0,
                       held->coverage ? ir_binary(builder, OP_AND, held->coverage, kept) : kept);
    }
    if (pipeline_passes_depth(world) && !world->writes_depth)
        write_built_in(shader, SpvBuiltInFragDepth, 0, implied_output(builder, SpvBuiltInFragDepth));
}

// Each write of an output replaces the one before it.
void shader_write_outputs(SpirvShader *shader) {
    const World *world = shader->world;
    if (pipeline_omits_all_outputs(world))
        return;
    for (const uint32_t *taken = world->built_in_outputs.items; taken < vector_end(&world->built_in_outputs); taken++)
        write_built_in(shader, *taken, 0, implied_output(shader->builder, *taken));
    Adjustable held = {0};
    for (uint32_t i = 0; i < shader->outputs.count; i++) {
        const Entity *entity = shader_entity(shader, shader->outputs.items[i]);
        const SpirvValue *value = shader_load(shader, shader_value(shader, shader->outputs.items[i]));
        for (uint32_t j = 0; j < value->type->scalars; j++)
            write_lane(shader, &entity->variable.lanes.items[j], value->at[j], &held);
    }
    if (pipeline_precedes_rasterization(world) && held.position[1] && held.position[2] && held.position[3])
        adjust_position(shader, &held);
    if (world->stage == SpvExecutionModelVertex)
        add_vertex_outputs(shader);
    if (world->stage == SpvExecutionModelFragment)
        add_fragment_outputs(shader, &held);
}

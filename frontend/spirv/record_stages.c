// What a target adds to an invocation where Metal has no stage like Vulkan's: threads that stand for no invocation,
// control points that are shared through threadgroup memory, and a mesh that is handed over at the end.
#include "frontend/spirv/records.h"

#include "ir/patch.h"

enum { VERTEX_COUNT = 0, PRIMITIVE_COUNT = 4 }; // in BUFFER_MESH_SIZES

// Returns the block for end_if().
static IrBlock begin_if(IrBuilder *builder, IrValue condition) {
    IrBlock body = ir_block(builder), rest = ir_block(builder);
    ir_branch(builder, condition, body, rest);
    ir_enter(builder, body);
    return rest;
}

static void end_if(IrBuilder *builder, IrBlock rest) {
    ir_jump(builder, rest);
    ir_enter(builder, rest);
}

static void return_if(IrBuilder *builder, IrValue condition) {
    IrBlock rest = begin_if(builder, condition);
    ir_return(builder);
    ir_enter(builder, rest);
}

static void share_threadgroup_memory(IrBuilder *builder) {
    ir_guarantee(builder, 0);
    ir_barrier(builder, WAIT_WORKGROUP, MEMORY_WORKGROUP);
}

static void share_inputs(SpirvShader *shader) {
    IrBuilder *builder = shader->builder;
    const TargetTessellation *layout = shader->world->records.layout;
    IrValue own = ir_patch_built_in(builder, SpvBuiltInInvocationId, 0);
    IrBlock rest =
        begin_if(builder, ir_binary(builder, OP_ULT, own, ir_patch_built_in(builder, SpvBuiltInPatchVertices, 0)));
    IrValue from = ir_patch_record(builder, BUFFER_ATTRIBUTES, own, MOST_CONTROL_POINTS);
    IrValue to = ir_patch_record(builder, BUFFER_SHARED_INPUTS, own, MOST_CONTROL_POINTS);
    for (const SharedInput *it = layout->shared_inputs.items; it < vector_end(&layout->shared_inputs); it++)
        ir_store(builder, ir_offset(builder, to, it->to),
                 ir_load(builder, ir_offset(builder, from, it->from), it->width, it->is_float));
    end_if(builder, rest);
    share_threadgroup_memory(builder);
}

static IrValue mesh_size(IrBuilder *builder, uint32_t which) {
    return ir_offset(builder, ir_patch_buffer(builder, BUFFER_MESH_SIZES), which);
}

static IrBlock begin_if_first(IrBuilder *builder) {
    IrValue own = ir_built_in(builder, SpvBuiltInLocalInvocationIndex, 0);
    return begin_if(builder, ir_binary(builder, OP_EQ, own, ir_constant(builder, 32, 0)));
}

static bool initializes_patch(SpirvShader *shader) {
    if (shader->world->stage != SpvExecutionModelTessellationControl)
        return false;
    const WorldRecords *records = &shader->world->records;
    for (const RecordVariable *it = records->variables.items; it < vector_end(&records->variables); it++)
        if (it->is_output && !it->is_arrayed && HAS_OPERAND(shader_definition(shader, it->id), initializer))
            return true;
    return false;
}

void shader_begin_record_stage(SpirvShader *shader) {
    IrBuilder *builder = shader->builder;
    const TargetTessellation *layout = shader->world->records.layout;
    if (!layout && shader->world->records.variables.count && shader->world->stage != SpvExecutionModelVertex)
        shader_unsupported(shader, "a stage whose buffers the target does not lay out");
    if (!layout)
        return;
    if (layout->shared_inputs.count)
        share_inputs(shader);
    if (shader->world->stage == SpvExecutionModelTessellationControl && layout->shares_threadgroup.value)
        diagnostics_limit(shader->diagnostics, "threads past the last patch, if the grid has any");
    // Every invocation gives a patch's outputs their first values, so a thread that only fetches may do so too.
    if (layout->has_surplus_threads && initializes_patch(shader)) {
        diagnostics_limit(shader->diagnostics,
                          "the threads past OutputVertices, which may initialize a patch's outputs");
        ir_require(builder, ir_unary(builder, OP_NOT, ir_patch_is_surplus(builder)));
    }
    if (layout->has_surplus_threads)
        return_if(builder, ir_patch_is_surplus(builder));
    if (layout->captures_output.value)
        ir_patch_require_record(builder);
    if (shader->world->stage == SpvExecutionModelMeshEXT) {
        IrBlock rest = begin_if_first(builder);
        ir_store(builder, mesh_size(builder, PRIMITIVE_COUNT), ir_constant(builder, 32, 0));
        end_if(builder, rest);
    }
}

static void hand_over(SpirvShader *shader, TargetRate rate, IrValue index) {
    IrBuilder *builder = shader->builder;
    const WorldRecords *records = &shader->world->records;
    uint32_t corners = records->primitive_vertices;
    for (uint32_t i = 0; i < records->scalars.count; i++) {
        const RecordScalar *scalar = &records->scalars.items[i];
        const RecordPlace *place = &records->layout->places.items[i];
        if (records_variable_of(records, scalar)->rate != rate || place->buffer < BUFFER_MESH_VERTICES)
            continue;
        IrValue value = shader_load_record_scalar(shader, i, index);
        if (place->buffer == BUFFER_MESH_INDICES) {
            IrValue first = ir_binary(builder, OP_MUL, index, ir_constant(builder, 32, corners));
            IrValue position = ir_binary(builder, OP_ADD, first, ir_constant(builder, 32, scalar->lane));
            // Metal takes a byte, and no mesh has more vertices than that can name.
            value = ir_convert(builder, OP_ZEXT, ir_convert(builder, OP_ZEXT, value, 8), 32);
            ir_store(builder, ir_patch_record(builder, place->buffer, position, records->output_primitives * corners),
                     value);
            continue;
        }
        IrValue record = ir_patch_record(builder, place->buffer, index,
                                         rate == RATE_VERTEX ? records->output_vertices : records->output_primitives);
        if (shader->world->pipeline.flips_y && scalar->is_built_in && scalar->index == SpvBuiltInPosition &&
            scalar->lane == 1)
            value = ir_unary(builder, OP_FNEG, value);
        value = scalar->width == 1 ? ir_convert(builder, OP_ZEXT, value, 8) : value;
        ir_store(builder, ir_offset(builder, record, place->offset), value);
        if (place->copy_offset)
            ir_store(builder, ir_offset(builder, record, place->copy_offset), value);
    }
}

// The invocations take the vertices, or the primitives, in turn.
static void hand_over_share(SpirvShader *shader, TargetRate rate) {
    IrBuilder *builder = shader->builder;
    const World *world = shader->world;
    const RecordBufferLayout *buffers = world->records.layout->buffers;
    bool is_vertex = rate == RATE_VERTEX;
    if (is_vertex ? !buffers[BUFFER_MESH_VERTICES].record_size : !world->records.output_primitives)
        return;
    uint64_t invocations = (uint64_t)world->local_size[0] * world->local_size[1] * world->local_size[2];
    bool repeats = invocations < (is_vertex ? world->records.output_vertices : world->records.output_primitives);
    IrValue counter = ir_variable(builder, 32);
    ir_store(builder, counter, ir_built_in(builder, SpvBuiltInLocalInvocationIndex, 0));
    IrBlock head = ir_block(builder);
    end_if(builder, head);
    IrValue index = ir_load(builder, counter, 32, false);
    IrValue count = ir_load(builder, mesh_size(builder, is_vertex ? VERTEX_COUNT : PRIMITIVE_COUNT), 32, false);
    IrBlock rest = begin_if(builder, ir_binary(builder, OP_ULT, index, count));
    hand_over(shader, rate, index);
    if (repeats) {
        ir_store(builder, counter, ir_binary(builder, OP_ADD, index, ir_constant(builder, 32, invocations)));
        ir_loop_exit(builder, head, rest);
    }
    ir_jump(builder, repeats ? head : rest);
    ir_enter(builder, rest);
}

static bool sets_mesh_outputs(const SpirvModule *module) {
    SPIRV_FOR_EACH (i, setting, &module->instructions, SpvOpSetMeshOutputsEXT)
        return true;
    return false;
}

void shader_end_mesh(SpirvShader *shader) {
    IrBuilder *builder = shader->builder;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (shader->world->local_size_spec_id[axis] >= 0)
            shader_unsupported(shader, "a mesh shader whose workgroup size is specialized");
    share_threadgroup_memory(builder);
    IrValue count = ir_load(builder, mesh_size(builder, PRIMITIVE_COUNT), 32, false);
    if (!sets_mesh_outputs(shader->module)) // so no other invocation does
        ir_require(builder, ir_binary(builder, OP_EQ, count, ir_constant(builder, 32, 0)));
    return_if(builder, ir_binary(builder, OP_EQ, count, ir_constant(builder, 32, 0)));
    ir_store(builder, ir_patch_buffer(builder, BUFFER_MESH_COUNT), count);
    hand_over_share(shader, RATE_VERTEX);
    hand_over_share(shader, RATE_PRIMITIVE);
    ir_return(builder);
}

static IrValue count_operand(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index) {
    return shader_lanes(shader, instruction, index, SpvOpTypeInt, 1, 32)->at[0];
}

void shader_lower_mesh_instruction(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    bool is_task = instruction->opcode == SpvOpEmitMeshTasksEXT;
    shader_expect(shader, instruction,
                  shader->world->stage == (is_task ? SpvExecutionModelTaskEXT : SpvExecutionModelMeshEXT));
    if (is_task) {
        for (uint32_t axis = 0; axis < 3; axis++)
            ir_output(builder, true, SpvBuiltInNumWorkgroups, axis, count_operand(shader, instruction, axis));
        ir_return(builder);
        return;
    }
    IrBlock rest = begin_if_first(builder);
    ir_store(builder, mesh_size(builder, VERTEX_COUNT), count_operand(shader, instruction, 0));
    ir_store(builder, mesh_size(builder, PRIMITIVE_COUNT), count_operand(shader, instruction, 1));
    end_if(builder, rest);
}

uint32_t shader_output_memory(const SpirvShader *shader) {
    const WorldRecords *records = &shader->world->records;
    uint32_t classes = 0;
    for (uint32_t i = 0; records->layout && i < records->scalars.count; i++) {
        RecordBuffer buffer = records->layout->places.items[i].buffer;
        if (buffer && records_variable_of(records, &records->scalars.items[i])->is_output)
            classes |= buffer >= BUFFER_OWN_VARIABLE ? MEMORY_WORKGROUP : MEMORY_BUFFER;
    }
    return shader->world->stage == SpvExecutionModelVertex ? 0 : classes;
}

// [SPIR-V, OpControlBarrier]: in a control shader it synchronizes the Output storage class.
uint32_t shader_implied_memory(SpirvShader *shader) {
    if (shader->world->stage == SpvExecutionModelTaskEXT && shader->world->records.payload)
        diagnostics_limit(shader->diagnostics, "what a barrier orders of the task payload");
    return shader->world->stage == SpvExecutionModelTessellationControl ? shader_output_memory(shader) : 0;
}

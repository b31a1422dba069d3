#include "ir/patch.h"

#include "ir/building.h"

// With 32 control points each, so many patches fill more than the largest buffer.
enum { LAST_PATCH = 0xffffff };
// And so do so many captured vertices.
enum { MOST_RECORDS = 1 << 30 };

static const TargetTessellation *layout_of(const IrBuilder *builder) {
    return builder->world->records.layout;
}

static IrValue word(IrBuilder *builder, uint32_t value) {
    return ir_constant(builder, 32, value);
}

static IrValue with_word(IrBuilder *builder, Operation operation, IrValue a, uint32_t value) {
    return ir_binary(builder, operation, a, word(builder, value));
}

static IrValue multiply_add(IrBuilder *builder, IrValue a, IrValue b, IrValue c) {
    return ir_binary(builder, OP_ADD, ir_binary(builder, OP_MUL, a, b), c);
}

// An input from 1 to `most`.
static IrValue count_up_to(IrBuilder *builder, SpvBuiltIn name, uint32_t most) {
    IrValue less = with_word(builder, OP_SUB, ir_built_in(builder, name, 0), 1);
    return with_word(builder, OP_ADD, with_word(builder, OP_UMIN, less, most - 1), 1);
}

static bool is_control(const IrBuilder *builder) {
    return builder->world->stage == SpvExecutionModelTessellationControl;
}

// All invocations of a control shader's patch share it, as those of a workgroup share their WorkgroupId.
static IrValue patch_number(IrBuilder *builder) {
    SpvBuiltIn name = is_control(builder) ? SpvBuiltInWorkgroupId : SpvBuiltInPrimitiveId;
    return with_word(builder, OP_AND, ir_built_in(builder, name, 0), LAST_PATCH);
}

static IrValue input_vertices(IrBuilder *builder) {
    TargetNumber count = layout_of(builder)->control_points;
    return count.basis == BASIS_DEFAULT ? count_up_to(builder, SpvBuiltInPatchVertices, MOST_CONTROL_POINTS)
                                        : word(builder, count.value);
}

// Of a vertex shader that is a kernel: vertices go along x, and instances along y.
static IrValue grid_input(IrBuilder *builder, SpvBuiltIn built_in, uint32_t lane) {
    if (lane == 2)
        return word(builder, built_in == SpvBuiltInGlobalSize);
    if (built_in == SpvBuiltInGlobalOffset)
        return ir_built_in(builder, lane ? SpvBuiltInBaseInstance : SpvBuiltInBaseVertex, 0);
    return ir_built_in(builder, built_in == SpvBuiltInGlobalSize ? built_in : SpvBuiltInWorkgroupId, lane);
}

static IrValue drawn_index(IrBuilder *builder, uint32_t lane) {
    IrValue index = grid_input(builder, SpvBuiltInGlobalInvocationId, lane);
    uint32_t size = layout_of(builder)->buffers[BUFFER_INDICES].record_size;
    if (!lane && size) {
        IrValue entry = ir_advance(builder, ir_patch_buffer(builder, BUFFER_INDICES), index, false, size);
        index = ir_convert(builder, OP_ZEXT, ir_load(builder, entry, size * 8, false), 32);
    }
    return ir_binary(builder, OP_ADD, index, grid_input(builder, SpvBuiltInGlobalOffset, lane));
}

IrValue ir_patch_position(IrBuilder *builder, uint32_t lane) {
    bool is_absent = lane == 2 && layout_of(builder)->domain != DOMAIN_TRIANGLES;
    return is_absent ? word(builder, 0)
                     : ir_emit(builder, (IrInstruction){IR_INPUT, INPUT_BUILT_IN, 32, true,
                                                        .index = SpvBuiltInTessCoord, .bits = lane});
}

// For triangles the application reverses the winding instead.
static IrValue domain_coordinate(IrBuilder *builder, uint32_t lane) {
    const TargetTessellation *layout = layout_of(builder);
    IrValue position = ir_patch_position(builder, lane);
    if (lane != 1 || !layout->mirrors_domain.value || layout->domain == DOMAIN_TRIANGLES)
        return position;
    return ir_binary(builder, OP_FSUB, word(builder, bits_from_float(1, 32)), position);
}

IrValue ir_patch_built_in(IrBuilder *builder, SpvBuiltIn built_in, uint32_t lane) {
    SpvExecutionModel stage = builder->world->stage;
    if (layout_of(builder)->vertex_is_kernel.value &&
        (built_in == SpvBuiltInVertexIndex || built_in == SpvBuiltInInstanceIndex))
        return drawn_index(builder, built_in == SpvBuiltInInstanceIndex);
    if (!is_control(builder) && stage != SpvExecutionModelTessellationEvaluation)
        return 0;
    switch (built_in) {
    case SpvBuiltInInvocationId: return ir_built_in(builder, SpvBuiltInLocalInvocationId, 0);
    case SpvBuiltInPrimitiveId: return patch_number(builder);
    case SpvBuiltInPatchVertices: return input_vertices(builder);
    case SpvBuiltInTessCoord: return domain_coordinate(builder, lane);
    default: return 0;
    }
}

// The patches of a threadgroup follow one another along x. How many it has is up to the application.
static IrValue control_input(IrBuilder *builder, SpvBuiltIn built_in, uint32_t lane) {
    const World *world = builder->world;
    uint32_t most = records_patches_together(&world->records);
    IrValue patch = patch_number(builder), threads = word(builder, world->local_size[0]);
    IrValue own = ir_built_in(builder, SpvBuiltInLocalInvocationId, 0);
    IrValue together = most > 1 ? count_up_to(builder, SpvBuiltInEnqueuedWorkgroupSize, most) : 0;
    switch (built_in) {
    case SpvBuiltInGlobalInvocationId: return lane ? word(builder, 0) : multiply_add(builder, patch, threads, own);
    case SpvBuiltInWorkgroupId:
        return lane ? word(builder, 0) : together ? ir_binary(builder, OP_UDIV, patch, together) : patch;
    case SpvBuiltInLocalInvocationId:
    case SpvBuiltInLocalInvocationIndex:
        if (lane)
            return word(builder, 0);
        return together ? multiply_add(builder, ir_binary(builder, OP_UREM, patch, together), threads, own) : own;
    default: return 0;
    }
}

IrValue ir_patch_kernel_input(IrBuilder *builder, SpvBuiltIn built_in, uint32_t lane) {
    if (is_control(builder))
        return control_input(builder, built_in, lane);
    bool is_of_grid = built_in == SpvBuiltInGlobalInvocationId || built_in == SpvBuiltInGlobalSize ||
                      built_in == SpvBuiltInGlobalOffset;
    return is_of_grid ? grid_input(builder, built_in, lane) : 0;
}

IrValue ir_patch_parameter(IrBuilder *builder, uint32_t index) {
    if (!is_control(builder))
        return index ? ir_poison(builder, 32) : ir_built_in(builder, SpvBuiltInGlobalSize, 0);
    if (!index)
        return input_vertices(builder);
    IrValue last = with_word(builder, OP_AND, ir_built_in(builder, SpvBuiltInNumWorkgroups, 0), LAST_PATCH);
    return with_word(builder, OP_ADD, ir_binary(builder, OP_UMAX, patch_number(builder), last), 1);
}

static IrValue is_outside_grid(IrBuilder *builder, uint32_t lane) {
    IrValue position = grid_input(builder, SpvBuiltInGlobalInvocationId, lane);
    return ir_unary(builder, OP_NOT,
                    ir_binary(builder, OP_ULT, position, grid_input(builder, SpvBuiltInGlobalSize, lane)));
}

IrValue ir_patch_is_surplus(IrBuilder *builder) {
    if (!layout_of(builder)->has_surplus_threads)
        return ir_constant(builder, 1, 0);
    if (!is_control(builder))
        return builder->program->is_surplus =
                   ir_binary(builder, OP_OR, is_outside_grid(builder, 0), is_outside_grid(builder, 1));
    IrValue own = ir_built_in(builder, SpvBuiltInLocalInvocationId, 0);
    return builder->program->is_surplus =
               ir_unary(builder, OP_NOT, with_word(builder, OP_ULT, own, builder->world->records.output_vertices));
}

// Which vertex of its instance the invocation is, or with lane 1 which instance of its draw.
static IrValue place_in_draw(IrBuilder *builder, uint32_t lane) {
    if (layout_of(builder)->vertex_is_kernel.value)
        return grid_input(builder, SpvBuiltInGlobalInvocationId, lane);
    return ir_binary(builder, OP_SUB, ir_built_in(builder, lane ? SpvBuiltInInstanceIndex : SpvBuiltInVertexIndex, 0),
                     ir_built_in(builder, lane ? SpvBuiltInBaseInstance : SpvBuiltInBaseVertex, 0));
}

// The records of a draw go by instance, and within one by vertex.
static IrValue captured_vertex(IrBuilder *builder) {
    IrValue vertices = ir_built_in(builder, SpvBuiltInGlobalSize, 0);
    if (layout_of(builder)->vertex_is_kernel.value)
        return multiply_add(builder, place_in_draw(builder, 1), vertices, place_in_draw(builder, 0));
    IrValue index =
        multiply_add(builder, place_in_draw(builder, 1), vertices, ir_built_in(builder, SpvBuiltInVertexIndex, 0));
    return ir_binary(builder, OP_SUB, index, ir_built_in(builder, SpvBuiltInBaseVertex, 0));
}

void ir_patch_require_record(IrBuilder *builder) {
    IrValue vertices = ir_built_in(builder, SpvBuiltInGlobalSize, 0), instance = place_in_draw(builder, 1);
    ir_require(builder, ir_binary(builder, OP_ULT, place_in_draw(builder, 0), vertices));
    IrValue before = ir_binary(builder, OP_MUL, ir_convert(builder, OP_ZEXT, instance, 64),
                               ir_convert(builder, OP_ZEXT, vertices, 64));
    ir_require(builder, ir_binary(builder, OP_ULT, before, ir_constant(builder, 64, MOST_RECORDS)));
    ir_require(builder, with_word(builder, OP_ULT, vertices, MOST_RECORDS));
}

static IrValue first_record(IrBuilder *builder, RecordBuffer buffer) {
    switch (buffer) {
    case BUFFER_INPUTS: return ir_binary(builder, OP_MUL, patch_number(builder), input_vertices(builder));
    case BUFFER_OUTPUTS:
        return is_control(builder)
                   ? with_word(builder, OP_MUL, patch_number(builder), builder->world->records.output_vertices)
                   : captured_vertex(builder);
    case BUFFER_INDICES: return word(builder, 0);
    default: return patch_number(builder);
    }
}

IrValue ir_patch_whole_buffer(IrBuilder *builder, RecordBuffer buffer, IrValue own_records) {
    IrValue first = ir_convert(builder, OP_ZEXT, first_record(builder, buffer), 64);
    IrValue size = ir_constant(builder, 64, layout_of(builder)->buffers[buffer].record_size);
    return ir_displace(builder, own_records, ir_unary(builder, OP_NEG, ir_binary(builder, OP_MUL, first, size)));
}

IrValue ir_patch_buffer(IrBuilder *builder, RecordBuffer buffer) {
    uint32_t object = builder->world->records.objects[buffer];
    ir_expect(builder, object, "a buffer that the stage lacks");
    return ir_object(builder, object, 0);
}

IrValue ir_patch_record(IrBuilder *builder, RecordBuffer buffer, IrValue index, uint32_t count) {
    return ir_element(builder, ir_patch_buffer(builder, buffer), index, layout_of(builder)->buffers[buffer].record_size,
                      count);
}

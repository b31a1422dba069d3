// Stage inputs and outputs. Each variable is a local: an input is filled on entry, and an output is handed over before
// each return.
#include "frontend/spirv/shader.h"
#include "spirv/grammar.h"

// Where the next scalar of a variable goes.
typedef struct {
    Entity *variable;
    uint32_t id;
    bool is_output, is_built_in;
    uint32_t index, lane;
} Cursor;

static void follow_marks(Cursor *cursor, const Marks *marks) {
    if (is_marked(marks, MARK_BUILT_IN) || is_marked(marks, MARK_LOCATION)) {
        cursor->is_built_in = is_marked(marks, MARK_BUILT_IN);
        cursor->index = marks->literal[cursor->is_built_in ? MARK_BUILT_IN : MARK_LOCATION];
    }
    cursor->lane = marks->literal[MARK_COMPONENT] % 4 + (marks->literal[MARK_INDEX] ? 4 : 0);
}

static uint32_t interpolation_of(const Marks *marks, const SpirvType *type) {
    if (is_marked(marks, MARK_FLAT) || type->scalar != SpvOpTypeFloat)
        return INTERPOLATION_FLAT;
    uint32_t where = is_marked(marks, MARK_SAMPLE)     ? INTERPOLATION_SAMPLE
                     : is_marked(marks, MARK_CENTROID) ? INTERPOLATION_CENTROID
                                                       : 0;
    return where | (is_marked(marks, MARK_NO_PERSPECTIVE) ? INTERPOLATION_LINEAR : 0);
}

// What a scalar or a vector that is in use asks of the pipeline.
static void describe_demands(SpirvShader *shader, const Cursor *cursor, const Marks *marks) {
    World *world = shader->world;
    SpvBuiltIn built_in = cursor->is_built_in ? cursor->index : SpvBuiltInMax;
    if (!cursor->is_output && world->stage == SpvExecutionModelFragment)
        world->shades_samples |=
            is_marked(marks, MARK_SAMPLE) || built_in == SpvBuiltInSampleId || built_in == SpvBuiltInSamplePosition;
    world->writes_depth |= built_in == SpvBuiltInFragDepth;
    if (!cursor->is_output || !is_marked(marks, MARK_INVARIANT))
        return;
    if (built_in == SpvBuiltInPosition)
        world->invariant_position = cursor->id;
    else
        diagnostics_limit(shader->diagnostics, "Invariant on another output than Position, which MSL cannot express");
}

// [Vulkan, Location and Component Assignment]: each scalar or vector starts a location of its own. `inherited` has
// the decorations of all that hold it.
static void place(SpirvShader *shader, Cursor *cursor, const SpirvType *type, uint32_t inherited) {
    shader_spend(shader, 1);
    if (!type->scalar || type->kind == SpvOpTypeMatrix) {
        if (type->width && !type->scalar)
            shader_unsupported(shader, "a pointer or a handle as a stage input or output");
        for (uint32_t i = 0; i < type->count; i++) {
            const Marks *member = type->members ? shader_member_marks(shader, type, i) : NULL;
            if (member)
                follow_marks(cursor, member);
            place(shader, cursor, member ? type->members[i] : type->element,
                  inherited | (member ? member->present : 0));
        }
        return;
    }
    if (type->width == 64)
        shader_unsupported(shader, "a 64-bit stage input or output");
    for (uint32_t i = 0; i < type->scalars; i++) {
        StageLane lane = {cursor->is_built_in, type->scalar == SpvOpTypeFloat, cursor->index, cursor->lane + i,
                          type->width};
        vector_push(shader->arena, &cursor->variable->variable.lanes, lane);
    }
    const Marks marks = {.present = inherited};
    if (cursor->variable->used)
        describe_demands(shader, cursor, &marks);
    if (cursor->is_built_in) {
        cursor->lane += type->scalars;
        return;
    }
    if (type->scalar == SpvOpTypeBool || cursor->lane % 4 + type->scalars > 4)
        shader_forbidden(shader, "a bool at a Location, or a vector that leaves its Location");
    WorldVarying varying = {cursor->variable->marks.name,
                            cursor->is_output,
                            cursor->index++,
                            cursor->lane,
                            type->scalars,
                            scalar_shape_kind(type),
                            type->width,
                            cursor->id,
                            cursor->variable->used,
                            interpolation_of(&marks, type)};
    vector_push(shader->arena, &shader->world->varyings, varying);
}

void shader_describe_interface(SpirvShader *shader) {
    const SpirvInstruction *entry = shader->entry;
    shader->world->may_shade_samples = shader->capabilities >> SpvCapabilitySampleRateShading & 1;
    shader->world->may_clip = shader->capabilities >> SpvCapabilityClipDistance & 1;
    for (uint32_t i = 2 + spirv_string_words(shader->world->entry); i < entry->count; i++) {
        const SpirvInstruction *variable = shader_definition(shader, entry->operands[i]);
        shader_expect(shader, entry, variable->opcode == SpvOpVariable);
        SpvStorageClass storage = shader_word(shader, variable, 0);
        Entity *entity = shader_entity(shader, variable->id);
        if ((storage != SpvStorageClassInput && storage != SpvStorageClassOutput) || entity->variable.lanes.count)
            continue;
        const SpirvType *type = shader_variable_type(shader, variable);
        shader_expect(shader, variable, type->scalars < TOO_MANY_SCALARS);
        if (is_marked(&entity->marks, MARK_PER_VERTEX))
            shader_unsupported(shader, "PerVertexKHR inputs");
        Cursor cursor = {entity, variable->id, storage == SpvStorageClassOutput};
        entity->used |= variable->count > 1;
        follow_marks(&cursor, &entity->marks);
        place(shader, &cursor, type, entity->marks.present);
        if (cursor.is_output && entity->used)
            vector_push(shader->arena, &shader->outputs, variable->id);
    }
}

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
    IrValue own = ir_built_in(builder, SpvBuiltInSubgroupLocalInvocationId, 0);
    IrValue size = ir_built_in(builder, SpvBuiltInSubgroupSize, 0);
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
    if (!shader->world->may_shade_samples)
        return centre;
    shader_doubt(shader, "the difference may need a sample position that no device has");
    IrValue within = ir_built_in(builder, SpvBuiltInSamplePosition, axis);
    return ir_binary(builder, OP_FADD, centre,
                     ir_binary(builder, OP_FSUB, within, ir_float_like(builder, within, 0.5)));
}

// Likewise Vulkan's coverage is then that of the one sample, and Metal's that of the pixel.
static IrValue sample_mask(SpirvShader *shader) {
    IrBuilder *builder = shader->builder;
    IrValue covered = ir_built_in(builder, SpvBuiltInSampleMask, 0);
    if (!shader->world->may_shade_samples)
        return covered;
    shader_doubt(shader, "the difference may need a sample mask that no device gives");
    IrValue own = ir_binary(builder, OP_SHL, ir_constant(builder, 32, 1), ir_built_in(builder, SpvBuiltInSampleId, 0));
    return ir_binary(builder, OP_AND, covered, own);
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
    case SpvBuiltInBaseVertex:
    case SpvBuiltInBaseInstance: return 1;
    default: return 0;
    }
}

static IrValue read_lane(SpirvShader *shader, const StageLane *lane) {
    if (!lane->is_built_in)
        return ir_location(shader->builder, lane->index, lane->lane, lane->width, lane->is_float);
    bool is_bool = lane->index == SpvBuiltInFrontFacing || lane->index == SpvBuiltInHelperInvocation;
    if (lane->width == (is_bool ? 1 : 32)) {
        if (lane->index >= SpvBuiltInSubgroupEqMask && lane->index <= SpvBuiltInSubgroupLtMask)
            return subgroup_mask(shader, lane->index, lane->lane);
        if (lane->index == SpvBuiltInFragCoord && lane->lane < 2)
            return shader_fragment_position(shader, lane->lane);
        if (lane->index == SpvBuiltInSampleMask && !lane->lane)
            return sample_mask(shader);
        if (lane->index == SpvBuiltInViewIndex || lane->index == SpvBuiltInDeviceIndex) {
            diagnostics_assume(shader->diagnostics, "the pipeline has one view and one device");
            shader_doubt(shader, "ViewIndex and DeviceIndex are taken to be 0");
            return ir_constant(shader->builder, 32, 0);
        }
        if (lane->lane < built_in_lanes(lane->index))
            return ir_built_in(shader->builder, lane->index, lane->lane);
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

void shader_write_outputs(SpirvShader *shader) {
    const Words *taken = &shader->world->built_in_outputs;
    for (uint32_t i = 0; i < taken->count; i++) {
        IrValue implied = implied_output(shader->builder, taken->items[i]);
        if (implied) // the module's own output, if it has one, replaces this
            ir_output(shader->builder, true, taken->items[i], 0, implied);
    }
    for (uint32_t i = 0; i < shader->outputs.count; i++) {
        const Entity *entity = shader_entity(shader, shader->outputs.items[i]);
        const SpirvValue *value = shader_load(shader, shader_value(shader, shader->outputs.items[i]));
        for (uint32_t j = 0; j < value->type->scalars; j++) {
            const StageLane *lane = &entity->variable.lanes.items[j];
            ir_output(shader->builder, lane->is_built_in, lane->index, lane->lane, value->at[j]);
            if (lane->is_built_in && lane->index == SpvBuiltInClipDistance)
                ir_output(shader->builder, true, lane->index, IR_CLIP_VARYINGS + lane->lane, value->at[j]);
        }
    }
}

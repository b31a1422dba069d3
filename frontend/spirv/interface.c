// Where the inputs and outputs of a stage are. Each variable is a local: stage_inputs.c fills an input on entry, and
// stage_outputs.c hands an output over before each return.
#include "frontend/spirv/shader.h"
#include "spirv/grammar.h"

// Where the next scalar of a variable goes.
typedef struct {
    Entity *variable;
    uint32_t id;
    bool is_output, is_built_in;
    uint32_t index, lane;
    uint32_t vertex;    // of a PerVertexKHR input, plus 1
    TargetOutput whole; // where the variable, or the member of its block, starts
} Cursor;

static void follow_marks(Cursor *cursor, const Marks *marks) {
    if (is_marked(marks, MARK_BUILT_IN) || is_marked(marks, MARK_LOCATION)) {
        cursor->is_built_in = is_marked(marks, MARK_BUILT_IN);
        cursor->index = marks->literal[cursor->is_built_in ? MARK_BUILT_IN : MARK_LOCATION];
    }
    cursor->lane = marks->literal[MARK_COMPONENT] % 4 + (marks->literal[MARK_INDEX] ? 4 : 0);
}

static uint32_t interpolation_of(const Marks *marks, const SpirvType *type) {
    if (is_marked(marks, MARK_FLAT) || is_marked(marks, MARK_PER_VERTEX) || type->scalar != SpvOpTypeFloat)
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
    if ((built_in == SpvBuiltInBaryCoordKHR || built_in == SpvBuiltInBaryCoordNoPerspKHR) &&
        (is_marked(marks, MARK_SAMPLE) || is_marked(marks, MARK_CENTROID) || is_marked(marks, MARK_FLAT) ||
         (is_marked(marks, MARK_NO_PERSPECTIVE) && built_in == SpvBuiltInBaryCoordKHR)))
        shader_unsupported(shader, "barycentric coordinates with an interpolation of their own");
    world->uses_view_index |= built_in == SpvBuiltInViewIndex;
    world->writes_layer |= cursor->is_output && built_in == SpvBuiltInLayer;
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
            if (member && is_marked(shader_marks(shader, type->id), MARK_BLOCK))
                cursor->whole = (TargetOutput){false, cursor->index, cursor->lane};
            place(shader, cursor, member ? type->members[i] : type->element,
                  inherited | (member ? member->present : 0));
        }
        return;
    }
    if (!cursor->vertex && is_marked(&(Marks){.present = inherited}, MARK_PER_VERTEX))
        shader_unsupported(shader, "PerVertexKHR on a member");
    if (type->width == 64)
        shader_unsupported(shader, "a 64-bit stage input or output");
    for (uint32_t i = 0; i < type->scalars; i++) {
        StageLane lane = {cursor->is_built_in, type->scalar == SpvOpTypeFloat, cursor->index, cursor->lane + i,
                          type->width,         shader->world->varyings.count,  cursor->vertex};
        vector_push(shader->arena, &cursor->variable->variable.lanes, lane);
    }
    const Marks marks = {.present = inherited};
    shader->world->declares_layer |= cursor->is_output && cursor->is_built_in && cursor->index == SpvBuiltInLayer;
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
                            interpolation_of(&marks, type),
                            cursor->whole};
    vector_push(shader->arena, &shader->world->varyings, varying);
}

// [Vulkan, Fragment Input Interface]: the outer array of a PerVertexKHR input takes no locations.
static void place_each_vertex(SpirvShader *shader, const Cursor *start, const SpirvType *type, uint32_t inherited) {
    if (start->is_built_in || type->kind != SpvOpTypeArray || type->count > 3)
        shader_unsupported(shader, "this form of a PerVertexKHR input");
    for (uint32_t i = 0; i < type->count; i++) {
        Cursor cursor = *start;
        cursor.vertex = i + 1;
        place(shader, &cursor, type->element, inherited);
    }
}

// Whether the entry point reaches that member of a block, or the whole of it.
static bool uses_member(SpirvShader *shader, uint32_t variable, uint32_t member) {
    const SpirvInstruction *definition = shader_definition(shader, variable);
    if (definition->count > 1 || !shader_variable_type(shader, definition)->members)
        return true;
    const SpirvModule *module = shader->module;
    shader_spend(shader, module->instructions.count / 16);
    bool is_reached = false;
    for (uint32_t position = shader->first_function; position < module->instructions.count; position++) {
        const SpirvInstruction *it = module->instructions.items[position];
        if (it->opcode == SpvOpFunction)
            is_reached = shader_uses(shader, it->id);
        if (!is_reached || shader_ignores(shader, it))
            continue;
        bool is_chain = it->opcode == SpvOpAccessChain || it->opcode == SpvOpInBoundsAccessChain;
        if (is_chain && it->count > 1 && it->operands[0] == variable) {
            if (shader_default_value(shader, it->operands[1]) == member)
                return true;
        } else {
            SPIRV_FOR_EACH_ID (id, module, it)
                if (*id == variable)
                    return true;
        }
    }
    return false;
}

static bool holds_built_in(const Marks *marks, SpvBuiltIn built_in) {
    return is_marked(marks, MARK_BUILT_IN) && marks->literal[MARK_BUILT_IN] == built_in;
}

// Of an output that is in use.
static bool uses_built_in(SpirvShader *shader, uint32_t variable, const SpirvType *type, SpvBuiltIn built_in) {
    for (uint32_t i = 0; type->members && i < type->count; i++)
        if (holds_built_in(shader_member_marks(shader, type, i), built_in))
            return uses_member(shader, variable, i);
    return holds_built_in(shader_marks(shader, variable), built_in);
}

void shader_describe_interface(SpirvShader *shader) {
    const SpirvInstruction *entry = shader->entry;
    shader->world->may_shade_samples = shader->capabilities >> SpvCapabilitySampleRateShading & 1;
    for (WorldObject *it = shader->world->objects.items; it < vector_end(&shader->world->objects); it++)
        if (it->variables.count)
            it->attachment = shader_marks(shader, it->variables.items[0].id)->literal[MARK_ATTACHMENT_INDEX];
    for (uint32_t i = 2 + spirv_string_words(shader->world->entry); i < entry->count; i++) {
        const SpirvInstruction *variable = shader_definition(shader, entry->operands[i]);
        shader_expect(shader, entry, variable->opcode == SpvOpVariable);
        SpvStorageClass storage = shader_word(shader, variable, 0);
        Entity *entity = shader_entity(shader, variable->id);
        if ((storage != SpvStorageClassInput && storage != SpvStorageClassOutput) || entity->variable.lanes.count)
            continue;
        const SpirvType *type = shader_interface_type(shader, variable);
        shader_expect(shader, variable, type->scalars < TOO_MANY_SCALARS);
        Cursor cursor = {entity, variable->id, storage == SpvStorageClassOutput};
        entity->used |= variable->count > 1;
        follow_marks(&cursor, &entity->marks);
        cursor.whole = (TargetOutput){false, cursor.index, cursor.lane};
        if (is_marked(&entity->marks, MARK_PER_VERTEX))
            place_each_vertex(shader, &cursor, type, entity->marks.present);
        else
            place(shader, &cursor, type, entity->marks.present);
        if (!cursor.is_output || !entity->used || type != shader_variable_type(shader, variable))
            continue;
        vector_push(shader->arena, &shader->outputs, variable->id);
        shader->world->may_clip |= (shader->capabilities >> SpvCapabilityClipDistance & 1) &&
                                   uses_built_in(shader, variable->id, type, SpvBuiltInClipDistance);
        shader->world->uses_position |= uses_built_in(shader, variable->id, type, SpvBuiltInPosition);
        shader->world->uses_point_size |= uses_built_in(shader, variable->id, type, SpvBuiltInPointSize);
    }
}

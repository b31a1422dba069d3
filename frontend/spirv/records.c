// Lists the variables that a stage may pass through buffers, and the modes that bear on them.
#include "frontend/spirv/records.h"

#include "spirv/grammar.h"

enum { MOST_MESH_OUTPUTS = 1 << 12 };

static bool is_per_vertex_built_in(SpvBuiltIn built_in) {
    return built_in == SpvBuiltInPosition || built_in == SpvBuiltInPointSize || built_in == SpvBuiltInClipDistance ||
           built_in == SpvBuiltInCullDistance;
}

// A block may have the decoration on its members instead.
static bool has_mark(SpirvShader *shader, const SpirvInstruction *variable, Mark mark) {
    const SpirvType *type = shader_variable_type(shader, variable);
    while (is_array(type))
        type = type->element;
    return is_marked(shader_marks(shader, variable->id), mark) ||
           (type->members && type->count && is_marked(shader_member_marks(shader, type, 0), mark));
}

// False for a variable that no buffer holds.
static bool classify(SpirvShader *shader, const SpirvInstruction *definition, RecordVariable *variable) {
    const Marks *marks = shader_marks(shader, definition->id);
    SpvBuiltIn built_in = is_marked(marks, MARK_BUILT_IN) ? marks->literal[MARK_BUILT_IN] : SpvBuiltInMax;
    SpvExecutionModel stage = shader->world->stage;
    *variable = (RecordVariable){definition->id, marks->name, definition->operands[0] == SpvStorageClassOutput};
    if (stage == SpvExecutionModelMeshEXT) {
        bool is_indices =
            built_in >= SpvBuiltInPrimitivePointIndicesEXT && built_in <= SpvBuiltInPrimitiveTriangleIndicesEXT;
        variable->rate = is_indices || has_mark(shader, definition, MARK_PER_PRIMITIVE) ? RATE_PRIMITIVE : RATE_VERTEX;
        return variable->is_arrayed = variable->is_output;
    }
    if (stage != SpvExecutionModelTessellationControl &&
        (stage != SpvExecutionModelTessellationEvaluation || variable->is_output))
        return stage == SpvExecutionModelVertex && variable->is_output;
    if (built_in == SpvBuiltInTessLevelOuter || built_in == SpvBuiltInTessLevelInner) {
        variable->rate = RATE_PATCH;
        return true;
    }
    if (built_in != SpvBuiltInMax && !is_per_vertex_built_in(built_in))
        return false;
    variable->is_arrayed = !has_mark(shader, definition, MARK_PATCH);
    variable->rate = variable->is_arrayed ? RATE_VERTEX : RATE_PATCH;
    return true;
}

SpirvType *shader_interface_type(SpirvShader *shader, const SpirvInstruction *variable) {
    SpirvType *type = shader_variable_type(shader, variable);
    RecordVariable described;
    if (!classify(shader, variable, &described) || !described.is_arrayed)
        return type;
    if (type->kind != SpvOpTypeArray)
        shader_forbidden(shader, "a variable for each vertex or primitive that is not an array");
    return type->element;
}

static void list_offsets(const Shape *shape, uint32_t offset, RecordScalar **next) {
    if (shape->kind < SHAPE_VECTOR)
        (*next)++->offset = offset;
    for (uint32_t i = 0; shape->kind >= SHAPE_VECTOR && i < shape->count; i++) {
        if (shape->kind == SHAPE_STRUCT)
            list_offsets(shape->members[i].shape, offset + shape->members[i].offset, next);
        else
            list_offsets(shape->element, offset + i * shape->stride, next);
    }
}

static void add_member(SpirvShader *shader, RecordMember member, SpirvType *type, const StageLane *lanes) {
    WorldRecords *records = &shader->world->records;
    if (!type->scalars)
        return;
    member.variable = records->variables.count - 1;
    member.first = records->scalars.count;
    member.count = type->scalars;
    member.shape = shader_natural_shape(shader, type);
    if (lanes->is_built_in)
        member.name = spirv_enumerant_name("BuiltIn", lanes->index);
    for (const StageLane *lane = lanes; lane < lanes + type->scalars; lane++)
        vector_push(shader->arena, &records->scalars,
                    (RecordScalar){records->members.count, lane->is_built_in, lane->is_float, lane->index, lane->lane,
                                   lane->width});
    list_offsets(member.shape, 0, &(RecordScalar *){&records->scalars.items[member.first]});
    vector_push(shader->arena, &records->members, member);
}

static const char *name_or_number(SpirvShader *shader, const char *name, uint32_t number) {
    return name && *name ? name : arena_format(shader->arena, "%%%u", number);
}

static void add_variable(SpirvShader *shader, const SpirvInstruction *definition, RecordVariable variable) {
    WorldRecords *records = &shader->world->records;
    const Entity *entity = shader_entity(shader, variable.id);
    SpirvType *type = shader_interface_type(shader, definition);
    variable.shape = shader_natural_shape(shader, shader_variable_type(shader, definition));
    variable.first = records->scalars.count;
    variable.count = type->scalars;
    vector_push(shader->arena, &records->variables, variable);
    const StageLane *lanes = entity->variable.lanes.items;
    const char *name = name_or_number(shader, variable.name, variable.id);
    if (!type->members || !is_marked(shader_marks(shader, type->id), MARK_BLOCK)) {
        add_member(shader, (RecordMember){.name = name, .used = entity->used}, type, lanes);
        return;
    }
    for (uint32_t i = 0; i < type->count; i++) {
        const Marks *marks = shader_member_marks(shader, type, i);
        RecordMember member = {.name =
                                   arena_format(shader->arena, "%s.%s", name, name_or_number(shader, marks->name, i)),
                               .used = entity->used && (!is_marked(marks, MARK_BUILT_IN) || definition->count > 1),
                               .is_of_block = true,
                               .position = i};
        add_member(shader, member, type->members[i], lanes + type->first_scalar[i]);
    }
}

static bool is_chain(const SpirvInstruction *instruction) {
    return instruction->opcode == SpvOpAccessChain || instruction->opcode == SpvOpInBoundsAccessChain;
}

// A built-in of a block counts as used if an access chain picks it. The element may be picked by an earlier chain.
static void mark_picked(SpirvShader *shader, const SpirvInstruction *chain) {
    WorldRecords *records = &shader->world->records;
    const SpirvInstruction *base = shader_definition(shader, shader_word(shader, chain, 0));
    uint32_t taken = is_chain(base) ? base->count - 1 : 0;
    uint32_t root = is_chain(base) ? shader_word(shader, base, 0) : base->id;
    shader_spend(shader, records->members.count / 16);
    for (RecordMember *member = records->members.items; member < vector_end(&records->members); member++) {
        const RecordVariable *variable = &records->variables.items[member->variable];
        bool is_built_in = records->scalars.items[member->first].is_built_in && member->is_of_block;
        uint32_t operand = 1 + variable->is_arrayed - taken;
        if (!member->used && is_built_in && variable->id == root && taken <= variable->is_arrayed &&
            operand < chain->count)
            member->used = shader_default_value(shader, chain->operands[operand]) == member->position;
    }
}

static uint32_t output_count(SpirvShader *shader, const SpirvInstruction *mode) {
    uint32_t count = shader_word(shader, mode, 2);
    if (count > (shader->world->stage == SpvExecutionModelMeshEXT ? MOST_MESH_OUTPUTS : MOST_CONTROL_POINTS))
        shader_unsupported(shader, "more vertices or primitives than Metal allows");
    return count;
}

static void describe_mode(SpirvShader *shader, const SpirvInstruction *mode) {
    WorldRecords *records = &shader->world->records;
    switch (shader_word(shader, mode, 1)) {
    case SpvExecutionModeTriangles: records->domain = DOMAIN_TRIANGLES; break;
    case SpvExecutionModeQuads: records->domain = DOMAIN_QUADS; break;
    case SpvExecutionModeIsolines: records->domain = DOMAIN_ISOLINES; break;
    case SpvExecutionModeOutputVertices: records->output_vertices = output_count(shader, mode); break;
    case SpvExecutionModeOutputPrimitivesEXT: records->output_primitives = output_count(shader, mode); break;
    case SpvExecutionModeOutputPoints: records->primitive_vertices = 1; break;
    case SpvExecutionModeOutputLinesEXT: records->primitive_vertices = 2; break;
    case SpvExecutionModeOutputTrianglesEXT: records->primitive_vertices = 3; break;
    default: break;
    }
}

static void describe_interface(SpirvShader *shader) {
    const SpirvInstruction *entry = shader->entry;
    WorldRecords *records = &shader->world->records;
    for (uint32_t i = 2 + spirv_string_words(shader->world->entry); i < entry->count; i++) {
        const SpirvInstruction *definition = shader_definition(shader, entry->operands[i]);
        SpvStorageClass storage = definition->operands[0];
        if (storage == SpvStorageClassTaskPayloadWorkgroupEXT) {
            if (records->payload)
                shader_forbidden(shader, "two task payloads");
            records->payload = shader_natural_shape(shader, shader_variable_type(shader, definition));
        }
        RecordVariable variable;
        if ((storage != SpvStorageClassInput && storage != SpvStorageClassOutput) ||
            !classify(shader, definition, &variable))
            continue;
        // Before SPIR-V 1.4 an id may be listed twice.
        bool is_new = true;
        for (uint32_t j = 0; j < records->variables.count; j++)
            is_new &= records->variables.items[j].id != variable.id;
        shader_spend(shader, records->variables.count / 16);
        if (is_new)
            add_variable(shader, definition, variable);
    }
}

void shader_describe_records(SpirvShader *shader) {
    const World *world = shader->world;
    if (world->stage == SpvExecutionModelGLCompute || world->stage == SpvExecutionModelFragment)
        return;
    describe_interface(shader);
    bool is_reached = false;
    for (uint32_t position = 0; position < shader->module->instructions.count; position++) {
        const SpirvInstruction *it = shader->module->instructions.items[position];
        if (it->opcode == SpvOpExecutionMode && shader_word(shader, it, 0) == OPERAND(shader->entry, entry_point))
            describe_mode(shader, it);
        else if (it->opcode == SpvOpFunction)
            is_reached = shader_uses(shader, it->id);
        else if (is_reached && is_chain(it))
            mark_picked(shader, it);
    }
    if (world->records.domain == DOMAIN_ISOLINES)
        shader_unsupported(shader, "isolines, which Metal lacks");
    if (world->stage == SpvExecutionModelTessellationControl && !world->records.output_vertices)
        shader_unsupported(shader, "a tessellation control shader that leaves OutputVertices to the next stage");
}

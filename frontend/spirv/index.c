// One pass over the module, which answers all later questions about an id in constant time.
#include "frontend/spirv/shader.h"
#include "spirv/grammar.h"

enum { MOST_WORK = 1 << 22, MOST_DEPTH = 128 };

void shader_malformed(SpirvShader *shader, SpvOp opcode) {
    diagnostics_stop(shader->diagnostics, VERDICT_INVALID, "%s has operands that do not suit it",
                     spirv_opcode_name(opcode));
}

// Whether the result refers to the same variable as the first operand does.
static bool passes_on_variable(SpvOp opcode) {
    return spirv_is_access_chain(opcode) || opcode == SpvOpCopyObject || opcode == SpvOpLoad ||
           opcode == SpvOpImageTexelPointer || opcode == SpvOpSampledImage || opcode == SpvOpImage;
}

void shader_forbidden(SpirvShader *shader, const char *what) {
    if (!shader->subject)
        diagnostics_stop(shader->diagnostics, VERDICT_INVALID, "Vulkan forbids %s", what);
    const SpirvInstruction *root = shader_definition(shader, shader->subject);
    for (uint32_t i = 0; i < MOST_DEPTH && passes_on_variable(root->opcode); i++)
        root = shader_definition(shader, shader_word(shader, root, 0));
    const char *name = shader_marks(shader, root->id)->name;
    diagnostics_stop(shader->diagnostics, VERDICT_INVALID, "Vulkan forbids %s (%%%s)", what,
                     name ? name : arena_format(shader->arena, "%u", root->id));
}

void shader_unsupported(SpirvShader *shader, const char *construct) {
    diagnostics_stop(shader->diagnostics, VERDICT_UNSUPPORTED, "SPIR-V: %s", construct);
}

void shader_doubt(SpirvShader *shader, const char *reason) {
    if (!shader->world->doubt)
        shader->world->doubt = reason;
}

void shader_spend(SpirvShader *shader, uint64_t work) {
    shader->work += work;
    if (shader->work > MOST_WORK)
        diagnostics_stop(shader->diagnostics, VERDICT_UNKNOWN,
                         "the module is too large once calls and composites are expanded");
}

void shader_descend(SpirvShader *shader) {
    if (++shader->depth > MOST_DEPTH)
        shader_unsupported(shader, "types, constants or calls nested too deeply");
}

const SpirvInstruction *shader_definition(SpirvShader *shader, uint32_t id) {
    const SpirvInstruction *definition = spirv_definition(shader->module, id);
    if (!definition)
        diagnostics_stop(shader->diagnostics, VERDICT_INVALID, "an id is used and never defined");
    return definition;
}

Entity *shader_entity(SpirvShader *shader, uint32_t id) {
    shader_definition(shader, id);
    if (!shader->entities[id])
        shader->entities[id] = arena_new(shader->arena, Entity);
    return shader->entities[id];
}

static const Marks unmarked;

const Marks *shader_marks(const SpirvShader *shader, uint32_t id) {
    return shader->entities[id] ? &shader->entities[id]->marks : &unmarked;
}

const Marks *shader_member_marks(const SpirvShader *shader, const SpirvType *type, uint32_t member) {
    const Marks *marks = shader->entities[type->id]->member_marks;
    return marks ? &marks[member] : &unmarked;
}

bool shader_uses(const SpirvShader *shader, uint32_t id) {
    return shader->entities[id] && shader->entities[id]->used;
}

const char *shader_instruction_set(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvInstruction *import = shader_definition(shader, shader_word(shader, instruction, 0));
    shader_expect(shader, instruction, import->opcode == SpvOpExtInstImport);
    return spirv_string(import, 0);
}

bool shader_ignores(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpNop:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpSelectionMerge:
    case SpvOpLoopMerge: return true;
    case SpvOpExtInst: {
        const char *set = shader_instruction_set(shader, instruction);
        return !strncmp(set, "NonSemantic.", strlen("NonSemantic.")) || !strcmp(set, "DebugInfo") ||
               !strcmp(set, "OpenCL.DebugInfo.100");
    }
    default: return false;
    }
}

static Mark mark_of(SpvDecoration decoration) {
    switch (decoration) {
    case SpvDecorationDescriptorSet: return MARK_SET;
    case SpvDecorationBinding: return MARK_BINDING;
    case SpvDecorationLocation: return MARK_LOCATION;
    case SpvDecorationComponent: return MARK_COMPONENT;
    case SpvDecorationIndex: return MARK_INDEX;
    case SpvDecorationBuiltIn: return MARK_BUILT_IN;
    case SpvDecorationSpecId: return MARK_SPEC_ID;
    case SpvDecorationOffset: return MARK_OFFSET;
    case SpvDecorationArrayStride: return MARK_ARRAY_STRIDE;
    case SpvDecorationMatrixStride: return MARK_MATRIX_STRIDE;
    case SpvDecorationRowMajor: return MARK_ROW_MAJOR;
    case SpvDecorationFlat: return MARK_FLAT;
    case SpvDecorationNoPerspective: return MARK_NO_PERSPECTIVE;
    case SpvDecorationCentroid: return MARK_CENTROID;
    case SpvDecorationSample: return MARK_SAMPLE;
    case SpvDecorationInvariant: return MARK_INVARIANT;
    case SpvDecorationBlock: return MARK_BLOCK;
    case SpvDecorationBufferBlock: return MARK_BUFFER_BLOCK;
    case SpvDecorationNonWritable: return MARK_NON_WRITABLE;
    case SpvDecorationNonReadable: return MARK_NON_READABLE;
    case SpvDecorationAliased: return MARK_ALIASED;
    case SpvDecorationCoherent: return MARK_COHERENT;
    case SpvDecorationVolatile: return MARK_VOLATILE;
    case SpvDecorationNoContraction: return MARK_NO_CONTRACTION;
    case SpvDecorationFPRoundingMode: return MARK_ROUNDING_MODE;
    case SpvDecorationInputAttachmentIndex: return MARK_ATTACHMENT_INDEX;
    case SpvDecorationPerPrimitiveEXT: return MARK_PER_PRIMITIVE;
    case SpvDecorationPatch: return MARK_PATCH;
    case SpvDecorationPerVertexKHR: return MARK_PER_VERTEX;
    default: return MARK_COUNT;
    }
}

// The marks of the id at that operand, or of the member that the next operand names.
static Marks *target_marks(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index, bool of_member) {
    uint32_t id = shader_word(shader, instruction, index);
    Entity *entity = shader_entity(shader, id);
    if (!of_member)
        return &entity->marks;
    const SpirvInstruction *type = shader_definition(shader, id);
    uint32_t member = shader_word(shader, instruction, index + 1);
    shader_expect(shader, instruction, type->opcode == SpvOpTypeStruct && member < type->count);
    if (!entity->member_marks)
        entity->member_marks = arena_array(shader->arena, Marks, type->count);
    return &entity->member_marks[member];
}

static void decorate(SpirvShader *shader, const SpirvInstruction *instruction, bool of_member) {
    Mark mark = mark_of(shader_word(shader, instruction, 1 + of_member));
    if (mark == MARK_COUNT)
        return;
    Marks *marks = target_marks(shader, instruction, 0, of_member);
    marks->present |= 1U << mark;
    if (mark < MARK_WITH_LITERAL)
        marks->literal[mark] = shader_word(shader, instruction, 2 + of_member);
}

static void apply_group(SpirvShader *shader, const SpirvInstruction *instruction, bool of_member) {
    const Marks *group = target_marks(shader, instruction, 0, false);
    for (uint32_t i = 1; i < instruction->count; i += 1 + of_member) {
        Marks *marks = target_marks(shader, instruction, i, of_member);
        marks->present |= group->present;
        for (Mark mark = 0; mark < MARK_WITH_LITERAL; mark++)
            if (is_marked(group, mark))
                marks->literal[mark] = group->literal[mark];
    }
}

static void index_global(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpName:
    case SpvOpMemberName: {
        bool of_member = instruction->opcode == SpvOpMemberName;
        Marks *marks = target_marks(shader, instruction, 0, of_member);
        const char *name = spirv_string(instruction, 1 + of_member);
        marks->name = *name ? name : NULL;
        break;
    }
    case SpvOpDecorate: decorate(shader, instruction, false); break;
    case SpvOpMemberDecorate: decorate(shader, instruction, true); break;
    case SpvOpGroupDecorate: apply_group(shader, instruction, false); break;
    case SpvOpGroupMemberDecorate: apply_group(shader, instruction, true); break;
    case SpvOpCapability:
        if (shader_word(shader, instruction, 0) < 64)
            shader->capabilities |= (uint64_t)1 << OPERAND(instruction, capability);
        break;
    default: break;
    }
}

typedef struct {
    SpirvShader *shader;
    Words functions; // those found so far
} Reach;

static void mark_used(uint32_t *id, void *context) {
    Reach *reach = context;
    SpirvShader *shader = reach->shader;
    const SpirvInstruction *definition = shader_definition(shader, *id);
    SpvOp opcode = definition->opcode;
    bool matters = opcode == SpvOpVariable || opcode == SpvOpFunction || shader_is_constant(opcode);
    if (!matters || shader_uses(shader, *id))
        return;
    shader_entity(shader, *id)->used = true;
    if (opcode == SpvOpFunction)
        vector_push(shader->arena, &reach->functions, *id);
    if (opcode == SpvOpVariable && definition->count > 1) {
        shader_descend(shader);
        mark_used(&OPERAND(definition, initializer), reach);
        shader->depth--;
    }
}

static void index_phi(SpirvShader *shader, Entity *function, const SpirvInstruction *phi) {
    vector_push(shader->arena, &function->function.phis, phi->id);
    for (uint32_t i = 0; i < phi->count; i += 2) {
        uint32_t parent = shader_word(shader, phi, i + 1);
        shader_expect(shader, phi, shader_definition(shader, parent)->opcode == SpvOpLabel);
        Entity *label = shader_entity(shader, parent);
        vector_push(shader->arena, &label->label.sources, (PhiSource){phi->id, phi->operands[i]});
    }
}

static void index_function(Reach *reach, uint32_t id) {
    SpirvShader *shader = reach->shader;
    Entity *function = shader_entity(shader, id);
    const SpirvInstructions *instructions = &shader->module->instructions;
    for (uint32_t position = function->position + 1; position < instructions->count; position++) {
        SpirvInstruction *instruction = instructions->items[position];
        switch (instruction->opcode) {
        case SpvOpFunctionEnd: return;
        case SpvOpFunction: shader_malformed(shader, SpvOpFunction);
        case SpvOpLabel: {
            Entity *label = shader_entity(shader, instruction->id);
            label->position = position;
            label->label.function = function;
            break;
        }
        case SpvOpPhi: index_phi(shader, function, instruction); break;
        case SpvOpReturnValue: function->function.returns++; break;
        default: break;
        }
        if (instruction->count && !shader_ignores(shader, instruction))
            spirv_visit_ids(shader->module, instruction, mark_used, reach);
    }
    diagnostics_stop(shader->diagnostics, VERDICT_INVALID, "a function has no OpFunctionEnd");
}

void shader_index(SpirvShader *shader) {
    const SpirvInstructions *instructions = &shader->module->instructions;
    shader->entities = arena_array(shader->arena, Entity *, shader->module->definitions.count);
    uint32_t position = 0;
    for (; position < instructions->count && instructions->items[position]->opcode != SpvOpFunction; position++)
        index_global(shader, instructions->items[position]);
    shader->first_function = position;
    for (; position < instructions->count; position++)
        if (instructions->items[position]->opcode == SpvOpFunction)
            shader_entity(shader, instructions->items[position]->id)->position = position;

    Reach reach = {shader};
    uint32_t entry = shader_word(shader, shader->entry, 1);
    shader_expect(shader, shader->entry, shader_definition(shader, entry)->opcode == SpvOpFunction);
    mark_used(&entry, &reach);
    for (uint32_t i = 0; i < reach.functions.count; i++)
        index_function(&reach, reach.functions.items[i]);
}

// The first half of a survey: definitions and uses, the nesting of constructs, and the places where code may go.
#include "fuzzers/mutate/survey.h"

#include "spirv/grammar.h"

#include <spirv/unified1/GLSL.std.450.h>

Facts *survey_facts(Survey *survey, uint32_t id) {
    if (id >= survey->facts.count) {
        vector_reserve(survey->module->arena, &survey->facts, id + 1);
        survey->facts.count = id + 1;
    }
    return &survey->facts.items[id];
}

static void note_decoration(Survey *survey, uint32_t id, SpvDecoration decoration) {
    if (decoration == SpvDecorationNonWritable)
        survey_facts(survey, id)->flags |= FACT_NON_WRITABLE;
    else if (decoration == SpvDecorationNonReadable)
        survey_facts(survey, id)->flags |= FACT_NON_READABLE;
    else if (decoration == SpvDecorationBufferBlock)
        survey_facts(survey, id)->flags |= FACT_BUFFER_BLOCK;
}

static void note_member_decoration(Survey *survey, uint32_t id, uint32_t member, SpvDecoration decoration) {
    uint32_t bit = member < 32 ? 1U << member : 0;
    if (decoration == SpvDecorationNonWritable || decoration == SpvDecorationBuiltIn)
        survey_facts(survey, id)->non_writable |= bit;
    if (decoration == SpvDecorationNonReadable || decoration == SpvDecorationBuiltIn)
        survey_facts(survey, id)->non_readable |= bit;
}

void survey_note(Survey *survey, const SpirvInstruction *instruction) {
    const uint32_t *operands = instruction->operands;
    survey->features |= features_of(survey->module, instruction);
    switch (instruction->opcode) {
    case SpvOpDecorate: note_decoration(survey, operands[0], operands[1]); break;
    case SpvOpMemberDecorate: note_member_decoration(survey, operands[0], operands[1], operands[2]); break;
    case SpvOpVariable:
        if (operands[0] != SpvStorageClassFunction)
            vector_push(survey->module->arena, &survey->globals, instruction->id);
        if (instruction->count > 1)
            survey_facts(survey, instruction->id)->flags |= FACT_READY;
        survey_facts(survey, instruction->id)->root = instruction->id;
        break;
    case SpvOpFunctionParameter:
        if (traits_pointer(survey->module, instruction->id))
            survey_facts(survey, instruction->id)->root = instruction->id;
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpImageTexelPointer:
    case SpvOpCopyObject: {
        uint32_t root = survey_facts(survey, operands[0])->root;
        survey_facts(survey, instruction->id)->root = root;
        break;
    }
    default: break;
    }
}

uint32_t survey_block_of(Survey *survey, uint32_t label) {
    return survey->spots[survey_facts(survey, label)->position].block;
}

bool survey_dominates(const Survey *survey, uint32_t dominator, uint32_t block) {
    while (block != SPIRV_NO_BLOCK && block > dominator) // a block comes after its dominators
        block = survey->blocks.items[block].dominator;
    return block == dominator;
}

bool survey_precedes(const Survey *survey, uint32_t earlier, uint32_t later) {
    if (earlier >= later)
        return false;
    if (earlier < survey->code_start)
        return true;
    if (survey->spots[earlier].block == SPIRV_NO_BLOCK) // a parameter
        return earlier > survey_region(survey, later)->function->first;
    return survey_dominates(survey, survey->spots[earlier].block, survey->spots[later].block);
}

bool survey_is_scratch(const Survey *survey, uint32_t variable) {
    const SpirvInstruction *pointer = traits_pointer(survey->module, variable);
    return pointer &&
           (pointer->operands[0] == SpvStorageClassFunction || pointer->operands[0] == SpvStorageClassPrivate ||
            pointer->operands[0] == SpvStorageClassWorkgroup || pointer->operands[0] == SpvStorageClassOutput);
}

bool survey_is_convergent(Survey *survey, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpControlBarrier:
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT:
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjDrefImplicitLod:
    case SpvOpImageQueryLod: return true;
    case SpvOpFunctionCall: return survey_has(survey, instruction->operands[0], FACT_CONVERGENT);
    default: return instruction->opcode >= SpvOpDPdx && instruction->opcode <= SpvOpFwidthCoarse;
    }
}

uint32_t survey_extended(const SpirvModule *module, const SpirvInstruction *instruction) {
    if (instruction->opcode != SpvOpExtInst ||
        strcmp(spirv_string(spirv_definition(module, instruction->operands[0]), 0), "GLSL.std.450") != 0)
        return 0;
    uint32_t number = instruction->operands[1];
    bool known = number == GLSLstd450UMin || number == GLSLstd450UMax || number == GLSLstd450SMin ||
                 number == GLSLstd450SMax || number == GLSLstd450SAbs;
    return known ? number : 0;
}

static void read_definitions(Survey *survey) {
    const SpirvModule *module = survey->module;
    survey->spot_count = module->instructions.count;
    survey->spots = arena_array(module->arena, Spot, survey->spot_count);
    survey_facts(survey, module->definitions.count + 32);
    for (uint32_t i = 0; i < survey->spot_count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        survey->spots[i] = (Spot){instruction, SPIRV_NO_BLOCK};
        if (instruction->id)
            survey->facts.items[instruction->id].position = i;
        survey_note(survey, instruction);
        if (instruction->opcode == SpvOpFunction && !survey->code_start) {
            survey->code_start = i;
        } else if (instruction->opcode == SpvOpMemoryModel) {
            survey->vulkan_memory_model = instruction->operands[1] == SpvMemoryModelVulkan;
        } else if (instruction->opcode == SpvOpEntryPoint) {
            survey->stage = survey->entry ? SpvExecutionModelMax : instruction->operands[0];
            survey->entry = survey->entry ? survey->entry : instruction->operands[1];
        }
    }
}

static void read_blocks(Survey *survey) {
    Arena *arena = survey->module->arena;
    SpirvFunctions functions = spirv_functions(arena, survey->module);
    for (uint32_t i = 0; i < functions.count; i++) {
        const SpirvFunction *function = &functions.items[i];
        uint32_t base = survey->blocks.count;
        if (function->id == survey->entry)
            survey->entry_block = base;
        vector_reserve(arena, &survey->blocks, base + function->blocks.count);
        for (uint32_t j = 0; j < function->blocks.count; j++) {
            const SpirvBlock *flow = &function->blocks.items[j];
            uint32_t dominator = flow->dominator == SPIRV_NO_BLOCK ? SPIRV_NO_BLOCK : base + flow->dominator;
            survey->blocks.items[survey->blocks.count++] =
                (Region){function, flow, base, dominator, SPIRV_NO_BLOCK, SPIRV_NO_BLOCK, SPIRV_NO_BLOCK};
            for (uint32_t position = flow->first; position <= flow->last; position++)
                survey->spots[position].block = base + j;
        }
    }
}

// The block's construct follows from its dominator's, unless it is the merge block or continue target of one.
static void find_parent(Survey *survey, uint32_t block) {
    Region *blocks = survey->blocks.items;
    Region *region = &blocks[block];
    if (region->dominator == SPIRV_NO_BLOCK)
        return;
    const Region *dominator = &blocks[region->dominator];
    region->parent = dominator->merge != SPIRV_NO_BLOCK ? region->dominator : dominator->parent;
    region->in_continue = dominator->in_continue;
    for (uint32_t header = region->parent; header != SPIRV_NO_BLOCK; header = blocks[header].parent) {
        if (blocks[header].continue_target == block) {
            region->parent = header;
            region->in_continue = true;
        } else if (blocks[header].merge == block) {
            region->parent = blocks[header].parent;
            region->in_continue = blocks[header].in_continue;
        }
    }
    region->depth = region->parent == SPIRV_NO_BLOCK ? 0 : blocks[region->parent].depth + 1;
}

static void read_constructs(Survey *survey) {
    for (uint32_t block = 0; block < survey->blocks.count; block++) {
        Region *region = &survey->blocks.items[block];
        const SpirvInstruction *merge = survey_at(survey, region->flow->last - 1);
        if (merge->opcode == SpvOpSelectionMerge || merge->opcode == SpvOpLoopMerge)
            region->merge = survey_block_of(survey, merge->operands[0]);
        if (merge->opcode == SpvOpLoopMerge)
            region->continue_target = survey_block_of(survey, merge->operands[1]);
        find_parent(survey, block);
        SpvOp end = survey_at(survey, region->flow->last)->opcode;
        survey->leaves_early |= end == SpvOpKill || end == SpvOpTerminateInvocation ||
                                (end == SpvOpReturn && region->depth && region->function->id == survey->entry);
    }
}

typedef struct {
    Survey *survey;
    uint32_t position;
} User;

static void note_use(uint32_t *id, void *context) {
    const User *user = context;
    Survey *survey = user->survey;
    const Spot *spot = &survey->spots[user->position];
    Facts *facts = &survey->facts.items[*id];
    facts->last_use = user->position;
    if (survey->spots[facts->position].block != spot->block || spot->instruction->opcode == SpvOpPhi)
        facts->flags |= FACT_ESCAPES;
    if (!facts->root)
        return;
    Facts *root = &survey->facts.items[facts->root];
    if (spot->instruction->opcode == SpvOpFunctionCall)
        root->flags |= FACT_PASSED;
    bool derives = survey->facts.items[spot->instruction->id].root != 0;
    if (!derives && !(spot->instruction->opcode == SpvOpStore && id == spot->instruction->operands)) {
        root->first_read = root->first_read ? root->first_read : user->position;
        root->last_read = user->position;
    }
}

static void read_uses(Survey *survey) {
    Arena *arena = survey->module->arena;
    for (User user = {survey, survey->code_start}; user.position < survey->spot_count; user.position++) {
        SpirvInstruction *instruction = survey_at(survey, user.position);
        if (survey->spots[user.position].block == SPIRV_NO_BLOCK)
            continue;
        spirv_visit_ids(survey->module, instruction, note_use, &user);
        if (instruction->opcode == SpvOpFunctionCall)
            vector_push(arena, &survey->calls, user.position);
    }
}

// Code may go after a block's phis and variables and before its merge instruction, but not between an
// OpSampledImage and its uses, which must share a block.
static void open_block(Survey *survey, const Region *region) {
    uint32_t last = region->flow->last - (region->merge != SPIRV_NO_BLOCK);
    uint32_t closed_until = 0;
    for (uint32_t position = region->flow->first; position <= last; position++) {
        SpvOp opcode = survey_at(survey, position)->opcode;
        if (opcode == SpvOpLabel || opcode == SpvOpPhi || opcode == SpvOpVariable)
            closed_until = position;
    }
    for (uint32_t position = closed_until + 1; position <= last; position++) {
        const SpirvInstruction *instruction = survey_at(survey, position);
        survey->spots[position].open = position > closed_until;
        uint32_t last_use = survey->facts.items[instruction->id].last_use;
        if (instruction->opcode == SpvOpSampledImage && last_use > closed_until)
            closed_until = last_use;
    }
}

static void list_positions(Survey *survey) {
    Arena *arena = survey->module->arena;
    vector_reserve(arena, &survey->open, survey->spot_count - survey->code_start);
    for (uint32_t position = survey->code_start; position < survey->spot_count; position++) {
        if (!survey->spots[position].open)
            continue;
        SpvOp opcode = survey_at(survey, position)->opcode;
        Family family = family_of(opcode);
        bool atomic = spirv_is_atomic(opcode);
        vector_push(arena, &survey->open, position);
        if (atomic)
            vector_push(arena, &survey->atomics, position);
        if (atomic || family == FAMILY_WRITE || family == FAMILY_BARRIER || opcode == SpvOpFunctionCall ||
            opcode == SpvOpDemoteToHelperInvocation)
            vector_push(arena, &survey->effects, position);
    }
}

void survey_take(Survey *survey, SpirvModule *module) {
    *survey = (Survey){module};
    read_definitions(survey);
    read_blocks(survey);
    read_constructs(survey);
    read_uses(survey);
    for (uint32_t block = 0; block < survey->blocks.count; block++)
        if (survey->blocks.items[block].flow->reachable)
            open_block(survey, &survey->blocks.items[block]);
    survey_protect(survey);
    list_positions(survey);
}

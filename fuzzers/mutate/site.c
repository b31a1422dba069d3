// Choosing a site, and what is in scope there.
#include "fuzzers/mutate/site.h"

#include "spirv/grammar.h"

static void bring_into_scope(Site *site, const SpirvInstruction *instruction) {
    SpirvModule *module = site->mutation->module;
    if (!instruction->type || instruction->opcode == SpvOpUndef)
        return;
    if (traits_pointer(module, instruction->id))
        vector_push(module->arena, &site->pointers, instruction->id);
    else if (numeric_of_value(module, instruction->id).kind != NUMERIC_NONE)
        vector_push(module->arena, &site->values, instruction->id);
}

// The pointer of the next atomic in the block if it is at hand, or else that of the last one before.
static uint32_t find_focus(Survey *survey, uint32_t position) {
    uint32_t focus = 0;
    for (uint32_t i = 0; i < survey->atomics.count; i++) {
        uint32_t atomic = survey->atomics.items[i];
        uint32_t pointer = survey_at(survey, atomic)->operands[0];
        bool near = atomic < position || survey->spots[atomic].block == survey->spots[position].block;
        if (near && survey_precedes(survey, survey_facts(survey, pointer)->position, position))
            focus = pointer;
        if (atomic >= position)
            break;
    }
    return focus;
}

Site site_at(Mutation *mutation, uint32_t position) {
    Survey *survey = &mutation->survey;
    Site site = {mutation, position, survey_at(survey, position), .focus = find_focus(survey, position)};
    const Region *region = survey_region(survey, position);
    uint32_t own = survey->spots[position].block;
    for (uint32_t i = region->function->first + 1; i < survey->blocks.items[region->base].flow->first; i++)
        bring_into_scope(&site, survey_at(survey, i));
    for (uint32_t block = region->base; block <= own; block++) {
        const SpirvBlock *flow = survey->blocks.items[block].flow;
        if (survey_dominates(survey, block, own))
            for (uint32_t i = flow->first; i < flow->last && i < position; i++)
                bring_into_scope(&site, survey_at(survey, i));
    }
    return site;
}

// Choosing by block gives small ones, such as continue blocks, their share.
static uint32_t any_block_end(Mutation *mutation) {
    const Region *region = &mutation->survey.blocks.items[mutation_below(mutation, mutation->survey.blocks.count)];
    return region->flow->last - (region->merge != SPIRV_NO_BLOCK);
}

Site site_anywhere(Mutation *mutation) {
    const Survey *survey = &mutation->survey;
    const Words *statements = mutation_percent(mutation, 80) ? &survey->atomics : &survey->effects;
    uint32_t position = mutation_percent(mutation, 65) ? mutation_pick(mutation, statements) : 0;
    if (position && survey->spots[position + 1].open)
        position += mutation_below(mutation, 2);
    if (!position && mutation_percent(mutation, 40))
        position = any_block_end(mutation);
    return site_at(mutation, survey->spots[position].open ? position : mutation_pick(mutation, &survey->open));
}

uint32_t site_later_position(Mutation *mutation, uint32_t position) {
    const Survey *survey = &mutation->survey;
    uint32_t end = survey_region(survey, position)->function->last;
    for (uint32_t attempt = 0; attempt < 6; attempt++) {
        uint32_t reach = end - position - 1;
        if (reach > 4 && mutation_percent(mutation, 40))
            reach = 4;
        uint32_t later = position + 1 + mutation_below(mutation, reach);
        if (mutation_percent(mutation, 25))
            later = any_block_end(mutation);
        if (survey->spots[later].open && survey_precedes(survey, position, later))
            return later;
    }
    return position;
}

const Region *site_region(const Site *site) {
    return survey_region(&site->mutation->survey, site->position);
}

static void use_if_global(uint32_t *id, void *context) {
    Mutation *mutation = context;
    if (spirv_definition(mutation->module, *id))
        mutation_use_global(mutation, *id);
}

void site_insert(Site *site, SpirvInstruction *instruction) {
    Mutation *mutation = site->mutation;
    spirv_insert(mutation->module, spirv_position(mutation->module, site->before), instruction);
    spirv_visit_ids(mutation->module, instruction, use_if_global, mutation);
    mutation_require(mutation, instruction);
    survey_note(&mutation->survey, instruction);
    bring_into_scope(site, instruction);
}

uint32_t site_emit(Site *site, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count) {
    SpirvInstruction *instruction = spirv_make(site->mutation->module, opcode, type, operands, count);
    site_insert(site, instruction);
    return instruction->id;
}

typedef struct {
    Survey *survey;
    uint32_t position;
    bool seen;
} Sight;

static void check_sight(uint32_t *id, void *context) {
    Sight *sight = context;
    sight->seen &= spirv_definition(sight->survey->module, *id)->opcode == SpvOpFunction ||
                   survey_precedes(sight->survey, survey_facts(sight->survey, *id)->position, sight->position);
}

bool site_sees_operands(Mutation *mutation, SpirvInstruction *instruction, uint32_t position) {
    Sight sight = {&mutation->survey, position, true};
    spirv_visit_ids(mutation->module, instruction, check_sight, &sight);
    return sight.seen;
}

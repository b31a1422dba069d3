// Choosing stretches of code, and cutting blocks.
#include "fuzzers/mutate/stretch.h"

#include "spirv/grammar.h"

// The farthest open position within `reach` steps of `step`, in the same block.
static uint32_t extend(const Survey *survey, uint32_t position, int step, uint32_t reach) {
    while (reach-- && survey->spots[position + step].open)
        position += step;
    return position;
}

bool stretch_pick(Mutation *mutation, Stretch *stretch) {
    static const uint32_t reaches[] = {0, 0, 1, 1, 2, 3, 5, 8, 14};
    const Survey *survey = &mutation->survey;
    uint32_t anchor = mutation_pick(mutation, mutation_percent(mutation, 70) ? &survey->atomics : &survey->effects);
    if (!anchor || !survey->spots[anchor + 1].open)
        return false;
    stretch->first = extend(survey, anchor, -1, random_pick(mutation->random, reaches));
    const SpirvInstruction *statement = survey_at(survey, anchor);
    uint32_t made =
        spirv_is_atomic(statement->opcode) ? survey_facts(&mutation->survey, statement->operands[0])->position : 0;
    // Back to where an atomic's pointer is made, or further, to what the pointer is made of.
    if (survey->spots[made].block == survey->spots[anchor].block && mutation_percent(mutation, 35))
        stretch->first = extend(survey, anchor, -1, anchor - made + random_pick(mutation->random, reaches));
    stretch->end = extend(survey, anchor + 1, 1, random_pick(mutation->random, reaches));
    return true;
}

bool stretch_leaks(Mutation *mutation, Stretch stretch, uint32_t position) {
    uint32_t id = survey_at(&mutation->survey, position)->id;
    const Facts *facts = survey_facts(&mutation->survey, id);
    return id && ((facts->flags & FACT_ESCAPES) || facts->last_use >= stretch.end);
}

bool stretch_can_carry(Mutation *mutation, uint32_t value) {
    return numeric_of_value(mutation->module, value).kind != NUMERIC_NONE &&
           !survey_has(&mutation->survey, value, FACT_PINNED);
}

bool stretch_is_loose(Mutation *mutation, Stretch stretch) {
    for (uint32_t position = stretch.first; position < stretch.end; position++)
        if (mutation->survey.spots[position].fixed)
            return false;
    return stretch_can_split(mutation, stretch.first) && !survey_region(&mutation->survey, stretch.first)->fragile;
}

bool stretch_is_convergent(Mutation *mutation, Stretch stretch) {
    for (uint32_t position = stretch.first; position < stretch.end; position++)
        if (survey_is_convergent(&mutation->survey, survey_at(&mutation->survey, position)))
            return true;
    return false;
}

static void replace(uint32_t *id, void *context) {
    const uint32_t *from_and_to = context;
    if (*id == from_and_to[0])
        *id = from_and_to[1];
}

void stretch_replace_outside(Mutation *mutation, Stretch stretch, uint32_t from, uint32_t to) {
    const Survey *survey = &mutation->survey;
    const SpirvFunction *function = survey_region(survey, stretch.first)->function;
    uint32_t from_and_to[] = {from, to};
    for (uint32_t position = function->first; position < function->last; position++)
        if (position < stretch.first || position >= stretch.end)
            spirv_visit_ids(mutation->module, survey_at(survey, position), replace, from_and_to);
}

bool stretch_can_split(Mutation *mutation, uint32_t position) {
    enum { DEPTH_LIMIT = 3 }; // deeper code is seldom reached, and costs the oracle paths
    const Region *region = survey_region(&mutation->survey, position);
    return region->continue_target == SPIRV_NO_BLOCK && region->depth < DEPTH_LIMIT;
}

SpirvInstruction *stretch_new_label(Mutation *mutation) {
    return spirv_make(mutation->module, SpvOpLabel, 0, NULL, 0);
}

void stretch_fall_into(Site *site, SpirvInstruction *label) {
    site_emit(site, SpvOpBranch, 0, SPIRV_WORDS(label->id));
    site_insert(site, label);
}

void stretch_relabel(const Site *site, uint32_t label) {
    const Survey *survey = &site->mutation->survey;
    const Region *region = site_region(site);
    for (uint32_t position = region->function->first; position < region->function->last; position++) {
        SpirvInstruction *phi = survey_at(survey, position);
        for (uint32_t i = 1; phi->opcode == SpvOpPhi && i < phi->count; i += 2)
            if (phi->operands[i] == region->flow->label)
                phi->operands[i] = label;
    }
}

// Choosing a site, and what is in scope there.
#include "fuzzers/mutate/site.h"

#include "spirv/grammar.h"

static void bring_into_scope(Site *site, const SpirvInstruction *instruction) {
    SpirvModule *module = site->mutation->module;
    if (!instruction->type || instruction->opcode == SpvOpUndef)
        return;
    if (spirv_pointer_type(module, instruction->id))
        vector_push(module->arena, &site->pointers, instruction->id);
    else if (numeric_of_value(module, instruction->id).kind != NUMERIC_NONE)
        vector_push(module->arena, &site->values, instruction->id);
    else if (mutation_is_copyable(site->mutation, instruction->type, 0))
        vector_push(module->arena, &site->wholes, instruction->id);
}

// The pointer of the next atomic in the block if it is at hand, or else that of the last one before.
static uint32_t find_focus(Analysis *analysis, uint32_t position) {
    uint32_t focus = 0;
    for (uint32_t i = 0; i < analysis->atomics.count; i++) {
        uint32_t atomic = analysis->atomics.items[i];
        uint32_t pointer = OPERAND(analysis_at(analysis, atomic), pointer);
        bool near = atomic < position || analysis->points[atomic].block == analysis->points[position].block;
        if (near && analysis_precedes(analysis, analysis_facts(analysis, pointer)->position, position))
            focus = pointer;
        if (atomic >= position)
            break;
    }
    return focus;
}

Site site_at(Mutation *mutation, uint32_t position) {
    Analysis *analysis = &mutation->analysis;
    Site site = {mutation, position, analysis_at(analysis, position), .focus = find_focus(analysis, position)};
    const Region *region = analysis_region(analysis, position);
    uint32_t own = analysis->points[position].block;
    for (uint32_t i = region->function->first + 1; i < analysis->blocks.items[region->base].flow->first; i++)
        bring_into_scope(&site, analysis_at(analysis, i));
    for (uint32_t block = region->base; block <= own; block++) {
        const SpirvBlock *flow = analysis->blocks.items[block].flow;
        if (analysis_dominates(analysis, block, own))
            for (uint32_t i = flow->first; i < flow->last && i < position; i++)
                bring_into_scope(&site, analysis_at(analysis, i));
    }
    return site;
}

Site site_in_prologue(Mutation *mutation, const SpirvInstruction *after) {
    const Analysis *analysis = &mutation->analysis;
    const SpirvBlock *block = analysis->blocks.items[analysis->entry_block].flow;
    SpirvInstruction **code = mutation->module->instructions.items;
    uint32_t position = spirv_position(mutation->module, after ? after : analysis_at(analysis, block->first)) + 1;
    for (uint32_t i = position; !spirv_is_terminator(code[i]->opcode); i++)
        if (code[i]->opcode == SpvOpVariable)
            position = i + 1;
    return (Site){mutation, block->last, code[position], .nesting = SITE_NESTING_LIMIT};
}

// Choosing by block gives small ones, such as continue blocks, their share.
static uint32_t any_block_end(Mutation *mutation) {
    const Region *region = &mutation->analysis.blocks.items[mutation_below(mutation, mutation->analysis.blocks.count)];
    return region->flow->last - (region->merge != SPIRV_NO_BLOCK);
}

Site site_anywhere(Mutation *mutation) {
    const Analysis *analysis = &mutation->analysis;
    const Words *statements = mutation_percent(mutation, 80) ? &analysis->atomics : &analysis->effects;
    uint32_t position = mutation_percent(mutation, 65) ? mutation_pick(mutation, statements) : 0;
    if (position && analysis->points[position + 1].open)
        position += mutation_below(mutation, 2);
    if (!position && mutation_percent(mutation, 40))
        position = any_block_end(mutation);
    return site_at(mutation, analysis->points[position].open ? position : mutation_pick(mutation, &analysis->open));
}

uint32_t site_later_position(Mutation *mutation, uint32_t position) {
    const Analysis *analysis = &mutation->analysis;
    uint32_t end = analysis_region(analysis, position)->function->last;
    for (uint32_t attempt = 0; attempt < 6; attempt++) {
        uint32_t reach = end - position - 1;
        if (reach > 4 && mutation_percent(mutation, 40))
            reach = 4;
        uint32_t later = position + 1 + mutation_below(mutation, reach);
        if (mutation_percent(mutation, 25))
            later = any_block_end(mutation);
        if (analysis->points[later].open && analysis_precedes(analysis, position, later))
            return later;
    }
    return position;
}

const Region *site_region(const Site *site) {
    return analysis_region(&site->mutation->analysis, site->position);
}

bool site_is_uniform(const Site *site) {
    const Analysis *analysis = &site->mutation->analysis;
    const Region *region = site_region(site);
    return region->base == analysis->entry_block && !region->depth && !analysis->leaves_early &&
           region->continue_target == SPIRV_NO_BLOCK && !site->is_in_arm;
}

void site_insert(Site *site, SpirvInstruction *instruction) {
    Mutation *mutation = site->mutation;
    spirv_insert(mutation->module, spirv_position(mutation->module, site->before), instruction);
    SPIRV_FOR_EACH_ID (id, mutation->module, instruction)
        mutation_use_global(mutation, *id);
    mutation_require(mutation, instruction);
    analysis_note(&mutation->analysis, instruction);
    bring_into_scope(site, instruction);
    site->is_in_arm |= instruction->opcode == SpvOpLabel;
}

uint32_t site_emit(Site *site, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count) {
    SpirvInstruction *instruction = spirv_make(site->mutation->module, opcode, type, operands, count);
    site_insert(site, instruction);
    return instruction->id;
}

uint32_t site_emit_like(Site *site, uint32_t model, SpvOp opcode, uint32_t type, const uint32_t *operands,
                        uint32_t count) {
    uint32_t id = site_emit(site, opcode, type, operands, count);
    if (spirv_decoration(site->mutation->module, model, SpvDecorationNonUniform, NULL))
        mutation_mark_non_uniform(site->mutation, id);
    return id;
}

bool site_sees_operands(Mutation *mutation, SpirvInstruction *instruction, uint32_t position) {
    Analysis *analysis = &mutation->analysis;
    SPIRV_FOR_EACH_ID (id, mutation->module, instruction)
        if (spirv_opcode_of(mutation->module, *id) != SpvOpFunction &&
            !analysis_precedes(analysis, analysis_facts(analysis, *id)->position, position))
            return false;
    return true;
}

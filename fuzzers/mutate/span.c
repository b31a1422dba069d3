// Choosing spans of code, and cutting blocks.
#include "fuzzers/mutate/span.h"

// The farthest open position within `reach` steps of `step`, in the same block.
static uint32_t extend(const Analysis *analysis, uint32_t position, int step, uint32_t reach) {
    while (reach-- && analysis->points[position + step].open)
        position += step;
    return position;
}

bool span_pick(Mutation *mutation, Span *span) {
    static const uint32_t reaches[] = {0, 0, 1, 1, 2, 3, 5, 8, 14};
    const Analysis *analysis = &mutation->analysis;
    uint32_t anchor = mutation_pick(
        mutation, analysis->atomics.count && mutation_percent(mutation, 70) ? &analysis->atomics : &analysis->effects);
    if (!anchor || !analysis->points[anchor + 1].open)
        return false;
    // With no atomic, what is of interest is how a store's value was made.
    span->first =
        extend(analysis, anchor, -1, random_pick(mutation->random, reaches) * (analysis->atomics.count ? 1 : 8));
    const SpirvInstruction *statement = analysis_at(analysis, anchor);
    uint32_t made = spirv_is_atomic(statement->opcode)
                        ? analysis_facts(&mutation->analysis, OPERAND(statement, pointer))->position
                        : 0;
    // Back to where an atomic's pointer is made, or further, to what the pointer is made of.
    if (analysis->points[made].block == analysis->points[anchor].block && mutation_percent(mutation, 35))
        span->first = extend(analysis, anchor, -1, anchor - made + random_pick(mutation->random, reaches));
    span->end = extend(analysis, anchor + 1, 1, random_pick(mutation->random, reaches));
    return true;
}

bool span_leaks(Mutation *mutation, Span span, uint32_t position) {
    uint32_t id = analysis_at(&mutation->analysis, position)->id;
    const Facts *facts = analysis_facts(&mutation->analysis, id);
    return id && ((facts->flags & FACT_ESCAPES) || facts->last_use >= span.end);
}

bool span_can_carry(Mutation *mutation, uint32_t value) {
    return mutation_is_copyable(mutation, spirv_type_of(mutation->module, value), 0) &&
           !analysis_has(&mutation->analysis, value, FACT_PINNED);
}

bool span_is_loose(Mutation *mutation, Span span) {
    for (uint32_t position = span.first; position < span.end; position++)
        if (mutation->analysis.points[position].fixed)
            return false;
    return span_can_split(mutation, span.first) && !analysis_region(&mutation->analysis, span.first)->in_spin_loop;
}

bool span_is_convergent(Mutation *mutation, Span span) {
    for (uint32_t position = span.first; position < span.end; position++)
        if (analysis_is_convergent(&mutation->analysis, analysis_at(&mutation->analysis, position)))
            return true;
    return false;
}

void span_replace_outside(Mutation *mutation, Span span, uint32_t from, uint32_t to) {
    const Analysis *analysis = &mutation->analysis;
    const SpirvFunction *function = analysis_region(analysis, span.first)->function;

    for (uint32_t position = function->first; position < function->last; position++)
        if (position < span.first || position >= span.end)
            spirv_replace_operands(mutation->module, analysis_at(analysis, position), from, to);
}

bool span_can_split(Mutation *mutation, uint32_t position) {
    enum { DEPTH_LIMIT = 3 }; // deeper code is seldom reached, and costs the oracle paths
    const Region *region = analysis_region(&mutation->analysis, position);
    return region->continue_target == SPIRV_NO_BLOCK && region->depth < DEPTH_LIMIT;
}

SpirvInstruction *span_new_label(Mutation *mutation) {
    return spirv_make(mutation->module, SpvOpLabel, 0, NULL, 0);
}

void span_fall_into(Site *site, SpirvInstruction *label) {
    site_emit(site, SpvOpBranch, 0, SPIRV_WORDS(label->id));
    site_insert(site, label);
}

void span_relabel(const Site *site, uint32_t label) {
    const Analysis *analysis = &site->mutation->analysis;
    const Region *region = site_region(site);
    for (uint32_t position = region->function->first; position < region->function->last; position++)
        spirv_rename_parent(analysis_at(analysis, position), region->flow->label, label);
}

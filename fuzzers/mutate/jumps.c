// Operators for control flow that is structured, but seldom written by hand: switches whose arms fall through and leave
// in any order, and selections that never reach their merge block.
#include "fuzzers/mutate/operators.h"

#include "fuzzers/mutate/span.h"

enum { ARM_LIMIT = 4 };

typedef struct {
    Site site;
    SpirvInstruction *arms[ARM_LIMIT], *merge;
    uint32_t count;
    Numeric carried;
    Words phi; // the operands of the one in the merge block
} Switch;

// A statement, in a copy of the site, so that no other block comes to use what it makes. Returns a value for the phi.
static uint32_t fill_arm(const Site *head, SpirvInstruction *label, Numeric carried) {
    Site site = *head;
    site_insert(&site, label);
    if (mutation_percent(site.mutation, 75))
        site_statement(&site);
    return carried.kind == NUMERIC_NONE ? 0 : site_value(&site, carried, 0);
}

static void reach_merge(Switch *it, uint32_t value, uint32_t label) {
    Arena *arena = it->site.mutation->module->arena;
    vector_push(arena, &it->phi, value);
    vector_push(arena, &it->phi, label);
}

// Cases come in the order of their arms, as a fall-through needs.
static void emit_switch(Switch *it) {
    Mutation *mutation = it->site.mutation;
    Numeric numeric = mutation_any_integer(mutation, 1);
    numeric.width = mutation_uses(mutation, FEATURE(NARROW), 50) ? WIDTH_16 : WIDTH_32;
    uint32_t fallback = mutation_below(mutation, it->count + 1), count = 2;
    uint32_t operands[2 + 4 * ARM_LIMIT] = {site_varying(&it->site, numeric),
                                            (fallback < it->count ? it->arms[fallback] : it->merge)->id};
    // A literal is sign-extended if the type is signed.
    uint32_t literal = numeric.kind == NUMERIC_INT ? -mutation_below(mutation, 3) : 0;
    for (uint32_t i = 0; i < it->count; i++) {
        for (uint32_t cases = (i != fallback) + mutation_percent(mutation, 30); cases > 0; cases--) {
            operands[count++] = literal++;
            operands[count++] = it->arms[i]->id;
        }
    }
    if (fallback == it->count)
        reach_merge(it, mutation_any_constant(mutation, it->carried), site_region(&it->site)->flow->label);
    site_emit(&it->site, SpvOpSelectionMerge, 0, SPIRV_WORDS(it->merge->id, SpvSelectionControlMaskNone));
    site_emit(&it->site, SpvOpSwitch, 0, operands, count);
}

bool operator_add_switch(Mutation *mutation) {
    Switch it = {site_anywhere(mutation), .merge = span_new_label(mutation), 3 + mutation_below(mutation, 2),
                 mutation_any_integer(mutation, 1)};
    if (!span_can_split(mutation, it.site.position) || site_region(&it.site)->in_spin_loop)
        return false;
    uint32_t condition = site_condition(&it.site);
    for (uint32_t i = 0; i < it.count; i++)
        it.arms[i] = span_new_label(mutation);
    emit_switch(&it);
    for (uint32_t i = 0; i < it.count; i++) {
        uint32_t value = fill_arm(&it.site, it.arms[i], it.carried);
        uint32_t choice = i + 1 < it.count ? mutation_below(mutation, 100) : 100;
        if (choice < 15)
            site_emit(&it.site, SpvOpBranchConditional, 0, SPIRV_WORDS(condition, it.merge->id, it.arms[i + 1]->id));
        else
            site_emit(&it.site, SpvOpBranch, 0, SPIRV_WORDS((choice < 50 ? it.arms[i + 1] : it.merge)->id));
        if (choice < 15 || choice >= 50)
            reach_merge(&it, value, it.arms[i]->id);
    }
    site_insert(&it.site, it.merge);
    span_relabel(&it.site, it.merge->id);
    uint32_t phi = site_emit(&it.site, SpvOpPhi, mutation_type(mutation, it.carried), it.phi.items, it.phi.count);
    site_observe_here(&it.site, phi);
    return true;
}

bool operator_split_return(Mutation *mutation) {
    Analysis *analysis = &mutation->analysis;
    const Region *region = &analysis->blocks.items[mutation_below(mutation, analysis->blocks.count)];
    uint32_t position = region->flow->last;
    SpirvInstruction *end = analysis_at(analysis, position);
    if ((end->opcode != SpvOpReturn && end->opcode != SpvOpReturnValue) || !analysis->points[position].open ||
        !span_can_split(mutation, position) || region->in_spin_loop ||
        analysis_has(analysis, region->function->id, FACT_CONVERGENT))
        return false;
    Site site = site_at(mutation, position);
    SpirvInstruction *arms[] = {span_new_label(mutation), span_new_label(mutation)}, *merge = span_new_label(mutation);
    uint32_t condition = site_condition(&site);
    site_emit(&site, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, SpvSelectionControlMaskNone));
    site_emit(&site, SpvOpBranchConditional, 0, SPIRV_WORDS(condition, arms[0]->id, arms[1]->id));
    for (uint32_t i = 0; i < 2; i++) {
        fill_arm(&site, arms[i], (Numeric){0});
        site_insert(&site, spirv_copy(mutation->module, end));
    }
    site_insert(&site, merge);
    end->opcode = SpvOpUnreachable;
    end->count = 0;
    return true;
}

// Moves that add selections: around code that is there, or around a way out of a loop, a function or the shader.
#include "fuzzers/mutate/moves.h"

#include "fuzzers/mutate/stretch.h"

// Whether a pointer that is made in one arm can be joined by a phi with one that was made before.
static uint32_t other_pointer(Site *head, uint32_t pointer) {
    Mutation *mutation = head->mutation;
    const SpirvInstruction *type = traits_pointer(mutation->module, pointer);
    if (!type || !(mutation->allowed & FEATURE(VARIABLE_POINTER)) ||
        survey_has(&mutation->survey, pointer, FACT_PINNED) ||
        (type->operands[0] != SpvStorageClassStorageBuffer && type->operands[0] != SpvStorageClassWorkgroup))
        return 0;
    Numeric cell = numeric_of_type(mutation->module, type->operands[1]);
    const SpirvInstruction *root = spirv_definition(mutation->module, survey_facts(&mutation->survey, pointer)->root);
    if (cell.kind == NUMERIC_NONE || !root || root->opcode != SpvOpVariable)
        return 0;
    uint32_t other = site_pointer_within(head, root->id, type->operands[1], ACCESS_ATOMIC);
    if (!other || spirv_definition(mutation->module, other)->type != type->id)
        return 0;
    mutation_require_variable_pointers(mutation);
    return other;
}

// For each result that leaves the stretch, its id and the value that stands for it where the stretch does not run.
// The stretch starts later if that leaves out one that has no such value. False if nothing is left of it.
static bool find_substitutes(Mutation *mutation, Stretch *stretch, Site *head, Words *pairs) {
    const Survey *survey = &mutation->survey;
    bool joins_pointers = mutation_uses(mutation, FEATURE(VARIABLE_POINTER), 50);
    for (uint32_t position = stretch->first; position < stretch->end; position++) {
        uint32_t id = survey_at(survey, position)->id;
        if (stretch_leaks(mutation, *stretch, position) && !stretch_can_carry(mutation, id) &&
            !(joins_pointers && traits_pointer(mutation->module, id)))
            stretch->first = position + 1;
    }
    if (stretch->first == stretch->end)
        return false;
    *head = site_at(mutation, stretch->first);
    for (uint32_t position = stretch->first; position < stretch->end; position++) {
        uint32_t id = survey_at(survey, position)->id;
        if (!stretch_leaks(mutation, *stretch, position))
            continue;
        uint32_t substitute = traits_pointer(mutation->module, id)
                                  ? other_pointer(head, id)
                                  : site_value(head, numeric_of_value(mutation->module, id), 0);
        if (!substitute)
            return false;
        vector_push(mutation->module->arena, pairs, id);
        vector_push(mutation->module->arena, pairs, substitute);
    }
    return true;
}

// Starts the merge block, which is reached from the stretch's block and from one other.
static void join(Site *tail, Stretch stretch, const Words *pairs, SpirvInstruction *merge, uint32_t arm,
                 uint32_t other) {
    Mutation *mutation = tail->mutation;
    stretch_fall_into(tail, merge);
    stretch_relabel(tail, merge->id);
    for (uint32_t i = 0; i < pairs->count; i += 2) {
        uint32_t value = pairs->items[i];
        uint32_t type = spirv_definition(mutation->module, value)->type;
        uint32_t phi = site_emit(tail, SpvOpPhi, type, SPIRV_WORDS(value, arm, pairs->items[i + 1], other));
        stretch_replace_outside(mutation, stretch, value, phi);
    }
}

static bool pick_conditional(Mutation *mutation, Stretch *stretch, Site *head, Words *pairs) {
    return stretch_pick(mutation, stretch) && stretch_is_loose(mutation, *stretch) &&
           !stretch_is_convergent(mutation, *stretch) && find_substitutes(mutation, stretch, head, pairs);
}

// Ends the stretch's arm and starts another, with a new statement in it.
static void add_arm(Site *head, Stretch stretch, uint32_t merge, SpirvInstruction *label) {
    head->before = survey_at(&head->mutation->survey, stretch.end);
    site_emit(head, SpvOpBranch, 0, SPIRV_WORDS(merge));
    site_insert(head, label);
    site_statement(head);
}

bool move_wrap_in_branch(Mutation *mutation) {
    Stretch stretch;
    Site head;
    Words pairs = {0};
    if (!pick_conditional(mutation, &stretch, &head, &pairs))
        return false;
    SpirvInstruction *arm = stretch_new_label(mutation);
    SpirvInstruction *merge = stretch_new_label(mutation);
    SpirvInstruction *other = mutation_percent(mutation, 30) ? stretch_new_label(mutation) : NULL;
    uint32_t condition = site_condition(&head);
    uint32_t targets[] = {arm->id, other ? other->id : merge->id};
    bool inverted = mutation_percent(mutation, 25);
    site_emit(&head, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, SpvSelectionControlMaskNone));
    site_emit(&head, SpvOpBranchConditional, 0, SPIRV_WORDS(condition, targets[inverted], targets[!inverted]));
    site_insert(&head, arm);
    if (other)
        add_arm(&head, stretch, merge->id, other);
    head.before = survey_at(&mutation->survey, stretch.end);
    join(&head, stretch, &pairs, merge, arm->id, other ? other->id : site_region(&head)->flow->label);
    return true;
}

// A switch with only a default, which an optimizer leaves where it has inlined a function with several returns.
static bool wrap_in_block(Mutation *mutation) {
    Stretch stretch;
    if (!stretch_pick(mutation, &stretch) || !stretch_is_loose(mutation, stretch))
        return false;
    Site site = site_at(mutation, stretch.first);
    SpirvInstruction *body = stretch_new_label(mutation);
    SpirvInstruction *merge = stretch_new_label(mutation);
    uint32_t zero = mutation_word(mutation, 0);
    site_emit(&site, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, SpvSelectionControlMaskNone));
    site_emit(&site, SpvOpSwitch, 0, SPIRV_WORDS(zero, body->id));
    site_insert(&site, body);
    site.before = survey_at(&mutation->survey, stretch.end);
    join(&site, stretch, &(Words){0}, merge, 0, 0);
    return true;
}

bool move_wrap_in_switch(Mutation *mutation) {
    Stretch stretch;
    Site head;
    Words pairs = {0};
    if (mutation_percent(mutation, 50))
        return wrap_in_block(mutation);
    if (!pick_conditional(mutation, &stretch, &head, &pairs))
        return false;
    SpirvInstruction *arm = stretch_new_label(mutation);
    SpirvInstruction *merge = stretch_new_label(mutation);
    SpirvInstruction *other = stretch_new_label(mutation);
    bool falls_through = !pairs.count && mutation_percent(mutation, 40);
    uint32_t selector = site_varying(&head, mutation_any_integer(mutation, 1));
    site_emit(&head, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, SpvSelectionControlMaskNone));
    if (falls_through)
        site_emit(&head, SpvOpSwitch, 0, SPIRV_WORDS(selector, merge->id, 0, arm->id, 1, other->id));
    else
        site_emit(&head, SpvOpSwitch, 0, SPIRV_WORDS(selector, other->id, 1, arm->id, UINT32_MAX, arm->id));
    site_insert(&head, arm);
    add_arm(&head, stretch, falls_through ? other->id : merge->id, other);
    join(&head, stretch, &pairs, merge, arm->id, other->id);
    return true;
}

// Adds `if (condition) { ...; ending }` at the site, and returns the label of the block that holds the ending.
static uint32_t add_guarded(Site *site, SpvOp ending, const uint32_t *operands, uint32_t count) {
    Mutation *mutation = site->mutation;
    SpirvInstruction *arm = stretch_new_label(mutation);
    SpirvInstruction *merge = stretch_new_label(mutation);
    uint32_t condition = site_condition(site);
    site_emit(site, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, SpvSelectionControlMaskNone));
    site_emit(site, SpvOpBranchConditional, 0, SPIRV_WORDS(condition, arm->id, merge->id));
    site_insert(site, arm);
    if (mutation_percent(mutation, 20))
        site_statement(site);
    site_emit(site, ending, 0, operands, count);
    if (ending == SpvOpDemoteToHelperInvocation)
        site_emit(site, SpvOpBranch, 0, SPIRV_WORDS(merge->id));
    site_insert(site, merge);
    stretch_relabel(site, merge->id);
    return arm->id;
}

// Whether the site may branch straight to the block: nothing that the block relies on lies between them.
static bool can_skip_to(Site *site, uint32_t target) {
    Mutation *mutation = site->mutation;
    Survey *survey = &mutation->survey;
    const Region *blocks = survey->blocks.items;
    uint32_t own = survey->spots[site->position].block;
    if (!blocks[target].flow->reachable)
        return false;
    for (uint32_t position = blocks[target].flow->first; position < blocks[target].flow->last; position++)
        if (survey_at(survey, position)->opcode == SpvOpPhi &&
            !stretch_can_carry(mutation, survey_at(survey, position)->id))
            return false;
    for (uint32_t block = blocks[target].dominator; block == own || !survey_dominates(survey, block, own);
         block = blocks[block].dominator) {
        for (uint32_t i = block == own ? site->position : blocks[block].flow->first + 1; i <= blocks[block].flow->last;
             i++)
            if (survey->spots[i].fixed ||
                (survey_at(survey, i)->id && survey_has(survey, survey_at(survey, i)->id, FACT_ESCAPES)))
                return false;
        if (block == own)
            break;
    }
    return true;
}

// A break or a continue.
static bool add_jump(Site *site) {
    Mutation *mutation = site->mutation;
    const Survey *survey = &mutation->survey;
    const Region *blocks = survey->blocks.items;
    uint32_t header = site_region(site)->parent;
    while (header != SPIRV_NO_BLOCK && blocks[header].continue_target == SPIRV_NO_BLOCK &&
           survey_at(survey, blocks[header].flow->last)->opcode != SpvOpSwitch)
        header = blocks[header].parent;
    if (header == SPIRV_NO_BLOCK)
        return false;
    bool continues = blocks[header].continue_target != SPIRV_NO_BLOCK && mutation_percent(mutation, 40);
    uint32_t target = continues ? blocks[header].continue_target : blocks[header].merge;
    if (!can_skip_to(site, target))
        return false;
    uint32_t arm = add_guarded(site, SpvOpBranch, SPIRV_WORDS(blocks[target].flow->label));
    for (uint32_t position = blocks[target].flow->first; position < blocks[target].flow->last; position++) {
        SpirvInstruction *phi = survey_at(survey, position);
        if (phi->opcode != SpvOpPhi)
            continue;
        uint32_t *operands = arena_array(mutation->module->arena, uint32_t, phi->count + 2);
        memcpy(operands, phi->operands, phi->count * sizeof *operands);
        operands[phi->count++] = mutation_any_constant(mutation, numeric_of_value(mutation->module, phi->id));
        operands[phi->count++] = arm;
        phi->operands = operands;
    }
    return true;
}

static bool add_return(Site *site) {
    Mutation *mutation = site->mutation;
    Survey *survey = &mutation->survey;
    uint32_t function = site_region(site)->function->id;
    uint32_t type = spirv_definition(mutation->module, function)->type;
    Numeric result = numeric_of_type(mutation->module, type);
    if (function == survey->entry ? !survey->outputs_ready : survey_has(survey, function, FACT_HAS_FIXED | FACT_PINNED))
        return false;
    if (spirv_definition(mutation->module, type)->opcode == SpvOpTypeVoid)
        add_guarded(site, SpvOpReturn, NULL, 0);
    else if (result.kind != NUMERIC_NONE)
        add_guarded(site, SpvOpReturnValue, SPIRV_WORDS(site_value(site, result, 0)));
    else
        return false;
    return true;
}

static bool can_leave(Site *site) {
    const Region *region = site_region(site);
    return stretch_can_split(site->mutation, site->position) && !region->in_continue && !region->fragile &&
           !survey_has(&site->mutation->survey, region->function->id, FACT_CONVERGENT);
}

bool move_add_exit(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    return can_leave(&site) && (add_jump(&site) || (mutation_percent(mutation, 50) && add_return(&site)));
}

bool move_add_discard(Mutation *mutation) {
    Survey *survey = &mutation->survey;
    if (survey->stage != SpvExecutionModelFragment)
        return false;
    Site site = site_anywhere(mutation);
    bool demotes = !(mutation->allowed & FEATURE(DISCARD)) || mutation_uses(mutation, FEATURE(DEMOTE), 50);
    if (!can_leave(&site) || survey_has(survey, survey->entry, FACT_CONVERGENT))
        return false;
    // A helper's atomics yield anything, so a loop that waits for one might never end.
    for (uint32_t block = 0; demotes && block < survey->blocks.count; block++)
        if (survey->blocks.items[block].fragile)
            return false;
    bool terminates = mutation->module->version >= 0x10600 || mutation_percent(mutation, 15);
    add_guarded(&site,
                demotes      ? SpvOpDemoteToHelperInvocation
                : terminates ? SpvOpTerminateInvocation
                             : SpvOpKill,
                NULL, 0);
    return true;
}

bool move_add_interlock(Mutation *mutation) {
    const Survey *survey = &mutation->survey;
    Stretch stretch;
    if (survey->stage != SpvExecutionModelFragment || (survey->features & FEATURE(INTERLOCK)) || survey->leaves_early ||
        !stretch_pick(mutation, &stretch))
        return false;
    Site site = site_at(mutation, stretch.first);
    const Region *region = site_region(&site);
    if (region->base != survey->entry_block || region->depth || region->continue_target != SPIRV_NO_BLOCK)
        return false;
    site_emit(&site, SpvOpBeginInvocationInterlockEXT, 0, NULL, 0);
    site.before = survey_at(survey, stretch.end);
    site_emit(&site, SpvOpEndInvocationInterlockEXT, 0, NULL, 0);
    mutation_declare(mutation, SpvOpExecutionMode, 0,
                     SPIRV_WORDS(survey->entry, SpvExecutionModePixelInterlockOrderedEXT));
    return true;
}

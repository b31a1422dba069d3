// Operators that add selections: around code that is there, or around a way out of a loop, a function or the shader.
#include "fuzzers/mutate/operators.h"

#include "fuzzers/mutate/span.h"

// Whether a pointer that is made in one arm can be joined by a phi with one that was made before.
static uint32_t other_pointer(Site *head, uint32_t pointer) {
    Mutation *mutation = head->mutation;
    const SpirvInstruction *type = spirv_pointer_type(mutation->module, pointer);
    if (!type || !(mutation->allowed & FEATURE(VARIABLE_POINTER)) ||
        analysis_has(&mutation->analysis, pointer, FACT_PINNED) ||
        (OPERAND(type, storage_class) != SpvStorageClassStorageBuffer &&
         OPERAND(type, storage_class) != SpvStorageClassWorkgroup))
        return 0;
    Numeric cell = numeric_of_type(mutation->module, OPERAND(type, pointee));
    const SpirvInstruction *root =
        spirv_definition(mutation->module, analysis_facts(&mutation->analysis, pointer)->root);
    if (cell.kind == NUMERIC_NONE || !site_can_vary(mutation->module, pointer) || !root ||
        root->opcode != SpvOpVariable)
        return 0;
    uint32_t other = site_pointer_within(head, root->id, OPERAND(type, pointee), ACCESS_ATOMIC);
    if (!other || spirv_definition(mutation->module, other)->type != type->id)
        return 0;
    mutation_require_variable_pointers(mutation);
    return other;
}

// For each result that leaves the span, its id and the value that stands for it where the span does not run.
// The span starts later if that leaves out one that has no such value. False if nothing is left of it.
static bool find_substitutes(Mutation *mutation, Span *span, Site *head, Words *pairs) {
    const Analysis *analysis = &mutation->analysis;
    bool joins_pointers = mutation_uses(mutation, FEATURE(VARIABLE_POINTER), 50);
    for (uint32_t position = span->first; position < span->end; position++) {
        uint32_t id = analysis_at(analysis, position)->id;
        if (span_leaks(mutation, *span, position) && !span_can_carry(mutation, id) &&
            !(joins_pointers && spirv_pointer_type(mutation->module, id)))
            span->first = position + 1;
    }
    if (span->first == span->end)
        return false;
    *head = site_at(mutation, span->first);
    for (uint32_t position = span->first; position < span->end; position++) {
        uint32_t id = analysis_at(analysis, position)->id;
        if (!span_leaks(mutation, *span, position))
            continue;
        uint32_t substitute = spirv_pointer_type(mutation->module, id)
                                  ? other_pointer(head, id)
                                  : site_whole(head, spirv_type_of(mutation->module, id), 0);
        if (!substitute)
            return false;
        vector_push(mutation->module->arena, pairs, id);
        vector_push(mutation->module->arena, pairs, substitute);
    }
    return true;
}

// Starts the merge block, which is reached from the span's block and from one other.
static void join(Site *tail, Span span, const Words *pairs, SpirvInstruction *merge, uint32_t arm, uint32_t other) {
    Mutation *mutation = tail->mutation;
    span_fall_into(tail, merge);
    span_relabel(tail, merge->id);
    for (uint32_t i = 0; i < pairs->count; i += 2) {
        uint32_t value = pairs->items[i];
        uint32_t type = spirv_definition(mutation->module, value)->type;
        uint32_t phi = site_emit(tail, SpvOpPhi, type, SPIRV_WORDS(value, arm, pairs->items[i + 1], other));
        span_replace_outside(mutation, span, value, phi);
    }
}

static bool pick_conditional(Mutation *mutation, Span *span, Site *head, Words *pairs) {
    return span_pick(mutation, span) && span_is_loose(mutation, *span) && !span_is_convergent(mutation, *span) &&
           find_substitutes(mutation, span, head, pairs);
}

// Ends the span's arm and starts another, with a new statement in it.
static void add_arm(Site *head, Span span, uint32_t merge, SpirvInstruction *label) {
    head->before = analysis_at(&head->mutation->analysis, span.end);
    site_emit(head, SpvOpBranch, 0, SPIRV_WORDS(merge));
    site_insert(head, label);
    site_statement(head);
}

bool operator_wrap_in_branch(Mutation *mutation) {
    Span span;
    Site head;
    Words pairs = {0};
    if (!pick_conditional(mutation, &span, &head, &pairs))
        return false;
    SpirvInstruction *arm = span_new_label(mutation);
    SpirvInstruction *merge = span_new_label(mutation);
    SpirvInstruction *other = mutation_percent(mutation, 30) ? span_new_label(mutation) : NULL;
    uint32_t condition = site_condition(&head);
    uint32_t targets[] = {arm->id, other ? other->id : merge->id};
    bool inverted = mutation_percent(mutation, 25);
    site_emit(&head, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, SpvSelectionControlMaskNone));
    site_emit(&head, SpvOpBranchConditional, 0, SPIRV_WORDS(condition, targets[inverted], targets[!inverted]));
    site_insert(&head, arm);
    if (other)
        add_arm(&head, span, merge->id, other);
    head.before = analysis_at(&mutation->analysis, span.end);
    join(&head, span, &pairs, merge, arm->id, other ? other->id : site_region(&head)->flow->label);
    return true;
}

// A switch with only a default, which an optimizer leaves where it has inlined a function with several returns.
static bool wrap_in_block(Mutation *mutation) {
    Span span;
    if (!span_pick(mutation, &span) || !span_is_loose(mutation, span))
        return false;
    Site site = site_at(mutation, span.first);
    SpirvInstruction *body = span_new_label(mutation);
    SpirvInstruction *merge = span_new_label(mutation);
    uint32_t zero = mutation_word(mutation, 0);
    site_emit(&site, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, SpvSelectionControlMaskNone));
    site_emit(&site, SpvOpSwitch, 0, SPIRV_WORDS(zero, body->id));
    site_insert(&site, body);
    site.before = analysis_at(&mutation->analysis, span.end);
    join(&site, span, &(Words){0}, merge, 0, 0);
    return true;
}

bool operator_wrap_in_switch(Mutation *mutation) {
    Span span;
    Site head;
    Words pairs = {0};
    if (mutation_percent(mutation, 50))
        return wrap_in_block(mutation);
    if (!pick_conditional(mutation, &span, &head, &pairs))
        return false;
    SpirvInstruction *arm = span_new_label(mutation);
    SpirvInstruction *merge = span_new_label(mutation);
    SpirvInstruction *other = span_new_label(mutation);
    bool falls_through = !pairs.count && mutation_percent(mutation, 40);
    uint32_t selector = site_varying(&head, mutation_any_integer(mutation, 1));
    site_emit(&head, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, SpvSelectionControlMaskNone));
    if (falls_through)
        site_emit(&head, SpvOpSwitch, 0, SPIRV_WORDS(selector, merge->id, 0, arm->id, 1, other->id));
    else
        site_emit(&head, SpvOpSwitch, 0, SPIRV_WORDS(selector, other->id, 1, arm->id, UINT32_MAX, arm->id));
    site_insert(&head, arm);
    add_arm(&head, span, falls_through ? other->id : merge->id, other);
    join(&head, span, &pairs, merge, arm->id, other->id);
    return true;
}

// Adds `if (condition) { ...; ending }` at the site, and returns the label of the block that holds the ending.
static uint32_t add_guarded(Site *site, SpvOp ending, const uint32_t *operands, uint32_t count) {
    Mutation *mutation = site->mutation;
    SpirvInstruction *arm = span_new_label(mutation);
    SpirvInstruction *merge = span_new_label(mutation);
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
    span_relabel(site, merge->id);
    return arm->id;
}

// Whether the site may branch straight to the block: nothing that the block relies on lies between them.
static bool can_skip_to(Site *site, uint32_t target) {
    Mutation *mutation = site->mutation;
    Analysis *analysis = &mutation->analysis;
    const Region *blocks = analysis->blocks.items;
    uint32_t own = analysis->points[site->position].block;
    if (!blocks[target].flow->reachable)
        return false;
    for (uint32_t position = blocks[target].flow->first; position < blocks[target].flow->last; position++)
        if (analysis_at(analysis, position)->opcode == SpvOpPhi &&
            !span_can_carry(mutation, analysis_at(analysis, position)->id))
            return false;
    for (uint32_t block = blocks[target].dominator; block == own || !analysis_dominates(analysis, block, own);
         block = blocks[block].dominator) {
        for (uint32_t i = block == own ? site->position : blocks[block].flow->first + 1; i <= blocks[block].flow->last;
             i++)
            if (analysis->points[i].fixed ||
                (analysis_at(analysis, i)->id && analysis_has(analysis, analysis_at(analysis, i)->id, FACT_ESCAPES)))
                return false;
        if (block == own)
            break;
    }
    return true;
}

// A conditional break or continue needs no merge instruction. Returns the label of the block that it ends.
static uint32_t add_bare_jump(Site *site, uint32_t target) {
    SpirvInstruction *rest = span_new_label(site->mutation);
    uint32_t targets[] = {target, rest->id}, inverted = mutation_below(site->mutation, 2);
    site_emit(site, SpvOpBranchConditional, 0,
              SPIRV_WORDS(site_condition(site), targets[inverted], targets[!inverted]));
    site_insert(site, rest);
    span_relabel(site, rest->id);
    return site_region(site)->flow->label;
}

// A break or a continue, which may be that of the loop around a switch.
static bool add_jump(Site *site) {
    Mutation *mutation = site->mutation;
    const Analysis *analysis = &mutation->analysis;
    const Region *blocks = analysis->blocks.items;
    uint32_t header = site_region(site)->parent;
    bool passes_switches = mutation_uses(mutation, FEATURE(JUMP), 40);
    while (header != SPIRV_NO_BLOCK && blocks[header].continue_target == SPIRV_NO_BLOCK &&
           (passes_switches || analysis_at(analysis, blocks[header].flow->last)->opcode != SpvOpSwitch))
        header = blocks[header].parent;
    if (header == SPIRV_NO_BLOCK)
        return false;
    bool continues = blocks[header].continue_target != SPIRV_NO_BLOCK && mutation_percent(mutation, 40);
    uint32_t target = continues ? blocks[header].continue_target : blocks[header].merge;
    if (!can_skip_to(site, target))
        return false;
    uint32_t arm = mutation_uses(mutation, FEATURE(JUMP), 40)
                       ? add_bare_jump(site, blocks[target].flow->label)
                       : add_guarded(site, SpvOpBranch, SPIRV_WORDS(blocks[target].flow->label));
    for (uint32_t position = blocks[target].flow->first; position < blocks[target].flow->last; position++) {
        SpirvInstruction *phi = analysis_at(analysis, position);
        if (phi->opcode != SpvOpPhi)
            continue;
        uint32_t value = mutation_any_constant_of(mutation, phi->type);
        spirv_append_operands(mutation->module, phi, SPIRV_WORDS(value, arm));
    }
    return true;
}

static bool add_return(Site *site) {
    Mutation *mutation = site->mutation;
    Analysis *analysis = &mutation->analysis;
    uint32_t function = site_region(site)->function->id;
    uint32_t type = spirv_definition(mutation->module, function)->type;
    if (function == analysis->entry ? !analysis->outputs_ready || analysis->stage == SpvExecutionModelTaskEXT
                                    : analysis_has(analysis, function, FACT_HAS_FIXED | FACT_PINNED))
        return false;
    if (spirv_opcode_of(mutation->module, type) == SpvOpTypeVoid)
        add_guarded(site, SpvOpReturn, NULL, 0);
    else if (mutation_is_copyable(mutation, type, 0))
        add_guarded(site, SpvOpReturnValue, SPIRV_WORDS(site_whole(site, type, 0)));
    else
        return false;
    return true;
}

static bool can_leave(Site *site) {
    const Region *region = site_region(site);
    return span_can_split(site->mutation, site->position) && !region->in_continue && !region->in_spin_loop &&
           !analysis_has(&site->mutation->analysis, region->function->id, FACT_CONVERGENT);
}

bool operator_add_exit(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    return can_leave(&site) && (add_jump(&site) || (mutation_percent(mutation, 50) && add_return(&site)));
}

bool operator_add_discard(Mutation *mutation) {
    Analysis *analysis = &mutation->analysis;
    if (analysis->stage != SpvExecutionModelFragment)
        return false;
    Site site = site_anywhere(mutation);
    bool demotes = !(mutation->allowed & FEATURE(DISCARD)) || mutation_uses(mutation, FEATURE(DEMOTE), 50);
    if (!can_leave(&site) || analysis_has(analysis, analysis->entry, FACT_CONVERGENT))
        return false;
    // A helper's atomics yield anything, so a loop that waits for one might never end.
    for (uint32_t block = 0; demotes && block < analysis->blocks.count; block++)
        if (analysis->blocks.items[block].in_spin_loop)
            return false;
    bool terminates = mutation->module->version >= 0x10600 || mutation_percent(mutation, 15);
    add_guarded(&site,
                demotes      ? SpvOpDemoteToHelperInvocation
                : terminates ? SpvOpTerminateInvocation
                             : SpvOpKill,
                NULL, 0);
    return true;
}

bool operator_add_interlock(Mutation *mutation) {
    const Analysis *analysis = &mutation->analysis;
    Span span;
    if (analysis->stage != SpvExecutionModelFragment || (analysis->features & FEATURE(INTERLOCK)) ||
        analysis->leaves_early || !span_pick(mutation, &span))
        return false;
    Site site = site_at(mutation, span.first);
    const Region *region = site_region(&site);
    if (region->base != analysis->entry_block || region->depth || region->continue_target != SPIRV_NO_BLOCK)
        return false;
    site_emit(&site, SpvOpBeginInvocationInterlockEXT, 0, NULL, 0);
    site.before = analysis_at(analysis, span.end);
    site_emit(&site, SpvOpEndInvocationInterlockEXT, 0, NULL, 0);
    mutation_add_mode(mutation, SpvExecutionModePixelInterlockOrderedEXT);
    return true;
}

// Removes statements and whole constructs, and sweeps away what then has no use.
#include "fuzzers/mutate/operators.h"

#include "fuzzers/mutate/span.h"
#include "spirv/grammar.h"

// The variable that a store writes, if only the shader itself can read it; else 0.
static uint32_t private_target(const SpirvModule *module, const SpirvInstruction *store) {
    const SpirvInstruction *root = spirv_root(module, OPERAND(store, pointer));
    SpvStorageClass storage = root->opcode == SpvOpVariable ? OPERAND(root, storage_class) : SpvStorageClassMax;
    return spirv_starts_undefined(storage) && storage != SpvStorageClassOutput ? root->id : 0;
}

static bool is_needed(const SpirvModule *module, const bool *live, const SpirvInstruction *instruction) {
    if (instruction->opcode == SpvOpStore) {
        uint32_t target = private_target(module, instruction);
        return !target || live[target];
    }
    bool pure = instruction_is_pure(module, instruction) || instruction->opcode == SpvOpPhi ||
                instruction->opcode == SpvOpIsHelperInvocationEXT;
    return !pure || live[instruction->id];
}

static void drop_dead_code(SpirvModule *module) {
    SpirvInstruction **items = module->instructions.items;
    uint32_t count = module->instructions.count, start = spirv_first_function(module);
    bool *live = arena_array(module->arena, bool, module->definitions.count);
    bool *kept = arena_array(module->arena, bool, count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = count; i-- > start;) {
            if (kept[i] || !is_needed(module, live, items[i]))
                continue;
            kept[i] = true;
            SPIRV_FOR_EACH_ID (id, module, items[i]) {
                changed |= !live[*id];
                live[*id] = true;
            }
        }
    }
    for (uint32_t i = count; i-- > start;)
        if (!kept[i])
            spirv_remove(module, i, 1);
}

void mutation_sweep(SpirvModule *module) {
    // A function that goes may hold the last use of a variable, and with that its stores go too.
    spirv_drop_unused(module);
    uint32_t count = module->instructions.count;
    drop_dead_code(module);
    if (module->instructions.count != count)
        spirv_drop_unused(module);
}

// The positions from a header's merge instruction up to its merge block's label, if they hold just its construct.
static bool find_construct(Mutation *mutation, uint32_t position, Span *span) {
    const Analysis *analysis = &mutation->analysis;
    uint32_t header = analysis->points[position].block;
    const Region *blocks = analysis->blocks.items;
    uint32_t merge = blocks[header].merge;
    if (merge <= header || !blocks[merge].flow->reachable)
        return false;
    for (uint32_t block = blocks[header].base; block < blocks[header].base + blocks[header].function->blocks.count;
         block++) {
        bool inside = block >= header && block < merge;
        for (uint32_t i = 0; i < blocks[block].flow->successors.count; i++) {
            uint32_t next = blocks[block].base + blocks[block].flow->successors.items[i];
            if (inside ? next < header || next > merge : next > header && next <= merge)
                return false;
        }
        if (inside && !blocks[block].flow->reachable)
            return false;
    }
    bool loop = blocks[header].continue_target != SPIRV_NO_BLOCK;
    *span = (Span){loop ? blocks[header].flow->first + 1 : position, blocks[merge].flow->first};
    return true;
}

// A fixed instruction can go with all that relies on it: a loop's exit, or the stores to a variable of its own.
static bool is_dispensable(Mutation *mutation, Span span, uint32_t position) {
    Analysis *analysis = &mutation->analysis;
    const SpirvInstruction *instruction = analysis_at(analysis, position);
    if (!analysis->points[position].fixed || spirv_is_terminator(instruction->opcode))
        return true;
    if (instruction->opcode == SpvOpFunctionCall || analysis_is_convergent(analysis, instruction))
        return false;
    if (instruction->opcode != SpvOpStore && !spirv_is_atomic(instruction->opcode))
        return true;
    uint32_t root = analysis_facts(analysis, OPERAND(instruction, pointer))->root;
    const Facts *facts = analysis_facts(analysis, root);
    if (!analysis_is_scratch(analysis, root) || (facts->flags & (FACT_READY | FACT_PINNED)) == FACT_READY)
        return true;
    return private_target(mutation->module, instruction) && facts->first_read >= span.first &&
           facts->last_read < span.end;
}

// Whether a constant can stand for each value that the instruction takes from the span.
static bool can_do_without(Mutation *mutation, Span span, const SpirvInstruction *user) {
    SPIRV_FOR_EACH_ID (id, mutation->module, user) {
        uint32_t position = analysis_facts(&mutation->analysis, *id)->position;
        if (position >= span.first && position < span.end &&
            analysis_at(&mutation->analysis, position)->opcode != SpvOpLabel && !span_can_carry(mutation, *id))
            return false;
    }
    return true;
}

static bool can_remove_construct(Mutation *mutation, uint32_t position) {
    Analysis *analysis = &mutation->analysis;
    const Region *region = analysis_region(analysis, position);
    Span span;
    bool removable = find_construct(mutation, position, &span) && !analysis->blocks.items[region->merge].in_spin_loop;
    for (uint32_t i = region->function->first; i < region->function->last && removable; i++) {
        const SpirvInstruction *instruction = analysis_at(analysis, i);
        if (i >= span.first && i < span.end)
            removable = is_dispensable(mutation, span, i);
        else if (instruction->opcode == SpvOpPhi && analysis->points[i].block == region->merge)
            removable = span_can_carry(mutation, instruction->id);
        else
            removable = can_do_without(mutation, span, instruction);
    }
    // An exit of a loop around it.
    return removable && (region->continue_target != SPIRV_NO_BLOCK || !analysis->points[position + 1].fixed);
}

static bool can_remove(Mutation *mutation, uint32_t position) {
    Analysis *analysis = &mutation->analysis;
    const SpirvInstruction *instruction = analysis_at(analysis, position);
    if (spirv_is_merge(instruction->opcode))
        return can_remove_construct(mutation, position);
    return !analysis->points[position].fixed &&
           (!instruction->id || !analysis_facts(analysis, instruction->id)->last_use ||
            span_can_carry(mutation, instruction->id));
}

static void remove_instruction(Mutation *mutation, SpirvInstruction *instruction) {
    SpirvModule *module = mutation->module;
    Numeric numeric = numeric_of_value(module, instruction->id);
    if (instruction->type && analysis_facts(&mutation->analysis, instruction->id)->last_use &&
        mutation_is_copyable(mutation, instruction->type, 0))
        spirv_replace_uses(module, instruction->id,
                           numeric.kind == NUMERIC_NONE
                               ? spirv_intern(module, SpvOpConstantNull, instruction->type, NULL, 0)
                               : mutation_constant(mutation, numeric, numeric.kind != NUMERIC_FLOAT));
    spirv_erase(module, instruction);
}

// The header and the merge block become one, unless the merge block is a header that a back edge returns to.
static void remove_construct(Mutation *mutation, uint32_t position) {
    SpirvModule *module = mutation->module;
    const Analysis *analysis = &mutation->analysis;
    Span span;
    find_construct(mutation, position, &span);
    SpirvInstruction *label = analysis_at(analysis, span.end);
    for (uint32_t i = span.first; i < analysis_region(analysis, span.end)->flow->last; i++)
        if (i < span.end || analysis_at(analysis, i)->opcode == SpvOpPhi)
            remove_instruction(mutation, analysis_at(analysis, i));
    uint32_t header = analysis_region(analysis, position)->flow->label;
    spirv_erase(module, label);
    spirv_replace_uses(module, label->id, header);
}

void mutation_remove(Mutation *mutation, uint32_t position) {
    SpirvInstruction *instruction = analysis_at(&mutation->analysis, position);
    if (spirv_is_merge(instruction->opcode))
        remove_construct(mutation, position);
    else
        remove_instruction(mutation, instruction);
    mutation->untidy = true;
}

// Statements and constructs, the last first.
static Words candidates(const Analysis *analysis) {
    Words positions = {0};
    uint32_t effect = analysis->effects.count;
    for (uint32_t i = analysis->open.count; i-- > 0;) {
        uint32_t position = analysis->open.items[i];
        SpvOp opcode = analysis_at(analysis, position)->opcode;
        bool is_effect = effect && analysis->effects.items[effect - 1] == position;
        effect -= is_effect;
        if (is_effect || spirv_is_merge(opcode))
            vector_push(analysis->module->arena, &positions, position);
    }
    return positions;
}

Words mutation_removable(Mutation *mutation) {
    Words positions = candidates(&mutation->analysis);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < positions.count; i++)
        if (can_remove(mutation, positions.items[i]))
            positions.items[kept++] = positions.items[i];
    positions.count = kept;
    return positions;
}

// A value gives way to an operand of the same type, which unwinds expressions and copies.
static bool bypass(Mutation *mutation, uint32_t position) {
    Analysis *analysis = &mutation->analysis;
    const SpirvInstruction *instruction = analysis_at(analysis, position);
    uint32_t operand = instruction->opcode == SpvOpSelect ? 1 : 0;
    bool copy = instruction->opcode == SpvOpCopyObject;
    if (!copy &&
        (analysis_has(analysis, instruction->id, FACT_PINNED) || !instruction_is_pure(mutation->module, instruction) ||
         (!operand && !site_free_operand(mutation, position, &operand))))
        return false;
    uint32_t value = instruction->operands[operand];
    if (spirv_definition(mutation->module, value)->type != instruction->type)
        return false;
    spirv_replace_uses(mutation->module, instruction->id, value);
    mutation->untidy = true;
    return true;
}

static bool holds_every_atomic(Mutation *mutation, uint32_t position) {
    const Words *atomics = &mutation->analysis.atomics;
    Span span = {position, position + 1};
    if (spirv_is_merge(analysis_at(&mutation->analysis, position)->opcode))
        find_construct(mutation, position, &span);
    return atomics->count && atomics->items[0] >= span.first && vector_last(atomics) < span.end;
}

// Removes an output at a location that nothing reads, with all stores to it.
static bool remove_output(Mutation *mutation, uint32_t variable) {
    Analysis *analysis = &mutation->analysis;
    SpirvModule *module = mutation->module;
    if (spirv_storage_class(module, variable) != SpvStorageClassOutput ||
        !analysis_has(analysis, variable, FACT_READY) || analysis_facts(analysis, variable)->first_read ||
        !(spirv_decoration(module, variable, SpvDecorationLocation, NULL) ||
          spirv_member_decoration(module, mutation_stage_type(mutation, variable), 0, SpvDecorationLocation, NULL)) ||
        spirv_decoration(module, variable, SpvDecorationIndex, NULL))
        return false;
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++) {
        const SpirvInstruction *store = analysis_at(analysis, position);
        if (store->opcode == SpvOpStore && analysis_facts(analysis, OPERAND(store, pointer))->root == variable)
            spirv_erase(module, store);
    }
    mutation->untidy = true;
    return true;
}

bool operator_remove(Mutation *mutation) {
    const Analysis *analysis = &mutation->analysis;
    if (mutation_percent(mutation, 30))
        return bypass(mutation, mutation_pick(mutation, &analysis->open));
    if (mutation_percent(mutation, 40) && remove_output(mutation, mutation_pick(mutation, &analysis->globals)))
        return true;
    Words positions = candidates(analysis);
    uint32_t position = mutation_pick(mutation, &positions);
    if (!position || !can_remove(mutation, position) || holds_every_atomic(mutation, position))
        return false;
    mutation_remove(mutation, position);
    return true;
}

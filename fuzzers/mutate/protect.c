// The second half of a survey: what a module's definedness rests on.
//
// Pinning runs backwards from every operand that is not good for all values, through memory that the invocation owns
// and through calls. It stops at a guard such as `x & 3`, whose `x` stays free.
#include "fuzzers/mutate/survey.h"

#include "spirv/grammar.h"

#include <spirv/unified1/GLSL.std.450.h>

typedef struct {
    Survey *survey;
    uint32_t flags; // what pin() adds
    Words pending;
} Pinner;

static bool is_constant(const Survey *survey, uint32_t id) {
    SpvOp opcode = spirv_definition(survey->module, id)->opcode;
    return opcode == SpvOpConstant || opcode == SpvOpConstantComposite;
}

bool survey_is_guard(const Survey *survey, const SpirvInstruction *instruction) {
    bool bounds = instruction->opcode == SpvOpBitwiseAnd || instruction->opcode == SpvOpUMod ||
                  survey_extended(survey->module, instruction) == GLSLstd450UMin;
    return bounds && is_constant(survey, instruction->operands[instruction->count - 1]);
}

static void pin(Pinner *pinner, uint32_t id) {
    Survey *survey = pinner->survey;
    Facts *facts = &survey->facts.items[id];
    if ((facts->flags & pinner->flags) == pinner->flags || (facts->position < survey->code_start && !facts->root))
        return;
    facts->flags |= pinner->flags;
    vector_push(survey->module->arena, &pinner->pending, id);
}

static void pin_visited(uint32_t *id, void *context) {
    Pinner *pinner = context;
    if (spirv_definition(pinner->survey->module, *id)->opcode != SpvOpLabel)
        pin(pinner, *id);
}

static void pin_operands(Pinner *pinner, SpirvInstruction *instruction) {
    spirv_visit_ids(pinner->survey->module, instruction, pin_visited, pinner);
}

static bool writes_through_first_operand(SpvOp opcode) {
    return opcode == SpvOpStore || opcode == SpvOpCopyMemory || spirv_is_atomic(opcode);
}

static void pin_content(Pinner *pinner, uint32_t variable) {
    Survey *survey = pinner->survey;
    for (uint32_t position = survey->code_start; position < survey->spot_count; position++) {
        SpirvInstruction *instruction = survey_at(survey, position);
        if (writes_through_first_operand(instruction->opcode) &&
            survey->facts.items[instruction->operands[0]].root == variable) {
            survey->spots[position].fixed = true;
            pin_operands(pinner, instruction);
        }
        for (uint32_t i = 1; instruction->opcode == SpvOpFunctionCall && i < instruction->count; i++) {
            if (survey->facts.items[instruction->operands[i]].root != variable)
                continue;
            survey->spots[position].fixed = true;
            uint32_t parameter = survey->facts.items[instruction->operands[0]].position;
            for (uint32_t seen = 0; seen < i;)
                seen += survey_at(survey, ++parameter)->opcode == SpvOpFunctionParameter;
            pin(pinner, survey_at(survey, parameter)->id);
        }
    }
}

static void pin_arguments(Pinner *pinner, uint32_t parameter) {
    Survey *survey = pinner->survey;
    uint32_t position = survey->facts.items[parameter].position;
    uint32_t number = 0;
    for (; survey_at(survey, position)->opcode != SpvOpFunction; position--)
        number += survey_at(survey, position)->opcode == SpvOpFunctionParameter;
    for (uint32_t i = 0; i < survey->calls.count; i++) {
        const SpirvInstruction *call = survey_at(survey, survey->calls.items[i]);
        if (call->operands[0] == survey_at(survey, position)->id)
            pin(pinner, call->operands[number]);
    }
}

static void pin_results(Pinner *pinner, uint32_t function) {
    Survey *survey = pinner->survey;
    for (uint32_t i = survey->facts.items[function].position; survey_at(survey, i)->opcode != SpvOpFunctionEnd; i++)
        if (survey_at(survey, i)->opcode == SpvOpReturnValue)
            pin_operands(pinner, survey_at(survey, i));
}

static void follow_pins(Pinner *pinner) {
    Survey *survey = pinner->survey;
    while (pinner->pending.count) {
        uint32_t id = pinner->pending.items[--pinner->pending.count];
        SpirvInstruction *definition = spirv_definition(survey->module, id);
        if (survey->facts.items[id].root == id && survey_is_scratch(survey, id))
            pin_content(pinner, id);
        if (definition->opcode == SpvOpFunctionParameter)
            pin_arguments(pinner, id);
        else if (definition->opcode == SpvOpFunction)
            pin_results(pinner, id);
        else if (definition->opcode == SpvOpFunctionCall)
            pin(pinner, definition->operands[0]);
        else if ((pinner->flags & FACT_PINNED_FULLY) || !survey_is_guard(survey, definition))
            pin_operands(pinner, definition);
    }
}

static void pin_sensitive_operands(Pinner *pinner, SpirvInstruction *instruction) {
    const SpirvModule *module = pinner->survey->module;
    switch (family_of(instruction->opcode)) {
    case FAMILY_SHIFT:
    case FAMILY_DIVIDE: pin(pinner, instruction->operands[1]); break;
    case FAMILY_POINTER:
        for (uint32_t i = 1; i < instruction->count; i++)
            pin(pinner, instruction->operands[i]);
        break;
    case FAMILY_READ:
    case FAMILY_WRITE:
        if (instruction->opcode == SpvOpImageRead || instruction->opcode == SpvOpImageWrite)
            pin(pinner, instruction->operands[1]);
        break;
    case FAMILY_TOTAL:
        if (instruction->opcode == SpvOpBitcast && traits_pointer(module, instruction->id))
            pin_operands(pinner, instruction);
        break;
    case FAMILY_PARTIAL:
        if (instruction->opcode == SpvOpVectorExtractDynamic)
            pin(pinner, instruction->operands[1]);
        else if (instruction->opcode != SpvOpBitFieldUExtract && instruction->opcode != SpvOpBitFieldSExtract)
            pin_operands(pinner, instruction);
        else
            for (uint32_t i = 1; i < instruction->count; i++)
                pin(pinner, instruction->operands[i]);
        break;
    case FAMILY_UNKNOWN:
        if (instruction->opcode != SpvOpPhi && instruction->opcode != SpvOpFunctionCall &&
            !spirv_is_terminator(instruction->opcode) && !survey_extended(module, instruction))
            pin_operands(pinner, instruction);
        break;
    default: break;
    }
}

// Marks, in `inside`, the blocks from which the loop's header is reached again.
static void find_cycle(Survey *survey, uint32_t header, bool *inside) {
    Words pending = {0};
    memset(inside, 0, survey->blocks.count);
    inside[header] = true;
    vector_push(survey->module->arena, &pending, header);
    while (pending.count) {
        const Region *region = &survey->blocks.items[pending.items[--pending.count]];
        for (uint32_t i = 0; i < region->flow->predecessors.count; i++) {
            uint32_t block = region->base + region->flow->predecessors.items[i];
            if (!inside[block] && survey_dominates(survey, header, block)) {
                inside[block] = true;
                vector_push(survey->module->arena, &pending, block);
            }
        }
    }
}

static bool is_inside(const Survey *survey, const bool *inside, uint32_t id) {
    uint32_t block = survey->spots[survey->facts.items[id].position].block;
    return block != SPIRV_NO_BLOCK && inside[block];
}

// Whether the id is a sum with a constant; its other operand then replaces it.
static bool strip_step(const Survey *survey, uint32_t *id) {
    const SpirvInstruction *sum = traits_origin(survey->module, *id);
    if (sum->opcode != SpvOpIAdd || !is_constant(survey, sum->operands[1]))
        return false;
    *id = sum->operands[0];
    return true;
}

// Whether the value only ever moves by constant steps while the loop runs.
static bool is_counter(const Survey *survey, const bool *inside, uint32_t value) {
    strip_step(survey, &value);
    const SpirvInstruction *counter = traits_origin(survey->module, value);
    bool stepped = false;
    if (counter->opcode == SpvOpPhi) {
        for (uint32_t i = 0; i < counter->count; i += 2) {
            uint32_t source = counter->operands[i];
            stepped |= strip_step(survey, &source) && traits_origin(survey->module, source) == counter;
        }
        return stepped && counter->count == 4;
    }
    if (counter->opcode != SpvOpLoad || !survey_is_scratch(survey, counter->operands[0]))
        return false;
    for (uint32_t position = survey->code_start; position < survey->spot_count; position++) {
        const SpirvInstruction *store = survey_at(survey, position);
        if (store->opcode != SpvOpStore || store->operands[0] != counter->operands[0] ||
            !inside[survey->spots[position].block])
            continue;
        uint32_t source = store->operands[1];
        stepped = strip_step(survey, &source);
        if (!stepped)
            return false;
    }
    return stepped;
}

// Whether the branch stays in the loop only while a counter is below a bound that no new write can change.
static bool is_counted_exit(Survey *survey, const bool *inside, const SpirvInstruction *branch) {
    if (branch->opcode != SpvOpBranchConditional || !inside[survey_block_of(survey, branch->operands[1])])
        return false;
    const SpirvInstruction *test = traits_origin(survey->module, branch->operands[0]);
    if (test->opcode != SpvOpULessThan && test->opcode != SpvOpSLessThan)
        return false;
    const SpirvInstruction *bound = traits_origin(survey->module, test->operands[1]);
    bool steady = !is_inside(survey, inside, bound->id) ||
                  (bound->opcode == SpvOpLoad && survey_is_scratch(survey, bound->operands[0]));
    return steady && is_counter(survey, inside, test->operands[0]);
}

static bool is_exit(const Region *region, const bool *inside) {
    for (uint32_t i = 0; i < region->flow->successors.count; i++)
        if (!inside[region->base + region->flow->successors.items[i]])
            return true;
    return false;
}

static void protect_loop(Survey *survey, const bool *inside, Pinner *bounded, Pinner *exact) {
    bool counted = false;
    for (uint32_t block = 0; block < survey->blocks.count; block++) {
        const Region *region = &survey->blocks.items[block];
        Spot *end = &survey->spots[region->flow->last];
        if (inside[block] && is_exit(region, inside) && is_counted_exit(survey, inside, end->instruction)) {
            counted = end->fixed = true;
            pin_operands(bounded, end->instruction);
        }
    }
    for (uint32_t block = 0; block < survey->blocks.count; block++) {
        Region *region = &survey->blocks.items[block];
        if (!inside[block])
            continue;
        region->loop_depth++;
        survey->facts.items[region->function->id].flags |= FACT_LOOPS;
        if (counted)
            continue;
        region->fragile = true;
        for (uint32_t position = region->flow->first; position <= region->flow->last; position++)
            survey->spots[position].fixed = true;
        if (region->flow->successors.count > 1)
            pin_operands(exact, survey_at(survey, region->flow->last));
    }
}

// Whether the store is the last that the variable needs to be fully written.
static bool completes(Survey *survey, const SpirvInstruction *store, uint32_t variable) {
    const SpirvInstruction *chain = spirv_definition(survey->module, store->operands[0]);
    uint32_t parts = traits_part_count(survey->module, traits_pointer(survey->module, variable)->operands[1]);
    uint32_t part = 0;
    if (chain->id == variable)
        return true;
    if (chain->opcode != SpvOpAccessChain || chain->count != 2 || chain->operands[0] != variable || parts >= 32 ||
        !traits_literal(survey->module, chain->operands[1], &part) || part >= parts)
        return false;
    return (survey->facts.items[variable].written |= 1U << part) == (1U << parts) - 1;
}

// The entry point's prologue is what runs up to the last store that initializes a global variable, before any call or
// branch. No code is added there.
static void protect_prologue(Survey *survey) {
    const SpirvBlock *block = survey->blocks.items[survey->entry_block].flow;
    uint32_t end = 0;
    for (uint32_t position = block->first; position < block->last; position++) {
        const SpirvInstruction *store = survey_at(survey, position);
        if (store->opcode == SpvOpFunctionCall || spirv_is_atomic(store->opcode))
            break;
        uint32_t root = store->opcode == SpvOpStore ? survey->facts.items[store->operands[0]].root : 0;
        Facts *facts = &survey->facts.items[root];
        if (root && facts->position < survey->code_start && survey_is_scratch(survey, root) &&
            !(facts->flags & FACT_READY) && completes(survey, store, root)) {
            facts->flags |= FACT_READY;
            end = position;
        }
    }
    for (uint32_t position = block->first; position <= end; position++) {
        survey->spots[position].open = false;
        survey->spots[position].fixed = true;
    }
}

// A store is fixed unless its variable is surely initialized without it.
static void protect_store(Survey *survey, uint32_t position) {
    uint32_t pointer = survey_at(survey, position)->operands[0];
    uint32_t root = survey->facts.items[pointer].root;
    Facts *facts = &survey->facts.items[root];
    if (!root || !survey_is_scratch(survey, root) || (facts->flags & FACT_READY))
        return;
    if (facts->initializer && survey_precedes(survey, facts->initializer, position))
        return;
    survey->spots[position].fixed = true;
    if (!facts->initializer && pointer == root)
        facts->initializer = position;
    while (pointer != root) {
        survey->spots[survey->facts.items[pointer].position].fixed = true;
        pointer = spirv_definition(survey->module, pointer)->operands[0];
    }
}

static void protect_barriers(Survey *survey) {
    bool needed = false;
    survey->outputs_ready = true;
    for (uint32_t i = 0; i < survey->globals.count; i++) {
        uint32_t variable = survey->globals.items[i];
        SpvStorageClass storage = spirv_definition(survey->module, variable)->operands[0];
        bool ready = survey_has(survey, variable, FACT_READY);
        needed |= storage == SpvStorageClassWorkgroup && !ready;
        survey->outputs_ready &= storage != SpvStorageClassOutput || ready;
    }
    for (uint32_t position = survey->code_start; position < survey->spot_count; position++) {
        SpvOp opcode = survey_at(survey, position)->opcode;
        if (opcode == SpvOpBeginInvocationInterlockEXT || opcode == SpvOpEndInvocationInterlockEXT)
            survey->spots[position].fixed = true;
        if (opcode != SpvOpControlBarrier || !needed)
            continue;
        survey->spots[position].fixed = true;
        const Region *region = survey_region(survey, position);
        if (!survey->barrier && !region->depth && region->base == survey->entry_block)
            survey->barrier = position;
    }
}

static void summarize_functions(Survey *survey) {
    for (uint32_t position = survey->code_start; position < survey->spot_count; position++) {
        const Spot *spot = &survey->spots[position];
        const SpirvInstruction *instruction = spot->instruction;
        if (spot->block == SPIRV_NO_BLOCK)
            continue;
        uint32_t *flags = &survey->facts.items[survey_region(survey, position)->function->id].flags;
        if (survey_is_convergent(survey, instruction))
            *flags |= FACT_CONVERGENT | (spot->fixed ? FACT_HAS_FIXED : 0);
        if (!spot->fixed || !writes_through_first_operand(instruction->opcode))
            continue;
        uint32_t root = survey->facts.items[instruction->operands[0]].root;
        if (survey_is_scratch(survey, root) &&
            survey->spots[survey->facts.items[root].position].block == SPIRV_NO_BLOCK)
            *flags |= FACT_HAS_FIXED;
    }
}

static void follow_calls(Survey *survey) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < survey->calls.count; i++) {
            Spot *spot = &survey->spots[survey->calls.items[i]];
            const Region *region = &survey->blocks.items[spot->block];
            uint32_t *caller = &survey->facts.items[region->function->id].flags;
            uint32_t *callee = &survey->facts.items[spot->instruction->operands[0]].flags;
            uint32_t up = *callee & (FACT_CONVERGENT | FACT_LOOPS | FACT_HAS_FIXED);
            uint32_t down = (*caller & (FACT_IN_LOOP | FACT_FRAGILE)) | (region->loop_depth ? FACT_IN_LOOP : 0) |
                            (region->fragile ? FACT_FRAGILE : 0);
            changed |= (up & ~*caller) || (down & ~*callee);
            *caller |= up;
            *callee |= down;
            spot->fixed |= (up & FACT_HAS_FIXED) != 0;
        }
    }
    for (uint32_t block = 0; block < survey->blocks.count; block++) {
        Region *region = &survey->blocks.items[block];
        region->loop_depth += survey_has(survey, region->function->id, FACT_IN_LOOP);
        region->fragile |= survey_has(survey, region->function->id, FACT_FRAGILE);
    }
}

// Where a barrier is nested or can be skipped, the conditions that decide it must stay uniform.
static void protect_uniformity(Survey *survey, Pinner *exact) {
    if (!survey_has(survey, survey->entry, FACT_CONVERGENT))
        return;
    bool nested = survey->leaves_early;
    for (uint32_t position = survey->code_start; position < survey->spot_count; position++)
        nested |= survey->spots[position].block != SPIRV_NO_BLOCK && survey_region(survey, position)->depth &&
                  survey_is_convergent(survey, survey_at(survey, position));
    for (uint32_t block = 0; nested && block < survey->blocks.count; block++) {
        const Region *region = &survey->blocks.items[block];
        if (region->flow->successors.count > 1 && survey_has(survey, region->function->id, FACT_CONVERGENT)) {
            survey->spots[region->flow->last].fixed = true;
            pin_operands(exact, survey_at(survey, region->flow->last));
        }
    }
}

void survey_protect(Survey *survey) {
    Pinner bounded = {survey, FACT_PINNED};
    Pinner exact = {survey, FACT_PINNED | FACT_PINNED_FULLY};
    bool *inside = arena_array(survey->module->arena, bool, survey->blocks.count);
    protect_prologue(survey);
    protect_barriers(survey);
    for (uint32_t position = survey->code_start; position < survey->spot_count; position++) {
        if (survey->spots[position].block == SPIRV_NO_BLOCK)
            continue;
        SpirvInstruction *instruction = survey_at(survey, position);
        pin_sensitive_operands(&bounded, instruction);
        if (instruction->opcode == SpvOpStore) {
            protect_store(survey, position);
        } else if (instruction->opcode == SpvOpLoopMerge) {
            find_cycle(survey, survey->spots[position].block, inside);
            protect_loop(survey, inside, &bounded, &exact);
        }
    }
    follow_pins(&exact);
    follow_pins(&bounded);
    summarize_functions(survey);
    follow_calls(survey);
    protect_uniformity(survey, &exact);
    follow_pins(&exact);
}

// The second half of an analysis: what a module's definedness rests on.
//
// Pinning runs backwards from every operand that is not good for all values, through memory that the invocation owns
// and through calls. It stops at a guard such as `x & 3`, whose `x` stays free.
#include "fuzzers/mutate/analysis.h"

#include "fuzzers/mutate/signatures.h"
#include "spirv/grammar.h"

#include <spirv/unified1/GLSL.std.450.h>

typedef struct {
    Analysis *analysis;
    uint32_t flags; // what pin() adds
    Words pending;
} Pinner;

static bool is_constant(const Analysis *analysis, uint32_t id) {
    SpvOp opcode = spirv_definition(analysis->module, id)->opcode;
    return opcode == SpvOpConstant || opcode == SpvOpConstantComposite;
}

bool analysis_is_guard(const Analysis *analysis, const SpirvInstruction *instruction) {
    const Signature *signature = signature_of(analysis->module, instruction);
    uint32_t function = signature && signature->set == SET_STANDARD ? signature->number : 0;
    bool bounds =
        instruction->opcode == SpvOpBitwiseAnd || instruction->opcode == SpvOpUMod || function == GLSLstd450UMin ||
        (function == GLSLstd450NClamp && is_constant(analysis, instruction->operands[instruction->count - 2]));
    return bounds && is_constant(analysis, instruction->operands[instruction->count - 1]);
}

static void pin(Pinner *pinner, uint32_t id) {
    Analysis *analysis = pinner->analysis;
    Facts *facts = &analysis->facts.items[id];
    if ((facts->flags & pinner->flags) == pinner->flags || (facts->position < analysis->code_start && !facts->root))
        return;
    facts->flags |= pinner->flags;
    vector_push(analysis->module->arena, &pinner->pending, id);
}

static void pin_operands(Pinner *pinner, const SpirvInstruction *instruction) {
    SPIRV_FOR_EACH_ID (id, pinner->analysis->module, instruction)
        if (spirv_opcode_of(pinner->analysis->module, *id) != SpvOpLabel)
            pin(pinner, *id);
}

static bool writes_through_pointer(SpvOp opcode) {
    return opcode == SpvOpStore || opcode == SpvOpCopyMemory || spirv_is_atomic(opcode);
}

static void pin_content(Pinner *pinner, uint32_t variable) {
    Analysis *analysis = pinner->analysis;
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++) {
        SpirvInstruction *instruction = analysis_at(analysis, position);
        if (writes_through_pointer(instruction->opcode) &&
            analysis->facts.items[OPERAND(instruction, pointer)].root == variable) {
            analysis->points[position].fixed = true;
            pin_operands(pinner, instruction);
        }
        for (uint32_t i = 1; instruction->opcode == SpvOpFunctionCall && i < instruction->count; i++) {
            if (analysis->facts.items[instruction->operands[i]].root != variable)
                continue;
            analysis->points[position].fixed = true;
            uint32_t parameter = analysis->facts.items[OPERAND(instruction, function)].position;
            for (uint32_t seen = 0; seen < i;)
                seen += analysis_at(analysis, ++parameter)->opcode == SpvOpFunctionParameter;
            pin(pinner, analysis_at(analysis, parameter)->id);
        }
    }
}

static void pin_arguments(Pinner *pinner, uint32_t parameter) {
    Analysis *analysis = pinner->analysis;
    uint32_t function, number = analysis_parameter_number(analysis, parameter, &function);
    for (uint32_t i = 0; i < analysis->calls.count; i++) {
        const SpirvInstruction *call = analysis_at(analysis, analysis->calls.items[i]);
        if (OPERAND(call, function) == function)
            pin(pinner, call->operands[number]);
    }
}

static void pin_results(Pinner *pinner, uint32_t function) {
    Analysis *analysis = pinner->analysis;
    for (uint32_t i = analysis->facts.items[function].position; analysis_at(analysis, i)->opcode != SpvOpFunctionEnd;
         i++)
        if (analysis_at(analysis, i)->opcode == SpvOpReturnValue)
            pin_operands(pinner, analysis_at(analysis, i));
}

static void follow_pins(Pinner *pinner) {
    Analysis *analysis = pinner->analysis;
    while (pinner->pending.count) {
        uint32_t id = pinner->pending.items[--pinner->pending.count];
        SpirvInstruction *definition = spirv_definition(analysis->module, id);
        if (analysis->facts.items[id].root == id && analysis_is_scratch(analysis, id))
            pin_content(pinner, id);
        if (definition->opcode == SpvOpFunctionParameter)
            pin_arguments(pinner, id);
        else if (definition->opcode == SpvOpFunction)
            pin_results(pinner, id);
        else if (definition->opcode == SpvOpFunctionCall)
            pin(pinner, OPERAND(definition, function));
        else if ((pinner->flags & FACT_PINNED_FULLY) || !analysis_is_guard(analysis, definition))
            pin_operands(pinner, definition);
    }
}

static void pin_sensitive_operands(Pinner *pinner, SpirvInstruction *instruction) {
    const SpirvModule *module = pinner->analysis->module;
    const Signature *signature = signature_of(module, instruction);
    if (signature) {
        SPIRV_FOR_EACH_ID (id, module, instruction)
            if (!signature_is_free(signature, id - instruction->operands))
                pin(pinner, *id);
        return;
    }
    switch (family_of(instruction->opcode)) {
    case FAMILY_SHIFT: pin(pinner, OPERAND(instruction, shift)); break;
    case FAMILY_DIVIDE: pin(pinner, OPERAND(instruction, operand_2)); break;
    case FAMILY_POINTER:
        for (uint32_t i = 1; i < instruction->count; i++)
            pin(pinner, instruction->operands[i]);
        break;
    case FAMILY_IMAGE:
    case FAMILY_READ:
    case FAMILY_WRITE:
        // Coordinates, levels, samples and offsets, if they are integers.
        if (spirv_takes_image(instruction->opcode) || spirv_takes_sampled_image(instruction->opcode))
            SPIRV_FOR_EACH_ID (id, module, instruction)
                if (numeric_is_integer(numeric_of_value(module, *id)) &&
                    !(instruction->opcode == SpvOpImageWrite && id == &OPERAND(instruction, texel)))
                    pin(pinner, *id);
        break;
    case FAMILY_TOTAL:
        if (instruction->opcode == SpvOpBitcast && spirv_pointer_type(module, instruction->id))
            pin_operands(pinner, instruction);
        break;
    case FAMILY_PARTIAL:
        if (instruction->opcode == SpvOpVectorExtractDynamic)
            pin(pinner, OPERAND(instruction, index));
        else
            pin_operands(pinner, instruction);
        break;
    case FAMILY_UNKNOWN:
        if (instruction->opcode != SpvOpPhi && instruction->opcode != SpvOpFunctionCall &&
            !spirv_is_terminator(instruction->opcode))
            pin_operands(pinner, instruction);
        break;
    default: break;
    }
}

// Marks, in `inside`, the blocks from which the loop's header is reached again.
static void find_cycle(Analysis *analysis, uint32_t header, bool *inside) {
    Words pending = {0};
    memset(inside, 0, analysis->blocks.count);
    inside[header] = true;
    vector_push(analysis->module->arena, &pending, header);
    while (pending.count) {
        const Region *region = &analysis->blocks.items[pending.items[--pending.count]];
        for (uint32_t i = 0; i < region->flow->predecessors.count; i++) {
            uint32_t block = region->base + region->flow->predecessors.items[i];
            if (!inside[block] && analysis_dominates(analysis, header, block)) {
                inside[block] = true;
                vector_push(analysis->module->arena, &pending, block);
            }
        }
    }
}

static bool is_inside(const Analysis *analysis, const bool *inside, uint32_t id) {
    uint32_t block = analysis->points[analysis->facts.items[id].position].block;
    return block != SPIRV_NO_BLOCK && inside[block];
}

// Whether the id is a sum with a constant; its other operand then replaces it.
static bool strip_step(const Analysis *analysis, uint32_t *id) {
    const SpirvInstruction *sum = spirv_origin(analysis->module, *id);
    if (sum->opcode != SpvOpIAdd || !is_constant(analysis, OPERAND(sum, operand_2)))
        return false;
    *id = OPERAND(sum, operand_1);
    return true;
}

// Whether the value only ever moves by constant steps while the loop runs.
static bool is_counter(const Analysis *analysis, const bool *inside, uint32_t value) {
    strip_step(analysis, &value);
    const SpirvInstruction *counter = spirv_origin(analysis->module, value);
    bool stepped = false;
    if (counter->opcode == SpvOpPhi) {
        for (uint32_t i = 0; i < counter->count; i += 2) {
            uint32_t source = counter->operands[i];
            stepped |= strip_step(analysis, &source) && spirv_origin(analysis->module, source) == counter;
        }
        return stepped && counter->count == 4;
    }
    if (counter->opcode != SpvOpLoad || !analysis_is_scratch(analysis, OPERAND(counter, pointer)))
        return false;
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++) {
        const SpirvInstruction *store = analysis_at(analysis, position);
        if (store->opcode != SpvOpStore || OPERAND(store, pointer) != OPERAND(counter, pointer) ||
            !inside[analysis->points[position].block])
            continue;
        uint32_t source = OPERAND(store, object);
        stepped = strip_step(analysis, &source);
        if (!stepped)
            return false;
    }
    return stepped;
}

// Whether the branch stays in the loop only while a counter is below a bound that no new write can change.
static bool is_counted_exit(Analysis *analysis, const bool *inside, const SpirvInstruction *branch) {
    if (branch->opcode != SpvOpBranchConditional || !inside[analysis_block_of(analysis, OPERAND(branch, true_label))])
        return false;
    const SpirvInstruction *test = spirv_origin(analysis->module, OPERAND(branch, condition));
    if (test->opcode != SpvOpULessThan && test->opcode != SpvOpSLessThan)
        return false;
    const SpirvInstruction *bound = spirv_origin(analysis->module, OPERAND(test, operand_2));
    bool steady = !is_inside(analysis, inside, bound->id) ||
                  (bound->opcode == SpvOpLoad && analysis_is_scratch(analysis, OPERAND(bound, pointer)));
    return steady && is_counter(analysis, inside, OPERAND(test, operand_1));
}

static bool is_exit(const Region *region, const bool *inside) {
    for (uint32_t i = 0; i < region->flow->successors.count; i++)
        if (!inside[region->base + region->flow->successors.items[i]])
            return true;
    return false;
}

static void protect_loop(Analysis *analysis, const bool *inside, Pinner *bounded, Pinner *exact) {
    bool counted = false;
    for (uint32_t block = 0; block < analysis->blocks.count; block++) {
        const Region *region = &analysis->blocks.items[block];
        Point *end = &analysis->points[region->flow->last];
        if (inside[block] && is_exit(region, inside) && is_counted_exit(analysis, inside, end->instruction)) {
            counted = end->fixed = true;
            pin_operands(bounded, end->instruction);
        }
    }
    for (uint32_t block = 0; block < analysis->blocks.count; block++) {
        Region *region = &analysis->blocks.items[block];
        if (!inside[block])
            continue;
        region->loop_depth++;
        analysis->facts.items[region->function->id].flags |= FACT_LOOPS;
        if (counted)
            continue;
        region->in_spin_loop = true;
        for (uint32_t position = region->flow->first; position <= region->flow->last; position++)
            analysis->points[position].fixed = true;
        if (region->flow->successors.count > 1)
            pin_operands(exact, analysis_at(analysis, region->flow->last));
    }
}

enum { SLOT_LIMIT = 64 };

// Its scalars and vectors; SLOT_LIMIT or more if there are too many to follow.
static uint64_t count_slots(const SpirvModule *module, uint32_t type) {
    if (!spirv_part_type(module, type, 0) || spirv_opcode_of(module, type) == SpvOpTypeVector)
        return 1;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < spirv_part_count(module, type) && sum < SLOT_LIMIT; i++)
        sum += count_slots(module, spirv_part_type(module, type, i));
    return sum ? sum : SLOT_LIMIT;
}

// Whether the store is the last that the variable needs to be fully written.
static bool completes(Analysis *analysis, const SpirvInstruction *store, uint32_t variable) {
    const SpirvInstruction *chain = spirv_definition(analysis->module, OPERAND(store, pointer));
    if (chain->id == variable)
        return true;
    // An invocation has only its own element of an output for each vertex.
    bool is_arrayed = analysis_is_arrayed(analysis, variable);
    if (chain->opcode != SpvOpAccessChain || OPERAND(chain, base) != variable || chain->count < 2 ||
        (is_arrayed && !analysis_is_own_index(analysis, OPERAND(chain, indexes))))
        return false;
    uint32_t first = 1 + is_arrayed, whole = spirv_indexed_type(analysis->module, chain, first), type = whole;
    uint64_t start = 0, all = count_slots(analysis->module, whole);
    for (uint32_t i = first; i < chain->count; i++) {
        uint64_t parts = spirv_part_count(analysis->module, type);
        uint64_t part = spirv_constant_or(analysis->module, chain->operands[i], parts);
        if (part >= parts || all >= SLOT_LIMIT || spirv_opcode_of(analysis->module, type) == SpvOpTypeVector)
            return false;
        for (uint32_t before = 0; before < part; before++)
            start += count_slots(analysis->module, spirv_part_type(analysis->module, type, before));
        type = spirv_part_type(analysis->module, type, part);
    }
    if (type == whole)
        return true;
    uint64_t *written = &analysis->facts.items[variable].written;
    *written |= (((uint64_t)1 << count_slots(analysis->module, type)) - 1) << start;
    return *written == ((uint64_t)1 << all) - 1;
}

static bool gives_each_an_output(const Analysis *analysis, const SpirvInstruction *sizes) {
    const SpirvInstruction *mode = analysis_mode(analysis, SpvExecutionModeLocalSize);
    const uint32_t *size = mode ? &OPERAND(mode, parameter) : NULL;
    uint64_t invocations = size ? (uint64_t)size[0] * size[1] * size[2] : UINT64_MAX;
    return spirv_constant_or(analysis->module, OPERAND(sizes, vertex_count), 0) >= invocations &&
           spirv_constant_or(analysis->module, OPERAND(sizes, primitive_count), 0) >= invocations;
}

// The entry point's prologue is what runs up to the last store that initializes a global variable, before any call or
// branch. No code is added there.
static void protect_prologue(Analysis *analysis) {
    const SpirvBlock *block = analysis->blocks.items[analysis->entry_block].flow;
    uint32_t end = 0;
    for (uint32_t position = block->first; position < block->last; position++) {
        const SpirvInstruction *store = analysis_at(analysis, position);
        if (store->opcode == SpvOpFunctionCall || spirv_is_atomic(store->opcode))
            break;
        if (store->opcode == SpvOpSetMeshOutputsEXT) {
            analysis->mesh_sizes = gives_each_an_output(analysis, store) ? analysis_at(analysis, position) : NULL;
            end = position;
        }
        uint32_t root = store->opcode == SpvOpStore ? analysis->facts.items[OPERAND(store, pointer)].root : 0;
        Facts *facts = &analysis->facts.items[root];
        if (root && facts->position < analysis->code_start && analysis_is_scratch(analysis, root) &&
            !(facts->flags & FACT_READY) && completes(analysis, store, root)) {
            facts->flags |= FACT_READY;
            end = position;
        }
    }
    for (uint32_t position = block->first; position <= end; position++) {
        analysis->points[position].open = false;
        analysis->points[position].fixed = true;
    }
}

// A store is fixed unless its variable is surely initialized without it.
static void protect_store(Analysis *analysis, uint32_t position) {
    uint32_t pointer = OPERAND(analysis_at(analysis, position), pointer);
    uint32_t root = analysis->facts.items[pointer].root;
    Facts *facts = &analysis->facts.items[root];
    if (!root || !analysis_is_scratch(analysis, root) || (facts->flags & FACT_READY))
        return;
    if (facts->initializer && analysis_precedes(analysis, facts->initializer, position))
        return;
    analysis->points[position].fixed = true;
    if (!facts->initializer && pointer == root)
        facts->initializer = position;
    while (pointer != root) {
        analysis->points[analysis->facts.items[pointer].position].fixed = true;
        pointer = OPERAND(spirv_definition(analysis->module, pointer), base);
    }
}

static void protect_barriers(Analysis *analysis) {
    bool needed = false;
    analysis->outputs_ready = true;
    for (uint32_t i = 0; i < analysis->globals.count; i++) {
        uint32_t variable = analysis->globals.items[i];
        SpvStorageClass storage = OPERAND(spirv_definition(analysis->module, variable), storage_class);
        bool ready = analysis_has(analysis, variable, FACT_READY);
        needed |= storage == SpvStorageClassWorkgroup && !ready;
        analysis->outputs_ready &= storage != SpvStorageClassOutput || ready;
    }
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++) {
        SpvOp opcode = analysis_at(analysis, position)->opcode;
        if (opcode == SpvOpBeginInvocationInterlockEXT || opcode == SpvOpEndInvocationInterlockEXT)
            analysis->points[position].fixed = true;
        if (opcode != SpvOpControlBarrier || !needed)
            continue;
        analysis->points[position].fixed = true;
        const Region *region = analysis_region(analysis, position);
        if (!analysis->barrier && !region->depth && region->base == analysis->entry_block)
            analysis->barrier = position;
    }
}

static void summarize_functions(Analysis *analysis) {
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++) {
        const Point *point = &analysis->points[position];
        const SpirvInstruction *instruction = point->instruction;
        if (point->block == SPIRV_NO_BLOCK)
            continue;
        uint32_t *flags = &analysis->facts.items[analysis_region(analysis, position)->function->id].flags;
        if (analysis_is_convergent(analysis, instruction))
            *flags |= FACT_CONVERGENT | (point->fixed ? FACT_HAS_FIXED : 0);
        if (!point->fixed || !writes_through_pointer(instruction->opcode))
            continue;
        uint32_t root = analysis->facts.items[OPERAND(instruction, pointer)].root;
        if (analysis_is_scratch(analysis, root) &&
            analysis->points[analysis->facts.items[root].position].block == SPIRV_NO_BLOCK)
            *flags |= FACT_HAS_FIXED;
    }
}

static void follow_calls(Analysis *analysis) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < analysis->calls.count; i++) {
            Point *point = &analysis->points[analysis->calls.items[i]];
            const Region *region = &analysis->blocks.items[point->block];
            uint32_t *caller = &analysis->facts.items[region->function->id].flags;
            uint32_t *callee = &analysis->facts.items[OPERAND(point->instruction, function)].flags;
            uint32_t up = *callee & (FACT_CONVERGENT | FACT_LOOPS | FACT_HAS_FIXED);
            uint32_t down = (*caller & (FACT_IN_LOOP | FACT_IN_SPIN_LOOP)) | (region->loop_depth ? FACT_IN_LOOP : 0) |
                            (region->in_spin_loop ? FACT_IN_SPIN_LOOP : 0);
            changed |= (up & ~*caller) || (down & ~*callee);
            *caller |= up;
            *callee |= down;
            point->fixed |= (up & FACT_HAS_FIXED) != 0;
        }
    }
    for (uint32_t block = 0; block < analysis->blocks.count; block++) {
        Region *region = &analysis->blocks.items[block];
        region->loop_depth += analysis_has(analysis, region->function->id, FACT_IN_LOOP);
        region->in_spin_loop |= analysis_has(analysis, region->function->id, FACT_IN_SPIN_LOOP);
    }
}

// Where a barrier is nested or can be skipped, the conditions that decide it must stay uniform.
static void protect_uniformity(Analysis *analysis, Pinner *exact) {
    if (!analysis_has(analysis, analysis->entry, FACT_CONVERGENT))
        return;
    bool nested = analysis->leaves_early;
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++)
        nested |= analysis->points[position].block != SPIRV_NO_BLOCK && analysis_region(analysis, position)->depth &&
                  analysis_is_convergent(analysis, analysis_at(analysis, position));
    for (uint32_t block = 0; nested && block < analysis->blocks.count; block++) {
        const Region *region = &analysis->blocks.items[block];
        if (region->flow->successors.count > 1 && analysis_has(analysis, region->function->id, FACT_CONVERGENT)) {
            analysis->points[region->flow->last].fixed = true;
            pin_operands(exact, analysis_at(analysis, region->flow->last));
        }
    }
}

// What a ray query may be asked depends on its state, which the branches around the question have tested.
static void protect_ray_query(Analysis *analysis, uint32_t position, Pinner *exact) {
    const SpirvInstruction *user = analysis_at(analysis, position);
    if (!HAS_OPERAND(user, ray_query))
        return;
    analysis->points[position].fixed = true;
    for (uint32_t header = analysis_region(analysis, position)->parent; header != SPIRV_NO_BLOCK;
         header = analysis->blocks.items[header].parent) {
        Point *branch = &analysis->points[analysis->blocks.items[header].flow->last];
        branch->fixed = true;
        pin_operands(exact, branch->instruction);
    }
}

void analysis_protect(Analysis *analysis) {
    Pinner bounded = {analysis, FACT_PINNED};
    Pinner exact = {analysis, FACT_PINNED | FACT_PINNED_FULLY};
    bool *inside = arena_array(analysis->module->arena, bool, analysis->blocks.count);
    protect_prologue(analysis);
    protect_barriers(analysis);
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++) {
        if (analysis->points[position].block == SPIRV_NO_BLOCK)
            continue;
        SpirvInstruction *instruction = analysis_at(analysis, position);
        pin_sensitive_operands(&bounded, instruction);
        protect_ray_query(analysis, position, &exact);
        if (instruction->opcode == SpvOpStore) {
            protect_store(analysis, position);
        } else if (instruction->opcode == SpvOpLoopMerge) {
            find_cycle(analysis, analysis->points[position].block, inside);
            protect_loop(analysis, inside, &bounded, &exact);
        }
    }
    follow_pins(&exact);
    follow_pins(&bounded);
    summarize_functions(analysis);
    follow_calls(analysis);
    protect_uniformity(analysis, &exact);
    follow_pins(&exact);
}

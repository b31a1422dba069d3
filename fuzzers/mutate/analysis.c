// The first half of an analysis: definitions and uses, the nesting of constructs, and the places where code may go.
#include "fuzzers/mutate/analysis.h"

#include "fuzzers/mutate/signatures.h"
#include "spirv/grammar.h"

Facts *analysis_facts(Analysis *analysis, uint32_t id) {
    if (id >= analysis->facts.count) {
        vector_reserve(analysis->module->arena, &analysis->facts, id + 1);
        analysis->facts.count = id + 1;
    }
    return &analysis->facts.items[id];
}

static void note_decoration(Analysis *analysis, const SpirvInstruction *it) {
    Facts *facts = analysis_facts(analysis, OPERAND(it, target));
    SpvDecoration decoration = OPERAND(it, decoration);
    SpvBuiltIn built_in = decoration == SpvDecorationBuiltIn ? OPERAND(it, parameter) : SpvBuiltInMax;
    // A mesh's indices must stay below its number of vertices.
    if (decoration == SpvDecorationNonWritable ||
        (built_in >= SpvBuiltInPrimitivePointIndicesEXT && built_in <= SpvBuiltInPrimitiveTriangleIndicesEXT))
        facts->flags |= FACT_NON_WRITABLE;
    else if (decoration == SpvDecorationNonReadable)
        facts->flags |= FACT_NON_READABLE;
    else if (decoration == SpvDecorationBufferBlock)
        facts->flags |= FACT_BUFFER_BLOCK;
    else if (decoration == SpvDecorationPatch || built_in == SpvBuiltInTessLevelOuter ||
             built_in == SpvBuiltInTessLevelInner)
        facts->flags |= FACT_PATCH;
}

// A block may declare distances that its module has no capability to use.
static bool is_disabled(const SpirvModule *module, const SpirvInstruction *it) {
    SpvBuiltIn built_in = OPERAND(it, decoration) == SpvDecorationBuiltIn ? OPERAND(it, parameter) : SpvBuiltInMax;
    SpvCapability capability =
        built_in == SpvBuiltInClipDistance ? SpvCapabilityClipDistance : SpvCapabilityCullDistance;
    return (built_in == SpvBuiltInClipDistance || built_in == SpvBuiltInCullDistance) &&
           !spirv_find_global(module, SpvOpCapability, SPIRV_WORDS(capability));
}

static void note_member_decoration(Analysis *analysis, const SpirvInstruction *it) {
    Facts *facts = analysis_facts(analysis, OPERAND(it, target));
    SpvDecoration decoration = OPERAND(it, decoration);
    uint32_t bit = OPERAND(it, member) < 32 ? 1U << OPERAND(it, member) : 0;
    if (decoration == SpvDecorationNonWritable || is_disabled(analysis->module, it))
        facts->non_writable |= bit;
    if (decoration == SpvDecorationNonReadable || is_disabled(analysis->module, it))
        facts->non_readable |= bit;
    if (decoration == SpvDecorationPatch)
        facts->flags |= FACT_PATCH;
}

void analysis_note(Analysis *analysis, const SpirvInstruction *instruction) {
    analysis->features |= features_of(analysis->module, instruction);
    switch (instruction->opcode) {
    case SpvOpDecorate: note_decoration(analysis, instruction); break;
    case SpvOpMemberDecorate: note_member_decoration(analysis, instruction); break;
    case SpvOpVariable:
        if (OPERAND(instruction, storage_class) != SpvStorageClassFunction)
            vector_push(analysis->module->arena, &analysis->globals, instruction->id);
        if (HAS_OPERAND(instruction, initializer))
            analysis_facts(analysis, instruction->id)->flags |= FACT_READY;
        analysis_facts(analysis, instruction->id)->root = instruction->id;
        break;
    case SpvOpFunctionParameter:
        if (spirv_pointer_type(analysis->module, instruction->id))
            analysis_facts(analysis, instruction->id)->root = instruction->id;
        break;
    default:
        if (spirv_is_derivation(instruction->opcode)) {
            uint32_t root = analysis_facts(analysis, OPERAND(instruction, base))->root;
            analysis_facts(analysis, instruction->id)->root = root;
        }
    }
}

uint32_t analysis_parameter_number(const Analysis *analysis, uint32_t parameter, uint32_t *function) {
    uint32_t position = analysis->facts.items[parameter].position, number = 0;
    for (; analysis_at(analysis, position)->opcode != SpvOpFunction; position--)
        number += analysis_at(analysis, position)->opcode == SpvOpFunctionParameter;
    *function = analysis_at(analysis, position)->id;
    return number;
}

uint32_t analysis_block_of(Analysis *analysis, uint32_t label) {
    return analysis->points[analysis_facts(analysis, label)->position].block;
}

bool analysis_dominates(const Analysis *analysis, uint32_t dominator, uint32_t block) {
    while (block != SPIRV_NO_BLOCK && block > dominator) // a block comes after its dominators
        block = analysis->blocks.items[block].dominator;
    return block == dominator;
}

bool analysis_precedes(const Analysis *analysis, uint32_t earlier, uint32_t later) {
    if (earlier >= later)
        return false;
    if (earlier < analysis->code_start)
        return true;
    if (analysis->points[earlier].block == SPIRV_NO_BLOCK) // a parameter
        return earlier > analysis_region(analysis, later)->function->first;
    return analysis_dominates(analysis, analysis->points[earlier].block, analysis->points[later].block);
}

bool analysis_is_scratch(const Analysis *analysis, uint32_t variable) {
    return spirv_starts_undefined(spirv_storage_class(analysis->module, variable));
}

bool analysis_is_arrayed(Analysis *analysis, uint32_t variable) {
    const SpirvModule *module = analysis->module;
    SpvStorageClass storage = spirv_storage_class(module, variable);
    SpvExecutionModel other =
        storage == SpvStorageClassInput ? SpvExecutionModelTessellationEvaluation : SpvExecutionModelMeshEXT;
    return (analysis->stage == SpvExecutionModelTessellationControl || analysis->stage == other) &&
           (storage == SpvStorageClassInput || storage == SpvStorageClassOutput) &&
           spirv_opcode_of(module, variable) == SpvOpVariable &&
           spirv_pointee_type(module, variable)->opcode == SpvOpTypeArray &&
           !analysis_has(analysis, variable, FACT_PATCH) &&
           !analysis_has(analysis, spirv_without_arrays(module, spirv_pointee(module, variable))->id, FACT_PATCH);
}

bool analysis_is_own_index(const Analysis *analysis, uint32_t value) {
    const SpirvInstruction *load = spirv_origin(analysis->module, value);
    uint32_t built_in = 0;
    return load->opcode == SpvOpLoad &&
           spirv_decoration(analysis->module, OPERAND(load, pointer), SpvDecorationBuiltIn, &built_in) &&
           (built_in == SpvBuiltInInvocationId || (built_in == SpvBuiltInLocalInvocationIndex && analysis->mesh_sizes));
}

const SpirvInstruction *analysis_mode(const Analysis *analysis, SpvExecutionMode mode) {
    return spirv_find_global(analysis->module, SpvOpExecutionMode, SPIRV_WORDS(analysis->entry, mode));
}

bool analysis_is_convergent(Analysis *analysis, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpControlBarrier:
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT:
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjDrefImplicitLod:
    case SpvOpImageQueryLod: return true;
    case SpvOpFunctionCall: return analysis_has(analysis, OPERAND(instruction, function), FACT_CONVERGENT);
    default: {
        const Signature *signature = signature_of(analysis->module, instruction);
        return signature && (signature->domain & DOMAIN_TOGETHER);
    }
    }
}

static void read_definitions(Analysis *analysis) {
    const SpirvModule *module = analysis->module;
    analysis->point_count = module->instructions.count;
    analysis->points = arena_array(module->arena, Point, analysis->point_count);
    analysis_facts(analysis, module->definitions.count + 32);
    for (uint32_t i = 0; i < analysis->point_count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        analysis->points[i] = (Point){instruction, SPIRV_NO_BLOCK};
        if (instruction->id)
            analysis->facts.items[instruction->id].position = i;
        analysis_note(analysis, instruction);
        if (instruction->opcode == SpvOpFunction && !analysis->code_start) {
            analysis->code_start = i;
        } else if (instruction->opcode == SpvOpMemoryModel) {
            analysis->vulkan_memory_model = OPERAND(instruction, memory_model) == SpvMemoryModelVulkan;
        } else if (instruction->opcode == SpvOpEntryPoint) {
            analysis->stage = analysis->entry ? SpvExecutionModelMax : OPERAND(instruction, execution_model);
            analysis->entry = analysis->entry ? analysis->entry : OPERAND(instruction, entry_point);
        }
    }
}

static void read_blocks(Analysis *analysis) {
    Arena *arena = analysis->module->arena;
    SpirvFunctions functions = spirv_functions(arena, analysis->module);
    for (uint32_t i = 0; i < functions.count; i++) {
        const SpirvFunction *function = &functions.items[i];
        uint32_t base = analysis->blocks.count;
        if (function->id == analysis->entry)
            analysis->entry_block = base;
        vector_reserve(arena, &analysis->blocks, base + function->blocks.count);
        for (uint32_t j = 0; j < function->blocks.count; j++) {
            const SpirvBlock *flow = &function->blocks.items[j];
            uint32_t dominator = flow->dominator == SPIRV_NO_BLOCK ? SPIRV_NO_BLOCK : base + flow->dominator;
            analysis->blocks.items[analysis->blocks.count++] =
                (Region){function, flow, base, dominator, SPIRV_NO_BLOCK, SPIRV_NO_BLOCK, SPIRV_NO_BLOCK};
            for (uint32_t position = flow->first; position <= flow->last; position++)
                analysis->points[position].block = base + j;
        }
    }
}

// The block's construct follows from its dominator's, unless it is the merge block or continue target of one.
static void find_parent(Analysis *analysis, uint32_t block) {
    Region *blocks = analysis->blocks.items;
    Region *region = &blocks[block];
    if (region->dominator == SPIRV_NO_BLOCK)
        return;
    const Region *dominator = &blocks[region->dominator];
    region->parent = dominator->merge != SPIRV_NO_BLOCK ? region->dominator : dominator->parent;
    region->in_continue = dominator->in_continue;
    for (uint32_t header = region->parent; header != SPIRV_NO_BLOCK; header = blocks[header].parent) {
        if (blocks[header].continue_target == block) {
            region->parent = header;
            region->in_continue = true;
        } else if (blocks[header].merge == block) {
            region->parent = blocks[header].parent;
            region->in_continue = blocks[header].in_continue;
        }
    }
    region->depth = region->parent == SPIRV_NO_BLOCK ? 0 : blocks[region->parent].depth + 1;
}

static void read_constructs(Analysis *analysis) {
    for (uint32_t block = 0; block < analysis->blocks.count; block++) {
        Region *region = &analysis->blocks.items[block];
        const SpirvInstruction *merge = analysis_at(analysis, region->flow->last - 1);
        if (spirv_is_merge(merge->opcode))
            region->merge = analysis_block_of(analysis, OPERAND(merge, merge_block));
        if (merge->opcode == SpvOpLoopMerge)
            region->continue_target = analysis_block_of(analysis, OPERAND(merge, continue_target));
        find_parent(analysis, block);
        SpvOp end = analysis_at(analysis, region->flow->last)->opcode;
        analysis->leaves_early |= end == SpvOpKill || end == SpvOpTerminateInvocation ||
                                  (end == SpvOpReturn && region->depth && region->function->id == analysis->entry);
    }
}

static void note_use(Analysis *analysis, uint32_t position, const uint32_t *id) {
    const Point *point = &analysis->points[position];
    Facts *facts = &analysis->facts.items[*id];
    facts->last_use = position;
    if (analysis->points[facts->position].block != point->block || point->instruction->opcode == SpvOpPhi)
        facts->flags |= FACT_ESCAPES;
    if (!facts->root)
        return;
    Facts *root = &analysis->facts.items[facts->root];
    if (point->instruction->opcode == SpvOpFunctionCall)
        root->flags |= FACT_PASSED;
    bool derives = analysis->facts.items[point->instruction->id].root != 0;
    if (!derives && !(point->instruction->opcode == SpvOpStore && id == &OPERAND(point->instruction, pointer))) {
        root->first_read = root->first_read ? root->first_read : position;
        root->last_read = position;
    }
}

static void read_uses(Analysis *analysis) {
    Arena *arena = analysis->module->arena;
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++) {
        SpirvInstruction *instruction = analysis_at(analysis, position);
        if (analysis->points[position].block == SPIRV_NO_BLOCK)
            continue;
        SPIRV_FOR_EACH_ID (id, analysis->module, instruction)
            note_use(analysis, position, id);
        if (instruction->opcode == SpvOpFunctionCall)
            vector_push(arena, &analysis->calls, position);
    }
}

// Code may go after a block's phis and variables and before its merge instruction, but not between an
// OpSampledImage and its uses, which must share a block.
static void open_block(Analysis *analysis, const Region *region) {
    uint32_t last = region->flow->last - (region->merge != SPIRV_NO_BLOCK);
    uint32_t closed_until = 0;
    for (uint32_t position = region->flow->first; position <= last; position++) {
        SpvOp opcode = analysis_at(analysis, position)->opcode;
        if (opcode == SpvOpLabel || opcode == SpvOpPhi || opcode == SpvOpVariable)
            closed_until = position;
    }
    for (uint32_t position = closed_until + 1; position <= last; position++) {
        const SpirvInstruction *instruction = analysis_at(analysis, position);
        analysis->points[position].open = position > closed_until;
        uint32_t last_use = analysis->facts.items[instruction->id].last_use;
        if (instruction->opcode == SpvOpSampledImage && last_use > closed_until)
            closed_until = last_use;
    }
}

static void list_positions(Analysis *analysis) {
    Arena *arena = analysis->module->arena;
    vector_reserve(arena, &analysis->open, analysis->point_count - analysis->code_start);
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++) {
        if (!analysis->points[position].open)
            continue;
        SpvOp opcode = analysis_at(analysis, position)->opcode;
        Family family = family_of(opcode);
        bool atomic = spirv_is_atomic(opcode);
        vector_push(arena, &analysis->open, position);
        if (atomic)
            vector_push(arena, &analysis->atomics, position);
        if (atomic || family == FAMILY_WRITE || family == FAMILY_BARRIER || opcode == SpvOpFunctionCall ||
            opcode == SpvOpDemoteToHelperInvocation || opcode == SpvOpAssumeTrueKHR)
            vector_push(arena, &analysis->effects, position);
    }
}

void analysis_run(Analysis *analysis, SpirvModule *module) {
    *analysis = (Analysis){module};
    read_definitions(analysis);
    read_blocks(analysis);
    read_constructs(analysis);
    read_uses(analysis);
    for (uint32_t block = 0; block < analysis->blocks.count; block++)
        if (analysis->blocks.items[block].flow->reachable)
            open_block(analysis, &analysis->blocks.items[block]);
    analysis_protect(analysis);
    list_positions(analysis);
}

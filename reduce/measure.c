#include "reduce/measure.h"

#include "reduce/query.h"
#include "reduce/reduce.h"
#include "reduce/variants.h"
#include "spirv/grammar.h"

// Each weight is above all that the variation which removes it can add.
enum { PER_TYPE = 1 << 8, PER_SHAPE = 1 << 9, PER_BUFFER = 1 << 13, PER_OPERATION = 1 << 14, PER_FEATURE = 1 << 18 };

static uint64_t rarity_of(const SpirvModule *module, const SpirvInstruction *instruction) {
    const uint32_t *operands = instruction->operands;
    if (spirv_is_atomic(instruction->opcode)) {
        SpvStorageClass storage = query_storage(module, operands[0]);
        bool ordinary = storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform;
        return 1 + variant_atomic_index(instruction->opcode) + (ordinary ? 0 : PER_FEATURE);
    }
    switch (instruction->opcode) {
    case SpvOpTypeInt: return operands[0] == 32 && !operands[1] ? 0 : PER_TYPE;
    case SpvOpTypeFloat: return 2 * PER_TYPE;
    case SpvOpTypeImage: return variant_shape_index(instruction) * PER_SHAPE;
    case SpvOpVariable:
        if (operands[0] == SpvStorageClassFunction)
            return 2 * PER_BUFFER;
        return operands[0] == SpvStorageClassStorageBuffer ? PER_BUFFER : PER_FEATURE;
    case SpvOpEntryPoint: return operands[0] == SpvExecutionModelGLCompute ? 0 : PER_FEATURE;
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpFunctionCall:
    case SpvOpLoopMerge: return PER_FEATURE;
    default: return 0;
    }
}

static uint64_t complexity_of(const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpBranchConditional:
    case SpvOpSwitch: return 4 * PER_OPERATION;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpFunction:
    case SpvOpVariable: return 0;
    case SpvOpImageWrite:
    case SpvOpAtomicStore:
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier: return 2 * PER_OPERATION;
    default: return spirv_is_atomic(instruction->opcode) ? 2 * PER_OPERATION : instruction->type ? PER_OPERATION : 0;
    }
}

static uint64_t magnitude(uint64_t number) {
    return number <= 4 ? number : 4 + (uint64_t)__builtin_popcountll(number);
}

// Constants are plainer than computed values, and small ones than large.
static uint64_t operand_weight(const SpirvModule *module, uint32_t id) {
    uint64_t bits;
    if (query_constant(module, id, &bits))
        return magnitude(bits);
    return query_opcode(module, id) == SpvOpConstantComposite ? 16 : 128;
}

// An atomic that adds 0 leaves no trace of where or when it ran, so 1 makes the better repro.
static bool has_zero_operand(const SpirvModule *module, const SpirvInstruction *instruction) {
    uint32_t operand = instruction->opcode == SpvOpAtomicCompareExchange ? 4 : 3;
    uint64_t bits;
    return spirv_is_atomic(instruction->opcode) && operand < instruction->count &&
           query_constant(module, instruction->operands[operand], &bits) && !bits;
}

static uint64_t name_weight(const char *name) {
    size_t length = strlen(name);
    return 2 * length - (length == 1 && name[0] >= 'a' && name[0] <= 'z');
}

static uint64_t detail_of(const SpirvModule *module, SpirvInstruction *instruction, IdSlots *slots) {
    uint64_t weight = 256 * (uint64_t)instruction->count;
    switch (instruction->opcode) {
    case SpvOpName: return name_weight(spirv_string(instruction, 1));
    case SpvOpMemberName: return name_weight(spirv_string(instruction, 2));
    case SpvOpEntryPoint: return strcmp(spirv_string(instruction, 2), "main") != 0;
    case SpvOpSourceExtension: return 0;
    case SpvOpConstant: return weight + magnitude(instruction->operands[0]);
    case SpvOpSpecConstant: return weight + 8192 + magnitude(instruction->operands[0]);
    case SpvOpInBoundsAccessChain: weight++; break;
    default: break;
    }
    weight += has_zero_operand(module, instruction) ? 2 : 0;
    query_id_slots(module, instruction, slots);
    for (uint32_t i = 0, next = 0; i < instruction->count; i++) {
        bool is_id = next < slots->count && slots->items[next] == &instruction->operands[i];
        next += is_id;
        weight += is_id ? operand_weight(module, instruction->operands[i]) : instruction->operands[i];
    }
    return weight;
}

static bool is_vertex_entry(const SpirvInstruction *instruction) {
    return instruction->opcode == SpvOpEntryPoint && instruction->operands[0] == SpvExecutionModelVertex;
}

Measure measure_module(Arena *arena, const SpirvModule *module) {
    SpirvModule borrowed = *module; // so that scratch memory comes from `arena`
    borrowed.arena = arena;
    Measure measure = {.size = reduce_size(module),
                       .body = module->instructions.count - query_body(module),
                       .detail = module->version >> 8};
    IdSlots slots = {0};
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        measure.rarity += rarity_of(module, module->instructions.items[position]);
        // A vertex shader needs no execution mode, which is no reason to stay one.
        measure.size += is_vertex_entry(module->instructions.items[position]);
        if (position + measure.body >= module->instructions.count)
            measure.complexity += complexity_of(module->instructions.items[position]);
        measure.detail += detail_of(&borrowed, module->instructions.items[position], &slots);
    }
    Options options = {0};
    if (options_from_module(module, &options, NULL)) {
        measure.rarity += (uint64_t)__builtin_popcountll(options.given) * PER_FEATURE;
        measure.detail += options_get(&options, OPTION_VERSION);
    }
    return measure;
}

bool measure_is_less(const Measure *a, const Measure *b, bool ordinary) {
    if (ordinary && a->rarity + a->complexity != b->rarity + b->complexity)
        return a->rarity + a->complexity < b->rarity + b->complexity;
    if (a->size != b->size)
        return a->size < b->size;
    if (a->rarity != b->rarity)
        return a->rarity < b->rarity;
    return a->body != b->body ? a->body < b->body : a->detail < b->detail;
}

#include "reduce/measure.h"

#include "reduce/reduce.h"
#include "reduce/variants.h"
#include "spirv/grammar.h"
#include "spirv/types.h"

// Each weight is above all that the variation which removes it can add.
enum { PER_TYPE = 1 << 8, PER_SHAPE = 1 << 9, PER_BUFFER = 1 << 13, PER_OPERATION = 1 << 14, PER_FEATURE = 1 << 18 };

static uint64_t rarity_of(const SpirvModule *module, const SpirvInstruction *instruction) {
    if (spirv_is_atomic(instruction->opcode)) {
        SpvStorageClass storage = spirv_storage_class(module, OPERAND(instruction, pointer));
        bool ordinary = storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform;
        return 1 + variant_atomic_index(instruction->opcode) + (ordinary ? 0 : PER_FEATURE);
    }
    switch (instruction->opcode) {
    case SpvOpTypeInt: return OPERAND(instruction, width) == 32 && !OPERAND(instruction, signedness) ? 0 : PER_TYPE;
    case SpvOpTypeFloat: return 2 * PER_TYPE;
    case SpvOpTypeImage:
        return variant_is_plain_shape(instruction) ? 0 : (variant_shape_index(instruction) + 1) * PER_SHAPE;
    case SpvOpVariable:
        if (OPERAND(instruction, storage_class) == SpvStorageClassFunction)
            return 2 * PER_BUFFER;
        return OPERAND(instruction, storage_class) == SpvStorageClassStorageBuffer ? PER_BUFFER : PER_FEATURE;
    case SpvOpEntryPoint:
        if (OPERAND(instruction, execution_model) == SpvExecutionModelGLCompute)
            return 0;
        return PER_FEATURE + (OPERAND(instruction, execution_model) != SpvExecutionModelVertex);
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
    if (spirv_constant_bits(module, id, &bits))
        return magnitude(bits);
    return spirv_opcode_of(module, id) == SpvOpConstantComposite ? 16 : 128;
}

// An atomic that adds 0 leaves no trace of where or when it ran, so 1 makes the better repro.
static bool has_zero_operand(const SpirvModule *module, const SpirvInstruction *instruction) {
    return spirv_is_atomic(instruction->opcode) && HAS_OPERAND(instruction, value) &&
           !spirv_constant_or(module, OPERAND(instruction, value), 1);
}

static uint64_t name_weight(const char *name) {
    size_t length = strlen(name);
    return 2 * length - (length == 1 && name[0] >= 'a' && name[0] <= 'z');
}

static uint64_t detail_of(const SpirvModule *module, const SpirvInstruction *instruction) {
    uint64_t weight = 256 * (uint64_t)instruction->count;
    switch (instruction->opcode) {
    case SpvOpName:
    case SpvOpMemberName: return name_weight(STRING_OPERAND(instruction, name));
    case SpvOpEntryPoint: return strcmp(STRING_OPERAND(instruction, name), "main") != 0;
    case SpvOpSourceExtension: return 0;
    case SpvOpConstant: return weight + magnitude(OPERAND(instruction, value));
    case SpvOpSpecConstant: return weight + 8192 + magnitude(OPERAND(instruction, value));
    case SpvOpInBoundsAccessChain: weight++; break;
    default: break;
    }
    weight += has_zero_operand(module, instruction) ? 2 : 0;
    for (uint32_t i = 0; i < instruction->count; i++)
        weight += instruction->operands[i];
    SPIRV_FOR_EACH_ID (id, module, instruction) // in the place of its number
        weight += operand_weight(module, *id) - *id;
    return weight;
}

static bool is_vertex_entry(const SpirvInstruction *instruction) {
    return instruction->opcode == SpvOpEntryPoint && OPERAND(instruction, execution_model) == SpvExecutionModelVertex;
}

Measure measure_module(const SpirvModule *module) {
    Measure measure = {.size = reduce_size(module),
                       .body = module->instructions.count - spirv_first_function(module),
                       .detail = module->version >> 8};

    for (uint32_t position = 0; position < module->instructions.count; position++) {
        measure.rarity += rarity_of(module, module->instructions.items[position]);
        // A vertex shader needs no execution mode, which is no reason to stay one.
        measure.size += is_vertex_entry(module->instructions.items[position]);
        if (position + measure.body >= module->instructions.count)
            measure.complexity += complexity_of(module->instructions.items[position]);
        measure.detail += detail_of(module, module->instructions.items[position]);
    }
    Options options = {0};
    if (options_from_module(module, &options, NULL)) {
        measure.rarity += (uint64_t)options_given_count(&options) * PER_FEATURE;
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

#include "triage/pattern.h"

#include "base/text.h"
#include "reduce/variants.h"
#include "spirv/grammar.h"
#include "spirv/types.h"
#include "translator/options.h"
#include "triage/cause.h"
#include "triage/signature.h"

typedef struct {
    Arena *arena;
    const SpirvModule *module;
    Strings words;
} Features;

__attribute__((format(printf, 2, 3))) static void add(Features *features, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *word = arena_vformat(features->arena, format, arguments);
    va_end(arguments);
    uint32_t index = 0;
    while (index < features->words.count && strcmp(features->words.items[index], word) < 0)
        index++;
    if (index == features->words.count || strcmp(features->words.items[index], word) != 0)
        vector_insert(features->arena, &features->words, index, word);
}

static const char *memory_of(const SpirvModule *module, uint32_t pointer) {
    SpvStorageClass storage = spirv_storage_class(module, pointer);
    bool is_buffer = storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer;
    return is_buffer ? "Buffer" : spirv_enumerant_name("StorageClass", storage);
}

// Any module that has a buffer, an input or an output has these.
static bool only_places(SpvDecoration decoration) {
    return decoration == SpvDecorationBinding || decoration == SpvDecorationDescriptorSet ||
           decoration == SpvDecorationBlock || decoration == SpvDecorationBufferBlock ||
           decoration == SpvDecorationOffset || decoration == SpvDecorationArrayStride ||
           decoration == SpvDecorationLocation || decoration == SpvDecorationBuiltIn;
}

// Its scopes, and which memory it covers.
static void add_barrier(Features *features, const SpirvInstruction *barrier) {
    const char *name = spirv_opcode_name(barrier->opcode);
    uint64_t bits = 0;
    for (uint32_t i = 0; i < barrier->count; i++)
        if (spirv_constant_bits(features->module, barrier->operands[i], &bits) && i + 1 < barrier->count)
            add(features, "%s.%u:%s", name, i, spirv_enumerant_name("Scope", (uint32_t)bits));
    for (uint32_t mask = SpvMemorySemanticsUniformMemoryMask; mask <= SpvMemorySemanticsOutputMemoryMask; mask <<= 1)
        if (bits & mask)
            add(features, "%s:%s", name, spirv_enumerant_name("MemorySemantics", mask));
}

static void add_instruction(Features *features, const SpirvInstruction *instruction) {
    const char *name = spirv_opcode_name(instruction->opcode);
    switch (instruction->opcode) {
    // What other instructions bring with them.
    case SpvOpCapability:
    case SpvOpExtension:
    case SpvOpExtInstImport:
    case SpvOpSourceExtension:
    case SpvOpExecutionMode:
    case SpvOpTypeVoid:
    case SpvOpTypeBool:
    case SpvOpTypeFunction:
    case SpvOpTypePointer:
    case SpvOpTypeStruct:
    case SpvOpConstant:
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstantComposite:
    case SpvOpConstantNull:
    case SpvOpVariable:
    case SpvOpAccessChain:
    case SpvOpFunction:
    case SpvOpFunctionEnd:
    case SpvOpLabel:
    case SpvOpBranch:
    case SpvOpReturn: break;
    case SpvOpMemoryModel:
        if (OPERAND(instruction, memory_model) == SpvMemoryModelVulkan)
            add(features, "VulkanMemoryModel");
        break;
    case SpvOpEntryPoint:
        if (OPERAND(instruction, execution_model) != SpvExecutionModelGLCompute)
            add(features, "%s", spirv_enumerant_name("ExecutionModel", OPERAND(instruction, execution_model)));
        break;
    case SpvOpName:
    case SpvOpMemberName: {
        const char *text = spirv_string(instruction, OPERAND_INDEX(instruction, name));
        add(features, "name:%s", signature_make(features->arena, text, (Strings){0}));
        break;
    }
    case SpvOpDecorate:
    case SpvOpMemberDecorate: {
        SpvDecoration decoration = OPERAND(instruction, decoration);
        if (!only_places(decoration))
            add(features, "%s", spirv_enumerant_name("Decoration", decoration));
        break;
    }
    case SpvOpTypeInt:
        if (OPERAND(instruction, width) != 32 || OPERAND(instruction, signedness))
            add(features, "%sint%u", OPERAND(instruction, signedness) ? "" : "u", OPERAND(instruction, width));
        break;
    case SpvOpTypeFloat: add(features, "float%u", OPERAND(instruction, width)); break;
    case SpvOpTypeRuntimeArray: add(features, "%s", spirv_opcode_name(SpvOpTypeArray)); break;
    case SpvOpExtInst: add(features, "%s:%u", name, OPERAND(instruction, instruction)); break;
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier: add_barrier(features, instruction); break;
    default:
        if (spirv_is_access(instruction->opcode))
            add(features, "%s:%s", name, memory_of(features->module, OPERAND(instruction, pointer)));
        else
            add(features, "%s", name);
    }
}

static Features features_of(Arena *arena, const SpirvModule *module) {
    Features features = {arena, module};
    for (uint32_t position = 0; position < module->instructions.count; position++)
        add_instruction(&features, module->instructions.items[position]);
    // The reducer lowers the version as far as it can, so a repro needs that one or a later one.
    Options options = {0};
    options_from_module(module, &options, NULL);
    for (uint32_t i = 1; i < VARIANT_VERSIONS && variant_versions[i] <= options_get(&options, OPTION_VERSION); i++)
        add(&features, "msl>=%u", variant_versions[i]);
    return features;
}

Strings pattern_module_features(Arena *arena, const SpirvModule *module) {
    return features_of(arena, module).words;
}

Pattern pattern_of(Arena *arena, const SpirvModule *module, const OracleResult *finding) {
    // The frames of a crash name its cause better than any module does.
    if (finding->verdict == VERDICT_CRASH && strcmp(finding->kind, "internal-error") != 0 &&
        strchr(finding->key.construct, '/'))
        return (Pattern){finding->key.text};
    Features features = features_of(arena, module);
    Cause cause = cause_of(arena, module, finding);
    for (uint32_t i = 0; i < cause.needs.count; i++)
        add(&features, "+%s", cause.needs.items[i]);
    return (Pattern){cause.key.text, features.words};
}

bool pattern_has_features(Pattern found, Strings features) {
    for (uint32_t i = 0; i < features.count; i++)
        if (!text_is_among(features.items[i], found.features.items, found.features.count))
            return false;
    return true;
}

bool pattern_covers(Pattern listed, Pattern found) {
    return !strcmp(listed.cause, found.cause) && pattern_has_features(found, listed.features);
}

bool pattern_covers_loosely(Pattern listed, Pattern found) {
    for (uint32_t i = 0; i < listed.features.count; i++)
        if (listed.features.items[i][0] == '+' && !pattern_has_features(found, (Strings){&listed.features.items[i], 1}))
            return false;
    return !strcmp(listed.cause, found.cause);
}

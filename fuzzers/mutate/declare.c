// Types, constants, decorations and capabilities for a mutation.
#include "fuzzers/mutate/mutation.h"

uint32_t mutation_type(Mutation *mutation, Numeric numeric) {
    SpirvModule *module = mutation->module;
    uint32_t scalar = 0;
    if (numeric.wide) {
        spirv_require_capability(module, SpvCapabilityInt64);
        mutation->analysis.features |= FEATURE(WIDE);
    }
    if (numeric.kind == NUMERIC_BOOL)
        scalar = spirv_intern(module, SpvOpTypeBool, 0, NULL, 0);
    else if (numeric.kind == NUMERIC_FLOAT)
        scalar = spirv_intern(module, SpvOpTypeFloat, 0, SPIRV_WORDS(32));
    else
        scalar =
            spirv_intern(module, SpvOpTypeInt, 0, SPIRV_WORDS(numeric.wide ? 64 : 32, numeric.kind == NUMERIC_INT));
    return numeric.lanes == 1 ? scalar : spirv_intern(module, SpvOpTypeVector, 0, SPIRV_WORDS(scalar, numeric.lanes));
}

// An extension that became part of SPIR-V in version `core`, or never if that is 0.
static void require(Mutation *mutation, SpvCapability capability, const char *extension, uint32_t core) {
    spirv_require_capability(mutation->module, capability);
    if (!core || mutation->module->version < core)
        spirv_require_extension(mutation->module, extension);
}

static void require_addresses(Mutation *mutation) {

    require(mutation, SpvCapabilityPhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer", 0x10500);
    SPIRV_FOR_EACH (position, model, &mutation->module->instructions, SpvOpMemoryModel)
        OPERAND(model, addressing_model) = SpvAddressingModelPhysicalStorageBuffer64;
    mutation->analysis.features |= FEATURE(DEVICE_ADDRESS);
}

uint32_t mutation_pointer_type(Mutation *mutation, SpvStorageClass storage, uint32_t pointee) {
    if (storage == SpvStorageClassPhysicalStorageBuffer)
        require_addresses(mutation);
    if (storage == SpvStorageClassStorageBuffer && mutation->module->version < 0x10300)
        spirv_require_extension(mutation->module, "SPV_KHR_storage_buffer_storage_class");
    return spirv_intern(mutation->module, SpvOpTypePointer, 0, SPIRV_WORDS(storage, pointee));
}

static uint32_t compose(Mutation *mutation, Numeric numeric, const uint64_t *bits) {
    uint32_t scalar = mutation_type(mutation, (Numeric){numeric.kind, 1, numeric.wide});
    uint32_t lanes[4] = {0};
    for (uint32_t i = 0; i < numeric.lanes; i++)
        lanes[i] = spirv_constant(mutation->module, scalar, bits[i]);
    if (numeric.lanes == 1)
        return lanes[0];
    return spirv_intern(mutation->module, SpvOpConstantComposite, mutation_type(mutation, numeric), lanes,
                        numeric.lanes);
}

uint32_t mutation_constant(Mutation *mutation, Numeric numeric, uint64_t bits) {
    return compose(mutation, numeric, (const uint64_t[]){bits, bits, bits, bits});
}

uint32_t mutation_word(Mutation *mutation, uint32_t value) {
    return mutation_constant(mutation, NUMERIC_SCALAR(NUMERIC_UINT), value);
}

static uint64_t any_bits(Mutation *mutation, Numeric numeric) {
    static const uint32_t floats[] = {0x3f800000, 0x40000000, 0xbf800000, 0x3f000000, 0x40800000, 0xc0400000};
    static const uint64_t integers[] = {
        0, 1, 1, 2, 3, 3, 5, 7, 255, 0xffff, 0x7fffffff, 0x80000000, UINT64_MAX, UINT64_MAX, UINT64_MAX - 1};
    if (numeric.kind == NUMERIC_BOOL)
        return mutation_below(mutation, 2);
    if (numeric.kind == NUMERIC_FLOAT)
        return random_pick(mutation->random, floats);
    if (numeric.wide && mutation_percent(mutation, 25))
        return (uint64_t)1 << (mutation_percent(mutation, 50) ? 63 : 32);
    return random_pick(mutation->random, integers);
}

uint32_t mutation_any_constant(Mutation *mutation, Numeric numeric) {
    uint64_t bits[4] = {0};
    for (uint32_t i = 0; i < numeric.lanes; i++)
        bits[i] = any_bits(mutation, numeric);
    return compose(mutation, numeric, bits);
}

Numeric mutation_any_integer(Mutation *mutation, uint32_t lanes) {
    return (Numeric){mutation_percent(mutation, 60) ? NUMERIC_UINT : NUMERIC_INT, lanes};
}

uint32_t mutation_declare(Mutation *mutation, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count) {
    SpirvInstruction *instruction = spirv_make(mutation->module, opcode, type, operands, count);
    spirv_declare(mutation->module, instruction);
    analysis_note(&mutation->analysis, instruction);
    return instruction->id;
}

void mutation_decorate(Mutation *mutation, const uint32_t *operands, uint32_t count) {
    mutation_declare(mutation, SpvOpDecorate, 0, operands, count);
}

void mutation_require_variable_pointers(Mutation *mutation) {
    require(mutation, SpvCapabilityVariablePointers, "SPV_KHR_variable_pointers", 0x10300);
}

void mutation_require_descriptor_tables(Mutation *mutation) {
    require(mutation, SpvCapabilityRuntimeDescriptorArray, "SPV_EXT_descriptor_indexing", 0x10500);
    mutation->analysis.features |= FEATURE(DESCRIPTOR_TABLE);
}

void mutation_mark_non_uniform(Mutation *mutation, uint32_t id) {
    require(mutation, SpvCapabilityShaderNonUniform, "SPV_EXT_descriptor_indexing", 0x10500);
    spirv_require_capability(mutation->module, SpvCapabilityStorageImageArrayNonUniformIndexing);
    spirv_require_capability(mutation->module, SpvCapabilityStorageBufferArrayNonUniformIndexing);
    if (!spirv_decoration(mutation->module, id, SpvDecorationNonUniform, NULL))
        mutation_decorate(mutation, SPIRV_WORDS(id, SpvDecorationNonUniform));
}

static void require_for_image(Mutation *mutation, const SpirvInstruction *image) {
    if (spirv_image_capability(image) != SpvCapabilityShader)
        spirv_require_capability(mutation->module, spirv_image_capability(image));
    if (numeric_of_type(mutation->module, OPERAND(image, sampled_type)).wide)
        require(mutation, SpvCapabilityInt64ImageEXT, "SPV_EXT_shader_image_int64", 0);
}

void mutation_require(Mutation *mutation, const SpirvInstruction *instruction) {
    SpirvModule *module = mutation->module;
    switch (instruction->opcode) {
    case SpvOpTypeImage: require_for_image(mutation, instruction); break;
    case SpvOpTypeInt:
        if (OPERAND(instruction, width) != 32)
            spirv_require_capability(module, OPERAND(instruction, width) == 8    ? SpvCapabilityInt8
                                             : OPERAND(instruction, width) == 16 ? SpvCapabilityInt16
                                                                                 : SpvCapabilityInt64);
        break;
    case SpvOpImageQuerySize: spirv_require_capability(module, SpvCapabilityImageQuery); break;
    case SpvOpTerminateInvocation:
        if (module->version < 0x10600)
            spirv_require_extension(module, "SPV_KHR_terminate_invocation");
        break;
    case SpvOpDemoteToHelperInvocation:
    case SpvOpIsHelperInvocationEXT:
        require(mutation, SpvCapabilityDemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation", 0);
        break;
    case SpvOpBeginInvocationInterlockEXT:
        require(mutation, SpvCapabilityFragmentShaderPixelInterlockEXT, "SPV_EXT_fragment_shader_interlock", 0);
        break;
    case SpvOpAtomicFAddEXT:
        require(mutation, SpvCapabilityAtomicFloat32AddEXT, "SPV_EXT_shader_atomic_float_add", 0);
        break;
    case SpvOpAtomicFMinEXT:
    case SpvOpAtomicFMaxEXT:
        require(mutation, SpvCapabilityAtomicFloat32MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max", 0);
        break;
    default:
        if (spirv_is_atomic(instruction->opcode) &&
            numeric_of_type(module, spirv_pointee(module, OPERAND(instruction, pointer))).wide)
            spirv_require_capability(module, SpvCapabilityInt64Atomics);
    }
}

void mutation_use_global(Mutation *mutation, uint32_t id) {
    if (spirv_opcode_of(mutation->module, id) == SpvOpVariable)
        spirv_list_in_interfaces(mutation->module, spirv_definition(mutation->module, id));
}

uint32_t mutation_device_scope(Mutation *mutation) {
    return mutation_word(mutation, mutation->analysis.vulkan_memory_model ? SpvScopeQueueFamily : SpvScopeDevice);
}

// Types, constants, decorations and capabilities for a mutation.
#include "fuzzers/mutate/mutation.h"

#include "spirv/requirements.h"

static void require_for_number(Mutation *mutation, Numeric numeric) {
    static const SpvCapability integers[] = {
        [WIDTH_64] = SpvCapabilityInt64, [WIDTH_16] = SpvCapabilityInt16, [WIDTH_8] = SpvCapabilityInt8};
    if (numeric.width != WIDTH_32)
        spirv_require_capability(mutation->module,
                                 numeric.kind == NUMERIC_FLOAT ? SpvCapabilityFloat16 : integers[numeric.width]);
}

uint32_t mutation_intern(Mutation *mutation, SpvOp opcode, const uint32_t *operands, uint32_t count) {
    uint32_t bound = mutation->module->definitions.count,
             type = spirv_intern(mutation->module, opcode, 0, operands, count);
    if (type >= bound) {
        mutation_require(mutation, spirv_definition(mutation->module, type));
        analysis_note(&mutation->analysis, spirv_definition(mutation->module, type));
    }
    return type;
}

uint32_t mutation_type(Mutation *mutation, Numeric numeric) {
    uint32_t scalar = 0;
    require_for_number(mutation, numeric);
    if (numeric.kind == NUMERIC_BOOL)
        scalar = mutation_intern(mutation, SpvOpTypeBool, NULL, 0);
    else if (numeric.kind == NUMERIC_FLOAT)
        scalar = mutation_intern(mutation, SpvOpTypeFloat, SPIRV_WORDS(numeric_bits(numeric)));
    else
        scalar =
            mutation_intern(mutation, SpvOpTypeInt, SPIRV_WORDS(numeric_bits(numeric), numeric.kind == NUMERIC_INT));
    return numeric.lanes == 1 ? scalar : mutation_intern(mutation, SpvOpTypeVector, SPIRV_WORDS(scalar, numeric.lanes));
}

uint32_t mutation_matrix_type(Mutation *mutation, Numeric column, uint32_t columns) {
    return mutation_intern(mutation, SpvOpTypeMatrix, SPIRV_WORDS(mutation_type(mutation, column), columns));
}

static void require(Mutation *mutation, SpvCapability capability) {
    spirv_enable(mutation->module, SPIRV_CAPABILITY, capability);
}

static void require_addresses(Mutation *mutation) {
    require(mutation, SpvCapabilityPhysicalStorageBufferAddresses);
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

uint32_t mutation_compose(Mutation *mutation, Numeric numeric, const uint64_t *bits) {
    uint32_t scalar = mutation_type(mutation, (Numeric){numeric.kind, 1, numeric.width});
    uint32_t lanes[4] = {0};
    for (uint32_t i = 0; i < numeric.lanes; i++)
        lanes[i] = spirv_constant(mutation->module, scalar, bits[i]);
    if (numeric.lanes == 1)
        return lanes[0];
    return spirv_intern(mutation->module, SpvOpConstantComposite, mutation_type(mutation, numeric), lanes,
                        numeric.lanes);
}

uint32_t mutation_constant(Mutation *mutation, Numeric numeric, uint64_t bits) {
    return mutation_compose(mutation, numeric, (const uint64_t[]){bits, bits, bits, bits});
}

uint32_t mutation_word(Mutation *mutation, uint32_t value) {
    return mutation_constant(mutation, NUMERIC_SCALAR(NUMERIC_UINT), value);
}

// The float's bits, in a half if that is the width. It must be exact there, and 0 or normal.
static uint32_t float_bits(Numeric numeric, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (numeric.width == WIDTH_32 || !bits)
        return bits;
    return (bits >> 16 & 0x8000) | (((bits & INT32_MAX) >> 13) - ((127 - 15) << 10));
}

uint32_t mutation_number(Mutation *mutation, Numeric numeric, uint32_t number) {
    return mutation_constant(mutation, numeric,
                             numeric.kind == NUMERIC_FLOAT ? float_bits(numeric, (float)number) : number);
}

static uint64_t any_bits(Mutation *mutation, Numeric numeric) {
    static const float floats[] = {1, 2, -1, 0.5F, 4, -3, 0, 1.75F};
    static const uint32_t not_finite[][3] = {{0x7f800000, 0xff800000, 0x7fc00000}, {0x7c00, 0xfc00, 0x7e00}};
    static const uint64_t integers[] = {
        0, 1, 1, 2, 3, 3, 5, 7, 255, 0xffff, 0x7fffffff, 0x80000000, UINT64_MAX, UINT64_MAX, UINT64_MAX - 1};
    if (numeric.kind == NUMERIC_BOOL)
        return mutation_below(mutation, 2);
    if (numeric.kind == NUMERIC_FLOAT && mutation_uses(mutation, FEATURE(FLOAT_MATH), 6))
        return random_pick(mutation->random, not_finite[numeric.width == WIDTH_16]);
    if (numeric.kind == NUMERIC_FLOAT)
        return float_bits(numeric, random_pick(mutation->random, floats));
    if (numeric.width == WIDTH_64 && mutation_percent(mutation, 25))
        return (uint64_t)1 << (mutation_percent(mutation, 50) ? 63 : 32);
    return random_pick(mutation->random, integers);
}

uint32_t mutation_any_constant(Mutation *mutation, Numeric numeric) {
    uint64_t bits[4] = {0};
    for (uint32_t i = 0; i < numeric.lanes; i++)
        bits[i] = any_bits(mutation, numeric);
    return mutation_compose(mutation, numeric, bits);
}

Numeric mutation_any_integer(Mutation *mutation, uint32_t lanes) {
    return (Numeric){mutation_percent(mutation, 60) ? NUMERIC_UINT : NUMERIC_INT, lanes};
}

Numeric mutation_any_float(Mutation *mutation, uint32_t lanes) {
    return (Numeric){NUMERIC_FLOAT, lanes, mutation_uses(mutation, FEATURE(HALF), 45) ? WIDTH_16 : WIDTH_32};
}

Numeric mutation_any_number(Mutation *mutation, uint32_t lanes) {
    Numeric numeric = mutation_any_integer(mutation, lanes);
    if (mutation_uses(mutation, FEATURE(NARROW), 30))
        numeric.width = mutation_percent(mutation, 65) ? WIDTH_16 : WIDTH_8;
    else if (mutation_uses(mutation, FEATURE(WIDE), 20))
        numeric.width = WIDTH_64;
    else if (mutation_uses(mutation, FEATURE(FLOAT), 65))
        numeric = mutation_any_float(mutation, lanes);
    return numeric;
}

uint32_t mutation_declare(Mutation *mutation, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count) {
    SpirvInstruction *instruction = spirv_make(mutation->module, opcode, type, operands, count);
    spirv_declare(mutation->module, instruction);
    mutation_require(mutation, instruction);
    analysis_note(&mutation->analysis, instruction);
    return instruction->id;
}

void mutation_decorate(Mutation *mutation, const uint32_t *operands, uint32_t count) {
    mutation_declare(mutation, SpvOpDecorate, 0, operands, count);
}

void mutation_decorate_member(Mutation *mutation, const uint32_t *operands, uint32_t count) {
    mutation_declare(mutation, SpvOpMemberDecorate, 0, operands, count);
}

bool mutation_add_mode(Mutation *mutation, SpvExecutionMode mode) {
    if (analysis_mode(&mutation->analysis, mode))
        return false;
    mutation_declare(mutation, SpvOpExecutionMode, 0, SPIRV_WORDS(mutation->analysis.entry, mode));
    return true;
}

void mutation_require_variable_pointers(Mutation *mutation) {
    require(mutation, SpvCapabilityVariablePointers);
}

void mutation_require_descriptor_tables(Mutation *mutation) {
    require(mutation, SpvCapabilityRuntimeDescriptorArray);
    mutation->analysis.features |= FEATURE(DESCRIPTOR_TABLE);
}

void mutation_mark_non_uniform(Mutation *mutation, uint32_t id) {
    require(mutation, SpvCapabilityStorageImageArrayNonUniformIndexing);
    require(mutation, SpvCapabilityStorageBufferArrayNonUniformIndexing);
    if (mutation_is_broad(mutation))
        require(mutation, spirv_storage_class(mutation->module, id) == SpvStorageClassUniform
                              ? SpvCapabilityUniformBufferArrayNonUniformIndexing
                              : SpvCapabilitySampledImageArrayNonUniformIndexing);
    if (!spirv_decoration(mutation->module, id, SpvDecorationNonUniform, NULL))
        mutation_decorate(mutation, SPIRV_WORDS(id, SpvDecorationNonUniform));
}

static void require_for_image(Mutation *mutation, const SpirvInstruction *image) {
    spirv_enable(mutation->module, SPIRV_IMAGE_FORMAT, OPERAND(image, image_format));
    if (OPERAND(image, dim) == SpvDimSubpassData) {
        require(mutation, SpvCapabilityInputAttachment);
        return;
    }
    if (spirv_image_capability(image) != SpvCapabilityShader)
        spirv_require_capability(mutation->module, spirv_image_capability(image));
    if (numeric_of_type(mutation->module, OPERAND(image, sampled_type)).width == WIDTH_64)
        require(mutation, SpvCapabilityInt64ImageEXT);
}

// Memory that the application sees takes small numbers only by these.
static void require_for_variable(Mutation *mutation, SpvStorageClass storage, uint32_t type) {
    bool is_pushed = storage == SpvStorageClassPushConstant, is_uniform = storage == SpvStorageClassUniform;
    bool is_varying = storage == SpvStorageClassInput || storage == SpvStorageClassOutput;
    if (spirv_starts_undefined(storage) && !is_varying)
        return;
    if (type_holds(mutation->module, type, SpvOpNop, 16))
        require(mutation, is_varying   ? SpvCapabilityStorageInputOutput16
                          : is_pushed  ? SpvCapabilityStoragePushConstant16
                          : is_uniform ? SpvCapabilityUniformAndStorageBuffer16BitAccess
                                       : SpvCapabilityStorageBuffer16BitAccess);
    if (type_holds(mutation->module, type, SpvOpNop, 8))
        require(mutation, is_pushed    ? SpvCapabilityStoragePushConstant8
                          : is_uniform ? SpvCapabilityUniformAndStorageBuffer8BitAccess
                                       : SpvCapabilityStorageBuffer8BitAccess);
}

void mutation_require(Mutation *mutation, const SpirvInstruction *instruction) {
    SpirvModule *module = mutation->module;
    switch (instruction->opcode) {
    case SpvOpTypeImage: require_for_image(mutation, instruction); return;
    case SpvOpVariable:
        require_for_variable(mutation, OPERAND(instruction, storage_class), spirv_pointee(module, instruction->id));
        return;
    case SpvOpExecutionMode:
        // The grammar lists the capabilities of all the stages that have these.
        if (mutation->analysis.stage == SpvExecutionModelFragment)
            spirv_enable(module, SPIRV_MODE, OPERAND(instruction, mode));
        return;
    case SpvOpDecorate:
    case SpvOpMemberDecorate:
        spirv_enable(module, SPIRV_DECORATION, OPERAND(instruction, decoration));
        if (OPERAND(instruction, decoration) == SpvDecorationBuiltIn)
            spirv_enable(module, SPIRV_BUILT_IN, OPERAND(instruction, parameter));
        return;
    // For these the grammar does not say which capability goes with which operands.
    case SpvOpAtomicFAddEXT: require(mutation, SpvCapabilityAtomicFloat32AddEXT); return;
    case SpvOpAtomicFMinEXT:
    case SpvOpAtomicFMaxEXT: require(mutation, SpvCapabilityAtomicFloat32MinMaxEXT); return;
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT: require(mutation, SpvCapabilityFragmentShaderPixelInterlockEXT); return;
    case SpvOpTypeAccelerationStructureKHR: require(mutation, SpvCapabilityRayQueryKHR); return;
    case SpvOpConvertUToPtr:
    case SpvOpConvertPtrToU:
    case SpvOpPtrAccessChain: return;
    default: break;
    }
    spirv_enable(module, SPIRV_OPCODE, instruction->opcode);
    // A module may hold small numbers with only the capability to store them.
    require_for_number(mutation, numeric_of_type(module, instruction->type));
    if (spirv_is_atomic(instruction->opcode) &&
        numeric_of_type(module, spirv_pointee(module, OPERAND(instruction, pointer))).width == WIDTH_64)
        require(mutation, SpvCapabilityInt64Atomics);
}

void mutation_use_global(Mutation *mutation, uint32_t id) {
    if (spirv_opcode_of(mutation->module, id) == SpvOpVariable)
        spirv_list_in_interfaces(mutation->module, spirv_definition(mutation->module, id));
}

uint32_t mutation_device_scope(Mutation *mutation) {
    return mutation_word(mutation, mutation->analysis.vulkan_memory_model ? SpvScopeQueueFamily : SpvScopeDevice);
}

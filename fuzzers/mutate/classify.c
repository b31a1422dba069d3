// The tables behind classify.h.
#include "fuzzers/mutate/classify.h"

#include "fuzzers/mutate/signatures.h"
#include "spirv/layout.h"

static const uint8_t families[] = {
    [SpvOpIAdd] = FAMILY_BINARY,
    [SpvOpISub] = FAMILY_BINARY,
    [SpvOpIMul] = FAMILY_BINARY,
    [SpvOpBitwiseAnd] = FAMILY_BINARY,
    [SpvOpBitwiseOr] = FAMILY_BINARY,
    [SpvOpBitwiseXor] = FAMILY_BINARY,
    [SpvOpSNegate] = FAMILY_UNARY,
    [SpvOpNot] = FAMILY_UNARY,
    [SpvOpShiftLeftLogical] = FAMILY_SHIFT,
    [SpvOpShiftRightLogical] = FAMILY_SHIFT,
    [SpvOpShiftRightArithmetic] = FAMILY_SHIFT,
    [SpvOpIEqual] = FAMILY_COMPARE,
    [SpvOpINotEqual] = FAMILY_COMPARE,
    [SpvOpULessThan] = FAMILY_COMPARE,
    [SpvOpSLessThan] = FAMILY_COMPARE,
    [SpvOpULessThanEqual] = FAMILY_COMPARE,
    [SpvOpSLessThanEqual] = FAMILY_COMPARE,
    [SpvOpUGreaterThan] = FAMILY_COMPARE,
    [SpvOpSGreaterThan] = FAMILY_COMPARE,
    [SpvOpUGreaterThanEqual] = FAMILY_COMPARE,
    [SpvOpSGreaterThanEqual] = FAMILY_COMPARE,
    [SpvOpLogicalAnd] = FAMILY_LOGIC,
    [SpvOpLogicalOr] = FAMILY_LOGIC,
    [SpvOpLogicalNotEqual] = FAMILY_LOGIC,
    [SpvOpFAdd] = FAMILY_FLOAT_BINARY,
    [SpvOpFSub] = FAMILY_FLOAT_BINARY,
    [SpvOpFMul] = FAMILY_FLOAT_BINARY,
    [SpvOpAtomicIIncrement] = FAMILY_STEP,
    [SpvOpAtomicIDecrement] = FAMILY_STEP,
    [SpvOpAtomicExchange] = FAMILY_EXCHANGE,
    [SpvOpAtomicIAdd] = FAMILY_EXCHANGE,
    [SpvOpAtomicISub] = FAMILY_EXCHANGE,
    [SpvOpAtomicSMin] = FAMILY_EXCHANGE,
    [SpvOpAtomicUMin] = FAMILY_EXCHANGE,
    [SpvOpAtomicSMax] = FAMILY_EXCHANGE,
    [SpvOpAtomicUMax] = FAMILY_EXCHANGE,
    [SpvOpAtomicAnd] = FAMILY_EXCHANGE,
    [SpvOpAtomicOr] = FAMILY_EXCHANGE,
    [SpvOpAtomicXor] = FAMILY_EXCHANGE,
    [SpvOpAtomicLoad] = FAMILY_ATOMIC,
    [SpvOpAtomicStore] = FAMILY_ATOMIC,
    [SpvOpAtomicCompareExchange] = FAMILY_ATOMIC,
    [SpvOpUDiv] = FAMILY_DIVIDE,
    [SpvOpSDiv] = FAMILY_DIVIDE,
    [SpvOpUMod] = FAMILY_DIVIDE,
    [SpvOpSelect] = FAMILY_TOTAL,
    [SpvOpBitcast] = FAMILY_TOTAL,
    [SpvOpUConvert] = FAMILY_TOTAL,
    [SpvOpSConvert] = FAMILY_TOTAL,
    [SpvOpConvertUToF] = FAMILY_TOTAL,
    [SpvOpConvertSToF] = FAMILY_TOTAL,
    [SpvOpFNegate] = FAMILY_TOTAL,
    [SpvOpFOrdLessThan] = FAMILY_TOTAL,
    [SpvOpLogicalNot] = FAMILY_TOTAL,
    [SpvOpBitCount] = FAMILY_TOTAL,
    [SpvOpBitReverse] = FAMILY_TOTAL,
    [SpvOpCopyObject] = FAMILY_TOTAL,
    [SpvOpCopyLogical] = FAMILY_TOTAL,
    [SpvOpCompositeConstruct] = FAMILY_TOTAL,
    [SpvOpCompositeExtract] = FAMILY_TOTAL,
    [SpvOpCompositeInsert] = FAMILY_TOTAL,
    [SpvOpVectorShuffle] = FAMILY_TOTAL,
    [SpvOpSRem] = FAMILY_PARTIAL,
    [SpvOpSMod] = FAMILY_PARTIAL,
    [SpvOpConvertFToU] = FAMILY_PARTIAL,
    [SpvOpConvertFToS] = FAMILY_PARTIAL,
    [SpvOpConvertUToPtr] = FAMILY_PARTIAL,
    [SpvOpConvertPtrToU] = FAMILY_PARTIAL,
    [SpvOpBitFieldUExtract] = FAMILY_PARTIAL,
    [SpvOpBitFieldSExtract] = FAMILY_PARTIAL,
    [SpvOpVectorExtractDynamic] = FAMILY_PARTIAL,
    [SpvOpPtrAccessChain] = FAMILY_PARTIAL,
    [SpvOpAccessChain] = FAMILY_POINTER,
    [SpvOpInBoundsAccessChain] = FAMILY_POINTER,
    [SpvOpImageTexelPointer] = FAMILY_POINTER,
    [SpvOpSampledImage... SpvOpImageDrefGather] = FAMILY_IMAGE,
    [SpvOpImage] = FAMILY_IMAGE,
    [SpvOpImageQuerySizeLod] = FAMILY_IMAGE,
    [SpvOpImageQueryLod... SpvOpImageQuerySamples] = FAMILY_IMAGE,
    [SpvOpLoad] = FAMILY_READ,
    [SpvOpImageRead] = FAMILY_READ,
    [SpvOpImageQuerySize] = FAMILY_READ,
    [SpvOpArrayLength] = FAMILY_READ,
    [SpvOpStore] = FAMILY_WRITE,
    [SpvOpCopyMemory] = FAMILY_WRITE,
    [SpvOpImageWrite] = FAMILY_WRITE,
    [SpvOpControlBarrier] = FAMILY_BARRIER,
    [SpvOpMemoryBarrier] = FAMILY_BARRIER,
};

Family family_of(SpvOp opcode) {
    if ((size_t)opcode < COUNT_OF(families))
        return families[opcode];
    return spirv_is_atomic(opcode) ? FAMILY_ATOMIC : FAMILY_UNKNOWN;
}

SpvOp family_pick(Random *random, Family family) {
    SpvOp members[32];
    uint32_t count = 0;
    for (uint32_t opcode = 0; opcode < COUNT_OF(families) && count < COUNT_OF(members); opcode++)
        if (families[opcode] == family)
            members[count++] = opcode;
    return members[random_below(random, count)];
}

bool family_is_pure(Family family) {
    return (family >= FAMILY_BINARY && family <= FAMILY_FLOAT_BINARY) ||
           (family >= FAMILY_DIVIDE && family <= FAMILY_READ);
}

bool instruction_is_pure(const SpirvModule *module, const SpirvInstruction *instruction) {
    if (instruction->opcode != SpvOpExtInst)
        return family_is_pure(family_of(instruction->opcode)) || signature_of(module, instruction);
    const Signature *signature = signature_of(module, instruction);
    if (!signature || !strpbrk(signature->form, "&^"))
        return signature;
    // It writes a second result, without which only an initialized variable stays defined.
    const SpirvInstruction *target = spirv_definition(module, instruction->operands[instruction->count - 1]);
    return target->opcode == SpvOpVariable && HAS_OPERAND(target, initializer);
}

Numeric numeric_of_type(const SpirvModule *module, uint32_t type) {
    const SpirvInstruction *scalar = spirv_definition(module, type);
    uint32_t lanes = 1;
    if (scalar && scalar->opcode == SpvOpTypeVector) {
        lanes = OPERAND(scalar, component_count);
        scalar = spirv_definition(module, OPERAND(scalar, component_type));
    }
    SpvOp opcode = scalar ? scalar->opcode : SpvOpNop;
    uint32_t bits = spirv_is_number_type(opcode) ? OPERAND(scalar, width) : 0;
    NumericWidth width = bits == 64 ? WIDTH_64 : bits == 16 ? WIDTH_16 : bits == 8 ? WIDTH_8 : WIDTH_32;
    if (opcode == SpvOpTypeInt)
        return (Numeric){OPERAND(scalar, signedness) ? NUMERIC_INT : NUMERIC_UINT, lanes, width};
    if (opcode == SpvOpTypeFloat && scalar->count == 1 && (bits == 32 || bits == 16)) // a second operand is an encoding
        return (Numeric){NUMERIC_FLOAT, lanes, width};
    return (Numeric){opcode == SpvOpTypeBool ? NUMERIC_BOOL : NUMERIC_NONE, lanes};
}

Numeric numeric_of_value(const SpirvModule *module, uint32_t value) {
    return numeric_of_type(module, spirv_type_of(module, value));
}

bool type_holds(const SpirvModule *module, uint32_t type, SpvOp opcode, uint32_t width) {
    const SpirvInstruction *definition = spirv_definition(module, type);
    if (width ? spirv_is_number_type(definition->opcode) && OPERAND(definition, width) == width
              : definition->opcode == opcode)
        return true;
    uint32_t parts = definition->opcode == SpvOpTypeStruct ? definition->count : HAS_OPERAND(definition, element_type);
    for (uint32_t i = 0; i < parts; i++)
        if (type_holds(module, spirv_part_type(module, type, i), opcode, width))
            return true;
    return false;
}

bool type_has_layout(const SpirvModule *module, uint32_t type) {
    return spirv_decoration(module, type, SpvDecorationArrayStride, NULL) ||
           spirv_member_decoration(module, type, 0, SpvDecorationOffset, NULL);
}

bool type_is_block(const SpirvModule *module, uint32_t type) {
    type = spirv_without_arrays(module, type)->id;
    return spirv_decoration(module, type, SpvDecorationBlock, NULL) ||
           spirv_decoration(module, type, SpvDecorationBufferBlock, NULL);
}

bool variable_shares_binding(const SpirvModule *module, uint32_t variable) {
    uint32_t set = 0, binding = 0, other_set = 0;
    if (!spirv_decoration(module, variable, SpvDecorationBinding, &binding))
        return false;
    spirv_decoration(module, variable, SpvDecorationDescriptorSet, &set);
    SPIRV_FOR_EACH (position, other, &module->instructions, SpvOpDecorate)
        if (spirv_decorates(other, SpvDecorationBinding) && OPERAND(other, parameter) == binding &&
            OPERAND(other, target) != variable &&
            spirv_decoration(module, OPERAND(other, target), SpvDecorationDescriptorSet, &other_set) &&
            other_set == set)
            return true;
    return false;
}

bool image_takes_atomics(const SpirvModule *module, const SpirvInstruction *image) {
    SpvImageFormat format = OPERAND(image, image_format);
    SpvDim dim = OPERAND(image, dim);
    return OPERAND(image, sampled) == 2 && !OPERAND(image, ms) && dim != SpvDimRect &&
           numeric_of_type(module, OPERAND(image, sampled_type)).kind != NUMERIC_NONE &&
           (format == SpvImageFormatR32ui || format == SpvImageFormatR32i || format == SpvImageFormatR32f ||
            format == SpvImageFormatR64ui || format == SpvImageFormatR64i);
}

static Features cell_image_features(const SpirvInstruction *image) {
    Features arrayed = OPERAND(image, arrayed) ? FEATURE(IMAGE_ARRAYED) : 0;
    switch (OPERAND(image, dim)) {
    case SpvDimBuffer: return FEATURE(IMAGE_BUFFER);
    case SpvDim1D: return FEATURE(IMAGE_1D) | arrayed;
    case SpvDim2D: return FEATURE(IMAGE_2D) | arrayed;
    case SpvDim3D: return FEATURE(IMAGE_3D);
    case SpvDimCube: return FEATURE(IMAGE_CUBE) | arrayed;
    default: return 0;
    }
}

static Features variable_features(const SpirvModule *module, const SpirvInstruction *variable) {
    SpvOp held = spirv_pointee_type(module, variable->id)->opcode;
    Features array = held == SpvOpTypeArray          ? FEATURE(DESCRIPTOR_ARRAY)
                     : held == SpvOpTypeRuntimeArray ? FEATURE(DESCRIPTOR_TABLE)
                                                     : 0;
    switch (OPERAND(variable, storage_class)) {
    case SpvStorageClassWorkgroup: return FEATURE(WORKGROUP);
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate: return FEATURE(LOCAL);
    case SpvStorageClassUniform:
    case SpvStorageClassPushConstant: return FEATURE(UNIFORM) | array;
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassUniformConstant: return array;
    default: return 0;
    }
}

static Features atomic_features(const SpirvModule *module, const SpirvInstruction *atomic) {
    Features features = FEATURE(ATOMIC);
    Numeric cell = numeric_of_type(module, spirv_pointee(module, OPERAND(atomic, pointer)));
    const SpirvInstruction *pointer = spirv_origin(module, OPERAND(atomic, pointer));

    if (cell.kind == NUMERIC_FLOAT)
        features |= FEATURE(FLOAT_ATOMIC);
    if (cell.width == WIDTH_64)
        features |= FEATURE(WIDE_ATOMIC);
    if (spirv_constant_or(module, OPERAND(atomic, semantics), 0))
        features |= FEATURE(ORDER);
    if (pointer->opcode == SpvOpAccessChain && spirv_indexed_vector(module, pointer))
        features |= FEATURE(LANE);
    switch (atomic->opcode) {
    case SpvOpAtomicLoad: return features | FEATURE(ATOMIC_LOAD);
    case SpvOpAtomicStore: return features | FEATURE(ATOMIC_STORE);
    case SpvOpAtomicCompareExchange: return features | FEATURE(COMPARE_EXCHANGE);
    default: return features;
    }
}

static Features decoration_features(const SpirvModule *module, const SpirvInstruction *it) {
    uint32_t target = OPERAND(it, target);
    bool is_member = it->opcode == SpvOpMemberDecorate;
    switch (OPERAND(it, decoration)) {
    case SpvDecorationAliased:
        return FEATURE(QUALIFIER) | (variable_shares_binding(module, target) ? FEATURE(SHARED_BINDING) : 0);
    case SpvDecorationRestrict:
    case SpvDecorationVolatile:
    case SpvDecorationCoherent: return is_member ? 0 : FEATURE(QUALIFIER);
    case SpvDecorationBuiltIn: return built_in_features(OPERAND(it, parameter));
    case SpvDecorationLocation: // any module may have one output
        return OPERAND(it, parameter) || spirv_storage_class(module, target) != SpvStorageClassOutput ? FEATURE(VARYING)
                                                                                                      : 0;
    case SpvDecorationIndex:
    case SpvDecorationComponent: return FEATURE(COMPONENT);
    case SpvDecorationNoPerspective:
    case SpvDecorationCentroid:
    case SpvDecorationSample: return FEATURE(INTERPOLATION);
    case SpvDecorationPerVertexKHR: return FEATURE(BARYCENTRIC);
    case SpvDecorationRowMajor: return FEATURE(ROW_MAJOR);
    case SpvDecorationNoContraction:
    case SpvDecorationRelaxedPrecision: return FEATURE(PRECISION);
    case SpvDecorationOffset: {
        uint32_t type = is_member ? spirv_part_type(module, target, OPERAND(it, member)) : 0;
        uint32_t alignment = type ? spirv_plain_extent(module, type).alignment : 0;
        return alignment && OPERAND(it, parameter) % alignment ? FEATURE(PACKED) : 0;
    }
    default: return 0;
    }
}

static bool is_aggregate(const SpirvModule *module, uint32_t type) {
    return spirv_opcode_of(module, type) == SpvOpTypeStruct || spirv_opcode_of(module, type) == SpvOpTypeArray;
}

static Features struct_features(const SpirvModule *module, const SpirvInstruction *type) {
    for (uint32_t i = 0; i < type->count; i++) {
        const SpirvInstruction *member = spirv_without_arrays(module, type->operands[i]);
        for (uint32_t j = 0; member && member->opcode == SpvOpTypeStruct && j < member->count; j++)
            if (is_aggregate(module, member->operands[j]))
                return FEATURE(NESTED);
    }
    return 0;
}

static Features operation_features(const SpirvModule *module, const SpirvInstruction *instruction) {
    if (spirv_is_atomic(instruction->opcode))
        return atomic_features(module, instruction);
    Family family = family_of(instruction->opcode);
    if (family == FAMILY_IMAGE)
        return image_use_features(instruction->opcode);
    // Any module may have those with a family.
    const Signature *signature = family == FAMILY_UNKNOWN ? signature_of(module, instruction) : NULL;
    return signature && signature->feature < FEATURE_KINDS ? (Features)1 << signature->feature : 0;
}

Features features_of(const SpirvModule *module, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpEntryPoint: return stage_features(OPERAND(instruction, execution_model));
    case SpvOpName: return FEATURE(NAME);
    case SpvOpDecorate:
    case SpvOpMemberDecorate: return decoration_features(module, instruction);
    case SpvOpTypeImage:
        return image_takes_atomics(module, instruction) ? cell_image_features(instruction)
                                                        : image_features(instruction);
    case SpvOpTypeFloat: return OPERAND(instruction, width) == 16 ? FEATURE(HALF) : 0;
    case SpvOpTypeMatrix: return FEATURE(MATRIX);
    case SpvOpTypeRayQueryKHR: return FEATURE(RAY_QUERY);
    case SpvOpExecutionMode:
        return OPERAND(instruction, mode) == SpvExecutionModeSignedZeroInfNanPreserve ? FEATURE(PRECISION) : 0;
    case SpvOpTypeStruct: return struct_features(module, instruction);
    case SpvOpSpecConstantOp:
    case SpvOpSpecConstantComposite: return FEATURE(SPEC_OPERATION);
    case SpvOpCopyMemory:
    case SpvOpCopyLogical: return FEATURE(WHOLE);
    case SpvOpStore:
        return is_aggregate(module, spirv_type_of(module, OPERAND(instruction, object))) &&
                       !spirv_is_constant(spirv_opcode_of(module, OPERAND(instruction, object)))
                   ? FEATURE(WHOLE)
                   : 0;
    case SpvOpUnreachable: return FEATURE(JUMP);
    case SpvOpTypeInt:
        return OPERAND(instruction, width) == 64  ? FEATURE(WIDE)
               : OPERAND(instruction, width) < 32 ? FEATURE(NARROW)
                                                  : 0;
    case SpvOpTypePointer:
        return OPERAND(instruction, storage_class) == SpvStorageClassPhysicalStorageBuffer ? FEATURE(DEVICE_ADDRESS)
                                                                                           : 0;
    case SpvOpSpecConstant: return FEATURE(SPECIALIZATION);
    case SpvOpVariable: return variable_features(module, instruction);
    case SpvOpFAdd:
    case SpvOpFSub:
    case SpvOpFMul:
    case SpvOpConvertUToF:
    case SpvOpConvertSToF: return FEATURE(FLOAT);
    case SpvOpSelect:
    case SpvOpPhi: return spirv_pointer_type(module, instruction->id) ? FEATURE(VARIABLE_POINTER) : 0;
    case SpvOpFunctionParameter: return spirv_pointer_type(module, instruction->id) ? FEATURE(POINTER_PARAMETER) : 0;
    case SpvOpLoad: return is_aggregate(module, instruction->type) ? FEATURE(AGGREGATE) : 0;
    case SpvOpArrayLength:
    case SpvOpImageQuerySize: return FEATURE(SIZE_QUERY);
    case SpvOpCopyObject: return FEATURE(COPY);
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier: return FEATURE(BARRIER);
    case SpvOpSelectionMerge: return FEATURE(BRANCH);
    case SpvOpSwitch: return FEATURE(SWITCH) | (instruction->count > 6 ? FEATURE(JUMP) : 0);
    case SpvOpLoopMerge: return FEATURE(LOOP);
    case SpvOpFunctionCall: return FEATURE(CALL);
    case SpvOpKill:
    case SpvOpTerminateInvocation: return FEATURE(DISCARD);
    case SpvOpIsHelperInvocationEXT:
    case SpvOpDemoteToHelperInvocation: return FEATURE(DEMOTE);
    case SpvOpBeginInvocationInterlockEXT: return FEATURE(INTERLOCK);
    default: return operation_features(module, instruction);
    }
}

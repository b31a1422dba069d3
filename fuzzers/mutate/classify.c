// The tables behind classify.h.
#include "fuzzers/mutate/classify.h"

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
    [SpvOpCompositeConstruct] = FAMILY_TOTAL,
    [SpvOpCompositeExtract] = FAMILY_TOTAL,
    [SpvOpCompositeInsert] = FAMILY_TOTAL,
    [SpvOpVectorShuffle] = FAMILY_TOTAL,
    [SpvOpSRem] = FAMILY_PARTIAL,
    [SpvOpSMod] = FAMILY_PARTIAL,
    [SpvOpConvertFToU] = FAMILY_PARTIAL,
    [SpvOpConvertFToS] = FAMILY_PARTIAL,
    [SpvOpConvertUToPtr] = FAMILY_PARTIAL,
    [SpvOpBitFieldUExtract] = FAMILY_PARTIAL,
    [SpvOpBitFieldSExtract] = FAMILY_PARTIAL,
    [SpvOpVectorExtractDynamic] = FAMILY_PARTIAL,
    [SpvOpPtrAccessChain] = FAMILY_PARTIAL,
    [SpvOpAccessChain] = FAMILY_POINTER,
    [SpvOpInBoundsAccessChain] = FAMILY_POINTER,
    [SpvOpImageTexelPointer] = FAMILY_POINTER,
    [SpvOpLoad] = FAMILY_READ,
    [SpvOpImageRead] = FAMILY_READ,
    [SpvOpImageQuerySize] = FAMILY_READ,
    [SpvOpArrayLength] = FAMILY_READ,
    [SpvOpStore] = FAMILY_WRITE,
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

Numeric numeric_of_type(const SpirvModule *module, uint32_t type) {
    const SpirvInstruction *scalar = spirv_definition(module, type);
    uint32_t lanes = 1;
    if (scalar && scalar->opcode == SpvOpTypeVector) {
        lanes = OPERAND(scalar, component_count);
        scalar = spirv_definition(module, OPERAND(scalar, component_type));
    }
    SpvOp opcode = scalar ? scalar->opcode : SpvOpNop;
    if (opcode == SpvOpTypeInt && OPERAND(scalar, width) >= 32)
        return (Numeric){OPERAND(scalar, signedness) ? NUMERIC_INT : NUMERIC_UINT, lanes, OPERAND(scalar, width) == 64};
    if (opcode == SpvOpTypeFloat && OPERAND(scalar, width) == 32)
        return (Numeric){NUMERIC_FLOAT, lanes};
    return (Numeric){opcode == SpvOpTypeBool ? NUMERIC_BOOL : NUMERIC_NONE, lanes};
}

Numeric numeric_of_value(const SpirvModule *module, uint32_t value) {
    return numeric_of_type(module, spirv_type_of(module, value));
}

bool image_takes_atomics(const SpirvModule *module, const SpirvInstruction *image) {
    SpvImageFormat format = OPERAND(image, image_format);
    SpvDim dim = OPERAND(image, dim);
    return OPERAND(image, sampled) == 2 && !OPERAND(image, ms) && dim != SpvDimRect &&
           numeric_of_type(module, OPERAND(image, sampled_type)).kind != NUMERIC_NONE &&
           (format == SpvImageFormatR32ui || format == SpvImageFormatR32i || format == SpvImageFormatR32f ||
            format == SpvImageFormatR64ui || format == SpvImageFormatR64i);
}

static Features image_features(const SpirvInstruction *image) {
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
    Features features = 0;
    Numeric cell = numeric_of_type(module, spirv_pointee(module, OPERAND(atomic, pointer)));
    const SpirvInstruction *pointer = spirv_origin(module, OPERAND(atomic, pointer));

    if (cell.kind == NUMERIC_FLOAT)
        features |= FEATURE(FLOAT_ATOMIC);
    if (cell.wide)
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

static bool is_qualifier(SpvDecoration decoration) {
    return decoration == SpvDecorationRestrict || decoration == SpvDecorationAliased ||
           decoration == SpvDecorationVolatile || decoration == SpvDecorationCoherent;
}

Features features_of(const SpirvModule *module, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpName: return FEATURE(NAME);
    case SpvOpDecorate: return is_qualifier(OPERAND(instruction, decoration)) ? FEATURE(QUALIFIER) : 0;
    case SpvOpTypeImage: return image_features(instruction);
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
    case SpvOpLoad: {
        SpvOp type = spirv_definition(module, instruction->type)->opcode;
        return type == SpvOpTypeStruct || type == SpvOpTypeArray ? FEATURE(AGGREGATE) : 0;
    }
    case SpvOpArrayLength:
    case SpvOpImageQuerySize: return FEATURE(SIZE_QUERY);
    case SpvOpCopyObject: return FEATURE(COPY);
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier: return FEATURE(BARRIER);
    case SpvOpSelectionMerge: return FEATURE(BRANCH);
    case SpvOpSwitch: return FEATURE(SWITCH);
    case SpvOpLoopMerge: return FEATURE(LOOP);
    case SpvOpFunctionCall: return FEATURE(CALL);
    case SpvOpKill:
    case SpvOpTerminateInvocation: return FEATURE(DISCARD);
    case SpvOpIsHelperInvocationEXT:
    case SpvOpDemoteToHelperInvocation: return FEATURE(DEMOTE);
    case SpvOpBeginInvocationInterlockEXT: return FEATURE(INTERLOCK);
    default: return spirv_is_atomic(instruction->opcode) ? atomic_features(module, instruction) : 0;
    }
}

static const uint8_t feature_percents[] = {
#define X(name, percent) percent,
    MUTATE_FEATURES(X)
#undef X
};

Features features_draw(Random *random) {
    Features features = 0;
    for (uint32_t i = 0; i < FEATURE_COUNT; i++)
        features |= (Features)random_percent(random, feature_percents[i]) << i;
    return features;
}

Features features_draw_one(Random *random) {
    for (;;) {
        uint32_t feature = random_below(random, FEATURE_COUNT);
        if (random_percent(random, feature_percents[feature]))
            return (Features)1 << feature;
    }
}

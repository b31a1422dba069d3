// Constants whose value the translator itself needs: lengths, member numbers, scopes. No function constant can size an
// array in MSL, so a specialization constant that does keeps its default, there and everywhere else.
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"

// The ids among a constant's operands lie before this one. The operations with more end in literals.
static uint32_t end_of_ids(const SpirvInstruction *constant) {
    if (constant->opcode != SpvOpSpecConstantOp)
        return constant->opcode == SpvOpSpecConstantComposite ? constant->count : 0;
    switch (OPERAND(constant, opcode)) {
    case SpvOpCompositeExtract: return 2;
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle: return 3;
    default: return constant->count;
    }
}

void literal_fix(Lowering *lowering, uint32_t id) {
    const SpirvInstruction *constant = lowering_definition(lowering, id);
    if (lowering->entities[id].is_fixed)
        return;
    lowering->entities[id].is_fixed = true;
    lowering_descend(lowering);
    for (uint32_t i = constant->opcode == SpvOpSpecConstantOp; i < end_of_ids(constant); i++)
        literal_fix(lowering, constant->operands[i]);
    lowering_ascend(lowering);
}

static uint32_t operate(Lowering *lowering, SpvOp opcode, uint32_t a, uint32_t b, uint32_t c) {
    int64_t signed_a = (int32_t)a, signed_b = (int32_t)b;
    bool divides = opcode >= SpvOpUDiv && opcode <= SpvOpSMod;
    if ((divides && !b) || (opcode >= SpvOpShiftRightLogical && opcode <= SpvOpShiftLeftLogical && b >= 32))
        lowering_decline(lowering, "the length of an array is undefined");
    switch (opcode) {
    case SpvOpSNegate: return -a;
    case SpvOpNot: return ~a;
    case SpvOpIAdd: return a + b;
    case SpvOpISub: return a - b;
    case SpvOpIMul: return a * b;
    case SpvOpUDiv: return a / b;
    case SpvOpUMod: return a % b;
    case SpvOpSDiv: return (uint32_t)(signed_a / signed_b);
    case SpvOpSRem: return (uint32_t)(signed_a % signed_b);
    case SpvOpSMod: return (uint32_t)((signed_a % signed_b + signed_b) % signed_b);
    case SpvOpShiftLeftLogical: return a << b;
    case SpvOpShiftRightLogical: return a >> b;
    case SpvOpShiftRightArithmetic: return (uint32_t)(signed_a >> b);
    case SpvOpLogicalAnd:
    case SpvOpBitwiseAnd: return a & b;
    case SpvOpLogicalOr:
    case SpvOpBitwiseOr: return a | b;
    case SpvOpBitwiseXor: return a ^ b;
    case SpvOpLogicalNot: return !a;
    case SpvOpLogicalEqual:
    case SpvOpIEqual: return a == b;
    case SpvOpLogicalNotEqual:
    case SpvOpINotEqual: return a != b;
    case SpvOpULessThan: return a < b;
    case SpvOpULessThanEqual: return a <= b;
    case SpvOpUGreaterThan: return a > b;
    case SpvOpUGreaterThanEqual: return a >= b;
    case SpvOpSLessThan: return signed_a < signed_b;
    case SpvOpSLessThanEqual: return signed_a <= signed_b;
    case SpvOpSGreaterThan: return signed_a > signed_b;
    case SpvOpSGreaterThanEqual: return signed_a >= signed_b;
    case SpvOpSelect: return a ? b : c;
    default: lowering_decline(lowering, "the reference translator lacks %s in a length", spirv_opcode_name(opcode));
    }
}

static uint32_t operation_value(Lowering *lowering, const SpirvInstruction *constant) {
    SpvOp opcode = OPERAND(constant, opcode);
    if (opcode == SpvOpCompositeExtract) {
        uint32_t part = constant->operands[1];
        for (uint32_t i = 2; i < constant->count; i++) {
            const SpirvInstruction *whole = lowering_definition(lowering, part);
            if ((whole->opcode != SpvOpSpecConstantComposite && whole->opcode != SpvOpConstantComposite) ||
                constant->operands[i] >= whole->count)
                lowering_decline(lowering, "the reference translator lacks parts of %s in a length",
                                 spirv_opcode_name(whole->opcode));
            part = whole->operands[constant->operands[i]];
        }
        return literal_value(lowering, part);
    }
    uint32_t values[3] = {0};
    for (uint32_t i = 1; i < end_of_ids(constant) && i <= COUNT_OF(values); i++) {
        Numeric numeric = value_numeric(lowering, constant->operands[i]);
        if (numeric.kind != LANE_BOOL && numeric.width != 32)
            lowering_decline(lowering, "the reference translator computes lengths only in 32 bits");
        values[i - 1] = literal_value(lowering, constant->operands[i]);
    }
    return operate(lowering, opcode, values[0], values[1], values[2]);
}

uint32_t literal_value(Lowering *lowering, uint32_t id) {
    const SpirvInstruction *constant = lowering_definition(lowering, id);
    Entity *entity = &lowering->entities[id];
    if (constant->opcode >= SpvOpSpecConstantTrue && !entity->is_fixed)
        lowering_decline(lowering, "the reference translator lacks %s where MSL needs a literal",
                         spirv_opcode_name(constant->opcode));
    switch (constant->opcode) {
    case SpvOpConstant:
    case SpvOpSpecConstant: return constant->operands[0];
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue: return 1;
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse:
    case SpvOpConstantNull: return 0;
    case SpvOpSpecConstantOp:
        lowering_descend(lowering);
        if (!entity->has_value) // operations may share their operands many levels deep
            entity->value = operation_value(lowering, constant);
        entity->has_value = true;
        lowering_ascend(lowering);
        return entity->value;
    default: lowering_lack(lowering, constant);
    }
}

bool literal_is_zero(Lowering *lowering, uint32_t id) {
    return spirv_constant_or(lowering->module, spirv_origin(lowering->module, id)->id, 1) == 0;
}

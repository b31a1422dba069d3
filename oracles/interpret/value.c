#include "oracles/interpret/value.h"

Value value_compute(const IrProgram *program, Operation operation, uint32_t from, uint32_t to, const Value *operands) {
    (void)program;
    Value result = {0};
    uint64_t bits[3] = {0}, largest = 0;
    for (uint32_t i = 0; i < operation_operands(operation); i++) {
        bits[i] = operands[i].bits;
        value_depend(&result, operands[i], &largest);
    }
    result.inexact |= !operation_evaluate(operation, from, to, bits, &result.bits);
    return result;
}

Value value_select(Value condition, Value yes, Value no, uint32_t width) {
    (void)width;
    Value result = condition.bits ? yes : no;
    uint64_t largest = result.origin ? UINT64_MAX : 0;
    value_depend(&result, condition, &largest);
    return result;
}

bool value_differs(Value a, Value b) {
    return a.inexact || b.inexact ? range_disjoint(value_range(a), value_range(b)) : a.bits != b.bits;
}

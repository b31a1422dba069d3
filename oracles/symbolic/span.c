// Reads back what ir_element() and ir_offset() emit.
#include "oracles/symbolic/span.h"

enum { MOST_OFFSETS = 1 << 20 };

static bool is_pure(const IrInstruction *it, Operation operation) {
    return it->kind == IR_PURE && it->detail == operation;
}

// Whether `bytes` is an index times `stride`, and `outside` says that the index is not below `count`.
static bool is_checked_index(const IrInstruction *all, IrValue outside, IrValue bytes, uint64_t *count,
                             uint64_t *stride) {
    const IrInstruction *inside = &all[all[outside].operands[0]], *limit = &all[inside->operands[1]];
    if (!is_pure(&all[outside], OP_NOT) || !is_pure(inside, OP_ULT) || limit->kind != IR_CONSTANT)
        return false;
    *count = limit->bits;
    *stride = 1;
    if (is_pure(&all[bytes], OP_MUL) && all[all[bytes].operands[1]].kind == IR_CONSTANT) {
        *stride = all[all[bytes].operands[1]].bits;
        bytes = all[bytes].operands[0];
    }
    while (bytes != inside->operands[0] && is_pure(&all[bytes], OP_ZEXT) && all[bytes].width >= 32)
        bytes = all[bytes].operands[0];
    return bytes == inside->operands[0] && *count && *count <= MOST_OFFSETS && *stride && *stride <= UINT32_MAX;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

Span span_of_pointer(const IrProgram *program, IrValue pointer) {
    const IrInstruction *all = program->instructions.items, *it = &all[pointer];
    uint64_t start = 0, extent = 0, step = 0, offsets = 1, count, stride;
    for (; it->kind != IR_CONSTANT && offsets <= MOST_OFFSETS; it = &all[it->operands[0]]) {
        const IrInstruction *second = &all[it->operands[1]];
        if (it->kind == IR_OFFSET && second->kind == IR_CONSTANT) {
            start += second->bits;
            continue;
        }
        if (it->kind != IR_POISON_IF || second->kind != IR_OFFSET ||
            !is_checked_index(all, it->operands[0], second->operands[1], &count, &stride))
            return (Span){0};
        extent += (count - 1) * stride;
        step = common_divisor(step, stride);
        offsets *= count;
        it = second;
    }
    start += it->bits;
    bool is_known = offsets <= MOST_OFFSETS && start <= UINT32_MAX;
    return is_known ? (Span){start, start + extent, step ? step : 1, offsets} : (Span){0};
}

// A value in a concrete run: its bits on one device, and the range of what other devices may compute.
#pragma once

#include "ir/program.h"
#include "target/range.h"

typedef struct {
    uint64_t bits;
    uint32_t object, element; // provenance
    uint32_t origin;          // an input that it depends on (see inputs_origin), or 0
    uint16_t poison;
    bool inexact; // a device may compute something else,
    // A float as a sum that a compiler may rearrange: how many terms it has, and the sum of their magnitudes. Both are
    // 0 for a single term.
    uint8_t terms;
    float magnitude;
    Range range; // which lies in this range. Whoever changes the bits of an inexact value must set it too
} Value;

static inline Range value_range(Value value) {
    return value.inexact ? value.range : range_exact((uint32_t)value.bits);
}

// Makes the result depend on an operand; if that is inexact, the result may be anything. Of several origins, that of
// the largest operand is the likeliest to matter.
static inline void value_depend(Value *result, Value on, uint64_t *largest) {
    bool first_poison = on.poison && !result->poison;
    if (first_poison || (!result->poison && on.origin && on.bits >= *largest)) {
        result->origin = on.origin;
        *largest = on.bits;
    }
    result->poison |= on.poison;
    result->inexact |= on.inexact;
    if (on.inexact)
        result->range = (Range){0};
}

// These make it a value that lies in the range, or between two integers. Its bits stay if they lie there.
void value_assign_range(Value *value, Range range);
void value_assign_integers(Value *value, int64_t least, int64_t greatest, uint32_t width);

// An operation of that program, on operands `from` bits wide, for a result `to` bits wide.
Value value_compute(const IrProgram *program, Operation operation, uint32_t from, uint32_t to, const Value *operands);
Value value_select(Value condition, Value yes, Value no, uint32_t width);
// Under RelaxedPrecision, a float may have been rounded on its way though no operation made it.
Value value_relax(const IrProgram *program, Value value);
// Whether they differ on every device.
bool value_differs(Value a, Value b);

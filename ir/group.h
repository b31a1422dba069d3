// Operations that several invocations take part in: derivatives, and subgroup and quad operations. Both front ends
// describe them here. In a proof each is an opaque function; a run of several invocations gives it its value.
#pragma once

#include "ir/builder.h"

typedef enum {
    GROUP_NONE,
    GROUP_DERIVATIVE, // variant: the Derivative, x or y
    GROUP_EXCHANGE,   // variant: the SubgroupExchange
    GROUP_COMBINE,    // variant: the Operation
    GROUP_VOTE,       // variant: whether all must agree
    GROUP_BALLOT,
    GROUP_ELECT,
    GROUP_HELPER, // whether the invocation started as a helper; no other takes part
} GroupKind;

// The opaque function's arguments are the value and then the selector, where there is one.
typedef struct {
    uint8_t kind, variant;
    uint8_t scan;    // of a combination: Reduce, InclusiveScan or ExclusiveScan
    uint8_t cluster; // how many neighbouring lanes work together; 0 for the whole subgroup
    bool is_fine;    // of a derivative: it is sure to use the invocation's own row or column
} GroupOperation;

enum { QUAD_SIZE = 4 };

typedef enum { DERIVATIVE_X, DERIVATIVE_Y, DERIVATIVE_WIDTH } Derivative;

IrValue ir_derivative(IrBuilder *builder, Derivative derivative, bool is_fine, IrValue value);

typedef enum {
    EXCHANGE_FIRST, // takes no selector
    EXCHANGE_INDEX,
    EXCHANGE_XOR,
    EXCHANGE_UP,
    EXCHANGE_DOWN,
    EXCHANGE_ROTATE,
} SubgroupExchange;

// Another invocation's value, within the subgroup or within the quad. The selector may have any width.
IrValue ir_subgroup_exchange(IrBuilder *builder, SubgroupExchange exchange, bool in_quad, IrValue value,
                             IrValue selector);
// `scan` is Reduce, InclusiveScan or ExclusiveScan.
IrValue ir_subgroup_combine(IrBuilder *builder, Operation operation, SpvGroupOperation scan, bool in_quad,
                            IrValue value);
// Whether the condition holds in all active invocations, or in any.
IrValue ir_subgroup_vote(IrBuilder *builder, bool all, bool in_quad, IrValue condition);
// 64 bits wide: no Metal device has a larger subgroup.
IrValue ir_subgroup_ballot(IrBuilder *builder, bool in_quad, IrValue condition);
IrValue ir_subgroup_is_first(IrBuilder *builder, bool in_quad);
// The built-in HelperInvocation.
IrValue ir_is_helper(IrBuilder *builder);

#include "oracles/interpret/collective.h"

#include <math.h>

static const Value undefined = {.poison = POISON_UNSET}, anything = {.inexact = true};

static Value apply(const Tangle *tangle, Operation operation, Value a, Value b) {
    return value_compute(tangle->program, operation, tangle->width, tangle->width, (Value[3]){a, b});
}

// [Vulkan, Derivative Operations] A fine derivative is the difference along the invocation's own row or column. Any
// other may be taken along either.
static Value derivative(const Tangle *tangle, uint32_t lane) {
    if (tangle->active != bits_mask(QUAD_SIZE))
        return undefined;
    uint32_t step = tangle->operation.variant == DERIVATIVE_X ? 1 : 2, own = lane & ~step, other = own ^ (3 - step);
    Value near = apply(tangle, OP_FSUB, tangle->values[own + step], tangle->values[own]);
    Value far = apply(tangle, OP_FSUB, tangle->values[other + step], tangle->values[other]);
    if (tangle->operation.is_fine || near.poison || far.poison)
        return tangle->operation.is_fine || near.poison ? near : tangle->program->side == SIDE_SPIRV ? far : anything;
    return value_select((Value){1, .inexact = true}, near, far, tangle->width);
}

static bool has_one_selector(const Tangle *tangle, uint32_t lane) {
    for (uint32_t other = 0; other < tangle->lanes; other++)
        if (tangle_has(tangle, other) && tangle->selectors[other].bits != tangle->selectors[lane].bits)
            return false;
    return true;
}

// [SPIR-V, OpGroupNonUniformShuffle] The value of a lane that is inactive or out of range is undefined. [MSL,
// SIMD-group Functions] So it is in Metal, but a shift leaves the lanes at the edge their own.
static Value exchange(const Tangle *tangle, uint32_t lane) {
    SubgroupExchange kind = tangle->operation.variant;
    Value selector = tangle->selectors[lane];
    if (kind == EXCHANGE_FIRST)
        return tangle->values[__builtin_ctzll(tangle->active)];
    if (selector.poison || selector.inexact)
        return selector.poison ? selector : anything;
    // Only a shuffle is sure to let each invocation choose for itself.
    if ((kind != EXCHANGE_INDEX || tangle->operation.cluster) && !has_one_selector(tangle, lane))
        return anything;
    uint64_t source;
    switch (kind) {
    case EXCHANGE_INDEX: source = selector.bits; break;
    case EXCHANGE_XOR: source = lane ^ selector.bits; break;
    case EXCHANGE_UP: source = lane - selector.bits; break;
    case EXCHANGE_DOWN: source = lane + selector.bits; break;
    case EXCHANGE_ROTATE: source = (lane + selector.bits) % tangle->lanes; break;
    default: return anything;
    }
    if (tangle_has(tangle, source))
        return tangle->values[source];
    if (tangle->program->side == SIDE_MSL && source >= tangle->lanes)
        return kind == EXCHANGE_UP || kind == EXCHANGE_DOWN ? tangle->values[lane] : anything;
    return (Value){.poison = POISON_UNSET, .origin = selector.origin};
}

static uint64_t identity(Operation operation, uint32_t width) {
    switch (operation) {
    case OP_MUL: return 1;
    case OP_AND:
    case OP_UMIN: return bits_mask(width);
    case OP_SMIN: return bits_mask(width) >> 1;
    case OP_SMAX: return 1ULL << (width - 1);
    case OP_FMUL: return bits_from_float(1, width);
    case OP_FMIN: return bits_from_float(INFINITY, width);
    case OP_FMAX: return bits_from_float(-INFINITY, width);
    default: return 0;
    }
}

// The order is the device's choice. The range of a float sum holds for every order, and that of a product for one.
static Value combine(const Tangle *tangle, uint32_t lane) {
    Operation operation = tangle->operation.variant;
    SpvGroupOperation scan = tangle->operation.scan;
    uint32_t end = scan == SpvGroupOperationReduce ? tangle->lanes : lane + (scan == SpvGroupOperationInclusiveScan);
    Value result = {identity(operation, tangle->width)};
    for (uint32_t other = 0, count = 0; other < end; other++)
        if (tangle_has(tangle, other))
            result = count++ ? apply(tangle, operation, result, tangle->values[other]) : tangle->values[other];
    if (operation == OP_FMUL)
        result.range = (Range){0};
    return result;
}

static Value ballot(const Tangle *tangle) {
    Value result = {0};
    uint64_t largest = 0;
    for (uint32_t lane = 0; lane < tangle->lanes; lane++) {
        if (tangle_has(tangle, lane)) {
            result.bits |= tangle->values[lane].bits << lane;
            value_depend(&result, tangle->values[lane], &largest);
        }
    }
    return result;
}

static Value vote(const Tangle *tangle) {
    Value result = ballot(tangle);
    result.bits = tangle->operation.variant ? result.bits == tangle->active : result.bits != 0;
    return result;
}

Value collective_result(const Tangle *tangle, uint32_t lane) {
    switch (tangle->operation.kind) {
    case GROUP_DERIVATIVE: return derivative(tangle, lane);
    case GROUP_EXCHANGE: return exchange(tangle, lane);
    case GROUP_COMBINE: return combine(tangle, lane);
    case GROUP_VOTE: return vote(tangle);
    case GROUP_BALLOT: return ballot(tangle);
    case GROUP_ELECT: return (Value){lane == (uint32_t)__builtin_ctzll(tangle->active)};
    default: return anything;
    }
}

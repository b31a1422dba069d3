#include "oracles/interpret/opaque.h"

#include "base/random.h"

Value opaque_compute(const Invocation *invocation, const IrInstruction *it, const Value *arguments) {
    const IrOpaque *opaque = &invocation->program->opaques.items[it->index];
    Value result = {.inexact = true};
    uint64_t hash = opaque->function, largest = 0;
    for (uint32_t i = 0; i < opaque->count; i++) {
        hash = random_mix(hash + arguments[i].bits) + arguments[i].object;
        value_depend(&result, arguments[i], &largest);
    }
    result.bits = random_mix(hash) & 3 & bits_mask(it->width); // small, so that it may serve as an index
    return result;
}

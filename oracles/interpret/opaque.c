#include "oracles/interpret/opaque.h"

#include "base/random.h"
#include "ir/opaque.h"
#include "oracles/interpret/format.h"
#include "oracles/interpret/function.h"
#include "oracles/interpret/sampling.h"

Value opaque_unknown(const IrOpaque *opaque, uint32_t width, const Value *arguments) {
    Value result = {.inexact = true};
    uint64_t hash = opaque->function, largest = 0;
    for (uint32_t i = 0; i < opaque->count; i++) {
        hash = random_mix(hash + arguments[i].bits) + arguments[i].object;
        value_depend(&result, arguments[i], &largest);
    }
    result.bits = random_mix(hash) & 3 & bits_mask(width); // small, so that it may serve as an index
    return result;
}

Value opaque_compute(const Invocation *invocation, const IrInstruction *it, const Value *arguments) {
    const IrProgram *program = invocation->program;
    const IrOpaque *opaque = &program->opaques.items[it->index];
    if (opaque->meaning == OPAQUE_SAMPLE || opaque->meaning == OPAQUE_FETCH)
        return sampling_compute(invocation, it, arguments, NULL);
    Value result = opaque_unknown(opaque, it->width, arguments);
    if (!opaque->meaning || result.poison)
        return result;
    if (opaque->meaning != OPAQUE_TEXEL_FORMAT)
        function_compute(program, it, arguments, &result);
    else if (!arguments[0].inexact)
        format_write(&program->world->objects.items[arguments[0].object].image, opaque->lane, arguments[1],
                     invocation_instruction(invocation, opaque->arguments[1])->width, &result);
    return result;
}

#include "oracles/helpers.h"

HelperProof helpers_plan_proof(const IrProgram *spirv, const IrProgram *msl) {
    if (spirv->world->stage != SpvExecutionModelFragment || !spirv->opaques.count)
        return (HelperProof){0};
    // Places in the order of the blocks. What follows a demotion in a loop includes what precedes it.
    uint64_t first_demotion = UINT64_MAX, last_convergent = 0;
    bool kills = false;
    for (const IrBasicBlock *block = spirv->blocks.items; block < vector_end(&spirv->blocks); block++) {
        for (IrValue i = block->first; i < block->end && block->rank != IR_NONE; i++) {
            const IrInstruction *it = &spirv->instructions.items[i];
            uint64_t place = (uint64_t)block->rank << 32 | i;
            if (it->kind == IR_OPAQUE && spirv->opaques.items[it->index].convergent && place > last_convergent)
                last_convergent = place;
            bool demotes = it->kind == IR_DISCARD && it->guarantees & DISCARD_DEMOTES;
            if (demotes && (place < first_demotion || block->loop != IR_NONE))
                first_demotion = block->loop == IR_NONE ? place : 0;
            kills |= it->kind == IR_DISCARD && !demotes;
        }
    }
    // Before MSL 2.3 a discarded fragment helps nobody, which the first proof has as a limit.
    bool helps = first_demotion < last_convergent && msl->promises.version >= 20300;
    return (HelperProof){(helps && !kills) || (last_convergent && (spirv->asks_if_helper || msl->asks_if_helper)),
                         helps && !kills,
                         helps && kills ? "what a demoted invocation computes for its neighbours, since the shader "
                                          "also ends invocations and MSL has one function for both"
                                        : NULL};
}

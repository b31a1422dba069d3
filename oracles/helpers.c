#include "oracles/helpers.h"

static bool is_convergent(const IrProgram *program, const IrInstruction *it) {
    return it->kind == IR_OPAQUE && program->opaques.items[it->index].convergent;
}

HelperProof helpers_plan_proof(const IrProgram *spirv, const IrProgram *msl) {
    if (spirv->world->stage != SpvExecutionModelFragment || !spirv->opaques.count)
        return (HelperProof){0};
    // Places in the order of the blocks. What follows a demotion in a loop includes what precedes it.
    uint64_t first_demotion = UINT64_MAX, last_convergent = 0;
    for (const IrBasicBlock *block = spirv->blocks.items; block < vector_end(&spirv->blocks); block++) {
        for (IrValue i = block->first; i < block->end && block->rank != IR_NONE; i++) {
            const IrInstruction *it = &spirv->instructions.items[i];
            uint64_t place = (uint64_t)block->rank << 32 | i;
            if (is_convergent(spirv, it) && place > last_convergent)
                last_convergent = place;
            bool demotes = it->kind == IR_DISCARD && it->guarantees & DISCARD_DEMOTES;
            if (demotes && (place < first_demotion || block->loop != IR_NONE))
                first_demotion = block->loop == IR_NONE ? place : 0;
        }
    }
    // Before MSL 2.3 a discarded fragment helps nobody, which the first proof has as a limit.
    bool helps = first_demotion < last_convergent && msl->promises.version >= 20300;
    return (HelperProof){helps || (last_convergent && (spirv->asks_if_helper || msl->asks_if_helper)), helps};
}

// The places of the kills that a derivative or a subgroup operation may come before.
static Words find_kills_after_help(Arena *arena, const IrProgram *spirv) {
    bool *follows_help = arena_array(arena, bool, spirv->blocks.count);
    Words places = {0};
    for (bool changed = true; changed;) {
        changed = false;
        places.count = 0;
        for (IrBlock index = 0; index < spirv->blocks.count; index++) {
            const IrBasicBlock *block = &spirv->blocks.items[index];
            bool has_helped = follows_help[index];
            for (IrValue i = block->first; i < block->end && block->rank != IR_NONE; i++) {
                const IrInstruction *it = &spirv->instructions.items[i];
                has_helped |= is_convergent(spirv, it);
                if (has_helped && it->kind == IR_DISCARD && !(it->guarantees & DISCARD_DEMOTES))
                    vector_push(arena, &places, it->place);
            }
            for (uint32_t i = 0; has_helped && i < ir_successors(block); i++) {
                changed |= !follows_help[block->targets[i]];
                follows_help[block->targets[i]] = true;
            }
        }
    }
    return places;
}

bool helpers_kills_after_help(Arena *arena, const IrProgram *spirv) {
    return find_kills_after_help(arena, spirv).count;
}

static bool is_kill(const SpirvInstruction *instruction) {
    return instruction->opcode == SpvOpKill || instruction->opcode == SpvOpTerminateInvocation;
}

bool helpers_has_kill(const SpirvModule *module) {
    for (uint32_t i = 0; i < module->instructions.count; i++)
        if (is_kill(module->instructions.items[i]))
            return true;
    return false;
}

const SpirvModule *helpers_without_kills(Arena *arena, const SpirvModule *module, const IrProgram *spirv, Kills kills) {
    Words kept = kills == KILLS_BEFORE_HELP ? find_kills_after_help(arena, spirv) : (Words){0};
    SpirvModule *copy = NULL;
    for (uint32_t i = 0; i < module->instructions.count && kills != KILLS_NONE; i++) {
        bool goes = is_kill(module->instructions.items[i]);
        for (uint32_t j = 0; j < kept.count && goes; j++)
            goes = kept.items[j] != i + 1;
        if (!goes)
            continue;
        copy = copy ? copy : spirv_clone(arena, module);
        copy->instructions.items[i]->opcode = SpvOpUnreachable;
    }
    return copy ? copy : module;
}

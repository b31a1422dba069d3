#include "ir/mattering.h"

// One pass against the order of the instructions. Returns whether it found more.
static bool spread_mattering(const IrProgram *program, bool *matters, bool *slots) {
    bool found = false;
    for (uint32_t i = program->instructions.count; i-- > 1;) {
        const IrInstruction *it = &program->instructions.items[i];
        bool has_effect = it->kind == IR_SET ? it->index >= program->first_value_slot || slots[it->index] ||
                                                   program->read_until[it->index] == IR_NONE
                                             : it->kind == IR_LOAD || it->kind >= IR_REQUIRE;
        if (it->kind == IR_NOTHING || (!matters[i] && !has_effect))
            continue;
        if (it->kind == IR_GET && it->index < program->first_value_slot) {
            found |= !slots[it->index];
            slots[it->index] = true;
        }
        const IrOpaque *opaque = it->kind == IR_OPAQUE ? &program->opaques.items[it->index] : NULL;
        for (uint32_t k = 0; k < (opaque ? opaque->count : COUNT_OF(it->operands)); k++) {
            IrValue operand = opaque ? opaque->arguments[k] : it->operands[k];
            found |= operand > i && !matters[operand];
            matters[operand] = true;
        }
    }
    return found;
}

const bool *ir_find_mattering(Arena *arena, const IrProgram *program, uint64_t *work) {
    bool *matters = arena_array(arena, bool, program->instructions.count);
    bool *slots = arena_array(arena, bool, program->first_value_slot);
    for (IrBlock block = 0; block < program->blocks.count; block++)
        matters[program->blocks.items[block].condition] = true;
    do
        *work += program->instructions.count / 16;
    while (spread_mattering(program, matters, slots));
    return matters;
}

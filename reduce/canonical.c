// Passes that leave the meaning alone and make equal modules look equal.
#include "reduce/passes.h"

#include <stdlib.h>

typedef struct {
    SpirvInstruction *instruction;
    uint32_t keys[4];
} Sortable;

static int compare_keys(const void *left, const void *right) {
    const Sortable *a = left, *b = right;
    for (uint32_t i = 0; i < COUNT_OF(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return 0;
}

typedef struct {
    const Cut *cut;
    uint32_t *turns; // by id: when the functions first need it, from 1
    uint32_t next;
} Needs;

static void need(uint32_t *id, void *context) {
    Needs *needs = context;
    SpirvInstruction *declaration = spirv_definition(needs->cut->module, *id);
    if (!declaration || needs->turns[*id] || needs->cut->index.positions[*id] >= needs->cut->body)
        return;
    needs->turns[*id] = UINT32_MAX; // types may refer to themselves through pointers
    need(&declaration->type, needs);
    spirv_visit_ids(needs->cut->module, declaration, need, needs);
    needs->turns[*id] = ++needs->next;
}

// Types come first, then constants, then variables, each in the order of first need; decorations follow their targets.
// False for an instruction that keeps its place.
static bool sort_keys(const Needs *needs, const SpirvInstruction *instruction, uint32_t *keys) {

    SpvOp opcode = instruction->opcode;
    if (opcode == SpvOpCapability) {
        keys[1] = OPERAND(instruction, capability);
    } else if (spirv_is_decoration(opcode)) {
        keys[0] = 1;
        keys[1] = needs->turns[OPERAND(instruction, target)];
        keys[2] = opcode == SpvOpDecorate ? 0 : OPERAND(instruction, member) + 1;
        keys[3] = ~OPERAND(instruction, decoration);
    } else if (opcode == SpvOpTypeForwardPointer) {
        keys[0] = 2;
        keys[1] = needs->turns[OPERAND(instruction, target)];
    } else if (instruction->type || spirv_is_type(opcode)) {
        keys[0] = !instruction->type ? 3 : opcode != SpvOpVariable ? 4 : 5;
        keys[1] = needs->turns[instruction->id];
    } else {
        return false;
    }
    return true;
}

void pass_order_declarations(Cut *cut) {
    if (!cut_take(cut))
        return;
    Needs needs = {cut, arena_array(cut->arena, uint32_t, cut->bound)};
    for (uint32_t position = cut->body; position < cut->count; position++) {
        need(&cut->code[position]->type, &needs);
        spirv_visit_ids(cut->module, cut->code[position], need, &needs);
    }
    for (uint32_t position = 0; position < cut->count; position++) {
        uint32_t id = cut->code[position]->id;
        if (!needs.turns[id])
            needs.turns[id] = ++needs.next;
    }
    Vector(Sortable) sorted = {0};
    Words places = {0};
    for (uint32_t position = 0; position < cut->body; position++) {
        Sortable entry = {cut->code[position]};
        if (sort_keys(&needs, entry.instruction, entry.keys)) {
            vector_push(cut->arena, &sorted, entry);
            vector_push(cut->arena, &places, position);
        }
    }
    qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_keys);
    for (uint32_t i = 0; i < places.count; i++) {
        cut_remove(cut, places.items[i]);
        vector_push(cut->arena, &cut->inserted[places.items[i]], sorted.items[i].instruction);
    }
    cut->declarations_changed = true;
}

void pass_number_bindings(Cut *cut) {
    bool sets = cut_take(cut), bindings = cut_take(cut);
    uint32_t next = 0;
    CUT_FOR_EACH (position, decoration, cut, SpvOpDecorate) {
        if (sets && OPERAND(decoration, decoration) == SpvDecorationDescriptorSet)
            OPERAND(decoration, parameter) = 0;
        if (bindings && OPERAND(decoration, decoration) == SpvDecorationBinding)
            OPERAND(decoration, parameter) = next++;
    }
}

// Passes that leave the meaning alone and make equal modules look equal.
#include "reduce/passes.h"
#include "reduce/query.h"
#include "reduce/reduce.h"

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
    if (!declaration || needs->turns[*id] || needs->cut->positions[*id] >= needs->cut->body)
        return;
    needs->turns[*id] = UINT32_MAX; // types may refer to themselves through pointers
    need(&declaration->type, needs);
    spirv_visit_ids(needs->cut->module, declaration, need, needs);
    needs->turns[*id] = ++needs->next;
}

// Types come first, then constants, then variables, each in the order of first need; decorations follow their targets.
// False for an instruction that keeps its place.
static bool sort_keys(const Needs *needs, const SpirvInstruction *instruction, uint32_t *keys) {
    const uint32_t *operands = instruction->operands;
    SpvOp opcode = instruction->opcode;
    if (opcode == SpvOpCapability) {
        keys[1] = operands[0];
    } else if (opcode == SpvOpDecorate || opcode == SpvOpMemberDecorate) {
        keys[0] = 1;
        keys[1] = needs->turns[operands[0]];
        keys[2] = opcode == SpvOpDecorate ? 0 : operands[1] + 1;
        keys[3] = ~operands[opcode == SpvOpDecorate ? 1 : 2];
    } else if (opcode == SpvOpTypeForwardPointer) {
        keys[0] = 2;
        keys[1] = needs->turns[operands[0]];
    } else if (instruction->type || (opcode >= SpvOpTypeVoid && opcode <= SpvOpTypePipe)) {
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
    for (uint32_t position = 0, next = 0; position < cut->body; position++) {
        SpirvInstruction *decoration = cut->code[position];
        if (decoration->opcode != SpvOpDecorate)
            continue;
        if (sets && decoration->operands[1] == SpvDecorationDescriptorSet)
            decoration->operands[2] = 0;
        if (bindings && decoration->operands[1] == SpvDecorationBinding)
            decoration->operands[2] = next++;
    }
}

bool reduce_number_ids(SpirvModule *module) {
    IdSlots mentions = {0}, operands = {0};
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        SpirvInstruction *instruction = module->instructions.items[position];
        vector_push(module->arena, &mentions, &instruction->type);
        vector_push(module->arena, &mentions, &instruction->id);
        query_id_slots(module, instruction, &operands);
        for (uint32_t i = 0; i < operands.count; i++)
            vector_push(module->arena, &mentions, operands.items[i]);
    }
    uint32_t *numbers = arena_array(module->arena, uint32_t, module->definitions.count);
    SpirvInstructions definitions = {0};
    vector_push(module->arena, &definitions, NULL);
    bool changed = false;
    for (uint32_t i = 0; i < mentions.count; i++) {
        uint32_t id = *mentions.items[i];
        if (id && !numbers[id]) {
            numbers[id] = definitions.count;
            vector_push(module->arena, &definitions, module->definitions.items[id]);
        }
        changed |= numbers[id] != id;
        *mentions.items[i] = numbers[id];
    }
    module->definitions = definitions;
    return changed;
}

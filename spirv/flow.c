// Functions, blocks and dominance. Dominators follow Cooper, Harvey and Kennedy's iterative algorithm.
#include "spirv/flow.h"

#include "spirv/grammar.h"

// The reachable blocks in postorder; it marks them as reachable.
static Words postorder(Arena *arena, SpirvFunction *function) {
    SpirvBlock *blocks = function->blocks.items;
    uint32_t *next_successor = arena_array(arena, uint32_t, function->blocks.count);
    Words order = {0};
    Words stack = {0};
    blocks[0].reachable = true;
    vector_push(arena, &stack, 0);
    while (stack.count) {
        uint32_t block = vector_last(&stack);
        if (next_successor[block] == blocks[block].successors.count) {
            vector_push(arena, &order, block);
            stack.count--;
            continue;
        }
        uint32_t successor = blocks[block].successors.items[next_successor[block]++];
        if (!blocks[successor].reachable) {
            blocks[successor].reachable = true;
            vector_push(arena, &stack, successor);
        }
    }
    return order;
}

static uint32_t common_dominator(const SpirvBlock *blocks, const uint32_t *rank, uint32_t a, uint32_t b) {
    while (a != b) {
        if (rank[a] < rank[b])
            a = blocks[a].dominator;
        else
            b = blocks[b].dominator;
    }
    return a;
}

static void find_dominators(Arena *arena, SpirvFunction *function) {
    SpirvBlock *blocks = function->blocks.items;
    Words order = postorder(arena, function);
    uint32_t *rank = arena_array(arena, uint32_t, function->blocks.count);
    for (uint32_t i = 0; i < order.count; i++)
        rank[order.items[i]] = i;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = order.count - 1; i-- > 0;) { // the entry comes last, and is left out
            SpirvBlock *block = &blocks[order.items[i]];
            uint32_t dominator = SPIRV_NO_BLOCK;
            for (uint32_t j = 0; j < block->predecessors.count; j++) {
                uint32_t other = block->predecessors.items[j];
                if (other == 0 || blocks[other].dominator != SPIRV_NO_BLOCK)
                    dominator = dominator == SPIRV_NO_BLOCK ? other : common_dominator(blocks, rank, dominator, other);
            }
            changed |= block->dominator != dominator;
            block->dominator = dominator;
        }
    }
}

// `block_of_label` gives, by id, a block's index in its function.
static void link_blocks(Arena *arena, const SpirvModule *module, SpirvFunction *function,
                        const uint32_t *block_of_label) {
    SpirvBlock *blocks = function->blocks.items;
    for (uint32_t block = 0; block < function->blocks.count; block++) {
        SPIRV_FOR_EACH_ID (id, module, module->instructions.items[blocks[block].last]) {
            uint32_t target = *id < module->definitions.count ? block_of_label[*id] : SPIRV_NO_BLOCK;
            if (target >= function->blocks.count || blocks[target].label != *id)
                continue; // a condition, a selector or a returned value
            Words *predecessors = &blocks[target].predecessors;
            if (predecessors->count && vector_last(predecessors) == block)
                continue;
            vector_push(arena, predecessors, block);
            vector_push(arena, &blocks[block].successors, target);
        }
    }
    if (function->blocks.count)
        find_dominators(arena, function);
}

SpirvFunctions spirv_functions(Arena *arena, const SpirvModule *module) {
    uint32_t *block_of_label = arena_array(arena, uint32_t, module->definitions.count);
    SpirvFunctions functions = {0};
    SpirvFunction *function = NULL;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->opcode == SpvOpFunction) {
            vector_push(arena, &functions, (SpirvFunction){instruction->id, i, i});
            function = &vector_last(&functions);
        } else if (!function) {
            continue;
        } else if (instruction->opcode == SpvOpLabel) {
            block_of_label[instruction->id] = function->blocks.count;
            vector_push(arena, &function->blocks, (SpirvBlock){instruction->id, i, i, .dominator = SPIRV_NO_BLOCK});
        } else if (instruction->opcode == SpvOpFunctionEnd) {
            function->last = i;
            link_blocks(arena, module, function, block_of_label);
            function = NULL;
        } else if (function->blocks.count && spirv_is_terminator(instruction->opcode)) {
            vector_last(&function->blocks).last = i;
        }
    }
    return functions;
}

uint32_t spirv_block_index(const SpirvFunction *function, uint32_t label) {
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (function->blocks.items[i].label == label)
            return i;
    return SPIRV_NO_BLOCK;
}

bool spirv_dominates(const SpirvFunction *function, uint32_t dominator, uint32_t block) {
    while (block != dominator && block != SPIRV_NO_BLOCK)
        block = function->blocks.items[block].dominator;
    return block != SPIRV_NO_BLOCK;
}

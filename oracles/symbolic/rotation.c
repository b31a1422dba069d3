#include "oracles/symbolic/rotation.h"

// Whether it makes a difference with whom, or in which round, the instruction runs.
static bool is_tied_to_round(const IrProgram *program, const IrInstruction *it) {
    if (it->kind == IR_LOAD || it->kind == IR_STORE)
        return it->guarantees & (GUARANTEE_VOLATILE | GUARANTEE_COHERENT);
    return it->kind == IR_OPAQUE ? program->opaques.items[it->index].convergent
                                 : it->kind >= IR_ATOMIC && it->kind != IR_NOTHING;
}

static bool can_be_peeled(const IrProgram *program, IrBlock header, const IrBasicBlock *block) {
    for (IrValue i = block->first; i < block->end; i++)
        if (is_tied_to_round(program, &program->instructions.items[i]))
            return false;
    for (uint32_t i = 0; i < ir_successors(block); i++)
        if (block->targets[i] == header)
            return false;
    return block->loop == header;
}

// Whether the block branches on a variable to which the loop gives a constant.
static bool tests_flag(const IrProgram *program, IrBlock header, const IrBasicBlock *block) {
    const IrInstruction *all = program->instructions.items, *test = &all[block->condition];
    while (test->kind == IR_PURE && (!test->operands[1] || all[test->operands[1]].kind == IR_CONSTANT))
        test = &all[test->operands[0]];
    const Words *body = &program->blocks.items[header].body;
    for (const IrBlock *index = body->items; test->kind == IR_GET && index < vector_end(body); index++)
        for (IrValue i = program->blocks.items[*index].first; i < program->blocks.items[*index].end; i++)
            if (all[i].kind == IR_SET && all[i].index == test->index && all[all[i].operands[0]].kind == IR_CONSTANT)
                return true;
    return false;
}

// The position of the last block that does more than copy variables.
static uint32_t last_work(const IrProgram *program, IrBlock header) {
    const Words *body = &program->blocks.items[header].body;
    for (uint32_t position = body->count; position-- > 1;) {
        const IrBasicBlock *block = &program->blocks.items[body->items[position]];
        bool works = block->loop != header;
        for (IrValue i = block->first; i < block->end; i++) {
            IrKind kind = program->instructions.items[i].kind;
            works |= kind > IR_POISON && kind != IR_GET && kind != IR_SET && kind != IR_NOTHING;
        }
        if (works)
            return position;
    }
    return 0;
}

uint32_t rotation_start(const IrProgram *program, IrBlock header, Rotation rotation) {
    const IrBasicBlock *blocks = program->blocks.items;
    const Words *body = &blocks[header].body;
    uint32_t end = rotation == ROTATION_NONE ? 0 : last_work(program, header), start = 0;
    uint32_t furthest = 0; // the greatest rank in the loop that the blocks so far lead to
    bool is_due = false;
    for (uint32_t position = 0; position < end; position++) {
        const IrBasicBlock *block = &blocks[body->items[position]];
        if (!can_be_peeled(program, header, block))
            break;
        bool exits = false;
        for (uint32_t i = 0; i < ir_successors(block); i++) {
            bool stays = ir_in_loop(program, block->targets[i], header);
            exits |= !stays;
            furthest = stays && blocks[block->targets[i]].rank > furthest ? blocks[block->targets[i]].rank : furthest;
        }
        is_due |= rotation == ROTATION_PAST_TESTS
                      ? exits
                      : block->ending == END_BRANCH && !exits && tests_flag(program, header, block);
        if (!is_due || furthest != blocks[body->items[position + 1]].rank)
            continue;
        start = position + 1;
        is_due = false;
        if (rotation == ROTATION_PAST_FLAG)
            break;
    }
    return start;
}

bool rotation_moves_any(const IrProgram *program, Rotation rotation) {
    for (IrBlock block = 0; block < program->blocks.count; block++)
        if (program->blocks.items[block].loop == block && rotation_start(program, block, rotation))
            return true;
    return false;
}

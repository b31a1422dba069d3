// A counter that wraps sooner in the MSL than in the SPIR-V is right for as many rounds as any bound allows, and then
// hangs or miscounts. A counter is a sum in a loop that comes back to itself as an operand in a later round.
#include "oracles/refine/counters.h"

enum { MOST_VISITS = 64, NO_COUNTER = 65 };

typedef struct {
    const IrProgram *program;
    IrValue *last_set;    // by slot: the last instruction in a loop that sets it, or 0
    IrValue *earlier_set; // by such an instruction: the one before
    IrValue sum;
    uint32_t visits;
} Walk;

// How many bits of its operand the instruction lets through; 0 if a counter does not pass through it.
static uint32_t bits_kept(const IrProgram *program, const IrInstruction *it) {
    if (it->kind != IR_PURE)
        return it->kind == IR_GET || it->kind == IR_SELECT || it->kind == IR_POISON_IF ? it->width : 0;
    if (it->detail == OP_ADD || it->detail == OP_SUB || it->detail == OP_ZEXT || it->detail == OP_SEXT)
        return it->width;
    bool is_remainder = it->detail == OP_UREM || it->detail == OP_SREM;
    for (uint32_t i = 0; i < 2 && (is_remainder || it->detail == OP_AND); i++) {
        const IrInstruction *operand = &program->instructions.items[it->operands[i]];
        if (operand->kind == IR_CONSTANT && operand->bits > is_remainder)
            return 64 - __builtin_clzll(operand->bits - is_remainder);
    }
    return 0;
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

// The fewest bits that are kept on a way back from the value to the sum; NO_COUNTER if there is no such way.
static uint32_t narrowest_way(Walk *walk, IrValue value, IrValue *visited) {
    const IrInstruction *it = &walk->program->instructions.items[value];
    if (value == walk->sum && walk->visits)
        return it->width;
    uint32_t kept = bits_kept(walk->program, it), rest = NO_COUNTER;
    for (uint32_t i = 0; i < walk->visits; i++)
        kept = visited[i] == value ? 0 : kept;
    if (!kept || walk->visits == MOST_VISITS)
        return NO_COUNTER;
    visited[walk->visits++] = value;
    for (IrValue set = it->kind == IR_GET ? walk->last_set[it->index] : 0; set; set = walk->earlier_set[set])
        rest = least(rest, narrowest_way(walk, walk->program->instructions.items[set].operands[0], visited));
    for (uint32_t i = it->kind != IR_PURE; i < 3 && it->operands[i]; i++)
        rest = least(rest, narrowest_way(walk, it->operands[i], visited));
    return rest == NO_COUNTER ? rest : least(kept, rest);
}

// Adds 1 for each counter, by its width.
static void count_counters(Arena *arena, const IrProgram *program, uint32_t *counts) {
    Walk walk = {program, arena_array(arena, IrValue, program->slots),
                 arena_array(arena, IrValue, program->instructions.count)};
    Words sums = {0};
    for (const IrBasicBlock *block = program->blocks.items; block < vector_end(&program->blocks); block++) {
        for (IrValue i = block->first; block->rank != IR_NONE && block->loop != IR_NONE && i < block->end; i++) {
            const IrInstruction *it = &program->instructions.items[i];
            if (it->kind == IR_SET) {
                walk.earlier_set[i] = walk.last_set[it->index];
                walk.last_set[it->index] = i;
            } else if (it->kind == IR_PURE && (it->detail == OP_ADD || it->detail == OP_SUB)) {
                vector_push(arena, &sums, i);
            }
        }
    }
    for (uint32_t i = 0; i < sums.count; i++) {
        IrValue visited[MOST_VISITS];
        walk.sum = sums.items[i];
        walk.visits = 0;
        counts[narrowest_way(&walk, walk.sum, visited)]++;
    }
}

uint32_t counters_find_narrowed(Arena *arena, const IrProgram *spirv, const IrProgram *msl) {
    uint32_t ours[NO_COUNTER + 1] = {0}, theirs[NO_COUNTER + 1] = {0}, widest = NO_COUNTER - 1;
    count_counters(arena, spirv, ours);
    count_counters(arena, msl, theirs);
    // The MSL's own loops count in 32 bits. Those stand for a counter of the SPIR-V's only if a wider one is missing.
    widest = theirs[widest] < ours[widest] ? widest : 32;
    for (uint32_t width = 1; width < widest; width++)
        if (theirs[width] > ours[width])
            return width;
    return 0;
}

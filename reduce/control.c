// Passes over branches, loops and blocks.
#include "reduce/passes.h"

typedef void BlockVisitor(Cut *cut, const SpirvFunction *function, const SpirvBlock *block);

static void each_block(Cut *cut, BlockVisitor *visit) {
    cut->flow_changed = true;
    for (uint32_t i = 0; i < cut->functions.count; i++) {
        const SpirvFunction *function = &cut->functions.items[i];
        for (uint32_t j = 0; j < function->blocks.count; j++)
            if (function->blocks.items[j].reachable)
                visit(cut, function, &function->blocks.items[j]);
    }
}

static bool heads(const Cut *cut, const SpirvBlock *block, SpvOp merge) {
    return cut->code[block->last - 1]->opcode == merge;
}

static void branch_to(Cut *cut, const SpirvBlock *block, uint32_t label) {
    if (heads(cut, block, SpvOpSelectionMerge))
        cut_remove(cut, block->last - 1);
    cut_rewrite(cut, cut->code[block->last], SpvOpBranch, &label, 1);
}

static void fold_branch(Cut *cut, const SpirvFunction *function, const SpirvBlock *block) {
    const SpirvInstruction *terminator = cut->code[block->last];
    if (terminator->opcode == SpvOpBranchConditional) {
        if (cut_take(cut))
            branch_to(cut, block, cut->argument ? OPERAND(terminator, false_label) : OPERAND(terminator, true_label));
    } else if (terminator->opcode == SpvOpSwitch && cut->argument == 0) {
        for (uint32_t i = 0; i < block->successors.count; i++)
            if (cut_take(cut))
                branch_to(cut, block, function->blocks.items[block->successors.items[i]].label);
    }
}

void pass_fold_branches(Cut *cut) {
    each_block(cut, fold_branch);
}

static void skip_loop(Cut *cut, const SpirvFunction *function, const SpirvBlock *block) {
    (void)function;
    if (heads(cut, block, SpvOpLoopMerge) && cut_take(cut)) {
        cut_remove(cut, block->last - 1);
        branch_to(cut, block, OPERAND(cut->code[block->last - 1], merge_block));
    }
}

void pass_skip_loops(Cut *cut) {
    each_block(cut, skip_loop);
}

// The back edge becomes the exit, and the loop's own tests of whether to leave always go on.
static void run_loop_once(Cut *cut, const SpirvFunction *function, const SpirvBlock *header) {
    if (!heads(cut, header, SpvOpLoopMerge) || !cut_take(cut))
        return;
    uint32_t index = (uint32_t)(header - function->blocks.items),
             exit = OPERAND(cut->code[header->last - 1], merge_block);
    cut_remove(cut, header->last - 1);
    for (uint32_t i = index; i < function->blocks.count; i++) {
        const SpirvBlock *block = &function->blocks.items[i];
        const SpirvInstruction *terminator = cut->code[block->last];

        bool forks = terminator->opcode == SpvOpBranchConditional;
        if (!block->reachable || !spirv_dominates(function, index, i))
            continue;
        uint32_t taken = forks ? OPERAND(terminator, true_label) : 0,
                 other = forks ? OPERAND(terminator, false_label) : 0;
        if (terminator->opcode == SpvOpBranch)
            taken = OPERAND(terminator, target_label);
        if (taken == header->label || other == header->label)
            branch_to(cut, block, exit);
        else if (forks && (taken == exit || other == exit))
            branch_to(cut, block, taken == exit ? other : taken);
    }
}

void pass_run_loops_once(Cut *cut) {
    each_block(cut, run_loop_once);
}

static void return_early(Cut *cut, const SpirvFunction *function, const SpirvBlock *block) {
    SpirvInstruction *terminator = cut->code[block->last];
    if (terminator->opcode == SpvOpReturn || terminator->opcode == SpvOpReturnValue || !cut_take(cut))
        return;
    if (spirv_is_merge(cut->code[block->last - 1]->opcode))
        cut_remove(cut, block->last - 1);
    cut_return(cut, terminator, cut->code[function->first]->type);
}

void pass_return_early(Cut *cut) {
    each_block(cut, return_early);
}

// Whether only branches and phis name the block.
static bool is_ordinary(const Cut *cut, const SpirvFunction *function, const SpirvBlock *block) {
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        const SpirvInstruction *merge = cut->code[function->blocks.items[i].last - 1];
        if (spirv_is_merge(merge->opcode))
            SPIRV_FOR_EACH_ID (label, cut->module, merge)
                if (*label == block->label)
                    return false;
    }
    return true;
}

// A loop header may swallow its body and its continue target, so long as its OpLoopMerge ends up last.
static void merge_block(Cut *cut, const SpirvFunction *function, const SpirvBlock *block) {
    if (cut->code[block->last]->opcode != SpvOpBranch)
        return;
    const SpirvBlock *next = &function->blocks.items[block->successors.items[0]];
    bool loop = heads(cut, block, SpvOpLoopMerge);
    bool continues = loop && OPERAND(cut->code[block->last - 1], continue_target) == next->label;
    if (next == block || next->predecessors.count != 1 || cut->removed[block->last] ||
        (loop && spirv_is_merge(cut->code[next->last - 1]->opcode)) ||
        !(continues || is_ordinary(cut, function, next)) || !cut_take(cut))
        return;
    cut_remove(cut, block->last);
    cut_replace(cut, next->label, block->label);
    for (uint32_t position = next->first + 1; position <= next->last; position++) {
        SpirvInstruction *moved = cut->code[position];
        if (loop && position == next->last) {
            cut_remove(cut, block->last - 1);
            vector_push(cut->arena, &cut->inserted[block->last], cut->code[block->last - 1]);
        }
        if (moved->opcode == SpvOpPhi)
            cut_replace(cut, moved->id, OPERAND(moved, value));
        else
            vector_push(cut->arena, &cut->inserted[block->last], moved);
        cut_remove(cut, position);
    }
}

void pass_merge_blocks(Cut *cut) {
    each_block(cut, merge_block);
}

// Branches to a block that only branches on go straight to its target.
static void bypass_block(Cut *cut, const SpirvFunction *function, const SpirvBlock *block) {
    if (block->last != block->first + 1 || cut->code[block->last]->opcode != SpvOpBranch ||
        block->predecessors.count != 1 || !is_ordinary(cut, function, block) || !cut_take(cut))
        return;
    const SpirvBlock *parent = &function->blocks.items[block->predecessors.items[0]];
    const SpirvBlock *target = &function->blocks.items[block->successors.items[0]];
    spirv_replace_operands(cut->module, cut->code[parent->last], block->label, target->label);
    for (uint32_t position = target->first; position < target->last; position++)
        spirv_rename_parent(cut->code[position], block->label, parent->label);
}

void pass_bypass_blocks(Cut *cut) {
    each_block(cut, bypass_block);
}

// One arm of a selection goes, and the selection stays.
static void skip_arm(Cut *cut, const SpirvFunction *function, const SpirvBlock *block) {
    (void)function;
    if (!heads(cut, block, SpvOpSelectionMerge))
        return;
    uint32_t merge = OPERAND(cut->code[block->last - 1], merge_block);
    SPIRV_FOR_EACH_ID (id, cut->module, cut->code[block->last])
        if (spirv_opcode_of(cut->module, *id) == SpvOpLabel && *id != merge && cut_take(cut))
            *id = merge;
}

void pass_skip_arms(Cut *cut) {
    each_block(cut, skip_arm);
}

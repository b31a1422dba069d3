// Passes over functions: inlining, parameters and results.
#include "reduce/passes.h"
#include "reduce/query.h"

static const SpirvFunction *find_function(const Cut *cut, uint32_t id) {
    for (uint32_t i = 0; i < cut->functions.count; i++)
        if (cut->functions.items[i].id == id)
            return &cut->functions.items[i];
    return NULL;
}

static bool calls(const SpirvInstruction *instruction, const SpirvFunction *function) {
    return instruction->opcode == SpvOpFunctionCall && instruction->operands[0] == function->id;
}

// The phis after a block that is split get the label of its second half.
static void rename_parent(Cut *cut, const SpirvFunction *function, uint32_t from, uint32_t to) {
    for (uint32_t position = function->first; position < function->last; position++) {
        SpirvInstruction *phi = cut->code[position];
        for (uint32_t i = 1; phi->opcode == SpvOpPhi && i < phi->count; i += 2)
            if (phi->operands[i] == from)
                phi->operands[i] = to;
    }
}

// A variable that holds a device address is not valid without its decoration.
static void copy_decorations(Cut *cut, uint32_t from, uint32_t to) {
    for (uint32_t position = 0; position < cut->body; position++) {
        const SpirvInstruction *decoration = cut->code[position];
        if (decoration->opcode != SpvOpDecorate || decoration->operands[0] != from)
            continue;
        cut_insert(cut, position, SpvOpDecorate, 0, decoration->operands, decoration->count);
        vector_last(&cut->inserted[position])->operands[0] = to;
    }
}

// Copies the callee's blocks to the call, each return becoming a branch to what follows. That is structured only if
// the callee returns from one place; other passes see to that.
static void inline_call(Cut *cut, const SpirvFunction *caller, const SpirvBlock *block, uint32_t at) {
    const SpirvInstruction *call = cut->code[at];
    const SpirvFunction *callee = find_function(cut, call->operands[0]);
    if (!callee || !callee->blocks.count)
        return;
    uint32_t *ids = arena_array(cut->arena, uint32_t, cut->bound);
    uint32_t argument = 1, result = 0;
    SpirvInstructions copies = {0};
    SpirvInstruction *after = spirv_make(cut->module, SpvOpLabel, 0, NULL, 0);
    bool one_block = callee->blocks.count == 1 && !callee->blocks.items[0].successors.count;
    for (uint32_t position = callee->first + 1; position < callee->last; position++) {
        const SpirvInstruction *source = cut->code[position];
        if (source->opcode == SpvOpFunctionParameter) {
            ids[source->id] = call->operands[argument++];
        } else if (position == callee->blocks.items[0].first) {
            ids[source->id] = block->label;
        } else if (source->opcode == SpvOpReturn || source->opcode == SpvOpReturnValue) {
            result = source->count ? source->operands[0] : 0;
            if (!one_block)
                cut_insert(cut, at, SpvOpBranch, 0, &after->id, 1);
        } else {
            uint32_t where = source->opcode == SpvOpVariable ? caller->blocks.items[0].first + 1 : at;
            ids[source->id] = cut_insert(cut, where, source->opcode, source->type, source->operands, source->count);
            vector_push(cut->arena, &copies, vector_last(&cut->inserted[where]));
            if (source->opcode == SpvOpVariable)
                copy_decorations(cut, source->id, ids[source->id]);
            one_block &= !spirv_is_terminator(source->opcode);
        }
    }
    IdSlots slots = {0};
    for (uint32_t i = 0; i < copies.count; i++) {
        query_id_slots(cut->module, copies.items[i], &slots);
        for (uint32_t j = 0; j < slots.count; j++)
            if (ids[*slots.items[j]])
                *slots.items[j] = ids[*slots.items[j]];
    }
    if (!one_block) {
        vector_push(cut->arena, &cut->inserted[at], after);
        rename_parent(cut, caller, block->label, after->id);
    }
    cut_remove(cut, at);
    cut_replace(cut, call->id, ids[result] ? ids[result] : result);
}

void pass_inline_calls(Cut *cut) {
    for (uint32_t i = 0; i < cut->functions.count; i++) {
        const SpirvFunction *function = &cut->functions.items[i];
        for (uint32_t j = 0; j < function->blocks.count; j++) {
            const SpirvBlock *block = &function->blocks.items[j];
            for (uint32_t position = block->first; position < block->last; position++)
                if (cut->code[position]->opcode == SpvOpFunctionCall && cut_take(cut))
                    inline_call(cut, function, block, position);
        }
    }
}

static void remove_operand(SpirvInstruction *instruction, uint32_t index) {
    vector_remove(&((Words){instruction->operands, instruction->count}), index);
    instruction->count--;
}

// A copy of the function's type, to change and intern.
static SpirvInstruction signature_of(Cut *cut, const SpirvFunction *function) {
    SpirvInstruction type = *spirv_definition(cut->module, cut->code[function->first]->operands[1]);
    type.operands = arena_copy(cut->arena, type.operands, type.count * sizeof(uint32_t));
    return type;
}

static void set_signature(Cut *cut, const SpirvFunction *function, const SpirvInstruction *type) {
    cut->code[function->first]->operands[1] =
        spirv_intern(cut->module, SpvOpTypeFunction, 0, type->operands, type->count);
}

// The function reads its argument directly if that is global, and otherwise the filler.
static void remove_parameter(Cut *cut, const SpirvFunction *function, uint32_t position, uint32_t index) {
    cut_remove(cut, position);
    for (uint32_t i = cut->body; i < cut->count; i++) {
        if (!calls(cut->code[i], function))
            continue;
        uint32_t argument = cut->code[i]->operands[1 + index];
        if (cut->positions[argument] < cut->body)
            cut_replace(cut, cut->code[position]->id, argument);
        remove_operand(cut->code[i], 1 + index);
    }
    SpirvInstruction type = signature_of(cut, function);
    remove_operand(&type, 1 + index);
    set_signature(cut, function, &type);
}

void pass_remove_parameters(Cut *cut) {
    for (uint32_t i = 0; i < cut->functions.count; i++) {
        const SpirvFunction *function = &cut->functions.items[i];
        uint32_t kept = 0;
        for (uint32_t position = function->first + 1; cut->code[position]->opcode == SpvOpFunctionParameter;
             position++) {
            if (cut_take(cut))
                remove_parameter(cut, function, position, kept);
            else
                kept++;
        }
    }
}

void pass_remove_results(Cut *cut) {
    for (uint32_t i = 0; i < cut->functions.count; i++) {
        const SpirvFunction *function = &cut->functions.items[i];
        if (query_opcode(cut->module, cut->code[function->first]->type) == SpvOpTypeVoid || !cut_take(cut))
            continue;
        SpirvInstruction type = signature_of(cut, function);
        uint32_t nothing = spirv_intern(cut->module, SpvOpTypeVoid, 0, NULL, 0);
        cut->code[function->first]->type = type.operands[0] = nothing;
        set_signature(cut, function, &type);
        for (uint32_t position = cut->body; position < cut->count; position++) {
            SpirvInstruction *instruction = cut->code[position];
            if (calls(instruction, function)) {
                cut_insert(cut, position, SpvOpFunctionCall, nothing, instruction->operands, instruction->count);
                cut_remove(cut, position);
            } else if (instruction->opcode == SpvOpReturnValue && position > function->first &&
                       position < function->last) {
                cut_rewrite(cut, instruction, SpvOpReturn, NULL, 0);
            }
        }
    }
}

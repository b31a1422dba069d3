// Passes over functions: inlining, parameters and results.
#include "reduce/passes.h"

static bool calls(const SpirvInstruction *instruction, const SpirvFunction *function) {
    return instruction->opcode == SpvOpFunctionCall && OPERAND(instruction, function) == function->id;
}

// A variable that holds a device address is not valid without its decoration.
static void copy_decorations(Cut *cut, uint32_t from, uint32_t to) {
    CUT_FOR_EACH (position, decoration, cut, SpvOpDecorate) {
        if (OPERAND(decoration, target) != from)
            continue;
        cut_insert(cut, position, SpvOpDecorate, 0, decoration->operands, decoration->count);
        OPERAND(vector_last(&cut->inserted[position]), target) = to;
    }
}

// Copies the callee's blocks to the call, each return becoming a branch to what follows. That is structured only if
// the callee returns from one place; other passes see to that.
static void inline_call(Cut *cut, const SpirvFunction *caller, const SpirvBlock *block, uint32_t at) {
    const SpirvInstruction *call = cut->code[at];
    const SpirvFunction *callee = cut_function(cut, cut->index.positions[OPERAND(call, function)]);
    if (!callee->blocks.count)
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
            result = source->count ? OPERAND(source, value) : 0;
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
    for (uint32_t i = 0; i < copies.count; i++)
        SPIRV_FOR_EACH_ID (id, cut->module, copies.items[i])
            *id = ids[*id] ? ids[*id] : *id;
    if (!one_block) {
        vector_push(cut->arena, &cut->inserted[at], after);
        for (uint32_t position = caller->first; position < caller->last; position++)
            spirv_rename_parent(cut->code[position], block->label, after->id);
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

// A copy of the function's type, to change and intern.
static SpirvInstruction signature_of(Cut *cut, const SpirvFunction *function) {
    SpirvInstruction type = *spirv_definition(cut->module, OPERAND(cut->code[function->first], function_type));
    type.operands = arena_copy(cut->arena, type.operands, type.count * sizeof(uint32_t));
    return type;
}

static void set_signature(Cut *cut, const SpirvFunction *function, const SpirvInstruction *type) {
    OPERAND(cut->code[function->first], function_type) =
        spirv_intern(cut->module, SpvOpTypeFunction, 0, type->operands, type->count);
}

// The function reads its argument directly if that is global, and otherwise the filler.
static void remove_parameter(Cut *cut, const SpirvFunction *function, uint32_t position, uint32_t index) {
    cut_remove(cut, position);
    CUT_FOR_EACH (i, call, cut, SpvOpFunctionCall) {
        if (!calls(call, function))
            continue;
        uint32_t argument = (&OPERAND(call, arguments))[index];
        if (cut->index.positions[argument] < cut->body)
            cut_replace(cut, cut->code[position]->id, argument);
        spirv_remove_operand(call, OPERAND_INDEX(call, arguments) + index);
    }
    SpirvInstruction type = signature_of(cut, function);
    spirv_remove_operand(&type, 1 + index);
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
        if (spirv_opcode_of(cut->module, cut->code[function->first]->type) == SpvOpTypeVoid || !cut_take(cut))
            continue;
        SpirvInstruction type = signature_of(cut, function);
        uint32_t nothing = spirv_intern(cut->module, SpvOpTypeVoid, 0, NULL, 0);
        cut->code[function->first]->type = OPERAND(&type, return_type) = nothing;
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

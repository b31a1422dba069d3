// Passes over the instructions inside blocks, their operands, and constants.
#include "reduce/passes.h"

// How many other values are tried in the place of one. It keeps the number of sites linear in the module's size.
enum { ALTERNATIVES = 8 };

static bool is_statement(const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpFunction:
    case SpvOpFunctionParameter:
    case SpvOpFunctionEnd:
    case SpvOpLabel:
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge: return false;
    default: return !spirv_is_terminator(instruction->opcode);
    }
}

static void remove_statements(Cut *cut, bool (*wanted)(const SpirvInstruction *)) {
    for (uint32_t position = cut->body; position < cut->count; position++)
        if (is_statement(cut->code[position]) && wanted(cut->code[position]) && cut_take(cut))
            cut_remove(cut, position);
}

static bool has_effect(const SpirvInstruction *instruction) {
    return !spirv_is_pure(instruction);
}

static bool is_atomic(const SpirvInstruction *instruction) {
    return spirv_is_atomic(instruction->opcode);
}

void pass_remove_effects(Cut *cut) {
    cut->filler = cut->argument;
    remove_statements(cut, has_effect);
}

void pass_remove_atomics(Cut *cut) {
    remove_statements(cut, is_atomic);
}

void pass_remove_values(Cut *cut) {
    cut->filler = cut->argument;
    remove_statements(cut, spirv_is_pure);
    // Specialization constants and undefined values are values too, and a global variable takes its accesses along.
    for (uint32_t position = 0; position < cut->body; position++) {
        SpvOp opcode = cut->code[position]->opcode;
        bool open = spirv_is_specialization(opcode) || opcode == SpvOpUndef;
        if ((open || opcode == SpvOpVariable || opcode == SpvOpConstantComposite) && cut_take(cut))
            cut_remove(cut, position);
    }
}

void pass_forward_operands(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *instruction = cut->code[position];
        if (!instruction->type || !is_statement(instruction) || !cut->index.uses[instruction->id])
            continue;
        uint32_t matches = 0;
        SPIRV_FOR_EACH_ID (id, cut->module, instruction)
            if (spirv_type_of(cut->module, *id) == instruction->type && matches++ == cut->argument && cut_take(cut))
                cut_replace(cut, instruction->id, *id);
    }
}

// The values that an instruction may use, nearest first.
typedef struct {
    const Cut *cut;
    const SpirvFunction *function;
    uint32_t block;
    uint32_t position;
} Scope;

static Scope scope_at(const Cut *cut, uint32_t position) {
    Scope scope = {cut, cut_function(cut, position), 0, position};
    while (scope.block + 1 < scope.function->blocks.count && scope.function->blocks.items[scope.block].last < position)
        scope.block++;
    return scope;
}

// Steps back through the block, its dominators, the parameters and the declarations. NULL after the last.
static const SpirvInstruction *scope_next(Scope *scope) {
    if (scope->block != SPIRV_NO_BLOCK && scope->position == scope->function->blocks.items[scope->block].first) {
        scope->block = scope->function->blocks.items[scope->block].dominator;
        const SpirvBlock *blocks = scope->function->blocks.items;
        scope->position = scope->block == SPIRV_NO_BLOCK ? blocks[0].first : blocks[scope->block].last;
    }
    if (scope->position == scope->function->first)
        scope->position = scope->cut->body;
    return scope->position ? scope->cut->code[--scope->position] : NULL;
}

// A load yields what the nearest store before it, to that pointer, stored.
void pass_forward_stores(Cut *cut) {
    CUT_FOR_EACH (position, load, cut, SpvOpLoad) {
        const SpirvInstruction *store;
        Scope scope = scope_at(cut, position);
        while ((store = scope_next(&scope)) && scope.position >= cut->body) {
            if (store->opcode == SpvOpStore && OPERAND(store, pointer) == OPERAND(load, pointer)) {
                if (cut_take(cut))
                    cut_replace(cut, load->id, OPERAND(store, object));
                break;
            }
        }
    }
}

// Offers each value in scope that could stand for `id`, and returns the one that is taken, or 0.
static uint32_t choose_alternative(Cut *cut, uint32_t position, uint32_t id) {
    uint32_t type = spirv_type_of(cut->module, id), offered = 0, chosen = 0;
    Scope scope = scope_at(cut, position);
    for (const SpirvInstruction *other; offered < ALTERNATIVES && (other = scope_next(&scope));) {
        if (other->type != type || other->id == id || other->opcode == SpvOpFunction || other->opcode == SpvOpUndef)
            continue;
        offered++;
        if (cut_take(cut))
            chosen = other->id;
    }
    return chosen;
}

void pass_reuse_values(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        const SpirvInstruction *instruction = cut->code[position];
        if (instruction->type && is_statement(instruction) && cut->index.uses[instruction->id])
            cut_replace(cut, instruction->id, choose_alternative(cut, position, instruction->id));
    }
}

void pass_reuse_operands(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SPIRV_FOR_EACH_ID (id, cut->module, cut->code[position]) {
            // Only the last use of something can make the module smaller by moving.
            if (!spirv_type_of(cut->module, *id) || cut->index.uses[*id] != 1)
                continue;
            uint32_t other = choose_alternative(cut, position, *id);
            *id = other ? other : *id;
        }
    }
}

void pass_simplify_operands(Cut *cut) {
    cut->declarations_changed = true;
    for (uint32_t position = 0; position < cut->count; position++) {
        SpirvInstruction *instruction = cut->code[position];
        if (position < cut->body && !instruction->id)
            continue;
        SPIRV_FOR_EACH_ID (id, cut->module, instruction) {
            uint32_t type = spirv_type_of(cut->module, *id);

            uint64_t bits;
            if (!spirv_is_scalar_or_vector_type(spirv_opcode_of(cut->module, type)) ||
                (spirv_constant_bits(cut->module, *id, &bits) && bits <= cut->argument &&
                 (bits == cut->argument || !spirv_is_atomic(instruction->opcode))) ||
                !cut_take(cut))
                continue;
            *id = cut_constant(cut, type, cut->argument);
        }
    }
}

static bool are_alike(const SpirvInstruction *a, const SpirvInstruction *b) {
    if (a->opcode != b->opcode || a->type != b->type)
        return false;
    switch (a->opcode) {
    case SpvOpConstant:
    case SpvOpConstantComposite:
    case SpvOpVariable: return true;
    case SpvOpTypeImage:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
    case SpvOpTypeStruct: return a->count && b->count && a->operands[0] == b->operands[0];
    case SpvOpTypePointer:
        return OPERAND(a, storage_class) == OPERAND(b, storage_class) && OPERAND(a, pointee) == OPERAND(b, pointee);
    default: return false;
    }
}

// One constant, variable or type does the work of two.
void pass_merge_declarations(Cut *cut) {
    cut->declarations_changed = true;
    for (uint32_t position = 0; position < cut->body; position++) {
        for (uint32_t other = 0, offered = 0; other < cut->body && offered < ALTERNATIVES; other++) {
            if (other == position || !are_alike(cut->code[position], cut->code[other]))
                continue;
            offered++;
            if (cut_take(cut))
                cut_replace(cut, cut->code[position]->id, cut->code[other]->id);
        }
    }
}

// Tries small numbers, then the number without each of its bits.
void pass_shrink_constants(Cut *cut) {
    cut->declarations_changed = true;
    for (uint32_t position = 0; position < cut->body; position++) {
        SpirvInstruction *constant = cut->code[position];
        if (constant->opcode == SpvOpSpecConstant && cut_take(cut))
            constant->opcode = SpvOpConstant;
        if ((constant->opcode != SpvOpConstant && constant->opcode != SpvOpSpecConstant) ||
            spirv_opcode_of(cut->module, constant->type) != SpvOpTypeInt)
            continue;
        uint32_t value = OPERAND(constant, value);
        for (uint32_t small = 0; small <= 4 && small < value; small++)
            if (cut_take(cut))
                OPERAND(constant, value) = small;
        if (value > 1U << 31 && cut_take(cut))
            OPERAND(constant, value) = 1U << 31;
        for (uint32_t bit = 1; value > 4 && bit && bit < value; bit <<= 1)
            if ((value & bit) && cut_take(cut))
                OPERAND(constant, value) = value & ~bit;
    }
}

void pass_join_chains(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *outer = cut->code[position];
        if (!spirv_is_access_chain(outer->opcode))
            continue;
        const SpirvInstruction *inner = spirv_definition(cut->module, OPERAND(outer, base));
        if (!spirv_is_access_chain(inner->opcode) || !cut_take(cut))
            continue;
        SpirvInstruction last = *outer;
        spirv_set_operands(cut->module, outer, inner->operands, inner->count);
        spirv_append_operands(cut->module, outer, &OPERAND(&last, indexes), last.count - OPERAND_INDEX(&last, indexes));
    }
}

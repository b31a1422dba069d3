// Mends a module after a cut: unreachable blocks, uses of values that are gone, the order of declarations, and what
// nothing uses any more. Until the last step the table of definitions still holds the removed instructions.
#include "reduce/cut.h"

// Keeps the pairs of the blocks that still lead here, and gives a constant to any that newly does.
static void update_phi(Cut *cut, SpirvInstruction *phi, const Words *parents) {
    Words operands = {0};
    for (uint32_t i = 0; i < parents->count; i++) {
        uint32_t value = 0;
        for (uint32_t j = 0; j + 1 < phi->count; j += 2)
            if (phi->operands[j + 1] == parents->items[i])
                value = phi->operands[j];
        if (!value)
            value = cut_constant(cut, phi->type, cut->filler);
        vector_push(cut->arena, &operands, value ? value : OPERAND(phi, value));
        vector_push(cut->arena, &operands, parents->items[i]);
    }
    spirv_set_operands(cut->module, phi, operands.items, operands.count);
}

// An unreachable block stays, emptied, if a reachable header names it as its merge block or continue target.
static void prune_function(Cut *cut, const SpirvFunction *function, SpirvInstruction **code, SpirvInstructions *body) {
    uint32_t count = function->blocks.count;
    SpirvInstruction **stubs = arena_array(cut->arena, SpirvInstruction *, count);
    Words *parents = arena_array(cut->arena, Words, count);
    for (uint32_t i = 0; i < count; i++) {
        const SpirvBlock *block = &function->blocks.items[i];
        if (!block->reachable)
            continue;
        for (uint32_t j = 0; j < block->successors.count; j++)
            vector_push(cut->arena, &parents[block->successors.items[j]], block->label);
        const SpirvInstruction *merge = code[block->last - 1];
        uint32_t named = merge->opcode == SpvOpLoopMerge ? 2 : merge->opcode == SpvOpSelectionMerge;
        for (uint32_t j = 0; j < named; j++) {
            uint32_t target = spirv_block_index(function, merge->operands[j]);
            if (target == SPIRV_NO_BLOCK || function->blocks.items[target].reachable)
                continue;
            stubs[target] = spirv_make(cut->module, j ? SpvOpBranch : SpvOpUnreachable, 0, &block->label, j);
            if (j)
                vector_push(cut->arena, &parents[i], merge->operands[j]);
        }
    }
    uint32_t blocks_start = count ? function->blocks.items[0].first : function->last;
    for (uint32_t position = function->first; position < blocks_start; position++)
        vector_push(cut->arena, body, code[position]);
    for (uint32_t i = 0; i < count; i++) {
        const SpirvBlock *block = &function->blocks.items[i];
        if (stubs[i]) {
            vector_push(cut->arena, body, code[block->first]);
            vector_push(cut->arena, body, stubs[i]);
        }
        for (uint32_t position = block->first; block->reachable && position <= block->last; position++) {
            if (code[position]->opcode == SpvOpPhi)
                update_phi(cut, code[position], &parents[i]);
            else if (code[position]->opcode == SpvOpUnreachable)
                cut_return(cut, code[position], code[function->first]->type);
            vector_push(cut->arena, body, code[position]);
        }
    }
    vector_push(cut->arena, body, code[function->last]);
}

void tidy_blocks(Cut *cut) {
    SpirvModule *module = cut->module;
    SpirvFunctions functions = spirv_functions(cut->arena, module);
    SpirvInstruction **code =
        arena_copy(cut->arena, module->instructions.items, module->instructions.count * sizeof *code);
    SpirvInstructions body = {0};
    for (uint32_t i = 0; i < functions.count; i++)
        prune_function(cut, &functions.items[i], code, &body);
    module->instructions.count = spirv_first_function(module);
    for (uint32_t i = 0; i < body.count; i++)
        vector_push(cut->arena, &module->instructions, body.items[i]);
}

// Drops from the list, and from the table of definitions, each instruction that is not marked.
static void keep_marked(SpirvModule *module, const bool *marks) {
    memset(module->definitions.items, 0, module->definitions.count * sizeof *module->definitions.items);
    uint32_t kept = 0;
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        SpirvInstruction *instruction = module->instructions.items[position];
        if (marks && !marks[position])
            continue;
        module->instructions.items[kept++] = instruction;
        if (instruction->id)
            module->definitions.items[instruction->id] = instruction;
    }
    module->instructions.count = kept;
}

static bool has_constants(const SpirvModule *module, uint32_t type) {
    SpvOp opcode = spirv_opcode_of(module, type);
    return spirv_is_scalar_or_vector_type(opcode) || opcode == SpvOpTypeMatrix || opcode == SpvOpTypeArray ||
           opcode == SpvOpTypeStruct;
}

typedef struct {
    uint32_t *slot;
    uint32_t type;
    bool divisor;
} Hole;

bool tidy_uses(Cut *cut) {
    SpirvModule *module = cut->module;
    uint32_t bound = module->definitions.count;
    bool *present = arena_array(cut->arena, bool, bound);
    bool *marks = arena_array(cut->arena, bool, module->instructions.count);
    for (uint32_t position = 0; position < module->instructions.count; position++)
        marks[position] = present[module->instructions.items[position]->id] = true;

    Vector(Hole) holes = {0};
    for (bool changed = true; changed;) {
        changed = false;
        holes.count = 0;
        for (uint32_t position = 0; position < module->instructions.count; position++) {
            SpirvInstruction *user = module->instructions.items[position];
            if (!marks[position] || user->opcode == SpvOpEntryPoint)
                continue;
            SPIRV_FOR_EACH_ID (id, module, user) {
                // A change of type can make literals read as ids: those of a switch take their width from its selector.
                if (*id >= bound)
                    return false;
                if (present[*id])
                    continue;
                uint32_t type = spirv_type_of(module, *id);
                if (has_constants(module, type) && !spirv_is_annotation(user->opcode)) {
                    vector_push(cut->arena, &holes,
                                (Hole){id, type, spirv_is_division(user->opcode) && id == &OPERAND(user, operand_2)});
                } else if (spirv_is_terminator(user->opcode) || user->opcode == SpvOpFunction) {
                    return false;
                } else {
                    marks[position] = present[user->id] = false;
                    changed |= user->id != 0;
                    break;
                }
            }
        }
    }
    keep_marked(module, marks);
    for (uint32_t i = 0; i < holes.count; i++)
        *holes.items[i].slot = cut_constant(cut, holes.items[i].type, holes.items[i].divisor ? FILL_ONE : cut->filler);
    cut->declarations_changed |= holes.count > 0;
    return true;
}

typedef struct {
    Cut *cut;
    uint32_t *merged; // by id: the declaration that stands for it, once it is placed
    bool *pending;    // by id: a declaration that is not yet placed
    bool *forward;    // by id: a pointer type that may be used before it is declared
    bool *decorated;  // by id
    SpirvInstructions placed;
} Ordering;

// Structs are told apart by their ids, and so is anything that carries a decoration.
static uint32_t find_duplicate(const Ordering *ordering, const SpirvInstruction *declaration) {
    SpvOp opcode = declaration->opcode;
    bool is_fixed = spirv_is_type(opcode) || (spirv_is_constant(opcode) && !spirv_is_specialization(opcode));
    if (!is_fixed || opcode == SpvOpTypeStruct || ordering->decorated[declaration->id])
        return 0;
    for (uint32_t i = 0; i < ordering->placed.count; i++) {
        const SpirvInstruction *other = ordering->placed.items[i];
        if (other->opcode == opcode && other->type == declaration->type && other->count == declaration->count &&
            !ordering->decorated[other->id] &&
            (!other->count || !memcmp(other->operands, declaration->operands, other->count * sizeof(uint32_t))))
            return other->id;
    }
    return 0;
}

static void place(Ordering *ordering, SpirvInstruction *declaration);

static void place_operand(uint32_t *id, void *context) {
    Ordering *ordering = context;
    if (ordering->pending[*id] && !ordering->forward[*id])
        place(ordering, spirv_definition(ordering->cut->module, *id));
    if (ordering->merged[*id])
        *id = ordering->merged[*id];
}

static void place(Ordering *ordering, SpirvInstruction *declaration) {
    ordering->pending[declaration->id] = false;
    if (declaration->type && ordering->pending[declaration->type])
        place(ordering, spirv_definition(ordering->cut->module, declaration->type));
    spirv_visit_ids(ordering->cut->module, declaration, place_operand, ordering);
    place_operand(&declaration->type, ordering);
    uint32_t duplicate = declaration->id ? find_duplicate(ordering, declaration) : 0;
    if (duplicate)
        ordering->merged[declaration->id] = duplicate;
    else
        vector_push(ordering->cut->arena, &ordering->placed, declaration);
}

void tidy_declarations(Cut *cut) {
    SpirvModule *module = cut->module;
    uint32_t bound = module->definitions.count, body = spirv_first_function(module);
    Ordering ordering = {cut, arena_array(cut->arena, uint32_t, bound), arena_array(cut->arena, bool, bound),
                         arena_array(cut->arena, bool, bound), arena_array(cut->arena, bool, bound)};
    uint32_t start = body;
    for (uint32_t position = 0; position < body; position++) {
        const SpirvInstruction *instruction = module->instructions.items[position];
        SpvOp opcode = instruction->opcode;
        if (opcode == SpvOpTypeForwardPointer)
            ordering.forward[OPERAND(instruction, target)] = true;
        if (spirv_is_annotation(opcode) && opcode != SpvOpName)
            ordering.decorated[OPERAND(instruction, target)] = true;
        if (start == body && (instruction->type || spirv_is_type(opcode)))
            start = position;
        ordering.pending[instruction->id] = position >= start && instruction->id;
    }
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        SpirvInstruction *instruction = module->instructions.items[position];
        if (position < start)
            vector_push(cut->arena, &ordering.placed, instruction);
        else if (position >= body || !instruction->id || ordering.pending[instruction->id])
            place(&ordering, instruction);
    }
    module->instructions = ordering.placed;
    keep_marked(module, NULL);
}

void tidy_unused(Cut *cut) {
    SpirvModule *module = cut->module;
    bool *roots = arena_array(cut->arena, bool, module->instructions.count);
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        const SpirvInstruction *instruction = module->instructions.items[position];
        // What was unused before the cut stays: the fault may need it, and a pass of its own tries without.
        bool was_unused = instruction->id && instruction->id < cut->bound && !cut->index.uses[instruction->id];
        if (instruction->opcode == SpvOpFunction)
            roots[position] = was_unused;
        else if (spirv_is_annotation(instruction->opcode))
            roots[position] = instruction->opcode == SpvOpDecorateId;
        else
            roots[position] = was_unused || cut->keep_unused || !spirv_is_pure(instruction);
    }
    spirv_keep_reachable(module, roots);
}

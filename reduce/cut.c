#include "reduce/cut.h"

Cut cut_start(Arena *arena, const SpirvModule *module) {
    Cut cut = {arena, spirv_clone(arena, module)};
    cut.count = module->instructions.count;
    cut.code = arena_copy(arena, cut.module->instructions.items, cut.count * sizeof *cut.code);
    cut.index = spirv_index(arena, cut.module);
    cut.body = cut.index.body;
    cut.bound = module->definitions.count;
    cut.functions = spirv_functions(arena, cut.module);
    cut.removed = arena_array(arena, bool, cut.count);
    cut.inserted = arena_array(arena, SpirvInstructions, cut.count);

    return cut;
}

void cut_remove(Cut *cut, uint32_t position) {
    cut->removed[position] = true;
}

static uint32_t resolve(const Cut *cut, uint32_t id) {
    while (id < cut->replacements.count && cut->replacements.items[id])
        id = cut->replacements.items[id];
    return id;
}

void cut_replace(Cut *cut, uint32_t id, uint32_t other) {
    if (!other || resolve(cut, other) == id)
        return;
    while (cut->replacements.count <= id)
        vector_push(cut->arena, &cut->replacements, 0);
    cut->replacements.items[id] = other;
    if (id < cut->bound)
        cut_remove(cut, cut->index.positions[id]);
}

uint32_t cut_insert(Cut *cut, uint32_t position, SpvOp opcode, uint32_t type, const uint32_t *operands,
                    uint32_t count) {
    SpirvInstruction *instruction = spirv_make(cut->module, opcode, type, operands, count);
    if (instruction->id)
        cut->module->definitions.items[instruction->id] = instruction;
    vector_push(cut->arena, &cut->inserted[position], instruction);
    return instruction->id;
}

void cut_rewrite(Cut *cut, SpirvInstruction *instruction, SpvOp opcode, const uint32_t *operands, uint32_t count) {
    instruction->opcode = opcode;
    spirv_set_operands(cut->module, instruction, operands, count);
}

void cut_return(Cut *cut, SpirvInstruction *terminator, uint32_t type) {
    uint32_t result = cut_constant(cut, type, FILL_ZERO);
    cut_rewrite(cut, terminator, result ? SpvOpReturnValue : SpvOpReturn, &result, result != 0);
}

static uint32_t scalar_constant(Cut *cut, const SpirvInstruction *type, Filler filler) {
    uint64_t bits = filler != FILL_ZERO;
    if (type->opcode == SpvOpTypeFloat && bits)
        bits = OPERAND(type, width) == 16 ? 0x3c00 : OPERAND(type, width) == 32 ? 0x3f800000 : 0x3ff0000000000000;
    else if (type->opcode == SpvOpTypeInt && filler == FILL_EDGE)
        bits = UINT64_MAX >> (64 - OPERAND(type, width));
    return spirv_constant(cut->module, type->id, bits);
}

uint32_t cut_constant(Cut *cut, uint32_t type, Filler filler) {
    const SpirvInstruction *definition = spirv_definition(cut->module, type);
    switch (spirv_opcode_of(cut->module, type)) {
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat: return scalar_constant(cut, definition, filler);
    case SpvOpTypeVector:
        if (filler != FILL_ZERO) {
            uint32_t count = OPERAND(definition, component_count);
            uint32_t *lanes = arena_array(cut->arena, uint32_t, count);
            for (uint32_t i = 0; i < count; i++)
                lanes[i] = cut_constant(cut, OPERAND(definition, element_type),
                                        filler == FILL_ONE || i + 1 == count ? FILL_ONE : FILL_ZERO);
            return spirv_intern(cut->module, SpvOpConstantComposite, type, lanes, count);
        }
        return spirv_intern(cut->module, SpvOpConstantNull, type, NULL, 0);
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeStruct: return spirv_intern(cut->module, SpvOpConstantNull, type, NULL, 0);
    default: return 0;
    }
}

uint32_t cut_unsigned(Cut *cut) {
    return spirv_intern(cut->module, SpvOpTypeInt, 0, SPIRV_WORDS(32, 0));
}

uint32_t cut_word(Cut *cut, uint32_t value) {
    return spirv_constant(cut->module, cut_unsigned(cut), value);
}

const SpirvFunction *cut_function(const Cut *cut, uint32_t position) {
    const SpirvFunction *function = cut->functions.items;
    while (function->last < position)
        function++;
    return function;
}

void cut_list_interface(Cut *cut) {
    CUT_FOR_EACH (position, entry, cut, SpvOpEntryPoint)
        entry->count = spirv_interface_start(entry);
    SPIRV_FOR_EACH (position, variable, &cut->module->instructions, SpvOpVariable)
        spirv_list_in_interfaces(cut->module, variable);
}

// The snapshot is a subsequence of the module, which has only gained declarations since.
static void splice(Cut *cut) {
    SpirvInstructions spliced = {0};
    vector_reserve(cut->arena, &spliced, cut->module->instructions.count);
    uint32_t position = 0;
    for (uint32_t i = 0; i < cut->module->instructions.count; i++) {
        SpirvInstruction *instruction = cut->module->instructions.items[i];
        if (position < cut->count && instruction == cut->code[position]) {
            for (uint32_t j = 0; j < cut->inserted[position].count; j++)
                vector_push(cut->arena, &spliced, cut->inserted[position].items[j]);
            if (cut->removed[position++])
                continue;
        }
        vector_push(cut->arena, &spliced, instruction);
    }
    cut->module->instructions = spliced;
}

// Names, decorations and interface entries stay with the old id, and go with it.
static void apply_replacements(Cut *cut) {

    for (uint32_t i = 0; cut->replacements.count && i < cut->module->instructions.count; i++) {
        SpirvInstruction *instruction = cut->module->instructions.items[i];
        if (spirv_is_annotation(instruction->opcode) || instruction->opcode == SpvOpEntryPoint)
            continue;
        SPIRV_FOR_EACH_ID (id, cut->module, instruction)
            *id = resolve(cut, *id);
        instruction->type = resolve(cut, instruction->type);
    }
}

bool cut_finish(Cut *cut) {
    splice(cut);
    apply_replacements(cut);
    if (cut->flow_changed)
        tidy_blocks(cut);
    if (!tidy_uses(cut))
        return false;
    if (cut->declarations_changed)
        tidy_declarations(cut);
    tidy_unused(cut);
    return true;
}

// Typed edits of a module. Scratch memory comes from the module's arena.
#include "spirv/edit.h"

#include "spirv/grammar.h"

// The order of SPIR-V section 2.4, "Logical Layout of a Module".
typedef enum {
    SECTION_CAPABILITIES,
    SECTION_EXTENSIONS,
    SECTION_IMPORTS,
    SECTION_MEMORY_MODEL,
    SECTION_ENTRY_POINTS,
    SECTION_EXECUTION_MODES,
    SECTION_SOURCES,
    SECTION_NAMES,
    SECTION_PROCESSES,
    SECTION_DECORATIONS,
    SECTION_GLOBALS,
    SECTION_FUNCTIONS,
} Section;

// Meaningful up to the first OpFunction.
static inline Section section_of(SpvOp opcode) {
    switch (opcode) {
    case SpvOpCapability: return SECTION_CAPABILITIES;
    case SpvOpExtension: return SECTION_EXTENSIONS;
    case SpvOpExtInstImport: return SECTION_IMPORTS;
    case SpvOpMemoryModel: return SECTION_MEMORY_MODEL;
    case SpvOpEntryPoint: return SECTION_ENTRY_POINTS;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: return SECTION_EXECUTION_MODES;
    case SpvOpString:
    case SpvOpSourceExtension:
    case SpvOpSource:
    case SpvOpSourceContinued: return SECTION_SOURCES;
    case SpvOpName:
    case SpvOpMemberName: return SECTION_NAMES;
    case SpvOpModuleProcessed: return SECTION_PROCESSES;
    case SpvOpDecorate:
    case SpvOpMemberDecorate:
    case SpvOpDecorationGroup:
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorateString: return SECTION_DECORATIONS;
    case SpvOpFunction: return SECTION_FUNCTIONS;
    default: return SECTION_GLOBALS;
    }
}

// The position just after the section's last instruction.
static uint32_t section_end(const SpirvModule *module, Section section) {
    uint32_t position = 0;
    while (position < module->instructions.count && section_of(module->instructions.items[position]->opcode) <= section)
        position++;
    return position;
}

static bool is_name_or_decoration(SpvOp opcode) {
    Section section = section_of(opcode);
    return section == SECTION_NAMES || section == SECTION_DECORATIONS;
}

SpirvModule *spirv_new(Arena *arena, uint32_t version) {
    SpirvModule *module = arena_new(arena, SpirvModule);
    module->arena = arena;
    module->version = version;
    vector_push(arena, &module->definitions, NULL); // 0 is no id
    return module;
}

static uint32_t spirv_fresh_id(SpirvModule *module) {
    vector_push(module->arena, &module->definitions, NULL);
    return module->definitions.count - 1;
}

SpirvInstruction *spirv_make(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands,
                             uint32_t count) {
    SpirvInstruction *instruction = arena_new(module->arena, SpirvInstruction);
    instruction->opcode = opcode;
    instruction->type = type;
    instruction->id = spirv_has_id(opcode) ? spirv_fresh_id(module) : 0;
    spirv_set_operands(module, instruction, operands, count);
    return instruction;
}

SpirvInstruction *spirv_copy(SpirvModule *module, const SpirvInstruction *original) {
    return spirv_make(module, original->opcode, original->type, original->operands, original->count);
}

void spirv_set_operands(SpirvModule *module, SpirvInstruction *instruction, const uint32_t *operands, uint32_t count) {
    instruction->operands = arena_copy(module->arena, operands, count * sizeof *operands);
    instruction->count = count;
}

void spirv_append_operands(SpirvModule *module, SpirvInstruction *instruction, const uint32_t *operands,
                           uint32_t count) {
    uint32_t *all = arena_array(module->arena, uint32_t, instruction->count + count);
    if (instruction->count)
        memcpy(all, instruction->operands, instruction->count * sizeof *all);
    for (uint32_t i = 0; i < count; i++)
        all[instruction->count++] = operands[i];
    instruction->operands = all;
}

void spirv_append_string(SpirvModule *module, SpirvInstruction *instruction, const char *string) {
    uint32_t count = spirv_string_words(string), *words = arena_array(module->arena, uint32_t, count);
    spirv_append_operands(module, instruction, memcpy(words, string, strlen(string) + 1), count);
}

void spirv_remove_operand(SpirvInstruction *instruction, uint32_t index) {
    vector_remove(&((Words){instruction->operands, instruction->count}), index);
    instruction->count--;
}

// From the end, since edits are mostly in functions.
uint32_t spirv_position(const SpirvModule *module, const SpirvInstruction *instruction) {
    for (uint32_t position = module->instructions.count; position--;)
        if (module->instructions.items[position] == instruction)
            return position;
    return module->instructions.count;
}

void spirv_insert(SpirvModule *module, uint32_t position, SpirvInstruction *instruction) {
    assert(position <= module->instructions.count);
    vector_insert(module->arena, &module->instructions, position, instruction);
    if (!instruction->id)
        return;
    while (instruction->id >= module->definitions.count)
        spirv_fresh_id(module);
    module->definitions.items[instruction->id] = instruction;
}

void spirv_declare(SpirvModule *module, SpirvInstruction *instruction) {
    Section section = section_of(instruction->opcode);
    spirv_insert(module, section == SECTION_GLOBALS ? spirv_first_function(module) : section_end(module, section),
                 instruction);
}

uint32_t spirv_declare_new(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count) {
    SpirvInstruction *instruction = spirv_make(module, opcode, type, operands, count);
    spirv_declare(module, instruction);
    return instruction->id;
}

void spirv_append(SpirvModule *module, SpirvInstruction *instruction) {
    spirv_insert(module, module->instructions.count, instruction);
}

uint32_t spirv_append_new(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count) {
    spirv_append(module, spirv_make(module, opcode, type, operands, count));
    return vector_last(&module->instructions)->id;
}

// A replacement with the same id may have been inserted first.
static void forget_definition(SpirvModule *module, const SpirvInstruction *instruction) {
    if (spirv_definition(module, instruction->id) == instruction)
        module->definitions.items[instruction->id] = NULL;
}

void spirv_remove(SpirvModule *module, uint32_t position, uint32_t count) {
    SpirvInstructions *instructions = &module->instructions;
    assert(position <= instructions->count && count <= instructions->count - position);
    if (!count)
        return;
    for (uint32_t i = position; i < position + count; i++)
        forget_definition(module, instructions->items[i]);
    instructions->count -= count;
    memmove(instructions->items + position, instructions->items + position + count,
            (instructions->count - position) * sizeof *instructions->items);
}

void spirv_erase(SpirvModule *module, const SpirvInstruction *instruction) {
    spirv_remove(module, spirv_position(module, instruction), 1);
}

uint32_t spirv_intern(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count) {
    uint32_t position = 0;
    for (; position < module->instructions.count; position++) {
        const SpirvInstruction *other = module->instructions.items[position];
        if (other->opcode == SpvOpFunction)
            break;
        if (other->opcode == opcode && other->type == type && other->count == count &&
            (!count || !memcmp(other->operands, operands, count * sizeof *operands)))
            return other->id;
    }
    SpirvInstruction *instruction = spirv_make(module, opcode, type, operands, count);
    if (section_of(opcode) == SECTION_GLOBALS)
        spirv_insert(module, position, instruction);
    else
        spirv_declare(module, instruction);
    return instruction->id;
}

uint32_t spirv_constant(SpirvModule *module, uint32_t type, uint64_t bits) {
    const SpirvInstruction *scalar = spirv_definition(module, type);
    assert(scalar);
    if (scalar->opcode == SpvOpTypeBool)
        return spirv_intern(module, bits ? SpvOpConstantTrue : SpvOpConstantFalse, type, NULL, 0);
    uint32_t width = OPERAND(scalar, width);
    uint32_t words[2] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    if (width < 32) {
        // Section 2.2.1: a narrow literal is sign-extended if its type is a signed integer, else zero-extended.
        uint32_t mask = (1U << width) - 1;
        bool negative = scalar->opcode == SpvOpTypeInt && OPERAND(scalar, signedness) && (words[0] >> (width - 1) & 1);
        words[0] = negative ? words[0] | ~mask : words[0] & mask;
    }
    return spirv_intern(module, SpvOpConstant, type, words, width > 32 ? 2 : 1);
}

void spirv_require_capability(SpirvModule *module, SpvCapability capability) {
    spirv_intern(module, SpvOpCapability, 0, SPIRV_WORDS(capability));
}

static uint32_t intern_string(SpirvModule *module, SpvOp opcode, const char *string) {
    SpirvInstruction wanted = {opcode};
    spirv_append_string(module, &wanted, string);
    return spirv_intern(module, opcode, 0, wanted.operands, wanted.count);
}

void spirv_require_extension(SpirvModule *module, const char *name) {
    intern_string(module, SpvOpExtension, name);
}

uint32_t spirv_import(SpirvModule *module, const char *name) {
    return intern_string(module, SpvOpExtInstImport, name);
}

static void set_name(SpirvModule *module, const char *name, SpvOp opcode, const uint32_t *target, uint32_t count) {
    for (const SpirvInstruction *old; (old = spirv_find_global(module, opcode, target, count));)
        spirv_erase(module, old);
    SpirvInstruction *naming = spirv_make(module, opcode, 0, target, count);
    spirv_append_string(module, naming, name);
    spirv_declare(module, naming);
}

void spirv_set_name(SpirvModule *module, uint32_t id, const char *name) {
    set_name(module, name, SpvOpName, SPIRV_WORDS(id));
}

void spirv_set_member_name(SpirvModule *module, uint32_t type, uint32_t member, const char *name) {
    set_name(module, name, SpvOpMemberName, SPIRV_WORDS(type, member));
}

static bool holds_word(const uint32_t *words, uint32_t count, uint32_t word) {
    for (uint32_t i = 0; i < count; i++)
        if (words[i] == word)
            return true;
    return false;
}

// Before SPIR-V 1.4 an interface lists only inputs and outputs.
void spirv_list_in_interfaces(SpirvModule *module, const SpirvInstruction *variable) {
    SpvStorageClass storage = OPERAND(variable, storage_class);
    if (module->version < 0x10400 ? storage != SpvStorageClassInput && storage != SpvStorageClassOutput
                                  : storage == SpvStorageClassFunction)
        return;
    SpirvInstructions header = {module->instructions.items, section_end(module, SECTION_ENTRY_POINTS)};
    SPIRV_FOR_EACH (i, entry, &header, SpvOpEntryPoint) {
        uint32_t start = spirv_interface_start(entry);
        if (!holds_word(entry->operands + start, entry->count - start, variable->id))
            spirv_append_operands(module, entry, &variable->id, 1);
    }
}

void spirv_replace_operands(const SpirvModule *module, SpirvInstruction *instruction, uint32_t from, uint32_t to) {
    SPIRV_FOR_EACH_ID (id, module, instruction)
        if (*id == from)
            *id = to;
}

void spirv_replace_uses(SpirvModule *module, uint32_t from, uint32_t to) {
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->type == from)
            instruction->type = to;
        // The plain search spares most instructions the walk through the grammar.
        if (holds_word(instruction->operands, instruction->count, from) && !is_name_or_decoration(instruction->opcode))
            spirv_replace_operands(module, instruction, from, to);
    }
}

void spirv_rename_parent(SpirvInstruction *phi, uint32_t from, uint32_t to) {
    for (uint32_t i = 1; phi->opcode == SpvOpPhi && i < phi->count; i += 2)
        if (phi->operands[i] == from)
            phi->operands[i] = to;
}

// Keeps, from operand `first` on, the groups of `stride` words that start with a defined id, each once.
static void keep_defined(const SpirvModule *module, SpirvInstruction *instruction, uint32_t first, uint32_t stride) {
    uint32_t *operands = instruction->operands;
    uint32_t kept = first;
    if (first > instruction->count)
        return;
    for (uint32_t i = first; i + stride <= instruction->count; i += stride) {
        bool repeated = stride == 1 && holds_word(operands + first, kept - first, operands[i]);
        if (repeated || !spirv_definition(module, operands[i]))
            continue;
        memmove(operands + kept, operands + i, stride * sizeof *operands);
        kept += stride;
    }
    instruction->count = kept;
}

// Trims the instruction's lists of ids, and tells whether what it is about still exists.
static bool trim_dangling(const SpirvModule *module, SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpEntryPoint: keep_defined(module, instruction, spirv_interface_start(instruction), 1); return true;
    case SpvOpGroupDecorate: keep_defined(module, instruction, 1, 1); break;
    case SpvOpGroupMemberDecorate: keep_defined(module, instruction, 1, 2); break;
    case SpvOpTypeForwardPointer: break;
    case SpvOpDecorationGroup: return true;
    default:
        if (!is_name_or_decoration(instruction->opcode))
            return true;
    }
    return instruction->count && spirv_definition(module, instruction->operands[0]);
}

void spirv_drop_dangling(SpirvModule *module) {
    uint32_t end = spirv_first_function(module);
    uint32_t kept = 0;
    SpirvInstruction **items = module->instructions.items;
    for (uint32_t i = 0; i < end; i++)
        if (trim_dangling(module, items[i]))
            items[kept++] = items[i];
    if (kept == end)
        return;
    memmove(items + kept, items + end, (module->instructions.count - end) * sizeof *items);
    module->instructions.count -= end - kept;
}

typedef struct {
    SpirvModule *module;
    const bool *roots;   // by position
    bool *reached;       // by id
    uint32_t *positions; // by id
    Words pending;       // reached ids whose own uses are still to be followed
} Reach;

static inline void reach_id(Reach *reach, uint32_t id) {
    if (!spirv_definition(reach->module, id) || reach->reached[id])
        return;
    reach->reached[id] = true;
    reach->pending.items[reach->pending.count++] = id;
}

static void reach_operands(Reach *reach, const SpirvInstruction *instruction) {
    reach_id(reach, instruction->type);
    SPIRV_FOR_EACH_ID (id, reach->module, instruction) {
        reach_id(reach, *id);
        if (instruction->opcode == SpvOpEntryPoint) // the rest is its interface
            break;
    }
}

static void reach_if_root(Reach *reach, uint32_t position) {
    const SpirvInstruction *instruction = reach->module->instructions.items[position];
    if (reach->roots[position] && instruction->id)
        reach_id(reach, instruction->id);
    else if (reach->roots[position])
        reach_operands(reach, instruction);
}

static void follow_pending(Reach *reach) {
    const SpirvInstructions *code = &reach->module->instructions;
    while (reach->pending.count) {
        const SpirvInstruction *instruction =
            spirv_definition(reach->module, reach->pending.items[--reach->pending.count]);
        reach_operands(reach, instruction);
        if (instruction->opcode == SpvOpFunction)
            for (uint32_t i = reach->positions[instruction->id] + 1;
                 i < code->count && code->items[i]->opcode != SpvOpFunctionEnd; i++)
                reach_if_root(reach, i);
    }
}

static const bool *reached_ids(SpirvModule *module, const bool *roots) {
    uint32_t bound = module->definitions.count, body = spirv_first_function(module);
    Reach reach = {module, roots, arena_array(module->arena, bool, bound), arena_array(module->arena, uint32_t, bound)};
    vector_reserve(module->arena, &reach.pending, bound);
    for (uint32_t position = 0; position < body; position++)
        reach_if_root(&reach, position);
    SPIRV_FOR_EACH (position, function, &module->instructions, SpvOpFunction) {
        reach.positions[function->id] = position;
        reach_if_root(&reach, position);
    }
    follow_pending(&reach);
    SPIRV_FOR_EACH (position, decoration, &((SpirvInstructions){module->instructions.items, body}), SpvOpDecorateId)
        if (decoration->count && OPERAND(decoration, target) < bound && reach.reached[OPERAND(decoration, target)])
            reach_operands(&reach, decoration);
    follow_pending(&reach);
    return reach.reached;
}

void spirv_keep_reachable(SpirvModule *module, const bool *roots) {
    const bool *reached = reached_ids(module, roots);
    uint32_t kept = 0;
    bool in_dead_code = false; // an unused function, or the lines between two functions
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->opcode == SpvOpFunction)
            in_dead_code = !reached[instruction->id];
        if (in_dead_code || (instruction->id && !reached[instruction->id]))
            forget_definition(module, instruction);
        else
            module->instructions.items[kept++] = instruction;
        in_dead_code |= instruction->opcode == SpvOpFunctionEnd;
    }
    module->instructions.count = kept;
    spirv_drop_dangling(module);
}

// What matters outside the functions although none of them may name it.
static bool is_global_root(const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpEntryPoint:
    case SpvOpExecutionModeId:
    case SpvOpSource:
    case SpvOpLine:
    case SpvOpDecorationGroup: return true;
    case SpvOpVariable: // an initializer writes the output
        return HAS_OPERAND(instruction, initializer) && OPERAND(instruction, storage_class) == SpvStorageClassOutput;
    default: return spirv_sets_workgroup_size(instruction);
    }
}

void spirv_drop_unused(SpirvModule *module) {
    SpirvInstruction **code = module->instructions.items;
    bool *roots = arena_array(module->arena, bool, module->instructions.count);
    uint32_t position = 0, count = module->instructions.count;
    for (; position < count && code[position]->opcode != SpvOpFunction; position++)
        roots[position] = is_global_root(code[position]);
    for (; position < count; position++)
        roots[position] = code[position]->opcode != SpvOpFunction && code[position]->opcode != SpvOpVariable;
    spirv_keep_reachable(module, roots);
}

typedef struct {
    SpirvModule *module;
    uint32_t *numbers; // by old id
    SpirvInstructions definitions;
} Numbering;

static Numbering start_numbering(SpirvModule *module) {
    uint32_t bound = module->definitions.count;
    return (Numbering){module,
                       arena_array(module->arena, uint32_t, bound),
                       {arena_array(module->arena, SpirvInstruction *, bound + 1), 1, bound + 1}};
}

static void number(Numbering *numbering, uint32_t id) {
    SpirvInstruction *definition = spirv_definition(numbering->module, id);
    if (!definition || numbering->numbers[id])
        return;
    numbering->numbers[id] = numbering->definitions.count;
    numbering->definitions.items[numbering->definitions.count++] = definition;
}

// An id that nothing defines becomes 0, so that it cannot come to mean something else.
static void apply_numbering(const Numbering *numbering) {
    SpirvModule *module = numbering->module;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        SPIRV_FOR_EACH_ID (id, module, instruction)
            *id = *id < module->definitions.count ? numbering->numbers[*id] : 0;
    }
    // These come last, because the width of a switch's literals is found through its selector's type.
    for (uint32_t i = 1; i < numbering->definitions.count; i++) {
        numbering->definitions.items[i]->id = i;
        numbering->definitions.items[i]->type = numbering->numbers[numbering->definitions.items[i]->type];
    }
    module->definitions = numbering->definitions;
}

void spirv_compact_ids(SpirvModule *module) {
    Numbering numbering = start_numbering(module);
    for (uint32_t i = 0; i < module->instructions.count; i++)
        number(&numbering, module->instructions.items[i]->id);
    apply_numbering(&numbering);
}

bool spirv_number_by_mention(SpirvModule *module) {
    Numbering numbering = start_numbering(module);
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        number(&numbering, instruction->type);
        number(&numbering, instruction->id);
        SPIRV_FOR_EACH_ID (id, module, instruction)
            number(&numbering, *id);
    }
    bool changed = false;
    for (uint32_t i = 1; i < numbering.definitions.count; i++)
        changed |= numbering.definitions.items[i]->id != i;
    apply_numbering(&numbering);
    return changed;
}

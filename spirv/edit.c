// Typed edits of a module. Scratch memory comes from the module's arena.
#include "spirv/edit.h"

#include "spirv/grammar.h"

#include <assert.h>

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
static Section section_of(SpvOp opcode) {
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

void spirv_set_operands(SpirvModule *module, SpirvInstruction *instruction, const uint32_t *operands, uint32_t count) {
    instruction->operands = arena_copy(module->arena, operands, count * sizeof *operands);
    instruction->count = count;
}

void spirv_append_string(SpirvModule *module, SpirvInstruction *instruction, const char *string) {
    uint32_t count = instruction->count + spirv_string_words(string);
    uint32_t *operands = arena_array(module->arena, uint32_t, count);
    if (instruction->count)
        memcpy(operands, instruction->operands, instruction->count * sizeof *operands);
    memcpy(operands + instruction->count, string, strlen(string) + 1);
    instruction->operands = operands;
    instruction->count = count;
}

uint32_t spirv_position(const SpirvModule *module, const SpirvInstruction *instruction) {
    uint32_t position = 0;
    while (position < module->instructions.count && module->instructions.items[position] != instruction)
        position++;
    return position;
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
    spirv_insert(module, section_end(module, section_of(instruction->opcode)), instruction);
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
    uint32_t width = scalar->operands[0];
    uint32_t words[2] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    if (width < 32) {
        // Section 2.2.1: a narrow literal is sign-extended if its type is a signed integer, else zero-extended.
        uint32_t mask = (1U << width) - 1;
        bool negative = scalar->opcode == SpvOpTypeInt && scalar->operands[1] && (words[0] >> (width - 1) & 1);
        words[0] = negative ? words[0] | ~mask : words[0] & mask;
    }
    return spirv_intern(module, SpvOpConstant, type, words, width > 32 ? 2 : 1);
}

void spirv_require_capability(SpirvModule *module, SpvCapability capability) {
    spirv_intern(module, SpvOpCapability, 0, SPIRV_WORDS(capability));
}

void spirv_require_extension(SpirvModule *module, const char *name) {
    SpirvInstruction wanted = {SpvOpExtension};
    spirv_append_string(module, &wanted, name);
    spirv_intern(module, SpvOpExtension, 0, wanted.operands, wanted.count);
}

void spirv_set_name(SpirvModule *module, uint32_t id, const char *name) {
    SpirvInstruction *naming = spirv_make(module, SpvOpName, 0, SPIRV_WORDS(id));
    spirv_append_string(module, naming, name);
    for (uint32_t i = section_end(module, SECTION_NAMES); i-- > 0;) {
        const SpirvInstruction *other = module->instructions.items[i];
        if (other->opcode == SpvOpName && other->count && other->operands[0] == id)
            spirv_remove(module, i, 1);
    }
    spirv_declare(module, naming);
}

typedef struct {
    uint32_t from;
    uint32_t to;
} Replacement;

static void replace_id(uint32_t *id, void *context) {
    const Replacement *replacement = context;
    if (*id == replacement->from)
        *id = replacement->to;
}

static bool holds_word(const uint32_t *words, uint32_t count, uint32_t word) {
    for (uint32_t i = 0; i < count; i++)
        if (words[i] == word)
            return true;
    return false;
}

void spirv_replace_uses(SpirvModule *module, uint32_t from, uint32_t to) {
    Replacement replacement = {from, to};
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->type == from)
            instruction->type = to;
        // The plain search spares most instructions the walk through the grammar.
        if (holds_word(instruction->operands, instruction->count, from) && !is_name_or_decoration(instruction->opcode))
            spirv_visit_ids(module, instruction, replace_id, &replacement);
    }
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
    case SpvOpEntryPoint:
        keep_defined(module, instruction, 2 + spirv_string_words(spirv_string(instruction, 2)), 1);
        return true;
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
    uint32_t end = section_end(module, SECTION_GLOBALS);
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
    bool *reached;       // by id
    uint32_t *positions; // by id
    Words pending;       // reached ids whose own uses are still to be followed
} Reach;

static void reach_id(uint32_t *id, void *context) {
    Reach *reach = context;
    if (!spirv_definition(reach->module, *id) || reach->reached[*id])
        return;
    reach->reached[*id] = true;
    reach->pending.items[reach->pending.count++] = *id;
}

static void reach_operands(Reach *reach, SpirvInstruction *instruction) {
    reach_id(&instruction->type, reach);
    spirv_visit_ids(reach->module, instruction, reach_id, reach);
}

// All of a function's body stays, but for variables that it never uses.
static void reach_body(Reach *reach, uint32_t first) {
    const SpirvInstructions *instructions = &reach->module->instructions;
    for (uint32_t i = first + 1; i < instructions->count && instructions->items[i]->opcode != SpvOpFunctionEnd; i++) {
        SpirvInstruction *instruction = instructions->items[i];
        if (!instruction->id)
            reach_operands(reach, instruction);
        else if (instruction->opcode != SpvOpVariable)
            reach_id(&instruction->id, reach);
    }
}

static void follow_pending(Reach *reach) {
    while (reach->pending.count) {
        uint32_t id = reach->pending.items[--reach->pending.count];
        SpirvInstruction *instruction = spirv_definition(reach->module, id);
        reach_operands(reach, instruction);
        if (instruction->opcode == SpvOpFunction)
            reach_body(reach, reach->positions[id]);
    }
}

// What matters although no instruction of a function may name it.
static void reach_root(Reach *reach, SpirvInstruction *instruction) {
    uint32_t *operands = instruction->operands;
    switch (instruction->opcode) {
    case SpvOpEntryPoint:
        if (instruction->count > 1)
            reach_id(&operands[1], reach);
        break;
    case SpvOpExecutionModeId:
    case SpvOpSource:
    case SpvOpLine: reach_operands(reach, instruction); break;
    case SpvOpDecorationGroup: reach_id(&instruction->id, reach); break;
    case SpvOpDecorate:
        if (instruction->count > 2 && operands[1] == SpvDecorationBuiltIn && operands[2] == SpvBuiltInWorkgroupSize)
            reach_id(&operands[0], reach);
        break;
    case SpvOpVariable: // an initializer writes the output
        if (instruction->count > 1 && operands[0] == SpvStorageClassOutput)
            reach_id(&instruction->id, reach);
        break;
    default: break;
    }
}

static const bool *reached_ids(SpirvModule *module) {
    uint32_t bound = module->definitions.count;
    Reach reach = {module, arena_array(module->arena, bool, bound), arena_array(module->arena, uint32_t, bound)};
    vector_reserve(module->arena, &reach.pending, bound);
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        reach.positions[module->instructions.items[i]->id] = i;
        reach_root(&reach, module->instructions.items[i]);
    }
    follow_pending(&reach);
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->opcode == SpvOpDecorateId && instruction->count && instruction->operands[0] < bound &&
            reach.reached[instruction->operands[0]])
            reach_operands(&reach, instruction);
    }
    follow_pending(&reach);
    return reach.reached;
}

void spirv_drop_unused(SpirvModule *module) {
    const bool *reached = reached_ids(module);
    uint32_t kept = 0;
    bool in_unused_function = false;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->opcode == SpvOpFunction)
            in_unused_function = !reached[instruction->id];
        if (in_unused_function || (instruction->id && !reached[instruction->id]))
            forget_definition(module, instruction);
        else
            module->instructions.items[kept++] = instruction;
    }
    module->instructions.count = kept;
    spirv_drop_dangling(module);
}

typedef struct {
    Arena *arena;
    Vector(uint32_t *) ids;
} Uses;

static void collect_use(uint32_t *id, void *context) {
    Uses *uses = context;
    vector_push(uses->arena, &uses->ids, id);
}

void spirv_compact_ids(SpirvModule *module) {
    // Which operands are ids can depend on other definitions (the width of a switch's literals), so all uses are found
    // before any is changed.
    Uses uses = {module->arena};
    vector_reserve(module->arena, &uses.ids, 3 * module->instructions.count);
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->type)
            collect_use(&instruction->type, &uses);
        spirv_visit_ids(module, instruction, collect_use, &uses);
    }
    uint32_t bound = module->definitions.count;
    uint32_t *renumbered = arena_array(module->arena, uint32_t, bound);
    module->definitions.count = 1;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        if (!instruction->id)
            continue;
        instruction->id = renumbered[instruction->id] = module->definitions.count;
        vector_push(module->arena, &module->definitions, instruction);
    }
    // An id that nothing defines becomes 0, so that it cannot come to mean something else.
    for (uint32_t i = 0; i < uses.ids.count; i++)
        *uses.ids.items[i] = *uses.ids.items[i] < bound ? renumbered[*uses.ids.items[i]] : 0;
}

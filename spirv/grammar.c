// Look-ups in the generated grammar, and the walk over an instruction's ids.
//
// A layout has a character for each operand:
//   i  an id            *  ids to the end                 p  (id, literal) pairs to the end
//   l  a literal word   s  a string                       c  the (literal, label) pairs of a switch
//   o  the opcode of an OpSpecConstantOp                  e  the number of an extended instruction
//   A to Z  a value of that entry of `kinds`, followed by its parameters
#include "spirv/grammar.h"

typedef struct {
    uint32_t value;
    const char *name;
    const char *layout;
} Enumerant;

typedef struct {
    const char *name;
    bool is_mask;
    const Enumerant *enumerants; // sorted by value
    uint32_t count;
} Kind;

typedef struct {
    const char *name;
    const char *layout;
    bool has_type;
    bool has_id;
    uint16_t plain_ids; // so many of its first operands are ids
} Opcode;

#include "spirv/grammar_tables.inc"

static const Opcode *find_opcode(uint32_t opcode) {
    return &opcodes[opcode < COUNT_OF(opcode_places) ? opcode_places[opcode] : 0];
}

static const Kind *find_kind(const char *name) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    return NULL;
}

static const Enumerant *find_enumerant(const Kind *kind, uint32_t value) {
    uint32_t low = 0, high = kind ? kind->count : 0;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (kind->enumerants[middle].value == value)
            return &kind->enumerants[middle];
        if (kind->enumerants[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const char *spirv_opcode_name(SpvOp opcode) {
    return find_opcode(opcode)->name;
}

const char *spirv_enumerant_name(const char *kind, uint32_t value) {
    const Enumerant *enumerant = find_enumerant(find_kind(kind), value);
    return enumerant ? enumerant->name : "unknown";
}

bool spirv_has_type(SpvOp opcode) {
    return find_opcode(opcode)->has_type;
}

bool spirv_has_id(SpvOp opcode) {
    return find_opcode(opcode)->has_id;
}

typedef struct {
    const SpirvModule *module;
    const SpirvInstruction *instruction;
    SpirvIds ids;
} Walk;

static uint32_t walk_layout(Walk *walk, const char *layout, uint32_t at);

static uint32_t take_rest(Walk *walk, uint32_t at, uint32_t stride) {
    walk->ids = (SpirvIds){walk->ids.mask, at, walk->instruction->count, stride};
    return walk->instruction->count;
}

// A case's literal is as wide as the selector.
static uint32_t case_words(const Walk *walk) {
    const SpirvInstruction *selector = spirv_definition(walk->module, walk->instruction->operands[0]);
    const SpirvInstruction *type = selector ? spirv_definition(walk->module, selector->type) : NULL;
    return type && type->opcode == SpvOpTypeInt && type->count && type->operands[0] > 32 ? 2 : 1;
}

// Only the two old debug sets mix literals with ids.
static const char *extended_layout(const Walk *walk, uint32_t number) {
    const char *set = spirv_instruction_set(walk->module, walk->instruction);
    if (strcmp(set, "DebugInfo") != 0 && strcmp(set, "OpenCL.DebugInfo.100") != 0)
        return "*";
    const Enumerant *enumerant = find_enumerant(find_kind(set), number);
    return enumerant ? enumerant->layout : "";
}

static uint32_t walk_parameters(Walk *walk, const Kind *kind, uint32_t at) {
    uint32_t value = walk->instruction->operands[at++];
    do {
        uint32_t part = kind->is_mask ? value & -value : value;
        const Enumerant *enumerant = find_enumerant(kind, part);
        if (enumerant)
            at = walk_layout(walk, enumerant->layout, at);
        value ^= part;
    } while (value);
    return at;
}

static uint32_t walk_layout(Walk *walk, const char *layout, uint32_t at) {
    const SpirvInstruction *instruction = walk->instruction;
    for (; *layout && at < instruction->count; layout++) {
        switch (*layout) {
        case 'i':
            walk->ids.mask |= (at < 32 ? 1U << at : 0);
            at++;
            break;
        case 'l': at++; break;
        case 's': at += spirv_string_words(spirv_string(instruction, at)); break;
        case '*': return take_rest(walk, at, 1);
        case 'p': return take_rest(walk, at, 2);
        case 'c': return take_rest(walk, at + case_words(walk), case_words(walk) + 1);
        case 'e': return walk_layout(walk, extended_layout(walk, instruction->operands[at]), at + 1);
        case 'o': return at ? at : walk_layout(walk, find_opcode(instruction->operands[0])->layout, 1);
        default: at = walk_parameters(walk, &kinds[*layout - 'A'], at); break;
        }
    }
    return at;
}

// Not inlined, so that the common cases of spirv_ids() need no stack frame.
__attribute__((noinline)) static SpirvIds walk_instruction(const SpirvModule *module,
                                                           const SpirvInstruction *instruction, const char *layout) {
    Walk walk = {module, instruction, {.stride = 1}};
    walk_layout(&walk, layout, 0);
    return walk.ids;
}

SpirvIds spirv_ids(const SpirvModule *module, const SpirvInstruction *instruction) {
    const Opcode *opcode = find_opcode(instruction->opcode);
    if (instruction->count <= opcode->plain_ids)
        return (SpirvIds){0, 0, instruction->count, 1};
    if (opcode->plain_ids == UINT16_MAX || !opcode->layout[opcode->plain_ids])
        return (SpirvIds){0, 0, opcode->plain_ids, 1};
    return walk_instruction(module, instruction, opcode->layout);
}

void spirv_visit_ids(const SpirvModule *module, SpirvInstruction *instruction,
                     void (*visit)(uint32_t *id, void *context), void *context) {
    SPIRV_FOR_EACH_ID (id, module, instruction)
        visit(id, context);
}

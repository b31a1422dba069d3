// Reading, writing and copying modules, and simple searches in them.
#include "spirv/module.h"

#include "base/text.h"
#include "spirv/grammar.h"

enum { HEADER_WORDS = 5 };

bool spirv_is_binary(const void *data, size_t size) {
    uint32_t magic = 0;
    if (size >= sizeof magic)
        memcpy(&magic, data, sizeof magic);
    return magic == SpvMagicNumber || __builtin_bswap32(magic) == SpvMagicNumber;
}

// The tables have room to spare, because most modules are read or copied in order to be edited.
static SpirvModule *allocate(Arena *arena, uint32_t version, uint32_t generator, uint32_t count, uint32_t bound) {
    enum { SPARE = 32 };
    SpirvModule *module = arena_new(arena, SpirvModule);
    *module = (SpirvModule){arena, version, generator};
    module->instructions =
        (SpirvInstructions){arena_array(arena, SpirvInstruction *, count + SPARE), count, count + SPARE};
    module->definitions =
        (SpirvInstructions){arena_array(arena, SpirvInstruction *, bound + SPARE), bound, bound + SPARE};
    return module;
}

static bool check_size(const void *data, size_t size, Error *error) {
    if (size == 0)
        return error_set(error, "the module is empty");
    if (!spirv_is_binary(data, size))
        return error_set(error, "not SPIR-V: it does not start with the magic number 0x07230203");
    if (size > SPIRV_SIZE_LIMIT)
        return error_set(error, "the module has %zu bytes, over the limit of %u", size, SPIRV_SIZE_LIMIT);
    if (size < HEADER_WORDS * sizeof(uint32_t))
        return error_set(error, "the module is truncated: %zu bytes do not hold its header", size);
    if (size % sizeof(uint32_t))
        return error_set(error, "the module is truncated or damaged: %zu bytes are not a whole number of words", size);
    return true;
}

static bool count_instructions(const uint32_t *words, uint32_t length, uint32_t *count, Error *error) {
    for (uint32_t at = HEADER_WORDS; at < length; at += words[at] >> 16, ++*count) {
        if (words[at] >> 16 == 0)
            return error_set(error, "the instruction at word %u has a length of 0", at);
        if (words[at] >> 16 > length - at)
            return error_set(error, "the module is truncated: %s at word %u needs %u words and %u are left",
                             spirv_opcode_name(words[at] & 0xffff), at, words[at] >> 16, length - at);
    }
    return true;
}

static bool decode(SpirvModule *module, uint32_t *words, SpirvInstruction *instruction, Error *error) {
    SpvOp opcode = words[0] & 0xffff;
    bool has_type = spirv_has_type(opcode), has_id = spirv_has_id(opcode);
    uint32_t length = words[0] >> 16, head = 1U + has_type + has_id, bound = module->definitions.count;
    if (length < head)
        return error_set(error, "%s is too short to hold its result", spirv_opcode_name(opcode));
    uint32_t type = has_type ? words[1] : 0, id = has_id ? words[head - 1] : 0;
    *instruction = (SpirvInstruction){opcode, type, id, length - head, words + head};
    bool bad_type = has_type && (type == 0 || type >= bound);
    if (bad_type || (has_id && (id == 0 || id >= bound)))
        return error_set(error, "%s has the id %u, and the header allows only ids above 0 and below %u",
                         spirv_opcode_name(opcode), bad_type ? type : id, bound);
    if (has_id && module->definitions.items[id])
        return error_set(error, "the id %u is defined twice", id);
    if (has_id)
        module->definitions.items[id] = instruction;
    return true;
}

SpirvModule *spirv_read(Arena *arena, const void *data, size_t size, Error *error) {
    if (!check_size(data, size, error))
        return NULL;
    uint32_t *words = arena_copy(arena, data, size), length = size / sizeof *words, count = 0;
    if (words[0] != SpvMagicNumber)
        for (uint32_t i = 0; i < length; i++)
            words[i] = __builtin_bswap32(words[i]);
    if (words[3] > SPIRV_ID_LIMIT) {
        error_set(error, "the id bound is %u, over the limit of %u", words[3], SPIRV_ID_LIMIT);
        return NULL;
    }
    if (!count_instructions(words, length, &count, error))
        return NULL;
    SpirvModule *module = allocate(arena, words[1], words[2], count, words[3]);
    SpirvInstruction *instructions = arena_take(arena, count * sizeof *instructions);
    for (uint32_t i = 0, at = HEADER_WORDS; i < count; at += words[at] >> 16, i++) {
        module->instructions.items[i] = &instructions[i];
        if (!decode(module, words + at, &instructions[i], error))
            return NULL;
    }
    return module;
}

static uint32_t instruction_words(const SpirvInstruction *instruction) {
    return 1 + (instruction->type != 0) + (instruction->id != 0) + instruction->count;
}

static uint32_t *copy_operands(uint32_t *next, const SpirvInstruction *instruction) {
    const uint32_t *operands = instruction->operands;
#pragma clang loop vectorize(disable) unroll(disable) // most instructions have two or three
    for (uint32_t i = 0, count = instruction->count; i < count; i++)
        *next++ = operands[i];
    return next;
}

uint32_t spirv_word_count(const SpirvModule *module) {
    uint32_t length = HEADER_WORDS;
    for (uint32_t i = 0; i < module->instructions.count; i++)
        length += instruction_words(module->instructions.items[i]);
    return length;
}

Words spirv_write(Arena *arena, const SpirvModule *module) {
    uint32_t length = spirv_word_count(module);
    Words words = {arena_take(arena, length * sizeof(uint32_t)), length, length};
    const uint32_t header[HEADER_WORDS] = {SpvMagicNumber, module->version, module->generator,
                                           module->definitions.count};
    memcpy(words.items, header, sizeof header);
    uint32_t *next = words.items + HEADER_WORDS;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        *next++ = instruction_words(instruction) << 16 | instruction->opcode;
        if (instruction->type)
            *next++ = instruction->type;
        if (instruction->id)
            *next++ = instruction->id;
        next = copy_operands(next, instruction);
    }
    return words;
}

SpirvModule *spirv_clone(Arena *arena, const SpirvModule *module) {
    uint32_t count = module->instructions.count, operands = 0;
    for (uint32_t i = 0; i < count; i++)
        operands += module->instructions.items[i]->count;
    SpirvModule *clone = allocate(arena, module->version, module->generator, count, module->definitions.count);
    SpirvInstruction *instructions = arena_array(arena, SpirvInstruction, count);
    uint32_t *next = arena_array(arena, uint32_t, operands);
    for (uint32_t i = 0; i < count; i++) {
        SpirvInstruction *copy = clone->instructions.items[i] = &instructions[i];
        *copy = *module->instructions.items[i];
        copy->operands = next;
        next = copy_operands(next, module->instructions.items[i]);
        if (copy->id)
            clone->definitions.items[copy->id] = copy;
    }
    return clone;
}

const char *spirv_string(const SpirvInstruction *instruction, uint32_t operand) {
    if (operand >= instruction->count)
        return "";
    const char *string = (const char *)(instruction->operands + operand);
    return memchr(string, 0, (instruction->count - operand) * sizeof(uint32_t)) ? string : "";
}

uint32_t spirv_string_words(const char *string) {
    return strlen(string) / sizeof(uint32_t) + 1;
}

const char *spirv_instruction_set(const SpirvModule *module, const SpirvInstruction *instruction) {
    bool is_extended = spirv_is_extended(instruction->opcode) && HAS_OPERAND(instruction, set);
    const SpirvInstruction *import = is_extended ? spirv_definition(module, OPERAND(instruction, set)) : NULL;
    return import && import->opcode == SpvOpExtInstImport ? STRING_OPERAND(import, name) : "";
}

bool spirv_is_non_semantic(const SpirvModule *module, const SpirvInstruction *instruction) {
    return text_starts_with(spirv_instruction_set(module, instruction), "NonSemantic.");
}

uint32_t spirv_first_function(const SpirvModule *module) {
    uint32_t position = 0;
    spirv_seek(&module->instructions, SpvOpFunction, &position);
    return position;
}

SpirvInstruction *spirv_find_global(const SpirvModule *module, SpvOp opcode, const uint32_t *prefix, uint32_t length) {
    for (uint32_t i = 0; i < module->instructions.count && module->instructions.items[i]->opcode != SpvOpFunction;
         i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->opcode == opcode && instruction->count >= length &&
            memcmp(instruction->operands, prefix, length * sizeof *prefix) == 0)
            return instruction;
    }
    return NULL;
}

uint32_t spirv_next_number(const SpirvModule *module, SpvDecoration decoration) {
    uint32_t number = 0;
    SPIRV_FOR_EACH (i, other, &module->instructions, SpvOpDecorate)
        if (spirv_decorates(other, decoration) && OPERAND(other, parameter) >= number)
            number = OPERAND(other, parameter) + 1;
    return number;
}

const char *spirv_name(const SpirvModule *module, uint32_t id) {
    const SpirvInstruction *name = spirv_find_global(module, SpvOpName, &id, 1);
    return name ? STRING_OPERAND(name, name) : NULL;
}

static bool first_literal(const SpirvInstruction *decoration, uint32_t *value) {
    if (decoration && value && HAS_OPERAND(decoration, parameter))
        *value = OPERAND(decoration, parameter);
    return decoration != NULL;
}

bool spirv_decoration(const SpirvModule *module, uint32_t id, SpvDecoration decoration, uint32_t *value) {
    return first_literal(spirv_find_global(module, SpvOpDecorate, SPIRV_WORDS(id, decoration)), value);
}

bool spirv_member_decoration(const SpirvModule *module, uint32_t id, uint32_t member, SpvDecoration decoration,
                             uint32_t *value) {
    return first_literal(spirv_find_global(module, SpvOpMemberDecorate, SPIRV_WORDS(id, member, decoration)), value);
}

static bool is_entry_point(const SpirvInstruction *instruction) {
    return instruction->opcode == SpvOpEntryPoint && instruction->count >= 3;
}

static void explain_entry_points(const SpirvModule *module, const char *name, uint32_t matches, Error *error) {
    Arena scratch = {0};
    Text choices = {&scratch};
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *entry = module->instructions.items[i];
        if (is_entry_point(entry))
            text_format(&choices, "%s%s (%s)", choices.length ? ", " : "", spirv_string(entry, 2),
                        spirv_enumerant_name("ExecutionModel", entry->operands[0]));
    }
    if (!choices.length)
        error_set(error, "the module has no entry point");
    else if (!name)
        error_set(error, "the module has several entry points; choose one with --entry: %s", text_string(&choices));
    else
        error_set(error, "%s entry point is named '%s'; the module has %s", matches ? "more than one" : "no", name,
                  text_string(&choices));
    arena_free(&scratch);
}

const SpirvInstruction *spirv_entry_point(const SpirvModule *module, const char *name, Error *error) {
    const SpirvInstruction *found = NULL;
    uint32_t matches = 0;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        if (instruction->opcode == SpvOpTypeVoid)
            break;
        if (is_entry_point(instruction) && (!name || strcmp(spirv_string(instruction, 2), name) == 0)) {
            found = instruction;
            matches++;
        }
    }
    if (matches == 1)
        return found;
    explain_entry_points(module, name, matches, error);
    return NULL;
}

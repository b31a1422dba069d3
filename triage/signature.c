// A need belongs in a signature only if the reducer can reliably take it out of a module that does not need it.
// Anything else would split one fault into several.
#include "triage/signature.h"

#include "base/text.h"
#include "reduce/query.h"
#include "reduce/variants.h"
#include "spirv/grammar.h"
#include "translator/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <xxhash.h>

enum { LONGEST_SIGNATURE = 120 };

typedef struct {
    Arena *arena;
    const SpirvModule *module;
    Strings needs;
} Needs;

static void need(Needs *needs, const char *name) {
    uint32_t index = 0;
    while (index < needs->needs.count && strcmp(needs->needs.items[index], name) < 0)
        index++;
    if (index == needs->needs.count || strcmp(needs->needs.items[index], name) != 0)
        vector_insert(needs->arena, &needs->needs, index, name);
}

// The OpTypeImage behind an atomic's pointer, or NULL.
static const SpirvInstruction *image_of(const SpirvModule *module, const SpirvInstruction *atomic) {
    const SpirvInstruction *pointer = spirv_definition(module, atomic->operands[0]);
    while (pointer->opcode == SpvOpCopyObject && pointer->operands[0] != pointer->id)
        pointer = spirv_definition(module, pointer->operands[0]);
    if (pointer->opcode != SpvOpImageTexelPointer)
        return NULL;
    return spirv_definition(module, query_pointee(module, pointer->operands[0]));
}

static void note_atomic(Needs *needs, const SpirvInstruction *atomic) {
    uint32_t index = variant_atomic_index(atomic->opcode);
    if (index > 0 && index < VARIANT_ATOMICS)
        need(needs, variant_atomics[index].family);
    switch (query_storage(needs->module, atomic->operands[0])) {
    case SpvStorageClassImage: need(needs, "image"); break;
    case SpvStorageClassPhysicalStorageBuffer: need(needs, "device-address"); break;
    default: break;
    }
}

static const char *lower_case(Arena *arena, const char *name) {
    char *lowered = arena_string(arena, name, strlen(name));
    for (char *character = lowered; *character; character++)
        *character = (char)tolower((unsigned char)*character);
    return lowered;
}

static void note_instruction(Needs *needs, const SpirvInstruction *instruction) {
    const SpirvModule *module = needs->module;
    const uint32_t *operands = instruction->operands;
    if (spirv_is_atomic(instruction->opcode))
        note_atomic(needs, instruction);
    switch (instruction->opcode) {
    case SpvOpEntryPoint:
        if (operands[0] != SpvExecutionModelGLCompute)
            need(needs, lower_case(needs->arena, spirv_enumerant_name("ExecutionModel", operands[0])));
        break;
    case SpvOpVariable:
        if (operands[0] == SpvStorageClassWorkgroup)
            need(needs, "workgroup");
        break;
    case SpvOpName:
    case SpvOpMemberName: need(needs, "name"); break;
    case SpvOpDecorate:
    case SpvOpMemberDecorate: {
        SpvDecoration decoration = operands[instruction->opcode == SpvOpDecorate ? 1 : 2];
        if (decoration == SpvDecorationRestrict || decoration == SpvDecorationAliased ||
            decoration == SpvDecorationVolatile || decoration == SpvDecorationCoherent)
            need(needs, lower_case(needs->arena, spirv_enumerant_name("Decoration", decoration)));
        break;
    }
    case SpvOpTypeImage: {
        uint32_t shape = variant_shape_index(instruction);
        if (shape > 0 && shape < VARIANT_SHAPES)
            need(needs, variant_shapes[shape].name);
        break;
    }
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        if (query_opcode(module, operands[0]) == SpvOpTypeImage ||
            spirv_decoration(module, operands[0], SpvDecorationBlock, NULL) ||
            spirv_decoration(module, operands[0], SpvDecorationBufferBlock, NULL))
            need(needs, "descriptor-array");
        break;
    case SpvOpSelect:
    case SpvOpPhi:
        if (query_pointee(module, instruction->id))
            need(needs, "variable-pointer");
        break;
    case SpvOpFunctionCall: need(needs, "call"); break;
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpDemoteToHelperInvocation: need(needs, "discard"); break;
    default: break;
    }
}

Strings signature_needs(Arena *arena, const SpirvModule *general) {
    Needs needs = {arena, general};
    for (uint32_t position = 0; position < general->instructions.count; position++)
        note_instruction(&needs, general->instructions.items[position]);
    Options options = {0};
    options_from_module(general, &options, NULL);
    for (Option option = 0; option < OPTION_COUNT; option++) {
        const char *flag = options_flag(option) + strlen("--");
        if (option != OPTION_VERSION && options_given(&options, option))
            need(&needs, strncmp(flag, "msl-", strlen("msl-")) ? flag : flag + strlen("msl-"));
    }
    return needs.needs;
}

bool signature_needs_a_spelling(const SpirvModule *general) {
    uint32_t names = 0;
    const char *name = "";
    for (uint32_t position = 0; position < general->instructions.count; position++) {
        const SpirvInstruction *instruction = general->instructions.items[position];
        if (instruction->opcode == SpvOpName || instruction->opcode == SpvOpMemberName) {
            names++;
            name = spirv_string(instruction, instruction->opcode == SpvOpName ? 1 : 2);
        }
    }
    // A name that is no identifier, or that looks like a generated one, has to be dealt with in another way.
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    return names == 1 && strlen(name) > 1 && isalpha((unsigned char)*name) && !name[strspn(name, word)];
}

const char *signature_make(Arena *arena, const char *key, Strings needs) {
    Text whole = {arena}, name = {arena};
    text_append(&whole, key);
    for (uint32_t i = 0; i < needs.count; i++)
        if (!strrchr(key, '/') ||
            strcmp(strrchr(key, '/') + 1, needs.items[i]) != 0) // it would only say the same twice
            text_format(&whole, "+%s", needs.items[i]);
    // Where the name has to lose something, a hash keeps it apart from its neighbours.
    bool lossy = whole.length > LONGEST_SIGNATURE;
    for (uint32_t i = 0; i < whole.length && i < LONGEST_SIGNATURE; i++) {
        char character = whole.characters[i];
        bool plain =
            (isascii(character) && isalnum(character)) || character == '_' || (character == '+' && i >= strlen(key));
        lossy |= !plain && !strchr("/- ", character);
        if (plain)
            text_append_span(&name, &character, 1);
        else if (name.length && (character == '/' || !strchr(".-", name.characters[name.length - 1])))
            text_append(&name, character == '/' ? "." : "-");
    }
    if (lossy)
        text_format(&name, ".%06x", (unsigned)(XXH3_64bits(whole.characters, whole.length) & 0xffffff));
    return text_string(&name);
}

const SpirvInstruction *signature_atomic(const SpirvModule *module, const Ruling *ruling) {
    const SpirvInstruction *atomic = NULL;
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        const SpirvInstruction *instruction = module->instructions.items[position];
        if (!spirv_is_atomic(instruction->opcode))
            continue;
        if (position + 1 == ruling->instruction)
            return instruction;
        if (!atomic || variant_atomic_index(instruction->opcode) > variant_atomic_index(atomic->opcode))
            atomic = instruction;
    }
    return atomic;
}

static const char *place_of(const SpirvModule *module, const SpirvInstruction *atomic) {
    const SpirvInstruction *image = image_of(module, atomic);
    if (image && variant_shape_index(image) < VARIANT_SHAPES)
        return variant_shapes[variant_shape_index(image)].phrase;
    switch (query_storage(module, atomic->operands[0])) {
    case SpvStorageClassImage: return "an image";
    case SpvStorageClassWorkgroup: return "workgroup memory";
    case SpvStorageClassPhysicalStorageBuffer: return "a device address";
    default: return "a buffer";
    }
}

const char *signature_title(Arena *arena, const SpirvModule *repro, const Ruling *ruling, Strings needs) {
    Text title = {arena};
    if (ruling->verdict != VERDICT_CRASH)
        text_append(&title, ruling->verdict == VERDICT_ILL_FORMED ? "Invalid MSL: " : "Wrong MSL: ");
    text_append_span(&title, ruling->message, strcspn(ruling->message, "\r\n"));
    if (title.length)
        title.characters[0] = (char)toupper((unsigned char)title.characters[0]);
    const SpirvInstruction *atomic = signature_atomic(repro, ruling);
    if (!atomic)
        return text_string(&title);
    // A repro may be on workgroup memory only because that is shorter.
    bool telling = query_storage(repro, atomic->operands[0]) != SpvStorageClassWorkgroup;
    for (uint32_t i = 0; i < needs.count; i++)
        telling |= !strcmp(needs.items[i], "workgroup");
    text_format(&title, " (%s%s%s)", spirv_opcode_name(atomic->opcode), telling ? " on " : "",
                telling ? place_of(repro, atomic) : "");
    return text_string(&title);
}

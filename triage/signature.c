#include "triage/signature.h"

#include "base/text.h"
#include "reduce/variants.h"
#include "spirv/grammar.h"
#include "spirv/types.h"

#include <ctype.h>
#include <stdlib.h>
#include <xxhash.h>

enum { LONGEST_SIGNATURE = 120 };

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

const SpirvInstruction *signature_atomic(const SpirvModule *module, const OracleResult *result) {
    const SpirvInstruction *atomic = NULL;
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        const SpirvInstruction *instruction = module->instructions.items[position];
        if (!spirv_is_atomic(instruction->opcode))
            continue;
        if (position + 1 == result->instruction)
            return instruction;
        if (!atomic || variant_atomic_index(instruction->opcode) > variant_atomic_index(atomic->opcode))
            atomic = instruction;
    }
    return atomic;
}

static const char *place_of(const SpirvModule *module, const SpirvInstruction *atomic) {
    const SpirvInstruction *image = spirv_texel_image(module, OPERAND(atomic, pointer));
    if (image && variant_shape_index(image) < VARIANT_SHAPES)
        return variant_shapes[variant_shape_index(image)].phrase;
    switch (spirv_storage_class(module, OPERAND(atomic, pointer))) {
    case SpvStorageClassImage: return "an image";
    case SpvStorageClassWorkgroup: return "workgroup memory";
    case SpvStorageClassPhysicalStorageBuffer: return "a device address";
    default: return "a buffer";
    }
}

const char *signature_title(Arena *arena, const SpirvModule *repro, const OracleResult *result, Strings needs) {
    Text title = {arena};
    if (result->verdict != VERDICT_CRASH)
        text_append(&title, result->verdict == VERDICT_ILL_FORMED ? "Invalid MSL: " : "Wrong MSL: ");
    text_append_span(&title, result->message, strcspn(result->message, "\r\n"));
    if (title.length)
        title.characters[0] = (char)toupper((unsigned char)title.characters[0]);
    const SpirvInstruction *atomic = signature_atomic(repro, result);
    if (!atomic)
        return text_string(&title);
    // A repro may be on workgroup memory only because that is shorter.
    bool telling = spirv_storage_class(repro, OPERAND(atomic, pointer)) != SpvStorageClassWorkgroup;
    for (uint32_t i = 0; i < needs.count; i++)
        telling |= !strcmp(needs.items[i], "workgroup");
    text_format(&title, " (%s%s%s)", spirv_opcode_name(atomic->opcode), telling ? " on " : "",
                telling ? place_of(repro, atomic) : "");
    return text_string(&title);
}

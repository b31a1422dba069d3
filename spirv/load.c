#include "spirv/load.h"

#include "base/text.h"
#include "base/unicode.h"
#include "spirv/edit.h"
#include "spirv/grammar.h"
#include "spirv/newer.h"
#include "spirv/source.h"
#include "spirv/tools.h"

#include <stdio.h>

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

static bool starts_as_assembly(const char *text) {
    return text_starts_with(spirv_skip_comments(text), "OpCapability");
}

static bool run_validator(Arena *arena, const void *module, Bytes *output, Error *error) {
    (void)output;
    return spirv_validate(module, error) ||
           error_prefix(error, arena_format(arena, "not valid SPIR-V for %s", spirv_environment(module)));
}

// spirv-opt cannot be told of all the features that our validation allows, so ours takes the place of its own.
static SpirvModule *optimize(Arena *arena, const SpirvModule *module, Error *error) {
    if (!guard_call(arena, spirv_validator_guard(module), run_validator, module, &(Bytes){0}, error))
        return NULL;
    const char *target = arena_format(arena, "--target-env=%s", spirv_environment(module));
    const char *arguments[] = {"spirv-opt", "-O", "--scalar-block-layout", "--skip-validation", target, "-", "-o",
                               "-",         NULL};
    Words words = spirv_write(arena, module);
    ProcessResult result;
    if (!spirv_run_tool(arena, arguments, (Bytes){(const char *)words.items, words.count * sizeof *words.items},
                        &result, error))
        return NULL;
    return spirv_read(arena, result.output.data, result.output.size, error);
}

// SPIRV-Tools refuses a source language that is newer than itself, such as Slang. The language has no bearing on what
// a module means, so in a binary and in assembly alike it becomes Unknown.
static void forget_new_languages(SpirvModule *module) {
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *source = module->instructions.items[i];
        if (source->opcode == SpvOpSource && source->count &&
            strcmp(spirv_enumerant_name("SourceLanguage", source->operands[0]), "unknown") == 0)
            source->operands[0] = SpvSourceLanguageUnknown;
    }
}

static SpirvModule *assemble(Arena *arena, const char *source, Error *error) {
    enum { LANGUAGES = 64 };
    static const char opcode[] = "OpSource ";
    Text text = {arena};
    for (size_t length; *source; source += length) {
        length = strcspn(source, "\n");
        length += source[length] == '\n';
        const char *word = source + strspn(source, " \t"), *rest = source;
        if (strncmp(word, opcode, strlen(opcode)) == 0) {
            const char *language = arena_string(arena, word + strlen(opcode), strcspn(word + strlen(opcode), " \t\n"));
            bool known = !*language;
            for (uint32_t value = 0; value < LANGUAGES; value++)
                known |= strcmp(spirv_enumerant_name("SourceLanguage", value), language) == 0;
            text_format(&text, "%s%s", opcode, known ? language : "Unknown");
            rest = word + strlen(opcode) + strlen(language);
        }
        text_append_span(&text, rest, source + length - rest);
    }
    return spirv_assemble(arena, text_string(&text), text.length, error);
}

static bool assemble_to_bytes(Arena *arena, const void *source, Bytes *binary, Error *error) {
    const SpirvModule *module = assemble(arena, source, error);
    if (!module)
        return false;
    Words words = spirv_write(arena, module);
    *binary = (Bytes){(const char *)words.items, words.count * sizeof *words.items};
    return true;
}

static SpirvModule *assemble_apart(Arena *arena, Bytes text, Error *error) {
    Bytes binary;
    return guard_call(arena, spirv_tool_guard("SPIRV-Tools", text.size), assemble_to_bytes, text.data, &binary, error)
               ? spirv_read(arena, binary.data, binary.size, error)
               : NULL;
}

static bool try_validator(Arena *arena, const void *module, Bytes *output, Error *error) {
    (void)arena, (void)output;
    spirv_validate(module, error);
    return true;
}

static SpirvModule *load_text(Arena *arena, Bytes text, const char *path, const LoadSettings *settings, Error *error) {
    if (!unicode_decode(arena, &text, error)) {
        error_prefix(error, "not a module: it does not start with SPIR-V's magic number");
        return NULL;
    }
    if (spirv_source_language(text.data, path))
        return spirv_compile(arena, text, path, settings, error);
    if (!*spirv_skip_comments(text.data))
        error_set(error, "the module is empty");
    else if (starts_as_assembly(text.data) || strstr(text.data, "OpMemoryModel"))
        return settings->unguarded ? assemble(arena, text.data, error) : assemble_apart(arena, text, error);
    else if (strstr(text.data, "metal_stdlib"))
        error_set(error, "this is MSL, not a module; give MSL with --metal");
    else
        error_set(error, "not a module: SPIR-V starts with its magic number, assembly with OpCapability, and GLSL with "
                         "#version; HLSL is named .hlsl");
    return NULL;
}

SpirvModule *spirv_load_bytes(Arena *arena, Bytes bytes, const char *path, const LoadSettings *settings, Error *error) {
    LoadSettings chosen = settings ? *settings : (LoadSettings){0};
    SpirvModule *module = spirv_is_binary(bytes.data, bytes.size) ? spirv_read(arena, bytes.data, bytes.size, error)
                                                                  : load_text(arena, bytes, path, &chosen, error);
    if (!module)
        return NULL;
    forget_new_languages(module);
    if (!spirv_check_not_newer(module, error))
        return NULL;
    if (chosen.optimize)
        module = optimize(arena, module, error);
    if (!module || chosen.worker_validates || chosen.unguarded)
        return module;
    Guard guard = spirv_validator_guard(module);
    return guard_call(arena, guard, try_validator, module, &(Bytes){0}, error) ? module : NULL;
}

SpirvModule *spirv_load(Arena *arena, const char *path, const LoadSettings *settings, Error *error) {
    Bytes bytes;
    if (!file_read(arena, path, SPIRV_TEXT_LIMIT, &bytes, error))
        return NULL;
    SpirvModule *module = spirv_load_bytes(arena, bytes, path, settings, error);
    if (!module)
        error_prefix(error, strcmp(path, "-") == 0 ? "standard input" : path);
    return module;
}

// A file that is named as a module counts even if it is damaged, so that it is reported and not passed over.
bool spirv_is_module_file(const char *path) {
    enum { START = 16384 };
    Arena scratch = {0};
    bool found = has_extension(path, "spv") || has_extension(path, "spvasm") || spirv_is_source_name(path);
    FILE *file = found ? NULL : fopen(path, "rbe");
    if (file) {
        char *start = arena_alloc(&scratch, START + 1);
        Bytes bytes = {start, fread(start, 1, START, file)};
        fclose(file);
        found = spirv_is_binary(bytes.data, bytes.size) ||
                (unicode_decode(&scratch, &bytes, NULL) &&
                 (starts_as_assembly(bytes.data) || spirv_source_language(bytes.data, path) == SOURCE_GLSL));
    }
    arena_free(&scratch);
    return found;
}

bool spirv_find_modules(Arena *arena, const char *path, Strings *paths, Error *error) {
    if (!file_is_folder(path)) {
        vector_push(arena, paths, path);
        return true;
    }
    Strings files = {0};
    if (!file_list(arena, path, true, &files, error))
        return false;
    for (uint32_t i = 0; i < files.count; i++)
        if (spirv_is_module_file(files.items[i]))
            vector_push(arena, paths, files.items[i]);
    return true;
}

bool spirv_save(const SpirvModule *module, const char *path, Error *error) {
    Arena scratch = {0};
    bool saved;
    if (has_extension(path, "spvasm")) {
        const char *text = spirv_disassemble(&scratch, module);
        saved = file_write(path, text, strlen(text), error);
    } else {
        Words words = spirv_write(&scratch, module);
        saved = file_write(path, words.items, words.count * sizeof *words.items, error);
    }
    arena_free(&scratch);
    return saved;
}

SpirvModule *spirv_isolate_entry_point(Arena *arena, const SpirvModule *module, const SpirvInstruction *entry) {
    SpirvModule *copy = spirv_clone(arena, module);
    const char *name = spirv_string(entry, 2);
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *other = module->instructions.items[i];
        if (other == entry || other->opcode != SpvOpEntryPoint || other->count < 3 ||
            strcmp(spirv_string(other, 2), name) != 0)
            continue;
        // Renamed and not removed, so that its execution modes stay valid and every instruction keeps its place.
        SpirvInstruction *renamed = copy->instructions.items[i];
        spirv_set_operands(copy, renamed, other->operands, 2);
        spirv_append_string(copy, renamed, arena_format(arena, "%s_%u", name, i));
        Words words = {0};
        for (uint32_t j = 0; j < renamed->count; j++)
            vector_push(arena, &words, renamed->operands[j]);
        for (uint32_t j = 2 + spirv_string_words(name); j < other->count; j++)
            vector_push(arena, &words, other->operands[j]);
        spirv_set_operands(copy, renamed, words.items, words.count);
    }
    return copy;
}

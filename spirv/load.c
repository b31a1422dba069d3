#include "spirv/load.h"

#include "base/scratch.h"
#include "base/text.h"
#include "base/unicode.h"
#include "spirv/edit.h"
#include "spirv/grammar.h"
#include "spirv/newer.h"
#include "spirv/tools.h"

#include <stdio.h>

typedef enum { FORM_UNKNOWN, FORM_ASSEMBLY, FORM_GLSL } TextForm;

static const struct {
    const char *name;
    SpvExecutionModel model;
    const char *sign; // what only this stage's GLSL would hold
} stages[] = {
    {"mesh", SpvExecutionModelMeshEXT, "SetMeshOutputsEXT"},
    {"task", SpvExecutionModelTaskEXT, "EmitMeshTasksEXT"},
    {"comp", SpvExecutionModelGLCompute, "local_size_"},
    {"geom", SpvExecutionModelGeometry, "EmitVertex"},
    {"tese", SpvExecutionModelTessellationEvaluation, "gl_TessCoord"},
    {"tesc", SpvExecutionModelTessellationControl, "gl_TessLevel"},
    {"vert", SpvExecutionModelVertex, "gl_Position"},
    {"frag", SpvExecutionModelFragment, "gl_Frag"},
};

bool spirv_stage_model(const char *stage, SpvExecutionModel *model, Error *error) {
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        *model = stages[i].model;
        if (strcmp(stages[i].name, stage) == 0)
            return true;
    }
    return error_set(error, "unknown stage '%s'; use comp, frag, vert, tesc, tese, geom, mesh or task", stage);
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

// The stage in a name such as "blur.comp" or "blur.comp.glsl", or NULL.
static const char *stage_in_name(Arena *arena, const char *path) {
    if (has_extension(path, "glsl"))
        path = arena_string(arena, path, strlen(path) - strlen(".glsl"));
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (has_extension(path, stages[i].name))
            return stages[i].name;
    return NULL;
}

static const char *stage_in_text(const char *text) {
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (strstr(text, stages[i].sign))
            return stages[i].name;
    return strstr(text, "InvocationID") ? "comp" : NULL;
}

static const char *skip_comments(const char *text) {
    for (;;) {
        text += strspn(text, " \t\n\f\v");
        if (*text == ';' || strncmp(text, "//", 2) == 0)
            text += strcspn(text, "\n");
        else if (strncmp(text, "/*", 2) == 0 && strstr(text + 2, "*/"))
            text = strstr(text + 2, "*/") + 2;
        else
            return text;
    }
}

static TextForm text_form(const char *text) {
    text = skip_comments(text);
    if (*text == '#' && strncmp(text + 1 + strspn(text + 1, " \t"), "version", strlen("version")) == 0)
        return FORM_GLSL;
    return strncmp(text, "OpCapability", strlen("OpCapability")) == 0 ? FORM_ASSEMBLY : FORM_UNKNOWN;
}

// Runs a tool to success; the message is the first line of its output that tells of an error. The copy that came with
// the validator is preferred to that on PATH, so that the two agree on what is valid.
static bool run_tool(Arena *arena, const char **arguments, Bytes input, ProcessResult *result, Error *error) {
    const char *name = arguments[0],
               *shipped = file_shipped(arena, arena_format(arena, "translators/spirv-tools/%s", name));
    arguments[0] = file_exists(shipped) ? shipped : name;
    // A few lines of GLSL can be a great deal of work, so its size says nothing.
    if (!guard_run(arena, spirv_tool_guard(name, SPIRV_SIZE_LIMIT), (ProcessRequest){arguments, .input = input}, result,
                   error))
        return false;
    const char *said = strcasestr(result->errors.data, "error:");
    said = said ? said : strcasestr(result->output.data, "error:");
    said = said ? said + strlen("error:") : " it failed";
    // The tool read the user's file from its standard input.
    bool has_line = !strncmp(said, " stdin:", strlen(" stdin:"));
    said += has_line ? strlen(" stdin:") : 0;
    return !result->status ||
           error_set(error, "%s:%s%.*s", name, has_line ? " line " : "", (int)strcspn(said, "\n"), said);
}

static SpirvModule *compile_glsl(Arena *arena, Bytes text, const char *path, const char *stage, Error *error) {
    stage = stage ? stage : stage_in_name(arena, path);
    stage = stage ? stage : stage_in_text(text.data);
    if (!stage) {
        error_set(error, "neither the name nor the text tells this GLSL's stage; give --stage comp, frag or vert");
        return NULL;
    }
    Scratch scratch;
    const char *folder = scratch_open(arena, &scratch, error) ? scratch.folder : NULL, *slash = strrchr(path, '/');
    if (!folder)
        return NULL;
    const char *out = arena_format(arena, "%s/module.spv", folder);
    const char *include = slash ? arena_format(arena, "-I%.*s/", (int)(slash - path), path) : "-I.";
    static const char *const targets[] = {"vulkan1.1", "vulkan1.3"}; // a few extensions need the newer one
    bool compiled = false, objected = true;
    for (size_t i = 0; objected && i < COUNT_OF(targets); i++) {
        const char *arguments[] = {"glslangValidator",
                                   "--stdin",
                                   "-S",
                                   stage,
                                   "--target-env",
                                   targets[i],
                                   "--auto-map-bindings",
                                   "--auto-map-locations",
                                   include,
                                   "-o",
                                   out,
                                   NULL};
        ProcessResult result = {0};
        compiled = run_tool(arena, arguments, text, &result, i ? NULL : error);
        objected = result.status != 0;
    }
    Bytes binary;
    compiled = compiled && file_read(arena, out, SPIRV_SIZE_LIMIT, &binary, error);
    scratch_close(&scratch);
    return compiled ? spirv_read(arena, binary.data, binary.size, error) : NULL;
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
    if (!run_tool(arena, arguments, (Bytes){(const char *)words.items, words.count * sizeof *words.items}, &result,
                  error))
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
    TextForm form = text_form(text.data);
    if (form == FORM_GLSL)
        return compile_glsl(arena, text, path, settings->stage, error);
    if (!*skip_comments(text.data))
        error_set(error, "the module is empty");
    else if (form == FORM_ASSEMBLY || strstr(text.data, "OpMemoryModel"))
        return settings->unguarded ? assemble(arena, text.data, error) : assemble_apart(arena, text, error);
    else if (strstr(text.data, "metal_stdlib"))
        error_set(error, "this is MSL, not a module; give MSL with --metal");
    else
        error_set(
            error,
            "not a module: SPIR-V starts with its magic number, assembly with OpCapability, and GLSL with #version");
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
    bool found = has_extension(path, "spv") || has_extension(path, "spvasm") || stage_in_name(&scratch, path);
    FILE *file = found ? NULL : fopen(path, "rbe");
    if (file) {
        char *start = arena_alloc(&scratch, START + 1);
        Bytes bytes = {start, fread(start, 1, START, file)};
        fclose(file);
        found = spirv_is_binary(bytes.data, bytes.size) ||
                (unicode_decode(&scratch, &bytes, NULL) && text_form(bytes.data) != FORM_UNKNOWN);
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

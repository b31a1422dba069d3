// Tells a shader's language and stage, and has glslang compile it.
#include "spirv/source.h"

#include "base/scratch.h"
#include "base/text.h"
#include "spirv/index.h"
#include "spirv/tools.h"

// A sign is what only that stage's text would hold, once the stages before it are ruled out.
static const struct {
    const char *name;
    SpvExecutionModel model;
    const char *pragma; // as glslc's `#pragma shader_stage` spells it
    const char *signs[SOURCE_HLSL + 1];
} stages[] = {
    {"mesh", SpvExecutionModelMeshEXT, "mesh", {NULL, "SetMeshOutputsEXT"}},
    {"task", SpvExecutionModelTaskEXT, "task", {NULL, "EmitMeshTasksEXT"}},
    {"comp", SpvExecutionModelGLCompute, "compute", {NULL, "local_size_", "numthreads"}},
    {"geom", SpvExecutionModelGeometry, "geometry", {NULL, "EmitVertex", "maxvertexcount"}},
    {"tese", SpvExecutionModelTessellationEvaluation, "tesseval", {NULL, "gl_TessCoord", "SV_DomainLocation"}},
    {"tesc", SpvExecutionModelTessellationControl, "tesscontrol", {NULL, "gl_TessLevel", "patchconstantfunc"}},
    {"vert", SpvExecutionModelVertex, "vertex", {NULL, "gl_Position"}},
    {"frag", SpvExecutionModelFragment, "fragment", {NULL, "gl_Frag", "SV_Target"}},
    {"rgen", SpvExecutionModelRayGenerationKHR, "raygen"},
    {"rint", SpvExecutionModelIntersectionKHR, "intersect"},
    {"rahit", SpvExecutionModelAnyHitKHR, "anyhit"},
    {"rchit", SpvExecutionModelClosestHitKHR, "closest"},
    {"rmiss", SpvExecutionModelMissKHR, "miss"},
    {"rcall", SpvExecutionModelCallableKHR, "callable"},
};

bool spirv_stage_model(const char *stage, SpvExecutionModel *model, Error *error) {
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        *model = stages[i].model;
        if (strcmp(stages[i].name, stage) == 0)
            return true;
    }
    return error_set(error, "unknown stage '%s'; use comp, frag, vert, tesc, tese, geom, mesh or task", stage);
}

const char *spirv_stage_name(SpvExecutionModel model) {
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (stages[i].model == model)
            return stages[i].name;
    return "unknown";
}

static bool ends_with(const char *path, size_t length, const char *extension) {
    size_t own = strlen(extension);
    return length > own && path[length - own - 1] == '.' && !strncasecmp(path + length - own, extension, own);
}

// The stage in a name such as "blur.comp" or "blur.comp.glsl", or NULL.
static const char *stage_in_name(const char *path) {
    size_t length = strlen(path);
    if (ends_with(path, length, "glsl") || ends_with(path, length, "hlsl"))
        length -= strlen(".glsl");
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (ends_with(path, length, stages[i].name))
            return stages[i].name;
    return NULL;
}

bool spirv_is_source_name(const char *path) {
    return stage_in_name(path) || ends_with(path, strlen(path), "hlsl");
}

static const char *stage_in_pragma(const char *text) {
    const char *word = strstr(text, "shader_stage");
    if (!word)
        return NULL;
    word += strlen("shader_stage");
    word += strspn(word, "( \t");
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (text_starts_with(word, stages[i].pragma))
            return stages[i].name;
    return NULL;
}

// One file of HLSL often holds several stages, so its text tells the stage only of `main`.
static const char *stage_in_text(const char *text, SourceLanguage language, const char *entry) {
    if (language == SOURCE_HLSL && strcmp(entry, "main") != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        const char *sign = stages[i].signs[language];
        if (sign && (language == SOURCE_HLSL ? strcasestr(text, sign) : strstr(text, sign)))
            return stages[i].name;
    }
    if (language == SOURCE_HLSL)
        return NULL;
    return strstr(text, "InvocationID") ? "comp" : NULL;
}

const char *spirv_skip_comments(const char *text) {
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

SourceLanguage spirv_source_language(const char *text, const char *path) {
    const char *start = spirv_skip_comments(text);
    if (*start == '#' && text_starts_with(start + 1 + strspn(start + 1, " \t"), "version"))
        return SOURCE_GLSL;
    if (!*start || text_starts_with(start, "OpCapability") || strstr(text, "OpMemoryModel") ||
        strstr(text, "metal_stdlib"))
        return SOURCE_NONE;
    bool has_sign = strcasestr(text, "[numthreads") || strcasestr(text, ": SV_") || strcasestr(text, ":SV_");
    return has_sign || ends_with(path, strlen(path), "hlsl") ? SOURCE_HLSL : SOURCE_NONE;
}

// The copy that came with the validator is preferred to that on PATH, so that the two agree on what is valid.
bool spirv_run_tool(Arena *arena, const char **arguments, Bytes input, ProcessResult *result, Error *error) {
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

typedef struct {
    Bytes text;
    const char *path, *stage, *entry, *output;
    SourceLanguage language;
    const LoadSettings *settings;
} Compilation;

static void add_words(Arena *arena, Strings *words, const char *const *more) {
    for (; *more; more++)
        vector_push(arena, words, *more);
}

static const char **glslang_command(Arena *arena, const Compilation *job, const char *target, bool locates) {
    Strings words = {0};
    add_words(arena, &words,
              (const char *[]){"glslangValidator", "--stdin", "-S", job->stage, "--target-env", target,
                               "--auto-map-bindings", "-o", job->output, NULL});
    if (locates)
        vector_push(arena, &words, "--auto-map-locations");
    if (job->language == SOURCE_HLSL)
        add_words(arena, &words, (const char *[]){"-D", "-e", job->entry, NULL});
    else if (strstr(job->text.data, "include")) // glslc, for which much GLSL is written, needs no such line
        vector_push(arena, &words, "-P#extension GL_GOOGLE_include_directive : enable\n");
    for (uint32_t i = 0; i < job->settings->macros.count; i++)
        vector_push(arena, &words, arena_format(arena, "-D%s", job->settings->macros.items[i]));
    const char *slash = strrchr(job->path, '/');
    vector_push(arena, &words, slash ? arena_format(arena, "-I%.*s/", (int)(slash - job->path), job->path) : "-I.");
    for (uint32_t i = 0; i < job->settings->include_folders.count; i++)
        vector_push(arena, &words, arena_format(arena, "-I%s", job->settings->include_folders.items[i]));
    vector_push(arena, &words, NULL);
    return words.items;
}

static bool has_said(const ProcessResult *result, const char *words) {
    return result->output.data && (strstr(result->output.data, words) || strstr(result->errors.data, words));
}

static bool run_glslang(Arena *arena, const Compilation *job, Error *error) {
    static const char *const targets[] = {"vulkan1.1", "vulkan1.3"}; // a few extensions need the newer one
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        ProcessResult result = {0};
        // Asked to choose locations, glslang also gives one to a block whose members have theirs, which is invalid.
        bool compiled = false;
        for (int locates = job->language == SOURCE_HLSL; locates < 2 && !compiled; locates++) {
            compiled = spirv_run_tool(arena, glslang_command(arena, job, targets[i], locates), job->text, &result,
                                      i ? NULL : error);
            if (!has_said(&result, "SPIR-V requires location"))
                break;
        }
        // glslang only warns of this, and older releases then compile an empty function.
        if (has_said(&result, "Entry point not found"))
            return error_set(error, "the HLSL has no function `%s`; name its entry point with --entry", job->entry);
        if (compiled || !result.status)
            return compiled;
    }
    return false;
}

typedef struct {
    uint32_t set, *binding;
} Descriptor;

static bool is_taken(const Descriptor *descriptors, uint32_t count, uint32_t set, uint32_t binding) {
    for (uint32_t i = 0; i < count; i++)
        if (descriptors[i].set == set && *descriptors[i].binding == binding)
            return true;
    return false;
}

// glslang makes binding 0 of the registers b0, s0, t0 and u0 alike, which HLSL keeps apart. Each descriptor that meets
// an earlier one moves to the first binding that its set has free.
static void separate_registers(Arena *arena, SpirvModule *module) {
    SpirvIndex index = spirv_index(arena, module);
    Vector(Descriptor) all = {0};
    SPIRV_FOR_EACH (position, decoration, &module->instructions, SpvOpDecorate) {
        const uint32_t *set =
            spirv_index_decoration(&index, decoration->operands[0], SPIRV_NO_MEMBER, SpvDecorationDescriptorSet);
        if (decoration->operands[1] == SpvDecorationBinding)
            vector_push(arena, &all, (Descriptor){set ? *set : 0, &decoration->operands[2]});
    }
    for (uint32_t i = 0; i < all.count; i++) {
        const Descriptor *it = &all.items[i];
        if (!is_taken(all.items, i, it->set, *it->binding))
            continue;
        uint32_t binding = 0;
        while (is_taken(all.items, all.count, it->set, binding))
            binding++;
        *it->binding = binding;
    }
}

SpirvModule *spirv_compile(Arena *arena, Bytes text, const char *path, const LoadSettings *settings, Error *error) {
    Compilation job = {text,
                       path,
                       settings->stage,
                       settings->entry ? settings->entry : "main",
                       .language = spirv_source_language(text.data, path),
                       settings};
    job.stage = job.stage ? job.stage : stage_in_name(path);
    job.stage = job.stage ? job.stage : stage_in_pragma(text.data);
    job.stage = job.stage ? job.stage : stage_in_text(text.data, job.language, job.entry);
    if (!job.stage) {
        error_set(error, "neither the name nor the text tells this %s's stage; give --stage comp, frag or vert",
                  job.language == SOURCE_HLSL ? "HLSL" : "GLSL");
        return NULL;
    }
    Scratch scratch;
    if (!scratch_open(arena, &scratch, error))
        return NULL;
    job.output = arena_format(arena, "%s/module.spv", scratch.folder);
    Bytes binary;
    bool compiled = run_glslang(arena, &job, error) && file_read(arena, job.output, SPIRV_SIZE_LIMIT, &binary, error);
    scratch_close(&scratch);
    SpirvModule *module = compiled ? spirv_read(arena, binary.data, binary.size, error) : NULL;
    if (module && job.language == SOURCE_HLSL)
        separate_registers(arena, module);
    return module;
}

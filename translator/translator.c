// Chooses an adapter from a spec, and holds what the adapters share.
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "translator/command/command.h"
#include "translator/naga/naga.h"
#include "translator/reference/reference.h"
#include "translator/spirv_cross/conventions.h"
#include "translator/spirv_cross/spirv_cross.h"

#include <stdlib.h>

const char *translator_after_scheme(const char *spec, const char *scheme) {
    size_t length = strlen(scheme);
    return strncmp(spec, scheme, length) == 0 && spec[length] == ':' ? spec + length + 1 : NULL;
}

Translator *translator_open(const char *spec, Error *error) {
    if (strcmp(spec, "reference") == 0 || translator_after_scheme(spec, "reference"))
        return reference_open(translator_after_scheme(spec, "reference"), error);
    if (translator_after_scheme(spec, "cmd"))
        return command_open(translator_after_scheme(spec, "cmd"), error);
    if (translator_dialect(spec) == DIALECT_NAGA)
        return naga_open(spec, error);
    Arena scratch = {0};
    bool is_library = translator_library(&scratch, spec) != NULL;
    arena_free(&scratch);
    if (is_library)
        return spirv_cross_open(spec, error);
    error_set(
        error,
        "unknown translator '%s'; use spirv-cross, spirv-cross:BUILD, lib:PATH, naga, naga:PATH, cmd:'PROGRAM ARGS', "
        "reference or reference:FAULT",
        spec);
    return NULL;
}

Dialect translator_dialect(const char *spec) {
    bool is_naga = spec && (strcmp(spec, NAGA_NAME) == 0 || translator_after_scheme(spec, NAGA_NAME));
    return is_naga ? DIALECT_NAGA : DIALECT_SPIRV_CROSS;
}

bool translator_takes_option(const char *spec, Option option) {
    return (translator_after_scheme(spec, "cmd") && !strstr(spec, "{args}")) ||
           options_belongs(option, translator_dialect(spec));
}

const char *translator_library(Arena *arena, const char *spec) {
    return translator_dialect(spec) == DIALECT_NAGA ? naga_library(arena, spec) : spirv_cross_library(arena, spec);
}

// A file that has an @ in its own name comes first.
const char *translator_without_revision(Arena *arena, const char *path) {
    const char *at = strrchr(path, '@');
    return at && at[1] && !file_exists(path) ? arena_string(arena, path, at - path) : path;
}

const char *translator_release(Arena *arena, const char *spec, const char *library) {
    const char *colon = strchr(spec, ':'), *path = colon ? colon + 1 : "";
    const char *revision = path + strlen(translator_without_revision(arena, path));
    if (*revision)
        return revision + 1;
    const char *slash = strrchr(library, '/');
    Bytes file;
    if (!slash ||
        !file_read(arena, arena_format(arena, "%.*s/version", (int)(slash - library), library), 64, &file, NULL))
        return NULL;
    return arena_string(arena, file.data, strcspn(file.data, " \r\n"));
}

const char *translator_tracker(const char *name) {
    return text_starts_with(name, NAGA_NAME)          ? NAGA_TRACKER
           : text_starts_with(name, SPIRV_CROSS_NAME) ? SPIRV_CROSS_TRACKER
                                                      : NULL;
}

Strings translator_commands(Arena *arena, const char *spec, const char *name, const char *file,
                            const Options *options) {
    Strings lines =
        translator_dialect(spec) == DIALECT_NAGA ? naga_program_comment(arena, file, options) : (Strings){0};
    vector_push(arena, &lines,
                text_starts_with(name, SPIRV_CROSS_NAME)
                    ? arena_format(arena, "spirv-cross %s %s", file, options_program_string(arena, options))
                    : arena_format(arena, "mslfuzz translate %s --translator %s", file, process_quote(arena, spec)));
    return lines;
}

void translator_translate(Translator *translator, Arena *arena, const SpirvModule *module, const char *entry,
                          const Options *options, Translation *translation) {
    *translation = (Translation){.target = *options_target(arena, options)};
    translator->translate(translator, arena, module, entry, options, translation);
}

void translator_close(Translator *translator) {
    if (translator)
        translator->close(translator);
}

void translation_decline(Arena *arena, Translation *translation, const char *message) {
    translation->status = TRANSLATION_DECLINED;
    translation->message = arena_string(arena, message, strcspn(message, "\r\n"));
}

void translation_promise(Translation *translation) {
    Target *target = &translation->target;
    target->texel_buffer_width.basis = target->row_alignment.basis = target->images_1d_as_2d.basis = BASIS_STATED;
    TargetResources *resources = &target->resources;
    resources->argument_buffers.basis = resources->rich_descriptors.basis = BASIS_STATED;
    resources->swizzles_samples.basis = BASIS_STATED;
    if (!target->stage.location_prefix)
        target->stage.location_prefix = CONVENTION_LOCATION;
    target->is_promised = true;
}

size_t translator_megabytes(Error *error) {
    enum { USUAL = 1024, LEAST = 128, MOST = 1 << 20 };
    const char *text = getenv("MSLFUZZ_MEMORY_MB");
    if (!text || !*text)
        return USUAL;
    char *end;
    unsigned long megabytes = strtoul(text, &end, 10);
    if (!*end && megabytes >= LEAST && megabytes <= MOST)
        return megabytes;
    error_set(error, "MSLFUZZ_MEMORY_MB takes a number from %d to %d, not '%s'", LEAST, MOST, text);
    return 0;
}

const char *translator_complaint(const char *printed) {
    return spirv_cross_complaint(printed);
}

void translator_fail(Arena *arena, Translation *translation, const char *complaint) {
    spirv_cross_fail(arena, translation, complaint);
}

// Chooses a back end from a spec, and tells refusals from internal errors.
#include "translator/backends.h"

#include "base/file.h"
#include "translator/reference/reference.h"

#include <stdlib.h>

#define LIBRARY_NAME "libspirv-cross-c-shared.so"

// The rest of `spec` after "SCHEME:", or NULL.
static const char *after_scheme(const char *spec, const char *scheme) {
    size_t length = strlen(scheme);
    return strncmp(spec, scheme, length) == 0 && spec[length] == ':' ? spec + length + 1 : NULL;
}

static const char *set_up_build(Arena *arena, const char *build) {
    return file_shipped(arena, arena_format(arena, "translators/%s/" LIBRARY_NAME, build));
}

// The system's build is only a link, which an installation does without: the loader finds the library by its name.
static const char *build_library(Arena *arena, const char *build) {
    const char *path = set_up_build(arena, build);
    return strcmp(build, "system") != 0 || file_exists(path) ? path : LIBRARY_NAME ".0";
}

// An installation has no ci/setup, so the advice says where that is.
static void advise(Arena *arena, const char *build, const char *path, Error *error) {
    if (!strchr(path, '/'))
        error_set(error, "%s (install SPIRV-Cross's C library, libspirv-cross-c-shared0 on Debian, or give lib:PATH)",
                  error->message);
    else if (build && !file_exists(path))
        error_set(error,
                  "there is no build '%s' of SPIRV-Cross in %s; use spirv-cross:system or lib:PATH, or make it with "
                  "ci/setup in a checkout of mslfuzz, and install from there",
                  build, file_shipped(arena, "translators"));
}

const char *translator_library(Arena *arena, const char *spec) {
    const char *path = after_scheme(spec, "lib"), *build = after_scheme(spec, "spirv-cross");
    if (path && file_is_folder(path))
        return arena_format(arena, "%s/" LIBRARY_NAME, path);
    if (path)
        return strchr(path, '/') ? path : arena_format(arena, "./%s", path);
    if (build)
        return build_library(arena, build);
    if (strcmp(spec, "spirv-cross") != 0)
        return NULL;
    path = set_up_build(arena, "current");
    return file_exists(path) ? path : build_library(arena, "system");
}

Translator *translator_open(const char *spec, Error *error) {
    if (strcmp(spec, "reference") == 0 || after_scheme(spec, "reference"))
        return reference_open(after_scheme(spec, "reference"), error);
    if (after_scheme(spec, "cmd"))
        return command_open(after_scheme(spec, "cmd"), error);
    Arena scratch = {0};
    const char *path = translator_library(&scratch, spec);
    Translator *translator = path ? library_open(path, error) : NULL;
    if (!path)
        error_set(error,
                  "unknown translator '%s'; use spirv-cross, spirv-cross:BUILD, lib:PATH, cmd:'PROGRAM ARGS', "
                  "reference or reference:FAULT",
                  spec);
    else if (!translator && error && !after_scheme(spec, "lib"))
        advise(&scratch, after_scheme(spec, "spirv-cross"), path, error);
    arena_free(&scratch);
    return translator;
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

// Messages that speak of the translator's own state, or of the C++ library's, and not of the module. Any other is
// taken for a refusal: a missed crash costs less than a false one.
static const char *const internal_errors[] = {
    "nullptr",
    "Bad cast",
    "Overwriting a variant",
    "Cannot resolve expression type",
    "while looping over it",
    "loop is soft locked",
    "Popping empty indent stack",
    "Must be a SPIRV-Cross bug",
    "Shouldn't reach",
    "stream() out of range",
    "Member index is out of bounds",
    "no default expression representation",
    "Cannot subdivide a scalar",
    "Interface index is unknown",
    "std::bad_",
    "basic_string",
    "::_M_",
    "map::at",
};

void translation_fail(Arena *arena, Translation *translation, const char *message) {
    translation->status = TRANSLATION_DECLINED;
    translation->message = arena_string(arena, message, strcspn(message, "\r\n"));
    for (size_t i = 0; i < COUNT_OF(internal_errors); i++)
        if (strstr(translation->message, internal_errors[i]))
            translation->status = TRANSLATION_CRASHED;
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

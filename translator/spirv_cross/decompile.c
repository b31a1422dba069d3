// GLSL from a module, by the spirv-cross program.
#include "translator/translator.h"

#include "spirv/source.h"

// The newest knows the most extensions.
static const char *newest_program(Arena *arena) {
    static const char *const builds[] = {"latest", "current"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        const char *path = file_shipped(arena, arena_format(arena, "translators/%s/spirv-cross", builds[i]));
        if (file_exists(path))
            return path;
    }
    return "spirv-cross";
}

const char *translator_decompile(Arena *arena, const SpirvModule *module, bool temporaries, Error *error) {
    const char *arguments[] = {newest_program(arena),
                               "-",
                               "--vulkan-semantics",
                               "--version",
                               "460",
                               temporaries ? "--force-temporary" : NULL,
                               NULL};
    Words words = spirv_write(arena, module);
    ProcessRequest request = {arguments, .input = {(const char *)words.items, words.count * sizeof *words.items},
                              .timeout = TRANSLATOR_TIMEOUT};
    ProcessResult result;
    if (!process_run(arena, &request, &result, error))
        return NULL;
    if (!result.status && !result.signal && !result.timed_out)
        return result.output.data;
    const char *complaint = translator_complaint(result.errors.data);
    complaint = complaint ? complaint : "it died";
    error_set(error, "spirv-cross cannot write the repro in GLSL: %.*s", (int)strcspn(complaint, "\n"), complaint);
    return NULL;
}

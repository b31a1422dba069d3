// No output may replace an input. Every command's flags pass through here before it does anything.
#include "cli/cli.h"

#include "base/process.h"
#include "base/text.h"
#include "base/unicode.h"
#include "triage/store.h"

// The files that GLSL includes, as glslang finds them: beside the file that names them.
static void add_includes(Arena *arena, const char *path, uint32_t depth, Strings *files) {
    enum { DEEPEST = 8 };
    Bytes text;
    if (depth == DEEPEST || !file_is_regular(path) || !file_read(arena, path, SPIRV_TEXT_LIMIT, &text, NULL) ||
        !unicode_decode(arena, &text, NULL))
        return;
    int folder = strrchr(path, '/') ? (int)(strrchr(path, '/') + 1 - path) : 0;
    for (const char *at = text.data; (at = strstr(at, "include"));) {
        at += strlen("include") + strspn(at + strlen("include"), " \t");
        if (*at != '"' && *at != '<')
            continue;
        const char *included =
            arena_format(arena, "%.*s%.*s", at[1] == '/' ? 0 : folder, path, (int)strcspn(at + 1, "\">\n"), at + 1);
        if (text_is_among(included, files->items, files->count))
            continue;
        vector_push(arena, files, included);
        add_includes(arena, included, depth + 1, files);
    }
}

static void add_module(Arena *arena, const char *path, Strings *files) {
    vector_push(arena, files, strcmp(path, "-") != 0 ? path : "/dev/stdin");
    add_includes(arena, path, 0, files);
    const char *arguments = module_file_arguments(arena, path);
    if (arguments)
        vector_push(arena, files, arguments);
}

// The files that a word may stand for: itself, the modules below it, or those of a translator.
static void add_input(Arena *arena, const char *word, Strings *files) {
    Strings paths = {0};
    const char *library = translator_library(arena, word);
    if (library)
        vector_push(arena, files, library);
    if (text_starts_with(word, "cmd:"))
        process_split(arena, word + strlen("cmd:"), files, NULL);
    spirv_find_modules(arena, word, &paths, NULL);
    for (uint32_t i = 0; i < paths.count; i++)
        add_module(arena, paths.items[i], files);
}

static Strings values_of(const Flag *flag) {
    return flag->strings ? *flag->strings : (Strings){flag->string, flag->string && *flag->string};
}

static Strings input_files(const Cli *cli, Flags flags) {
    Strings files = {0};
    for (uint32_t i = 0; i < cli->inputs.count; i++)
        add_input(cli->arena, cli->inputs.items[i], &files);
    for (uint32_t i = 0; i < cli->rest.count; i++)
        vector_push(cli->arena, &files, cli->rest.items[i]);
    for (const Flag *flag = flags.items; flag < vector_end(&flags); flag++)
        for (uint32_t i = 0; flag->reads && i < values_of(flag).count; i++)
            add_input(cli->arena, values_of(flag).items[i], &files);
    return files;
}

static void protect(const Cli *cli, Flags flags, const Flag *writer) {
    const char *output = *writer->string, *name = writer->alias ? writer->alias : writer->name;
    bool exists = file_exists(output);
    if (!strcmp(output, "-") || (exists && !file_is_regular(output))) // a device or a pipe loses nothing
        return;
    for (const Flag *other = flags.items; other < writer; other++)
        if (other->writes && *other->string && file_is_same(cli->arena, output, *other->string))
            cli_fail("%s and %s name one file, %s", other->name, name, output);
    Strings files = exists ? input_files(cli, flags) : (Strings){0};
    for (uint32_t i = 0; i < files.count; i++)
        if (file_is_same(cli->arena, output, files.items[i]))
            cli_fail("%s names the input %s, which would be lost: choose another file", name, files.items[i]);
    for (uint32_t i = 0; exists && i < cli->inputs.count; i++)
        if (store_holds(cli->arena, cli->inputs.items[i], output))
            cli_fail("%s names a file that is stored in %s, which would be lost: choose another file", name,
                     cli->inputs.items[i]);
    // As when the flag's value was forgotten, and the shell put the first input in its place.
    if (exists && !writer->writes_module && spirv_is_module_file(output))
        cli_fail("%s names the shader %s, which would be lost: choose another file", name, output);
}

void cli_protect_inputs(const Cli *cli, Flags flags) {
    for (const Flag *flag = flags.items; flag < vector_end(&flags); flag++)
        if (flag->writes && *flag->string)
            protect(cli, flags, flag);
}

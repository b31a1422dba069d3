#include "cli/pairing.h"

#include "base/text.h"
#include "base/unicode.h"

#define EXTENSION ".metal"
#define FAILURE_HEAD "Failed to convert:" // MoltenVK writes this and its log in place of the MSL

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// The length of a dumped module's name up to its hash, as in shader-vs-0123456789abcdef.spv; 0 for any other name.
static size_t dumped_prefix(const char *name) {
    enum { DIGITS = 16 };
    const char *dash = strrchr(name, '-');
    bool is_dumped = text_starts_with(name, "shader-") && strspn(dash + 1, "0123456789abcdef") == DIGITS &&
                     strcmp(dash + 1 + DIGITS, ".spv") == 0;
    return is_dumped ? (size_t)(dash - name) : 0;
}

bool pairing_is_dumped(const char *path) {
    return dumped_prefix(base_name(path)) != 0;
}

const char *pairing_dumped_stage(const char *path) {
    static const char *const stages[][2] = {
        {"shader-vs-", "vert"}, {"shader-tcs-", "tesc"}, {"shader-tes-", "tese"},
        {"shader-gs-", "geom"}, {"shader-fs-", "frag"},  {"shader-cs-", "comp"},
    };
    for (size_t i = 0; i < COUNT_OF(stages) && pairing_is_dumped(path); i++)
        if (text_starts_with(base_name(path), stages[i][0]))
            return stages[i][1];
    return NULL;
}

// PATH.metal if there is such a file, and otherwise the path with .metal for its extension.
static const char *partner_of(Arena *arena, const char *path) {
    const char *whole = arena_format(arena, "%s" EXTENSION, path), *dot = strrchr(base_name(path), '.');
    return !dot || file_exists(whole) ? whole : arena_format(arena, "%.*s" EXTENSION, (int)(dot - path), path);
}

// A module's place below the folder that it was found in is its MSL's place below --metal.
static const char *metal_path(const Cli *cli, Arena *arena, const char *module) {
    if (!file_is_folder(cli->metal))
        return cli->metal;
    const char *folder = arena_string(arena, module, base_name(module) - module);
    if (file_is_within(arena, *folder ? folder : ".", cli->metal))
        return partner_of(arena, module);
    const char *relative = base_name(module);
    for (uint32_t i = 0; i < cli->inputs.count; i++) {
        const char *input = cli->inputs.items[i];
        size_t length = strlen(input);
        if (length && text_starts_with(module, input) && (module[length] == '/' || input[length - 1] == '/'))
            relative = module + length + strspn(module + length, "/");
    }
    bool has_slash = cli->metal[strlen(cli->metal) - 1] == '/';
    return partner_of(arena, arena_format(arena, "%s%s%s", cli->metal, has_slash ? "" : "/", relative));
}

static void refuse(Loaded *loaded, Verdict verdict, const char *message) {
    loaded->refusal = message;
    loaded->verdict = verdict;
}

// Of several entry points, those whose names the MSL has for functions. MSL's `main` is `main0`.
static SpirvInstructions named_entries(Arena *arena, const Loaded *loaded) {
    SpirvInstructions named = {0};
    for (uint32_t i = 0; i < loaded->entries.count; i++) {
        const char *name = spirv_string(loaded->entries.items[i], 2);
        if (strstr(loaded->msl, arena_format(arena, " %s%s(", name, strcmp(name, "main") == 0 ? "0" : "")))
            vector_push(arena, &named, loaded->entries.items[i]);
    }
    return named;
}

const char *cli_read_metal(Arena *arena, const char *path, Error *error) {
    Bytes text;
    if (!file_read(arena, path, TRANSLATOR_MSL_LIMIT, &text, error))
        return NULL;
    if (spirv_is_binary(text.data, text.size))
        error_set(error, "%s is SPIR-V, and --metal takes MSL source", path);
    else if (!unicode_decode(arena, &text, error))
        error_prefix(error, arena_format(arena, "%s is not MSL source", path));
    else if (!text.data[strspn(text.data, " \t\n")])
        error_set(error, "%s is empty, and --metal takes MSL source", path);
    else
        return text.data;
    return NULL;
}

void pairing_load(const Cli *cli, Arena *arena, Loaded *loaded) {
    Error error;
    loaded->metal = metal_path(cli, arena, loaded->file);
    if (loaded->refusal || loaded->metal == cli->metal)
        return;
    if (!file_exists(loaded->metal)) {
        refuse(loaded, VERDICT_UNKNOWN, arena_format(arena, "there is no %s", loaded->metal));
        return;
    }
    loaded->msl = cli_read_metal(arena, loaded->metal, &error);
    if (!loaded->msl) {
        refuse(loaded, VERDICT_INVALID, arena_format(arena, "%s", error.message));
    } else if (loaded->entries.count > 1) {
        SpirvInstructions named = named_entries(arena, loaded);
        loaded->entries = named.count == 1 ? named : loaded->entries;
    }
}

const char *pairing_failure(Arena *arena, const char *msl) {
    if (!text_starts_with(msl, FAILURE_HEAD))
        return NULL;
    const char *cause = strstr(msl, "SPIR-V to MSL conversion error");
    cause = cause ? cause : msl + strlen(FAILURE_HEAD) + strspn(msl + strlen(FAILURE_HEAD), " \n");
    return arena_format(arena, "MoltenVK made no MSL: %.*s", (int)strcspn(cause, "\n"), cause);
}

static void warn_of_partners(const Cli *cli, Strings modules) {
    uint32_t count = 0;
    const char *first = NULL;
    for (uint32_t i = 0; i < modules.count; i++) {
        const char *partner = partner_of(cli->arena, modules.items[i]);
        if (file_exists(partner) && !count++)
            first = partner;
    }
    if (count == 1 && modules.count == 1)
        cli_warn("%s is not being judged, since the module is translated again; to judge it, add --metal %s", first,
                 first);
    else if (count)
        cli_warn("the MSL beside %u of the modules, such as %s, is not being judged, since they are translated "
                 "again; to judge it, add --metal with their folder",
                 count, first);
}

static void warn_of_strays(const Cli *cli, Strings modules) {
    Strings files = {0};
    for (uint32_t i = 0; i < cli->inputs.count; i++)
        if (!file_is_folder(cli->inputs.items[i]))
            return;
    if (!file_list(cli->arena, cli->metal, true, &files, NULL))
        return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < files.count; i++) {
        const char *dot = strrchr(files.items[i], '.');
        count += dot && strcmp(dot, EXTENSION) == 0;
    }
    for (uint32_t i = 0; i < modules.count && count; i++)
        count -= file_exists(metal_path(cli, cli->arena, modules.items[i]));
    if (count)
        cli_warn("%u of the " EXTENSION " files in %s go with no module, and are not being judged", count, cli->metal);
}

void pairing_warn(const Cli *cli, Strings modules) {
    if (!cli->metal)
        warn_of_partners(cli, modules);
    else if (file_is_folder(cli->metal))
        warn_of_strays(cli, modules);
}

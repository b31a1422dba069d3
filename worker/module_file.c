#include "worker/module_file.h"

#include "base/process.h"
#include "base/text.h"
#include "base/unicode.h"
#include "spirv/source.h"
#include "translator/options.h"

#include <sys/stat.h>

enum { ARGUMENTS_LIMIT = 1 << 20 };

const char *module_file_arguments(Arena *arena, const char *path) {
    const char *dot = strrchr(path, '.');
    size_t lengths[] = {strlen(path), dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path)};
    for (size_t i = 0; i < COUNT_OF(lengths) && strcmp(path, "-") != 0; i++) {
        const char *candidate = arena_format(arena, "%.*s.args", (int)lengths[i], path);
        if (lstat(candidate, &(struct stat){0}) == 0) // a link that leads nowhere is an error, not a lack of options
            return candidate;
    }
    return NULL;
}

// Without its comments, and without the backslashes that continue a line.
static const char *command_line(Arena *arena, const char *text) {
    Text line = {arena};
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        size_t end = 0;
        while (end < length && !(text[end] == '#' && (end == 0 || strchr(" \t", text[end - 1]))))
            end++;
        while (end && strchr(" \t\\", text[end - 1]))
            end--;
        text_format(&line, "%.*s ", (int)end, text);
    }
    return text_string(&line);
}

static bool is_for_compiler(const char *word) {
    return text_starts_with(word, "-D") || text_starts_with(word, "-I");
}

// `--flag=value` becomes two words, and so does `-DNAME`.
static Strings split_values(Arena *arena, Strings words) {
    Strings split = {0};
    for (uint32_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *equals = word[0] == '-' ? strchr(word, '=') : NULL;
        const char *end = is_for_compiler(word) ? (word[2] ? word + 2 : NULL) : equals;
        vector_push(arena, &split, end ? arena_string(arena, word, end - word) : word);
        if (end)
            vector_push(arena, &split, end + !is_for_compiler(word));
    }
    return split;
}

// Takes -D and -I out of the words. A folder is relative to the file that names it.
static Strings take_compiler_flags(Arena *arena, Strings words, const char *path, LoadSettings *settings) {
    Strings rest = {0};
    const char *slash = strrchr(path, '/');
    for (uint32_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (!is_for_compiler(word) || i + 1 == words.count) {
            vector_push(arena, &rest, word);
            continue;
        }
        const char *value = words.items[++i];
        int prefix = slash && *value != '/' ? (int)(slash + 1 - path) : 0;
        if (word[1] == 'D')
            vector_push(arena, &settings->macros, value);
        else
            vector_push(arena, &settings->include_folders, arena_format(arena, "%.*s%s", prefix, path, value));
    }
    return rest;
}

// The user's flags win over a module's own, and a macro may be defined only once.
static void merge_compiler_flags(Arena *arena, LoadSettings *given, const LoadSettings *own) {
    Strings macros = {0}, folders = {0};
    for (const LoadSettings *from = given; from; from = from == given ? own : NULL) {
        for (uint32_t i = 0; i < from->include_folders.count; i++)
            vector_push(arena, &folders, from->include_folders.items[i]);
        for (uint32_t i = 0; i < from->macros.count; i++) {
            const char *macro = from->macros.items[i];
            size_t length = strcspn(macro, "=");
            bool is_given = false;
            for (uint32_t j = 0; from == own && j < given->macros.count; j++)
                is_given |=
                    strcspn(given->macros.items[j], "=") == length && !strncmp(given->macros.items[j], macro, length);
            if (!is_given)
                vector_push(arena, &macros, macro);
        }
    }
    given->macros = macros;
    given->include_folders = folders;
}

// The program and its input stand in a command line too. Any other bare word is a mistake, such as a flag whose dashes
// a word processor has changed.
static bool is_program_or_module(const char *word, uint32_t position) {
    const char *dot = strrchr(word, '.');
    return position == 0 ? strstr(word, "spirv-cross") || (dot && !strcmp(dot, ".spv"))
                         : !strcmp(word, "-") || (dot && !strcmp(dot, ".spv"));
}

static bool read_words(Strings words, Options *options, EntryChoice *choice, LoadSettings *settings, Error *error) {
    for (uint32_t i = 0; i < words.count;) {
        const char *word = words.items[i], *output;
        const char **value = !strcmp(word, "--entry")                          ? &choice->entry
                             : !strcmp(word, "--stage")                        ? &choice->stage
                             : !strcmp(word, "--output") || !strcmp(word, ">") ? &output
                                                                               : NULL;
        bool optimizes = !strcmp(word, "--optimize");
        settings->optimize |= optimizes;
        int taken = value ? 2
                    : optimizes || is_program_or_module(word, i)
                        ? 1
                        : options_parse(options, words.items + i, words.count - i, error);
        if (taken <= 0)
            return taken == 0 && error_set(error, "'%s' is not a translation option", word);
        if (i + taken > words.count)
            return error_set(error, "%s needs a value", word);
        if (value)
            *value = words.items[i + 1];
        i += taken;
    }
    return !choice->stage || spirv_stage_model(choice->stage, &(SpvExecutionModel){0}, error);
}

// `path` is that of the file that holds the text.
static bool parse_arguments(Arena *arena, const char *text, const char *path, Options *options, EntryChoice *choice,
                            LoadSettings *settings, Error *error) {
    Strings words = {0};
    return process_split(arena, command_line(arena, text), &words, error) &&
           read_words(take_compiler_flags(arena, split_values(arena, words), path, settings), options, choice, settings,
                      error);
}

static bool read_arguments(Arena *arena, const char *path, Options *options, EntryChoice *choice,
                           LoadSettings *settings, Error *error) {
    Bytes text;
    return file_read(arena, path, ARGUMENTS_LIMIT, &text, error) &&
           ((unicode_decode(arena, &text, error) &&
             parse_arguments(arena, text.data, path, options, choice, settings, error)) ||
            error_prefix(error, path));
}

// The arguments among the comments that open a source, or NULL.
static const char *arguments_in_comment(Arena *arena, Bytes bytes) {
    if (spirv_is_binary(bytes.data, bytes.size) || !unicode_decode(arena, &bytes, NULL))
        return NULL;
    const char *line = strstr(bytes.data, MODULE_FILE_COMMENT " -");
    if (!line || line >= spirv_skip_comments(bytes.data))
        return NULL;
    line += strlen(MODULE_FILE_COMMENT);
    return arena_string(arena, line, strcspn(line, "\n"));
}

bool module_file_check_arguments(Arena *arena, const char *path, Error *error) {
    const char *arguments = module_file_arguments(arena, path);
    return !arguments || read_arguments(arena, arguments, &(Options){0}, &(EntryChoice){0}, &(LoadSettings){0}, error);
}

SpirvModule *module_file_parse(Arena *arena, Bytes bytes, const char *path, const LoadSettings *settings,
                               EntryChoice *choice, Error *error) {
    const char *arguments = module_file_arguments(arena, path);
    Options given = {0}, carried = {0};
    EntryChoice own = {0};
    LoadSettings own_settings = {0};
    const char *comment = arguments_in_comment(arena, bytes);
    if (comment && !parse_arguments(arena, comment, path, &given, &own, &own_settings, error)) {
        error_prefix(error, "the comment `" MODULE_FILE_COMMENT "`");
        return NULL;
    }
    if (arguments && !read_arguments(arena, arguments, &given, &own, &own_settings, error))
        return NULL;
    *choice = (EntryChoice){choice->entry ? choice->entry : own.entry, choice->stage ? choice->stage : own.stage};
    LoadSettings chosen = settings ? *settings : (LoadSettings){0};
    chosen.stage = choice->stage;
    chosen.entry = choice->entry;
    chosen.optimize |= own_settings.optimize;
    merge_compiler_flags(arena, &chosen, &own_settings);
    SpirvModule *module = spirv_load_bytes(arena, bytes, path, &chosen, error);
    if (!module || (!arguments && !comment))
        return module;
    if (!options_from_module(module, &carried, error))
        return NULL;
    options_merge(&carried, &given);
    // A command line that names no version means the default, which MSL made elsewhere is then held to.
    if (!options_given(&carried, OPTION_VERSION))
        options_set(&carried, OPTION_VERSION, options_get(&carried, OPTION_VERSION));
    options_to_module(module, &carried);
    return module;
}

SpirvModule *module_file_load(Arena *arena, const char *path, const LoadSettings *settings, EntryChoice *choice,
                              Error *error) {
    Bytes bytes;
    if (!file_read(arena, path, SPIRV_TEXT_LIMIT, &bytes, error))
        return NULL;
    SpirvModule *module = module_file_parse(arena, bytes, path, settings, choice, error);
    if (!module)
        error_prefix(error, strcmp(path, "-") == 0 ? "standard input" : path);
    return module;
}

SpirvInstructions module_file_entry_points(Arena *arena, const SpirvModule *module, EntryChoice choice, Error *error) {
    SpvExecutionModel model = SpvExecutionModelMax;
    if (choice.stage)
        spirv_stage_model(choice.stage, &model, NULL);
    SpirvInstructions entries = {0};
    uint32_t named = 0;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *entry = module->instructions.items[i];
        if (entry->opcode != SpvOpEntryPoint || entry->count < 3 ||
            (choice.entry && strcmp(spirv_string(entry, OPERAND_INDEX(entry, name)), choice.entry) != 0))
            continue;
        named++;
        if (!choice.stage || OPERAND(entry, execution_model) == model)
            vector_push(arena, &entries, entry);
    }
    if (named == 0)
        spirv_entry_point(module, choice.entry, error);
    else if (entries.count == 0)
        error_set(error, "the module has no such entry point of stage %s", choice.stage);
    return entries;
}

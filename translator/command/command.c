// Any program as a translator. {in}, {out} and {args} in its words stand for the module, the MSL file and the
// options; without {in} the module is its standard input, and without {out} the MSL is its standard output.
#include "translator/command/command.h"

#include "base/process.h"
#include "base/text.h"
#include "base/unicode.h"
#include "translator/adapter.h"
#include "translator/crash.h"

#include <signal.h>
#include <stdlib.h>

typedef struct {
    Translator base;
    Arena arena;
    Strings words;
} Command;

static bool mentions(Strings command, const char *placeholder) {
    for (uint32_t i = 0; i < command.count; i++)
        if (strstr(command.items[i], placeholder))
            return true;
    return false;
}

static Strings expand(Strings command, Arena *arena, const char *in, const char *out, const char *entry,
                      const Options *options) {
    Strings flags = options_words(arena, options), words = {0};
    if (entry) {
        vector_push(arena, &flags, "--entry");
        vector_push(arena, &flags, entry);
    }
    for (uint32_t i = 0; i < command.count; i++) {
        const char *word = command.items[i];
        if (strcmp(word, "{args}") != 0)
            vector_push(arena, &words, text_replace(arena, text_replace(arena, word, "{in}", in), "{out}", out));
        else
            for (uint32_t j = 0; j < flags.count; j++)
                vector_push(arena, &words, flags.items[j]);
    }
    vector_push(arena, &words, NULL);
    return words;
}

// The line of a failed program's output that best says why.
static const char *complaint(Arena *arena, const ProcessResult *result) {
    const char *text = result->errors.size ? result->errors.data : result->output.data;
    if (translator_complaint(text))
        return translator_complaint(text);
    if (strcasestr(text, "usage:"))
        return TRANSLATOR_PRINTED_USAGE;
    const char *line = strcasestr(text, "error");
    while (line && line > text && line[-1] != '\n')
        line--;
    line = line ? line : text + strspn(text, " \t\r\n");
    return *line ? line : arena_format(arena, "the command exited with status %d and no message", result->status);
}

static void interpret(Arena *arena, const ProcessResult *result, const ProcessRequest *request, const char *out,
                      Translation *translation) {
    // A shell in between reports a signal as a status.
    int relayed = result->status - 128;
    bool is_relayed =
        relayed == SIGSEGV || relayed == SIGABRT || relayed == SIGILL || relayed == SIGFPE || relayed == SIGBUS;
    int signal = is_relayed ? relayed : result->signal;
    if (result->timed_out) {
        crash_timeout(arena, request->timeout, translation);
    } else if (result->out_of_memory) {
        crash_out_of_memory(arena, request->memory, translation);
    } else if (signal || (result->status &&
                          (crash_has_sanitizer_report(result->errors.data) || crash_has_panic(result->errors.data)))) {
        crash_explain(arena, result->errors.data, signal, translation);
    } else if (result->status) {
        translator_fail(arena, translation, complaint(arena, result));
    } else {
        Bytes msl = result->output;
        Error error;
        if (out && !file_exists(out))
            translation_decline(arena, translation, "the command succeeded but did not write {out}");
        else if ((out && !file_read(arena, out, TRANSLATOR_MSL_LIMIT, &msl, &error)) ||
                 !unicode_decode(arena, &msl, &error))
            translation_decline(arena, translation, arena_format(arena, "the command's output: %s", error.message));
        else if (msl.size == 0)
            translation_decline(arena, translation, "the command succeeded but gave no MSL");
        else
            translation->msl = msl.data;
    }
}

void command_run(Strings command, double timeout, Arena *arena, const SpirvModule *module, const char *entry,
                 const Options *options, Translation *translation) {
    Error error;
    const char *folder = file_temporary_folder(arena, &error);
    if (!folder) {
        translation_decline(arena, translation, error.message);
        return;
    }
    const char *in = arena_format(arena, "%s/module.spv", folder),
               *out = arena_format(arena, "%s/module.metal", folder);
    Words words = spirv_write(arena, module);
    Bytes binary = {(const char *)words.items, words.count * sizeof *words.items};
    ProcessRequest request = {
        .arguments = expand(command, arena, in, out, entry, options).items,
        .input = mentions(command, "{in}") ? (Bytes){0} : binary,
        .timeout = timeout > 0 ? timeout : TRANSLATOR_TIMEOUT,
        .memory = (translator_megabytes(NULL) << 20) * TRANSLATOR_SANITIZER_ROOM,
    };
    ProcessResult result;
    if (file_write(in, binary.data, binary.size, &error) && process_run(arena, &request, &result, &error))
        interpret(arena, &result, &request, mentions(command, "{out}") ? out : NULL, translation);
    else
        translation_decline(arena, translation, error.message);
    file_remove(folder, NULL);
}

static void translate(Translator *self, Arena *arena, const SpirvModule *module, const char *entry,
                      const Options *options, Translation *translation) {
    command_run(((const Command *)self)->words, self->timeout, arena, module, entry, options, translation);
}

static void close_command(Translator *self) {
    arena_free(&((Command *)self)->arena);
    free(self);
}

// Options written in the command are in force, and the oracle has to know of them.
static bool read_words(Command *command, const char *line, Error *error) {
    Strings *words = &command->words;
    if (!process_split(&command->arena, line, words, error))
        return false;
    if (words->count == 0)
        return error_set(error, "cmd: needs a program, as in cmd:'spirv-cross {in} {args}'");
    if (!process_find(&command->arena, words->items[0]))
        return error_set(error, "cannot run the translator: no program '%s' was found", words->items[0]);
    for (uint32_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        if (strstr(word, "{args}") && strcmp(word, "{args}") != 0)
            return error_set(error, "{args} must be a word of its own, not part of '%s'", word);
        if (options_parse(&command->base.fixed, words->items + i, words->count - i, error) < 0)
            return false;
    }
    command->base.ignores_options = !mentions(*words, "{args}");
    command->base.name = arena_format(&command->arena, "cmd:%s", line);
    return true;
}

Translator *command_open(const char *line, Error *error) {
    Command *command = calloc(1, sizeof *command);
    if (!command) {
        error_set(error, "out of memory");
        return NULL;
    }
    command->base = (Translator){.translate = translate, .close = close_command};
    if (read_words(command, line, error))
        return &command->base;
    close_command(&command->base);
    return NULL;
}

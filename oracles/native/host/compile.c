// Compiles many programs at a time, each in a namespace of its own, and hands each error to the program that caused it.
#include "oracles/native/host/program.h"

#include "base/process.h"
#include "oracles/native/standin_text.h"

#include <stdlib.h>

enum { BATCH_LIMIT = 250, COMPILER_SECONDS = 600 };

typedef struct {
    Arena *arena;
    const char *compiler, *folder;
    Pass pass;
    uint32_t libraries;
} Compiler;

// One line of clang's: "PLACE:LINE: SEVERITY: MESSAGE".
typedef struct {
    char *text;
    const char *message;
    bool is_note, is_error;
    bool in_program; // and not in its caller or in the stand-in
    uint32_t owner;  // the index of the program, or UINT32_MAX
    uint32_t line;
} Diagnostic;

typedef Vector(Diagnostic) CompilerMessages;

// Whether the name is made of one set of lane letters; if so, `lanes` receives their numbers.
static bool read_swizzle(const char *name, Text *lanes) {
    const char *letters = strchr("xyzw", name[0]) ? "xyzw" : "rgba";
    if (strlen(name) > 4 || name[strspn(name, letters)])
        return false;
    for (const char *next = name; *next; next++)
        text_format(lanes, ", %d", (int)(strchr(letters, *next) - letters));
    return true;
}

static void write_swizzles(Text *text, Programs programs) {
    text_append(text, "#define STANDIN_SWIZZLES(X)");
    for (uint32_t index = 0; index < programs.count; index++) {
        const Tokens *tokens = &programs.items[index]->tokens;
        for (uint32_t i = 1; i < tokens->count; i++) {
            const char *name = tokens->items[i].text;
            Text lanes = {text->arena};
            if (tokens->items[i].kind == TOKEN_NAME && token_is_any(tokens, i - 1, ". >") &&
                read_swizzle(name, &lanes) && !strstr(text_string(text), arena_format(text->arena, "X(%s,", name)))
                text_format(text, " X(%s%s)", name, text_string(&lanes));
        }
    }
    text_append(text, "\n");
}

static uint32_t version_of(const Program *program) {
    return program->request->target->version.value;
}

// Programs go inside namespace metal, whose names then hide those that OpenCL builds in.
static Bytes write_unit(const Compiler *compiler, Programs programs) {
    Text text = {compiler->arena};
    write_swizzles(&text, programs);
    text_format(&text, "#line 1 \"standin\"\n%s", standin_text);
    for (uint32_t i = 0; i < programs.count; i++) {
        const Program *program = programs.items[i];
        uint32_t version = version_of(program);
        text_format(&text, "#define __METAL_VERSION__ %u\nnamespace metal::program%u {\n#line 1 \"program%u\"\n%s",
                    version / 10000 * 100 + version / 100 % 100 * 10, i, i, program->source);
        if (compiler->pass >= PASS_LIBRARY)
            text_format(&text,
                        "#line 1 \"caller%u\"\n"
                        "extern \"C\" __attribute__((visibility(\"default\"))) void run%u(StandinContext *given, "
                        "const StandinArgument *arguments) {\n"
                        "standin::context = given;\ngiven->first_frame = __builtin_frame_address(0);\n%s}\n",
                        i, i, program->caller);
        text_append(&text, "}\n#undef __METAL_VERSION__\n");
    }
    return (Bytes){text_string(&text), text.length};
}

static const char *const *command_for(const Compiler *compiler, const char *library) {
    static const char *const commands[] = {
        [PASS_SYNTAX] = "-x c++ -std=c++17 -fsyntax-only -",
        [PASS_ADDRESS_SPACES] = "-x clcpp -cl-std=clc++ -cl-no-stdinc -fsyntax-only -",
        // Signed overflow wraps, as it is relied on to, and a variable that is never set holds 0xaa in each byte.
        // Metal defines a shift past the width, which C++ does not, so that traps.
        [PASS_LIBRARY] = "-x c++ -std=c++17 -O0 -fwrapv -ffp-contract=off -fno-finite-loops -fno-exceptions "
                         "-fsanitize=shift-exponent -fsanitize-trap=shift-exponent "
                         "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer "
                         "-fno-threadsafe-statics -ftrivial-auto-var-init=pattern -fvisibility=hidden -fPIC -shared "
                         "-nostdlib - -lm -lc -o",
    };
    Strings words = {0};
    vector_push(compiler->arena, &words, compiler->compiler);
    process_split(compiler->arena,
                  "-nostdinc -fdeclspec -fsigned-char -Wno-everything -Wuser-defined-warnings -Werror=c++11-narrowing "
                  "-ferror-limit=0 -fno-spell-checking -fno-caret-diagnostics -fno-show-column "
                  "-fno-diagnostics-show-option -fno-elide-type",
                  &words, NULL);
    if (compiler->pass == PASS_INTERLEAVED)
        process_split(compiler->arena, "-DSTANDIN_INTERLEAVES -fsanitize-coverage=func,trace-loads,trace-stores",
                      &words, NULL);
    process_split(compiler->arena, commands[compiler->pass < PASS_LIBRARY ? compiler->pass : PASS_LIBRARY], &words,
                  NULL);
    if (compiler->pass >= PASS_LIBRARY)
        vector_push(compiler->arena, &words, library);
    vector_push(compiler->arena, &words, NULL);
    return words.items;
}

static CompilerMessages read_diagnostics(Arena *arena, const char *errors, uint32_t program_count) {
    CompilerMessages diagnostics = {0};
    char *rest = NULL;
    for (char *text = strtok_r(arena_format(arena, "%s", errors), "\n", &rest); text;
         text = strtok_r(NULL, "\n", &rest)) {
        char *colon = strchr(text, ':'), *severity = NULL;
        uint32_t line = colon ? (uint32_t)strtoul(colon + 1, &severity, 10) : 0;
        const char *message = line && *severity ? strstr(severity + 1, ": ") : NULL;
        if (!message)
            continue;
        Diagnostic diagnostic = {text,
                                 message + 2,
                                 strncmp(severity, ": note", strlen(": note")) == 0,
                                 .in_program = strncmp(text, "program", strlen("program")) == 0,
                                 UINT32_MAX,
                                 line};
        diagnostic.is_error = !diagnostic.is_note && strncmp(severity, ": warning", strlen(": warning")) != 0;
        const char *digits = text + strcspn(text, "0123456789:");
        if (digits < colon && strtoul(digits, NULL, 10) < program_count)
            diagnostic.owner = (uint32_t)strtoul(digits, NULL, 10);
        vector_push(arena, &diagnostics, diagnostic);
    }
    return diagnostics;
}

// Without the namespace that the batch wrapped it in, and with Metal's words for address spaces.
static const char *tidy_message(Arena *arena, const char *message) {
    static const char *const words[][2] = {{"__global", "device"},      {"__local", "threadgroup"},
                                           {"__constant", "constant"},  {"__private", "thread"},
                                           {"metal::program", ""},      {"metal::", ""},
                                           {"_workgroup_type", "_type"}};
    Text text = {arena};
    while (*message) {
        uint32_t i = 0;
        while (i < COUNT_OF(words) && strncmp(message, words[i][0], strlen(words[i][0])) != 0)
            i++;
        if (i == COUNT_OF(words)) {
            text_append_span(&text, message++, 1);
            continue;
        }
        text_append(&text, words[i][1]);
        message += strlen(words[i][0]);
        message += words[i][1][0] ? 0 : strspn(message, "0123456789:");
    }
    return text_string(&text);
}

// Records a diagnostic, with the `count` notes after it, against its program if that has none yet.
static void record(const Compiler *compiler, Programs programs, const Diagnostic *diagnostic, uint32_t count) {
    const Diagnostic *place = diagnostic;
    Text notes = {compiler->arena};
    for (uint32_t i = 1; i <= count; i++) {
        text_format(&notes, "%s\n", diagnostic[i].text);
        if (place->owner == UINT32_MAX)
            place = &diagnostic[i];
    }
    Program *program = place->owner == UINT32_MAX ? NULL : programs.items[place->owner];
    if (!program || program->compilation.status != COMPILATION_ACCEPTED)
        return;
    const char *prefix = "Metal rule before ", *message = diagnostic->message;
    CompilationStatus status = compiler->pass == PASS_ADDRESS_SPACES ? COMPILATION_ACCEPTED : COMPILATION_UNSURE;
    if (!diagnostic->is_error) {
        char *rest;
        if (compiler->pass == PASS_ADDRESS_SPACES || strncmp(message, prefix, strlen(prefix)) != 0 ||
            version_of(program) >= strtoul(message + strlen(prefix), &rest, 10))
            return;
        message = arena_format(compiler->arena, "Metal rule%s", rest);
    }
    if (diagnostic->in_program)
        status = program_classify(program, compiler->pass, place->line, message, text_string(&notes));
    if (status != COMPILATION_ACCEPTED)
        program->compilation =
            (Compilation){status, tidy_message(compiler->arena, message), place->in_program ? place->line : 0};
}

static void give_up(const Compiler *compiler, Programs programs, const char *message) {
    for (uint32_t i = 0; compiler->pass != PASS_ADDRESS_SPACES && i < programs.count; i++)
        programs.items[i]->compilation = (Compilation){COMPILATION_UNSURE, message};
}

static void compile_batch(Compiler *compiler, Programs programs) {
    Arena *arena = compiler->arena;
    if (programs.count == 0)
        return;
    const char *library =
        arena_format(arena, "%s/programs%d-%u.so", compiler->folder, compiler->pass, compiler->libraries++);
    ProcessRequest request = {command_for(compiler, library), .input = write_unit(compiler, programs),
                              .timeout = COMPILER_SECONDS};
    ProcessResult result;
    Error error;
    if (!process_run(arena, &request, &result, &error)) {
        give_up(compiler, programs, arena_format(arena, "%s (package clang)", error.message));
        return;
    }
    CompilerMessages diagnostics = read_diagnostics(arena, result.errors.data, programs.count);
    for (uint32_t i = 0, notes; i < diagnostics.count; i += notes + 1) {
        for (notes = 0; i + notes + 1 < diagnostics.count && diagnostics.items[i + notes + 1].is_note;)
            notes++;
        record(compiler, programs, &diagnostics.items[i], notes);
    }
    bool succeeded = !result.timed_out && !result.signal && result.status == 0;
    Programs rest = {0};
    for (uint32_t i = 0; i < programs.count; i++) {
        if (programs.items[i]->compilation.status != COMPILATION_ACCEPTED)
            continue;
        vector_push(arena, &rest, programs.items[i]);
        if (succeeded && compiler->pass >= PASS_LIBRARY) {
            programs.items[i]->library = library;
            programs.items[i]->symbol = arena_format(arena, "run%u", i);
        }
    }
    if (succeeded || compiler->pass == PASS_ADDRESS_SPACES)
        return;
    // An error in a template is reported once, so even the programs that drew none have to be compiled again.
    if (rest.count < programs.count) {
        compile_batch(compiler, rest);
    } else if (rest.count > 1 && !result.timed_out) {
        compile_batch(compiler, (Programs){rest.items, rest.count / 2});
        compile_batch(compiler, (Programs){rest.items + rest.count / 2, rest.count - rest.count / 2});
    } else {
        give_up(compiler, rest,
                result.timed_out ? "the compiler ran out of time"
                                 : arena_format(arena, "the compiler failed: %.*s",
                                                (int)strcspn(result.errors.data, "\n"), result.errors.data));
    }
}

void programs_compile(Arena *arena, const char *compiler_name, const char *folder, Pass pass, Programs programs) {
    Compiler compiler = {arena, compiler_name, folder, pass};
    Programs batch = {0};
    for (uint32_t i = 0; i < programs.count; i++) {
        programs.items[i]->compilation = (Compilation){COMPILATION_ACCEPTED};
        // One whose brackets do not close would swallow the programs after it.
        if (programs.items[i]->tokens.balanced)
            vector_push(arena, &batch, programs.items[i]);
        else
            compile_batch(&compiler, (Programs){&programs.items[i], 1});
        if (batch.count == BATCH_LIMIT || i + 1 == programs.count) {
            compile_batch(&compiler, batch);
            batch = (Programs){0};
        }
    }
}

// Translates the modules below some folders and does nothing else: the baseline for a campaign's rate, and the way to
// run modules through a coverage build. Usage: translate-modules SPEC SECONDS FOLDER...
#include "base/clock.h"
#include "spirv/load.h"
#include "translator/translator.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const SpirvModule *module;
    Options options;
} Job;

static int fail(const Error *error) {
    fprintf(stderr, "translate-modules: %s\n", error->message);
    return 2;
}

static size_t translations;

// A coverage build writes its counts at exit. The last line tells the caller where to go on.
static void exit_on_crash(int number) {
    (void)number;
    printf("\n%zu\n", translations); // NOLINT(bugprone-signal-handler,cert-sig30-c)
    exit(3);                         // NOLINT(bugprone-signal-handler,cert-sig30-c)
}

int main(int count, char **arguments) {
    Error error = {"usage: translate-modules SPEC SECONDS FOLDER..."};
    Translator *translator = count > 3 ? translator_open(arguments[1], &error) : NULL;
    Arena arena = {0}, scratch = {0};
    Strings paths = {0};
    if (!translator)
        return fail(&error);
    for (int i = 3; i < count; i++)
        if (!spirv_find_modules(&arena, arguments[i], &paths, &error))
            return fail(&error);
    Job *jobs = arena_array(&arena, Job, paths.count);
    printf("{\"instructions\": [");
    for (uint32_t i = 0; i < paths.count; i++) {
        jobs[i].module = spirv_load(&arena, paths.items[i], NULL, &error);
        if (!jobs[i].module || !options_from_module(jobs[i].module, &jobs[i].options, &error))
            return fail(&error);
        printf("%s%u", i ? ", " : "", jobs[i].module->instructions.count);
    }
    double start = clock_read(CLOCK_PROCESS_CPUTIME_ID), seconds;
    signal(SIGSEGV, exit_on_crash);
    signal(SIGABRT, exit_on_crash);
    do { // whole rounds, so that every module weighs the same
        for (uint32_t i = 0; i < paths.count; i++, translations++) {
            Translation translation;
            translator_translate(translator, &scratch, jobs[i].module, NULL, &jobs[i].options, &translation);
            arena_reset(&scratch);
        }
        seconds = clock_read(CLOCK_PROCESS_CPUTIME_ID) - start;
    } while (paths.count && seconds < strtod(arguments[2], NULL));
    printf("], \"translations\": %zu, \"cpu_seconds\": %f}\n", translations, seconds);
    arena_free(&scratch);
    arena_free(&arena);
    return 0;
}

// The self-audit's command line.
#include "base/file.h"
#include "bench/audit/audit.h"
#include "fuzzers/mutate/mutate.h"
#include "spirv/load.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_INSTRUCTIONS = 20, EXIT_CANNOT_RUN = 125 };

static const char usage[] =
    "usage: self-audit [--seed N] [--translator SPEC] [FLAGS] [MODULE|DIR...]\n"
    "With real execution:\n"
    "  --modules N       how many modules both interpreters are compared on (5000)\n"
    "  --damaged N       how many damaged outputs get a verdict that execution can test (2000)\n"
    "  --time SECONDS    start no further round of modules after this long\n"
    "Without it, in place of the above, on generated modules and those that are named:\n"
    "  --declarations N  damage that many declarations, and list by kind what is still proved\n"
    "  --rewrites N      make that many lawful rewrites, none of which may get a finding\n"
    "Either way:\n"
    "  --instructions N  the size of the largest generated module (120)\n"
    "  --out DIR         where the module and the MSL of each case that is listed are kept\n";

const SpirvModule *audit_generate(const AuditSettings *settings, Arena *arena, uint64_t seed) {
    uint32_t size = FEWEST_INSTRUCTIONS + random_mix(seed) % (settings->instructions - FEWEST_INSTRUCTIONS + 1);
    return mutate_generate(arena, seed, size, &(MutateSettings){.scope.focus = AREA(ATOMICS)});
}

void audit_keep(const AuditSettings *settings, Arena *arena, const char *name, const SpirvModule *module,
                const Judgement *judgement) {
    if (!settings->out)
        return;
    const char *stem = arena_format(arena, "%s/%s", settings->out, name), *msl = judgement->msl;
    const char *options = options_string(arena, &judgement->options);
    Error error;
    if (!file_make_folder(settings->out, &error) || !spirv_save(module, arena_format(arena, "%s.spv", stem), &error) ||
        !file_write(arena_format(arena, "%s.metal", stem), msl, strlen(msl), &error) ||
        !file_write(arena_format(arena, "%s.args", stem), options, strlen(options), &error))
        fprintf(stderr, "self-audit: %s\n", error.message);
}

static bool read_number(const char *text, uint64_t *number) {
    char *end;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && *end == '\0';
}

static bool edits_only(const AuditSettings *settings) {
    return settings->declarations || settings->rewrites;
}

static bool read_flags(AuditSettings *settings, const char **translator, int count, char **words) {
    static const struct option flags[] = {
        {"modules", required_argument, NULL, 0},      {"damaged", required_argument, NULL, 1},
        {"time", required_argument, NULL, 2},         {"seed", required_argument, NULL, 3},
        {"instructions", required_argument, NULL, 4}, {"declarations", required_argument, NULL, 5},
        {"rewrites", required_argument, NULL, 6},     {"translator", required_argument, NULL, 't'},
        {"out", required_argument, NULL, 'o'},        {0}};
    uint64_t *numbers[] = {&settings->modules,      &settings->damaged,      &settings->seconds, &settings->seed,
                           &settings->instructions, &settings->declarations, &settings->rewrites};
    bool executes = false;
    for (int flag; (flag = getopt_long(count, words, "", flags, NULL)) != -1; executes |= flag <= 2) {
        if (flag == 't')
            *translator = optarg;
        else if (flag == 'o')
            settings->out = optarg;
        else if (flag == '?' || !read_number(optarg, numbers[flag]))
            return false;
    }
    return (edits_only(settings) ? !executes : optind == count) && settings->instructions >= FEWEST_INSTRUCTIONS &&
           settings->instructions <= UINT16_MAX;
}

int main(int count, char **words) {
    AuditSettings settings = {.modules = 5000, .damaged = 2000, .seed = 1, .instructions = 120};
    const char *translator = "spirv-cross";
    if (!read_flags(&settings, &translator, count, words)) {
        fputs(usage, stderr);
        return 2;
    }
    Arena arena = {0};
    Error error;
    bool found = true;
    for (int i = optind; found && i < count; i++)
        found = spirv_find_modules(&arena, words[i], &settings.paths, &error);
    settings.worker = found ? worker_start(translator, 0, &error) : NULL;
    if (!settings.worker) {
        fprintf(stderr, "self-audit: %s\n", error.message);
        arena_free(&arena);
        return 2;
    }
    printf("translator: %s\n", worker_translator_name(settings.worker));
    AuditResult result = edits_only(&settings) ? audit_by_editing(&settings) : audit_by_execution(&settings);
    worker_stop(settings.worker);
    arena_free(&arena);
    if (result == AUDIT_INCOMPLETE)
        fputs("self-audit: fewer cases were run than were asked for\n", stderr);
    return result == AUDIT_FAILED ? 1 : result == AUDIT_INCOMPLETE ? EXIT_CANNOT_RUN : 0;
}

// Writes generated modules to a folder, as input for tests and benchmarks.
#include "fuzzers/mutate/mutate.h"
#include "spirv/load.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: generate-modules FOLDER COUNT [--seed N] [--instructions N] [--mutations N]\n"
    "                        [--focus AREAS] [--without FEATURES] [OPTION...]\n"
    "Writes FOLDER/SEED.spv for COUNT seeds from N on. Each has about that many instructions (default 100), and is\n"
    "then mutated that many times (default 0). Translation options that are given are fixed; the others vary.\n";

typedef struct {
    const char *folder;
    uint32_t count;
    uint32_t seed;
    uint32_t instructions;
    uint32_t mutations;
    const char *focus, *without;
    MutateSettings settings;
} Request;

static bool parse_number(const char *text, uint32_t *number, Error *error) {
    char *end = NULL;
    errno = 0;
    unsigned long value = text ? strtoul(text, &end, 10) : 0;
    if (!text || errno || end == text || *end || value > UINT32_MAX)
        return error_set(error, "expected a number, but got '%s'", text ? text : "");
    *number = value;
    return true;
}

static bool parse(Request *request, const char *const *words, uint32_t count, Error *error) {
    if (count < 3)
        return error_set(error, "a folder and a count are needed");
    request->folder = words[1];
    for (uint32_t i = 3; i < count; i++) {
        uint32_t *number = !strcmp(words[i], "--seed")           ? &request->seed
                           : !strcmp(words[i], "--instructions") ? &request->instructions
                           : !strcmp(words[i], "--mutations")    ? &request->mutations
                                                                 : NULL;
        if (number) {
            if (!parse_number(words[++i], number, error))
                return false;
        } else if (i + 1 < count && !strcmp(words[i], "--focus")) {
            request->focus = words[++i];
        } else if (i + 1 < count && !strcmp(words[i], "--without")) {
            request->without = words[++i];
        } else {
            int taken = options_parse(&request->settings.fixed, words + i, count - i, error);
            if (taken <= 0)
                return taken ? false : error_set(error, "unknown flag '%s'", words[i]);
            i += taken - 1;
        }
    }
    request->settings.target_instructions = request->instructions;
    return parse_number(words[2], &request->count, error) &&
           mutate_scope_parse(request->focus, request->without, &request->settings.scope, error);
}

static bool write_module(Arena *arena, const Request *request, uint32_t seed, Error *error) {
    SpirvModule *module = mutate_generate(arena, seed, request->instructions, &request->settings);
    Random random = {seed};
    for (uint32_t i = 0; i < request->mutations; i++)
        mutate_module(module, &random, &request->settings); // without a size limit it cannot fail
    return spirv_save(module, arena_format(arena, "%s/%06u.spv", request->folder, seed), error);
}

int main(int count, char **words) {
    Request request = {.instructions = 100};
    Error error;
    Arena arena = {0};
    if (!parse(&request, (const char *const *)words, count, &error)) {
        fprintf(stderr, "generate-modules: %s\n%s", error.message, usage);
        return 2;
    }
    bool written = file_make_folder(request.folder, &error);
    for (uint32_t i = 0; written && i < request.count; i++) {
        written = write_module(&arena, &request, request.seed + i, &error);
        arena_reset(&arena);
    }
    arena_free(&arena);
    if (!written)
        fprintf(stderr, "generate-modules: %s\n", error.message);
    return written ? 0 : 2;
}

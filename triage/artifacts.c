#include "triage/artifacts.h"

#include "base/text.h"
#include "base/unicode.h"
#include "spirv/load.h"

#include <inttypes.h>
#include <xxhash.h>

static bool is_artifact(const char *name) {
    static const char *const starts[] = {"crash-", "timeout-", "oom-", "leak-", "slow-unit-", "id:", "id_"};
    for (uint32_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            return true;
    return false;
}

// Whether the file is in an AFL++ instance's folder, or its queue.
static bool is_afl_work(Arena *arena, const char *path, const char *name) {
    const char *folder = arena_string(arena, path, name - path);
    size_t length = strlen(folder), tail = strlen("/queue/");
    bool queued = length >= tail && !strcmp(folder + length - tail, "/queue/");
    const char *instance = queued ? arena_string(arena, folder, length - tail) : folder;
    return file_is_folder(arena_format(arena, "%s/queue", instance)) &&
           file_is_folder(arena_format(arena, "%s/crashes", instance));
}

static bool is_own_output(Arena *arena, const char *file, const char *pile, const char *out) {
    static const char *const parts[] = {"findings", "invalid", "originals"};
    for (uint32_t i = 0; i < COUNT_OF(parts); i++) {
        const char *part = arena_format(arena, "%s/%s", out, parts[i]);
        if (file_is_folder(part) && file_is_within(arena, file, part) && !file_is_within(arena, pile, part))
            return true;
    }
    return false;
}

bool artifacts_find(Arena *arena, const char *path, const char *out, Strings *paths, Error *error) {
    Strings files = {0}, modules = {0};
    if (!file_is_folder(path)) {
        vector_push(arena, paths, path);
        return true;
    }
    if (!file_list(arena, path, true, &files, error) || !spirv_find_modules(arena, path, &modules, error))
        return false;
    // Both lists are in one order.
    for (uint32_t i = 0, next = 0; i < files.count; i++) {
        const char *file = files.items[i], *name = strrchr(file, '/') + 1;
        bool is_module = next < modules.count && !strcmp(modules.items[next], file);
        next += is_module;
        if ((is_module || is_artifact(name)) && !is_afl_work(arena, file, name) &&
            !is_own_output(arena, file, path, out))
            vector_push(arena, paths, file);
    }
    return true;
}

bool artifacts_set_aside(const char *out, Bytes input, const char *path, const char *reason, Error *error) {
    Arena arena = {0};
    const char *folder = arena_format(&arena, "%s/invalid", out);
    const char *copy = arena_format(&arena, "%s/%016" PRIx64, folder, (uint64_t)XXH3_64bits(input.data, input.size));
    const char *note = unicode_printable(&arena, arena_format(&arena, "%s: %s\n", path, reason));
    bool done = file_make_folder(folder, error) && file_write(copy, input.data, input.size, error) &&
                file_write(arena_format(&arena, "%s.txt", copy), note, strlen(note), error);
    arena_free(&arena);
    return done;
}

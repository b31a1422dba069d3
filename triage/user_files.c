#include "triage/user_files.h"

#include "base/file.h"
#include "base/text.h"
#include "triage/glsl.h"
#include "triage/symptoms.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Arena arena;
    Strings own; // the paths that mslfuzz wrote
    Error *error;
} Carrier;

static const char *join(Carrier *carrier, const char *folder, const char *name) {
    return arena_format(&carrier->arena, "%s/%s", folder, name);
}

static bool fail(const Carrier *carrier, const char *path) {
    return error_set(carrier->error, "cannot keep %s: %s", path, strerror(errno));
}

static void list_own(Carrier *carrier, const char *folder) {
    static const char *const names[] = {"original.spv", "repro.spv", "repro.spvasm", "output.metal",
                                        "repro.amber",  "report.md", "finding.json"};
    Arena *arena = &carrier->arena;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        vector_push(arena, &carrier->own, join(carrier, folder, names[i]));
    json_t *record = record_load(join(carrier, folder, "finding.json"), RECORD_FORMAT, NULL);
    for (uint32_t i = 0; i < symptoms_count(record); i++)
        vector_push(arena, &carrier->own, join(carrier, folder, symptoms_path(arena, record, i)));
    Bytes glsl;
    const char *path = glsl_file(record) ? join(carrier, folder, glsl_file(record)) : NULL;
    if (path && file_is_regular(path) && file_read(arena, path, SIZE_MAX / 2, &glsl, NULL) &&
        !strcmp(glsl.data, record_text(record, "glsl")))
        vector_push(arena, &carrier->own, path);
    json_decref(record);
}

static bool is_own(const Carrier *carrier, const char *path) {
    for (uint32_t i = 0; i < carrier->own.count; i++)
        if (!strcmp(carrier->own.items[i], path))
            return true;
    return text_starts_with(strrchr(path, '/') + 1, FILE_DRAFT_PREFIX);
}

// A file's bytes, or where a symbolic link points.
static bool read_content(Carrier *carrier, const char *path, const struct stat *status, Bytes *content) {
    if (!S_ISLNK(status->st_mode))
        return S_ISREG(status->st_mode) && file_read(&carrier->arena, path, SIZE_MAX / 2, content, NULL);
    char *target = arena_alloc(&carrier->arena, PATH_MAX);
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    *content = (Bytes){target, (size_t)length};
    return length > 0;
}

// Whether `to` already is what `from` would become. Two folders are joined.
static bool stands_for(Carrier *carrier, const char *from, const struct stat *old, const char *to,
                       const struct stat *new) {
    if ((old->st_mode & S_IFMT) != (new->st_mode &S_IFMT))
        return false;
    Bytes a, b;
    return S_ISDIR(old->st_mode) || (old->st_dev == new->st_dev && old->st_ino == new->st_ino) ||
           (old->st_size == new->st_size &&read_content(carrier, from, old, &a) && read_content(carrier, to, new, &b) &&
            a.size == b.size && !memcmp(a.data, b.data, a.size));
}

// A hard link costs nothing and keeps the owner, the times and any edit that is under way. Not every file system has
// them.
static bool duplicate(Carrier *carrier, const char *from, const struct stat *status, const char *to) {
    if (!linkat(AT_FDCWD, from, AT_FDCWD, to, 0))
        return true;
    Bytes content;
    if (!read_content(carrier, from, status, &content))
        return fail(carrier, from);
    if (S_ISLNK(status->st_mode))
        return !symlink(content.data, to) || fail(carrier, from);
    if (!file_write(to, content.data, content.size, carrier->error))
        return false;
    chmod(to, status->st_mode & ACCESSPERMS);
    return true;
}

static bool carry_entries(Carrier *carrier, const char *from, const char *to);

static bool carry(Carrier *carrier, const char *from, const char *wanted) {
    struct stat old, new;
    if (lstat(from, &old) != 0)
        return errno == ENOENT || fail(carrier, from);
    const char *to = wanted;
    bool taken;
    for (uint32_t number = 2; (taken = !lstat(to, &new)) && !stands_for(carrier, from, &old, to, &new); number++)
        to = arena_format(&carrier->arena, "%s.%u", wanted, number);
    if (!S_ISDIR(old.st_mode))
        return taken || duplicate(carrier, from, &old, to);
    if (!taken && mkdir(to, (old.st_mode & ACCESSPERMS) | S_IRWXU) != 0)
        return fail(carrier, from);
    return carry_entries(carrier, from, to);
}

static bool carry_entries(Carrier *carrier, const char *from, const char *to) {
    DIR *listing = opendir(from);
    if (!listing)
        return fail(carrier, from);
    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(listing));) {
        const char *name = entry->d_name, *path = join(carrier, from, name);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !is_own(carrier, path))
            done = carry(carrier, path, join(carrier, to, name));
    }
    closedir(listing);
    return done;
}

bool user_files_carry(const char *from, const char *to, Error *error) {
    Carrier carrier = {.error = error};
    list_own(&carrier, from);
    bool done = carry_entries(&carrier, from, to);
    rmdir(join(&carrier, to, "symptoms")); // if all that it held was mslfuzz's
    arena_free(&carrier.arena);
    return done;
}

// Whole files and folders, on POSIX.
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(Error *error, const char *action, const char *path) {
    return error_set(error, "cannot %s %s: %s", action, path, strerror(errno));
}

static bool read_descriptor(Arena *arena, int descriptor, const char *name, size_t limit, Bytes *bytes, Error *error) {
    struct stat status;
    bool sized = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    size_t size = 0, capacity = sized ? (size_t)status.st_size : 4096;
    bool too_large = sized && capacity > limit;
    char *data = too_large ? NULL : arena_alloc(arena, ++capacity + 1);
    while (!too_large) {
        if (size == capacity) {
            capacity *= 2;
            data = memcpy(arena_alloc(arena, capacity + 1), data, size);
        }
        ssize_t got = read(descriptor, data + size, capacity - size);
        if (got == 0) {
            *bytes = (Bytes){data, size};
            return true;
        }
        if (got < 0 && errno != EINTR)
            return fail(error, "read", name);
        size += got < 0 ? 0 : (size_t)got;
        too_large = size > limit;
    }
    return error_set(error, "%s is larger than the limit of %zu bytes", name, limit);
}

bool file_read(Arena *arena, const char *path, size_t limit, Bytes *bytes, Error *error) {
    if (strcmp(path, "-") == 0)
        return read_descriptor(arena, STDIN_FILENO, "standard input", limit, bytes, error);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail(error, "read", path);
    bool done = read_descriptor(arena, descriptor, path, limit, bytes, error);
    close(descriptor);
    return done;
}

bool file_read_all(int descriptor, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = read(descriptor, (char *)data + done, size - done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

bool file_write_all(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

static bool write_and_close(int descriptor, const void *data, size_t size) {
    if (descriptor < 0)
        return false;
    bool written = file_write_all(descriptor, data, size);
    return close(descriptor) == 0 && written;
}

// Where a write to the path lands. realpath() would not do, since the last link may lead to a file yet to be made.
static bool follow_links(const char *path, char target[PATH_MAX]) {
    enum { MOST_LINKS = 40 }; // as in Linux
    size_t kept = 0;
    char link[PATH_MAX];
    for (int links = 0; links <= MOST_LINKS; links++) {
        if (kept + strlen(path) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(target + kept, path, strlen(path) + 1);
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = '\0';
        const char *slash = strrchr(target, '/');
        kept = slash && link[0] != '/' ? (size_t)(slash + 1 - target) : 0;
        path = link;
    }
    errno = ELOOP;
    return false;
}

bool file_write(const char *path, const void *data, size_t size, Error *error) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    // A device or a pipe (/dev/stdout, say) is written to, not replaced.
    if (exists && !S_ISREG(status.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), data, size) || fail(error, "write", path);

    char target[PATH_MAX], draft[PATH_MAX + 32];
    if (!follow_links(path, target))
        return fail(error, "write", path);
    const char *slash = strrchr(target, '/');
    snprintf(draft, sizeof draft, "%.*s" FILE_DRAFT_PREFIX "%d", slash ? (int)(slash + 1 - target) : 0, target,
             gettid());
    int descriptor =
        open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, exists ? status.st_mode & 0777 : 0666);
    if (write_and_close(descriptor, data, size) && rename(draft, target) == 0)
        return true;
    fail(error, "write", path);
    unlink(draft);
    return false;
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool file_is_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// The absolute path with a closing slash, whether or not its last parts exist.
static const char *resolved(Arena *arena, const char *path) {
    char real[PATH_MAX];
    if (realpath(*path ? path : ".", real))
        return arena_format(arena, "%s/", strcmp(real, "/") != 0 ? real : "");
    const char *slash = strrchr(path, '/');
    const char *parent = !slash ? "" : slash == path ? "/" : arena_string(arena, path, slash - path);
    return *path ? arena_format(arena, "%s%s/", resolved(arena, parent), slash ? slash + 1 : path) : "";
}

bool file_is_same(Arena *arena, const char *left, const char *right) {
    struct stat first, second;
    if (stat(left, &first) == 0 && stat(right, &second) == 0)
        return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    return !strcmp(resolved(arena, left), resolved(arena, right));
}

bool file_is_within(Arena *arena, const char *inner, const char *outer) {
    outer = resolved(arena, outer);
    return !strncmp(resolved(arena, inner), outer, strlen(outer));
}

bool file_make_folder(const char *path, Error *error) {
    char partial[PATH_MAX];
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof partial)
        return error_set(error, "cannot make a folder whose name is %s", length ? "so long" : "empty");
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        snprintf(partial, sizeof partial, "%.*s", (int)end, path);
        if (mkdir(partial, 0777) == 0)
            continue;
        int cause = errno == EEXIST ? ENOTDIR : errno;
        if (!file_is_folder(partial))
            return error_set(error, "cannot make the folder %s: %s", partial, strerror(cause));
    }
    return true;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static int compare_names(const struct dirent **left, const struct dirent **right) {
    return strcmp((*left)->d_name, (*right)->d_name);
}

// The folders above the one being listed, so that a link back to one of them is not followed for ever.
typedef struct Ancestor {
    struct stat status;
    const struct Ancestor *parent;
} Ancestor;

static bool list(Arena *arena, const char *folder, bool recursive, const Ancestor *parent, Strings *paths,
                 Error *error) {
    Ancestor self = {.parent = parent};
    if (stat(folder, &self.status) != 0)
        return fail(error, "list", folder);
    for (; parent; parent = parent->parent)
        if (parent->status.st_dev == self.status.st_dev && parent->status.st_ino == self.status.st_ino)
            return true;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, compare_names);
    if (count < 0)
        return fail(error, "list", folder);
    bool listed = true;
    for (int i = 0; i < count; i++) {
        const char *path =
            arena_format(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", entries[i]->d_name);
        if (recursive && entries[i]->d_type != DT_REG && file_is_folder(path))
            listed = listed && list(arena, path, true, &self, paths, error);
        else if (!recursive || (entries[i]->d_type != DT_FIFO && entries[i]->d_type != DT_SOCK))
            vector_push(arena, paths, path);
        free(entries[i]);
    }
    free(entries);
    return listed;
}

bool file_list(Arena *arena, const char *folder, bool recursive, Strings *paths, Error *error) {
    return list(arena, folder, recursive, NULL, paths, error);
}

const char *file_temporary_folder(Arena *arena, Error *error) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";
    const char *folder = mkdtemp(arena_format(arena, "%s/mslfuzz-XXXXXX", parent));
    if (!folder)
        fail(error, "make a temporary folder in", parent);
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

bool file_remove(const char *path, Error *error) {
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT || fail(error, "remove", path);
}

const char *file_shipped(Arena *arena, const char *name) {
    char program[PATH_MAX] = "";
    char *slash = readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    if (!slash)
        return name;
    *slash = '\0';
    // The programs of a build lie at its top, as do those of an installation. Tests and benchmarks lie further down.
    const char *home = program;
    for (int level = 0; level < 2 && file_is_folder(arena_format(arena, "%s/CMakeFiles", home)) &&
                        !file_exists(arena_format(arena, "%s/CMakeCache.txt", home));
         level++)
        home = arena_string(arena, home, strrchr(home, '/') ? (size_t)(strrchr(home, '/') - home) : 0);
    return arena_format(arena, "%s/%s", home, name);
}

#include "triage/revisions.h"

#include "base/process.h"
#include "base/text.h"
#include "triage/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

struct Revisions {
    Arena *arena;
    RevisionSettings settings;
    const char *git_folder;
    const char *folder; // in the cache, for this clone, command and product
    int lock;
};

// A hook or a `git bisect run` sets these, and they would send a checkout to the user's work tree.
#define WITHOUT_GIT_PATHS "env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE", "-u", "GIT_COMMON_DIR"

static bool run_git(const Revisions *it, const char *folder, const char *const *words, Strings *lines, Error *error) {
    const char *const start[] = {WITHOUT_GIT_PATHS, "git", "-C", folder};
    Strings arguments = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        vector_push(it->arena, &arguments, start[i]);
    do
        vector_push(it->arena, &arguments, *words);
    while (*words++);
    ProcessResult result;
    if (!process_run(it->arena, &(ProcessRequest){arguments.items, .interrupted = it->settings.interrupted}, &result,
                     error))
        return false;
    if (result.status || result.signal) {
        error_set(error, "git %s failed in %s: %.*s", arguments.items[COUNT_OF(start)], folder,
                  (int)strcspn(result.errors.data, "\n"), result.errors.data);
        return false;
    }
    if (lines)
        *lines = record_lines(it->arena, result.output.data);
    return true;
}

#define GIT(it, folder, lines, error, ...) run_git(it, folder, (const char *[]){__VA_ARGS__, NULL}, lines, error)

static const char *inside(const Revisions *it, const char *name) {
    return arena_format(it->arena, "%s/%s", it->folder, name);
}

static bool take_lock(Revisions *it, Error *error) {
    it->lock = open(inside(it, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (it->lock >= 0 && flock(it->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        error_set(error, "another bisection is building in %s; wait for it, or choose another --cache", it->folder);
    else
        error_set(error, "cannot lock %s: %s", it->folder, strerror(errno));
    revisions_close(it);
    return false;
}

// A build is of the command, and of the scripts and programs that it names outside the checkout.
static uint64_t hash_command(const char *command) {
    enum { MOST_BYTES = 256 << 20 };
    Arena arena = {0};
    Strings words = {0};
    uint64_t hash = XXH3_64bits(command, strlen(command));
    process_split(&arena, command, &words, NULL);
    for (uint32_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *home = getenv("HOME"), *slash = strchr(word, '/');
        if (home && (text_starts_with(word, "~/") || text_starts_with(word, "$HOME/")))
            word = arena_format(&arena, "%s%s", home, slash);
        const char *path = !slash ? process_find(&arena, word) : word[0] == '/' ? word : NULL;
        Bytes bytes;
        if (path && file_is_regular(path) && file_read(&arena, path, MOST_BYTES, &bytes, NULL))
            hash = XXH3_64bits_withSeed(bytes.data, bytes.size, hash);
    }
    arena_free(&arena);
    return hash;
}

Revisions *revisions_open(Arena *arena, const RevisionSettings *settings, Error *error) {
    Revisions *it = arena_new(arena, Revisions);
    *it = (Revisions){arena, *settings, .lock = -1};
    Strings lines;
    if (!GIT(it, settings->repository, &lines, error, "rev-parse", "--path-format=absolute", "--git-common-dir"))
        return NULL;
    it->git_folder = lines.items[0];
    const char *identity = arena_format(arena, "%s\n%s", it->git_folder, settings->product);
    unsigned long long hash = XXH3_64bits_withSeed(identity, strlen(identity), hash_command(settings->command));
    const char *folder = arena_format(arena, "%s/%016llx", settings->cache, hash);
    if (!file_make_folder(folder, error))
        return NULL;
    char *absolute = realpath(folder, NULL);
    it->folder = arena_format(arena, "%s", absolute ? absolute : folder);
    free(absolute);
    return take_lock(it, error) ? it : NULL;
}

void revisions_close(Revisions *it) {
    if (it && it->lock >= 0)
        close(it->lock);
}

const char *revisions_resolve(Revisions *it, const char *name, Error *error) {
    Strings lines;
    if (GIT(it, it->settings.repository, &lines, NULL, "rev-parse", "--verify", "--end-of-options",
            arena_format(it->arena, "%s^{commit}", name)))
        return lines.items[0];
    error_set(error, "%s has no commit '%s'", it->settings.repository, name);
    return NULL;
}

bool revisions_describe(Revisions *it, const char *id, Commit *commit, Error *error) {
    Strings lines;
    if (!GIT(it, it->git_folder, &lines, error, "rev-list", "-1", "--format=%as%n%s", id))
        return false;
    *commit = (Commit){id, lines.items[1], lines.count > 2 ? lines.items[2] : ""};
    return true;
}

bool revisions_is_ancestor(Revisions *it, const char *older, const char *newer) {
    return GIT(it, it->git_folder, NULL, NULL, "merge-base", "--is-ancestor", older, newer);
}

bool revisions_first_parents(Revisions *it, const char *id, Strings *ids, Error *error) {
    return GIT(it, it->git_folder, ids, error, "rev-list", "--first-parent", id);
}

bool revisions_parents(Revisions *it, const char *id, Strings *ids, Error *error) {
    return GIT(it, it->git_folder, ids, error, "rev-parse", arena_format(it->arena, "%s^@", id));
}

const char *revisions_fork_point(Revisions *it, const char *a, const char *b) {
    Strings lines;
    return GIT(it, it->git_folder, &lines, NULL, "merge-base", a, b) ? lines.items[0] : NULL;
}

bool revisions_between(Revisions *it, const char *older, const char *newer, bool only_descendants, Strings *ids,
                       Error *error) {
    if (!GIT(it, it->git_folder, ids, error, "rev-list", "--bisect-all", newer, "--not", older,
             only_descendants ? "--ancestry-path" : NULL))
        return false;
    for (uint32_t i = 0; i < ids->count; i++)
        ids->items[i] = arena_string(it->arena, ids->items[i], strcspn(ids->items[i], " "));
    return true;
}

static const char *kept_path(const Revisions *it, const char *id) {
    const char *slash = strrchr(it->settings.product, '/');
    return inside(it, arena_format(it->arena, "builds/%s/%s", id, slash ? slash + 1 : it->settings.product));
}

const char *revisions_kept(Revisions *it, const char *id) {
    const char *path = kept_path(it, id);
    return file_is_regular(path) ? path : NULL;
}

// A partial clone fetches files only when they are asked for, and that would write to it.
static bool has_all_files(Revisions *it, const char *id, Error *error) {
    Strings objects;
    if (!GIT(it, it->git_folder, &objects, error, "rev-list", "--objects", "--missing=print", "--no-walk", id))
        return false;
    for (uint32_t i = 0; i < objects.count; i++)
        if (objects.items[i][0] == '?')
            return error_set(error, "%s is a partial clone that lacks files of %.8s; bisect in a whole one",
                             it->settings.repository, id),
                   false;
    return true;
}

// The checkout borrows the clone's objects, and stays between builds so that they are incremental.
static bool check_out(Revisions *it, const char *checkout, const char *id, Error *error) {
    const char *alternates = arena_format(it->arena, "%s/objects\n", it->git_folder);
    return has_all_files(it, id, error) && file_make_folder(checkout, error) &&
           GIT(it, checkout, NULL, error, "init", "--quiet") &&
           file_write(inside(it, "checkout/.git/objects/info/alternates"), alternates, strlen(alternates), error) &&
           (!file_exists(inside(it, "checkout/.git/index.lock")) ||
            file_remove(inside(it, "checkout/.git/index.lock"), error)) &&
           GIT(it, checkout, NULL, error, "read-tree", "-u", "--reset", id) &&
           GIT(it, checkout, NULL, error, "update-ref", "--no-deref", "HEAD", id);
}

static bool keep(Revisions *it, const char *product, const char *id, Error *error) {
    enum { MOST_BYTES = 2000 << 20 };
    const char *path = kept_path(it, id), *draft = arena_format(it->arena, "%s.part", path);
    Arena scratch = {0};
    Bytes bytes;
    bool done =
        file_read(&scratch, product, MOST_BYTES, &bytes, error) && file_write(draft, bytes.data, bytes.size, error);
    arena_free(&scratch);
    if (done && (chmod(draft, 0755) != 0 || rename(draft, path) != 0))
        return error_set(error, "cannot keep %s: %s", path, strerror(errno)), false;
    return done;
}

BuildStatus revisions_build(Revisions *it, const char *id, Error *error) {
    const char *checkout = inside(it, "checkout"), *folder = inside(it, arena_format(it->arena, "builds/%s", id));
    const char *product = arena_format(it->arena, "%s/%s", checkout, it->settings.product);
    const char *log = arena_format(it->arena, "%s/build.log", folder);
    // A product that an earlier commit left must not pass for this one's.
    if ((file_exists(product) && !file_remove(product, error)) || !check_out(it, checkout, id, error) ||
        !file_make_folder(folder, error))
        return BUILD_ERROR;
    const char *const arguments[] = {
        WITHOUT_GIT_PATHS,    "sh", "-c", "cd \"$1\" && exec sh -c \"$2\" >\"$3\" 2>&1", "sh", checkout,
        it->settings.command, log,  NULL};
    ProcessResult result;
    if (!process_run(it->arena, &(ProcessRequest){arguments, .interrupted = it->settings.interrupted}, &result, error))
        return BUILD_ERROR;
    if (result.status || result.signal || result.timed_out) {
        error_set(error, "the build failed; see %s", log);
        return BUILD_FAILED;
    }
    if (!file_is_regular(product)) {
        error_set(error, "the build did not make %s; see %s", it->settings.product, log);
        return BUILD_FAILED;
    }
    return keep(it, product, id, error) ? BUILD_DONE : BUILD_ERROR;
}

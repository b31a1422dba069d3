#include "triage/store.h"

#include "base/clock.h"
#include "base/file.h"
#include "spirv/load.h"
#include "spirv/tools.h"
#include "triage/glsl.h"
#include "triage/statistics.h"
#include "triage/symptoms.h"
#include "triage/user_files.h"
#include "triage/write_up.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

// Seconds to wait for a lock: the processes of a run that was just killed take a moment to go.
static const double LOCK_PATIENCE = 2;

static const char *join(Arena *arena, const char *folder, const char *name) {
    return arena_format(arena, "%s/%s", folder, name);
}

int store_lock(const char *out, Error *error) {
    if (!file_make_folder(out, error))
        return -1;
    Arena arena = {0};
    int lock = open(join(&arena, out, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    arena_free(&arena);
    for (double deadline = clock_seconds() + LOCK_PATIENCE; lock >= 0; usleep(20000)) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            return lock;
        if (errno != EWOULDBLOCK || clock_seconds() > deadline)
            break;
    }
    if (errno == EWOULDBLOCK)
        error_set(error, "another mslfuzz is using %s; wait for it, or choose another --out", out);
    else
        error_set(error, "cannot lock %s: %s", out, strerror(errno));
    if (lock >= 0)
        close(lock);
    return -1;
}

bool store_holds(Arena *arena, const char *out, const char *path) {
    static const char *const parts[] = {"findings", "invalid",      "originals",       "corpus",
                                        "pending",  "unreproduced", "internal-errors", STATISTICS_FILE};
    for (size_t i = 0; i < COUNT_OF(parts) && file_is_folder(store_folder(arena, out, "")); i++)
        if (file_is_within(arena, path, join(arena, out, parts[i])))
            return true;
    return false;
}

bool store_is_fit(const SpirvModule *module, Error *error) {
    return spirv_validate_stored(module, error) && options_from_module(module, &(Options){0}, error);
}

const char *store_folder(Arena *arena, const char *out, const char *signature) {
    return arena_format(arena, "%s/findings/%s", out, signature);
}

static bool write_text(Arena *arena, const char *folder, const char *name, const char *text, Error *error) {
    return file_write(join(arena, folder, name), text, strlen(text), error);
}

// A file of that name with other text is the user's, and stays.
static bool write_glsl(Arena *arena, const char *folder, const json_t *record, Error *error) {
    const char *name = glsl_file(record);
    return !name || !lstat(join(arena, folder, name), &(struct stat){0}) ||
           write_text(arena, folder, name, record_text(record, "glsl"), error);
}

static bool write_record(Arena *arena, const char *folder, const json_t *record, Error *error) {
    for (uint32_t i = 0; i < symptoms_count(record); i++)
        if (!file_make_folder(join(arena, folder, "symptoms"), error) ||
            !write_text(arena, folder, symptoms_path(arena, record, i), symptoms_assembly(arena, record, i), error))
            return false;
    return write_glsl(arena, folder, record, error) &&
           write_text(arena, folder, "report.md", write_up(arena, record), error) &&
           write_text(arena, folder, "finding.json", record_dump(arena, record), error);
}

static bool write_files(Arena *arena, const char *folder, const StoredFinding *finding, Error *error) {
    return file_make_folder(folder, error) &&
           (!finding->original || spirv_save(finding->original, join(arena, folder, "original.spv"), error)) &&
           spirv_save(finding->repro, join(arena, folder, "repro.spv"), error) &&
           spirv_save(finding->repro, join(arena, folder, "repro.spvasm"), error) &&
           write_text(arena, folder, "output.metal", record_text(finding->record, "msl"), error) &&
           (!finding->amber || write_text(arena, folder, "repro.amber", finding->amber, error)) &&
           write_record(arena, folder, finding->record, error);
}

// Copies the original of a folder that is about to go, unless the folder that follows it has the same.
static bool rescue_original(Arena *arena, const char *out, const char *folder, const char *heir, Error *error) {
    const char *path = join(arena, folder, "original.spv"), *originals = join(arena, out, "originals");
    Bytes old, new;
    if (!file_exists(path))
        return true;
    if (!file_read(arena, path, SIZE_MAX / 2, &old, error))
        return false;
    if (file_read(arena, join(arena, heir, "original.spv"), old.size, &new, NULL) && new.size == old.size &&
        !memcmp(new.data, old.data, old.size))
        return true;
    const char *name = arena_format(arena, "%016" PRIx64 ".spv", (uint64_t)XXH3_64bits(old.data, old.size));
    return file_make_folder(originals, error) && file_write(join(arena, originals, name), old.data, old.size, error);
}

static bool move(const char *from, const char *to, Error *error) {
    return !rename(from, to) || error_set(error, "cannot move %s to %s: %s", from, to, strerror(errno));
}

// Hidden, so that no reader takes it for a finding, and empty.
static const char *side_folder(Arena *arena, const char *out) {
    const char *folder = store_folder(arena, out, ".partial");
    file_remove(folder, NULL);
    return folder;
}

bool store_write(const char *out, const StoredFinding *finding, Error *error) {
    Arena arena = {0};
    const char *side = side_folder(&arena, out);
    const char *folder = store_folder(&arena, out, record_text(finding->record, "signature"));
    bool done = write_files(&arena, side, finding, error);
    if (done && !file_exists(folder))
        done = move(side, folder, error);
    else if (done) // Where the file system cannot swap folders, each file is replaced in a step of its own.
        done = rescue_original(&arena, out, folder, side, error) && user_files_carry(folder, side, error) &&
               (!renameat2(AT_FDCWD, side, AT_FDCWD, folder, RENAME_EXCHANGE) ||
                write_files(&arena, folder, finding, error));
    file_remove(side, NULL);
    arena_free(&arena);
    return done;
}

bool store_update(const char *out, const json_t *record, Error *error) {
    Arena arena = {0};
    bool done = write_record(&arena, store_folder(&arena, out, record_text(record, "signature")), record, error);
    arena_free(&arena);
    return done;
}

bool store_annotate(const char *folder, const Annotation *annotation, Error *error) {
    Arena arena = {0};
    const char *out = join(&arena, folder, "../..");
    // A finding that was copied out of its campaign's folder has no lock.
    bool is_copy = !file_is_same(&arena, join(&arena, folder, ".."), join(&arena, out, "findings"));
    int lock = is_copy ? -1 : store_lock(out, error);
    json_t *record =
        is_copy || lock >= 0 ? record_load(join(&arena, folder, "finding.json"), RECORD_FORMAT, error) : NULL;
    bool done = record != NULL;
    if (done && !strcmp(record_text(record, annotation->about), annotation->subject)) {
        json_object_update(record, annotation->members);
        done = write_record(&arena, folder, record, error);
    }
    json_decref(record);
    json_decref(annotation->members);
    if (lock >= 0)
        close(lock);
    arena_free(&arena);
    return done;
}

bool store_remove(const char *out, const char *signature, const char *heir, Error *error) {
    Arena arena = {0};
    const char *folder = store_folder(&arena, out, signature), *side = side_folder(&arena, out);
    const char *successor = store_folder(&arena, out, heir);
    bool done = rescue_original(&arena, out, folder, successor, error) && user_files_carry(folder, successor, error) &&
                move(folder, side, error) && file_remove(side, error);
    arena_free(&arena);
    return done;
}

json_t *store_load(const char *out, Error *error) {
    Arena arena = {0};
    Strings folders = {0};
    json_t *records = file_list(&arena, join(&arena, out, "findings"), false, &folders, error) ? json_array() : NULL;
    for (uint32_t i = 0; records && i < folders.count; i++) {
        const char *path = join(&arena, folders.items[i], "finding.json");
        // One that is there and cannot be read is an error, since it may be the finding that should fail the run.
        if (!file_exists(path) && (errno == ENOENT || errno == ENOTDIR))
            continue;
        json_t *record = record_load(path, RECORD_FORMAT, error);
        if (record) {
            // Paths are made from the signature, so it comes from the folder's name and never from the file.
            record_set(&arena, record, "signature", strrchr(folders.items[i], '/') + 1);
            json_array_append_new(records, record);
        } else {
            json_decref(records);
            records = NULL;
        }
    }
    arena_free(&arena);
    return records;
}

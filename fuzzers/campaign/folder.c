// Locking, seeding, resuming and pruning a campaign's folder.
#include "fuzzers/campaign/folder.h"

#include "base/clock.h"
#include "spirv/edit.h"
#include "spirv/load.h"
#include "spirv/tools.h"
#include "triage/known.h"
#include "triage/store.h"
#include "worker/module_file.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WARNING_LIMIT = 10 };

static bool spares_seeds(Arena *arena, const CampaignSettings *settings, Error *error) {
    static const char *const written[] = {CORPUS_FOLDER, PENDING_FOLDER, ENGINE_FOLDER};
    const char *const elsewhere[] = {settings->sample_folder, settings->sync_folder};
    for (uint32_t i = 0; i < settings->seed_paths.count; i++) {
        const char *seeds = settings->seed_paths.items[i];
        for (size_t j = 0; j < COUNT_OF(written); j++) {
            const char *part = arena_format(arena, "%s/%s", settings->folder, written[j]);
            if (file_is_within(arena, part, seeds) || file_is_within(arena, seeds, part))
                return error_set(error, "the campaign would write into --corpus %s; choose another --out", seeds);
        }
        for (size_t j = 0; j < COUNT_OF(elsewhere); j++)
            if (elsewhere[j] && file_is_within(arena, elsewhere[j], seeds))
                return error_set(error, "the campaign would write into --corpus %s; choose another folder than %s",
                                 seeds, elsewhere[j]);
    }
    return true;
}

// A write that a kill cut short leaves a hidden draft.
static void remove_drafts(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (!strncmp(entry->d_name, FILE_DRAFT_PREFIX, strlen(FILE_DRAFT_PREFIX)))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

// Makes a folder below the campaign's, and lists what it holds.
static bool open_part(Arena *arena, const SharedState *shared, const char *part, Strings *paths, Error *error) {
    const char *folder = arena_format(arena, "%s/%s", shared->folder, part);
    remove_drafts(folder);
    return file_make_folder(folder, error) && file_list(arena, folder, false, paths, error);
}

// Engines take modules with one entry point, so each gets a module of its own.
static SpirvModule *with_only(Arena *arena, const SpirvModule *original, uint32_t entry) {
    SpirvModule *module = spirv_clone(arena, original);
    const SpirvInstruction *kept = module->instructions.items[entry];
    uint32_t count = module->instructions.count;
    for (uint32_t i = count; i-- > 0;) {
        const SpirvInstruction *other = module->instructions.items[i];
        bool mode = other->opcode == SpvOpExecutionMode || other->opcode == SpvOpExecutionModeId;
        if (mode ? OPERAND(other, entry_point) != OPERAND(kept, entry_point)
                 : other->opcode == SpvOpEntryPoint && other != kept)
            spirv_remove(module, i, 1);
    }
    if (module->instructions.count != count)
        spirv_drop_unused(module);
    return module;
}

typedef Vector(Words) Binaries;

// Appends the binaries to be made of one seed file.
static bool read_seed(Arena *arena, const char *path, const Options *fixed, Binaries *binaries, Error *error) {
    Options options = {0};
    SpirvModule *module = module_file_load(arena, path, NULL, &(EntryChoice){0}, error);
    if (!module)
        return false;
    if (!spirv_validate(module, error) || !options_from_module(module, &options, error))
        return error_prefix(error, path);
    options_merge(&options, fixed);
    options_to_module(module, &options);
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        if (module->instructions.items[i]->opcode != SpvOpEntryPoint)
            continue;
        Words words = spirv_write(arena, with_only(arena, module, i));
        if (words.count > INPUT_LIMIT / sizeof *words.items)
            return error_set(error, "%s: a seed may have at most %d bytes", path, INPUT_LIMIT);
        vector_push(arena, binaries, words);
    }
    return binaries->count || error_set(error, "%s: it has no entry point", path);
}

static bool find_seeds(Arena *arena, const CampaignSettings *settings, Strings *paths, Error *error) {
    Strings sources = settings->seed_paths;
    if (!sources.count)
        vector_push(arena, &sources, file_shipped(arena, "seeds"));
    for (uint32_t i = 0; i < sources.count; i++) {
        if (!file_exists(sources.items[i]))
            return error_set(error, "cannot read the seeds in %s: %s", sources.items[i], strerror(errno));
        if (!spirv_find_modules(arena, sources.items[i], paths, error))
            return false;
    }
    return true;
}

static bool has_valid_seed(Arena *arena, const CampaignSettings *settings, Error *error) {
    Strings paths = {0};
    if (!find_seeds(arena, settings, &paths, error))
        return false;
    Error first = {""};
    for (uint32_t i = 0; i < paths.count; i++) {
        Arena scratch = {0};
        Error reason;
        bool valid = read_seed(&scratch, paths.items[i], &settings->target.fixed, &(Binaries){0}, &reason);
        arena_free(&scratch);
        if (valid || *settings->interrupted)
            return true;
        first = i ? first : reason;
    }
    const Strings *sources = &settings->seed_paths;
    return error_set(error, "%s holds no valid module%s%s",
                     sources->count == 1 ? sources->items[0]
                     : sources->count    ? "--corpus"
                                         : file_shipped(arena, "seeds"),
                     paths.count ? "; " : "", first.message);
}

int folder_lock(Arena *arena, const CampaignSettings *settings, Error *error) {
    Known known = {0};
    bool usable = spares_seeds(arena, settings, error) && has_valid_seed(arena, settings, error) &&
                  (!settings->known || known_load(arena, settings->known, NULL, &known, error));
    known_release(&known);
    return usable ? store_lock(settings->folder, error) : -1;
}

static bool add_seeds(Arena *arena, const CampaignSettings *settings, const SharedState *shared, Error *error) {
    Strings paths = {0};
    if (!find_seeds(arena, settings, &paths, error))
        return false;
    Arena scratch = {0};
    uint32_t skipped = 0;
    bool written = true;
    for (uint32_t i = 0; written && i < paths.count && !*settings->interrupted; i++) {
        arena_reset(&scratch);
        Binaries binaries = {0};
        Error reason;
        if (!read_seed(&scratch, paths.items[i], &settings->target.fixed, &binaries, &reason) &&
            ++skipped <= WARNING_LIMIT)
            settings->on_warning(arena_format(arena, "skipping the seed %s", reason.message), settings->context);
        for (uint32_t j = 0; written && j < binaries.count; j++) {
            size_t size = binaries.items[j].count * sizeof(uint32_t);
            const uint32_t *words = binaries.items[j].items;
            const char *path = shared_path(&scratch, shared->folder, CORPUS_FOLDER, shared_hash(words, size));
            written = file_exists(path) || file_write(path, words, size, error);
        }
    }
    arena_free(&scratch);
    if (skipped > WARNING_LIMIT)
        settings->on_warning(arena_format(arena, "skipped %u seeds in all", skipped), settings->context);
    return written;
}

// The engines read a snapshot of the corpus, since workers write to the corpus itself while others start.
static bool link_corpus(Arena *arena, SharedState *shared, size_t *largest, Error *error) {
    Strings paths = {0};
    if (!open_part(arena, shared, CORPUS_FOLDER, &paths, error))
        return false;
    for (uint32_t i = 0; i < paths.count; i++) {
        struct stat status;
        const char *path = paths.items[i];
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size || status.st_size > INPUT_LIMIT)
            continue;
        const char *copy = arena_format(arena, "%s/" ENGINE_SEEDS "%s", shared->folder, strrchr(path, '/'));
        Bytes bytes;
        if (link(path, copy) != 0 &&
            !(file_read(arena, path, INPUT_LIMIT, &bytes, error) && file_write(copy, bytes.data, bytes.size, error)))
            return false;
        if ((size_t)status.st_size > *largest)
            *largest = status.st_size;
        shared->corpus++;
    }
    return true;
}

static bool make_sample_folders(Arena *arena, const SharedState *shared, Error *error) {
    return !*shared->sample_folder ||
           (file_make_folder(arena_format(arena, "%s/" SAMPLE_NEW_EDGES, shared->sample_folder), error) &&
            file_make_folder(arena_format(arena, "%s/" SAMPLE_PERIODIC, shared->sample_folder), error));
}

static bool expect_known_faults(const char *path, SharedState *shared, Error *error) {
    Arena arena = {0};
    Known known = {0};
    bool loaded = known_load(&arena, path, NULL, &known, error);
    for (uint32_t i = 0; loaded && i < known.faults.count; i++)
        for (uint32_t j = 0; j < known.faults.items[i].examples.count; j++)
            shared_expect_fault(shared, record_text(known.faults.items[i].examples.items[j].json, "key"));
    known_release(&known);
    arena_free(&arena);
    return loaded;
}

bool folder_prepare(Arena *arena, const CampaignSettings *settings, SharedState *shared, size_t *largest,
                    Error *error) {
    Strings inherited = {0}, pending = {0}, none = {0};
    remove_drafts(shared->folder);
    if (!file_remove(arena_format(arena, "%s/" ENGINE_FOLDER, shared->folder), error) ||
        !open_part(arena, shared, ENGINE_SEEDS, &none, error) ||
        !open_part(arena, shared, ENGINE_OUTPUT, &none, error) ||
        !open_part(arena, shared, CORPUS_FOLDER, &inherited, error) ||
        !open_part(arena, shared, PENDING_FOLDER, &pending, error) || !make_sample_folders(arena, shared, error))
        return false;
    for (uint32_t i = 0; i < inherited.count; i++)
        if (shared_path_hash(inherited.items[i]))
            shared_inherited(shared, shared_path_hash(inherited.items[i]), true);
    for (uint32_t i = 0; i < pending.count; i++) {
        uint64_t hash = shared_path_hash(pending.items[i]);
        Fault *fault = hash ? shared_fault(shared, hash) : NULL;
        if (fault) {
            fault->offered = clock_seconds();
            fault->file = hash;
            fault->is_inherited = true;
            fault->state = FAULT_WAITING;
        }
    }
    return (!settings->known || expect_known_faults(settings->known, shared, error)) &&
           add_seeds(arena, settings, shared, error) && link_corpus(arena, shared, largest, error);
}

void folder_tidy(Arena *arena, SharedState *shared) {
    Strings corpus = {0};
    remove_drafts(arena_format(arena, "%s/" PENDING_FOLDER, shared->folder));
    if (open_part(arena, shared, CORPUS_FOLDER, &corpus, NULL))
        shared->corpus = corpus.count;
}

uint32_t folder_prune(Arena *arena, SharedState *shared) {
    uint32_t pruned = 0;
    for (uint32_t i = 0; i < INHERITED_LIMIT; i++) {
        const Inherited *file = &shared->inherited[i];
        if (file->redundant && !file->useful)
            pruned += unlink(shared_path(arena, shared->folder, CORPUS_FOLDER, file->hash)) == 0;
    }
    return pruned;
}

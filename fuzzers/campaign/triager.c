// The first module of each key is filed at once. Later ones may hide a different fault, so they are filed too, but in a
// small share of the time, which goes to the keys that have least often brought nothing new.
#include "fuzzers/campaign/triager.h"

#include "base/clock.h"
#include "spirv/load.h"
#include "triage/findings.h"

#include <stdio.h>
#include <unistd.h>

// Seconds before GLSL is sought for findings. Until then new faults come fast, and a gate wants the time for those.
#define SUPPLEMENT_DELAY 60.0
#define REPEAT_SHARE 0.15 // of the workers' time
enum { IDLE_MICROSECONDS = 10000, MOST_MISSES = 3 };

static void post(SharedState *shared, const char *signature, Notice notice) {
    snprintf(notice.signature, sizeof notice.signature, "%s", signature);
    const Notice *last = NULL;
    for (uint32_t i = 0; i < shared->notice_count; i++)
        if (!strcmp(shared->notices[i].signature, notice.signature) && shared->notices[i].fixed == notice.fixed)
            last = &shared->notices[i];
    if (last && last->instructions == notice.instructions && last->known == notice.known &&
        !strcmp(last->key, notice.key))
        return;
    if (shared->notice_count == FAULT_LIMIT)
        return;
    shared->notices[shared->notice_count] = notice;
    shared->notice_count++;
}

static void announce(SharedState *shared, const Finding *finding, bool old, double found) {
    Notice notice = {.verdict = finding->verdict,
                     .instructions = finding->instructions,
                     .known = finding->known,
                     .old = old,
                     .found = found};
    snprintf(notice.title, sizeof notice.title, "%s", finding->title);
    snprintf(notice.key, sizeof notice.key, "%s", finding->key);
    snprintf(notice.kind, sizeof notice.kind, "%s", finding->kind);
    post(shared, finding->signature, notice);
}

// A refusal travels as the notice's verdict and title.
static void announce_fixed(SharedState *shared, const Fixed *fixed) {
    Notice notice = {.verdict = fixed->refusal ? VERDICT_DECLINED : VERDICT_EQUIVALENT, .fixed = true};
    snprintf(notice.title, sizeof notice.title, "%s", fixed->refusal ? fixed->refusal : "");
    post(shared, fixed->signature, notice);
}

static bool goes_before(const Fault *a, const Fault *b) {
    if (!a->filed != !b->filed)
        return !a->filed;
    return a->repeats != b->repeats ? a->repeats < b->repeats : a->offered < b->offered;
}

static Fault *next_fault(SharedState *shared) {
    Fault *best = NULL;
    for (Fault *fault = shared->faults; fault < shared->faults + FAULT_LIMIT; fault++)
        if (fault->state == FAULT_WAITING && (!best || goes_before(fault, best)))
            best = fault;
    return best;
}

static void release(Fault *fault, bool news) {
    fault->repeats = news ? 0 : fault->repeats + 1;
    fault->filed++;
    fault->state = FAULT_VACANT;
}

// A failure that does not come back may be one that comes and goes, or that of another translator.
static bool keep_unreproduced(Arena *arena, SharedState *shared, const char *path, Error *error) {
    Bytes bytes;
    shared->unreproduced++;
    return file_read(arena, path, SPIRV_TEXT_LIMIT, &bytes, error) &&
           file_make_folder(arena_format(arena, "%s/" UNREPRODUCED_FOLDER, shared->folder), error) &&
           file_write(shared_path(arena, shared->folder, UNREPRODUCED_FOLDER, shared_hash(bytes.data, bytes.size)),
                      bytes.data, bytes.size, error);
}

// The waiting file goes only once it has a verdict, and its finding or a copy of it is safely written.
static bool settle(Arena *arena, SharedState *shared, Fault *fault, Filed filed, Error *error) {
    const char *path = shared_path(arena, shared->folder, PENDING_FOLDER, fault->file);
    if (filed == FILED_UNPROVED) {
        shared->unproved++;
        fault->filed++;
        fault->state = FAULT_CLOSED;
    } else if (filed > FILED_REPEAT && filed != FILED_PASSES && fault->is_inherited) {
        shared->unjudged++;
        fault->state = FAULT_VACANT;
    } else if (filed > FILED_REPEAT) {
        if (!keep_unreproduced(arena, shared, path, error))
            return false;
        unlink(path);
        fault->misses++; // the key is still to be filed, so its next module is no repeat
        fault->filed += fault->misses >= MOST_MISSES;
        fault->state = FAULT_VACANT;
    } else {
        unlink(path);
        release(fault, filed == FILED_NEW);
    }
    return true;
}

static bool file_fault(SharedState *shared, Findings *findings, Fault *fault, Error *error) {
    Arena arena = {0};
    const SpirvModule *module =
        spirv_load(&arena, shared_path(&arena, shared->folder, PENDING_FOLDER, fault->file), NULL, error);
    const Finding *finding = NULL;
    shared->filing = fault->hash;
    Filed filed = module ? findings_add(findings, module, &finding, error) : FILED_INVALID;
    shared->filing = 0;
    shared->triager_hurried = 0;
    if (filed == FILED_NEW || filed == FILED_REPEAT) {
        announce(shared, finding, false, fault->offered);
        if (!finding->known)
            shared->news = true;
    }
    bool sound = filed != FILED_ERROR && (shared->triager_interrupted || settle(&arena, shared, fault, filed, error));
    arena_free(&arena);
    return sound;
}

// Replaying the known faults decides nothing, so it gets the time that is left over. False if it is done.
static bool replay_known_fault(SharedState *shared, Findings *findings) {
    uint32_t announced = findings_fixed(findings).count;
    bool replayed = findings_replay_next_known(findings);
    FixedList fixed = findings_fixed(findings);
    for (uint32_t i = announced; i < fixed.count; i++)
        announce_fixed(shared, &fixed.items[i]);
    return replayed;
}

static bool file_faults(SharedState *shared, Findings *findings, const CampaignSettings *settings, Error *error) {
    double start = clock_seconds(), spent_on_repeats = 0;
    while (!shared->triager_interrupted && !(settings->stop_on_first && shared->news)) {
        bool draining = shared->triager_draining; // read first: nothing is offered after it is set
        Fault *fault = next_fault(shared);
        double now = clock_seconds();
        bool repeat = fault && fault->filed;
        if (!fault || (repeat && (draining || spent_on_repeats > REPEAT_SHARE * settings->jobs * (now - start)))) {
            if (replay_known_fault(shared, findings))
                continue;
            if (draining)
                break;
            bool has_failed = false;
            if (now - start < SUPPLEMENT_DELAY || !findings_supplement_next(findings, &has_failed, error))
                usleep(IDLE_MICROSECONDS);
            if (has_failed)
                return false;
            continue;
        }
        if (!file_fault(shared, findings, fault, error))
            return false;
        spent_on_repeats += repeat ? clock_seconds() - now : 0;
    }
    return true;
}

void triager_run(SharedState *shared, const CampaignSettings *settings) {
    Error error;
    FindingsSettings findings_settings = {.folder = settings->folder,
                                          .translator = settings->target.translator,
                                          .known = settings->known,
                                          .is_campaign = true,
                                          .baseline = settings->target.baseline,
                                          .strict = settings->target.strict,
                                          .timeout = settings->timeout,
                                          .interrupted = &shared->triager_hurried};
    if (shared->triager_confirming) {
        if (!findings_complete_stored(&findings_settings, &error))
            shared_fail(shared, &error);
        return;
    }
    Findings *findings = findings_open(&findings_settings, &error);
    if (!findings) {
        shared_fail(shared, &error);
        return;
    }
    for (uint32_t i = 0; i < findings_count(findings); i++) {
        const Finding *finding = findings_get(findings, i);
        announce(shared, finding, true, clock_seconds());
        shared_expect_fault(shared, finding->key);
        Fault *fault = shared_fault(shared, shared_hash(finding->key, strlen(finding->key)));
        if (fault)
            fault->filed++;
    }
    FixedList fixed = findings_fixed(findings);
    for (uint32_t i = 0; i < fixed.count; i++)
        announce_fixed(shared, &fixed.items[i]);
    shared->triager_ready = true;
    if (!file_faults(shared, findings, settings, &error))
        shared_fail(shared, &error);
    findings_close(findings);
}

bool triager_set_aside(Arena *arena, SharedState *shared) {
    uint64_t hash = atomic_exchange(&shared->filing, 0);
    if (!hash)
        return false;
    const char *folder = arena_format(arena, "%s/" OWN_DEATHS_FOLDER "/reducer", shared->folder);
    if (!file_make_folder(folder, NULL) ||
        rename(shared_path(arena, shared->folder, PENDING_FOLDER, shared_fault(shared, hash)->file),
               shared_path(arena, folder, ".", hash)) != 0)
        return false;
    shared->abandoned += !shared_fault(shared, hash)->filed;
    release(shared_fault(shared, hash), false);
    return true;
}

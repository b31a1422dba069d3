// The first module of each key is filed at once. Later ones may hide a different fault, so they are filed too, but in a
// small share of the time, which goes to the keys that have least often brought nothing new.
#include "fuzzers/campaign/filer.h"

#include "base/clock.h"
#include "spirv/load.h"
#include "triage/findings.h"

#include <stdio.h>
#include <unistd.h>

#define REPEAT_SHARE 0.15 // of the workers' time
enum { IDLE_MICROSECONDS = 10000 };

static void post(Board *board, const char *signature, Notice notice) {
    snprintf(notice.signature, sizeof notice.signature, "%s", signature);
    const Notice *last = NULL;
    for (uint32_t i = 0; i < board->notice_count; i++)
        if (!strcmp(board->notices[i].signature, notice.signature) && board->notices[i].fixed == notice.fixed)
            last = &board->notices[i];
    if (last && last->instructions == notice.instructions && last->known == notice.known &&
        !strcmp(last->key, notice.key))
        return;
    if (board->notice_count == FAULT_LIMIT)
        return;
    board->notices[board->notice_count] = notice;
    board->notice_count++;
}

static void announce(Board *board, const Finding *finding, bool old, double found) {
    Notice notice = {.verdict = finding->verdict,
                     .instructions = finding->instructions,
                     .known = finding->known,
                     .old = old,
                     .found = found};
    snprintf(notice.title, sizeof notice.title, "%s", finding->title);
    snprintf(notice.key, sizeof notice.key, "%s", finding->key);
    snprintf(notice.kind, sizeof notice.kind, "%s", finding->kind);
    post(board, finding->signature, notice);
}

// A refusal travels as the notice's verdict and title.
static void announce_fixed(Board *board, const Fixed *fixed) {
    Notice notice = {.verdict = fixed->refusal ? VERDICT_DECLINED : VERDICT_EQUIVALENT, .fixed = true};
    snprintf(notice.title, sizeof notice.title, "%s", fixed->refusal ? fixed->refusal : "");
    post(board, fixed->signature, notice);
}

static bool goes_before(const Fault *a, const Fault *b) {
    if (!a->filed != !b->filed)
        return !a->filed;
    return a->repeats != b->repeats ? a->repeats < b->repeats : a->offered < b->offered;
}

static Fault *next_fault(Board *board) {
    Fault *best = NULL;
    for (Fault *fault = board->faults; fault < board->faults + FAULT_LIMIT; fault++)
        if (fault->state == FAULT_WAITING && (!best || goes_before(fault, best)))
            best = fault;
    return best;
}

static void release(Fault *fault, bool news) {
    fault->repeats = news ? 0 : fault->repeats + 1;
    fault->filed++;
    fault->state = FAULT_VACANT;
}

// The waiting file goes only once its finding is safely written.
static bool file_fault(Board *board, Findings *findings, Fault *fault, Error *error) {
    Arena arena = {0};
    const char *path = board_path(&arena, board->folder, PENDING_FOLDER, fault->hash);
    const SpirvModule *module = spirv_load(&arena, path, NULL, NULL);
    const Finding *finding = NULL;
    board->filing = fault->hash;
    Filed filed = module ? findings_add(findings, module, &finding, error) : FILED_INVALID;
    board->filing = 0;
    board->filer_hurried = 0;
    if (filed == FILED_NEW || filed == FILED_REPEAT) {
        announce(board, finding, false, fault->offered);
        if (!finding->known)
            board->news = true;
    }
    if (filed != FILED_ERROR && !board->filer_interrupted) {
        board->unreproduced += filed == FILED_PASSES;
        unlink(path);
        release(fault, filed == FILED_NEW);
    }
    arena_free(&arena);
    return filed != FILED_ERROR;
}

static bool file_faults(Board *board, Findings *findings, const CampaignSettings *settings, Error *error) {
    double start = clock_seconds(), spent_on_repeats = 0;
    while (!board->filer_interrupted && !(settings->stop_on_first && board->news)) {
        bool draining = board->filer_draining; // read first: nothing is offered after it is set
        Fault *fault = next_fault(board);
        double now = clock_seconds();
        bool repeat = fault && fault->filed;
        if (draining && (!fault || repeat))
            break;
        if (!fault || (repeat && spent_on_repeats > REPEAT_SHARE * settings->jobs * (now - start))) {
            usleep(IDLE_MICROSECONDS);
            continue;
        }
        if (!file_fault(board, findings, fault, error))
            return false;
        spent_on_repeats += repeat ? clock_seconds() - now : 0;
    }
    return true;
}

void filer_run(Board *board, const CampaignSettings *settings) {
    Error error;
    FindingsSettings findings_settings = {.folder = settings->folder,
                                          .translator = settings->target.translator,
                                          .known = settings->known,
                                          .baseline = settings->baseline,
                                          .strict = settings->target.strict,
                                          .timeout = settings->timeout,
                                          .interrupted = &board->filer_hurried};
    if (board->filer_confirming) {
        if (!findings_confirm_stored(&findings_settings, &error))
            board_fail(board, &error);
        return;
    }
    Findings *findings = findings_open(&findings_settings, &error);
    if (!findings) {
        board_fail(board, &error);
        return;
    }
    for (uint32_t i = 0; i < findings_count(findings); i++) {
        const Finding *finding = findings_get(findings, i);
        announce(board, finding, true, clock_seconds());
        Fault *fault = board_fault(board, board_hash(finding->key, strlen(finding->key)));
        if (fault)
            fault->filed++;
    }
    FixedList fixed = findings_fixed(findings);
    for (uint32_t i = 0; i < fixed.count; i++)
        announce_fixed(board, &fixed.items[i]);
    board->filer_ready = true;
    if (!file_faults(board, findings, settings, &error))
        board_fail(board, &error);
    findings_close(findings);
}

bool filer_set_aside(Arena *arena, Board *board) {
    uint64_t hash = atomic_exchange(&board->filing, 0);
    if (!hash)
        return false;
    const char *folder = arena_format(arena, "%s/" OWN_DEATHS_FOLDER "/reducer", board->folder);
    if (!file_make_folder(folder, NULL) ||
        rename(board_path(arena, board->folder, PENDING_FOLDER, hash), board_path(arena, folder, ".", hash)) != 0)
        return false;
    release(board_fault(board, hash), false);
    return true;
}

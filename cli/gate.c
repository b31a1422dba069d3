#include "cli/gate.h"

#include "base/process.h"
#include "reduce/key_change.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

const char *gate_change_word(BaselineChange change) {
    static const char *const words[] = {
#define X(name, word) word,
        CHANGES(X)
#undef X
    };
    return words[change];
}

// Higher is worse. A refusal is worse than MSL that may be right, and better than MSL that is wrong.
static int rank(Verdict verdict) {
    return verdict_is_proof(verdict)     ? verdict == VERDICT_BOUNDED
           : verdict_is_finding(verdict) ? 4
           : verdict == VERDICT_DECLINED ? 3
                                         : 2;
}

static BaselineChange change_between(const OracleResult *before, const OracleResult *after) {
    int old = rank(before->verdict), new = rank(after->verdict);
    if (new > old || (verdict_is_finding(after->verdict) && !fault_key_equal(before->key, after->key)))
        return BASELINE_WORSE;
    if (new == rank(VERDICT_UNKNOWN))
        return BASELINE_UNCLEAR;
    return new < old ? BASELINE_BETTER : BASELINE_SAME;
}

static Standing compare(const Cli *cli, Arena *arena, Worker *baseline, Worker *worker, JudgeRequest request,
                        const Loaded *loaded) {
    JudgeRequest translation = request;
    translation.translate_only = true;
    Standing standing = {cli_judge(cli, arena, worker, translation, loaded)};
    bool is_invalid = standing.checked.judgement.result.verdict == VERDICT_INVALID;
    // An invalid module gets no verdict, but it can still show that nothing has changed.
    translation.validate = false;
    Checked ours = is_invalid ? cli_judge(cli, arena, worker, translation, loaded) : standing.checked;
    Checked theirs = cli_judge(cli, arena, baseline, translation, loaded);
    if (judgement_is_same_translation(&ours.judgement, &theirs.judgement)) {
        standing.change = BASELINE_UNCHANGED;
        standing.is_skipped = standing.checked.judgement.msl != NULL;
        return standing;
    }
    if (!is_invalid)
        standing.checked = cli_judge(cli, arena, worker, request, loaded);
    if (standing.checked.judgement.result.verdict == VERDICT_INVALID) {
        standing.status = EXIT_USAGE;
        return standing;
    }
    standing.before = cli_judge(cli, arena, baseline, request, loaded);
    standing.change = change_between(&standing.before.judgement.result, &standing.checked.judgement.result);
    standing.status = standing.change == BASELINE_WORSE     ? EXIT_FINDING
                      : standing.change == BASELINE_UNCLEAR ? EXIT_UNDECIDED
                                                            : 0;
    return standing;
}

static void apply_key(Arena *arena, FaultKey key, Standing *standing) {
    FaultKey found = standing->checked.judgement.result.key;
    if (fault_key_equal(found, key))
        return;
    bool may_hide = !found.category || key_may_hide(found, key);
    standing->status = may_hide ? EXIT_UNDECIDED : 0;
    standing->remark = arena_format(arena, "it is not %s, %s", key.text,
                                    may_hide ? "but may hide that" : "which would have shown in its place");
}

// The verdict tells of one fault, and the module may hold more.
static void look_for_unknown(Arena *arena, const Gate *gate, Standing *standing) {
    const Checked *checked = &standing->checked;
    SpirvModule *module = spirv_clone(arena, checked->module);
    options_to_module(module, &checked->judgement.options);
    SpirvInstructions entries = module_file_entry_points(arena, module, (EntryChoice){checked->entry}, NULL);
    const char *unknown = findings_first_unknown(gate->findings, module, entries);
    standing->is_known = !unknown;
    standing->status = unknown ? EXIT_FINDING : 0;
    standing->remark = unknown ? arena_format(arena, "not known: %s", unknown) : "known";
    if (unknown && standing->change)
        standing->change = BASELINE_WORSE;
}

static bool is_msl(const Judgement *judgement) {
    return judgement->msl && judgement->result.verdict != VERDICT_INVALID &&
           (judgement->result.verdict != VERDICT_ILL_FORMED || strstr(judgement->msl, "metal_stdlib"));
}

static Standing judge_entry(const Cli *cli, Arena *arena, Gate *gate, Worker *worker, JudgeRequest request,
                            const Loaded *loaded) {
    Standing standing;
    if (gate->baseline && !loaded->refusal) {
        standing = compare(cli, arena, gate->baseline, worker, request, loaded);
    } else {
        standing = (Standing){cli_judge(cli, arena, worker, request, loaded)};
        standing.status = verdict_exit_status(standing.checked.judgement.result.verdict);
    }
    if (standing.status == EXIT_FINDING && gate->key.category)
        apply_key(arena, gate->key, &standing);
    if (verdict_is_finding(standing.checked.judgement.result.verdict) &&
        (standing.status == EXIT_FINDING ? gate->has_known_file
                                         : standing.change == BASELINE_SAME && !gate->key.category))
        look_for_unknown(arena, gate, &standing);
    // Two commands that are broken alike agree on everything, so translations are not skipped until one was MSL.
    Checked judged =
        standing.is_skipped && !gate->has_seen_msl ? cli_judge(cli, arena, worker, request, loaded) : standing.checked;
    gate->has_seen_msl |= is_msl(&judged.judgement);
    standing.is_msl = gate->has_seen_msl;
    return standing;
}

static bool is_worse(const Standing *left, const Standing *right) {
    if (left->status != right->status)
        return cli_worse_status(right->status, left->status) == left->status;
    if (left->change != right->change)
        return left->change > right->change;
    return rank(left->checked.judgement.result.verdict) > rank(right->checked.judgement.result.verdict);
}

Standing gate_judge(const Cli *cli, Arena *arena, Gate *gate, Worker *worker, JudgeRequest request,
                    const Loaded *loaded) {
    if (loaded->entries.count < 2 || !(gate->findings || gate->key.category))
        return judge_entry(cli, arena, gate, worker, request, loaded);
    // A fault that is excused in one entry point must not stand for the others.
    Standing worst;
    for (uint32_t i = 0; i < loaded->entries.count; i++) {
        Loaded single = *loaded;
        single.entries = (SpirvInstructions){&loaded->entries.items[i], 1};
        Standing standing = judge_entry(cli, arena, gate, worker, request, &single);
        if (i == 0 || is_worse(&standing, &worst))
            worst = standing;
    }
    return worst;
}

const char *gate_difference(Arena *arena, const Standing *standing) {
    const char *before = standing->before.judgement.msl, *after = standing->checked.judgement.msl;
    if (!before || !after)
        return NULL;
    int file = memfd_create("baseline", 0);
    ProcessRequest request = {(const char *[]){"diff", "-a", "-u", "-L", "baseline", "-L", "translator",
                                               arena_format(arena, "/dev/fd/%d", file), "-", NULL},
                              .input = {after, strlen(after)}};
    ProcessResult result;
    Error error;
    bool ran = (file_write_all(file, before, strlen(before)) || error_set(&error, "%s", strerror(errno))) &&
               process_run(arena, &request, &result, &error);
    close(file);
    return ran ? result.output.data : arena_format(arena, "(no difference can be shown: %s)\n", error.message);
}

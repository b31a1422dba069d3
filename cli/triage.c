// mslfuzz triage: from a pile of failures to a few findings.
#include "cli/cli.h"

#include "reduce/reduce.h"
#include "spirv/tools.h"
#include "triage/artifacts.h"
#include "triage/findings.h"
#include "triage/store.h"

#include <stdlib.h>

typedef struct {
    Cli *cli;
    const char *out;
    Findings *findings;
    Strings paths;
    uint32_t done; // paths
    uint32_t failing, passing, invalid;
    uint32_t declined, undecided; // among those that pass
    uint32_t unreadable;          // among the invalid: those that may well be valid
    uint32_t unproved;            // among the undecided: those whose translation by the baseline is proved
} Triage;

static void show_progress(const SpirvModule *best, uint32_t tests, void *context) {
    const Triage *triage = context;
    (void)tests;
    cli_progress("module %u of %u: reduced to %u instructions", triage->done + 1, triage->paths.count,
                 reduce_size(best));
}

// Files the entry points that the flags allow.
static Filed file_module(Triage *triage, Arena *arena, SpirvModule *module, EntryChoice choice, Error *error) {
    const Cli *cli = triage->cli;
    if (!spirv_validate(module, error) || !cli_carry_options(cli, module, error))
        return FILED_INVALID;
    SpirvInstructions entries = module_file_entry_points(arena, module, choice, error);
    return entries.count ? findings_add_all(triage->findings, module, entries, error) : FILED_INVALID;
}

static void triage_file(Triage *triage, Arena *arena, const char *path) {
    const Cli *cli = triage->cli;
    Error error;
    Bytes bytes;
    bool readable =
        file_read(arena, path, SPIRV_TEXT_LIMIT, &bytes, &error) && module_file_check_arguments(arena, path, &error);
    triage->unreadable += !readable;
    EntryChoice choice = {cli->entry, cli->load.stage};
    SpirvModule *module = readable ? module_file_parse(arena, bytes, path, &cli->load, &choice, &error) : NULL;
    Filed filed = module ? file_module(triage, arena, module, choice, &error) : FILED_INVALID;
    if (!readable)
        cli_warn("%s", error.message);
    if (!module && error.unsupported) {
        cli_warn("%s: unsupported: %s", path, error.message);
        filed = FILED_UNDECIDED;
    }
    Error reason = error;
    if (filed == FILED_ERROR ||
        (filed == FILED_INVALID && readable && !artifacts_set_aside(triage->out, bytes, path, reason.message, &error)))
        cli_fail("%s", error.message);
    triage->failing += filed == FILED_NEW || filed == FILED_REPEAT;
    if (filed == FILED_UNPROVED)
        cli_warn("%s: the baseline's translation is proved, and this one is not: %s", path, reason.message);
    triage->passing += filed > FILED_REPEAT && filed != FILED_INVALID;
    triage->unproved += filed == FILED_UNPROVED;
    triage->declined += filed == FILED_DECLINED;
    triage->undecided += filed == FILED_UNDECIDED || filed == FILED_UNPROVED;
    triage->invalid += filed == FILED_INVALID;
}

static const Finding *finding_of(const Triage *triage, const json_t *record) {
    for (uint32_t i = 0; i < findings_count(triage->findings); i++)
        if (!strcmp(findings_get(triage->findings, i)->signature, record_text(record, "signature")))
            return findings_get(triage->findings, i);
    return NULL;
}

static void print_json(const Triage *triage, uint32_t news) {
    Strings translators = findings_translators(triage->findings);
    json_t *records = cli_ranked_findings(triage->cli, triage->out);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const Finding *finding = finding_of(triage, json_array_get(records, i));
        if (!finding)
            continue;
        json_t *object = json_object(), *builds = json_array();
        cli_json_string(object, "file", arena_format(triage->cli->arena, "%s/repro.spv", finding->folder));
        cli_json_string(object, "verdict", verdict_word(finding->verdict));
        cli_json_string(object, "kind", finding->kind);
        cli_json_string(object, "key", finding->key);
        cli_json_string(object, "message", finding->title);
        cli_json_string(object, "signature", finding->signature);
        for (uint32_t j = 0; j < translators.count; j++) {
            json_t *build = json_pack("{ss}", "outcome", finding->builds.items[j]);
            cli_json_string(build, "name", translators.items[j]);
            json_array_append_new(builds, build);
        }
        json_object_update_new(object, json_pack("{sisisbso}", "instructions", finding->instructions, "repeats",
                                                 finding->repeats, "known", finding->known, "builds", builds));
        cli_json_rank(object, json_array_get(records, i));
        cli_json_print(object);
    }
    json_decref(records);
    FixedList fixed = findings_fixed(triage->findings);
    Strings names = {0};
    json_t *declined = json_array();
    for (const Fixed *item = fixed.items; item < vector_end(&fixed); item++) {
        vector_push(triage->cli->arena, &names, item->signature);
        if (item->refusal)
            json_array_append_new(declined, cli_declined_json(item->signature, item->refusal));
    }
    json_t *counts =
        json_pack("{sisisisisisi}", "modules", triage->done, "failing", triage->failing, "passing", triage->passing,
                  "declined", triage->declined, "undecided", triage->undecided, "invalid", triage->invalid);
    json_object_update_new(counts,
                           json_pack("{sisisoso}", "findings", findings_count(triage->findings), "new", news, "fixed",
                                     record_array(triage->cli->arena, names), "now_declined", declined));
    json_object_set_new(counts, "strict_only",
                        record_array(triage->cli->arena, cli_strict_only(triage->cli, triage->out)));
    cli_json_print(counts);
}

static void print_builds(const Triage *triage) {
    Strings translators = findings_translators(triage->findings);
    if (translators.count < 2 || !findings_count(triage->findings))
        return;
    for (uint32_t i = 0; i < translators.count; i++)
        cli_print("[%u] %s\n", i + 1, translators.items[i]);
    for (uint32_t i = 0; i < translators.count; i++)
        cli_print("%-13s", arena_format(triage->cli->arena, "[%u]", i + 1));
    cli_print("finding\n");
    for (uint32_t i = 0; i < findings_count(triage->findings); i++) {
        const Finding *finding = findings_get(triage->findings, i);
        for (uint32_t j = 0; j < translators.count; j++)
            cli_print("%-13s", finding->builds.items[j]);
        cli_print("%s\n", finding->signature);
    }
    cli_print("\n");
}

static void print_text(const Triage *triage, uint32_t news) {
    uint32_t count = findings_count(triage->findings);
    cli_print_findings(triage->cli, triage->out);
    if (count)
        cli_print("\n");
    print_builds(triage);
    FixedList fixed = findings_fixed(triage->findings);
    for (const Fixed *item = fixed.items; item < vector_end(&fixed); item++) {
        if (item->refusal)
            cli_print("now declined: %s: %s\n", item->signature, item->refusal);
        else
            cli_print("fixed: %s\n", item->signature);
    }
    cli_print("%u module%s: %u failing, %u with no finding", triage->done, triage->done == 1 ? "" : "s",
              triage->failing, triage->passing);
    if (triage->declined || triage->undecided)
        cli_print(" (%u declined, %u undecided)", triage->declined, triage->undecided);
    cli_print(", %u invalid", triage->invalid);
    if (triage->invalid)
        cli_print(" (see %s/invalid)", triage->out);
    cli_print("\n%u finding%s, %u known\n", count, count == 1 ? "" : "s", count - news);
    cli_print_strict_only(triage->cli, triage->out);
}

static Strings find_inputs(const Cli *cli, const char *out) {
    Strings paths = {0};
    for (uint32_t i = 0; i < cli->inputs.count; i++) {
        const char *input = cli->inputs.items[i];
        Error error;
        if (strcmp(input, "-") != 0 && !file_exists(input))
            cli_fail("%s: no such file or folder", input);
        if (!artifacts_find(cli->arena, input, out, &paths, &error))
            cli_fail("%s", error.message);
    }
    return paths;
}

// The exit status of a run that holds no new finding. One with no inputs is there to replay the folder.
static int status_without_news(const Triage *triage) {
    if (triage->unreadable)
        return EXIT_USAGE;
    if (triage->unproved)
        return EXIT_UNDECIDED;
    if (triage->failing || triage->passing > triage->declined + triage->undecided ||
        (!triage->paths.count && findings_replayed_any(triage->findings)))
        return EXIT_SUCCESS;
    cli_warn("no module was judged, because %s", triage->passing   ? "every valid one was declined or undecided"
                                                 : triage->invalid ? "every input is invalid"
                                                                   : "the inputs hold none");
    Strings stored = {0};
    file_list(triage->cli->arena, store_folder(triage->cli->arena, triage->out, ""), false, &stored, NULL);
    bool tried_to_replay = !triage->paths.count && (stored.count || findings_fixed(triage->findings).count);
    return triage->passing || tried_to_replay ? EXIT_UNDECIDED : EXIT_USAGE;
}

int command_triage(Cli *cli) {
    Triage triage = {cli};
    FindingsSettings settings = {.progress = show_progress, .context = &triage};
    bool no_confirm = false;
    const Flag flags[] = {
        {"--out", "DIR", "where the findings go; those already there are replayed", .string = &triage.out,
         .alias = "-o"},
        {"--known", "FILE", "known faults, which do not fail the run: a file, or a folder of repros",
         .string = &settings.known},
        {"--baseline", "SPEC", "a translator whose faults count as known", .string = &settings.baseline},
        {"--no-confirm", NULL, "do not run the findings for real", .on = &no_confirm},
        {"--no-glsl", NULL, "do not look for repros in GLSL", .on = &settings.no_glsl},
        {0},
    };
    cli_parse(cli,
              &(Usage){"[MODULE|DIR...] --out DIR",
                       "Validates, replays, reduces and groups modules, and writes a report for each fault. A\n"
                       "folder may hold loose files, libFuzzer's artifacts or AFL++'s output. Invalid modules\n"
                       "are counted and set aside. Exits with 1 if there is a finding that is not known. If nothing\n"
                       "could be judged it exits with 125, or with 2 if there was no valid module.\n",
                       "  mslfuzz triage crashes/ --msl-version 3.1 --out out\n"
                       "  mslfuzz triage afl-out/ --translator lib:old.so --translator lib:new.so --out out\n"
                       "  mslfuzz triage shaders/ --known known.json --out out\n",
                       TAKES_TRANSLATORS | TAKES_MODULES | TAKES_STRICT | TAKES_JSON, 0, ANY_NUMBER, flags});
    if (!triage.out)
        cli_fail("triage needs --out DIR");
    if (!cli->inputs.count && !file_is_folder(store_folder(cli->arena, triage.out, "")))
        cli_fail("triage needs an input, or an --out that holds findings to replay");
    triage.paths = find_inputs(cli, triage.out);

    settings.folder = triage.out;
    settings.translator = cli->translator;
    settings.others = (Strings){cli->translators.items + 1, cli->translators.count - 1};
    settings.timeout = cli->timeout;
    settings.strict = cli->strict;
    settings.abandons = true;
    settings.interrupted = cli_interrupted();
    Error error;
    if (store_lock(triage.out, &error) < 0 || !(triage.findings = findings_open(&settings, &error)))
        cli_fail("%s", error.message);
    Arena arena = {0};
    for (; triage.done < triage.paths.count && !*settings.interrupted; triage.done++) {
        cli_progress("module %u of %u", triage.done + 1, triage.paths.count);
        arena_reset(&arena);
        triage_file(&triage, &arena, triage.paths.items[triage.done]);
    }
    arena_free(&arena);
    cli_progress("replaying the known faults");
    while (!*settings.interrupted && findings_replay_next_known(triage.findings))
        continue;
    bool has_failed = false;
    for (uint32_t i = 0; !*settings.interrupted && findings_supplement_next(triage.findings, &has_failed, &error); i++)
        cli_progress("seeking GLSL and where to look: finding %u of %u", i + 1, findings_count(triage.findings));
    if (has_failed)
        cli_fail("%s", error.message);
    cli_progress("running the findings for real");
    if (!no_confirm && !*settings.interrupted && !findings_confirm(triage.findings, &error))
        cli_fail("%s", error.message);
    cli_progress_end();

    uint32_t news = 0;
    for (uint32_t i = 0; i < findings_count(triage.findings); i++)
        news += !findings_get(triage.findings, i)->known;
    (cli->json ? print_json : print_text)(&triage, news);
    int status = *settings.interrupted ? cli_report_interruption(arena_format(cli->arena, "after %u of %u modules",
                                                                              triage.done, triage.paths.count))
                 : news                ? EXIT_FINDING
                                       : status_without_news(&triage);
    findings_close(triage.findings);
    return status;
}

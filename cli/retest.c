// mslfuzz retest: what a patched translator mends, only hides, and breaks.
#include "cli/cli.h"

#include "triage/retest.h"
#include "triage/store.h"

#include <stdlib.h>

static void show_progress(uint32_t done, uint32_t count) {
    cli_progress("module %u of %u", done + 1, count);
}

static void print_result(const Cli *cli, const Retested *it) {
    enum { OUTCOME_WIDTH = 10 };
    if (cli->json) {
        json_t *object =
            json_pack("{sssisb}", "outcome", retest_word(it->outcome), "modules", it->modules, "new", it->is_new);
        cli_json_string(object, "signature", it->signature);
        cli_json_string(object, "file", it->file);
        cli_json_string(object, "key", it->key);
        cli_json_string(object, "message", it->detail);
        cli_json_print(object);
        return;
    }
    if (it->outcome == RETEST_REMAINS || it->outcome == RETEST_ABSENT)
        return;
    cli_print("%-*s%s", OUTCOME_WIDTH, retest_word(it->outcome), it->signature ? it->signature : it->file);
    cli_print("%s\n", it->modules > 1 ? arena_format(cli->arena, ", and %u more", it->modules - 1) : "");
    if (it->detail) {
        cli_print("%*s", OUTCOME_WIDTH, "");
        cli_print_to_fit(it->key ? arena_format(cli->arena, "%s: %s", it->key, it->detail) : it->detail, OUTCOME_WIDTH);
        cli_print("\n");
    }
}

static void print_counts(const Cli *cli, const Retest *retest, const uint32_t counts[RETEST_COUNT]) {
    if (cli->json) {
        json_t *object = json_pack("{si}", "passing", retest->passing);
        for (RetestOutcome outcome = 0; outcome < RETEST_COUNT; outcome++)
            json_object_set_new(object, retest_word(outcome), json_integer(counts[outcome]));
        cli_json_print(object);
        return;
    }
    cli_print("Findings: %u mended", counts[RETEST_MENDED]);
    for (RetestOutcome outcome = RETEST_MENDED + 1; outcome < RETEST_COUNT; outcome++)
        if (counts[outcome])
            cli_print(", %u %s", counts[outcome], outcome == RETEST_REMAINS ? "as before" : retest_word(outcome));
    cli_print("\nOf %u modules that passed: %u broken, %u no longer proved\n", retest->passing, counts[RETEST_BROKEN],
              counts[RETEST_UNPROVED]);
}

static int conclude(const Cli *cli, const Retest *retest) {
    uint32_t counts[RETEST_COUNT] = {0};
    bool has_news = false;
    for (RetestOutcome outcome = 0; outcome < RETEST_COUNT; outcome++) {
        for (const Retested *it = retest->results.items; it < vector_end(&retest->results); it++) {
            if (it->outcome != outcome)
                continue;
            print_result(cli, it);
            counts[outcome] += it->modules;
            has_news |= it->is_new;
        }
    }
    print_counts(cli, retest, counts);
    if (has_news)
        return EXIT_FINDING;
    bool has_judged = retest->translated || counts[RETEST_MENDED] || counts[RETEST_PARTLY] || counts[RETEST_REMAINS] ||
                      counts[RETEST_ABSENT];
    if (!has_judged)
        cli_warn("no module was judged: the translator refuses them all, or fails on them");
    return !has_judged || counts[RETEST_UNPROVED] || counts[RETEST_UNDECIDED] ? EXIT_UNDECIDED : EXIT_SUCCESS;
}

int command_retest(Cli *cli) {
    const char *baseline = NULL;
    const Flag flags[] = {
        {"--baseline", "SPEC", "the translator before the change, to tell what the change itself did",
         .string = &baseline},
        {0},
    };
    cli_parse(cli,
              &(Usage){"DIR --translator SPEC [--baseline SPEC]",
                       "Tries a changed translator on the folder of `fuzz` or `triage`, which it only reads. It says\n"
                       "which findings the change mends, which it only hides or declines, and which modules of the\n"
                       "corpus it breaks. Exits with 1 if something new is wrong, and with 125 if it cannot tell.\n",
                       "  mslfuzz retest campaign --translator lib:patched.so --baseline lib:main.so\n",
                       TAKES_TRANSLATOR | TAKES_STRICT | TAKES_JSON, 1, 1, flags});
    if (cli->has_option_words)
        cli_fail("retest takes no translation options: each module carries its own");
    const char *folder = cli->inputs.items[0];
    if (!file_is_folder(store_folder(cli->arena, folder, "")))
        cli_fail("%s has no findings folder: give the --out of `fuzz` or `triage`", folder);
    RetestSettings settings = {folder,
                               cli_worker(cli, cli->translator),
                               baseline ? cli_worker(cli, baseline) : NULL,
                               cli->strict,
                               cli_interrupted(),
                               show_progress};
    Retest retest;
    Error error;
    bool done = retest_run(cli->arena, &settings, &retest, &error);
    cli_progress_end();
    worker_stop(settings.worker);
    worker_stop(settings.baseline);
    if (!done)
        cli_fail("%s", error.message);
    return *settings.interrupted ? cli_report_interruption("before all modules were tried") : conclude(cli, &retest);
}

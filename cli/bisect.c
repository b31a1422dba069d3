// mslfuzz bisect: the commit that brought a fault, or the one that mended it.
#include "cli/cli.h"

#include "base/text.h"
#include "triage/bisect.h"
#include "triage/store.h"

#include <stdlib.h>

typedef struct {
    const char *module;
    const char *folder; // the finding's; NULL for a loose module
    json_t *record;
} Subject;

static Subject find_subject(Cli *cli, const char *path) {
    if (!file_is_folder(path))
        return (Subject){path};
    Error error;
    Subject subject = {arena_format(cli->arena, "%s/repro.spv", path), path};
    subject.record = record_load(arena_format(cli->arena, "%s/finding.json", path), RECORD_FORMAT, &error);
    if (!subject.record)
        cli_fail("%s is not a finding's folder: %s", path, error.message);
    return subject;
}

static const char *default_cache(Arena *arena) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache)
        return arena_format(arena, "%s/mslfuzz/bisect", cache);
    if (!home || !*home)
        cli_fail("there is no home folder to keep builds in; give --cache DIR");
    return arena_format(arena, "%s/.cache/mslfuzz/bisect", home);
}

static void show_building(const Commit *commit, uint32_t left, void *context) {
    const Cli *cli = context;
    const char *range =
        left > 1 ? arena_format(cli->arena, "; %u commits left, about %d builds", left, 32 - __builtin_clz(left - 1))
                 : "";
    cli_progress("building %.8s of %s%s", commit->id, commit->date, range);
}

static void show_trial(const Trial *trial, void *context) {
    static const char *const words[] = {"fails", "passes", "skipped"};
    const Cli *cli = context;
    if (cli->json)
        return;
    cli_print("%-8s %.8s %s  %s%s%s\n", words[trial->outcome], trial->commit.id, trial->commit.date, trial->verdict,
              trial->remark ? ": " : "", trial->remark ? trial->remark : "");
    fflush(stdout);
}

static const char *member_of(const Bisection *result) {
    return result->is_fix ? "mended_by" : "brought_by";
}

static void record_commit(Cli *cli, const Subject *subject, const Bisection *result) {
    Error error;
    Annotation commit = {json_pack("{so}", member_of(result), bisect_json(cli->arena, result)), "key",
                         result->key.text};
    if (!store_annotate(subject->folder, &commit, &error))
        cli_fail("the commit was not recorded: %s", error.message);
}

static void print_result(Cli *cli, const Bisection *result, const char *failure) {
    if (cli->json) {
        json_t *object =
            json_pack("{siso}", "builds", result->builds, "candidates", record_array(cli->arena, result->candidates));
        cli_json_string(object, "key", result->key.text);
        cli_json_string(object, "message", failure);
        if (!failure)
            json_object_set_new(object, member_of(result), bisect_json(cli->arena, result));
        cli_json_print(object);
    } else if (failure) {
        cli_print("\nNo commit is named: %s\n", failure);
        for (uint32_t i = 0; i < result->candidates.count; i++)
            cli_print("  %s\n", result->candidates.items[i]);
    } else {
        const Commit *commit = &result->first.commit;
        bool is_refused = strcmp(result->first.verdict, verdict_word(VERDICT_DECLINED)) == 0;
        cli_print("\n%s\n%s %s (%s)\n  %s\n  %s before it, %s with it\n", result->key.text,
                  !result->is_fix ? "brought by"
                  : is_refused    ? "hidden by"
                                  : "mended by",
                  commit->id, commit->date, commit->subject, result->before.verdict, result->first.verdict);
    }
}

static void parse(Cli *cli, RevisionSettings *revisions, BisectSettings *settings, const char **key) {
    const Flag flags[] = {
        {"--repo", "DIR", "your clone of the translator; it is only read", .string = &revisions->repository},
        {"--build", "COMMAND", "a shell command that builds it, from the top of a checkout",
         .string = &revisions->command},
        {"--product", "FILE", "what that makes, from there (build/libspirv-cross-c-shared.so)",
         .string = &revisions->product},
        {"--as", "SPEC", "the translator that {product} is (lib:{product})", .string = &settings->translator},
        {"--old", "REV", "the older end; by default it is looked for", .string = &settings->older},
        {"--new", "REV", "the newer end (HEAD)", .string = &settings->newer},
        {"--key", "KEY", "the fault; by default the finding's, or the first that a commit shows", .string = key},
        {"--cache", "DIR", "where builds are made and kept (~/.cache/mslfuzz/bisect)", .string = &revisions->cache},
        {0},
    };
    cli_parse(cli, &(Usage){"FINDING|MODULE --repo DIR --build COMMAND [FLAGS]",
                            "Names the commit that brought a fault, or if the newer end is free of it, the one that\n"
                            "mended it. A finding's folder gets the commit in its record and report. Builds are kept,\n"
                            "so later findings cost fewer. The status is 125 if no single commit can be named.\n",
                            "  mslfuzz bisect out/findings/SIGNATURE --repo ~/SPIRV-Cross --build ~/build-library.sh\n"
                            "  mslfuzz bisect shader.spv --repo ~/translator --old v1.0 --build make \\\n"
                            "      --product translate --as 'cmd:{product} {in}'\n",
                            TAKES_TRANSLATOR | TAKES_MODULES | TAKES_STRICT | TAKES_SOLVER | TAKES_JSON, 1, 1, flags});
    if (!revisions->repository || !revisions->command)
        cli_fail("bisect needs --repo DIR and --build COMMAND");
    for (uint32_t i = 0; i < cli->words.count; i++)
        if (text_starts_with(cli->words.items[i], "--translator"))
            cli_fail("bisect builds the translator; say what the build makes with --product and --as");
    if (!strstr(settings->translator, "{product}"))
        cli_fail("--as must hold {product}, as in 'cmd:{product} {in}'");
    if (revisions->product[0] == '/' || strstr(revisions->product, "..") || !revisions->product[0])
        cli_fail("--product is a file below the top of the checkout, not '%s'", revisions->product);
}

int command_bisect(Cli *cli) {
    RevisionSettings revisions = {.product = "build/libspirv-cross-c-shared.so", .interrupted = cli_interrupted()};
    BisectSettings settings = {.translator = "lib:{product}",
                               .newer = "HEAD",
                               .building = show_building,
                               .tried = show_trial,
                               .context = cli,
                               .interrupted = cli_interrupted()};
    const char *key = NULL;
    parse(cli, &revisions, &settings, &key);
    Subject subject = find_subject(cli, cli->inputs.items[0]);
    key = key || !subject.record ? key : record_text(subject.record, "key");
    if (key && !(settings.key = fault_key_parse(cli->arena, key)).category)
        cli_fail("'%s' is not a fault key; check --json gives a finding's", key);
    const SpirvModule *module = cli_module(cli, subject.module);
    settings.request = cli_request(cli);
    settings.request.module = module;
    settings.request.strict |= settings.key.category == FAULT_STRICT;
    settings.timeout = cli->timeout;
    revisions.cache = revisions.cache ? revisions.cache : default_cache(cli->arena);

    Error error;
    if (!(settings.revisions = revisions_open(cli->arena, &revisions, &error)) ||
        !(settings.newer = revisions_resolve(settings.revisions, settings.newer, &error)) ||
        (settings.older && !(settings.older = revisions_resolve(settings.revisions, settings.older, &error))))
        cli_fail("%s", error.message);
    Bisection result;
    BisectStatus status = bisect_run(cli->arena, &settings, &result, &error);
    revisions_close(settings.revisions);
    cli_progress_end();
    if (*cli_interrupted())
        return cli_report_interruption("before a commit was named; the finished builds are kept");
    if (status == BISECT_ERROR)
        cli_fail("%s", error.message);
    print_result(cli, &result, status == BISECT_NAMED ? NULL : error.message);
    if (status == BISECT_NAMED && subject.folder && !cli->has_option_words)
        record_commit(cli, &subject, &result);
    json_decref(subject.record);
    return status == BISECT_NAMED ? EXIT_SUCCESS : EXIT_UNDECIDED;
}

// mslfuzz check: judges each module under each translator and MSL version.
#include "base/clock.h"
#include "base/text.h"
#include "cli/check_output.h"
#include "cli/parallel.h"
#include "report/report.h"

#include <stdlib.h>

typedef struct {
    Cli *cli;
    const char *sweep, *shard, *baseline, *known, *key, *sarif, *junit;
    uint64_t jobs;
    Layout layout;
    JudgeRequest request;
    Strings paths;
    // Of each translator, in the process that judges.
    Worker **workers;
    Gate *gates;
    Arena scratch;
    // In the process that sums up.
    uint32_t counts[VERDICT_COUNT], changes[BASELINE_CHANGE_COUNT], known_count;
    bool has_judged;
    int status;
    json_t *checks; // for the reports
} Run;

static Words parse_versions(Arena *arena, const char *list) {
    Words versions = {0};
    if (strcmp(list, "all") == 0)
        list = "1.2,2.0,2.1,2.2,2.3,2.4,3.0,3.1,3.2,4.0";
    do {
        size_t length = strcspn(list, ",");
        uint32_t version;
        const char *word = arena_string(arena, list, length);
        if (!options_parse_version(word, &version, NULL))
            cli_fail("--msl-versions takes 'all' or a list such as 2.4,3.0,3.1; '%s' is not a version of MSL", word);
        vector_push(arena, &versions, version);
        list += length;
    } while (*list++);
    return versions;
}

static void plan_columns(Run *run) {
    Cli *cli = run->cli;
    Words versions = run->sweep ? parse_versions(cli->arena, run->sweep) : (Words){(uint32_t[]){0}, 1};
    for (uint32_t i = 0; i < cli->translators.count; i++) {
        for (uint32_t j = 0; j < versions.count; j++) {
            uint32_t version = versions.items[j];
            Text title = {cli->arena};
            if (cli->translators.count > 1)
                text_format(&title, "[%u]", i + 1);
            if (version)
                text_format(&title, "%sMSL %u.%u", title.length ? " " : "", version / 10000, version / 100 % 100);
            vector_push(cli->arena, &run->layout.columns, (Column){i, version, text_string(&title)});
        }
    }
}

// Every Nth module, so that shards are even and the same on every machine.
static Strings take_shard(Arena *arena, Strings paths, const char *shard) {
    char *slash, *end = NULL;
    unsigned long index = strtoul(shard, &slash, 10), count = *slash == '/' ? strtoul(slash + 1, &end, 10) : 0;
    if (shard[strspn(shard, "0123456789/")] || index < 1 || index > count || *end)
        cli_fail("--shard takes I/N with I from 1 to N, as in 2/4, not '%s'", shard);
    Strings share = {0};
    for (uint32_t i = 0; i < paths.count; i++)
        if (i % count == index - 1)
            vector_push(arena, &share, paths.items[i]);
    return share;
}

static void start_translators(void *context) {
    Run *run = context;
    const Cli *cli = run->cli;
    if (run->workers)
        return;
    run->workers = arena_array(cli->arena, Worker *, cli->translators.count);
    run->gates = arena_array(cli->arena, Gate, cli->translators.count);
    Gate shared = {run->baseline ? cli_worker(cli, run->baseline) : NULL,
                   .key = fault_key_parse(cli->arena, run->key ? run->key : "")};
    for (uint32_t i = 0; i < cli->translators.count; i++) {
        run->workers[i] = cli_worker(cli, cli->translators.items[i]);
        run->gates[i] = shared;
        run->gates[i].has_known_file = run->known;
        Error error;
        FindingsSettings settings = {.translator = cli->translators.items[i],
                                     .known = run->known,
                                     .baseline = run->baseline,
                                     .strict = cli->strict,
                                     .interrupted = cli_interrupted(),
                                     .abandons = true,
                                     .timeout = cli->timeout};
        if ((run->known || run->baseline) && !(run->gates[i].findings = findings_open(&settings, &error)))
            cli_fail("%s", error.message);
    }
}

static void stop_translators(void *context) {
    Run *run = context;
    worker_stop(run->gates[0].baseline);
    for (uint32_t i = 0; i < run->cli->translators.count; i++) {
        worker_stop(run->workers[i]);
        if (run->gates[i].findings)
            findings_close(run->gates[i].findings);
    }
    run->workers = NULL;
    arena_free(&run->scratch);
}

// An array with an object for each column.
static json_t *check_module(void *context, uint32_t index) {
    Run *run = context;
    Arena *arena = &run->scratch;
    const Layout *layout = &run->layout;
    arena_reset(arena);
    Loaded loaded = cli_load(run->cli, arena, run->paths.items[index]);
    Standing *standings = arena_array(arena, Standing, layout->columns.count);
    for (uint32_t i = 0; i < layout->columns.count; i++) {
        const Column *column = &layout->columns.items[i];
        JudgeRequest request = run->request;
        if (column->version)
            options_set(&request.options, OPTION_VERSION, column->version);
        standings[i] = gate_judge(run->cli, arena, &run->gates[column->translator], run->workers[column->translator],
                                  request, &loaded);
        if (loaded.entries.count > 1 && standings[i].checked.judgement.result.verdict == VERDICT_EQUIVALENT)
            standings[i].checked.entry = NULL;
    }
    if (*cli_interrupted())
        return NULL;
    check_print_module(layout, arena, standings);
    json_t *results = json_array();
    for (uint32_t i = 0; i < layout->columns.count; i++) {
        const Standing *standing = &standings[i];
        json_array_append_new(
            results, json_pack("{sisisisbsbsbso*}", "verdict", standing->checked.judgement.result.verdict, "status",
                               standing->status, "change", standing->change, "skipped", standing->is_skipped, "known",
                               standing->is_known, "msl", standing->is_msl, "check",
                               run->checks ? check_json(layout, arena, &layout->columns.items[i], standing) : NULL));
    }
    return results;
}

static void show_progress(const Run *run, uint32_t next) {
    if (!run->layout.is_alone && next < run->paths.count)
        cli_progress("[%u/%u] %s", next + 1, run->paths.count, run->paths.items[next]);
}

static void count_module(void *context, uint32_t index, json_t *results) {
    Run *run = context;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        Verdict verdict = record_number(result, "verdict");
        bool is_skipped = json_is_true(json_object_get(result, "skipped"));
        run->counts[verdict] += !is_skipped;
        run->changes[record_number(result, "change")]++;
        run->known_count += json_is_true(json_object_get(result, "known"));
        run->has_judged |= !run->baseline || json_is_true(json_object_get(result, "msl"));
        run->status = cli_worse_status(run->status, (int)record_number(result, "status"));
        if (run->checks)
            json_array_append(run->checks, json_object_get(result, "check"));
    }
    show_progress(run, index + 1);
}

static void print_summary(const Run *run, uint32_t modules, double seconds) {
    cli_print_counts(modules, seconds, run->counts);
    const char *separator = "Against the baseline: ";
    for (BaselineChange change = BASELINE_UNCHANGED; change < BASELINE_CHANGE_COUNT; change++) {
        if (run->changes[change]) {
            cli_print("%s%u %s", separator, run->changes[change], gate_change_word(change));
            separator = ", ";
        }
    }
    cli_print("%s", *separator == ',' ? "\n" : "");
    if (run->known)
        cli_print("Findings that are known: %u\n", run->known_count);
    if (run->status == EXIT_FINDING && !run->layout.verbose)
        cli_print("Add --verbose, or check one module, to see a finding in full.\n");
}

static void write_report(const char *path, const char *text, bool is_final) {
    Error error;
    if (!strcmp(path, "-"))
        fputs(is_final ? text : "", stdout);
    else if ((is_final || !file_exists(path) || file_is_regular(path)) && !file_write(path, text, strlen(text), &error))
        cli_fail("%s", error.message);
}

// `trouble` is why the results so far are no pass, or NULL.
static void write_reports(const Run *run, const char *trouble, bool is_final) {
    Arena *arena = run->cli->arena;
    json_t *checks = json_copy(run->checks);
    if (checks && trouble)
        json_array_append_new(checks, json_pack("{sssssssi}", "file", ".", "verdict", "unknown", "message", trouble,
                                                "status", EXIT_USAGE));
    if (run->sarif)
        write_report(run->sarif, report_checks_sarif(arena, checks), is_final);
    if (run->junit)
        write_report(run->junit, report_checks_junit(arena, checks), is_final);
    json_decref(checks);
}

static int check_all(Run *run) {
    Cli *cli = run->cli;
    // Started here first, a translator or a known file that will not open is reported once.
    start_translators(run);
    for (uint32_t i = 0; i < cli->translators.count; i++)
        vector_push(cli->arena, &run->layout.names,
                    arena_format(cli->arena, "%s", worker_translator_name(run->workers[i])));
    uint32_t jobs = cli_jobs(run->jobs);
    if (jobs > 1 && run->paths.count > 1)
        stop_translators(run);
    check_print_head(&run->layout);
    double start = clock_seconds();
    show_progress(run, 0);
    uint32_t done = parallel_run(
        &(Tasks){run->paths.count, run, start_translators, stop_translators, check_module, count_module}, jobs);
    if (!run->layout.is_alone && !cli->json)
        print_summary(run, done, clock_seconds() - start);
    bool passes_on_nothing = !run->status && !run->has_judged;
    write_reports(run,
                  done < run->paths.count ? "the run was interrupted"
                  : passes_on_nothing     ? "no module was judged"
                                          : NULL,
                  true);
    json_decref(run->checks);
    if (done < run->paths.count)
        return cli_report_interruption(arena_format(cli->arena, "after %u of %u modules", done, run->paths.count));
    if (!passes_on_nothing)
        return run->status;
    cli_warn("no module was judged, because %s",
             done ? "neither translator made MSL of a valid one" : "this shard has none");
    return done && run->counts[VERDICT_INVALID] == done * run->layout.columns.count ? EXIT_USAGE : EXIT_UNDECIDED;
}

int command_check(Cli *cli) {
    Run run = {cli, .layout = {cli}};
    const char *output = NULL;
    const Flag flags[] = {
        {"--msl-versions", "LIST", "judge under each of these MSL versions (2.4,3.0,3.1, or all), in one table",
         .string = &run.sweep},
        {"--jobs", "N", "modules judged at once (default, or 0: one for each core)", .number = &run.jobs,
         .alias = "-j"},
        {"--shard", "I/N", "judge only the Ith of N equal shares of the modules, counted from 1", .string = &run.shard},
        {"--baseline", "SPEC", "fail only where a verdict is worse than with this translator", .string = &run.baseline,
         .reads = true},
        {"--known", "FILE", "findings listed there do not fail the run", .string = &run.known, .reads = true},
        {"--key", "KEY", "only the fault with this key counts, for bisection", .string = &run.key},
        {"--sarif", "FILE", "also write the results as SARIF", .string = &run.sarif, .writes = true},
        {"--junit", "FILE", "also write the results as JUnit XML", .string = &run.junit, .writes = true},
        {"--verbose", NULL, "with many modules, show each finding in full", .on = &run.layout.verbose, .alias = "-v"},
        {"--output", "FILE", "ignored, so that a spirv-cross command line can be pasted", .string = &output},
        {0},
    };
    cli_parse(
        cli,
        &(Usage){
            .synopsis = "MODULE|DIR... [FLAGS]",
            .description =
                "Translates each module to MSL, and proves the translation right or shows where it is wrong.\n"
                "A module is SPIR-V, SPIR-V assembly or GLSL, and - is standard input. Repeat --translator to "
                "compare builds.\n"
                "NAME.args beside NAME.spv gives that module's options, as a spirv-cross command line.\n\n"
                "Exit status: 0 equivalent or bounded; 1 divergent, ill-formed or crash; 2 invalid;\n"
                "125 declined, unsupported or unknown. These suit `git bisect run`.\n"
                "With --baseline it is 1 if any verdict is worse, and 125 if MSL has changed and cannot be judged.\n",
            .examples =
                "  mslfuzz check shader.spv --msl --msl-version 30100 --msl-texture-buffer-native\n"
                "  mslfuzz check shader.spv --metal shader.metal --msl-version 3.0\n"
                "  mslfuzz check moltenvk-dump/ --metal moltenvk-dump/\n"
                "  mslfuzz check shaders/ --preset moltenvk --json\n"
                "  mslfuzz check shaders/ --translator lib:pr.so --baseline lib:main.so --shard 1/4 --junit junit.xml\n"
                "  mslfuzz check blur.comp --optimize --msl-versions all\n"
                "  mslfuzz check shader.spv --translator spirv-cross --translator "
                "lib:my-build/libspirv-cross-c-shared.so\n",
            .takes = TAKES_TRANSLATORS | TAKES_MODULES | TAKES_METAL | TAKES_STRICT | TAKES_SOLVER | TAKES_JSON,
            .least_inputs = 1,
            .most_inputs = ANY_NUMBER,
            .flags = flags});
    if (cli->metal && (run.baseline || run.known))
        cli_fail("%s needs a translator, and --metal has none", run.baseline ? "--baseline" : "--known");
    if (run.key && !fault_key_parse(cli->arena, run.key).category)
        cli_fail(
            "--key takes a fault key as `check --json` prints it, such as wrong-value/atomic-sign/texture, not '%s'",
            run.key);
    // An earlier run's report must not outlast a failure of this one.
    run.checks = run.sarif || run.junit ? json_array() : NULL;
    write_reports(&run, "the run did not finish", false);
    run.paths = cli_judged_paths(cli);
    run.layout.is_alone = run.paths.count == 1;
    if (run.shard)
        run.paths = take_shard(cli->arena, run.paths, run.shard);
    run.request = cli_request(cli);
    plan_columns(&run);
    return check_all(&run);
}

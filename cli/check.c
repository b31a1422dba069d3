// mslfuzz check: judges each module under each translator and MSL version.
#include "cli/cli.h"

#include "base/clock.h"
#include "base/text.h"

// One way of translating.
typedef struct {
    Worker *worker;
    const char *spec;
    uint32_t version; // 0 unless versions are swept
    const char *title;
} Column;

typedef struct {
    Cli *cli;
    JudgeRequest request;
    Vector(Worker *) workers;
    Vector(Column) columns;
    Strings paths;
    bool verbose;
    uint32_t counts[VERDICT_COUNT];
    int status;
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

static void plan_columns(Run *run, const char *sweep) {
    Cli *cli = run->cli;
    Words versions = sweep ? parse_versions(cli->arena, sweep) : (Words){(uint32_t[]){0}, 1};
    for (uint32_t i = 0; i < cli->translators.count; i++) {
        Worker *worker = cli_worker(cli, cli->translators.items[i]);
        vector_push(cli->arena, &run->workers, worker);
        for (uint32_t j = 0; j < versions.count; j++) {
            uint32_t version = versions.items[j];
            Text title = {cli->arena};
            if (cli->translators.count > 1)
                text_format(&title, "[%u] ", i + 1);
            if (version)
                text_format(&title, "MSL %u.%u", version / 10000, version / 100 % 100);
            vector_push(cli->arena, &run->columns,
                        (Column){worker, cli->translators.items[i], version, text_string(&title)});
        }
    }
}

// One result for each column.
static Checked *judge_file(const Run *run, Arena *arena, const char *path) {
    Loaded loaded = cli_load(run->cli, arena, path);
    Checked *results = arena_array(arena, Checked, run->columns.count);
    for (uint32_t i = 0; i < run->columns.count; i++) {
        const Column *column = &run->columns.items[i];
        JudgeRequest request = run->request;
        if (column->version)
            options_set(&request.options, OPTION_VERSION, column->version);
        results[i] = cli_judge(run->cli, arena, column->worker, request, &loaded);
        if (loaded.entries.count > 1 && results[i].judgement.result.verdict == VERDICT_EQUIVALENT)
            results[i].entry = NULL;
    }
    return results;
}

static void print_line(const Checked *checked) {
    const OracleResult *result = &checked->judgement.result;
    bool explained = result->message && result->verdict != VERDICT_EQUIVALENT;
    cli_print_verdict(result->verdict, VERDICT_COLUMN);
    cli_print("%s%s%s\n", checked->file, explained ? ": " : "", explained ? result->message : "");
}

static bool same_fault(const OracleResult *left, const OracleResult *right) {
    const char *left_text = left->key.text ? left->key.text : left->message,
               *right_text = right->key.text ? right->key.text : right->message;
    return left->verdict == right->verdict && left_text && right_text && strcmp(left_text, right_text) == 0;
}

static bool is_repeat(const Checked *results, uint32_t index) {
    for (uint32_t i = 0; i < index; i++)
        if (same_fault(&results[i].judgement.result, &results[index].judgement.result))
            return true;
    return false;
}

static void print_legend(const Run *run) {
    for (uint32_t i = 0; run->workers.count > 1 && i < run->workers.count; i++) {
        const char *spec = run->cli->translators.items[i], *name = worker_translator_name(run->workers.items[i]);
        cli_print("[%u] %s%s%s\n", i + 1, spec, strcmp(spec, name) != 0 ? ": " : "",
                  strcmp(spec, name) != 0 ? name : "");
    }
    cli_print("%s", run->workers.count > 1 ? "\n" : "");
}

// A single module has a row for each column, with room for the message; then each distinct finding in full.
static void print_sweep(const Run *run, Arena *arena, const Checked *results) {
    print_legend(run);
    int width = 0;
    for (uint32_t i = 0; i < run->columns.count; i++)
        if ((int)strlen(run->columns.items[i].title) > width)
            width = (int)strlen(run->columns.items[i].title);
    for (uint32_t i = 0; i < run->columns.count; i++) {
        const OracleResult *result = &results[i].judgement.result;
        bool explained = result->message && result->verdict != VERDICT_EQUIVALENT;
        cli_print("%-*s  ", width, run->columns.items[i].title);
        cli_print_verdict(result->verdict, explained ? VERDICT_COLUMN : 0);
        cli_print("%s\n", explained ? result->message : "");
    }
    for (uint32_t i = 0; i < run->columns.count; i++) {
        if (verdict_is_finding(results[i].judgement.result.verdict) && !is_repeat(results, i)) {
            cli_print("\n");
            cli_show(arena, &results[i]);
        }
    }
}

static void print_table_head(Run *run) {
    print_legend(run);
    for (uint32_t i = 0; i < run->columns.count; i++)
        cli_print("%-*s", VERDICT_COLUMN, run->columns.items[i].title);
    cli_print("module\n");
}

static void print_row(const Run *run, const Checked *results) {
    for (uint32_t i = 0; i < run->columns.count; i++)
        cli_print_verdict(results[i].judgement.result.verdict, VERDICT_COLUMN);
    const OracleResult *first = &results[0].judgement.result;
    bool is_invalid = first->verdict == VERDICT_INVALID;
    cli_print("%s%s%s\n", results[0].file, is_invalid ? ": " : "", is_invalid ? first->message : "");
}

static void print_json(const Run *run, Arena *arena, const Checked *results) {
    for (uint32_t i = 0; i < run->columns.count; i++) {
        json_t *object = cli_checked_json(arena, &results[i]);
        cli_json_string(object, "spec", run->cli->metal ? NULL : run->columns.items[i].spec);
        cli_json_print(object);
    }
}

static void print_results(const Run *run, Arena *arena, const Checked *results) {
    bool alone = run->paths.count == 1;
    if (run->cli->json) {
        print_json(run, arena, results);
    } else if (alone && results[0].judgement.result.verdict == VERDICT_INVALID) {
        cli_show_invalid(results);
    } else if (alone && run->columns.count == 1) {
        cli_show(arena, results);
    } else if (alone) {
        print_sweep(run, arena, results);
    } else {
        if (run->columns.count > 1)
            print_row(run, results);
        else
            print_line(results);
        for (uint32_t i = 0; run->verbose && i < run->columns.count; i++) {
            if (verdict_is_finding(results[i].judgement.result.verdict) && !is_repeat(results, i)) {
                cli_show(arena, &results[i]);
                cli_print("\n");
            }
        }
        fflush(stdout);
    }
}

static void check_all(Run *run) {
    bool summarized = run->paths.count > 1 && !run->cli->json;
    if (summarized && run->columns.count > 1)
        print_table_head(run);
    double start = clock_seconds();
    Arena arena = {0};
    for (uint32_t i = 0; i < run->paths.count; i++, arena_reset(&arena)) {
        if (run->paths.count > 1)
            cli_progress("[%u/%u] %s", i + 1, run->paths.count, run->paths.items[i]);
        const Checked *results = judge_file(run, &arena, run->paths.items[i]);
        for (uint32_t j = 0; j < run->columns.count; j++) {
            Verdict verdict = results[j].judgement.result.verdict;
            run->counts[verdict]++;
            run->status = cli_worse_status(run->status, verdict_exit_status(verdict));
        }
        print_results(run, &arena, results);
    }
    arena_free(&arena);
    if (summarized)
        cli_print_counts(run->paths.count, clock_seconds() - start, run->counts);
    if (summarized && run->status == EXIT_FINDING && !run->verbose)
        cli_print("Add --verbose, or check one module, to see a finding in full.\n");
}

int command_check(Cli *cli) {
    Run run = {cli};
    const char *sweep = NULL, *output = NULL;
    const Flag flags[] = {
        {"--msl-versions", "LIST", "judge under each of these MSL versions (2.4,3.0,3.1, or all), in one table",
         .string = &sweep},
        {"--verbose", NULL, "with many modules, show each finding in full", .on = &run.verbose, .alias = "-v"},
        {"--output", "FILE", "ignored, so that a spirv-cross command line can be pasted", .string = &output},
        {0},
    };
    cli_parse(
        cli,
        &(Usage){.synopsis = "MODULE|DIR... [FLAGS]",
                 .description =
                     "Translates each module to MSL, and proves the translation right or shows where it is wrong.\n"
                     "A module is SPIR-V, SPIR-V assembly or GLSL, and - is standard input. Repeat --translator to "
                     "compare builds.\n\n"
                     "Exit status: 0 equivalent or bounded; 1 divergent, ill-formed or crash; 2 invalid;\n"
                     "125 declined, unsupported or unknown. These suit `git bisect run`.\n",
                 .examples = "  mslfuzz check shader.spv --msl --msl-version 30100 --msl-texture-buffer-native\n"
                             "  mslfuzz check shader.spv --metal shader.metal --msl-version 3.0\n"
                             "  mslfuzz check shaders/ --preset moltenvk --json\n"
                             "  mslfuzz check blur.comp --optimize --msl-versions all\n"
                             "  mslfuzz check shader.spv --translator spirv-cross --translator "
                             "lib:my-build/libspirv-cross-c-shared.so\n",
                 .takes = TAKES_TRANSLATORS | TAKES_MODULES | TAKES_METAL | TAKES_STRICT | TAKES_SOLVER | TAKES_JSON,
                 .least_inputs = 1,
                 .most_inputs = ANY_NUMBER,
                 .flags = flags});
    run.paths = cli_judged_paths(cli);
    run.request = cli_request(cli);
    plan_columns(&run, sweep);
    check_all(&run);
    for (uint32_t i = 0; i < run.workers.count; i++)
        worker_stop(run.workers.items[i]);
    return run.status;
}

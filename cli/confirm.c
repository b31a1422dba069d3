// mslfuzz confirm: judges modules, then runs each and its MSL for real to see whether the verdict holds.
#include "cli/cli.h"

#include "base/clock.h"
#include "base/process.h"
#include "oracles/native/amber.h"
#include "oracles/native/metal_compiler.h"
#include "triage/store.h"

enum {
    MOST_INPUTS = 10000,
    // A batch shares one device and one compilation.
    BATCH_MODULES = 64,
    BATCH_BYTES = 256 << 20,
    EXECUTION_COLUMN = 14,
};

typedef struct {
    Cli *cli;
    ConfirmSettings settings;
    const char *amber;
    Strings metal_compiler; // its command; empty if there is none
    JudgeRequest request;
    Worker *worker;
    Strings paths;
    uint32_t verdicts[VERDICT_COUNT];
    uint32_t executions[EXECUTION_CONTRADICTED + 1];
    int status;
} Run;

static void print_text(Arena *arena, const Checked *checked, const Confirmation *confirmation) {
    if (checked->judgement.result.verdict == VERDICT_INVALID) {
        cli_show_invalid(checked);
        return;
    }
    cli_show(arena, checked);
    cli_print("\nexecution: %s: %s\n", execution_word(confirmation->execution), confirmation->message);
    if (confirmation->spirv_surprise)
        cli_print("  The oracle mispredicted the module: %s.\n", confirmation->spirv_surprise);
    if (confirmation->msl_surprise)
        cli_print("  The oracle mispredicted the MSL: %s.\n", confirmation->msl_surprise);
    if (confirmation->device)
        cli_print("  The module ran on %s.\n", confirmation->device);
    if (confirmation->execution != EXECUTION_NOT_RUN)
        cli_print("  %s\n", CONFIRM_CAVEAT);
}

static void print_line(const Checked *checked, const Confirmation *confirmation) {
    const OracleResult *result = &checked->judgement.result;
    cli_print_verdict(result->verdict, VERDICT_COLUMN);
    cli_print("%-*s%s: %s\n", EXECUTION_COLUMN, execution_word(confirmation->execution), checked->file,
              result->verdict == VERDICT_INVALID || !checked->module ? result->message : confirmation->message);
    fflush(stdout);
}

static void print_summary(const Run *run, double seconds) {
    cli_print_counts(run->paths.count, seconds, run->verdicts);
    cli_print("Execution: %u confirmed, %u contradicted, %u not run\n", run->executions[EXECUTION_CONFIRMED],
              run->executions[EXECUTION_CONTRADICTED], run->executions[EXECUTION_NOT_RUN]);
    if (run->executions[EXECUTION_NOT_RUN] < run->paths.count)
        cli_print("%s\n", CONFIRM_CAVEAT);
}

static void print_json(Arena *arena, const Checked *checked, const Confirmation *confirmation, json_t *metal) {
    json_t *object = cli_checked_json(arena, checked);
    json_object_set(object, "metal_compiler", metal);
    cli_json_string(object, "execution", execution_word(confirmation->execution));
    cli_json_string(object, "execution_message", confirmation->message);
    cli_json_string(object, "device", confirmation->device);
    json_object_set_new(object, "inputs", json_integer(confirmation->inputs));
    cli_json_string(object, "spirv_misprediction", confirmation->spirv_surprise);
    cli_json_string(object, "msl_misprediction", confirmation->msl_surprise);
    cli_json_string(object, "caveat", CONFIRM_CAVEAT);
    cli_json_print(object);
}

static void write_amber(Arena *arena, const Checked *checked, const char *path) {
    Error error;
    const char *script = amber_script(arena, checked->module, checked->entry, &checked->judgement.target,
                                      &checked->judgement.result, &error);
    if (!script)
        cli_warn("no Amber script was written: %s", error.message);
    else if (!file_write(path, script, strlen(script), &error))
        cli_fail("%s", error.message);
}

// The answer as an object, which also goes to the record of a finding with that MSL beside the module.
static json_t *ask_metal_compiler(Run *run, Arena *arena, const Checked *checked, Confirmation *confirmation) {
    const Judgement *judgement = &checked->judgement;
    MetalAnswer answer = metal_compile(arena, run->metal_compiler, &judgement->target, judgement->msl);
    bool is_decisive = metal_weigh(arena, answer, judgement->result.verdict, confirmation);
    json_t *object = json_pack("{ss}", "answer", metal_outcome_word(answer.outcome));
    cli_json_string(object, "message", answer.message);
    if (answer.outcome == METAL_NO_ANSWER) {
        cli_warn("%s: the Metal compiler gave no answer: %s", checked->file, answer.message);
        run->status = cli_worse_status(run->status, EXIT_UNDECIDED);
        return object;
    }
    const char *slash = strrchr(checked->file, '/');
    const char *folder = slash ? arena_string(arena, checked->file, slash - checked->file) : ".";
    if (!file_exists(arena_format(arena, "%s/finding.json", folder)))
        return object;
    json_t *members = json_pack("{sO}", "metal_compiler", object);
    if (is_decisive) {
        cli_json_string(members, "execution", execution_word(confirmation->execution));
        cli_json_string(members, "execution_message", confirmation->message);
    }
    Error error;
    if (!store_annotate(folder, &(Annotation){members, "msl", judgement->msl}, &error))
        cli_fail("the answer was not recorded: %s", error.message);
    return object;
}

static void report(Run *run, Arena *arena, const Checked *checked, Confirmation *confirmation) {
    Verdict verdict = checked->judgement.result.verdict;
    json_t *metal = run->metal_compiler.count && checked->judgement.msl
                        ? ask_metal_compiler(run, arena, checked, confirmation)
                        : NULL;
    if (run->cli->json)
        print_json(arena, checked, confirmation, metal);
    else if (run->paths.count == 1)
        print_text(arena, checked, confirmation);
    else
        print_line(checked, confirmation);
    if (metal && !run->cli->json)
        cli_print("  Your Metal compiler: %s\n", record_text(metal, "answer"));
    json_decref(metal);
    if (run->amber && checked->module && verdict != VERDICT_INVALID)
        write_amber(arena, checked, run->amber);
    run->verdicts[verdict]++;
    run->executions[confirmation->execution]++;
    bool contradicted = confirmation->execution == EXECUTION_CONTRADICTED;
    run->status = cli_worse_status(run->status, contradicted ? EXIT_UNDECIDED : verdict_exit_status(verdict));
}

// Returns how many of the modules from `first` on it took.
static uint32_t confirm_batch(Run *run, uint32_t first) {
    const Cli *cli = run->cli;
    Arena arena = {0};
    Checked *results = arena_array(&arena, Checked, BATCH_MODULES);
    ConfirmCase *cases = arena_array(&arena, ConfirmCase, BATCH_MODULES);
    uint32_t count = 0;
    for (; count < BATCH_MODULES && first + count < run->paths.count && arena.reserved < BATCH_BYTES &&
           !*cli_interrupted();
         count++) {
        const char *path = run->paths.items[first + count];
        if (run->paths.count > 1)
            cli_progress("[%u/%u] %s", first + count + 1, run->paths.count, path);
        Loaded loaded = cli_load(cli, &arena, path);
        Checked *checked = &results[count];
        *checked = cli_judge(cli, &arena, run->worker, run->request, &loaded);
        const Judgement *judgement = &checked->judgement;
        cases[count] = (ConfirmCase){{checked->module, checked->entry, .target = &judgement->target,
                                      .msl = judgement->msl, .strict = cli->strict},
                                     &judgement->result};
    }
    if (run->paths.count > 1)
        cli_progress("[%u/%u] running", first + count, run->paths.count);
    double start = clock_seconds();
    if (!*cli_interrupted())
        confirm_cases(&arena, &run->settings, cases, count);
    count = *cli_interrupted() ? 0 : count;
    double seconds = clock_seconds() - start;
    for (uint32_t i = 0; i < count; i++) {
        results[i].seconds += seconds / count;
        report(run, &arena, &results[i], &cases[i].confirmation);
    }
    arena_free(&arena);
    return count;
}

int command_confirm(Cli *cli) {
    Run run = {cli};
    uint64_t inputs = 0;
    const char *metal_compiler = NULL;
    const Flag flags[] = {
        {"--device", "NAME", "part of the name of the Vulkan device (default lavapipe)",
         .string = &run.settings.device},
        {"--compiler", "PROGRAM", "the clang++ that compiles the MSL", .string = &run.settings.compiler, .reads = true},
        {"--metal-compiler", "COMMAND", "also ask this Metal compiler; {in}, {std} and {sdk} are filled in",
         .string = &metal_compiler},
        {"--inputs", "N", "how many inputs to generate where no witness decides (default 4)", .number = &inputs},
        {"--seed", "N", "the seed of those inputs", .number = &run.settings.seed},
        {"--hang-time", "SECONDS", "the CPU time after which the MSL counts as hung (default 1)",
         .seconds = &run.settings.hang_seconds},
        {"--amber", "FILE", "also write the witness as a self-checking Amber script", .string = &run.amber,
         .writes = true},
        {0},
    };
    cli_parse(
        cli,
        &(Usage){"MODULE|DIR... [--metal FILE] [FLAGS]",
                 "Judges the translation, then runs the module on a Vulkan device and the MSL through clang++ with a\n"
                 "stand-in for Metal's headers, and compares their buffers and texels. That is not Apple's compiler.\n"
                 "The result is confirmed, contradicted or not-run. The exit status is the verdict's, or 125 if it\n"
                 "is contradicted. Many modules get a line each, and cost far less in one call than one by one.\n",
                 "  mslfuzz confirm out/findings/SIGNATURE/repro.spv\n"
                 "  mslfuzz confirm shaders/ --preset moltenvk\n"
                 "  mslfuzz confirm shader.spv --metal shader.metal --msl-version 3.1 --amber shader.amber\n",
                 TAKES_TRANSLATOR | TAKES_MODULES | TAKES_METAL | TAKES_STRICT | TAKES_SOLVER | TAKES_JSON, 1,
                 ANY_NUMBER, flags});
    if (inputs > MOST_INPUTS)
        cli_fail("--inputs takes at most %d", MOST_INPUTS);
    Error error = {"it is empty"};
    if (metal_compiler &&
        (!process_split(cli->arena, metal_compiler, &run.metal_compiler, &error) || !run.metal_compiler.count))
        cli_fail("--metal-compiler: %s", error.message);
    run.settings.inputs = (uint32_t)inputs;
    run.paths = cli_judged_paths(cli);
    if (run.amber && run.paths.count > 1)
        cli_fail("--amber writes the script of one module, and %u were given", run.paths.count);
    run.request = cli_request(cli);
    run.worker = cli_worker(cli, cli->translator);

    double start = clock_seconds();
    uint32_t done = 0;
    while (done < run.paths.count && !*cli_interrupted())
        done += confirm_batch(&run, done);
    worker_stop(run.worker);
    if (done < run.paths.count)
        return cli_report_interruption(arena_format(cli->arena, "after %u of %u modules", done, run.paths.count));
    if (run.paths.count > 1 && !cli->json)
        print_summary(&run, clock_seconds() - start);
    return run.status;
}

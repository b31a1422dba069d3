// mslfuzz reduce: makes a failing module small.
#include "cli/cli.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/scratch.h"
#include "reduce/fault.h"

#include <errno.h>
#include <stdlib.h>

// Seconds between saves of the best module so far, which is what a kill leaves.
static const double SAVE_INTERVAL = 1;

typedef struct {
    const Cli *cli;
    const char *output;
    uint32_t original_size;
    uint32_t tests;
    double saved; // when
    // For the user's own test.
    const char *candidate_path;
    Strings environment;
    double test_seconds;
    const volatile sig_atomic_t *interrupted;
    ProcessResult result; // of its last run
    Arena scratch;
    Error error; // empty until something goes wrong
} Reduction;

static void show_progress(const SpirvModule *best, uint32_t tests, void *context) {
    Reduction *reduction = context;
    reduction->tests = tests;
    cli_progress("%u instructions, from %u, after %u tests", reduce_size(best), reduction->original_size, tests);
    if (clock_seconds() - reduction->saved >= SAVE_INTERVAL && spirv_save(best, reduction->output, NULL))
        reduction->saved = clock_seconds();
}

// As spirv-reduce does it: the candidate's path is the last argument, and status 0 means interesting.
static bool run_test(const SpirvModule *candidate, void *context) {
    Reduction *reduction = context;
    Arena *arena = &reduction->scratch;
    arena_reset(arena);
    Strings arguments = {0};
    for (uint32_t i = 0; i < reduction->cli->rest.count; i++)
        vector_push(arena, &arguments, reduction->cli->rest.items[i]);
    vector_push(arena, &arguments, reduction->candidate_path);
    vector_push(arena, &arguments, NULL);
    ProcessRequest request = {.arguments = arguments.items,
                              .environment = reduction->environment.items,
                              .timeout = reduction->test_seconds,
                              .interrupted = reduction->interrupted};
    ProcessResult *result = &reduction->result;
    return !reduction->error.message[0] && spirv_save(candidate, reduction->candidate_path, &reduction->error) &&
           process_run(arena, &request, result, &reduction->error) && !result->timed_out && !result->signal &&
           !result->status;
}

static SpirvModule *reduce_with_test(Reduction *reduction, const SpirvModule *module) {
    Arena *arena = reduction->cli->arena;
    Scratch scratch;
    if (!scratch_open(arena, &scratch, &reduction->error))
        return NULL;
    scratch_export(arena, &scratch, &reduction->environment);
    vector_push(arena, &reduction->environment, NULL);
    reduction->candidate_path = arena_format(arena, "%s/candidate.spv", scratch.folder);
    SpirvModule *reduced = NULL;
    if (run_test(module, reduction))
        reduced =
            reduce_module(arena, module, &(ReduceTest){run_test, show_progress, reduction, reduction->interrupted});
    else if (reduction->result.timed_out)
        error_set(&reduction->error, "the test ran out of time on the module itself; raise --test-time");
    else if (!reduction->error.message[0])
        error_set(&reduction->error, "the test must exit with 0 on the module itself, but it %s %d",
                  reduction->result.signal ? "died of signal" : "exited with",
                  reduction->result.signal ? reduction->result.signal : reduction->result.status);
    scratch_close(&scratch);
    arena_free(&reduction->scratch);
    return reduced;
}

static SpirvModule *reduce_with_translator(Reduction *reduction, const SpirvModule *module, OracleResult *fault) {
    const Cli *cli = reduction->cli;
    Worker *worker = cli_worker(cli, cli->translator);
    *fault = fault_judge(cli->arena, worker, module, cli->strict, EFFORT_FULL);
    FaultSettings settings = {worker,    cli->translator,       NULL, cli->strict, show_progress,
                              reduction, reduction->interrupted};
    SpirvModule *reduced = NULL;
    if (verdict_is_finding(fault->verdict))
        reduced = fault_reduce(cli->arena, module, fault, &settings);
    else
        error_set(&reduction->error, "there is no fault to keep: with %s the verdict is %s%s%s",
                  worker_translator_name(worker), verdict_word(fault->verdict), fault->message ? ": " : "",
                  fault->message ? fault->message : "");
    worker_stop(worker);
    return reduced;
}

// The module with its chosen entry point alone, carrying the options in force.
static SpirvModule *load_input(Cli *cli, const char *path) {
    Error error;
    SpirvModule *module = cli_module(cli, path);
    const SpirvInstruction *entry = spirv_entry_point(module, cli->entry, &error);
    if (!entry || !cli_carry_options(cli, module, &error))
        cli_fail("%s: %s", path, error.message);
    return reduce_to_entry_point(cli->arena, module, entry);
}

int command_reduce(Cli *cli) {
    Reduction reduction = {cli, .test_seconds = 60};
    const Flag flags[] = {
        {"--output", "FILE", "where the result goes: assembly if it ends in .spvasm, else a binary",
         .string = &reduction.output, .alias = "-o", .writes = true, .writes_module = true},
        {"--test-time", "SECONDS", "what TEST may take before it counts as not interesting (60)",
         .seconds = &reduction.test_seconds},
        {0},
    };
    cli_parse(cli, &(Usage){"MODULE -o FILE [-- TEST ARGS...]",
                            "Makes a module small while it stays valid and defined and the translator fails on it in\n"
                            "the same way. The result carries the options that it needs, and no other names or text.\n"
                            "With a TEST, that decides instead: it gets each candidate's path as its last argument,\n"
                            "and exits with 0 to keep it. Ctrl-C leaves the best result so far.\n",
                            "  mslfuzz reduce shader.spv --msl-version 3.1 -o small.spvasm\n"
                            "  mslfuzz reduce shader.spv -o small.spv -- ./still-fails.sh\n",
                            TAKES_TRANSLATOR | TAKES_MODULES | TAKES_STRICT | TAKES_JSON | TAKES_REST, 1, 1, flags});
    const char *path = cli->inputs.items[0];
    if (!reduction.output || !strcmp(reduction.output, "-"))
        cli_fail("reduce needs -o FILE");
    const SpirvModule *module = load_input(cli, path);
    reduction.original_size = reduce_size(module);
    double start = reduction.saved = clock_seconds();

    const volatile sig_atomic_t *interrupted = reduction.interrupted = cli_interrupted();
    OracleResult fault = {0};
    const SpirvModule *reduced =
        cli->rest.count ? reduce_with_test(&reduction, module) : reduce_with_translator(&reduction, module, &fault);
    cli_progress_end();
    if (!reduced && *interrupted) {
        cli_warn("%s: interrupted before the module had been tested; nothing was written", path);
        return EXIT_INTERRUPTED;
    }
    if (!reduced)
        cli_fail("%s: %s", path, reduction.error.message);
    if (!spirv_save(reduced, reduction.output, &reduction.error) || reduction.error.message[0])
        cli_fail("%s", reduction.error.message);

    double seconds = clock_seconds() - start;
    if (cli->json) {
        json_t *object = json_pack("{sisisfsb}", "instructions", reduce_size(reduced), "original_instructions",
                                   reduction.original_size, "seconds", seconds, "interrupted", *interrupted != 0);
        cli_json_string(object, "file", path);
        cli_json_string(object, "output", reduction.output);
        cli_json_string(object, "verdict", fault.key.text ? verdict_word(fault.verdict) : NULL);
        cli_json_string(object, "kind", fault.kind);
        cli_json_string(object, "key", fault.key.text);
        cli_json_string(object, "message", fault.message);
        cli_json_print(object);
    } else {
        cli_print("%s: %u instructions, from %u, in %.1f s%s%s%s\n", reduction.output, reduce_size(reduced),
                  reduction.original_size, seconds, fault.key.text ? ": " : "", fault.key.text ? fault.key.text : "",
                  *interrupted ? " (interrupted: the best so far)" : "");
    }
    return *interrupted ? EXIT_INTERRUPTED : EXIT_SUCCESS;
}

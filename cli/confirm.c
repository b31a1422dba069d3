// mslfuzz confirm: judges one module, then runs it and its MSL for real to see whether the verdict holds.
#include "cli/cli.h"

#include "base/clock.h"
#include "oracles/native/amber.h"
#include "oracles/native/confirm.h"

enum { MOST_INPUTS = 10000 };

static void print_text(Arena *arena, const Checked *checked, const Confirmation *confirmation) {
    if (checked->judgement.ruling.verdict == VERDICT_INVALID) {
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

static void print_json(Arena *arena, const Checked *checked, const Confirmation *confirmation) {
    json_t *object = cli_checked_json(arena, checked);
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
    const char *script = amber_script(arena, checked->module, checked->entry, &checked->judgement.ruling, &error);
    if (!script)
        cli_warn("no Amber script was written: %s", error.message);
    else if (!file_write(path, script, strlen(script), &error))
        cli_fail("%s", error.message);
}

// A file that is no module is `invalid`, as it is for `check`.
static Checked judge_input(Cli *cli) {
    Error error;
    JudgeRequest request = cli_request(cli);
    SpirvModule *module = spirv_load(cli->arena, cli->inputs.items[0], &cli->load, &error);
    Checked checked = {cli->inputs.items[0], module, .metal = cli->metal};
    if (!module) {
        checked.judgement.ruling = cli_unreadable(cli->arena, checked.file, &error);
        return checked;
    }
    SpirvInstructions entries = cli_entry_points(cli, cli->arena, module, &error);
    if (entries.count == 1 && !spirv_entry_point(module, cli->entry, NULL))
        checked.module = spirv_isolate_entry_point(cli->arena, module, entries.items[0]);
    request.module = checked.module;
    checked.entry = request.entry;
    Worker *worker = cli_worker(cli, cli->translator);
    checked.translator = cli->metal ? NULL : arena_format(cli->arena, "%s", worker_translator_name(worker));
    worker_judge(worker, cli->arena, &request, &checked.judgement);
    worker_stop(worker);
    return checked;
}

int command_confirm(Cli *cli) {
    ConfirmSettings settings = {0};
    uint64_t inputs = 0;
    const char *amber = NULL;
    const Flag flags[] = {
        {"--device", "NAME", "part of the name of the Vulkan device (default lavapipe)", .string = &settings.device},
        {"--compiler", "PROGRAM", "the clang++ that compiles the MSL", .string = &settings.compiler},
        {"--inputs", "N", "how many inputs to generate where no witness decides (default 4)", .number = &inputs},
        {"--seed", "N", "the seed of those inputs", .number = &settings.seed},
        {"--hang-time", "SECONDS", "the CPU time after which the MSL counts as hung (default 1)",
         .seconds = &settings.hang_seconds},
        {"--amber", "FILE", "also write the witness as a self-checking Amber script", .string = &amber},
        {0},
    };
    cli_parse(
        cli,
        &(Usage){"MODULE [--metal FILE] [FLAGS]",
                 "Judges the translation, then runs the module on a Vulkan device and the MSL through clang++ with a\n"
                 "stand-in for Metal's headers, and compares their buffers and texels. That is not Apple's compiler.\n"
                 "The result is confirmed, contradicted or not-run. The exit status is the verdict's, or 125 if it\n"
                 "is contradicted.\n",
                 "  mslfuzz confirm out/findings/SIGNATURE/repro.spv\n"
                 "  mslfuzz confirm shader.spv --metal shader.metal --msl-version 3.1 --amber shader.amber\n",
                 TAKES_TRANSLATOR | TAKES_MODULES | TAKES_METAL | TAKES_STRICT | TAKES_SOLVER | TAKES_JSON, 1, 1,
                 flags});
    if (inputs > MOST_INPUTS)
        cli_fail("--inputs takes at most %d", MOST_INPUTS);
    settings.inputs = (uint32_t)inputs;

    double start = clock_seconds();
    Checked checked = judge_input(cli);
    const Judgement *judgement = &checked.judgement;
    ConfirmCase subject = {{checked.module, checked.entry, &judgement->options, judgement->msl, judgement->slots,
                            cli->bindings, cli->strict},
                           &judgement->ruling};
    confirm_cases(cli->arena, &settings, &subject, 1);
    checked.seconds = clock_seconds() - start;
    (cli->json ? print_json : print_text)(cli->arena, &checked, &subject.confirmation);
    if (amber && judgement->ruling.verdict != VERDICT_INVALID)
        write_amber(cli->arena, &checked, amber);
    return subject.confirmation.execution == EXECUTION_CONTRADICTED ? EXIT_UNDECIDED
                                                                    : verdict_exit_status(judgement->ruling.verdict);
}

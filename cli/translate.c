// mslfuzz translate: prints the MSL that a translator makes of a module.
#include "cli/cli.h"

#include <unistd.h>

static void emit(const char *msl, const char *output) {
    Error error;
    if (output && strcmp(output, "-") != 0) {
        if (!file_write(output, msl, strlen(msl), &error))
            cli_fail("%s", error.message);
    } else if (isatty(STDOUT_FILENO)) {
        cli_print("%s", msl);
    } else {
        fputs(msl, stdout);
    }
}

int command_translate(Cli *cli) {
    const char *output = NULL;
    const Flag flags[] = {{"--output", "FILE", "write the MSL there", .string = &output, .alias = "-o", .writes = true},
                          {0}};
    cli_parse(cli, &(Usage){.synopsis = "MODULE [FLAGS]",
                            .description = "Prints the MSL that `check` would judge. The exit status is 1 if the "
                                           "translator crashes, and 125\nif it declines.\n",
                            .examples = "  mslfuzz translate shader.spv --msl-version 3.1\n"
                                        "  mslfuzz translate repro.spvasm --translator reference -o right.metal\n",
                            .takes = TAKES_TRANSLATOR | TAKES_MODULES | TAKES_JSON,
                            .least_inputs = 1,
                            .most_inputs = 1,
                            .flags = flags});
    Checked checked = {cli->inputs.items[0], cli_module(cli, cli->inputs.items[0])};
    JudgeRequest request = cli_request(cli);
    request.module = checked.module;
    request.validate = false;
    request.translate_only = true;
    Worker *worker = cli_worker(cli, cli->translator);
    checked.translator = arena_format(cli->arena, "%s", worker_translator_name(worker));
    worker_judge(worker, cli->arena, &request, &checked.judgement);
    worker_stop(worker);
    if (*cli_interrupted())
        return cli_report_interruption("before the translator had finished");

    const Judgement *judgement = &checked.judgement;
    if (judgement->msl && (output || !cli->json))
        emit(judgement->msl, output);
    if (cli->json && judgement->msl) {
        json_t *object = json_object();
        cli_json_string(object, "file", checked.file);
        cli_json_string(object, "translator", checked.translator);
        cli_json_string(object, "options", options_string(cli->arena, &judgement->options));
        cli_json_string(object, "source", judgement->msl);
        cli_json_print(object);
    } else if (cli->json) {
        cli_json_print(cli_checked_json(cli->arena, &checked));
    } else if (!judgement->msl) {
        cli_warn("%s: %s: %s%s%s", checked.file, verdict_word(judgement->result.verdict), judgement->result.message,
                 judgement->log ? "\n" : "", judgement->log ? judgement->log : "");
    }
    return judgement->msl ? 0 : verdict_exit_status(judgement->result.verdict);
}

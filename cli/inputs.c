// From the shared flags to modules, workers and requests.
#include "cli/cli.h"

#include "spirv/tools.h"
#include "triage/findings.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { JOB_LIMIT = 256 };

Worker *cli_worker(const Cli *cli, const char *spec) {
    Error error;
    Worker *worker = worker_start(cli->metal ? NULL : spec, cli->timeout, &error);
    if (!worker)
        cli_fail("%s", error.message);
    worker_watch(worker, cli_interrupted());
    return worker;
}

Strings cli_module_paths(const Cli *cli) {
    Strings paths = {0};
    for (uint32_t i = 0; i < cli->inputs.count; i++) {
        Error error;
        if (!spirv_find_modules(cli->arena, cli->inputs.items[i], &paths, &error))
            cli_fail("%s", error.message);
    }
    if (paths.count == 0)
        cli_fail("there is no SPIR-V, SPIR-V assembly, GLSL or HLSL in %s",
                 cli->inputs.count == 1 ? cli->inputs.items[0] : "those folders");
    return paths;
}

SpirvModule *cli_module(Cli *cli, const char *path) {
    Error error;
    EntryChoice choice = {cli->entry, cli->load.stage};
    SpirvModule *module = module_file_load(cli->arena, path, &cli->load, &choice, &error);
    cli->entry = choice.entry;
    if (!module && error.unsupported) {
        cli_warn("unsupported: %s", error.message);
        exit(EXIT_UNDECIDED);
    }
    if (!module)
        cli_fail("%s", error.message);
    if (!spirv_validate(module, &error))
        cli_fail("%s: not valid SPIR-V for %s: %s", path, spirv_environment(module), error.message);
    SpirvInstructions entries = module_file_entry_points(cli->arena, module, choice, &error);
    if (entries.count > 1)
        spirv_entry_point(module, cli->entry, &error);
    if (entries.count != 1)
        cli_fail("%s: %s", path, error.message);
    if (spirv_entry_point(module, cli->entry, NULL))
        return module;
    cli->entry = spirv_string(entries.items[0], 2);
    return spirv_isolate_entry_point(cli->arena, module, entries.items[0]);
}

// NULL unless --metal names one file.
static const char *read_metal(const Cli *cli) {
    if (!cli->metal || file_is_folder(cli->metal))
        return NULL;
    Error error;
    const char *msl = cli_read_metal(cli->arena, cli->metal, &error);
    if (!msl)
        cli_fail("%s", error.message);
    return msl;
}

JudgeRequest cli_request(const Cli *cli) {
    return (JudgeRequest){
        .entry = cli->entry,
        .options = cli->options,
        .msl = read_metal(cli),
        .bindings = cli->bindings,
        .validate = true,
        .any_version = cli->metal && !cli->has_option_words,
        .strict = cli->strict,
        .solver_seconds = cli->solver_seconds,
    };
}

bool cli_carry_options(const Cli *cli, SpirvModule *module, Error *error) {
    Options options = {0};
    if (!options_from_module(module, &options, error))
        return false;
    options_merge(&options, &cli->options);
    if (options_given_count(&cli->options))
        options_to_module(module, &options);
    return true;
}

Strings cli_strict_only(const Cli *cli, const char *folder) {
    Inventory inventory;
    findings_as_stored(cli->arena, folder, cli->strict, &inventory, NULL); // the run has named what cannot be read
    return inventory.notes;
}

static volatile sig_atomic_t interrupted;

// A command that waits for its standard input gets to its end.
static void on_interrupt(int signal) {
    interrupted = signal;
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
}

void cli_catch_interrupts(void) {
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // as under nohup
        sigaction(SIGHUP, &action, NULL);
    sigaction(SIGUSR1, &action, NULL); // how a job is told by its parent
}

const volatile sig_atomic_t *cli_interrupted(void) {
    return &interrupted;
}

int cli_report_interruption(const char *when) {
    cli_warn("interrupted by SIG%s %s, so the run is incomplete", sigabbrev_np(interrupted), when);
    return EXIT_INTERRUPTED;
}

uint32_t cli_jobs(uint64_t asked) {
    if (asked > JOB_LIMIT)
        cli_fail("--jobs can be at most %d", JOB_LIMIT);
    cpu_set_t cores;
    uint32_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return asked ? (uint32_t)asked : count < JOB_LIMIT ? count : JOB_LIMIT;
}

static int status_rank(int status) {
    return status == EXIT_FINDING ? 3 : status == EXIT_USAGE ? 2 : status != 0;
}

int cli_worse_status(int left, int right) {
    return status_rank(right) > status_rank(left) ? right : left;
}

// mslfuzz COMMAND ...: picks the subcommand.
#include "cli/cli.h"

#include "translator/reference/reference.h"

#include <errno.h>

static const struct {
    const char *name;
    const char *summary;
    int (*run)(Cli *cli);
} commands[] = {
#define X(name, summary) {#name, summary, command_##name},
    COMMANDS(X)
#undef X
};

static void print_help(FILE *stream) {
    fputs("mslfuzz finds, proves and minimizes mistranslations of atomics from SPIR-V to Metal.\n\n"
          "Usage: mslfuzz COMMAND [ARGUMENTS]\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-11s%s\n", commands[i].name, commands[i].summary);
    fputs("\nExamples:\n"
          "  mslfuzz check shader.spv --msl-version 3.1       is SPIRV-Cross's translation right?\n"
          "  mslfuzz check shader.spv --metal shader.metal    is this one?\n"
          "  mslfuzz fuzz --time 60 --out campaign            look for faults\n"
          "  mslfuzz reduce shader.spv -o repro.spvasm        make a failing module small\n\n"
          "Exit status: 0 all is well, 1 a finding, 2 bad input, 125 could not tell.\n"
          "`mslfuzz COMMAND --help` describes a command, and `mslfuzz --version` prints the version.\n"
          "`mslfuzz --list-faults` lists the faults that `--translator reference:FAULT` can put in.\n",
          stream);
}

static int dispatch(Cli *cli) {
    const char *name = cli->command;
    if (strcmp(name, "--version") == 0 || strcmp(name, "version") == 0) {
        puts("mslfuzz " MSLFUZZ_VERSION);
        return 0;
    }
    if (strcmp(name, "--list-faults") == 0) {
        const ReferenceFault *fault;
        for (uint32_t i = 0; (fault = reference_fault(i)); i++)
            printf("%-28s %-16s %s\n", fault->name, fault->kind, fault->summary);
        return 0;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        if (cli->words.count == 0) {
            print_help(stdout);
            return 0;
        }
        cli->command = cli->words.items[0];
        cli->words.items[0] = "--help";
    }
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i].name, cli->command) == 0)
            return commands[i].run(cli);
        vector_push(cli->arena, &names, commands[i].name);
    }
    cli_fail("unknown %s '%s'%s; see mslfuzz --help", *cli->command == '-' ? "flag" : "command", cli->command,
             cli_suggestion(cli->arena, cli->command, names));
}

int main(int count, char **arguments) {
    if (count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    Arena arena = {0};
    Cli cli = {&arena, arguments[1], {(const char **)arguments + 2, count - 2, count - 2}};
    cli_catch_interrupts();
    int status = dispatch(&cli);
    cli_progress_end();
    arena_free(&arena);
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail("cannot write to standard output: %s", strerror(errno));
    return status;
}

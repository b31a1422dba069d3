// mslfuzz report: a findings folder as one page or file.
#include "cli/cli.h"

#include "report/report.h"
#include "triage/known.h"
#include "triage/rank.h"
#include "triage/store.h"

#include <stdlib.h>
#include <strings.h>

static const char *format_of(const char *output) {
    static const char *const formats[][2] = {
        {".html", "html"}, {".htm", "html"}, {".md", "markdown"}, {".markdown", "markdown"}, {".sarif", "sarif"}};
    if (!output)
        return "markdown";
    const char *extension = strrchr(output, '.');
    if (!extension || strchr(extension, '/'))
        return "html";
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (!strcasecmp(extension, formats[i][0]))
            return formats[i][1];
    cli_fail("the name %s does not tell the format; give --format html, markdown, sarif, list or known", output);
}

int command_report(Cli *cli) {
    const char *format = NULL, *output = NULL, *earlier = NULL;
    const Flag flags[] = {
        {"--format", "FORMAT", "html, markdown, sarif, list for a line each, or known for a known-findings file",
         .string = &format, .choices = "html|markdown|sarif|list|known"},
        {"--output", "FILE", "where the report goes, in place of standard output", .string = &output, .alias = "-o",
         .writes = true},
        {"--known", "FILE", "with --format known, list what that file does too; -o may name the same file",
         .string = &earlier},
        {0},
    };
    cli_parse(cli, &(Usage){"DIR [--format FORMAT] [-o FILE]",
                            "Reports on the folder that `fuzz` or `triage` wrote. It runs no translator and sends\n"
                            "nothing anywhere. Without --format it prints Markdown, or goes by the name of FILE:\n"
                            ".md, .sarif, or HTML for .html and for a name with no extension.\n",
                            "  mslfuzz report out -o report.html\n"
                            "  mslfuzz report out --format sarif -o mslfuzz.sarif\n"
                            "  mslfuzz report out --format known -o known.json\n"
                            "  mslfuzz report nightly --format known --known known.json -o known.json\n",
                            0, 1, 1, flags});
    if (output && !strcmp(output, "-"))
        output = NULL;
    format = format ? format : format_of(output);
    if (earlier && strcmp(format, "known") != 0)
        cli_fail("--known needs --format known");
    Arena *arena = cli->arena;
    size_t length = strlen(cli->inputs.items[0]);
    while (length > 1 && cli->inputs.items[0][length - 1] == '/')
        length--;
    const char *folder = arena_string(arena, cli->inputs.items[0], length);
    if (!file_is_folder(store_folder(arena, folder, "")))
        cli_fail("%s has no findings folder: give the --out of `fuzz` or `triage`", folder);

    Error error;
    Statistics *statistics = arena_new(arena, Statistics);
    json_t *records = store_load(folder, &error);
    if (!records || !statistics_load(arena, folder, statistics, &error))
        cli_fail("%s", error.message);
    if (strcmp(format, "known") != 0)
        rank_sort(records);
    Report report = {folder, records, statistics};
    const char *text = !strcmp(format, "html")       ? report_html(arena, &report)
                       : !strcmp(format, "markdown") ? report_markdown(arena, &report)
                       : !strcmp(format, "list")     ? report_list(arena, &report)
                       : !strcmp(format, "sarif")    ? report_sarif(arena, &report)
                                                     : known_write(arena, folder, records, earlier, &error);
    json_decref(records);
    if (!text || (output && !file_write(output, text, strlen(text), &error)))
        cli_fail("%s", error.message);
    if (!output)
        fputs(text, stdout);
    return EXIT_SUCCESS;
}

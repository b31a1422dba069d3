// Messages, progress and JSON. Nothing from a user's file reaches a terminal unescaped.
#include "cli/cli.h"

#include "base/unicode.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool progress_shown, progress_hidden;

static bool is_terminal(int descriptor) {
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

void cli_progress_end(void) {
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

void cli_progress_hide(void) {
    progress_shown = false;
    progress_hidden = true;
}

__attribute__((format(printf, 3, 0))) static void print_safely(FILE *stream, bool as_warning, const char *format,
                                                               va_list arguments) {
    cli_progress_end();
    Arena scratch = {0};
    const char *text = unicode_printable(&scratch, arena_vformat(&scratch, format, arguments));
    if (as_warning)
        fflush(stdout);
    fprintf(stream, "%s%s%s", as_warning ? "mslfuzz: " : "", text, as_warning ? "\n" : "");
    arena_free(&scratch);
}

void cli_print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_safely(stdout, false, format, arguments);
    va_end(arguments);
}

void cli_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_safely(stderr, true, format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_safely(stderr, true, format, arguments);
    va_end(arguments);
    exit(EXIT_USAGE);
}

static size_t terminal_width(int descriptor) {
    struct winsize window = {0};
    return ioctl(descriptor, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
}

// The length of the text's first line, cut between characters to at most `width` bytes.
static size_t fitting_length(const char *text, size_t width) {
    size_t length = strcspn(text, "\n");
    length = length < width ? length : width;
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void cli_print_to_fit(const char *text, size_t taken) {
    enum { LEAST = 40, IN_A_LOG = 160 };
    size_t width = is_terminal(STDOUT_FILENO) ? terminal_width(STDOUT_FILENO) - 1 : IN_A_LOG;
    width = width > taken + LEAST ? width - taken : LEAST;
    Arena scratch = {0};
    text = unicode_printable(&scratch, text);
    bool whole = !text[fitting_length(text, width)];
    cli_print("%.*s%s", (int)fitting_length(text, whole ? width : width - strlen("...")), text, whole ? "" : "...");
    arena_free(&scratch);
}

void cli_progress(const char *format, ...) {
    if (progress_hidden || !is_terminal(STDERR_FILENO))
        return;
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = unicode_printable(&scratch, arena_vformat(&scratch, format, arguments));
    va_end(arguments);
    // A line that wrapped could not be replaced.
    size_t length = fitting_length(text, terminal_width(STDERR_FILENO) - 1);
    fflush(stdout);
    fprintf(stderr, "\r%.*s\033[K", (int)length, text);
    progress_shown = true;
    arena_free(&scratch);
}

void cli_print_verdict(Verdict verdict, int width) {
    cli_progress_end();
    const char *plain = getenv("NO_COLOR");
    int status = verdict_exit_status(verdict);
    if (is_terminal(STDOUT_FILENO) && !(plain && *plain))
        printf("\033[%sm%-*s\033[0m",
               status == 0                ? "32"
               : status == EXIT_UNDECIDED ? "33"
                                          : "1;31",
               width, verdict_word(verdict));
    else
        printf("%-*s", width, verdict_word(verdict));
}

void cli_print_strict_only(const Cli *cli, const char *folder) {
    Strings signatures = cli_strict_only(cli, folder);
    for (uint32_t i = 0; i < signatures.count; i++)
        cli_print("stored, and a finding only under --strict: %s\n", signatures.items[i]);
}

void cli_json_string(json_t *object, const char *key, const char *value) {
    if (!value)
        return;
    Arena scratch = {0};
    json_object_set_new(object, key, json_string(unicode_valid(&scratch, value)));
    arena_free(&scratch);
}

json_t *cli_declined_json(const char *signature, const char *message) {
    json_t *object = json_object();
    cli_json_string(object, "signature", signature);
    cli_json_string(object, "message", message);
    return object;
}

void cli_json_print(json_t *object) {
    cli_progress_end();
    json_dumpf(object, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    putchar('\n');
    fflush(stdout);
    json_decref(object);
}

// What the subcommands share: flags, help, messages and JSON. To add one, write cli/NAME.c and add a row to COMMANDS.
#pragma once

#include "worker/module_file.h"
#include "worker/worker.h"

#include <jansson.h>
#include <signal.h>
#include <stdio.h>

// X(name, summary): `int command_NAME(Cli *cli)` returns the exit status.
#define COMMANDS(X)                                                      \
    X(check, "judge translations of modules")                            \
    X(translate, "print the MSL for a module")                           \
    X(reduce, "make a failing module small")                             \
    X(triage, "turn a pile of failing modules into a few findings")      \
    X(report, "write findings as HTML, Markdown or SARIF")               \
    X(bisect, "find the commit that brought a fault, or mended it")      \
    X(retest, "try a fix on a campaign's findings and corpus")           \
    X(fuzz, "search for mistranslations, and reduce them")               \
    X(confirm, "run a module and its MSL for real, to test the verdict") \
    X(cflags, "print flags for instrumenting your own translator")

enum { EXIT_FINDING = 1, EXIT_USAGE = 2, EXIT_UNDECIDED = 125, EXIT_INTERRUPTED = 130 };

typedef struct {
    Arena *arena; // lasts as long as the command
    const char *command;
    Strings words; // those after the command's name

    // Filled in by cli_parse().
    Strings inputs;
    Strings rest;           // after "--", with TAKES_REST
    Strings translators;    // each --translator; never empty
    const char *translator; // the first of them
    double timeout;
    Options options;
    bool has_option_words; // a translation option was given, if only --msl
    LoadSettings load;
    const char *entry;
    const char *metal;
    Strings bindings;
    bool strict;
    double solver_seconds;
    bool json;
} Cli;

#define X(name, summary) int command_##name(Cli *cli);
COMMANDS(X)
#undef X

// Groups of flags that mean the same to every command.
enum {
    TAKES_TRANSLATOR = 1 << 0,  // --translator once, --timeout and the translation options
    TAKES_TRANSLATORS = 1 << 1, // the same, and --translator may be repeated
    TAKES_MODULES = 1 << 2,     // --entry, --stage, --optimize
    TAKES_METAL = 1 << 3,       // --metal, --bind
    TAKES_STRICT = 1 << 4,
    TAKES_SOLVER = 1 << 5, // --solver-time
    TAKES_JSON = 1 << 6,
    TAKES_REST = 1 << 7, // the words after "--" go to `rest`, not to `inputs`
};

// Exactly one of the pointers is set. `--flag=value` is read as `--flag value`.
typedef struct {
    const char *name;
    const char *value; // its placeholder in the help; NULL for a switch
    const char *help;
    bool *on;
    const char **string;
    Strings *strings; // may be repeated
    uint64_t *number;
    double *seconds;     // "90", "1.5", "90s", "5m", "2h"
    const char *alias;   // "-o"; may be NULL
    const char *choices; // for `string`: "html|markdown|sarif"; may be NULL
    bool reads;          // its value names an input: a file, a folder or a translator
    bool writes;         // its value names a file that the command replaces
    bool writes_module;  // with a module
} Flag;

typedef Vector(Flag) Flags;

#define ANY_NUMBER UINT32_MAX

typedef struct {
    const char *synopsis;    // after "mslfuzz COMMAND "
    const char *description; // whole lines
    const char *examples;    // whole lines, indented by two
    unsigned takes;
    uint32_t least_inputs, most_inputs;
    const Flag *flags; // ended by one with no name; may be NULL
} Usage;

// Reads the command line. It prints the help and exits on --help, and exits through cli_fail() on a mistake.
void cli_parse(Cli *cli, const Usage *usage);
// Fails the command if a flag that writes names an input, or what another such flag does.
void cli_protect_inputs(const Cli *cli, Flags flags);
// " (did you mean NAME?)" if one of the names is close to the word, else "".
const char *cli_suggestion(Arena *arena, const char *word, Strings names);

// These pass their text through unicode_printable(), so anything from a user's file is safe in them.
void cli_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
// "mslfuzz: MESSAGE" and a line end, on standard error.
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
// The same, and exits with EXIT_USAGE.
_Noreturn void cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
// As much of the text as fits on a line of standard output beside `taken` other columns.
void cli_print_to_fit(const char *text, size_t taken);
// A line on standard error that the next one, or any other output, replaces. Only on a terminal.
void cli_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
void cli_progress_end(void);
// In a copy of the process, which is to leave that line to the original.
void cli_progress_hide(void);
// The verdict's word on standard output, coloured on a terminal and padded to `width`.
void cli_print_verdict(Verdict verdict, int width);

// Sets a string member, unless `value` is NULL. Bytes that are not UTF-8 are spelled out.
void cli_json_string(json_t *object, const char *key, const char *value);
// An element of `now_declined`: a stored finding or known fault whose repro the translator now refuses.
json_t *cli_declined_json(const char *signature, const char *message);
// Prints the object on one line and releases it.
void cli_json_print(json_t *object);

// Each of these fails the command if it cannot do its job.
Worker *cli_worker(const Cli *cli, const char *spec);
// The files among the inputs and the modules below the folders among them; at least one.
Strings cli_module_paths(const Cli *cli);
// A valid module in which `cli->entry`, which this may set, picks one entry point.
SpirvModule *cli_module(Cli *cli, const char *path);
// All that the shared flags say, with the text of --metal, for any module.
JudgeRequest cli_request(const Cli *cli);
// The MSL in a file; NULL if it holds none.
const char *cli_read_metal(Arena *arena, const char *path, Error *error);

// Makes the module carry the options in force: its own, and the flags over them.
bool cli_carry_options(const Cli *cli, SpirvModule *module, Error *error);
// The signatures of the folder's findings that this run leaves alone for lack of --strict.
Strings cli_strict_only(const Cli *cli, const char *folder);
// The records of the folder's findings that this run counts, in order of rank. The caller releases them.
json_t *cli_ranked_findings(const Cli *cli, const char *folder);
// The first few of them, in two lines each.
void cli_print_findings(const Cli *cli, const char *folder);
// Adds what sets a finding's rank to its object.
void cli_json_rank(json_t *object, const json_t *record);
// The value of --jobs, with 0 for one on each core.
uint32_t cli_jobs(uint64_t asked);
// From now on Ctrl-C, SIGTERM and SIGHUP set the flag of cli_interrupted() to their number; a second one ends the
// process.
void cli_catch_interrupts(void);
const volatile sig_atomic_t *cli_interrupted(void);
// Says that the run was cut short, and when, and returns EXIT_INTERRUPTED.
int cli_report_interruption(const char *when);
// Of two exit statuses, the one that wins: a finding, then 2, then 125.
int cli_worse_status(int left, int right);

// One judged module, as `check` shows it.
typedef struct {
    const char *file;
    const SpirvModule *module; // NULL if it could not be read
    const char *entry;         // may be NULL
    const char *translator;    // its name; NULL for MSL made elsewhere
    const char *metal;         // the file of MSL made elsewhere, or NULL
    Judgement judgement;
    double seconds;
} Checked;

typedef struct {
    const char *file;
    const SpirvModule *module; // NULL if it could not be read
    SpirvInstructions entries; // those to judge
    const char *refusal;       // why nothing can be judged, or NULL
    Verdict verdict;           // of that refusal
    const char *metal;         // the file of its MSL, under --metal
    const char *msl;           // the text of that file, where --metal names a folder
} Loaded;

enum { VERDICT_COLUMN = 13 };

// cli_module_paths(), and only one if --metal names a file. It warns of MSL among them that is not judged.
Strings cli_judged_paths(const Cli *cli);
Loaded cli_load(const Cli *cli, Arena *arena, const char *path);
// A module with several entry points gets the verdict of its worst.
Checked cli_judge(const Cli *cli, Arena *arena, Worker *worker, JudgeRequest request, const Loaded *loaded);
// A line for each of cli_strict_only().
void cli_print_strict_only(const Cli *cli, const char *folder);
// The closing line of a run over many modules.
void cli_print_counts(uint32_t modules, double seconds, const uint32_t counts[VERDICT_COUNT]);

// One line on standard error, for a command whose only module is `invalid`.
void cli_show_invalid(const Checked *checked);
// The verdict, and for a finding the SPIR-V instruction, the MSL line, the witness, both outcomes and the cause.
void cli_show(Arena *arena, const Checked *checked);
// The object that --json prints; the caller may add to it.
json_t *cli_checked_json(Arena *arena, const Checked *checked);

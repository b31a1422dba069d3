// Reading a command line from tables of flags, and printing those tables as help.
#include "cli/cli.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { TAKES_ANY_TRANSLATOR = TAKES_TRANSLATOR | TAKES_TRANSLATORS, HELP_COLUMN = 26, HELP_WIDTH = 100 };

static Flags gather_flags(Cli *cli, const Usage *usage) {
    const struct {
        unsigned group;
        Flag flag;
    } shared[] = {
        {TAKES_ANY_TRANSLATOR,
         {"--translator", "SPEC",
          "spirv-cross (the default), spirv-cross:BUILD, lib:PATH, naga, naga:PATH, cmd:'PROGRAM {in} {args}', "
          "reference or "
          "reference:FAULT",
          .strings = &cli->translators, .reads = true}},
        {TAKES_ANY_TRANSLATOR,
         {"--timeout", "SECONDS", "the time that one translation may take (default 10)", .seconds = &cli->timeout}},
        {TAKES_METAL,
         {"--metal", "FILE|DIR",
          "use this MSL, made elsewhere, and no translator; of a folder, NAME.metal goes with NAME.spv",
          .string = &cli->metal, .reads = true}},
        {TAKES_METAL,
         {"--bind", "NAME=SET.BINDING",
          "say which descriptor an MSL argument is; may be repeated. NAME[N]=SET.BINDING says whose size its "
          "word N holds, and NAME=root that it is KosmicKrisp's root table",
          .strings = &cli->bindings}},
        {TAKES_MODULES, {"--entry", "NAME", "the entry point", .string = &cli->entry}},
        {TAKES_MODULES,
         {"--stage", "STAGE", "comp, frag, vert and so on: the stage of GLSL or HLSL, or of the entry point",
          .string = &cli->load.stage}},
        {TAKES_MODULES,
         {"-D", "NAME[=VALUE]", "define a macro for GLSL or HLSL; may be repeated", .strings = &cli->load.macros}},
        {TAKES_MODULES,
         {"-I", "DIR", "where GLSL or HLSL finds what it includes; may be repeated",
          .strings = &cli->load.include_folders}},
        {TAKES_MODULES, {"--optimize", NULL, "run spirv-opt -O on the module first", .on = &cli->load.optimize}},
        {TAKES_STRICT, {"--strict", NULL, "count notes as findings", .on = &cli->strict}},
        {TAKES_SOLVER,
         {"--solver-time", "SECONDS", "the solver's budget for one module", .seconds = &cli->solver_seconds}},
        {TAKES_JSON, {"--json", NULL, "print JSON, one object a line", .on = &cli->json}},
    };
    Flags flags = {0};
    for (const Flag *flag = usage->flags; flag && flag->name; flag++)
        vector_push(cli->arena, &flags, *flag);
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (usage->takes & shared[i].group)
            vector_push(cli->arena, &flags, shared[i].flag);
    return flags;
}

// Prints words from `column` on, going back to `margin` on each new line. A '~' is a space that does not break.
static void print_wrapped(const char *text, int column, int margin) {
    for (bool first = true; *text; first = false) {
        int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > HELP_WIDTH)
            column = printf("\n%*s", margin, "") - 1;
        else if (!first)
            column += printf(" ");
        for (int i = 0; i < length; i++)
            putchar(text[i] == '~' ? ' ' : text[i]);
        column += length;
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_help(const Cli *cli, const Usage *usage, Flags flags) {
    printf("Usage: mslfuzz %s %s\n\n%s\nFlags:\n", cli->command, usage->synopsis, usage->description);
    for (uint32_t i = 0; i < flags.count; i++) {
        const Flag *flag = &flags.items[i];
        int column = printf("  %s%s%s %s", flag->alias ? flag->alias : "", flag->alias ? ", " : "", flag->name,
                            flag->value ? flag->value : "");
        column += printf("%*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "");
        print_wrapped(flag->help, column, HELP_COLUMN);
    }
    if (usage->takes & TAKES_ANY_TRANSLATOR) {
        Text text = {cli->arena};
        for (Option option = 0; option < OPTION_COUNT; option++) {
            const char *values = options_value_names(option);
            text_format(&text, "%s%s%s", option ? ", " : "", options_flag(option), *values ? "~" : "");
            for (; *values; values++)
                text_append_span(&text, *values == ' ' ? "~" : values, 1);
        }
        printf("\nTranslation options, as the spirv-cross program spells them, and then naga's:\n  ");
        print_wrapped(text_string(&text), 2, 2);
    }
    if (usage->examples)
        printf("\nExamples:\n%s", usage->examples);
}

static uint32_t edit_distance(Arena *arena, const char *left, const char *right) {
    size_t length = strlen(right);
    uint32_t *row = arena_array(arena, uint32_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *left; left++) {
        uint32_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            uint32_t changed = diagonal + (*left != right[j - 1]),
                     gapped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = changed < gapped ? changed : gapped;
        }
    }
    return row[length];
}

const char *cli_suggestion(Arena *arena, const char *word, Strings names) {
    const char *closest = NULL;
    uint32_t best = strlen(word) > 3 ? 3 : 0;
    for (uint32_t i = 0; i < names.count; i++) {
        uint32_t distance = edit_distance(arena, word, names.items[i]);
        if (distance < best) {
            best = distance;
            closest = names.items[i];
        }
    }
    return closest ? arena_format(arena, " (did you mean %s?)", closest) : "";
}

static _Noreturn void fail_unknown(const Cli *cli, const Usage *usage, Flags flags, const char *word) {
    Strings names = {0};
    for (uint32_t i = 0; i < flags.count; i++)
        vector_push(cli->arena, &names, flags.items[i].name);
    for (Option option = 0; option < OPTION_COUNT && (usage->takes & TAKES_ANY_TRANSLATOR); option++)
        vector_push(cli->arena, &names, options_flag(option));
    cli_fail("unknown flag '%s'%s; see mslfuzz %s --help", word, cli_suggestion(cli->arena, word, names), cli->command);
}

static double parse_seconds(const char *name, const char *value) {
    char *unit;
    double number = strtod(value, &unit);
    double scale = !*unit || strcmp(unit, "s") == 0 ? 1
                   : strcmp(unit, "m") == 0         ? 60
                   : strcmp(unit, "h") == 0         ? 3600
                                                    : 0;
    if (unit == value || scale == 0 || !isfinite(number) || number < 0 || number * scale > 1e9)
        cli_fail("%s takes a time such as 30, 1.5, 5m or 2h, not '%s'", name, value);
    if (number == 0)
        cli_fail("%s takes a time of more than 0", name);
    return number * scale;
}

static uint64_t parse_number(const char *name, const char *value) {
    char *end;
    errno = 0;
    uint64_t number = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || errno)
        cli_fail("%s takes a whole number, not '%s'", name, value);
    return number;
}

static bool is_choice(Arena *arena, const char *choices, const char *value) {
    return !strchr(value, '|') && strstr(arena_format(arena, "|%s|", choices), arena_format(arena, "|%s|", value));
}

static void store(Cli *cli, const Flag *flag, const char *value) {
    if (flag->choices && !is_choice(cli->arena, flag->choices, value))
        cli_fail("%s takes %s, not '%s'", flag->name, flag->choices, value);
    if (!*value)
        cli_fail("%s needs a value that is not empty", flag->name);
    if (flag->string)
        *flag->string = value;
    else if (flag->strings)
        vector_push(cli->arena, flag->strings, value);
    else if (flag->number)
        *flag->number = parse_number(flag->name, value);
    else
        *flag->seconds = parse_seconds(flag->name, value);
}

// Reads the flag at the front of `words`, with the values that it wants. Returns how many words it took.
static int read_flag(Cli *cli, const Usage *usage, Flags flags, const char *const *words, uint32_t count) {
    const char *word = words[0], *next = count > 1 ? words[1] : NULL;
    for (uint32_t i = 0; i < flags.count; i++) {
        const Flag *flag = &flags.items[i];
        if (strcmp(word, flag->name) != 0 && !(flag->alias && strcmp(word, flag->alias) == 0))
            continue;
        if (flag->on) {
            *flag->on = true;
            return 1;
        }
        if (!next)
            cli_fail("%s needs a value: %s %s", word, word, flag->value);
        store(cli, flag, next);
        return 2;
    }
    Error error;
    int taken = usage->takes & TAKES_ANY_TRANSLATOR ? options_parse(&cli->options, words, count, &error) : 0;
    if (taken < 0)
        cli_fail("%s", error.message);
    if (taken == 0)
        fail_unknown(cli, usage, flags, word);
    cli->has_option_words = true;
    return taken;
}

static bool is_binding(const char *text) {
    static const char digits[] = "0123456789";
    const char *set = strchr(text, '=');
    if (!set || set++ == text)
        return false;
    if (strcmp(set, TARGET_ROOT_TABLE) == 0)
        return set[-2] != ']';
    const char *dot = set + strspn(set, digits);
    return dot > set && *dot == '.' && dot[1] && !dot[1 + strspn(dot + 1, digits)];
}

static void check_whole(Cli *cli, const Usage *usage) {
    if (cli->inputs.count < usage->least_inputs)
        cli_fail("%s needs an input: mslfuzz %s %s", cli->command, cli->command, usage->synopsis);
    if (cli->inputs.count > usage->most_inputs)
        cli_fail("unexpected argument '%s'; the usage is: mslfuzz %s %s", cli->inputs.items[usage->most_inputs],
                 cli->command, usage->synopsis);
    if (cli->translators.count > 1 && !(usage->takes & TAKES_TRANSLATORS))
        cli_fail("%s takes one --translator", cli->command);
    if (cli->translators.count && cli->metal)
        cli_fail("give --metal or --translator, not both");
    for (uint32_t i = 0; i < cli->bindings.count; i++)
        if (!is_binding(cli->bindings.items[i]))
            cli_fail("--bind takes NAME=SET.BINDING, as in counters=0.2, not '%s'", cli->bindings.items[i]);
    Error error;
    if (cli->load.stage && !spirv_stage_model(cli->load.stage, &(SpvExecutionModel){0}, &error))
        cli_fail("%s", error.message);
    uint32_t piped = cli->metal && strcmp(cli->metal, "-") == 0;
    for (uint32_t i = 0; i < cli->inputs.count; i++)
        piped += strcmp(cli->inputs.items[i], "-") == 0;
    if (piped > 1)
        cli_fail("standard input can be only one of the files");
}

// Each translator takes its own, but an option that none takes would be dropped unseen.
static void check_options(const Cli *cli) {
    for (Option option = 0; option < OPTION_COUNT && !cli->metal; option++) {
        bool is_taken = !options_given(&cli->options, option) || cli->options.from_preset[option];
        for (uint32_t i = 0; i < cli->translators.count; i++)
            is_taken |= translator_takes_option(cli->translators.items[i], option);
        if (!is_taken)
            cli_fail("%s is an option of %s, and not of the translator '%s'", options_flag(option),
                     options_belongs(option, DIALECT_NAGA) ? "naga" : "SPIRV-Cross", cli->translator);
    }
}

void cli_parse(Cli *cli, const Usage *usage) {
    Flags flags = gather_flags(cli, usage);
    Strings *after_dashes = NULL;
    for (uint32_t i = 0; i < cli->words.count; i++) {
        const char *word = cli->words.items[i], *equals = strchr(word, '=');
        if (after_dashes) {
            vector_push(cli->arena, after_dashes, word);
        } else if (strcmp(word, "--") == 0) {
            after_dashes = usage->takes & TAKES_REST ? &cli->rest : &cli->inputs;
        } else if (word[0] != '-' || !word[1]) {
            vector_push(cli->arena, &cli->inputs, word);
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(cli, usage, flags);
            exit(0);
        } else if ((usage->takes & TAKES_MODULES) && strchr("DI", word[1]) && word[2]) { // as compilers take them
            read_flag(cli, usage, flags, (const char *[]){arena_string(cli->arena, word, 2), word + 2}, 2);
        } else if (equals) {
            const char *name = arena_string(cli->arena, word, equals - word);
            if (read_flag(cli, usage, flags, (const char *[]){name, equals + 1}, 2) != 2)
                cli_fail("%s takes no value", name);
        } else {
            i += read_flag(cli, usage, flags, cli->words.items + i, cli->words.count - i) - 1;
        }
    }
    check_whole(cli, usage);
    if (cli->translators.count == 0)
        vector_push(cli->arena, &cli->translators, "spirv-cross");
    cli->translator = cli->translators.items[0];
    check_options(cli);
    cli_protect_inputs(cli, flags);
}

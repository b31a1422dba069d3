#include "triage/write_up.h"

#include "base/text.h"
#include "base/unicode.h"
#include "oracles/native/confirm.h"
#include "triage/glsl.h"
#include "triage/rank.h"
#include "triage/symptoms.h"
#include "worker/module_file.h"

void markdown_words(Text *text, const char *words) {
    for (const char *character = unicode_printable(text->arena, words); *character; character++) {
        if (strchr("\\`*_[]<>|&~$#!@", *character) || !strncmp(character, "://", 3))
            text_append(text, "\\");
        text_append_span(text, *character == '\n' ? " " : character, 1);
    }
}

static void append_paragraph(Text *text, const char *lead, const char *words) {
    if (!*words)
        return;
    text_append(text, lead);
    markdown_words(text, words);
    text_append(text, "\n\n");
}

// A code block, with a comment after line `marked` (from 1). The fence is longer than any run of backticks inside.
static void append_block(Text *text, const char *language, Strings lines, uint32_t marked, const char *comment) {
    size_t longest = 2;
    for (uint32_t i = 0; i < lines.count; i++)
        for (const char *run = lines.items[i]; (run = strchr(run, '`')); run += strspn(run, "`"))
            longest = strspn(run, "`") > longest ? strspn(run, "`") : longest;
    char *fence = memset(arena_alloc(text->arena, longest + 2), '`', longest + 1);
    text_format(text, "%s%s\n", fence, language);
    for (uint32_t i = 0; i < lines.count; i++)
        text_format(text, "%s%s\n", unicode_printable(text->arena, lines.items[i]), i + 1 == marked ? comment : "");
    text_format(text, "%s\n\n", fence);
}

static void append_list(Text *text, Strings items) {
    for (uint32_t i = 0; i < items.count; i++) {
        text_append(text, "- ");
        markdown_words(text, items.items[i]);
        text_append(text, i + 1 < items.count ? "\n" : "\n\n");
    }
}

void markdown_row(Text *text, const char *const *cells, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        text_append(text, "| ");
        markdown_words(text, cells[i]);
        text_append(text, " ");
    }
    text_append(text, "|\n");
}

const char *write_up_unmarked(const json_t *record) {
    bool has_instruction = record_number(record, "instruction"), has_line = record_number(record, "line");
    if (!*record_text(record, "msl"))
        return "No line is marked, since the translator printed no MSL.";
    if (has_instruction && has_line)
        return NULL;
    if (record_verdict(record) == VERDICT_ILL_FORMED)
        return has_line ? "No instruction is marked: the MSL breaks a rule by itself, whatever the module says."
                        : "No line is marked: the rule is about the MSL as a whole.";
    return has_instruction ? "No line of the MSL is marked: the fault is in what it lacks, or in no single statement."
           : has_line      ? "No instruction is marked: none corresponds to the marked line of the MSL."
                           : "No line is marked: the outcomes differ, and no single statement accounts for it.";
}

static void append_glsl(Text *text, const json_t *record, const char *heading) {
    if (!glsl_file(record))
        return;
    text_format(text,
                "%s From GLSL\n\nThis shader, `%s`, shows the same fault. Compile it with glslang%s. `mslfuzz check` "
                "takes the options from its first line.\n\n",
                heading, glsl_file(record),
                text_starts_with(record_text(record, "glsl"), MODULE_FILE_COMMENT " --optimize") ? " and `spirv-opt -O`"
                                                                                                 : "");
    append_block(text, "glsl", record_lines(text->arena, record_text(record, "glsl")), 0, "");
}

static void append_places(Text *text, const json_t *record, const char *heading) {
    const json_t *places = json_object_get(record, "where_to_look");
    Strings items = {0};
    for (size_t i = 0; i < json_array_size(places); i++) {
        const json_t *place = json_array_get(places, i);
        vector_push(text->arena, &items,
                    arena_format(text->arena, "%s (%s:%u)%s", record_text(place, "function"),
                                 record_text(place, "file"), record_number(place, "line"),
                                 json_is_true(json_object_get(place, "prints_line"))
                                     ? ", which prints part of the marked line"
                                     : ""));
    }
    if (items.count)
        text_format(text,
                    "%s Where to look\n\nA hint: functions with code that every failing variant runs, and few "
                    "passing modules do.\n\n",
                    heading);
    append_list(text, items);
}

static void append_reproduction(Text *text, const json_t *record, const char *heading) {
    Arena *arena = text->arena;
    text_format(text, "%s To reproduce\n\nSave this as `repro.spvasm`:\n\n", heading);
    append_block(text, "spirv", record_strings(arena, record, "listing"), record_number(record, "instruction"),
                 " ; <-- here");
    text_append(text, "Then run:\n\n");
    append_block(text, "sh", record_strings(arena, record, "commands"), 0, "");
    if (*record_text(record, "msl")) {
        uint32_t line = record_number(record, "line");
        text_format(text, "The last command prints this%s:\n\n",
                    line ? ", without the comment that marks the line" : "");
        append_block(text, "metal", record_lines(arena, record_text(record, "msl")), line, " // <-- here");
    }
    if (write_up_unmarked(record))
        append_paragraph(text, "", write_up_unmarked(record));
    if (*record_text(record, "log")) {
        text_append(text, "The translator printed:\n\n");
        append_block(text, "text", record_lines(arena, record_text(record, "log")), 0, "");
    }
}

static void append_interleaving(Text *text, const json_t *table) {
    Strings columns = record_strings(text->arena, table, "columns");
    if (!columns.count)
        return;
    append_paragraph(text, "**Who does what:** ", record_text(table, "caption"));
    markdown_row(text, columns.items, columns.count);
    for (uint32_t i = 0; i < columns.count; i++)
        text_append(text, i + 1 < columns.count ? "|---" : "|---|\n");
    const json_t *rows = json_object_get(table, "rows");
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (uint32_t i = 0; i < columns.count; i++) {
            const char *cell = json_string_value(json_array_get(json_array_get(rows, row), i));
            columns.items[i] = cell ? cell : "";
        }
        markdown_row(text, columns.items, columns.count);
    }
    text_append(text, "\n");
}

static void append_outcomes(Text *text, const json_t *record, const char *heading) {
    Strings witness = record_strings(text->arena, record, "witness");
    Strings assumes = record_strings(text->arena, record, "assumes");
    if (witness.count || *record_text(record, "expected") || assumes.count)
        text_format(text, "%s What happens\n\n", heading);
    if (witness.count)
        text_append(text, "With this input:\n\n");
    append_list(text, witness);
    append_paragraph(text, "**Expected:** ", record_text(record, "expected"));
    append_paragraph(text, "**Actual:** ", record_text(record, "actual"));
    append_interleaving(text, json_object_get(record, "interleaving"));
    if (assumes.count)
        text_append(text, "This rests on facts about Metal that are not verified:\n\n");
    append_list(text, assumes);
}

// 0 for the same fault, 1 for a proof, 2 for anything else.
static uint32_t column_of(const char *outcome) {
    return !strcmp(outcome, "fails") ? 0 : !strcmp(outcome, "equivalent") || !strcmp(outcome, "bounded") ? 1 : 2;
}

static void append_variants(Text *text, const json_t *record, const char *heading) {
    const json_t *axes = json_object_get(record, "variants");
    if (!json_array_size(axes))
        return;
    text_format(text,
                "%s What else fails\n\nVariants of this repro, with one thing changed at a time. A proof is of that "
                "variant alone: another module may show the fault with the same opcode, image or version.\n\n"
                "| Change | Variant fails the same way | Variant proved right | Nearest proved variant | Otherwise |\n"
                "|---|---|---|---|---|\n",
                heading);
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const json_t *axis = json_array_get(axes, i), *results = json_object_get(axis, "results");
        Text lists[3] = {{text->arena}, {text->arena}, {text->arena}};
        for (size_t j = 0; j < json_array_size(results); j++) {
            const char *outcome = record_text(json_array_get(results, j), "outcome");
            Text *list = &lists[column_of(outcome)];
            text_format(list, "%s%s", list->length ? ", " : "", record_text(json_array_get(results, j), "name"));
            if (column_of(outcome) == 2)
                text_format(list, " (%s)", outcome);
        }
        const char *cells[] = {record_text(axis, "axis"), text_string(&lists[0]), text_string(&lists[1]),
                               record_text(axis, "nearest"), text_string(&lists[2])};
        markdown_row(text, cells, COUNT_OF(cells));
    }
    text_append(text, "\n");
}

static void append_symptoms(Text *text, const json_t *record, const char *heading) {
    Strings items = {0};
    for (uint32_t i = 0; i < symptoms_count(record); i++)
        vector_push(text->arena, &items,
                    arena_format(text->arena, "%s: %s", symptoms_path(text->arena, record, i),
                                 record_text(symptoms_get(record, i), "title")));
    if (items.count)
        text_format(text,
                    "%s Other symptoms\n\nThese repros fail in other ways. They are filed here because each, made "
                    "plainer, gets the same signature. That does not show that one fix mends them all:\n\n",
                    heading);
    append_list(text, items);
}

static void append_builds(Text *text, const json_t *record, const char *heading) {
    const json_t *builds = json_object_get(record, "builds");
    if (json_array_size(builds) < 2)
        return;
    text_format(text, "%s Builds\n\n| Translator | This module |\n|---|---|\n", heading);
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *build = json_array_get(builds, i);
        markdown_row(text, (const char *[]){record_text(build, "name"), record_text(build, "outcome")}, 2);
    }
    text_append(text, "\n");
}

static void append_reference(Text *text, const json_t *record, const char *heading) {
    const char *verdict = record_text(record, "reference_verdict");
    if (!*verdict)
        return;
    text_format(text, "%s A right translation\n\n", heading);
    if (*record_text(record, "reference_msl")) {
        text_format(text, "From mslfuzz's reference translator, and proved equivalent to the module%s:\n\n",
                    strcmp(verdict, "bounded") ? "" : " up to a bound on loops and sizes");
        append_block(text, "metal", record_lines(text->arena, record_text(record, "reference_msl")), 0, "");
    } else {
        append_paragraph(text, "mslfuzz's reference translator has no proved one: ",
                         arena_format(text->arena, "%s (%s)", record_text(record, "reference_message"), verdict));
    }
}

static void append_evidence(Text *text, const json_t *record, const char *heading) {
    text_format(text, "%s How this was found\n\nFound and reduced from %u instructions to %u by mslfuzz %s.", heading,
                record_number(record, "original_instructions"), record_number(record, "instructions"), MSLFUZZ_VERSION);
    append_paragraph(text, " Its signature is ", record_text(record, "signature"));
    if (*record_text(record, "execution_message")) {
        append_paragraph(text, "Real execution: ",
                         arena_format(text->arena, "%s: %s", record_text(record, "execution"),
                                      record_text(record, "execution_message")));
        if (strcmp(record_text(record, "execution"), "not-run") != 0)
            text_append(text, CONFIRM_CAVEAT "\n\n");
    } else {
        text_append(text, "Real execution: not-run. Run `mslfuzz confirm repro.spv` for it.\n\n");
    }
    const json_t *metal = json_object_get(record, "metal_compiler");
    if (metal)
        append_paragraph(text, "The user's Metal compiler: ",
                         arena_format(text->arena, "%s%s%s", record_text(metal, "answer"),
                                      *record_text(metal, "message") ? ": " : "", record_text(metal, "message")));
    append_paragraph(text, "No GLSL was found: ", record_text(record, "glsl_message"));
    if (*record_text(record, "amber"))
        text_append(text, "`repro.amber` checks the witness on a Mac, through Amber and MoltenVK.\n\n");
    append_paragraph(text, "There is no Amber script: ", record_text(record, "amber_message"));
}

static void append_commit(Text *text, const char *lead, const json_t *commit) {
    if (commit)
        append_paragraph(text, lead,
                         arena_format(text->arena, "%s (%s), \"%s\": %s before it, %s with it",
                                      record_text(commit, "commit"), record_text(commit, "date"),
                                      record_text(commit, "subject"), record_text(commit, "before"),
                                      record_text(commit, "after")));
}

const char *write_up_status(const json_t *record) {
    const char *status = record_text(record, "status");
    return !strcmp(status, "fixed") && json_object_get(record, "declined") ? "declined" : status;
}

void write_up_append(Text *text, const json_t *record, const char *heading) {
    append_paragraph(text, arena_format(text->arena, "%s ", heading + 1), record_text(record, "title"));
    append_paragraph(text, "**Translator:** ", record_text(record, "translator"));
    if (*record_text(record, "tracker"))
        text_format(text, "**Report to:** <%s>\n\n", record_text(record, "tracker"));
    if (!strcmp(write_up_status(record), "declined"))
        append_paragraph(
            text, "**Now declined, and so not shown to be mended, by:** ",
            arena_format(text->arena, "%s: %s", record_text(record, "fixed_in"), record_text(record, "declined")));
    if (!strcmp(write_up_status(record), "fixed"))
        append_paragraph(text, "**No longer fails with:** ", record_text(record, "fixed_in"));
    if (!strcmp(record_text(record, "status"), "undecided"))
        append_paragraph(text, "**Neither found nor proved mended with:** ", record_text(record, "undecided_in"));
    append_commit(text, "**Brought by:** ", json_object_get(record, "brought_by"));
    append_commit(text, "**Gone since:** ", json_object_get(record, "mended_by"));
    if (rank_is_regression(record))
        text_append(text, "**A regression:** an earlier translator got this right.\n\n");
    const json_t *rows = json_object_get(record, "catalogue");
    for (size_t i = 0; i < json_array_size(rows); i++)
        append_paragraph(text, "**In mslfuzz's catalogue, by its signature:** ",
                         arena_format(text->arena, "%s. %s", record_text(json_array_get(rows, i), "row"),
                                      record_text(json_array_get(rows, i), "summary")));
    if (record_is_note(record))
        text_append(text, "**A finding only under `--strict`.** Runs without that flag do not replay or count it.\n\n");
    if (!json_is_true(json_object_get(record, "reduced")))
        text_append(text, "**The reduction was cut short**, so the module may still hold names and code that the fault "
                          "does not need. The next run on this folder finishes it.\n\n");
    append_paragraph(text, "**Cause:** ", record_text(record, *record_text(record, "why") ? "why" : "message"));
    append_reproduction(text, record, heading);
    append_outcomes(text, record, heading);
    append_glsl(text, record, heading);
    append_places(text, record, heading);
    append_variants(text, record, heading);
    append_symptoms(text, record, heading);
    append_builds(text, record, heading);
    append_reference(text, record, heading);
    append_evidence(text, record, heading);
}

const char *markdown_finish(Text *text) {
    return arena_string(text->arena, text->characters, text->length - 1);
}

const char *write_up(Arena *arena, const json_t *record) {
    Text text = {arena};
    write_up_append(&text, record, "##");
    return markdown_finish(&text);
}

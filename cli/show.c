// One judged module, for people and as JSON.
#include "cli/cli.h"

#include "base/text.h"
#include "base/unicode.h"
#include "spirv/tools.h"
#include "triage/record.h"

enum { LABEL_WIDTH = 10, MARGIN = LABEL_WIDTH + 2, PROSE_WIDTH = 100, EXCERPT_WIDTH = 200 };

static const char *const step_words[] = {
    [STEP_FRONT_END] = "front-end", [STEP_TERMS] = "terms", [STEP_CONCRETE] = "concrete", [STEP_SOLVER] = "solver"};

// NULL if there is no such line.
static const char *msl_line(Arena *arena, const char *msl, uint32_t number) {
    if (!msl || number == 0)
        return NULL;
    while (--number) {
        msl = strchr(msl, '\n');
        if (!msl++)
            return NULL;
    }
    return arena_string(arena, msl, strcspn(msl, "\n"));
}

static const char *instruction_text(Arena *arena, const Checked *checked) {
    uint32_t position = checked->judgement.result.instruction;
    if (!checked->module || position == 0 || position > checked->module->instructions.count)
        return NULL;
    return spirv_listing(arena, checked->module).items[position - 1];
}

// Each line of the text, the first behind the label. Prose is wrapped; code is not.
static void print_field(const char *label, const char *text, bool is_prose) {
    for (; text && *text; label = "") {
        int length = (int)strcspn(text, "\n");
        if (is_prose && length > PROSE_WIDTH - MARGIN) {
            const char *space = memrchr(text, ' ', PROSE_WIDTH - MARGIN);
            length = space && space > text ? (int)(space - text) : length;
        }
        cli_print("  %-*s%.*s\n", LABEL_WIDTH, label, length, text);
        text += length + (text[length] != '\0');
    }
}

static void print_list(const char *label, Strings lines, bool is_prose) {
    for (uint32_t i = 0; i < lines.count; i++)
        print_field(i ? "" : label, lines.items[i], is_prose);
}

static void print_msl(Arena *arena, const Judgement *judgement) {
    const OracleResult *result = &judgement->result;
    const char *line = msl_line(arena, judgement->msl, result->line);
    if (!line)
        return;
    size_t length = strlen(line), start = strspn(line, " \t"), caret = result->column - 1;
    bool has_caret = result->column && caret >= start && caret <= length;
    const char *prefix = arena_format(arena, "%u | ", result->line);
    if (has_caret && caret > start + EXCERPT_WIDTH * 3 / 4 && length > start + EXCERPT_WIDTH) {
        start = caret - EXCERPT_WIDTH / 2;
        prefix = arena_format(arena, "%s...", prefix);
    }
    print_field("MSL",
                arena_format(arena, "%s%.*s%s", prefix, EXCERPT_WIDTH, line + start,
                             length - start > EXCERPT_WIDTH ? "..." : ""),
                false);
    if (!has_caret)
        return;
    Text under = {arena};
    text_format(&under, "%*s", (int)strlen(prefix), "");
    for (const char *shown = unicode_printable(arena, arena_string(arena, line + start, caret - start)); *shown;
         shown++)
        if ((*shown & 0xc0) != 0x80)
            text_append(&under, *shown == '\t' ? "\t" : " ");
    text_append(&under, "^");
    print_field("", text_string(&under), false);
}

// Each column is as wide as its longest text, or its share of the line; a longer text goes on below.
static void print_interleaving(Arena *arena, const Interleaving *table) {
    enum { GAP = 3 };
    uint32_t count = table->columns.count, *widths = arena_array(arena, uint32_t, count);
    if (!table->caption || !count)
        return;
    Strings cells = {0};
    for (uint32_t i = 0; i < count + table->cells.count / count * count; i++) {
        vector_push(arena, &cells,
                    unicode_printable(arena, i < count ? table->columns.items[i] : table->cells.items[i - count]));
        uint32_t length = strlen(cells.items[i]), share = (PROSE_WIDTH - MARGIN + GAP) / count - GAP;
        length = length < share ? length : share;
        widths[i % count] = length > widths[i % count] ? length : widths[i % count];
    }
    print_field("run", table->caption, true);
    for (const char **row = cells.items; row < vector_end(&cells);) {
        Text line = {arena};
        bool goes_on = false;
        for (uint32_t i = 0; i < count; i++) {
            int length = (int)strlen(row[i]);
            if (length > (int)widths[i]) {
                const char *space = memrchr(row[i], ' ', widths[i] + 1);
                length = space ? (int)(space - row[i]) : (int)strcspn(row[i], " ");
            }
            text_format(&line, "%s%-*.*s", i ? " | " : "", i + 1 < count ? (int)widths[i] : 0, length, row[i]);
            row[i] += length + (row[i][length] == ' ');
            goes_on |= *row[i] != '\0';
        }
        line.length -= line.length && line.characters[line.length - 1] == ' ';
        print_field("", arena_string(arena, line.characters, line.length), false);
        row += goes_on ? 0 : count;
    }
}

static void print_origin(Arena *arena, const Checked *checked) {
    const char *origin = checked->metal ? checked->metal : checked->translator;
    if (origin && checked->module && checked->judgement.result.verdict != VERDICT_INVALID)
        print_field(checked->metal ? "judged" : "from",
                    arena_format(arena, "%s, with %s", origin, options_string(arena, &checked->judgement.options)),
                    true);
}

void cli_show_invalid(const Checked *checked) {
    cli_warn("%s: invalid: %s", checked->file, checked->judgement.result.message);
}

void cli_show(Arena *arena, const Checked *checked) {
    const OracleResult *result = &checked->judgement.result;
    cli_print("%s%s%s: ", checked->file, checked->entry ? ", entry point " : "", checked->entry ? checked->entry : "");
    cli_print_verdict(result->verdict, 0);
    if (result->kind)
        cli_print(" (%s)", result->kind);
    cli_print("%s%s\n", result->message ? ": " : "", result->message ? result->message : "");

    print_field("SPIR-V", instruction_text(arena, checked), false);
    print_msl(arena, &checked->judgement);
    if (result->witness)
        print_list("witness", result->witness->lines, false);
    print_field("expected", result->expected, false);
    print_field("actual", result->actual, false);
    print_interleaving(arena, &result->interleaving);
    print_field("why", result->why, true);
    print_field("log", checked->judgement.log, false);
    print_list("assumes", result->assumes, true);
    for (uint32_t i = 0; i < result->notes.count; i++) {
        const Note *note = &result->notes.items[i];
        const char *place = note->line ? arena_format(arena, ", line %u", note->line) : "";
        print_field("note", arena_format(arena, "%s%s: %s", note->name, place, note->message), true);
    }
    print_origin(arena, checked);
}

static void set_number(json_t *object, const char *key, uint32_t number) {
    if (number)
        json_object_set_new(object, key, json_integer(number));
}

json_t *cli_checked_json(Arena *arena, const Checked *checked) {
    const Judgement *judgement = &checked->judgement;
    const OracleResult *result = &judgement->result;
    const char *const strings[][2] = {
        {"instruction", instruction_text(arena, checked)},
        {"msl", msl_line(arena, judgement->msl, result->line)},
        {"log", judgement->log},
        {"entry", checked->entry},
        {"translator", checked->translator},
        {"metal", checked->metal},
        {"options", options_string(arena, &judgement->options)},
        {"step", (size_t)result->step < COUNT_OF(step_words) && judgement->msl ? step_words[result->step] : NULL},
    };
    json_t *object = json_object(), *notes = json_array();
    cli_json_string(object, "file", checked->file);
    record_set_result(arena, object, result);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        cli_json_string(object, strings[i][0], strings[i][1]);
    set_number(object, "line", result->line);
    set_number(object, "column", result->column);
    if (result->witness)
        json_object_set_new(object, "witness", record_array(arena, result->witness->lines));
    for (uint32_t i = 0; i < result->notes.count; i++) {
        json_t *note = json_object();
        cli_json_string(note, "name", result->notes.items[i].name);
        cli_json_string(note, "message", result->notes.items[i].message);
        set_number(note, "line", result->notes.items[i].line);
        json_array_append_new(notes, note);
    }
    json_object_set_new(object, "notes", notes);
    json_object_set_new(object, "seconds", json_real(checked->seconds));
    return object;
}

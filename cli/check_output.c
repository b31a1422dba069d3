#include "cli/check_output.h"

static const OracleResult *result_of(const Standing *standing) {
    return &standing->checked.judgement.result;
}

static const char *explanation(const Standing *standing) {
    const OracleResult *result = result_of(standing);
    return result->verdict != VERDICT_EQUIVALENT && !standing->is_skipped ? result->message : NULL;
}

static void print_verdict(const Standing *standing, int width) {
    if (standing->is_skipped)
        cli_print("%-*s", width, gate_change_word(BASELINE_UNCHANGED));
    else
        cli_print_verdict(result_of(standing)->verdict, width);
}

static const char *remark_of(Arena *arena, const Standing *standing) {
    if (standing->change <= BASELINE_UNCHANGED)
        return standing->remark;
    const OracleResult *before = &standing->before.judgement.result;
    return arena_format(arena, "%s; the baseline's is %s%s%s%s%s", gate_change_word(standing->change),
                        verdict_word(before->verdict), before->key.text ? " as " : "",
                        before->key.text ? before->key.text : "", standing->remark ? "; " : "",
                        standing->remark ? standing->remark : "");
}

static void print_line(Arena *arena, const Standing *standing) {
    const char *why = explanation(standing), *remark = remark_of(arena, standing);
    print_verdict(standing, VERDICT_COLUMN);
    cli_print("%s%s%s%s\n", standing->checked.file, why ? ": " : "", why ? why : "",
              remark ? arena_format(arena, " (%s)", remark) : "");
}

static void print_difference(Arena *arena, const Standing *standing) {
    const char *difference = gate_difference(arena, standing);
    for (size_t length; difference && *difference; difference += length + (difference[length] == '\n')) {
        length = strcspn(difference, "\n");
        cli_print("  %.*s\n", (int)length, difference);
    }
}

static void print_in_full(Arena *arena, const Standing *standing) {
    if (standing->is_skipped) {
        cli_print("%s: unchanged: the MSL is the baseline's\n", standing->checked.file);
        return;
    }
    cli_show(arena, &standing->checked);
    if (remark_of(arena, standing))
        cli_print("  gate      %s\n", remark_of(arena, standing));
    print_difference(arena, standing);
}

static bool is_repeat(const Standing *standings, uint32_t index) {
    const OracleResult *result = result_of(&standings[index]);
    for (uint32_t i = 0; i < index; i++)
        if (result_of(&standings[i])->verdict == result->verdict && standings[i].change == standings[index].change &&
            fault_key_equal(result_of(&standings[i])->key, result->key))
            return true;
    return false;
}

static bool fails_comparison(const Standing *standing) {
    return standing->change > BASELINE_UNCHANGED && standing->status;
}

static bool deserves_detail(const Standing *standings, uint32_t index) {
    return (verdict_is_finding(result_of(&standings[index])->verdict) ||
            standings[index].change > BASELINE_UNCHANGED) &&
           !is_repeat(standings, index);
}

static void print_legend(const Layout *layout) {
    for (uint32_t i = 0; layout->names.count > 1 && i < layout->names.count; i++) {
        const char *spec = layout->cli->translators.items[i], *name = layout->names.items[i];
        cli_print("[%u] %s%s%s\n", i + 1, spec, strcmp(spec, name) != 0 ? ": " : "",
                  strcmp(spec, name) != 0 ? name : "");
    }
    cli_print("%s", layout->names.count > 1 ? "\n" : "");
}

// A single module has a row for each column, with room for the message; then each distinct finding in full.
// Two findings of one verdict may be different faults, so a table of translators says where the key is the same.
static void print_shared_faults(const Layout *layout, Arena *arena, const Standing *standings) {
    const Column *columns = layout->columns.items;
    for (uint32_t first = 0; first < layout->columns.count; first++) {
        FaultKey key = result_of(&standings[first])->key;
        Text titles = {arena};
        bool is_first = key.category != FAULT_NONE, is_shared = false;
        for (uint32_t i = 0; is_first && i < layout->columns.count; i++) {
            if (!fault_key_equal(key, result_of(&standings[i])->key))
                continue;
            is_first = i >= first;
            is_shared |= columns[i].translator != columns[first].translator;
            text_format(&titles, "%s%s", titles.length ? ", " : "", columns[i].title);
        }
        if (is_first && is_shared)
            cli_print("  shared by %s: %s\n", text_string(&titles), key.text);
    }
}

static void print_sweep(const Layout *layout, Arena *arena, const Standing *standings) {
    print_legend(layout);
    int width = 0;
    for (uint32_t i = 0; i < layout->columns.count; i++)
        if ((int)strlen(layout->columns.items[i].title) > width)
            width = (int)strlen(layout->columns.items[i].title);
    for (uint32_t i = 0; i < layout->columns.count; i++) {
        const char *why = explanation(&standings[i]);
        cli_print("%-*s  ", width, layout->columns.items[i].title);
        print_verdict(&standings[i], why ? VERDICT_COLUMN : 0);
        cli_print("%s\n", why ? why : "");
    }
    print_shared_faults(layout, arena, standings);
    for (uint32_t i = 0; i < layout->columns.count; i++) {
        if (deserves_detail(standings, i)) {
            cli_print("\n");
            print_in_full(arena, &standings[i]);
        }
    }
}

void check_print_head(const Layout *layout) {
    if (layout->is_alone || layout->cli->json || layout->columns.count == 1)
        return;
    print_legend(layout);
    for (uint32_t i = 0; i < layout->columns.count; i++)
        cli_print("%-*s", VERDICT_COLUMN, layout->columns.items[i].title);
    cli_print("module\n");
}

static void print_row(const Layout *layout, const Standing *standings) {
    for (uint32_t i = 0; i < layout->columns.count; i++)
        print_verdict(&standings[i], VERDICT_COLUMN);
    bool is_invalid = result_of(standings)->verdict == VERDICT_INVALID;
    cli_print("%s%s%s\n", standings->checked.file, is_invalid ? ": " : "",
              is_invalid ? result_of(standings)->message : "");
}

static void print_among_many(const Layout *layout, Arena *arena, const Standing *standings) {
    bool is_news = layout->verbose;
    for (uint32_t i = 0; i < layout->columns.count; i++)
        is_news |= !standings[i].is_skipped;
    if (is_news && layout->columns.count > 1)
        print_row(layout, standings);
    else if (is_news)
        print_line(arena, standings);
    if (is_news)
        print_shared_faults(layout, arena, standings);
    for (uint32_t i = 0; i < layout->columns.count; i++) {
        if (layout->verbose && deserves_detail(standings, i)) {
            print_in_full(arena, &standings[i]);
            cli_print("\n");
        } else if (fails_comparison(&standings[i]) && !is_repeat(standings, i)) {
            if (layout->columns.count > 1)
                cli_print("  %s: %s\n", layout->columns.items[i].title, remark_of(arena, &standings[i]));
            print_difference(arena, &standings[i]);
        }
    }
}

json_t *check_json(const Layout *layout, Arena *arena, const Column *column, const Standing *standing) {
    const Cli *cli = layout->cli;
    json_t *object = cli_checked_json(arena, &standing->checked);
    cli_json_string(object, "spec", cli->metal ? NULL : cli->translators.items[column->translator]);
    cli_json_string(object, "change", gate_change_word(standing->change));
    cli_json_string(object, "remark", standing->remark);
    cli_json_string(object, "difference", gate_difference(arena, standing));
    json_object_set_new(object, "status", json_integer(standing->status));
    if (standing->is_known)
        json_object_set_new(object, "known", json_true());
    if (standing->change > BASELINE_UNCHANGED)
        json_object_set_new(object, "baseline", cli_checked_json(arena, &standing->before));
    if (standing->is_skipped) {
        cli_json_string(object, "verdict", gate_change_word(BASELINE_UNCHANGED));
        cli_json_string(object, "message", "the MSL is the baseline's, and was not judged");
        json_object_del(object, "step");
    }
    return object;
}

void check_print_module(const Layout *layout, Arena *arena, const Standing *standings) {
    if (layout->cli->json)
        for (uint32_t i = 0; i < layout->columns.count; i++)
            cli_json_print(check_json(layout, arena, &layout->columns.items[i], &standings[i]));
    else if (!layout->is_alone)
        print_among_many(layout, arena, standings);
    else if (result_of(standings)->verdict == VERDICT_INVALID)
        cli_show_invalid(&standings->checked);
    else if (layout->columns.count == 1)
        print_in_full(arena, standings);
    else
        print_sweep(layout, arena, standings);
}

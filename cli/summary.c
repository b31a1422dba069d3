// The findings of a folder as a short list, those that matter most first.
#include "cli/cli.h"

#include "base/text.h"
#include "triage/rank.h"
#include "triage/store.h"

enum { FINDINGS_SHOWN = 8, VERDICT_WIDTH = 12 };

json_t *cli_ranked_findings(const Cli *cli, const char *folder) {
    Error error;
    json_t *records = file_exists(store_folder(cli->arena, folder, "")) ? store_load(folder, &error) : json_array();
    if (!records)
        cli_fail("%s", error.message);
    for (size_t i = json_array_size(records); i-- > 0;)
        if (!record_fails(json_array_get(records, i)) || (record_is_note(json_array_get(records, i)) && !cli->strict))
            json_array_remove(records, i);
    rank_sort(records);
    return records;
}

void cli_json_rank(json_t *object, const json_t *record) {
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(record, "catalogue")); i++)
        json_array_append(rows, json_object_get(json_array_get(json_object_get(record, "catalogue"), i), "row"));
    json_object_update_new(object, json_pack("{sbsO*so}", "regression", rank_is_regression(record), "glsl_file",
                                             json_object_get(record, "glsl_file"), "catalogue", rows));
}

static void print_finding(Arena *arena, const char *folder, const json_t *record) {
    Strings marks = rank_marks(arena, record);
    Text line = {arena};
    for (uint32_t i = 0; i < marks.count; i++)
        text_format(&line, "(%s) ", marks.items[i]);
    text_append(&line, record_text(record, "title"));
    cli_print_verdict(record_verdict(record), VERDICT_WIDTH);
    cli_print_to_fit(text_string(&line), VERDICT_WIDTH);
    cli_print("\n%*s%s/report.md (%u instructions%s)\n", VERDICT_WIDTH, "",
              store_folder(arena, folder, record_text(record, "signature")), record_number(record, "instructions"),
              json_is_true(json_object_get(record, "reduced")) ? "" : ", cut short");
}

void cli_print_findings(const Cli *cli, const char *folder) {
    json_t *records = cli_ranked_findings(cli, folder);
    size_t count = json_array_size(records), listed = 0, with_glsl = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *record = json_array_get(records, i);
        if (i < FINDINGS_SHOWN)
            print_finding(cli->arena, folder, record);
        listed += json_array_size(json_object_get(record, "catalogue")) > 0;
        with_glsl += json_object_get(record, "glsl") != NULL;
    }
    if (count > FINDINGS_SHOWN)
        cli_print(
            "and %zu more, which `mslfuzz report %s --format list` gives. With GLSL: %zu. In the catalogue: %zu.\n",
            count - FINDINGS_SHOWN, folder, with_glsl, listed);
    json_decref(records);
}

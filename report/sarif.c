// SARIF 2.1.0, with what GitHub's code scanning asks for: a result for each finding that still fails, or for each
// checked module that does not pass.
#include "report/report.h"

#include "base/text.h"
#include "base/unicode.h"
#include "triage/store.h"
#include "triage/write_up.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

// Section 3.11: even in plain text, square brackets make links and braces make placeholders.
static json_t *message(Arena *arena, const char *words) {
    Text text = {arena};
    for (const char *character = unicode_printable(arena, words); *character; character++) {
        if (strchr("[]\\", *character))
            text_append(&text, "\\");
        if (strchr("{}", *character))
            text_append_span(&text, character, 1);
        text_append_span(&text, character, 1);
    }
    return json_pack("{ss}", "text", text_string(&text));
}

static json_t *location(Arena *arena, const char *path, uint32_t line) {
    Text uri = {arena};
    text_append(&uri, path[0] == '/' ? "file://" : "");
    for (const char *character = strncmp(path, "./", 2) ? path : path + 2; *character; character++) {
        bool plain = (isascii(*character) && isalnum(*character)) || strchr("/-._+", *character);
        text_format(&uri, plain ? "%c" : "%%%02X", (unsigned char)*character);
    }
    return json_pack("{s{s{ss}s{si}}}", "physicalLocation", "artifactLocation", "uri", text_string(&uri), "region",
                     "startLine", line ? line : 1);
}

// One result, and the words of its rule.
typedef struct {
    const char *rule, *summary, *cause;
    json_t *help;
    const char *level, *text;
    bool known;
    json_t *place, *properties;
    const char *identity; // stays the same from run to run
} Alert;

static json_t *new_run(void) {
    return json_pack("{s{s{sssss[]}}s[]}", "tool", "driver", "name", "mslfuzz", "version", MSLFUZZ_VERSION, "rules",
                     "results");
}

static void add_alert(Arena *arena, json_t *run, Alert alert) {
    json_t *rules = json_object_get(json_object_get(json_object_get(run, "tool"), "driver"), "rules");
    size_t index = 0;
    while (index < json_array_size(rules) && strcmp(record_text(json_array_get(rules, index), "id"), alert.rule) != 0)
        index++;
    if (index == json_array_size(rules))
        json_array_append_new(rules, json_pack("{sssososO}", "id", alert.rule, "shortDescription",
                                               message(arena, alert.summary), "fullDescription",
                                               message(arena, alert.cause), "help", alert.help));
    json_decref(alert.help);
    const char *fingerprint =
        arena_format(arena, "%016" PRIx64, (uint64_t)XXH3_64bits(alert.identity, strlen(alert.identity)));
    json_array_append_new(json_object_get(run, "results"),
                          json_pack("{sssIsssssos[o]s{ss}so}", "ruleId", alert.rule, "ruleIndex", (json_int_t)index,
                                    "level", alert.level, "baselineState", alert.known ? "unchanged" : "new", "message",
                                    message(arena, alert.text), "locations", alert.place, "partialFingerprints",
                                    "primaryLocationLineHash", fingerprint, "properties", alert.properties));
}

static const char *finish(Arena *arena, json_t *run) {
    json_t *log = json_pack("{sssss[o]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json", "version",
                            "2.1.0", "runs", run);
    const char *text = record_dump(arena, log);
    json_decref(log);
    return text;
}

static const char *cause_in(const json_t *record) {
    return record_text(record, *record_text(record, "why") ? "why" : "message");
}

const char *report_sarif(Arena *arena, const Report *report) {
    json_t *run = new_run();
    for (size_t i = 0; i < json_array_size(report->records); i++) {
        const json_t *record = json_array_get(report->records, i);
        if (!strcmp(record_text(record, "status"), "fixed"))
            continue;
        const char *signature = record_text(record, "signature"), *title = record_text(record, "title");
        bool known = !strcmp(record_text(record, "status"), "known"), has_msl = *record_text(record, "msl");
        const char *path = arena_format(arena, "%s/%s", store_folder(arena, report->folder, signature),
                                        has_msl ? "output.metal" : "repro.spvasm");
        json_t *help =
            message(arena, "report.md, in the finding's folder, has the module and the commands that show it.");
        record_set(arena, help, "markdown", write_up(arena, record));
        add_alert(arena, run,
                  (Alert){signature, title, cause_in(record), help, known ? "note" : "error", title, known,
                          location(arena, path, has_msl ? record_number(record, "line") : 1),
                          json_pack("{ssssss}", "verdict", record_text(record, "verdict"), "translator",
                                    record_text(record, "translator"), "execution", record_text(record, "execution")),
                          signature});
    }
    return finish(arena, run);
}

const char *report_checks_sarif(Arena *arena, const json_t *checks) {
    json_t *run = new_run();
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        uint32_t status = record_number(check, "status");
        bool has_key = json_object_get(check, "key");
        if (!status && !has_key)
            continue;
        const char *rule = record_text(check, has_key ? "key" : "verdict"), *file = record_text(check, "file");
        const char *summary = has_key ? record_text(check, "message") : arena_format(arena, "The verdict is %s", rule);
        add_alert(
            arena, run,
            (Alert){rule, summary, has_key ? cause_in(check) : summary,
                    message(arena, "Run `mslfuzz check` on the module alone to see the verdict in full."),
                    status == 1 ? "error"
                    : status    ? "warning"
                                : "note",
                    arena_format(arena, "%s\n%s", report_check_title(arena, check), report_check_details(arena, check)),
                    !status, location(arena, file, 1),
                    json_pack("{ssss}", "verdict", record_text(check, "verdict"), "translator",
                              record_text(check, "translator")),
                    arena_format(arena, "%s %s %s %s", file, rule, record_text(check, "options"),
                                 record_text(check, "spec"))});
    }
    return finish(arena, run);
}

// SARIF 2.1.0, with what GitHub's code scanning asks for: a rule and a result for each finding that still fails.
#include "triage/report.h"

#include "base/text.h"
#include "base/unicode.h"
#include "triage/store.h"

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

static json_t *location(Arena *arena, const char *folder, const char *name, uint32_t line) {
    Text uri = {arena};
    text_append(&uri, folder[0] == '/' ? "file://" : "");
    for (const char *character = strncmp(folder, "./", 2) ? folder : folder + 2; *character; character++) {
        bool plain = (isascii(*character) && isalnum(*character)) || strchr("/-._+", *character);
        text_format(&uri, plain ? "%c" : "%%%02X", (unsigned char)*character);
    }
    text_format(&uri, "/%s", name);
    return json_pack("{s{s{ss}s{si}}}", "physicalLocation", "artifactLocation", "uri", text_string(&uri), "region",
                     "startLine", line ? line : 1);
}

static json_t *rule(Arena *arena, const json_t *record) {
    const char *cause = record_text(record, *record_text(record, "why") ? "why" : "message");
    json_t *help = message(arena, "report.md, in the finding's folder, has the module and the commands that show it.");
    record_set(arena, help, "markdown", report_finding(arena, record));
    return json_pack("{sssososo}", "id", record_text(record, "signature"), "shortDescription",
                     message(arena, record_text(record, "title")), "fullDescription", message(arena, cause), "help",
                     help);
}

static json_t *result(Arena *arena, const char *out, const json_t *record, size_t rule_index) {
    const char *signature = record_text(record, "signature"), *folder = store_folder(arena, out, signature);
    bool known = !strcmp(record_text(record, "status"), "known");
    json_t *place = *record_text(record, "msl") ? location(arena, folder, "output.metal", record_number(record, "line"))
                                                : location(arena, folder, "repro.spvasm", 1);
    const char *fingerprint = arena_format(arena, "%016" PRIx64, (uint64_t)XXH3_64bits(signature, strlen(signature)));
    return json_pack("{sssIsssssos[o]s{ss}s{ssssss}}", "ruleId", signature, "ruleIndex", (json_int_t)rule_index,
                     "level", known ? "note" : "error", "baselineState", known ? "unchanged" : "new", "message",
                     message(arena, record_text(record, "title")), "locations", place, "partialFingerprints",
                     "primaryLocationLineHash", fingerprint, "properties", "verdict", record_text(record, "verdict"),
                     "translator", record_text(record, "translator"), "execution", record_text(record, "execution"));
}

const char *report_sarif(Arena *arena, const Report *report) {
    json_t *rules = json_array(), *results = json_array();
    for (size_t i = 0; i < json_array_size(report->records); i++) {
        const json_t *record = json_array_get(report->records, i);
        if (!strcmp(record_text(record, "status"), "fixed"))
            continue;
        json_array_append_new(results, result(arena, report->folder, record, json_array_size(rules)));
        json_array_append_new(rules, rule(arena, record));
    }
    json_t *log = json_pack("{sssss[{s{s{ssssso}}so}]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json",
                            "version", "2.1.0", "runs", "tool", "driver", "name", "mslfuzz", "version", MSLFUZZ_VERSION,
                            "rules", rules, "results", results);
    const char *text = record_dump(arena, log);
    json_decref(log);
    return text;
}

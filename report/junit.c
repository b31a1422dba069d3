// JUnit XML, in the form that CI systems share: testsuites, testsuite, testcase.
#include "report/report.h"

#include "base/text.h"
#include "base/unicode.h"

static const char *escaped(Arena *arena, const char *words) {
    Text text = {arena};
    for (const char *character = unicode_printable(arena, words); *character; character++) {
        if (strchr("<>&\"\n\t", *character))
            text_format(&text, "&#%d;", *character);
        else if (text_starts_with(character, "\uFFFE") || text_starts_with(character, "\uFFFF")) // not in XML
            text_format(&text, "\\uFFF%c", (character += 2)[0] == "\uFFFE"[2] ? 'E' : 'F');
        else
            text_append_span(&text, character, 1);
    }
    return text_string(&text);
}

// By exit status.
static const char *element_of(const json_t *check) {
    uint32_t status = record_number(check, "status");
    return status == 0 ? NULL : status == 1 ? "failure" : status == 2 ? "error" : "skipped";
}

static void append_case(Text *text, const json_t *check) {
    Arena *arena = text->arena;
    // Readers drop a case whose name repeats, so the name holds all that tells one from another.
    const char *name = arena_format(arena, "%s %s", record_text(check, "file"), record_text(check, "options"));
    const char *origin = record_text(check, json_object_get(check, "metal") ? "metal" : "spec");
    text_format(text, "    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\"", escaped(arena, origin),
                escaped(arena, name), json_number_value(json_object_get(check, "seconds")));
    const char *element = element_of(check);
    if (!element) {
        text_append(text, "/>\n");
        return;
    }
    text_format(text, ">\n      <%s type=\"%s\" message=\"%s\">%s</%s>\n    </testcase>\n", element,
                record_text(check, "verdict"), escaped(arena, report_check_title(arena, check)),
                escaped(arena, report_check_details(arena, check)), element);
}

const char *report_checks_junit(Arena *arena, const json_t *checks) {
    static const char *const elements[][2] = {{"failure", "failures"}, {"error", "errors"}, {"skipped", "skipped"}};
    Text text = {arena}, counts = {arena};
    text_format(&counts, "name=\"mslfuzz check\" tests=\"%zu\"", json_array_size(checks));
    for (size_t kind = 0; kind < COUNT_OF(elements); kind++) {
        uint32_t count = 0;
        for (size_t i = 0; i < json_array_size(checks); i++) {
            const char *element = element_of(json_array_get(checks, i));
            count += element && !strcmp(element, elements[kind][0]);
        }
        text_format(&counts, " %s=\"%u\"", elements[kind][1], count);
    }
    text_format(&text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n",
                text_string(&counts), text_string(&counts));
    for (size_t i = 0; i < json_array_size(checks); i++)
        append_case(&text, json_array_get(checks, i));
    text_append(&text, "  </testsuite>\n</testsuites>\n");
    return text_string(&text);
}

const char *report_check_title(Arena *arena, const json_t *check) {
    const char *before = record_text(json_object_get(check, "baseline"), "verdict");
    return arena_format(arena, "%s%s%s: %s", record_text(check, "verdict"), *before ? ", and with the baseline " : "",
                        before, record_text(check, "message"));
}

const char *report_check_details(Arena *arena, const json_t *check) {
    static const char *const members[] = {"key", "instruction", "msl",     "expected",  "actual",
                                          "why", "remark",      "options", "difference"};
    Text text = {arena};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (*record_text(check, members[i]))
            text_format(&text, "%s: %s\n", members[i], record_text(check, members[i]));
    return text_string(&text);
}

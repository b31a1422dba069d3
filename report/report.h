// Reports on findings and on checked modules, made from their JSON alone. Whatever came from a module or a translator
// stays text.
#pragma once

#include "triage/record.h"
#include "triage/statistics.h"

typedef struct {
    const char *folder;           // DIR, as the user named it
    const json_t *records;        // an array
    const Statistics *statistics; // zeroed if the folder has no campaign
} Report;

const char *report_list(Arena *arena, const Report *report);
const char *report_markdown(Arena *arena, const Report *report);
// One page that needs no other file and no network.
const char *report_html(Arena *arena, const Report *report);
// SARIF 2.1.0.
const char *report_sarif(Arena *arena, const Report *report);

// `checks` is an array of the objects that `check --json` prints.
const char *report_checks_sarif(Arena *arena, const json_t *checks);
const char *report_checks_junit(Arena *arena, const json_t *checks);
// One line on such an object, and then the rest.
const char *report_check_title(Arena *arena, const json_t *check);
const char *report_check_details(Arena *arena, const json_t *check);

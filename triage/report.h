// Reports on findings, made from their records alone. Whatever came from a module or a translator stays text.
#pragma once

#include "triage/record.h"
#include "triage/statistics.h"

// report.md: one finding, ready to paste into an upstream issue.
const char *report_finding(Arena *arena, const json_t *record);

typedef struct {
    const char *folder;           // DIR, as the user named it
    const json_t *records;        // an array
    const Statistics *statistics; // zeroed if the folder has no campaign
} Report;

const char *report_markdown(Arena *arena, const Report *report);
// One page that needs no other file and no network.
const char *report_html(Arena *arena, const Report *report);
// SARIF 2.1.0.
const char *report_sarif(Arena *arena, const Report *report);

// A finding in Markdown as GitHub reads it, made from its record alone. Whatever came from a module or a translator
// stays text.
#pragma once

#include "base/text.h"
#include "triage/record.h"

// report.md, ready to paste into an upstream issue.
const char *write_up(Arena *arena, const json_t *record);
// `heading` marks the sections; the title is one level above.
void write_up_append(Text *text, const json_t *record, const char *heading);
// A record's "fixed" covers a refusal too, which a reader must not take for a mend. That is "declined" here.
const char *write_up_status(const json_t *record);
// Why a listing has no marked line; NULL if both have one.
const char *write_up_unmarked(const json_t *record);

// Words on one line, in which nothing is markup, a mention or a link.
void markdown_words(Text *text, const char *words);
void markdown_row(Text *text, const char *const *cells, uint32_t count);
// The text without its last blank line.
const char *markdown_finish(Text *text);

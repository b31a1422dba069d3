// Text as editors save it, and text that is safe to show.
#pragma once

#include "base/file.h"

// Turns UTF-8, or UTF-16 that has a byte-order mark, with any line ends, into UTF-8 with line feeds.
// Outside quotes it also undoes what a terminal or a web page adds: colour codes and no-break spaces.
// Fails on data that is not text.
bool unicode_decode(Arena *arena, Bytes *text, Error *error);
// The text as valid UTF-8 that a terminal only displays: control characters but line feed and tab, direction
// overrides and stray bytes are spelled as \xNN.
const char *unicode_printable(Arena *arena, const char *text);
// The text as valid UTF-8, for JSON: only stray bytes are spelled out.
const char *unicode_valid(Arena *arena, const char *text);

// What the adapters behind translator_open() share.
#pragma once

#include "translator/translator.h"

#define TRANSLATOR_PRINTED_USAGE "the command printed its usage, so it does not know one of its arguments"

// The rest of `spec` after "SCHEME:", or NULL.
const char *translator_after_scheme(const char *spec, const char *scheme);
// The PATH of a spec's `PATH@REVISION`.
const char *translator_without_revision(Arena *arena, const char *path);
// That revision, or the release in the version file that ci/setup leaves beside a library, or NULL.
const char *translator_release(Arena *arena, const char *spec, const char *library);
// It keeps the message's first line.
void translation_decline(Arena *arena, Translation *translation, const char *message);
// For a translator that is known to follow the options: their defaults are promises too.
void translation_promise(Translation *translation);

// The back ends behind translator_open(), and what they share.
#pragma once

#include "translator/translator.h"

Translator *library_open(const char *path, Error *error);
Translator *command_open(const char *line, Error *error);

// Files a translator's error message as a refusal or as an internal error.
void translation_fail(Arena *arena, Translation *translation, const char *message);

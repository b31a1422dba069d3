// A string buffer in an arena.
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <string.h>

#include <stdint.h>

// Start one as `Text text = {arena};`.
typedef struct {
    Arena *arena;
    char *characters;
    uint32_t length;
    uint32_t capacity;
} Text;

void text_append_span(Text *text, const char *characters, size_t length);
void text_append(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(Text *text, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
// Terminated and never NULL. Appending may move it.
const char *text_string(const Text *text);
// The word with `value` for each occurrence of the placeholder.
const char *text_replace(Arena *arena, const char *word, const char *placeholder, const char *value);

static inline bool text_starts_with(const char *string, const char *start) {
    return !strncmp(string, start, strlen(start));
}

static inline bool text_is_among(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!strcmp(word, words[i]))
            return true;
    return false;
}

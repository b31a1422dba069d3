#include "base/text.h"

#include "base/vector.h"

#include <stdio.h>

static void reserve(Text *text, size_t more) {
    uint32_t needed = text->length + (uint32_t)more + 1;
    if (needed > text->capacity)
        text->characters =
            vector_grow(text->arena, text->characters, text->length, &text->capacity, needed < 64 ? 64 : needed, 1);
}

void text_append_span(Text *text, const char *characters, size_t length) {
    reserve(text, length);
    if (length)
        memcpy(text->characters + text->length, characters, length);
    text->length += (uint32_t)length;
    text->characters[text->length] = '\0';
}

void text_append(Text *text, const char *string) {
    text_append_span(text, string, strlen(string));
}

void text_vformat(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    reserve(text, 0);
    int written = vsnprintf(text->characters + text->length, text->capacity - text->length, format, arguments);
    size_t length = written < 0 ? 0 : (size_t)written;
    if (length >= text->capacity - text->length) {
        reserve(text, length);
        vsnprintf(text->characters + text->length, length + 1, format, again);
    }
    text->length += (uint32_t)length;
    va_end(again);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) {
    return text->characters ? text->characters : "";
}

const char *text_replace(Arena *arena, const char *word, const char *placeholder, const char *value) {
    Text text = {arena};
    for (const char *found; (found = strstr(word, placeholder)); word = found + strlen(placeholder)) {
        text_append_span(&text, word, found - word);
        text_append(&text, value);
    }
    text_append(&text, word);
    return text_string(&text);
}

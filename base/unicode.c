#include "base/unicode.h"

#include "base/text.h"

#include <iconv.h>
#include <utf8proc.h>

static bool has_utf16_mark(Bytes text) {
    return text.size >= 2 && (memcmp(text.data, "\xff\xfe", 2) == 0 || memcmp(text.data, "\xfe\xff", 2) == 0);
}

// iconv takes the byte order from the mark.
static bool decode_utf16(Arena *arena, Bytes *text, Error *error) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_set(error, "this system cannot read UTF-16; save the file as UTF-8");
    size_t left = text->size, room = text->size * 2;
    char *from = (char *)text->data, *start = arena_alloc(arena, room + 1), *to = start;
    bool converted = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *text = (Bytes){start, to - start};
    return converted || error_set(error, "it starts as UTF-16 but is not valid UTF-16");
}

// The length of the terminal colour code at `text`, or 0.
static size_t colour_code(const char *text) {
    size_t length = text[0] == '\x1b' && text[1] == '[' ? 2 + strspn(text + 2, "0123456789;") : 0;
    return length && text[length] == 'm' ? length + 1 : 0;
}

bool unicode_decode(Arena *arena, Bytes *text, Error *error) {
    if (has_utf16_mark(*text) && !decode_utf16(arena, text, error))
        return false;
    char *clean = arena_alloc(arena, text->size + 1);
    size_t length = 0, at = 0;
    while (text->size - at >= 3 && memcmp(text->data + at, "\xef\xbb\xbf", 3) == 0)
        at += 3;
    for (bool quoted = false; at < text->size; at++) {
        char character = text->data[at];
        if (character == '\0')
            return error_set(
                error, "it is not text: byte %zu is zero (save text as UTF-8, or as UTF-16 with a byte-order mark)",
                at);
        if (character == '\r' && at + 1 < text->size && text->data[at + 1] == '\n')
            continue;
        quoted = character == '"' ? !quoted : quoted && character != '\n';
        if (!quoted && colour_code(text->data + at)) {
            at += colour_code(text->data + at) - 1;
            continue;
        }
        if (!quoted && strncmp(text->data + at, "\xc2\xa0", 2) == 0) {
            character = ' ';
            at++;
        }
        clean[length++] = character == '\r' ? '\n' : character;
    }
    *text = (Bytes){clean, length};
    return true;
}

static bool steers_terminal(int32_t code) {
    return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0) ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static const char *spell_out(Arena *arena, const char *text, bool controls_too) {
    Text result = {arena};
    for (const char *end = text + strlen(text); text < end;) {
        int32_t code;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, end - text, &code);
        if (length > 0 && !(controls_too && steers_terminal(code))) {
            text_append_span(&result, text, length);
            text += length;
        } else {
            text_format(&result, "\\x%02x", (unsigned char)*text++);
        }
    }
    return text_string(&result);
}

const char *unicode_printable(Arena *arena, const char *text) {
    return spell_out(arena, text, true);
}

const char *unicode_valid(Arena *arena, const char *text) {
    return spell_out(arena, text, false);
}

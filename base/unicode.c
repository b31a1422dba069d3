#include "base/unicode.h"

#include "base/text.h"

#include <iconv.h>

// Source text starts in ASCII, so without a mark the place of the zero byte tells UTF-16's byte order.
static const char *wide_encoding(const Bytes *text) {
    const unsigned char *start = (const unsigned char *)text->data;
    if (text->size < 4 || text->size % 2)
        return NULL;
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1] && start[2] && !start[3]))
        return "UTF-16LE";
    if ((start[0] == 0xfe && start[1] == 0xff) || (!start[0] && start[1] && !start[2] && start[3]))
        return "UTF-16BE";
    return NULL;
}

static bool narrow(Arena *arena, const char *encoding, Bytes *text, Error *error) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_set(error, "this system cannot read %s; save the file as UTF-8", encoding);
    size_t left = text->size, room = text->size * 2;
    char *from = (char *)text->data, *start = arena_alloc(arena, room + 1), *to = start;
    bool converted = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *text = (Bytes){start, to - start};
    return converted || error_set(error, "it starts as %s but is not valid %s", encoding, encoding);
}

// The length of the terminal colour code at `text`, or 0.
static size_t colour_code(const char *text) {
    size_t length = text[0] == '\x1b' && text[1] == '[' ? 2 + strspn(text + 2, "0123456789;") : 0;
    return length && text[length] == 'm' ? length + 1 : 0;
}

bool unicode_decode(Arena *arena, Bytes *text, Error *error) {
    const char *encoding = wide_encoding(text);
    if (encoding && !narrow(arena, encoding, text, error))
        return false;
    char *clean = arena_alloc(arena, text->size + 1);
    size_t length = 0, at = 0;
    while (text->size - at >= 3 && memcmp(text->data + at, "\xef\xbb\xbf", 3) == 0)
        at += 3;
    for (bool quoted = false; at < text->size; at++) {
        char character = text->data[at];
        if (character == '\0')
            return error_set(error, "it is not text: byte %zu is zero", at);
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
    // DOS programs end a file with Ctrl-Z.
    if (length && clean[length - 1] == '\x1a')
        clean[--length] = '\0';
    *text = (Bytes){clean, length};
    return true;
}

// The length of the well-formed sequence at `text`, or 0.
static int decode_character(const unsigned char *text, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    int length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : *text < 0xf8 ? 4 : 0;
    *code = length == 1 ? *text : *text & (0x7f >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    return *code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000) ? 0 : length;
}

static bool steers_terminal(uint32_t code) {
    return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0) ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static const char *spell_out(Arena *arena, const char *text, bool controls_too) {
    Text result = {arena};
    while (*text) {
        uint32_t code;
        int length = decode_character((const unsigned char *)text, &code);
        if (length && !(controls_too && steers_terminal(code))) {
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

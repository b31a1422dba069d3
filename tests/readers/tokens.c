// A mutator for text. Most changes of bytes only stop the lexer or the parser, so it moves whole words and lines.
#include "base/file.h"
#include "base/random.h"
#include "spirv/module.h"
#include "tests/readers/target.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    size_t start, end;
} Span;

static bool in_word(uint8_t character) {
    return isalnum(character) || character == '_' || character == '%';
}

static bool in_line(uint8_t character) {
    return character != '\n';
}

static Span pick(Random *random, const uint8_t *data, size_t size, bool (*belongs)(uint8_t)) {
    size_t start = random_below(random, size);
    while (start + 1 < size && !belongs(data[start]))
        start++;
    size_t end = start + 1;
    while (start && belongs(data[start - 1]))
        start--;
    while (end < size && belongs(data[end]))
        end++;
    return (Span){start, end};
}

// A word that starts as the old one does is likely to be of its kind: an id, a number, an opcode, a type.
static Span pick_alike(Random *random, const uint8_t *data, size_t size, uint8_t first) {
    enum { TRIES = 12 };
    Span word = pick(random, data, size, in_word);
    for (int i = 0; i < TRIES && data[word.start] != first; i++)
        word = pick(random, data, size, in_word);
    return word;
}

// From the file that $READER_WORDS names, which has one a line.
static const char *language_word(Random *random) {
    static Arena lasting;
    static Bytes list;
    const char *path = getenv("READER_WORDS");
    if (!list.size && (!path || !file_read(&lasting, path, SIZE_MAX, &list, NULL) || !list.size))
        return "";
    static char word[64];
    Span line = pick(random, (const uint8_t *)list.data, list.size, in_line);
    snprintf(word, sizeof word, "%.*s", (int)(line.end - line.start), list.data + line.start);
    return word;
}

static const char *replacement(Arena *arena, Random *random, const uint8_t *data, size_t size, Span *old) {
    static const char *const numbers[] = {"0",  "1",  "2",     "3",          "4",          "31",         "32",
                                          "64", "-1", "65536", "2147483647", "2147483648", "4294967295", "1.5"};
    if (random_percent(random, 30)) {
        *old = pick(random, data, size, in_line);
        Span line = pick(random, data, size, in_line);
        if (random_percent(random, 30))
            return "";
        old->end = random_percent(random, 70) ? old->start : old->end;
        return arena_format(arena, "%.*s\n", (int)(line.end - line.start), data + line.start);
    }
    *old = pick(random, data, size, in_word);
    if (isdigit(data[old->start]) || random_percent(random, 5))
        return random_pick(random, numbers);
    if (random_percent(random, 25))
        return language_word(random);
    Span word = random_percent(random, 70) ? pick_alike(random, data, size, data[old->start])
                                           : pick(random, data, size, in_word);
    return arena_string(arena, (const char *)data + word.start, word.end - word.start);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    Random random = {seed};
    if (!size || spirv_is_binary(data, size) || random_percent(&random, 35))
        return LLVMFuzzerMutate(data, size, room);
    Arena arena = {0};
    Span old;
    const char *text = replacement(&arena, &random, data, size, &old);
    size_t length = strlen(text), grown = size - (old.end - old.start) + length;
    if (grown <= room) {
        memmove(data + old.start + length, data + old.end, size - old.end);
        memcpy(data + old.start, text, length); // NOLINT(bugprone-not-null-terminated-result)
        size = grown;
    }
    arena_free(&arena);
    return size;
}

// MSL as a list of tokens that can be replaced in place, so that every line keeps its number. Clang does the parsing:
// this is only enough to find declarations by their brackets.
#pragma once

#include "base/text.h"
#include "base/vector.h"

#include <stdbool.h>

typedef enum { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_MARK } TokenKind;

typedef struct {
    TokenKind kind;
    const char *text;        // a mark is one character
    const char *space;       // the white space before it; comments are reduced to theirs
    const char *replacement; // NULL to keep the text
    uint32_t line;
    uint32_t partner;  // of a bracket: the index of the one that matches; else its own
    uint32_t depth;    // how many brackets are open around it
    bool in_directive; // on a preprocessor line, whose brackets are not counted
} Token;

// The first and the last are TOKEN_END, so a real token's neighbours can always be read.
typedef struct {
    Token *items;
    uint32_t count, capacity;
    bool balanced; // brackets and conditionals all close
} Tokens;

Tokens tokens_read(Arena *arena, const char *source);
// Appends the text, with its replacements.
void tokens_write(const Tokens *tokens, Text *text);

// False beyond either end.
static inline bool token_is(const Tokens *tokens, uint32_t index, const char *text) {
    return index < tokens->count && strcmp(tokens->items[index].text, text) == 0;
}

// Whether it is one of some words, given with a space between them.
bool token_is_any(const Tokens *tokens, uint32_t index, const char *words);
// Whether "[[" starts there.
bool token_opens_attribute(const Tokens *tokens, uint32_t index);
// The first of some words at this depth from `index` on; else the bracket that ends the depth, or the last token.
uint32_t tokens_find(const Tokens *tokens, uint32_t index, const char *words);
uint32_t tokens_count(const Tokens *tokens, const char *text);

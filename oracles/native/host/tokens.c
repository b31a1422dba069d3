#include "oracles/native/host/tokens.h"

#include <ctype.h>

static bool continues_name(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

// Skips white space and comments, keeping their line breaks. `breaks` says whether a logical line ended.
static const char *read_space(Text *space, const char *next, uint32_t *line, bool *breaks) {
    for (;;) {
        const char *end = next + 1;
        if (next[0] == '/' && next[1] == '/')
            end = next + strcspn(next, "\n");
        else if (next[0] == '/' && next[1] == '*')
            end = strstr(next + 2, "*/") ? strstr(next + 2, "*/") + 2 : next + strlen(next);
        else if (next[0] == '\\' && (next[1] == '\n' || (next[1] == '\r' && next[2] == '\n')))
            end = strchr(next, '\n') + 1;
        else if (!isspace((unsigned char)*next))
            return next;
        *breaks |= *next == '\n';
        text_append(space, *next == '\n' ? "" : " ");
        for (const char *inside = next; inside < end; inside++) {
            if (*inside == '\n') {
                text_append(space, inside == next ? "\n" : "\\\n");
                ++*line;
            }
        }
        next = end;
    }
}

static const char *read_token(const char *start, TokenKind *kind) {
    const char *end = start + 1;
    *kind = TOKEN_MARK;
    if (isdigit((unsigned char)start[0]) || (start[0] == '.' && isdigit((unsigned char)start[1]))) {
        *kind = TOKEN_NUMBER;
        while (continues_name(*end) || *end == '.' || ((*end == '+' || *end == '-') && strchr("eEpP", end[-1])))
            end++;
    } else if (continues_name(*start)) {
        *kind = TOKEN_NAME;
        while (continues_name(*end))
            end++;
    } else if (*start == '"') {
        *kind = TOKEN_STRING;
        end += strcspn(end, "\"\n");
        end += *end == '"';
    }
    return end;
}

static void match_brackets(Arena *arena, Tokens *tokens) {
    Words open = {0};
    int conditionals = 0;
    tokens->balanced = true;
    for (uint32_t i = 0; i < tokens->count; i++) {
        Token *token = &tokens->items[i];
        token->partner = i;
        token->depth = open.count;
        if (token->in_directive) {
            if (token_is(tokens, i - 1, "#"))
                conditionals += token_is_any(tokens, i, "if ifdef ifndef") - token_is(tokens, i, "endif");
        } else if (token_is_any(tokens, i, "( [ {")) {
            vector_push(arena, &open, i);
        } else if (token_is_any(tokens, i, ") ] }")) {
            const char *opener = token->text[0] == ')' ? "(" : token->text[0] == ']' ? "[" : "{";
            if (open.count == 0 || !token_is(tokens, vector_last(&open), opener)) {
                tokens->balanced = false;
                continue;
            }
            token->partner = open.items[--open.count];
            token->depth = open.count;
            tokens->items[token->partner].partner = i;
        }
    }
    tokens->balanced &= open.count == 0 && conditionals == 0;
}

Tokens tokens_read(Arena *arena, const char *source) {
    Tokens tokens = {0};
    vector_push(arena, &tokens, (Token){TOKEN_END, "", ""});
    uint32_t line = 1;
    for (const char *next = source;;) {
        Text space = {arena};
        bool breaks = next == source;
        next = read_space(&space, next, &line, &breaks);
        Token token = {TOKEN_END, "", text_string(&space), .line = line};
        if (*next) {
            const char *end = read_token(next, &token.kind);
            token.text = arena_string(arena, next, (size_t)(end - next));
            token.in_directive = breaks ? *next == '#' : vector_last(&tokens).in_directive;
            next = end;
        }
        vector_push(arena, &tokens, token);
        if (token.kind == TOKEN_END)
            break;
    }
    match_brackets(arena, &tokens);
    return tokens;
}

void tokens_write(const Tokens *tokens, Text *text) {
    for (uint32_t i = 0; i < tokens->count; i++) {
        text_append(text, tokens->items[i].space);
        text_append(text, tokens->items[i].replacement ? tokens->items[i].replacement : tokens->items[i].text);
    }
}

bool token_is_any(const Tokens *tokens, uint32_t index, const char *words) {
    if (index >= tokens->count || tokens->items[index].kind == TOKEN_END)
        return false;
    const char *text = tokens->items[index].text;
    size_t length = strlen(text);
    for (const char *found = strstr(words, text); found; found = strstr(found + 1, text))
        if ((found == words || found[-1] == ' ') && (found[length] == ' ' || found[length] == '\0'))
            return true;
    return false;
}

bool token_opens_attribute(const Tokens *tokens, uint32_t index) {
    return token_is(tokens, index, "[") && token_is(tokens, index + 1, "[");
}

uint32_t tokens_find(const Tokens *tokens, uint32_t index, const char *words) {
    for (; index + 1 < tokens->count; index = tokens->items[index].partner + 1)
        if (tokens->items[index].partner < index ||
            (!tokens->items[index].in_directive && token_is_any(tokens, index, words)))
            return index;
    return tokens->count - 1;
}

uint32_t tokens_count(const Tokens *tokens, const char *text) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < tokens->count; i++)
        count += token_is(tokens, i, text);
    return count;
}

#include "bench/audit/edit.h"

enum { ROUNDS = 24, EXCERPT_TOKENS = 12 };

const char *edit_pick_word(Arena *arena, const char *words, Random *random) {
    Tokens family = tokens_read(arena, words);
    return family.items[1 + random_below(random, family.count - 2)].text;
}

bool *edit_find_templates(Arena *arena, const Tokens *tokens) {
    bool *inside = arena_array(arena, bool, tokens->count);
    for (uint32_t i = 0; i < tokens->count; i++)
        if (token_is(tokens, i, "template"))
            memset(inside + i, true, tokens->items[tokens_find(tokens, i, "{ ;")].partner - i);
    return inside;
}

uint32_t edit_enclosing(const Tokens *tokens, uint32_t index) {
    uint32_t depth = tokens->items[index].depth;
    while (depth && tokens->items[index].depth >= depth)
        index--;
    return depth ? index : 0;
}

uint32_t edit_outermost(const Tokens *tokens, uint32_t index) {
    uint32_t bracket = edit_enclosing(tokens, index);
    while (tokens->items[bracket].depth)
        bracket--;
    return bracket;
}

bool edit_is_in_function(const Tokens *tokens, uint32_t index) {
    uint32_t bracket = edit_outermost(tokens, index);
    return token_is(tokens, bracket, "{") && token_is(tokens, bracket - 1, ")");
}

bool edit_is_entry_point(const Tokens *tokens, uint32_t index) {
    return token_is_any(tokens, index, "kernel vertex fragment") && !tokens->items[index].depth;
}

void edit_replace(Tokens *tokens, uint32_t first, uint32_t last, const char *text) {
    for (uint32_t i = first; i <= last; i++)
        tokens->items[i].replacement = i == first ? text : "";
}

const char *edit_text(Arena *arena, const Tokens *tokens, uint32_t first, uint32_t last) {
    Text text = {arena};
    for (uint32_t i = first; i <= last; i++)
        text_format(&text, "%s%s", i == first ? "" : tokens->items[i].space, tokens->items[i].text);
    return text_string(&text);
}

static const char *make_excerpt(Arena *arena, const Tokens *tokens, uint32_t index) {
    Text text = {arena};
    for (uint32_t i = index < EXCERPT_TOKENS ? 0 : index - EXCERPT_TOKENS; i < index + EXCERPT_TOKENS; i++) {
        const Token *token = &tokens->items[i < tokens->count ? i : 0];
        if (token->line == tokens->items[index].line)
            text_format(&text, "%s%s", text.length && *token->space ? " " : "",
                        token->replacement ? token->replacement : token->text);
    }
    return text_string(&text);
}

// The editor is drawn first, so that one with few places to work on is used as often as the others.
Edit edit_apply(Arena *arena, const char *msl, Editor *const *editors, uint32_t count, Random *random) {
    Tokens tokens = tokens_read(arena, msl);
    const bool *in_template = tokens.balanced ? edit_find_templates(arena, &tokens) : NULL;
    for (uint32_t round = 0; in_template && round < ROUNDS; round++) {
        Editor *editor = editors[random_below(random, count)];
        for (uint32_t attempt = 2; attempt < tokens.count; attempt++) {
            uint32_t index = 1 + random_below(random, tokens.count - 2);
            const char *kind =
                in_template[index] || tokens.items[index].in_directive ? NULL : editor(arena, &tokens, index, random);
            if (!kind)
                continue;
            Text text = {arena};
            tokens_write(&tokens, &text);
            return (Edit){text_string(&text), kind, index, tokens.items[index].line,
                          make_excerpt(arena, &tokens, index)};
        }
    }
    return (Edit){0};
}

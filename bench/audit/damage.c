#include "bench/audit/damage.h"

#include "bench/audit/edit.h"

#include <stdlib.h>

enum { ATTEMPTS = 400 };

// A word may become any other of its family.
static const char *const families[] = {
    "+ - * / %",
    "& | ^",
    "< >",
    "! ~",
    "x y z w",
    "xy yx xx yz",
    "true false",
    "break continue return",
    "min max",
    "int uint ushort short long ulong float",
    "int2 uint2 int3 uint3 int4 uint4",
    "atomic_int atomic_uint",
    "device threadgroup constant thread",
    "get_width get_height",
    "mem_device mem_threadgroup mem_texture mem_none",
    ("atomic_fetch_add atomic_fetch_sub atomic_fetch_and atomic_fetch_or atomic_fetch_xor atomic_fetch_min "
     "atomic_fetch_max atomic_exchange"),
    ("atomic_fetch_add_explicit atomic_fetch_sub_explicit atomic_fetch_and_explicit atomic_fetch_or_explicit "
     "atomic_fetch_xor_explicit atomic_fetch_min_explicit atomic_fetch_max_explicit atomic_exchange_explicit "
     "atomic_store_explicit"),
};

static const char *change_number(Arena *arena, const char *text, Random *random) {
    char *suffix;
    unsigned long long value = strtoull(text, &suffix, 10);
    if (*suffix == 'u' && random_percent(random, 15))
        return arena_format(arena, "%llu", value);
    unsigned long long choices[] = {value + 1, value ? value - 1 : 2, 0, value * 2};
    return arena_format(arena, "%llu%s", random_pick(random, choices), suffix);
}

// Another name that is used as this one is: a member for a member, a variable for a variable.
static const char *change_name(const Tokens *tokens, uint32_t index, Random *random) {
    const char *after_value = ") ] ; , . + - * / % ^ | = ? :";
    if (!token_is_any(tokens, index + 1, after_value))
        return NULL;
    for (uint32_t attempt = 0; attempt < 20; attempt++) {
        uint32_t other = index - random_below(random, index < 120 ? index : 120);
        if (tokens->items[other].kind == TOKEN_NAME && token_is_any(tokens, other + 1, after_value) &&
            token_is(tokens, other - 1, ".") == token_is(tokens, index - 1, ".") &&
            (tokens->items[other].text[0] == '_') == (tokens->items[index].text[0] == '_'))
            return tokens->items[other].text;
    }
    return NULL;
}

static const char *change_token(Arena *arena, const Tokens *tokens, uint32_t index, Random *random) {
    const Token *token = &tokens->items[index];
    if (random_percent(random, token_is_any(tokens, index, "! - ~") ? 40 : 1))
        return "";
    if (token->kind == TOKEN_NUMBER)
        return change_number(arena, token->text, random);
    if (token_is(tokens, index + 1, "=") && token_is_any(tokens, index, "= ! < >"))
        return edit_pick_word(arena, "= ! < >", random);
    // The marks in a cast or a template's arguments would give little but syntax errors, so operators are told by the
    // spaces that translators put around them.
    if (token->kind == TOKEN_MARK && !(token->space[0] && tokens->items[index + 1].space[0]))
        return NULL;
    for (uint32_t i = 0; i < COUNT_OF(families); i++)
        if (token_is_any(tokens, index, families[i]))
            return edit_pick_word(arena, families[i], random);
    return token->kind == TOKEN_NAME ? change_name(tokens, index, random) : NULL;
}

const char *damage_msl(Arena *arena, const char *msl, Random *random, const char **change) {
    Tokens tokens = tokens_read(arena, msl);
    const bool *in_template = tokens.balanced ? edit_find_templates(arena, &tokens) : NULL;
    for (uint32_t attempt = 0; in_template && tokens.count > 2 && attempt < ATTEMPTS; attempt++) {
        uint32_t index = 1 + random_below(random, tokens.count - 2);
        Token *token = &tokens.items[index];
        bool in_code = token->depth > 0 || (token->in_directive && token->kind != TOKEN_NAME);
        if (!in_code || (in_template[index] && random_percent(random, 95)))
            continue;
        const char *replacement = change_token(arena, &tokens, index, random);
        if (!replacement || strcmp(replacement, token->text) == 0)
            continue;
        token->replacement = replacement;
        *change = arena_format(arena, "'%s' became '%s' on line %u", token->text, replacement, token->line);
        Text text = {arena};
        tokens_write(&tokens, &text);
        return text_string(&text);
    }
    return NULL;
}

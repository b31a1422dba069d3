// Rewrites that leave any right translation right.
#include "bench/audit/edit.h"

#include <stdlib.h>

static const char *rename_temporary(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    (void)random;
    const char *name = tokens->items[index].text;
    if (name[0] != '_' || !token_is(tokens, index + 1, "=") ||
        !token_is_any(tokens, index - 1, "int uint float bool") || !edit_is_in_function(tokens, index))
        return NULL;
    uint32_t body = edit_outermost(tokens, index);
    for (uint32_t i = index; i < tokens->items[body].partner; i++)
        if (token_is(tokens, i, name) && !token_is(tokens, i - 1, "."))
            tokens->items[i].replacement = arena_format(arena, "renamed%s", name);
    return "a temporary renamed";
}

static const char *respell_number(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    Token *token = &tokens->items[index];
    char *suffix;
    unsigned long long value = strtoull(token->text, &suffix, 10);
    if (token->kind != TOKEN_NUMBER || strcmp(suffix, "u") != 0 || value > UINT32_MAX ||
        !edit_is_in_function(tokens, index))
        return NULL;
    uint32_t mask = (uint32_t)random_next(random);
    token->replacement = arena_format(arena, "(0x%llxu ^ %uu)", value ^ mask, mask);
    return "a number computed";
}

static const char *negate_twice(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    (void)arena, (void)random;
    if (!token_is_any(tokens, index, "if while") || !token_is(tokens, index + 1, "("))
        return NULL;
    tokens->items[index + 1].replacement = "(!(!(";
    tokens->items[tokens->items[index + 1].partner].replacement = ")))";
    return "a condition negated twice";
}

static const char *initialize_local(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    if (!token_is_any(tokens, index, "int uint") || !token_is_any(tokens, index - 1, "{ } ;") ||
        !token_is(tokens, index + 2, ";") || !edit_is_in_function(tokens, index))
        return NULL;
    tokens->items[index + 2].replacement = arena_format(arena, " = %u;", random_below(random, 9));
    return "an undefined local given a value";
}

static const char *make_volatile(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    (void)random;
    if (!token_is_any(tokens, index, "device threadgroup") || !token_is(tokens, index - 1, "(") ||
        !token_is_any(tokens, index + 1, "atomic_int atomic_uint") || !edit_is_in_function(tokens, index))
        return NULL;
    tokens->items[index].replacement = arena_format(arena, "volatile %s", tokens->items[index].text);
    return "an atomic made volatile";
}

static const char *subtract_negation(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    (void)arena, (void)random;
    if (!token_is(tokens, index, "atomic_fetch_add_explicit") || !token_is(tokens, index + 4, "atomic_uint"))
        return NULL;
    uint32_t comma = tokens_find(tokens, index + 2, ",");
    tokens->items[index].replacement = "atomic_fetch_sub_explicit";
    tokens->items[comma].replacement = ", 0u - uint(";
    tokens->items[tokens_find(tokens, comma + 1, ",")].replacement = "),";
    return "an atomic add made a subtraction";
}

static const char *strengthen_barrier(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    if (!token_is(tokens, index, "threadgroup_barrier") || !edit_is_in_function(tokens, index))
        return NULL;
    uint32_t end = tokens->items[index + 1].partner;
    if (random_percent(random, 50)) {
        tokens->items[end].replacement = " | mem_flags::mem_device | mem_flags::mem_threadgroup)";
        return "a barrier widened";
    }
    tokens->items[end].replacement = arena_format(arena, "); %s", edit_text(arena, tokens, index, end));
    return "a barrier repeated";
}

static const char *add_first_barrier(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    (void)arena, (void)random;
    if (!token_is(tokens, index, "kernel") || !edit_is_entry_point(tokens, index))
        return NULL;
    tokens->items[tokens_find(tokens, index, "{")].replacement = "{ threadgroup_barrier(mem_flags::mem_threadgroup);";
    return "a barrier added at the start";
}

// Each has its own attribute, so their order says nothing.
static const char *move_argument(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    (void)random;
    uint32_t open =
        token_is(tokens, index, ",") && token_is(tokens, index - 2, "]") ? edit_enclosing(tokens, index) : 0;
    if (open < 3 || !edit_is_entry_point(tokens, open - 3) || !token_is(tokens, index - 1, "]"))
        return NULL;
    uint32_t close = tokens->items[open].partner;
    edit_replace(tokens, open + 1, close - 1,
                 arena_format(arena, "%s, %s", edit_text(arena, tokens, index + 1, close - 1),
                              edit_text(arena, tokens, open + 1, index - 1)));
    return "the arguments rotated";
}

Edit edit_rewrite(Arena *arena, const char *msl, Random *random) {
    static Editor *const editors[] = {rename_temporary,   respell_number,    negate_twice,
                                      initialize_local,   make_volatile,     subtract_negation,
                                      strengthen_barrier, add_first_barrier, move_argument};
    return edit_apply(arena, msl, editors, COUNT_OF(editors), random);
}

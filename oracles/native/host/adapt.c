// Rewrites the few parts of MSL that no header can make into C++.
#include "oracles/native/host/program.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    Arena *arena;
    const OracleRequest *request;
    const Setup *setup;
    Tokens *tokens;
    Text ending; // takes the program's macros away from those that are compiled after it
} Adapter;

uint32_t program_row_alignment(const OracleRequest *request, const Setup *setup) {
    uint32_t alignment = setup->witness->row_alignment;
    return alignment ? alignment : request->target->row_alignment.value;
}

static void erase(const Adapter *adapter, uint32_t first, uint32_t last) {
    for (uint32_t i = first; i <= last; i++)
        adapter->tokens->items[i].replacement = "";
}

static bool adapt_directive(Adapter *adapter, uint32_t hash, Error *error) {
    const Tokens *tokens = adapter->tokens;
    uint32_t last = hash;
    while (tokens->items[last + 1].in_directive && tokens->items[last + 1].line == tokens->items[hash].line)
        last++;
    if (token_is_any(tokens, hash + 1, "include include_next import")) {
        const char *name = last >= hash + 3 && token_is(tokens, hash + 2, "<") ? tokens->items[hash + 3].text : "";
        if (strncmp(name, "metal_", strlen("metal_")) != 0 && strcmp(name, "simd") != 0)
            return error_set(error, "line %u of the MSL includes a file that is not Metal's", tokens->items[hash].line);
        erase(adapter, hash, last);
    } else if (token_is_any(tokens, hash + 1, "pragma line")) {
        erase(adapter, hash, last);
    } else if (token_is(tokens, hash + 1, "define") && last >= hash + 2) {
        text_format(&adapter->ending, "#undef %s\n", tokens->items[hash + 2].text);
    }
    return true;
}

// Metal has no double: a real without a suffix is a float.
static void adapt_number(const Adapter *adapter, Token *token) {
    bool hexadecimal = token->text[0] == '0' && (token->text[1] == 'x' || token->text[1] == 'X');
    bool is_real = strpbrk(token->text, hexadecimal ? "pP" : ".eE");
    if (is_real && strchr("0123456789.", token->text[strlen(token->text) - 1]))
        token->replacement = arena_format(adapter->arena, "%sf", token->text);
    int digits = (int)strlen(token->text) - 1;
    if (is_real && strchr("hH", token->text[digits]))
        token->replacement = arena_format(adapter->arena, "half(%.*s)", digits, token->text);
}

// `for (...) {` goes in the scope of a standin::Loop, which counts its rounds. A switch is a scope that needs no brace,
// and that takes no `else` for its own.
static void adapt_loop(const Adapter *adapter, uint32_t index) {
    const Tokens *tokens = adapter->tokens;
    uint32_t body = token_is(tokens, index, "do") ? index + 1 : tokens->items[index + 1].partner + 1;
    if (!token_is(tokens, body, "{"))
        return;
    tokens->items[index].replacement =
        arena_format(adapter->arena, "switch (standin::Loop standin_loop(__builtin_frame_address(0)); 0) default: %s",
                     tokens->items[index].text);
    tokens->items[body].replacement = "{ standin_loop.round++;";
}

// Member functions may differ only by the address space of `this`. Overloads with different numbers of enable_if
// attributes are distinct to clang too, and never ambiguous.
static void adapt_member_qualifier(const Adapter *adapter, uint32_t index) {
    static const char *const spaces[] = {"thread",   "device",     "constant", "threadgroup", "threadgroup_imageblock",
                                         "ray_data", "object_data"};
    enum { STANDIN_SPACES = 4 }; // the first so many exist in the pass that checks address spaces
    const Tokens *tokens = adapter->tokens;
    uint32_t before = index - 1;
    while (token_is_any(tokens, before, "const volatile coherent"))
        before--;
    if (!token_is(tokens, before, ")") || !token_is_any(tokens, index + 1, "{ ; : ="))
        return;
    for (uint32_t space = 0; space < COUNT_OF(spaces); space++) {
        if (!token_is(tokens, index, spaces[space]))
            continue;
        Text attributes = {adapter->arena};
        for (uint32_t i = 0; i < space; i++)
            text_append(&attributes, "__attribute__((enable_if(true, \"\")))");
        tokens->items[index].replacement =
            space < STANDIN_SPACES
                ? arena_format(adapter->arena, "STANDIN_THIS(%s, %s)", spaces[space], text_string(&attributes))
                : text_string(&attributes);
    }
}

// `threadgroup T name[N] = value;` becomes `typedef T name_workgroup_type[N]; STANDIN_WORKGROUP(name); name = value;`.
static void adapt_workgroup_variable(const Adapter *adapter, uint32_t index) {
    const Tokens *tokens = adapter->tokens;
    if (!token_is_any(tokens, index - 1, "{ ; }") || tokens->items[index].depth == 0)
        return;
    uint32_t name = tokens_find(tokens, index, "; = [ * & ( {") - 1, end = tokens_find(tokens, index, "; =");
    if (!token_is_any(tokens, name + 1, "; = [") || !token_is_any(tokens, end, "; =") || name < index + 2 ||
        tokens->items[name].kind != TOKEN_NAME)
        return;
    const char *text = tokens->items[name].text;
    tokens->items[index].replacement = "typedef";
    tokens->items[name].replacement = arena_format(adapter->arena, "%s_workgroup_type", text);
    tokens->items[end].replacement =
        arena_format(adapter->arena, "; STANDIN_WORKGROUP(%s); %s", text,
                     token_is(tokens, end, "=") ? arena_format(adapter->arena, "%s =", text) : "");
}

static bool constant_value(const Adapter *adapter, uint32_t spec_id, uint64_t *value) {
    if (!adapter->setup)
        return false;
    if (spec_id != adapter->request->target->row_alignment_constant)
        return setup_constant(adapter->setup, spec_id, value);
    *value = adapter->setup->witness->row_alignment;
    return *value != 0;
}

// `constant T name [[function_constant(N)]];` gets its value, and a flag for is_function_constant_defined().
static void adapt_function_constant(const Adapter *adapter, uint32_t index) {
    const Tokens *tokens = adapter->tokens;
    uint32_t open = index - 2;
    if (!token_opens_attribute(tokens, open) || tokens->items[open].depth != 0 || !token_is(tokens, index + 3, ")") ||
        tokens->items[index + 2].kind != TOKEN_NUMBER || !token_is(tokens, tokens->items[open].partner + 1, ";"))
        return;
    uint64_t value = 0;
    bool defined = constant_value(adapter, (uint32_t)strtoul(tokens->items[index + 2].text, NULL, 0), &value);
    erase(adapter, open, tokens->items[open].partner);
    tokens->items[open].replacement =
        arena_format(adapter->arena, "= standin::Bits{0x%" PRIx64 "UL}; constant bool %s_is_defined = %d", value,
                     tokens->items[open - 1].text, defined);
}

static void adapt_name(const Adapter *adapter, uint32_t index) {
    const Tokens *tokens = adapter->tokens;
    if (token_is(tokens, index, "coherent"))
        erase(adapter, index, token_is(tokens, index + 1, "(") ? tokens->items[index + 1].partner : index);
    else if (token_is(tokens, index, "__restrict"))
        erase(adapter, index, index);
    else if (token_is(tokens, index, "function_constant"))
        adapt_function_constant(adapter, index);
    else if (token_is(tokens, index, "threadgroup"))
        adapt_workgroup_variable(adapter, index);
    else if (token_is_any(tokens, index, "for while do") && adapter->setup && adapter->setup->witness->group)
        adapt_loop(adapter, index);
    adapt_member_qualifier(adapter, index);
}

// SPIRV-Cross adds a sign() for integers, which in the program's namespace would hide the library's.
static bool overloads_sign(const Tokens *tokens) {
    for (uint32_t i = 0; i < tokens->count; i++)
        if (token_is(tokens, i, "sign") && token_is(tokens, i + 1, "(") && tokens->items[i].depth == 0)
            return true;
    return false;
}

Program *program_adapt(Arena *arena, const OracleRequest *request, const Setup *setup, Error *error) {
    Program *program = arena_new(arena, Program);
    *program = (Program){request, tokens_read(arena, request->msl)};
    const WitnessGroup *group = setup ? setup->witness->group : NULL;
    program->is_interleaved = group && group->schedule == SCHEDULE_LOCKSTEP;
    Adapter adapter = {arena, request, setup, &program->tokens, {arena}};
    for (uint32_t i = 0; i < program->tokens.count; i++) {
        Token *token = &program->tokens.items[i];
        if (token->replacement)
            continue;
        if (token->in_directive && token_is(&program->tokens, i, "#") && !adapt_directive(&adapter, i, error))
            return NULL;
        if (token->kind == TOKEN_NUMBER)
            adapt_number(&adapter, token);
        if (token->kind == TOKEN_NAME)
            adapt_name(&adapter, i);
    }
    Text source = {arena};
    if (overloads_sign(&program->tokens))
        text_append(&source, "using metal::sign;\n#line 1\n");
    tokens_write(&program->tokens, &source);
    text_format(&source, "\n\n%s", text_string(&adapter.ending));
    program->source = text_string(&source);
    return program;
}

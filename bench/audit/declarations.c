// Damage to declarations, attributes and qualifiers: what a run of one invocation on its own does not show.
#include "bench/audit/edit.h"

#include <stdlib.h>

// A word may become any other of its family.
static const char *const attribute_families[] = {
    ("thread_position_in_grid thread_position_in_threadgroup threadgroup_position_in_grid threadgroups_per_grid "
     "threads_per_threadgroup"),
    ("thread_index_in_threadgroup thread_index_in_simdgroup simdgroup_index_in_threadgroup simdgroups_per_threadgroup "
     "threads_per_simdgroup"),
    "vertex_id instance_id base_vertex base_instance",
    "sample_id sample_mask render_target_array_index viewport_array_index primitive_id",
    ("flat center_no_perspective centroid_perspective centroid_no_perspective sample_perspective "
     "sample_no_perspective"),
    "any less greater",
    "locn0 locn1 locn2 locn3 locn7",
    "clip0 clip1",
};

static const char *const type_families[] = {
    "int uint ushort short ulong float half",
    "int2 uint2 float2 half2 float3",
    "int3 uint3 ushort3 float3 half3 float4 packed_float3",
    "int4 uint4 float4 half4 float3 packed_float4",
    "packed_int3 packed_uint3 uint3",
    "float2x2 float3x3 float4x4 float3x4 float4x3 half4x4",
    "atomic_int atomic_uint",
    "texture1d texture_buffer",
    "texture2d depth2d texture2d_ms texture1d_array",
    "texture3d texturecube texture2d_array depthcube depth2d_array texturecube_array",
    "read write read_write sample",
    "device constant threadgroup",
    "kernel vertex fragment",
};

static const char *const synchronization_families[] = {
    "memory_order_relaxed memory_order_acquire memory_order_release memory_order_acq_rel memory_order_seq_cst",
    "thread_scope_device thread_scope_threadgroup thread_scope_simdgroup thread_scope_thread",
    "mem_device mem_threadgroup mem_texture mem_none",
    "threadgroup_barrier simdgroup_barrier",
    "precise fast",
};

static const char *change_word(Arena *arena, Tokens *tokens, uint32_t index, const char *const *families,
                               uint32_t count, Random *random) {
    Token *token = &tokens->items[index];
    for (uint32_t i = 0; i < count; i++) {
        const char *word = token_is_any(tokens, index, families[i]) ? edit_pick_word(arena, families[i], random) : NULL;
        if (word && !token_is(tokens, index, word)) {
            token->replacement = word;
            return arena_format(arena, "%s became %s", token->text, word);
        }
    }
    return NULL;
}

// Whether the token is the name of an attribute.
static bool is_attribute(const Tokens *tokens, uint32_t index) {
    return tokens->items[index].kind == TOKEN_NAME && token_is_any(tokens, index - 1, "[ ,") &&
           tokens->items[index].depth > 1 && token_opens_attribute(tokens, edit_enclosing(tokens, index) - 1);
}

static const char *drop_attribute(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    (void)random;
    if (!is_attribute(tokens, index) || token_is(tokens, index, "maybe_unused"))
        return NULL;
    uint32_t end = tokens_find(tokens, index, ",");
    if (token_is(tokens, end, ","))
        edit_replace(tokens, index, end, "");
    else if (token_is(tokens, index - 1, ","))
        edit_replace(tokens, index - 1, end - 1, "");
    else
        edit_replace(tokens, index - 2, end + 1, "");
    return arena_format(arena, "[[%s]] dropped", tokens->items[index].text);
}

static const char *add_attribute(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    static const char *const additions[][2] = {{"user", "flat"},
                                               {"user", "centroid_perspective"},
                                               {"user", "sample_no_perspective"},
                                               {"color", "index(1)"},
                                               {"buffer texture id", "raster_order_group(0)"},
                                               {"position", "invariant"}};
    const char *const *addition = random_pick(random, additions);
    if (token_is(tokens, index, "fragment") && edit_is_entry_point(tokens, index) &&
        !token_is(tokens, index - 1, "]")) {
        tokens->items[index].replacement = "[[early_fragment_tests]] fragment";
        return "[[early_fragment_tests]] added";
    }
    if (!token_is_any(tokens, index, addition[0]) || !is_attribute(tokens, index) ||
        token_is(tokens, tokens_find(tokens, index, ","), ","))
        return NULL;
    tokens->items[edit_enclosing(tokens, index)].replacement = arena_format(arena, "[%s, ", addition[1]);
    return arena_format(arena, "[[%s]] added", addition[1]);
}

static const char *change_attribute(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    if (!is_attribute(tokens, index) && !(token_is(tokens, index - 1, "(") && is_attribute(tokens, index - 2)))
        return NULL;
    return change_word(arena, tokens, index, attribute_families, COUNT_OF(attribute_families), random);
}

// The index of an attribute, the length of an array, or the value of a constant.
static const char *change_number(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    Token *token = &tokens->items[index];
    bool is_length = token_is_any(tokens, index + 1, "] >");
    if (token->kind != TOKEN_NUMBER || (edit_is_in_function(tokens, index) && !token_is(tokens, index + 1, ">")))
        return NULL;
    char *suffix;
    unsigned long long value = strtoull(token->text, &suffix, 10);
    unsigned long long choices[] = {value + 1, value > is_length ? value - 1 : 2, value + 31, value + 128};
    unsigned long long other = random_pick(random, choices);
    token->replacement = arena_format(arena, "%llu%s", other, suffix);
    if (token_is(tokens, index - 1, "(") && is_attribute(tokens, index - 2))
        return arena_format(arena, "[[%s]] renumbered", tokens->items[index - 2].text);
    return !is_length ? "a value changed" : other > value ? "an array lengthened" : "an array shortened";
}

static const char *drop_qualifier(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    (void)random;
    uint32_t first = index, last = index;
    if (token_is(tokens, index, "coherent") && token_is(tokens, index + 1, "("))
        last = tokens->items[index + 1].partner;
    else if (token_is(tokens, index, "memory_coherence_device") && token_is(tokens, index - 1, ","))
        first--;
    else if (!token_is_any(tokens, index, "volatile coherent const __restrict restrict"))
        return NULL;
    edit_replace(tokens, first, last, "");
    return arena_format(arena, "%s dropped", tokens->items[index].text);
}

static const char *add_qualifier(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    Token *token = &tokens->items[index];
    if (edit_is_in_function(tokens, index) || !token_is_any(tokens, index, "device &") ||
        token_is_any(tokens, index - 1, "const volatile") || token_is(tokens, index + 1, "__restrict"))
        return NULL;
    const char *word = token_is(tokens, index, "&") ? "__restrict" : edit_pick_word(arena, "const volatile", random);
    token->replacement = arena_format(arena, "%s %s ", token->text, word);
    return arena_format(arena, "%s added", word);
}

static const char *change_type(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    if (edit_is_in_function(tokens, index) || token_is(tokens, index + 1, "("))
        return NULL;
    return change_word(arena, tokens, index, type_families, COUNT_OF(type_families), random);
}

static const char *change_synchronization(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    return change_word(arena, tokens, index, synchronization_families, COUNT_OF(synchronization_families), random);
}

// Whether a member of a struct starts there.
static bool starts_member(const Tokens *tokens, uint32_t index) {
    return tokens->items[index].depth == 1 && token_is_any(tokens, index - 1, "{ ;") &&
           token_is(tokens, edit_enclosing(tokens, index) - 2, "struct");
}

static const char *change_members(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    static const char *const outputs[] = {"uint added [[sample_mask]];", "float added [[depth(any)]];",
                                          "float4 added [[color(6)]];", "float added [[point_size]];",
                                          "uint added [[render_target_array_index]];"};
    if (!starts_member(tokens, index))
        return NULL;
    uint32_t end = tokens_find(tokens, index, ";"), choice = random_below(random, 3);
    const char *member = edit_text(arena, tokens, index, end), *change = "a member dropped";
    if (choice == 0) {
        edit_replace(tokens, index, end, "");
    } else if (choice == 1 && starts_member(tokens, end + 1)) {
        uint32_t next_end = tokens_find(tokens, end + 1, ";");
        edit_replace(tokens, index, end, edit_text(arena, tokens, end + 1, next_end));
        edit_replace(tokens, end + 1, next_end, member);
        change = token_is(tokens, end - 2, "]") ? "members with attributes swapped" : "members swapped";
    } else {
        bool is_output = strstr(tokens->items[edit_enclosing(tokens, index) - 1].text, "0_out");
        const char *added = is_output ? random_pick(random, outputs) : "uint added;";
        edit_replace(tokens, index, end, arena_format(arena, "%s %s", added, member));
        change = arena_format(arena, "'%s' put first", added);
    }
    return change;
}

// A statement that only other invocations can miss.
static const char *drop_fence(Arena *arena, Tokens *tokens, uint32_t index, Random *random) {
    (void)random;
    if (!token_is_any(tokens, index, "atomic_thread_fence threadgroup_barrier simdgroup_barrier spvImageFence") ||
        !edit_is_in_function(tokens, index))
        return NULL;
    edit_replace(tokens, index, tokens->items[index + 1].partner, "");
    return arena_format(arena, "%s dropped", tokens->items[index].text);
}

static const char *describe_site(const Tokens *tokens, uint32_t bracket) {
    if (token_is(tokens, bracket, "("))
        return edit_is_entry_point(tokens, bracket - 3) ? "an argument" : "a function's parameter";
    if (!bracket)
        return "a global";
    const char *name = tokens->items[bracket - 1].text;
    return strstr(name, "0_in") ? "an input" : strstr(name, "0_out") ? "an output" : "a member";
}

// The last word of the token's declaration that is outside brackets and ahead of any value.
static uint32_t find_declared_name(const Tokens *tokens, uint32_t index, uint32_t depth) {
    uint32_t name = index;
    while (name > 1 && (tokens->items[name].depth > depth || tokens->items[name].kind != TOKEN_NAME))
        name--;
    for (uint32_t i = name; i + 1 < tokens->count && tokens->items[i].depth >= depth; i++) {
        if (tokens->items[i].depth > depth)
            continue;
        bool is_in_template = tokens->items[i + 1].kind == TOKEN_NUMBER || token_is(tokens, i + 1, "access") ||
                              token_is(tokens, i + 1, "memory_coherence_device");
        if (token_is_any(tokens, i, "; = { (") || (token_is(tokens, i, ",") && !is_in_template))
            break;
        name = tokens->items[i].kind == TOKEN_NAME ? i : name;
    }
    return name;
}

// Adds to the kind where the damage is, and makes the probe.
static void locate(Arena *arena, const char *msl, Edit *edit) {
    Tokens tokens = tokens_read(arena, msl);
    if (edit_is_in_function(&tokens, edit->token) || edit_is_entry_point(&tokens, edit->token))
        return;
    uint32_t bracket = edit_outermost(&tokens, edit->token);
    bool is_parameter = token_is(&tokens, bracket, "(") && token_is(&tokens, tokens.items[bracket].partner + 1, "{");
    bracket = is_parameter || token_is(&tokens, bracket - 2, "struct") ? bracket : 0;
    edit->kind = arena_format(arena, "%s, in %s", edit->kind, describe_site(&tokens, bracket));
    tokens.items[find_declared_name(&tokens, edit->token, bracket != 0)].replacement = "unheard_of";
    Text probe = {arena};
    tokens_write(&tokens, &probe);
    edit->probe = text_string(&probe);
}

Edit edit_damage_declaration(Arena *arena, const char *msl, Random *random) {
    static Editor *const editors[] = {drop_attribute, add_attribute, change_attribute,      change_number,
                                      drop_qualifier, add_qualifier, change_type,           change_type,
                                      change_members, drop_fence,    change_synchronization};
    Edit edit = edit_apply(arena, msl, editors, COUNT_OF(editors), random);
    if (edit.msl)
        locate(arena, msl, &edit);
    return edit;
}

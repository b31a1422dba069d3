// Edits of right MSL whose kind is known, so that no execution is needed to tell what the verdict should be.
#pragma once

#include "base/random.h"
#include "oracles/native/host/tokens.h"

typedef struct {
    const char *msl;  // NULL if no edit suits the text
    const char *kind; // without the shader's own names and numbers
    uint32_t token, line;
    const char *excerpt; // of the edited line
    const char *probe; // the original with the edited declaration renamed, which is ill-formed if that is used; or NULL
} Edit;

// Sets replacements at or near that token and returns the edit's kind, or changes nothing and returns NULL.
typedef const char *Editor(Arena *arena, Tokens *tokens, uint32_t index, Random *random);

// Applies one of the editors at a random place outside templates.
Edit edit_apply(Arena *arena, const char *msl, Editor *const *editors, uint32_t count, Random *random);
// One of some words, given with a space between them.
const char *edit_pick_word(Arena *arena, const char *words, Random *random);
// A flag for each token. Most of a helper template is never instantiated, so an edit there would mostly change nothing.
bool *edit_find_templates(Arena *arena, const Tokens *tokens);
// The bracket that opens the token's depth, and the outermost one around it; 0 if there is none.
uint32_t edit_enclosing(const Tokens *tokens, uint32_t index);
uint32_t edit_outermost(const Tokens *tokens, uint32_t index);
// Whether the token lies between the braces of a function.
bool edit_is_in_function(const Tokens *tokens, uint32_t index);
// Whether the token is the stage keyword that an entry point's declaration starts with.
bool edit_is_entry_point(const Tokens *tokens, uint32_t index);
// Replaces the tokens from `first` to `last` with one text.
void edit_replace(Tokens *tokens, uint32_t first, uint32_t last, const char *text);
const char *edit_text(Arena *arena, const Tokens *tokens, uint32_t first, uint32_t last);

// declarations.c: damage to a declaration, an attribute or a qualifier.
Edit edit_damage_declaration(Arena *arena, const char *msl, Random *random);
// rewrite.c: a change that leaves the translation right.
Edit edit_rewrite(Arena *arena, const char *msl, Random *random);
// kernel.c: a random kernel of atomics, barriers and workgroup memory, as SPIR-V assembly, and a right translation of
// it that uses one of the freedoms of the memory model.
Edit edit_make_kernel(Arena *arena, Random *random, const char **assembly);

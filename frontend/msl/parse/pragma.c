#include "frontend/msl/parse/pragma.h"

#include "frontend/msl/parse/context.h"

static FloatMode contraction(const Token *word, const char *off, const char *on) {
    return msl_spells(word, off) ? FLOAT_MODE_EXACT : msl_spells(word, on) ? FLOAT_MODE_SAFE : FLOAT_MODE_FAST;
}

// `METAL fp contract(...)`, `METAL fp math_mode(...)`, `clang fp contract(...)` and `STDC FP_CONTRACT ...`.
bool msl_read_float_pragma(const Token *begin, const Token *end, FloatMode *mode) {
    if (end - begin < 3)
        return false;
    if (msl_spells(begin, "STDC") && msl_spells(begin + 1, "FP_CONTRACT")) {
        *mode = contraction(begin + 2, "OFF", "ON");
        return true;
    }
    if ((!msl_spells(begin, "METAL") && !msl_spells(begin, "clang")) || !msl_spells(begin + 1, "fp"))
        return false;
    bool sets = false;
    for (const Token *name = begin + 2; end - name >= 4; name += 4) {
        if (msl_spells(name, "contract"))
            *mode = contraction(name + 2, "off", "on");
        else if (msl_spells(name, "math_mode"))
            *mode = msl_spells(name + 2, "safe") ? FLOAT_MODE_SAFE : FLOAT_MODE_FAST;
        else
            continue;
        sets = true;
    }
    return sets;
}

void msl_apply_float_pragmas(Msl *msl, const FloatPragmas *pragmas, Tokens *tokens) {
    Words outer = {0}; // the modes at the open braces
    FloatMode mode = FLOAT_MODE_FAST;
    const FloatPragma *next = pragmas->items;
    for (uint32_t i = 0; pragmas->count && i < tokens->count; i++) {
        for (; next < vector_end(pragmas) && next->position == i; next++)
            mode = next->mode;
        Token *token = &tokens->items[i];
        token->float_mode = mode;
        if (token->kind == TOKEN_OPEN_BRACE)
            vector_push(msl->arena, &outer, mode);
        else if (token->kind == TOKEN_CLOSE_BRACE && outer.count)
            mode = outer.items[--outer.count];
    }
}

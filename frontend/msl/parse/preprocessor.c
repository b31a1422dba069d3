// Directives and macros. The only headers are Metal's own, whose contents the front end knows by itself.
#include "frontend/msl/parse/context.h"
#include "frontend/msl/parse/pragma.h"

typedef struct {
    const Token *begin, *end;
} Span;

struct Macro {
    Span body;
    Vector(const Name *) parameters;
    bool is_function, is_active;
};

typedef struct {
    const Token *at;
    bool was_taken, saw_else;
} Group;

typedef struct {
    Msl *msl;
    Vector(Group) groups;
    FloatPragmas pragmas;
    uint32_t skipping; // how many of the innermost groups are skipped
    uint32_t made;     // tokens, by macros
} Preprocessor;

static void expand(Preprocessor *preprocessor, Span input, Tokens *output);

static Span span_of(const Tokens *tokens) {
    return tokens->count ? (Span){tokens->items, vector_end(tokens)} : (Span){0};
}

static void append(Preprocessor *preprocessor, Tokens *output, Span span) {
    for (const Token *token = span.begin; token != span.end; token++) {
        if (++preprocessor->made > MSL_MAX_TOKENS)
            msl_over_limit(preprocessor->msl, "expansion of macros");
        vector_push(preprocessor->msl->arena, output, *token);
    }
}

// From the opening parenthesis; returns the token after the closing one.
static const Token *read_arguments(Preprocessor *preprocessor, const Macro *macro, Span input, Span *arguments) {
    Msl *msl = preprocessor->msl;
    uint32_t count = 0, depth = 0;
    const Token *start = input.begin + 1;
    for (const Token *token = start; token != input.end; token++) {
        if (++preprocessor->made > MSL_MAX_TOKENS)
            msl_over_limit(msl, "expansion of macros");
        if (depth == 0 && (token->kind == TOKEN_COMMA || token->kind == TOKEN_CLOSE)) {
            if (count < macro->parameters.count)
                arguments[count] = (Span){start, token};
            count += token->kind == TOKEN_COMMA || token != start || macro->parameters.count;
            start = token + 1;
            if (token->kind == TOKEN_COMMA)
                continue;
            if (count != macro->parameters.count)
                msl_reject(msl, "argument-count", "macro", "the macro takes %u arguments, not %u",
                           macro->parameters.count, count);
            return start;
        }
        depth += (token->kind == TOKEN_OPEN) - (token->kind == TOKEN_CLOSE);
    }
    msl_unsupported(msl, "a macro's arguments that do not end before the next directive");
}

static void paste(Msl *msl, Token *left, const Token *right) {
    if (left->kind == TOKEN_STRING || right->kind == TOKEN_STRING)
        msl_unsupported(msl, "pasting a string in a macro");
    Tokens pasted =
        msl_lex(msl, arena_format(msl->arena, "%s%s", msl_token_text(msl, left), msl_token_text(msl, right)));
    if (pasted.count != 2)
        msl_reject(msl, "syntax", "macro", "`##` does not make one token");
    msl->steps += pasted.items[0].length;
    msl_step(msl);
    *left = pasted.items[0];
}

static Tokens substitute(Preprocessor *preprocessor, const Macro *macro, const Span *arguments) {
    Tokens result = {0};
    uint32_t operand = 0; // where the left operand of a `##` starts
    for (const Token *token = macro->body.begin; token != macro->body.end; token++) {
        msl_step(preprocessor->msl);
        if (token->kind == TOKEN_PASTE)
            continue;
        bool pastes_left = token != macro->body.begin && token[-1].kind == TOKEN_PASTE;
        bool pastes_right = token + 1 != macro->body.end && token[1].kind == TOKEN_PASTE;
        Span piece = {token, token + 1};
        for (uint32_t i = 0; token->is_word && i < macro->parameters.count; i++)
            if (macro->parameters.items[i] == token->name)
                piece = arguments[i];
        if (!pastes_left)
            operand = result.count;
        else if (result.count > operand && piece.begin != piece.end)
            paste(preprocessor->msl, &vector_last(&result), piece.begin++);
        if (piece.begin == token || pastes_left || pastes_right)
            append(preprocessor, &result, piece);
        else
            expand(preprocessor, piece, &result);
    }
    return result;
}

// The last token of the output names a macro, and `rest` follows it. Returns what is left of `rest`.
static const Token *replace_last(Preprocessor *preprocessor, Span rest, Tokens *output) {
    Msl *msl = preprocessor->msl;
    Token *use = arena_copy(msl->arena, &output->items[--output->count], sizeof(Token));
    Macro *macro = use->name->macro;
    msl->at = use;
    msl_descend(msl);
    Span *arguments = arena_array(msl->arena, Span, macro->parameters.count);
    if (macro->is_function)
        rest.begin = read_arguments(preprocessor, macro, rest, arguments);
    Tokens replacement = substitute(preprocessor, macro, arguments);
    for (uint32_t i = 0; i < replacement.count; i++) {
        replacement.items[i].line = use->line;
        replacement.items[i].column = use->column;
    }
    macro->is_active = true;
    expand(preprocessor, span_of(&replacement), output);
    macro->is_active = false;
    msl_ascend(msl);
    return rest.begin;
}

static void expand(Preprocessor *preprocessor, Span input, Tokens *output) {
    uint32_t first = output->count;
    while (input.begin != input.end) {
        const Token *plain = input.begin; // the tokens up to the next name of a macro go at once
        while (++input.begin != input.end && !(input.begin[-1].is_word && input.begin[-1].name->macro))
            continue;
        uint32_t count = input.begin - plain;
        vector_reserve(preprocessor->msl->arena, output, output->count + count);
        memcpy(output->items + output->count, plain, count * sizeof *plain);
        output->count += count;
        // A replacement may end with the name of a macro whose arguments come after it.
        while (output->count > first) {
            Token *last = &vector_last(output);
            const Macro *macro = last->is_word && !last->painted ? last->name->macro : NULL;
            if (!macro)
                break;
            last->painted = macro->is_active;
            if (last->painted || (macro->is_function && (input.begin == input.end || input.begin->kind != TOKEN_OPEN)))
                break;
            input.begin = replace_last(preprocessor, input, output);
        }
    }
}

static Name *macro_name(Msl *msl, Span line) {
    if (line.begin == line.end || !line.begin->is_word)
        msl_reject(msl, "syntax", "directive", "the directive needs the name of a macro");
    return line.begin->name;
}

static void define(Msl *msl, Span line) {
    Name *name = macro_name(msl, line);
    Macro *macro = arena_new(msl->arena, Macro);
    const Token *token = line.begin + 1;
    macro->is_function = token != line.end && token->kind == TOKEN_OPEN && !token->follows_space;
    if (macro->is_function) {
        for (token++; token != line.end && token->is_word; token += 1 + (token[1].kind == TOKEN_COMMA))
            vector_push(msl->arena, &macro->parameters, token->name);
        if (token >= line.end || token++->kind != TOKEN_CLOSE || macro->parameters.count > 256)
            msl_unsupported(msl, "this form of a macro's parameters");
    }
    macro->body = (Span){token, line.end};
    name->macro = macro;
    vector_push(msl->arena, &msl->macros, name->text);
}

// Metal's compiler and headers define names of their own, which the front end cannot list.
static bool is_defined(Msl *msl, Name *name) {
    // The other platform, and the features whose address spaces are not modelled.
    static const char *const absent[] = {"__METAL_IOS__", "__METAL_MACOS__", "__HAVE_IMAGEBLOCKS__",
                                         "__HAVE_RAYTRACING__", "__HAVE_MESH__"};
    if (strcmp(name->text, "__has_builtin") == 0)
        return true;
    bool is_known = name->macro != NULL;
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        is_known |= strcmp(name->text, absent[i]) == 0;
    if (!is_known && (strncmp(name->text, "__", 2) == 0 || strncmp(name->text, "METAL_", 6) == 0 ||
                      msl_library_name(msl, name)->is_reserved))
        msl_unsupported(msl, "a test of the macro %s", name->text);
    return name->macro != NULL;
}

static bool test(Preprocessor *preprocessor, const char *directive, Span line) {
    Msl *msl = preprocessor->msl;
    if (strcmp(directive, "ifdef") == 0 || strcmp(directive, "ifndef") == 0)
        return is_defined(msl, macro_name(msl, line)) == (directive[2] == 'd');
    Tokens resolved = {0}, expanded = {0};
    for (const Token *token = line.begin; token < line.end; token++) {
        Token copy = *token;
        if (token->is_word && strcmp(token->name->text, "defined") == 0) {
            bool is_bracketed = token + 1 < line.end && token[1].kind == TOKEN_OPEN;
            token += 1 + is_bracketed;
            bool defined = is_defined(msl, macro_name(msl, (Span){token, line.end}));
            copy = (Token){.text = defined ? "1" : "0", .length = 1, .kind = TOKEN_NUMBER};
            token += is_bracketed;
        } else if (msl_spells(token, "__has_builtin")) {
            // Every clang has these two.
            if (line.end - token < 4 || token[1].kind != TOKEN_OPEN || token[3].kind != TOKEN_CLOSE ||
                (!msl_spells(token + 2, "__builtin_assume") && !msl_spells(token + 2, "__builtin_expect")))
                msl_unsupported(msl, "a test of the macro __has_builtin");
            copy = (Token){.text = "1", .length = 1, .kind = TOKEN_NUMBER};
            token += 3;
        }
        vector_push(msl->arena, &resolved, copy);
    }
    expand(preprocessor, span_of(&resolved), &expanded);
    for (uint32_t i = 0; i < expanded.count; i++)
        if (expanded.items[i].is_word)
            is_defined(msl, expanded.items[i].name);
    vector_push(msl->arena, &expanded, (Token){.kind = TOKEN_END});
    return msl_evaluate_condition(msl, expanded.items);
}

static bool conditional_directive(Preprocessor *preprocessor, const char *word, Span line) {
    Msl *msl = preprocessor->msl;
    if (strcmp(word, "if") == 0 || strcmp(word, "ifdef") == 0 || strcmp(word, "ifndef") == 0) {
        const Token *at = msl->at;
        bool is_taken = !preprocessor->skipping && test(preprocessor, word, line);
        vector_push(msl->arena, &preprocessor->groups, (Group){at, is_taken});
        preprocessor->skipping += !is_taken;
        return true;
    }
    bool is_else = strcmp(word, "else") == 0, is_end = strcmp(word, "endif") == 0;
    if (!is_else && !is_end && strcmp(word, "elif") != 0)
        return false;
    if (!preprocessor->groups.count || (!is_end && vector_last(&preprocessor->groups).saw_else))
        msl_reject(msl, "syntax", "directive", "#%s has no #if", word);
    Group *group = &vector_last(&preprocessor->groups);
    group->saw_else = is_else;
    if (is_end) {
        preprocessor->groups.count--;
        preprocessor->skipping -= preprocessor->skipping > 0;
    } else if (preprocessor->skipping <= 1) {
        bool is_taken = !group->was_taken && (is_else || test(preprocessor, word, line));
        group->was_taken |= is_taken;
        preprocessor->skipping = !is_taken;
    }
    return true;
}

static bool is_metal_header(Span line) {
    return line.end - line.begin >= 3 && line.begin->kind == TOKEN_LESS && line.begin[1].is_word &&
           (strncmp(line.begin[1].name->text, "metal_", 6) == 0 || strcmp(line.begin[1].name->text, "simd") == 0);
}

// `line` starts after the `#`.
static void directive(Preprocessor *preprocessor, Span line, uint32_t position) {
    Msl *msl = preprocessor->msl;
    if (line.begin == line.end)
        return;
    msl->at = line.begin++;
    const char *word = msl->at->is_word ? msl->at->name->text : "line";
    if (conditional_directive(preprocessor, word, line) || preprocessor->skipping)
        return;
    if (strcmp(word, "define") == 0) {
        define(msl, line);
    } else if (strcmp(word, "undef") == 0) {
        Name *name = macro_name(msl, line);
        if (msl_library_name(msl, name)->is_reserved)
            msl_unsupported(msl, "#undef of one of Metal's macros");
        name->macro = NULL;
    } else if (strcmp(word, "include") == 0) {
        if (!is_metal_header(line))
            msl_unsupported(msl, "#include of a header that is not Metal's");
    } else if (strcmp(word, "error") == 0) {
        msl_reject(msl, "error-directive", "directive", "#error stops the compiler");
    } else if (strcmp(word, "pragma") == 0) {
        if (line.begin != line.end && line.begin->is_word && strcmp(line.begin->name->text, "pack") == 0)
            msl_unsupported(msl, "#pragma pack");
        FloatPragma pragma = {position};
        if (msl_read_float_pragma(line.begin, line.end, &pragma.mode))
            vector_push(msl->arena, &preprocessor->pragmas, pragma);
    } else if (strcmp(word, "line") != 0 && strcmp(word, "warning") != 0) {
        msl_unsupported(msl, "an unknown directive");
    }
}

static void predefine(Msl *msl, const char *name, Token body) {
    Macro *macro = arena_new(msl->arena, Macro);
    const Token *token = arena_copy(msl->arena, &body, sizeof body);
    macro->body = (Span){token, token + 1};
    msl_intern(msl, name, strlen(name))->macro = macro;
}

static void predefine_all(Msl *msl) {
    char *version = arena_string(msl->arena, "000", 3);
    version[0] += msl->dialect.version / 10000 % 10;
    version[1] += msl->dialect.version / 100 % 10;
    Token one = {.text = "1", .length = 1, .kind = TOKEN_NUMBER};
    predefine(msl, "__METAL_VERSION__", (Token){.text = version, .length = 3, .kind = TOKEN_NUMBER});
    predefine(msl, "__METAL__", one);
    predefine(msl, msl->dialect.ios ? "__METAL_IOS__" : "__METAL_MACOS__", one);
    predefine(msl, "METAL_FUNC", (Token){.name = msl_intern(msl, "inline", 6), .kind = TOKEN_INLINE, .is_word = true});
    if (!msl->dialect.definitions)
        return;
    for (const Token *token = msl_lex(msl, msl->dialect.definitions).items; token->kind != TOKEN_END;) {
        const Token *name = token++;
        while (!token->starts_line)
            token++;
        name->name->macro = arena_new(msl->arena, Macro);
        name->name->macro->body = (Span){name + 1, token};
    }
}

// In place, from the back. The first half keeps its length of 2, by which the parser knows a shift.
static void split_shifts(Msl *msl, Tokens *tokens) {
    uint32_t extra = 0;
    for (uint32_t i = 0; i < tokens->count; i++)
        extra += tokens->items[i].kind == TOKEN_SHIFT_RIGHT;
    vector_reserve(msl->arena, tokens, tokens->count + extra);
    uint32_t from = tokens->count;
    tokens->count += extra;
    while (extra) {
        Token token = tokens->items[--from];
        if (token.kind == TOKEN_SHIFT_RIGHT) {
            token.kind = TOKEN_GREATER;
            tokens->items[from + extra] = token;
            tokens->items[from + extra--].length = 1;
        }
        tokens->items[from + extra] = token;
    }
}

const Token *msl_preprocess(Msl *msl, Tokens source) {
    enum { LOOKAHEAD = 5 }; // the parser may look this far past any token
    Preprocessor preprocessor = {msl};
    Tokens output = msl_room_for_tokens(msl, source.count + LOOKAHEAD + 256);
    vector_push(msl->arena, &output, vector_last(&source));
    predefine_all(msl);
    for (const Token *token = source.items; token->kind != TOKEN_END;) {
        const Token *start = token++;
        if (start->kind == TOKEN_HASH && start->starts_line) {
            while (!token->starts_line)
                token++;
            directive(&preprocessor, (Span){start + 1, token}, output.count);
            continue;
        }
        while (token->kind != TOKEN_END && !(token->kind == TOKEN_HASH && token->starts_line))
            token++;
        if (!preprocessor.skipping)
            expand(&preprocessor, (Span){start, token}, &output);
    }
    if (preprocessor.groups.count) {
        msl->at = vector_last(&preprocessor.groups).at;
        msl_reject(msl, "syntax", "directive", "this #if has no #endif");
    }
    for (uint32_t i = 0; i < LOOKAHEAD; i++)
        vector_push(msl->arena, &output, vector_last(&source));
    msl_apply_float_pragmas(msl, &preprocessor.pragmas, &output);
    split_shifts(msl, &output);
    return output.items + 1;
}

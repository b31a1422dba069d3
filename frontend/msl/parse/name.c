// Syntax errors, names, and the lookahead that tells a type from an expression.
#include "frontend/msl/parse/parser.h"

void parser_unreadable(Parser *parser, const char *what) {
    Msl *msl = parser->msl;
    msl->at = parser->token;
    if (parser_at(parser, TOKEN_END))
        msl_reject(msl, "syntax", "early end", "the text ends in the middle of %s", what);
    if (msl_spells(parser->token, "double"))
        msl_reject(msl, "not-a-type", "double", "MSL has no `double`");
    if (parser_at(parser, TOKEN_RESERVED))
        msl_unsupported(msl, "the keyword `%s`", parser->token->name->text);
    msl_unsupported(msl, "this form of %s", what);
}

// After a bracket or a comma, an address space might start a type that the parser cannot read.
static bool is_space_as_operand(const Token *token, const char *wanted) {
    if (token->kind < TOKEN_THREAD || token->kind > TOKEN_THREADGROUP || strcmp(wanted, "an expression") != 0)
        return false;
    TokenKind before = token[-1].kind;
    return before == TOKEN_RETURN || (before >= TOKEN_PLUS && before <= TOKEN_ASSIGN);
}

void parser_unexpected(Parser *parser, const char *wanted) {
    Msl *msl = parser->msl;
    const Token *token = msl->at = parser->token;
    const char *construct;
    switch (token->kind) {
    case TOKEN_END: construct = "early end"; break;
    case TOKEN_CLOSE:
    case TOKEN_CLOSE_BRACKET:
    case TOKEN_CLOSE_BRACE:
    case TOKEN_SEMICOLON:
    case TOKEN_COMMA:
    case TOKEN_DOT: construct = "missing operand or bracket"; break;
    case TOKEN_NUMBER: construct = "stray number"; break;
    case TOKEN_STRAY: construct = "stray character"; break;
    case TOKEN_IDENTIFIER:
        if (metal_reserves(token->name->text))
            msl_unsupported(msl, "the word `%s`", token->name->text);
        construct = msl_describe_name(msl, token->name, USE_STRAY, "stray name");
        break;
    default:
        if (token->kind >= TOKEN_IF && token->kind <= TOKEN_RETURN)
            construct = "stray keyword";
        else if (is_space_as_operand(token, wanted))
            construct = "address space in an expression";
        else if (token->kind >= TOKEN_LOGICAL_OR && token->kind <= TOKEN_ASSIGN && !strcmp(wanted, "an expression"))
            construct = "missing operand or bracket";
        else
            parser_unreadable(parser, "an expression or a statement");
    }
    msl_reject(msl, "syntax", construct, "expected %s before %s%s%s", wanted, token->kind ? "`" : "",
               msl_token_text(msl, token), token->kind ? "`" : "");
}

void parser_reject_keyword(Parser *parser, const Token *keyword) {
    parser->msl->at = keyword;
    msl_reject(parser->msl, "syntax", "keyword as a name", "`%s` is a keyword, and stands where a name is declared",
               msl_token_text(parser->msl, keyword));
}

void parser_expect(Parser *parser, TokenKind kind) {
    if (!parser_accept(parser, kind))
        parser_unexpected(parser, arena_format(parser->msl->arena, "`%s`", msl_kind_spelling(kind)));
}

const Token *parser_skip_brackets(Parser *parser, const Token *open) {
    TokenKind close = open->kind + 1;
    uint32_t depth = 0;
    for (const Token *token = open; token->kind != TOKEN_END; token++) {
        depth += (token->kind == open->kind) - (token->kind == close);
        if (depth == 0)
            return token + 1;
    }
    parser->msl->at = open;
    msl_reject(parser->msl, "syntax", "early end", "this `%s` is never closed", msl_kind_spelling(open->kind));
}

void parser_declare(Parser *parser, Name *name, Category category) {
    if (!name)
        return;
    vector_push(parser->msl->arena, &parser->hidden, (Hidden){name, name->category});
    name->category = category;
    if (parser->record && !parser->signature) {
        name->is_member = true;
        name->is_member_type |= category >= CATEGORY_TYPE;
        name->is_member_template |= category == CATEGORY_FUNCTION_TEMPLATE || category == CATEGORY_TYPE_TEMPLATE;
    }
}

void parser_leave_scope(Parser *parser, uint32_t count) {
    for (; parser->hidden.count > count; parser->hidden.count--)
        vector_last(&parser->hidden).name->category = vector_last(&parser->hidden).category;
}

static Category library_category(Parser *parser, Name *name) {
    const MetalName *found = msl_library_name(parser->msl, name);
    switch (found->kind) {
    case METAL_ABSENT: return CATEGORY_UNKNOWN;
    case METAL_TYPE: return CATEGORY_TYPE;
    case METAL_TEMPLATE: return CATEGORY_TYPE_TEMPLATE;
    case METAL_FUNCTION: return CATEGORY_FUNCTION_TEMPLATE;
    default: return CATEGORY_VALUE;
    }
}

// Of the name at `token`, which may follow a `::`.
static Category category_at(Parser *parser, const Token *token, bool is_qualified) {
    Name *name = token->name;
    if (!is_qualified)
        return name->category ? name->category : library_category(parser, name);
    if (token[-2].kind == TOKEN_IDENTIFIER && msl_library_name(parser->msl, token[-2].name)->kind == METAL_NAMESPACE)
        return library_category(parser, name);
    if (name->is_member_type || msl_spells(token, "type") || msl_spells(token, "vote_t"))
        return name->is_member_template ? CATEGORY_TYPE_TEMPLATE : CATEGORY_TYPE;
    return name->is_member_template ? CATEGORY_FUNCTION_TEMPLATE : name->is_member ? CATEGORY_VALUE : CATEGORY_UNKNOWN;
}

// The token after the `>` that matches the `<` at `token`, or NULL.
static const Token *skip_angles(Parser *parser, const Token *token) {
    for (uint32_t depth = 0;; token++) {
        msl_step(parser->msl);
        if (token->kind == TOKEN_OPEN || token->kind == TOKEN_OPEN_BRACKET)
            token = parser_skip_brackets(parser, token) - 1;
        else if (token->kind == TOKEN_END || (token->kind >= TOKEN_CLOSE && token->kind <= TOKEN_SEMICOLON))
            return NULL;
        depth += (token->kind == TOKEN_LESS) - (token->kind == TOKEN_GREATER);
        if (!depth)
            return token + 1;
    }
}

// Whether the name at `token` is followed by a template's arguments. Of an unknown name only the tokens can tell.
static bool has_arguments(Parser *parser, const Token *token, Category category) {
    if (token[1].kind != TOKEN_LESS || category == CATEGORY_VALUE || category == CATEGORY_TYPE)
        return false;
    if (category != CATEGORY_UNKNOWN)
        return true;
    const Token *after = skip_angles(parser, token + 1);
    return after && (after->is_word || after->kind == TOKEN_OPEN || after->kind == TOKEN_SCOPE ||
                     after->kind == TOKEN_OPEN_BRACE || metal_has_unmodelled(token->name->text));
}

// Whether only a type can come before this token.
static bool follows_type(const Token *token) {
    if (token->kind == TOKEN_STAR || token->kind == TOKEN_AMPERSAND)
        return token[1].kind == TOKEN_CLOSE || token[1].kind == TOKEN_GREATER ||
               (token[1].is_word && token[2].kind == TOKEN_ASSIGN);
    return token->is_word && token->kind != TOKEN_RESERVED;
}

// Of the name at `*last`, which may be qualified. Leaves `*last` at its last identifier, and `*next` after it, or NULL.
static Category skip_name(Parser *parser, const Token **last, const Token **next) {
    *last += (*last)->kind == TOKEN_SCOPE;
    for (bool is_qualified = false; (*last)->kind == TOKEN_IDENTIFIER; is_qualified = true, *last = *next + 1) {
        Category category = category_at(parser, *last, is_qualified);
        *next = has_arguments(parser, *last, category) ? skip_angles(parser, *last + 1) : *last + 1;
        if (!*next || (*next)->kind != TOKEN_SCOPE)
            return category;
    }
    *next = NULL;
    return CATEGORY_UNKNOWN;
}

// The token after the simple type at `token`, or NULL if there is none.
static const Token *skip_type(Parser *parser, const Token *token) {
    const Token *next = token + 1;
    bool is_integer = token->kind == TOKEN_UNSIGNED || token->kind == TOKEN_SIGNED;
    return is_integer || skip_name(parser, &token, &next) >= CATEGORY_TYPE ? next : NULL;
}

const Token *parser_skip_ambiguous(Parser *parser, const Token *token, bool needs_name) {
    token = skip_type(parser, token);
    if (!token || token->kind != TOKEN_OPEN)
        return NULL;
    uint32_t depth = 0;
    for (; token->kind == TOKEN_OPEN || token->kind == TOKEN_STAR || token->kind == TOKEN_AMPERSAND; token++)
        depth += token->kind == TOKEN_OPEN;
    if (token->kind == TOKEN_IDENTIFIER)
        token++;
    else if (needs_name)
        return NULL;
    for (;;) {
        if (depth && token->kind == TOKEN_CLOSE) {
            depth--;
            token++;
        } else if (token->kind == TOKEN_OPEN_BRACKET ||
                   (token->kind == TOKEN_OPEN && (token[1].kind == TOKEN_CLOSE || skip_type(parser, token + 1)))) {
            token = parser_skip_brackets(parser, token);
        } else {
            return depth ? NULL : token;
        }
    }
}

bool parser_at_type(Parser *parser) {
    const Token *start = parser->token, *token = start, *next;
    if (start->kind == TOKEN_UNSIGNED || start->kind == TOKEN_SIGNED)
        return start[1].kind != TOKEN_OPEN && start[1].kind != TOKEN_OPEN_BRACE;
    if (start->kind >= TOKEN_CONST && start->kind <= TOKEN_DECLTYPE)
        return true;
    Category category = skip_name(parser, &token, &next);
    if (!next)
        return category == CATEGORY_TYPE_TEMPLATE;
    if (category == CATEGORY_UNKNOWN)
        return follows_type(next) || (msl_spells(token, "coherent") && next[1].kind == TOKEN_DEVICE) ||
               (start[-1].kind == TOKEN_OPEN && next->kind == TOKEN_CLOSE && next[1].kind == TOKEN_IDENTIFIER &&
                !start[-2].is_word);
    if (category == CATEGORY_FUNCTION_TEMPLATE && !token->name->category)
        return next->kind == TOKEN_IDENTIFIER; // the sampling options are types too
    if (category < CATEGORY_TYPE)
        return false;
    if (next->kind == TOKEN_OPEN) // as in `T (&array)[2]`
        return (next[1].kind == TOKEN_AMPERSAND || next[1].kind == TOKEN_STAR) && next[3].kind == TOKEN_CLOSE &&
               next[4].kind == TOKEN_OPEN_BRACKET && start[-1].kind != TOKEN_OPEN;
    return next->kind != TOKEN_OPEN_BRACE;
}

// < type or expression, ... >
void parser_template_arguments(Parser *parser, Syntax *name) {
    msl_descend(parser->msl);
    name->flags |= HAS_ARGUMENTS;
    parser_expect(parser, TOKEN_LESS);
    for (Syntax **end = &name->arguments; !parser_accept(parser, TOKEN_GREATER);) {
        if (name->arguments && !parser_accept(parser, TOKEN_COMMA))
            parser_unreadable(parser, "a template's arguments");
        Syntax *argument = parser_at_type(parser) ? parser_type(parser) : parser_angled_expression(parser);
        end = parser_append(end, parser_expansion(parser, argument));
    }
    msl_ascend(parser->msl);
}

// [typename] [::] NAME [<arguments>] { :: [template] NAME [<arguments>] }
Syntax *parser_name(Parser *parser, bool is_type) {
    is_type |= parser_accept(parser, TOKEN_TYPENAME);
    uint32_t flags = parser_accept(parser, TOKEN_SCOPE) ? IS_GLOBAL : 0;
    for (Syntax *scope = NULL;; flags = 0) {
        bool is_template = scope && parser_accept(parser, TOKEN_TEMPLATE);
        const Token *token = parser->token;
        if (!parser_accept(parser, TOKEN_IDENTIFIER))
            parser_unreadable(parser, scope ? "a qualified name" : "a declaration");
        Syntax *node = parser_node(parser, SYNTAX_NAME, token);
        Category category = category_at(parser, token, scope != NULL);
        node->name = token->name;
        node->scope = scope;
        node->flags = flags | (is_type || category >= CATEGORY_TYPE ? IS_TYPE : 0);
        if (is_template || (is_type && parser_at(parser, TOKEN_LESS)) || has_arguments(parser, token, category))
            parser_template_arguments(parser, node);
        // A function's name may be found later, through its arguments.
        if (category == CATEGORY_UNKNOWN && !scope && parser->signature && !parser_at(parser, TOKEN_OPEN)) {
            Syntax *copy = arena_copy(parser->msl->arena, node, sizeof *node);
            copy->next = parser->signature->free_names;
            parser->signature->free_names = copy;
        }
        if (!parser_accept(parser, TOKEN_SCOPE))
            return node;
        scope = node;
    }
}

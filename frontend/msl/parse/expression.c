// Reads expressions.
#include "frontend/msl/parse/parser.h"

static Syntax *assignment(Parser *parser);
static Syntax *unary(Parser *parser);

static Syntax *operation(Parser *parser, SyntaxKind kind, Syntax *operand) {
    Syntax *node = parser_node(parser, kind, parser->token);
    node->operation = parser->token++->kind;
    node->operand = operand;
    return node;
}

static Syntax *with_angles(Parser *parser, bool greater_closes, Syntax *(*rule)(Parser *)) {
    bool outer = parser->greater_closes;
    parser->greater_closes = greater_closes;
    Syntax *node = rule(parser);
    parser->greater_closes = outer;
    return node;
}

// What is inside brackets, where `>` is an operator again.
static Syntax *bracketed(Parser *parser, TokenKind close) {
    Syntax *node = with_angles(parser, false, parser_expression);
    parser_expect(parser, close);
    return node;
}

Syntax *parser_angled_expression(Parser *parser) {
    return with_angles(parser, true, assignment);
}

Syntax *parser_expansion(Parser *parser, Syntax *item) {
    return parser_at(parser, TOKEN_ELLIPSIS) ? operation(parser, SYNTAX_EXPANSION, item) : item;
}

// [.NAME =] initializer
static Syntax *list_item(Parser *parser) {
    if (!parser_at(parser, TOKEN_DOT) || parser->token[1].kind != TOKEN_IDENTIFIER)
        return parser_initializer(parser);
    Syntax *node = parser_node(parser, SYNTAX_DESIGNATOR, ++parser->token);
    node->name = parser->token++->name;
    if (!parser_accept(parser, TOKEN_ASSIGN) && !parser_at(parser, TOKEN_OPEN_BRACE))
        parser_unreadable(parser, "a designated initializer");
    node->value = parser_initializer(parser);
    return node;
}

static Syntax *list(Parser *parser, SyntaxKind kind, TokenKind open, Syntax *(*item)(Parser *)) {
    Syntax *node = parser_node(parser, kind, parser->token), **end = &node->arguments;
    parser_expect(parser, open);
    msl_descend(parser->msl);
    while (!parser_at(parser, open + 1) || (node->arguments && open == TOKEN_OPEN)) {
        end = parser_append(end, parser_expansion(parser, with_angles(parser, false, item)));
        if (!parser_accept(parser, TOKEN_COMMA))
            break;
    }
    msl_ascend(parser->msl);
    parser_expect(parser, open + 1);
    return node;
}

Syntax *parser_arguments(Parser *parser) {
    return list(parser, SYNTAX_ARGUMENTS, TOKEN_OPEN, parser_initializer);
}

Syntax *parser_initializer(Parser *parser) {
    return parser_at(parser, TOKEN_OPEN_BRACE) ? list(parser, SYNTAX_LIST, TOKEN_OPEN_BRACE, list_item)
                                               : assignment(parser);
}

// static_cast<type>(operand), and its kin.
static Syntax *named_cast(Parser *parser) {
    Syntax *node = operation(parser, SYNTAX_CAST, NULL);
    parser_expect(parser, TOKEN_LESS);
    node->type = parser_type(parser);
    parser_expect(parser, TOKEN_GREATER);
    parser_expect(parser, TOKEN_OPEN);
    node->value = bracketed(parser, TOKEN_CLOSE);
    return node;
}

// The name, or `name{...}`.
static Syntax *named(Parser *parser, Syntax *name) {
    if (!parser_at(parser, TOKEN_OPEN_BRACE))
        return name;
    Syntax *node = parser_node(parser, SYNTAX_CAST, name->at);
    node->operation = TOKEN_OPEN_BRACE;
    node->type = name;
    node->value = parser_initializer(parser);
    return node;
}

static Syntax *primary(Parser *parser) {
    switch (parser->token->kind) {
    case TOKEN_IDENTIFIER:
    case TOKEN_TYPENAME:
    case TOKEN_SCOPE: return named(parser, parser_name(parser, false));
    case TOKEN_SIGNED:
    case TOKEN_UNSIGNED: return named(parser, parser_integer_type(parser));
    case TOKEN_NUMBER:
    case TOKEN_STRING:
    case TOKEN_TRUE:
    case TOKEN_FALSE:
    case TOKEN_NULLPTR:
    case TOKEN_THIS: return operation(parser, SYNTAX_LITERAL, NULL);
    case TOKEN_STATIC_CAST:
    case TOKEN_REINTERPRET_CAST:
    case TOKEN_CONST_CAST: return named_cast(parser);
    case TOKEN_OPEN: {
        parser->token++;
        Syntax *node = bracketed(parser, TOKEN_CLOSE);
        node->flags |= IS_PARENTHESIZED;
        return node;
    }
    default: parser_unexpected(parser, "an expression");
    }
}

static Syntax *member(Parser *parser, Syntax *object) {
    Syntax *node = operation(parser, SYNTAX_MEMBER, object);
    bool is_template = parser_accept(parser, TOKEN_TEMPLATE);
    node->at = parser->token;
    if (!parser_accept(parser, TOKEN_IDENTIFIER))
        parser_unexpected(parser, "a member's name");
    node->name = node->at->name;
    if (parser_at(parser, TOKEN_LESS) && (is_template || node->name->is_member_template))
        parser_template_arguments(parser, node);
    return node;
}

static Syntax *postfix(Parser *parser) {
    for (Syntax *node = primary(parser);;) {
        switch (parser->token->kind) {
        case TOKEN_OPEN_BRACKET:
            node = operation(parser, SYNTAX_SUBSCRIPT, node);
            node->right = bracketed(parser, TOKEN_CLOSE_BRACKET);
            break;
        case TOKEN_ARROW:
        case TOKEN_DOT: node = member(parser, node); break;
        case TOKEN_INCREMENT:
        case TOKEN_DECREMENT: node = operation(parser, SYNTAX_POSTFIX, node); break;
        case TOKEN_OPEN: {
            Syntax *call = parser_arguments(parser);
            call->kind = SYNTAX_CALL;
            call->operand = node;
            node = call;
            break;
        }
        case TOKEN_IDENTIFIER:
        case TOKEN_NUMBER:
        case TOKEN_STRAY: parser_unexpected(parser, "an operator");
        default: return node;
        }
    }
}

// A type in parentheses, or NULL with nothing read.
static Syntax *parenthesized_type(Parser *parser) {
    if (!parser_accept(parser, TOKEN_OPEN))
        return NULL;
    if (!parser_at_type(parser)) {
        parser->token--;
        return NULL;
    }
    Syntax *type = parser_type(parser);
    parser_expect(parser, TOKEN_CLOSE);
    return type;
}

static Syntax *prefixed(Parser *parser) {
    const Token *token = parser->token;
    Syntax *node, *type;
    TokenKind kind = token->kind == TOKEN_RESERVED && msl_spells(token, "not") ? TOKEN_NOT : token->kind;
    switch (kind) {
    case TOKEN_SIZEOF:
        node = operation(parser, SYNTAX_SIZEOF, NULL);
        if (parser_accept(parser, TOKEN_ELLIPSIS))
            node->kind = SYNTAX_PACK_SIZE;
        type = parenthesized_type(parser);
        node->operand = type ? type : unary(parser);
        return node;
    case TOKEN_PLUS:
    case TOKEN_MINUS:
    case TOKEN_NOT:
    case TOKEN_TILDE:
    case TOKEN_STAR:
    case TOKEN_AMPERSAND:
    case TOKEN_INCREMENT:
    case TOKEN_DECREMENT:
        node = operation(parser, SYNTAX_PREFIX, NULL);
        node->operation = kind;
        node->operand = unary(parser);
        return node;
    default:
        if (!(type = parenthesized_type(parser)))
            return postfix(parser);
        node = parser_node(parser, SYNTAX_CAST, token);
        node->operation = TOKEN_OPEN;
        node->type = type;
        node->value = parser_at(parser, TOKEN_OPEN_BRACE) ? parser_initializer(parser) : unary(parser);
        return node;
    }
}

static Syntax *unary(Parser *parser) {
    msl_descend(parser->msl);
    Syntax *node = prefixed(parser);
    msl_ascend(parser->msl);
    return node;
}

// The binary operator that comes next, or TOKEN_END.
static TokenKind next_operator(const Parser *parser) {
    const Token *token = parser->token;
    if (token->kind != TOKEN_GREATER)
        return token->kind;
    return parser->greater_closes ? TOKEN_END : token->length == 2 ? TOKEN_SHIFT_RIGHT : TOKEN_GREATER;
}

static Syntax *binary(Parser *parser, uint32_t lowest) {
    Syntax *node = unary(parser);
    for (TokenKind kind; msl_precedence(kind = next_operator(parser)) >= lowest;) {
        node = operation(parser, SYNTAX_BINARY, node);
        node->operation = kind;
        parser->token += kind == TOKEN_SHIFT_RIGHT;
        node->right = binary(parser, msl_precedence(kind) + 1);
    }
    return node;
}

static Syntax *assignment(Parser *parser) {
    Syntax *node = binary(parser, 1);
    TokenKind kind = parser->token->kind;
    if (kind != TOKEN_QUESTION && (kind < TOKEN_PLUS_ASSIGN || kind > TOKEN_ASSIGN))
        return node;
    msl_descend(parser->msl);
    node = operation(parser, kind == TOKEN_QUESTION ? SYNTAX_CONDITIONAL : SYNTAX_BINARY, node);
    if (kind == TOKEN_QUESTION) {
        node->body = bracketed(parser, TOKEN_COLON);
        node->otherwise = assignment(parser);
    } else {
        node->right = parser_initializer(parser);
    }
    msl_ascend(parser->msl);
    return node;
}

Syntax *parser_expression(Parser *parser) {
    Syntax *node = assignment(parser);
    while (parser_at(parser, TOKEN_COMMA)) {
        node = operation(parser, SYNTAX_BINARY, node);
        node->right = assignment(parser);
    }
    return node;
}

// Reads statements. Each is linked into the tree before its parts are read, so that one which cannot be read becomes
// a SYNTAX_PROBLEM in its place, and the rest of the file is still read.
#include "frontend/msl/parse/parser.h"

static Syntax **statement(Parser *parser, Syntax **end);

// The statements of a block, or one statement, always as a block.
static void block(Parser *parser, Syntax **place) {
    Syntax *node = *place = parser_node(parser, SYNTAX_BLOCK, parser->token), **end = &node->statements;
    uint32_t scope = parser->hidden.count;
    if (!parser_accept(parser, TOKEN_OPEN_BRACE))
        statement(parser, end);
    else
        while (!parser_accept(parser, TOKEN_CLOSE_BRACE))
            end = statement(parser, end);
    parser_leave_scope(parser, scope);
}

static Syntax *condition(Parser *parser, TokenKind close) {
    if (parser_at_type(parser))
        parser_unreadable(parser, "a condition");
    Syntax *node = parser_expression(parser);
    parser_expect(parser, close);
    return node;
}

static void simple_statement(Parser *parser, Syntax *node);

// Whether a declaration and a semicolon come before the condition, as in C++17.
static bool at_setup(Parser *parser) {
    if (!parser_at_type(parser))
        return false;
    const Token *token = parser->token, *end = parser_skip_brackets(parser, token - 1);
    while (token < end && token->kind != TOKEN_SEMICOLON)
        token++;
    return token < end;
}

// A chain of `else if` is a loop in every pass, so that it may be long.
static void if_statement(Parser *parser, Syntax *node) {
    uint32_t scope = parser->hidden.count;
    for (;; node = node->otherwise = parser_node(parser, SYNTAX_IF, parser->token++)) {
        parser_expect(parser, TOKEN_OPEN);
        if (at_setup(parser)) {
            node->kind = SYNTAX_BLOCK;
            simple_statement(parser, node->statements = parser_node(parser, SYNTAX_EXPRESSION, parser->token));
            node = node->statements->next = parser_node(parser, SYNTAX_IF, node->at);
        }
        node->condition = condition(parser, TOKEN_CLOSE);
        block(parser, &node->body);
        if (!parser_accept(parser, TOKEN_ELSE))
            break;
        if (!parser_at(parser, TOKEN_IF)) {
            block(parser, &node->otherwise);
            break;
        }
    }
    parser_leave_scope(parser, scope);
}

static void breakable_body(Parser *parser, Syntax *node) {
    bool may_break = parser->may_break, may_continue = parser->may_continue;
    parser->may_break = true;
    parser->may_continue |= node->kind == SYNTAX_LOOP;
    block(parser, &node->body);
    parser->may_break = may_break;
    parser->may_continue = may_continue;
}

// A statement that can be a declaration is one, so `T(x);` declares x: C++14 [stmt.ambig].
static bool at_declaration(Parser *parser) {
    if (parser_at(parser, TOKEN_USING) || parser_at(parser, TOKEN_STATIC_ASSERT) || parser_at_type(parser))
        return true;
    const Token *after = parser_skip_ambiguous(parser, parser->token, true);
    if (after && (after->kind == TOKEN_COMMA || after->kind == TOKEN_OPEN))
        msl_unsupported(parser->msl, "a statement that may be a declaration or an expression");
    return after && (after->kind == TOKEN_SEMICOLON || after->kind == TOKEN_ASSIGN || after->kind == TOKEN_OPEN_BRACE);
}

static void simple_statement(Parser *parser, Syntax *node) {
    if (at_declaration(parser)) {
        node->kind = SYNTAX_DECLARATIONS;
        parser_declaration(parser, &node->statements);
    } else if (!parser_accept(parser, TOKEN_SEMICOLON)) {
        if (parser_at(parser, TOKEN_IDENTIFIER) && parser->token[1].kind == TOKEN_COLON)
            msl_unsupported(parser->msl, "a label");
        node->value = parser_expression(parser);
        parser_expect(parser, TOKEN_SEMICOLON);
    }
}

static void for_statement(Parser *parser, Syntax *node) {
    uint32_t scope = parser->hidden.count;
    parser_expect(parser, TOKEN_OPEN);
    simple_statement(parser, node->setup = parser_node(parser, SYNTAX_EXPRESSION, parser->token));
    if (!parser_accept(parser, TOKEN_SEMICOLON))
        node->condition = condition(parser, TOKEN_SEMICOLON);
    if (!parser_at(parser, TOKEN_CLOSE))
        node->step = parser_expression(parser);
    parser_expect(parser, TOKEN_CLOSE);
    breakable_body(parser, node);
    parser_leave_scope(parser, scope);
}

static void keyword_statement(Parser *parser, Syntax *node) {
    TokenKind keyword = parser->token++->kind;
    node->kind = keyword == TOKEN_IF ? SYNTAX_IF : keyword == TOKEN_SWITCH ? SYNTAX_SWITCH : SYNTAX_LOOP;
    switch (keyword) {
    case TOKEN_IF: if_statement(parser, node); return;
    case TOKEN_FOR: for_statement(parser, node); return;
    case TOKEN_WHILE:
    case TOKEN_SWITCH:
        parser_expect(parser, TOKEN_OPEN);
        node->condition = condition(parser, TOKEN_CLOSE);
        breakable_body(parser, node);
        return;
    case TOKEN_DO:
        breakable_body(parser, node);
        parser_expect(parser, TOKEN_WHILE);
        parser_expect(parser, TOKEN_OPEN);
        node->condition = condition(parser, TOKEN_CLOSE);
        break;
    case TOKEN_BREAK:
    case TOKEN_CONTINUE:
        node->kind = SYNTAX_JUMP;
        if (!(keyword == TOKEN_BREAK ? parser->may_break : parser->may_continue))
            msl_reject(parser->msl, "jump", node->at->name->text, "`%s` stands outside any loop", node->at->name->text);
        break;
    case TOKEN_RETURN:
        node->kind = SYNTAX_RETURN;
        if (!parser_at(parser, TOKEN_SEMICOLON))
            node->value = parser_at(parser, TOKEN_OPEN_BRACE) ? parser_initializer(parser) : parser_expression(parser);
        break;
    default: parser->token--; parser_unexpected(parser, "a statement");
    }
    parser_expect(parser, TOKEN_SEMICOLON);
}

// With its labels. Returns the new end of the list.
static Syntax **statement(Parser *parser, Syntax **end) {
    Syntax **outer = parser->statement, *ignored = NULL;
    msl_descend(parser->msl);
    for (parser->statement = end; parser_at(parser, TOKEN_CASE) || parser_at(parser, TOKEN_DEFAULT);) {
        Syntax *label = parser_node(parser, SYNTAX_CASE, parser->token++);
        label->value = label->at->kind == TOKEN_CASE ? parser_expression(parser) : NULL;
        parser_expect(parser, TOKEN_COLON);
        parser->statement = end = parser_append(end, label);
    }
    parser_attributes(parser, &ignored);
    TokenKind kind = (parser->msl->at = parser->token)->kind;
    if (kind == TOKEN_OPEN_BRACE)
        block(parser, end);
    else if (kind >= TOKEN_IF && kind <= TOKEN_RETURN)
        keyword_statement(parser, *end = parser_node(parser, SYNTAX_EXPRESSION, parser->token));
    else
        simple_statement(parser, *end = parser_node(parser, SYNTAX_EXPRESSION, parser->token));
    msl_ascend(parser->msl);
    parser->statement = outer;
    return &(*end)->next;
}

static void read_body(void *parser, void *place) {
    block(parser, place);
}

Syntax *parser_function_body(Parser *parser, Syntax *signature) {
    const Token *open = parser->token;
    uint32_t scope = parser->hidden.count;
    Syntax *body = NULL;
    parser->signature = signature;
    const Problem *problem = msl_attempt(parser->msl, CATCH_REJECTION | CATCH_UNSUPPORTED, read_body, parser, &body);
    if (problem) {
        *parser->statement = parser_node(parser, SYNTAX_PROBLEM, problem->at);
        body->problem = (*parser->statement)->problem = problem;
        parser_leave_scope(parser, scope);
        parser->token = parser_skip_brackets(parser, open);
        parser->greater_closes = parser->may_break = parser->may_continue = false;
    }
    parser->signature = NULL;
    return body;
}

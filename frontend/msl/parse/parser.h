// What the parts of the parser share. Each function that is named for a rule of the grammar reads it from `token`.
//
// C++ cannot be parsed without knowing which names are types and templates, so the parser keeps that much of a scope.
#pragma once

#include "frontend/msl/parse/syntax.h"

typedef enum {
    CATEGORY_UNKNOWN,
    CATEGORY_VALUE,
    CATEGORY_FUNCTION_TEMPLATE,
    CATEGORY_TYPE,
    CATEGORY_TYPE_TEMPLATE,
} Category;

typedef struct {
    Name *name;
    Category category;
} Hidden;

typedef struct {
    Msl *msl;
    const Token *token;    // the next one to read
    bool greater_closes;   // in template arguments, outside any brackets
    Vector(Hidden) hidden; // what the declarations in scope replaced
    const Name *record;    // the struct whose members are being read
    Syntax *signature;     // of the function whose body is being read
    Syntax **statement;    // where the innermost open statement is linked
    bool may_break, may_continue;
} Parser;

// What comes before the declarators.
typedef struct {
    Syntax *type;
    Syntax *definition; // of a struct or an enum
    Syntax *attributes;
    uint32_t flags, qualifiers;
    TokenKind stage; // TOKEN_KERNEL, TOKEN_VERTEX, TOKEN_FRAGMENT, or 0
} Specifiers;

static inline bool parser_at(const Parser *parser, TokenKind kind) {
    return parser->token->kind == kind;
}

static inline bool parser_accept(Parser *parser, TokenKind kind) {
    if (parser->token->kind != kind)
        return false;
    parser->token++;
    return true;
}

static inline Syntax *parser_node(Parser *parser, SyntaxKind kind, const Token *at) {
    Syntax *node = arena_new(parser->msl->arena, Syntax);
    node->kind = kind;
    node->at = at;
    return node;
}

// Links the node at the end of a list, and returns the new end.
static inline Syntax **parser_append(Syntax **end, Syntax *node) {
    *end = node;
    return &node->next;
}

// Ill-formed where no C++ could go on so, and otherwise unsupported.
_Noreturn void parser_unexpected(Parser *parser, const char *wanted);
// Always unsupported, but for the end of the text.
_Noreturn void parser_unreadable(Parser *parser, const char *what);
_Noreturn void parser_reject_keyword(Parser *parser, const Token *keyword);
void parser_expect(Parser *parser, TokenKind kind);
// The token after the bracket that matches the one at `open`.
const Token *parser_skip_brackets(Parser *parser, const Token *open);

// `name` may be NULL. A scope is left with the count of `hidden` at which it was entered.
void parser_declare(Parser *parser, Name *name, Category category);
void parser_leave_scope(Parser *parser, uint32_t count);
// Whether a declaration, or a type in a cast, starts here.
bool parser_at_type(Parser *parser);
// The token after a text such as `T(x)`, which reads both as a cast and as a type with a declarator; or NULL.
const Token *parser_skip_ambiguous(Parser *parser, const Token *token, bool needs_name);
Syntax *parser_name(Parser *parser, bool is_type);
void parser_template_arguments(Parser *parser, Syntax *name);

void parser_attributes(Parser *parser, Syntax **attributes);
// What comes before a type's name, or after it.
void parser_modifiers(Parser *parser, Specifiers *specifiers);
Specifiers parser_specifiers(Parser *parser);
Syntax *parser_integer_type(Parser *parser);
// A SYNTAX_VARIABLE, which may lack a name. It stops before a function's parameters.
Syntax *parser_declarator(Parser *parser, const Specifiers *specifiers);
Syntax *parser_type(Parser *parser);

// Appends what one declaration declares.
Syntax **parser_declaration(Parser *parser, Syntax **end);
void parser_struct(Parser *parser, Specifiers *specifiers, Category category);
void parser_enum(Parser *parser, Specifiers *specifiers);
Syntax *parser_function_body(Parser *parser, Syntax *signature);

Syntax *parser_expression(Parser *parser);
// An assignment expression or a braced list.
Syntax *parser_initializer(Parser *parser);
// Likewise, as a template's argument.
Syntax *parser_angled_expression(Parser *parser);
// A SYNTAX_ARGUMENTS, from the opening parenthesis.
Syntax *parser_arguments(Parser *parser);
// The item, or its expansion if `...` follows.
Syntax *parser_expansion(Parser *parser, Syntax *item);

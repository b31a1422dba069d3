// Reads declarations, wherever they stand.
#include "frontend/msl/parse/parser.h"

static Syntax *type_name(Parser *parser, const Syntax *declaration, uint32_t flags) {
    Syntax *node = parser_node(parser, SYNTAX_NAME, declaration->at);
    node->name = declaration->name;
    node->flags = IS_TYPE | flags;
    return node;
}

// The name of a struct or an enum. One without gets a name that no text can spell.
static Syntax *tag(Parser *parser, SyntaxKind kind) {
    const Token *at = parser->token;
    Syntax *node = parser_node(parser, kind, at);
    if (parser_accept(parser, TOKEN_IDENTIFIER)) {
        node->name = at->name;
    } else {
        const char *text = arena_format(parser->msl->arena, "(unnamed at %u:%u)", at->line, at->column);
        node->name = msl_intern(parser->msl, text, strlen(text));
    }
    return node;
}

static void members(Parser *parser, Syntax *record, bool is_private) {
    const Name *outer = parser->record;
    uint32_t scope = parser->hidden.count;
    if (parser->signature || outer)
        msl_unsupported(parser->msl, "a struct that is defined inside a function or another struct");
    parser->record = record->name;
    record->flags |= HAS_BODY;
    for (Syntax **end = &record->members; !parser_accept(parser, TOKEN_CLOSE_BRACE);) {
        if (parser_at(parser, TOKEN_PUBLIC) || parser_at(parser, TOKEN_PRIVATE)) {
            is_private = parser->token++->kind == TOKEN_PRIVATE;
            parser_expect(parser, TOKEN_COLON);
            continue;
        }
        for (Syntax **last = parser_declaration(parser, end); end != last; end = &(*end)->next)
            (*end)->flags |= is_private ? IS_PRIVATE : 0;
    }
    parser_leave_scope(parser, scope);
    parser->record = outer;
}

// struct [NAME] [<arguments>] [{ members }]
void parser_struct(Parser *parser, Specifiers *specifiers, Category category) {
    Specifiers modifiers = {0};
    bool is_class = parser->token++->kind == TOKEN_CLASS;
    parser_modifiers(parser, &modifiers);
    if (!parser_at(parser, TOKEN_IDENTIFIER) && (modifiers.stage || modifiers.qualifiers))
        parser_reject_keyword(parser, parser->token - 1);
    if (!parser_at(parser, TOKEN_IDENTIFIER) && !parser_at(parser, TOKEN_OPEN_BRACE))
        parser_unreadable(parser, "a struct");
    Syntax *record = tag(parser, SYNTAX_STRUCT);
    record->attributes = modifiers.attributes;
    if (category == CATEGORY_TYPE_TEMPLATE && parser_at(parser, TOKEN_LESS))
        parser_template_arguments(parser, record->pattern = type_name(parser, record, 0));
    if (parser_at(parser, TOKEN_COLON) || parser_at(parser, TOKEN_LESS))
        parser_unreadable(parser, "a struct");
    specifiers->type = type_name(parser, record, IS_ELABORATED);
    if (!parser_at(parser, TOKEN_OPEN_BRACE) && !parser_at(parser, TOKEN_SEMICOLON))
        return;
    specifiers->definition = record;
    parser_declare(parser, record->name, category);
    if (parser_accept(parser, TOKEN_OPEN_BRACE))
        members(parser, record, is_class);
}

// enum [class] [NAME] [: TYPE] { NAME [= VALUE], ... }
void parser_enum(Parser *parser, Specifiers *specifiers) {
    parser->token++;
    bool is_class = parser_accept(parser, TOKEN_CLASS) || parser_accept(parser, TOKEN_STRUCT);
    Syntax *node = specifiers->definition = tag(parser, SYNTAX_ENUM), **end = &node->members;
    node->flags = is_class ? IS_CLASS : 0;
    node->type = parser_accept(parser, TOKEN_COLON) ? parser_type(parser) : NULL;
    specifiers->type = type_name(parser, node, 0);
    parser_declare(parser, node->name, CATEGORY_TYPE);
    if (!parser_accept(parser, TOKEN_OPEN_BRACE))
        parser_unreadable(parser, "an enum");
    while (parser_at(parser, TOKEN_IDENTIFIER)) {
        Syntax *enumerator = tag(parser, SYNTAX_VARIABLE);
        end = parser_append(end, enumerator);
        enumerator->name->is_member = true;
        if (!is_class)
            parser_declare(parser, enumerator->name, CATEGORY_VALUE);
        if (parser_accept(parser, TOKEN_ASSIGN))
            enumerator->value = parser_initializer(parser);
        if (!parser_accept(parser, TOKEN_COMMA))
            break;
    }
    parser_expect(parser, TOKEN_CLOSE_BRACE);
}

// Unlike parser_declare(), it never makes a member.
static void declare_parameter(Parser *parser, const Syntax *parameter, Category category) {
    const Name *record = parser->record;
    parser->record = NULL;
    parser_declare(parser, parameter->name, category);
    parser->record = record;
}

static void parameters(Parser *parser, Syntax **end) {
    if (!parser_accept(parser, TOKEN_OPEN))
        parser_unreadable(parser, "a function's declaration");
    parser->token += msl_spells(parser->token, "void") && parser->token[1].kind == TOKEN_CLOSE;
    if (parser_accept(parser, TOKEN_CLOSE))
        return;
    do {
        Specifiers specifiers = parser_specifiers(parser);
        Syntax *parameter = parser_declarator(parser, &specifiers);
        if (specifiers.stage)
            parser_reject_keyword(parser, parameter->at - 1);
        parameter->flags |= parser_accept(parser, TOKEN_ELLIPSIS) ? IS_PACK : 0;
        declare_parameter(parser, parameter, CATEGORY_VALUE);
        if (parser_accept(parser, TOKEN_ASSIGN))
            parameter->value = parser_initializer(parser);
        end = parser_append(end, parameter);
    } while (parser_accept(parser, TOKEN_COMMA));
    parser_expect(parser, TOKEN_CLOSE);
}

// NAME(arguments) or NAME{list}, ...
static void member_initializers(Parser *parser, Syntax **end) {
    do {
        if (!parser_at(parser, TOKEN_IDENTIFIER))
            parser_unreadable(parser, "a constructor's initializer");
        Syntax *member = tag(parser, SYNTAX_DESIGNATOR);
        if (!parser_at(parser, TOKEN_OPEN) && !parser_at(parser, TOKEN_OPEN_BRACE))
            parser_unreadable(parser, "a constructor's initializer");
        member->value = parser_at(parser, TOKEN_OPEN) ? parser_arguments(parser) : parser_initializer(parser);
        end = parser_append(end, member);
    } while (parser_accept(parser, TOKEN_COMMA));
}

// Makes a function of a declarator, from its name on.
static Syntax *function_declaration(Parser *parser, Syntax *function, TokenKind stage, bool is_template) {
    Syntax *signature = parser_node(parser, SYNTAX_SIGNATURE, function->at);
    signature->type = function->type;
    function->kind = SYNTAX_FUNCTION;
    function->type = signature;
    function->operation = stage;
    for (const Syntax *attribute = function->attributes; attribute; attribute = attribute->next)
        if (msl_spells(attribute->at, "mesh") || msl_spells(attribute->at, "object"))
            function->operation = TOKEN_KERNEL; // they run in threadgroups, and have a kernel's inputs
        else if (attribute->at->kind >= TOKEN_KERNEL && attribute->at->kind <= TOKEN_FRAGMENT)
            function->operation = attribute->at->kind;
    if (!(function->flags & IS_CONSTRUCTOR) && function->name->category != CATEGORY_FUNCTION_TEMPLATE)
        parser_declare(parser, function->name, is_template ? CATEGORY_FUNCTION_TEMPLATE : CATEGORY_VALUE);
    if (parser_at(parser, TOKEN_LESS))
        parser_template_arguments(parser, signature->pattern = type_name(parser, function, 0));
    uint32_t scope = parser->hidden.count;
    parameters(parser, &signature->parameters);
    Specifiers trailing = {0};
    parser_modifiers(parser, &trailing);
    signature->qualifiers = trailing.qualifiers;
    if (parser_accept(parser, TOKEN_LOGICAL_AND))
        signature->operation = TOKEN_LOGICAL_AND;
    while (msl_spells(parser->token, "METAL_CONST_ARG") && parser->token[1].kind == TOKEN_OPEN)
        parser->token = parser_skip_brackets(parser, parser->token + 1);
    if ((function->flags & IS_CONSTRUCTOR) && parser_accept(parser, TOKEN_COLON))
        member_initializers(parser, &function->initializers);
    if (parser_at(parser, TOKEN_ASSIGN) && parser->token[1].kind == TOKEN_DEFAULT) {
        function->flags |= IS_DEFAULTED;
        parser->token += 2;
    }
    if (parser_at(parser, TOKEN_OPEN_BRACE))
        function->body = parser_function_body(parser, signature);
    else if (!parser_accept(parser, TOKEN_SEMICOLON))
        parser_unreadable(parser, "a function's declaration");
    parser_leave_scope(parser, scope);
    return function;
}

// A constructor or a conversion function, or NULL with nothing read.
static Syntax *special_member(Parser *parser, bool is_template) {
    const Token *start = parser->token;
    Specifiers specifiers = {0};
    parser_modifiers(parser, &specifiers);
    const Token *at = parser->token;
    if (at->kind == TOKEN_TILDE)
        parser_unreadable(parser, "a destructor");
    if (at->kind != TOKEN_OPERATOR && !(at->is_word && at->name == parser->record && at[1].kind == TOKEN_OPEN)) {
        parser->token = start;
        return NULL;
    }
    Syntax *function = parser_node(parser, SYNTAX_FUNCTION, parser->token++);
    function->flags = specifiers.flags | (at->kind == TOKEN_OPERATOR ? IS_CONVERSION : IS_CONSTRUCTOR);
    function->name = at->kind == TOKEN_OPERATOR ? msl_operator_name(parser->msl, TOKEN_END) : at->name;
    function->type = at->kind == TOKEN_OPERATOR ? parser_type(parser) : NULL;
    return function_declaration(parser, function, TOKEN_END, is_template);
}

// After a declarator's name: parameters, rather than the arguments of a variable's constructor.
static bool at_parameters(Parser *parser) {
    if (!parser_at(parser, TOKEN_OPEN))
        return false;
    TokenKind after = parser_skip_brackets(parser, parser->token)->kind;
    if (after != TOKEN_SEMICOLON && after != TOKEN_COMMA)
        return true;
    // `T f(U(x));` declares a function: C++14 [dcl.ambig.res].
    const Token *open = parser->token++, *next;
    while ((next = parser_skip_ambiguous(parser, parser->token, false)) &&
           (next->kind == TOKEN_COMMA || next->kind == TOKEN_CLOSE))
        parser->token = next + (next->kind == TOKEN_COMMA);
    bool is_parameter = parser_at(parser, TOKEN_CLOSE) || parser_at_type(parser);
    parser->token = open;
    return is_parameter;
}

static _Noreturn void reject_missing_name(Parser *parser) {
    const Token *token = parser->msl->at = parser->token;
    if (token[-1].kind >= TOKEN_CONST && token[-1].kind <= TOKEN_FRAGMENT)
        parser_reject_keyword(parser, token - 1);
    if (token->is_word && token[1].kind == TOKEN_OPEN && token->kind != TOKEN_RESERVED)
        parser_reject_keyword(parser, token);
    if (token->kind == TOKEN_ASSIGN || token->kind == TOKEN_NUMBER || token->kind == TOKEN_DOT)
        msl_reject(parser->msl, "syntax", "missing name", "the declaration has no name");
    parser_unreadable(parser, "a declaration");
}

static Syntax **simple_declaration(Parser *parser, Syntax **end, bool is_template) {
    Syntax *special = parser->record && !parser->signature ? special_member(parser, is_template) : NULL;
    if (special)
        return parser_append(end, special);
    Specifiers specifiers = parser_specifiers(parser);
    if (specifiers.definition)
        end = parser_append(end, specifiers.definition);
    if (parser->token[-1].kind != TOKEN_KERNEL && parser_accept(parser, TOKEN_SEMICOLON))
        return end;
    do {
        Syntax *node = parser_declarator(parser, &specifiers);
        if (!node->name)
            reject_missing_name(parser);
        end = parser_append(end, node);
        if (is_template || at_parameters(parser)) {
            if (parser->signature || (specifiers.flags & IS_TYPEDEF))
                msl_unsupported(parser->msl, "a function that is declared inside another, or a function type");
            function_declaration(parser, node, specifiers.stage, is_template);
            return end;
        }
        node->kind = specifiers.flags & IS_TYPEDEF ? SYNTAX_ALIAS : SYNTAX_VARIABLE;
        parser_declare(parser, node->name, node->kind == SYNTAX_ALIAS ? CATEGORY_TYPE : CATEGORY_VALUE);
        if (parser_at(parser, TOKEN_SCOPE) || parser_at(parser, TOKEN_COLON))
            parser_unreadable(parser, "a qualified name or a bit field");
        if (parser_accept(parser, TOKEN_ASSIGN) || parser_at(parser, TOKEN_OPEN_BRACE))
            node->value = parser_initializer(parser);
        else if (parser_at(parser, TOKEN_OPEN))
            node->value = parser_arguments(parser);
    } while (parser_accept(parser, TOKEN_COMMA));
    parser_expect(parser, TOKEN_SEMICOLON);
    return end;
}

// using namespace NAME; using NAME = TYPE; or using SCOPE::NAME;
static Syntax *using_declaration(Parser *parser) {
    Syntax *node;
    if (parser->token[1].kind == TOKEN_IDENTIFIER && parser->token[2].kind == TOKEN_ASSIGN) {
        parser->token++;
        node = tag(parser, SYNTAX_ALIAS);
        parser->token++;
        node->type = parser_type(parser);
        parser_declare(parser, node->name, CATEGORY_TYPE);
    } else {
        node = parser_node(parser, SYNTAX_USING, parser->token++);
        node->flags = parser_accept(parser, TOKEN_NAMESPACE) ? IS_NAMESPACE : 0;
        node->operand = parser_name(parser, false);
    }
    if (!parser_accept(parser, TOKEN_SEMICOLON))
        parser_unreadable(parser, "a using declaration");
    return node;
}

static Syntax *static_assertion(Parser *parser) {
    Syntax *node = parser_node(parser, SYNTAX_STATIC_ASSERT, parser->token++);
    parser_expect(parser, TOKEN_OPEN);
    node->condition = parser_initializer(parser);
    if (parser_accept(parser, TOKEN_COMMA))
        while (parser_accept(parser, TOKEN_STRING))
            continue;
    parser_expect(parser, TOKEN_CLOSE);
    parser_expect(parser, TOKEN_SEMICOLON);
    return node;
}

static Syntax *template_head(Parser *parser);

static Syntax *template_parameter(Parser *parser) {
    uint32_t flags = parser_at(parser, TOKEN_TEMPLATE) ? IS_TEMPLATE : 0, scope = parser->hidden.count;
    Syntax *head = flags ? template_head(parser) : NULL;
    if (head)
        parser_leave_scope(parser, scope);
    const Token *token = parser->token;
    bool is_type = token->kind == TOKEN_CLASS ||
                   (token->kind == TOKEN_TYPENAME && (token[1].kind != TOKEN_IDENTIFIER ||
                                                      (token[2].kind != TOKEN_SCOPE && token[2].kind != TOKEN_LESS)));
    Syntax *parameter;
    if (is_type) {
        parameter = parser_node(parser, SYNTAX_VARIABLE, parser->token++);
        parameter->pattern = head;
        parameter->flags = flags | (parser_accept(parser, TOKEN_ELLIPSIS) ? IS_PACK : 0);
        parameter->name = parser_at(parser, TOKEN_IDENTIFIER) ? parser->token++->name : NULL;
    } else {
        Specifiers specifiers = parser_specifiers(parser);
        parameter = parser_declarator(parser, &specifiers);
    }
    if (parser_accept(parser, TOKEN_ASSIGN))
        parameter->value = is_type ? parser_type(parser) : parser_angled_expression(parser);
    declare_parameter(parser, parameter, flags ? CATEGORY_TYPE_TEMPLATE : is_type ? CATEGORY_TYPE : CATEGORY_VALUE);
    return parameter;
}

// template < parameters >
static Syntax *template_head(Parser *parser) {
    Syntax *node = parser_node(parser, SYNTAX_TEMPLATE, parser->token++);
    if (parser->signature || !parser_accept(parser, TOKEN_LESS))
        parser_unreadable(parser, "a template");
    msl_descend(parser->msl);
    for (Syntax **end = &node->parameters; !parser_accept(parser, TOKEN_GREATER);) {
        if (node->parameters && !parser_accept(parser, TOKEN_COMMA))
            parser_unreadable(parser, "a template's parameter");
        end = parser_append(end, template_parameter(parser));
    }
    msl_ascend(parser->msl);
    return node;
}

static Syntax *template_declaration(Parser *parser) {
    uint32_t scope = parser->hidden.count;
    Syntax *node = template_head(parser);
    if (parser_at(parser, TOKEN_USING)) {
        node->operand = using_declaration(parser);
    } else if (parser_at(parser, TOKEN_STRUCT) || parser_at(parser, TOKEN_CLASS)) {
        Specifiers specifiers = {0};
        parser_struct(parser, &specifiers, CATEGORY_TYPE_TEMPLATE);
        node->operand = parser_accept(parser, TOKEN_SEMICOLON) ? specifiers.definition : NULL;
    } else {
        simple_declaration(parser, &node->operand, true);
    }
    const Syntax *declared = node->operand;
    if (!declared || !declared->name || declared->next || declared->kind == SYNTAX_ENUM)
        parser_unreadable(parser, "a template");
    // The name outlives the parameters.
    parser_leave_scope(parser, scope);
    if (!(declared->flags & IS_CONSTRUCTOR))
        parser_declare(parser, declared->name,
                       declared->kind == SYNTAX_FUNCTION ? CATEGORY_FUNCTION_TEMPLATE : CATEGORY_TYPE_TEMPLATE);
    return node;
}

Syntax **parser_declaration(Parser *parser, Syntax **end) {
    parser->msl->at = parser->token;
    switch (parser->token->kind) {
    case TOKEN_SEMICOLON: parser->token++; return end;
    case TOKEN_TEMPLATE: return parser_append(end, template_declaration(parser));
    case TOKEN_STATIC_ASSERT: return parser_append(end, static_assertion(parser));
    case TOKEN_USING: return parser_append(end, using_declaration(parser));
    case TOKEN_NAMESPACE: msl_unsupported(parser->msl, "a namespace");
    case TOKEN_CLOSE_BRACE:
    case TOKEN_CLOSE:
    case TOKEN_NUMBER:
    case TOKEN_STRAY: parser_unexpected(parser, "a declaration");
    default: return simple_declaration(parser, end, false);
    }
}

const Syntax *msl_parse(Msl *msl, const char *text) {
    Parser parser = {msl, msl_preprocess(msl, msl_lex(msl, text))};
    Syntax *declarations = NULL;
    msl->at = parser.token;
    for (Syntax **end = &declarations; !parser_at(&parser, TOKEN_END);)
        end = parser_declaration(&parser, end);
    return declarations;
}
